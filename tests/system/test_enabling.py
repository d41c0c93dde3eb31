# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""Bound and sweeping only when enabled, and never beside the built-in."""

import re
import subprocess
from pathlib import Path

import pytest

from tests.support.harness import Build, Lab, OpenSM, holds_for, wait_for

from .support import plain_master, symbol_errors, threads, wait_figure
from .tap import Tap, tap_library

OFF = {"perfmgr": False, "perfmgr_sweep_time_s": 1}


def wakeups(sm: OpenSM) -> list[list[str]]:
    return [re.findall(r"ctxt_switches:\s*(\d+)",
                       Path(f"/proc/{sm.pid}/task/{task}/status").read_text())
            for task in threads(sm)]


def wait_for_one_thread(sm: OpenSM) -> None:
    sm.status()  # every earlier client has been taken in by now
    wait_for(lambda: len(threads(sm)) == 1, "the threads that have finished to end")


def stays_asleep(sm: OpenSM, seconds: float) -> bool:
    before = wakeups(sm)
    return holds_for(lambda: wakeups(sm) == before, seconds)


def test_disabled_has_no_port_no_mad_and_no_db(lab: Lab) -> None:
    sm = lab.opensm(options=OFF, preload=[tap_library(lab)])
    sm.resweep()
    status = sm.status()
    assert (status["state"], status["bound"]) == ("Disabled", "FALSE")
    assert status.number("DB size") == 0
    assert Tap(sm, from_start=True).calls() == []


@pytest.mark.parametrize("was_enabled", [False, True])
def test_disabled_never_wakes(lab: Lab, was_enabled: bool) -> None:
    sm = lab.opensm(options=OFF, console="off", settings={
        "state_interval": "1s", "periodic_dump_file": "dump", "periodic_dump_interval": "1s"})
    if was_enabled:
        sm.do("enable")
        sm.sweep()
        sm.do("disable")
    wait_for_one_thread(sm)
    wait_for(lambda: stays_asleep(sm, 2.2), "the plugin's threads to sleep through two periods", 15)
    assert len(threads(sm)) == 1  # the control socket's


def test_setting_the_mode_of_the_socket_leaves_no_later_wake_up(lab: Lab) -> None:
    """The plugin sets it itself as it starts, and is told of that like any other change."""
    sm = lab.opensm(options=OFF, console="off")
    wait_for_one_thread(sm)

    def sleeps() -> int:
        [[voluntary, _]] = wakeups(sm)
        return int(voluntary)

    wait_for(lambda: stays_asleep(sm, 0.6), "the control socket's thread to sleep")
    before = sleeps()
    sm.socket.chmod(0o600)
    wait_for(lambda: sleeps() > before, "the change to be seen")
    assert holds_for(lambda: sleeps() == before + 1, 0.6)


def test_the_first_sweep_has_counters(lab: Lab) -> None:
    lab.sim.set("leaf1", 3, symbol_err_cnt=7)
    sm = lab.opensm()
    wait_for(lambda: sm.status().number("sweeps done"), "a sweep that nobody asked for")
    assert sm.counters()["leaf1", 3]["symbol_err_cnt"] == 7
    assert sm.status().number("sweeps done") == 1


def test_enable_binds_and_sweeps_at_once(lab: Lab) -> None:
    sm = lab.opensm(options={"perfmgr": False})
    assert sm.perfmgr("enable") == ""
    wait_for(lambda: sm.status().number("sweeps done"), "a sweep")
    assert (sm.status()["state"], sm.status()["bound"]) == ("Enabled", "TRUE")


def test_disable_drains_unbinds_and_keeps_the_totals(lab: Lab) -> None:
    sm = lab.opensm(settings={"state_file": "off"}, preload=[tap_library(lab)])
    lab.sim.set("leaf1", 3, symbol_err_cnt=60000)
    sm.sweep()
    sm.do("sweep_time 10ms")
    wait_figure(sm, "sweeps done", 3)
    assert sm.perfmgr("disable") == ""
    calls = Tap(sm, from_start=True).calls()
    assert (calls[0], calls[-1]) == ("open", "close")
    assert calls.count("get") + calls.count("set") == calls.count("reply")
    assert (sm.status()["state"], sm.status()["bound"]) == ("Disabled", "FALSE")
    assert sm.counters()["leaf1", 3]["symbol_err_cnt"] == 60000

    lab.sim.set("leaf1", 3, symbol_err_cnt=5)
    sm.do("enable")
    assert symbol_errors(sm) == 60005


def test_enable_and_disable_may_be_repeated(sm: OpenSM) -> None:
    for command in ("enable", "enable", "disable", "disable", "enable"):
        assert sm.perfmgr(command) == ""
    assert symbol_errors(sm) == 0


@pytest.mark.parametrize("role", ["master", "standby", "inactive"])
@pytest.mark.parametrize("console", ["loopback", "off"])
def test_the_built_in_never_sweeps(lab: Lab, role: str, console: str) -> None:
    if role != "master":
        plain_master(lab)
    sm = lab.opensm(options={"perfmgr_sweep_time_s": 1, "sm_inactive": role == "inactive"},
                    host="host3", console=console, preload=[tap_library(lab)])
    sm.do("enable")
    sm.sweep()
    wait_figure(sm, "sweeps done", 3)
    assert Tap(sm, from_start=True).mads(ours=False) == []


def test_the_tap_would_see_the_built_in(lab: Lab) -> None:
    sm = lab.opensm(plugin=False, options={"perfmgr_sweep_time_s": 1}, preload=[tap_library(lab)])
    wait_for(lambda: Tap(sm, from_start=True).mads(ours=False), "the built-in's MADs")


def test_another_layout_is_refused(lab: Lab) -> None:
    """The plugin here was compiled against the headers of an opensm without PerfMgr."""
    sm = lab.opensm(libraries=[lab.build.preload("osmperfmgr", "support/preloads/no-perfmgr")])
    assert len(re.findall("osmperfmgr: .*(layout|built)", sm.output_file.read_text())) == 1
    assert "bound" not in sm.status()
    assert not sm.socket.exists()


def test_one_line_is_a_complete_set_up(lab: Lab) -> None:
    sm = lab.prepare(options={"event_plugin_options": None})
    sm.settings_file.unlink()
    sm.start()
    assert symbol_errors(sm) == 0
    assert sm.log_lines(r"0x01 -> ") == []


def test_named_twice_it_loads_once(lab: Lab) -> None:
    sm = lab.opensm(options={"event_plugin_name": "osmperfmgr osmperfmgr"})
    assert symbol_errors(sm) == 0
    assert len(sm.log_lines("osmperfmgr: version")) == len(sm.log_lines("osmperfmgr: bound")) == 1


def test_once_ends_by_itself(lab: Lab) -> None:
    sm = lab.opensm(arguments=["--once"], wait=False)
    assert sm.process and sm.process.wait(60) == 0
    assert sm.log_lines("SUBNET UP")
    assert not sm.socket.exists()


def test_only_the_entry_point_is_exported(build: Build) -> None:
    listing = subprocess.check_output(["nm", "-D", "--defined-only", "-j", build.plugin], text=True)
    assert [name for name in listing.split() if "asan" not in name] == ["osm_event_plugin"]


def test_every_probe_is_in_the_library(build: Build) -> None:
    notes = subprocess.check_output(["readelf", "-n", build.plugin], text=True)
    assert set(re.findall(r"Provider: osmperfmgr\s+Name: (\w+)", notes)) == {
        "bind", "unbind", "sweep_start", "sweep_end", "mad_send", "mad_reply", "mad_timeout",
        "counter_clear"}
