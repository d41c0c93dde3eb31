# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""Runs `osmperf export` on loopback, and reads Prometheus's text."""

import http.client
import re
import subprocess
import tempfile
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Iterator, Mapping

from tests.support.harness import Lab, wait_for
from tests.support.harness.process import supervised
from tests.support.harness.waiting import PATIENCE

LABEL = re.compile(r'(\w+)="((?:[^"\\]|\\.)*)"')


class Series:
    """Parsing fails on a series that comes twice."""

    def __init__(self, text: str) -> None:
        self.values: dict[tuple[str, frozenset[tuple[str, str]]], float] = {}
        for line in text.split("\n")[:-1]:
            if line.startswith("#"):
                continue
            head, value = line.rsplit(" ", 1)
            name, _, labels = head.partition("{")
            key = name, frozenset((label, re.sub(r"\\(.)", r"\1", content))
                                  for label, content in LABEL.findall(labels))
            assert key not in self.values, f"{line} comes twice"
            self.values[key] = float(value)

    @property
    def names(self) -> set[str]:
        return {name for name, _ in self.values}

    def find(self, name: str, **labels: object) -> list[tuple[dict[str, str], float]]:
        """The series that have at least these labels. A guid may be a number."""
        wanted = {(label, f"{value:#018x}" if label == "guid" and isinstance(value, int)
                   else str(value)) for label, value in labels.items()}
        return [(dict(has), value) for (its_name, has), value in self.values.items()
                if its_name == name and wanted <= has]

    def value(self, name: str, **labels: object) -> float:
        [(_, value)] = self.find(name, **labels)
        return value


@contextmanager
def daemon(lab: Lab, command: list[str],
           announcement: str) -> Iterator[tuple[subprocess.Popen[bytes], int, Path]]:
    """Gives the process, the port that it announces and its log. It must end cleanly on SIGTERM."""
    with tempfile.NamedTemporaryFile(dir=lab.directory) as file:
        log = Path(file.name)
        process = subprocess.Popen(supervised(command, {}), env=lab.environment(), stderr=file)

        def announced() -> re.Match[str] | None:
            assert process.poll() is None, log.read_text()
            return re.search(announcement, log.read_text(), re.DOTALL)

        try:
            yield process, int(wait_for(announced, f"{command[0]} to listen")[1]), log
        finally:
            process.terminate()
            status = process.wait(PATIENCE)
        assert status == 0, log.read_text()


def connect(port: int) -> http.client.HTTPConnection:
    return http.client.HTTPConnection("127.0.0.1", port, timeout=PATIENCE)


def fetch(port: int, path: str, headers: Mapping[str, str] = {},
          method: str = "GET") -> tuple[http.client.HTTPResponse, bytes]:
    with closing(connect(port)) as connection:
        connection.request(method, path, headers=dict(headers))
        response = connection.getresponse()
        return response, response.read()


class Exporter:
    def __init__(self, process: subprocess.Popen[bytes], port: int, log: Path) -> None:
        self.process = process
        self.port = port
        self.log = log

    def text(self, query: str = "") -> str:
        response, body = fetch(self.port, f"/metrics{query}")
        assert response.status == 200, body
        return body.decode()

    def scrape(self, query: str = "") -> Series:
        return Series(self.text(query))


@contextmanager
def exporting(lab: Lab, *options: object) -> Iterator[Exporter]:
    command = [str(word) for word in (lab.build.osmperf, "export", "--listen", "127.0.0.1:0",
                                      *options)]
    with daemon(lab, command, r"serving http://127.0.0.1:(\d+)/") as started:
        yield Exporter(*started)


def synthetic_state(lab: Lab, ports: int) -> Path:
    """A state file of that many linked ports, saved just now."""
    path = lab.directory / f"{ports}.state"
    with open(path, "wb") as file:
        subprocess.run([lab.build.directory / "tests/support/programs/synthetic-state", str(ports)],
                       stdout=file, env=lab.environment(), check=True)
    return path
