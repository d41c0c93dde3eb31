# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""Off the master, a discovery loses SMPs while every link stays up."""

import pytest

from tests.support.harness import OpenSM, wait_for
from tests.system.support import plain_master, wait_figure

from .adapter import Faults
from .lab import KernelLab
from .support import assert_fabric_is_not_blamed, figures, problems, start_beside, sweep_until

PORT_INFO = 0x15

# From host3, leaf1 is three hops away, and its hosts are four.
LOSSES = {
    "two hosts": Faults(lose_smps_from_hop=4),
    "a switch": Faults(lose_smps_from_hop=3),
    "the ports of two hosts": Faults(lose_smps_from_hop=4, only_smp_attribute=PORT_INFO),
}


@pytest.fixture
def sm(lab: KernelLab) -> OpenSM:
    """Inactive, since a standby that loses its SMPs to the master takes over."""
    plain_master(lab)
    return start_beside(lab, "inactive", discovery_interval="1s", alert_link_flaps=2)


def discover_with(lab: KernelLab, sm: OpenSM, faults: Faults) -> None:
    """Returns when a discovery has lost SMPs and ended, and a sweep has followed."""
    def attempts() -> int:
        return sum(figures(sm, "discoveries", "failed discoveries"))

    adapter = lab.adapter("host3")
    adapter.sent()
    adapter.suffer(faults)
    wait_for(lambda: any(mad.lost for mad in adapter.sent()), "a lost SMP")
    before = attempts()
    wait_for(lambda: attempts() > before, "the discovery to end")
    sm.sweep()


def recover(lab: KernelLab, sm: OpenSM) -> None:
    lab.adapter("host3").heal()
    wait_figure(sm, "discoveries")
    sm.sweep()


@pytest.mark.parametrize("unseen", LOSSES)
def test_a_discovery_fails_and_nodes_stay_when_it_misses(lab: KernelLab, sm: OpenSM,
                                                         unseen: str) -> None:
    assert figures(sm, "failed discoveries") == (0,)
    discover_with(lab, sm, LOSSES[unseen])
    assert_fabric_is_not_blamed(sm, "discovery")
    assert figures(sm, "failed discoveries") > (0,)
    assert [problem.split(":")[0] for problem in problems(sm)] == ["discovery"]
    lab.sim.set("host2", 1, symbol_err_cnt=7)
    assert sm.swept()["host2", 1]["symbol_err_cnt"] == 7
    assert figures(sm, "stale ports") == (0,)

    recover(lab, sm)
    wait_for(lambda: not problems(sm), "the problem to end")
    assert_fabric_is_not_blamed(sm, "discovery")


def test_discoveries_that_fail_by_turns_are_no_link_flaps(lab: KernelLab, sm: OpenSM) -> None:
    for _ in range(2):
        discover_with(lab, sm, LOSSES["two hosts"])
        recover(lab, sm)
    assert sm.log_lines("link_flaps") == []
    assert_fabric_is_not_blamed(sm, "discovery")
    assert figures(sm, "failed discoveries") >= (2,)


def test_a_node_whose_link_is_down_does_leave(lab: KernelLab, sm: OpenSM) -> None:
    lab.sim.unlink("host2")
    sweep_until(sm, lambda: "host2" not in sm.counters().names, "host2 to leave")
    assert figures(sm, "failed discoveries") == (0,)
