# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""The fabric that `./dev demo --stay` leaves up."""

from tests.support.demo import demonstrate
from tests.support.harness import Lab, fat_tree
from tests.support.harness.nvidia import of_nvidia


def test_opensm_outlives_a_question_about_its_own_cable(lab: Lab) -> None:
    sm = demonstrate(lab, of_nvidia(fat_tree()))
    assert "vendor_queries is never" in lab.osmperf("cable", "host1", check=False).stderr
    sm.sweep()
