# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""What the routes cost opensm and the history, how long their answers take, and how right."""

import signal
from contextlib import ExitStack

from tests.support.harness import Lab, wait_for
from tests.support.harness.build import Build
from tests.support.harness.fabric import Fabric
from tests.support.harness.jobs import score
from tests.support.harness.recorder import Recorder, moment, recording
from tests.system.support import install
from .contenders import LONGEST, Manager
from .report import heading, line
from .timing import time_command

JOBS = 1000


def _reroute(manager: Manager, recorder: Recorder, label: str, node: str, port: int) -> None:
    sm, versions = manager.sm, recorder.query("SELECT count(*) FROM routes")
    manager.lab.sim.unlink(node, port)
    sm.send_signal(signal.SIGHUP)
    wait_for(lambda: bool(recorder.query("SELECT count(*) FROM routes") > versions),
             "the new routes", LONGEST)
    size = recorder.query("SELECT length(block) FROM routes ORDER BY id DESC")
    line(f"history, {label}", f"{size:,} B")


def answers(build: Build, fabric: Fabric, rounds: int) -> None:
    heading(f"Routes, at {fabric.linked_ports:,} ports")
    hosts = sum(not node.is_switch for node in fabric.nodes)
    uplink = max(fabric["leaf2"].cables)
    with ExitStack() as stack:
        manager = Manager(stack, build, fabric, plugin=True)
        manager.wait_up()
        manager.enable()
        lab = manager.lab
        heap = manager.heap_bytes()
        time_command(lab, rounds, "route", "route", "host1", f"host{hosts}")
        time_command(lab, rounds, "impact of a cable", "impact", f"leaf2:{uplink}")
        time_command(lab, rounds, "impact of a spine", "impact", "spine1")
        line("more heap in opensm after those", f"{manager.heap_bytes() - heap:,} B")
        [status] = lab.osmperf_json("status")
        line("longest hold of opensm's lock", f"{status['longest_lock_hold_us'] / 1000:.2f} ms")

        recorder = stack.enter_context(recording(lab, manager.sm))
        start = moment()[1:]
        line("history, the first routes",
             f"{recorder.query('SELECT length(block) FROM routes'):,} B")
        _reroute(manager, recorder, "a host leaves", "host2", 1)
        _reroute(manager, recorder, "an uplink goes", "leaf2", uplink)
        recorder.sweep(manager.sm)
        for count in (4, hosts):
            install(lab, "sacct",
                    f"echo '7|{start}|Unknown|{count}|host[{hosts - count + 1}-{hosts}]'")
            time_command(lab, rounds, f"job on {count:,} hosts, over two reroutes", "job", 7,
                         "--limit", 10, "--history", recorder.file)


def verdicts(build: Build) -> None:
    for known, jobs in ((True, JOBS), (False, JOBS // 4)):
        heading(f"The verdicts of {jobs:,} jobs, with {'known' if known else 'unknown'} routes")
        with Lab(build) as lab:
            for (truth, verdict), count in sorted(score(lab, range(1000, 1000 + jobs),
                                                        known).items()):
                line(f"{truth}, judged {verdict}", str(count))
