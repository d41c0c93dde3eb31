# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""The programs that are compared. Each can sweep once, and say what that cost."""

import struct
import subprocess
import time
from contextlib import ExitStack
from typing import Callable, NamedTuple

from tests.support.harness.build import Build
from tests.support.harness.fabric import Fabric
from tests.support.harness.lab import Lab
from tests.support.harness.model import MODERN, Model
from tests.support.harness.process import supervised
from tests.support.harness.waiting import wait_for
from .cpu import cpu_of_children, cpu_of_process
from .gauge import FIRST_SENT_NS, LAST_RECEIVED_NS, RECEIVED, SENT, Gauge

WINDOW = 128
LONGEST = 900.0
QUIET = 0.05


class Cost(NamedTuple):
    cpu: float  # of the whole process, in seconds
    wall: float  # from the first request to the last reply
    mads: int


class Contender:
    def __init__(self, lab: Lab, name: str, modelled: bool) -> None:
        self.lab = lab
        self.gauge = Gauge(lab.build, lab.directory / f"{name}.gauge")
        self.model = Model(lab.build, lab.directory / f"{name}.model")
        self.model.capabilities(MODERN)
        self.pids: list[int] = []  # its own and its simulator's
        self.preload = [self.gauge.library, *[self.model.library] * modelled]
        self.environment = {**self.gauge.environment, **self.model.environment}

    def _command(self, *words: object) -> list[str]:
        preload = " ".join(map(str, [*self.preload, self.lab.sim.library]))
        return supervised([str(word) for word in words],
                          {**self.lab.sim.environment(), **self.environment, "LD_PRELOAD": preload})

    def _measure(self, cpu: Callable[[], float], action: Callable[[], object]) -> Cost:
        board = self.gauge.board
        self.gauge.reset()
        before = cpu()
        action()
        return Cost(cpu() - before, (board[LAST_RECEIVED_NS] - board[FIRST_SENT_NS]) / 1e9,
                    board[SENT])


class Manager(Contender):
    """opensm on a fabric of its own, since two on one would not both be master.

    The watch is off unless asked for, so that all that it costs is its sweeps'.
    """

    def __init__(self, stack: ExitStack, build: Build, fabric: Fabric, plugin: bool,
                 modelled: bool = False, watch: str = "off") -> None:
        super().__init__(stack.enter_context(Lab(build)), "opensm", modelled)
        self.lab.simulate(fabric)
        self.sm = self.lab.opensm(
            plugin=plugin, preload=self.preload, environment=self.environment, wait=False,
            settings={"watch_interval": watch},
            options={"perfmgr": False, "perfmgr_max_outstanding_queries": WINDOW,
                     "sweep_interval": 0, "force_heavy_sweep": False})
        self.pids = [self.sm.pid, self.lab.sim.process.pid]

    def wait_up(self) -> None:
        self.sm.wait_log("SUBNET UP", timeout=LONGEST)
        self.wait_idle()

    def wait_idle(self) -> None:
        def idle() -> bool:
            before = cpu_of_process(self.sm.pid)
            time.sleep(4 * QUIET)
            return cpu_of_process(self.sm.pid) - before < 0.002

        wait_for(idle, "opensm to be idle", LONGEST)

    def enable(self) -> None:
        """The first sweeps ask for capabilities and build the DB."""
        self.sm.do("enable")
        self.sweep()
        self.sweep()

    def _sweep_built_in(self) -> None:
        board = self.gauge.board
        self.sm.do("sweep")
        wait_for(lambda: 0 < board[SENT] == board[RECEIVED]
                 and time.monotonic_ns() - board[LAST_RECEIVED_NS] > QUIET * 1e9
                 and self.sm.status()["sweep state"] == "Sleeping", "the built-in's sweep", LONGEST)

    def sweep(self) -> Cost:
        return self._measure(lambda: cpu_of_process(self.sm.pid),
                             self.sm.sweep if self.sm.has_plugin else self._sweep_built_in)

    def heap_bytes(self) -> int:
        self.wait_idle()
        return self.gauge.heap_bytes(self.sm.pid)

    def seconds(self, command: str) -> float:
        began = time.perf_counter()
        self.sm.do(command)
        return time.perf_counter() - began


class Floor(Contender):
    """Asks the ports that this manager knows, spread over the nodes."""

    def __init__(self, stack: ExitStack, manager: Manager, modelled: bool) -> None:
        super().__init__(manager.lab, "floor", modelled)
        self.order = b"1" if modelled else b"2"
        ports = manager.sm.ports()
        last = {port["guid"]: port["port"] for port in ports}
        ports.sort(key=lambda port: float((port["port"] - 0.5) / last[port["guid"]]))
        targets = self.lab.directory / "targets"
        targets.write_bytes(b"".join(struct.pack("HH", p["lid"], p["port"]) for p in ports))
        self.process = stack.enter_context(subprocess.Popen(
            self._command(self.lab.build.directory / "tests/bench/floor", targets, WINDOW),
            cwd=self.lab.directory, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL, bufsize=0))
        self.pids = [self.process.pid, self.lab.sim.process.pid]
        self.sweep()

    def _sweep(self) -> None:
        assert self.process.stdin and self.process.stdout
        self.process.stdin.write(self.order)
        assert self.process.stdout.read(1) == b"\n", "the floor has failed"

    def sweep(self) -> Cost:
        return self._measure(lambda: cpu_of_process(self.process.pid), self._sweep)


class Ibqueryerrors(Contender):
    """Its CPU time includes the discovery that it makes at each run."""

    def sweep(self) -> Cost:
        return self._measure(cpu_of_children, lambda: subprocess.run(
            self._command("ibqueryerrors", "--data", "--counters"), cwd=self.lab.directory,
            stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, timeout=LONGEST))
