# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""How long a person waits for the client."""

import os
import pty
import subprocess
import time
from statistics import median

from tests.support.harness import Lab
from .report import line


def _report(label: str, seconds: list[float]) -> None:
    times = [1000 * each for each in seconds]
    line(label, f"{median(times):.0f} ms ({min(times):.0f} to {max(times):.0f})")


def time_command(lab: Lab, rounds: int, label: str, *arguments: object) -> None:
    environment = {**lab.environment(), "PATH": f"{lab.directory}:{os.environ['PATH']}"}
    times = []
    for _ in range(rounds):
        began = time.perf_counter()
        subprocess.run([lab.build.osmperf, *map(str, arguments)], env=environment, check=True,
                       stdout=subprocess.DEVNULL)
        times.append(time.perf_counter() - began)
    _report(label, times)


def time_top(lab: Lab, rounds: int, label: str) -> None:
    times = []
    for _ in range(rounds):
        screen, terminal = pty.openpty()
        began, drawn = time.perf_counter(), b""
        with subprocess.Popen([lab.build.osmperf, "top"], stdin=terminal, stdout=terminal,
                              env={**lab.environment(), "TERM": "xterm"}) as top:
            os.close(terminal)
            while b"STATE" not in drawn:
                drawn += os.read(screen, 65536)
            times.append(time.perf_counter() - began)
            top.terminate()
        os.close(screen)
    _report(label, times)
