# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""A model of what NVIDIA's firmware answers, as far as NVIDIA's open client shows it."""

import math
import random
import struct
from collections import defaultdict
from dataclasses import dataclass, field

GENERAL_INFO, ACCESS_REGISTER = 0x17, 0x51
PMLP, PLIB, PDDR, FORE, MTMP, MGIR = 0x5002, 0x500A, 0x5031, 0x9007, 0x900A, 0x9020
ADVICE_PAGE, MODULE_PAGE, DOWN_PAGE = 1, 3, 6
BUSY, BAD_METHOD, UNKNOWN_REGISTER, BAD_PARAMETER = 0x01, 0x0C, 0x14, 0x1C
ACTIVE_CABLE, TRANSCEIVER, COPPER, UNPLUGGED = 1, 2, 3, 4
QUANTUM_2, CONNECTX_7 = 54002, 4129
OSFP = 8
BLOCK = 220


def word(data: bytes | bytearray, at: int) -> int:
    return int.from_bytes(data[at:at + 4], "big")


def put(data: bytearray, at: int, *words: int) -> None:
    struct.pack_into(f">{len(words)}I", data, at, *words)


@dataclass
class Port:
    """Power is in microwatts, and limits are high before low."""

    kind: int = TRANSCEIVER
    vendor: bytes = b"NVIDIA"
    part: bytes = b"MMA4Z00-NS"
    serial: bytes = b""
    metres: int = 30
    celsius: float = 55
    rx: tuple[int, ...] = (1000, 1259, 794, 1000)
    tx: tuple[int, ...] = (1585, 1585, 1585, 1585)
    heat_limits: tuple[int, int] = (80, -10)
    power_limits: tuple[int, int] = (3981, 158)
    down: tuple[int, int, int] = (0, 0, 0)  # whose receiver, the local reason, the remote one
    advice: tuple[int, bytes] = (0, b"No issue was observed")


@dataclass
class Device:
    lid: int
    is_switch: bool
    ports: dict[int, Port] = field(default_factory=lambda: defaultdict(Port))
    version: tuple[int, int, int] = (31, 2012, 1068)
    celsius: float = 60
    slow_fans: int = 0
    offers: bool = True
    takes_numbers: bool = True  # else only its own, of which 2n - 1 is port n
    whole_dbm: bool = False
    status: int = 0  # of every register
    busy_replies: int = 0
    ignores: bool = False
    garbles: random.Random | None = None
    shift: int = 0  # bytes by which the module's serial number moves, if asked in our way
    lacks: tuple[int, ...] = ()  # registers

    def _powers(self, microwatts: tuple[int, ...], wanted: bool) -> bytes:
        if wanted and not self.whole_dbm:
            return struct.pack(f">{len(microwatts)}H", *microwatts)
        return struct.pack(f">{len(microwatts)}h",
                           *(round(10 * math.log10(max(each, 0.1) / 1000)) for each in microwatts))

    def module_page(self, number: int, in_microwatts: bool) -> bytearray:
        port, page = self.ports[number], bytearray(248)
        page[4:8] = port.kind << 4, 0x40 | port.metres, OSFP, 8
        if port.kind == UNPLUGGED:
            return page
        serial = port.serial or b"SN%05dP%03d" % (self.lid, number)
        for at, text in (0x14, port.vendor), (0x24, port.part), (0x3C, serial):
            page[at:at + 16] = text.ljust(16)
        if port.kind != COPPER:
            struct.pack_into(">hH", page, 0x4C, round(port.celsius * 256), 33000)
            struct.pack_into(">2h", page, 0x80, *(limit * 256 for limit in port.heat_limits))
            # A switch's module serves two ports, and its page has the lanes of both.
            first = number - (number - 1) % 2
            for half in range(2 if self.is_switch else 1):
                owner = self.ports[first + half]
                for at, powers in (0x50 + 8 * half, owner.rx), (0x60 + 8 * half, owner.tx):
                    page[at:at + 8] = self._powers(powers, in_microwatts)
            page[0x88:0x90] = self._powers(port.power_limits * 2, in_microwatts)
            page[0x9E] = 0x1F
        return page

    def pddr(self, number: int, select: int) -> bytearray | None:
        port, page = self.ports[number], bytearray(248)
        if select & 0xFF == MODULE_PAGE:
            return self.module_page(number, select >> 29 & 3 == 1)
        if select & 0xFF == DOWN_PAGE:
            side, local, remote = port.down
            put(page, 0, side, local, remote, remote + 100 if side == 2 else local)
        elif select & 0xFF == ADVICE_PAGE:
            put(page, 4, port.advice[0])
            page[12:12 + len(port.advice[1])] = port.advice[1]
        else:
            return None
        return page

    def port_named(self, index: int) -> int:
        """The port that a register's first word names, or 0."""
        number = index >> 16 & 0xFF
        if index >> 14 & 3 == 1:
            return number if self.takes_numbers and self.is_switch else 0
        if not self.is_switch:
            return int(number == 1)
        return (number + 1) // 2 if number % 2 and number < 128 else 0

    def access(self, register: int, data: bytearray) -> int:
        """Fills in a register, and returns the status."""
        number = self.port_named(word(data, 0))
        if register in self.lacks:
            return UNKNOWN_REGISTER
        if register == PMLP and number:
            cage, half = divmod(number - 1, 2)
            put(data, 0, word(data, 0) | 4, *((4 * half + lane) << 16 | cage for lane in range(4)))
        elif register == PLIB and number:
            put(data, 0, word(data, 0) | number)
        elif register == PDDR and number and (page := self.pddr(number, word(data, 4))):
            if word(data, 0) & 0x4000 and data[7] == MODULE_PAGE:
                page[0x3C:0x3C] = b" " * self.shift
            data[8:256] = page[:248]
        elif register in (PMLP, PLIB, PDDR):
            return BAD_PARAMETER
        elif register == MTMP:
            put(data, 4, round(self.celsius * 8), 70 * 8, 105 * 8)
        elif register == FORE:
            put(data, 0, self.slow_fans << 16)
        elif register == MGIR:
            put(data, 0, QUANTUM_2 if self.is_switch else CONNECTX_7, 64 << 16 | 3 << 11, 0x257)
            data[0x30:0x3D] = b"MT_0000000579"
            put(data, 0x44, *self.version)
        else:
            return UNKNOWN_REGISTER
        return 0

    def answer(self, request: bytes) -> bytes | None:
        mad, data = bytearray(request), bytearray(request[36:]).ljust(1024, b"\0")
        attribute, mad[3] = word(request, 16) >> 16, 0x81
        if self.ignores:
            return None
        if attribute == GENERAL_INFO:
            self.access(MGIR, data)
            put(data, 0x80, self.offers << 20)
            mad[32:] = data[:224]
        elif attribute != ACCESS_REGISTER or request[3] != 1:
            mad[5] = BAD_METHOD
        elif self.busy_replies:
            self.busy_replies -= 1
            mad[5] = BUSY
        elif self.garbles:
            mad[44:] = self.garbles.randbytes(212)
        else:
            mad[5] = self.status or self.access(word(request, 20), data)
            mad[36:] = data[request[33] * BLOCK:][:BLOCK]
        return bytes(mad)
