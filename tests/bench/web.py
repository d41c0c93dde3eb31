# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""How long the page, each call of the API and a crowd of prologs take, and what opensm feels."""

import os
import time
from contextlib import ExitStack
from functools import partial
from unittest.mock import patch

from tests.support.harness.browser import browsing
from tests.support.harness.build import Build
from tests.support.harness.fabric import Fabric
from tests.support.harness.recorder import moment, recording
from tests.support.harness.server import Server, serving
from tests.system.support import install
from .contenders import Manager
from .cpu import cpu_of_process
from .report import heading, line
from .timing import ask, seconds_of, spread, time_action, time_call

PROLOGS = 1000
LONGEST_SHARING = 1.1
QUESTIONS = """status health health?pattern=host2 check summary silence events congestion
    links?bad links?pattern=leaf2 links?sort=load&limit=200 links ports?pattern=leaf2 ports
    nodes?switches nodes route?from=host1&to=host99 impact?pattern=spine1 history?pattern=leaf2:1
    summary?since=1h links?bad&since=1h job?id=7&limit=20""".split()


def _prologs(manager: Manager, server: Server, hosts: int, rounds: int) -> None:
    def crowd() -> None:
        assert set(server.crowd(f"health?pattern=host{n % hosts + 1}"
                                for n in range(PROLOGS))) == {200}

    walls, cpus = [], []
    for _ in range(rounds):
        before = cpu_of_process(manager.sm.pid)
        walls.append(seconds_of(crowd))
        cpus.append(cpu_of_process(manager.sm.pid) - before)
    line(f"{PROLOGS:,} prologs at once, all answered in", spread(walls))
    line("opensm's CPU meanwhile", spread(cpus))


def answers(build: Build, fabric: Fabric, rounds: int) -> None:
    heading(f"osmperf serve, at {fabric.linked_ports:,} ports")
    with ExitStack() as stack:
        manager = Manager(stack, build, fabric, plugin=True)
        manager.wait_up()
        manager.enable()
        lab = manager.lab
        with recording(lab, manager.sm) as recorder:
            start, end = moment()[1:], recorder.sweep(manager.sm)[1:]
        install(lab, "sacct", f"echo '7|{start}|{end}|64|host[1-64]'")
        with patch.dict(os.environ, PATH=f"{lab.directory}:{os.environ['PATH']}"):
            server = stack.enter_context(serving(lab))

        _prologs(manager, server, sum(not node.is_switch for node in fabric.nodes), rounds)
        with browsing() as browser:
            for name, address in ("first view", ""), ("map", "#/map"):
                time_action(rounds, f"the page's {name}, from the link",
                            partial(browser.open, server.link + address))
        alone = []
        for _ in range(rounds):
            time.sleep(LONGEST_SHARING)
            alone.append(seconds_of(partial(ask, server, "status")))
        line("a reading, which the calls below mostly share", spread(alone))
        for question in QUESTIONS:
            time_call(server, rounds, question)
