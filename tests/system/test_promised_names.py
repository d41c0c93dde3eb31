# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""Programs keep working: each name that a release has documented is still there.

promised-names has a line for each place. Add to it at a release, and take nothing away.
"""

import csv
import json
import re
import subprocess
from pathlib import Path

from tests.support.harness import Lab, OpenSM, fat_tree
from tests.support.harness.congestion import SlowHost, congest
from tests.support.harness.fabric import SWITCH_IB
from tests.support.harness.recorder import Recorder
from tests.support.harness.exporter import Series

Names = dict[str, list[str]]

PROMISED = Path(__file__).with_name("promised-names")
DETAILS = [
    *(f"PortRcvErrorDetails.Port{name}Errors" for name in (
        "LocalPhysical", "MalformedPacket", "BufferOverrun", "DLIDMapping", "VLMapping",
        "Looping")),
    *(f"PortXmitDiscardDetails.Port{name}Discards" for name in (
        "Inactive", "NeighborMTU", "SwLifetimeLimit", "SwHOQLifetimeLimit")),
]


def troubled_fabric(lab: Lab, recorder: Recorder) -> OpenSM:
    """Some rows and series are there only while something is wrong."""
    fabric = fat_tree()
    fabric.cable("leaf2", 3, "spine1", 2, "1xEDR")
    fabric["leaf1"].device = SWITCH_IB
    sim = lab.simulate(fabric)
    sm = lab.opensm(console="off")
    sm.sweep()
    lab.save_snapshot("before")
    recorder.start()
    recorder.catch_up(sm)
    for node in "spine1", "host1", "leaf2", "host3":
        for field in DETAILS:
            sim.set_field(node, 1, field, 1)
        sim.set(node, 1, rcv_err=65535, xmit_discards=1000)
    sm.do("silence host3 --for 1h")
    congest(sm, sim, SlowHost(fabric["host1"], [fabric["host2"]], 0.2))
    recorder.catch_up(sm)
    assert recorder.end() == 0
    return sm


def of_records(lab: Lab, sm: OpenSM, history: Path) -> Names:
    plan = lab.directory / "plan.csv"
    plan.write_text("name,port,peer_name,peer_port\nleaf1,1,host1,1\n")
    commands: list[list[object]] = [
        ["ports"], ["links"], ["check"], ["status"], ["silence"], ["congestion"], ["events"],
        ["diff", lab.directory / "before", lab.save_snapshot("after")], ["verify", plan],
        ["history", "host1", "--history", history], ["summary"], ["nodes"], ["impact", "host2"],
        ["route", "host1", "host3"], ["cable", "host1"]]
    texts = {f"{format} {command[0]}": lab.osmperf(*command, "--format", format, check=False).stdout
             for command in commands for format in ("json", "csv")}
    texts |= {f"{format} dump_counters": sm.dump(format) for format in ("json", "csv")}
    return {place: sorted(json.loads(text)[0]) if place.startswith("json") else
            next(csv.reader(text.splitlines())) for place, text in texts.items()}


def of_metrics(sm: OpenSM) -> Names:
    labels: dict[str, set[str]] = {}
    for name, pairs in Series(sm.dump("prometheus")).values:
        labels.setdefault(f"metric {name}", set()).update(dict(pairs))
    return {place: sorted(names) for place, names in labels.items()}


def of_commands(lab: Lab, sm: OpenSM) -> Names:
    commands = ("check links ports top congestion events clear forget silence unsilence record "
                "history job verify snapshot diff status enable disable sweep reload export "
                "summary nodes route impact cable selftest serve")
    names = {f"options {command}": sorted(set(re.findall(
        r"--[a-z-]+", lab.osmperf(command, "--help").stdout))) for command in commands.split()}
    sample = (lab.build.prefix / "share/doc/osmperfmgr/osmperfmgr.conf").read_text()
    notes = subprocess.check_output(["readelf", "--notes", lab.build.plugin], text=True)
    requests = ["snapshot", "snapshot ports", "snapshot status", "events after 0", "sweep wait",
                "routes"]
    return {**names, "settings": re.findall(r"^#(\w+) ", sample, re.M),
            "console": re.findall(r"^   (\w+)", sm.do("help"), re.M),
            "requests": [line.replace(" ", "+") for line in requests
                         if sm.request(line).startswith(b"OK\n")],
            "probes": sorted(set(re.findall(r"Name: (\w+)", notes)))}


def present_names(lab: Lab) -> Names:
    recorder = Recorder(lab)
    sm = troubled_fabric(lab, recorder)
    return {**of_records(lab, sm, recorder.file), **of_metrics(sm), **of_commands(lab, sm)}


def test_no_documented_name_has_gone_and_new_columns_come_last(lab: Lab) -> None:
    present = present_names(lab)
    for line in PROMISED.read_text().splitlines():
        place, _, words = line.partition(":")
        promised = words.split()
        assert place in present
        if place.startswith("csv"):
            assert present[place][:len(promised)] == promised, place
        else:
            assert set(promised) - set(present[place]) == set(), place
