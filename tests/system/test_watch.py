# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""The watch between sweeps. Those are an hour apart, so whatever is found, the watch found."""

import re

import pytest

from tests.support.harness import Lab, OpenSM, holds_for, wait_for
from tests.support.harness.model import ALL_PORTS, MODERN, Model
from tests.support.harness.recorder import moment, recording

from .support import plain_master, reload, saved, wait_figure
from .tap import PORT_COUNTERS, Tap, tap_library

QUICK = {"watch_interval": "50ms"}
WATCHED = "MADs between sweeps"
ALERT = "alert raised: symbol_err_cnt"
SUM = 255


def watching(lab: Lab, role: str = "master") -> OpenSM:
    if role != "master":
        plain_master(lab)
    if role == "daemon":
        sm: OpenSM = lab.daemon(settings=QUICK)
    else:
        sm = lab.opensm(settings=QUICK, host="host3" if role == "standby" else "host1")
    settle(sm)
    return sm


def settle(sm: OpenSM) -> None:
    sm.sweep()
    wait_figure(sm, WATCHED)


def wait_total(sm: OpenSM, name: str, port: int, total: int) -> None:
    wait_for(lambda: int(sm.port(name, port)["symbol_err_cnt"]) == total, f"a total of {total}")


@pytest.mark.parametrize("role", ["master", "standby", "daemon"])
def test_errors_alert_with_no_sweep(lab: Lab, role: str) -> None:
    sm = watching(lab, role)
    sweeps = sm.status().number("sweeps done")
    lab.sim.set("leaf1", 3, symbol_err_cnt=200)
    lab.sim.set("host4", 1, symbol_err_cnt=300)
    sm.wait_log(ALERT, 2)
    assert sm.port("leaf1", 3)["symbol_err_cnt"] == 200
    assert sm.port("host4", 1)["symbol_err_cnt"] == 300
    assert sm.status().number("sweeps done") == sweeps
    assert lab.osmperf("--socket", sm.socket, "check", check=False).returncode == 2


def test_the_sum_of_a_modern_switch(lab: Lab) -> None:
    model = Model(lab.build, lab.directory / "model")
    model.capabilities(MODERN | ALL_PORTS)
    sm = lab.opensm(preload=[model.library], environment=model.environment, settings=QUICK)
    settle(sm)
    model.count(lab.sim.lid("leaf1"), 3, symbol_err_cnt=100000)
    sm.wait_log(ALERT)
    assert sm.port("leaf1", 3)["symbol_err_cnt"] == 100000


def test_a_quiet_fabric_gets_only_sums_and_the_hosts_turns(lab: Lab) -> None:
    sm = lab.opensm(preload=[tap_library(lab)], settings=QUICK)
    settle(sm)
    tap = Tap(sm)
    wait_figure(sm, WATCHED, 100)
    switches = {lab.sim.lid(name) for name in ("leaf1", "leaf2", "spine1")}
    hosts = {lab.sim.lid(f"host{number}") for number in range(1, 5)}
    assert {(mad.method, mad.attribute, mad.lid, mad.port) for mad in tap.mads()} == {
        ("get", PORT_COUNTERS, lid, SUM if lid in switches else 1) for lid in switches | hosts}


def test_a_cable_is_read_when_its_link_goes_down(lab: Lab) -> None:
    sm = lab.opensm(settings={"watch_interval": "1h"})
    sm.sweep()
    lab.sim.set("leaf2", 2, symbol_err_cnt=7)
    lab.sim.unlink("host4")
    wait_total(sm, "leaf2", 2, 7)


def test_counts_are_saved_before_the_watch_clears_them(lab: Lab) -> None:
    sm = watching(lab)
    lab.sim.set("leaf1", 3, symbol_err_cnt=60000)
    wait_for(lambda: lab.sim.perfquery("leaf1", 3)["symbol_err_cnt"] == 0, "the clear")
    sm.kill()
    assert saved(lab, sm.state_file) == 60000


def test_it_runs_only_while_on_and_enabled(lab: Lab) -> None:
    def is_still() -> bool:
        wait_for(lambda: not sm.status().number("outstanding queries/max"), "the last reply")
        sent = sm.status().number("MADs sent")
        return holds_for(lambda: sm.status().number("MADs sent") == sent, 0.5)

    sm = watching(lab)
    assert "watch_interval: 50ms -> off" in reload(sm, watch_interval="off")
    assert is_still()
    reload(sm, **QUICK)
    wait_figure(sm, WATCHED)
    sm.do("disable")
    assert is_still()


def test_it_waits_for_a_heavy_sweep(lab: Lab) -> None:
    sm = lab.opensm(options={"event_plugin_name": "osmperfmgr listener"}, console="off",
                    libraries=[lab.build.preload("listener")], settings=QUICK)
    settle(sm)
    (sm.directory / "locking-listener").touch()
    try:
        lab.sim.unlink("host4")
        sm.wait_log("listener: locked")
        wait_for(lambda: not sm.status().number("outstanding queries/max"), "the last reply")
        sent = sm.status().number(WATCHED)
        lab.sim.set("leaf1", 3, symbol_err_cnt=200)
        assert holds_for(lambda: sm.status().number(WATCHED) == sent, 0.5)
    finally:
        (sm.directory / "locking-listener").unlink()
    sm.wait_log(ALERT)


def test_other_plugins_and_dumps_get_it_all_at_the_next_sweep(lab: Lab) -> None:
    def told() -> list[int]:
        lines = sm.log_lines("listener: errors leaf1 .* port 3 after")
        return [int(re.split(r"after \d+s: ", line)[1].split()[0]) for line in lines]

    dump = lab.directory / "periodic"
    sm = lab.opensm(options={"event_plugin_name": "osmperfmgr listener"},
                    libraries=[lab.build.preload("listener")],
                    settings={**QUICK, "periodic_dump_file": dump})
    settle(sm)
    wait_for(dump.exists, "the dump")
    before = len(told())
    for total in (5, 12):
        lab.sim.set("leaf1", 3, symbol_err_cnt=total)
        wait_total(sm, "leaf1", 3, total)
    assert len(told()) == before
    assert not re.search('"symbol_err_cnt": ?[1-9]', dump.read_text())
    sm.sweep()
    assert told()[before:] == [12]
    lab.sim.set("leaf1", 3, symbol_err_cnt=15)
    wait_total(sm, "leaf1", 3, 15)
    sm.do("disable")
    wait_for(lambda: told()[before:] == [12, 3], "what was read since the last sweep")


def test_the_history_has_the_traffic_from_before_a_reading_between_sweeps(lab: Lab) -> None:
    sm = watching(lab)
    with recording(lab, sm) as recorder:
        since = moment()
        lab.sim.set("leaf1", 3, xmit_data=10**8)
        lab.sim.set("leaf1", 3, symbol_err_cnt=7)
        wait_total(sm, "leaf1", 3, 7)
        recorder.sweep(sm)
        [row] = recorder.rows("ports", "leaf1:3", "--since", since)
    assert row["recent_symbol_err_cnt"] == 7
    # 400 MB in at most a minute or two. What came after that reading is a few MADs.
    assert row["xmit_bytes_per_second"] > 3e6
