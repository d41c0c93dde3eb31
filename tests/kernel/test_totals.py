# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""Totals stay exact while the wire loses, delays and repeats MADs."""

import pytest

from tests.support.harness import OpenSM, wait_for
from tests.system.support import symbol_errors

from .adapter import Faults
from .lab import KernelLab
from .support import figures, start, sweep_until

TIMEOUT_MS = 20
TIMEOUT = f"{TIMEOUT_MS}ms"

# Each amount calls for a clear.
PLANTED = {("leaf1", 3): 60000, ("leaf1", 1): 61000, ("spine1", 2): 62000, ("host4", 1): 63000}

WIRES = {
    "loss": Faults(lose_gets=20, lose_sets=20, lose_replies=20),
    "delay past the timeout": Faults(delay_ms=TIMEOUT_MS * 3 // 2),
    "duplicates": Faults(duplicate=True),
    "late duplicates": Faults(duplicate=True, delay_ms=TIMEOUT_MS * 3 // 2),
    "all at once": Faults(lose_gets=20, lose_sets=20, lose_replies=20, duplicate=True,
                          delay_ms=TIMEOUT_MS * 3 // 2),
}


def totals(sm: OpenSM) -> dict[tuple[str, int], int]:
    return {(row.name, row.port): row["symbol_err_cnt"] for row in sm.counters().rows
            if row["symbol_err_cnt"]}


def count_and_clear(sm: OpenSM) -> None:
    """Returns when the manager has seen each counter back at 0, so that it can be set again."""
    for (name, port), errors in PLANTED.items():
        sm.sim.set(name, port, symbol_err_cnt=errors)
    sweep_until(sm, lambda: not any(sm.sim.perfquery(*port)["symbol_err_cnt"] for port in PLANTED),
                "every clear")
    sweep_until(sm, lambda: figures(sm, "stale ports") == (0,), "a sweep that misses no port")


@pytest.mark.parametrize("wire", WIRES)
def test_totals_are_exact_under(lab: KernelLab, wire: str) -> None:
    sm = start(lab, mad_timeout=TIMEOUT, mad_retries=7)
    lab.adapter().suffer(WIRES[wire])
    for rounds in (1, 2, 3):
        count_and_clear(sm)
        assert totals(sm) == {port: rounds * errors for port, errors in PLANTED.items()}
    assert figures(sm, "lower bounds") == (0,)

    # The faults did strike.
    tids = [mad.tid for mad in lab.adapter().sent()]
    if WIRES[wire].duplicate and not WIRES[wire].lose_gets:
        assert lab.adapter().replies() > len(tids)
    else:
        assert len(set(tids)) < len(tids)


def test_a_reply_from_before_a_clear_that_comes_after_it_is_ignored(lab: KernelLab) -> None:
    sm = start(lab, mad_timeout=TIMEOUT)
    leaf = lab.sim.lid("leaf1")
    lab.sim.set("leaf1", 3, symbol_err_cnt=60000)
    lab.adapter().suffer(Faults(only_lid=leaf, duplicate=True, delay_ms=3_600_000))
    assert symbol_errors(sm) == 60000
    assert lab.sim.perfquery("leaf1", 3)["symbol_err_cnt"] == 0

    lab.sim.set("leaf1", 3, symbol_err_cnt=5)
    replies = lab.adapter().replies()
    lab.adapter().heal()
    wait_for(lambda: lab.adapter().replies() > replies, "the old replies")
    assert [symbol_errors(sm) for _ in range(2)] == [60005, 60005]
    assert figures(sm, "lower bounds") == (0,)
