# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""The figures that the project keeps within limits, and nothing else."""

from contextlib import ExitStack

from tests.support.harness.build import Build
from tests.support.harness.fabric import fat_tree_of
from tests.support.harness.model import EVERY_NODE
from .contenders import Floor, Manager
from .report import heading, limited
from .sweeps import cpu_over

PORTS = 12000
CPU_OVER_FLOOR = 1.1
BYTES_PER_PORT = 153
BYTES_PER_CLEARED_PORT = 224

TRAFFIC = ("xmit_wait", "xmit_data", "rcv_data", "xmit_pkts", "rcv_pkts", "unicast_xmit_pkts",
           "unicast_rcv_pkts", "multicast_xmit_pkts", "multicast_rcv_pkts")


def _make_busy(manager: Manager) -> None:
    """Through the model, because ibsim always answers 0 for multicast_rcv_pkts."""
    counts = {name: 10**9 if name == "xmit_wait" else 10**15 for name in TRAFFIC}
    for port in {row.port for row in manager.sm.counters().rows}:
        manager.model.count(EVERY_NODE, port, **counts)
    rows = manager.sm.swept().rows
    assert len(rows) == PORTS and all(row[name] >= counts[name] for row in rows for name in counts)


def _cpu(stack: ExitStack, manager: Manager, modelled: bool, rounds: int) -> None:
    ratio = cpu_over(manager, Floor(stack, manager, modelled), rounds)
    limited(f"CPU over the floor, {'modern' if modelled else 'legacy'} PMAs", round(ratio, 2),
            CPU_OVER_FLOOR, "x")


def _heap(label: str, size: int, limit: int) -> None:
    limited(label, round(size / PORTS, 1), limit, " B")


def _legacy(build: Build, rounds: int) -> int:
    """Returns the plugin's heap, in bytes."""
    with ExitStack() as stack:
        manager = Manager(stack, build, fat_tree_of(PORTS), plugin=True)
        manager.wait_up()
        before = manager.heap_bytes()
        manager.enable()
        size = manager.heap_bytes() - before
        _heap("heap per port", size, BYTES_PER_PORT)
        _cpu(stack, manager, False, rounds)
    return size


def _modern(build: Build, rounds: int, idle_size: int) -> None:
    with ExitStack() as stack:
        manager = Manager(stack, build, fat_tree_of(PORTS), plugin=True, modelled=True)
        manager.wait_up()
        manager.enable()
        _cpu(stack, manager, True, rounds)
        # The model's buffers are on the same heap, so only the growth is taken from this run.
        not_ours = manager.heap_bytes() - idle_size
        _make_busy(manager)
        _heap("heap per port, busy", manager.heap_bytes() - not_ours, BYTES_PER_PORT)
        manager.sm.do("clear_counters")
        manager.sweep()
        _heap("heap per port, busy, after clear_counters", manager.heap_bytes() - not_ours,
              BYTES_PER_CLEARED_PORT)


def enabled(build: Build, rounds: int) -> None:
    heading(f"The budget, at {PORTS:,} ports")
    _modern(build, rounds, _legacy(build, rounds))
