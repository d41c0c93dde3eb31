# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""The discovery program beside ibnetdiscover, on a sound fabric and on a sick one."""

import re
import subprocess
import time
from functools import partial
from typing import NamedTuple

from tests.support.harness.build import Build
from tests.support.harness.fabric import Fabric
from tests.support.harness.lab import Lab
from tests.support.harness.process import supervised
from .contenders import LONGEST
from .cpu import cpu_of_children
from .report import heading, line, ms, ratio
from .sweeps import in_turn

OURS = "osmperf-discover"
WINDOW = 16  # the default of max_outstanding_smps
UNRESPONSIVE = 50
NO_M_KEY = bytes(8)


class Cost(NamedTuple):
    cpu: float
    wall: float


def _run(lab: Lab, command: list[str], environment: dict[str, str], nodes: int) -> Cost:
    cpu, wall = cpu_of_children(), time.perf_counter()
    output = subprocess.run(supervised(command, environment), cwd=lab.directory, input=NO_M_KEY,
                            capture_output=True, check=True, timeout=LONGEST).stdout
    cost = Cost(cpu_of_children() - cpu, time.perf_counter() - wall)
    found = len(set(re.findall(rb"(?:host|leaf|spine)\d+", output)))
    assert found == nodes, f"{command[0]} found {found} of {nodes} nodes"
    return cost


def _compare(lab: Lab, environment: dict[str, str], nodes: int, rounds: int) -> None:
    commands = {
        OURS: [str(lab.build.discovery_program), hex(lab.sim.fabric.nodes[0].port_guid()),
               str(WINDOW)],
        "ibnetdiscover": ["ibnetdiscover"],
        # With our window, and the 0.8 s that we give to a node that does not answer.
        f"ibnetdiscover -o {WINDOW} -t 200": ["ibnetdiscover", "-o", str(WINDOW), "-t", "200"],
    }
    costs = in_turn(rounds, {name: partial(_run, lab, command, environment, nodes)
                             for name, command in commands.items()})
    our_cpu, our_wall = zip(*costs[OURS])
    for name, runs in costs.items():
        cpu, wall = zip(*runs)
        line(name, f"{ms(wall)} wall ({ratio(wall, our_wall)} ours), "
                   f"{ms(cpu)} CPU ({ratio(cpu, our_cpu)} ours)")


def beside_ibnetdiscover(build: Build, fabric: Fabric, rounds: int) -> None:
    """Directed routes need no SM, so none runs."""
    with Lab(build) as lab:
        lab.simulate(fabric)
        environment = lab.sim.environment()
        heading(f"Discovery of {fabric.linked_ports:,} ports")
        _compare(lab, environment, len(fabric.nodes), rounds)

        hosts = [node for node in fabric.nodes[1:] if not node.is_switch]
        sick = hosts[::max(1, len(hosts) // UNRESPONSIVE)][:UNRESPONSIVE]
        for host in sick:
            lab.sim.drop(host, 100)
        # ibsim reports a loss at once. This preload waits as the kernel would.
        (lab.directory / "timeouts").touch()
        environment["LD_PRELOAD"] = f"{build.preload('smps')} {lab.sim.library}"
        heading(f"The same with {len(sick)} unresponsive ports, in one round")
        _compare(lab, environment, len(fabric.nodes) - len(sick), 1)
