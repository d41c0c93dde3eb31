# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""Puts modelled firmware behind a fabric's vendor MADs, and holds each of ours to the rules."""

import socket
import socketserver
import struct
import threading
from collections import Counter
from pathlib import Path

from .build import Build
from .fabric import Fabric
from .firmware import (ACCESS_REGISTER, CONNECTX_7, FORE, GENERAL_INFO, MTMP, PDDR, PLIB, PMLP,
                       QUANTUM_2, Device, word)
from .ibsim import Ibsim
from .waiting import PATIENCE

_MESSAGE = struct.Struct("c15sHH256s")
READER = b"osmperf-discov"

# By attribute and register: the bits that its first word may have, and all its second words.
ALLOWED = {
    (GENERAL_INFO, 0): (0, {0}),
    (ACCESS_REGISTER, PDDR): (0x00FF4000, {1, 0x20000003, 6}),
    (ACCESS_REGISTER, PLIB): (0x00FF0000, {0}),
    (ACCESS_REGISTER, PMLP): (0x00FF0000, {0}),
    (ACCESS_REGISTER, MTMP): (0, {0}),
    (ACCESS_REGISTER, FORE): (0, {0}),
}


def of_nvidia(fabric: Fabric) -> Fabric:
    for node in fabric.nodes:
        node.device = QUANTUM_2 if node.is_switch else CONNECTX_7
    return fabric


def is_harmless(mad: bytes) -> bool:
    """A Get of the vendor class for a listed register, with nothing else set."""
    bits, second_words = ALLOWED.get((word(mad, 16) >> 16, word(mad, 20)), (0, set[int]()))
    return (mad[:4] == b"\x01\x0a\x01\x01" and not word(mad, 36) & ~bits
            and word(mad, 40) in second_words
            and not any(mad[4:8] + mad[18:20] + mad[24:36] + mad[44:]))


class Nvidia:
    """Preload `library` ahead of ibsim's, with `environment`. Closing it checks every request."""

    def __init__(self, build: Build, sim: Ibsim, path: Path) -> None:
        self.library = build.preload("nvidia")
        self.environment = {"OSMPERF_NVIDIA": str(path)}
        self.sim = sim
        self.devices: dict[int, Device] = {}
        self.requests: list[tuple[int, bytes]] = []  # ours, with their LIDs
        self.broken_rules: list[str] = []
        self.answering = threading.Event()
        self.answering.set()
        self._out: Counter[int] = Counter()
        self._offering: set[int] = set()
        firmware = self

        class Handler(socketserver.BaseRequestHandler):
            def handle(self) -> None:
                firmware._serve(self.request)

        class Server(socketserver.ThreadingUnixStreamServer):
            socket_type = socket.SOCK_SEQPACKET
            daemon_threads = True

        self._server = Server(str(path), Handler)
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()

    def __getitem__(self, name: str) -> Device:
        return self.devices[self.sim.lid(name)]

    def power_on(self) -> None:
        """Gives each of NVIDIA's nodes healthy firmware, once an SM has given out LIDs."""
        for node in self.sim.fabric.nodes:
            if node.device:
                lid = self.sim.lid(node)
                self.devices[lid] = Device(lid, node.is_switch)

    def tool_environment(self) -> dict[str, str]:
        """What puts another program on this fabric and its firmware."""
        return {**self.sim.environment(), **self.environment,
                "LD_PRELOAD": f"{self.library} {self.sim.library}"}

    def asked(self, name: str) -> list[bytes]:
        lid = self.sim.lid(name)
        return [mad for to, mad in self.requests if to == lid]

    def _check(self, program: bytes, lid: int, retries: int, mad: bytes) -> None:
        self.requests.append((lid, mad))
        self._out[lid] += 1
        rules = {"is sent by the reader's own process": program == READER,
                 "goes to one of NVIDIA's": lid in self.devices,
                 "is harmless": is_harmless(mad),
                 "is the only one out": self._out[lid] == 1 and not retries,
                 "was offered": mad[17] == GENERAL_INFO or lid in self._offering}
        self.broken_rules += [f"not that it {rule}: LID {lid}, {mad[:48].hex()}"
                              for rule, kept in rules.items() if not kept]

    def _serve(self, channel: socket.socket) -> None:
        ours: Counter[int] = Counter()
        try:
            while message := channel.recv(_MESSAGE.size):
                kind, program, lid, retries, mad = _MESSAGE.unpack(message)
                program, reply = program.rstrip(b"\0"), None
                is_ours = program.startswith((b"osmperf", b"opensm"))
                if kind == b"S" and is_ours:
                    self._check(program, lid, retries, mad)
                    ours[lid] += 1
                if kind == b"R":
                    self.answering.wait(PATIENCE)
                    reply = self._answer(lid, mad)
                    self._out[lid] -= is_ours
                    ours[lid] -= is_ours
                channel.send(reply or b"-")
        except ConnectionError:
            pass  # the manager has ended the program
        finally:
            self._out.subtract(ours)

    def _answer(self, lid: int, mad: bytes) -> bytes | None:
        if not (device := self.devices.get(lid)):
            return None
        reply = device.answer(mad)
        if reply and mad[17] == GENERAL_INFO and device.offers:
            self._offering.add(lid)
        return reply

    def close(self) -> None:
        self.answering.set()
        self._server.shutdown()
        self._server.server_close()
        assert not self.broken_rules, "\n".join(self.broken_rules[:20])
