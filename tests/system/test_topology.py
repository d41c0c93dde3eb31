# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""Topology, names and what is logged."""

import re

import pytest

from tests.support.harness import Ibsim, Lab, OpenSM, fat_tree, wait_for

from .support import MASTER, NEW_ERRORS, symbol_errors
from .tap import tap_library


def shown(text: str) -> list[tuple[str, int]]:
    return [(name, int(port))
            for name, port in re.findall(r'^"(.*)" 0x\w+ active \w+ port (\d+)$', text, re.M)]


def test_every_kind_of_port_is_read(lab: Lab) -> None:
    fabric = fat_tree()
    fabric["leaf2"].enhanced = True
    fabric.cable(fabric.add("router", "Rt", 2), 1, "leaf1", 4)
    fabric.cable(fabric.add("second port only", ports=2), 2, "leaf1", 5)
    dual = fabric.add("dual", ports=2)
    fabric.cable(dual, 1, "leaf2", 4)
    fabric.cable(dual, 2, "leaf2", 5)
    sim = lab.simulate(fabric)
    ports = [("leaf2", 0), ("router", 1), ("second port only", 2), ("dual", 1), ("dual", 2)]
    for count, (name, port) in enumerate(ports, 1):
        sim.set(name, port, rcv_err=count)
    sm = lab.opensm()
    totals = sm.swept()
    assert [totals[key]["rcv_err"] for key in ports] == [1, 2, 3, 4, 5]
    assert ("leaf1", 0) not in {(row.name, row.port) for row in totals.rows}
    assert sm.status().number("failures") == 0


def test_opensm_on_a_switch(lab: Lab) -> None:
    lab.sim.set("host3", 1, symbol_err_cnt=7)
    assert symbol_errors(lab.opensm(host="spine1"), "host3", 1) == 7


def test_the_log_names_the_true_peer(sm: OpenSM, sim: Ibsim) -> None:
    sim.set("leaf1", 3, symbol_err_cnt=7)
    sm.sweep()
    sim.set("leaf1", 3, symbol_err_cnt=9)
    sm.sweep()
    sm.sweep()
    assert [line[line.index("ERR"):] for line in sm.log_lines(NEW_ERRORS)] == [
        f'ERR 5431: SymbolErrorCounter : {growth} : node "leaf1" (NodeGUID: 0x2c90200000010) : '
        'port 3 connected to "spine1" (NodeGUID: 0x2c90100000010) : port 1' for growth in (7, 2)]


def test_a_moved_cable_keeps_its_total_and_names_its_new_peer(sm: OpenSM, sim: Ibsim) -> None:
    sim.set("host2", 1, symbol_err_cnt=60000)
    sm.sweep()
    sim.unlink("host2", 1)
    sim.link("host2", 1, "leaf2", 4)
    sm.resweep()
    sim.set("host2", 1, symbol_err_cnt=1)
    assert symbol_errors(sm, "host2", 1) == 60001
    assert re.search(r'connected to "leaf2" .* port 4$', sm.log_lines(NEW_ERRORS)[-1])
    assert sm.port("leaf2", 4)["peer_name"] == "host2"


def test_a_renamed_node_keeps_its_total(lab: Lab) -> None:
    sm = lab.opensm(preload=[tap_library(lab)])
    lab.sim.set("host2", 1, symbol_err_cnt=60000)
    sm.sweep()
    (sm.directory / "rename").write_text("host2\nstorage7 mlx5_0")
    sm.console.run("update_desc")
    wait_for(lambda: "storage7 mlx5_0" in sm.swept().names, "the new name")
    assert symbol_errors(sm, "storage7 mlx5_0", 1) == 60000
    assert sm.port("leaf1", 2)["peer_name"] == "storage7 mlx5_0"


def test_a_port_cabled_later(lab: Lab) -> None:
    fabric = fat_tree()
    fabric.cable(fabric.add("dual", ports=2), 1, "leaf1", 4)
    fabric.cable("dual", 2, "leaf2", 4)
    sim = lab.simulate(fabric)
    sim.unlink("dual", 2)
    sm = lab.opensm()
    sm.sweep()
    sim.relink("dual", 2)
    sim.set("dual", 2, rcv_err=3)
    sim.set("leaf2", 4, rcv_err=4)
    sm.resweep()
    totals = sm.swept()
    assert (totals["dual", 2]["rcv_err"], totals["leaf2", 4]["rcv_err"]) == (3, 4)


@pytest.mark.parametrize("role", ["master", "inactive"])
def test_lids_that_change_hands(lab: Lab, role: str) -> None:
    """opensm changes a LID only as it starts, so it is the inactive one that sees it happen."""
    sim = lab.sim
    sim.set("host2", 1, symbol_err_cnt=2)
    sim.set("host3", 1, symbol_err_cnt=3)
    sm = master = lab.opensm(options={**MASTER, "perfmgr": role == "master"})
    if role == "inactive":
        sm = lab.opensm(host="host4", options={"sm_inactive": True},
                        settings={"discovery_interval": "100ms"})
    sm.sweep()
    old = sim.lid("host2"), sim.lid("host3")
    master.stop()
    (master.directory / "guid2lid").write_text("".join(
        f"{sim.fabric[name].port_guid():#018x} {lid:#06x} {lid:#06x}\n\n"
        for name, lid in zip(("host3", "host2"), old)))
    master.start()
    assert (sim.lid("host3"), sim.lid("host2")) == old
    wait_for(lambda: tuple(port["lid"] for name in ("host3", "host2") for port in sm.ports()
                           if port["name"] == name) == old, "the new LIDs")
    assert (symbol_errors(sm, "host2", 1), symbol_errors(sm, "host3", 1)) == (2, 3)


NAMES = ["MF0;sw1:MQM8700/U1", "12345", "node 7  mlx5_0", "größe-節点", "n" * 64, "ends:1", "a[1]*"]


def test_awkward_names_are_found(lab: Lab) -> None:
    fabric = fat_tree(leaves=len(NAMES), hosts=1, spare=0)
    mapped = "".join(f'{fabric[f"leaf{n}"].guid:#x} "{name}"\n' for n, name in enumerate(NAMES, 1))
    (lab.directory / "names").write_text(mapped)
    lab.simulate(fabric)
    sm = lab.opensm(options={"node_name_map_name": lab.directory / "names"})
    sm.sweep()
    for name in NAMES:
        assert shown(sm.do(f"pc {name}")) == [(name, 1), (name, 2)]
        assert shown(sm.do(f"pc {name}:2")) == [(name, 2)]


def test_a_description_that_fills_its_64_bytes(lab: Lab) -> None:
    sm = lab.prepare(preload=[tap_library(lab)])
    (sm.directory / "rename").write_text("host2\n" + "n" * 64)
    sm.start()
    sm.sweep()
    assert shown(sm.do("pc " + "n" * 64)) == [("n" * 63, 1)]  # as opensm keeps it


def test_a_node_is_found_by_guid(sm: OpenSM) -> None:
    guid = sm.sim.fabric["leaf2"].guid
    for pattern in (f"{guid:#x}:3", f"{guid:#018x}:3", f"{guid}:3"):
        assert shown(sm.do(f"print_counters {pattern}")) == [("leaf2", 3)]


def test_nodes_that_share_a_name(lab: Lab) -> None:
    fabric = fat_tree(hosts=20)
    for node in fabric.nodes[:40]:
        node.name = "MT4123 ConnectX6 Mellanox Technologies"
    lab.simulate(fabric)
    sm = lab.opensm()
    sm.sweep()
    assert len(shown(sm.do("pc MT4123 ConnectX6 Mellanox Technologies"))) == 40


def test_the_last_port_and_a_host_end(sm: OpenSM, sim: Ibsim) -> None:
    sim.set("spine1", 2, symbol_err_cnt=5)
    sim.set("host4", 1, rcv_err=6)
    totals = sm.swept()
    assert shown(sm.do("pe")) == [("spine1", 2), ("host4", 1)]
    assert len(totals.rows) == 2 + 5 + 5 + 4
    assert totals["leaf2", 2]["rcv_err"] == 0


def test_old_errors_are_counted_and_are_no_news(lab: Lab) -> None:
    lab.sim.set("leaf1", 3, symbol_err_cnt=40000, link_downed=11)
    sm = lab.opensm()
    sm.sweep()
    assert symbol_errors(sm) == 40000
    assert sm.log_lines(f"{NEW_ERRORS}|alert") == []


def test_a_port_that_goes_down_stays(sm: OpenSM, sim: Ibsim) -> None:
    sim.set("leaf1", 2, symbol_err_cnt=8)
    sim.unlink("leaf1", 2)
    sm.resweep()
    assert symbol_errors(sm, "leaf1", 2) == 8
    port = sm.port("leaf1", 2)
    assert (port["state"].lower(), port["peer_name"], port["peer_port"]) == ("down", "host2", 1)


def test_a_trap_is_enough_to_follow_a_change(sm: OpenSM, sim: Ibsim) -> None:
    sim.unlink("host4")
    wait_for(lambda: "host4" not in sm.swept().names, "host4 to leave")
    sim.relink("host4")
    wait_for(lambda: "host4" in sm.swept().names, "host4 to return")
