# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""The installed units, beside Debian's own unit for opensm, under a running systemd."""

import os
import re
import signal
import subprocess
from contextlib import ExitStack
from http.client import HTTPConnection
from pathlib import Path
from typing import Iterator

import pytest

from tests.support.harness import Build, Status, wait_for
from tests.system.mock_site import Site

from .lab import KernelLab, run

UNITS = Path("/etc/systemd/system")
DEFAULT_PORT = 9315
PLANTED = r"^infiniband_switch_port_symbol_error_total\{.*\} 4321$"


def install_units(build: Build, pattern: str) -> None:
    """The guest has the build's prefix at another path than the units name. No more is changed."""
    for unit in (build.prefix / "lib/systemd/system").glob(pattern):
        (UNITS / unit.name).write_text(re.sub(r"=/\S*(?=/(s?bin|share)/osmperf)",
                                              f"={build.prefix}", unit.read_text()))
    run("systemd-sysusers", "osmperfmgr.conf")
    run("systemctl", "daemon-reload")


@pytest.fixture(scope="module", autouse=True)
def installed(build: Build) -> None:
    (UNITS / "opensm@.service.d").mkdir()
    (UNITS / "opensm@.service.d/plugin.conf").write_text(
        f"[Service]\nEnvironment=LD_LIBRARY_PATH={build.plugin.parent}\n")
    Path("/etc/opensm/opensm.conf").write_text("event_plugin_name osmperfmgr\n")
    Path("/etc/opensm/osmperfmgr.conf").write_text("perfmgr TRUE\ncontrol_group osmperf\n")
    install_units(build, "osmperf-*")


def show(unit: str, name: str) -> str:
    return run("systemctl", "show", "--value", "--property", name, unit).strip()


@pytest.fixture
def opensm(lab: KernelLab) -> Iterator[str]:
    """The name of its unit. It runs with the default paths, and has found the planted errors."""
    lab.sim.set("leaf1", 3, symbol_err_cnt=4321)
    lab.adapter()
    unit = f"opensm@{lab.sim.fabric['host1'].port_guid():#018x}.service"
    run("systemctl", "start", unit)
    try:
        wait_for(lambda: list(Path("/run/osmperfmgr").glob("*.sock")), "the control socket")
        run(lab.build.osmperf, "sweep", "--wait")
        yield unit
    finally:
        run("systemctl", "stop", "osmperf-*", unit)
        print(run("journalctl", "--lines", 40))
        for file in Path("/var/cache/opensm").iterdir():
            file.unlink()
    assert show(unit, "Result") == "success"


def wait_planted(port: int) -> None:
    def is_served() -> bool:
        connection = HTTPConnection("127.0.0.1", port)
        try:
            connection.request("GET", "/metrics")
            return bool(re.search(PLANTED, connection.getresponse().read().decode(), re.MULTILINE))
        except ConnectionError:
            return False
        finally:
            connection.close()

    wait_for(is_served, f"the planted errors on port {port}")


def test_the_exporter_serves_from_its_sandbox(opensm: str) -> None:
    run("systemctl", "enable", "--now", "osmperf-export")
    wait_planted(DEFAULT_PORT)
    pid = show("osmperf-export", "MainPID")
    status = Status(Path(f"/proc/{pid}/status").read_text().replace(":\t", ": "))
    assert status.number("Uid") != 0
    assert (status.number("Seccomp"), status.number("NoNewPrivs")) == (2, 1)
    assert int(status["CapBnd"], 16) == 0
    run("systemctl", "disable", "--now", "osmperf-export")
    assert show("osmperf-export", "Result") == "success"


def test_the_server_answers_from_its_sandbox_to_its_token(lab: KernelLab, opensm: str) -> None:
    def health(*options: str) -> str:
        return subprocess.run(["curl", "--silent", "--noproxy", "*", *options,
                               "http://127.0.0.1:9320/api/v1/health"],
                              capture_output=True, text=True).stdout

    lab.sim.set("leaf2", 3, symbol_err_cnt=500)
    run(lab.build.osmperf, "sweep", "--wait")
    run("systemctl", "start", "osmperf-serve")
    assert "token" in wait_for(health, "the server")
    token = Path("/var/lib/osmperf-serve/token").read_text().strip()
    assert "symbol_err_cnt : 500" in health("--header", f"Authorization: Bearer {token}")
    assert token not in run("journalctl", "-u", "osmperf-serve")
    run("systemctl", "stop", "osmperf-serve")
    assert show("osmperf-serve", "Result") == "success"


def test_an_instance_takes_its_options_from_its_own_file(opensm: str) -> None:
    Path("/etc/default/osmperf-export@ib1").write_text('OPTIONS="--listen 127.0.0.1:9316"\n')
    run("systemctl", "start", "osmperf-export@ib1")
    wait_planted(9316)


def test_the_exporter_is_started_again_when_it_dies(opensm: str) -> None:
    run("systemctl", "start", "osmperf-export")
    os.kill(int(show("osmperf-export", "MainPID")), signal.SIGKILL)
    wait_planted(DEFAULT_PORT)
    assert show("osmperf-export", "NRestarts") == "1"


def test_totals_and_the_exporter_outlast_a_restart_of_opensm(lab: KernelLab, opensm: str) -> None:
    run("systemctl", "start", "osmperf-export")
    wait_planted(DEFAULT_PORT)
    run("systemctl", "stop", opensm)
    assert show(opensm, "Result") == "success"
    lab.sim.set("leaf1", 3, symbol_err_cnt=0)  # so that only the state file has them
    run("systemctl", "start", opensm)
    wait_planted(DEFAULT_PORT)
    assert show("osmperf-export", "NRestarts") == "0"


@pytest.fixture
def site(lab: KernelLab) -> Iterator[Site]:
    with ExitStack() as cleanup:
        yield Site(lab, cleanup)


def test_the_hook_pages_from_its_sandbox(lab: KernelLab, opensm: str, site: Site) -> None:
    Path("/etc/default/osmperf-events").write_text(f"WEBHOOK_URL={site.settings['WEBHOOK_URL']}\n")
    site.take_down("webhook")
    run("systemctl", "start", "osmperf-events")
    wait_for(Path("/var/lib/osmperf-events/cursor").exists, "it to follow")
    lab.sim.set("leaf2", 3, symbol_err_cnt=5000)
    run(lab.build.osmperf, "sweep", "--wait")
    wait_for(lambda: re.search("alert_raised .*leaf2", run("journalctl", "-u", "osmperf-events")),
             "the hook's line")
    run("systemctl", "stop", "osmperf-events")
    site.bring_up()
    run("systemctl", "start", "osmperf-events")
    wait_for(lambda: "leaf2" in site.texts()[0], "the page")
    run("systemctl", "stop", "osmperf-events")
    assert show("osmperf-events", "Result") == "success"


def test_the_group_reads_what_the_recorder_stores(lab: KernelLab, opensm: str) -> None:
    def member_can_read() -> bool:
        result = subprocess.run(
            ["setpriv", "--reuid", "1234", "--regid", "1234", "--groups", "osmperf",
             lab.build.osmperf, "links", "--since", "1h"], capture_output=True, text=True)
        print(result.stderr, end="")
        return not result.returncode and "leaf2" in result.stdout

    run("systemctl", "start", "osmperf-record")
    wait_for(lambda: run(lab.build.osmperf, "sweep", "--wait") and member_can_read(),
             "the history")
    run("systemctl", "stop", "osmperf-record")
    assert show("osmperf-record", "Result") == "success"
    assert show("osmperf-record", "NRestarts") == "0"
    assert member_can_read()
