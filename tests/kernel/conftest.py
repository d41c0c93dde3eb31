# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""Fixtures, as those of the system tests but on the guest's kernel."""

from pathlib import Path
from typing import Iterator

import pytest

from tests.support.harness import Build, OpenSM

from .lab import KernelLab
from .support import start


@pytest.fixture(scope="session", autouse=True)
def build() -> Build:
    if not Path("/dev/fake_hca").exists():
        pytest.exit("these tests run only in the guest that tests/kernel/run boots")
    return Build.from_environment()


@pytest.fixture
def lab(build: Build) -> Iterator[KernelLab]:
    with KernelLab(build) as lab:
        yield lab
        for sm in lab.managers:  # pytest shows this only for a failure
            print(f"--- {sm.directory.name}\n{sm.report()}")


@pytest.fixture
def sm(lab: KernelLab) -> OpenSM:
    """A master on host1, which has read every port of the default fabric."""
    return start(lab)
