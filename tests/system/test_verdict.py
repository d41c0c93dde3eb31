# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""The verdict on a real opensm: check, links, the log, the status and the metrics agree on it."""

import json
import re
import time
from typing import Any

from tests.support.harness import Ibsim, Lab, OpenSM, fat_tree, wait_for
from tests.support.harness.model import Model

from .support import reload
from .test_client import snapshot

OK, WARNING, CRITICAL, UNKNOWN = range(4)


def alerts(lab: Lab, *pattern: str) -> list[dict[str, Any]]:
    return list(json.loads(lab.osmperf("check", *pattern, "--format", "json", check=False).stdout))


def expect(lab: Lab, sm: OpenSM, status: int, *names: str) -> None:
    """These alerts count, in every output, and no others."""
    wanted = sorted(names)
    assert sorted(alert["alert"] for alert in alerts(lab) if not alert["silenced"]) == wanted
    assert lab.osmperf("check", check=False).returncode == status
    assert sm.status().number("active alerts") == len(wanted)
    metrics = sm.dump("prometheus")
    assert sorted(re.findall(r'_port_alert\{.*alert="(\w+)"', metrics)
                  + re.findall(r"^osmperfmgr_(manager_problem)\{", metrics, re.MULTILINE)) == wanted
    rows = lab.osmperf_json("links", "--bad")
    assert ({name for row in rows for name in row["cable_alerts"]}
            == set(wanted) - {"manager_problem"})


def logged(sm: OpenSM) -> list[str]:
    """Such as "raised: link_down"."""
    return re.findall(r"osmperfmgr: alert (\w+: \w+)", sm.log())


def conditions(lab: Lab, *arguments: str) -> list[tuple[str, int, str]]:
    return [(row["name"], row["port"], row["condition"])
            for row in lab.osmperf_json("links", *arguments)]


def test_a_dead_leaf_is_one_alert_that_names_its_hosts(lab: Lab) -> None:
    sim = lab.simulate(fat_tree(2, 2, 24))
    sm = lab.opensm(settings={"forget_after": "0s", "alert_window": "1s"})
    sm.sweep()
    began_ms = 1000 * int(time.time())
    sim.unlink("leaf2")
    sm.resweep()
    [lost] = wait_for(lambda: alerts(lab), "the alert, with no sweep of ours")
    assert (lost["name"], lost["node_type"], lost["value"]) == ("leaf2", "switch", 24)
    assert "host[25-48]" in lost["description"] and began_ms <= lost["since_ms"]
    assert logged(sm) == ["raised: switch_lost"]

    wait_for(lambda: not any(row["recent_flaps"] for row in lab.osmperf_json("links")),
             "the alert window to pass")
    sm.sweep()
    sm.restart()
    sm.sweep()
    expect(lab, sm, CRITICAL, "switch_lost")
    assert alerts(lab) == alerts(lab, "host30") == [lost] and alerts(lab, "host1") == []
    assert [state for _, _, state in conditions(lab, "--bad")] == ["down"] * 26

    sim.relink("leaf2")
    sm.resweep()
    sm.sweep()
    expect(lab, sm, OK)
    assert logged(sm) == ["cleared: switch_lost"]


def test_a_lost_switch_does_not_wait_for_a_slow_sweep_to_end(lab: Lab) -> None:
    model = Model(lab.build, lab.directory / "model")
    sm = lab.opensm(preload=[model.library], environment=model.environment,
                    settings={"mad_timeout": "60s"})
    sm.sweep()
    sweeps = sm.status().number("sweeps done")
    model.silence(lab.sim.lid("host2"))
    sm.do("sweep")
    wait_for(lambda: sm.status()["sweep state"] == "Active", "the sweep to begin")
    lab.sim.unlink("leaf2")
    sm.resweep()
    sm.wait_log("alert raised: switch_lost")
    assert sm.status().number("sweeps done") == sweeps


def test_a_cable_between_switches_is_a_warning_until_it_is_back(lab: Lab) -> None:
    sim = lab.simulate(fat_tree(spines=2))
    sm = lab.opensm()
    sm.sweep()
    sim.unlink("leaf1", 3)
    sm.resweep()
    sm.sweep()
    expect(lab, sm, WARNING, "link_down")
    assert conditions(lab, "--bad") == conditions(lab, "leaf1:3") == [("spine1", 1, "down")]
    sim.relink("leaf1", 3)
    sm.resweep()
    sm.sweep()
    expect(lab, sm, OK)
    assert logged(sm) == ["raised: link_down", "cleared: link_down"]


def test_harmless_counters_are_shown_and_rank_below_a_few_physical_errors(
        lab: Lab, sm: OpenSM, sim: Ibsim) -> None:
    sim.set("leaf1", 1, rcv_switch_relay_err=2285)
    sim.set("leaf1", 2, vl15_dropped=200)
    sim.set("leaf2", 1, symbol_err_cnt=30)
    sm.sweep()
    expect(lab, sm, OK)
    assert [(row["cable_recent_errors"], row["cable_faults"], row["condition"])
            for row in lab.osmperf_json("links", "--limit", 3)] == [
                (30, 30, "errors"), (2285, 0, "ok"), (200, 0, "ok")]
    assert conditions(lab, "--bad") == [("leaf2", 1, "errors")]


def test_of_two_hundred_hosts_that_reboot_only_the_one_bad_cable_alerts(lab: Lab) -> None:
    sim = lab.simulate(fat_tree(6, 1, 40))
    rebooting = range(41, 241)
    for n in rebooting:
        sim.set(f"host{n}", 1, xmit_data=10**12)
    sm = lab.opensm()
    sm.sweep()
    for boot in range(1, 6):
        for n in rebooting:
            sim.set(f"leaf{(n + 39) // 40}", (n - 1) % 40 + 1, link_downed=2 * boot)
            sim.set(f"host{n}", 1, xmit_data=0)
        for name in ("leaf1", "host1"):
            sim.set(name, 1, link_downed=2 * boot)
        sm.sweep()
    expect(lab, sm, CRITICAL, "link_flaps")
    assert logged(sm) == ["raised: link_unstable", "raised: link_flaps", "cleared: link_unstable"]
    assert conditions(lab, "--bad") == [("leaf1", 1, "flapping")]
    events = [event["event"] for event in lab.osmperf_json("events")]
    assert events.count("node_rebooted") == 5 * len(rebooting)


def test_a_host_that_is_off_has_no_rates_and_its_discards_are_no_fault(
        lab: Lab, sm: OpenSM, sim: Ibsim) -> None:
    sm.sweep()
    assert lab.osmperf_json("links", "host4")[0]["peer_xmit_bytes_per_second"] is not None
    sim.unlink("host4")
    sim.set("leaf2", 2, xmit_discards=1029)
    sm.resweep()
    sm.sweep()
    expect(lab, sm, OK)
    [row] = lab.osmperf_json("links", "--bad")
    assert (row["condition"], row["xmit_discards"]) == ("down", 1029)
    assert row["peer_xmit_bytes_per_second"] is row["peer_utilisation"] is None


def test_a_full_counter_that_we_may_not_clear(lab: Lab) -> None:
    lab.sim.set("leaf1", 3, symbol_err_cnt=65535, xmit_wait=2**32 - 1)
    sm = lab.opensm(settings={"hardware_clears": "never"})
    sm.sweep()
    sm.sweep()
    expect(lab, sm, WARNING, "counter_stuck")
    assert conditions(lab, "--bad") == [("spine1", 1, "stuck")]
    assert sm.port("leaf1", 3)["xmit_wait_per_second"] is None
    reload(sm, hardware_clears="master")
    sm.sweep()
    expect(lab, sm, OK)


def test_a_port_that_never_had_a_peer_comes_first(lab: Lab, sm: OpenSM, sim: Ibsim) -> None:
    sim.set("leaf1", 4, symbol_err_cnt=5000, link_downed=30)
    for _ in range(10):
        sm.sweep()
    expect(lab, sm, CRITICAL, "link_flaps", "symbol_err_cnt")
    assert lab.osmperf("links").stdout.splitlines()[1].split()[:2] == ["leaf1:4", "-"]
    assert "#1  leaf1:4 to -, flapping" in lab.osmperf("links", "--format", "dot").stdout


def test_a_new_adapter_ends_the_alerts_of_the_old_one(lab: Lab) -> None:
    fabric = fat_tree()
    fabric.cable(fabric.add("spare"), 1, "leaf2", 4)
    sim = lab.simulate(fabric)
    sim.unlink("spare")
    sm = lab.opensm()
    sm.sweep()
    sim.set("host4", 1, symbol_err_cnt=500)
    sim.set("leaf2", 2, rcv_constraint_err=120)
    sm.sweep()
    expect(lab, sm, CRITICAL, "rcv_constraint_err", "symbol_err_cnt")
    sim.unlink("host4")
    sim.link("spare", 1, "leaf2", 2)
    sm.resweep()
    sm.sweep()
    expect(lab, sm, OK)


def test_a_typo_in_the_settings_is_a_problem_of_the_manager(lab: Lab) -> None:
    sm = lab.opensm(settings={"alert_windw": "2h"})
    sm.sweep()
    expect(lab, sm, WARNING, "manager_problem")
    [problem] = alerts(lab)
    assert problem["description"].startswith("manager_problem : settings : ")
    assert problem["description"].endswith('unknown key "alert_windw"')
    assert problem["name"] is problem["port"] is None and problem["since_ms"]
    reload(sm)
    expect(lab, sm, OK)
    assert logged(sm) == ["raised: manager_problem", "cleared: manager_problem"]


def test_failing_saves_are_a_problem_of_the_manager(lab: Lab) -> None:
    folder = lab.directory / "late"
    sm = lab.opensm(settings={"state_file": folder / "state"})
    sm.sweep()
    expect(lab, sm, WARNING, "manager_problem")
    assert "manager_problem : state file : " in lab.osmperf("check", check=False).stdout
    folder.mkdir()
    sm.sweep()
    expect(lab, sm, OK)


def test_nothing_stays_recent_while_the_manager_is_disabled(lab: Lab) -> None:
    sm = lab.opensm(settings={"alert_window": "1s"})
    sm.sweep()
    lab.sim.set("leaf1", 3, symbol_err_cnt=1200)
    sm.sweep()
    sm.do("disable")
    wait_for(lambda: not alerts(lab), "the window to pass")
    assert logged(sm) == ["raised: symbol_err_cnt"]
    assert lab.osmperf("check", check=False).returncode == UNKNOWN
    [row] = lab.osmperf_json("links", "leaf1:3")
    assert (row["cable_errors"], row["cable_recent_errors"], row["peer_alerts"]) == (1200, 0, [])


def test_a_silenced_alert_is_shown_and_does_not_count(lab: Lab, sm: OpenSM, sim: Ibsim) -> None:
    lab.osmperf("silence", "leaf1:3", "--for", "ever", "--reason", "on order")
    sim.set("leaf1", 3, symbol_err_cnt=5000)
    sim.set("leaf2", 1, symbol_err_cnt=1)
    sm.sweep()
    expect(lab, sm, OK)
    heading, line = lab.osmperf("check").stdout.splitlines()
    assert heading.startswith("OK - 0 alerts, 1 silenced, ")
    assert line.startswith("SILENCED: symbol_err_cnt : ") and line.endswith("for ever : on order")
    assert logged(sm) == ["silenced: symbol_err_cnt"]
    assert "_port_silenced_alert{" in sm.dump("prometheus")
    assert [row["cable_silenced_alerts"] for row in lab.osmperf_json("links", "--bad")] == [
        [], ["symbol_err_cnt"]]
    assert "  symbol_err_cnt silenced for ever\n" in lab.osmperf("links").stdout
    lab.osmperf("unsilence", "leaf1:3")
    expect(lab, sm, CRITICAL, "symbol_err_cnt")
    sm.sweep()
    sm.sweep()
    assert logged(sm) == ["silenced: symbol_err_cnt", "raised: symbol_err_cnt"]


def test_a_pipe_gets_whole_names_and_shared_ones_have_their_guids(lab: Lab) -> None:
    fabric = fat_tree()
    long_name = "hpc-prod-gpu-r12-n002.cluster.example.org mlx5_1"
    first, second = fabric["leaf1"], fabric["leaf2"]
    fabric["host2"].name = long_name
    first.name = second.name = "SwitchIB Mellanox Technologies"
    lab.simulate(fabric)
    sm = lab.opensm()
    sm.sweep()
    for table in (lab.osmperf("links").stdout, lab.osmperf("ports").stdout, sm.do("links")):
        assert re.search(rf"{first.name} {first.guid:#018x}:2 +{long_name}:1 ", table)
        assert f"{second.name} {second.guid:#018x}:2 " in table


def test_diff_tells_of_swapped_cables_and_a_dead_link(lab: Lab, sm: OpenSM, sim: Ibsim) -> None:
    before = snapshot(lab, "before")
    for name in ("host2", "host3", "host4"):
        sim.unlink(name)
    sim.link("host3", 1, "leaf2", 2)
    sim.link("host4", 1, "leaf2", 1)
    sm.resweep()
    sm.sweep()
    after = snapshot(lab, "after")
    assert {(row["name"], row["port"]): row["change"]
            for row in lab.osmperf_json("diff", before, after) if row["change"] != "grew"} == {
        ("leaf2", 1): "recabled", ("leaf2", 2): "recabled", ("host3", 1): "recabled",
        ("host4", 1): "recabled", ("leaf1", 2): "down", ("host2", 1): "gone"}
    table = lab.osmperf("diff", before, after, "host3").stdout
    assert "was cabled to leaf2:1" in table and "leaf1" not in table


def test_alerts_on_every_port_give_a_screenful_and_a_picture_of_ten(lab: Lab) -> None:
    sim = lab.simulate(fat_tree(5, 2, 20))
    sm = lab.opensm()
    sm.sweep()
    for node in sim.fabric.nodes:
        for port in node.cables:
            sim.set(node, port, rcv_constraint_err=120)
    sm.sweep()
    lines = lab.osmperf("check", check=False).stdout.splitlines()
    assert len(lines) == 22 and lines[0].startswith("CRITICAL - 220 alerts")
    assert lines[-1].startswith("... and 200 more: 200 rcv_constraint_err.")
    assert len(lab.osmperf("check", "--limit", 0, check=False).stdout.splitlines()) == 221
    assert len(alerts(lab)) == 220
    assert lab.osmperf("links", "--limit", 10).stdout.endswith("100 more are not ok.\n")
    picture = lab.osmperf("links", "--format", "dot").stdout
    assert picture.count("penwidth=4") == 10 and "not marked: 100 more" in picture


def test_a_host_that_is_off_pages_nobody_and_is_not_itself_ok(
        lab: Lab, sm: OpenSM, sim: Ibsim) -> None:
    sm.sweep()
    sim.unlink("host2")
    sm.resweep()
    sm.sweep()
    expect(lab, sm, OK)
    alone = lab.osmperf("check", "host2", check=False)
    assert alone.returncode == UNKNOWN and "no cable is up there" in alone.stdout
    both = lab.osmperf("check", "host[1-2]", check=False)
    assert both.returncode == WARNING and "1 cable down at host2" in both.stdout

    sim.unlink("host3")
    reload(sm, alert_down_host_links=True)
    sm.resweep()
    sm.sweep()
    assert lab.osmperf("check", "host3", check=False).returncode == WARNING
