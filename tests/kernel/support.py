# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""Steps and questions that several files of tests share."""

from typing import Callable

from tests.support.harness import OpenSM, wait_for

from .lab import KernelLab

# The default fabric's.
NODES, PORTS, LINKED_PORTS = 7, 16, 12


def settle(sm: OpenSM) -> OpenSM:
    """Returns when it has read every port, and will send nothing more unless it is told to."""
    wait_for(lambda: sm.status().number("sweeps done"), "the first sweep")
    return sm


def start(lab: KernelLab, **settings: object) -> OpenSM:
    """A master on host1."""
    return settle(lab.opensm(settings=settings))


def start_beside(lab: KernelLab, role: str, **settings: object) -> OpenSM:
    """A standby or an inactive SM on host3. There must be a master."""
    lab.adapter("host3").wait_active()
    sm = lab.opensm(host="host3", options={"sm_inactive": role == "inactive"}, settings=settings)
    assert settle(sm).status()["role"] == role
    return sm


def sweep_until(sm: OpenSM, condition: Callable[[], object], what: str) -> None:
    def holds_after_a_sweep() -> object:
        sm.sweep()
        return condition()

    wait_for(holds_after_a_sweep, what)


def figures(sm: OpenSM, *labels: str) -> tuple[int, ...]:
    status = sm.status()
    return tuple(status.number(label) for label in labels)


def problems(sm: OpenSM) -> list[str]:
    return [line.split(" : ", 1)[1] for line in sm.status().text.splitlines()
            if line.startswith("problem")]


def assert_fabric_is_not_blamed(sm: OpenSM, *own: str) -> None:
    """No node has left or is called silent. The only alerts ever raised are the manager's own
    problems, with these subjects."""
    nodes = sm.sim.fabric.nodes
    gone = {node.name for node in nodes} - {row.name for row in sm.counters().rows if row.active}
    assert not gone, f"these have left: {sorted(gone)}"
    assert figures(sm, "nodes", "silent nodes", "active alerts") == (
        len(nodes), 0, len(problems(sm))), sm.status().text
    raised = {line.split("alert raised: ")[1] for line in sm.log_lines("alert raised")}
    assert raised <= {f"manager_problem : {subject}" for subject in own}
