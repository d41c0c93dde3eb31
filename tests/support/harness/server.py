# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""Runs `osmperf serve` on loopback, and asks it."""

import http.client
import json
import resource
import socket
import subprocess
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, Iterable, Iterator

from .exporter import daemon, fetch
from .lab import Lab
from .waiting import PATIENCE


def allow_many_files() -> None:
    most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))


class Server:
    def __init__(self, process: subprocess.Popen[bytes], port: int, log: Path, token: str) -> None:
        self.process, self.port, self.log, self.token = process, port, log, token
        self.link = log.read_text().split()[-1]
        self.headers = {"Authorization": f"Bearer {token}"}

    def get(self, question: str) -> tuple[http.client.HTTPResponse, str]:
        response, body = fetch(self.port, f"/api/v1/{question}", self.headers)
        return response, body.decode()

    def status(self, question: str) -> int:
        return self.get(question)[0].status

    def rows(self, question: str) -> list[dict[str, Any]]:
        response, text = self.get(question)
        assert response.status == 200, text
        return list(json.loads(text))

    def dial(self) -> socket.socket:
        return socket.create_connection(("127.0.0.1", self.port), PATIENCE)

    def crowd(self, questions: Iterable[str]) -> list[int]:
        """Each has a connection of its own, and all are open at once. Gives their statuses."""
        allow_many_files()
        with ExitStack() as stack:
            clients = {stack.enter_context(self.dial()): question for question in questions}
            for client, question in clients.items():
                client.sendall(f"GET /api/v1/{question} HTTP/1.1\r\nHost: x\r\n"
                               f"Authorization: Bearer {self.token}\r\n\r\n".encode())
            statuses = [int(client.recv(4096).split()[1]) for client in clients]
        return statuses


@contextmanager
def serving(lab: Lab, *options: object) -> Iterator[Server]:
    """Its history is the one that the lab's recorder writes."""
    token = lab.directory / "token"
    command = [str(word) for word in (
        lab.build.osmperf, "serve", "--listen", "127.0.0.1:0", "--token-file", token,
        "--history", lab.directory / "history.db", *options)]
    with daemon(lab, command, r"serving https?://127.0.0.1:(\d+)/.*\n") as started:
        yield Server(*started, token.read_text().strip())
