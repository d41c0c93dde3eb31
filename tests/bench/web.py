# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""How long the page, each call of the API and a crowd of prologs take, and what opensm feels."""

import os
import time
from contextlib import ExitStack
from functools import partial
from statistics import median
from typing import Callable
from unittest.mock import patch

from tests.support.harness.browser import browsing
from tests.support.harness.build import Build
from tests.support.harness.fabric import Fabric
from tests.support.harness.recorder import moment, recording
from tests.support.harness.server import Server, serving
from .contenders import Manager
from .cpu import cpu_of_process
from .report import heading, line

PROLOGS = 1000
LONGEST_SHARING = 1.1
QUESTIONS = """status health health?pattern=host2 check summary silence events congestion
    links?bad links?pattern=leaf2 links?sort=load&limit=200 links ports?pattern=leaf2 ports
    nodes?switches nodes route?from=host1&to=host99 impact?pattern=spine1 history?pattern=leaf2:1
    summary?since=1h links?bad&since=1h job?id=7&limit=20""".split()


def _spread(seconds: list[float]) -> str:
    times = [1000 * each for each in seconds]
    return f"{median(times):.0f} ms ({min(times):.0f} to {max(times):.0f})"


def _seconds(action: Callable[[], object]) -> float:
    began = time.perf_counter()
    action()
    return time.perf_counter() - began


def _answer(server: Server, question: str) -> None:
    response, text = server.get(question)
    assert response.status == 200, text


def _prologs(manager: Manager, server: Server, hosts: int, rounds: int) -> None:
    def crowd() -> None:
        assert set(server.crowd(f"health?pattern=host{n % hosts + 1}"
                                for n in range(PROLOGS))) == {200}

    walls, cpus = [], []
    for _ in range(rounds):
        before = cpu_of_process(manager.sm.pid)
        walls.append(_seconds(crowd))
        cpus.append(cpu_of_process(manager.sm.pid) - before)
    line(f"{PROLOGS:,} prologs at once, all answered in", _spread(walls))
    line("opensm's CPU meanwhile", _spread(cpus))


def answers(build: Build, fabric: Fabric, rounds: int) -> None:
    heading(f"osmperf serve, at {fabric.linked_ports:,} ports")
    with ExitStack() as stack:
        manager = Manager(stack, build, fabric, plugin=True)
        manager.wait_up()
        manager.enable()
        lab = manager.lab
        with recording(lab, manager.sm) as recorder:
            start, end = moment()[1:], recorder.sweep(manager.sm)[1:]
        sacct = lab.directory / "sacct"
        sacct.write_text(f"#!/bin/sh\necho '7|{start}|{end}|64|host[1-64]'\n")
        sacct.chmod(0o755)
        with patch.dict(os.environ, PATH=f"{lab.directory}:{os.environ['PATH']}"):
            server = stack.enter_context(serving(lab))

        _prologs(manager, server, sum(not node.is_switch for node in fabric.nodes), rounds)
        with browsing() as browser:
            for name, address in ("first view", ""), ("map", "#/map"):
                show = partial(browser.open, server.link + address)
                line(f"the page's {name}, from the link",
                     _spread([_seconds(show) for _ in range(rounds)]))
        alone = []
        for _ in range(rounds):
            time.sleep(LONGEST_SHARING)
            alone.append(_seconds(partial(_answer, server, "status")))
        line("a reading, which the calls below mostly share", _spread(alone))
        for question in QUESTIONS:
            line(question, _spread([_seconds(partial(_answer, server, question))
                                    for _ in range(rounds)]))
