# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""A client of opensm's console."""

import socket
from typing import IO

from .process import Reader
from .waiting import PATIENCE

PROMPT = b"OpenSM $ "


class Console:
    def __init__(self, commands: IO[bytes], answers: IO[bytes],
                 connection: socket.socket | None = None) -> None:
        self.commands = commands
        self.answers = answers
        self.connection = connection
        self.reader = Reader(answers)

    @staticmethod
    def connect(port: int) -> "Console":
        """Leaves the greeting unread."""
        connection = socket.create_connection(("127.0.0.1", port))
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        return Console(connection.makefile("wb"), connection.makefile("rb"), connection)

    def send(self, text: str) -> None:
        self.commands.write(text.encode(errors="surrogateescape"))
        self.commands.flush()

    def answer(self, timeout: float = PATIENCE) -> str:
        """The text before the next prompt."""
        return self.reader.until(PROMPT, timeout)

    def run(self, command: str, timeout: float = PATIENCE) -> str:
        self.send(command + "\n")
        return self.answer(timeout)

    def close(self) -> None:
        for stream in (self.commands, self.answers, self.connection):
            try:
                if stream:
                    stream.close()
            except ConnectionError:  # of what was still unsent
                pass

    def __enter__(self) -> "Console":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
