# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""Reads what tests/support/preloads/tap.c has seen."""

from pathlib import Path
from typing import NamedTuple

from tests.support.harness import Lab, OpenSM

CLASS_PORT_INFO = 0x01
PORT_COUNTERS = 0x12
RCV_ERROR_DETAILS = 0x15
XMIT_DISCARD_DETAILS = 0x16
PORT_COUNTERS_EXTENDED = 0x1D

PLUGIN = "libosmperfmgr.so"


class Mad(NamedTuple):
    method: str
    attribute: int
    lid: int
    port: int
    retries: int
    sl: int


def tap_library(lab: Lab) -> Path:
    return lab.build.preload("tap")


class Tap:
    """Sees what happens after its creation, or with from_start all of it."""

    def __init__(self, sm: OpenSM, from_start: bool = False) -> None:
        self.file = sm.directory / "tap.log"
        self.start = 0 if from_start else self.file.stat().st_size

    def _events(self, ours: bool) -> list[list[str]]:
        events = (line.split() for line in self.file.read_text()[self.start:].split("\n")[:-1])
        return [event[1:] for event in events if (event[0] == PLUGIN) == ours]

    def mads(self, ours: bool = True) -> list[Mad]:
        return [Mad(event[0], *map(int, event[1:])) for event in self._events(ours)
                if event[0] in ("get", "set")]

    def sets(self) -> list[Mad]:
        return [mad for mad in self.mads() if mad.method == "set"]

    def calls(self) -> list[str]:
        """The plugin's: "open", "close", "get", "set" and "reply"."""
        return [event[0] for event in self._events(True)]

    def most_outstanding(self) -> int:
        outstanding = most = 0
        for call in self.calls():
            outstanding += {"get": 1, "set": 1, "reply": -1}.get(call, 0)
            most = max(most, outstanding)
        return most
