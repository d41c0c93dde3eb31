# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""A problem of the manager cannot be silenced, so it must end when its cause does."""

import signal

from tests.support.harness import Lab, OpenSM, wait_for

from .support import reload
from .test_roles import prepare_pair, wait_role


def wait_alerts(sm: OpenSM, count: int) -> None:
    wait_for(lambda: sm.status().number("active alerts") == count, f"{count} alerts")


def test_a_dump_that_is_turned_off_is_no_longer_a_problem(lab: Lab) -> None:
    sm = lab.opensm(settings={"periodic_dump_file": lab.directory / "missing" / "dump"})
    sm.sweep()
    wait_alerts(sm, 1)
    reload(sm)
    wait_alerts(sm, 0)


def test_a_reload_ends_the_problem_of_a_damaged_file_to_inherit(lab: Lab) -> None:
    file = lab.directory / "damaged.state"
    file.write_text("not a state file")
    sm = lab.opensm(settings={"inherit_state_file": file})
    sm.sweep()
    wait_alerts(sm, 1)
    sm.do("reload")
    wait_alerts(sm, 0)


def test_a_master_that_steps_down_has_nothing_to_inherit(lab: Lab) -> None:
    first, second = prepare_pair(lab)
    second.start()
    wait_role(second, "master")
    wait_alerts(second, 1)
    first.start()
    second.send_signal(signal.SIGHUP)  # a heavy sweep, which finds the better SM
    wait_role(second, "standby")
    wait_alerts(second, 0)
