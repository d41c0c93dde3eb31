# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""What `osmperf verify` costs for each kind of plan, beside reading the state alone."""

import csv
from pathlib import Path
from statistics import median
from typing import Iterator

from tests.support.harness.build import Build
from tests.support.harness.fabric import Fabric
from tests.support.harness.lab import Lab
from tests.support.harness.exporter import synthetic_state
from .cpu import cpu_of_command
from .report import heading, limited, ratio

PORTS = (12_000, 96_000)
MOST_MS = 1000

Link = dict[str, str]


def _cable_list(links: list[Link], shift: int) -> str:
    """With short names. Each cable goes to the peer of the one so many rows before it."""
    return "name,port,peer_name,peer_port,width,speed\n" + "".join(
        f"{link['name']},{link['port']},{links[row - shift]['peer_name'].split()[0]},"
        f"{links[row - shift]['peer_port']},4x,EDR\n" for row, link in enumerate(links))


def _ends(link: Link) -> list[tuple[str, int, int, bool]]:
    return [(link[end + "name"], int(link[end + "guid"], 16), int(link[end + "port"]),
             link[end + "node_type"] == "switch") for end in ("", "peer_")]


def _discovery(links: list[Link]) -> str:
    fabric = Fabric()
    nodes = {(name, guid, switch) for link in links for name, guid, _, switch in _ends(link)}
    by_guid = {guid: fabric.add(name, "Switch" if switch else "Ca", 254, guid)
               for name, guid, switch in sorted(nodes)}
    for (_, guid, port, _), (_, peer, peer_port, _) in map(_ends, links):
        fabric.cable(by_guid[guid], port, by_guid[peer], peer_port)
    return fabric.text()


def _discovery_by_port(links: list[Link]) -> str:
    def address(link: Link, end: str) -> str:
        kind = "SW" if link[end + "node_type"] == "switch" else "CA"
        return f"{kind} 1 {link[end + 'port']} {link[end + 'port_guid']}"

    return "".join(f"{address(link, near)} 4x EDR - {address(link, far)} "
                   f"( '{link[near + 'name']}' - '{link[far + 'name']}' )\n"
                   for link in links for near, far in (("", "peer_"), ("peer_", "")))


def _plans(lab: Lab, state: Path) -> Iterator[tuple[str, Path, int]]:
    """Each one's title, file and exit status."""
    own = lab.osmperf("--file", state, "links", "--format", "csv").stdout
    links = list(csv.DictReader(own.splitlines()))
    file = lab.directory / "plan"
    for title, text, status in (("cable list", _cable_list(links, 0), 0),
                                ("cable list, every cable miswired", _cable_list(links, 1), 2),
                                ("ibnetdiscover", _discovery(links), 0),
                                ("ibnetdiscover -p", _discovery_by_port(links), 0),
                                ("links --format csv", own, 0)):
        file.write_text(text)
        yield title, file, status
    yield "snapshot", state, 0


def verify(build: Build, rounds: int) -> None:
    with Lab(build) as lab:
        for ports in PORTS:
            heading(f"osmperf verify on a saved state of {ports:,} ports, in CPU time")
            state = synthetic_state(lab, ports)
            for title, file, status in _plans(lab, state):
                osmperf = (lab.build.osmperf, "--file", state)
                costs, floors = zip(*((cpu_of_command(*osmperf, "verify", file, status=status),
                                       cpu_of_command(*osmperf, "status"))
                                      for _ in range(rounds)))
                limited(title, round(1000 * median(costs)), MOST_MS, " ms",
                        f" ({1000 * min(costs):.0f} to {1000 * max(costs):.0f}), "
                        f"{ratio(costs, floors)} reading the state")
