# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""Memory, descriptors and threads stay flat. OSMPERFMGR_SOAK_SECONDS makes the soak longer."""

import itertools
import os
import random
import re
import socket
import time
from pathlib import Path
from typing import NamedTuple

from tests.support.harness import Lab, OpenSM, fat_tree, wait_for
from tests.support.harness.model import MODERN, Model

from .support import symbol_errors, threads

# malloc's own slack. A leak of 100 bytes for each toggle is more.
SLACK_KIB = 160

# Otherwise new arenas, cached stacks and large buffers that have been freed show as growth.
STEADY_LIBC = {"GLIBC_TUNABLES": "glibc.malloc.arena_max=1:glibc.pthread.stack_cache_size=0:"
               "glibc.malloc.mmap_threshold=16384:glibc.malloc.trim_threshold=0:"
               "glibc.malloc.top_pad=0"}


class Usage(NamedTuple):
    memory_kib: int
    descriptors: int
    threads: int


def start(lab: Lab, **settings: object) -> tuple[OpenSM, Model]:
    lab.simulate(fat_tree(leaves=4, spines=2, hosts=4))
    model = Model(lab.build, lab.directory / "model")
    model.service_time(50)
    sm = lab.opensm(preload=[model.library], environment={**model.environment, **STEADY_LIBC},
                    settings={"perfmgr_sweep_time_s": "10ms", "state_interval": "200ms",
                              "mad_timeout": "20ms", "alert_window": "2s",
                              "periodic_dump_file": lab.directory / "periodic",
                              "periodic_dump_interval": "200ms", **settings})
    model.capabilities(MODERN, lab.sim.lid("spine1"))
    sm.sweep()
    return sm, model


def usage(sm: OpenSM) -> Usage:
    """At rest: disabled, with one console session and no other client."""
    sm.do("disable")
    wait_for(lambda: sorted(threads(sm).values()) == ["osmperf-console", "osmperf-control"],
             "the plugin to come to rest")
    process = Path("/proc", str(sm.pid))
    memory = re.search(r"Anonymous:\s+(\d+)", (process / "smaps_rollup").read_text())
    assert memory
    result = Usage(int(memory[1]), *(len(os.listdir(process / part)) for part in ("fd", "task")))
    sm.do("enable")
    return result


def assert_flat(sm: OpenSM, before: Usage) -> None:
    after = usage(sm)
    print(f"before: {before}\nafter: {after}")
    assert after[1:] == before[1:]
    # A sanitizer holds on to freed memory, and reports leaks at the exit instead.
    assert sm.build.sanitizer_runtimes or after.memory_kib <= before.memory_kib + SLACK_KIB


def test_thousands_of_toggles_under_load(lab: Lab) -> None:
    sm, model = start(lab, state_file="off")  # the soak's toggles have the disk

    def toggle(pairs: int) -> None:
        for pair in range(pairs):
            sm.do("disable")
            mads = model.report().mads
            sm.do("enable")
            if pair % 4 == 0:  # the other disables race with the binding
                wait_for(lambda: model.report().mads > mads, "a sweep to be under way")

    model.count(lab.sim.lid("leaf1"), 3, symbol_err_cnt=60000)
    toggle(200)
    before = usage(sm)
    toggle(2000)
    assert_flat(sm, before)
    assert symbol_errors(sm) == 60000


def stall_clients(sm: OpenSM) -> None:
    """They ask for more than a socket holds, read one byte, and hang up a sweep later."""
    with socket.socket(socket.AF_UNIX) as stalled, socket.socket(socket.AF_UNIX) as mute:
        mute.connect(str(sm.socket))
        stalled.connect(str(sm.socket))
        stalled.sendall(b"pc\n")
        stalled.recv(1)
        sm.console.send("perfmgr pc\n" * 100)
        sm.console.reader.until(b"active TRUE")
        assert sm.request("sweep wait").startswith(b"OK\n")
    for _ in range(100):
        sm.console.answer()
    sm.console.send("quit\n")
    sm.console.reader.rest()
    sm.hang_up()


def test_soak_leaves_no_descriptor_thread_or_memory_behind(lab: Lab) -> None:
    sm, model = start(lab)
    leaf = lab.sim.lid("leaf1")
    chance = random.Random(1)
    hosts = itertools.cycle(["host6", "host11", "host16"])
    planted = 0

    def churn(rounds: int, seconds: float) -> int:
        nonlocal planted
        deadline = time.monotonic() + seconds
        for done in itertools.count():
            if done >= rounds and time.monotonic() > deadline:
                break
            host = next(hosts)
            lab.sim.unlink(host)
            sm.resweep()
            stall_clients(sm)
            lab.sim.relink(host)
            sm.resweep()
            for format in ("text", "mach", "json", "csv", "prometheus"):
                sm.do(f"dump_counters {format}")
            sm.do("disable")
            errors = chance.randrange(30000)
            model.count(leaf, 3, symbol_err_cnt=errors)
            planted += errors
            sm.do("enable")
            wait_for(lambda: symbol_errors(sm) == planted, f"a total of {planted}")
        return done

    churn(6, 0)
    before = usage(sm)
    rounds = churn(6, float(os.environ.get("OSMPERFMGR_SOAK_SECONDS", 0)))
    print(f"{rounds} rounds, {sm.status().number('sweeps done')} sweeps")
    assert_flat(sm, before)
