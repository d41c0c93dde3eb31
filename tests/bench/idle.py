# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""What the plugin costs while it is loaded and disabled."""

import re
import time
from pathlib import Path
from statistics import median

from tests.support.harness.build import Build
from tests.support.harness.lab import Lab
from .report import heading, limited

LAUNCHES = 9
WATCH_SECONDS = 5
MOST_KIB = 96


def _field(file: Path, name: str) -> int:
    return sum(map(int, re.findall(rf"^\w*{name}:\s+(\d+)", file.read_text(), re.MULTILINE)))


def _wake_ups(pid: int) -> int:
    return sum(_field(task / "status", "ctxt_switches")
               for task in Path(f"/proc/{pid}/task").iterdir()
               if (task / "comm").read_text().startswith("osmperf"))


def _launch(build: Build, plugin: bool, console: str, watch: bool) -> int:
    """KiB that no file backs. Code is the page cache's, and is left out."""
    with Lab(build) as lab:
        sm = lab.opensm(plugin=plugin, console=console, options={"perfmgr": False})
        time.sleep(0.2)  # the end of the first heavy sweep comes after its log line
        if watch:
            before = _wake_ups(sm.pid)
            time.sleep(WATCH_SECONDS)
            limited(f"wake-ups in {WATCH_SECONDS} s, console {console}",
                    _wake_ups(sm.pid) - before, 0)
        return _field(Path(f"/proc/{sm.pid}/smaps_rollup"), "Anonymous")


def disabled(build: Build) -> None:
    heading("Loaded but disabled")
    for console in ("off", "loopback"):
        extra = [_launch(build, True, console, launch == 0) - _launch(build, False, console, False)
                 for launch in range(LAUNCHES)]
        limited(f"private memory, console {console}", median(extra), MOST_KIB, " KiB",
                f" more than without (from {min(extra)} to {max(extra)})")
