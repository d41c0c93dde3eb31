# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""The fabric that `./dev demo --stay` leaves up."""

import subprocess
import sys
from urllib.parse import urlsplit

from tests.support.demo import demonstrate
from tests.support.harness import Lab, fat_tree
from tests.support.harness.build import SOURCE
from tests.support.harness.exporter import fetch
from tests.support.harness.nvidia import of_nvidia


def test_it_prints_a_link_that_opens_its_page() -> None:
    with subprocess.Popen([sys.executable, "-m", "tests.support.demo", "--stay"], cwd=SOURCE,
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as demo:
        assert demo.stdout
        link = urlsplit(next(line.strip() for line in demo.stdout if "/?token=" in line))
        token = {"Authorization": f"Bearer {link.query.removeprefix('token=')}"}
        status = fetch(link.port or 0, "/", token)[0].status
        demo.communicate("quit\n")
    assert (status, demo.returncode) == (200, 0)


def test_opensm_outlives_a_question_about_its_own_cable(lab: Lab) -> None:
    sm = demonstrate(lab, of_nvidia(fat_tree()))
    assert "vendor_queries is never" in lab.osmperf("cable", "host1", check=False).stderr
    sm.sweep()
