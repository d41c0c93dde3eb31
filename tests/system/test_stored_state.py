# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""State files that earlier releases wrote, with the kinds of cell that 1.0.0's sample lacks."""

import json
import shutil
from pathlib import Path
from typing import Any

import pytest

from tests.support.harness import Lab, fat_tree

from .test_acting import alerts, silences

WIDE_TOTAL = 2**40 + 1  # of xmit_data, on leaf1's port 4, which has no cable and so no MADs
TRAFFIC = dict.fromkeys(("xmit_data", "rcv_data", "xmit_pkts", "rcv_pkts", "unicast_xmit_pkts",
                         "unicast_rcv_pkts"), 10**6)


def errors(ports: list[dict[str, Any]]) -> dict[tuple[str, int, str], tuple[int, bool]]:
    """Each total that is not 0, or is a lower bound."""
    return {(port["name"], port["port"], counter): (port[counter], counter in port["lower_bound"])
            for port in ports
            for counter in {"symbol_err_cnt", "rcv_err", "xmit_discards", *port["lower_bound"]}
            if port[counter] or counter in port["lower_bound"]}


# Each was saved after a clear of leaf1:3 at 100 errors, an outside clear on host2, a full counter
# on leaf2, a silence, and the loss of leaf2.
@pytest.mark.parametrize("release", ["1.1.0", "1.1.2", "1.2.0"])
def test_totals_a_clear_a_silence_and_a_lost_switch_go_on(lab: Lab, release: str) -> None:
    sim = lab.simulate(fat_tree())
    sim.unlink("leaf2", 3)
    for node in sim.fabric.nodes:
        for port in node.cables:
            sim.set(node.name, port, **TRAFFIC)
    sim.set("leaf1", 3, symbol_err_cnt=107)
    sim.set("leaf1", 4, xmit_data=WIDE_TOTAL)
    sim.set("host2", 1, xmit_discards=6, vl15_dropped=1)
    sm = lab.prepare()
    shutil.copy(Path(__file__).with_name(f"release-{release}.state"), sm.state_file)
    sm.start()
    sm.sweep()
    assert errors(sm.ports()) == {("leaf1", 3, "symbol_err_cnt"): (7, False),
                                  ("host2", 1, "xmit_discards"): (46, True)}
    assert sm.port("leaf1", 4)["xmit_data"] == WIDE_TOTAL
    assert "carried since" in lab.osmperf("links", "leaf1:3").stdout
    assert silences(lab) == [("host1", None, None, "its adapter is on order")]
    assert ("switch_lost", "leaf2") in alerts(lab)
    [lost] = lab.osmperf_json("links", "host3")
    assert (lost["condition"], lost["cable_errors"]) == ("down", 65535)


def test_a_clusters_alerts_its_master_and_a_modules_facts_are_read(lab: Lab) -> None:
    file = "--file", Path(__file__).with_name("release-1.2.0-cluster.state")
    found = json.loads(lab.osmperf(*file, "check", "--format", "json", check=False).stdout)
    assert [(row["alert"], row["name"], row["value"]) for row in found] == [
        ("switch_errors", "leaf0", 4), ("adapter_down", "gpu02 mlx5_1", 1),
        ("module_alarm", "leaf1", 1)]
    [status] = lab.osmperf_json(*file, "status")
    assert (status["version"], status["master_sm"]) == ("1.2.0", "0x0002c90400000001")
    end = lab.osmperf_json(*file, "cable", "leaf1:1")[0]
    assert (end["cable_serial"], end["temperature_c"], end["max_temperature_c"],
            end["rx_power_dbm"]) == ("MT2417FT01234", 85, 80, [0, 1, -1, 0])
