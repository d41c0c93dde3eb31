# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""What a full journal holds, and what its readers cost the manager."""

from statistics import median
from typing import Callable

from tests.support.harness.build import Build
from tests.support.harness.fabric import fat_tree
from tests.support.harness.lab import Lab
from .cpu import cpu_of_process
from .report import heading, line

ROUNDS = 7
CLEARS_TO_FILL = 60


def journal(build: Build) -> None:
    heading("A full journal of events")
    with Lab(build) as lab:
        lab.simulate(fat_tree(leaves=20, spines=4, hosts=20, spare=0))
        sm = lab.opensm(console="off")
        sm.sweep()

        def cost(label: str, times: int, action: Callable[[], object]) -> None:
            costs = []
            for _ in range(ROUNDS):
                before = cpu_of_process(sm.pid)
                for _ in range(times):
                    action()
                costs.append(1000 * (cpu_of_process(sm.pid) - before) / times)
            line(label, f"{median(costs):.2f} ms of CPU ({min(costs):.2f} to {max(costs):.2f})")

        for _ in range(CLEARS_TO_FILL):
            sm.do("clear leaf*")
        events = lab.osmperf_json("events")
        line("events held", str(len(events)))
        cost("a follower's look", 200, lambda: sm.request(f"events after {events[-1]['seq'] - 1}"))
        cost("reading all of it", 5, lambda: sm.request("events after 0"))
        cost("osmperf status, for comparison", 200, lambda: sm.request("status"))
