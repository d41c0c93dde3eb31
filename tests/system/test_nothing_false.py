# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""Moved LIDs, resets, clears on both managers, a stepped clock and floods, on the real opensm."""

import signal
import time

import pytest

from tests.support.harness import Ibsim, Lab, OpenSM, fat_tree, wait_for

from .support import NEW_ERRORS, plain_master, saved, symbol_errors, wait_figure
from .test_roles import beside, pair, wait_role


def test_two_hosts_swap_lids_under_a_standby(lab: Lab) -> None:
    master, sim = plain_master(lab), lab.sim
    sim.set("host2", 1, symbol_err_cnt=20000)
    sm = beside(lab, "standby", discovery_interval="1h")
    old = {name: sim.lid(name) for name in ("host2", "host4")}

    master.stop()  # it would give the LIDs back
    (master.directory / "guid2lid").unlink()
    sim.set_lid("host2", 1, old["host4"])
    sim.set_lid("host4", 1, old["host2"])
    master.start()
    assert sim.lid("host2") == old["host4"]

    def totals() -> tuple[int, int]:
        rows = sm.swept()
        return rows["host2", 1]["symbol_err_cnt"], rows["host4", 1]["symbol_err_cnt"]

    assert totals() == (20000, 0)
    wait_for(lambda: bool(sm.port("host2", 1)["lid"] == old["host4"]), "a prompt discovery")
    sim.set("host2", 1, symbol_err_cnt=20005)
    assert totals() == (20005, 0)
    assert [port["name"] for port in sm.ports() if port["lower_bound"] or port["stale"]] == []
    sm.stop()
    assert saved(lab, sm.state_file) == 20005


def test_readings_wait_for_their_lids_however_long_routing_takes(lab: Lab) -> None:
    sm = lab.opensm(options={"event_plugin_name": "osmperfmgr listener"},
                    settings={"perfmgr_sweep_time_s": "100ms"},
                    libraries=[lab.build.preload("listener")])
    sm.sweep()
    (sm.directory / "locking-listener").touch()
    sm.send_signal(signal.SIGHUP)
    sm.wait_log("listener: locked")
    wait_for(lambda: bool(sm.port("leaf1", 3)["stale"]), "the readings to be held")
    lab.sim.set("leaf1", 3, symbol_err_cnt=200)
    wait_for(lambda: int(sm.port("leaf1", 3)["age_ms"]) > 7000, "a long routing")
    assert sm.port("leaf1", 3)["symbol_err_cnt"] == 0
    (sm.directory / "locking-listener").unlink()
    assert symbol_errors(sm) == 200


def test_a_reset_that_errors_have_overtaken_is_marked(sm: OpenSM, sim: Ibsim) -> None:
    sim.set("leaf1", 4, symbol_err_cnt=100, xmit_data=5000)
    sm.restart()  # a port with no cable is read at once only by a new start
    sm.sweep()
    sm.stop()
    sim.set("leaf1", 4, symbol_err_cnt=150, rcv_err=3, xmit_data=7)
    sm.start()
    assert symbol_errors(sm, "leaf1", 4) == 150
    assert sm.port("leaf1", 4)["lower_bound"] == ["symbol_err_cnt", "xmit_data"]


@pytest.mark.parametrize("then", ["restart", "failover"])
def test_counts_after_clear_counters_on_both_managers_are_kept(lab: Lab, then: str) -> None:
    master, standby = pair(lab)
    master.do("clear_counters")
    standby.do("clear_counters")
    standby.do("disable")
    standby.do("enable")
    for _ in range(5):
        lab.sim.set("leaf1", 3, symbol_err_cnt=40000)
        master.sweep()
    if then == "restart":
        standby.stop()
        master.restart()
    else:
        master.stop()
        master = standby
        wait_role(master, "master")
    assert symbol_errors(master) == 200000
    assert "symbol_err_cnt" not in master.port("leaf1", 3)["lower_bound"]


@pytest.mark.parametrize("step", [2 * 86400, -3600])
def test_a_step_of_the_clock_changes_no_total_age_or_alert(lab: Lab, step: int) -> None:
    sm = lab.opensm(preload=[lab.build.preload("clock")],
                    options={"perfmgr_rm_nodes": False})
    sm.sweep()
    lab.sim.set("leaf1", 3, symbol_err_cnt=200)
    lab.sim.set("host4", 1, rcv_err=7)
    sm.sweep()
    lab.sim.unlink("host4")
    sm.resweep()
    for seconds in (step, 0):
        (sm.directory / "next-step").write_text(str(seconds))
        (sm.directory / "next-step").rename(sm.directory / "clock-step")
        [status] = lab.osmperf_json("status")
        assert abs(status["time_ms"] / 1000 - time.time() - seconds) < 600
        port = sm.port("leaf1", 3)
        assert not port["stale"] and 0 < port["age_ms"] < 600000
        assert sm.swept()["host4", 1]["rcv_err"] == 7
        port = sm.port("leaf1", 3)
        assert port["alerts"] == ["symbol_err_cnt"] and port["xmit_bytes_per_second"] > 0


def test_a_flood_of_errors_floods_neither_the_log_nor_the_disk(lab: Lab) -> None:
    sim = lab.simulate(fat_tree(hosts=10, spare=0))
    sm = lab.opensm(settings={"perfmgr_sweep_time_s": "10ms"})
    sm.sweep()
    began = time.monotonic()
    for rounds in range(40):
        for port in range(1, 11):
            sim.set("leaf1", port, symbol_err_cnt=40000 + 100 * rounds)
        wait_figure(sm, "sweeps done", 2)
    seconds = time.monotonic() - began
    assert len(sm.log_lines(NEW_ERRORS)) <= 100 * (seconds // 60 + 1)
    assert sm.status().number("state saves") <= 15 + seconds // 5
