# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""The perfmgr options of opensm.conf, the settings file, and reloading it."""

from typing import Callable

import pytest

from tests.support.harness import Lab, OpenSM, Setup, fat_tree, wait_for

from .support import NEW_ERRORS, reload, symbol_errors, wait_figure
from .tap import CLASS_PORT_INFO, PORT_COUNTERS, Tap, tap_library

Start = Callable[..., OpenSM]


@pytest.fixture(params=["options", "settings"])
def start(lab: Lab, request: pytest.FixtureRequest) -> Start:
    """Gives the values in opensm.conf, and then in osmperfmgr.conf."""
    def with_values(**values: object) -> OpenSM:
        setup: Setup = {"options": values} if request.param == "options" else {"settings": values}
        setup["preload"] = [tap_library(lab)]
        sm = lab.opensm(**setup)
        sm.sweep()
        return sm

    return with_values


def test_the_sweep_time_of_opensm_conf_holds(start: Start) -> None:
    sm = start(perfmgr_sweep_time_s=1)
    assert sm.status()["sweep time"] == "1s"
    wait_figure(sm, "sweeps done")


def test_max_outstanding_queries(lab: Lab, start: Start) -> None:
    lab.simulate(fat_tree(hosts=10))
    sm = start(perfmgr_max_outstanding_queries=3)
    assert sm.status()["outstanding queries/max"] == "0/3"
    assert Tap(sm, from_start=True).most_outstanding() == 3


def test_ignore_cas_polls_only_switches(lab: Lab, start: Start) -> None:
    sm = start(perfmgr_ignore_cas=True)
    switches = {"leaf1", "leaf2", "spine1"}
    assert sm.counters().names == switches
    assert {mad.lid for mad in Tap(sm, True).mads()} == {lab.sim.lid(name) for name in switches}
    assert sm.port("leaf1", 2)["peer_name"] == "host2"


def test_rm_nodes_off(lab: Lab, start: Start) -> None:
    sm = start(perfmgr_rm_nodes=False)
    lab.sim.unlink("host4")
    sm.resweep()
    assert sm.status()["remove missing nodes from DB"] == "FALSE"
    assert not sm.swept()["host4", 1].active
    assert sm.perfmgr("clear_inactive") == "Removed 1 nodes from Database\n"
    assert "host4" not in sm.swept().names


def test_log_errors_off(lab: Lab, start: Start) -> None:
    sm = start(perfmgr_log_errors=False)
    lab.sim.set("leaf1", 3, symbol_err_cnt=7)
    assert symbol_errors(sm) == 7
    assert sm.log_lines(NEW_ERRORS) == []


def test_query_cpi_off(start: Start) -> None:
    sm = start(perfmgr_query_cpi=False)
    assert sm.status()["query ClassPortInfo"] == "FALSE"
    assert {mad.attribute for mad in Tap(sm, from_start=True).mads()} == {PORT_COUNTERS}
    assert sm.counters()["leaf1", 3]["xmit_pkts"] > 0


def test_xmit_wait_log(lab: Lab, start: Start) -> None:
    sm = start(perfmgr_xmit_wait_log=True, perfmgr_xmit_wait_threshold=1000)
    lab.sim.set("leaf1", 2, xmit_wait=999)
    lab.sim.set("leaf1", 3, xmit_wait=1000)
    sm.sweep()
    assert [line[line.index("ERR"):] for line in sm.log_lines(NEW_ERRORS)] == [
        'ERR 543D: XmitWait : 1000 : node "leaf1" (NodeGUID: 0x2c90200000010) : port 3']


def test_xmit_wait_is_not_logged_by_default(sm: OpenSM) -> None:
    sm.sim.set("leaf1", 3, xmit_wait=10**9)
    assert sm.swept()["leaf1", 3]["xmit_wait"] == 10**9
    assert sm.log_lines(NEW_ERRORS) == []


def test_redirects_can_be_turned_off(start: Start) -> None:
    assert start(perfmgr_redir=False).do("dump_redir").startswith(
        "Perfmgr redirection not enabled\n")


def test_event_db_dump_file(lab: Lab, start: Start) -> None:
    sm = start(event_db_dump_file=lab.directory / "elsewhere")
    sm.do("dump_counters")
    assert (lab.directory / "elsewhere").read_text() == sm.do("pc")
    assert not sm.dump_file.exists()


def test_command_line_flags(lab: Lab) -> None:
    sm = lab.opensm(options={"perfmgr": False},
                    arguments=["--perfmgr", "--perfmgr_sweep_time_s", "77"])
    sm.sweep()
    assert (sm.status()["state"], sm.status()["sweep time"]) == ("Enabled", "77s")


@pytest.mark.parametrize("enabled", [True, False])
def test_the_settings_file_wins(lab: Lab, enabled: bool) -> None:
    sm = lab.opensm(options={"perfmgr": not enabled}, settings={"perfmgr": enabled})
    wait_for(sm.is_listening, "the plugin to start")
    assert sm.status()["state"] == ("Enabled" if enabled else "Disabled")


def test_the_default_settings_file_is_beside_opensm_conf(lab: Lab) -> None:
    sm = lab.opensm(options={"event_plugin_options": None}, settings={"perfmgr_sweep_time_s": 77})
    assert sm.status()["sweep time"] == "77s"


def test_other_plugins_options_are_skipped(lab: Lab) -> None:
    (lab.directory / "ours").write_text("perfmgr_sweep_time_s 77\n")
    words = f"ufm --conf_file /missing -v osmperfmgr --conf_file {lab.directory}/ours other --x"
    sm = lab.opensm(options={"event_plugin_options": words})
    assert sm.status()["sweep time"] == "77s"


def test_the_console_changes_these_options(lab: Lab) -> None:
    sm = lab.opensm(preload=[tap_library(lab)])
    sm.sweep()
    for command, label, value in (("clear_rm_nodes", "remove missing nodes from DB", "FALSE"),
                                  ("set_rm_nodes", "remove missing nodes from DB", "TRUE"),
                                  ("clear_query_cpi", "query ClassPortInfo", "FALSE"),
                                  ("set_query_cpi", "query ClassPortInfo", "TRUE")):
        assert sm.perfmgr(command) == ""
        assert sm.status()[label] == value


def test_set_query_cpi_moves_to_the_wide_counters(lab: Lab) -> None:
    sm = lab.opensm(options={"perfmgr_query_cpi": False}, preload=[tap_library(lab)])
    sm.sweep()
    sm.do("set_query_cpi")
    sm.sweep()
    assert any(mad.attribute == CLASS_PORT_INFO for mad in Tap(sm, from_start=True).mads())
    lab.sim.set("leaf1", 2, xmit_data=25 * 10**9)
    assert sm.swept()["leaf1", 2]["xmit_data"] >= 25 * 10**9 - 10**6


def test_an_untidy_file_reads_as_the_clean_one(lab: Lab) -> None:
    sm = lab.opensm(settings=b'\xef\xbb\xbfPerfMgr_Sweep_Time_S\t \t"77"  # a comment\r\n\r\n'
                             b"  perfmgr_rm_nodes false\r\n"
                             b"perfmgr_max_outstanding_queries '9'")
    status = sm.status()
    assert status["sweep time"] == "77s"
    assert status["remove missing nodes from DB"] == "FALSE"
    assert status["outstanding queries/max"].endswith("/9")
    assert sm.log_lines("0x01 -> ") == []


def test_bad_lines_are_named_and_the_rest_apply(lab: Lab) -> None:
    sm = lab.opensm(settings=b"colour blue\nperfmgr_sweep_time_s 77\nhardware_clears sometimes\n")
    assert sm.log_lines(f"osmperfmgr: {sm.settings_file}:1: .*colour")
    assert sm.log_lines(f"osmperfmgr: {sm.settings_file}:3: .*sometimes")
    assert sm.status()["sweep time"] == "77s"
    assert symbol_errors(sm) == 0


def test_a_named_file_that_is_missing(lab: Lab) -> None:
    sm = lab.prepare()
    sm.settings_file.unlink()
    sm.start()
    assert sm.log_lines(f"osmperfmgr: .*{sm.settings_file}.*No such file")
    assert symbol_errors(sm) == 0


@pytest.mark.parametrize("text", [b"x" * 100_000 + b"\n", b"# a comment\n" * 200_000],
                         ids=["line", "file"])
def test_settings_past_the_limits_are_refused(sm: OpenSM, text: bytes) -> None:
    sm.write_settings(b"perfmgr_sweep_time_s 77\n" + text)
    answer = sm.perfmgr("reload")
    assert answer.startswith("Error: ") and ("long" in answer or "large" in answer)
    assert sm.status()["sweep time"] == "3600s"


def test_an_endless_settings_file_does_not_hold_opensm_up(lab: Lab) -> None:
    sm = lab.opensm(options={"event_plugin_options": "osmperfmgr --conf_file /dev/zero"})
    assert sm.log_lines("osmperfmgr: /dev/zero")
    assert symbol_errors(sm) == 0


def test_reload_says_what_changed(sm: OpenSM) -> None:
    lines = reload(sm, perfmgr_sweep_time_s="250ms", hardware_clears="never").splitlines()
    assert len(lines) == 2
    assert any("perfmgr_sweep_time_s" in line and "250ms" in line for line in lines)
    assert any("hardware_clears" in line and "master" in line and "never" in line for line in lines)
    wait_figure(sm, "sweeps done", 2)
    assert "perfmgr_sweep_time_s" not in sm.do("reload")
    reload(sm)
    assert sm.status()["sweep time"] == "3600s"


def test_reload_of_a_bad_file_changes_nothing(sm: OpenSM) -> None:
    sm.write_settings({"perfmgr_sweep_time_s": 77, "forget_after": "soon"})
    answer = sm.perfmgr("reload")
    assert answer.startswith("Error: ") and f"{sm.settings_file}:2" in answer and "soon" in answer
    assert sm.status()["sweep time"] == "3600s"


def test_reload_keeps_what_was_typed(sm: OpenSM) -> None:
    sm.do("sweep_time 99")
    reload(sm, forget_after="1h")
    assert sm.status()["sweep time"] == "99s"


def test_reload_says_what_must_wait_for_a_restart(lab: Lab, sm: OpenSM) -> None:
    answer = reload(sm, control_socket=lab.directory / "socket", state_file=lab.directory / "state")
    assert answer.count("at the next start") == 2
    sm.do("disable")
    assert sm.is_listening() and sm.state_file.exists()


def test_reload_disables_and_enables(sm: OpenSM) -> None:
    reload(sm, perfmgr=False)
    assert (sm.status()["state"], sm.status()["bound"]) == ("Disabled", "FALSE")
    reload(sm, perfmgr=True)
    assert symbol_errors(sm) == 0


def test_reload_changes_which_nodes_are_read(sm: OpenSM) -> None:
    reload(sm, perfmgr_ignore_cas=True)
    assert "host2" not in sm.swept().names
    reload(sm)
    assert "host2" in sm.swept().names


def test_a_missing_device_is_reported_and_can_be_mended(lab: Lab) -> None:
    sm = lab.opensm(settings={"device": "mlx9_9"})
    sm.wait_log("osmperfmgr: .*mlx9_9")
    assert sm.status()["bound"] == "FALSE"
    reload(sm, device="ibsim0")
    wait_for(lambda: sm.status().number("sweeps done"), "a sweep")


def test_other_plugins_receive_the_differences(lab: Lab) -> None:
    sm = lab.opensm(options={"event_plugin_name": "osmperfmgr listener"},
                    libraries=[lab.build.preload("listener")])
    lab.sim.set("leaf1", 2, symbol_err_cnt=100)
    before = sm.swept()["leaf1", 2]
    lab.sim.set("leaf1", 2, symbol_err_cnt=60000, link_downed=3, xmit_wait=9, xmit_data=10**10,
                multicast_xmit_pkts=4)
    seen = len(sm.log_lines("listener: "))
    after = sm.swept()["leaf1", 2]

    def received(kind: str) -> list[int]:
        lines = [line for line in sm.log_lines("listener: ")[seen:]
                 if f"{kind} leaf1 0x2c90200000010 port 2 " in line]
        return [sum(map(int, column))
                for column in zip(*(line.rsplit(":", 1)[1].split() for line in lines))]

    assert received("errors") == [59900, 0, 3, *[0] * 9, 9]
    assert received("errors") + received("data") == [after[name] - before[name]
                                                     for name in after.counters]
