# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""The plugin in front of opensm's console."""

import os
import re
import socket
import struct
import subprocess

import pytest

from tests.support.harness import Console, Lab, OpenSM, Status, fat_tree, holds_for, wait_for

from .support import symbol_errors

both_consoles = pytest.mark.parametrize("console", ["loopback", "local"])

QUESTION = b"OpenSM Console connection already in use\n   kill other session (y/n)? "
STOCK_COMMANDS = ["enable", "disable", "sweep", "sweep_time", "clear_counters", "dump_counters",
                  "print_counters", "pc", "print_errors", "pe", "set_rm_nodes", "clear_rm_nodes",
                  "clear_inactive", "set_query_cpi", "clear_query_cpi", "dump_redir", "clear_redir"]


def is_ours(answer: str) -> bool:
    return "bound" in Status(answer)


def cpu_ticks(sm: OpenSM) -> int:
    with open(f"/proc/{sm.pid}/stat") as stat:
        return sum(map(int, stat.read().rsplit(")", 1)[1].split()[11:13]))


def is_idle(sm: OpenSM) -> bool:
    before = cpu_ticks(sm)
    return holds_for(lambda: cpu_ticks(sm) - before < 10, 1.5)


@both_consoles
def test_both_names_reach_the_plugin(lab: Lab, console: str) -> None:
    lab.sim.set("leaf1", 3, symbol_err_cnt=7)
    sm = lab.opensm(console=console)
    for line in ("perfmgr", "pm", "  pm  ", "\tperfmgr\tstatus"):
        assert is_ours(sm.console.run(line))
    assert symbol_errors(sm) == 7


@both_consoles
def test_help_describes_ours(lab: Lab, console: str) -> None:
    sm = lab.opensm(console=console)
    text = sm.console.run("help perfmgr")
    assert sm.console.run("help pm") == text
    assert {*STOCK_COMMANDS, "reload", "links"} <= set(re.findall(r"\w+", text))


@both_consoles
def test_other_commands_answer_as_without_the_plugin(lab: Lab, console: str) -> None:
    commands = ["", "version", "help", "help status", "loglevel", "loglevel 0x03", "priority",
                "querylid 2", "resweep", "perfmgrx", "pmx enable", "nonsense"]

    def answers(plugin: bool) -> list[str]:
        sm = lab.opensm(plugin=plugin, console=console)
        found = [sm.console.run(command) for command in commands]
        sm.stop()
        return found

    assert answers(plugin=True) == answers(plugin=False)


def test_opensm_status_shows_the_plugins_state(sm: OpenSM) -> None:
    assert re.search(r"PerfMgr state/sweep state : Enabled/Sleeping", sm.console.run("status"))
    sm.do("disable")
    assert re.search(r"PerfMgr state/sweep state : Disabled/", sm.console.run("status"))


def test_status_has_our_figures(sm: OpenSM) -> None:
    status = sm.status()
    assert status["bound"] == "TRUE"
    assert status.number("ports") == 16
    assert status.number("failures") == 0
    for label in ("sweeps done", "MADs sent", "DB size"):
        assert status.number(label) > 0
    assert re.match(r"[\d.]+ ?[mu]?s$", status["last sweep took"])


def test_sweep_time_takes_large_values_and_units(sm: OpenSM) -> None:
    for typed, shown in (("65537", "65537s"), ("250ms", "250ms"), ("2m", "120s")):
        assert sm.perfmgr(f"sweep_time {typed}") == ""
        assert sm.status()["sweep time"] == shown


def test_refusals_say_why(sm: OpenSM) -> None:
    for command, cause in (
            ("sweep_time 0", "0"), ("sweep_time abc", "abc"), ("sweep_time -1", "-1"),
            ("sweep_time 5x", "5x"), ("sweep_time " + "9" * 30, "999"),
            ("sweep_time", "sweep_time"),
            ("dump_counters xml", "xml"), ("pc leaf1:99", "99"), ("pc nobody", "nobody"),
            ("frobnicate", "frobnicate"), ("disable now", "now"), ("sweep later", "later"),
            ("links sideways", "sideways"), ("dump_redir nobody", "nobody")):
        answer = sm.perfmgr(command)
        assert re.fullmatch(f"Error: .*{cause}.*\n", answer), (command, answer)
    assert (sm.status()["state"], sm.status()["sweep time"]) == ("Enabled", "3600s")
    assert not sm.dump_file.exists()


def test_sweep_while_disabled(sm: OpenSM) -> None:
    sm.do("disable")
    for command in ("sweep", "sweep wait"):
        assert re.fullmatch("Error: .*disabled.*\n", sm.perfmgr(command))


def test_every_command_answers_before_the_first_enable(lab: Lab) -> None:
    sm = lab.opensm(options={"perfmgr": False})
    for command in (*STOCK_COMMANDS[1:], "links", "reload", "pc leaf1", "dump_counters json"):
        assert "active TRUE" not in sm.perfmgr(command)
    assert sm.status().number("DB size") == 0


@both_consoles
def test_piped_commands_with_crlf(lab: Lab, console: str) -> None:
    sm = lab.opensm(console=console)
    sm.console.send("".join(f"pm sweep_time {n}\r\nversion\r\nperfmgr\r\n" for n in range(10, 60)))
    for n in range(10, 60):
        assert sm.console.answer() == ""
        assert sm.console.answer().startswith("OpenSM 3.")
        assert Status(sm.console.answer())["sweep time"] == f"{n}s"


def test_a_client_that_has_finished_sending_gets_its_answers(lab: Lab) -> None:
    sm = lab.opensm()
    for _ in range(20):
        with sm.connect() as client:
            assert client.connection
            client.send("perfmgr\nversion\npm")
            client.connection.shutdown(socket.SHUT_WR)
            text = client.reader.rest()
        assert (text.count("DB size"), text.count("OpenSM 3.")) == (2, 1)


@both_consoles
def test_a_line_in_pieces(lab: Lab, console: str) -> None:
    sm = lab.opensm(console=console)
    sm.console.send("version\nperf")
    sm.console.answer()
    sm.resweep()  # opensm's main thread, which takes the signal, is not held
    assert is_ours(sm.console.run("mgr"))


@both_consoles
def test_a_line_past_the_limit_is_refused(lab: Lab, console: str) -> None:
    sm = lab.opensm(console=console)
    assert re.fullmatch("Error: .*long.*\n", sm.console.run("perfmgr pc " + "x" * 1_000_000))
    assert is_ours(sm.console.run("perfmgr"))


def test_stray_bytes_do_not_reach_the_built_in(sm: OpenSM) -> None:
    for line in ("\v\fperfmgr", "perfmgr\0 x", "perfmgr\rstatus", "\udcff\udcfb\x01", "\0pm"):
        answer = sm.console.run(line)
        assert is_ours(answer) or "Performance Manager status" not in answer, line


def test_a_client_that_connects_as_the_console_opens(lab: Lab) -> None:
    sm = lab.prepare(wait=False)
    for _ in range(5):
        sm.start()
        with sm.connect() as client:
            client.send("perfmgr\n")
            client.answer()
            assert is_ours(client.answer())
        sm.stop()


def test_quit_ends_the_session_and_not_the_console(sm: OpenSM) -> None:
    sm.console.send("quit\nperfmgr disable\n")
    assert sm.console.reader.rest() == ""
    sm.hang_up()
    assert sm.status()["state"] == "Enabled"


def test_a_client_that_resets_its_connection(sm: OpenSM) -> None:
    for _ in range(10):
        connection = sm.console.connection
        assert connection
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        sm.console.send("perfmgr pc\n" * 20)
        sm.hang_up()
    assert is_ours(sm.perfmgr())


def second_client(sm: OpenSM) -> Console:
    client = sm.connect()
    assert client.reader.until(QUESTION) == ""
    return client


def test_a_second_client_may_leave_the_first_alone(sm: OpenSM) -> None:
    with second_client(sm) as second:
        second.send("n\n")
        assert second.reader.rest() == ""
    assert is_ours(sm.perfmgr())
    sm.wait_log("Console connection aborted: .* already in use")


def test_a_second_client_may_take_over(sm: OpenSM) -> None:
    with second_client(sm) as second:
        assert second.run("y") == ""
        assert is_ours(second.run("perfmgr"))
        assert sm.console.reader.rest() == ""


def test_an_unanswered_question_holds_nothing_up(sm: OpenSM) -> None:
    with second_client(sm):
        assert is_ours(sm.perfmgr())
        sm.stop()


def test_hosts_deny_and_hosts_allow(lab: Lab) -> None:
    sm = lab.opensm(preload=[lab.build.preload("hosts")])
    assert is_ours(sm.perfmgr())
    (sm.directory / "hosts.deny").write_text("opensm: ALL\n")
    with sm.connect() as denied:
        assert denied.reader.rest() == ""
    sm.wait_log(r"ERR 4B05: Console connection denied: .* \(127.0.0.1\)")
    assert is_ours(sm.perfmgr())

    sm.hang_up()
    (sm.directory / "hosts.allow").write_text("opensm: 127.0.0.1\n")
    assert is_ours(sm.perfmgr())


def test_only_an_admitted_caller_ends_a_stalled_session(lab: Lab) -> None:
    lab.simulate(fat_tree(leaves=10, hosts=20))
    sm = lab.opensm(preload=[lab.build.preload("hosts")])
    sm.sweep()
    whole, requests = sm.perfmgr("pc"), 100  # 30 MB, which no buffer holds
    (sm.directory / "hosts.deny").write_text("opensm: ALL\n")
    sm.console.send("perfmgr pc\n" * requests)
    assert sm.console.answer() == whole
    with sm.connect() as denied:
        assert denied.reader.rest() == ""
    assert all(sm.console.answer() == whole for _ in range(requests - 1))

    (sm.directory / "hosts.deny").unlink()
    sm.console.send("perfmgr pc\n" * requests)
    assert sm.console.answer() == whole
    with sm.connect() as admitted:
        admitted.send("y\n")  # in case it is asked before the stall is plain
        admitted.send("perfmgr\n")
        admitted.reader.until(b"DB size")


@both_consoles
def test_status_loop_takes_no_command_until_q(lab: Lab, console: str) -> None:
    sm = lab.opensm(console=console)
    sm.console.send("status loop\n")
    for _ in range(2):
        assert "OpenSM $" not in sm.console.reader.until(b"SM State")
    sm.console.send("perfmgr disable\n")  # opensm takes nothing but "q" now
    sm.console.run("q")
    assert sm.status()["state"] == "Enabled"


def test_status_loop_ends_with_its_client(sm: OpenSM) -> None:
    sm.console.send("status loop\n")
    sm.console.reader.until(b"quit loop")
    sm.hang_up()
    assert is_ours(sm.perfmgr())
    assert sm.console.run("version").startswith("OpenSM 3.")


def test_stdin_is_a_file(lab: Lab) -> None:
    (lab.directory / "commands").write_text("pm sweep_time 77\nversion\nperfmgr\n")
    with open(lab.directory / "commands", "rb") as commands:
        sm = lab.opensm(console="local", stdin=commands)
    wait_for(lambda: is_ours(sm.output_file.read_text()), "the last command's answer")
    assert Status(sm.output_file.read_text())["sweep time"] == "77s"
    assert is_idle(sm)


@pytest.mark.parametrize("stdin", ["null", "closed", "ended pipe"])
def test_stdin_has_nothing(lab: Lab, stdin: str) -> None:
    sm = lab.opensm(console="local",
                    stdin=subprocess.DEVNULL if stdin == "null" else subprocess.PIPE,
                    wrapper=["sh", "-c", 'exec "$@" <&-', "sh"] if stdin == "closed" else [])
    assert sm.process
    if sm.process.stdin:
        sm.process.stdin.close()
    wait_for(sm.is_listening, "the control socket")
    assert sm.request("sweep wait").startswith(b"OK\n")
    assert is_idle(sm)


def test_stdin_is_a_terminal(lab: Lab) -> None:
    keyboard, terminal = os.openpty()
    with open(keyboard, "wb", buffering=0) as keys, open(terminal, "rb") as stdin:
        sm = lab.opensm(console="local", stdin=stdin)
        keys.write(b"perfmgr\n")
        wait_for(lambda: is_ours(sm.output_file.read_text()), "the answer")
        sm.stop()


def test_a_local_console_whose_reader_has_gone(lab: Lab) -> None:
    sm = lab.opensm(console="local")
    sm.console.answers.close()
    sm.console.send("perfmgr sweep_time 77\nperfmgr pc\n")
    wait_for(lambda: sm.is_listening() and b": 77s" in sm.request("status"), "the command")
    assert sm.request("sweep wait").startswith(b"OK\n")
    sm.kill()  # opensm's own goodbye would raise SIGPIPE
