# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""`osmperf serve`: who is admitted, what may be asked, its bounds, and the prolog."""

import http.client
import os
import re
import signal
import socket
import socketserver
import ssl
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Iterator
from urllib.parse import unquote

import pytest

from tests.support.harness import Ibsim, Lab, OpenSM, gpu_cluster, wait_for
from tests.support.harness.exporter import fetch, synthetic_state
from tests.support.harness.recorder import moment, recording
from tests.support.harness.server import Server, allow_many_files, serving


@pytest.fixture
def server(lab: Lab, sm: OpenSM) -> Iterator[Server]:
    with serving(lab) as server:
        yield server


@pytest.fixture
def offline(lab: Lab) -> Iterator[Server]:
    with serving(lab, "--file", synthetic_state(lab, 400)) as server:
        yield server


def spoil(sm: OpenSM, name: str = "leaf1", port: int = 2) -> None:
    sm.sim.set(name, port, symbol_err_cnt=500)
    sm.sweep()


def test_the_token_is_made_once_kept_private_and_given_as_a_link(lab: Lab) -> None:
    with serving(lab) as first:
        assert re.fullmatch("[0-9a-f]{32}", first.token)
        assert first.link == f"http://127.0.0.1:{first.port}/?token={first.token}"
    assert (lab.directory / "token").stat().st_mode & 0o777 == 0o600
    with serving(lab) as second:
        assert second.token == first.token
    (lab.directory / "token").unlink()
    with serving(lab) as third:
        assert third.token != first.token


@pytest.mark.parametrize("text, mode, complaint", [
    ("", 0o600, "must hold"), ("short\n", 0o600, "must hold"), ("a b" * 9, 0o600, "must hold"),
    ("a" * 129, 0o600, "must hold"), ("a" * 32, 0o644, "open to every user")])
def test_a_weak_token_is_refused(lab: Lab, text: str, mode: int, complaint: str) -> None:
    file = lab.directory / "token"
    file.write_text(text)
    file.chmod(mode)
    result = lab.osmperf("serve", "--listen", "127.0.0.1:0", "--token-file", file, check=False)
    assert result.returncode == 1 and complaint in result.stderr


@pytest.mark.parametrize("ending", ["", "\r\n", " \t\n"])
def test_a_typed_token_may_end_as_editors_leave_it(lab: Lab, ending: str) -> None:
    file = lab.directory / "token"
    file.write_text("a" * 32 + ending)
    file.chmod(0o600)
    with serving(lab) as server:
        assert server.link.endswith("?token=" + "a" * 32)


def test_the_token_stays_out_of_the_journal(lab: Lab) -> None:
    log = lab.directory / "journal"
    with open(log, "w") as file:
        stream = f"{log.stat().st_dev}:{log.stat().st_ino}"
        with subprocess.Popen(
                [lab.build.osmperf, "serve", "--listen", "127.0.0.1:0"], stderr=file,
                env={**lab.environment(), "JOURNAL_STREAM": stream,
                     "STATE_DIRECTORY": str(lab.directory)}) as process:
            try:
                said = wait_for(log.read_text, "the announcement")
            finally:
                process.terminate()
    assert said.endswith(f"/, whose token is in {lab.directory}/token\n")


def test_nothing_is_served_without_the_whole_token(offline: Server) -> None:
    token, cookie = offline.token, f"osmperf-{offline.port}"
    for path in "/", "/index.html", "/api/v1/links", "/api/v1/health", "/nothing", "/?token=":
        for wrong in "", token[:-1], token + "0", token[:-1] + "x", token * 9:
            for name, value in (("X", ""), ("Authorization", f"Bearer {wrong}"),
                                ("Cookie", f"{cookie}={wrong}")):
                response, _ = fetch(offline.port, path, {name: value})
                assert (response.status, response.headers["Set-Cookie"]) == (401, None)
    assert fetch(offline.port, f"/api/v1/links?token={token}")[0].status == 401


def test_the_link_is_traded_for_a_cookie(offline: Server) -> None:
    response, _ = fetch(offline.port, f"/?token={offline.token}")
    cookie, *attributes = response.headers["Set-Cookie"].split("; ")
    assert (response.status, response.headers["Location"]) == (303, "./")
    assert {"HttpOnly", "SameSite=Strict"} <= set(attributes)
    assert fetch(offline.port, "/api/v1/status", {"Cookie": cookie})[0].status == 200
    page, _ = fetch(offline.port, "/", {"Cookie": cookie})
    policy = page.headers["Content-Security-Policy"]
    assert page.status == 200 and "default-src 'none'" in policy and "unsafe" not in policy


def test_each_answer_is_the_commands_json(lab: Lab, sm: OpenSM, server: Server) -> None:
    spoil(sm)
    sm.do("silence host3 --for 1h")
    for question, command in {
            "links?pattern=leaf1&bad&fields=name,port": "links leaf1 --bad --fields name,port",
            "ports?pattern=host%5B1-2%5D&fields=lid": "ports host[1-2] --fields lid",
            "route?from=host1&to=host3&fields=name": "route host1 host3 --fields name",
            "impact?pattern=leaf2:3": "impact leaf2:3", "events?limit=1": "events --limit 1",
            "summary?fields=hosts,cables": "summary --fields hosts,cables",
            "status?fields=sweeps": "status --fields sweeps", "nodes?switches": "nodes --switches",
            "check": "check", "silence": "silence", "congestion": "congestion"}.items():
        response, text = server.get(question)
        result = lab.osmperf(*command.split(), "--format", "json", check=False)
        assert (response.status, response.headers["Content-Type"]) == (200, "application/json")
        assert (text, int(response.headers["Osmperf-Status"])) == (result.stdout, result.returncode)


def test_queries_that_share_a_reading_answer_as_they_do_alone(sm: OpenSM, server: Server) -> None:
    spoil(sm)
    questions = ["check", "health", "nodes", "congestion", "events?pattern=leaf1",
                 "links?fields=name,condition", "summary?fields=cables", "impact?pattern=leaf2",
                 "route?from=host1&to=host3&fields=name"]
    alone = [server.get(question)[1] for question in questions]
    with ThreadPoolExecutor(16) as pool:
        assert [text for _, text in pool.map(server.get, questions * 30)] == alone * 30


def test_what_a_command_says_on_stderr_is_in_a_header(server: Server) -> None:
    response, _ = server.get("check?pattern=host1,h%C3%B6st%25")
    assert unquote(response.headers["Osmperf-Notes"]) == 'osmperf: nothing matches "höst%"\n'


def test_a_request_can_change_nothing_and_name_no_file(lab: Lab, server: Server) -> None:
    file = lab.save_snapshot("state")
    for name in ("clear forget unsilence sweep disable enable reload verify diff snapshot record "
                 "export serve top selftest ../../index.html").split():
        assert server.status(name) == 404
    for question in (f"links?file={file}", f"links?socket={file}", f"links?history={file}",
                     f"health?file={file}", "links?timeout=1h", "links?format=dot", "events?follow",
                     "events?exec=true", f"events?cursor-file={file}", "silence?pattern=host1",
                     "silence?pattern=host1&for=1h", "job?id=--help", "links?pattern", "route"):
        assert server.status(question) == 400, question
    for method in "POST", "PUT", "DELETE":
        assert fetch(server.port, "/api/v1/silence", server.headers, method)[0].status == 405
    assert fetch(server.port, f"/../..{file}", server.headers)[0].status == 404
    assert server.rows("silence") == []


def test_health_is_200_only_for_ok(lab: Lab, sm: OpenSM, server: Server) -> None:
    assert server.status("health") == 200
    spoil(sm)
    for host, status in ("host1", 200), ("host2", 503), ("nobody", 503):
        response, text = server.get(f"health?pattern={host}")
        assert (response.status, text) == (status, lab.osmperf("check", host, check=False).stdout)


def test_it_outlives_the_manager(sm: OpenSM, server: Server) -> None:
    assert server.status("links?pattern=nobody") == 404
    sm.stop()
    assert server.status("links") == 503
    assert server.get("health")[1].startswith("UNKNOWN - no manager is running")
    sm.start()
    sm.sweep()
    wait_for(lambda: server.status("health") == 200, "the manager to be found again")


@pytest.mark.parametrize("named", [False, True])
def test_only_a_span_is_answered_from_the_history(lab: Lab, sm: OpenSM, named: bool) -> None:
    with recording(lab, sm) as recorder:
        start = moment()
        spoil(sm)
        recorder.catch_up(sm)
    sm.do("clear leaf1:2")
    with serving(lab, *["--socket", sm.socket] * named) as server:
        assert server.rows("links?bad") == []
        assert server.rows(f"links?bad&since={start}&fields=port") == [{"port": 2}]
        assert "alert_raised" in [row["event"] for row in server.rows(f"events?since={start}")]
        assert sum(row["errors"] or 0 for row in server.rows("history?pattern=leaf1:2")) == 500


def test_slow_jobs_keep_no_prolog_waiting(
        lab: Lab, sm: OpenSM, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("PATH", f"{lab.directory}:{os.environ['PATH']}")
    monkeypatch.setenv("SLURM_TIME_FORMAT", "relative")
    asked, go, sacct = (lab.directory / name for name in ("asked", "go", "sacct"))
    with recording(lab, sm) as recorder:
        start, end = moment()[1:], recorder.sweep(sm)[1:]
    sacct.write_text(f'#!/bin/sh\necho "$SLURM_TIME_FORMAT" >>{asked}\n'
                     f"until test -e {go}; do sleep 0.1; done\necho '7|{start}|{end}|1|host2'\n")
    sacct.chmod(0o755)
    asked.touch()
    with serving(lab, "--timeout", "1m") as server, ThreadPoolExecutor(12) as pool:
        jobs = [pool.submit(server.rows, "job?id=7&fields=run") for _ in range(12)]
        wait_for(lambda: asked.read_text() == "%s\n" * 8, "eight jobs to have their turn")
        assert server.status("health?pattern=host2") == 200
        go.touch()
        assert [job.result() for job in jobs] == [[{"run": 1}]] * 12


@contextmanager
def counting_manager(path: Path, state: Path) -> Iterator[list[bytes]]:
    requests = []

    class Handler(socketserver.StreamRequestHandler):
        def handle(self) -> None:
            requests.append(self.rfile.readline())
            self.wfile.write(b"OK\n" + state.read_bytes())

    with socketserver.UnixStreamServer(str(path), Handler) as manager:
        threading.Thread(target=manager.serve_forever).start()
        try:
            yield requests
        finally:
            manager.shutdown()


def test_a_thousand_prologs_share_a_few_readings(lab: Lab) -> None:
    path = lab.directory / "mock.sock"
    with counting_manager(path, synthetic_state(lab, 4000)) as requests, \
            serving(lab, "--socket", path) as server:
        began = time.monotonic()
        assert server.crowd(f"health?pattern=host{n:05}" for n in range(1000)) == [200] * 1000
        assert len(requests) <= 31 + 10 * (time.monotonic() - began)


def test_clients_that_leave_in_the_middle_give_their_turn_back(lab: Lab) -> None:
    with serving(lab, "--file", synthetic_state(lab, 1600)) as server:
        assert server.crowd(["ports"] * 8) == [200] * 8
        for _ in range(9):
            assert fetch(server.port, "/api/v1/ports", server.headers, "HEAD")[0].status == 200
        assert len(server.rows("ports")) == 1600


def test_a_long_hostlist_fits_and_a_larger_request_does_not(offline: Server) -> None:
    assert offline.status("health?pattern=" + ",".join(["host00001"] * 6000)) == 200
    try:
        assert offline.status("health?pattern=" + "x" * 140_000) == 414
    except ConnectionError:  # the refusal may overtake the request
        pass
    assert offline.status("health") == 200


def test_one_address_gets_a_bounded_number_of_connections(offline: Server) -> None:
    allow_many_files()
    with ExitStack() as stack:
        *admitted, extra = (stack.enter_context(offline.dial()) for _ in range(1501))
        admitted[-1].sendall(b"GET /api/v1/status HTTP/1.1\r\nHost: x\r\n\r\n")
        assert extra.recv(1) == b"" and admitted[-1].recv(12) == b"HTTP/1.1 401"


def test_a_request_that_never_ends_is_cut(offline: Server) -> None:
    with offline.dial() as client, pytest.raises(ConnectionError):
        client.sendall(b"GET / HTTP/1.1\r\nX: ")
        wait_for(lambda: client.sendall(b"x"), "the cut", timeout=25)


def test_a_connection_that_idles_after_its_answer_is_closed(offline: Server) -> None:
    with offline.dial() as client:
        client.settimeout(45)
        client.sendall(b"GET /api/v1/status HTTP/1.1\r\nHost: x\r\n"
                       b"Authorization: Bearer %b\r\n\r\n" % offline.token.encode())
        assert client.makefile("rb").read().startswith(b"HTTP/1.1 200")


def test_it_serves_tls(lab: Lab) -> None:
    certificate, key = lab.directory / "crt", lab.directory / "key"
    subprocess.run([*"openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj "
                    "/CN=x -addext subjectAltName=IP:127.0.0.1".split(), "-out", str(certificate),
                    "-keyout", str(key)], check=True, capture_output=True)
    with serving(lab, "--file", synthetic_state(lab, 80), "--tls-cert", certificate,
                 "--tls-key", key) as server, closing(http.client.HTTPSConnection(
                     "127.0.0.1", server.port,
                     context=ssl.create_default_context(cafile=certificate))) as connection:
        assert server.link.startswith("https://")
        connection.request("GET", "/api/v1/summary?fields=hosts", headers=server.headers)
        assert b'{"hosts":20}' in connection.getresponse().read()
        connection.request("GET", f"/?token={server.token}")
        assert connection.getresponse().headers["Set-Cookie"].endswith("; Secure")
    serve = "serve", "--listen", "127.0.0.1:0", "--token-file", "token", "--tls-cert", certificate
    assert lab.osmperf(*serve, check=False).returncode == 2
    assert "a pair" in lab.osmperf(*serve, "--tls-key", certificate, check=False).stderr


def prolog(lab: Lab, port: int, token: str, host: str) -> int:
    settings = lab.directory / "curlrc"
    settings.write_text(f'url = "http://127.0.0.1:{port}/api/v1/health"\n'
                        f'header = "Authorization: Bearer {token}"\n')
    return subprocess.run(lab.build.prefix / "share/osmperfmgr/slurm/prolog", env={
        "OSMPERF_CURLRC": str(settings), "SLURMD_NODENAME": host}).returncode


def test_the_prolog_fails_only_on_a_known_fault(lab: Lab) -> None:
    sim = lab.simulate(gpu_cluster())
    sm = lab.opensm()
    sm.sweep()
    for adapter in "gpu03 mlx5_1", "gpu04 mlx5_0", "gpu04 mlx5_1":
        sim.unlink(adapter)
    sm.resweep()
    spoil(sm, "leaf0", 2)
    with serving(lab) as server:
        assert [prolog(lab, server.port, server.token, f"gpu0{n}") for n in range(1, 6)] == [
            0, 1, 1, 1, 0]
        assert prolog(lab, server.port, "wrong", "gpu02") == 0
        sm.stop()
        assert prolog(lab, server.port, server.token, "gpu02") == 0


@pytest.mark.parametrize("line", ['url\u00a0= "http://127.0.0.1:1/"', "url = \u201c\u201d",
                                  '\ufeffurl = "http://127.0.0.1:1/"'])
def test_the_prolog_names_a_pasted_character_in_its_file(lab: Lab, line: str) -> None:
    settings = lab.directory / "curlrc"
    settings.write_text(f'{line}\nheader = "Authorization: Bearer secret"\n')
    result = subprocess.run(lab.build.prefix / "share/osmperfmgr/slurm/prolog", text=True,
                            env={"OSMPERF_CURLRC": str(settings)}, errors="replace",
                            capture_output=True)
    assert f"{settings} has a character that is not ASCII" in result.stderr
    assert result.returncode == 0 and "secret" not in result.stderr


def test_the_prolog_lets_the_job_start_if_the_server_is_away_or_hangs(
        lab: Lab, offline: Server) -> None:
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        assert prolog(lab, deaf.getsockname()[1], offline.token, "host00001") == 0
    with ExitStack() as stack:
        offline.process.send_signal(signal.SIGSTOP)
        stack.callback(offline.process.send_signal, signal.SIGCONT)
        assert prolog(lab, offline.port, offline.token, "host00001") == 0


def test_nodes_have_their_places_and_the_state_of_each_port(lab: Lab) -> None:
    sim = lab.simulate(gpu_cluster(hosts=3))
    sm = lab.opensm()
    sm.sweep()
    sim.unlink("spine2")
    sm.resweep()
    spoil(sm, "leaf1", 2)
    assert [(row["name"], row["tier"], row["rail"], row["absent"])
            for row in lab.osmperf_json("nodes", "--switches", "--limit", 5)] == [
        ("leaf0", 1, "mlx5_0", False), ("leaf1", 1, "mlx5_1", False),
        ("service", 1, "mlx5_0", False), ("spine1", 2, None, False), ("spine2", 2, None, True)]
    [leaf] = lab.osmperf_json("nodes", "leaf1")
    assert leaf["conditions"] == ["ok", "errors", "ok", "ok", "down", "none"]
    assert [load is None for load in leaf["utilisations"]] == [False] * 4 + [True] * 2
    assert lab.osmperf("nodes", "gpu02", "--fields", "name,host,condition").stdout == (
        "name,host,condition\ngpu02 mlx5_0,gpu02,ok\ngpu02 mlx5_1,gpu02,errors\n")


def test_a_limit_keeps_the_last_events(lab: Lab, sm: OpenSM, sim: Ibsim) -> None:
    for host in "host2", "host3", "host4":
        sm.do(f"silence {host} --for 1h")
    assert lab.osmperf_json("events", "--limit", 2) == lab.osmperf_json("events")[-2:]
    assert lab.osmperf("events", "--limit", 2, "--follow", check=False).returncode == 2
