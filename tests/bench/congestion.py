# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""How long `osmperf congestion` takes on a large fabric, from its start to its exit."""

import subprocess
import tempfile
from statistics import median

from tests.support.harness.build import Build
from .cpu import cpu_of_command
from .report import heading, limited, line, ms, ratio

PORTS = 96_000
LIMIT_MS = 200


def tracing(build: Build, rounds: int) -> None:
    heading(f"osmperf congestion on a saved state of {PORTS:,} ports, CPU time")
    for percent in (0, 1, 10, 100):
        with tempfile.NamedTemporaryFile() as state:
            subprocess.run([build.directory / "tests/support/programs/large-state", str(PORTS),
                            str(percent)], stdout=state, check=True)
            osmperf = (str(build.osmperf), "--file", state.name)
            table, links, json = zip(*(
                (cpu_of_command(*osmperf, "congestion", "--limit", "10"),
                 cpu_of_command(*osmperf, "links", "--limit", "10"),
                 cpu_of_command(*osmperf, "congestion", "--format", "json"))
                for _ in range(rounds)))
        limited(f"{percent}% of the ports wait: the first 10 roots", round(1000 * median(table)),
                LIMIT_MS, " ms", f", {ratio(table, links)} of links")
        line("  every root, as JSON", ms(json))
