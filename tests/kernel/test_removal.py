# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""The plugin's adapter goes and returns. It has one of its own: opensm cannot bear losing its."""

import pytest

from tests.support.harness import OpenSM, wait_for
from tests.system.support import saved, symbol_errors

from .adapter import Adapter, Faults
from .lab import KernelLab
from .support import assert_fabric_is_not_blamed, figures, problems, start

# The adapter's port may become active only after the plugin has bound to it.
OWN_TROUBLE = ("binding", "local port")


@pytest.fixture
def adapter(lab: KernelLab) -> Adapter:
    return lab.adapter("host2")


@pytest.fixture
def sm(lab: KernelLab, adapter: Adapter) -> OpenSM:
    """It has counted 40 errors. No request of its times out while a test waits."""
    lab.sim.set("leaf1", 3, symbol_err_cnt=40)
    sm = start(lab, device=adapter.name, mad_timeout="60s")
    adapter.wait_active()
    assert symbol_errors(sm) == 40
    adapter.sent()
    return sm


def assert_absence_is_reported(lab: KernelLab, sm: OpenSM) -> None:
    wait_for(lambda: sm.status()["bound"] == "FALSE", "the status to say that it is not bound")
    assert [problem.split(":")[0] for problem in problems(sm)] == ["binding"]
    check = lab.osmperf("check", check=False)
    assert check.returncode and not check.stdout.startswith("OK")
    assert_fabric_is_not_blamed(sm, *OWN_TROUBLE)


def assert_first_sweep_works(lab: KernelLab, sm: OpenSM, adapter: Adapter) -> None:
    lab.sim.set("leaf1", 3, symbol_err_cnt=47)
    adapter.plug()
    lab.osmperf("sweep", "--wait")
    assert sm.counters()["leaf1", 3]["symbol_err_cnt"] == 47
    assert (sm.status()["bound"], problems(sm)) == ("TRUE", [])
    assert figures(sm, "stale ports", "lower bounds") == (0, 0)
    assert lab.osmperf("check").stdout.startswith("OK")
    assert_fabric_is_not_blamed(sm, *OWN_TROUBLE)


@pytest.mark.parametrize("faults", [Faults(lose_replies=100), Faults(qp1_stalled=True)],
                         ids=["awaiting replies", "in the send queue"])
def test_removal_in_mid_sweep_with_requests(lab: KernelLab, sm: OpenSM, adapter: Adapter,
                                            faults: Faults) -> None:
    adapter.suffer(faults)
    sm.do("sweep")
    wait_for(lambda: sm.status().number("outstanding queries/max"), "requests")
    adapter.unplug()
    assert_absence_is_reported(lab, sm)

    adapter.heal()
    lab.sim.set("leaf1", 3, symbol_err_cnt=47)
    adapter.plug()
    wait_for(lambda: sm.counters()["leaf1", 3]["symbol_err_cnt"] == 47, "a sweep, unasked")
    sm.sweep()
    assert figures(sm, "stale ports", "lower bounds") == (0, 0)
    assert problems(sm) == []
    assert_fabric_is_not_blamed(sm, *OWN_TROUBLE)


def test_removal_between_sweeps_is_reported_until_the_return(lab: KernelLab, sm: OpenSM,
                                                             adapter: Adapter) -> None:
    adapter.unplug()
    assert_absence_is_reported(lab, sm)
    assert lab.osmperf("sweep", "--wait", check=False).returncode
    assert_first_sweep_works(lab, sm, adapter)


def test_the_first_sweep_works_after_a_brief_removal(lab: KernelLab, sm: OpenSM,
                                                     adapter: Adapter) -> None:
    adapter.unplug()
    assert_first_sweep_works(lab, sm, adapter)


def test_opensm_ends_cleanly_while_the_adapter_is_gone(lab: KernelLab, sm: OpenSM,
                                                       adapter: Adapter) -> None:
    adapter.unplug()
    sm.stop()
    assert saved(lab, sm.state_file) == 40
