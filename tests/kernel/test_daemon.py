# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""osmperfd in its unit's sandbox, beside a master that has no plugin."""

import grp
import json
import subprocess
from pathlib import Path
from typing import Any, Iterator

import pytest

from tests.support.harness import Build, Status, wait_for

from .lab import KernelLab, run
from .test_systemd import install_units, show

SETTINGS = Path("/etc/osmperfmgr/ib1.conf")
UNIT = "osmperfd@ib1"


@pytest.fixture(scope="module", autouse=True)
def installed(build: Build) -> None:
    install_units(build, "osmperfd*")
    Path(f"/etc/default/{UNIT}").write_text(f'OPTIONS="--conf_file {SETTINGS}"\n')
    SETTINGS.parent.mkdir()


@pytest.fixture
def socket(lab: KernelLab) -> Iterator[Path]:
    """Of a daemon for host3, which is yet to be started. host3's adapter is not plugged in."""
    SETTINGS.write_text("device host3\ncontrol_group osmperf\nhardware_clears always\n")
    lab.opensm(plugin=False, options={"perfmgr": False})
    yield Path(f"/run/osmperfmgr/{lab.sim.fabric['host3'].port_guid():#018x}.sock")
    run("systemctl", "stop", UNIT)
    print(run("journalctl", "--lines", 40))
    for file in Path("/var/lib/osmperfmgr").iterdir():
        file.unlink()
    assert show(UNIT, "Result") == "success"


def swept_port(lab: KernelLab, socket: Path) -> Any:
    wait_for(socket.exists, "the control socket")
    run(lab.build.osmperf, "sweep", "--wait")
    [port] = json.loads(run(lab.build.osmperf, "ports", "leaf1:3", "--format", "json"))
    return port


def test_it_counts_reloads_and_restarts_in_its_sandbox(lab: KernelLab, socket: Path) -> None:
    lab.sim.set("leaf1", 3, symbol_err_cnt=60000)
    lab.adapter("host3").wait_active()
    run("systemctl", "start", UNIT)
    assert swept_port(lab, socket)["symbol_err_cnt"] == 60000
    assert "problem" not in run(lab.build.osmperf, "status")
    assert socket.stat().st_gid == grp.getgrnam("osmperf").gr_gid
    assert not int((lab.adapter("host3").port / "cap_mask").read_text(), 16) & 2, "IsSM is set"

    pid = show(UNIT, "MainPID")
    status = Status(Path(f"/proc/{pid}/status").read_text().replace(":\t", ": "))
    assert (status.number("Seccomp"), status.number("NoNewPrivs")) == (2, 1)
    assert int(status["CapBnd"], 16) == 1  # CAP_CHOWN
    for folder in ("etc", "run/systemd", "var/cache"):
        with pytest.raises(OSError, match="Read-only"):
            Path(f"/proc/{pid}/root/{folder}/new").touch()

    SETTINGS.write_text(SETTINGS.read_text() + "mad_retries 1\n")
    run("systemctl", "reload", UNIT)
    wait_for(lambda: "mad_retries: 3 -> 1" in run("journalctl", "--unit", UNIT), "the reload")

    lab.sim.set("leaf1", 3, symbol_err_cnt=5)
    run("systemctl", "restart", UNIT)
    port = swept_port(lab, socket)
    assert (port["symbol_err_cnt"], port["lower_bound"]) == (60005, [])


def test_it_outwaits_an_adapter_that_is_late_or_goes_away(lab: KernelLab, socket: Path) -> None:
    run("systemctl", "start", UNIT)
    wait_for(lambda: "is no InfiniBand port" in run("journalctl", "--unit", UNIT), "its complaint")
    lab.sim.set("leaf1", 3, symbol_err_cnt=7)
    adapter = lab.adapter("host3")
    adapter.wait_active()
    assert swept_port(lab, socket)["symbol_err_cnt"] == 7

    pid = show(UNIT, "MainPID")
    adapter.unplug()
    assert subprocess.run([lab.build.osmperf, "sweep", "--wait"]).returncode
    adapter.plug()
    adapter.wait_active()
    lab.sim.set("leaf1", 3, symbol_err_cnt=9)
    assert swept_port(lab, socket)["symbol_err_cnt"] == 9
    assert show(UNIT, "MainPID") == pid
