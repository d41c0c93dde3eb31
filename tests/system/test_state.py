# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""Totals that outlive a restart, a kill, a bad disk and an unplugged node."""

import random
import signal
import time
from typing import Callable

import pytest

from tests.support.harness import Ibsim, Lab, OpenSM, fat_tree, wait_for

from .disk import Disk
from .support import NEW_ERRORS, count_and_clear, saved, symbol_errors, unreadable, wait_figure
from .tap import tap_library


def test_a_restart_keeps_what_was_cleared(sm: OpenSM, sim: Ibsim) -> None:
    count_and_clear(sm)
    sim.set("leaf1", 3, symbol_err_cnt=100)
    sm.restart()
    assert symbol_errors(sm) == 60100
    [line] = sm.log_lines(f"{NEW_ERRORS}|alert raised")
    assert "SymbolErrorCounter : 100 :" in line  # only what came since the saved reading
    assert sm.port("leaf1", 3)["lower_bound"] == []


def test_a_lower_bound_stays_marked(sm: OpenSM, sim: Ibsim) -> None:
    sim.set("leaf1", 3, symbol_err_cnt=65535)
    sm.sweep()
    sm.restart()
    assert symbol_errors(sm) == 65535
    assert sm.port("leaf1", 3)["lower_bound"] == ["symbol_err_cnt"]


def test_killed_after_the_sweep_that_cleared(sm: OpenSM, sim: Ibsim) -> None:
    count_and_clear(sm)
    sm.kill()
    sim.set("leaf1", 3, symbol_err_cnt=100)
    sm.start()
    assert symbol_errors(sm) == 60100


def test_killed_as_the_clear_is_sent(lab: Lab) -> None:
    sm = lab.opensm(preload=[tap_library(lab)])
    (sm.directory / "kill-at-set").touch()
    sm.sweep()
    lab.sim.set("leaf1", 3, symbol_err_cnt=60000)
    sm.console.send("perfmgr sweep\n")
    assert sm.process and sm.process.wait(60) == -signal.SIGKILL
    sm.kill()
    assert lab.sim.perfquery("leaf1", 3)["symbol_err_cnt"] == 0
    lab.sim.set("leaf1", 3, symbol_err_cnt=100)
    sm.start()
    assert symbol_errors(sm) == 60100


def test_many_kills_at_random_moments(lab: Lab) -> None:
    chance = random.Random(2)
    sim = lab.simulate(fat_tree(leaves=4, hosts=4))
    sm = lab.opensm(settings={"perfmgr_sweep_time_s": "10ms", "state_interval": "1s"})
    sm.sweep()
    for rounds in range(1, 31):
        sim.set("leaf1", 3, symbol_err_cnt=60000)
        time.sleep(chance.uniform(0, 0.025))  # the moment: a period, the save and the clear
        sm.kill()
        if sm.state_file.exists():
            assert saved(lab, sm.state_file) in (60000 * (rounds - 1), 60000 * rounds)
        sm.start()
        assert symbol_errors(sm) == 60000 * rounds
        assert sim.perfquery("leaf1", 3)["symbol_err_cnt"] == 0
        # Counts that overtake a clear which was never seen are unobservable, so let it be saved.
        sm.do("disable")
        sm.do("enable")
        sm.sweep()
    assert len(list(sm.directory.glob("*.state*"))) <= 2


def test_a_second_clear_is_saved_too(sm: OpenSM, sim: Ibsim) -> None:
    for _ in range(2):
        sim.set("leaf1", 3, symbol_err_cnt=60000)
        sm.sweep()
    sm.kill()
    sm.start()
    assert symbol_errors(sm) == 120000


def test_unplugged_and_back(sm: OpenSM, sim: Ibsim) -> None:
    count_and_clear(sm, "host4", 1)
    sim.unlink("host4")
    sm.resweep()
    assert "host4" not in sm.swept().names
    sm.restart()
    assert "host4" not in sm.swept().names
    sim.set("host4", 1, symbol_err_cnt=100)
    sim.relink("host4")
    sm.resweep()
    assert symbol_errors(sm, "host4", 1) == 60100


def test_forget_after_drops_the_totals_of_a_node_that_left(lab: Lab) -> None:
    """Its errors raise an alert, and it is kept until that has ended."""
    sm = lab.opensm(settings={"forget_after": "1s", "alert_window": "2s",
                              "perfmgr_rm_nodes": False})
    count_and_clear(sm, "host4", 1)
    lab.sim.unlink("host4")
    sm.resweep()
    wait_for(lambda: "host4" not in sm.swept().names, "host4 to be forgotten")
    lab.sim.relink("host4")
    sm.resweep()
    assert symbol_errors(sm, "host4", 1) == 0


DAMAGE: dict[str, Callable[[bytes], bytes]] = {
    "empty": lambda good: b"",
    "truncated": lambda good: good[:-9],
    "corrupt": lambda good: good[:-40] + bytes([good[-40] ^ 1]) + good[-39:],
    "foreign": lambda good: b"guid 0x1 lid 2\n" * 100,
    "newer": lambda good: good[:8] + b"\x63" + good[9:],
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_bad_file_is_set_aside(sm: OpenSM, damage: str) -> None:
    count_and_clear(sm)
    sm.stop()
    bad = DAMAGE[damage](sm.state_file.read_bytes())
    sm.state_file.write_bytes(bad)
    sm.start()
    assert symbol_errors(sm) == 0
    sm.stop()
    [aside] = sm.directory.glob(sm.state_file.name + "?*")
    assert aside.read_bytes() == bad
    [line] = sm.log_lines(f"osmperfmgr: .*{aside.name}")
    assert damage != "newer" or "version" in line


def test_another_ports_state_is_not_taken_for_ours(lab: Lab, sm: OpenSM) -> None:
    count_and_clear(sm)
    sm.stop()
    theirs = sm.state_file.read_bytes()
    other = lab.opensm(host="host3", settings={"state_file": sm.state_file})
    assert symbol_errors(other) == 0
    assert other.log_lines(f"osmperfmgr: .*{sm.port_guid:#018x}.*set aside")
    assert [file.read_bytes() for file in sm.directory.glob("*.state.bad*")] == [theirs]


def test_one_bad_file_does_not_replace_another(sm: OpenSM) -> None:
    for text in ("first", "second"):
        sm.stop()
        sm.state_file.write_text(text)
        sm.start()
        sm.sweep()
    aside = sm.directory.glob(sm.state_file.name + "?*")
    assert {file.read_text() for file in aside} == {"first", "second"}


def test_saved_at_each_interval(lab: Lab) -> None:
    sm = lab.opensm(settings={"state_interval": "1s", "perfmgr_sweep_time_s": "100ms"})
    for count in (5, 9):
        lab.sim.set("leaf1", 3, symbol_err_cnt=count)
        wait_for(lambda: sm.state_file.exists() and saved(lab, sm.state_file) == count, "a save")


def test_saved_at_disable_and_at_exit(lab: Lab, sm: OpenSM) -> None:
    lab.sim.set("leaf1", 3, symbol_err_cnt=5)
    sm.sweep()
    sm.do("disable")
    assert saved(lab, sm.state_file) == 5
    sm.do("enable")
    lab.sim.set("leaf1", 3, symbol_err_cnt=9)
    sm.sweep()
    sm.stop()
    assert saved(lab, sm.state_file) == 9


def test_many_clears_share_one_save(sm: OpenSM, sim: Ibsim) -> None:
    sm.sweep()
    before = sm.status().number("state saves")
    for port in (1, 2, 3):
        sim.set("leaf1", port, symbol_err_cnt=60000)
    sm.sweep()
    assert (sm.status().number("clears sent"), sm.status().number("state saves")) == (3, before + 1)


def test_a_plugin_that_was_never_enabled_leaves_the_file_alone(lab: Lab) -> None:
    sm = lab.prepare(options={"perfmgr": False})
    sm.state_file.write_text("it would be set aside if it were read")
    sm.start()
    for command in ("", "pc", "clear_counters", "disable", "reload"):
        sm.perfmgr(command)
    sm.stop()
    assert list(sm.directory.glob("*.state*")) == [sm.state_file]
    assert sm.state_file.read_text() == "it would be set aside if it were read"


def test_an_exit_before_the_first_sweep_loses_nothing(sm: OpenSM) -> None:
    count_and_clear(sm)
    sm.stop()
    sm.write_settings({"device": "absent"})
    sm.start()
    sm.wait_log("read the totals")
    sm.write_settings({})
    sm.restart()
    assert symbol_errors(sm) == 60000


def test_a_file_that_is_readable_only_at_exit_loses_nothing(sm: OpenSM) -> None:
    count_and_clear(sm)
    sm.stop()
    with unreadable(sm.state_file):
        sm.start()
        assert symbol_errors(sm) == 0
    sm.restart()
    assert symbol_errors(sm) == 60000


def test_nothing_is_cleared_until_the_file_has_been_read(sm: OpenSM, sim: Ibsim) -> None:
    count_and_clear(sm)
    sm.stop()
    sim.set("leaf1", 3, symbol_err_cnt=62000)
    with unreadable(sm.state_file):
        sm.start()
        assert symbol_errors(sm) == 62000
        assert sim.perfquery("leaf1", 3)["symbol_err_cnt"] == 62000
    assert symbol_errors(sm) == 122000
    assert sm.port("leaf1", 3)["lower_bound"] == []


def test_state_file_off(lab: Lab) -> None:
    sm = lab.opensm(settings={"state_file": "off"})
    count_and_clear(sm)
    sm.restart()
    assert symbol_errors(sm) == 0
    assert not list(sm.directory.glob("*.state*")) and not (sm.directory / "off").exists()


@pytest.mark.parametrize("fault, cause", [("full", "No space left"), ("read-only", "Read-only")])
def test_a_failing_disk_is_reported_and_holds_clears_back(lab: Lab, fault: str, cause: str) -> None:
    disk = Disk(lab)
    file = disk.folder / "state"
    sm = lab.opensm(settings={"state_file": file}, preload=[disk.library])
    count_and_clear(sm)
    disk.spoil(fault)
    for count in range(50000, 55000, 1000):
        lab.sim.set("leaf1", 3, symbol_err_cnt=count)
        assert symbol_errors(sm) == 60000 + count
        assert lab.sim.perfquery("leaf1", 3)["symbol_err_cnt"] == count
    assert len(sm.log_lines(f"osmperfmgr: .*{file}.*{cause}")) == 1
    assert cause in sm.status().text
    assert sorted(disk.folder.iterdir()) == [file, file.with_suffix(".events")]
    assert saved(lab, file) == 60000

    sm.stop()
    disk.mend()
    sm.start()
    assert symbol_errors(sm) == 114000
    assert sm.port("leaf1", 3)["lower_bound"] == []
    assert lab.sim.perfquery("leaf1", 3)["symbol_err_cnt"] == 0


def test_a_disk_that_is_mended_takes_the_next_save(lab: Lab) -> None:
    disk = Disk(lab)
    disk.spoil("full")
    sm = lab.opensm(settings={"state_file": disk.folder / "state"}, preload=[disk.library])
    sm.sweep()
    assert "No space left" in sm.status()["problem"]
    disk.mend()
    count_and_clear(sm)
    assert "problem" not in sm.status()


def test_a_slow_disk_stops_neither_sweeps_nor_the_sm(lab: Lab) -> None:
    disk = Disk(lab)
    sm = lab.opensm(settings={"state_file": disk.folder / "state"}, preload=[disk.library])
    sm.sweep()
    disk.spoil("slow")
    lab.sim.set("leaf1", 3, symbol_err_cnt=60000)
    sm.do("sweep_time 100ms")
    disk.wait_until_stuck()
    wait_figure(sm, "sweeps done", 3)
    sm.resweep()
    sm.wait_log(f"osmperfmgr: .*{disk.folder}/state")
    assert symbol_errors(sm) == 60000

    disk.mend()
    wait_for(lambda: lab.sim.perfquery("leaf1", 3)["symbol_err_cnt"] == 0, "the clear")
    sm.restart()
    assert symbol_errors(sm) == 60000


def test_a_dead_disk_does_not_keep_opensm_from_ending(lab: Lab) -> None:
    disk = Disk(lab)
    sm = lab.opensm(settings={"state_file": disk.folder / "state"}, preload=[disk.library])
    sm.sweep()
    disk.spoil("slow")
    sm.perfmgr("disable")
    assert sm.status()["bound"] == "FALSE"
    sm.stop()
