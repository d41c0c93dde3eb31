# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""The verdict of `osmperf job`, with a script in place of sacct."""

import json
import os
import signal
import sqlite3
import subprocess
import time
from contextlib import closing
from typing import Iterator

import pytest

from tests.support.harness import Ibsim, Lab, OpenSM, fat_tree, gpu_cluster, wait_for
from tests.support.harness.jobs import score
from tests.support.harness.recorder import Recorder, moment, recording

from .support import plain_master, rename, routed_by


class Job:
    """It begins now."""

    def __init__(self, lab: Lab, recorder: Recorder) -> None:
        self.recorder = recorder
        self.sacct = lab.directory / "sacct"
        self.start = moment()

    def ask_of(self, script: str, *arguments: str) -> subprocess.CompletedProcess[str]:
        self.sacct.write_text(f"#!/bin/sh\n{script}\n")
        self.sacct.chmod(0o755)
        return self.recorder.ask("job", *arguments, check=False)

    def verdict(self, hosts: str = "host[1,3]", count: int = 2, *options: str) -> str:
        """Of a job that is still running."""
        result = self.ask_of(f"echo '7|{self.start[1:]}|Unknown|{count}|{hosts}'", "7", *options)
        assert result.returncode == 0, result
        return result.stdout.splitlines()[0].removeprefix("Job 7: ")

    def key(self) -> str:
        """The last verdict again, as JSON has it."""
        return str(self.recorder.rows("job", "7")[0]["verdict"])


@pytest.fixture(autouse=True)
def our_sacct_comes_first(lab: Lab, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("PATH", f"{lab.directory}:{os.environ['PATH']}")


@pytest.fixture
def job(lab: Lab, sm: OpenSM) -> Iterator[Job]:
    with recording(lab, sm) as recorder:
        yield Job(lab, recorder)


def test_the_verdict_grows_with_the_evidence(sm: OpenSM, sim: Ibsim, job: Job) -> None:
    sim.set("leaf1", 2, symbol_err_cnt=5000)
    sim.set("leaf1", 1, vl15_dropped=30)
    job.recorder.sweep(sm)
    assert job.verdict().startswith("the fabric was not at fault")
    assert job.verdict("host[1,3,9]", 3) == (
        "cannot tell whether the fabric is to blame: only 2 of its 3 hosts are in the fabric by "
        "their names.")
    assert job.key() == "unknown"
    sim.set("host3", 1, symbol_err_cnt=3)
    job.recorder.sweep(sm)
    assert job.verdict() == ("the fabric may have been at fault: leaf2:1 to host3:1 had 3 errors, "
                             "too few for an alert.")
    sim.set("leaf1", 1, xmit_wait=2 * 10**9)
    job.recorder.sweep(sm)
    assert job.verdict().startswith("the fabric was congested: the likely root is leaf1:1 to host1")
    assert job.key() == "congestion"
    sim.set("leaf1", 3, rcv_err=80)
    job.recorder.sweep(sm)
    assert job.verdict() == "the fabric was at fault: spine1:1 to leaf1:3 had 80 errors."


@pytest.mark.parametrize("engine", ["minhop", "updn", "ftree"])
def test_only_an_uplink_on_the_routes_of_its_time_is_at_fault(lab: Lab, engine: str) -> None:
    sim = lab.simulate(fat_tree(leaves=2, spines=4, hosts=2))
    sm = routed_by(lab, engine)
    with recording(lab, sm) as recorder:
        used = {port for a, b in (("host1", "host3"), ("host3", "host1"))
                for name, port in sim.trace(sim.lid(a), sim.lid(b)) if name.startswith("leaf")}
        job = Job(lab, recorder)
        sim.set("leaf1", max({3, 4, 5, 6} - used), symbol_err_cnt=5000)
        recorder.sweep(sm)
        assert job.verdict().startswith("the fabric was not at fault")

        uplink = sim.trace(sim.lid("host1"), sim.lid("host3"))[1]
        sim.set(*uplink, symbol_err_cnt=700)
        end = recorder.sweep(sm)
        time.sleep(1)  # Slurm's times are whole seconds
        recorder.sweep(sm)
        sim.unlink(*uplink)
        sm.resweep()
        later = Job(lab, recorder)
        recorder.sweep(sm)
        ended = job.ask_of(f"echo '7|{job.start[1:]}|{end[1:]}|2|host[1,3]'", "7").stdout
        assert "the fabric was at fault" in ended and f"leaf1:{uplink[1]} had 700 errors" in ended
        assert f"leaf1:{uplink[1]} went down" in job.verdict()
        assert f"leaf1:{uplink[1]}" not in later.verdict()


def test_an_uplink_that_only_another_lid_of_the_lmc_takes_may_be_at_fault(lab: Lab) -> None:
    sim = lab.simulate(fat_tree(leaves=2, spines=4, hosts=2))
    sm = lab.opensm(options={"lmc": 2})
    with recording(lab, sm) as recorder:
        used = {port for a, b in (("host1", "host3"), ("host3", "host1"))
                for name, port in sim.trace(sim.lid(a), sim.lid(b)) if name.startswith("leaf")}
        others = {sim.trace(sim.lid("host1"), sim.lid("host3") + n)[1][1] for n in (1, 2, 3)}
        job = Job(lab, recorder)
        sim.set("leaf1", max(others - used), symbol_err_cnt=5000)
        recorder.sweep(sm)
        assert job.verdict().endswith("may have been on its routes then.") and job.key() == "maybe"


def test_the_route_to_its_storage_counts_and_so_does_a_sick_switch(lab: Lab) -> None:
    sim = lab.simulate(gpu_cluster())
    sm = lab.opensm()
    with recording(lab, sm) as recorder:
        job = Job(lab, recorder)
        sim.set(*sim.trace(sim.lid("gpu01 mlx5_0"), sim.lid("nas1 mlx5_0"))[2], symbol_err_cnt=900)
        recorder.sweep(sm)
        assert "not at fault" in job.verdict("gpu01", 1)
        assert job.verdict("gpu01", 1, "--also", "nas1").startswith("the fabric was at fault")
        for port in range(1, 5):
            sim.set("leaf1", port, symbol_err_cnt=500)
        recorder.sweep(sm)
        assert sm.log_lines("raised: switch_errors")
        assert job.verdict("gpu04", 1).startswith("the fabric was at fault")


def test_a_job_on_one_host_has_only_its_own_cables_and_those_to_its_storage(lab: Lab) -> None:
    sim = lab.simulate(gpu_cluster())
    sm = lab.opensm()
    with recording(lab, sm) as recorder:
        job = Job(lab, recorder)
        sim.set("nas1 mlx5_0", 1, symbol_err_cnt=9000)
        recorder.sweep(sm)
        lines = job.ask_of(f"echo '7|{job.start[1:]}|Unknown|1|gpu01'", "7").stdout.splitlines()
        assert "not at fault" in lines[0] and lines[0].endswith("on 2 cables.")
        assert lines[2].startswith("Other alerts of that time, off its routes: symbol_err_cnt on "
                                   "service:3 to nas1")
        assert job.verdict("gpu01", 1, "--also", "nas1") == (
            "the fabric was at fault: service:3 to nas1 mlx5_0:1 had 9000 errors.")


def test_a_cable_that_carried_none_of_a_busy_jobs_traffic_is_not_at_fault(lab: Lab) -> None:
    sim = lab.simulate(gpu_cluster())
    sm = lab.opensm()
    with recording(lab, sm) as recorder:
        job = Job(lab, recorder)
        sim.set("gpu01 mlx5_0", 1, xmit_data=10**8)
        sim.set("gpu01 mlx5_1", 1, symbol_err_cnt=500)
        time.sleep(1)  # so that the sweep's own requests are a trickle
        recorder.sweep(sm)
        assert job.verdict("gpu[01-02]").startswith("the fabric was not at fault")


def test_each_run_of_a_requeued_job_is_judged_and_an_older_job_of_that_id_is_not(
        sm: OpenSM, sim: Ibsim, job: Job) -> None:
    sim.set("leaf1", 3, symbol_err_cnt=900)
    job.recorder.sweep(sm)
    end = job.recorder.sweep(sm)[1:]
    again = job.recorder.sweep(sm)[1:]
    job.recorder.sweep(sm)
    runs = f"echo '7|1000|2000|1|host2|900'; echo '7|{job.start[1:]}|{end}|2|host[1,3]|{end}';"
    text = job.ask_of(f"{runs} echo '7|None|Unknown|2|None assigned|{end}'", "7").stdout
    assert text.startswith("Job 7: the fabric was at fault") and "waits to run again" in text
    runs += f"echo '7|{again}|Unknown|2|host[1-2]|{end}'"
    assert [line.split(":")[:2] for line in job.ask_of(runs, "7").stdout.splitlines()
            if line.startswith("Job 7")] == [
        ["Job 7, run 1 of 2", " the fabric was at fault"],
        ["Job 7, run 2 of 2", " the fabric was not at fault up to the last sweep"]]
    rows = json.loads(job.ask_of(runs, "7", "--format", "json").stdout)
    assert {(row["run"], row["verdict"]) for row in rows} == {(1, "fabric"), (2, "not_at_fault")}


def test_a_leaf_that_restarts_between_two_sweeps_is_at_fault(
        sm: OpenSM, sim: Ibsim, job: Job) -> None:
    sim.set("leaf2", 1, xmit_data=10**6)
    job.recorder.sweep(sm)
    sim.unlink("leaf2")
    sm.resweep()
    sm.wait_log("alert raised: switch_lost")
    sim.relink("leaf2")
    sim.set("leaf2", 1, xmit_data=0)
    sm.resweep()
    job.recorder.sweep(sm)
    assert job.verdict() == "the fabric was at fault: the switch leaf2 restarted."
    assert job.verdict("host[1-2]").startswith("the fabric was not at fault")


def test_a_host_that_crashes_is_named_and_a_cable_of_it_that_drops_is_the_fabrics(
        lab: Lab) -> None:
    sim = lab.simulate(gpu_cluster())
    sm = lab.opensm()
    with recording(lab, sm) as recorder:
        job = Job(lab, recorder)
        for name in ("gpu02 mlx5_0", "gpu02 mlx5_1", "gpu04 mlx5_1", "nas1 mlx5_0"):
            sim.unlink(name)
        sm.resweep()
        recorder.sweep(sm)
        assert job.verdict("gpu[01-02]") == "a host failed: gpu02 went down."
        assert job.verdict("gpu01,nas1") == "a host failed: nas1 went down, or its only cable did."
        assert job.verdict("gpu[03-04]") == (
            "the fabric was at fault: leaf1:4 to gpu04 mlx5_1:1 went down.")


def test_a_host_that_was_switched_on_for_the_job_has_not_failed(
        lab: Lab, sm: OpenSM, sim: Ibsim) -> None:
    with recording(lab, sm) as recorder:
        sim.set("host3", 1, xmit_data=10**9)
        recorder.sweep(sm)
        sim.unlink("host3")
        sm.resweep()
        recorder.sweep(sm)
        sim.relink("host3")
        sim.set("host3", 1, xmit_data=0)
        sim.set("leaf2", 1, link_downed=1, symbol_err_cnt=120)
        sm.resweep()
        job = Job(lab, recorder)
        recorder.sweep(sm)
        recorder.sweep(sm)
    assert job.verdict().startswith("the fabric was not at fault")
    with closing(sqlite3.connect(recorder.file)) as history, history:
        history.execute("UPDATE events SET time_ms = time_ms - 7200000 WHERE event = 'link_down'")
    assert job.verdict().startswith("the fabric was not at fault")


def test_a_host_that_crashed_is_named_while_its_adapter_has_the_factory_name(
        lab: Lab, sim: Ibsim) -> None:
    plain_master(lab)
    daemon = lab.daemon()
    sim.set("host4", 1, xmit_data=10**9)
    with recording(lab, daemon) as recorder:
        job = Job(lab, recorder)
        recorder.sweep(daemon)
        sim.set("host4", 1, xmit_data=0)
        sim.set("leaf2", 2, link_downed=1)
        rename(daemon, {"host4": "MT4123 ConnectX6 Mellanox Technologies"})
        recorder.sweep(daemon)
        assert job.verdict("host[1,4]") == "a host failed: host4 rebooted."


def test_a_link_that_a_discovery_finds_down_just_after_the_end_is_no_acquittal(lab: Lab) -> None:
    sim = lab.simulate(gpu_cluster())
    master = plain_master(lab)
    daemon = lab.daemon(host="sm2 mlx5_0", settings={"discovery_interval": "200ms"})
    with recording(lab, daemon) as recorder:
        job = Job(lab, recorder)
        recorder.sweep(daemon)
        end = moment()
        wait_for(lambda: time.time() > float(end[1:]) + 1.1, "Slurm's last second to pass")
        sim.unlink("gpu02 mlx5_1")
        master.resweep()
        wait_for(lambda: "link_down" in lab.osmperf("events").stdout, "the discovery")
        recorder.sweep(daemon)
        text = job.ask_of(f"echo '7|{job.start[1:]}|{end[1:]}|2|gpu[01-02]'", "7").stdout
        assert text.startswith("Job 7: the fabric may have been at fault: leaf1:2 to gpu02 "
                               "mlx5_1:1 was found down just after its end.")


def test_with_unknown_routes_a_spine_that_was_lost_before_the_start_is_not_at_fault(
        lab: Lab) -> None:
    sim = lab.simulate(fat_tree(spines=2))
    master = plain_master(lab)
    daemon = lab.daemon(settings={"discovery_interval": "200ms"})
    with recording(lab, daemon) as recorder:
        during = Job(lab, recorder)
        sim.unlink("spine1")
        master.resweep()
        daemon.wait_log("switch_lost")
        recorder.sweep(daemon)
        after = Job(lab, recorder)
        recorder.sweep(daemon)
        assert during.verdict().startswith("the fabric may have been at fault: the switch spine1")
        assert after.verdict().startswith("the fabric was not at fault")


def test_with_unknown_routes_only_a_cable_with_no_alternative_is_surely_at_fault(lab: Lab) -> None:
    fabric = fat_tree(leaves=3, spines=2)
    del fabric["leaf3"].cables[4], fabric["spine2"].cables[3]
    sim = lab.simulate(fabric)
    plain_master(lab)
    daemon = lab.daemon()
    with recording(lab, daemon) as recorder:
        job = Job(lab, recorder)
        for leaf in ("leaf2", "leaf3"):
            sim.set(leaf, 3, symbol_err_cnt=500)
        recorder.sweep(daemon)
        assert job.verdict().startswith("the fabric may have been at fault: spine1:2 to leaf2:3")
        assert job.verdict("host[1,5]").startswith("the fabric was at fault: spine1:3 to leaf3:3")


def test_sacct_is_asked_for_seconds_whatever_the_user_prefers(
        sm: OpenSM, job: Job, monkeypatch: pytest.MonkeyPatch) -> None:
    job.recorder.sweep(sm)
    monkeypatch.setenv("SLURM_TIME_FORMAT", "relative")
    monkeypatch.setenv("SLURM_CONF", "ours")
    assert "%s ours\n" in job.ask_of('echo "$SLURM_TIME_FORMAT $SLURM_CONF" >&2', "7").stderr


def test_a_host_with_no_link_from_before_the_job_is_no_acquittal(
        lab: Lab, sm: OpenSM, sim: Ibsim, job: Job) -> None:
    sim.unlink("host3")
    sm.resweep()
    time.sleep(1)  # the time at which it went down is in whole seconds
    job.recorder.sweep(sm)
    later = Job(lab, job.recorder)
    job.recorder.sweep(sm)
    assert later.verdict() == "the fabric was at fault: leaf2:1 to host3:1 was down."


def test_a_step_has_a_number_or_a_name(sm: OpenSM, job: Job) -> None:
    job.recorder.sweep(sm)
    lines = "".join(f"echo '{name}|{job.start[1:]}|Unknown|{hosts}';"
                    for name, hosts in (("7", "2|host[1,3]"), ("7.batch", "1|host1")))
    assert "It ran on 1 host" in job.ask_of(lines, "7.batch").stdout


def test_planted_faults_get_the_verdicts_that_ibtracert_bears_out(lab: Lab) -> None:
    scores = score(lab, range(25), known_routes=True)
    assert all(truth == verdict for truth, verdict in scores), scores
    assert {truth for truth, _ in scores} >= {"fabric", "host", "not_at_fault"}


def test_a_clear_casts_doubt_only_on_its_own_cable(lab: Lab, sm: OpenSM, job: Job) -> None:
    assert job.recorder.process
    job.recorder.process.send_signal(signal.SIGSTOP)
    sm.sweep()
    lab.osmperf("clear", "host2")
    sm.sweep()
    job.recorder.process.send_signal(signal.SIGCONT)
    job.recorder.sweep(sm)
    assert job.verdict().startswith("the fabric was not at fault")
    assert job.verdict("host[1-2]").endswith("some errors of its time may be missing.")


def test_a_gap_is_no_acquittal(sm: OpenSM, job: Job) -> None:
    job.recorder.end()
    sm.sweep()
    sm.sweep()
    job.recorder.start()
    job.recorder.catch_up(sm)
    assert job.verdict().endswith("of its time was not recorded.")


def test_a_slow_link_is_at_fault_unless_it_is_so_on_purpose(lab: Lab) -> None:
    fabric = fat_tree()
    fabric.cable("leaf2", 1, "host3", 1, "1xEDR")
    lab.simulate(fabric)
    sm = lab.opensm()
    with recording(lab, sm) as recorder:
        job = Job(lab, recorder)
        recorder.sweep(sm)
        assert job.verdict() == "the fabric was at fault: leaf2:1 to host3:1 ran at 1x EDR."
        lab.osmperf("silence", "leaf2:1", "--for", "ever", "--alert", "degraded_link")
        recorder.sweep(sm)
        assert job.verdict().startswith("the fabric was not at fault")


def test_parts_count_as_one_job_and_json_is_that_of_links(sm: OpenSM, job: Job) -> None:
    end = job.recorder.sweep(sm)
    parts = "".join(f"echo '7_{host}|{job.start[1:]}|{end[1:]}|1|host{host}';" for host in (1, 4))
    result = job.ask_of(f"{parts} echo '7_[5-9]|None|Unknown|1|None assigned'", "7", "--format",
                        "json")
    assert result.stderr.startswith("Job 7: the fabric was not at fault")
    links = job.recorder.rows("links", "host1,host4", "--paths", "--since", job.start,
                              "--until", end)
    assert [{key: row[key] for key in links[0]} for row in json.loads(result.stdout)] == links


def test_an_array_may_be_large_and_is_not_acquitted_of_hosts_that_are_unknown(
        sm: OpenSM, job: Job) -> None:
    job.recorder.sweep(sm)
    tasks = f"seq -f '7_%g|{job.start[1:]}|Unknown|1|host1' 20000"
    lines = job.ask_of(tasks, "7").stdout.splitlines()
    assert "was not at fault" in lines[0] and lines[1].startswith("It ran on 1 host from")
    lines = job.ask_of(f"{tasks}; echo '7_0|{job.start[1:]}|Unknown|2|host[4-5]'",
                       "7").stdout.splitlines()
    assert lines[0].endswith("only 2 of its 3 or more hosts are in the fabric by their names.")
    assert lines[1].startswith("It ran on 3 or more hosts from")


def test_a_name_cannot_take_the_place_of_the_jobs_hosts(lab: Lab) -> None:
    fabric = fat_tree()
    fabric["host2"].name = "host1 mlx5_1"
    fabric["host4"].name = "host[1,3]"
    sim = lab.simulate(fabric)
    sm = lab.opensm()
    with recording(lab, sm) as recorder:
        job = Job(lab, recorder)
        sim.set("leaf1", 2, symbol_err_cnt=65535)
        recorder.sweep(sm)
        assert job.verdict("host1", 1) == job.verdict("host[1,3]", 2) == (
            "the fabric was at fault: leaf1:2 to host1 mlx5_1:1 had at least 65535 errors.")


def test_waiting_that_cannot_be_seen_is_no_acquittal(lab: Lab) -> None:
    sim = lab.simulate(fat_tree())
    sim.set("leaf1", 1, xmit_wait=2**32 - 1)
    sm = lab.opensm(settings={"hardware_clears": "never"})
    with recording(lab, sm) as recorder:
        job = Job(lab, recorder)
        recorder.sweep(sm)
        assert job.verdict().endswith("the waiting on 1 of its 4 cables is unknown.")
        assert job.verdict("host[2,3]").startswith("the fabric was not at fault")


def test_waiting_that_filled_its_counter_stays_a_lower_bound_and_is_no_acquittal(
        sm: OpenSM, sim: Ibsim, job: Job) -> None:
    recorder = job.recorder
    sim.set("leaf1", 1, xmit_wait=2**32 - 1)
    recorder.sweep(sm)
    after = recorder.sweep(sm)
    recorder.sweep(sm)
    assert "not at fault" not in job.verdict()
    for command in (["links", "host1"], ["ports", "leaf1:1"], ["congestion"], ["history", "host1"]):
        assert ">=" in recorder.ask(*command).stdout, command
        assert ">=" not in recorder.ask(*command, "--since", after).stdout, command
    assert recorder.rows("ports", "leaf1:1")[0]["lower_bound"] == ["xmit_wait"]
    assert any(step["wait_lower_bound"] for step in recorder.rows("history", "host1"))

    # Spread over a month, what is known of the waiting is slight.
    recorder.end()
    with closing(sqlite3.connect(recorder.file)) as history, history:
        history.execute("UPDATE samples SET period_ms = 1e10, previous_ms = time_ms - 3e9"
                        " WHERE id = (SELECT max(id) FROM samples)")
    assert job.verdict().endswith("the waiting on 1 of its 4 cables is unknown.")


def test_trouble_with_slurm_is_named(sm: OpenSM, job: Job) -> None:
    job.recorder.sweep(sm)
    for script, arguments, status, cause in [
        ("true", ["7; true"], 2, "is not a Slurm job's id"),
        ("exit 1", ["7"], 1, "sacct failed"),
        ("exec sleep 600", ["7", "--timeout", "100ms"], 1, "did not answer within 100ms"),
        ("echo what", ["7"], 1, "does not have the fields"),
        ("echo '7|1000|2000|1|host1'", ["7"], 1, "nothing was recorded from"),
        (f"echo '7|{job.start[1:]}|Unknown|1|cloud1'", ["7"], 1, "hosts are not in the fabric"),
    ]:
        result = job.ask_of(script, *arguments)
        assert result.returncode == status and cause in result.stderr, script


def test_a_few_symbol_errors_are_a_fault_from_hdr_up(lab: Lab) -> None:
    fabric = fat_tree()
    fabric.cable("host3", 1, "leaf2", 1, "4xHDR")
    sim = lab.simulate(fabric)
    sm = lab.opensm()
    sm.sweep()
    with recording(lab, sm) as recorder:
        job = Job(lab, recorder)
        sim.set("host3", 1, symbol_err_cnt=50)
        recorder.sweep(sm)
        assert job.verdict() == "the fabric was at fault: leaf2:1 to host3:1 had 50 errors."
