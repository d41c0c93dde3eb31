# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""The simulated fabric: plants faults, and reads the hardware behind the manager's back."""

import os
import re
import signal
import subprocess
from contextlib import contextmanager
from pathlib import Path
from typing import Iterator

from .build import SEARCH_PATH
from .fabric import Fabric, Node
from .parsers import COUNTERS
from .process import Reader, supervised
from .waiting import PATIENCE

PROMPT = b"sim> "


def _client_library() -> Path:
    for pattern in ("lib/*/umad2sim", "lib*/umad2sim"):
        for path in Path("/usr").glob(f"{pattern}/libumad2sim.so"):
            return path
    raise FileNotFoundError("libumad2sim.so is missing: install libumad2sim0")


class Ibsim:
    """A node is given by its name or as itself."""

    def __init__(self, fabric: Fabric, directory: Path) -> None:
        self.fabric = fabric
        self.directory = directory
        self.library = _client_library()
        self.socket_name = f"{directory.name}-{os.getpid()}"
        file = fabric.file or directory / "fabric.topo"
        if not fabric.file:
            file.write_text(fabric.text(), errors="surrogateescape")
        room = 8
        command = ["ibsim", "-s", "-N", str(len(fabric.nodes) + room),
                   "-S", str(sum(node.is_switch for node in fabric.nodes) + room),
                   "-P", str(sum(node.ports + 1 for node in fabric.nodes) + room), str(file)]
        with open(directory / "ibsim.log", "wb") as log:
            self.process = subprocess.Popen(
                supervised(command, {"IBSIM_SOCKNAME": self.socket_name}), cwd=directory,
                stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=log, start_new_session=True)
        assert self.process.stdout
        self.reader = Reader(self.process.stdout)
        try:
            self.reader.until(PROMPT, 10 * PATIENCE)
        except EOFError:
            self.stop()
            raise ValueError(f"ibsim refuses {file}: {Path(log.name).read_text()}") from None

    def stop(self) -> None:
        self.process.kill()
        self.process.communicate()

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Meanwhile no MAD is answered."""
        self.process.send_signal(signal.SIGSTOP)
        try:
            yield
        finally:
            self.process.send_signal(signal.SIGCONT)

    def command(self, line: str) -> str:
        assert self.process.stdin
        self.process.stdin.write(line.encode() + b"\n")
        self.process.stdin.flush()
        answer = self.reader.until(PROMPT)
        if answer.startswith("# ") and not answer.startswith("# Net status"):
            raise ValueError(f"ibsim refuses {line!r}: {answer}")
        return answer

    def _at(self, node: str | Node, port: int | None) -> str:
        return f'"{self.fabric[node].id}"' + ("" if port is None else f"[{port}]")

    def set(self, node: str | Node, port: int, **counters: int) -> None:
        """Gives counters, named as in the dump, these absolute values."""
        for name, value in counters.items():
            self.set_field(node, port, COUNTERS[name], value)

    def set_field(self, node: str | Node, port: int, field: str, value: int) -> None:
        """For any `Attribute.Field` that ibsim has."""
        self.command(f"PerformanceSet {self._at(node, port)} {field}={value}")

    def unlink(self, node: str | Node, port: int | None = None) -> None:
        self.command(f"Unlink {self._at(node, port)}")

    def relink(self, node: str | Node, port: int | None = None) -> None:
        self.command(f"ReLink {self._at(node, port)}")

    def link(self, a: str | Node, a_port: int, b: str | Node, b_port: int) -> None:
        self.command(f"Link {self._at(a, a_port)} {self._at(b, b_port)}")

    def drop(self, node: str | Node, percent: int, attribute: int | None = None) -> None:
        """Loses that share of the MADs to a node: all kinds, SMPs too, or those of one id."""
        port = 0 if self.fabric[node].is_switch else None
        self.command(f"Error {self._at(node, port)} {percent} {attribute or 0}")

    def silence(self, node: str | Node, silent: bool = True) -> None:
        """Loses every PortCounters request to a node. On a switch, SwitchInfo has the same id."""
        self.drop(node, 100 if silent else 0, 0x12)

    def lid(self, node: str | Node, port: int = 1) -> int:
        port = 0 if self.fabric[node].is_switch else port
        listing = self.command(f"Dump {self._at(node, None)}")
        found = re.search(rf"\t\[{port}\].* lid (\d+)", listing)
        assert found
        return int(found[1])

    def set_lid(self, node: str | Node, port: int, lid: int) -> None:
        self.command(f"Baselid {self._at(node, port)} {lid}")

    def release_dead_clients(self) -> None:
        """A killed client keeps one of the ten slots."""
        for slot, pid in re.findall(r"Client (\d+): pid (\d+)", self.command("Attached")):
            if not Path("/proc", pid).exists():
                self.command(f"X {slot}")

    def environment(self, host: str | Node | None = None) -> dict[str, str]:
        """What puts a program on this fabric."""
        environment = {"IBSIM_SOCKNAME": self.socket_name, "LD_PRELOAD": str(self.library),
                       "PATH": SEARCH_PATH}
        if host:
            environment["SIM_HOST"] = self.fabric[host].id
        return environment

    def run(self, *command: str | int, host: str | Node | None = None) -> str:
        """Runs a diagnostic, which must succeed."""
        result = subprocess.run(supervised([str(word) for word in command], self.environment(host)),
                                cwd=self.directory, capture_output=True, text=True,
                                errors="surrogateescape", timeout=PATIENCE)
        assert result.returncode == 0, f"{result}"
        return result.stdout

    def trace(self, source_lid: int, target_lid: int) -> list[tuple[str, int]]:
        """What ibtracert says: the name and port of each sending end."""
        text = self.run("ibtracert", source_lid, target_lid)
        names = re.findall(r'^(?:From|\[\d+\] ->).*"(.*)"$', text, re.MULTILINE)
        return list(zip(names, map(int, re.findall(r"^\[(\d+)\] ->", text, re.MULTILINE))))

    def perfquery(self, node: str | Node, port: int, host: str | Node | None = None,
                  extended: bool = False) -> dict[str, int]:
        """What PortCounters, or the extended attribute, holds now, named as in the dump."""
        options = ["-x"] if extended else []
        text = self.run("perfquery", *options, self.lid(node, port), port, host=host)
        fields = {name.lower(): int(value)
                  for name, value in re.findall(r"^(\w+):\.+(\d+)$", text, re.MULTILINE)}
        return {name: fields[key] for name, field in COUNTERS.items()
                if (key := field.split(".")[1].lower()) in fields}
