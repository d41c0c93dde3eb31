# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""One osmperfd. It answers all that an opensm with the plugin and no console does."""

import subprocess
from pathlib import Path

from .build import Build
from .ibsim import Ibsim
from .opensm import OPTIONS, OpenSM, Setup, Values
from .process import supervised
from .waiting import wait_for

# It has no opensm.conf, so the harness's choices go into its settings.
SETTINGS = {key: value for key, value in OPTIONS.items() if key.startswith("perfmgr_")}


class Daemon(OpenSM):
    def __init__(self, build: Build, sim: Ibsim, directory: Path, setup: Setup) -> None:
        setup = setup.copy()
        setup["console"] = "off"
        super().__init__(build, sim, directory, setup)

    def write_settings(self, settings: Values | bytes) -> None:
        super().write_settings(settings if isinstance(settings, bytes)
                               else {**SETTINGS, **settings})

    def start(self) -> None:
        """Begins a new log, and waits for the control socket."""
        assert not self.process
        command = [str(self.build.osmperfd), "--conf_file", str(self.settings_file)]
        # As systemd sets it where a site has added a folder of its own to the unit.
        environment = {**self._environment(), "STATE_DIRECTORY": f"{self.directory}:/nonexistent"}
        with open(self.log_file, "wb") as log:
            self.process = subprocess.Popen(
                [*self.setup.get("wrapper", ()), *supervised(command, environment)],
                cwd=self.directory, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL,
                stderr=log, start_new_session=True)
        if self.setup.get("wait", True):
            self.wait_log("osmperfd .* on port")
            wait_for(self.is_listening, f"{self.socket}")
