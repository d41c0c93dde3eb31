# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""`osmperf job` against a real Slurm."""

import time

import pytest

from tests.support.harness import Ibsim, Lab, OpenSM, wait_for
from tests.support.harness.recorder import recording
from tests.support.harness.slurm import MISSING, slurm_in

pytestmark = [pytest.mark.slurm,
              pytest.mark.skipif(bool(MISSING), reason=f"needs {', '.join(MISSING)}")]


def next_second() -> None:
    """Slurm's times are in whole seconds."""
    began = int(time.time())
    wait_for(lambda: int(time.time()) > began, "the next second")


def test_a_bad_uplink_is_blamed_for_the_job_that_used_it(lab: Lab, sm: OpenSM, sim: Ibsim) -> None:
    with slurm_in(lab) as slurm, recording(lab, sm) as recorder:
        def ask(job: str) -> str:
            result = slurm.run(lab.build.osmperf, "job", job, "--history", recorder.file,
                               check=False)
            return result.stdout or result.stderr

        sim.set("leaf1", 1, symbol_err_cnt=9000)
        recorder.sweep(sm)
        next_second()
        across, beside = slurm.allocate("host[1,3]"), slurm.allocate("host2")
        waiting = slurm.run("sbatch", "--parsable", "--hold", "--wrap", "true").stdout.strip()
        sim.set("spine1", 2, symbol_err_cnt=700)
        recorder.sweep(sm)
        slurm.wait_state(across, "RUNNING")
        assert ask(across).splitlines()[1].endswith(" to now.")

        next_second()
        slurm.run("scancel", across, beside)
        recorder.sweep(sm)
        sim.set("leaf1", 2, symbol_err_cnt=9000)
        recorder.sweep(sm)
        for job, state in ((across, "CANCELLED"), (beside, "CANCELLED"), (waiting, "PENDING")):
            slurm.wait_state(job, state)
        lines = ask(across).splitlines()
        assert lines[0] == (f"Job {across}: the fabric was at fault: spine1:2 to leaf2:3 had 700 "
                            "errors.")
        assert lines[1].startswith("It ran on 2 hosts from ") and "4 of 4 cables" in lines[-2]
        assert ask(beside).startswith(f"Job {beside}: the fabric was not at fault:")
        assert ask(waiting) == f"osmperf: job {waiting} has not started\n"
        assert ask("999") == "osmperf: Slurm's accounting has no job 999\n"


def test_a_job_that_is_requeued_has_a_verdict_for_each_run(
        lab: Lab, sm: OpenSM, sim: Ibsim) -> None:
    with slurm_in(lab) as slurm, recording(lab, sm) as recorder:
        def ask() -> str:
            return slurm.run(lab.build.osmperf, "job", job, "--history", recorder.file,
                             check=False).stdout

        def verdicts() -> list[str]:
            return [line for line in ask().splitlines() if line.startswith("Job")]

        slurm.mute_nodes()
        next_second()
        job = slurm.run("sbatch", "--parsable", "--nodelist=host3", "--wrap",
                        "sleep 600").stdout.strip()
        slurm.wait_state(job, "RUNNING")
        sim.set("leaf2", 1, symbol_err_cnt=700)
        recorder.sweep(sm)
        next_second()
        slurm.run("scontrol", "update", "nodename=host3", "state=down", "reason=cable")
        wait_for(lambda: "PENDING" in slurm.run("squeue", "-o", "%T").stdout, "a requeue")
        wait_for(lambda: "It ran" in ask() and " to now." not in ask(), "the first run's record")
        recorder.sweep(sm)
        blamed = "the fabric was at fault: leaf2:1 to host3:1 had 700 errors."
        assert verdicts() == [f"Job {job}: {blamed}"]

        next_second()
        slurm.run("scontrol", "update", f"job={job}", "StartTime=now", "ReqNodeList=host4")

        def both() -> list[str]:
            recorder.sweep(sm)
            lines = verdicts()
            return lines if len(lines) > 1 else []

        first, second = wait_for(both, "the second run's record")[:2]
        assert first == f"Job {job}, run 1 of 2: {blamed}"
        assert second.startswith(f"Job {job}, run 2 of 2: the fabric was not at fault")
