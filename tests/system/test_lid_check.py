# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""Asking the fabric who has a LID: pm_check_lids() and the program that it runs."""

import subprocess
from pathlib import Path

import pytest

from tests.support.harness import Lab, sanitizers
from tests.support.harness.process import supervised
from tests.support.harness.waiting import PATIENCE

from .support import plain_master, wait_figure

Claim = tuple[int, int]
ALL_LIDS = 49151


def check(lab: Lab, claims: list[Claim], program: Path | None = None, timeout_ms: int = 60000,
          state: str = "enabled") -> list[str]:
    """From host3. The verdicts, and then the error or "done"."""
    preload = [*lab.build.sanitizer_runtimes, lab.sim.library]
    command = [lab.build.directory / "tests/support/programs/check-lids",
               program or lab.build.prefix / "libexec/osmperfmgr/osmperf-discover",
               lab.sim.fabric["host3"].port_guid(), timeout_ms, state]
    environment = {**lab.sim.environment("host3"), **sanitizers.environment(lab.directory),
                   "LD_PRELOAD": " ".join(map(str, preload))}
    return subprocess.run(supervised([str(word) for word in command], environment),
                          input="".join(f"{guid} {lid}\n" for guid, lid in claims), text=True,
                          cwd=lab.directory, capture_output=True, check=True,
                          timeout=PATIENCE).stdout.splitlines()


def claims_of(lab: Lab, *names: str) -> list[Claim]:
    return [(lab.sim.fabric[name].port_guid(), lab.sim.lid(name)) for name in names]


def script(lab: Lab, text: str) -> Path:
    path = lab.directory / "program"
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)
    return path


def test_swapped_lids_have_moved_and_the_rest_are_confirmed(lab: Lab) -> None:
    master = plain_master(lab)
    claims = claims_of(lab, "host2", "host4", "host1", "host3", "leaf1", "spine1")
    assert check(lab, claims) == ["confirmed"] * 6 + ["done"]
    master.stop()
    (master.directory / "guid2lid").write_text("".join(
        f"{guid:#018x} {lid:#06x} {lid:#06x}\n\n"
        for guid, lid in [(claims[0][0], claims[1][1]), (claims[1][0], claims[0][1]), *claims[2:]]))
    master.start()
    assert check(lab, claims) == ["moved"] * 2 + ["confirmed"] * 4 + ["done"]


def test_a_lid_that_is_silent_or_not_unicast_is_unknown(lab: Lab) -> None:
    plain_master(lab)
    claims = claims_of(lab, "host1", "host2") + [(1, 0), (1, 0xc000), (1, 0xffff)]
    lab.sim.drop("host2", 100)
    assert check(lab, claims) == ["confirmed"] + ["unknown"] * 4 + ["done"]


def test_as_many_claims_as_a_subnet_has_lids_beside_discoveries(lab: Lab) -> None:
    plain_master(lab)
    sm = lab.opensm(host="host3", options={"sm_inactive": True},
                    settings={"discovery_interval": "100ms"})
    [(guid, lid)] = claims_of(lab, "host4")
    claims = [(guid + n % 2, lid) for n in range(ALL_LIDS)]
    assert check(lab, claims) == (["confirmed", "moved"] * ALL_LIDS)[:ALL_LIDS] + ["done"]
    wait_figure(sm, "discoveries")
    assert sm.status().number("failed discoveries") == 0


@pytest.mark.parametrize("text, error", [
    ("exec sleep 600", "the program made no progress for 1s"),
    ("exec yes", "the program made no progress for 1s"),
    ("exit 2", "the local port is gone"),
    ("cat >/dev/null; echo nonsense",
     "the program's output is not of this version; restart opensm"),
])
def test_a_broken_program_confirms_nothing(lab: Lab, text: str, error: str) -> None:
    answer = check(lab, [(1, 1)] * ALL_LIDS, script(lab, text), timeout_ms=1000)
    assert answer == ["unknown"] * ALL_LIDS + [error]


def test_a_disable_ends_the_check(lab: Lab) -> None:
    answer = check(lab, [(1, 1)], script(lab, "exec sleep 600"), state="disabled")
    assert answer == ["unknown", "the manager was disabled"]
