# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""CPU time, in seconds."""

import resource
import subprocess
import time


def cpu_of_process(pid: int) -> float:
    return time.clock_gettime(~pid << 3 | 2)  # clock_getcpuclockid(), which Python lacks


def cpu_of_children() -> float:
    """Of those that have ended."""
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def cpu_of_command(*command: object, status: int = 0) -> float:
    """For one thread that reads cached files, this is also its time on an idle machine."""
    before = cpu_of_children()
    result = subprocess.run([*map(str, command)], stdout=subprocess.DEVNULL)
    assert result.returncode == status, result
    return cpu_of_children() - before
