# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""How long the SA takes to answer during a sweep on a slow QP1: the plugin and the built-in."""

import time
from statistics import median
from typing import Callable

from tests.bench.report import heading
from tests.support.harness import OpenSM, wait_for

from .adapter import Faults
from .lab import KernelLab
from .slow_qp1 import RATE, WINDOW, asking_the_sa, start_large
from .support import settle

IDLE_SECONDS = 3
ROW = "{:<12}{:>10}{:>8}{:>9}{:>12}{:>12}{:>10}{:>12}{:>13}"


def sweep_built_in(sm: OpenSM) -> None:
    """Once, by its status. The harness's way sweeps twice, and dumps counters meanwhile."""
    def is_idle() -> bool:
        status = sm.status()
        return (status["sweep state"], status.number("outstanding queries/max")) == ("Sleeping", 0)

    sm.do("sweep")
    wait_for(lambda: not is_idle(), "the built-in's sweep")
    wait_for(is_idle, "the built-in's sweep to end")


def measure(lab: KernelLab, label: str, work: Callable[[], None],
            stale: Callable[[], object]) -> None:
    lab.adapter().sent()
    with asking_the_sa(lab) as times:
        began = time.monotonic()
        work()
        took = time.monotonic() - began
    answered = [1000 * seconds for seconds in times if seconds is not None]
    print(ROW.format(label, f"{took:.1f} s", len(lab.adapter().sent()), len(times),
                     f"{median(answered):.1f} ms", f"{max(answered):.1f} ms",
                     sum(ms > 1000 for ms in answered), len(times) - len(answered), stale()))


def main() -> None:
    heading(f"The SA's answers; 930 ports, a window of {WINDOW}, QP1 at {RATE} MADs a second")
    print(ROW.format("sweep by", "took", "MADs", "queries", "median", "worst", "over 1 s",
                     "unanswered", "stale ports"))
    with KernelLab() as lab:
        sm = settle(start_large(lab))
        lab.adapter().suffer(Faults(qp1_rate=RATE))
        measure(lab, "nobody", lambda: time.sleep(IDLE_SECONDS), lambda: "-")
        measure(lab, "plugin", sm.sweep, lambda: sm.status()["stale ports"])
    with KernelLab() as lab:
        sm = start_large(lab, plugin=False)
        sm.sweep_built_in()
        lab.adapter().suffer(Faults(qp1_rate=RATE))
        measure(lab, "built-in", lambda: sweep_built_in(sm), lambda: "-")


if __name__ == "__main__":
    main()
