# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""What an enabled manager costs, on one size of fabric."""

import random
import time
from contextlib import ExitStack
from statistics import median
from typing import Callable, Mapping, TypeVar

from tests.support.harness.build import Build
from tests.support.harness.fabric import Fabric, fat_tree
from tests.support.harness.waiting import wait_for
from .contenders import LONGEST, Cost, Floor, Ibqueryerrors, Manager
from .cpu import on_one_core
from .gauge import FIRST_SMP_NS, SENT
from .report import heading, line, ms, ratio

T = TypeVar("T")
SERVICE_US = 200
SILENT_ONE_IN = 20
BACK_OFF_SWEEPS = 10


def in_turn(rounds: int, actions: Mapping[str, Callable[[], T]]) -> dict[str, list[T]]:
    """In a new order each round, since what ran just before changes caches and scheduling."""
    results: dict[str, list[T]] = {name: [] for name in actions}
    chance = random.Random(1)
    for _ in range(rounds):
        for name in chance.sample(list(actions), len(actions)):
            results[name].append(actions[name]())
    return results


def cpu_ratio(these: list[Cost], those: list[Cost]) -> str:
    return ratio((cost.cpu for cost in these), (cost.cpu for cost in those))


def cpu_over(this: Manager, that: Manager | Floor, rounds: int) -> float:
    """The ratio of their CPU times for a sweep, on one core."""
    with on_one_core(this.pids + that.pids):
        costs = in_turn(rounds, {"this": this.sweep, "that": that.sweep})
    return median(ours.cpu / theirs.cpu for ours, theirs in zip(costs["this"], costs["that"]))


def _pair(stack: ExitStack, build: Build, fabric: Fabric, modelled: bool) -> list[Manager]:
    managers = [Manager(stack, build, fabric, plugin, modelled) for plugin in (True, False)]
    for manager in managers:
        manager.wait_up()
    return managers


def _compare(plugin: Manager, built_in: Manager, floor: Floor, ports: int, rounds: int) -> None:
    costs = in_turn(rounds, {"plugin": plugin.sweep, "built-in": built_in.sweep})
    for name, runs in costs.items():
        line(f"{name}: per sweep", f"{ms(cost.cpu for cost in runs)} CPU, "
             f"{ms(cost.wall for cost in runs)} wall, {runs[-1].mads / ports:.2f} MADs per port")
    line("CPU, built-in / plugin", cpu_ratio(costs["built-in"], costs["plugin"]))
    line("CPU on one core, built-in / plugin", f"{cpu_over(built_in, plugin, rounds):.2f}x")
    line("CPU on one core, plugin / floor", f"{cpu_over(plugin, floor, rounds):.2f}x")


def _heap(managers: list[Manager], ports: int) -> None:
    grown = []
    for manager in managers:
        before = manager.heap_bytes()
        manager.enable()
        grown.append(manager.heap_bytes() - before)
    line("heap per port, plugin and built-in",
         f"{grown[0] / ports:.0f} B, {grown[1] / ports:.0f} B ({grown[0] / grown[1]:.2f}x)")


def _dumps(plugin: Manager, built_in: Manager, rounds: int) -> None:
    def links() -> float:
        began = time.perf_counter()
        plugin.lab.osmperf("links", "--limit", 10)
        return time.perf_counter() - began

    for command in ("dump_counters mach", "dump_counters"):
        took = in_turn(rounds, {"plugin": lambda: plugin.seconds(command), "links": links,
                                "built-in": lambda: built_in.seconds(command)})
        line(f"{command}, plugin and built-in", f"{ms(took['plugin'])}, {ms(took['built-in'])} "
             f"({ratio(took['built-in'], took['plugin'])} as fast)")
    line("osmperf links --limit 10",
         f"{ms(took['links'])} ({ratio(took['links'], took['built-in'])} the built-in's dump)")


def _resweeps(name: str, manager: Manager, sweeping: bool, samples: int) -> None:
    chance = random.Random(1)
    delays = []
    if sweeping:
        manager.sm.do("sweep_time 1")
        manager.sm.do("enable")  # the built-in's timer starts again only here
        manager.gauge.reset()
        wait_for(lambda: manager.gauge.board[SENT], "a sweep", LONGEST)
    for _ in range(samples):
        time.sleep(chance.uniform(0.2, 0.7))  # to land at any point of a sweep
        manager.gauge.board[FIRST_SMP_NS] = 0
        began = time.monotonic_ns()
        manager.sm.console.run("resweep light")
        first = wait_for(lambda: manager.gauge.board[FIRST_SMP_NS], "an SMP", LONGEST)
        delays.append((first - began) / 1e9)
    manager.sm.do("disable")
    manager.wait_idle()
    line(f"resweep light to first SMP, {name}", f"median {ms(delays)}, worst {ms([max(delays)])}")


def legacy(build: Build, without_probes: Build | None, fabric: Fabric, rounds: int) -> None:
    ports = fabric.linked_ports
    heading(f"{ports:,} ports, legacy PMAs")
    with ExitStack() as stack:
        plugin, built_in = managers = _pair(stack, build, fabric, modelled=False)
        _heap(managers, ports)
        _compare(plugin, built_in, Floor(stack, plugin, modelled=False), ports, rounds)
        if without_probes:
            bare = Manager(stack, without_probes, fabric, plugin=True)
            bare.wait_up()
            bare.enable()
            line("CPU on one core, with probes / without", f"{cpu_over(plugin, bare, rounds):.2f}x")
        tool = in_turn(3, {"plugin": plugin.sweep,
                           "tool": Ibqueryerrors(plugin.lab, "tool", modelled=False).sweep})
        theirs, ours = ([cost.cpu for cost in tool[name]] for name in ("tool", "plugin"))
        line("ibqueryerrors: per run", f"{ms(theirs)} CPU ({ratio(theirs, ours)} the plugin)")
        _dumps(plugin, built_in, min(rounds, 9))
        line("longest hold of opensm's lock", plugin.sm.status()["longest hold of SM lock"])
        _resweeps("plugin", plugin, True, 2 * rounds)
        _resweeps("built-in", built_in, True, rounds)
        _resweeps("no PerfMgr", built_in, False, rounds)


def _slow_nodes(plugin: Manager, built_in: Manager, floor: Floor) -> None:
    for contender in (plugin, built_in, floor):
        contender.model.service_time(SERVICE_US)
        contender.model.reset_report()
    costs = in_turn(3, {"plugin": plugin.sweep, "built-in": built_in.sweep, "floor": floor.sweep})
    wall = {name: [cost.wall for cost in runs] for name, runs in costs.items()}
    line(f"sweep at {SERVICE_US} us per request, plugin",
         f"{ms(wall['plugin'])} ({ratio(wall['plugin'], wall['floor'])} the floor)")
    line("the same, built-in",
         f"{ms(wall['built-in'])} ({ratio(wall['built-in'], wall['plugin'])} the plugin)")
    line("most at once to one node, plugin and built-in",
         ", ".join(str(m.model.report().most_at_one_node) for m in (plugin, built_in)))
    for manager in (plugin, built_in):
        manager.model.service_time(0)


def _silent_nodes(plugin: Manager, built_in: Manager, rounds: int) -> None:
    def sweeps(count: int) -> list[float]:
        return [plugin.seconds("sweep wait") for _ in range(count)]

    healthy = sweeps(rounds)
    plugin.model.silence_one_in(SILENT_ONE_IN)
    first = sweeps(BACK_OFF_SWEEPS)[0]
    silent = sweeps(2 * rounds)
    plugin.model.silence_one_in(0)
    wait_for(lambda: sweeps(1) and not plugin.sm.status().number("silent nodes"), "recovery",
             LONGEST)
    healthy += sweeps(rounds)
    line("sweep with 5% silent, plugin",
         f"{ms(silent)} ({median(silent) / median(healthy):.2f}x healthy); the first {ms([first])}")
    before = built_in.sweep().wall
    built_in.model.silence_one_in(SILENT_ONE_IN)
    after = built_in.sweep().wall
    line("the same, built-in", f"{ms([after])} ({after / before:.2f}x healthy)")


def modern(build: Build, fabric: Fabric, rounds: int) -> None:
    heading(f"{fabric.linked_ports:,} ports, modern PMAs")
    with ExitStack() as stack:
        plugin, built_in = _pair(stack, build, fabric, modelled=True)
        plugin.enable()
        built_in.enable()
        floor = Floor(stack, plugin, modelled=True)
        _compare(plugin, built_in, floor, fabric.linked_ports, rounds)
        _slow_nodes(plugin, built_in, floor)
        _silent_nodes(plugin, built_in, rounds)


def down_ports(build: Build) -> None:
    heading("Ports that are down")
    leaves, spare, sweeps = 4, 10, 20
    fabric = fat_tree(leaves, spare=spare)
    with ExitStack() as stack:
        for name, manager in zip(("plugin", "built-in"), _pair(stack, build, fabric, False)):
            manager.enable()
            mads = sum(manager.sweep().mads for _ in range(sweeps)) / sweeps
            line(f"MADs per port and sweep, {name}",
                 f"{(mads - 2 * fabric.linked_ports) / (leaves * spare):.2f}")
