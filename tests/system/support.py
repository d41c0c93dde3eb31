# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""Steps and questions that several files of tests share."""

import os
import shutil
import subprocess
from contextlib import contextmanager
from pathlib import Path
from typing import Iterator

from tests.support.harness import Lab, OpenSM, fat_tree, wait_for
from tests.support.harness.build import SEARCH_PATH
from tests.support.harness.fabric import Fabric
from tests.support.harness.nvidia import Nvidia, of_nvidia
from tests.support.harness.waiting import PATIENCE

NEW_ERRORS = "ERR 543[1-9A-D]"

# An inactive SM does not answer SMInfo, and on ibsim, which has no timeouts, a master that asks for
# it waits for ever.
MASTER = {"sm_priority": 10, "ignore_other_sm": True}


def plain_master(lab: Lab) -> OpenSM:
    """One that leaves the counters alone."""
    return lab.opensm(plugin=False, options={**MASTER, "perfmgr": False})


def symbol_errors(sm: OpenSM, name: str = "leaf1", port: int = 3) -> int:
    """The total after a new sweep."""
    return sm.swept()[name, port]["symbol_err_cnt"]


def count_and_clear(sm: OpenSM, name: str = "leaf1", port: int = 3) -> None:
    """Leaves 60,000 symbol errors that only the manager knows of."""
    sm.sim.set(name, port, symbol_err_cnt=60000)
    assert symbol_errors(sm, name, port) == 60000
    assert sm.sim.perfquery(name, port)["symbol_err_cnt"] == 0


def saved(lab: Lab, file: Path) -> int:
    """All the symbol errors in a state file."""
    return sum(port["symbol_err_cnt"] for port in lab.osmperf_json("--file", file, "ports"))


@contextmanager
def unreadable(file: Path) -> Iterator[None]:
    """A link to itself stands in its place, since no mode keeps root out."""
    away = file.rename(file.with_name("away"))
    file.symlink_to(file)
    yield
    away.rename(file)


def wait_figure(sm: OpenSM, label: str, growth: int = 1) -> None:
    """Waits until a figure in the status has grown."""
    goal = sm.status().number(label) + growth
    wait_for(lambda: sm.status().number(label) >= goal, f"{label} to reach {goal}")


def reload(sm: OpenSM, **settings: object) -> str:
    sm.write_settings(settings)
    return sm.do("reload")


def routed_by(lab: Lab, engine: str) -> OpenSM:
    roots = lab.directory / "roots"
    roots.write_text("".join(f"{node.guid:#x}\n" for node in lab.sim.fabric.nodes
                             if node.name.startswith("spine")))
    sm = lab.opensm(options={"routing_engine": engine, "root_guid_file": roots})
    sm.wait_log(f"{engine} tables configured")
    return sm


def threads(sm: OpenSM) -> dict[int, str]:
    """The plugin's own, by id."""
    names = {}
    for task in os.listdir(f"/proc/{sm.pid}/task"):
        try:
            names[int(task)] = Path(f"/proc/{sm.pid}/task/{task}/comm").read_text().strip()
        except (FileNotFoundError, ProcessLookupError):
            continue
    return {task: name for task, name in names.items() if name != "opensm"}


def await_poller(sm: OpenSM, timeout: float = PATIENCE) -> None:
    wait_for(lambda: "osmperf-vendor" not in threads(sm).values(), "the poller to end", timeout)


def with_nvidia(lab: Lab, fabric: Fabric | None = None,
                **settings: object) -> tuple[OpenSM, Nvidia]:
    """A master that has swept once, on modelled firmware. By default all nodes are NVIDIA's."""
    lab.simulate(fabric or of_nvidia(fat_tree()))
    nvidia = lab.nvidia()
    sm = lab.opensm(preload=[nvidia.library], environment=nvidia.environment, settings=settings,
                    options={"perfmgr": False})
    nvidia.power_on()
    sm.do("enable")
    sm.sweep()
    return sm, nvidia


def install(lab: Lab, name: str, script: str) -> None:
    (lab.directory / name).write_text(f"#!/bin/sh\n{script}\n")
    (lab.directory / name).chmod(0o755)


def install_perfquery(lab: Lab, change: str = "") -> None:
    settings = " ".join(f"{key}='{value}'" for key, value in lab.sim.environment().items())
    install(lab, "perfquery", f'echo "$@" >>perfquery.log\n{settings} '
            f'{shutil.which("perfquery", path=SEARCH_PATH)} "$@" | sed -e "{change}"')


def selftest(lab: Lab, *pattern: str) -> tuple[int, dict[str, str], str]:
    """Its status, verdicts and report. It finds no tools but those in the lab's folder."""
    for name in "timeout", "sed", "sleep", "touch":
        if not (lab.directory / name).exists():
            (lab.directory / name).symlink_to(shutil.which(name) or name)
    result = subprocess.run([lab.build.osmperf, "selftest", *pattern], cwd=lab.directory,
                            env={**lab.environment(), "PATH": str(lab.directory)},
                            capture_output=True, text=True, timeout=90)
    verdicts = result.stdout.split("\n\n")[1].splitlines()
    return result.returncode, dict(line.split(": ", 1) for line in verdicts), result.stdout


def rename(daemon: OpenSM, names: dict[str, str], **settings: object) -> None:
    """ibsim cannot rename a node, so a map does. The keys are the names in the fabric."""
    file = daemon.directory / "names"
    file.write_text("".join(f'{daemon.sim.fabric[old].guid:#x} "{new}"\n'
                            for old, new in names.items()))
    reload(daemon, node_name_map_name=file, **settings)
    wait_for(lambda: set(names.values()) <= set(daemon.swept().names), "the new names")
