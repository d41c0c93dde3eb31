# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""`vendor_queries always`, on modelled firmware."""

import json
import random
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Callable

import pytest

from tests.support.harness import Lab, OpenSM, fat_tree, holds_for, wait_for
from tests.support.harness.exporter import Series
from tests.support.harness.firmware import COPPER, UNKNOWN_REGISTER, UNPLUGGED, Port
from tests.support.harness.nvidia import Nvidia, of_nvidia
from tests.support.harness.recorder import Recorder

from .support import MASTER, await_poller, reload, threads, with_nvidia

DARK_LANE = (1259, 1000, 50, 794)


def settle(sm: OpenSM) -> None:
    """Until all that was due after a new sweep has been read."""
    sm.sweep()
    await_poller(sm)


def watching(lab: Lab, interval: str = "1s") -> tuple[OpenSM, Nvidia]:
    sm, nvidia = with_nvidia(lab, vendor_queries="always", vendor_interval=interval)
    settle(sm)
    return sm, nvidia


def sweep_until(sm: OpenSM, condition: Callable[[], object]) -> None:
    def holds() -> bool:
        settle(sm)
        return bool(condition())

    wait_for(holds, "the poller's next readings")


def read_again(sm: OpenSM, nvidia: Nvidia, name: str = "leaf1") -> None:
    before = len(nvidia.asked(name))
    sweep_until(sm, lambda: len(nvidia.asked(name)) > before)


def alerts(lab: Lab, *pattern: str) -> list[tuple[str, str, str]]:
    rows = json.loads(lab.osmperf("check", *pattern, "--format", "json", check=False).stdout)
    return [(row["alert"], row["name"], row["description"].split(" : ")[1]) for row in rows]


def events(lab: Lab, kind: str) -> list[tuple[str, str]]:
    rows: list[dict[str, Any]] = lab.osmperf_json("events")
    return [(row["name"], row["description"].split(" : ")[0]) for row in rows
            if row["event"] == kind]


def unplug_and_plug(sm: OpenSM, name: str, meanwhile: Callable[[], None]) -> None:
    sm.sim.unlink(name)
    sm.resweep()
    settle(sm)
    meanwhile()
    sm.sim.relink(name)
    sm.resweep()
    settle(sm)


def test_each_port_is_read_once_an_interval_and_its_lanes_only_once(lab: Lab) -> None:
    sm, nvidia = watching(lab, "15m")
    first = len(nvidia.requests)
    settle(sm)
    assert len(nvidia.requests) == first
    reload(sm, vendor_queries="always", vendor_interval="1s")
    read_again(sm, nvidia)
    assert {mad[20:24].hex() for _, mad in nvidia.requests[first:]} == {
        "00000000", "00005031", "0000900a", "00009007"}
    assert not alerts(lab)


def test_a_module_outside_its_limits_alarms_until_it_is_well_inside(lab: Lab) -> None:
    sm, nvidia = watching(lab)
    module = nvidia["leaf1"].ports[2] = Port(celsius=85, rx=DARK_LANE)
    sweep_until(sm, lambda: alerts(lab))
    assert alerts(lab) == [("module_alarm", "leaf1", "85.0 C, with an upper limit of 80.0; "
                            "lane 2 receives -13.0 dBm, with a lower limit of -8.0")]
    assert lab.osmperf("check", check=False).returncode == 1
    assert [row["condition"] for row in lab.osmperf_json("links", "--bad")] == ["alarm"]
    assert "darkorange" in lab.osmperf("links", "--format", "dot").stdout
    module.celsius, module.rx = 79, Port().rx
    sweep_until(sm, lambda: "79.0 C" in alerts(lab)[0][2])
    module.celsius = 70
    sweep_until(sm, lambda: not alerts(lab))
    assert len(sm.log_lines("alert raised: module_alarm")) == len(events(lab, "alert_cleared")) == 1


def test_a_fan_or_a_weak_laser_is_enough_for_an_alarm(lab: Lab) -> None:
    sm, nvidia = watching(lab)
    nvidia["leaf1"].slow_fans = 1
    nvidia["host3"].ports[1] = Port(tx=DARK_LANE)
    sweep_until(sm, lambda: len(alerts(lab)) == 2)
    assert sorted(alerts(lab)) == [
        ("module_alarm", "host3", "lane 2 sends -13.0 dBm, with a lower limit of -8.0"),
        ("switch_alarm", "leaf1", "1 of its fans out of range")]


def test_a_cable_has_one_alert_whether_its_modules_or_its_errors_tell(lab: Lab) -> None:
    sm, nvidia = watching(lab)
    nvidia["leaf1"].ports[2] = Port(rx=DARK_LANE)
    sweep_until(sm, lambda: alerts(lab))
    nvidia["host2"].ports[1] = Port(tx=DARK_LANE)
    read_again(sm, nvidia, "host2")
    assert [alert[:2] for alert in alerts(lab)] == [("module_alarm", "leaf1")]
    lab.sim.set("leaf1", 2, symbol_err_cnt=5000)
    settle(sm)
    read_again(sm, nvidia)
    assert [alert[:2] for alert in alerts(lab)] == [("symbol_err_cnt", "leaf1")]
    assert len(events(lab, "alert_raised")) == 2
    lab.osmperf("clear", "leaf1:2")
    assert [alert[0] for alert in alerts(lab)] == ["module_alarm"]


def test_a_switch_has_one_alarm_which_is_no_hosts_and_outlasts_a_restart(lab: Lab) -> None:
    sm, nvidia = watching(lab)
    vars(nvidia["leaf1"]).update(celsius=110, slow_fans=0b101)
    sweep_until(sm, lambda: alerts(lab))
    assert alerts(lab, "leaf1") == [("switch_alarm", "leaf1", "110.0 C, with an upper limit of "
                                     "105.0; 2 of its fans out of range")]
    assert not alerts(lab, "host1")
    sm.restart()
    sm.do("enable")
    settle(sm)
    assert len(alerts(lab)) == len(events(lab, "alert_raised")) == 1
    reload(sm, vendor_queries="asked")
    settle(sm)
    assert not alerts(lab) and "temperature" not in sm.dump("prometheus")


def test_a_standby_reads_the_masters_silences_before_it_alarms(lab: Lab) -> None:
    lab.simulate(of_nvidia(fat_tree()))
    nvidia = lab.nvidia()
    master = lab.opensm(options=MASTER)
    master.sweep()
    nvidia.power_on()
    nvidia["leaf1"].celsius = 110
    nvidia.answering.clear()
    standby = lab.opensm(
        host="host3", preload=[nvidia.library], environment=nvidia.environment,
        settings={"inherit_state_file": master.state_file, "vendor_queries": "always"})
    wait_for(lambda: standby.status()["role"] == "standby", "the standby")
    standby.sweep()
    wait_for(lambda: bool(nvidia.requests), "a request")
    lab.osmperf("--socket", master.socket, "silence", "leaf1", "--for", "1h", "--reason", "new fan")
    wait_for(lambda: b"new fan" in master.state_file.read_bytes(), "the save")
    nvidia.answering.set()
    await_poller(standby)
    sweep_until(standby, lambda: standby.log_lines("switch_alarm"))
    assert "alert raised" not in standby.log()


def test_a_host_that_goes_dark_raises_no_alarm_and_both_ends_tell_why(lab: Lab) -> None:
    sm, nvidia = watching(lab)
    nvidia["leaf1"].ports[2] = Port(rx=(0, 0, 0, 0), down=(1, 23, 0))
    nvidia["host2"].ports[1].down = (2, 20, 23)
    read_again(sm, nvidia)

    def while_it_is_down() -> None:
        assert events(lab, "down_reason") == [("leaf1", "cable unplugged, seen at this end")]
        far = lab.osmperf_json("cable", "host2")[0]
        assert far["outcome"] == "unreachable" and far["cable_serial"] and far["age_ms"] > 0
        assert "as the manager read it" in lab.osmperf("cable", "host2").stdout
        nvidia["leaf1"].ports[2].rx = Port().rx

    unplug_and_plug(sm, "host2", while_it_is_down)
    assert events(lab, "down_reason")[1:] == [("host2", "cable unplugged, seen at the far end")]
    assert not events(lab, "alert_raised")


def test_the_reason_is_read_when_the_link_drops_with_no_sweep(lab: Lab) -> None:
    sm, nvidia = watching(lab, "15m")
    sweeps = sm.status()["sweeps done"]
    nvidia["leaf1"].ports[2].down = (1, 23, 0)
    lab.sim.unlink("host2")
    sm.resweep()
    wait_for(lambda: events(lab, "down_reason"), "the reason")
    assert sm.status()["sweeps done"] == sweeps


def test_flaps_between_sweeps_tell_each_new_reason(lab: Lab) -> None:
    sm, nvidia = watching(lab, "15m")
    for downs, reason in enumerate((2, 2, 5), 1):
        nvidia["leaf1"].ports[3].down = (1, reason, 0)
        lab.sim.set("leaf1", 3, link_downed=downs)
        settle(sm)
    assert [text for _, text in events(lab, "down_reason")] == [
        "high bit error rate, seen at this end", "lost FEC sync, seen at this end"]


def test_a_new_serial_number_is_one_event_for_the_cable(lab: Lab) -> None:
    sm, nvidia = with_nvidia(lab)
    leaf, host = nvidia["leaf1"].ports, nvidia["host2"].ports
    leaf[2] = host[1] = Port(COPPER, serial=b"OLD")
    reload(sm, vendor_queries="always")
    settle(sm)
    sm.restart()
    sm.do("enable")
    settle(sm)

    def plug_in() -> None:
        leaf[2] = host[1] = Port(COPPER, serial=serial)

    for serial in b"OLD", b"NEW":
        leaf[2] = Port(UNPLUGGED)
        unplug_and_plug(sm, "host2", plug_in)
    assert [text for _, text in events(lab, "cable_replaced")] == [
        "serial OLD is now NEW (NVIDIA MMA4Z00-NS)"]
    lab.osmperf("clear", "host2", "--reason", "new cable, ticket 4711")
    assert events(lab, "counters_cleared") == [("leaf1", "new cable, ticket 4711")]
    assert lab.osmperf("clear", "--reason", "all", check=False).returncode == 2


@pytest.mark.parametrize("fault", [{"status": UNKNOWN_REGISTER}, {"ignores": True},
                                   {"garbles": random.Random(2)}],
                         ids=["refuses", "ignores", "garbles"])
def test_a_device_that_stops_telling_becomes_unknown_and_nothing_worse(
        lab: Lab, fault: dict[str, object]) -> None:
    sm, nvidia = watching(lab)
    nvidia["leaf1"].ports[2].celsius = 85
    sweep_until(sm, lambda: alerts(lab))
    vars(nvidia["leaf1"]).update(fault)
    read_again(sm, nvidia)
    assert alerts(lab)
    sweep_until(sm, lambda: not alerts(lab))
    assert lab.osmperf("check").stdout.startswith("OK")
    assert len(events(lab, "alert_raised")) == 1 and not events(lab, "cable_replaced")


def test_sweeps_go_on_while_the_poller_waits(lab: Lab) -> None:
    sm, nvidia = with_nvidia(lab)
    nvidia.answering.clear()
    reload(sm, vendor_queries="always")
    sm.sweep()
    wait_for(lambda: bool(nvidia.requests), "a request")
    lab.sim.set("leaf1", 3, symbol_err_cnt=7)
    assert sm.swept()["leaf1", 3]["symbol_err_cnt"] == 7
    assert "osmperf-vendor" in threads(sm).values()
    sm.stop()
    assert not sm.log_lines("exiting without waiting")


def test_the_poller_waits_until_a_command_has_had_its_turn(lab: Lab) -> None:
    sm, nvidia = with_nvidia(lab)
    nvidia.answering.clear()
    with ThreadPoolExecutor() as pool:
        command = pool.submit(lab.osmperf_json, "cable", "leaf1:5")
        wait_for(lambda: bool(nvidia.requests), "the command's request")
        reload(sm, vendor_queries="always")
        sm.sweep()
        wait_for(lambda: "osmperf-vendor" in threads(sm).values(), "the poller")
        assert holds_for(lambda: not nvidia.asked("host2"), 1)
        nvidia.answering.set()
        assert all(row["cable_serial"] for row in command.result())
    await_poller(sm)
    assert nvidia.asked("host2") and lab.osmperf("check").stdout.startswith("OK")


def test_metrics_history_and_snapshots_have_temperature_and_power(lab: Lab) -> None:
    sm, nvidia = with_nvidia(lab)
    nvidia["leaf1"].ports[3] = Port(part=b'a"b', serial=b"S1", celsius=57.25, rx=DARK_LANE)
    reload(sm, vendor_queries="always")
    settle(sm)
    recorder = Recorder(lab)
    recorder.start()
    for _ in range(2):
        recorder.catch_up(sm)
    assert recorder.end() == 0

    values = Series(sm.dump("prometheus")).values
    guid = f"0x{lab.sim.fabric['leaf1'].guid:016x}"

    def metric(name: str, **labels: str) -> float:
        [value] = (value for (found, pairs), value in values.items()
                   if found == f"infiniband_switch_{name}"
                   and dict(pairs) == {"guid": guid, **labels})
        return value

    assert metric("port_module_temperature_celsius", port="3") == 57.25
    assert metric("port_module_rx_power_dbm", port="3", lane="2") == -13.01
    assert metric("port_module_tx_power_dbm", port="3", lane="0") == 2
    assert metric("temperature_celsius") == 60
    assert 'vendor="NVIDIA",part="a\\"b",serial="S1"} 1' in sm.dump("prometheus")

    steps = lab.osmperf_json("history", "leaf1:3", "--history", recorder.file)
    assert {(step["temperature_c"], step["rx_power_dbm"], step["tx_power_dbm"]) for step in steps
            if step["name"] == "leaf1" and step["recorded"]} == {(57, -13, 2)}
    plot = lab.osmperf("history", "leaf1:3", "--history", recorder.file).stdout
    assert "peak 57 C" in plot and "least -13 dBm" in plot

    live = lab.osmperf_json("cable", "leaf1:3")[0]
    saved = lab.osmperf_json("cable", "leaf1:3", "--file", lab.save_snapshot("saved"))[0]
    assert {key for key in live if live[key] != saved[key]} == {
        "advice", "firmware", "model", "psid", "outcome", "age_ms"}
