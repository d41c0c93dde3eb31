# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""One cause gives one alert, at the host, switch or SM that a person would go to."""

import json
import signal
import subprocess
import time

import pytest

from tests.support.harness import Ibsim, Lab, OpenSM, fat_tree, gpu_cluster, holds_for, wait_for
from tests.support.harness.exporter import Series
from tests.support.harness.fabric import QUANTUM, Fabric, pods
from tests.support.harness.recorder import recording

from .support import MASTER, plain_master, rename
from .test_verdict import CRITICAL, OK, WARNING, alerts, conditions, expect, logged


@pytest.fixture
def sim(lab: Lab) -> Ibsim:
    return lab.simulate(gpu_cluster(hosts=6, rails=4))


@pytest.fixture
def sm(lab: Lab, sim: Ibsim) -> OpenSM:
    sm = lab.opensm(settings={"adapter_down_delay": "1s"})
    sm.sweep()
    return sm


def look(sm: OpenSM) -> None:
    sm.resweep()
    sm.sweep()


def check(lab: Lab, pattern: str) -> int:
    return lab.osmperf("check", pattern, check=False).returncode


def swept_until(lab: Lab, sm: OpenSM, *names: str) -> None:
    def raised() -> bool:
        sm.sweep()
        return [alert["alert"] for alert in alerts(lab)] == list(names)

    wait_for(raised, f"the alerts {names}")


def events(lab: Lab, name: str) -> list[str]:
    return [event["name"] for event in lab.osmperf_json("events") if event["event"] == name]


def expect_silenced_by_name(lab: Lab, sm: OpenSM, pattern: str, alert: str) -> None:
    lab.osmperf("silence", pattern, "--alert", alert, "--for", "1h")
    sm.sweep()
    expect(lab, sm, OK)
    assert [each["alert"] for each in alerts(lab)] == [alert]
    lab.osmperf("unsilence", pattern)


def expect_recorded(lab: Lab, sm: OpenSM, alert: str) -> None:
    with recording(lab, sm) as recorder:
        recorder.sweep(sm)
        assert alert in [row["alert"] for row in recorder.rows("events", "--since", "1h")]
        assert any(alert in row["cable_alerts"] for row in recorder.rows("links", "--since", "1h"))


def test_a_host_that_lacks_an_adapter_fails_its_check_at_once(lab: Lab, sim: Ibsim) -> None:
    sm = lab.opensm()
    sm.sweep()
    sim.unlink("gpu02 mlx5_3")
    look(sm)
    expect(lab, sm, OK)
    assert (check(lab, "gpu01"), check(lab, "gpu02")) == (OK, WARNING)


def test_an_adapter_that_stays_down_alerts_until_it_is_back(
        lab: Lab, sm: OpenSM, sim: Ibsim) -> None:
    sim.unlink("gpu02 mlx5_3")
    sm.resweep()
    swept_until(lab, sm, "adapter_down")
    expect(lab, sm, WARNING, "adapter_down")
    assert "3 of its host's 4 cables are up" in alerts(lab, "gpu02")[0]["description"]
    sm.restart()
    sm.sweep()
    expect(lab, sm, WARNING, "adapter_down")
    expect_recorded(lab, sm, "adapter_down")
    lab.osmperf("silence", "gpu02", "--alert", "adapter_down", "--for", "1h")
    expect(lab, sm, OK)
    sim.relink("gpu02 mlx5_3")
    look(sm)
    assert alerts(lab) == [] and check(lab, "gpu02") == OK


def test_or_until_it_is_forgotten(lab: Lab, sm: OpenSM, sim: Ibsim) -> None:
    sim.unlink("gpu02 mlx5_3")
    sm.resweep()
    swept_until(lab, sm, "adapter_down")
    lab.osmperf("forget", "gpu02")
    expect(lab, sm, OK)
    assert check(lab, "gpu02") == OK


def test_a_host_that_is_off_pages_nobody_and_fails_any_check_that_chooses_it(
        lab: Lab, sm: OpenSM, sim: Ibsim) -> None:
    for rail in range(4):
        sim.unlink(f"gpu03 mlx5_{rail}")
    look(sm)

    def quiet() -> bool:
        sm.sweep()
        return not alerts(lab)

    assert holds_for(quiet, 1.5)
    assert check(lab, "gpu[01-04]") != OK and check(lab, "gpu[01-02]") == check(lab, "leaf0") == OK


def test_swapped_rails_are_one_alert(lab: Lab, sm: OpenSM, sim: Ibsim) -> None:
    def plug(first: str, second: str) -> None:
        for rail in (0, 1):
            sim.unlink(f"gpu04 mlx5_{rail}")
        sim.link("gpu04 mlx5_0", 1, first, 4)
        sim.link("gpu04 mlx5_1", 1, second, 4)
        look(sm)

    plug("leaf1", "leaf0")
    expect(lab, sm, WARNING, "wrong_rail")
    assert check(lab, "gpu04") == WARNING and len(events(lab, "recabled")) == 2
    assert "miswired" in [condition for _, _, condition in conditions(lab, "--bad")]
    expect_recorded(lab, sm, "wrong_rail")
    plug("leaf0", "leaf1")
    expect(lab, sm, OK)
    assert logged(sm) == ["raised: wrong_rail", "cleared: wrong_rail"]
    plug("leaf1", "leaf0")
    expect_silenced_by_name(lab, sm, "gpu04", "wrong_rail")


def test_an_adapter_that_is_not_read_has_series_only_for_its_alert_and_names(
        lab: Lab, sim: Ibsim) -> None:
    sm = lab.opensm(options={"perfmgr_ignore_cas": True}, settings={"adapter_down_delay": "1s"})

    def of_adapters() -> set[str]:
        return {name.removeprefix("infiniband_hca_") for name in Series(sm.dump("prometheus")).names
                if name.startswith("infiniband_hca_")}

    sm.sweep()
    assert not of_adapters()
    sim.unlink("gpu02 mlx5_3")
    sm.resweep()
    swept_until(lab, sm, "adapter_down")
    assert of_adapters() == {"info", "uplink_info", "port_alert"}
    series, guid = Series(sm.dump("prometheus")), sim.fabric["gpu02 mlx5_3"].port_guid()
    assert series.value("infiniband_hca_port_alert", guid=guid, alert="adapter_down") == 1
    assert series.value("infiniband_hca_uplink_info", hca="gpu02 mlx5_3", uplink="leaf3") == 1
    lab.osmperf("silence", "gpu02", "--for", "1h")
    assert of_adapters() == {"info", "uplink_info", "port_silenced_alert"}


def test_a_host_that_numbers_its_devices_otherwise_is_on_no_wrong_rail(lab: Lab) -> None:
    fabric = gpu_cluster(hosts=6, rails=4)
    for rail in (3, 2, 1, 0):
        fabric[f"gpu02 mlx5_{rail}"].name = f"gpu02 mlx5_{rail + 1}"
    lab.simulate(fabric)
    sm = lab.opensm()
    sm.sweep()
    expect(lab, sm, OK)


def test_an_adapter_is_missed_although_the_others_have_moved_up_into_its_name(
        lab: Lab, sim: Ibsim) -> None:
    master = plain_master(lab)
    daemon = lab.daemon(host="sm2 mlx5_0")
    daemon.sweep()
    sim.unlink("gpu02 mlx5_1")
    master.resweep()
    rename(daemon, {"gpu02 mlx5_2": "gpu02 mlx5_1", "gpu02 mlx5_3": "gpu02 mlx5_2"},
           adapter_down_delay="2s", discovery_interval="200ms")
    swept_until(lab, daemon, "adapter_down")
    assert "3 of its host's 4 cables are up" in alerts(lab)[0]["description"]
    assert lab.osmperf_json("summary")[0]["hosts"] == 10


def test_so_is_the_first_of_only_two(lab: Lab) -> None:
    sim = lab.simulate(gpu_cluster(hosts=6, rails=2))
    master = plain_master(lab)
    daemon = lab.daemon(host="sm2 mlx5_0")
    daemon.sweep()
    sim.unlink("gpu02 mlx5_0")
    master.resweep()
    rename(daemon, {"gpu02 mlx5_1": "gpu02 mlx5_0"}, adapter_down_delay="2s",
           discovery_interval="200ms")
    swept_until(lab, daemon, "adapter_down")
    assert "1 of its host's 2 cables" in alerts(lab)[0]["description"]


def test_and_also_if_it_went_while_the_manager_was_away(lab: Lab) -> None:
    sim = lab.simulate(gpu_cluster(hosts=6, rails=2))
    master = plain_master(lab)
    daemon = lab.daemon(host="sm2 mlx5_0")
    daemon.sweep()
    rename(daemon, {"gpu02 mlx5_1": "gpu02 mlx5_1"}, adapter_down_delay="2s")
    daemon.stop()
    sim.unlink("gpu02 mlx5_0")
    master.resweep()
    (daemon.directory / "names").write_text(f'{sim.fabric["gpu02 mlx5_1"].guid:#x} "gpu02 mlx5_0"')
    daemon.start()
    swept_until(lab, daemon, "adapter_down")


def test_two_hosts_of_one_name_stay_two_when_one_is_off(lab: Lab) -> None:
    fabric = fat_tree()
    fabric["host2"].name = fabric["host3"].name = "node HCA-1"
    sim = lab.simulate(fabric)
    sm = lab.opensm(settings={"adapter_down_delay": "1s"})
    sm.sweep()
    hosts = lab.osmperf_json("summary")[0]["hosts"]
    sim.unlink("leaf1", 2)
    look(sm)
    assert lab.osmperf_json("summary")[0]["hosts"] == hosts

    def is_quiet() -> bool:
        sm.sweep()
        return not alerts(lab)

    assert holds_for(is_quiet, 2)


@pytest.mark.parametrize("cores_with_storage", [(), ("core1",), ("core1", "core2")])
def test_a_core_stays_a_core_with_storage_on_it(lab: Lab,
                                                cores_with_storage: tuple[str, ...]) -> None:
    fabric = pods()
    for core in cores_with_storage:
        fabric.cable(fabric.add(f"nas-{core} mlx5_0"), 1, core, 3)
    lab.simulate(fabric)
    lab.opensm().sweep()
    assert lab.osmperf_json("summary")[0]["switches_by_tier"] == [4, 4, 2]


def test_an_aggregation_node_is_known_by_its_port_under_any_name(lab: Lab) -> None:
    fabric = Fabric()
    hosts = [fabric.add(name) for name in ("sm1 mlx5_0", "leaf1 SHARP", "nas1 mlx5_0")]
    for name, ports, host in (("leaf1", 41, hosts[1]), ("leaf2", 40, hosts[2])):
        fabric.add(name, "Switch", ports).device = QUANTUM
        fabric.cable(host, 1, name, ports)
    fabric.cable(hosts[0], 1, "leaf1", 1)
    fabric.cable("leaf1", 2, "leaf2", 1)
    lab.simulate(fabric)
    lab.opensm().sweep()
    [summary] = lab.osmperf_json("summary")
    assert (summary["hosts"], summary["cables"]) == (2, 3)


def test_hosts_from_one_image_are_not_one_host(lab: Lab) -> None:
    fabric = gpu_cluster(hosts=2, rails=4)
    for node in fabric.nodes:
        node.name = node.name.replace("gpu02", "gpu01")
    lab.simulate(fabric)
    sm = lab.opensm()
    sm.sweep()
    assert lab.osmperf_json("summary")[0]["hosts"] == 4 + 8
    for rail in range(4):
        lab.sim.unlink(f"leaf{rail}", 2)
    look(sm)
    assert lab.osmperf_json("summary")[0]["hosts"] == 4 + 8


@pytest.mark.parametrize("at_the_hosts", [False, True])
def test_a_sick_switch_is_one_alert_and_its_hosts_still_fail_their_checks(
        lab: Lab, sm: OpenSM, sim: Ibsim, at_the_hosts: bool) -> None:
    for port in range(1, 6):
        end = (f"gpu0{port} mlx5_2", 1) if at_the_hosts else ("leaf2", port)
        sim.set(*end, symbol_err_cnt=500)
    sm.sweep()
    expect(lab, sm, CRITICAL, "switch_errors")
    assert [alert["name"] for alert in alerts(lab)] == ["leaf2"]
    assert [row["condition"] for row in lab.osmperf_json("links", "--bad")] == ["errors"] * 5
    assert (check(lab, "gpu05"), check(lab, "gpu06")) == (CRITICAL, OK)
    expect_recorded(lab, sm, "switch_errors")
    expect_silenced_by_name(lab, sm, "leaf2", "switch_errors")


def test_later_hops_of_a_bad_cable_alert_only_if_no_cable_explains_them(
        lab: Lab, sm: OpenSM, sim: Ibsim) -> None:
    sim.set("leaf0", 1, rcv_err=900)
    for name, port in (("spine1", 1), ("leaf1", 7), ("gpu02 mlx5_1", 1)):
        sim.set(name, port, rcv_rem_phys_err=900)
    sm.sweep()
    expect(lab, sm, CRITICAL, "rcv_err")
    assert sm.port("spine1", 1)["rcv_rem_phys_err"] == 900
    sim.set("spine2", 2, rcv_rem_phys_err=30000)
    sm.sweep()
    expect(lab, sm, CRITICAL, "rcv_err", "rcv_rem_phys_err")


def test_a_link_that_drops_now_and_then_is_unstable(lab: Lab, sim: Ibsim) -> None:
    sm = lab.opensm(settings={"alert_window": "1s"})
    sm.sweep()
    for drops in (1, 2, 3):
        wait_for(lambda: not any(row["recent_flaps"] for row in lab.osmperf_json("links")),
                 "the alert window to pass")
        expect(lab, sm, OK)
        for name, port in (("leaf1", 7), ("spine1", 2)):
            sim.set(name, port, link_downed=drops)
        sm.sweep()
    expect(lab, sm, WARNING, "link_unstable")
    expect_recorded(lab, sm, "link_unstable")
    expect_silenced_by_name(lab, sm, "leaf1:7", "link_unstable")


def test_errors_of_a_link_that_trains_are_in_the_total_and_alert_nobody(
        lab: Lab, sm: OpenSM, sim: Ibsim) -> None:
    sim.set("gpu01 mlx5_0", 1, xmit_data=10**12)
    sm.sweep()
    sim.set("gpu01 mlx5_0", 1, xmit_data=0)
    sim.set("leaf0", 1, link_downed=1, symbol_err_cnt=120)
    sm.sweep()
    expect(lab, sm, OK)
    assert sm.port("leaf0", 1)["symbol_err_cnt"] == 120
    sim.set("leaf0", 1, symbol_err_cnt=240)
    sm.sweep()
    expect(lab, sm, CRITICAL, "symbol_err_cnt")


def test_a_lost_switch_takes_its_aggregation_node_along_and_has_few_rows(
        lab: Lab, sm: OpenSM, sim: Ibsim) -> None:
    assert "Aggregation" not in lab.osmperf("links", "--format", "dot").stdout
    sim.unlink("leaf1")
    look(sm)
    [lost] = alerts(lab)
    assert "with 6 hosts gpu[01-06] (6 still up on other adapters) :" in lost["description"]
    table = lab.osmperf("links", "--bad").stdout
    assert "more went down with a lost switch" in table and len(table.splitlines()) < 8


def test_so_has_a_spine(lab: Lab) -> None:
    sim = lab.simulate(fat_tree(leaves=20, spines=2, hosts=1))
    sm = lab.opensm()
    sm.sweep()
    sim.unlink("spine2")
    look(sm)
    expect(lab, sm, CRITICAL, "switch_lost")
    assert len(lab.osmperf("links", "--bad").stdout.splitlines()) < 8


def test_the_links_inside_a_director_are_capacity_and_no_cables(lab: Lab) -> None:
    fabric = fat_tree(leaves=2, spines=2, hosts=2)
    for name in "leaf1", "leaf2", "spine1", "spine2":
        fabric[name].name = f"MF0;core:CS7500/{name[0].upper()}0{name[-1]}/U1"
    lab.simulate(fabric)
    lab.opensm().sweep()
    assert lab.osmperf_json("summary")[0]["cables"] == 4
    assert "of 400Gb/s between switches" in lab.osmperf("summary").stdout
    assert "0 cables and 1 switch, with 200 Gb/s" in lab.osmperf(
        "impact", "MF0;core:CS7500/S01/U1", check=False).stdout


def test_a_drawing_has_each_tier_above_the_last(lab: Lab) -> None:
    lab.simulate(pods())
    lab.opensm().sweep()
    drawing = subprocess.check_output(["dot", "-Tjson"], text=True,
                                      input=lab.osmperf("links", "--format", "dot").stdout)
    leaves, spines, cores = (
        [float(box["pos"].split(",")[1]) for box in json.loads(drawing)["objects"]
         if box.get("label", "").startswith(tier)] for tier in ("leaf", "spine", "core"))
    assert max(leaves) < min(spines) and max(spines) < min(cores)


def test_a_switch_is_lost_at_its_last_uplink(lab: Lab, sm: OpenSM, sim: Ibsim) -> None:
    sim.unlink("leaf1", 7)
    look(sm)
    sim.unlink("leaf1", 8)
    look(sm)
    [lost] = (alert for alert in alerts(lab) if alert["alert"] == "switch_lost")
    assert (lost["name"], lost["port"]) == ("leaf1", 8)


def test_a_manager_whose_only_cable_is_pulled_says_so(lab: Lab) -> None:
    sm = lab.opensm()
    sm.sweep()
    lab.sim.unlink("host1")
    sm.send_signal(signal.SIGHUP)
    wait_for(lambda: "is down" in lab.osmperf("check", check=False).stdout, "the problem")
    lab.sim.relink("host1")
    look(sm)
    assert "is down" not in lab.osmperf("check", check=False).stdout


def test_so_does_one_of_two_hosts_with_no_switch(lab: Lab) -> None:
    fabric = Fabric()
    fabric.cable(fabric.add("host1"), 1, fabric.add("host2"), 1)
    sim = lab.simulate(fabric)
    sm = lab.opensm()
    sm.sweep()
    sim.unlink("host2")
    sm.send_signal(signal.SIGHUP)
    wait_for(lambda: "is down" in lab.osmperf("check", check=False).stdout, "the problem")


def test_the_daemon_sees_the_standby_and_then_every_sm_go(lab: Lab) -> None:
    master = plain_master(lab)
    standby = lab.opensm(host="host3", plugin=False)
    daemon = lab.daemon(settings={"discovery_interval": "1s", "perfmgr_sweep_time_s": "1s"})
    wait_for(lambda: "standby, priority" in daemon.status().text, "the standby")
    [status] = lab.osmperf_json("status")
    assert status["standby_sms"] == 1 and status["version"] in lab.osmperf("--version").stdout
    standby.stop()
    swept_until(lab, daemon, "standby_lost")
    assert alerts(lab)[0]["name"] == "host3"
    lab.osmperf("forget", "host3")
    expect(lab, daemon, OK)
    began = time.monotonic()
    master.stop()
    wait_for(lambda: alerts(lab), "a minute with no master", timeout=90)
    assert time.monotonic() - began > 55
    expect(lab, daemon, CRITICAL, "no_master")
    expect_recorded(lab, daemon, "no_master")
    expect_silenced_by_name(lab, daemon, "host1", "no_master")
    master.start()
    swept_until(lab, daemon)


def test_the_master_sees_its_standby_go_and_return(lab: Lab) -> None:
    master = lab.opensm(options=MASTER)
    standby = lab.opensm(host="host3", plugin=False)

    def sees_it() -> bool:
        look(master)
        return "standby, priority" in master.status().text

    wait_for(sees_it, "the standby")
    standby.stop()
    look(master)
    expect(lab, master, WARNING, "standby_lost")
    assert [condition for _, _, condition in conditions(lab, "--bad")] == ["sm"]
    expect_recorded(lab, master, "standby_lost")
    expect_silenced_by_name(lab, master, "host3", "standby_lost")
    standby.start()
    wait_for(sees_it, "the standby to return")
    expect(lab, master, OK)


def test_a_standby_heeds_the_masters_silences(lab: Lab) -> None:
    lab.simulate(fat_tree(leaves=3))
    master = lab.opensm(options=MASTER)
    master.sweep()
    standby = lab.opensm(host="host3", settings={
        "inherit_state_file": master.state_file, "discovery_interval": "1s",
        "perfmgr_sweep_time_s": "1s"})
    wait_for(lambda: standby.status()["role"] == "standby", "the standby")
    standby.sweep()
    lab.osmperf("--socket", master.socket, "silence", "leaf3", "--for", "1h")
    lab.sim.unlink("leaf3")
    master.resweep()
    standby.wait_log("alert silenced: switch_lost")
    assert "alert raised" not in standby.log()
