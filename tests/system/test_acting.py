# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""clear, forget, silence and unsilence, from the client and from opensm's console."""

import json
import re
import shlex
import time
from typing import Any, Callable

import pytest

from tests.support.harness import Lab, OpenSM, fat_tree, wait_for

from .support import count_and_clear, saved
from .test_roles import pair, wait_role

Act = Callable[[OpenSM, str], str]


@pytest.fixture(params=["client", "console"])
def act(request: pytest.FixtureRequest, lab: Lab) -> Act:
    """Runs a line. Returns its output, or its error after "Error: "."""
    def by_client(sm: OpenSM, line: str) -> str:
        result = lab.osmperf("--socket", sm.socket, *shlex.split(line), check=False)
        assert bool(result.returncode) == bool(result.stderr), result
        return result.stdout + result.stderr.replace("osmperf:", "Error:")

    ways: dict[str, Act] = {"client": by_client, "console": OpenSM.perfmgr}
    return ways[request.param]


def errors(sm: OpenSM) -> dict[tuple[str, int], int]:
    assert not any(port["lower_bound"] for port in sm.ports())
    return {(port["name"], port["port"]): port["symbol_err_cnt"] for port in sm.ports()
            if port["symbol_err_cnt"]}


def silences(lab: Lab, *source: object) -> list[tuple[Any, ...]]:
    return sorted((row["name"], row["port"], row["alert"], row["reason"])
                  for row in lab.osmperf_json(*source, "silence"))


def alerts(lab: Lab, *source: object) -> list[tuple[str, str]]:
    rows = json.loads(lab.osmperf(*source, "check", "--format", "json", check=False).stdout)
    return sorted((row["alert"], row["name"]) for row in rows)


def peers(lab: Lab, sm: OpenSM) -> set[str]:
    return {link[end] for link in lab.osmperf_json("--socket", sm.socket, "links")
            for end in ("name", "peer_name")}


def unlink(sm: OpenSM, name: str, port: int | None = None) -> None:
    sm.sim.unlink(name, port)
    sm.resweep()
    sm.sweep()


def test_clear_zeroes_both_ends_of_one_cable_for_good(lab: Lab, sm: OpenSM, act: Act) -> None:
    count_and_clear(sm, "leaf2", 1)
    lab.sim.set("host3", 1, symbol_err_cnt=300)
    lab.sim.set("leaf2", 2, symbol_err_cnt=7)
    sm.sweep()
    assert act(sm, "clear leaf2:1") == "cleared 1 cable (2 ports)\n"
    assert (errors(sm), alerts(lab)) == ({("leaf2", 2): 7}, [])

    wait_for(lambda: saved(lab, sm.state_file) == 7, "the clear to be saved")
    sm.kill()
    lab.sim.set("host3", 1, symbol_err_cnt=304)
    sm.start()
    sm.sweep()
    assert (errors(sm), alerts(lab)) == ({("leaf2", 2): 7, ("host3", 1): 4}, [])


def test_errors_that_no_sweep_has_read_are_cleared_too(lab: Lab, sm: OpenSM, act: Act) -> None:
    lab.sim.set("leaf2", 1, symbol_err_cnt=500)
    act(sm, "clear leaf2:1")
    sm.sweep()
    assert (errors(sm), alerts(lab)) == ({}, [])

    sm.do("disable")
    assert "will still count: the performance manager is disabled" in act(sm, "clear leaf2:1")


def test_a_refused_command_changes_nothing(lab: Lab, sm: OpenSM, act: Act) -> None:
    lab.sim.set("leaf1", 2, symbol_err_cnt=7)
    unlink(sm, "host4")
    sm.do("silence host1 --for ever")
    lab.sim.set("leaf1", 2, symbol_err_cnt=8)
    for pattern, cause in (("host[5-9]", "not found"), ("leaf1:9", "not a valid port"),
                           ("host[1-999999]", "more than 262144 names"),
                           ("host[4-1]", "runs backwards"), ('""', "name a node or a port")):
        for line in "clear {}", "forget {}", "silence {} --for 1h", "unsilence {}":
            answer = act(sm, line.format(pattern))
            assert answer.startswith("Error: ") and cause in answer, line.format(pattern)
    for line, cause in (("silence host2", "--for"), ("silence host2 --for 2", "--for takes"),
                        ("silence host2 --for 1h --alert typo", 'no alert "typo"'),
                        (f"silence host2 --for 1h --reason {'x' * 201}", "longer than 200"),
                        ("forget host2", "nothing to forget")):
        answer = act(sm, line)
        assert answer.startswith("Error: ") and cause in answer, line
    assert errors(sm) == {("leaf1", 2): 7} and "host4" in peers(lab, sm)
    assert silences(lab) == [("host1", None, None, None)]


def test_silences_are_set_listed_kept_and_ended(lab: Lab, sm: OpenSM, act: Act) -> None:
    reason = 'ticket "7"; --for\\ c\u00e2ble'
    began_ms = time.time() * 1000
    assert act(sm, f"silence host[3-4],login1 --for 2h --reason '{reason}'") == (
        'set 2 silences on 2 cables, for 2h\nnothing matches "login1"\n')
    act(sm, "silence leaf1:3 --for ever --alert degraded_link")
    sm.restart()
    sm.sweep()
    assert silences(lab) == [("host3", None, None, reason), ("host4", None, None, reason),
                             ("leaf1", 3, "degraded_link", None)]
    ends = {row["name"]: row["until_ms"] for row in lab.osmperf_json("silence")}
    assert ends["leaf1"] is None
    assert began_ms <= ends["host3"] - 7_200_000 <= time.time() * 1000 + 1000
    assert [line.split()[0] for line in act(sm, "silence").splitlines()] == [
        "SILENCED", "host3", "host4", "leaf1:3"]

    assert act(sm, "unsilence spine1:1") == "ended 1 silence\n"
    assert act(sm, "unsilence leaf2") == "ended 2 silences\n"
    sm.stop()
    assert lab.osmperf("--file", sm.state_file, "silence").stdout == "No silences.\n"


def test_a_forgotten_switch_takes_its_hosts_and_stays_forgotten(lab: Lab, sm: OpenSM,
                                                                act: Act) -> None:
    unlink(sm, "leaf2")
    assert act(sm, "forget leaf2") == "forgot 3 nodes and 3 cables\n"
    for step in sm.sweep, sm.restart, sm.sweep:
        step()
        assert (peers(lab, sm), alerts(lab)) == ({"spine1", "leaf1", "host1", "host2"}, [])

    lab.sim.relink("leaf2")
    sm.resweep()
    sm.sweep()
    assert len(peers(lab, sm)) == 7


def test_the_next_master_knows_what_the_last_was_told(lab: Lab) -> None:
    first, second = pair(lab)
    lab.sim.set("leaf2", 1, symbol_err_cnt=300)
    lab.sim.set("leaf1", 1, symbol_err_cnt=7)
    unlink(first, "host2")
    second.sweep()
    second.do("silence host4 --for ever")
    for line in "clear host3", "forget host2", "silence leaf1:3 --for 1h --reason 2x":
        first.do(line)
    wait_for(lambda: silences(lab, "--file", first.state_file), "the commands to be saved")
    first.kill()
    lab.sim.set("leaf2", 1, symbol_err_cnt=304)
    wait_role(second, "master")
    second.sweep()
    assert errors(second) == {("leaf1", 1): 7, ("leaf2", 1): 4}
    assert "host2" not in peers(lab, second) and alerts(lab) == []
    assert silences(lab) == [("host4", None, None, None), ("leaf1", 3, None, "2x")]

    second.do("unsilence leaf1:3")
    second.stop()
    first.start()
    first.sweep()
    assert silences(lab) == [("host4", None, None, None)]
    assert errors(first) == {("leaf1", 1): 7, ("leaf2", 1): 4}


def check(lab: Lab) -> str:
    return lab.osmperf("check", check=False).stdout


def test_a_replaced_cable_is_ok_at_once_and_tells_since_when(lab: Lab, sm: OpenSM,
                                                             act: Act) -> None:
    lab.sim.set("leaf2", 1, symbol_err_cnt=5000, xmit_data=10**12)
    lab.sim.set("host3", 1, rcv_err=900)
    sm.sweep()
    assert check(lab).startswith("CRITICAL")
    began_ms = int(time.time() * 1000)
    act(sm, "clear leaf2:1")
    [link] = lab.osmperf_json("links", "leaf2:1")
    assert check(lab).startswith("OK")
    assert (link["condition"], link["symbol_err_cnt"], link["peer_rcv_err"]) == ("ok", 0, 0)
    assert began_ms <= link["since_ms"] <= time.time() * 1000

    lab.sim.set("leaf2", 1, xmit_data=10**12 + 10**9)
    sm.sweep()
    since = time.strftime("%F %T", time.localtime(link["since_ms"] // 1000))
    assert re.search(f"cleared {since}.*4.00GB carried", lab.osmperf("links", "host3").stdout)


def test_a_mute_device_a_narrow_link_and_a_rack_can_each_be_silenced(lab: Lab, act: Act) -> None:
    fabric = fat_tree(leaves=3)
    fabric.cable("leaf2", 3, "spine1", 2, "2xEDR")
    sim = lab.simulate(fabric)
    sm = lab.opensm()
    sm.sweep()
    sim.silence("host2")
    unlink(sm, "leaf3")
    wait_for(lambda: sm.do("sweep wait") and len(alerts(lab)) == 3, "three alerts")
    for line, verdict in (("host2 --for ever --alert silent_node", "CRITICAL"),
                          ("host[5-6],leaf3 --for 4h --reason reinstall", "WARNING"),
                          ("spine1:2 --for ever --alert degraded_link", "OK")):
        act(sm, f"silence {line}")
        assert check(lab).startswith(verdict), line
    assert check(lab).count("\nSILENCED: ") == 3
    assert [row["silenced"] for row in lab.osmperf_json("check")] == [True] * 3

    sim.set("leaf2", 3, symbol_err_cnt=500)
    sm.sweep()
    assert check(lab).startswith("CRITICAL - 1 alert, 3 silenced")


def test_a_silence_runs_out_with_no_sweep(lab: Lab, sm: OpenSM) -> None:
    lab.sim.set("leaf2", 1, symbol_err_cnt=500)
    sm.sweep()
    sm.do("silence host3 --for 1h")
    assert check(lab).startswith("OK")
    sm.do("silence host3 --for 1s")
    wait_for(lambda: check(lab).startswith("CRITICAL"), "the silence to end")
    assert silences(lab) == []


@pytest.mark.parametrize("line", ["forget leaf3", "clear_inactive"])
def test_the_next_master_does_not_miss_a_forgotten_switch(lab: Lab, line: str) -> None:
    lab.simulate(fat_tree(leaves=3, spines=2))
    first, second = pair(lab)
    lab.sim.unlink("leaf2", 4)
    unlink(first, "leaf3")
    first.do(line)
    expected = alerts(lab, "--socket", first.socket)
    assert [alert for alert, _ in expected] == ["link_down"] * (line != "clear_inactive")
    first.stop()
    wait_role(second, "master")
    second.sweep()
    assert alerts(lab) == expected and "host5" not in peers(lab, second)


def test_check_names_a_host_that_it_could_not_judge(lab: Lab, sm: OpenSM) -> None:
    result = lab.osmperf("check", "host1,hots2")
    assert result.stdout.startswith("OK - ")
    assert result.stderr == 'osmperf: nothing matches "hots2"\n'
    assert lab.osmperf("check", "host[1-2]").stderr == ""
