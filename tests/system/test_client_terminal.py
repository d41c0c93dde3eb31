# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""osmperf on a terminal: the live view, colour and completion."""

import re
import subprocess
from typing import Iterator

import pytest

from tests.support.harness import Ibsim, Lab, OpenSM, fat_tree, wait_for


class Terminal:
    """A tmux server of our own, whose one pane outlives its command."""

    def __init__(self, lab: Lab) -> None:
        self.lab = lab

    def tmux(self, *arguments: object) -> str:
        environment = {name: value for name, value in self.lab.environment().items()
                       if name not in ("COLUMNS", "LINES", "NO_COLOR")}
        command = ["tmux", "-f", "/dev/null", "-S", self.lab.directory / "tmux", *arguments]
        return subprocess.run([str(word) for word in command], env=environment,
                              capture_output=True, text=True).stdout

    def start(self, *arguments: str) -> None:
        self.tmux("new-session", "-d", "-x", 80, "-y", 24, "sh", "-c",
                  '"$@"; echo "exit $?"; read -r _', "sh", self.lab.build.osmperf, *arguments)

    def shows(self, pattern: str, *options: str) -> str:
        return wait_for(lambda: re.search(pattern, self.tmux("capture-pane", "-p", *options),
                                          re.MULTILINE), f"{pattern!r} on the screen").string


@pytest.fixture
def terminal(lab: Lab) -> Iterator[Terminal]:
    terminal = Terminal(lab)
    yield terminal
    terminal.tmux("kill-server")


def test_top_follows_the_fabric(sim: Ibsim, sm: OpenSM, terminal: Terminal) -> None:
    terminal.start("top", "--interval", "100ms")
    terminal.shows("cables 6 ")
    sim.set("host4", 1, symbol_err_cnt=120)
    sm.sweep()
    terminal.shows(r"RECENT STATE\nleaf2:2 +host4:1 +4x EDR +120 errors \|{20,}$")
    terminal.shows(r"host4:1 \(lid \d+\): symbol_err_cnt 120")

    for width, height in (10, 2), (40, 6):
        terminal.tmux("resize-window", "-x", width, "-y", height)
    terminal.shows(r"^leaf2:2 +host4:1 +120 errors \|+$")
    terminal.tmux("send-keys", "l")
    terminal.shows("LOAD STATE")

    sm.stop()
    assert "leaf2" not in terminal.shows("q quits")
    sm.start()
    terminal.shows("cables 6 ")
    terminal.tmux("send-keys", "q")
    terminal.shows("^exit 0")


def test_links_is_short_and_coloured_on_a_terminal(lab: Lab, terminal: Terminal) -> None:
    sim = lab.simulate(fat_tree(hosts=8))
    sm = lab.opensm()
    sm.sweep()
    sim.set("host4", 1, symbol_err_cnt=120)
    sm.sweep()
    terminal.start("links")
    assert re.search(r"\x1b\[31mleaf1:4", terminal.shows("10 of 18 cables", "-e"))
    assert "18 of 18 cables" in lab.osmperf("links").stdout


@pytest.mark.parametrize("line, expected", [
    ("l", ["links"]),
    ("--file x s", ["selftest", "serve", "silence", "snapshot", "status", "summary", "sweep"]),
    ("links --so", ["--socket", "--sort"]),
    ("ports --so", ["--socket"]),
    ("export --l", ["--listen"]),
    ("links --sort c", ["congestion"]),
    ("links --format d", ["dot"]),
    ("status --format d", []),
])
def test_bash_completes_what_fits_the_place(lab: Lab, line: str, expected: list[str]) -> None:
    script = """
        . /usr/share/bash-completion/bash_completion
        . "$1"
        shift
        COMP_WORDS=("$@") COMP_CWORD=$(($# - 1)) COMP_LINE=$*
        COMP_POINT=${#COMP_LINE}
        _osmperf "$1"
        echo "${COMPREPLY[@]}"
    """
    installed = lab.build.prefix / "share/bash-completion/completions/osmperf"
    result = subprocess.run(["bash", "-c", script, "bash", installed, lab.build.osmperf,
                             *line.split()], capture_output=True, text=True, check=True)
    assert result.stdout.split() == expected
