# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""osmperf, against a running manager and its saved state."""

import csv
import io
import json
import subprocess
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import pytest

from tests.support.harness import Ibsim, Lab, OpenSM, fat_tree

Record = dict[str, Any]


def ends(link: Record) -> set[tuple[str, int]]:
    return {(link["name"], link["port"]), (link["peer_name"], link["peer_port"])}


def snapshot(lab: Lab, name: str) -> Path:
    lab.osmperf("sweep", "--wait")
    return lab.save_snapshot(name)


def changes(lab: Lab, before: Path, after: Path) -> dict[tuple[str, int], Record]:
    return {(row["name"], row["port"]): row for row in lab.osmperf_json("diff", before, after)}


def test_fresh_errors_rank_first(lab: Lab, sim: Ibsim) -> None:
    sim.set("leaf1", 1, symbol_err_cnt=40000)
    sm = lab.opensm()
    sm.sweep()
    sim.set("host4", 1, symbol_err_cnt=120)
    sm.sweep()

    fresh, old, *rest = lab.osmperf_json("links")
    assert (fresh["name"], fresh["port"], fresh["peer_name"]) == ("leaf2", 2, "host4")
    assert (fresh["symbol_err_cnt"], fresh["peer_symbol_err_cnt"]) == (0, 120)
    assert (fresh["condition"], fresh["peer_recent_symbol_err_cnt"]) == ("errors", 120)
    assert ends(old) == {("leaf1", 1), ("host1", 1)}
    assert (old["cable_errors"], old["cable_recent_errors"]) == (40000, 0)
    assert len(rest) == 4

    table = lab.osmperf("links", "--limit", 2).stdout.splitlines()
    assert table[1].split()[:2] == ["leaf2:2", "host4:1"]
    assert table[2] == f"  host4:1 (lid {sim.lid('host4')}): symbol_err_cnt 120 (120 recent)"
    assert sm.do("links errors 2").splitlines()[:5] == table[:5]


def test_each_port_has_its_own_rate(lab: Lab) -> None:
    fabric = fat_tree()
    fabric.cable("leaf1", 2, "host2", 1, "4xFDR")
    lab.simulate(fabric)
    lab.opensm().sweep()

    edr, fdr = lab.osmperf_json("ports", "leaf1")[:2]
    assert (edr["width"], edr["speed"], edr["link_bytes_per_second"]) == (4, "EDR", 12.5e9)
    assert (fdr["width"], fdr["speed"]) == (4, "FDR")
    assert fdr["link_bytes_per_second"] == pytest.approx(6.82e9, rel=1e-3)
    assert "capacity 6.82GB/s" in lab.osmperf("ports", "leaf1:2").stdout


def test_a_name_stays_text(lab: Lab, sim: Ibsim) -> None:
    # ibsim cannot parse such a name, and opensm's name map cannot hold the quote.
    names = lab.directory / "names"
    names.write_text(f"{sim.fabric['host2'].guid:#x} \"=1+1,'x' \\N &lt; \x1b[31m\\\"\n")
    sm = lab.opensm(options={"node_name_map_name": names})
    sm.sweep()
    sim.set("host2", 1, symbol_err_cnt=5000)
    sm.sweep()
    name = "=1+1,'x' \\N &lt;  [31m\\"

    assert lab.osmperf_json("links")[0]["peer_name"] == name
    assert name in {port["name"] for port in json.loads(sm.dump("json"))}
    for command in "links", "ports", "check":
        for form in "table", "json", "csv":
            text = lab.osmperf(command, "--format", form, check=False).stdout
            assert "\x1b" not in text
            if form == "csv":
                assert "'" + name in {cell for row in csv.reader(io.StringIO(text)) for cell in row}
            elif form == "table":
                assert name in text
    drawing = subprocess.run(["dot", "-Tsvg"], input=lab.osmperf("links", "--format=dot").stdout,
                             capture_output=True, text=True, check=True)
    assert drawing.stderr == ""
    labels = ElementTree.fromstring(drawing.stdout).itertext()
    assert name.split() in [label.split() for label in labels]


def test_json_csv_and_the_dump_agree(lab: Lab, sim: Ibsim, sm: OpenSM) -> None:
    sim.set("leaf1", 3, symbol_err_cnt=7, rcv_err=9)
    dump = sm.swept()
    ports = lab.osmperf_json("ports")
    rows = list(csv.DictReader(io.StringIO(lab.osmperf("ports", "--format", "csv").stdout)))

    assert [list(row) for row in rows] == [list(port) for port in ports]
    assert sum(port["state"] == "active" for port in ports) == sim.fabric.linked_ports
    for port, row in zip(ports, rows):
        for counter in "symbol_err_cnt", "rcv_err", "xmit_data", "rcv_pkts":
            assert port[counter] == int(row[counter]) == dump[port["name"], port["port"]][counter]
    assert lab.osmperf("ports", "--format", "mach").stdout == sm.dump("mach")


@pytest.mark.parametrize("command", ["links", "ports", "status"])
def test_keys_are_unique(lab: Lab, sm: OpenSM, command: str) -> None:
    keys = lab.osmperf(command, "--format", "csv").stdout.splitlines()[0].split(",")
    assert len(keys) == len(set(keys)) > 20


def test_ports_by_name_glob_guid_and_lid(lab: Lab, sim: Ibsim, sm: OpenSM) -> None:
    def found(pattern: object) -> list[tuple[str, int]]:
        return [(port["name"], port["port"]) for port in lab.osmperf_json("ports", pattern)]

    assert found("leaf2:3") == found(f"{sim.fabric['leaf2'].guid:#x}:3") == [("leaf2", 3)]
    assert found("host[23]") == [("host2", 1), ("host3", 1)]
    assert found(sim.lid("host4")) == [("host4", 1)]


def test_a_cable_that_is_down_keeps_both_ends(lab: Lab, sim: Ibsim, sm: OpenSM) -> None:
    sim.unlink("leaf2", 2)
    sm.resweep()
    sm.sweep()
    link = lab.osmperf_json("links")[0]
    assert ends(link) == {("leaf2", 2), ("host4", 1)}
    assert (link["condition"], link["state"], link["peer_absent"]) == ("down", "down", True)


def test_steering_with_the_console_off(lab: Lab, sim: Ibsim) -> None:
    sim.set("host2", 1, rcv_err=9)
    sm = lab.opensm(console="off", options={"perfmgr": False})
    empty = lab.osmperf("links", "--format", "json")
    assert (empty.stdout, "disabled" in empty.stderr) == ("[]\n", True)
    refused = lab.osmperf("sweep", check=False)
    assert (refused.returncode, "disabled" in refused.stderr) == (1, True)

    lab.osmperf("enable")
    lab.osmperf("sweep", "--wait")
    assert lab.osmperf_json("ports", "host2")[0]["rcv_err"] == 9
    lab.osmperf("clear")
    assert lab.osmperf_json("ports", "host2")[0]["rcv_err"] == 0
    sm.write_settings({"alert_window": "2h"})
    assert "alert_window" in lab.osmperf("reload").stdout
    lab.osmperf("disable")
    assert lab.osmperf_json("status")[0]["enabled"] is False
    assert lab.osmperf("status").stdout.splitlines()[:3] == sm.do("status").splitlines()[:3]


def test_check_goes_from_ok_to_unknown_and_critical(lab: Lab, sim: Ibsim, sm: OpenSM) -> None:
    def verdict() -> tuple[int, str]:
        result = lab.osmperf("check", check=False)
        return result.returncode, result.stdout.split()[0]

    assert verdict() == (0, "OK")
    sm.do("disable")
    assert verdict() == (3, "UNKNOWN")
    sm.do("enable")
    sm.sweep()
    sim.set("leaf1", 2, symbol_err_cnt=5000)
    sm.sweep()
    assert verdict() == (2, "CRITICAL")
    (alert,) = json.loads(lab.osmperf("check", "--format", "json", check=False).stdout)
    assert (alert["alert"], ends(alert)) == ("symbol_err_cnt", {("leaf1", 2), ("host2", 1)})
    sm.stop()
    assert verdict() == (3, "UNKNOWN")


def test_a_state_file_answers_with_no_opensm(lab: Lab, sim: Ibsim, sm: OpenSM) -> None:
    sim.set("host3", 1, symbol_err_cnt=120)
    sm.sweep()
    sm.stop()
    link = lab.osmperf_json("--file", sm.state_file, "links")[0]
    assert (link["peer_name"], link["peer_recent_errors"]) == ("host3", 120)
    assert lab.osmperf_json("status", "--file", sm.state_file)[0]["nodes"] == len(sim.fabric.nodes)


def test_diff_across_a_restart_a_clear_and_an_unplugging(lab: Lab, sim: Ibsim, sm: OpenSM) -> None:
    sim.set("host2", 1, symbol_err_cnt=100)
    first = snapshot(lab, "first")
    sm.restart()
    sim.set("host2", 1, symbol_err_cnt=105)
    grown = changes(lab, first, snapshot(lab, "second"))["host2", 1]
    assert (grown["change"], grown["symbol_err_cnt"], grown["lower_bound"]) == ("grew", 5, [])

    lab.osmperf("clear")
    sim.set("host2", 1, symbol_err_cnt=235)
    sim.unlink("host4")
    sm.resweep()
    later = changes(lab, first, snapshot(lab, "third"))
    assert (later["host2", 1]["change"], later["host2", 1]["symbol_err_cnt"]) == ("cleared", 130)
    assert "symbol_err_cnt" in later["host2", 1]["lower_bound"]
    assert later["host4", 1]["change"] == "gone"


def test_two_managers_need_a_choice(lab: Lab, sm: OpenSM) -> None:
    other = lab.opensm(host="host4", options={"sm_inactive": True}, console="off")
    refused = lab.osmperf("status", check=False)
    assert refused.returncode == 1
    assert f"--socket {sm.socket} or --socket {other.socket}" in refused.stderr
    assert lab.osmperf_json("--socket", sm.socket, "status")[0]["role"] == "master"


def test_check_reports_a_silent_node_once(lab: Lab, sim: Ibsim, sm: OpenSM) -> None:
    sim.silence("host3")
    for _ in range(3):
        sm.sweep()
    result = lab.osmperf("check", "--format", "json", check=False)
    (alert,) = json.loads(result.stdout)
    assert (result.returncode, alert["alert"], alert["name"]) == (2, "silent_node", "host3")
    assert lab.osmperf_json("links")[0]["condition"] == "stale"
