# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""`osmperf cable`, on modelled firmware. Each request in every test is held to the rules too."""

import csv
import random
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import pytest

from tests.support.harness import Lab, fat_tree, wait_for
from tests.support.harness.firmware import (ACTIVE_CABLE, COPPER, PLIB, PMLP, UNKNOWN_REGISTER,
                                            UNPLUGGED, Port, word)
from tests.support.harness.nvidia import is_harmless, of_nvidia

from .support import plain_master, with_nvidia

DARK_LANE = (1259, 1000, 50, 794)
MODULE_KEYS = ("cable_type cable_vendor cable_part cable_serial cable_length_m temperature_c "
               "rx_power_dbm tx_power_dbm down_reason down_side advice").split()


def near_end(lab: Lab, pattern: str = "leaf1:3") -> dict[str, Any]:
    return lab.osmperf_json("cable", pattern)[0]


def first_step(lab: Lab) -> str:
    return lab.osmperf("cable", "leaf1:3").stdout.partition("Try first: ")[2].strip()


def test_a_ticket_has_the_label_on_the_panel(lab: Lab) -> None:
    with_nvidia(lab, of_nvidia(fat_tree(leaves=1, hosts=2, spare=62)))
    assert "  leaf1:2, 1/2 on the panel\n" in lab.osmperf("cable", "host2").stdout


def test_both_ends_tell_what_a_ticket_needs(lab: Lab) -> None:
    _, nvidia = with_nvidia(lab)
    nvidia["leaf1"].ports[2] = Port(serial=b"MT2417FT01234", celsius=57.5, rx=DARK_LANE,
                                    down=(2, 20, 2), advice=(15, b"Bad signal integrity"))
    nvidia["host2"].version = (28, 39, 1002)
    near, far = lab.osmperf_json("cable", "leaf1:2")
    assert [near[key] for key in MODULE_KEYS] == [
        "transceiver", "NVIDIA", "MMA4Z00-NS", "MT2417FT01234", 30, 57.5, [1, 0, -13.01, -1],
        [2, 2, 2, 2], "high bit error rate", "remote", "Bad signal integrity"]
    assert (near["min_rx_power_dbm"], near["max_temperature_c"]) == (-8.01, 80)
    assert (far["name"], far["port"], far["model"], far["firmware"], far["down_reason"]) == (
        "host2", 1, "ConnectX-7", "28.39.1002", None)
    assert lab.osmperf("cable", "leaf1:2").stdout.splitlines()[:9] == [
        "Cable from leaf1:2 to host2:1: active, 4x EDR",
        "  leaf1:2",
        "    device       Quantum-2, PSID MT_0000000579, firmware 31.2012.1068",
        "    module       transceiver, 30 m, NVIDIA MMA4Z00-NS, serial MT2417FT01234",
        "    temperature  57.5 C, within its limits of -10.0 to 80.0",
        "    rx power     1.0 0.0 -13.0! -1.0 dBm, OUTSIDE its limits of -8.0 to 6.0",
        "    tx power     2.0 2.0 2.0 2.0 dBm, within its limits of -8.0 to 6.0",
        "    last down    high bit error rate, seen at the far end",
        "    advice       Bad signal integrity (code 15)"]
    rows = csv.DictReader(lab.osmperf("cable", "host2", "--format", "csv").stdout.splitlines())
    assert [(row["name"], row["rx_power_dbm"]) for row in rows] == [
        ("host2", "0,1,-1,0"), ("leaf1", "1,0,-13.01,-1")]


def test_the_ticket_says_what_to_try_first(lab: Lab) -> None:
    sm, nvidia = with_nvidia(lab)
    for near, far, step in [
            (Port(), Port(), "nothing"),
            (Port(rx=DARK_LANE), Port(), "clean the fibre's connectors at both ends: lane 2"),
            (Port(ACTIVE_CABLE, rx=DARK_LANE), Port(), "replace the cable: lane 2"),
            (Port(rx=DARK_LANE), Port(tx=DARK_LANE), "replace the module at spine1:1"),
            (Port(rx=DARK_LANE), Port(celsius=85), "check the airflow at spine1:1"),
            (Port(advice=(1027, b"Bad EEPROM")), Port(), "reseat the module at leaf1:3"),
            (Port(), Port(UNPLUGGED), "plug the cable in at spine1:1")]:
        nvidia["leaf1"].ports[3], nvidia["spine1"].ports[1] = near, far
        assert first_step(lab).startswith(step)
    nvidia["leaf1"].ports[3] = nvidia["spine1"].ports[1] = Port(COPPER)
    lab.sim.set("leaf1", 3, symbol_err_cnt=500)
    sm.sweep()
    assert first_step(lab) == "reseat both ends; then replace the cable"
    assert "symbol_err_cnt 500 in 1h" in lab.osmperf("cable", "leaf1:3").stdout
    assert (near_end(lab)["temperature_c"], near_end(lab)["rx_power_dbm"]) == (None, None)


def test_a_cable_that_is_down_is_read_at_the_end_that_can_be_reached(lab: Lab) -> None:
    sm, nvidia = with_nvidia(lab)
    nvidia["leaf1"].ports[2] = Port(rx=(0, 0, 0, 0), down=(1, 23, 0))
    lab.sim.unlink("host2")
    sm.resweep()
    sm.sweep()
    near, far = lab.osmperf_json("cable", "leaf1:2")
    assert (near["down_reason"], near["down_side"], near["rx_power_dbm"]) == (
        "cable unplugged", "local", [-40] * 4)
    assert (far["outcome"], far["cable_serial"]) == ("unreachable", None)
    assert "Try first: see that the far end is on" in lab.osmperf("cable", "host2").stdout
    assert [row["port"] for row in lab.osmperf_json("cable", "leaf1:5")] == [5]


def test_raw_shows_the_bytes(lab: Lab) -> None:
    with_nvidia(lab)
    [row, _] = lab.osmperf_json("cable", "leaf1:3", "--raw")
    assert bytes.fromhex(row["raw_module"])[0x20:0x26] == b"NVIDIA"
    assert "module page: answered\n      20: 00000000 00034000 20000003" in lab.osmperf(
        "cable", "leaf1:3", "--raw").stdout


def test_nothing_is_sent_unless_asked_and_never_with_never(lab: Lab) -> None:
    sm, nvidia = with_nvidia(lab)
    lab.sim.unlink("host2")
    sm.resweep()
    sm.sweep()
    for command in "links", "ports", "check":
        lab.osmperf(command)
    sm.write_settings({"vendor_queries": "never"})
    sm.do("reload")
    refused = lab.osmperf("cable", "leaf1", check=False)
    assert (refused.returncode, refused.stderr) == (1, "osmperf: vendor_queries is never\n")
    assert not nvidia.requests


def test_other_vendors_get_no_request_and_old_firmware_only_one(lab: Lab) -> None:
    fabric = of_nvidia(fat_tree())
    fabric["host2"].device = 0
    _, nvidia = with_nvidia(lab, fabric)
    nvidia["leaf1"].offers = False
    outcomes = {(row["name"], row["outcome"]) for row in lab.osmperf_json("cable", "leaf1")}
    assert outcomes == {("leaf1", "not_offered"), ("host1", "answered"), ("host2", "not_nvidia"),
                        ("spine1", "answered")}
    assert (len(nvidia.asked("leaf1")), nvidia.asked("host2")) == (1, [])
    assert near_end(lab)["firmware"] == "31.2012.1068"


@pytest.mark.parametrize("outcome, fault, most_requests", [
    ("refused", {"status": UNKNOWN_REGISTER}, 4), ("ignored", {"ignores": True}, 2),
    ("busy", {"busy_replies": 1000}, 5), ("garbled", {"garbles": random.Random(1)}, 10)])
def test_a_device_that_will_not_tell_is_unknown_and_nothing_worse(
        lab: Lab, outcome: str, fault: dict[str, object], most_requests: int) -> None:
    sm, nvidia = with_nvidia(lab)
    vars(nvidia["leaf1"]).update(fault)
    for row in lab.osmperf_json("cable", "leaf1"):
        if row["name"] == "leaf1":
            assert row["outcome"] == outcome and not any(row[key] for key in MODULE_KEYS)
        else:
            assert row["cable_serial"]
    assert len(nvidia.asked("leaf1")) <= most_requests
    assert "unknown: the " in lab.osmperf("cable", "leaf1:3").stdout
    sm.sweep()
    assert lab.osmperf("check").stdout.startswith("OK")


def test_older_firmware_gives_the_same_cable(lab: Lab) -> None:
    _, nvidia = with_nvidia(lab)
    serial = near_end(lab)["cable_serial"]
    vars(nvidia["leaf1"]).update(takes_numbers=False, whole_dbm=True, busy_replies=2)
    assert (near_end(lab)["cable_serial"], near_end(lab)["rx_power_dbm"]) == (serial, [0, 1, -1, 0])
    assert any(word(mad, 20) == PLIB for mad in nvidia.asked("leaf1"))


def test_each_port_of_a_shared_module_has_its_own_lanes_or_none(lab: Lab) -> None:
    _, nvidia = with_nvidia(lab)
    nvidia["leaf1"].ports[2] = Port(rx=DARK_LANE)
    assert [near_end(lab, f"leaf1:{port}")["rx_power_dbm"][2] for port in (1, 2)] == [-1, -13.01]
    nvidia["leaf1"].lacks = (PMLP,)
    assert (near_end(lab)["rx_power_dbm"], near_end(lab)["temperature_c"]) == (None, 55)
    nvidia["leaf1"].ports[4] = Port(rx=(0,) * 4, tx=(0,) * 4)
    assert near_end(lab)["rx_power_dbm"] == [0, 1, -1, 0]


def test_a_modules_texts_are_not_trusted(lab: Lab) -> None:
    _, nvidia = with_nvidia(lab)
    nvidia["leaf1"].ports[3] = Port(vendor=b"\x1b[2J", part=b'a"b\\c,d')
    assert (near_end(lab)["cable_vendor"], near_end(lab)["cable_part"]) == (None, 'a"b\\c,d')
    assert "\x1b" not in lab.osmperf("cable", "leaf1:3").stdout


def test_a_slow_device_delays_no_sweep_and_gets_one_request_from_all_who_ask(lab: Lab) -> None:
    sm, nvidia = with_nvidia(lab)
    nvidia.answering.clear()
    with ThreadPoolExecutor() as pool:
        askers = [pool.submit(near_end, lab) for _ in range(3)]
        wait_for(lambda: bool(nvidia.requests), "a request")
        sm.sweep()
        assert len(nvidia.asked("leaf1")) == 1 and not any(asker.done() for asker in askers)
        nvidia.answering.set()
        assert all(asker.result()["cable_serial"] for asker in askers)


def test_opensm_exits_while_a_device_is_being_asked(lab: Lab) -> None:
    sm, nvidia = with_nvidia(lab)
    nvidia.answering.clear()
    with ThreadPoolExecutor() as pool:
        asker = pool.submit(lab.osmperf, "cable", "leaf1", check=False)
        wait_for(lambda: bool(nvidia.requests), "a request")
        sm.stop()
        assert asker.result().returncode == 1
    assert not sm.log_lines("exiting without waiting")


def test_the_daemon_knows_the_vendor_from_discovery(lab: Lab) -> None:
    fabric = of_nvidia(fat_tree())
    fabric["spine1"].device = 0
    lab.simulate(fabric)
    nvidia = lab.nvidia()
    plain_master(lab)
    nvidia.power_on()
    lab.daemon(preload=[nvidia.library], environment=nvidia.environment).sweep()
    assert [row["outcome"] for row in lab.osmperf_json("cable", "leaf1:3")] == [
        "answered", "not_nvidia"]


def test_the_rules_catch_a_request_with_any_other_bit(lab: Lab) -> None:
    _, nvidia = with_nvidia(lab)
    near_end(lab)
    request = nvidia.asked("leaf1")[1]
    tid, port = range(8, 16), 37
    passed = [(at, bit) for at in range(256) for bit in range(8) if at not in (*tid, port)
              and is_harmless(request[:at] + bytes([request[at] ^ 1 << bit]) + request[at + 1:])]
    assert passed == [(38, 6)]  # whose numbering of ports
