# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""The harness's lab, with the kernel between opensm and the fabric in place of a preload."""

import subprocess
from typing import TYPE_CHECKING

from tests.support.harness import Build, Lab, Node, OpenSM, Setup
from tests.support.harness.opensm import Values
from tests.support.harness.waiting import PATIENCE

from .adapter import Adapter

if TYPE_CHECKING:
    from typing_extensions import Unpack


def run(*command: object) -> str:
    """Runs a program of the guest, which must succeed."""
    result = subprocess.run([str(word) for word in command], capture_output=True, text=True,
                            timeout=PATIENCE)
    assert result.returncode == 0, f"{result}"
    return result.stdout


class KernelOpenSM(OpenSM):
    def _options(self) -> Values:
        return {**super()._options(), "guid": f"{self.port_guid:#x}"}

    def _environment(self) -> dict[str, str]:
        environment = super()._environment()
        del environment["LD_PRELOAD"]
        return environment


class KernelLab(Lab):
    def __init__(self, build: Build | None = None) -> None:
        super().__init__(build)
        self._adapters: dict[Node, Adapter] = {}

    def __enter__(self) -> "KernelLab":
        return self

    def adapter(self, host: str | Node = "host1") -> Adapter:
        """That host's, which is plugged in when first asked for."""
        node = self.sim.fabric[host]
        if node not in self._adapters:
            self._adapters[node] = Adapter(self.build, self.sim, node)
            self._cleanup.callback(self._remove, node)
        return self._adapters[node]

    def _remove(self, node: Node) -> None:
        self._adapters.pop(node).close()

    def prepare(self, **setup: "Unpack[Setup]") -> OpenSM:
        sm = KernelOpenSM(self.build, self.sim, self.directory / f"sm{len(self.managers) + 1}",
                          setup)
        self.adapter(sm.host)
        self.managers.append(sm)
        return sm

    def close(self) -> None:
        """Stock opensm cannot end without its adapter, nor any program with a stalled QP1."""
        for sm in self.managers:
            if sm.process:
                self._cleanup.callback(sm.stop)
        for adapter in self._adapters.values():
            self._cleanup.callback(adapter.heal)
        super().close()
