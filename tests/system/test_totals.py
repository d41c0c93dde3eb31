# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""Totals on the faults that ibsim can show."""

import pytest

from tests.support.harness import COUNTERS, Ibsim, Lab, OpenSM, fat_tree

from .support import count_and_clear, symbol_errors
from .tap import PORT_COUNTERS, Tap, tap_library

ERROR_BITS = dict(zip(COUNTERS, (16, 8, 8, 16, 16, 16, 16, 8, 8, 4, 4, 16, 32)))


def test_every_error_counter_agrees_with_perfquery(sm: OpenSM, sim: Ibsim) -> None:
    planted = dict(zip(ERROR_BITS, (11, 12, 13, 14, 15, 16, 17, 18, 19, 2, 3, 20, 21)))
    sim.set("leaf1", 3, **planted)
    row, hardware = sm.swept()["leaf1", 3], sim.perfquery("leaf1", 3)
    assert {name: row[name] for name in planted} == planted
    assert {name: hardware[name] for name in planted} == planted


def test_traffic_is_read_in_64_bits(sm: OpenSM, sim: Ibsim) -> None:
    planted = {name: 25 * 10**9 + n for n, name in enumerate(COUNTERS) if name not in ERROR_BITS}
    del planted["multicast_rcv_pkts"]  # ibsim always answers 0
    sim.set("leaf1", 2, **planted)
    row, hardware = sm.swept()["leaf1", 2], sim.perfquery("leaf1", 2, extended=True)
    for name, value in planted.items():  # the MADs themselves are traffic
        assert value <= row[name] <= hardware[name], name


def test_every_narrow_counter_is_cleared_before_it_fills(sm: OpenSM, sim: Ibsim) -> None:
    nearly_full = {name: 2**bits - 2 for name, bits in ERROR_BITS.items()}
    for rounds in (1, 2, 3):
        sim.set("leaf1", 3, **nearly_full)
        row, hardware = sm.swept()["leaf1", 3], sim.perfquery("leaf1", 3)
        for name, value in nearly_full.items():
            assert (row[name], hardware[name]) == (rounds * value, 0), name
    assert sm.port("leaf1", 3)["lower_bound"] == []


@pytest.mark.parametrize("state_file", [None, "off"])
def test_only_the_full_counter_is_cleared(lab: Lab, state_file: str | None) -> None:
    sm = lab.opensm(settings={"state_file": state_file}, preload=[tap_library(lab)])
    lab.sim.set("leaf1", 3, symbol_err_cnt=50000, link_downed=3)
    sm.sweep()
    lab.sim.set("leaf1", 3, symbol_err_cnt=10)
    row = sm.swept()["leaf1", 3]
    assert (row["symbol_err_cnt"], row["link_downed"]) == (50010, 3)
    assert lab.sim.perfquery("leaf1", 3)["link_downed"] == 3
    [clear] = Tap(sm, from_start=True).sets()
    assert clear[1:5] == (PORT_COUNTERS, lab.sim.lid("leaf1"), 3, 0)  # with no retries


def test_an_outside_clear_of_one_counter(sm: OpenSM, sim: Ibsim) -> None:
    sim.set("leaf1", 3, symbol_err_cnt=120, rcv_err=9)
    sm.sweep()
    sim.run("perfquery", "-R", sim.lid("leaf1"), 3, "0x1")
    row = sm.swept()["leaf1", 3]
    assert (row["symbol_err_cnt"], row["rcv_err"]) == (120, 9)
    assert sm.port("leaf1", 3)["lower_bound"] == ["symbol_err_cnt"]


def test_growth_after_an_outside_clear(sm: OpenSM, sim: Ibsim) -> None:
    sim.set("leaf1", 3, symbol_err_cnt=100)
    sm.sweep()
    sim.set("leaf1", 3, symbol_err_cnt=5)
    assert symbol_errors(sm) == 105


def test_sweeps_back_to_back(sm: OpenSM, sim: Ibsim) -> None:
    for rounds in range(1, 11):
        sim.set("leaf1", 3, symbol_err_cnt=50000)
        sm.console.send("perfmgr sweep\nperfmgr sweep\n")
        assert sm.console.answer() == sm.console.answer() == "sweep initiated...\n"
        assert symbol_errors(sm) == rounds * 50000


def test_a_stuck_counter_is_a_lower_bound(sm: OpenSM, sim: Ibsim) -> None:
    sim.set("leaf1", 3, symbol_err_cnt=65535, rcv_err=65534)
    assert symbol_errors(sm) == 65535
    assert sm.port("leaf1", 3)["lower_bound"] == ["symbol_err_cnt"]
    assert sm.status().number("lower bounds") == 1


def test_a_small_window_and_many_clears(lab: Lab) -> None:
    sim = lab.simulate(fat_tree(leaves=5, hosts=20))
    hosts = [node for node in sim.fabric.nodes if not node.is_switch]
    for host in hosts:
        sim.set(host, 1, symbol_err_cnt=60000)
    sm = lab.opensm(options={"perfmgr_max_outstanding_queries": 2})
    sm.sweep()
    for host in hosts:
        sim.set(host, 1, symbol_err_cnt=1)
    totals = sm.swept()
    assert {totals[host.guid, 1]["symbol_err_cnt"] for host in hosts} == {60001}
    assert sm.status().number("lower bounds") == 0


def test_hardware_clears_never(lab: Lab) -> None:
    sm = lab.opensm(settings={"hardware_clears": "never"}, preload=[tap_library(lab)])
    lab.sim.set("leaf1", 3, symbol_err_cnt=60000)
    assert symbol_errors(sm) == 60000
    sm.do("clear_counters")
    assert symbol_errors(sm) == 0
    assert lab.sim.perfquery("leaf1", 3)["symbol_err_cnt"] == 60000
    assert Tap(sm, from_start=True).sets() == []


def test_clear_counters_starts_the_totals_again(sm: OpenSM, sim: Ibsim) -> None:
    count_and_clear(sm)
    sim.set("leaf1", 3, symbol_err_cnt=100, rcv_err=65535)
    sm.sweep()
    assert sm.perfmgr("clear_counters") == ""
    assert {count for row in sm.counters().rows for count in row.counters.values()} == {0}
    sim.set("leaf1", 3, symbol_err_cnt=107)
    assert symbol_errors(sm) == 7
    assert sm.port("leaf1", 3)["lower_bound"] == []
    sm.restart()
    assert symbol_errors(sm) == 7
