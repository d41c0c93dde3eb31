# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""A scratch folder, one fabric and the managers on it."""

import json
import os
import shutil
import subprocess
import tempfile
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any

from . import sanitizers
from .build import Build
from .daemon import Daemon
from .fabric import Fabric, fat_tree
from .ibsim import Ibsim
from .nvidia import Nvidia
from .opensm import OpenSM, Setup
from .waiting import PATIENCE

if TYPE_CHECKING:
    from typing_extensions import Unpack


class Lab:
    """Closing it stops everything, and fails on an unclean exit or a sanitizer's report."""

    def __init__(self, build: Build | None = None) -> None:
        self.build = build or Build.from_environment()
        # Short, because a socket's path has at most 107 bytes.
        self.directory = Path(tempfile.mkdtemp(prefix="osmperf-", dir="/tmp"))
        self.managers: list[OpenSM] = []
        self._sim: Ibsim | None = None
        self._cleanup = ExitStack()
        self._cleanup.callback(shutil.rmtree, self.directory)
        self._cleanup.callback(self._check_sanitizers)

    def simulate(self, fabric: Fabric) -> Ibsim:
        assert not self._sim, "a lab has one fabric"
        self._sim = Ibsim(fabric, self.directory)
        self._cleanup.callback(self._sim.stop)
        return self._sim

    @property
    def sim(self) -> Ibsim:
        """fat_tree(), unless simulate() came first."""
        return self._sim or self.simulate(fat_tree())

    def nvidia(self) -> Nvidia:
        """For the vendor MADs of the managers that are started after this."""
        firmware = Nvidia(self.build, self.sim, self.directory / "nvidia")
        self._cleanup.callback(firmware.close)
        return firmware

    def prepare(self, **setup: "Unpack[Setup]") -> OpenSM:
        """An opensm that has its folder, and is yet to be started."""
        sm = OpenSM(self.build, self.sim, self.directory / f"sm{len(self.managers) + 1}", setup)
        self.managers.append(sm)
        self._cleanup.callback(lambda: sm.stop() if sm.process else None)
        return sm

    def opensm(self, **setup: "Unpack[Setup]") -> OpenSM:
        sm = self.prepare(**setup)
        sm.start()
        return sm

    def prepare_daemon(self, **setup: "Unpack[Setup]") -> Daemon:
        """An osmperfd that is yet to be started: on host3, unless `host` says otherwise."""
        setup.setdefault("host", "host3")
        daemon = Daemon(self.build, self.sim, self.directory / f"d{len(self.managers) + 1}", setup)
        self.managers.append(daemon)
        self._cleanup.callback(lambda: daemon.stop() if daemon.process else None)
        return daemon

    def daemon(self, **setup: "Unpack[Setup]") -> Daemon:
        daemon = self.prepare_daemon(**setup)
        daemon.start()
        return daemon

    def environment(self) -> dict[str, str]:
        """In which the client finds this lab's managers, and no others."""
        return {**os.environ, **sanitizers.environment(self.directory),
                "OSMPERFMGR_RUN_DIR": str(self.directory / "run")}

    def osmperf(self, *arguments: object, check: bool = True) -> subprocess.CompletedProcess[str]:
        result = subprocess.run([self.build.osmperf, *map(str, arguments)], env=self.environment(),
                                cwd=self.directory, capture_output=True, text=True,
                                errors="surrogateescape", timeout=PATIENCE)
        assert result.returncode == 0 or not check, f"{result}"
        return result

    def save_snapshot(self, name: str) -> Path:
        with open(self.directory / name, "wb") as file:
            subprocess.run([self.build.osmperf, "snapshot"], env=self.environment(), stdout=file,
                           check=True)
        return self.directory / name

    def osmperf_json(self, *arguments: object) -> list[dict[str, Any]]:
        return list(json.loads(self.osmperf(*arguments, "--format", "json").stdout))

    def _check_sanitizers(self) -> None:
        found = sanitizers.findings(self.directory)
        assert not found, "\n\n".join(found)

    def close(self) -> None:
        self._cleanup.close()

    def __enter__(self) -> "Lab":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
