# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""`osmperf record`, and the questions that its history answers."""

import os
import pwd
import re
import resource
import shutil
import signal
import sqlite3
import subprocess
import time
from contextlib import closing
from pathlib import Path
from typing import Any, Iterator

import pytest

from tests.support.harness import Ibsim, Lab, OpenSM, fat_tree, wait_for
from tests.support.harness.recorder import Recorder, moment, recording

from .support import count_and_clear, reload


@pytest.fixture
def recorder(lab: Lab, sm: OpenSM) -> Iterator[Recorder]:
    with recording(lab, sm) as recorder:
        yield recorder


def cables(rows: list[dict[str, Any]]) -> set[str]:
    return {" ".join(sorted((row["name"], row["peer_name"]))) for row in rows}


def test_last_nights_cable_is_first_after_the_alert_window(
        lab: Lab, sm: OpenSM, sim: Ibsim, recorder: Recorder) -> None:
    sim.set("leaf2", 1, symbol_err_cnt=40)
    since = recorder.sweep(sm)
    sim.set("leaf1", 1, symbol_err_cnt=500)
    until = recorder.sweep(sm)
    reload(sm, alert_window="1s")
    wait_for(lambda: recorder.sweep(sm) and not lab.osmperf_json("links", "--bad"), "all to be ok")
    sm.stop()

    [bad] = recorder.rows("links", "--bad", "--since", since, "--until", until)
    assert (bad["name"], bad["peer_name"], bad["condition"]) == ("leaf1", "host1", "errors")
    assert (bad["cable_recent_errors"], bad["cable_alerts"]) == (500, ["symbol_err_cnt"])
    assert (bad["symbol_err_cnt"], bad["xmit_data"]) == (500, None)
    assert bad["xmit_bytes_per_second"] > 0
    assert recorder.rows("links", "--bad", "--since", until) == []
    assert recorder.rows("congestion", "--since", since) == []
    [event] = recorder.rows("events", "host1", "--since", since, "--until", until)
    assert (event["event"], event["name"], event["value"]) == ("alert_raised", "leaf1", 500)


def test_a_span_has_the_cabling_of_its_time(sm: OpenSM, sim: Ibsim, recorder: Recorder) -> None:
    before = recorder.sweep(sm)
    sim.unlink("leaf1", 1)
    sim.link("leaf2", 4, "host1", 1)
    sm.resweep()
    recorder.sweep(sm)
    assert cables(recorder.rows("links", "host1", "--until", before)) == {"host1 leaf1"}
    assert cables(recorder.rows("links", "host1", "--since", before)) == {"host1 leaf2"}
    assert "cables were moved at" in recorder.ask("links").stderr


def test_a_link_that_dropped_counts_and_a_reboot_does_not(
        lab: Lab, sm: OpenSM, sim: Ibsim, recorder: Recorder) -> None:
    sim.set("host3", 1, xmit_data=10**9, rcv_data=10**9)
    recorder.sweep(sm)
    for change in (sim.unlink, sim.relink):
        change("leaf1", 2)
        change("leaf2", 1)
        if change == sim.relink:
            sim.set("host3", 1, xmit_data=0, rcv_data=0)
            sim.set("leaf2", 1, link_downed=2)
        sm.resweep()
        recorder.sweep(sm)
    assert [event["name"] for event in recorder.rows("events")
            if event["event"] == "node_rebooted"] == ["host3"]
    for rows in (lab.osmperf_json("links", "--bad"), recorder.rows("links", "--bad")):
        assert [(row["peer_name"], row["recent_flaps"]) for row in rows] == [("host2", 1)]


def test_counts_cross_a_kill_a_restart_and_a_clear(
        sm: OpenSM, sim: Ibsim, recorder: Recorder) -> None:
    sim.set("leaf1", 1, symbol_err_cnt=10)
    recorder.sweep(sm)
    recorder.end(signal.SIGKILL)
    count_and_clear(sm, "leaf1", 1)
    sm.sweep()
    recorder.start()
    recorder.catch_up(sm)
    assert "not recorded from" in recorder.ask("links").stderr

    sm.kill()
    recorder.wait_log("; waiting")
    sim.set("leaf1", 1, symbol_err_cnt=7)
    sm.start()
    recorder.sweep(sm)
    sm.do("clear_counters")
    sim.set("leaf1", 1, symbol_err_cnt=10)
    recorder.sweep(sm)
    assert sm.port("leaf1", 1)["symbol_err_cnt"] == 3
    assert recorder.symbol_errors() == 60010
    seqs = [event["seq"] for event in recorder.rows("events") if event["event"] != "gap"]
    assert seqs and seqs == sorted(set(seqs))


def test_counts_cross_a_failover(lab: Lab, sm: OpenSM, sim: Ibsim, recorder: Recorder) -> None:
    count_and_clear(sm, "leaf1", 1)
    recorder.catch_up(sm)
    sm.stop()
    sim.set("leaf1", 1, symbol_err_cnt=5)
    heir = lab.opensm(host="host3", settings={"inherit_state_file": sm.state_file})
    recorder.sweep(heir)
    assert recorder.symbol_errors() == 60005
    since = moment()
    sim.set("leaf2", 2, rcv_err=900)
    recorder.sweep(heir)
    assert [event["alert"] for event in recorder.rows("events", "--since", since)] == ["rcv_err"]


def test_it_outlasts_a_disk_that_takes_no_more(sm: OpenSM, sim: Ibsim, recorder: Recorder) -> None:
    assert recorder.process
    pid, unlimited = recorder.process.pid, resource.RLIM_INFINITY
    resource.prlimit(pid, resource.RLIMIT_FSIZE, (4096, unlimited))
    sim.set("leaf1", 1, symbol_err_cnt=300)
    sm.sweep()
    recorder.wait_log("; trying again")
    resource.prlimit(pid, resource.RLIMIT_FSIZE, (unlimited, unlimited))
    recorder.sweep(sm)
    assert recorder.symbol_errors() == 300
    assert [event["alert"] for event in recorder.rows("events")] == ["symbol_err_cnt"]


@pytest.mark.unsanitized
def test_a_clock_that_leaps_ahead_costs_no_history(lab: Lab) -> None:
    clock = lab.build.preload("clock")
    sm = lab.opensm(preload=[clock])
    with recording(lab, sm, "--keep", "1d", "--max-size", "1.5 GiB") as recorder:
        recorder.end()
        recorder.start(sm.directory, LD_PRELOAD=str(clock))
        lab.sim.set("leaf1", 1, symbol_err_cnt=9)
        recorder.sweep(sm)
        step_clock(sm, 60)
        recorder.sweep(sm)
        assert recorder.symbol_errors() == 9


def step_clock(sm: OpenSM, days: int) -> None:
    (sm.directory / "next-step").write_text(str(days * 86400))
    (sm.directory / "next-step").rename(sm.directory / "clock-step")


@pytest.mark.unsanitized
@pytest.mark.parametrize("days", [60, -60, -2])
@pytest.mark.parametrize("restarts", [False, True])
def test_a_wrong_clock_that_is_corrected_misdates_nothing(lab: Lab, days: int,
                                                          restarts: bool) -> None:
    def count(errors: int) -> None:
        samples = int(recorder.query("SELECT count(*) FROM samples"))
        lab.sim.set("leaf1", 1, symbol_err_cnt=errors)
        sm.sweep()
        wait_for(lambda: int(recorder.query("SELECT count(*) FROM samples")) > samples, "a sample")

    clock = lab.build.preload("clock")
    sm = lab.opensm(preload=[clock])
    with recording(lab, sm) as recorder:
        recorder.end()
        recorder.start(sm.directory, LD_PRELOAD=str(clock))
        count(1)
        before = moment()
        if restarts:
            recorder.end()
        step_clock(sm, days)
        if restarts:
            recorder.start(sm.directory, LD_PRELOAD=str(clock))
        count(501)
        during = moment()
        step_clock(sm, 0)
        count(503)
        assert [recorder.symbol_errors(*span) for span in (
            ["--until", before], ["--since", before, "--until", during], ["--since", during])
        ] == [1, 500, 2]
        [event] = recorder.rows("events", "--since", before, "--until", during)
        assert event["alert"] == "symbol_err_cnt"
        assert "may be missing" not in recorder.ask("links").stderr


def back_up(file: Path, copy: Path) -> None:
    """As `sqlite3 FILE '.backup COPY'` does."""
    with closing(sqlite3.connect(file)) as source, closing(sqlite3.connect(copy)) as target:
        source.backup(target)


@pytest.mark.parametrize("fate, kept", [
    ("rm history.db", 0), ("rm history.db*", 0), ("rm -r ../kept", 0), ("mv history.db old.db", 0),
    ("rm history.db-wal", 7), ("rm history.db-shm", 7), ("mv copy.db history.db", 7),
    ("cp copy.db history.db", 7)])
def test_it_records_in_the_file_that_is_there(lab: Lab, sm: OpenSM, sim: Ibsim, fate: str,
                                              kept: int) -> None:
    folder = lab.directory / "kept"
    folder.mkdir()
    with recording(lab, sm, file=folder / "history.db") as recorder:
        sim.set("leaf1", 1, symbol_err_cnt=3)
        recorder.sweep(sm)
        back_up(recorder.file, folder / "copy.db")
        sim.set("leaf1", 1, symbol_err_cnt=7)
        recorder.sweep(sm)
        wait_for(lambda: not (folder / "history.db-wal").stat().st_size, "the -wal to be emptied")
        subprocess.run(fate, shell=True, cwd=folder, check=True)
        recorder.wait_log("recording goes on in the file that is there")
        recorder.sweep(sm)
        sim.set("leaf1", 1, symbol_err_cnt=107)
        recorder.sweep(sm)
        assert recorder.symbol_errors() == kept + 100
        assert recorder.query("PRAGMA integrity_check") == "ok"
        assert re.search("history.db .*(removed|replaced)", recorder.log.read_text())
    if "old.db" in fate:
        recorder.file = folder / "old.db"
        assert recorder.symbol_errors() == 7


def test_a_file_that_is_no_history_is_left_alone_until_it_goes(
        lab: Lab, sm: OpenSM, recorder: Recorder) -> None:
    text = "not a database, but long enough to be one\n" * 9
    (lab.directory / "notes.txt").write_text(text)
    (lab.directory / "notes.txt").rename(recorder.file)
    recorder.wait_log("not a history of osmperf; nothing is being recorded")
    assert recorder.file.read_text() == text
    recorder.file.unlink()
    recorder.sweep(sm)
    assert recorder.symbol_errors() == 0


def test_events_left_in_a_pager_do_not_hold_the_wal(lab: Lab, sm: OpenSM,
                                                    recorder: Recorder) -> None:
    recorder.end()
    with closing(sqlite3.connect(recorder.file)) as history, history:
        history.executemany("INSERT INTO events (time_ms, event, description) VALUES (?, 'x', '')",
                            [(int(time.time() - 60) * 1000,)] * 20000)
    recorder.start()
    recorder.sweep(sm)
    with subprocess.Popen([lab.build.osmperf, "events", "--since", "1h", "--history",
                           recorder.file], stdout=subprocess.PIPE) as pager:
        assert pager.stdout and pager.stdout.readline()
        recorder.sweep(sm)
        wait_for(lambda: not Path(f"{recorder.file}-wal").stat().st_size, "the -wal to be emptied")
        assert len(pager.stdout.readlines()) == 20000


@pytest.mark.skipif(os.geteuid() != 0, reason="needs root, to be another user")
def test_the_group_may_read_and_others_may_not(lab: Lab, recorder: Recorder) -> None:
    program = shutil.copy(lab.build.osmperf, lab.directory)
    nobody = pwd.getpwnam("nobody")
    lab.directory.chmod(0o755)

    def links(group: int) -> subprocess.CompletedProcess[str]:
        return subprocess.run([program, "links", "--history", recorder.file], capture_output=True,
                              text=True, cwd="/", user=nobody.pw_uid, group=group, extra_groups=[])

    group = recorder.file.stat().st_gid
    assert "6 of 6 cables" in links(group).stdout
    assert "only its owner and its group" in links(nobody.pw_gid).stderr
    assert recorder.end() == 0
    assert "6 of 6 cables" in links(group).stdout
    back_up(recorder.file, lab.directory / "copy.db")
    assert "6 of 6 cables" in links(group).stdout


def test_a_plot_has_both_ends_and_fits(sm: OpenSM, sim: Ibsim, recorder: Recorder) -> None:
    sim.set("host1", 1, rcv_err=77)
    recorder.sweep(sm)
    lines = recorder.ask("history", "host1").stdout.splitlines()
    assert [line.split()[0] for line in lines[:10]] == [
        "leaf1:1", "load", "wait", "errors", "BER", "host1:1", "load", "wait", "errors", "BER"]
    assert lines[3].endswith("_ 0 in all") or lines[3].endswith("· 0 in all")
    assert "█" in lines[8] and lines[8].endswith(" 77 in all")
    assert max(map(len, lines)) <= 80
    steps = recorder.rows("history", "host1", "--interval", "50ms")
    assert sum(step["errors"] or 0 for step in steps if step["name"] == "host1") == 77


def test_with_unknown_routes_paths_are_all_the_shortest_ones(lab: Lab) -> None:
    lab.simulate(fat_tree(leaves=3, spines=2))
    lab.opensm().sweep()
    saved = ["--paths", "--file", lab.save_snapshot("saved")]
    assert cables(lab.osmperf_json("links", "host[1-2]", *saved)) == {"host1 leaf1", "host2 leaf1"}
    assert cables(lab.osmperf_json("links", "host1,host5", *saved)) == {
        "host1 leaf1", "leaf1 spine1", "leaf1 spine2", "leaf3 spine1", "leaf3 spine2",
        "host5 leaf3"}


def test_what_cannot_be_answered_is_said(lab: Lab, recorder: Recorder,
                                         monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3")
    monkeypatch.setenv("OSMPERFMGR_HISTORY", str(recorder.file))
    (lab.directory / "notes.txt").write_text("not a database, but long enough to be one\n" * 9)
    for line, status, cause in [
        ("links --since 2025-10-26T02:30", 2, "is ambiguous"),
        ("ports --since 2025-03-30T02:30", 2, "the clocks go forward"),
        ("history host1 --since 1h --until 2h", 2, "--until is before --since"),
        ("links --since 3h --until 2h", 1, "nothing was recorded from"),
        ("congestion --until 2h", 1, "nothing was recorded at"),
        ("events --since 3h --until 2h --history history.db", 1, "nothing was recorded from"),
        ("links --since 1h", 0, "not recorded from"),
        ("links --since 1h --file state", 1, "give --history FILE"),
        ("links --history missing", 1, '"osmperf record" keeps the history'),
        ("links --history notes.txt", 1, "not a history"),
        ("history host9", 1, "host9"),
        ("record --history notes.txt", 1, "not a history"),
        ("record --history missing/history.db", 1, "No such file or directory"),
        ("record", 1, 'another "osmperf record" is writing it'),
        ("record --keep 30", 2, "with its unit"),
        ("record --max-size 500", 2, "from 1M up"),
    ]:
        result = lab.osmperf(*line.split(), check=False)
        assert result.returncode == status and cause in result.stderr, line
