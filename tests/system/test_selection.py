# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""Hostlists, short names and --fields, in every command that has them."""

import csv
import json
import re
from typing import Iterator

import pytest

from tests.support.harness import Build, Lab, OpenSM, fat_tree
from tests.support.harness.recorder import recording

HOSTS = {f"host{n}": f"host{n} mlx4_0" for n in range(1, 13)}
SWITCH = "MF0;ib2:SX6036/U1"

READERS = [["ports"], ["links"], ["check"], ["events"], ["diff", "before", "after"]]
WITH_FIELDS = [*READERS, ["status"], ["silence"], ["verify", "before", "--expect", "HDR"]]


@pytest.fixture(scope="module")
def site(build: Build) -> Iterator[Lab]:
    """Every host has an alert, and its errors have grown between two snapshots."""
    with Lab(build) as lab:
        fabric = fat_tree(hosts=6)
        for name, whole in {**HOSTS, "leaf2": SWITCH}.items():
            fabric[name].name = whole
        sim = lab.simulate(fabric)
        sm = lab.opensm()
        for file, count in ("before", 0), ("after", 500):
            for host in HOSTS.values():
                sim.set(host, 1, rcv_constraint_err=count)
            sm.sweep()
            (lab.directory / file).write_bytes(sm.request("snapshot").removeprefix(b"OK\n"))
        sm.do("silence spine1 --for 1h")
        yield lab


def hosts_in(text: str) -> set[int]:
    return set(map(int, re.findall(r"host(\d+) mlx4_0", text)))


@pytest.mark.parametrize("command", READERS, ids=lambda command: str(command[0]))
def test_a_reader_takes_hostlists_and_short_names(site: Lab, command: list[str]) -> None:
    for pattern, hosts in ("host[10-12]", {10, 11, 12}), ("host1", {1}), ("host[2,3]:1", {2, 3}):
        assert hosts_in(site.osmperf(*command, pattern, "--format", "json",
                                     check=False).stdout) == hosts


@pytest.mark.parametrize("command", [*READERS, ["congestion"]], ids=lambda command: str(command[0]))
def test_a_reader_refuses_a_pattern_of_nothing_or_of_too_much(site: Lab,
                                                              command: list[str]) -> None:
    for pattern, cause in ("host[13-20]", "not found"), ("host[1-300000]", "more than 262144"):
        result = site.osmperf(*command, pattern, "--format", "json", check=False)
        assert result.returncode and not result.stdout and cause in result.stderr, result


@pytest.mark.parametrize("command", ["links", "check", "events", "ports"])
def test_one_end_selects_the_cable(site: Lab, command: str) -> None:
    assert hosts_in(site.osmperf(command, "ib2:2", "--format", "csv", check=False).stdout) == {8}


def test_the_history_takes_them_too(site: Lab) -> None:
    with recording(site, site.managers[0]) as recorder:
        recorder.sweep(site.managers[0])
        for command in "history", "links", "ports":
            span = [command, "--since", "1h"]
            assert hosts_in(recorder.ask(*span, "host[10-12]", "--format", "csv").stdout) == {
                10, 11, 12}
            assert recorder.ask(*span, "host1", "--fields", "name").stdout.startswith("name\n")
            result = recorder.ask(*span, "host[13-20]", check=False)
            assert result.returncode and not result.stdout and "not found" in result.stderr


def test_the_console_takes_them_too(site: Lab) -> None:
    assert hosts_in(site.managers[0].do("pe host[10-12],host1")) == {1, 10, 11, 12}


def test_congestion_has_its_fields_with_no_rows(site: Lab) -> None:
    assert site.osmperf("congestion", "ib2", "--fields", "stall,name").stdout == "stall,name\n"


@pytest.mark.parametrize("command", WITH_FIELDS, ids=lambda command: str(command[0]))
def test_fields_are_chosen_and_ordered(site: Lab, command: list[str]) -> None:
    def output(*options: str) -> str:
        return site.osmperf(*command, *options, check=False).stdout

    whole = json.loads(output("--format", "json"))
    second, first = list(whole[0])[2:0:-1]
    chosen = json.loads(output("--format", "json", "--fields", f"{second},{first}"))
    assert [list(row.items()) for row in chosen] == [
        [(second, row[second]), (first, row[first])] for row in whole]
    rows = list(csv.reader(output("--fields", f"{second},{first}").splitlines()))
    assert (rows[0], len(rows)) == ([second, first], 1 + len(whole))

    result = site.osmperf(*command, "--fields", f"{first},typo", check=False)
    assert result.returncode >= 2 and not result.stdout and 'field "typo"' in result.stderr


def test_ports_tells_a_host_that_has_left_from_one_that_never_was(lab: Lab, sm: OpenSM) -> None:
    sm.sweep()
    lab.sim.unlink("host2")
    sm.resweep()
    sm.sweep()
    assert "has left the fabric" in lab.osmperf("ports", "host2", check=False).stderr
    assert "not found" in lab.osmperf("ports", "host9", check=False).stderr
