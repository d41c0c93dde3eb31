# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""Files that appear late, are swapped, are shared with another process, or lie behind links."""

import fcntl
from pathlib import Path

import pytest

from tests.support.harness import Lab, OpenSM, wait_for

from .disk import Disk
from .support import MASTER, count_and_clear, saved, symbol_errors


@pytest.fixture
def backup(sm: OpenSM) -> bytes:
    """The state of `sm`, which has stopped, with 60,000 errors that the hardware no longer has."""
    count_and_clear(sm)
    sm.stop()
    state = sm.state_file.read_bytes()
    sm.state_file.unlink()
    return state


@pytest.mark.parametrize("setting", ["state_file", "inherit_state_file"])
def test_the_folder_appears_after_the_start(lab: Lab, sm: OpenSM, backup: bytes,
                                            setting: str) -> None:
    file = lab.directory / "late" / "state"
    sm.write_settings({setting: file})
    sm.start()
    assert symbol_errors(sm) == 0
    assert str(file) in sm.status()["problem"]
    staged = lab.directory / "staged"
    staged.mkdir()
    (staged / "state").write_bytes(backup)
    staged.rename(file.parent)
    assert symbol_errors(sm) == 60000
    assert "problem" not in sm.status()
    sm.stop()
    assert saved(lab, file) == 60000


@pytest.mark.parametrize("how", ["copied over", "renamed over", "another folder"])
def test_a_file_that_takes_the_place_of_ours_is_merged(lab: Lab, sm: OpenSM, backup: bytes,
                                                       how: str) -> None:
    file = lab.directory / "folder" / "state"
    file.parent.mkdir()
    sm.write_settings({"state_file": file})
    sm.start()
    lab.sim.set("leaf2", 3, symbol_err_cnt=50000)
    assert symbol_errors(sm, "leaf2") == 50000
    if how == "another folder":  # as a mount does
        file.parent.rename(lab.directory / "covered")
        file.parent.mkdir()
    written = file.with_name("new") if how == "renamed over" else file
    written.write_bytes(backup)
    written.rename(file)
    sm.restart()
    assert (symbol_errors(sm), symbol_errors(sm, "leaf2")) == (60000, 50000)


def test_a_file_that_is_restored_during_a_save_is_merged(lab: Lab, sm: OpenSM,
                                                         backup: bytes) -> None:
    disk = Disk(lab)
    file = disk.folder / "state"
    disk.spoil("slow")
    sm = lab.opensm(settings={"state_file": file}, preload=[disk.library])
    disk.wait_until_stuck()
    file.write_bytes(backup)
    disk.mend()
    assert symbol_errors(sm) == 60000


def test_a_deleted_file_is_written_again(lab: Lab, sm: OpenSM) -> None:
    count_and_clear(sm)
    sm.state_file.unlink()
    sm.stop()
    assert saved(lab, sm.state_file) == 60000


def test_a_restart_waits_for_the_old_process(lab: Lab, sm: OpenSM, backup: bytes) -> None:
    sm.state_file.touch()
    with open(sm.state_file, "wb", buffering=0) as old:
        fcntl.flock(old, fcntl.LOCK_EX)
        sm.start()
        lab.sim.set("leaf1", 3, symbol_err_cnt=100)
        assert symbol_errors(sm) == 100
        assert "in use by another process" in sm.status().text
        old.write(backup)
    assert symbol_errors(sm) == 60100
    assert "problem" not in sm.status()


def test_a_second_manager_leaves_the_file_alone_and_then_takes_over(lab: Lab) -> None:
    first = lab.opensm(options=MASTER)
    count_and_clear(first)
    second = lab.opensm(host="host3", options={"sm_inactive": True},
                        settings={"state_file": first.state_file})
    assert symbol_errors(second) == 0
    assert "in use by another process" in second.status().text
    assert saved(lab, first.state_file) == 60000
    first.stop()
    assert symbol_errors(second) == 60000
    assert "problem" not in second.status()
    second.stop()
    assert list(first.directory.glob("*.state*")) == [first.state_file]
    assert saved(lab, first.state_file) == 60000


def test_an_unusable_file_that_was_in_use_is_not_set_aside(lab: Lab) -> None:
    sm = lab.prepare()
    sm.state_file.write_text("of a later release")
    with open(sm.state_file) as other:
        fcntl.flock(other, fcntl.LOCK_EX)
        sm.start()
        sm.sweep()
    sm.sweep()
    assert "another process wrote" in sm.status().text
    sm.stop()
    assert [file.read_text() for file in sm.directory.glob("*.state*")] == ["of a later release"]


def chain(link: Path, lab: Lab) -> Path:
    """Leads an absolute link and two relative ones to a file that is not there, and returns it."""
    (lab.directory / "far").mkdir()
    link.symlink_to(lab.directory / "second")
    (lab.directory / "second").symlink_to("far/third")
    (lab.directory / "far/third").symlink_to("../end")
    return lab.directory / "end"


@pytest.mark.parametrize("setting", ["state_file", "event_db_dump_file", "periodic_dump_file"])
def test_a_file_is_written_through_links_to_nothing(lab: Lab, setting: str) -> None:
    link = lab.directory / "link"
    end = chain(link, lab)
    sm = lab.opensm(settings={setting: link})
    sm.sweep()
    sm.do("dump_counters")
    wait_for(link.exists, "the file")
    assert link.is_symlink() and end.is_file()


def test_a_bad_file_is_set_aside_and_not_the_link_to_it(lab: Lab) -> None:
    sm = lab.prepare()
    end = chain(sm.state_file, lab)
    end.write_text("bad")
    sm.start()
    count_and_clear(sm)
    assert sm.state_file.is_symlink() and saved(lab, end) == 60000
    assert end.with_suffix(".bad1").read_text() == "bad"


def test_a_loop_of_links_is_an_error(sm: OpenSM) -> None:
    sm.dump_file.symlink_to(sm.dump_file)
    assert "symbolic links" in sm.perfmgr("dump_counters")
    assert sm.dump_file.is_symlink()
