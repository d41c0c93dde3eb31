# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""`osmperf events` in the background, and ways to make events."""

import signal
import subprocess
from typing import Any, Mapping

from tests.support.harness import Lab, OpenSM, wait_for
from tests.support.harness.process import supervised
from tests.support.harness.waiting import PATIENCE


def spoil(sm: OpenSM, name: str, port: int = 1) -> None:
    """Raises one alert."""
    sm.sim.set(name, port, symbol_err_cnt=120)
    sm.sweep()


def told(events: list[dict[str, Any]]) -> list[tuple[str, str | None]]:
    return [(event["event"], event["name"]) for event in events]


class Follower:
    """Runs in the lab's folder, with the file `cursor`. It has its place when this returns."""

    def __init__(self, lab: Lab, *arguments: object, environment: Mapping[str, str] = {}) -> None:
        self.output, self.errors = lab.directory / "follower.out", lab.directory / "follower.err"
        self.cursor = lab.directory / "cursor"
        command = [lab.build.osmperf, "events", "--follow", "--interval", "20ms",
                   "--cursor-file", self.cursor, *arguments]
        with open(self.output, "ab") as output, open(self.errors, "ab") as errors:
            self.process = subprocess.Popen(
                supervised([str(word) for word in command], environment), env=lab.environment(),
                cwd=lab.directory, stdout=output, stderr=errors)
        wait_for(self.cursor.exists, "the cursor file")

    def lines(self, count: int) -> list[str]:
        """Of this follower and the lab's earlier ones, once there are as many."""
        wait_for(lambda: self.output.read_text().count("\n") >= count, f"{count} line(s)")
        return self.output.read_text().splitlines()

    def complains(self, text: str) -> None:
        wait_for(lambda: text in self.errors.read_text(), f"{text!r} from the follower")

    def end(self, number: int) -> int:
        self.process.send_signal(number)
        return self.process.wait(PATIENCE)

    def __enter__(self) -> "Follower":
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        print(self.output.read_text(), self.errors.read_text())
        if self.process.poll() is None:
            assert self.end(signal.SIGTERM) == 0 or failure
