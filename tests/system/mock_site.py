# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""A mock each of Slurm, a pager and a mail server, and the shipped hook's settings for them."""

import email
import email.policy
import json
import os
import re
import subprocess
from contextlib import ExitStack
from email.message import Message
from http.server import BaseHTTPRequestHandler
from itertools import takewhile
from socketserver import BaseRequestHandler, StreamRequestHandler, ThreadingTCPServer
from threading import Event, Thread
from typing import Any

from tests.support.harness import Lab, wait_for
from tests.support.harness.waiting import PATIENCE

SCONTROL = """#!/bin/sh
[ ! -e "$0.down" ] || { echo 'Unable to contact slurm controller' >&2; exit 1; }
case $2 in *=nas*) echo 'slurm_update error: Invalid node name specified' >&2; exit 1; esac
(IFS="|"; echo "$*") >>"$0.log"
"""


class Site:
    def __init__(self, lab: Lab, cleanup: ExitStack) -> None:
        self.lab, self.cleanup = lab, cleanup
        self.hook = lab.build.prefix / "share/osmperfmgr/events/notify"
        self.posts: list[dict[str, Any]] = []
        self.mails: list[Message] = []
        self.recipients: list[bytes] = []
        self.down: set[str] = set()
        self.mail_answers = Event()
        self.mail_answers.set()
        site = self

        class Pager(BaseHTTPRequestHandler):
            def do_POST(self) -> None:
                post = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                if not (down := "webhook" in site.down):
                    site.posts.append(post)
                self.send_response(503 if down else 204)
                self.end_headers()

        class Mailbox(StreamRequestHandler):
            def handle(self) -> None:
                site.mail_answers.wait()
                self.wfile.write(b"421 later\r\n" if "mail" in site.down else b"220 mock\r\n")
                for line in self.rfile:
                    site.recipients += re.findall(rb"^RCPT TO:<(.*)>", line)
                    if line == b"DATA\r\n":
                        self.wfile.write(b"354 go on\r\n")
                        text = b"".join(takewhile(lambda row: row != b".\r\n", self.rfile))
                        site.mails.append(email.message_from_bytes(text, policy=email.policy.SMTP))
                    self.wfile.write(b"250 ok\r\n")

        scontrol = lab.directory / "scontrol"
        scontrol.write_text(SCONTROL)
        scontrol.chmod(0o755)
        scontrol.with_suffix(".log").touch()
        self.settings = {
            "PATH": f"{lab.directory}:{os.defpath}", "no_proxy": "*", "HOME": str(lab.directory),
            "DRAIN_ALERTS": "link_flaps symbol_err_cnt",
            "WEBHOOK_URL": f"http://{self._serve(Pager)}/ib",
            "SMTP_URL": f"smtp://{self._serve(Mailbox)}",
            "MAIL_FROM": "osmperf@example.org", "MAIL_TO": "hpc@example.org"}
        cleanup.callback(self.await_senders)
        cleanup.callback(self.mail_answers.set)

    def await_senders(self) -> None:
        """They outlive the hook, and write in the lab's folder."""
        for lock in sorted(self.lab.directory.glob("**/*.lock")):
            subprocess.run(["flock", lock, "true"], timeout=PATIENCE)

    def _serve(self, handler: type[BaseRequestHandler]) -> str:
        server = self.cleanup.enter_context(ThreadingTCPServer(("127.0.0.1", 0), handler))
        Thread(target=server.serve_forever, args=[0.02]).start()
        self.cleanup.callback(server.shutdown)
        return f"127.0.0.1:{server.server_address[1]}"

    def take_down(self, channel: str) -> None:
        self.down.add(channel)
        if channel == "drain":
            (self.lab.directory / "scontrol.down").touch()

    def bring_up(self) -> None:
        self.down.clear()
        (self.lab.directory / "scontrol.down").unlink(missing_ok=True)

    def drains(self) -> list[str]:
        return (self.lab.directory / "scontrol.log").read_text().splitlines()

    def drained(self) -> list[str]:
        return re.findall(r"nodename=([^|]*)", "".join(self.drains()))

    def counts(self) -> dict[str, int]:
        return {"drain": len(self.drains()), "webhook": len(self.posts), "mail": len(self.mails)}

    def texts(self) -> list[str]:
        """All that the pager has been told, and all that was mailed."""
        return ["\n".join(post["text"] for post in self.posts),
                "\n".join(str(mail.get_payload()) for mail in self.mails)]

    def notify(self, **fields: str) -> subprocess.CompletedProcess[str]:
        """Runs the hook for an alert at a switch's port, with these changes."""
        event = {"seq": "7", "time_ms": "1", "event": "alert_raised", "alert": "symbol_err_cnt",
                 "severity": "critical", "silenced": "false", "name": "leaf1", "port": "2",
                 "node_type": "switch", "peer_name": "node07 mlx5_0", "peer_node_type": "ca",
                 "description": "what happened", **fields}
        variables = {f"OSMPERF_{key.upper()}": value for key, value in event.items()}
        return subprocess.run([self.hook], env={**self.settings, **variables},
                              cwd=self.lab.directory, capture_output=True, text=True,
                              timeout=PATIENCE)

    def settle(self, **fields: str) -> subprocess.CompletedProcess[str]:
        """The same, and again for as long as it asks. A busy machine may need that."""
        [result] = wait_for(lambda: [result for result in [self.notify(**fields)]
                                     if result.returncode != 75], "the hook to finish")
        return result
