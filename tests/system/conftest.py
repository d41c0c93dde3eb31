# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""Fixtures. For another fabric or other options, take `lab` and call simulate() and opensm()."""

from typing import Iterator

import pytest

from tests.support.harness import Build, Ibsim, Lab, OpenSM


@pytest.fixture(scope="session")
def build() -> Build:
    return Build.from_environment()


@pytest.fixture
def lab(build: Build) -> Iterator[Lab]:
    with Lab(build) as lab:
        yield lab
        for sm in lab.managers:  # pytest shows this only for a failure
            print(f"--- {sm.directory.name}\n{sm.report()}")


@pytest.fixture
def sim(lab: Lab) -> Ibsim:
    """The default fat_tree()."""
    return lab.sim


@pytest.fixture
def sm(lab: Lab) -> OpenSM:
    """A master with the plugin enabled, which has read every port of the default fabric."""
    sm = lab.opensm()
    sm.sweep()
    return sm
