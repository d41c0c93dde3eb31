# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""QP1 sends slowly or not at all, and loses nothing: requests wait in the kernel."""

from tests.support.harness import OpenSM
from tests.system.support import reload, symbol_errors

from .adapter import Faults
from .lab import KernelLab
from .slow_qp1 import RATE, asking_the_sa, start_large
from .support import (LINKED_PORTS, assert_fabric_is_not_blamed, figures, problems, settle,
                      sweep_until)


def test_a_slow_qp1_only_makes_the_sweep_longer(lab: KernelLab) -> None:
    sm = settle(start_large(lab))
    lab.sim.set("host450", 1, symbol_err_cnt=7)
    lab.adapter().suffer(Faults(qp1_rate=RATE))
    with asking_the_sa(lab) as answers:
        sm.sweep()
    assert figures(sm, "ports", "stale ports", "timeouts") == (930, 0, 0)
    assert answers and None not in answers
    assert sm.counters()["host450", 1]["symbol_err_cnt"] == 7
    assert_fabric_is_not_blamed(sm)


def test_on_a_slow_qp1_the_watch_finds_errors_and_the_sa_still_answers(lab: KernelLab) -> None:
    sm = settle(start_large(lab))
    sweeps = figures(sm, "sweeps done")
    lab.adapter().suffer(Faults(qp1_rate=RATE))
    with asking_the_sa(lab) as answers:
        reload(sm, watch_interval="1s")
        lab.sim.set("leaf15", 30, symbol_err_cnt=500)
        sm.wait_log("alert raised: symbol_err_cnt")
    assert answers and None not in answers
    assert figures(sm, "sweeps done") == sweeps
    assert figures(sm, "silent nodes", "timeouts") == (0, 0)


def test_a_stalled_qp1_is_our_problem_and_it_passes(lab: KernelLab, sm: OpenSM) -> None:
    lab.sim.set("leaf1", 3, symbol_err_cnt=7)
    lab.adapter().suffer(Faults(qp1_stalled=True))
    for _ in range(3):  # enough for a silent node's alert
        sm.sweep()
        assert_fabric_is_not_blamed(sm, "sweep")
        assert sm.status().number("stale ports") >= LINKED_PORTS
        assert len(problems(sm)) == 1
    assert lab.osmperf("check", check=False).returncode

    lab.adapter().heal()
    sweep_until(sm, lambda: figures(sm, "stale ports") == (0,), "every port to be read")
    assert symbol_errors(sm) == 7
    assert problems(sm) == []
    assert lab.osmperf("check").stdout.startswith("OK")
    assert_fabric_is_not_blamed(sm, "sweep")
