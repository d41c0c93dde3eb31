# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""A state file that release 1.1.0 wrote, with the kinds of cell that 1.0.0's sample lacks."""

import shutil
from pathlib import Path

from tests.harness import Lab, fat_tree

from .test_acting import alerts, silences
from .test_upgrade import WIDE_TOTAL, errors, wide_total

# Saved after count() of test_upgrade, a clear of leaf1:3, a silence, and the loss of leaf2.
SAMPLE = Path(__file__).with_name("release-1.1.0.state")
TRAFFIC = dict.fromkeys(("xmit_data", "rcv_data", "xmit_pkts", "rcv_pkts", "unicast_xmit_pkts",
                         "unicast_rcv_pkts"), 10**6)


def test_totals_a_clear_a_silence_and_a_lost_switch_go_on(lab: Lab) -> None:
    sim = lab.simulate(fat_tree())
    sim.unlink("leaf2", 3)
    for node in sim.fabric.nodes:
        for port in node.cables:
            sim.set(node.name, port, **TRAFFIC)
    sim.set("leaf1", 3, symbol_err_cnt=107)
    sim.set("leaf1", 4, xmit_data=WIDE_TOTAL)
    sim.set("host2", 1, xmit_discards=6, vl15_dropped=1)
    sm = lab.prepare()
    shutil.copy(SAMPLE, sm.state_file)
    sm.start()
    sm.sweep()
    assert errors(sm.ports()) == {("leaf1", 3, "symbol_err_cnt"): (7, False),
                                  ("host2", 1, "xmit_discards"): (46, True)}
    assert wide_total(sm.ports()) == WIDE_TOTAL
    assert "carried since" in lab.osmperf("links", "leaf1:3").stdout
    assert silences(lab) == [("host1", None, None, "its adapter is on order")]
    assert ("switch_lost", "leaf2") in alerts(lab)
    [lost] = lab.osmperf_json("links", "host3")
    assert (lost["condition"], lost["cable_errors"]) == ("down", 65535)
