# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""Standby and inactive SMs, discovery, and failover between two real opensm processes."""

import select
import shutil
import signal
from contextlib import ExitStack
from pathlib import Path

import pytest

from tests.support.harness import Build, Lab, OpenSM, wait_for

from .support import (MASTER, count_and_clear, plain_master, symbol_errors, threads, unreadable,
                      wait_figure)
from .tap import Tap, tap_library

DISCOVER = "libexec/osmperfmgr/osmperf-discover"


def beside(lab: Lab, role: str, **settings: object) -> OpenSM:
    sm = lab.opensm(host="host3", options={"sm_inactive": role == "inactive"}, settings=settings,
                    preload=[tap_library(lab)])
    wait_role(sm, role)
    sm.sweep()
    return sm


def wait_role(sm: OpenSM, role: str) -> None:
    wait_for(lambda: sm.status()["role"] == role, f"the role of {role}")


@pytest.mark.parametrize("role", ["standby", "inactive"])
def test_off_the_master_it_counts_follows_and_never_clears(lab: Lab, role: str) -> None:
    master = plain_master(lab)
    lab.sim.unlink("host2")
    master.resweep()
    sm = beside(lab, role, discovery_interval="1s", perfmgr_sweep_time_s="100ms")
    lab.sim.set("leaf1", 3, symbol_err_cnt=60000)
    assert symbol_errors(sm) == 60000
    assert "host2" not in sm.counters().names

    lab.sim.relink("host2")
    master.resweep()
    lab.sim.set("host2", 1, rcv_err=4)
    wait_for(lambda: any(row["rcv_err"] == 4 for row in sm.swept().rows), "host2 to be read")
    assert sm.port("host2", 1)["peer_name"] == "leaf1"
    assert Tap(sm, from_start=True).sets() == []


def test_a_discovery_finds_what_the_master_knows(lab: Lab) -> None:
    master = lab.opensm(options=MASTER)
    sm = beside(lab, "inactive")
    master.sweep()
    keys = ("name", "guid", "port", "lid", "peer_name", "peer_guid", "peer_port", "state", "width",
            "speed")
    assert ([[port[key] for key in keys] for port in sm.ports()] ==
            [[port[key] for key in keys] for port in master.ports()])


def test_hardware_clears_always(lab: Lab) -> None:
    plain_master(lab)
    count_and_clear(beside(lab, "inactive", hardware_clears="always"))


def test_an_inactive_sm_that_starts_before_any_master(lab: Lab) -> None:
    sm = lab.opensm(host="host3", options={"sm_inactive": True},
                    settings={"discovery_interval": "1s", "perfmgr_sweep_time_s": "100ms"})
    lab.sim.set("leaf1", 3, symbol_err_cnt=7)
    wait_for(lambda: sm.status().number("discoveries"), "a discovery with no LIDs")
    plain_master(lab)
    wait_for(lambda: "symbol_err_cnt       : 7" in sm.perfmgr("pe"), "the fabric to be read")


def test_discovery_applies_the_node_name_map(lab: Lab) -> None:
    plain_master(lab)
    names = lab.directory / "names"
    names.write_text(f'{lab.sim.fabric["leaf1"].guid:#x} "rack 1"\n')
    sm = lab.opensm(host="host3", options={"sm_inactive": True, "node_name_map_name": names})
    assert "rack 1" in sm.swept().names


@pytest.fixture
def moved(lab: Lab) -> Path:
    """The discovery program, in an installation that has been moved to another prefix."""
    prefix = lab.directory / "prefix"
    for folder in ("lib", "libexec"):
        shutil.copytree(lab.build.prefix / folder, prefix / folder, symlinks=True)
    lab.build = Build(lab.build.directory, prefix)
    return prefix / DISCOVER


@pytest.mark.parametrize("script", ["exit 3", "kill -SEGV $$", "echo nonsense", "exec sleep 600",
                                    "exec yes", None])
def test_a_failed_discovery_keeps_the_last_topology(lab: Lab, moved: Path,
                                                    script: str | None) -> None:
    plain_master(lab)
    sm = beside(lab, "inactive", discovery_interval="1s", discovery_timeout="1s")
    good = moved.rename(moved.with_name("good"))
    if script:
        moved.write_text(f"#!/bin/sh\n{script}\n")
        moved.chmod(0o755)
    wait_figure(sm, "failed discoveries")
    sm.wait_log("osmperfmgr: .*discovery")
    lab.sim.set("leaf1", 3, symbol_err_cnt=7)
    assert symbol_errors(sm) == 7

    good.rename(moved)
    lab.sim.unlink("host2")
    wait_for(lambda: "host2" not in sm.swept().names, "a discovery that works")


def test_a_discovery_that_fails_after_the_takeover_is_no_problem(lab: Lab, moved: Path) -> None:
    """A master runs no other, so nothing would end it."""
    moved.write_text("#!/bin/sh\ntouch began; until [ -e fail ]; do sleep 0.1; done; exit 3\n")
    master = plain_master(lab)
    sm = lab.opensm(host="host3")
    wait_for((sm.directory / "began").exists, "the discovery")
    master.stop()
    wait_role(sm, "master")
    sm.sweep()
    (sm.directory / "fail").touch()
    wait_for(lambda: "osmperf-disco" not in threads(sm).values(), "its end")
    sm.sweep()
    assert "problem" not in sm.status() and not sm.log_lines("manager_problem")


def test_a_sweep_is_not_awaited_if_no_discovery_has_worked(lab: Lab, moved: Path) -> None:
    plain_master(lab)
    good = moved.rename(moved.with_name("good"))
    sm = lab.opensm(host="host3", options={"sm_inactive": True})
    wait_for(sm.is_listening, "the control socket")
    assert b"the fabric is not known yet: discovery failed: " in sm.request("sweep wait")
    good.rename(moved)
    assert sm.request("sweep wait").startswith(b"OK\n")


@pytest.fixture
def stuck(lab: Lab, moved: Path) -> OpenSM:
    """An inactive SM whose first discovery hangs, so that no sweep begins."""
    moved.write_text("#!/bin/sh\necho $$ > child.new; mv child.new child; exec sleep 600\n")
    sm = lab.opensm(options={"sm_inactive": True})
    wait_for((sm.directory / "child").exists, "the child")
    wait_for(sm.is_listening, "the control socket")
    return sm


def test_exit_ends_a_discovery_that_hangs(stuck: OpenSM) -> None:
    child = (stuck.directory / "child").read_text().strip()
    stuck.stop()
    assert not Path("/proc", child).exists()


def test_sigterm_while_commands_wait(stuck: OpenSM) -> None:
    stuck.console.send("perfmgr sweep wait\n")
    with stuck.dial() as client:
        client.sendall(b"sweep wait\n")
        assert stuck.request("status").startswith(b"OK\n")
        stuck.stop()


def test_waiting_clients_cannot_crowd_out_a_disable(stuck: OpenSM) -> None:
    with ExitStack() as stack:
        clients = [stack.enter_context(stuck.dial()) for _ in range(20)]
        for client in clients:
            client.sendall(b"sweep wait\n")
        wait_for(lambda: len(select.select(clients, [], [], 0)[0]) == 4, "four refusals")
        assert stuck.request("disable") == b"OK\n"
        replies = [client.recv(200).decode() for client in clients]
    assert sum("too many" in reply for reply in replies) == 4
    assert sum("disabled" in reply for reply in replies) == 16


def prepare_pair(lab: Lab) -> tuple[OpenSM, OpenSM]:
    """Each inherits from the other, and the first has the higher priority."""
    # As for MASTER: an SM that is just starting does not answer, so the other must not ask at once.
    options = {"sweep_on_trap": False, "sweep_interval": 0}
    first = lab.prepare(options={**options, "sm_priority": 10}, preload=[tap_library(lab)])
    second = lab.prepare(options=options, host="host3", preload=[tap_library(lab)])
    first.write_settings({"inherit_state_file": second.state_file})
    second.write_settings({"inherit_state_file": first.state_file})
    return first, second


def pair(lab: Lab) -> tuple[OpenSM, OpenSM]:
    first, second = prepare_pair(lab)
    for sm in (first, second):
        sm.start()
        sm.sweep()
    wait_role(second, "standby")
    return first, second


def test_only_the_master_clears(lab: Lab) -> None:
    master, standby = pair(lab)
    lab.sim.set("leaf1", 3, symbol_err_cnt=60000)
    assert symbol_errors(standby) == 60000
    assert symbol_errors(master) == 60000
    assert symbol_errors(standby) == 60000
    assert Tap(standby, from_start=True).sets() == []
    assert master.port("leaf1", 3)["lower_bound"] == []
    assert standby.port("leaf1", 3)["lower_bound"] == ["symbol_err_cnt"]


@pytest.mark.parametrize("standby_saw_it", [False, True])
def test_failover_and_handing_back(lab: Lab, standby_saw_it: bool) -> None:
    first, second = pair(lab)
    sim = lab.sim
    sim.set("leaf1", 3, symbol_err_cnt=60000, rcv_err=9)
    if standby_saw_it:
        second.sweep()
    first.sweep()
    first.kill()
    wait_role(second, "master")
    row = second.swept()["leaf1", 3]
    assert (row["symbol_err_cnt"], row["rcv_err"]) == (60000, 9)

    sim.set("leaf1", 3, symbol_err_cnt=50000)
    assert symbol_errors(second) == 110000
    sim.set("leaf1", 3, symbol_err_cnt=100)
    first.start()
    second.send_signal(signal.SIGHUP)  # a heavy sweep, which finds the better SM
    wait_role(first, "master")
    wait_role(second, "standby")
    row = first.swept()["leaf1", 3]
    assert (row["symbol_err_cnt"], row["rcv_err"]) == (110100, 9)
    assert symbol_errors(second) == 110100


def test_a_master_that_made_no_sweep_as_standby_still_inherits(lab: Lab) -> None:
    first, second = prepare_pair(lab)
    second.start()
    second.sweep()
    first.start()
    second.send_signal(signal.SIGHUP)
    wait_role(first, "master")
    count_and_clear(first)
    first.kill()
    wait_role(second, "master")
    assert symbol_errors(second) == 60000


def test_a_file_to_inherit_that_is_unreadable_at_first_is_tried_again(lab: Lab, sm: OpenSM) -> None:
    count_and_clear(sm)
    sm.stop()
    with unreadable(sm.state_file):
        heir = lab.opensm(host="host3",
                          settings={"inherit_state_file": sm.state_file, "state_interval": "100ms"})
        assert symbol_errors(heir) == 0
    wait_for(lambda: symbol_errors(heir) == 60000, "the inherited total")


@pytest.mark.parametrize("content", [None, "not a state file"])
def test_a_bad_file_to_inherit_is_reported_and_left(lab: Lab, content: str | None) -> None:
    file = lab.directory / "theirs"
    if content:
        file.write_text(content)
    sm = lab.opensm(settings={"inherit_state_file": file})
    assert symbol_errors(sm) == 0
    sm.wait_log(f"osmperfmgr: .*{file}")
    assert [path.read_text() for path in lab.directory.glob("theirs*")] == [content] * bool(content)
