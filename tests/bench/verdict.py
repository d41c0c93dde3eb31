# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""How long "osmperf check" and "osmperf links" take to answer, and a lost switch to alert."""

import signal
import subprocess
import time
from contextlib import ExitStack
from datetime import datetime
from functools import partial
from statistics import median

from tests.support.harness.build import Build
from tests.support.harness.fabric import Fabric
from tests.support.harness.model import EVERY_NODE, FEC, MODERN
from .contenders import LONGEST, Manager
from .cpu import cpu_of_children, cpu_of_process
from .report import heading, limited, line
from .sweeps import in_turn
from .timing import time_top

LIMIT_MS = 100

# What a person waits on. With "--limit 10", links does what it does on a terminal.
SCREENFULS = ("check", "links --limit 10")
WHOLE_LISTS = ("links --bad", "links", "links --format json")


def _run(manager: Manager, command: str, verdicts: tuple[int, ...]) -> tuple[float, float]:
    """The time that passed, and the CPU time of the client and opensm, in ms."""
    def cpu() -> float:
        return cpu_of_children() + cpu_of_process(manager.sm.pid)

    cpu_before, began = cpu(), time.perf_counter()
    result = subprocess.run([manager.lab.build.osmperf, *command.split()],
                            env=manager.lab.environment(), stdout=subprocess.DEVNULL)
    assert result.returncode in (verdicts if command == "check" else (0,))
    return 1000 * (time.perf_counter() - began), 1000 * (cpu() - cpu_before)


def _measure(manager: Manager, condition: str, rounds: int,
             verdicts: tuple[int, ...] = (0, 2)) -> None:
    actions = {command: partial(_run, manager, command, verdicts)
               for command in SCREENFULS + WHOLE_LISTS}
    for command, runs in in_turn(rounds, actions).items():
        wall, cpu = zip(*runs)
        label = f"{command}, {condition}"
        remark = f" ({min(wall):.0f} to {max(wall):.0f}; CPU {median(cpu):.0f})"
        if command in SCREENFULS:
            limited(label, round(median(wall)), LIMIT_MS, " ms", remark)
        else:
            line(label, f"{median(wall):.0f} ms{remark}")
    time_top(manager.lab, rounds, f"top's first screen, {condition}")


def _logged_ms(line: str) -> float:
    """opensm's lines begin like "Dec 26 09:19:30 569961"."""
    time_of_day = datetime.strptime(" ".join(line.split()[2:4]), "%H:%M:%S %f")
    return (time_of_day - datetime(1900, 1, 1)).total_seconds() * 1000


def _lose_a_switch(manager: Manager) -> None:
    sm = manager.sm
    sweeps = len(sm.log_lines("SUBNET UP"))
    manager.lab.sim.unlink("leaf2")
    sm.send_signal(signal.SIGHUP)
    [alert] = sm.wait_log("alert raised: switch_lost", timeout=LONGEST)
    seen = sm.wait_log("SUBNET UP", sweeps + 1, LONGEST)[sweeps]
    limited("switch_lost, after opensm's SUBNET UP", round(_logged_ms(alert) - _logged_ms(seen)),
            1000, " ms")


def _damage_every_cable(manager: Manager, fabric: Fabric) -> None:
    # With equal counts the rows would be in the order of memory, which is the fastest.
    for port in range(1, max(node.ports for node in fabric.nodes) + 1):
        # Physical errors alone would be one alert a switch.
        manager.model.count(EVERY_NODE, port, symbol_err_cnt=500 + port * 7919 % 1009,
                            rcv_constraint_err=120)
    manager.sweep()
    assert manager.sm.status().number("active alerts") > 0.9 * fabric.linked_ports / 2


def answers(build: Build, fabric: Fabric, rounds: int) -> None:
    heading(f"check and links, at {fabric.linked_ports:,} ports")
    with ExitStack() as stack:
        manager = Manager(stack, build, fabric, plugin=True, modelled=True)
        manager.wait_up()
        manager.enable()
        _measure(manager, "healthy", rounds)
        _lose_a_switch(manager)
        manager.wait_idle()
        _damage_every_cable(manager, fabric)
        _measure(manager, "every cable alerts", rounds)


def answers_with_fec(build: Build, fabric: Fabric, rounds: int) -> None:
    heading(f"check and links, at {fabric.linked_ports:,} ports with FEC counters")
    with ExitStack() as stack:
        manager = Manager(stack, build, fabric, plugin=True, modelled=True)
        manager.model.capabilities(MODERN | FEC)
        manager.model.draw_bers()
        manager.wait_up()
        manager.enable()
        manager.sweep()
        _measure(manager, "a few weak cables", rounds, verdicts=(0, 1))  # raw_ber is a warning
        _damage_every_cable(manager, fabric)
        _measure(manager, "every cable alerts", rounds)
