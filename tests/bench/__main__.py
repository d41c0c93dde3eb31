# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""Compares the plugin with the built-in PerfMgr, ibqueryerrors and a bare libibumad loop."""

import argparse
import os
import subprocess
from typing import Callable

from tests.support.harness.build import SOURCE, Build
from tests.support.harness.fabric import Fabric, fat_tree_of
from . import (budget, commands, congestion, discovery, events, fec, history, idle, plan, routes,
               sweeps, vendor, verdict, watch, web)

Part = Callable[[Build, argparse.Namespace], None]


def build_without_probes(build: Build) -> Build:
    folder = build.directory / "without-probes"
    folder.mkdir(exist_ok=True)
    for command in ([str(SOURCE / "configure"), "--disable-probes", f"--prefix={folder}/stage"],
                    ["make", f"-j{os.cpu_count()}", "install"]):
        subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL)
    return Build(build.directory, folder / "stage")


def legacy(build: Build, arguments: argparse.Namespace) -> None:
    bare = build_without_probes(build) if arguments.probes else None
    for ports in arguments.ports:
        sweeps.legacy(build, bare, fat_tree_of(ports), arguments.rounds)


def at_each_size(measure: Callable[[Build, Fabric, int], None]) -> Part:
    def part(build: Build, arguments: argparse.Namespace) -> None:
        for ports in arguments.ports:
            measure(build, fat_tree_of(ports), arguments.rounds)

    return part


def in_rounds(measure: Callable[[Build, int], None]) -> Part:
    return lambda build, arguments: measure(build, arguments.rounds)


def once(measure: Callable[[Build], None]) -> Part:
    return lambda build, arguments: measure(build)


PARTS: dict[str, Part] = {
    "legacy": legacy,
    "modern": at_each_size(sweeps.modern),
    "watch-legacy": at_each_size(lambda build, fabric, _: watch.in_real_time(build, fabric, False)),
    "watch-modern": at_each_size(lambda build, fabric, _: watch.in_real_time(build, fabric, True)),
    "watch-model": at_each_size(lambda build, fabric, _: watch.in_the_model(build, fabric)),
    "down": once(sweeps.down_ports),
    "budget": in_rounds(budget.enabled),
    "idle": once(idle.disabled),
    "discovery": at_each_size(discovery.beside_ibnetdiscover),
    "verdict": at_each_size(verdict.answers),
    "verdict-fec": at_each_size(verdict.answers_with_fec),
    "commands": at_each_size(commands.answers),
    "events": once(events.journal),
    "fec": at_each_size(fec.costs),
    "ber": once(fec.survey),
    "vendor": at_each_size(vendor.costs),
    "congestion": in_rounds(congestion.tracing),
    "history": lambda build, arguments: history.measure(build, arguments.ports),
    "verify": in_rounds(plan.verify),
    "routes": at_each_size(routes.answers),
    "jobs": once(routes.verdicts),
    "web": at_each_size(web.answers),
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument("ports", nargs="*", type=int, default=[1200, 12000],
                        help="sizes of fabric; a part may take 12 minutes at 96000 and 5 rounds")
    parser.add_argument("--rounds", type=int, default=15, help="sweeps of each program")
    parser.add_argument("--only", choices=PARTS, action="append",
                        help="may be repeated; budget is the figures that have limits, and "
                        "includes idle")
    parser.add_argument("--probes", action="store_true",
                        help="also compare with a build that has no USDT probes")
    arguments = parser.parse_args()
    chosen = set(arguments.only or PARTS)
    if "budget" in chosen:
        chosen.add("idle")
    print("All figures come from simulated fabrics. Each is a median over rounds taken in turn.")
    for name, part in PARTS.items():
        if name in chosen:
            part(Build.from_environment(), arguments)


main()
