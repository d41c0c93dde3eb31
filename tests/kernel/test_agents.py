# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""What the plugin holds in the kernel, seen by probes on ib_core."""

import os
from pathlib import Path
from typing import Iterator

import pytest

from tests.support.harness import OpenSM, wait_for

from .adapter import Faults
from .lab import KernelLab, run
from .support import figures, start

TRACING = Path("/sys/kernel/tracing")


@pytest.fixture(scope="module", autouse=True)
def probes() -> Iterator[None]:
    run("mount", "-t", "tracefs", "tracefs", TRACING)
    (TRACING / "kprobe_events").write_text("p:registered ib_register_mad_agent\n"
                                           "p:unregistered ib_unregister_mad_agent\n")
    (TRACING / "events/kprobes/enable").write_text("1")
    yield
    (TRACING / "events/kprobes/enable").write_text("0")
    (TRACING / "kprobe_events").write_text("")
    run("umount", TRACING)


def held(sm: OpenSM) -> tuple[int, int]:
    """The kernel's MAD agents, and opensm's open umad devices."""
    hits = {name: int(count) for name, count, _ in
            map(str.split, (TRACING / "kprobe_profile").read_text().splitlines())}
    files = [os.path.realpath(fd) for fd in Path(f"/proc/{sm.pid}/fd").iterdir()]
    return (hits["registered"] - hits["unregistered"],
            sum(file.startswith("/dev/infiniband/umad") for file in files))


def test_enabling_takes_one_agent_and_disabling_leaves_none(lab: KernelLab) -> None:
    sm = lab.opensm(options={"perfmgr": False})
    agents, devices = held(sm)
    for _ in range(30):
        sm.do("enable")
        sm.sweep()
        assert held(sm) == (agents + 1, devices + 1)
        sm.do("disable")
        wait_for(lambda: held(sm) == (agents, devices), "the agent to go")


def test_disabling_with_requests_in_the_kernel_leaves_no_agent(lab: KernelLab) -> None:
    sm = start(lab, mad_timeout="60s")
    agents, devices = held(sm)
    lab.adapter().suffer(Faults(lose_gets=100))
    lab.adapter().sent()
    sm.do("sweep")
    wait_for(lab.adapter().sent, "a request")
    sm.do("disable")
    wait_for(lambda: held(sm) == (agents - 1, devices - 1), "the agent to go")
    lab.adapter().heal()
    sm.do("enable")
    sm.sweep()
    assert figures(sm, "stale ports", "silent nodes") == (0, 0)
