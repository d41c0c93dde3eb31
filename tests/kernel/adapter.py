# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""An adapter of the guest's kernel, and the bridge that cables it to a node of ibsim."""

import subprocess
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import NamedTuple

from tests.support.harness import Build, Ibsim, Node, wait_for
from tests.support.harness.process import Reader, supervised
from tests.support.harness.waiting import PATIENCE


@dataclass(frozen=True)
class Faults:
    # Of performance MADs:
    only_lid: int = 0  # 0 is every LID
    lose_gets: int = 0  # percent
    lose_sets: int = 0
    lose_replies: int = 0
    delay_ms: int = 0  # of each reply
    duplicate: bool = False  # a reply comes at once, and again after the delay
    # Of directed SMPs:
    lose_smps_from_hop: int = 0  # those that go this far, or farther
    only_smp_attribute: int = 0
    # Of all that QP1 sends, the SA's answers too. Nothing is lost: it waits in the kernel.
    qp1_rate: int = 0  # MADs a second
    qp1_stalled: bool = False


class Sent(NamedTuple):
    """A MAD that left the adapter. Each of the kernel's retries is one."""

    management_class: int
    method: int
    attribute: int
    lid: int
    port: int
    tid: int
    pkey_index: int
    lost: int


class Adapter:
    """The kernel knows it by its node's name."""

    def __init__(self, build: Build, sim: Ibsim, node: Node) -> None:
        self.name = node.name
        self.port = Path("/sys/class/infiniband", self.name, "ports/1")
        command = [str(build.directory / "tests/kernel/bridge/bridge"), sim.socket_name, node.id,
                   self.name]
        sim.command("Attached")  # its first prompt comes before it has sockets
        self._bridge = subprocess.Popen(supervised(command, {}), stdin=subprocess.PIPE,
                                        stdout=subprocess.PIPE)
        assert self._bridge.stdout
        self._answers = Reader(self._bridge.stdout)
        self.plug()

    def _command(self, line: str) -> str:
        assert self._bridge.stdin
        self._bridge.stdin.write(f"{line}\n".encode())
        self._bridge.stdin.flush()
        return self._answers.until(b"done\n")

    def close(self) -> None:
        self._bridge.communicate(timeout=PATIENCE)
        assert self._bridge.returncode == 0

    def plug(self) -> None:
        """Returns when its umad device can be opened."""
        self._command("plug")

    def unplug(self) -> None:
        """As when its driver is unloaded. The node and its link stay in the fabric."""
        self._command("unplug")

    def suffer(self, faults: Faults) -> None:
        """In place of all earlier faults."""
        for name, value in asdict(faults).items():
            self._command(f"{name} {value:d}")

    def heal(self) -> None:
        self.suffer(Faults())

    def sent(self) -> list[Sent]:
        """Every performance MAD, and every lost SMP, since the last call."""
        return [Sent(*map(int, line.split())) for line in self._command("trace").splitlines()]

    def replies(self) -> int:
        """How many performance MADs have ever come in."""
        return int(self._command("replies"))

    def pkey(self, index: int) -> int:
        return int((self.port / f"pkeys/{index}").read_text(), 16)

    def wait_active(self) -> None:
        wait_for(lambda: "ACTIVE" in (self.port / "state").read_text(), f"{self.name} to be active")
