# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""Runs `osmperf record`, and tells when it has caught up."""

import signal
import sqlite3
import subprocess
import time
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, Iterator

from tests.support.harness import Lab, OpenSM, wait_for
from tests.support.harness.process import supervised
from tests.support.harness.waiting import PATIENCE


def moment() -> str:
    """The present for --since and --until, later than all that has happened and before the rest."""
    now_ms = time.time_ns() // 10**6 + 2
    wait_for(lambda: time.time_ns() // 10**6 > now_ms + 2, "the clock to move")
    return f"@{now_ms // 1000}.{now_ms % 1000:03}"


class Recorder:
    def __init__(self, lab: Lab, *options: object, file: Path | None = None) -> None:
        self.lab = lab
        self.file = file or lab.directory / "history.db"
        self.log = lab.directory / "record.log"
        self.options = ["--history", self.file, "--interval", "20ms", *options]
        self.process: subprocess.Popen[bytes] | None = None

    def start(self, folder: Path | None = None, **environment: str) -> None:
        command = [str(word) for word in (self.lab.build.osmperf, "record", *self.options)]
        with open(self.log, "ab") as log:
            self.process = subprocess.Popen(supervised(command, environment), cwd=folder,
                                            env=self.lab.environment(), stderr=log)

    def end(self, signal_number: int = signal.SIGTERM) -> int:
        process, self.process = self.process, None
        assert process
        process.send_signal(signal_number)
        return process.wait(PATIENCE)

    def wait_log(self, text: str) -> None:
        wait_for(lambda: text in self.log.read_text(), f"the recorder to say {text!r}")

    def query(self, text: str) -> Any:
        """The first value, or None while there is no such table."""
        try:
            with closing(sqlite3.connect(f"file:{self.file}?mode=ro", uri=True)) as history:
                return history.execute(text).fetchone()[0]
        except sqlite3.OperationalError:
            return None

    def catch_up(self, sm: OpenSM) -> None:
        """Returns when the last sweep has been stored, with its events."""
        def is_stored() -> bool:
            assert self.process and self.process.poll() is None, self.log.read_text()
            return bool((self.query("SELECT max(time_ms) FROM samples") or 0) >= swept_ms and
                        self.query("SELECT seq FROM journal") >= seq)

        [status] = self.lab.osmperf_json("--socket", sm.socket, "status")
        events = self.lab.osmperf_json("--socket", sm.socket, "events")
        swept_ms, seq = status["last_sweep_end_ms"], events[-1]["seq"] if events else 0
        wait_for(is_stored, "the sweep to be recorded")

    def sweep(self, sm: OpenSM) -> str:
        """Has a sweep made and recorded, and gives the moment after."""
        sm.sweep()
        self.catch_up(sm)
        return moment()

    def ask(self, *arguments: object, check: bool = True) -> subprocess.CompletedProcess[str]:
        return self.lab.osmperf(*arguments, "--history", self.file, check=check)

    def rows(self, *arguments: object) -> list[dict[str, Any]]:
        return self.lab.osmperf_json(*arguments, "--history", self.file)

    def symbol_errors(self, *span: object, port: str = "leaf1:1") -> int:
        [row] = self.rows("ports", port, *span)
        return int(row["recent_symbol_err_cnt"])


@contextmanager
def recording(lab: Lab, sm: OpenSM, *options: object,
              file: Path | None = None) -> Iterator[Recorder]:
    """It has its first sample, and must end cleanly."""
    recorder = Recorder(lab, *options, file=file)
    recorder.start()
    try:
        recorder.sweep(sm)
        yield recorder
    finally:
        status = recorder.end() if recorder.process else 0
    assert status == 0, recorder.log.read_text()
