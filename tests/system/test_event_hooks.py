# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""Following the events: hooks and the cursor file."""

import json
import signal
import subprocess
from pathlib import Path

from tests.support.harness import Lab, OpenSM, wait_for

from .follower import Follower, spoil
from .tap import tap_library
from .test_events import SAMPLE

SAY = 'echo "$OSMPERF_EVENT $OSMPERF_NAME"'


def has_ended(pid_file: Path) -> bool:
    try:
        return Path(f"/proc/{int(pid_file.read_text())}/stat").read_text().split()[2] == "Z"
    except (FileNotFoundError, ProcessLookupError):
        return True


def test_a_hook_gets_each_json_key_as_a_variable(lab: Lab) -> None:
    span = ["events", "--file", SAMPLE, "--until", "@1798160400"]
    [event] = lab.osmperf_json(*span)
    variables = lab.osmperf(*span, "--exec", "env | grep ^OSMPERF_").stdout.splitlines()
    assert sorted(variables) == sorted(
        f"OSMPERF_{key.upper()}={value if isinstance(value, str) else json.dumps(value)}"
        for key, value in event.items())
    assert lab.osmperf("events", "--file", SAMPLE, "--since", "@1798164060", "--exec",
                       'set -u; echo "[$OSMPERF_NAME][$OSMPERF_PORT]"').stdout == "[][]\n"


def test_a_nodes_name_stays_text(lab: Lab) -> None:
    name = "$(touch a) `touch b`;touch c '\";touch d\\"
    sm = lab.prepare(preload=[tap_library(lab)])
    (sm.directory / "rename").write_text(f"host2\n{name}")
    sm.start()
    sm.sweep()
    spoil(sm, "host2")
    hook = 'printf "%s\\n" "$OSMPERF_NAME"; : $OSMPERF_NAME $OSMPERF_DESCRIPTION'
    assert lab.osmperf("events", "--exec", hook).stdout == f"{name}\n"
    assert not list(lab.directory.glob("[a-d]"))


def test_following_prints_an_object_a_line(lab: Lab, sm: OpenSM) -> None:
    spoil(sm, "host2")
    with Follower(lab, "--format", "json") as follower:
        spoil(sm, "host3")
        assert [json.loads(line) for line in follower.lines(2)] == lab.osmperf_json("events")


def test_no_event_is_missed_or_repeated_across_restarts(lab: Lab, sm: OpenSM) -> None:
    spoil(sm, "host1")  # before the first follower, and so none of its business
    wait_for(lambda: not lab.osmperf_json("events", "--since", "1ms"), "that to be in the past")
    with Follower(lab, "--exec", SAY) as follower:
        spoil(sm, "host2")
        follower.lines(1)
        sm.stop()
        follower.complains("; waiting")
        sm.start()
        sm.sweep()
        spoil(sm, "host3")
        follower.lines(2)
    spoil(sm, "host4")
    sm.stop()
    with Follower(lab, "--exec", SAY) as follower:
        sm.start()
        sm.sweep()
        spoil(sm, "spine1")
        assert follower.lines(4) == [f"alert_raised {name}"
                                     for name in ("host2", "host3", "host4", "spine1")]


def test_a_hook_that_fails_or_hangs_holds_up_nothing(lab: Lab, sm: OpenSM) -> None:
    hook = f"""case $OSMPERF_NAME in
        host2) exit 3;;
        host3) trap '' TERM; sleep 600 & echo $! >pid; wait;;
        esac; {SAY}"""
    with Follower(lab, "--exec", hook, "--exec-timeout", "2s") as follower:
        for host in "host2", "host3", "host4":
            spoil(sm, host)
        assert follower.lines(1) == ["alert_raised host4"]
        follower.complains('failed with status 3: alert_raised symbol_err_cnt : 120 in 1h')
        follower.complains("did not finish within 2s")
        wait_for(lambda: has_ended(lab.directory / "pid"), "the hook's own child to end")
    assert lab.osmperf_json("events", "--cursor-file", "cursor") == []
    assert lab.osmperf("events", "--exec", "false", check=False).returncode == 1


def test_a_hook_that_exits_75_runs_again_and_in_order(lab: Lab, sm: OpenSM) -> None:
    hook = f"[ -e ready ] || [ $OSMPERF_NAME != host2 ] || exit 75; {SAY}"
    with Follower(lab, "--exec", hook) as follower:
        spoil(sm, "host2")
        spoil(sm, "host3")
        follower.complains("asks to be run again")
    result = lab.osmperf("events", "--cursor-file", "cursor", "--exec", hook, "--exec-timeout",
                         "1s", check=False)
    assert result.returncode == 1 and "giving up" in result.stderr
    with Follower(lab, "--exec", hook) as follower:
        wait_for(lambda: follower.errors.read_text().count("run again") == 2, "another try")
        (lab.directory / "ready").touch()
        assert follower.lines(2) == ["alert_raised host2", "alert_raised host3"]


def test_a_script_that_asks_for_batches_reads_them(lab: Lab) -> None:
    (script := lab.directory / "hook").write_text("#!/bin/sh\n# osmperf: batch\necho run; cat\n")
    script.chmod(0o755)
    run, *lines = lab.osmperf("events", "--file", SAMPLE, "--exec", script).stdout.splitlines()
    events = lab.osmperf_json("events", "--file", SAMPLE)
    rows = [dict(pair.split("=", 1) for pair in line.split("\t")[1:]) for line in lines]
    assert run == "run" and list(rows[0]) == list(events[0])
    assert [row["description"] for row in rows] == [event["description"] for event in events]


def test_a_hook_that_was_cut_short_runs_again(lab: Lab, sm: OpenSM) -> None:
    for runs, number in enumerate((signal.SIGKILL, signal.SIGTERM), 1):
        with Follower(lab, "--exec", f"echo $$ >pid; {SAY}; exec sleep 600") as follower:
            spoil(sm, "host2")
            assert follower.lines(runs) == ["alert_raised host2"] * runs
            follower.end(number)
            wait_for(lambda: has_ended(lab.directory / "pid"), "the hook to end")
    assert len(lab.osmperf_json("events", "--cursor-file", "cursor")) == 1


def test_a_cursor_as_stored_is_resumed(lab: Lab) -> None:
    (lab.directory / "cursor").write_text("osmperf-cursor 1798000000000002 1798160460000\n")
    rows = lab.osmperf_json("events", "--file", SAMPLE, "--cursor-file", "cursor")
    assert rows[0]["seq"] == 1798000000000003


def test_two_followers_cannot_share_a_cursor(lab: Lab, sm: OpenSM) -> None:
    with Follower(lab):
        result = lab.osmperf("events", "--cursor-file", "cursor", check=False)
    assert result.returncode == 1 and "another process is using it" in result.stderr


def test_a_file_that_is_no_cursor_is_left_alone(lab: Lab) -> None:
    (notes := lab.directory / "notes").write_text("mine\n")
    result = lab.osmperf("events", "--file", SAMPLE, "--cursor-file", notes, check=False)
    assert "is not a cursor" in result.stderr and notes.read_text() == "mine\n"


def test_the_cursor_passes_no_event_that_could_not_be_printed(lab: Lab) -> None:
    arguments = ["events", "--file", str(SAMPLE), "--cursor-file", str(lab.directory / "cursor")]
    with open("/dev/full", "w") as full:
        assert subprocess.run([lab.build.osmperf, *arguments], env=lab.environment(), stdout=full,
                              stderr=subprocess.DEVNULL).returncode == 1
    assert len(lab.osmperf_json(*arguments)) == 6
    assert lab.osmperf_json(*arguments) == []
