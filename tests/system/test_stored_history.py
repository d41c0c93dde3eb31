# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""Histories that earlier releases wrote, with and without routes."""

import os
import shutil
from pathlib import Path
from typing import Any

import pytest

from tests.support.harness import Lab

WITH_ROUTES = Path(__file__).with_name("release-1.2.0.db")
WITHOUT_ROUTES = Path(__file__).parents[1] / "unit/cli/history/version-1.db"


@pytest.fixture(autouse=True)
def our_sacct_and_history(lab: Lab, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("PATH", f"{lab.directory}:{os.environ['PATH']}")
    monkeypatch.setenv("OSMPERFMGR_HISTORY", str(lab.directory / "history.db"))


def ends(rows: list[dict[str, Any]]) -> list[str]:
    return [f"{row['name']}:{row['port']}" for row in rows]


def verdict(lab: Lab, hosts: str, start: str, end: str) -> str:
    sacct = lab.directory / "sacct"
    sacct.write_text(f"#!/bin/sh\necho '7|{start[1:]}|{end[1:]}|2|{hosts}'\n")
    sacct.chmod(0o755)
    return str(lab.osmperf_json("job", 7)[0]["verdict"])


# On fat_tree(2, 2, 2), leaf1:3 counted 120 errors, and was then pulled.
def test_each_version_of_the_routes_answers_for_its_time(lab: Lab) -> None:
    clean, spoiled, rerouted = "@1798799768.310", "@1798799768.383", "@1798799768.495"
    shutil.copy(WITH_ROUTES, lab.directory / "history.db")
    before, after = (lab.osmperf_json("route", "host1", "host3", "--until", time)
                     for time in (spoiled, rerouted))
    assert ends(before) == ["host1:1", "leaf1:3", "spine1:2", "leaf2:1"]
    assert ends(after) == ["host1:1", "leaf1:4", "spine2:2", "leaf2:1"]
    assert all(row["certain"] for row in before + after)
    [bad] = lab.osmperf_json("links", "host[1,3]", "--paths", "--bad", "--since", clean,
                             "--until", spoiled)
    assert (ends([bad]), bad["cable_errors"]) == (["spine1:1"], 120)
    assert verdict(lab, "host[1,3]", clean, spoiled) == "fabric"
    assert verdict(lab, "host[3-4]", clean, spoiled) == "not_at_fault"


# For two hours leaf1:1 to host1 counts an error a minute. host4 is away for the second.
def test_a_history_with_no_routes_answers_from_the_shortest_paths(lab: Lab) -> None:
    start, middle, end = "@1700000060", "@1700003660", "@1700007260"
    shutil.copy(WITHOUT_ROUTES, lab.directory / "history.db")
    route = "route", "host1", "host3", "--until", middle
    assert "may take another" in lab.osmperf(*route).stderr
    assert ends(lab.osmperf_json(*route)) == ["host1:1", "leaf1:3", "spine1:2", "leaf2:1"]
    rows = lab.osmperf_json("links", "host[1,3]", "--paths", "--since", start, "--until", middle)
    assert dict(zip(ends(rows), (row["cable_errors"] for row in rows))) == {
        "leaf1:1": 61, "spine1:1": 0, "spine1:2": 0, "leaf2:1": 0}
    [summary] = lab.osmperf_json("summary", "--since", start, "--until", end)
    assert (summary["hosts"], summary["hosts_off"], summary["switches_by_tier"],
            summary["peak_ports"]) == (4, 1, [2, 1], ["leaf1:3"])
    assert verdict(lab, "host[1,3]", start, middle) == "maybe"
    assert verdict(lab, "host[2-3]", start, middle) == "not_at_fault"
