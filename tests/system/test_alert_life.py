# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""An alert is raised once, outlasts restarts, kills and failovers, and ends with an event."""

import shutil

import pytest

from tests.support.harness import Lab, OpenSM, wait_for

from .support import plain_master, saved, unreadable

RAISED, CLEARED = "alert_raised", "alert_cleared"


def life(sm: OpenSM, lab: Lab) -> list[str]:
    return [event["event"] for event in lab.osmperf_json("--socket", sm.socket, "events")
            if event["alert"] == "symbol_err_cnt"]


def verdict(sm: OpenSM, lab: Lab) -> str:
    sm.sweep()
    return lab.osmperf("--socket", sm.socket, "check", check=False).stdout.split()[0]


def test_errors_after_the_last_sweep_alert_after_a_restart(lab: Lab, sm: OpenSM) -> None:
    lab.sim.set("leaf1", 3, symbol_err_cnt=30000)
    sm.restart()
    assert (verdict(sm, lab), life(sm, lab)) == ("CRITICAL", [RAISED])


@pytest.mark.parametrize("state", ["as it was left", "from before the alert"])
def test_an_alert_goes_on_after_a_kill(lab: Lab, sm: OpenSM, state: str) -> None:
    sm.restart()
    older = shutil.copy(sm.state_file, lab.directory)
    lab.sim.set("leaf1", 3, symbol_err_cnt=30000)
    sm.sweep()
    wait_for(lambda: RAISED in sm.state_file.with_suffix(".events").read_text(), "the event")
    sm.kill()
    if state == "from before the alert":
        shutil.copy(older, sm.state_file)
    sm.start()
    assert (verdict(sm, lab), life(sm, lab)) == ("CRITICAL", [RAISED])
    sm.do("clear leaf1:3")
    assert (verdict(sm, lab), life(sm, lab)) == ("OK", [RAISED, CLEARED])


def test_an_alert_is_saved_without_waiting_for_the_interval(lab: Lab) -> None:
    sm = lab.opensm(settings={"state_interval": "1h"})
    sm.sweep()
    lab.sim.set("leaf1", 3, symbol_err_cnt=120)
    sm.sweep()
    wait_for(lambda: saved(lab, sm.state_file) == 120, "the save")


def test_an_alert_whose_state_is_lost_ends_with_an_event(lab: Lab, sm: OpenSM) -> None:
    lab.sim.set("leaf1", 3, symbol_err_cnt=30000)
    sm.sweep()
    sm.stop()
    sm.state_file.unlink()
    sm.start()
    assert (verdict(sm, lab), life(sm, lab)) == ("OK", [RAISED, CLEARED])


def test_an_alert_waits_for_a_state_file_that_is_late(lab: Lab, sm: OpenSM) -> None:
    lab.sim.set("leaf1", 3, symbol_err_cnt=30000)
    sm.sweep()
    sm.stop()
    with unreadable(sm.state_file):
        sm.start()
        assert (verdict(sm, lab), life(sm, lab)) == ("WARNING", [RAISED])
    assert (verdict(sm, lab), life(sm, lab)) == ("CRITICAL", [RAISED])


def test_an_alert_goes_on_in_a_standby_that_started_after_it(lab: Lab) -> None:
    master = lab.opensm(options={"sm_priority": 10})
    master.sweep()
    lab.sim.set("leaf1", 3, symbol_err_cnt=30000)
    master.sweep()
    standby = lab.opensm(host="host3", settings={"inherit_state_file": master.state_file})
    assert verdict(standby, lab) == "OK"
    master.stop()
    standby.wait_log("SUBNET UP")
    # Nobody asks for this sweep.
    wait_for(lambda: life(standby, lab) == ["alert_inherited"], "the alert")
    assert verdict(standby, lab) == "CRITICAL"
    standby.do("clear leaf1:3")
    assert life(standby, lab) == ["alert_inherited", CLEARED]


def test_the_metrics_count_an_alert_that_nobody_has_asked_about(lab: Lab, sm: OpenSM) -> None:
    lab.sim.set("leaf1", 3, symbol_err_cnt=120)
    sm.sweep()
    lines = lab.osmperf("ports", "--format", "prometheus").stdout.splitlines()
    assert {"osmperfmgr_alerts 1", "osmperfmgr_nodes 7"} <= set(lines)


def test_another_tools_clear_marks_a_counter_that_was_zero(lab: Lab) -> None:
    plain_master(lab)
    lab.sim.set("leaf1", 3, rcv_err=9, xmit_discards=4)
    daemon = lab.daemon(host="host3")
    daemon.sweep()
    lab.sim.set("leaf1", 3, symbol_err_cnt=60000)
    lab.sim.run("perfquery", "-R", lab.sim.lid("leaf1"), 3)
    daemon.sweep()
    assert "symbol_err_cnt" in daemon.port("leaf1", 3)["lower_bound"]
    assert len(daemon.log_lines('another tool is clearing.*"leaf1".*port 3')) == 1
    assert daemon.status().number("clears by another tool") == 1


@pytest.mark.parametrize("days", [3, 60])
def test_totals_outlast_a_time_with_the_cluster_off(lab: Lab, days: int) -> None:
    sm = lab.opensm(preload=[lab.build.preload("clock")])
    for _ in range(2):
        lab.sim.set("host3", 1, symbol_err_cnt=40000)
        sm.sweep()
    lab.sim.unlink("host3")
    sm.resweep()
    sm.stop()
    (sm.directory / "clock-step").write_text(str(days * 86400))
    sm.start()
    for _ in range(2):
        sm.sweep()
    lab.sim.relink("host3")
    sm.resweep()
    assert sm.swept()["host3", 1]["symbol_err_cnt"] == 80000


def test_forgetting_by_age_is_an_event(lab: Lab) -> None:
    sm = lab.opensm(settings={"forget_after": "1s"})
    sm.sweep()
    lab.sim.unlink("host3")
    sm.resweep()

    def forgotten() -> list[str]:
        sm.sweep()
        return [event["name"] for event in lab.osmperf_json("events")
                if event["event"] == "forgotten"]

    assert wait_for(forgotten, "the event") == ["host3"]
