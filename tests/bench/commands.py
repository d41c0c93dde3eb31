# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""How long a person waits for the commands that no other part times."""

from functools import partial

from tests.support.harness import Lab, OpenSM
from tests.support.harness.build import Build
from tests.support.harness.fabric import Fabric, fat_tree_of
from tests.support.harness.nvidia import of_nvidia
from tests.support.harness.server import serving
from tests.system.support import install_perfquery, with_nvidia
from .contenders import LONGEST
from .report import heading, line
from .timing import run, seconds_of, spread, time_action, time_call, time_command

QUESTIONS = """status, events, silence, summary, nodes --switches, nodes, ports leaf2, ports,
    ports --format json, congestion, snapshot, diff before after, verify before, selftest"""
# The commands of a group take turns, so that each has something to do.
CHANGES = ("reload", "clear leaf2", "clear", "silence leaf2 --for 1h, unsilence leaf2",
           "disable, enable, sweep --wait --timeout 10m")


def _time_in_order(lab: Lab, rounds: int, commands: list[str]) -> None:
    times = [[seconds_of(partial(run, lab, *command.split())) for command in commands]
             for _ in range(rounds)]
    for command, seconds in zip(commands, zip(*times)):
        line(command.strip(), spread(list(seconds)))


def _forget(lab: Lab, sm: OpenSM, rounds: int) -> None:
    gone = [f"host{2 + each}" for each in range(rounds)]
    for host in gone:
        lab.sim.unlink(host)
    sm.resweep(LONGEST)
    sm.sweep()
    time_action(rounds, "forget", lambda: run(lab, "forget", gone.pop()))


def answers(build: Build, fabric: Fabric, rounds: int) -> None:
    heading(f"The other commands, at {fabric.linked_ports:,} ports")
    with Lab(build) as lab:
        sm, _ = with_nvidia(lab, of_nvidia(fat_tree_of(fabric.linked_ports)), watch_interval="off")
        install_perfquery(lab)
        lab.save_snapshot("before")
        sm.sweep()
        lab.save_snapshot("after")
        for command in QUESTIONS.split(","):
            time_command(lab, rounds, command.strip(), *command.split())
        with serving(lab) as server:
            time_call(server, rounds, "cable?pattern=leaf1:1")
        for group in CHANGES:
            _time_in_order(lab, rounds, group.split(","))
        _forget(lab, sm, rounds)
