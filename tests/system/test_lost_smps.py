# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""What lost SMPs hide is unknown: never a departure, a flap, a rename or a slower link."""

from typing import Any

import pytest

from tests.support.harness import Fabric, Lab, OpenSM, fat_tree, wait_for

from .support import MASTER, plain_master, symbol_errors

NODE_DESCRIPTION, NODE_INFO, SWITCH_INFO, PORT_INFO, EXTENDED_PORT_INFO = (
    0x10, 0x11, 0x12, 0x15, 0xff90)
KEYS = ("name", "port", "lid", "peer_name", "peer_port", "state", "width", "speed")


def drop(lab: Lab, name: str, percent: int, attribute: int = 0) -> None:
    """ibsim judges a directed SMP at the port by which it enters."""
    node = lab.sim.fabric[name]
    for port in node.cables:
        lab.sim.command(f'Error "{node.id}"[{port}] {percent} {attribute}')


def shape(sm: OpenSM) -> list[list[Any]]:
    sm.sweep()
    return [[port[key] for key in KEYS] for port in sm.ports()]


def wait_discovery(sm: OpenSM) -> None:
    """Until one has ended that began after this call, whatever came of it."""
    def runs() -> int:
        status = sm.status()
        return status.number("discoveries") + status.number("failed discoveries")

    goal = runs() + 2
    wait_for(lambda: runs() >= goal, "a new discovery")


def observer(lab: Lab) -> OpenSM:
    """On host1, on a fabric that has been routed. One flap raises an alert."""
    plain_master(lab).stop()
    sm = lab.opensm(options={"sm_inactive": True},
                    settings={"discovery_interval": "100ms", "alert_link_flaps": 1})
    sm.sweep()
    return sm


def with_fdr10(lab: Lab) -> Fabric:
    """leaf2 has an enhanced port 0 and an FDR10 uplink, for which the devices must be SwitchX."""
    fabric = fat_tree()
    fabric["leaf2"].enhanced = True
    fabric.cable("leaf2", 3, "spine1", 2, "4xFDR10")
    fabric.file = lab.directory / "fdr10.topo"
    fabric.file.write_text(fabric.text().replace("switchguid=", "devid=0xc738\nswitchguid="))
    return fabric


@pytest.mark.parametrize("node, attribute, lost", [
    ("host3", NODE_INFO, '1 NodeInfo, such as NodeInfo beyond port 1 of "leaf2"'),
    ("spine1", NODE_INFO, '1 NodeInfo, such as NodeInfo beyond port 3 of "leaf1"'),
    ("host3", PORT_INFO, '1 PortInfo, such as PortInfo at port 1 of "host3"'),
    ("leaf2", PORT_INFO, "PortInfo"),
    ("host3", NODE_DESCRIPTION, "1 NodeDescription"),
    ("leaf2", SWITCH_INFO, '1 SwitchInfo, such as SwitchInfo at port 0 of "leaf2"'),
    ("leaf2", EXTENDED_PORT_INFO, "1 ExtendedPortInfo"),
])
def test_a_discovery_that_loses_smps_changes_nothing_and_says_so(lab: Lab, node: str,
                                                                 attribute: int, lost: str) -> None:
    sim = lab.simulate(with_fdr10(lab))
    sm = observer(lab)
    before = shape(sm)
    assert sm.port("leaf2", 3)["speed"] == "FDR10"
    drop(lab, node, 100, attribute)
    wait_discovery(sm)
    assert shape(sm) == before
    assert sm.status().number("failed discoveries")
    assert lost in sm.status()["problem"]
    if attribute != SWITCH_INFO:  # ibsim drops PortCounters too, which has the same number
        sim.set("host3", 1, symbol_err_cnt=7)
        assert symbol_errors(sm, "host3", 1) == 7

    drop(lab, node, 0)
    wait_for(lambda: "problem" not in sm.status(), "the problem to end")
    assert shape(sm) == before
    assert sm.log_lines("link_flaps|degraded_link") == []


def test_a_link_that_is_down_counts_while_smps_are_lost(lab: Lab) -> None:
    sm = observer(lab)
    drop(lab, "leaf2", 100, NODE_INFO)
    lab.sim.unlink("host2")
    wait_discovery(sm)
    assert set(sm.swept().names) == {"host1", "leaf1", "spine1", "leaf2", "host3", "host4"}
    assert sm.port("leaf1", 2)["state"] == "down"
    [flap] = sm.log_lines("link_flaps")
    assert "host2" in flap

    lab.sim.unlink("spine1", 2)
    wait_discovery(sm)
    assert set(sm.swept().names) == {"host1", "leaf1", "spine1"}
    assert "problem" not in sm.status()
    assert sm.log_lines("link_flaps") == [flap]
    assert len(sm.log_lines("alert raised: switch_lost .*leaf2")) == 1


def test_a_switch_that_never_answers_stays_with_its_hosts(lab: Lab) -> None:
    sm = observer(lab)
    before = shape(sm)
    drop(lab, "leaf2", 100)
    wait_discovery(sm)
    assert shape(sm) == before
    assert 'NodeInfo beyond port 2 of "spine1"' in sm.status()["problem"]
    assert sm.log_lines("link_flaps") == []


def test_an_unseen_host_gives_up_a_lid_that_another_has_taken(lab: Lab) -> None:
    sm = observer(lab)
    lid = lab.sim.lid("host3")
    drop(lab, "host3", 100, NODE_INFO)
    lab.sim.set_lid("host4", 1, lid)
    wait_discovery(sm)
    assert "host3" in sm.swept().names
    assert [port["name"] for port in sm.ports() if port["lid"] == lid] == ["host4"]


def test_a_hung_host_leaves_and_is_no_failure(lab: Lab) -> None:
    sm = observer(lab)
    lab.sim.unlink("host3")
    drop(lab, "host3", 100)
    lab.sim.relink("host3")
    wait_discovery(sm)
    failures = sm.status().number("failed discoveries")
    wait_discovery(sm)
    assert "host3" not in sm.swept().names
    assert sm.port("leaf2", 1)["state"] == "init"
    assert sm.status().number("failed discoveries") == failures
    assert "problem" not in sm.status()


@pytest.mark.parametrize("node", ["host3", "leaf2"])
def test_a_node_that_the_master_fails_to_find_has_not_flapped(lab: Lab, node: str) -> None:
    """opensm answers the loss by sending the link back to INIT, which says nothing of the cable."""
    sm = lab.opensm(options=MASTER, settings={"alert_link_flaps": 1})
    before = shape(sm)
    drop(lab, node, 100, NODE_INFO)
    sm.resweep()
    assert node not in sm.swept().names
    drop(lab, node, 0)
    sm.resweep()
    assert shape(sm) == before
    assert sm.log_lines("link_flaps") == []
