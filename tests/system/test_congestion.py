# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""osmperf congestion, on counters that the real opensm has read."""

import csv
import json
import re
import subprocess
from typing import Any, Iterator

import pytest

from tests.support.harness import Lab, OpenSM, fat_tree
from tests.support.harness.congestion import SlowHost, congest
from tests.support.harness.fabric import GUID_STEP, HOST_GUIDS, LEAF_GUIDS, SWITCH_IB, Fabric
from tests.support.harness.recorder import recording

HOSTILE = "=a,b\\N&lt;<i>"


@pytest.fixture(scope="module")
def crossing() -> Iterator[Lab]:
    """Two trees that cross spine1: host7 and host8 feed host1, and host10 feeds host4."""
    with Lab() as lab:
        fabric = fat_tree(leaves=4, hosts=3)
        fabric["host8"].name = HOSTILE
        for node in fabric.nodes:
            node.device = SWITCH_IB if node.is_switch else 0
        sim = lab.simulate(fabric)
        congest(lab.opensm(), sim,
                SlowHost(fabric["host1"], [fabric["host7"], fabric[HOSTILE]], 0.1),
                SlowHost(fabric["host4"], [fabric["host10"]], 0.4))
        yield lab


def ends(row: dict[str, Any]) -> tuple[object, ...]:
    return row["name"], row["port"], row["peer_name"], row["peer_port"]


def test_each_root_has_a_row_with_its_own_sources(crossing: Lab) -> None:
    rows = crossing.osmperf_json("congestion")
    assert [(*ends(row), row["likely_cause"], set(row["sources"])) for row in rows] == [
        ("leaf1", 1, "host1", 1, "slow_host", {"host7", HOSTILE}),
        ("leaf2", 1, "host4", 1, "slow_host", {"host10"})]


def test_the_figures_are_those_of_the_ports(crossing: Lab) -> None:
    [row] = crossing.osmperf_json("congestion", "host4")
    [root], [source] = (crossing.osmperf_json("ports", name) for name in ("leaf2:1", "host10"))
    assert 0.05 < row["stall"] <= 0.6
    assert row["stall"] == pytest.approx(root["xmit_wait_per_second"] * 128 / 12.5e9, abs=1e-4)
    assert row["source_guids"] == [source["guid"]]
    assert row["stall"] / row["utilisation"] == pytest.approx(0.6 / 0.4, rel=0.2)
    assert row["source_bytes_per_second"] == [
        pytest.approx(source["xmit_bytes_per_second"], rel=0.2)]
    assert list(zip(row["tree_names"], row["tree_ports"], row["tree_parents"])) == [
        ("leaf2", 1, 0), ("spine1", 2, 0), ("leaf4", 4, 1), ("host10", 1, 2)]
    assert (row["waiting_ports"], row["loop_names"]) == (4, [])


@pytest.mark.parametrize("pattern, roots", [
    ("host1", ["leaf1"]), ("host10", ["leaf2"]), ("spine1", ["leaf1", "leaf2"]),
    ("spine1:3", ["leaf1"]), ("host[4,7]", ["leaf1", "leaf2"]), ("host2", [])])
def test_a_pattern_keeps_the_trees_that_touch_it(crossing: Lab, pattern: str,
                                                 roots: list[str]) -> None:
    assert [row["name"] for row in crossing.osmperf_json("congestion", pattern)] == roots


def test_the_table_shows_the_tree_and_calls_it_likely(crossing: Lab) -> None:
    lines = crossing.osmperf("congestion", "--limit", 1).stdout.splitlines()
    assert lines[0].endswith("LIKELY CAUSE")
    assert lines[1].startswith("leaf1:1 host1:1") and lines[1].endswith("2 slow host")
    assert lines[2].startswith("  fed by ") and lines[2].endswith("B/s in all")
    assert [line.split(":")[0] for line in lines[3:6]] == [
        "  leaf1", "  `- spine1", "     `- leaf3"]
    assert [line[:11] for line in lines[6:8]] == ["        |- ", "        `- "]
    # The switches' tick is known, and the adapters' is not.
    assert [("stalled" in line, "ticks/s" in line) for line in lines[3:8]] == [
        *[(True, False)] * 3, *[(False, True)] * 2]
    assert lines[8].startswith("1 of 2 roots") and "likely, not certain" in lines[10]
    assert "Roots elsewhere: 2" in crossing.osmperf("congestion", "host2").stdout


def test_csv_has_the_chosen_fields(crossing: Lab) -> None:
    text = crossing.osmperf("congestion", "host10", "--fields", "peer_name,sources,tree_ports")
    assert list(csv.reader(text.stdout.splitlines())) == [
        ["peer_name", "sources", "tree_ports"], ["host4", "host10", "1,2,4,1"]]


def test_graphviz_draws_arrows_towards_each_root(crossing: Lab) -> None:
    drawn = json.loads(subprocess.run(
        ["dot", "-Tjson"], input=crossing.osmperf("congestion", "--format", "dot").stdout,
        capture_output=True, text=True, check=True).stdout)
    names = {box["_gvid"]: step["text"] for box in drawn["objects"] for step in box["_ldraw_"]
             if step["op"] == "T"}
    arrows = {(names[edge["tail"]], names[edge["head"]]): edge["color"] for edge in drawn["edges"]}
    assert drawn["directed"]
    assert arrows == {("leaf1", "host1"): "red", ("leaf2", "host4"): "red", **dict.fromkeys([
        ("host7", "leaf3"), (HOSTILE, "leaf3"), ("leaf3", "spine1"), ("spine1", "leaf1"),
        ("host10", "leaf4"), ("leaf4", "spine1"), ("spine1", "leaf2")], "darkorange")}
    assert list(names.values()).count("spine1") == 2


def test_a_drawing_tells_apart_switches_that_share_a_name(lab: Lab) -> None:
    fabric = fat_tree()
    leaves = [fabric["leaf1"], fabric["leaf2"]]
    for leaf in leaves:
        leaf.name = "Quantum"
    sim = lab.simulate(fabric)
    congest(lab.opensm(), sim, SlowHost(fabric["host1"], [fabric["host3"]], 0.1))
    drawing = lab.osmperf("congestion", "--format", "dot").stdout
    assert all(f'label="Quantum\\n{leaf.guid:#018x}"' in drawing for leaf in leaves)


def test_a_large_tree_is_cut_short_and_no_share_is_guessed(lab: Lab) -> None:
    fabric = fat_tree(leaves=3, hosts=12)
    sim = lab.simulate(fabric)
    congest(lab.opensm(), sim, SlowHost(fabric["host1"], fabric.nodes[12:36], 0.3))
    [row] = lab.osmperf_json("congestion")
    assert (row["stall"], row["worst_stall"], len(row["sources"])) == (None, None, 24)
    short, whole = lab.osmperf("congestion").stdout, lab.osmperf("congestion", "--details").stdout
    assert "and 16 more" in short and "8 more behind it" in short and "stalled" not in short
    assert (short.count("ticks/s"), whole.count("ticks/s")) == (20, 28)
    assert max(map(len, whole.splitlines())) <= 80


def test_a_circle_of_waiting_ports_is_a_possible_credit_loop(lab: Lab) -> None:
    sim = lab.simulate(fat_tree(spines=2))
    sm = lab.opensm()
    circle = {("leaf1", 3), ("spine1", 2), ("leaf2", 4), ("spine2", 1)}
    sm.sweep()
    for name, port in [*circle, ("host2", 1)]:
        sim.set(name, port, xmit_wait=2_000_000_000)
    sm.sweep()
    [row] = lab.osmperf_json("congestion")
    assert (row["likely_cause"], row["sources"]) == ("credit_loop", ["host2"])
    assert set(zip(row["loop_names"], row["loop_ports"])) == circle
    assert "possible credit loop" in lab.osmperf("congestion").stdout


def test_a_quiet_fabric_has_no_rows_and_says_what_was_not_seen(lab: Lab, sm: OpenSM) -> None:
    sm.sweep()
    assert lab.osmperf_json("congestion") == []
    assert lab.osmperf("congestion").stdout.count("\n") == 1
    lab.sim.silence("leaf2")
    sm.sweep()
    lines = lab.osmperf("congestion").stdout.splitlines()
    assert lines[0].startswith("No congestion seen") and lines[1].startswith("3 of 8 linked")
    for form in "json", "csv", "dot":
        assert lab.osmperf("congestion", "--format", form).stderr.startswith("osmperf: 3 of 8 ")
    missing = lab.osmperf("congestion", "nobody", check=False)
    assert missing.returncode == 1 and "nobody" in missing.stderr


def test_congestion_that_has_ended_is_traced_from_the_record(lab: Lab, sm: OpenSM) -> None:
    fabric = lab.sim.fabric
    with recording(lab, sm) as recorder:
        since = recorder.sweep(sm)
        congest(sm, lab.sim, SlowHost(fabric["host1"], [fabric["host3"]], 0.1))
        recorder.catch_up(sm)
        sm.sweep()
        assert lab.osmperf_json("congestion") == []
        [row] = recorder.rows("congestion", "--since", since)
    assert (*ends(row), row["sources"]) == ("leaf1", 1, "host1", 1, ["host3"])


def test_a_fabric_in_which_every_port_waits_is_traced_whole(lab: Lab) -> None:
    state = lab.directory / "storm.state"
    with open(state, "wb") as file:
        subprocess.run([lab.build.directory / "tests/support/programs/large-state", "12000", "100"],
                       stdout=file, env=lab.environment(), check=True)
    rows = lab.osmperf_json("--file", state, "congestion")
    assert [row["likely_cause"] for row in rows] == ["slow_host"] * 3000
    traced = {port for row in rows for port in zip(row["tree_names"], row["tree_ports"])}
    assert len(traced) == 12000


def test_a_table_only_counts_a_possible_root(lab: Lab, sm: OpenSM) -> None:
    sm.sweep()
    lab.sim.set("spine1", 1, xmit_wait=2_000_000_000)
    sm.sweep()
    [row] = lab.osmperf_json("congestion")
    assert (row["name"], row["likely_cause"], row["confidence"]) == (
        "spine1", "unknown", "possible")
    table = lab.osmperf("congestion").stdout
    assert table.startswith("No likely root") and table.endswith("--details shows: 1.\n")
    assert "only a possible root" in lab.osmperf("congestion", "--details").stdout
    assert lab.osmperf("congestion", "--format", "csv").stdout.split()[0].endswith(",confidence")


@pytest.mark.parametrize("seed", range(6))  # two of each layout
def test_the_packet_model_has_the_routes_of_opensm(lab: Lab, seed: int) -> None:
    text = subprocess.check_output([lab.build.directory / "tests/model/congestion/tables",
                                    str(seed)], env=lab.environment(), text=True)
    fabric, modelled = Fabric(), {}
    for kind, name, number, *far in csv.reader(text.splitlines()):
        if kind == "cable":
            fabric.cable(name, int(number), far[0], int(far[1]))
        elif kind == "route":
            modelled[name, far[0]] = int(number)
        elif number == "1":
            fabric.add(name, "Ca", 1, HOST_GUIDS + GUID_STEP * len(fabric.nodes))
        else:
            fabric.add(name, "Switch", int(number), LEAF_GUIDS + len(fabric.nodes))
    lab.simulate(fabric)
    sm = lab.opensm(options={"log_flags": "0x43"})  # which makes it dump its tables
    sm.resweep()
    sm.stop()
    real = {(table.split("'")[1], host): int(port)
            for table in (sm.directory / "opensm-lfts.dump").read_text().split("Unicast lids")[1:]
            for port, host in re.findall(r"(\d+) # Channel Adapter portguid \w+: '(.*)'", table)}
    assert len(real) > 500 and real == modelled
