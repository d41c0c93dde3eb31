# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""clear and silence beside release 1.0.0, which knows of neither for one cable."""

from tests.harness import Lab

from .test_acting import silences
from .test_upgrade import COUNTED, Releases, client, count, errors, releases, start

__all__ = ["releases"]

LEFT = {key: total for key, total in COUNTED.items() if key[0] != "leaf1"}


def test_the_old_plugin_refuses_and_its_totals_are_cleared_after_the_upgrade(
        lab: Lab, releases: Releases) -> None:
    sm = count(lab, releases["old"])
    for line in "clear leaf1:3", "forget leaf1", "silence leaf1 --for 1h":
        result = lab.osmperf(*line.split(), check=False)
        assert result.returncode == 1 and "option not found" in result.stderr
    assert errors(sm.ports()) == COUNTED and silences(lab) == []

    sm.stop()
    start(sm, releases["new"])
    lab.osmperf("clear", "leaf1:3")
    assert errors(sm.ports()) == LEFT


def test_the_old_release_reads_a_cleared_cable_and_passes_silences_by(
        lab: Lab, releases: Releases) -> None:
    sm = count(lab, releases["new"])
    lab.osmperf("clear", "leaf1:3")
    lab.osmperf("silence", "host[1-2]", "--for", "1h", "--reason", "x" * 200)
    with client(lab, releases["old"]):
        assert errors(lab.osmperf_json("ports")) == LEFT

    lab.sim.set("leaf1", 3, symbol_err_cnt=105)
    for release in releases["old"], releases["new"]:
        sm.stop()
        assert errors(start(sm, release).ports()) == {
            **LEFT, ("leaf1", 3, "symbol_err_cnt"): (5, False)}
    assert [row[0] for row in silences(lab)] == ["host1", "host2"]
