# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""The kernel's timeouts and retries."""

import pytest

from tests.support.harness import OpenSM
from tests.support.harness.model import GET, PORT_COUNTERS, SET
from tests.system.support import symbol_errors

from .adapter import Faults
from .lab import KernelLab
from .support import figures, start, sweep_until


@pytest.mark.parametrize("settings, times", [({}, 4), ({"mad_retries": 0}, 1)],
                         ids=["four times", "once with no retries"])
def test_a_lost_get_goes_out(lab: KernelLab, settings: dict[str, int], times: int) -> None:
    sm = start(lab, **settings)
    host = lab.sim.lid("host4")
    lab.adapter().suffer(Faults(only_lid=host, lose_gets=100))
    lab.adapter().sent()
    sm.sweep()
    tries = [mad for mad in lab.adapter().sent() if mad.lid == host]
    assert tries == [tries[0]._replace(method=GET, attribute=PORT_COUNTERS)] * times
    assert figures(sm, "timeouts", "stale ports", "active alerts") == (1, 1, 0)


def test_a_lost_set_goes_out_once(lab: KernelLab, sm: OpenSM) -> None:
    lab.sim.set("leaf1", 3, symbol_err_cnt=60000)
    lab.adapter().suffer(Faults(lose_sets=100))
    assert symbol_errors(sm) == 60000
    assert [(mad.lid, mad.port) for mad in lab.adapter().sent() if mad.method == SET] == [
        (lab.sim.lid("leaf1"), 3)]
    assert figures(sm, "clears sent", "timeouts") == (1, 1)
    assert lab.sim.perfquery("leaf1", 3)["symbol_err_cnt"] == 60000

    lab.adapter().heal()
    assert symbol_errors(sm) == 60000
    assert lab.sim.perfquery("leaf1", 3)["symbol_err_cnt"] == 0
    assert figures(sm, "clears sent", "lower bounds") == (2, 0)


def test_a_node_that_never_answers_is_called_silent(lab: KernelLab) -> None:
    sm = start(lab, mad_timeout="50ms")
    lab.adapter().suffer(Faults(only_lid=lab.sim.lid("host4"), lose_gets=100))
    sweep_until(sm, lambda: sm.log_lines("alert raised"), "an alert")
    [alert] = sm.log_lines("alert raised")
    assert "silent_node" in alert and 'node "host4"' in alert
    assert figures(sm, "silent nodes", "stale ports") == (1, 1)
