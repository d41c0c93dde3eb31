# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""When sweeps happen, what they send, and that the SM stays well."""

import re
import signal
from collections import Counter

import pytest

from tests.support.harness import Fabric, Ibsim, Lab, OpenSM, fat_tree, fat_tree_of, wait_for

from .support import NEW_ERRORS, saved, symbol_errors, wait_figure
from .tap import (CLASS_PORT_INFO, PORT_COUNTERS, PORT_COUNTERS_EXTENDED, RCV_ERROR_DETAILS,
                  XMIT_DISCARD_DETAILS, Tap, tap_library)


def settled(lab: Lab) -> OpenSM:
    sm = lab.opensm(preload=[tap_library(lab)])
    sm.sweep()
    sm.sweep()
    return sm


def test_a_linked_port_costs_two_mads(lab: Lab) -> None:
    sim = lab.simulate(fat_tree(spare=0))
    sm = settled(lab)
    tap, before = Tap(sm), sm.status().number("MADs sent")
    sm.sweep()
    assert sorted(mad[:4] for mad in tap.mads()) == sorted(
        ("get", attribute, sim.lid(node), port) for node in sim.fabric.nodes for port in node.cables
        for attribute in (PORT_COUNTERS, PORT_COUNTERS_EXTENDED))
    assert sm.status().number("MADs sent") - before == 2 * sim.fabric.linked_ports


def test_class_port_info_is_asked_once_per_node(lab: Lab) -> None:
    mads = Tap(settled(lab), from_start=True).mads()
    asked = Counter(mad.lid for mad in mads if mad.attribute == CLASS_PORT_INFO)
    assert asked == {lab.sim.lid(node): 1 for node in lab.sim.fabric.nodes}


def test_mads_use_the_sl_of_the_path(lab: Lab) -> None:
    fabric = Fabric()
    hosts = [fabric.add(f"host{n}") for n in range(7)]
    ring = [fabric.add(f"switch{n}", "Switch", 3) for n in range(7)]
    for n, switch in enumerate(ring):
        fabric.cable(switch, 1, hosts[n], 1)
        fabric.cable(switch, 2, ring[n - 1], 3)
    sim = lab.simulate(fabric)
    levels = set()
    for host in hosts[::3]:  # LASH needs a second layer only for some sources
        sm = lab.opensm(host=host, options={"routing_engine": "lash", "qos": True},
                        preload=[tap_library(lab)])
        sm.sweep()
        used = {(mad.lid, mad.sl) for mad in Tap(sm, from_start=True).mads()}
        assert len(used) == len(fabric.nodes)
        for lid, sl in used:
            record = sim.run("saquery", "--src-to-dst", f"{sim.lid(host)}:{lid}")
            assert re.findall(r"\bsl\.+(\w+)", record) == [hex(sl)]
            levels.add(sl)
        sm.stop()
    assert len(levels) > 1


def readings(lab: Lab, tap: Tap, name: str, port: int) -> int:
    wanted = ("get", PORT_COUNTERS, lab.sim.lid(name), port)
    return sum(mad[:4] == wanted for mad in tap.mads())


def test_a_port_that_is_down_is_read_every_tenth_sweep(lab: Lab) -> None:
    sm = settled(lab)
    assert readings(lab, Tap(sm, from_start=True), "leaf1", 5) >= 1
    tap = Tap(sm)
    lab.sim.set("leaf1", 5, symbol_err_cnt=4)
    for _ in range(30):
        sm.sweep()
    assert (readings(lab, tap, "leaf1", 5), readings(lab, tap, "leaf1", 3)) == (3, 30)
    assert sm.counters()["leaf1", 5]["symbol_err_cnt"] == 4
    assert sm.status().number("stale ports") == 0


def test_details_are_read_only_where_errors_rise(lab: Lab) -> None:
    sm, sim = settled(lab), lab.sim
    sim.set("leaf1", 3, rcv_err=5)
    sim.set_field("leaf1", 3, "PortRcvErrorDetails.PortMalformedPacketErrors", 4)
    sim.set("leaf2", 1, xmit_discards=7)
    sm.sweep()
    sm.sweep()
    assert sorted(mad[1:4] for mad in Tap(sm, from_start=True).mads()
                  if mad.attribute in (RCV_ERROR_DETAILS, XMIT_DISCARD_DETAILS)) == [
        (RCV_ERROR_DETAILS, sim.lid("leaf1"), 3), (XMIT_DISCARD_DETAILS, sim.lid("leaf2"), 1)]
    assert [value for key, value in sm.port("leaf1", 3).items() if "malformed" in key] == [4]


def test_a_period_below_a_second(sm: OpenSM) -> None:
    first = sm.port("leaf1", 3)
    sm.do("sweep_time 50ms")
    wait_figure(sm, "sweeps done", 10)
    assert sm.port("leaf1", 3)["xmit_pkts"] > first["xmit_pkts"]


def test_overruns_are_counted_and_do_not_pile_up(lab: Lab) -> None:
    lab.simulate(fat_tree_of(1200))
    sm = lab.opensm(options={"perfmgr_max_outstanding_queries": 1})
    sm.do("sweep_time 10ms")
    wait_figure(sm, "overruns", 3)
    sm.do("sweep_time 1h")
    before = sm.status().number("sweeps done")
    sm.sweep()
    status = sm.status()
    assert status["sweep state"] == "Sleeping"
    assert status.number("sweeps done") - before <= 2  # the one under way, and ours


def test_a_sweep_asked_for_during_a_sweep_runs_after_it(lab: Lab) -> None:
    lab.simulate(fat_tree_of(1200))
    sm = lab.opensm(preload=[tap_library(lab)])
    sm.sweep()
    before = sm.status().number("sweeps done")
    with lab.sim.paused():
        sm.do("sweep")
        wait_for(lambda: sm.status()["sweep state"] == "Active", "the sweep to begin")
        assert sm.perfmgr("sweep") == "sweep initiated...\n"
    wait_for(lambda: sm.status().number("sweeps done") == before + 2, "both sweeps")


@pytest.mark.parametrize("console", ["loopback", "off"])
def test_sigterm_in_mid_sweep(lab: Lab, console: str) -> None:
    lab.simulate(fat_tree_of(1200))
    sm = lab.prepare(console=console, settings={"perfmgr_sweep_time_s": "10ms"})
    for _ in range(4):
        sm.start()
        wait_for(lambda: sm.status()["sweep state"] == "Active", "a sweep")
        sm.stop()
        assert sm.log_lines("0x01 -> .*osmperfmgr") == []


def test_sigterm_while_an_earlier_plugin_handles_our_event(lab: Lab) -> None:
    sm = lab.prepare(options={"event_plugin_name": "listener osmperfmgr"},
                     settings={"perfmgr_sweep_time_s": "10ms"},
                     libraries=[lab.build.preload("listener")])
    (sm.directory / "slow-listener").touch()
    for count in (1, 2, 3):
        lab.sim.set("leaf1", 3, symbol_err_cnt=count)
        sm.start()
        sm.sweep()
        sm.wait_log("listener: errors", len(sm.log_lines("listener: errors")) + 2)
        sm.stop()
        assert saved(lab, sm.state_file) == count


def test_signals_still_reach_opensm(sm: OpenSM) -> None:
    sm.log_file.rename(sm.directory / "rotated")
    sm.send_signal(signal.SIGUSR1)
    wait_for(sm.log_file.exists, "the log to be reopened")
    sm.sim.set("leaf1", 3, symbol_err_cnt=7)
    sm.sweep()
    assert len(sm.log_lines(NEW_ERRORS)) == 1


@pytest.mark.parametrize("console", ["loopback", "local"])
def test_a_client_that_stops_reading(lab: Lab, console: str) -> None:
    sim = lab.simulate(fat_tree(leaves=10, hosts=20))
    sm = lab.opensm(console=console)
    sm.sweep()
    sm.console.send("perfmgr pc\n" * 200)  # 60 MB, which no buffer holds
    sm.console.reader.until(b"active TRUE")
    routed = len(sm.log_lines("SUBNET UP"))
    sim.unlink("host4")
    sm.wait_log("SUBNET UP", routed + 1)
    sim.set("leaf1", 3, symbol_err_cnt=7)
    assert sm.request("sweep wait").startswith(b"OK\n")
    assert len(sm.log_lines(NEW_ERRORS)) == 1
    sm.stop()


def test_a_silent_node_is_backed_off_and_recovers(lab: Lab) -> None:
    sm, sim = settled(lab), lab.sim
    sm.do("sweep_time 60")  # the back-off is bounded in time too
    sim.silence("host4")
    sim.set("host4", 1, symbol_err_cnt=4)
    tap = Tap(sm)
    for count in range(1, 21):
        sim.set("host3", 1, symbol_err_cnt=count)
        assert symbol_errors(sm, "host3", 1) == count
    assert (sm.port("host4", 1)["stale"], sm.port("host3", 1)["stale"]) == (True, False)
    status = sm.status()
    assert (status.number("silent nodes"), status.number("stale ports")) == (1, 1)
    assert 2 <= status.number("timeouts") <= status.number("failures")
    assert 2 <= readings(lab, tap, "host4", 1) <= 8
    assert len(sm.log_lines("osmperfmgr: .*host4")) <= 2

    sim.silence("host4", False)
    wait_for(lambda: symbol_errors(sm, "host4", 1) == 4, "host4 to be read again")
    assert not sm.port("host4", 1)["stale"]
    assert sm.status().number("silent nodes") == 0


def test_random_losses_leave_the_totals_right(sm: OpenSM, sim: Ibsim) -> None:
    sim.drop("leaf2", 30, PORT_COUNTERS)
    for port in (1, 2, 3):
        sim.set("leaf2", port, symbol_err_cnt=60000)
    for _ in range(30):
        assert symbol_errors(sm, "leaf2", 2) in (0, 60000)
    sim.drop("leaf2", 0)
    wait_for(lambda: all(sm.swept()["leaf2", port]["symbol_err_cnt"] == 60000 and
                         sim.perfquery("leaf2", port)["symbol_err_cnt"] == 0 for port in (1, 2, 3)),
             "all three to be counted and cleared")


def test_the_log_is_capped_per_minute(lab: Lab) -> None:
    sim = lab.simulate(fat_tree(hosts=10, spare=0))
    sm = lab.opensm(settings={"max_log_lines": 10})
    sm.sweep()
    for rounds in (1, 2):
        for node in sim.fabric.nodes:
            for port in node.cables:
                sim.set(node, port, symbol_err_cnt=rounds, vl15_dropped=rounds)
        sm.sweep()
        assert len(sm.log_lines(NEW_ERRORS)) == 10
        [rest] = sm.log_lines(r"osmperfmgr: .*\bmore\b")
        assert re.search(rf"\b{2 * sim.fabric.linked_ports - 10}\b", rest)
