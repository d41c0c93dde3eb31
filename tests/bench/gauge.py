# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""Reads what gauge.c sees inside one program."""

import mmap
import os
import signal
from pathlib import Path

from tests.support.harness.build import Build
from tests.support.harness.waiting import wait_for

SENT, RECEIVED, FIRST_SENT_NS, LAST_RECEIVED_NS, FIRST_SMP_NS, HEAP_BYTES = FIELDS = range(6)


class Gauge:
    def __init__(self, build: Build, file: Path) -> None:
        self.library = build.preload("gauge", "bench")
        self.environment = {"OSMPERF_GAUGE": str(file)}
        with open(file, "w+b") as stream:
            stream.truncate(8 * len(FIELDS))
            self.board = memoryview(mmap.mmap(stream.fileno(), 0)).cast("Q")

    def reset(self) -> None:
        for field in FIELDS:
            self.board[field] = 0

    def heap_bytes(self, pid: int) -> int:
        self.board[HEAP_BYTES] = 0
        os.kill(pid, signal.SIGUSR2)
        return wait_for(lambda: self.board[HEAP_BYTES], "the size of the heap")
