# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""A master whose QP1 is slow, and a client of its SA on another node."""

import subprocess
from contextlib import contextmanager
from typing import Iterator

from tests.support.harness import OpenSM, fat_tree
from tests.support.harness.process import Reader, supervised

from .lab import KernelLab

RATE, WINDOW = 250, 500


def start_large(lab: KernelLab, plugin: bool = True) -> OpenSM:
    """On 930 ports, at enough nodes to fill the window."""
    lab.simulate(fat_tree(leaves=15, spines=1, hosts=30, spare=0))
    return lab.opensm(plugin=plugin, options={"perfmgr_max_outstanding_queries": WINDOW})


@contextmanager
def asking_the_sa(lab: KernelLab) -> Iterator[list[float | None]]:
    """Afterwards the list holds each query's seconds, or None if 10 s brought no answer."""
    adapter = lab.adapter("host2")
    adapter.wait_active()
    times: list[float | None] = []
    command = [str(lab.build.directory / "tests/kernel/sa-client"), adapter.name]
    with subprocess.Popen(supervised(command, {}), stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE) as client:
        assert client.stdin and client.stdout
        lines = Reader(client.stdout)
        lines.until(b"ready\n")
        yield times
        client.stdin.close()
        times += [int(line) / 1e6 if line.isdigit() else None for line in lines.rest().split()]
    assert client.returncode == 0
