# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""opensm and the plugin on ib_umad, with nothing wrong."""

from collections import Counter
from pathlib import Path

import pytest

from tests.support.harness import OpenSM
from tests.support.harness.model import GET, PORT_COUNTERS

from .lab import KernelLab, run
from .support import LINKED_PORTS, NODES, PORTS, figures, problems, start

CLASS_PORT_INFO, EXTENDED_COUNTERS = 0x01, 0x1D


def test_the_first_sweep_reads_every_port_once(lab: KernelLab) -> None:
    lab.sim.set("leaf1", 3, symbol_err_cnt=12)
    lab.sim.set("host1", 1, link_err_recover=3)
    lab.sim.set("leaf2", 5, xmit_data=5 * 10**12)
    sm = start(lab)
    dump = sm.counters()
    assert {(row.name, row.port): row["symbol_err_cnt"] + row["link_err_recover"]
            for row in dump.rows if row["symbol_err_cnt"] or row["link_err_recover"]} == {
        ("leaf1", 3): 12, ("host1", 1): 3}
    assert dump["leaf2", 5]["xmit_data"] == 5 * 10**12
    assert Counter((mad.method, mad.attribute) for mad in lab.adapter().sent()) == {
        (GET, CLASS_PORT_INFO): NODES, (GET, PORT_COUNTERS): PORTS, (GET, EXTENDED_COUNTERS): PORTS}
    assert figures(sm, "nodes", "ports", "stale ports", "failures") == (NODES, PORTS, 0, 0)
    assert problems(sm) == []
    assert lab.osmperf("check").stdout.startswith(f"OK - 0 alerts, 0 of {LINKED_PORTS} ports stale")


def test_opensm_has_the_plugin_and_no_preload(sm: OpenSM) -> None:
    maps = Path(f"/proc/{sm.pid}/maps").read_text()
    assert "libosmperfmgr.so" in maps and "umad2sim" not in maps
    assert b"LD_PRELOAD" not in Path(f"/proc/{sm.pid}/environ").read_bytes()


@pytest.mark.parametrize("host", ["host1", "host3"])
def test_smps_routed_by_lid_reach_every_node(lab: KernelLab, sm: OpenSM, host: str) -> None:
    lab.adapter(host).wait_active()
    for node in lab.sim.fabric.nodes:
        assert f"{node.guid:#018x}" in run("smpquery", "-C", host, "nodeinfo", lab.sim.lid(node))
