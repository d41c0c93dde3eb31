# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""`osmperf summary`, of the present and of a span."""

import time
from typing import Any

import pytest

from tests.support.harness import Lab, gpu_cluster
from tests.support.harness.recorder import moment, recording


def pick(record: dict[str, Any], *keys: str) -> list[Any]:
    return [record[key] for key in keys]


def test_it_counts_hosts_and_not_their_adapters_or_aggregation_nodes(lab: Lab) -> None:
    fabric = gpu_cluster(hosts=6, rails=4)
    sim = lab.simulate(fabric)
    sm = lab.opensm()
    sm.sweep()
    [whole] = lab.osmperf_json("summary")
    assert pick(whole, "verdict", "hosts", "adapters", "switches", "cables") == [
        "ok", 10, 28, 7, 38]
    assert pick(whole, "switches_by_tier", "cable_counts", "oversubscription",
                "lost_bytes_per_second") == [[5, 2], [28, 10], 3, 0]

    sim.unlink("leaf1", 7)
    for rail in range(4):
        sim.unlink(f"gpu03 mlx5_{rail}")
    sm.resweep()
    sm.sweep()
    assert lab.osmperf("summary").stdout.splitlines()[:10] == [
        "Verdict            warning, 1 link_down",
        "Hosts              10, of which 1 off",
        "Adapters           28, of which 4 down",
        "Switches           7",
        "Cables             38, of which 5 down",
        "  to hosts         24 at 4x EDR, 4 down",
        "  tier 1           5 switches; cables onward: 9 at 4x EDR, 1 down",
        "  tier 2           2 switches",
        "Oversubscription   5:1 at worst, at leaf1",
        "Capacity lost      10% of 1.00Tb/s between switches"]


def test_it_finds_the_busiest_and_the_least_balanced_uplinks(lab: Lab) -> None:
    sim = lab.simulate(gpu_cluster())
    sm = lab.opensm()
    sm.sweep()
    for name, port, words in (("leaf0", 5, 10**9), ("leaf0", 6, 10**9), ("leaf1", 6, 2 * 10**9)):
        sim.set(name, port, xmit_data=words)
    time.sleep(1)
    sm.sweep()
    [summary] = lab.osmperf_json("summary")
    assert summary["busiest_uplinks"][0] == "leaf1:6"
    assert summary["least_balanced"] == ["leaf1", "leaf0"]
    assert summary["imbalance"] == pytest.approx(2, abs=0.01)


def test_a_report_has_availability_peaks_and_what_keeps_failing_across_clears(lab: Lab) -> None:
    sim = lab.simulate(gpu_cluster())
    sm = lab.opensm()
    with recording(lab, sm) as recorder:
        since = moment()
        sim.set("gpu02 mlx5_1", 1, xmit_data=10**8)
        sim.set("nas1 mlx5_0", 1, symbol_err_cnt=500)
        for round in (1, 2):
            sim.set("leaf0", 1, symbol_err_cnt=500 * round)
            recorder.sweep(sm)
            lab.osmperf("clear", "leaf0:1")
            for change in (sim.unlink, sim.relink):
                change("spine2")
                sm.resweep()
                recorder.sweep(sm)
        until = moment()
        [report] = recorder.rows("summary", "--since", since, "--until", until)
        events = recorder.rows("events", "--since", since, "spine2:1")
        assert "Failing switches   spine2 2 times\n" in recorder.ask("summary").stdout
    down_ms = sum(event["time_ms"] * {"link_up": 1, "link_down": -1}.get(event["event"], 0)
                  for event in events)
    span_ms = 1000 * (float(until[1:]) - float(since[1:]))
    assert report["switch_cable_availability"] == pytest.approx(1 - down_ms / span_ms / 2, abs=1e-4)
    assert pick(report, "host_cable_availability", "alerts_raised", "failing_switches") == [
        1, 5, ["spine2"]]
    assert report["failing_cables"] == ["leaf0:1"] and report["peak_ports"][0] == "gpu02 mlx5_1:1"
