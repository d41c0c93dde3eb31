# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""The default P_Key at another index than 0. A request with the wrong one gets no answer."""

import pytest

from tests.support.harness import OpenSM, wait_for
from tests.system.support import MASTER, symbol_errors

from .adapter import Adapter
from .lab import KernelLab
from .support import assert_fabric_is_not_blamed, figures, settle, start_beside

DEFAULT = "Default=0x7fff : ALL=full;\n"
STORAGE_FIRST = DEFAULT + "Storage=0x0001, indx0 : ALL=full;\n"


def master_with(lab: KernelLab, partitions: str, plugin: bool) -> OpenSM:
    (lab.directory / "partitions").write_text(partitions)
    return lab.opensm(plugin=plugin, options={
        **MASTER, "perfmgr": plugin, "partition_config_file": lab.directory / "partitions"})


def move_default_pkey(lab: KernelLab, master: OpenSM, adapter: Adapter) -> None:
    assert adapter.pkey(0) == 0xffff
    (lab.directory / "partitions").write_text(STORAGE_FIRST)
    master.resweep()
    wait_for(lambda: (adapter.pkey(0), adapter.pkey(1)) == (0x8001, 0xffff), "the new table")


def assert_next_sweep_uses_index_1(sm: OpenSM, adapter: Adapter) -> None:
    sm.sim.set("leaf1", 3, symbol_err_cnt=7)
    adapter.sent()
    sm.sweep()
    assert figures(sm, "silent nodes", "stale ports", "timeouts") == (0, 0, 0)
    assert {mad.pkey_index for mad in adapter.sent()} == {1}
    assert symbol_errors(sm) == 7
    assert_fabric_is_not_blamed(sm)


def test_the_default_pkey_is_found_at_index_1(lab: KernelLab) -> None:
    sm = settle(master_with(lab, STORAGE_FIRST, plugin=True))
    assert_next_sweep_uses_index_1(sm, lab.adapter())


def test_the_master_follows_a_pkey_that_moves(lab: KernelLab) -> None:
    sm = settle(master_with(lab, DEFAULT, plugin=True))
    move_default_pkey(lab, sm, lab.adapter())
    assert_next_sweep_uses_index_1(sm, lab.adapter())


@pytest.mark.parametrize("role", ["standby", "inactive"])
def test_off_the_master_the_next_sweep_follows_a_pkey_that_moves(lab: KernelLab, role: str) -> None:
    master = master_with(lab, DEFAULT, plugin=False)
    sm = start_beside(lab, role, discovery_interval="1h")
    move_default_pkey(lab, master, lab.adapter("host3"))
    assert_next_sweep_uses_index_1(sm, lab.adapter("host3"))
