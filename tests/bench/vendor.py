# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""What reading NVIDIA's registers costs, by default and with `vendor_queries always`."""

import time

from tests.support.harness import Lab, OpenSM
from tests.support.harness.build import Build
from tests.support.harness.fabric import Fabric, fat_tree_of
from tests.support.harness.nvidia import of_nvidia
from tests.system.support import await_poller, reload, with_nvidia
from .report import heading, limited, line
from .timing import time_command

REQUESTS_AN_HOUR = 6
MORE_BYTES = 128
INTERVALS_AN_HOUR = 4


def _db_bytes(lab: Lab) -> int:
    return int(lab.osmperf_json("status")[0]["db_bytes"])


def _poll(sm: OpenSM) -> None:
    sm.sweep()
    await_poller(sm, 600)


def costs(build: Build, fabric: Fabric, rounds: int) -> None:
    ports = fabric.linked_ports
    heading(f"{ports:,} ports of NVIDIA's, on modelled firmware")
    with Lab(build) as lab:
        with_nvidia(lab, fat_tree_of(ports), vendor_queries="never")
        of_others = _db_bytes(lab)
    with Lab(build) as lab:
        sm, nvidia = with_nvidia(lab, of_nvidia(fat_tree_of(ports)))
        for _ in range(rounds):
            sm.sweep()
        by_default, snapshot = _db_bytes(lab), lab.save_snapshot("default").stat().st_size
        limited("by default: requests", len(nvidia.requests), 0)
        limited("by default: more bytes in the DB", by_default - of_others, 0, " B")
        time_command(lab, rounds, "cable, with instant replies", "cable", "leaf1:1")
        nvidia.requests.clear()
        reload(sm, vendor_queries="always")
        began = time.monotonic()
        _poll(sm)
        line("always: reading all, with instant replies", f"{time.monotonic() - began:.1f} s")
        first = len(nvidia.requests)
        line("always: requests a port in the first reading", f"{first / ports:.2f}")
        reload(sm, vendor_queries="always", vendor_interval="1s")
        time.sleep(2)
        _poll(sm)
        limited("always: requests a port and hour",
                round(INTERVALS_AN_HOUR * (len(nvidia.requests) - first) / ports, 2),
                REQUESTS_AN_HOUR)
        limited("always: more bytes a port in the DB",
                round((_db_bytes(lab) - by_default) / ports, 1), MORE_BYTES, " B")
        more = lab.save_snapshot("always").stat().st_size - snapshot
        line("always: more bytes a port in the state file", f"{more / ports:.0f} B")
