# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""Release 1.0.0 and this one, side by side: a failover pair is upgraded one host at a time."""

import csv
import json
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Iterator

import pytest

from tests.harness import Build, Lab, OpenSM, fat_tree
from tests.metrics.exporter import Series, exporting

from . import old_release

Record = dict[str, Any]
Releases = dict[str, Build]

each_way = pytest.mark.parametrize("first, second", [("old", "new"), ("new", "old")])

# What count() leaves: each error total that is not 0, and whether it is marked as a lower bound.
COUNTED = {
    ("leaf1", 3, "symbol_err_cnt"): (60100, False),
    ("leaf2", 1, "rcv_err"): (65535, True),
    ("host2", 1, "xmit_discards"): (45, True),
}
ERRORS = {counter for _, _, counter in COUNTED}
WIDE_TOTAL = 2**40 + 1  # of xmit_data, on leaf1's port 4, which has no cable and so no MADs

DETAILS = [
    *(f"PortRcvErrorDetails.Port{name}Errors" for name in (
        "LocalPhysical", "MalformedPacket", "BufferOverrun", "DLIDMapping", "VLMapping",
        "Looping")),
    *(f"PortXmitDiscardDetails.Port{name}Discards" for name in (
        "Inactive", "NeighborMTU", "SwLifetimeLimit", "SwHOQLifetimeLimit")),
]
OLD_METRIC_NAMES = 110


@pytest.fixture(scope="session")
def releases(build: Build) -> Releases:
    if not old_release.is_in_history():
        pytest.skip(f"release {old_release.VERSION} cannot be built: this tree has no git history "
                    f"with commit {old_release.COMMIT[:7]}")
    return {"old": old_release.built(), "new": build}


@contextmanager
def client(lab: Lab, release: Build) -> Iterator[None]:
    """Meanwhile the lab runs this release's osmperf."""
    usual, lab.build = lab.build, release
    try:
        yield
    finally:
        lab.build = usual


def start(sm: OpenSM, release: Build) -> OpenSM:
    sm.build = release
    sm.start()
    assert str(release.plugin.resolve()) in Path(f"/proc/{sm.pid}/maps").read_text()
    sm.sweep()
    return sm


def count(lab: Lab, release: Build) -> OpenSM:
    """A master whose totals are in its DB alone, on a fabric with one degraded cable."""
    fabric = fat_tree()
    fabric.cable("leaf2", 3, "spine1", 2, "1xEDR")
    sim = lab.simulate(fabric)
    sim.set("leaf1", 4, xmit_data=WIDE_TOTAL)
    sm = start(lab.prepare(), release)
    sim.set("leaf1", 3, symbol_err_cnt=60000)  # the manager clears this
    sim.set("leaf2", 1, rcv_err=65535)  # full
    sim.set("host2", 1, xmit_discards=40, vl15_dropped=1)  # which shows that no reset follows
    sm.sweep()
    sim.set("leaf1", 3, symbol_err_cnt=100)
    sim.set("host2", 1, xmit_discards=5)  # someone else has cleared it
    sm.sweep()
    return sm


def errors(ports: list[Record]) -> dict[tuple[str, int, str], tuple[int, bool]]:
    return {(port["name"], port["port"], counter): (port[counter], counter in port["lower_bound"])
            for port in ports for counter in {*ERRORS, *port["lower_bound"]}
            if port[counter] or counter in port["lower_bound"]}


def wide_total(ports: list[Record]) -> int:
    [port] = (port for port in ports if (port["name"], port["port"]) == ("leaf1", 4))
    return int(port["xmit_data"])


@each_way
def test_a_client_reads_the_other_plugin(lab: Lab, releases: Releases, first: str,
                                         second: str) -> None:
    sm = count(lab, releases[first])
    with client(lab, releases[second]):
        ports = lab.osmperf_json("ports")
        assert (errors(ports), wide_total(ports)) == (COUNTED, WIDE_TOTAL)
        assert [link["cable_errors"] for link in lab.osmperf_json("links")[:2]] == [65535, 60100]
        assert lab.osmperf_json("status")[0]["role"] == "master"
        check = lab.osmperf("check", check=False)
        assert check.returncode == 2 and "symbol_err_cnt" in check.stdout
        with exporting(lab) as exporter:
            assert exporter.scrape().value("infiniband_switch_port_symbol_error_total",
                                           guid=lab.sim.fabric["leaf1"].guid, port=3) == 60100
        sm.stop()
        assert errors(lab.osmperf_json("--file", sm.state_file, "ports")) == COUNTED


@each_way
def test_a_client_steers_the_other_plugin(lab: Lab, releases: Releases, first: str,
                                          second: str) -> None:
    sm = count(lab, releases[first])
    with client(lab, releases[second]):
        lab.osmperf("disable")
        assert sm.status()["state"] == "Disabled"
        for command in "enable", "reload", "clear":
            lab.osmperf(command)
        lab.sim.set("leaf1", 3, symbol_err_cnt=107)
        lab.osmperf("sweep", "--wait")
    assert errors(sm.ports()) == {("leaf1", 3, "symbol_err_cnt"): (7, False)}


@each_way
def test_a_plugin_goes_on_from_the_other_state_file(lab: Lab, releases: Releases, first: str,
                                                    second: str) -> None:
    sm = count(lab, releases[first])
    sm.stop()
    lab.sim.set("leaf1", 3, symbol_err_cnt=130)
    ports = start(sm, releases[second]).ports()
    assert errors(ports) == {**COUNTED, ("leaf1", 3, "symbol_err_cnt"): (60130, False)}
    assert wide_total(ports) == WIDE_TOTAL


@each_way
def test_clear_counters_lasts_over_a_change_of_release(lab: Lab, releases: Releases, first: str,
                                                       second: str) -> None:
    sm = count(lab, releases[first])
    sm.do("clear_counters")
    sm.stop()
    lab.sim.set("leaf1", 3, symbol_err_cnt=130)
    lab.sim.set("leaf1", 4, xmit_data=WIDE_TOTAL + 8)
    ports = start(sm, releases[second]).ports()
    assert (errors(ports), wide_total(ports)) == ({("leaf1", 3, "symbol_err_cnt"): (30, False)}, 8)


@each_way
def test_a_new_master_inherits_from_the_other_release(lab: Lab, releases: Releases, first: str,
                                                      second: str) -> None:
    master = count(lab, releases[first])
    master.stop()
    heir = lab.prepare(host="host3", settings={"inherit_state_file": master.state_file})
    assert errors(start(heir, releases[second]).ports()) == COUNTED


def outputs(lab: Lab, sm: OpenSM, format: str, before: Path) -> dict[str, str]:
    """What the plugin and each command of the client write in this format."""
    commands: list[list[object]] = [["ports"]]
    if format != "prometheus":
        commands += [["links"], ["check"], ["status"], ["diff", before, lab.save_snapshot("after")]]
    return {"dump_counters": sm.dump(format),
            **{str(command[0]): lab.osmperf(*command, "--format", format, check=False).stdout
               for command in commands}}


def outputs_of_both(lab: Lab, releases: Releases, format: str) -> Iterator[tuple[str, str, str]]:
    """Each command's name, with its old and its new output."""
    sm = count(lab, releases["old"])
    for node in "spine1", "host1":  # a detail or an alert has a metric only while it is not 0
        for field in DETAILS:
            lab.sim.set_field(node, 1, field, 1)
        lab.sim.set(node, 1, rcv_err=1000, xmit_discards=1000)
    sm.sweep()
    sm.stop()
    both = []
    for release, errors_now in (releases["old"], 200), (releases["new"], 300):
        with client(lab, release):
            start(sm, release)
            before = lab.save_snapshot("before")
            lab.sim.set("leaf1", 3, symbol_err_cnt=errors_now)
            sm.sweep()
            both.append(outputs(lab, sm, format, before))
            sm.stop()
    return ((command, old, both[1][command]) for command, old in both[0].items())


def test_every_json_key_is_still_there(lab: Lab, releases: Releases) -> None:
    for command, old, new in outputs_of_both(lab, releases, "json"):
        keys = {key for record in json.loads(old) for key in record}
        assert keys and json.loads(new), command
        for record in json.loads(new):
            assert keys - set(record) == set(), command


def test_new_csv_columns_come_only_at_the_end(lab: Lab, releases: Releases) -> None:
    for command, *texts in outputs_of_both(lab, releases, "csv"):
        old, new = (next(csv.reader(text.splitlines())) for text in texts)
        assert len(old) > 1 and new[:len(old)] == old, command


def test_every_metric_and_label_is_still_there(lab: Lab, releases: Releases) -> None:
    for command, *texts in outputs_of_both(lab, releases, "prometheus"):
        old, new = ({(name, label) for name, labels in Series(text).values
                     for label in ("", *dict(labels))} for text in texts)
        assert len({name for name, _ in old}) == OLD_METRIC_NAMES
        assert old - new == set(), command
