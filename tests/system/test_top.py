# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""What `osmperf top` asks of the manager, and which cables it shows."""

import re
from pathlib import Path

from tests.support.harness import Ibsim, OpenSM

from .support import reload
from .test_client_terminal import Terminal, terminal

__all__ = ["terminal"]


def test_top_sweeps_for_as_long_as_it_runs(sim: Ibsim, sm: OpenSM, terminal: Terminal) -> None:
    terminal.start("top", "--sweep", "--interval", "100ms")
    for count in 120, 150:
        sim.set("host4", 1, symbol_err_cnt=count)
        terminal.shows(rf"^leaf2:2 +host4:1 +4x EDR +{count} ")
    sm.do("disable")
    terminal.shows("^no sweep: the performance manager is disabled")
    sm.do("enable")
    terminal.shows("^by errors")
    terminal.tmux("send-keys", "q")
    terminal.shows("^exit 0")
    assert sm.status()["sweep time"] == "3600s"


def test_top_shows_what_the_watch_reads_between_sweeps(
        sim: Ibsim, sm: OpenSM, terminal: Terminal) -> None:
    reload(sm, watch_interval="100ms")
    terminal.start("top", "--interval", "100ms")
    terminal.shows("^by errors")
    sweeps = sm.status().number("sweeps done")
    for count in 120, 150:
        sim.set("host4", 1, symbol_err_cnt=count)
        terminal.shows(rf"^leaf2:2 +host4:1 +4x EDR +{count} ")
    assert sm.status().number("sweeps done") == sweeps


def test_top_does_not_start_if_it_cannot_sweep(sm: OpenSM, terminal: Terminal) -> None:
    sm.do("disable")
    terminal.start("top", "--sweep")
    terminal.shows("enable it first\nexit 1")


def test_top_shows_the_cables_of_a_hostlist(sm: OpenSM, terminal: Terminal) -> None:
    terminal.start("top", "host[2-3]")
    screen = terminal.shows("^leaf.* to host")
    assert set(re.findall(r"host\d|spine", screen)) == {"host2", "host3"}


def test_top_names_a_pattern_that_matches_nothing(sm: OpenSM, terminal: Terminal) -> None:
    terminal.start("top", "hots2")
    terminal.shows("Node hots2 not found\nexit 1")


def test_top_sorts_by_bit_error_rate(sm: OpenSM, terminal: Terminal) -> None:
    terminal.start("top")
    terminal.shows(r"\[b\]er")
    terminal.tmux("send-keys", "b")
    terminal.shows("BER STATE")


def test_top_counts_the_alerts_of_a_saved_state(terminal: Terminal) -> None:
    terminal.start("top", "--file", str(Path(__file__).with_name("release-1.1.0.state")))
    terminal.shows("^saved .* alerts 2 +stale ports 0")
