# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""When discovery runs, for how long, and with which window and M_Key: in osmperfd and a standby."""

import os
import signal
from pathlib import Path
from typing import Callable

import pytest

from tests.support.harness import Build, Lab, OpenSM, fat_tree, holds_for, wait_for

from .support import plain_master, reload, symbol_errors, wait_figure

Start = Callable[..., OpenSM]

KEY, NEXT_KEY = 0x5ec2e7a11, 0x5ec2e7b22
RARELY = {"discovery_interval": "1h"}


@pytest.fixture(params=["daemon", "plugin"])
def start(lab: Lab, request: pytest.FixtureRequest) -> Start:
    """Starts a master, and beside it a manager that has swept and discovers only for a reason."""
    def start(files: dict[str, str] = {}, **settings: object) -> OpenSM:
        plain_master(lab)
        prepare = lab.prepare_daemon if request.param == "daemon" else lab.prepare
        manager = prepare(host="host3", console="off", options={"sm_inactive": True},
                          settings={**RARELY, **settings},
                          preload=[lab.build.preload("smps")])
        for name, text in files.items():
            (manager.directory / name).write_text(text)
        manager.start()
        manager.sweep()
        return manager

    return start


def discoveries(manager: OpenSM) -> int:
    status = manager.status()
    return status.number("discoveries") + status.number("failed discoveries")


def wait_discoveries(manager: OpenSM, count: int) -> None:
    wait_for(lambda: discoveries(manager) >= count, f"{count} discoveries")


def test_sweeps_leave_by_the_port_that_discovers(start: Start) -> None:
    """Port 0 would be the adapter's first active one, which may be on another subnet."""
    assert start(device="ibsim0").log_lines("bound to ibsim0 port 1")


@pytest.mark.parametrize("smi_first", [False, True])
def test_a_multi_plane_adapter_has_a_device_for_each_job(lab: Lab, smi_first: bool) -> None:
    plain_master(lab)
    daemon = lab.prepare_daemon(host="host3",
                                preload=[lab.build.preload("planes")])
    if smi_first:
        (daemon.directory / "smi-first").touch()
    lab.sim.set("leaf1", 3, symbol_err_cnt=7)
    daemon.start()
    daemon.sweep()
    assert daemon.log_lines("bound to mlx5_0 port 1")
    assert daemon.port("leaf1", 3)["symbol_err_cnt"] == 7


def test_a_link_that_went_down_prompts_one_and_other_errors_do_not(lab: Lab, start: Start) -> None:
    manager = start()
    before = discoveries(manager)
    lab.sim.set("leaf1", 3, symbol_err_cnt=7)
    manager.sweep()
    assert holds_for(lambda: discoveries(manager) == before, 1)
    lab.sim.set("leaf1", 3, link_downed=1)
    manager.sweep()
    wait_discoveries(manager, before + 1)


def test_a_node_that_falls_silent_or_answers_again_prompts_one(lab: Lab, start: Start) -> None:
    manager = start()
    for silent in (True, False):
        before = discoveries(manager)
        lab.sim.silence("host2", silent)
        wait_for(lambda: manager.swept() and manager.status().number("silent nodes") == silent,
                 "the change")
        wait_discoveries(manager, before + 1)


def test_a_pulled_cable_is_seen_long_before_the_interval(lab: Lab, start: Start) -> None:
    manager = start()
    lab.sim.unlink("host2")
    manager.sweep()
    wait_for(lambda: "host2" not in manager.counters().names, "host2 to leave")


@pytest.mark.parametrize("window", [1, 40])
def test_the_setting_is_the_most_smps_in_flight(lab: Lab, start: Start, window: int) -> None:
    lab.simulate(fat_tree(leaves=16, spines=4, hosts=4))
    log = start(max_outstanding_smps=window).directory / "smps.log"
    assert max(map(int, log.read_text().split())) == window


def test_a_slow_discovery_that_makes_progress_has_no_deadline(lab: Lab, start: Start) -> None:
    """Each of these takes 0.8 s to time out, and they go one at a time."""
    manager = start({"timeouts": ""}, max_outstanding_smps=1, discovery_timeout="2s")
    for host in ("host1", "host2", "host4"):
        lab.sim.drop(host, 100)
    reload(manager, max_outstanding_smps=1, discovery_timeout="2s", discovery_interval="100ms")
    [line] = manager.wait_log("osmperfmgr: discovery: ")
    assert "no usable answer to 3 NodeInfo" in line


def test_a_changed_m_key_is_followed_and_never_shown(lab: Lab, start: Start) -> None:
    manager = start({"m_key": hex(KEY)}, m_key=hex(KEY))
    assert manager.status().number("failed discoveries") == 0
    (manager.directory / "m_key").write_text(hex(NEXT_KEY))
    lab.sim.set("leaf1", 3, link_downed=1)
    manager.sweep()
    manager.wait_log("discovery: failed: NodeInfo was not answered")
    manager.write_settings({"m_key": f"{NEXT_KEY:#x}g"})
    said = manager.perfmgr("reload") + reload(manager, **RARELY, m_key=hex(NEXT_KEY))
    assert "m_key takes a number" in said and "m_key: (hidden) -> (hidden)" in said
    manager.wait_log("discovery: working again")
    shown = (said + manager.log() + manager.status().text).encode() + manager.request("snapshot")
    assert_hidden(shown)


def assert_hidden(shown: bytes) -> None:
    for key in (KEY, NEXT_KEY):
        for form in (f"{key:x}".encode(), f"{key}".encode(), key.to_bytes(5, "little")):
            assert form not in shown


def test_the_plugin_follows_opensms_m_key(lab: Lab) -> None:
    plain_master(lab)
    sm = lab.prepare(host="host3", options={"m_key": hex(KEY)}, settings=RARELY,
                     preload=[lab.build.preload("smps")])
    (sm.directory / "m_key").write_text(hex(NEXT_KEY))
    sm.start()
    sm.wait_log("discovery: failed: NodeInfo was not answered")
    options = sm.directory / "opensm.conf"
    options.write_text(options.read_text().replace(hex(KEY), hex(NEXT_KEY)))
    sm.send_signal(signal.SIGHUP)
    wait_figure(sm, "discoveries")


def test_the_program_shows_no_m_key_and_has_none_of_opensms_files(lab: Lab) -> None:
    plain_master(lab)
    sm = lab.prepare(host="host3", options={"sm_inactive": True}, settings={"m_key": hex(KEY)},
                     preload=[lab.build.preload("opener")])
    prefix = lab.directory / "prefix"
    sm.build = Build(lab.build.directory, prefix)
    for file in (sm.build.plugin, sm.build.discovery_program):
        file.parent.mkdir(parents=True)
    sm.build.plugin.write_bytes(lab.build.plugin.read_bytes())
    sm.build.discovery_program.write_text(
        '#!/bin/sh\necho "$@" > arguments; echo $$ > new; mv new child; exec sleep 600\n')
    sm.build.discovery_program.chmod(0o755)
    sm.start()
    wait_for((sm.directory / "child").exists, "the child")
    child = Path("/proc", (sm.directory / "child").read_text().strip())
    wait_for(lambda: (child / "comm").read_text() == "sleep\n"
             and sorted(os.listdir(child / "fd")) == ["0", "1", "2"], "only three descriptors")
    assert_hidden((sm.directory / "arguments").read_bytes() + (child / "environ").read_bytes())


def give_lids(lab: Lab, master: OpenSM, **lids: int) -> None:
    master.stop()  # it would give the old ones back
    (master.directory / "guid2lid").unlink()
    for name, lid in lids.items():
        lab.sim.set_lid(name, 1, lid)
    master.start()


def test_silent_node_waits_for_a_topology_newer_than_the_silence(lab: Lab, start: Start) -> None:
    manager = start({"m_key": hex(KEY)}, m_key=hex(KEY))
    (manager.directory / "m_key").write_text(hex(NEXT_KEY))  # no discovery works from here on
    give_lids(lab, lab.managers[0], host2=99)
    lab.sim.silence("host4")
    for _ in range(4):
        manager.sweep()
    assert manager.status().number("silent nodes") == 2
    assert not manager.log_lines("alert raised: .*host")

    reload(manager, **RARELY, m_key=hex(NEXT_KEY))
    wait_for(lambda: manager.swept() and manager.port("host2", 1)["lid"] == 99, "the new LID")
    manager.wait_log("alert raised: .*host4")
    manager.sweep()
    assert manager.status().number("silent nodes") == 1
    assert not manager.log_lines("alert raised: .*host2")


@pytest.mark.unsanitized
def test_lids_stay_in_doubt_on_a_master_that_is_short_of_memory(lab: Lab) -> None:
    lab.sim.set("host2", 1, symbol_err_cnt=20000)
    master = plain_master(lab)
    sm = lab.opensm(host="host3", preload=[lab.build.preload("memory")])
    sm.sweep()
    old = {name: lab.sim.lid(name) for name in ("host2", "host4")}
    (sm.directory / "no-memory").touch()
    sm.send_signal(signal.SIGSTOP)  # so that it takes over only after the swap
    master.stop()
    lab.sim.set_lid("host2", 1, old["host4"])
    lab.sim.set_lid("host4", 1, old["host2"])
    sm.send_signal(signal.SIGCONT)
    sm.wait_log("SUBNET UP")
    sm.wait_log("out of memory; keeping the last one")
    assert lab.sim.lid("host2") == old["host4"]
    assert (symbol_errors(sm, "host2", 1), symbol_errors(sm, "host4", 1)) == (20000, 0)

    (sm.directory / "no-memory").unlink()
    wait_for(lambda: int(sm.port("host2", 1)["lid"] or 0) == old["host4"], "the next try")
    lab.sim.set("host2", 1, symbol_err_cnt=20005)
    assert (symbol_errors(sm, "host2", 1), symbol_errors(sm, "host4", 1)) == (20005, 0)


@pytest.mark.unsanitized
def test_a_discovery_that_cannot_be_applied_has_failed_and_is_repeated(lab: Lab) -> None:
    plain_master(lab)
    daemon = lab.daemon(settings=RARELY, preload=[lab.build.preload("memory")])
    daemon.sweep()
    (daemon.directory / "no-memory").touch()
    failed = daemon.status().number("failed discoveries")
    lab.sim.unlink("host2")
    daemon.sweep()
    wait_for(lambda: daemon.status().number("failed discoveries") > failed + 1, "two failures")
    (daemon.directory / "no-memory").unlink()
    wait_for(lambda: "host2" not in daemon.counters().names, "host2 to leave")
