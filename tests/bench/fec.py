# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""What the FEC counters cost, and how well they find a weak cable."""

import subprocess
from contextlib import ExitStack

from tests.support.harness.build import Build
from tests.support.harness.fabric import Fabric
from tests.support.harness.model import FEC, MODERN
from .contenders import Manager
from .report import heading, limited, line, ratio
from .sweeps import in_turn

MORE_MADS = 0.35
MORE_BYTES = 64
FABRICS = 1000
SERVICE_US = 5000

# A healthy port is read in one of so many sweeps, at the default period and interval.
TURN = 3


def _manager(stack: ExitStack, build: Build, fabric: Fabric, capabilities: int) -> Manager:
    manager = Manager(stack, build, fabric, plugin=True, modelled=True)
    manager.model.capabilities(capabilities)
    manager.model.draw_bers()
    manager.wait_up()
    manager.sm.do("sweep_time 180")
    # The model's buffers are on the same heap. Slow nodes make both models fill the whole window.
    manager.model.service_time(SERVICE_US)
    manager.enable()
    manager.model.service_time(0)
    return manager


def costs(build: Build, fabric: Fabric, rounds: int) -> None:
    ports = fabric.linked_ports
    heading(f"{ports:,} ports with FEC, beside as many without")
    with ExitStack() as stack:
        with_fec = _manager(stack, build, fabric, MODERN | FEC)
        without = _manager(stack, build, fabric, MODERN)
        rounds = max(rounds // TURN, 1) * TURN
        runs = in_turn(rounds, {"with": with_fec.sweep, "without": without.sweep})
        mads = {name: sum(cost.mads for cost in runs[name]) / rounds / ports for name in runs}
        limited("more MADs per port and sweep", round(mads["with"] - mads["without"], 3), MORE_MADS)
        line("CPU, with / without", ratio(*([cost.cpu for cost in run] for run in runs.values())))
        for when in ("", ", after clear_counters"):
            sizes = []
            for manager in (with_fec, without):
                if when:
                    manager.sm.do("clear_counters")
                    manager.sweep()
                sizes.append(manager.heap_bytes())
            limited(f"more heap per port{when}", round((sizes[0] - sizes[1]) / ports, 1),
                    MORE_BYTES, " B")


def survey(build: Build) -> None:
    heading("Finding a weak cable, in the model")
    subprocess.run([build.directory / "tests/model/fec/survey", str(FABRICS)], check=True)
