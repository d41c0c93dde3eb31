# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""The commands of docs/recipes.md, as they stand there, on a fabric with that page's names."""

import re
import signal
import subprocess
from typing import Iterator

import pytest

from tests.support.harness import Fabric, Lab, OpenSM, wait_for
from tests.support.harness.build import SOURCE
from tests.support.harness.recorder import moment, recording

SPINES = (0xE41D2D030003E470, 0xE41D2D030003E5A0)
UNMANAGED = "SwitchIB Mellanox Technologies"
IB1, IB2 = "MF0;ib1:SX6036/U1", "MF0;ib2:SX6036/U1"


class Recipe:
    """Hands out the blocks under a heading in turn."""

    def __init__(self, lab: Lab) -> None:
        self.lab = lab
        self.blocks: list[str] = []
        self.tools = lab.directory / "tools"
        self.tools.mkdir()
        self.environment = lab.environment()
        self.environment["HOME"] = str(lab.directory)
        self.environment["PATH"] = f"{self.tools}:{lab.build.prefix}/bin:{self.environment['PATH']}"

    def add_tool(self, name: str, script: str) -> None:
        """In place of one of Slurm's."""
        (self.tools / name).write_text(f"#!/bin/sh\n{script}\n")
        (self.tools / name).chmod(0o755)

    def open(self, heading: str) -> None:
        section = (SOURCE / "docs/recipes.md").read_text().split(f"## {heading}\n")[1]
        self.blocks = re.findall(r"^```\w+\n(.*?)^```", section.split("\n## ")[0], re.S | re.M)

    def take(self) -> str:
        return self.blocks.pop(0).replace("/usr/share/", f"{self.lab.build.prefix}/share/")

    def start(self, script: str) -> subprocess.Popen[str]:
        return subprocess.Popen(["bash", "-ec", script], cwd=self.lab.directory, text=True,
                                env=self.environment, stdout=subprocess.PIPE)

    def run(self, status: int = 0, script: str = "") -> str:
        with self.start(script or self.take()) as shell:
            output = shell.communicate()[0]
        assert shell.returncode == status, output
        return output


@pytest.fixture
def recipe(lab: Lab) -> Iterator[Recipe]:
    recipe = Recipe(lab)
    yield recipe
    assert recipe.blocks == []


def cluster() -> Fabric:
    fabric = Fabric()
    hosts = [fabric.add(name) for name in ("admin1 HCA-1", "nas1 HCA-1", "stage25 mlx4_0")]
    leaves = [fabric.add(name, "Switch", 22) for name in (IB1, IB2)]
    for port, host in zip((1, 2, 7), hosts):
        fabric.cable(IB2, port, host, 1)
    for number in 1, 2, 17, 18:
        fabric.cable(IB1, number, fabric.add(f"stage{number} mlx4_0"), 1)
    for port, guid in enumerate(SPINES, 21):
        spine = fabric.add(UNMANAGED, "Switch", 2, guid)
        for spine_port, leaf in enumerate(leaves, 1):
            fabric.cable(leaf, port, spine, spine_port)
    return fabric


def start(lab: Lab, fabric: Fabric) -> OpenSM:
    lab.simulate(fabric)
    sm = lab.opensm()
    sm.sweep()
    return sm


def settle(sm: OpenSM) -> None:
    sm.resweep()
    sm.sweep()


def verdict(lab: Lab) -> str:
    return lab.osmperf("check", check=False).stdout


def test_maintenance(lab: Lab, recipe: Recipe) -> None:
    sm = start(lab, cluster())
    recipe.open("Maintenance")
    assert "to pull" in recipe.run()
    lab.sim.unlink(IB1)
    settle(sm)
    assert re.match(r"OK .*\nSILENCED: switch_lost.*new PDUs\n$", verdict(lab))

    lab.sim.relink(IB1)
    lab.sim.set(IB1, 21, symbol_err_cnt=500)
    sm.resweep()
    assert "11 of 11 cables as planned" in recipe.run()
    assert lab.osmperf_json("silence") == []

    recipe.run()
    assert len(lab.osmperf_json("silence")) == 2
    lab.sim.unlink(IB1)
    settle(sm)
    assert verdict(lab).startswith("CRITICAL")
    recipe.run()
    assert verdict(lab).startswith("OK")


def test_replacing_a_cable(lab: Lab, recipe: Recipe) -> None:
    sm = start(lab, cluster())
    lab.sim.set(IB1, 21, symbol_err_cnt=500)
    sm.sweep()
    recipe.open("Replacing a cable")
    text = recipe.run(1)
    assert "1 of 11 cables" in text and "would have 1 of 2 uplinks left" in text
    recipe.run()
    lab.sim.unlink(IB1, 21)
    settle(sm)
    assert verdict(lab).startswith("OK")

    lab.sim.relink(IB1, 21)
    lab.sim.set(IB1, 21, symbol_err_cnt=900, link_downed=1)
    sm.resweep()
    recipe.run()
    sm.sweep()
    assert re.search(r" ok\n.*cleared \d{4}-.* carried since", recipe.run(), re.S)


def test_draining_a_node(lab: Lab, recipe: Recipe) -> None:
    sm = start(lab, cluster())
    lab.sim.set(IB1, 18, symbol_err_cnt=500)
    sm.sweep()
    recipe.add_tool("scontrol", f'echo "$*" >> {lab.directory}/slurm')
    recipe.open("Draining a node")
    assert recipe.run() == "peer_name,condition\nstage18 mlx4_0,errors\n"

    with recipe.start(recipe.take()) as follower:
        try:
            cursor = lab.directory / "drain.cursor"
            wait_for(lambda: cursor.exists() and cursor.read_text(), "the follower")
            lab.sim.set("stage2 mlx4_0", 1, symbol_err_cnt=500)
            sm.sweep()
            wait_for(lambda: "nodename=stage2 state=drain" in (lab.directory / "slurm").read_text(),
                     "the drain")
        finally:
            follower.send_signal(signal.SIGTERM)
    assert recipe.run().startswith("OK") and verdict(lab).startswith("CRITICAL")


def test_naming_unmanaged_switches(lab: Lab, recipe: Recipe) -> None:
    sm = start(lab, cluster())
    lab.osmperf("silence", hex(SPINES[1]), "--for", "1h")
    recipe.open("Naming unmanaged switches")
    assert f'{SPINES[1]:#x},2,"{IB2}"\n' in recipe.run()

    names = lab.directory / "names"
    names.write_text(recipe.take())
    sm.setup["options"] = {"node_name_map_name": names}
    sm.restart()
    sm.sweep()
    assert recipe.run().count("spine2 rack 4") == 2
    assert [row["name"] for row in lab.osmperf_json("silence")] == ["spine2 rack 4"]


def test_accepting_a_new_cluster(lab: Lab, recipe: Recipe) -> None:
    fabric = Fabric()
    fabric.cable(fabric.add("stage1 mlx4_0"), 1, fabric.add(IB1, "Switch", 22), 1)
    fabric.cable(IB1, 22, fabric.add("spine1 rack 3", "Switch", 2), 2)
    fabric.cable(IB1, 21, "spine1 rack 3", 1)
    sm = start(lab, fabric)
    lab.sim.unlink(IB1, 21)
    sm.resweep()
    recipe.open("Accepting a new cluster")
    (lab.directory / "cables.csv").write_text(recipe.take())
    verify = recipe.take()
    assert recipe.run(2, verify).endswith("1 missing, 1 extra.\n")

    lab.sim.relink(IB1, 21)
    lab.sim.unlink(IB1, 22)
    lab.sim.set(IB1, 21, symbol_err_cnt=500)
    sm.resweep()
    recipe.run(0, verify)
    recipe.run()
    recipe.run()
    assert lab.osmperf("verify", "accepted.csv").stdout == "2 of 2 cables as planned.\n"


def test_a_slow_job(lab: Lab, recipe: Recipe) -> None:
    sm = start(lab, cluster())
    recipe.open("A slow job")
    assert "osmperf-record" in recipe.take()  # the test runs the recorder itself
    with recording(lab, sm) as recorder:
        began = moment()
        lab.sim.set(IB1, 17, symbol_err_cnt=500)
        lab.sim.set(IB1, 21, symbol_err_cnt=700)
        ended = recorder.sweep(sm)
        lab.osmperf("clear")
        recorder.sweep(sm)
        recipe.environment["OSMPERFMGR_HISTORY"] = str(recorder.file)
        recipe.add_tool("sacct", f"echo '4711|{int(float(began[1:]))}|Unknown|24|stage[1-24]'")
        assert "stage17 mlx4_0" in recipe.run()
        script = recipe.take().replace("01:00", began).replace("02:00", ended)
        assert re.search(r"stage17 mlx4_0:1 .* 500 .*errors", recipe.run(0, script))
        assert "700" in recipe.run()
