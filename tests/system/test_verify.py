# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""osmperf verify, with the plans that real programs write of a simulated fabric."""

import json
import subprocess
from pathlib import Path

from tests.support.harness import Lab, OpenSM, fat_tree
from tests.support.harness.fabric import Fabric

QUANTUM_2 = 54002
FIELDS = "finding,name,port,peer_name,peer_port,expected_name,expected_port"

CABLE_LIST = """\ufeffRack;Name;Port;Peer Name;Peer Port\r
A;leaf1;1.0;host1;1\r
A;host2;1;leaf1;2\r
;;;;\r
B;leaf2;1;host3;1\r
B;leaf2;2;host4;1\r
C;spine1;1;leaf1;3\r
C;spine1;2;leaf2;3\r
C;spine2;1;leaf1;4\r
C;spine2;2;leaf2;4\r
"""


def plans(lab: Lab, sm: OpenSM) -> list[Path]:
    contents = {"list": CABLE_LIST.encode(), "utf16": CABLE_LIST[1:].encode("utf-16"),
                "links": lab.osmperf("links", "--format", "csv").stdout.encode(),
                "snapshot": sm.request("snapshot").removeprefix(b"OK\n"),
                **{f"ibnetdiscover{option}": lab.sim.run("ibnetdiscover", *option.split()).encode()
                   for option in ("", "-p", "-g", "-f")},
                **{f"iblinkinfo{option}": lab.sim.run("iblinkinfo", *option.split()).encode()
                   for option in ("", "--line", "-p", "--switches-only")}}
    for name, content in contents.items():
        (lab.directory / name).write_bytes(content)
    return [lab.directory / name for name in contents]


def test_every_kind_of_plan_finds_a_lost_uplink_and_swapped_hosts(lab: Lab) -> None:
    sim = lab.simulate(fat_tree(spines=2))
    sm = lab.opensm()
    sm.sweep()
    files = plans(lab, sm)
    for file in files:
        assert lab.osmperf("verify", file).stdout.startswith("8 of 8 cables as planned.\n")

    for name, port in ("leaf2", 4), ("leaf2", 1), ("leaf1", 2):
        sim.unlink(name, port)
    sim.link("leaf2", 1, "host2", 1)
    sim.link("leaf1", 2, "host3", 1)
    sim.link("leaf1", 5, "leaf2", 6)
    sm.resweep()
    sm.sweep()
    for file in files:
        result = lab.osmperf("verify", file, "--fields", FIELDS, check=False)
        assert (result.returncode, result.stderr, result.stdout.splitlines()[1:]) == (2, "", [
            "miswired,leaf1,2,host3,1,host2,1", "extra,leaf1,5,leaf2,6,,",
            "miswired,leaf2,1,host2,1,host3,1", "missing,leaf2,4,,,spine2,2"]), file.name

    for file in plans(lab, sm)[2:]:
        assert lab.osmperf_json("verify", file) == [], file.name


def test_the_list_for_the_floor_has_whole_names_and_what_is_absent(lab: Lab) -> None:
    fabric = fat_tree(leaves=1, hosts=2)
    fabric["host2"].name = "hpc-prod-gpu-r12-n002 mlx5_1"
    fabric.cable("leaf1", 2, "hpc-prod-gpu-r12-n002 mlx5_1", 1, "1xEDR")
    lab.simulate(fabric)
    lab.opensm().sweep()
    result = subprocess.run(
        [lab.build.osmperf, "verify", "-", "--expect", "4xEDR"], env=lab.environment(), text=True,
        input="name,port,peer_name,peer_port\nleaf1,1,host1,1\nleaf1,2,hpc-prod-gpu-r12-n002,1\n"
        "leaf1,33,spine1,1\nleaf1,4,login1,1\n", capture_output=True)
    assert (result.returncode, result.stdout) == (2, """\
FINDING  PORT     FOUND                                    EXPECTED
slow     leaf1:2  hpc-prod-gpu-r12-n002 mlx5_1:1 at 1x EDR 4x EDR
missing  leaf1:4  -                                        login1:1 (absent)
miswired spine1:1 leaf1:3                                  leaf1:33 (no such port)
1 of 4 cables as planned: 1 missing, 1 miswired, 1 slow.
""")


def gpu_cluster() -> Fabric:
    """Adapter mlx5_R of dgxN is on port N + 2 of railR. Each rail has an aggregation node."""
    fabric = Fabric()
    adapters = {(n, rail): fabric.add(f"dgx{n} mlx5_{rail}") for n in (1, 2) for rail in (0, 1)}
    for rail in 0, 1:
        switch = fabric.add(f"rail{rail}", "Switch", 65)
        switch.device = QUANTUM_2
        fabric.cable(switch, 65, fabric.add("Mellanox Technologies Aggregation Node"), 1)
        for n in 1, 2:
            fabric.cable(switch, n + 2, adapters[n, rail], 1)
    fabric.cable("rail0", 64, "rail1", 64)
    return fabric


def test_swapped_rails_are_shown_by_their_labels_and_aggregation_nodes_never(lab: Lab) -> None:
    sim = lab.simulate(gpu_cluster())
    sm = lab.opensm()
    sm.sweep()
    sheet, recorded = lab.directory / "sheet", plans(lab, sm)[2:]
    sheet.write_text("Name,HCA/Port,Name,Port\nrail0,32/2,rail1,32/2\n" + "".join(
        f"dgx{n},{rail + 1},rail{rail},2/{n}\n" for n in (1, 2) for rail in (0, 1)))
    for file in sheet, *recorded:
        assert lab.osmperf("verify", file).stdout.startswith("5 of 5 cables as planned.\n")

    for rail, port in ("rail0", 4), ("rail1", 4), ("rail1", 65):
        sim.unlink(rail, port)
    sim.link("rail0", 4, "dgx2 mlx5_1", 1)
    sim.link("rail1", 4, "dgx2 mlx5_0", 1)
    sm.resweep()
    sm.sweep()
    for file in sheet, *recorded:
        assert lab.osmperf("verify", file, "--expect", "4xEDR", check=False).stdout == """\
FINDING  PORT                FOUND         EXPECTED
miswired rail0:4 (panel 2/2) dgx2 mlx5_1:1 dgx2 mlx5_0:1
miswired rail1:4 (panel 2/2) dgx2 mlx5_0:1 dgx2 mlx5_1:1
3 of 5 cables as planned: 2 miswired.
""", file.name
    assert lab.osmperf("verify", sheet, "dgx1").stdout.startswith("2 of 2 cables as planned.\n")
    result = lab.osmperf("verify", sheet, "rail1", "--fields", "name,label,peer_label", check=False)
    assert (result.returncode, result.stdout.splitlines()[1:]) == (2, ["rail1,2/2,"])


def test_links_takes_and_shows_the_label_on_the_panel(lab: Lab) -> None:
    fabric = gpu_cluster()
    fabric.cable("rail0", 64, "rail1", 64, "1xEDR")
    lab.simulate(fabric)
    sm = lab.opensm()
    sm.sweep()
    [cable] = lab.osmperf_json("links", "rail1:2/1")
    assert (cable["name"], cable["port"], cable["peer_name"]) == ("rail1", 3, "dgx1 mlx5_1")
    assert "\n  rail1:3 is 2/1 on the panel\n" in lab.osmperf("links", "rail1:2/1").stdout
    assert [line for line in lab.osmperf("links").stdout.splitlines() if "panel" in line] == [
        "  rail0:64 is 32/2 on the panel, rail1:64 is 32/2 on the panel"]
    assert sm.do("print_counters rail1:2/1") == sm.do("print_counters rail1:3")


def test_a_long_name_is_cut_between_characters(lab: Lab, sm: OpenSM) -> None:
    plan = lab.directory / "plan.csv"
    plan.write_text(f"name,port,peer_name,peer_port\nleaf1,4,{'€' * 80},1\n")
    assert f" {'€' * 66}:1 (absent)" in lab.osmperf("verify", plan, check=False).stdout


def test_nodes_that_share_a_name_need_their_guids(lab: Lab) -> None:
    fabric = fat_tree()
    leaves = [fabric["leaf1"], fabric["leaf2"]]
    for leaf in leaves:
        leaf.name = "Quantum Mellanox Technologies"
    sim = lab.simulate(fabric)
    sm = lab.opensm()
    sm.sweep()
    plan = lab.directory / "plan"
    plan.write_text(lab.osmperf("links", "--fields", "name,port,peer_name,peer_port").stdout)
    result = lab.osmperf("verify", plan, check=False)
    assert (result.returncode, result.stdout) == (3, "")
    assert 'line 2: "Quantum Mellanox Technologies" is ambiguous: 2 nodes' in result.stderr
    assert "give a GUID, or use a node name map" in result.stderr

    plan.write_text(sim.run("ibnetdiscover", "-p"))
    sim.unlink("host4")
    sm.resweep()
    sm.sweep()
    [row] = json.loads(lab.osmperf("verify", plan, "--format", "json", check=False).stdout)
    assert (row["finding"], int(row["guid"], 16), row["expected_absent"]) == (
        "missing", leaves[1].guid, True)
    table = lab.osmperf("verify", plan, check=False).stdout
    assert f"{leaves[1].guid:016x}" in table


def test_any_error_exits_3_and_compares_nothing(lab: Lab, sm: OpenSM) -> None:
    (lab.directory / "plan").write_text(CABLE_LIST)
    sm.do("disable")
    for line, cause in (("", "needs PLAN"), ("none", "cannot open none"), (".", "Is a directory"),
                        ("plan --expect 200G", "--expect"), ("plan --socket none", "cannot reach"),
                        ("plan", "the manager is disabled")):
        result = lab.osmperf("verify", *line.split(), check=False)
        assert (result.returncode, result.stdout) == (3, "") and cause in result.stderr
