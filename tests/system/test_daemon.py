# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""osmperfd, beside a master that has no plugin."""

import re
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from tests.support.harness import Build, Daemon, Lab, OpenSM, holds_for, wait_for

from .disk import Disk
from .support import (MASTER, count_and_clear, plain_master, reload, saved, symbol_errors, threads,
                      wait_figure)
from .tap import tap_library


@pytest.fixture
def daemon(lab: Lab) -> Daemon:
    plain_master(lab)
    daemon = lab.daemon(preload=[tap_library(lab)])
    daemon.sweep()
    return daemon


def umad_calls(daemon: Daemon) -> list[str]:
    lines = (daemon.directory / "tap.log").read_text().splitlines()
    return [line.split()[1] for line in lines if line.startswith("osmperfd ")]


def run(lab: Lab, *arguments: object) -> tuple[int, str]:
    result = subprocess.run([lab.build.osmperfd, *map(str, arguments)], env=lab.environment(),
                            capture_output=True, text=True)
    return result.returncode, result.stdout + result.stderr


def test_the_client_gets_the_plugins_answers(lab: Lab) -> None:
    master = lab.opensm(options=MASTER, settings={"hardware_clears": "never"})
    daemon = lab.daemon()
    for manager in (master, daemon):
        manager.sweep()
    lab.sim.set("leaf1", 3, symbol_err_cnt=500)

    def answers(manager: OpenSM) -> list[object]:
        manager.sweep()
        keys = ("name", "guid", "port", "lid", "peer_name", "width", "speed", "symbol_err_cnt")
        check = lab.osmperf("--socket", manager.socket, "check", check=False)
        [status] = lab.osmperf_json("--socket", manager.socket, "status")
        events = [(event["event"], event["alert"], event["name"])
                  for event in lab.osmperf_json("--socket", manager.socket, "events")
                  if event["name"]]
        assert ("alert_raised", "symbol_err_cnt", "leaf1") in events
        return [[[port[key] for key in keys] for port in manager.ports()], list(status),
                events, check.returncode,
                re.findall("^# TYPE .*", manager.dump("prometheus"), re.M)]

    assert answers(daemon) == answers(master)
    assert lab.osmperf("--socket", daemon.socket, "check", check=False).returncode
    daemon.wait_log("alert raised: .*leaf1")


def test_it_has_nothing_of_opensm_and_is_no_sm(lab: Lab, daemon: Daemon) -> None:
    assert not re.search("libopensm|libosm[cvp]", Path(f"/proc/{daemon.pid}/maps").read_text())
    assert "IsSM\n" in lab.sim.run("smpquery", "portinfo", lab.sim.lid("host1"), 1)
    assert "IsSM\n" not in lab.sim.run("smpquery", "portinfo", lab.sim.lid("host3"), 1)


def test_it_clears_only_when_told_to_always(lab: Lab, daemon: Daemon) -> None:
    lab.sim.set("leaf1", 3, symbol_err_cnt=60000)
    assert symbol_errors(daemon) == 60000
    reload(daemon, hardware_clears="master")
    assert symbol_errors(daemon) == 60000
    assert "set" not in umad_calls(daemon)
    reload(daemon, hardware_clears="always")
    count_and_clear(daemon)


def test_counter_stuck_says_how_to_allow_clears(lab: Lab, daemon: Daemon) -> None:
    reload(daemon, hardware_clears="never")
    lab.sim.set("leaf1", 3, symbol_err_cnt=65535)
    for _ in range(2):  # the master has one sweep's time in which to clear it
        daemon.sweep()
    daemon.wait_log('alert raised: counter_stuck .* set "hardware_clears always"')
    reload(daemon, hardware_clears="always")
    wait_for(lambda: daemon.swept() and daemon.log_lines("alert cleared: counter_stuck"), "its end")


def test_it_binds_only_while_enabled(lab: Lab) -> None:
    plain_master(lab)
    daemon = lab.daemon(settings={"perfmgr": False}, preload=[tap_library(lab)])
    assert daemon.status()["state"] == "Disabled"
    assert not (daemon.directory / "tap.log").exists() and not daemon.state_file.exists()
    lab.osmperf("enable")
    daemon.sweep()
    lab.osmperf("disable")
    calls = umad_calls(daemon)
    assert (calls[0], calls[-1], calls.count("open")) == ("open", "close", 1)
    wait_for(lambda: set(threads(daemon).values()) == {"osmperf-control", "osmperfd"},
             "the other threads to end")


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_it_saves_and_exits_with_0(lab: Lab, daemon: Daemon, number: int) -> None:
    lab.sim.set("leaf1", 3, symbol_err_cnt=7)
    daemon.sweep()
    daemon.send_signal(number)
    wait_for(lambda: daemon.process and daemon.process.poll() == 0, "its exit")
    daemon.stop()
    assert saved(lab, daemon.state_file) == 7 and not daemon.socket.exists()
    lab.sim.set("leaf1", 3, symbol_err_cnt=2)
    daemon.start()
    assert symbol_errors(daemon) == 9


def test_it_outwaits_a_slow_disk_at_exit(lab: Lab) -> None:
    plain_master(lab)
    disk = Disk(lab)
    daemon = lab.daemon(settings={"state_file": disk.folder / "state"}, preload=[disk.library])
    lab.sim.set("leaf1", 3, symbol_err_cnt=7)
    daemon.sweep()
    disk.spoil("slow")
    daemon.send_signal(signal.SIGTERM)
    assert holds_for(lambda: daemon.process and daemon.process.poll() is None, 3)
    disk.mend()
    assert daemon.process and daemon.process.wait(60) == 0
    assert saved(lab, disk.folder / "state") == 7


def test_sighup_reloads_all_or_nothing(daemon: Daemon) -> None:
    daemon.write_settings({"mad_retries": 1, "no_such_key": 1})
    daemon.send_signal(signal.SIGHUP)
    daemon.wait_log('reload: .*:4: unknown key "no_such_key"; nothing was changed')
    daemon.write_settings({"mad_retries": 1})
    daemon.send_signal(signal.SIGHUP)
    daemon.wait_log("reload: mad_retries: 3 -> 1")


@pytest.mark.parametrize("by_reload", [False, True])
def test_it_inherits_though_it_never_clears(lab: Lab, sm: OpenSM, by_reload: bool) -> None:
    count_and_clear(sm)
    sm.do("disable")
    lab.sim.set("leaf1", 3, symbol_err_cnt=5)
    daemon = lab.daemon(settings={} if by_reload else {"inherit_state_file": sm.state_file})
    if by_reload:
        assert symbol_errors(daemon) == 5
        reload(daemon, inherit_state_file=sm.state_file)
    assert symbol_errors(daemon) == 60005
    daemon.restart()
    assert symbol_errors(daemon) == 60005
    assert daemon.port("leaf1", 3)["lower_bound"] == []
    assert daemon.status().number("clears sent") == 0


def test_the_node_name_map_is_followed(lab: Lab) -> None:
    plain_master(lab)
    names, guid = lab.directory / "names", lab.sim.fabric["leaf1"].guid
    names.write_text(f'{guid:#x} "rack 1"\nleaf2\n')
    daemon = lab.daemon(settings={"node_name_map_name": names, "discovery_interval": "1h"})
    assert "rack 1" in daemon.swept().names
    assert f'{names}:2: "leaf2" is not a GUID' in daemon.status().text

    names.write_text(f'{guid:#x} "rack 2"\n0x1 "open\n')
    assert f"{names}:2: the quote is not closed; nothing was changed" in daemon.perfmgr("reload")
    names.write_text(f'{guid:#x} "rack 1"\n')
    assert daemon.do("reload") == "nothing changed\n"
    names.write_text(f'{guid:#x} "rack 3"\n')
    assert daemon.do("reload").startswith("node names: changed")
    wait_for(lambda: "rack 3" in daemon.counters().names, "the new name")
    reload(daemon)
    wait_for(lambda: "leaf1" in daemon.counters().names, "the node's own name")


@pytest.mark.parametrize("description", ["n" * 64, "größe-節点", "a\x1b[2Jb\tc\x7f"],
                         ids=["longest", "utf8", "controls"])
def test_a_node_has_the_name_that_opensm_gives_it(lab: Lab, description: str) -> None:
    master = lab.prepare(options=MASTER, preload=[tap_library(lab)])
    daemon = lab.prepare_daemon(preload=[tap_library(lab)])
    names = []
    for manager in (master, daemon):
        (manager.directory / "rename").write_text(f"host2\n{description}")
        manager.start()
        manager.sweep()
        names.append(manager.port("leaf1", 2)["peer_name"])
    assert names[0] == names[1] != "host2"


def test_it_keeps_to_its_port_when_adapters_are_renamed(lab: Lab) -> None:
    """The old name may by then be that of an adapter on another subnet."""
    plain_master(lab)
    daemon = lab.daemon(settings={"device": "mlx5_0:1"},
                        preload=[lab.build.preload("renamed")])
    daemon.sweep()
    assert daemon.log_lines("bound to ibsim0 port 1")


def test_the_device_is_chosen_at_the_start(lab: Lab) -> None:
    plain_master(lab)
    daemon = lab.daemon(settings={"device": "ibsim0:1"})
    assert reload(daemon, device="mlx5_9") == (
        'device: "ibsim0:1" -> "mlx5_9" (at the next start)\n')
    assert symbol_errors(daemon) == 0
    daemon.stop()
    daemon.setup["wait"] = False
    daemon.start()
    assert daemon.process and daemon.process.wait() == 1
    assert daemon.log_lines('osmperfd: device "mlx5_9" is no InfiniBand port of this host')
    daemon.kill()


def test_bad_arguments_are_refused_by_name(lab: Lab) -> None:
    missing = lab.directory / "missing"
    assert run(lab, "--conf_file", missing) == (
        1, f"osmperfd: {missing}: No such file or directory\n")
    for arguments in (["--m_key", "1"], ["file"], ["--conf_file"]):
        status, text = run(lab, *arguments)
        assert status == 2 and "usage: osmperfd" in text
    assert run(lab, "--help")[0] == 0
    assert run(lab, "--version")[1].split()[1] == lab.osmperf("--version").stdout.split()[1]


def test_in_a_moved_prefix_and_through_an_upgrade(lab: Lab) -> None:
    plain_master(lab)
    prefix = shutil.copytree(lab.build.prefix, lab.directory / "prefix", symlinks=True)
    lab.build = Build(lab.build.directory, prefix)
    daemon = lab.daemon(settings={"discovery_interval": "100ms"})
    daemon.sweep()
    program = lab.build.discovery_program
    away = program.rename(prefix / "away")
    daemon.wait_log(f"{program} is missing; if an upgrade has moved it, restart osmperfd")
    away.rename(program)
    wait_figure(daemon, "discoveries")
