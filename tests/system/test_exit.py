# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""opensm frees nothing while a thread of ours is in its code, or in another plugin's."""

import os
import signal
from pathlib import Path

import pytest

from tests.support.harness import Lab, OpenSM, holds_for, wait_for

from .support import saved

# Longer than all the plugin's deadlines at exit together.
LONG = 3


def delays_its_exit(sm: OpenSM) -> bool:
    sm.send_signal(signal.SIGTERM)
    return holds_for(lambda: sm.process and sm.process.poll() is None, LONG)


def test_it_waits_for_a_console_command_of_opensms(lab: Lab, sm: OpenSM) -> None:
    lab.sim.set("leaf1", 3, symbol_err_cnt=7)
    sm.sweep()
    pipe = sm.directory / "pipe"
    os.mkfifo(pipe)
    with open(pipe, "r+b", buffering=0) as stream:
        # The command's output finds the pipe full.
        os.set_blocking(stream.fileno(), False)
        while stream.write(bytes(4096)):
            pass
        sm.console.send(f"dump_portguid file {pipe} host\n")
        wait_for(lambda: any(fd.resolve() == pipe for fd in Path(f"/proc/{sm.pid}/fd").iterdir()),
                 "the command to begin")
        assert delays_its_exit(sm)
        stream.read(65536)
        assert sm.process and sm.process.wait(60) == 0
    assert saved(lab, sm.state_file) == 7


@pytest.mark.parametrize("plugins, routing", [
    ("listener osmperfmgr", None), ("osmperfmgr listener", "minhop,updn"),
    ("osmperfmgr listener", "dfsssp")])
def test_it_waits_for_another_plugins_report_and_then_saves(lab: Lab, plugins: str,
                                                            routing: str | None) -> None:
    sm = lab.opensm(options={"event_plugin_name": plugins, "routing_engine": routing},
                    libraries=[lab.build.preload("listener")])
    lab.sim.set("leaf1", 3, symbol_err_cnt=7)
    sm.sweep()
    (sm.directory / "stuck-listener").touch()
    sm.do("sweep")
    sm.wait_log("listener: stuck")
    assert delays_its_exit(sm)
    (sm.directory / "stuck-listener").unlink()
    assert sm.process and sm.process.wait(60) == 0
    assert saved(lab, sm.state_file) == 7
