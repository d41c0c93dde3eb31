# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""Child processes that cannot outlive us."""

import os
import select
import time
from typing import IO, Mapping

from .waiting import PATIENCE


def supervised(command: list[str], environment: Mapping[str, str]) -> list[str]:
    """The kernel kills it when the starting thread ends. Only `command` gets `environment`."""
    assignments = [f"{key}={value}" for key, value in environment.items()]
    return ["setpriv", "--pdeathsig", "KILL", "env", *assignments, *command]


class Reader:
    """Cuts a stream's bytes at prompts."""

    def __init__(self, stream: IO[bytes]) -> None:
        self.stream = stream
        self.buffer = bytearray()

    def until(self, marker: bytes, timeout: float = PATIENCE) -> str:
        """The text before the next marker, which is consumed."""
        deadline = time.monotonic() + timeout
        searched = 0
        while (end := self.buffer.find(marker, searched)) < 0:
            searched = max(0, len(self.buffer) - len(marker))
            if not self._fill(deadline):
                raise EOFError(f"closed before {marker!r}, after {bytes(self.buffer[-500:])!r}")
        return self._take(end, len(marker))

    def rest(self, timeout: float = PATIENCE) -> str:
        """All text up to the end of the stream."""
        deadline = time.monotonic() + timeout
        while self._fill(deadline):
            pass
        return self._take(len(self.buffer), 0)

    def _take(self, length: int, skip: int) -> str:
        text = self.buffer[:length].decode(errors="surrogateescape")
        del self.buffer[:length + skip]
        return text

    def _fill(self, deadline: float) -> bool:
        if not select.select([self.stream], [], [], max(0, deadline - time.monotonic()))[0]:
            raise TimeoutError(f"nothing more came after {bytes(self.buffer[-500:])!r}")
        try:
            chunk = os.read(self.stream.fileno(), 1 << 20)
        except ConnectionResetError:
            return False
        self.buffer += chunk
        return bool(chunk)
