# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""Compares the plugin with the built-in PerfMgr, ibqueryerrors and a bare libibumad loop."""

import argparse
import os
import subprocess

from ..harness.build import SOURCE, Build
from ..harness.fabric import fat_tree_of
from . import budget, discovery, idle, plan, sweeps

PARTS = ("legacy", "modern", "down", "budget", "idle", "discovery", "verify")


def build_without_probes(build: Build) -> Build:
    folder = build.directory / "without-probes"
    folder.mkdir(exist_ok=True)
    for command in ([str(SOURCE / "configure"), "--disable-probes", f"--prefix={folder}/stage"],
                    ["make", f"-j{os.cpu_count()}", "install"]):
        subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL)
    return Build(build.directory, folder / "stage")


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument("ports", nargs="*", type=int, default=[1200, 12000],
                        help="sizes of fabric; 96000 takes ten minutes at 5 rounds")
    parser.add_argument("--rounds", type=int, default=15, help="sweeps of each program")
    parser.add_argument("--only", choices=PARTS, action="append",
                        help="may be repeated; budget is the figures that have limits, and "
                        "includes idle")
    parser.add_argument("--probes", action="store_true",
                        help="also compare with a build that has no USDT probes")
    arguments = parser.parse_args()
    parts = arguments.only or PARTS
    build = Build.from_environment()
    bare = build_without_probes(build) if arguments.probes else None
    print("All figures come from the ibsim simulator. Each is a median over rounds taken in turn.")
    for fabric in map(fat_tree_of, arguments.ports):
        if "legacy" in parts:
            sweeps.legacy(build, bare, fabric, arguments.rounds)
        if "modern" in parts:
            sweeps.modern(build, fabric, arguments.rounds)
        if "discovery" in parts:
            discovery.beside_ibnetdiscover(build, fabric, arguments.rounds)
    if "down" in parts:
        sweeps.down_ports(build)
    if "verify" in parts:
        plan.verify(build, arguments.rounds)
    if "budget" in parts:
        budget.enabled(build, arguments.rounds)
    if "budget" in parts or "idle" in parts:
        idle.disabled(build)


main()
