# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""The installed unit and its hook, with a mock each of Slurm, a pager and a mail server."""

import email
import email.policy
import json
import os
import re
import subprocess
from contextlib import ExitStack
from email.message import Message
from http.server import BaseHTTPRequestHandler
from socketserver import BaseRequestHandler, StreamRequestHandler, TCPServer
from string import Template
from threading import Thread
from typing import Any, Iterator

import pytest

from tests.harness import Lab, OpenSM, wait_for
from tests.harness.process import supervised
from tests.harness.waiting import PATIENCE

from .follower import spoil


class Site:
    def __init__(self, lab: Lab, cleanup: ExitStack) -> None:
        self.lab, self.cleanup = lab, cleanup
        self.posts: list[dict[str, Any]] = []
        self.mails: list[Message] = []
        self.recipients: list[bytes] = []
        self.pager_status = 204
        site = self

        class Pager(BaseHTTPRequestHandler):
            def do_POST(self) -> None:
                site.posts.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
                self.send_response(site.pager_status)
                self.end_headers()

        class Mailbox(StreamRequestHandler):
            def handle(self) -> None:
                self.wfile.write(b"220 mock\r\n")
                for line in self.rfile:
                    site.recipients += re.findall(rb"^RCPT TO:<(.*)>", line)
                    if line == b"DATA\r\n":
                        self.wfile.write(b"354 go on\r\n")
                        text = b"".join(iter(self.rfile.readline, b".\r\n"))
                        site.mails.append(email.message_from_bytes(text, policy=email.policy.SMTP))
                    self.wfile.write(b"250 ok\r\n")

        scontrol = lab.directory / "scontrol"
        scontrol.write_text('#!/bin/sh\n(IFS="|"; echo "$*") >>"$0.log"\n')
        scontrol.chmod(0o755)
        scontrol.with_suffix(".log").touch()
        self.settings = {
            "PATH": f"{lab.directory}:{os.defpath}", "no_proxy": "*",
            "DRAIN_ALERTS": "link_flaps symbol_err_cnt",
            "WEBHOOK_URL": f"http://{self._serve(Pager)}/ib",
            "SMTP_URL": f"smtp://{self._serve(Mailbox)}",
            "MAIL_FROM": "osmperf@example.org", "MAIL_TO": "hpc@example.org"}

    def _serve(self, handler: type[BaseRequestHandler]) -> str:
        server = self.cleanup.enter_context(TCPServer(("127.0.0.1", 0), handler))
        Thread(target=server.serve_forever, args=[0.02]).start()
        self.cleanup.callback(server.shutdown)
        return f"127.0.0.1:{server.server_address[1]}"

    def drains(self) -> list[str]:
        return (self.lab.directory / "scontrol.log").read_text().splitlines()

    def notify(self, **fields: str) -> subprocess.CompletedProcess[str]:
        """Runs the hook for an alert at a switch's port, with these changes."""
        event = {"seq": "7", "time_ms": "1", "event": "alert_raised", "alert": "symbol_err_cnt",
                 "severity": "critical", "silenced": "false", "name": "leaf1", "port": "2",
                 "node_type": "switch", "peer_name": "node07 mlx5_0", "peer_node_type": "ca",
                 "description": "what happened", **fields}
        variables = {f"OSMPERF_{key.upper()}": value for key, value in event.items()}
        return subprocess.run([self.lab.build.prefix / "share/osmperfmgr/events/notify"],
                              env={**self.settings, **variables}, cwd=self.lab.directory,
                              capture_output=True, text=True, timeout=PATIENCE)


@pytest.fixture
def site(lab: Lab) -> Iterator[Site]:
    with ExitStack() as cleanup:
        yield Site(lab, cleanup)


def test_the_units_command_drains_pages_and_mails(lab: Lab, sm: OpenSM, site: Site) -> None:
    unit = dict(re.findall(r"^(\w+)=(.*)", (
        lab.build.prefix / "lib/systemd/system/osmperf-events.service").read_text(), re.MULTILINE))
    variables = {"HOOK": unit["Environment"].removeprefix("HOOK="), "OPTIONS": "--interval 20ms",
                 "STATE_DIRECTORY": lab.directory}
    command = Template(unit["ExecStart"]).substitute(variables).split()
    with subprocess.Popen(supervised(command, site.settings), env=lab.environment()) as service:
        try:
            wait_for((lab.directory / "cursor").exists, "the service to start")
            spoil(sm, "host4")
            [mail] = wait_for(lambda: site.mails, "the mail")
        finally:
            service.terminate()
    [event], [post] = lab.osmperf_json("events"), site.posts
    assert service.returncode == 0
    assert site.drains() == ["update|nodename=host4|state=drain|reason=InfiniBand: symbol_err_cnt"]
    assert post == {key: event[key] for key in post} and post["name"] == "host4"
    assert mail["Subject"] == "InfiniBand: alert_raised symbol_err_cnt"
    assert mail.get_payload().strip() == event["description"]


@pytest.mark.parametrize("fields, drains, posts, mails", [
    ({"peer_name": "node07.example.org HCA-1"}, 1, 1, 1),
    ({"alert": "rcv_err"}, 0, 1, 1),
    ({"peer_node_type": "switch"}, 0, 1, 1),
    ({"silenced": "true"}, 0, 0, 0),
    ({"event": "alert_cleared"}, 0, 1, 1),
    ({"event": "alert_cleared", "silenced": "true"}, 0, 1, 0),
    ({"event": "node_rebooted", "alert": ""}, 0, 0, 0),
    ({"event": "gap", "seq": "", "alert": "", "name": "", "port": ""}, 0, 1, 1),
])
def test_who_hears_of_what(site: Site, fields: dict[str, str], drains: int, posts: int,
                           mails: int) -> None:
    assert site.notify(**fields).returncode == 0
    assert [line.split("|")[1] for line in site.drains()] == ["nodename=node07"] * drains
    assert (len(site.posts), len(site.mails)) == (posts, mails)


@pytest.mark.parametrize("name", ["ALL", "node[1-999]", "a,b", "-h", "", '$(touch x)"\\é'])
def test_a_name_that_is_no_host_is_reported_and_drains_nothing(site: Site, name: str) -> None:
    result = site.notify(name=name, peer_name=name, description=name)
    assert result.returncode == 1 and "not draining" in result.stderr
    assert not site.drains() and not (site.lab.directory / "x").exists()
    assert site.posts[0]["name"] == name and len(site.mails) == 1


@pytest.mark.parametrize("between", [" ", ",", ", ", "\n\t"])
def test_a_list_may_have_commas_or_white_space(site: Site, between: str) -> None:
    site.settings["DRAIN_ALERTS"] = between.join(["rcv_err", "symbol_err_cnt", "link_flaps"])
    site.settings["MAIL_TO"] = between.join(["a@example.org", "b@example.org"])
    assert site.notify().returncode == 0 and len(site.drains()) == 1
    assert site.recipients == [b"a@example.org", b"b@example.org"]
    assert site.mails[0]["To"] == "a@example.org, b@example.org"


def test_a_pager_that_fails_does_not_stop_the_mail(site: Site) -> None:
    site.pager_status = 500
    result = site.notify()
    assert result.returncode == 1 and "500" in result.stderr and len(site.mails) == 1


def test_with_no_settings_it_only_prints(site: Site) -> None:
    site.settings = {"PATH": site.settings["PATH"]}
    result = site.notify()
    assert (result.returncode, result.stdout) == (0, "alert_raised what happened\n")
    assert not site.drains()
