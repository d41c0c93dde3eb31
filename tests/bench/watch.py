# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""The watch at its default settings, beside plain 30 s sweeps and the built-in, in real time."""

import random
import subprocess
import time
from contextlib import ExitStack
from statistics import mean
from typing import NamedTuple

from tests.support.harness.build import Build
from tests.support.harness.fabric import Fabric, Node
from tests.support.harness.model import ALL_PORTS, MODERN
from .contenders import Manager
from .cpu import cpu_of_process
from .gauge import SENT
from .report import heading, limited, line

PERIOD = 180
FAULTS = 20  # of each kind
ERRORS = 200
MOST_SWITCH_SECONDS = 10
MOST_QUIET_SHARE = 2
MOST_CPU_PERCENT = 0.5
MORE_BYTES = 8
PORTS_OF_LIMITS = 12000


class Fault(NamedTuple):
    after: float  # seconds
    node: Node
    port: int


def _draw_faults(fabric: Fabric) -> list[Fault]:
    """An uplink and a host on each of some leaves, with too few on one spine to blame that."""
    chance = random.Random(1)
    faults = []
    leaves = [node for node in fabric.nodes if node.name.startswith("leaf")]
    for index, leaf in enumerate(leaves[:FAULTS]):
        hosts = leaf.ports // 2
        faults.append(Fault(chance.uniform(0, PERIOD), leaf, hosts + 1 + index % hosts))
        faults.append(Fault(chance.uniform(0, PERIOD), leaf.cables[1][0], 1))
    return faults


def _start(stack: ExitStack, build: Build, fabric: Fabric, modern: bool) -> dict[str, Manager]:
    managers = {name: Manager(stack, build, fabric, name != "built-in", modern, watch)
                for name, watch in (("the watch", "auto"), ("30 s sweeps", "off"),
                                    ("built-in", "off"))}
    grown = []
    for name, manager in managers.items():
        manager.model.capabilities(MODERN | ALL_PORTS)
        manager.wait_up()
        before = manager.heap_bytes()
        manager.enable()
        grown.append(manager.heap_bytes() - before)
    # The model's buffers are on the same heap.
    if not modern:
        limited("more heap per port", round((grown[0] - grown[1]) / fabric.linked_ports, 1),
                MORE_BYTES, " B")
    for name, manager in managers.items():
        manager.sm.do("disable")
        manager.sm.do(f"sweep_time {30 if name == '30 s sweeps' else PERIOD}")
        manager.sm.do("enable")
    return managers


def _quiet(managers: dict[str, Manager], ports: int, per_port: int) -> None:
    time.sleep(7.5)  # so that the period below cuts through no sweep and no interval
    for manager in managers.values():
        manager.gauge.reset()
    before = {name: cpu_of_process(manager.sm.pid) for name, manager in managers.items()}
    time.sleep(PERIOD)
    for name, manager in managers.items():
        percent = 100 * (cpu_of_process(manager.sm.pid) - before[name]) / PERIOD
        sent = manager.gauge.board[SENT] / ports
        line(f"{name}: quiet",
             f"{sent:.2f} requests a port in {PERIOD} s, {percent:.3f}% of a core")
        if name != "the watch":
            continue
        limited("its requests over its sweeps'", round(sent / per_port - 1, 2),
                MOST_QUIET_SHARE, "x")
        if ports == PORTS_OF_LIMITS:
            limited("its CPU", round(percent, 3), MOST_CPU_PERCENT, "%")


def _plant(manager: Manager, fault: Fault, modern: bool) -> None:
    if modern:
        manager.model.count(manager.lab.sim.lid(fault.node), fault.port, symbol_err_cnt=ERRORS)
    else:
        manager.lab.sim.set(fault.node, fault.port, symbol_err_cnt=ERRORS)


def _delays(managers: dict[str, Manager], faults: list[Fault],
            modern: bool) -> dict[tuple[str, Fault], float]:
    """Until the alert or, for the built-in, which has none, until it logs the errors."""
    began = time.monotonic()
    planted: dict[Fault, float] = {}
    delays: dict[tuple[str, Fault], float] = {}
    while len(delays) < len(managers) * len(faults):
        assert time.monotonic() < began + 3 * PERIOD, "a fault was never found"
        for fault in faults:
            if fault not in planted and time.monotonic() >= began + fault.after:
                planted[fault] = time.monotonic()
                for manager in managers.values():
                    _plant(manager, fault, modern)
        time.sleep(0.1)
        for name, manager in managers.items():
            text = "\n".join(manager.sm.log_lines(
                "alert raised: symbol_err_cnt" if manager.sm.has_plugin else "ERR 5431"))
            for fault, when in planted.items():
                if f': node "{fault.node.name}" ' in text:
                    delays.setdefault((name, fault), time.monotonic() - when)
    return delays


def _alerts(managers: dict[str, Manager], faults: list[Fault], modern: bool) -> None:
    delays = _delays(managers, faults, modern)
    for name in managers:
        for at_switch in (True, False):
            took = [delays[name, fault] for fault in faults if fault.node.is_switch == at_switch]
            line(f"{name}: errors at a {'switch' if at_switch else 'host'}",
                 f"{mean(took):.1f} s ({min(took):.1f} to {max(took):.1f})")
            if name == "the watch" and at_switch:
                limited("the longest of those", round(max(took), 1), MOST_SWITCH_SECONDS, " s")


def in_real_time(build: Build, fabric: Fabric, modern: bool) -> None:
    heading(f"The watch at {fabric.linked_ports:,} ports, {'modern' if modern else 'legacy'} PMAs")
    with ExitStack() as stack:
        managers = _start(stack, build, fabric, modern)
        _quiet(managers, fabric.linked_ports, 1 if modern else 2)
        _alerts(managers, _draw_faults(fabric), modern)
        managers["built-in"].wait_idle()  # opensm hangs if it is stopped in such a sweep


def in_the_model(build: Build, fabric: Fabric) -> None:
    heading(f"The watch at {fabric.linked_ports:,} ports, in the model's time")
    subprocess.run([build.directory / "tests/model/watch/survey", str(fabric.linked_ports)])
