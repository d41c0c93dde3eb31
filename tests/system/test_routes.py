# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""`route`, `links --paths` and `impact` follow the master's forwarding tables."""

import json
from itertools import permutations

import pytest

from tests.support.harness import Lab, fat_tree, gpu_cluster, wait_for
from tests.support.harness.recorder import recording

from .support import plain_master, routed_by

HOSTS = ["host1", "host2", "host6", "host7", "host12"]


def route(lab: Lab, *arguments: object) -> list[tuple[str, int]]:
    return [(row["name"], row["port"]) for row in lab.osmperf_json("route", *arguments)]


def traced(lab: Lab, source: str, target: str, offset: int = 0) -> list[tuple[str, int]]:
    return lab.sim.trace(lab.sim.lid(source), lab.sim.lid(target) + offset)


def expect_paths_as_traced(lab: Lab, a: str, b: str) -> None:
    ends = set(traced(lab, a, b) + traced(lab, b, a))
    cables = [{(row["name"], row["port"]), (row["peer_name"], row["peer_port"])}
              for row in lab.osmperf_json("links", f"{a},{b}", "--paths")]
    assert all(cable & ends for cable in cables) and ends <= set().union(*cables)


def impact(lab: Lab, pattern: str) -> tuple[int, str]:
    result = lab.osmperf("impact", pattern, check=False)
    return result.returncode, result.stdout


@pytest.mark.parametrize("engine", ["minhop", "updn", "ftree"])
def test_routes_are_those_of_ibtracert_also_after_a_reroute(lab: Lab, engine: str) -> None:
    sim = lab.simulate(fat_tree(3, 4, 4, spare=0))
    sm = routed_by(lab, engine)
    with recording(lab, sm) as recorder:
        before = {(a, b): traced(lab, a, b) for a, b in permutations(HOSTS, 2)}
        assert {pair: route(lab, *pair) for pair in before} == before
        expect_paths_as_traced(lab, "host1", "host12")
        then = recorder.sweep(sm)
        [status] = lab.osmperf_json("status")
        sim.unlink(*before["host1", "host12"][1])
        sm.resweep()
        recorder.sweep(sm)
        after = {pair: traced(lab, *pair) for pair in before}
        assert {pair: route(lab, *pair) for pair in before} == after != before
        expect_paths_as_traced(lab, "host1", "host12")
        assert lab.osmperf_json("status")[0]["routes_changed_ms"] > status["routes_changed_ms"]
        past = ["host1", "host12", "--history", recorder.file]
        assert route(lab, *past, "--until", then) == before["host1", "host12"]
        assert route(lab, *past) == after["host1", "host12"]


def test_routes_follow_the_consoles_reroute_which_brings_no_subnet_up(lab: Lab) -> None:
    sim = lab.simulate(fat_tree(2, 4, 4))
    order = lab.directory / "order"
    order.write_text(f"{sim.fabric['host5'].port_guid():#x}\n")
    sm = lab.opensm(options={"guid_routing_order_file": order})
    sm.sweep()
    before = traced(lab, "host1", "host5")
    [status] = lab.osmperf_json("status")
    order.write_text(f"{sim.fabric['host8'].port_guid():#x}\n")
    sm.console.run("reroute")
    wait_for(lambda: bool(lab.osmperf_json("status")[0]["routes_changed_ms"] >
                          status["routes_changed_ms"]), "the new routes")
    assert route(lab, "host1", "host5") == traced(lab, "host1", "host5") != before


def test_each_lid_of_an_lmc_has_its_route(lab: Lab) -> None:
    sim = lab.simulate(fat_tree(2, 4, 2))
    lab.opensm(options={"lmc": 2}).sweep()
    routes = [route(lab, "host1", sim.lid("host3") + offset) for offset in range(4)]
    assert routes == [traced(lab, "host1", "host3", offset) for offset in range(4)]
    assert route(lab, "host1", "host3") == routes[0] != routes[1]


def test_paths_are_the_cables_of_the_routes_and_a_sweep_that_changes_none_is_no_version(
        lab: Lab) -> None:
    lab.simulate(fat_tree(3, 4, 4))
    sm = lab.opensm()
    sm.sweep()
    ends = set(traced(lab, "host1", "host7") + traced(lab, "host7", "host1"))
    rows = lab.osmperf_json("links", "host1,host7", "--paths")
    assert all({(row["name"], row["port"]), (row["peer_name"], row["peer_port"])} & ends
               for row in rows) and 4 <= len(rows) <= 6
    [status] = lab.osmperf_json("status")
    sm.resweep()
    assert lab.osmperf_json("status")[0]["routes_changed_ms"] == status["routes_changed_ms"]


def test_hosts_with_several_adapters_are_joined_on_a_rail(lab: Lab) -> None:
    lab.simulate(gpu_cluster())
    lab.opensm().sweep()
    assert route(lab, "gpu01", "gpu02") == [("gpu01 mlx5_0", 1), ("leaf0", 2)]
    assert route(lab, "gpu01 mlx5_1", "nas1") == traced(lab, "gpu01 mlx5_1", "nas1 mlx5_0")
    for operands, cause in ((["leaf0", "gpu01"], "one host"), (["gpu*", "nas1"], "one host"),
                            (["nas1", "nas1"], "same port"), (["nas1", "gpu99"], "not found")):
        result = lab.osmperf("route", *operands, check=False)
        assert result.returncode == 1 and cause in result.stderr


@pytest.mark.parametrize("role", ["daemon", "standby"])
def test_a_manager_with_no_tables_says_that_it_guesses(lab: Lab, role: str) -> None:
    lab.simulate(fat_tree(2, 2, 2))
    plain_master(lab)
    (lab.daemon() if role == "daemon" else lab.opensm(host="host3")).sweep()
    result = lab.osmperf("route", "host1", "host3", "--format", "json")
    assert "may take another" in result.stderr
    assert [row["certain"] for row in json.loads(result.stdout)] == [True, False, False, True]
    assert len(lab.osmperf_json("links", "host1,host3", "--paths")) == 6
    assert "The routes are unknown" in impact(lab, "leaf1:3")[1]


def test_a_safe_pull_has_commands_that_work_and_moves_the_routes_that_it_says(lab: Lab) -> None:
    sim = lab.simulate(fat_tree(2, 4, 4))
    sm = lab.opensm()
    sm.sweep()
    hosts = [f"host{n}" for n in range(1, 9)]
    crossing = sum(bool({("leaf2", 5), ("spine1", 2)} & set(route(lab, *pair)))
                   for pair in permutations(hosts, 2))
    through_spine = sum(any(name == "spine2" for name, _ in route(lab, *pair))
                        for pair in permutations(hosts, 2))
    assert lab.osmperf_json("impact", "spine2")[0]["routes_moved"] == through_spine > 0
    [row] = lab.osmperf_json("impact", "leaf2:5")
    assert (row["safe"], row["uplinks_left"], row["routes_moved"]) == (True, 3, crossing)
    assert row["lost_bytes_per_second"] == 12.5e9
    assert row["disable"] == [f"ibportstate {sim.lid('spine1')} 2 disable"]
    assert row["enable"][0] in impact(lab, "leaf2:5")[1]
    assert "Disabled" in sim.run(*row["disable"][0].split())
    assert "Disabled" not in sim.run(*row["enable"][0].split()).rpartition("PhysLinkState")[2]
    # A switch that goes cannot be told to come back.
    assert lab.osmperf_json("impact", "spine2")[0]["enable"] == [
        f"ibportstate {sim.lid(leaf)} 6 enable" for leaf in ("leaf1", "leaf2")]


def test_the_last_uplink_says_who_hangs_on_it(lab: Lab) -> None:
    sim = lab.simulate(fat_tree(2, 2, 24))
    sm = lab.opensm()
    sm.sweep()
    status, text = impact(lab, "leaf2:25")
    assert status == 1 and "leaf2 would have 1 of 2 uplinks left" in text
    sim.unlink("leaf2", 26)
    sm.resweep()
    wait_for(lambda: "leaf2 has 1 of 2 uplinks left" in lab.osmperf("check", check=False).stdout,
             "link_down to say what is left")
    status, text = impact(lab, "leaf2:25")
    assert status == 2 and "24 hosts would be cut off: host[25-48]\n" in text
    assert "ibportstate" not in text
    assert "24 hosts hang on it" in lab.osmperf("links", "leaf2:25").stdout


def test_what_is_chosen_may_go_and_the_sm_may_not(lab: Lab) -> None:
    sim = lab.simulate(gpu_cluster(spines=4))
    sm = lab.opensm()
    sm.sweep()
    assert [impact(lab, pattern)[0] for pattern in (
        "gpu01", "service:3", "nas1", "sm1", "spine[1-2]", "leaf[0-1]", "nothing")] == [
            0, 2, 0, 2, 1, 2, 3]
    assert "4 hosts would lose an adapter's link: gpu[01-04]" in impact(lab, "leaf0")[1]
    sim.unlink("spine1")
    sm.resweep()
    sm.wait_log("switch_lost : with no host; leaf0 has 3 of 4 uplinks left")


def test_a_cable_that_is_looped_back_is_no_capacity_between_switches(lab: Lab) -> None:
    fabric = fat_tree()
    fabric.cable("leaf1", 4, "leaf1", 5)
    lab.simulate(fabric)
    lab.opensm().sweep()
    assert "of 200Gb/s between switches" in lab.osmperf("summary").stdout
    assert impact(lab, "leaf1:4")[1].startswith("Safe to pull: 1 cable.\n")
    assert "1 cable, with 100 Gb/s between switches.\n" in impact(lab, "leaf1:3")[1]


def test_cables_within_a_tier_are_uplinks_where_there_is_no_other_way(lab: Lab) -> None:
    fabric = fat_tree(2, 2, 2)
    for spine in fabric["spine1"], fabric["spine2"]:
        spine.ports = 8
    fabric.cable("spine1", 8, "spine2", 8)
    fabric["leaf2"].ports = 12
    edge = fabric.add("edge", "Switch", 8)
    for port in range(1, 5):
        fabric.cable(edge, port, "leaf2", 8 + port)
        fabric.cable(edge, 4 + port, fabric.add(f"store{port}"), 1)
    lab.simulate(fabric)
    lab.opensm().sweep()
    assert impact(lab, "spine1:8")[0] == 0 and "uplinks" not in impact(lab, "spine1:8")[1]
    status, text = impact(lab, "edge:1")
    assert status == 0 and "edge would have 3 of 4 uplinks left" in text and "leaf2 " not in text
    status, text = impact(lab, "edge:1,edge:2,edge:3")
    assert status == 1 and "edge would have 1 of 4 uplinks left" in text


def test_a_leaf_that_has_no_hosts_yet_is_no_tier_above_the_spines(lab: Lab) -> None:
    fabric = fat_tree(3, 4, 1)
    fabric.nodes.remove(fabric["host3"])
    del fabric["leaf3"].cables[1]
    lab.simulate(fabric)
    lab.opensm().sweep()
    assert lab.osmperf_json("summary")[0]["switches_by_tier"] == [3, 4]
    assert impact(lab, "leaf3")[0] == 0
    assert "leaf3 would have 3 of 4 uplinks left" in impact(lab, "leaf3:2")[1]


def test_a_switch_that_joins_pods_is_a_tier_above_their_spines(lab: Lab) -> None:
    fabric = fat_tree(2, 0, 1)
    core = fabric.add("core", "Switch", 2)
    for pod in (1, 2):
        spine = fabric.add(f"spine{pod}", "Switch", 2)
        fabric.cable(f"leaf{pod}", 2, spine, 1)
        fabric.cable(spine, 2, core, pod)
    lab.simulate(fabric)
    lab.opensm().sweep()
    assert lab.osmperf_json("summary")[0]["switches_by_tier"] == [2, 2, 1]
