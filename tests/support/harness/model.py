# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""Steers the modelled PMAs of tests/model, which take the place of ibsim's in one program."""

import mmap
import struct
from enum import IntEnum
from pathlib import Path
from typing import NamedTuple

from .build import Build
from .parsers import COUNTERS

# The numbers and layouts here are those of tests/model/world/device.h and steering.h.
LEGACY = 1 << 9 | 1 << 12
MODERN = LEGACY | 1 << 15 | 1 << 17
FEC = 1 << 14
ALL_PORTS = 1 << 8
GET, SET = 1, 2
PORT_COUNTERS, FEC_COUNTERS = 0x12, 0x1f
EVERY_NODE = 0
DOWN, INIT, ARMED, ACTIVE = 1, 2, 3, 4

Fault = IntEnum("Fault", "LOST_REQUEST LOST_REPLY LATE_REPLY DUPLICATE_REPLY NEVER_COMPLETES "
                "REFUSED BUSY SHORT_REPLY OTHER_ATTRIBUTE OTHER_METHOD ERROR_STATUS ZEROS "
                "UNSUPPORTED")
_Verb = IntEnum("_Verb", "CAPABILITIES SERVICE SILENCE COUNT PLAN UNCLEARABLE REDIRECT UNPLUG "
                "LOCAL_PORT DRAW_BERS BER FEC_COUNT", start=0)
_COUNT = struct.Struct("Q")
_REPORT = struct.Struct("7Q")
_ORDER = struct.Struct("6Q")
_MOST_ORDERS = 4096


class Report(NamedTuple):
    mads: int  # performance requests, without the kernel's retries
    sets: int
    redirected: int  # requests that followed a redirect
    timeouts: int
    most_at_one_node: int
    opens: int  # calls of umad_open_port
    dead_calls: int  # on a port whose adapter was unplugged


class Model:
    """Preload `library` ahead of ibsim's, with `environment`. Nodes are named by LID.

    An order holds from the program's next MAD. Each program has counters of its own, which start
    from all the orders so far. Nodes are legacy ones, and answer at once, until told otherwise.
    """

    def __init__(self, build: Build, file: Path) -> None:
        self.library = build.preload("model", "model")
        self.environment = {"OSMPERF_MODEL": str(file)}
        with open(file, "w+b") as stream:
            stream.truncate(_COUNT.size + _REPORT.size + _MOST_ORDERS * _ORDER.size)
            self._board = mmap.mmap(stream.fileno(), 0)

    def _order(self, verb: int, lid: int, *arguments: int) -> None:
        [count] = _COUNT.unpack_from(self._board)
        _ORDER.pack_into(self._board, _COUNT.size + _REPORT.size + count * _ORDER.size,
                         verb, lid, *arguments, *[0] * (4 - len(arguments)))
        with memoryview(self._board) as view, view.cast("Q") as words:
            words[0] = count + 1  # one store, unlike pack_into

    def report(self) -> Report:
        return Report(*_REPORT.unpack_from(self._board, _COUNT.size))

    def reset_report(self) -> None:
        _REPORT.pack_into(self._board, _COUNT.size, *[0] * len(Report._fields))

    def capabilities(self, mask: int, lid: int = EVERY_NODE) -> None:
        self._order(_Verb.CAPABILITIES, lid, mask)

    def service_time(self, microseconds: int, lid: int = EVERY_NODE) -> None:
        """A node serves one request at a time."""
        self._order(_Verb.SERVICE, lid, microseconds)

    def silence(self, lid: int, silent: bool = True) -> None:
        """A request then takes its whole timeout, and all its retries."""
        self._order(_Verb.SILENCE, lid, silent)

    def silence_one_in(self, nodes: int) -> None:
        """Those whose LID is a multiple of this. 0 makes all answer."""
        self._order(_Verb.SILENCE, EVERY_NODE, nodes)

    def count(self, lid: int, port: int, **events: int) -> None:
        """Adds to counters, named as in the dump."""
        for name, number in events.items():
            self._order(_Verb.COUNT, lid, port, list(COUNTERS).index(name), number)

    def draw_bers(self) -> None:
        """Gives each port that has no raw bit error rate one like those of a real fabric."""
        self._order(_Verb.DRAW_BERS, EVERY_NODE)

    def ber(self, lid: int, port: int, rate: float, weak_lane: int | None = None) -> None:
        """The raw bit error rate from now on, at 4x EDR. The node needs the capability FEC."""
        self._order(_Verb.BER, lid, port, round(rate * 1e18),
                    0 if weak_lane is None else weak_lane + 1)

    def count_fec(self, lid: int, port: int, lane: int = 0, symbols: int = 0,
                  uncorrectable: int = 0) -> None:
        self._order(_Verb.FEC_COUNT, lid, port, lane, symbols, uncorrectable)

    def plan(self, lid: int, fault: Fault, method: int = 0, attribute: int = 0,
             times: int = 1) -> None:
        """Strikes the node's next requests that match, in place of any earlier plan."""
        self._order(_Verb.PLAN, lid, fault, method, attribute, times)

    def never_clear(self, lid: int, counter: str) -> None:
        self._order(_Verb.UNCLEARABLE, lid, 1 << list(COUNTERS).index(counter))

    def redirect(self, lid: int, qp: int) -> None:
        """To another QP at the same LID. 0 ends it."""
        self._order(_Verb.REDIRECT, lid, qp)

    def unplug(self, unplugged: bool = True) -> None:
        """Removes the adapter from under ports that carry nothing but performance MADs."""
        self._order(_Verb.UNPLUG, EVERY_NODE, unplugged)

    def local_port(self, state: int = ACTIVE, pkeys: tuple[int, int] = (0xffff, 0)) -> None:
        """The manager's own. Nodes answer only an active one, and only with a default P_Key."""
        self._order(_Verb.LOCAL_PORT, EVERY_NODE, state, *pkeys)
