# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""Alerts in opensm's log, and `perfmgr links`."""

import re

from tests.support.harness import Ibsim, Lab, OpenSM, fat_tree, wait_for

from .support import reload

RAISED = "osmperfmgr: alert raised: "
CLEARED = "osmperfmgr: alert cleared: "


def alerts(sm: OpenSM) -> list[str]:
    """After one more sweep."""
    sm.sweep()
    return sm.log_lines("osmperfmgr: alert ")


def wait_all_clear(sm: OpenSM) -> tuple[str, str]:
    """There must have been one alert, and one all-clear."""
    wait_for(lambda: any(CLEARED in line for line in alerts(sm)), "the all-clear")
    raised, cleared = alerts(sm)
    assert RAISED in raised and sm.status().number("active alerts") == 0
    return raised, cleared


def test_a_healthy_fabric_raises_none(sm: OpenSM, sim: Ibsim) -> None:
    sim.set("leaf1", 3, symbol_err_cnt=1, xmit_wait=10**9, xmit_data=10**12)
    sim.unlink("host4")
    sm.resweep()
    assert alerts(sm) == []


def test_a_threshold_is_crossed_once(sm: OpenSM, sim: Ibsim) -> None:
    for count, expected in ((60, 0), (99, 0), (100, 1), (500, 1)):
        sim.set("leaf1", 3, symbol_err_cnt=count)
        assert len(alerts(sm)) == expected
    assert re.search(f"{RAISED}.*leaf1.*spine1", alerts(sm)[0])
    assert sm.status().number("active alerts") == 1


def test_flaps_within_the_window(lab: Lab) -> None:
    lab.sim.set("leaf2", 3, link_downed=11)
    sm = lab.opensm(settings={"alert_window": "2s"})
    sm.sweep()
    lab.sim.set("leaf1", 3, link_downed=11)
    for line in wait_all_clear(sm):
        assert "leaf1" in line and "spine1" in line and "leaf2" not in line


def test_both_ends_of_a_flapping_cable_make_one_alert(sm: OpenSM, sim: Ibsim) -> None:
    sim.set("leaf1", 3, link_downed=11)
    sim.set("spine1", 1, link_downed=11)
    assert len(alerts(sm)) == 1


def test_a_cable_that_is_bad_in_every_way_at_both_ends_makes_one_alert(sm: OpenSM,
                                                                       sim: Ibsim) -> None:
    for end in (("leaf1", 3), ("spine1", 1)):
        sim.set(*end, symbol_err_cnt=500, rcv_err=500, link_err_recover=20, link_int_err=6)
    [line] = alerts(sm)
    # Ten times its threshold, and no other is more than five times its own.
    assert f"{RAISED}rcv_err" in line and alerts(sm) == [line]
    assert sm.status().number("active alerts") == 1


def test_silencing_one_counter_does_not_hide_the_next(sm: OpenSM, sim: Ibsim) -> None:
    sim.set("leaf1", 3, symbol_err_cnt=500)
    sim.set("spine1", 1, rcv_err=500)
    [line] = alerts(sm)
    first, second = sorted(("symbol_err_cnt", "rcv_err"), key=lambda name: name not in line)
    sm.do(f"silence leaf1:3 --for 1h --alert {first}")
    assert (sm.status().number("active alerts"), sm.status().number("silenced alerts")) == (1, 1)
    assert f"{RAISED}{second}" in alerts(sm)[-1]


def test_flaps_that_only_the_topology_shows(lab: Lab) -> None:
    sm = lab.opensm(settings={"alert_link_flaps": 2})
    for expected in (0, 1):
        for change in (lab.sim.unlink, lab.sim.relink):
            sm.sweep()
            change("leaf1", 2)
            sm.resweep()
        assert len(alerts(sm)) == expected


def test_a_silent_node_alerts_until_it_answers(sm: OpenSM, sim: Ibsim) -> None:
    sim.silence("host4")
    wait_for(lambda: alerts(sm), "the alert")
    sim.silence("host4", False)
    for line in wait_all_clear(sm):
        assert "host4" in line and "leaf2" in line


def test_a_degraded_link_alerts_unless_that_is_turned_off(lab: Lab) -> None:
    fabric = fat_tree()
    fabric.cable("leaf1", 3, "spine1", 1, "1xEDR")
    lab.simulate(fabric)
    sm = lab.opensm()
    [line] = alerts(sm)
    assert "leaf1" in line and "spine1" in line and "1x" in line
    reload(sm, alert_degraded_links=False)
    wait_all_clear(sm)


def test_reload_changes_a_threshold(sm: OpenSM, sim: Ibsim) -> None:
    reload(sm, alert_vl15_dropped=3)
    sim.set("leaf1", 3, vl15_dropped=3)
    assert len(alerts(sm)) == 1
    reload(sm, alert_vl15_dropped="off")
    wait_all_clear(sm)


def test_a_restart_does_not_raise_an_alert_again(sm: OpenSM, sim: Ibsim) -> None:
    sim.set("leaf1", 3, symbol_err_cnt=500)
    assert len(alerts(sm)) == 1
    sm.restart()
    assert alerts(sm) == []
    assert sm.status().number("active alerts") == 1


def test_links_ranks_fresh_errors_first(lab: Lab) -> None:
    def cables(command: str) -> list[str]:
        return [line for line in sm.do(command).splitlines() if "EDR" in line]

    lab.sim.set("leaf1", 3, symbol_err_cnt=40000)
    sm = lab.opensm()
    sm.sweep()
    lab.sim.set("host4", 1, symbol_err_cnt=120)
    sm.sweep()
    [first] = cables("links errors 1")
    assert "host4" in first and "leaf2" in first and "120" in first
    assert len(cables("links")) == 6


def test_a_long_table_has_the_rows_of_the_console_in_one_set_of_columns(lab: Lab) -> None:
    """The widest name is in the last row."""
    fabric = fat_tree(15, 1, 20)
    fabric["host300"].name = "hpc-prod-gpu-r12-n300"
    sim = lab.simulate(fabric)
    for host in range(1, 250):
        sim.set(f"host{host}", 1, symbol_err_cnt=host)
    sm = lab.opensm()
    sm.sweep()
    ours, theirs = (table.split("315 of 315 cables")[0].splitlines()
                    for table in (lab.osmperf("links").stdout, sm.do("links errors 400")))
    assert len(ours) == 1 + 315 + 249
    assert ours == theirs
