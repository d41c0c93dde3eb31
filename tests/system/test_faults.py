# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""Faults that ibsim cannot show, with the modelled PMAs under the real opensm."""

import time

import pytest

from tests.support.harness import Lab, OpenSM, holds_for, wait_for
from tests.support.harness.model import (
    ACTIVE, ARMED, DOWN, EVERY_NODE, GET, INIT, MODERN, PORT_COUNTERS, SET, Fault, Model)

from .support import symbol_errors, threads

# Only the faults that a test plans may time out, however loaded the machine is.
PATIENT = {"mad_timeout": "2s"}


@pytest.fixture
def model(lab: Lab) -> Model:
    return Model(lab.build, lab.directory / "model")


def start(lab: Lab, model: Model, **settings: object) -> OpenSM:
    sm = lab.opensm(preload=[model.library], environment=model.environment, settings=settings)
    sm.sweep()
    return sm


def is_exact(sm: OpenSM) -> bool:
    return sm.status().number("lower bounds") == 0


def test_our_clear_is_lost_twice(lab: Lab, model: Model) -> None:
    sm = start(lab, model)
    leaf = lab.sim.lid("leaf1")
    model.plan(leaf, Fault.LOST_REQUEST, SET, times=2)
    model.count(leaf, 3, symbol_err_cnt=60000)
    assert [symbol_errors(sm) for _ in range(4)] == [60000] * 4
    assert model.report().sets == 3
    assert is_exact(sm)


def test_our_clear_works_and_its_reply_is_lost(lab: Lab, model: Model) -> None:
    sm = start(lab, model)
    leaf = lab.sim.lid("leaf1")
    model.plan(leaf, Fault.LOST_REPLY, SET)
    model.count(leaf, 3, symbol_err_cnt=60000)
    assert symbol_errors(sm) == 60000
    model.count(leaf, 3, symbol_err_cnt=10)
    assert symbol_errors(sm) == 60010
    assert (model.report().sets, sm.status().number("timeouts")) == (1, 1)
    assert is_exact(sm)


@pytest.mark.parametrize("fault", ["BUSY", "SHORT_REPLY", "OTHER_ATTRIBUTE", "ERROR_STATUS"])
def test_a_bad_reply_is_counted_and_not_believed(lab: Lab, model: Model, fault: str) -> None:
    sm = start(lab, model, **PATIENT)
    host = lab.sim.lid("host4")
    model.count(host, 1, symbol_err_cnt=50)
    sm.sweep()
    model.plan(host, Fault[fault], GET, PORT_COUNTERS)
    assert [symbol_errors(sm, "host4", 1) for _ in range(2)] == [50, 50]
    assert sm.status().number("failures") == 1
    assert is_exact(sm)


def test_a_counter_that_will_not_clear(lab: Lab, model: Model) -> None:
    sm = start(lab, model, state_file="off", **PATIENT)
    leaf = lab.sim.lid("leaf1")
    model.never_clear(leaf, "symbol_err_cnt")
    model.count(leaf, 3, symbol_err_cnt=60000)
    for _ in range(100):
        sm.sweep()
    assert symbol_errors(sm) == 60000
    assert 2 <= model.report().sets <= 6
    assert len(sm.log_lines("does not clear")) == 1


def test_wide_error_counters_need_no_clear(lab: Lab, model: Model) -> None:
    model.capabilities(MODERN)
    sm = start(lab, model, **PATIENT)
    model.count(lab.sim.lid("leaf1"), 3, symbol_err_cnt=5 * 10**9)
    model.reset_report()
    for _ in range(10):
        assert symbol_errors(sm) == 5 * 10**9
    uncabled = 4  # each is read once in ten sweeps
    assert model.report()[:2] == (10 * lab.sim.fabric.linked_ports + uncabled, 0)
    assert is_exact(sm)


def test_a_redirect_is_followed_shown_and_forgotten(lab: Lab, model: Model) -> None:
    sm = start(lab, model, **PATIENT)
    host = lab.sim.lid("host4")
    assert "host4" not in sm.do("dump_redir")
    model.redirect(host, 0x77)
    model.count(host, 1, symbol_err_cnt=60000)
    assert symbol_errors(sm, "host4", 1) == 60000
    assert f"{host}->{host}  0xffff 0x77" in sm.do("dump_redir host4")
    sm.do("clear_redir host4")
    assert "host4" not in sm.do("dump_redir")
    model.redirect(host, 0)
    model.reset_report()
    assert symbol_errors(sm, "host4", 1) == 60000
    assert (model.report().redirected, sm.status().number("failures")) == (0, 0)


def test_no_node_gets_more_than_its_share_at_once(lab: Lab, model: Model) -> None:
    model.service_time(200)
    start(lab, model, max_outstanding_per_node=2, **PATIENT)
    assert model.report().most_at_one_node == 2


def test_a_reply_calls_for_a_clear_after_its_node_has_gone(lab: Lab, model: Model) -> None:
    sm = start(lab, model, state_file="off", mad_timeout="1500ms", mad_retries=0)
    host = lab.sim.lid("host4")
    model.count(host, 1, symbol_err_cnt=60000)
    model.service_time(1_400_000, host)
    model.reset_report()
    sm.do("sweep")
    wait_for(lambda: model.report().mads >= lab.sim.fabric.linked_ports, "the requests")
    lab.sim.unlink("host4")
    model.service_time(0, host)
    sm.resweep()
    sm.sweep()
    assert "host4" not in sm.counters().names
    lab.sim.relink("host4")
    sm.resweep()
    assert symbol_errors(sm, "host4", 1) == 60000


def test_requests_never_complete_and_the_sweep_ends(lab: Lab, model: Model) -> None:
    sm = start(lab, model, perfmgr_max_outstanding_queries=4, mad_timeout="10ms", mad_retries=0)
    model.plan(EVERY_NODE, Fault.NEVER_COMPLETES, times=10**6)
    sm.sweep()
    status = sm.status()
    assert status.number("timeouts") > 4
    assert status.number("stale ports") == lab.sim.fabric.linked_ports
    assert status.number("silent nodes") == 0
    assert "the local adapter is not sending" in status["problem"]


@pytest.mark.parametrize("ending", ["disable", "exit"])
def test_a_window_that_never_completes_holds_nothing_up(lab: Lab, model: Model,
                                                        ending: str) -> None:
    sm = start(lab, model, perfmgr_max_outstanding_queries=4, mad_timeout="60s")
    model.plan(EVERY_NODE, Fault.NEVER_COMPLETES, times=10**6)
    sm.do("sweep")
    wait_for(lambda: sm.status().number("outstanding queries/max") == 4, "a full window")
    if ending == "disable":
        sm.do("disable")
        wait_for(lambda: "osmperf-sweep" not in threads(sm).values(), "the sweep thread to end")
    sm.stop()
    assert sm.log_lines("osmperfmgr: unbound")


def test_the_device_goes_and_returns(lab: Lab, model: Model) -> None:
    sm = start(lab, model, perfmgr_sweep_time_s="10ms")
    model.count(lab.sim.lid("leaf1"), 3, symbol_err_cnt=60000)
    sm.sweep()
    model.reset_report()
    began = time.monotonic()
    model.unplug()
    sm.wait_log("lost the umad device")

    def is_calm() -> bool:
        report = model.report()
        return report.dead_calls < 200 and report.opens <= 2 + time.monotonic() - began

    assert holds_for(is_calm, 1.5)
    assert sm.perfmgr("sweep wait").startswith("Error:")
    model.count(lab.sim.lid("leaf1"), 3, symbol_err_cnt=7)
    model.unplug(False)
    sm.wait_log("osmperfmgr: bound to", 2)
    assert symbol_errors(sm) == 60007
    assert "problem" not in sm.status()


def test_an_idle_manager_notices_that_the_device_has_gone(lab: Lab, model: Model) -> None:
    sm = start(lab, model, **PATIENT)
    model.unplug()
    wait_for(lambda: sm.status()["bound"] == "FALSE", "the port to be unbound", 10)
    assert sm.status()["problem"].startswith("binding: ")
    assert "cannot bind" in sm.perfmgr("sweep wait")
    model.unplug(False)
    model.count(lab.sim.lid("leaf1"), 3, symbol_err_cnt=7)
    assert symbol_errors(sm) == 7


def test_the_device_goes_and_returns_between_two_sweeps(lab: Lab, model: Model) -> None:
    sm = start(lab, model, **PATIENT)
    for count in (1, 2, 3):
        model.count(lab.sim.lid("leaf1"), 3, symbol_err_cnt=1)
        model.unplug()
        model.unplug(False)
        assert symbol_errors(sm) == count
    assert sm.status().number("failures") == 0


@pytest.mark.parametrize("pkey", [0xffff, 0x7fff])
def test_the_next_sweep_follows_a_moved_pkey(lab: Lab, model: Model, pkey: int) -> None:
    sm = start(lab, model, mad_timeout="1s", mad_retries=0)
    model.local_port(pkeys=(0x8001, pkey))
    model.count(lab.sim.lid("leaf1"), 3, symbol_err_cnt=7)
    assert symbol_errors(sm) == 7
    assert sm.status().number("failures") == 0


@pytest.mark.parametrize("state, pkey, why", [
    (DOWN, 0xffff, "not active"), (INIT, 0xffff, "not active"), (ARMED, 0xffff, "not active"),
    (ACTIVE, 0x8001, "no P_Key")])
def test_an_unusable_local_port_is_not_blamed_on_the_nodes(lab: Lab, model: Model, state: int,
                                                           pkey: int, why: str) -> None:
    sm = start(lab, model, mad_timeout="1s", mad_retries=0)
    sweeps = sm.status().number("sweeps done")
    model.local_port(state, (pkey, 0))
    model.reset_report()
    for command in ("sweep wait", "sweep"):
        answer = sm.perfmgr(command)
        assert answer.startswith("Error:") and why in answer
    assert why in sm.status()["problem"]
    assert (model.report().mads, sm.status().number("silent nodes")) == (0, 0)
    model.local_port()
    wait_for(lambda: sm.status().number("sweeps done") > sweeps, "the sweep that was put off", 10)
    assert "problem" not in sm.status()


def test_trouble_that_comes_and_goes_does_not_flood_the_log(lab: Lab, model: Model) -> None:
    sm = start(lab, model, state_file="off", **PATIENT)
    for _ in range(40):
        sm.do("disable")
        sm.do("enable")
        sm.sweep()
    assert len(sm.log_lines("osmperfmgr: (bound to|unbound)")) == 20
    for _ in range(40):
        model.local_port(DOWN)
        assert "not active" in sm.perfmgr("sweep wait")
        model.local_port()
        sm.sweep()
    assert len(sm.log_lines("local port: .*(not active|working again)")) == 20
    assert len(sm.log_lines("changes too often")) == 2
