# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""The control socket."""

import grp
import os
import pwd
import shutil
import socket
import stat
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import pytest

from tests.support.harness import Lab, OpenSM, fat_tree, wait_for
from tests.support.harness.fabric import fat_tree_of

from .support import MASTER, await_poller, reload, saved, symbol_errors, with_nvidia

as_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can act as another user")

CLIENT = """
import socket, sys
client = socket.socket(socket.AF_UNIX)
try:
    client.connect(sys.argv[1])
    client.sendall(sys.argv[2].encode() + b"\\n")
    print(client.makefile("rb").readline().decode(), end="")
except (PermissionError, ConnectionError) as error:
    print(type(error).__name__)
"""


def as_nobody(sm: OpenSM, command: str, group: int, others: list[int]) -> str:
    """The first line of the reply."""
    sm.sim.directory.chmod(0o755)
    return subprocess.check_output(["/usr/bin/python3", "-c", CLIENT, sm.socket, command], cwd="/",
                                   user=pwd.getpwnam("nobody").pw_uid, group=group,
                                   extra_groups=others, text=True)


def test_it_works_with_no_console_and_while_disabled(lab: Lab) -> None:
    lab.sim.set("leaf1", 3, symbol_err_cnt=7)
    sm = lab.opensm(console="off", options={"perfmgr": False})
    assert sm.status()["state"] == "Disabled"
    assert sm.request("snapshot").startswith(b"OK\n")
    assert sm.request("enable") == b"OK\n"
    assert symbol_errors(sm) == 7
    sm.stop()
    assert not sm.socket.exists()


def test_it_answers_as_the_console_does(sm: OpenSM) -> None:
    assert sm.request("pc leaf1").decode() == "OK\n" + sm.perfmgr("pc leaf1")
    assert sm.request("pc nobody").decode() == sm.perfmgr("pc nobody").replace("Error:", "ERROR")
    assert sm.perfmgr("snapshot").startswith("Error: ")


def test_a_snapshot_is_a_state_file(lab: Lab, sm: OpenSM) -> None:
    lab.sim.set("leaf1", 3, symbol_err_cnt=60000)
    sm.sweep()
    snapshot = sm.request("snapshot").removeprefix(b"OK\n")
    sm.stop()
    sm.state_file.write_bytes(snapshot)
    sm.start()
    assert symbol_errors(sm) == 60000


def test_a_snapshot_of_ports_is_a_whole_one(lab: Lab, sm: OpenSM) -> None:
    lab.sim.set("leaf1", 3, symbol_err_cnt=65535)
    sm.sweep()
    ports = lab.directory / "ports"
    ports.write_bytes(sm.request("snapshot ports").removeprefix(b"OK\n"))
    whole = lab.save_snapshot("whole")

    def timeless(file: Path, command: str) -> list[dict[str, object]]:
        return [{key: value for key, value in record.items() if not key.endswith("age_ms")}
                for record in lab.osmperf_json("--file", file, command)]

    for command in ("ports", "links"):
        assert timeless(ports, command) == timeless(whole, command)
    assert timeless(ports, "status")[0]["lower_bounds"] == 1


def test_a_manager_that_was_never_enabled_has_a_snapshot_of_ports(lab: Lab) -> None:
    sm = lab.opensm(console="off", options={"perfmgr": False})
    ports = lab.directory / "ports"
    ports.write_bytes(sm.request("snapshot ports").removeprefix(b"OK\n"))
    [status] = lab.osmperf_json("--file", ports, "status")
    assert not status["enabled"] and status["time_ms"] and status["sweep_time_ms"]


def test_only_the_owner_has_access_by_default(lab: Lab) -> None:
    sm = lab.opensm(console="off", wrapper=["sh", "-c", 'umask 0; exec "$@"', "sh"])
    assert stat.S_IMODE(sm.socket.stat().st_mode) == 0o600
    assert not sm.run_directory.stat().st_mode & 0o022


@as_root
def test_the_group_may_read_and_may_change_nothing(lab: Lab) -> None:
    group, other = grp.getgrnam("daemon").gr_gid, grp.getgrnam("nogroup").gr_gid
    sm = lab.opensm(console="off", settings={"control_group": "daemon"},
                    wrapper=["sh", "-c", 'umask 077; exec "$@"', "sh"])
    sm.sweep()
    for command in ("status", "pc", "pe", "links", "snapshot", "dump_redir", "silence"):
        assert as_nobody(sm, command, other, [group]) == "OK\n"
    for command in ("enable", "disable", "sweep", "sweep_time 1", "clear_counters", "dump_counters",
                    "reload", "clear_inactive", "clear_redir", "set_rm_nodes", "clear_query_cpi",
                    "clear host1", "silence host1 --for 1h", "unsilence host1",
                    "read_registers host1"):
        assert as_nobody(sm, command, group, []).startswith("ERROR ")
    assert (sm.status()["state"], sm.status()["sweep time"]) == ("Enabled", "3600s")
    assert as_nobody(sm, "status", other, []) == "PermissionError\n"


@as_root
def test_the_group_gets_the_cable_data_that_the_manager_has_read(lab: Lab) -> None:
    sm, nvidia = with_nvidia(lab, control_group="daemon")
    reload(sm, control_group="daemon", vendor_queries="always")
    sm.sweep()
    await_poller(sm)
    asked = len(nvidia.requests)
    lab.directory.chmod(0o755)
    result = subprocess.run(
        [shutil.copy(lab.build.osmperf, lab.directory), "--socket", sm.socket, "cable", "host2"],
        cwd="/", user="nobody", group="daemon", capture_output=True, text=True)
    assert "MMA4Z00-NS" in result.stdout and "no device was asked" in result.stdout + result.stderr
    assert len(nvidia.requests) == asked


def test_reload_grants_and_withdraws_the_groups_access(lab: Lab) -> None:
    sm = lab.opensm(console="off")
    reload(sm, control_group=os.getegid())
    assert stat.S_IMODE(sm.socket.stat().st_mode) == 0o660
    reload(sm)
    assert stat.S_IMODE(sm.socket.stat().st_mode) == 0o600


def test_reload_refuses_an_unknown_group_and_changes_nothing(lab: Lab) -> None:
    sm = lab.opensm(console="off")
    reload(sm, control_group=os.getegid())
    sm.write_settings({"control_group": "no-such-group", "perfmgr_sweep_time_s": 77})
    answer = sm.perfmgr("reload")
    assert answer.startswith("Error: ") and "no-such-group" in answer
    assert sm.status()["sweep time"] == "3600s"
    assert stat.S_IMODE(sm.socket.stat().st_mode) == 0o660


def test_an_unknown_group_leaves_it_to_the_owner(lab: Lab) -> None:
    sm = lab.opensm(console="off", settings={"control_group": "no-such-group"})
    sm.wait_log("osmperfmgr: .*no-such-group")
    assert stat.S_IMODE(sm.socket.stat().st_mode) == 0o600


def test_control_socket_off_makes_no_socket(lab: Lab) -> None:
    sm = lab.opensm(settings={"control_socket": "off"})
    sm.sweep()
    assert not sm.run_directory.exists() and not (sm.directory / "off").exists()


def test_a_stale_socket_is_replaced(sm: OpenSM) -> None:
    sm.kill()
    assert sm.socket.exists() and not sm.is_listening()
    sm.start()
    wait_for(sm.is_listening, "the new socket")


def test_a_live_socket_is_not_replaced(lab: Lab) -> None:
    sm = lab.opensm(options={**MASTER, "perfmgr_sweep_time_s": 77})
    wait_for(sm.is_listening, "the first socket")
    second = lab.opensm(host="host3", settings={"control_socket": sm.socket})
    second.wait_log(f"osmperfmgr: .*{sm.socket}")
    assert symbol_errors(second) == 0
    second.stop()
    assert b": 77s\n" in sm.request("status")


@pytest.mark.parametrize("loss", ["deleted", "renamed", "folder deleted"])
def test_a_lost_socket_is_served_again_even_while_disabled(lab: Lab, loss: str) -> None:
    sm = lab.opensm(console="off", options={"perfmgr": False},
                    settings={"control_group": os.getegid()})
    for _ in range(2):
        if loss == "deleted":
            sm.socket.unlink()
        elif loss == "renamed":
            sm.socket.rename(lab.directory / "elsewhere")
        else:
            shutil.rmtree(sm.run_directory)
        wait_for(sm.is_listening, "the new socket")
        assert "problem" not in sm.status()
        assert stat.S_IMODE(sm.socket.stat().st_mode) == 0o660


@pytest.mark.parametrize("then", ["unlink", "reload", "sweep wait"])
def test_a_socket_that_was_in_use_is_served_once_it_is_free(lab: Lab, then: str) -> None:
    sm = lab.prepare()
    sm.run_directory.mkdir()
    with socket.socket(socket.AF_UNIX) as other:
        other.bind(str(sm.socket))
        other.listen()
        sm.start()
        sm.sweep()
        assert "in use by another process" in sm.status()["problem"]
    if then == "unlink":  # as at a clean exit; a kill leaves the file
        sm.socket.unlink()
    else:
        sm.do(then)
    wait_for(lambda: "problem" not in sm.status(), "the problem to end")
    assert sm.request("status").startswith(b"OK\n")


def test_a_socket_that_took_the_place_of_ours_is_reported_and_left(lab: Lab, sm: OpenSM) -> None:
    with socket.socket(socket.AF_UNIX) as other:
        other.bind(str(lab.directory / "other"))
        other.listen()
        (lab.directory / "other").rename(sm.socket)
        wait_for(lambda: "in use by another process" in sm.status().text, "the problem")
        sm.stop()
        assert sm.is_listening()


def test_a_file_that_is_no_socket_is_not_replaced(lab: Lab) -> None:
    file = lab.directory / "precious"
    file.write_text("precious")
    sm = lab.opensm(settings={"control_socket": file})
    sm.wait_log(f"osmperfmgr: .*{file}")
    sm.stop()
    assert file.read_text() == "precious"


def test_a_path_that_is_too_long(lab: Lab) -> None:
    sm = lab.opensm(settings={"control_socket": lab.directory / ("x" * 120)})
    sm.wait_log("osmperfmgr: .*long")
    assert symbol_errors(sm) == 0
    assert not list(lab.directory.glob("x*"))


def test_slow_clients_delay_nobody(lab: Lab) -> None:
    lab.simulate(fat_tree(leaves=10, hosts=20))
    sm = lab.opensm(console="off")
    sm.sweep()
    with ExitStack() as stack:
        mute, halting, deaf = (stack.enter_context(sm.dial()) for _ in range(3))
        halting.sendall(b"sta")
        deaf.sendall(b"pc\n")  # more than the socket holds
        assert deaf.recv(3) == b"OK\n"
        lab.sim.set("leaf1", 3, symbol_err_cnt=7)
        assert symbol_errors(sm) == 7
        halting.sendall(b"tus\n")
        assert halting.recv(3) == b"OK\n"
        sm.stop()
        assert mute.recv(3) in (b"", b"ERR")


def test_a_crowd_of_idle_clients_does_not_lock_the_owner_out(sm: OpenSM) -> None:
    with ExitStack() as stack:
        for _ in range(400):
            stack.enter_context(sm.dial())
        assert sm.request("status").startswith(b"OK\n")


def test_rude_clients_hold_nobody_up(lab: Lab) -> None:
    sm = lab.opensm(console="off")  # with which opensm does not ignore SIGPIPE
    sm.sweep()
    for request in (b"", b"pc\n", b"snapshot\n", b"sweep wait\n", b"\0\xff\n", b"status") * 10:
        with sm.dial() as client:
            client.sendall(request)
    for line in ("frobnicate", "\udcff\udcfe", "snapshot x", "pc %s%n"):
        assert sm.request(line).startswith(b"ERROR ")
    assert symbol_errors(sm) == 0


def test_a_request_past_the_limit_is_refused(sm: OpenSM) -> None:
    with sm.dial() as client, client.makefile("rb") as reply:
        client.sendall(b"x" * 5000)
        line = reply.readline()
    assert line.startswith(b"ERROR ") and b"long" in line


CROWD = """
import socket, sys
clients = [socket.socket(socket.AF_UNIX) for _ in range(150)]
for client in clients:
    client.connect(sys.argv[1])
    try:
        client.sendall(sys.argv[2].encode() + b"\\n")
    except ConnectionError:
        pass
print("sent", flush=True)
sys.stdin.read()
"""


@as_root
@pytest.mark.parametrize("line", ["pc", "pc " + "[[:" * 1360], ids=["unread", "costly"])
def test_no_crowd_of_readers_keeps_root_waiting_or_the_state_unsaved(lab: Lab, line: str) -> None:
    lab.simulate(fat_tree(leaves=10, hosts=20))
    sm = lab.opensm(console="off", settings={"control_group": "daemon"})
    sm.sweep()
    sm.sim.directory.chmod(0o755)
    with subprocess.Popen(["/usr/bin/python3", "-c", CROWD, sm.socket, line], cwd="/",
                          user="nobody", group="daemon", stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE) as crowd:
        assert crowd.stdout and crowd.stdout.readline() == b"sent\n"
        lab.sim.set("leaf1", 3, symbol_err_cnt=7)
        assert symbol_errors(sm) == 7
        sm.stop()
    assert saved(lab, sm.state_file) == 7


@as_root
def test_readers_that_take_nothing_give_way_to_one_that_does(lab: Lab) -> None:
    lab.simulate(fat_tree(leaves=10, hosts=20))
    sm = lab.opensm(console="off", settings={"control_group": "daemon"})
    sm.sweep()
    sm.sim.directory.chmod(0o755)
    with subprocess.Popen(["/usr/bin/python3", "-c", CROWD.replace("150", "2"), sm.socket, "pc"],
                          cwd="/", user="nobody", group="daemon", stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE) as crowd:
        assert crowd.stdout and crowd.stdout.readline() == b"sent\n"
        assert as_nobody(sm, "status", grp.getgrnam("daemon").gr_gid, []) == "OK\n"


@pytest.mark.unsanitized
def test_checks_that_come_at_once_are_all_answered_and_leave_no_memory(lab: Lab) -> None:
    lab.simulate(fat_tree_of(12000))
    sm = lab.opensm(console="off")
    sm.sweep()

    def kilobytes() -> int:
        status = Path(f"/proc/{sm.pid}/status").read_text()
        return int(status.partition("RssAnon:")[2].split()[0])

    before = kilobytes()
    with ThreadPoolExecutor(64) as pool:
        verdicts = list(pool.map(lambda _: lab.osmperf("check", check=False).stdout, range(256)))
        list(pool.map(sm.request, ["pe"] * 32))
    assert {verdict.split()[0] for verdict in verdicts} == {"OK"}
    wait_for(lambda: kilobytes() - before < 4096, "opensm to give the memory back")


@as_root
def test_only_whom_the_socket_admits_may_read_the_state_and_the_journal(lab: Lab) -> None:
    sm = lab.opensm(console="off", wrapper=["sh", "-c", 'umask 0; exec "$@"', "sh"])
    sm.sweep()
    files = [sm.state_file, sm.state_file.with_suffix(".events")]

    def wait_for_access(mode: int, group: int | None = None) -> None:
        wait_for(lambda: all(file.exists() and stat.S_IMODE(file.stat().st_mode) == mode
                             and group in (None, file.stat().st_gid) for file in files), oct(mode))

    wait_for_access(0o600)
    reload(sm, control_group="daemon")
    wait_for_access(0o640, grp.getgrnam("daemon").gr_gid)
    reload(sm)
    wait_for_access(0o600)
    sm.stop()
    for file in files:
        file.chmod(0o644)  # as an earlier release left them
    sm.start()
    wait_for_access(0o600)
    sm.dump()
    assert stat.S_IMODE(sm.dump_file.stat().st_mode) == 0o666
