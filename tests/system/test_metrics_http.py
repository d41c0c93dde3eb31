# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""The exporter as an HTTP server, on a synthetic state file."""

import gzip
import http.client
import socket
from contextlib import ExitStack, closing
from typing import Iterator

import pytest

from tests.support.harness import Lab, wait_for
from tests.support.harness.waiting import PATIENCE
from tests.support.harness.exporter import (
    Exporter, Series, connect, exporting, fetch, synthetic_state)

# The only series that two scrapes of one file agree on are those without an age.
TIMELESS = "/metrics?groups=traffic,multicast,congestion,errors,topology"


@pytest.fixture
def exporter(lab: Lab) -> Iterator[Exporter]:
    with exporting(lab, "--file", synthetic_state(lab, 400)) as exporter:
        yield exporter


def test_gzip_holds_the_same_text(exporter: Exporter) -> None:
    plain, text = fetch(exporter.port, TIMELESS)
    packed, body = fetch(exporter.port, TIMELESS, {"Accept-Encoding": "br, gzip"})
    assert plain.headers["Content-Type"] == "text/plain; version=0.0.4; charset=utf-8"
    assert (plain.headers["Content-Encoding"], packed.headers["Content-Encoding"]) == (None, "gzip")
    assert gzip.decompress(body) == text
    assert len(body) < len(text) / 4


def test_one_connection_serves_many_scrapes(exporter: Exporter) -> None:
    with closing(connect(exporter.port)) as connection:
        for _ in range(10):  # more than there is room for, had any of them been kept
            for method in ("HEAD", "GET"):
                connection.request(method, "/metrics?groups=details")
                response = connection.getresponse()
                assert (response.status, response.will_close) == (200, method == "HEAD")
                assert (b"osmperfmgr_up 1" in response.read()) == (method == "GET")


def test_request_overrides_the_command_line(lab: Lab) -> None:
    def fabric_names(series: Series) -> set[str]:
        assert series.value("osmperfmgr_up") == 1
        return {name for name in series.names if not name.startswith("osmperfmgr_")}

    with exporting(lab, "--file", synthetic_state(lab, 400), "--groups", "congestion",
                   "--nodes", "switch") as exporter:
        assert fabric_names(exporter.scrape()) == {"infiniband_switch_port_transmit_wait_total"}
        assert fabric_names(exporter.scrape("?nodes=hca")) == {
            "infiniband_hca_port_transmit_wait_total"}
        assert fabric_names(exporter.scrape("?groups=traffic%2Cdetails")) == {
            f"infiniband_switch_port_{way}_{what}_total" for way in ("transmit", "receive")
            for what in ("data_bytes", "packets")}


def test_bad_requests_are_told_why(exporter: Exporter) -> None:
    for method, path, status, words in [
            ("GET", "/metrics?groups=eror", 400, b'"eror" is none of traffic,'),
            ("GET", "/metrics?groups", 400, b'"" is none of'),
            ("GET", "/metrics?group=errors&nodes=hca", 400, b'"group" is neither'),
            ("GET", "/other", 404, b"/metrics"),
            ("GET", "/", 200, b"/metrics"),
            ("POST", "/metrics", 405, b"GET")]:
        response, body = fetch(exporter.port, path, method=method)
        assert response.status == status and words in body, path


def test_bad_options_are_told_why(lab: Lab, exporter: Exporter) -> None:
    for options, words in [
            (["--listen", "9315"], "is not ADDR:PORT"),
            (["--listen", ":9315"], "is not ADDR:PORT"),
            (["--listen", "::1:9315"], "is not ADDR:PORT"),
            (["--listen", "127.0.0.1:65536"], "is not a port number"),
            (["--listen", f"127.0.0.1:{exporter.port}"], "Address already in use"),
            (["--listen"], "--listen needs a value"),
            (["--groups", "errors,"], "is none of"),
            (["--nodes", "router"], "is none of switch,hca"),
            (["--max-age", "1m"], "needs --file"),
            (["--file", "any", "--max-age", "soon"], "is not a time"),
            (["--bogus"], "unknown option --bogus"),
            (["extra"], '"extra"')]:
        result = lab.osmperf("export", *options, check=False)
        assert result.returncode != 0 and words in result.stderr, options
    assert "--listen ADDR:PORT" in lab.osmperf("export", "--help").stdout


def test_stalled_scrapes_are_bounded_and_do_not_hold_up_the_exit(lab: Lab) -> None:
    def stall(connection: http.client.HTTPConnection) -> http.client.HTTPResponse:
        connection.request("GET", "/metrics")
        return clients.enter_context(connection.getresponse())

    # The text is far longer than a socket's buffers.
    with ExitStack() as clients, exporting(lab, "--file", synthetic_state(lab, 24_000)) as exporter:
        connections = [clients.enter_context(closing(connect(exporter.port))) for _ in range(4)]
        stalled = [stall(connection) for connection in connections]
        assert [response.status for response in stalled] == [200] * 4
        assert fetch(exporter.port, "/metrics")[0].status == 503

        connections[-1].close()
        wait_for(lambda: fetch(exporter.port, "/metrics?groups=details")[0].status == 200,
                 "room, well before an idle connection is cut", timeout=20)

        exporter.process.terminate()
        assert exporter.process.wait(10) == 0
        with pytest.raises((http.client.IncompleteRead, ConnectionResetError)):
            stalled[0].read()


def test_idle_connections_are_bounded(exporter: Exporter) -> None:
    def answers() -> bool:
        try:
            return fetch(exporter.port, "/")[0].status == 200
        except ConnectionError:
            return False

    with ExitStack() as clients:
        idle = [clients.enter_context(socket.create_connection(("127.0.0.1", exporter.port),
                                                               PATIENCE)) for _ in range(17)]
        assert idle[-1].recv(1) == b""
        idle[0].close()
        wait_for(answers, "room for a connection")
