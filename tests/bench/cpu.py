# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""CPU time, in seconds."""

import os
import resource
import subprocess
import time
from contextlib import contextmanager
from typing import Iterable, Iterator


def cpu_of_process(pid: int) -> float:
    return time.clock_gettime(~pid << 3 | 2)  # clock_getcpuclockid(), which Python lacks


@contextmanager
def on_one_core(pids: Iterable[int]) -> Iterator[None]:
    """A MAD costs up to twice as much when the scheduler parts its threads."""
    cores = os.sched_getaffinity(0)
    threads = [int(thread) for pid in pids for thread in os.listdir(f"/proc/{pid}/task")]
    for thread in threads:
        os.sched_setaffinity(thread, {max(cores)})
    yield
    for thread in threads:
        os.sched_setaffinity(thread, cores)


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
