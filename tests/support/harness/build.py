# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""Where the build under test is, and how to run what it made."""

import os
import re
import subprocess
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[3]

# opensm and the diagnostics are in sbin, which an ordinary user's PATH lacks.
SEARCH_PATH = os.environ.get("PATH", "") + ":/usr/sbin:/sbin"


@dataclass(frozen=True)
class Build:
    directory: Path
    prefix: Path

    @staticmethod
    def from_environment() -> "Build":
        directory = Path(os.environ.get("OSMPERFMGR_BUILD", SOURCE / "build/plain")).resolve()
        prefix = Path(os.environ.get("OSMPERFMGR_PREFIX", directory / "stage")).resolve()
        return Build(directory, prefix)

    @property
    def plugin(self) -> Path:
        return self.prefix / "lib/libosmperfmgr.so"

    @property
    def osmperf(self) -> Path:
        return self.prefix / "bin/osmperf"

    @property
    def osmperfd(self) -> Path:
        return self.prefix / "sbin/osmperfd"

    @property
    def discovery_program(self) -> Path:
        return self.prefix / "libexec/osmperfmgr/osmperf-discover"

    def preload(self, name: str, folder: str = "support/preloads") -> Path:
        """A module among the check_LTLIBRARIES of tests/FOLDER."""
        path = self.directory / "tests" / folder / ".libs" / f"lib{name}.so"
        if not path.exists():
            raise FileNotFoundError(f"{path} is missing: run `./dev build`")
        return path

    @cached_property
    def sanitizer_runtimes(self) -> list[Path]:
        """What an uninstrumented opensm must preload to load this plugin."""
        if not self.plugin.exists():
            return []
        listing = subprocess.run(["ldd", self.plugin], capture_output=True, text=True).stdout
        return [Path(path) for path in re.findall(r"lib[at]san\.so\S* => (\S+)", listing)]
