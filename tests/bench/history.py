# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""The size of the history, the cost of recording it, and the time that a question takes."""

import re
import subprocess
import time
from pathlib import Path
from statistics import median
from typing import Sequence

from tests.support.harness.build import Build
from tests.support.harness.lab import Lab
from .cpu import cpu_of_command
from .report import heading, limited, line

DAY_S = 86400
ROUNDS = 3
RECORDED_SAMPLES = 65
PERIODS_S = (180, 60)

# The limits are for this many ports.
JUDGED_PORTS = 12000


def _show(ports: int, label: str, figure: float, limit: float, unit: str) -> None:
    if ports == JUDGED_PORTS:
        limited(label, round(figure, 2), limit, unit)
    else:
        line(label, f"{figure:.2f}{unit}")


def _busy(lab: Lab, *arguments: object) -> list[str]:
    program = lab.build.directory / "tests/support/programs/busy-history"
    return [str(word) for word in (program, *arguments)]


def _questions(lab: Lab, ports: int, period_s: int) -> None:
    """30 hours are stored, so that the day begins as far from a keyframe as any does."""
    file, samples = lab.directory / "written.db", DAY_S * 5 // 4 // period_s
    span = ["--history", file, "--since", f"@{int(time.time()) - DAY_S}", "--until",
            f"@{int(time.time())}"]
    subprocess.run(_busy(lab, "write", file, ports, period_s, samples), check=True)
    size = sum(part.stat().st_size for part in lab.directory.glob(f"{file.name}*"))
    _show(ports, "on disk, for a port and sample", size / ports / samples, 4, " B")
    for question in ("links", "links --format json", "links host[00001-00999] --paths",
                     "ports --format csv", "congestion", "events", "history host00007"):
        seconds = median(cpu_of_command(lab.build.osmperf, *question.split(), *span)
                         for _ in range(ROUNDS))
        _show(ports, f"a day of {question}", seconds, 1, " s of CPU")


def _recording(lab: Lab, ports: int, period_s: int) -> None:
    """The real recorder, against a manager whose clock moves a second each time that it asks."""
    socket = lab.directory / "busy.sock"
    with subprocess.Popen([lab.build.osmperf, "record", "--socket", socket, "--interval", "1ms",
                           "--history", lab.directory / "recorded.db"],
                          stderr=subprocess.DEVNULL) as recorder:
        try:
            subprocess.run(_busy(lab, "serve", socket, ports, period_s, RECORDED_SAMPLES),
                           check=True)
            cpu_ns = int(Path(f"/proc/{recorder.pid}/schedstat").read_text().split()[0])
            [peak_kib] = re.findall(r"VmHWM:\s*(\d+)",
                                    Path(f"/proc/{recorder.pid}/status").read_text())
        finally:
            recorder.terminate()
    _show(ports, "recording", cpu_ns / 1e7 / period_s / RECORDED_SAMPLES, 1, "% of a core")
    _show(ports, "recording, peak memory", int(peak_kib) / 1024, 64, " MiB")


def measure(build: Build, sizes: Sequence[int]) -> None:
    for ports in sizes:
        for period_s in PERIODS_S:
            heading(f"History of {ports:,} busy, noisy ports, swept every {period_s} s")
            with Lab(build) as lab:
                _questions(lab, ports - ports % 80, period_s)
                _recording(lab, ports - ports % 80, period_s)
