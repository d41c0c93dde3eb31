# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""What the tables say of a past span, where that differs from the present."""

import re

from tests.harness import Ibsim, Lab, OpenSM
from tests.history.recorder import recording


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
