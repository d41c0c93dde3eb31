# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""The journal: what reaches it, how it lasts, and how it is listed."""

import time
from pathlib import Path
from typing import Any

import pytest

from tests.support.harness import Ibsim, Lab, OpenSM, fat_tree, wait_for
from tests.support.harness.recorder import moment, recording

from .disk import Disk
from .follower import spoil, told
from .support import reload

SAMPLE = Path(__file__).parents[1] / "unit/health/version-1.events"
RAISED, CLEARED, GAP = "alert_raised", "alert_cleared", ("gap", None)


def journal_of(sm: OpenSM) -> Path:
    return sm.state_file.with_suffix(".events")


def news(lab: Lab) -> list[dict[str, Any]]:
    """The events since the last call."""
    return lab.osmperf_json("events", "--cursor-file", "cursor")


def test_a_healthy_fabric_has_no_events(lab: Lab, sm: OpenSM) -> None:
    assert news(lab) == []
    sm.restart()
    sm.sweep()
    assert news(lab) == []


def test_an_alert_is_told_with_both_ends(lab: Lab, sm: OpenSM, sim: Ibsim) -> None:
    began = time.time()
    spoil(sm, "host4")
    [event] = lab.osmperf_json("events")
    assert began - 1.5 < event.pop("time_ms") / 1000 < time.time() + 1.5
    description = event.pop("description")
    assert description.startswith('symbol_err_cnt : 120 in 1h : node "host4"')
    assert event.pop("seq") < 2**53 and event == {
        "event": RAISED, "alert": "symbol_err_cnt", "severity": "critical", "silenced": False,
        "value": 120, "name": "host4", "guid": f"{sim.fabric['host4'].guid:#018x}", "port": 1,
        "node_type": "ca", "peer_name": "leaf2", "peer_guid": f"{sim.fabric['leaf2'].guid:#018x}",
        "peer_port": 2, "peer_node_type": "switch"}
    table = lab.osmperf("events").stdout
    assert table.splitlines()[1].endswith(description) and sm.do("events") == table
    spoil(sm, "host2")
    assert "host4" not in sm.do("events 1") and "host2" in sm.do("events 1")
    csv = lab.osmperf("events", "--format", "csv", "--fields", "name,peer_port").stdout
    assert csv.split() == ["name,peer_port", "host4,2", "host2,2"]


def test_links_that_go_and_come_are_told_once(lab: Lab, sm: OpenSM, sim: Ibsim) -> None:
    for change, event in (sim.unlink, "link_down"), (sim.relink, "link_up"):
        change("host4")
        sm.resweep()
        sm.sweep()
        assert [(e["event"], e["name"], e["port"], e["peer_name"]) for e in news(lab)] == [
            (event, "leaf2", 2, "host4")]


def test_a_lost_switch_is_told_until_it_is_forgotten(lab: Lab, sm: OpenSM, sim: Ibsim) -> None:
    sim.unlink("leaf2")
    sm.resweep()
    sm.sweep()
    [alert] = (event for event in news(lab) if event["alert"])
    assert (alert["event"], alert["alert"], alert["name"]) == (RAISED, "switch_lost", "leaf2")
    assert "host[3-4]" in alert["description"] and alert["value"] == 2
    lab.osmperf("forget", "leaf2")
    assert sorted(event["event"] for event in news(lab)) == [CLEARED] + ["forgotten"] * 3


def test_a_reboot_is_an_event(lab: Lab, sm: OpenSM, sim: Ibsim) -> None:
    sim.set("host4", 1, xmit_data=10**12, rcv_data=10**12, xmit_pkts=10**9, rcv_pkts=10**9)
    sm.sweep()
    sim.set("host4", 1, xmit_data=0, rcv_data=0, xmit_pkts=0, rcv_pkts=0)
    sim.set("leaf2", 2, link_downed=2)
    sm.sweep()
    sm.sweep()
    assert told(news(lab)) == [("node_rebooted", "host4")]


def test_a_replaced_adapter_is_an_event(lab: Lab) -> None:
    fabric = fat_tree()
    fabric.cable(fabric.add("spare"), 1, "leaf1", 4)
    sim = lab.simulate(fabric)
    sim.unlink("spare")
    sm = lab.opensm()
    sm.sweep()
    sim.unlink("host4")
    sim.link("spare", 1, "leaf2", 2)
    sm.resweep()
    sm.sweep()
    assert told(news(lab)).count(("node_replaced", "host4")) == 1


def test_clears_are_told(lab: Lab, sm: OpenSM) -> None:
    spoil(sm, "host4")
    news(lab)
    lab.osmperf("clear", "host4")
    assert told(news(lab)) == [(CLEARED, "host4"), ("counters_cleared", "leaf2")]
    sm.do("disable")
    sm.do("clear_counters")
    assert told(news(lab)) == [("counters_cleared", None)]
    wait_for(lambda: "the whole fabric" in journal_of(sm).read_text(), "the event in the file")


def test_an_order_for_a_switch_is_told_for_its_cables_alone(lab: Lab, sm: OpenSM) -> None:
    lab.osmperf("clear", "leaf2")
    assert sorted((event["name"], event["peer_name"]) for event in news(lab)) == [
        ("leaf2", "host3"), ("leaf2", "host4"), ("spine1", "leaf2")]
    lab.osmperf("clear", "leaf2:5")
    assert [(event["name"], event["port"]) for event in news(lab)] == [("leaf2", 5)]


def test_an_order_for_very_many_cables_is_one_event(lab: Lab) -> None:
    lab.simulate(fat_tree(leaves=32, spines=32, hosts=1, spare=0))
    lab.opensm().sweep()
    lab.osmperf("clear", "leaf*")
    assert [(event["name"], event["description"]) for event in news(lab)] == [(None, "leaf*")]


def test_an_alert_is_raised_again_when_its_silence_is_lifted(lab: Lab, sm: OpenSM) -> None:
    lab.osmperf("silence", "host4:1", "--for", "2h", "--reason", "new cable")
    spoil(sm, "host4")
    silence, alert = news(lab)
    assert silence["event"] == "silenced"
    assert silence["description"].startswith('every alert : for 2h, new cable : node "leaf2"')
    assert (alert["event"], alert["silenced"]) == (RAISED, True)
    lab.osmperf("unsilence", "host4:1")
    assert [(e["event"], e["silenced"]) for e in news(lab)] == [
        ("unsilenced", False), (RAISED, False)]
    lab.osmperf("unsilence", "host4:1")
    sm.sweep()
    assert news(lab) == []


def test_a_silence_that_runs_out_while_opensm_is_stopped(lab: Lab, sm: OpenSM) -> None:
    spoil(sm, "host4")
    lab.osmperf("silence", "host4", "--for", "1s", "--alert", "symbol_err_cnt")
    sm.restart()
    sm.sweep()
    wait_for(lambda: not lab.osmperf_json("silence"), "the silence to end")
    sm.sweep()
    sm.sweep()
    assert [(e["event"], e["alert"], e["silenced"]) for e in news(lab)] == [
        (event, "symbol_err_cnt", False) for event in (RAISED, "silenced", RAISED)]


@pytest.mark.parametrize("restart", [False, True])
def test_the_managers_own_problem_is_raised_and_cleared(lab: Lab, restart: bool) -> None:
    sm = lab.opensm(settings={"alert_windw": "1h"})
    [event] = wait_for(lambda: news(lab), "the alert")
    assert (event["event"], event["alert"], event["name"]) == (RAISED, "manager_problem", None)
    assert "settings" in event["description"]
    sm.write_settings({})
    sm.restart() if restart else reload(sm)
    assert told(wait_for(lambda: news(lab), "the all-clear")) == [(CLEARED, None)]


def test_the_journal_outlives_a_restart_and_is_read_without_opensm(lab: Lab, sm: OpenSM) -> None:
    spoil(sm, "host4")
    [first] = lab.osmperf_json("events")
    sm.stop()
    for file in sm.state_file, journal_of(sm):
        assert lab.osmperf_json("events", "--file", file) == [first]
    sm.start()
    sm.sweep()
    spoil(sm, "host2")
    same, second = lab.osmperf_json("events")
    assert same == first and (second["name"], second["seq"]) == ("host2", first["seq"] + 1)


def test_a_kill_keeps_the_events_and_adds_a_gap(lab: Lab, sm: OpenSM) -> None:
    assert news(lab) == []
    spoil(sm, "host4")
    wait_for(lambda: "host4" in journal_of(sm).read_text(), "the event in the file")
    sm.kill()
    sm.start()
    assert told(news(lab))[:2] == [(RAISED, "host4"), GAP]


@pytest.mark.parametrize("fate", ["deleted", "garbled", "restored", "off"])
def test_a_journal_that_was_lost_is_a_gap(lab: Lab, sm: OpenSM, fate: str) -> None:
    sm.stop()
    backup = journal_of(sm).read_bytes()
    sm.start()
    sm.sweep()
    spoil(sm, "host4")
    assert len(news(lab)) == 1
    spoil(sm, "host3")
    sm.stop()
    journal_of(sm).unlink()
    if fate == "off":
        sm.write_settings({"state_file": "off"})
    elif fate != "deleted":
        journal_of(sm).write_bytes(backup if fate == "restored" else b"\0junk")
    sm.start()
    sm.sweep()
    spoil(sm, "host2")
    events = told(news(lab))
    assert events[0] == GAP and events.count(GAP) == 1 and (RAISED, "host2") in events
    assert news(lab) == []
    if fate == "garbled":
        assert Path(f"{journal_of(sm)}.bad1").read_bytes() == b"\0junk"


def test_a_file_that_is_deleted_under_the_manager_is_written_again(lab: Lab, sm: OpenSM) -> None:
    spoil(sm, "host4")
    wait_for(lambda: "host4" in journal_of(sm).read_text(), "the event in the file")
    journal_of(sm).unlink()
    sm.restart()
    assert told(news(lab)) == [(RAISED, "host4")]


def test_a_flood_is_bounded_and_spares_the_rare_event(lab: Lab) -> None:
    lab.simulate(fat_tree(leaves=28, spines=28, hosts=1, spare=0))
    sm = lab.opensm(console="off")
    sm.sweep()
    spoil(sm, "host4")
    news(lab)
    for _ in range(100):  # 11 MB
        sm.do("clear leaf*")
    assert told(news(lab)).count(GAP) == 1
    sm.stop()
    assert journal_of(sm).stat().st_size < 9 << 20
    assert told(lab.osmperf_json("events", "--file", sm.state_file, "host4"))[:2] == [
        (RAISED, "host4"), (CLEARED, "host4")]


@pytest.mark.parametrize("fault", ["full", "slow"])
def test_a_failing_disk_delays_no_event_and_loses_none(lab: Lab, fault: str) -> None:
    disk = Disk(lab)
    disk.spoil(fault)
    sm = lab.opensm(settings={"state_file": disk.folder / "state"}, preload=[disk.library])
    sm.sweep()
    spoil(sm, "host4")
    assert (RAISED, "host4") in told(news(lab))
    if fault == "full":
        # Both files have one cause, and whichever fails first is logged.
        sm.wait_log("No space left")
    disk.mend()
    sm.sweep()
    sm.restart()
    events = told(lab.osmperf_json("events"))
    assert (RAISED, "host4") in events and GAP not in events


def test_a_manager_that_was_never_enabled_opens_no_journal(lab: Lab) -> None:
    sm = lab.opensm(options={"perfmgr": False})
    assert "first enabled" in lab.osmperf("events").stderr
    sm.restart()
    assert not journal_of(sm).exists()
    assert "until opensm restarts" in lab.osmperf("enable").stdout


def test_a_pattern_chooses_either_end(lab: Lab, sm: OpenSM, sim: Ibsim) -> None:
    for host in "host2", "host3", "host4":
        spoil(sm, host)
    for pattern, hosts in [("host[2-3]", "23"), ("leaf2", "34"), ("leaf2:2", "4"), ("spine1", ""),
                           (sim.lid("host3"), "3"), (hex(sim.fabric["host2"].port_guid()), "2")]:
        assert told(lab.osmperf_json("events", pattern)) == [(RAISED, f"host{n}") for n in hosts]
    result = lab.osmperf("events", "hots4", "--follow", "--cursor-file", "cursor", check=False)
    assert (result.returncode, result.stderr) == (1, "osmperf: Node hots4 not found\n")
    assert not (lab.directory / "cursor").exists()

    sim.unlink("host4")
    sm.resweep()
    sm.sweep()
    sm.do("clear_inactive")
    assert (RAISED, "host4") in told(lab.osmperf_json("events", "host4"))


def test_the_record_answers_for_a_span_with_no_manager(lab: Lab, sm: OpenSM) -> None:
    with recording(lab, sm) as recorder:
        spoil(sm, "host2")
        between = recorder.sweep(sm)
        spoil(sm, "host3")
        recorder.catch_up(sm)
    first, second = lab.osmperf_json("events")
    assert recorder.ask("events", "hots2", check=False).stderr.endswith("Node hots2 not found\n")
    sm.stop()
    assert recorder.rows("events") == [first, second]
    assert recorder.rows("events", "--since", between) == [second]
    assert recorder.rows("events", "--until", between) == [first]
    assert recorder.rows("events", "leaf1") == [first]


def test_the_record_knows_its_own_nodes_and_a_slip_runs_no_hook(lab: Lab, sm: OpenSM) -> None:
    lid = lab.sim.lid("host2")
    with recording(lab, sm) as recorder:
        spoil(sm, "host2")
        recorder.sweep(sm)
        lab.osmperf("clear")
        recorder.sweep(sm)
    for _ in "with the manager", "without":
        for output in ("--format", "json"), ("--exec", "echo ran"):
            result = recorder.ask("events", "hots2", *output, check=False)
            assert (result.returncode, result.stdout) == (1, "") and "not found" in result.stderr
        assert told(recorder.rows("events", lid))[0] == (RAISED, "host2")
        assert told(recorder.rows("events", "host3")) == [("counters_cleared", None)]
        if sm.socket.exists():
            sm.stop()


def test_the_journal_adds_what_the_usual_record_lacks(lab: Lab, sm: OpenSM,
                                                      monkeypatch: pytest.MonkeyPatch) -> None:
    with recording(lab, sm) as recorder:
        spoil(sm, "host2")
        recorder.catch_up(sm)
    stopped = moment()
    spoil(sm, "host3")
    first, second = lab.osmperf_json("events")
    monkeypatch.setenv("OSMPERFMGR_HISTORY", str(recorder.file))
    assert lab.osmperf_json("events", "--since", "1h") == [first, second]
    assert lab.osmperf_json("events", "--since", stopped) == [second]
    sm.stop()
    assert lab.osmperf_json("events", "--since", "1h") == [first]


@pytest.mark.parametrize("arguments, expected", [
    (["node07", "--until", "@1798160460"], [RAISED, "silenced"]),
    (["--since", "@1798160520", "--until", "@1798160580"], ["link_down", CLEARED, "gap"]),
    (["--since", "@1798160581"], ["gap", "counters_cleared"]),
    (["node08"], ["gap", "counters_cleared"]),
])
def test_a_span_of_a_saved_journal(lab: Lab, arguments: list[str], expected: list[str]) -> None:
    events = lab.osmperf_json("events", "--file", SAMPLE, *arguments)
    assert [event["event"] for event in events] == expected


@pytest.mark.parametrize("arguments, complaint", [
    (["--since", "yesterday"], "is not a time like"),
    (["--since", "1h", "--until", "2h"], "--until is before --since"),
    (["--follow"], "needs a running manager"),
    (["--exec", ""], "needs a command"),
    (["--exec", "true", "--exec-timeout", "0"], "--exec-timeout takes a time"),
    (["--format", "json", "--fields", "nmae"], "nmae"),
    (["node[9-1]"], "9-1"),
    (["--cursor-file", "no/folder"], "cannot write no/folder"),
])
def test_a_slip_is_named(lab: Lab, arguments: list[str], complaint: str) -> None:
    result = lab.osmperf("events", "--file", SAMPLE, *arguments, check=False)
    assert result.returncode and complaint in result.stderr and not result.stdout
