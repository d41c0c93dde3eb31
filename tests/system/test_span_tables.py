# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""What the tables say of a past span, where that differs from the present."""

import re

from tests.support.harness import Ibsim, Lab, OpenSM
from tests.support.harness.recorder import recording


def test_a_cable_that_was_cleared_since_still_shows_its_errors(
        lab: Lab, sm: OpenSM, sim: Ibsim) -> None:
    with recording(lab, sm) as recorder:
        sim.set("leaf1", 1, symbol_err_cnt=500)
        recorder.sweep(sm)
        lab.osmperf("clear", "host1")
        recorder.sweep(sm)
        notes = recorder.ask("links", "host1").stdout.splitlines()[2:5]
    assert re.fullmatch(r"  leaf1:1 \(lid \d+\): symbol_err_cnt 0 \(500 recent\)", notes[0])
    assert notes[1] == "  alert symbol_err_cnt" and notes[2].startswith("  cleared ")


def test_a_silence_of_an_hour_is_not_said_to_be_for_ever(lab: Lab, sm: OpenSM, sim: Ibsim) -> None:
    with recording(lab, sm) as recorder:
        lab.osmperf("silence", "host1", "--for", "1h")
        sim.set("leaf1", 1, symbol_err_cnt=500)
        recorder.sweep(sm)
        assert "  symbol_err_cnt silenced in the span\n" in recorder.ask("links", "host1").stdout


def test_congestion_names_the_whole_span(lab: Lab, sm: OpenSM) -> None:
    with recording(lab, sm) as recorder:
        until = ("--until", recorder.sweep(sm))
        [span] = re.findall(r"from .* to .*\d", recorder.ask("links", *until).stdout)
        assert recorder.ask("congestion", *until).stdout.startswith(f"No congestion seen {span}.")
        assert span in recorder.ask("congestion", *until, "--format", "dot").stdout


def test_ports_name_the_span_that_their_figures_are_of(lab: Lab, sm: OpenSM) -> None:
    with recording(lab, sm) as recorder:
        until = ("--until", recorder.sweep(sm))
        [span] = re.findall(r"from .* to .*\d", recorder.ask("links", *until).stdout)
        assert recorder.ask("ports", *until).stdout.endswith(f"errors are those {span}.\n")


def error_totals(plots: str) -> list[str]:
    return re.findall(r"^  errors .*?(\S+ in all|unknown)$", plots, re.MULTILINE)


def test_what_a_full_counter_counted_stays_marked_after_a_clear(
        lab: Lab, sm: OpenSM, sim: Ibsim) -> None:
    with recording(lab, sm) as recorder:
        sim.set("leaf1", 1, symbol_err_cnt=65535)
        full = recorder.sweep(sm)
        assert error_totals(recorder.ask("history", "host1").stdout) == [
            ">=65535 in all", "0 in all"]
        assert [step["errors_lower_bound"] for step in recorder.rows("history", "host1")
                if step["errors"]] == [True]
        lab.osmperf("clear")
        recorder.sweep(sm)
        assert recorder.rows("ports", "leaf1:1")[0]["lower_bound"] == ["symbol_err_cnt"]
        assert recorder.rows("ports", "leaf1:1", "--since", full)[0]["lower_bound"] == []


def test_a_port_that_was_not_read_has_not_counted_0(lab: Lab, sm: OpenSM, sim: Ibsim) -> None:
    with recording(lab, sm) as recorder:
        sim.silence("host2")
        since = ("--since", recorder.sweep(sm))
        recorder.sweep(sm)
        assert error_totals(recorder.ask("history", "host2", *since).stdout) == [
            "0 in all", "unknown"]
        assert {step["errors"] for step in recorder.rows("history", "host2", *since)
                if step["name"] == "host2"} == {None}
        assert error_totals(recorder.ask("history", "host2", "--interval", "5ms").stdout) == [
            "0 in all", ">=0 in all"]
