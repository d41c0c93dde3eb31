# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""One stock opensm, with the plugin or with its built-in PerfMgr."""

import json
import re
import signal
import socket
import subprocess
from pathlib import Path
from socket import socket as Socket
from typing import IO, Any, Mapping, Sequence, TypedDict

from . import sanitizers
from .build import Build
from .console import Console
from .fabric import Node
from .ibsim import Ibsim
from .parsers import Dump, Status
from .process import Reader, supervised
from .waiting import PATIENCE, wait_for

Values = Mapping[str, object]


class Setup(TypedDict, total=False):
    options: Values  # of opensm.conf, over OPTIONS
    settings: Values | bytes  # of osmperfmgr.conf; bytes are the file itself
    plugin: bool  # False for the built-in
    console: str  # "loopback", "local" or "off"
    host: str | Node  # where it runs
    arguments: Sequence[str]
    wrapper: Sequence[str]  # a command that ends by executing its arguments
    preload: Sequence[Path]  # ahead of ibsim's library
    libraries: Sequence[Path]  # other plugins; their folders are searched first
    environment: Mapping[str, str]
    stdin: IO[bytes] | int
    wait: bool  # False to return from start() at once


# Sweeps are an hour apart, so that a test decides when they happen. ibsim deadlocks on a large
# window. Polling is quick for the sake of failovers.
OPTIONS: Values = {
    "perfmgr": True,
    "perfmgr_sweep_time_s": 3600,
    "perfmgr_max_outstanding_queries": 128,
    "force_log_flush": True,
    "sminfo_polling_timeout": 500,
    "polling_retry_number": 4,
}


def _lines(values: Values) -> bytes:
    return "".join(f"{key} {str(value).upper() if isinstance(value, bool) else value}\n"
                   for key, value in values.items() if value is not None).encode()


def _free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


class OpenSM:
    """Its folder, and so its saved state, outlives a restart. A value of None drops a line."""

    def __init__(self, build: Build, sim: Ibsim, directory: Path, setup: Setup) -> None:
        self.build = build
        self.sim = sim
        self.directory = directory
        self.setup = setup
        self.has_plugin = setup.get("plugin", True)
        self.host = sim.fabric[setup.get("host", sim.fabric.nodes[0])]
        self.port_guid = self.host.port_guid(min(self.host.cables, default=1))
        self.run_directory = sim.directory / "run"
        self.socket = self.run_directory / f"0x{self.port_guid:016x}.sock"
        self.state_file = directory / f"osmperfmgr-0x{self.port_guid:016x}.state"
        self.settings_file = directory / "osmperfmgr.conf"
        self.dump_file = directory / "opensm_port_counters.log"
        self.log_file = directory / "opensm.log"
        self.output_file = directory / "opensm.out"
        self.console_port = 0
        self.process: subprocess.Popen[bytes] | None = None
        self._console: Console | None = None
        directory.mkdir()
        self.write_settings(setup.get("settings", {}))

    def write_settings(self, settings: Values | bytes) -> None:
        self.settings_file.write_bytes(settings if isinstance(settings, bytes)
                                       else _lines(settings))

    def _options(self) -> Values:
        options = {**OPTIONS, "log_file": self.log_file, "dump_files_dir": self.directory,
                   "console": self.setup.get("console", "loopback"),
                   "console_port": self.console_port}
        if self.has_plugin:
            options["event_plugin_name"] = "osmperfmgr"
            options["event_plugin_options"] = f"osmperfmgr --conf_file {self.settings_file}"
        return {**options, **self.setup.get("options", {})}

    def _environment(self) -> dict[str, str]:
        runtimes = self.build.sanitizer_runtimes
        preload = [*runtimes, *self.setup.get("preload", ()), self.sim.library]
        libraries = [*self.setup.get("libraries", ()), self.build.plugin]
        return {**self.sim.environment(self.setup.get("host")),
                **sanitizers.environment(self.sim.directory),
                "LD_PRELOAD": " ".join(map(str, preload)),
                "LD_LIBRARY_PATH": ":".join(str(library.parent) for library in libraries),
                "OSM_CACHE_DIR": str(self.directory), "OSM_TMP_DIR": str(self.directory),
                "OSMPERFMGR_RUN_DIR": str(self.run_directory),
                **self.setup.get("environment", {})}

    def start(self) -> None:
        """Begins a new log. Waits until opensm has its role, but for no sweep of counters."""
        assert not self.process
        self.console_port = _free_port()
        options = self._options()
        (self.directory / "opensm.conf").write_bytes(_lines(options))
        self.log_file.write_bytes(b"")
        command = ["opensm", "-F", str(self.directory / "opensm.conf"),
                   *self.setup.get("arguments", ())]
        piped = options["console"] == "local" and "stdin" not in self.setup
        with open(self.output_file, "wb") as output:
            self.process = subprocess.Popen(
                [*self.setup.get("wrapper", ()), *supervised(command, self._environment())],
                cwd=self.directory, stderr=output, stdout=subprocess.PIPE if piped else output,
                stdin=subprocess.PIPE if piped else self.setup.get("stdin", subprocess.DEVNULL),
                start_new_session=True)
        if not self.setup.get("wait", True):
            return
        if options["console"] == "loopback":
            self.wait_log("Console listening on port|ERR 4B02")
            if self.log_lines("ERR 4B02"):  # another program took the port meanwhile
                self.stop()
                return self.start()
        self.wait_log("Entering NOTACTIVE" if options.get("sm_inactive")
                      else "SUBNET UP|Entering STANDBY", timeout=10 * PATIENCE)
        if self.has_plugin and options["console"] == "off":
            wait_for(self.is_listening, f"{self.socket}")

    def stop(self) -> None:
        """Asks it to end, which it must do cleanly."""
        status = self._end(signal.SIGTERM)
        assert status == 0, f"opensm ended with {status}\n{self.report()}"

    def kill(self) -> None:
        self._end(signal.SIGKILL)
        self.sim.release_dead_clients()

    def restart(self) -> None:
        self.stop()
        self.start()

    def _end(self, signal_number: int) -> int:
        process, self.process = self.process, None
        assert process
        process.send_signal(signal_number)
        try:
            if process.stdout and not process.stdout.closed:
                Reader(process.stdout).rest()  # opensm says goodbye there
            process.wait(PATIENCE)
        except (TimeoutError, subprocess.TimeoutExpired):
            process.kill()
            process.wait()
        self.hang_up()
        for pipe in filter(None, (process.stdin, process.stdout)):
            pipe.close()
        return process.returncode

    def send_signal(self, number: int) -> None:
        assert self.process
        self.process.send_signal(number)

    @property
    def pid(self) -> int:
        assert self.process
        return self.process.pid

    def log(self) -> str:
        return self.log_file.read_text(errors="surrogateescape")

    def log_lines(self, pattern: str) -> list[str]:
        """The lines in which a regular expression is found."""
        return [line for line in self.log().split("\n")[:-1] if re.search(pattern, line)]

    def wait_log(self, pattern: str, count: int = 1, timeout: float = PATIENCE) -> list[str]:
        def enough() -> list[str]:
            ended = self.process and self.process.poll() is not None
            lines = self.log_lines(pattern)
            assert len(lines) >= count or not ended, f"opensm has ended\n{self.report()}"
            return lines if len(lines) >= count else []

        return wait_for(enough, f"{count} log line(s) with {pattern!r}", timeout)

    def report(self) -> str:
        """The end of what it has said, for a failure's message."""
        return "\n".join(line for file in (self.log_file, self.output_file) if file.exists()
                         for line in file.read_text(errors="replace").splitlines()[-40:])

    def connect(self) -> Console:
        """A new client of the loopback console, with the greeting unread."""
        self.wait_log("Console listening on port")
        return Console.connect(self.console_port)

    @property
    def console(self) -> Console:
        """One session, which stays open until hang_up()."""
        if not self._console:
            assert self.process
            if self.process.stdin and self.process.stdout:
                self._console = Console(self.process.stdin, self.process.stdout)
            else:
                self._console = self.connect()
            self._console.answer()
            if self.process.stdout:  # where opensm has also announced its state
                self._console.run("")
        return self._console

    def hang_up(self) -> None:
        if self._console:
            self._console.close()
            self._console = None

    def is_listening(self) -> bool:
        with socket.socket(socket.AF_UNIX) as client:
            return client.connect_ex(str(self.socket)) == 0

    def dial(self) -> Socket:
        """A new client of the control socket."""
        client = socket.socket(socket.AF_UNIX)
        try:
            client.connect(str(self.socket))
        except OSError:
            client.close()
            raise
        client.settimeout(PATIENCE)  # only now, or a full backlog would be an error
        return client

    def request(self, command: str) -> bytes:
        """The control socket's whole reply."""
        with self.dial() as client:
            client.sendall(command.encode(errors="surrogateescape") + b"\n")
            with client.makefile("rb") as stream:
                return stream.read()

    def perfmgr(self, command: str = "") -> str:
        """Runs `perfmgr COMMAND` on the console or, with `console off`, on the control socket."""
        if self.setup.get("console") != "off":
            return self.console.run(f"perfmgr {command}".rstrip())
        reply = self.request(command or "status").decode(errors="surrogateescape")
        return reply[3:] if reply.startswith("OK\n") else reply.replace("ERROR", "Error:", 1)

    def do(self, command: str) -> str:
        """The same, for a command that must succeed."""
        answer = self.perfmgr(command)
        assert not answer.startswith("Error:"), f"perfmgr {command}: {answer}"
        return answer

    def status(self) -> Status:
        return Status(self.do(""))

    def sweep(self) -> None:
        """Returns when the plugin has made a sweep that began after this call."""
        self.do("sweep wait")

    def sweep_built_in(self) -> None:
        """The same for the built-in, which does not say when it has swept."""
        def traffic() -> int:
            return sum(row["xmit_pkts"] for row in self.counters().rows)

        def is_idle() -> bool:
            status = self.status()
            return (status["sweep state"], status.number("outstanding queries/max")) == (
                "Sleeping", 0)

        for _ in range(2):  # its first sweep of a node may ask only for the capabilities
            before = traffic()
            wait_for(lambda: traffic() != before or not self.do("sweep"), "the built-in's sweep")
            wait_for(is_idle, "the built-in's sweep to end")

    def resweep(self, timeout: float = PATIENCE) -> None:
        """Returns when the master has seen the fabric as it is now, and routed it."""
        # A heavy sweep may be under way, and only the one after it is sure to be new.
        for _ in range(2):
            done = len(self.log_lines("SUBNET UP"))
            self.send_signal(signal.SIGHUP)
            self.wait_log("SUBNET UP", done + 1, timeout)

    def dump(self, format: str = "") -> str:
        self.do(f"dump_counters {format}")
        return self.dump_file.read_text(errors="surrogateescape")

    def counters(self) -> Dump:
        """The totals as they stand."""
        return Dump(self.dump("mach"))

    def swept(self) -> Dump:
        """The totals after a new sweep."""
        self.sweep()
        return self.counters()

    def ports(self) -> list[dict[str, Any]]:
        """The JSON dump, which has the peers and the marks too."""
        return list(json.loads(self.dump("json")))

    def port(self, name: str, number: int) -> dict[str, Any]:
        [port] = (port for port in self.ports() if (port["name"], port["port"]) == (name, number))
        return port
