# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""Writes into ibsim, which carries no traffic, the counters that slow hosts would leave."""

import time
from collections import Counter
from typing import NamedTuple

from .fabric import Node
from .ibsim import Ibsim
from .opensm import OpenSM

End = tuple[Node, int]

LINK_BYTES = 12.5e9  # a second, on 4x EDR
SWITCH_IB_TICK_BYTES = 128
INTERVAL = 1.0


class SlowHost(NamedTuple):
    host: Node
    senders: list[Node]
    drain: float  # as a share of its link


def path(sender: Node, host: Node) -> list[End]:
    """The ports that send along a shortest path; none if there is no path."""
    paths: dict[Node, list[End]] = {sender: []}
    queue = [sender]
    for node in queue:
        for port, (peer, _, _) in sorted(node.cables.items()):
            if peer not in paths:
                paths[peer] = [*paths[node], (node, port)]
                queue += [peer] * peer.is_switch
    return paths.get(host, [])


def congest(sm: OpenSM, sim: Ibsim, *slow: SlowHost,
            tick_bytes: int = SWITCH_IB_TICK_BYTES) -> None:
    """Between two sweeps, every port on the way waits whenever it is not sending. Call it once."""
    shares: Counter[End] = Counter()
    for host, senders, drain in slow:
        for sender in senders:
            shares.update(dict.fromkeys(path(sender, host), drain / len(senders)))
    sm.sweep()
    for (node, port), share in shares.items():
        words = int(share * LINK_BYTES * INTERVAL / 4)
        sim.set(node, port, xmit_data=words,
                xmit_wait=int((1 - share) * LINK_BYTES * INTERVAL / tick_bytes))
        sim.set(*node.cables[port][:2], rcv_data=words)
    time.sleep(INTERVAL)  # so that the rates are at most those
    sm.sweep()
