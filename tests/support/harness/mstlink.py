# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""NVIDIA's own client, and the further firmware that it needs before it reads a port."""

import shlex
import struct
import subprocess
from dataclasses import dataclass, field
from pathlib import Path

from .build import SOURCE
from .firmware import BAD_PARAMETER, PDDR, Device, put, word

ROOT = SOURCE / "build/mstflint/root"
PTYS, PAOS, PPCNT, PMAOS, SLTP, SLRG, PPTT, PPRT, PPHCR, MGPIR = (
    0x5004, 0x5006, 0x5008, 0x5012, 0x5027, 0x5028, 0x5036, 0x5037, 0x503E, 0x9100)
NDR_4X = 0x00040080
MAILBOX = 0x300000
COMMAND = MAILBOX + 0x3FC


def why_not_runnable() -> str | None:
    if not (ROOT / "usr/bin/mstlink").exists():
        return "Debian 13's mstflint is not unpacked; ./dev mstlink does that"
    if subprocess.run(["unshare", "-rm", "mount", "-t", "tmpfs", "none", "/usr/share"],
                      capture_output=True).returncode:
        return "mstlink needs a mount namespace for its tables, and this host allows none"
    return None


def install(folder: Path, environment: dict[str, str], tool: str = "mstlink") -> Path:
    """Writes a script that runs the real one with this environment, and gives it its tables."""
    [loader] = ROOT.glob("usr/lib/*-linux-gnu/ld-linux*")
    command = shlex.join(["env", *(f"{key}={value}" for key, value in environment.items()),
                          str(loader), "--library-path", str(loader.parent),
                          str(ROOT / "usr/bin" / tool)])
    tables = shlex.quote(str(ROOT / "usr/share/mstflint"))
    inside = f'mount -t tmpfs none /usr/share && ln -s {tables} /usr/share && exec {command} "$@"'
    script = folder / tool
    script.write_text(f"#!/bin/sh\nPATH=/usr/bin:/bin\n"
                      f'exec unshare -rm sh -c {shlex.quote(inside)} {tool} "$@"\n')
    script.chmod(0o755)
    return script


@dataclass
class WholeSwitch(Device):
    """A Quantum-2 that also has a configuration space, and the transports that we never use."""

    space: dict[int, int] = field(default_factory=lambda: {0xF0014: 0x257,
                                                           0x100000: 1 << 24 | MAILBOX})

    def pddr(self, number: int, select: int) -> bytearray | None:
        page = bytearray(248)
        if select & 0xFF == 0:
            put(page, 0, 0x00140000, 0x03000700, *[NDR_4X] * 4, 0, 7 << 16)
        return super().pddr(number, select) or page

    def access(self, register: int, data: bytearray) -> int:
        index, number = word(data, 0), self.port_named(word(data, 0))
        if register in (PTYS, PAOS, PPCNT, SLTP, SLRG, PPTT, PPRT, PPHCR, PDDR) and not number:
            return BAD_PARAMETER
        if register == PTYS:
            for at in 0x10, 0x1C, 0x28:
                put(data, at, NDR_4X)
        elif register in (PAOS, PMAOS):
            put(data, 0, index | 0x101)
        elif register in (SLTP, SLRG):
            put(data, 0, index | 5 << 24)
        elif register == MGPIR:
            put(data, 4, 32)
        elif register not in (PPCNT, PPTT, PPRT, PPHCR):
            return super().access(register, data)
        return 0

    def _configure(self, mad: bytearray, at: int, writes: bool) -> None:
        modifier = word(mad, 20)
        first = modifier >> 24 << 16 | modifier & 0xFFFF
        for offset in range(0, 4 * (modifier >> 16 & 0x3F), 4):
            if writes and MAILBOX <= first + offset <= COMMAND:
                self.space[first + offset] = word(mad, at + offset)
            if self.space.get(COMMAND, 0) & 1:  # its one command asks what the firmware can do
                self.space[COMMAND] &= 0xFFFF0000
                self.space[MAILBOX] = 1 << 29
            put(mad, at + offset, self.space.get(first + offset, 0))

    def _through_tlvs(self, mad: bytearray, at: int, room: int) -> None:
        [register] = struct.unpack_from(">H", mad, at + 4)
        size = min(4 * (word(mad, at + 16) >> 16 & 0x7FF) - 4, room)
        data = mad[at + 20:at + 20 + size].ljust(1024, b"\0")
        assert mad[at + 6] == 1, "the client has written a register"
        mad[at + 2] = {0: 0, BAD_PARAMETER: 7}.get(self.access(register, data), 4)
        mad[at + 6] |= 0x80
        mad[at + 20:at + 20 + size] = data[:size]

    def answer(self, request: bytes) -> bytes | None:
        mad, attribute = bytearray(request), word(request, 16) >> 16
        is_smp, mad[3] = request[1] == 1, 0x81
        if attribute in (0x50, 0xFF50):
            self._configure(mad, 72 if is_smp else 32, request[3] == 2)
        elif attribute == 0xFF52:
            self._through_tlvs(mad, *((64, 44) if is_smp else (32, 204)))
        else:
            return super().answer(request)
        return bytes(mad)
