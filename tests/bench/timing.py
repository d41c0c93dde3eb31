# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""How long a person waits for the client."""

import os
import pty
import subprocess
import time
from statistics import median
from typing import Callable

from tests.support.harness import Lab
from tests.support.harness.server import Server
from .report import line


def spread(seconds: list[float]) -> str:
    times = [1000 * each for each in seconds]
    return f"{median(times):.0f} ms ({min(times):.0f} to {max(times):.0f})"


def seconds_of(action: Callable[[], object]) -> float:
    began = time.perf_counter()
    action()
    return time.perf_counter() - began


def time_action(rounds: int, label: str, action: Callable[[], object]) -> None:
    line(label, spread([seconds_of(action) for _ in range(rounds)]))


def run(lab: Lab, *arguments: object) -> None:
    environment = {**lab.environment(), "PATH": f"{lab.directory}:{os.environ['PATH']}"}
    subprocess.run([lab.build.osmperf, *map(str, arguments)], env=environment, check=True,
                   cwd=lab.directory, stdout=subprocess.DEVNULL)


def time_command(lab: Lab, rounds: int, label: str, *arguments: object) -> None:
    time_action(rounds, label, lambda: run(lab, *arguments))


def time_call(server: Server, rounds: int, question: str) -> None:
    time_action(rounds, f"API {question}", lambda: ask(server, question))


def ask(server: Server, question: str) -> None:
    response, text = server.get(question)
    assert response.status == 200, text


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
    line(label, spread(times))
