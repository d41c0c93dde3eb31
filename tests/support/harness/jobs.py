# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""Seeded jobs with planted faults, whose verdicts are scored against ibtracert's routes."""

import json
import os
import random
import subprocess
from collections import Counter
from itertools import permutations

from .fabric import fat_tree
from .lab import Lab
from .opensm import OpenSM
from .recorder import Recorder, moment, recording

Cable = frozenset[tuple[str, int]]
LEAVES, SPINES, HOSTS = 6, 8, 4
PLANTS = ("nothing", "errors", "errors", "few errors", "flap", "crash")


class Site:
    """The SM is on host1, which no job gets."""

    def __init__(self, lab: Lab, master: OpenSM, manager: OpenSM, recorder: Recorder) -> None:
        self.lab, self.master, self.manager, self.recorder = lab, master, manager, recorder
        self.fabric = lab.sim.fabric
        self.lids = {f"host{n}": lab.sim.lid(f"host{n}") for n in range(2, LEAVES * HOSTS + 1)}
        self.counts: Counter[tuple[str, int, str]] = Counter()

    def cable(self, name: str, port: int) -> Cable:
        peer, peer_port, _ = self.fabric[name].cables[port]
        return frozenset({(name, port), (peer.name, peer_port)})

    def cables_of(self, hosts: list[str]) -> set[Cable]:
        return {self.cable(*end) for a, b in permutations(hosts, 2)
                for end in self.lab.sim.trace(self.lids[a], self.lids[b])}

    def count(self, name: str, port: int, counter: str, more: int) -> None:
        self.counts[name, port, counter] += more
        self.lab.sim.set(name, port, **{counter: self.counts[name, port, counter]})

    def settle(self) -> None:
        self.master.resweep()
        self.recorder.sweep(self.manager)

    def plant(self, kind: str, cable: Cable, host: str) -> None:
        name, port = max(cable)
        if kind.endswith("errors"):
            self.count(name, port, "symbol_err_cnt", 3 if kind == "few errors" else 120)
        elif kind == "flap":
            self.lab.sim.unlink(name, port)
            self.settle()
            self.lab.sim.relink(name, port)
            for end in cable:
                self.count(*end, "link_downed", 1)
            self.master.resweep()
        elif kind == "crash":
            self.lab.sim.unlink(host)
            self.settle()
            self.lab.sim.relink(host)
            self.lab.sim.set(host, 1, xmit_data=0)
            self.count(*max(self.cable(host, 1)), "link_downed", 1)
            self.master.resweep()
        self.recorder.sweep(self.manager)

    def ask(self, hosts: list[str], start: str, end: str) -> str:
        sacct = self.lab.directory / "sacct"
        sacct.write_text(f"#!/bin/sh\necho '7|{start[1:]}|{end[1:]}|{len(hosts)}|"
                         f"{','.join(hosts)}'\n")
        sacct.chmod(0o755)
        path = f"{self.lab.directory}:{os.environ['PATH']}"
        rows = subprocess.run([self.lab.build.osmperf, "job", "7", "--format", "json", "--history",
                               self.recorder.file], env={**self.lab.environment(), "PATH": path},
                              capture_output=True, check=True).stdout
        return str(json.loads(rows)[0]["verdict"])

    def play(self, seed: int) -> tuple[str, str]:
        """The truth, and the verdict."""
        draw = random.Random(seed)
        hosts = draw.sample(sorted(self.lids), draw.choice((2, 2, 3, 4)))
        used, kind = self.cables_of(hosts), draw.choice(PLANTS)
        cable = self.cable(f"leaf{draw.randint(1, LEAVES)}", HOSTS + draw.randint(1, SPINES))
        if draw.random() < 0.35:
            cable = draw.choice(sorted(used, key=max))
        host = draw.choice(hosts if draw.random() < 0.5 else sorted(self.lids))
        if kind == "crash":
            self.lab.sim.set(host, 1, xmit_data=10**6)
        self.lab.osmperf("--socket", self.manager.socket, "clear")
        self.recorder.sweep(self.manager)
        self.recorder.sweep(self.manager)
        start = moment()
        self.plant(kind, cable, host)
        verdict = self.ask(hosts, start, moment())
        if kind == "crash":
            return "host" if host in hosts else "not_at_fault", verdict
        if kind == "nothing" or cable not in used:
            return "not_at_fault", verdict
        return "maybe" if kind == "few errors" else "fabric", verdict


def score(lab: Lab, seeds: range, known_routes: bool) -> Counter[tuple[str, str]]:
    """How often each truth got each verdict. Without known routes the manager is osmperfd."""
    lab.simulate(fat_tree(LEAVES, SPINES, HOSTS))
    master = lab.opensm() if known_routes else lab.opensm(plugin=False, options={"perfmgr": False})
    manager = master if known_routes else lab.daemon()
    with recording(lab, manager) as recorder:
        site = Site(lab, master, manager, recorder)
        return Counter(site.play(seed) for seed in seeds)
