# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""Bit error rates and stalls in the real opensm, with the modelled PMAs."""

import json
import re
import subprocess
from typing import Any

import pytest

from tests.support.harness import Lab, OpenSM, fat_tree, wait_for
from tests.support.harness.fabric import QUANTUM, SWITCH_IB
from tests.support.harness.model import FEC, FEC_COUNTERS, GET, MODERN, Fault, Model

from .support import plain_master, reload

EDR_BYTES_PER_SECOND = 12.5e9
TOTALS = ("fec_corrected_blocks", "fec_uncorrectable_blocks", "fec_corrected_symbols")


@pytest.fixture
def model(lab: Lab) -> Model:
    devices = Model(lab.build, lab.directory / "model")
    devices.capabilities(MODERN | FEC)
    return devices


def start(lab: Lab, model: Model, **settings: object) -> OpenSM:
    sm = lab.opensm(preload=[model.library], environment=model.environment, settings=settings)
    sm.sweep()
    return sm


def swept(sm: OpenSM, name: str = "leaf1", number: int = 3) -> dict[str, Any]:
    sm.sweep()
    return sm.port(name, number)


def wait_for_ber(sm: OpenSM, rate: float, name: str = "leaf1", number: int = 3) -> None:
    """Sweeps that follow each other at once time a rate only roughly."""
    wait_for(lambda: bool(swept(sm, name, number)["raw_ber"] == pytest.approx(rate, rel=0.2)),
             f"a raw BER of {rate}")


def test_a_fading_cable_is_found_while_its_error_counters_stay_0(lab: Lab, model: Model) -> None:
    model.draw_bers()
    sm = start(lab, model)
    model.ber(lab.sim.lid("host3"), 1, 5e-7)
    wait_for(lambda: bool(swept(sm, "host3", 1)["earlier_raw_ber"]), "an earlier level")
    assert lab.osmperf("check").stdout.startswith("OK")

    model.ber(lab.sim.lid("host3"), 1, 5e-5, weak_lane=2)
    wait_for_ber(sm, 5e-5, "host3", 1)
    sm.wait_log("alert raised.*raw_ber")
    check = lab.osmperf("check", check=False)
    assert check.returncode == 1 and "raw_ber" in check.stdout
    for order in ("errors", "ber"):
        first = lab.osmperf_json("links", "--sort", order)[0]
        assert (first["peer_name"], first["peer_worst_lane"]) == ("host3", 2)
        assert (first["cable_errors"], first["peer_alerts"]) == (0, ["raw_ber"])
    table = " ".join(lab.osmperf("links", "--sort", "ber", "--limit", 1).stdout.split())
    assert re.search(r"host3:1 \(lid \d+\): raw BER \S+e-05, worst lane 2 .*\dx the EDR median of "
                     r"\S+, \d+x its earlier level", table), table
    assert re.search(r"^host3:1 .*e-05 +2$", lab.osmperf("ports", "host3").stdout, re.MULTILINE)

    model.ber(lab.sim.lid("host3"), 1, 5e-7)
    lab.osmperf("clear", "host3")
    assert lab.osmperf("check").stdout.startswith("OK")
    wait_for_ber(sm, 5e-7, "host3", 1)


@pytest.mark.unsanitized
def test_the_totals_are_those_that_perfquery_shows(lab: Lab, model: Model) -> None:
    sm = start(lab, model)
    leaf = lab.sim.lid("leaf1")
    model.count_fec(leaf, 3, lane=1, symbols=1100, uncorrectable=7)
    # perfquery picks the layout by an SMP that ibsim lacks, so it shows the lanes as blocks.
    shown = subprocess.run(
        ["perfquery", "--extended_speeds", str(leaf), "3"], capture_output=True, text=True,
        cwd=lab.directory, check=True,
        env={**lab.environment(), **lab.sim.environment(), **model.environment,
             "LD_PRELOAD": f"{model.library} {lab.sim.library}"}).stdout
    assert re.search(r"Lane1:\.+1100$", shown, re.MULTILINE), shown
    port = swept(sm)
    assert [port[name] for name in TOTALS] == [1000, 7, 1100]


@pytest.mark.parametrize("clears, sets, marked", [("master", 3, False), ("never", 0, True)])
def test_counters_are_cleared_before_they_fill(lab: Lab, model: Model, clears: str, sets: int,
                                               marked: bool) -> None:
    sm = start(lab, model, hardware_clears=clears)
    for _ in range(3):
        model.count_fec(lab.sim.lid("leaf1"), 3, symbols=3 * 2**30)
        port = swept(sm)
    assert port["fec_corrected_symbols"] == (2**32 - 1 if marked else 9 * 2**30)
    assert (model.report().sets, "fec_corrected_symbols" in port["lower_bound"]) == (sets, marked)


def test_a_switch_that_ignores_the_attribute_holds_no_sweep_open(lab: Lab, model: Model) -> None:
    sm = start(lab, model, fec_interval="off", mad_timeout="60s", mad_retries=10)
    model.plan(lab.sim.lid("leaf1"), Fault.LOST_REQUEST, GET, FEC_COUNTERS, times=10**6)
    model.ber(lab.sim.lid("leaf2"), 3, 1e-7)
    sm.settings_file.write_text(sm.settings_file.read_text().replace("fec_interval off", ""))
    sm.do("reload")
    wait_for_ber(sm, 1e-7, "leaf2", 3)
    port = sm.port("leaf1", 3)
    assert (port["raw_ber"], port["stale"], model.report().timeouts) == (None, False, 0)
    assert lab.osmperf("check").stdout.startswith("OK")


def test_fec_totals_past_32_bits_are_saved(lab: Lab, model: Model) -> None:
    model.draw_bers()
    sm = start(lab, model)
    model.count_fec(lab.sim.lid("leaf1"), 3, symbols=2**32)
    model.ber(lab.sim.lid("leaf1"), 3, 5e-5)
    wait_for_ber(sm, 5e-5)
    sm.stop()
    [saved] = lab.osmperf_json("ports", "leaf1:3", "--file", sm.state_file)
    assert saved["fec_corrected_symbols"] > 2**32 and saved["raw_ber"] > 1e-5


def test_the_daemon_finds_the_rate_behind_counters_that_are_full(lab: Lab, model: Model) -> None:
    plain_master(lab)
    daemon = lab.daemon(preload=[model.library], environment=model.environment)
    daemon.sweep()
    for lane in range(4):
        model.count_fec(lab.sim.lid("leaf1"), 3, lane, symbols=2**32)
    model.ber(lab.sim.lid("leaf1"), 3, 5e-5)
    reload(daemon, fec_interval="10ms")
    wait_for(lambda: swept(daemon)["alerts"] == ["raw_ber"] and model.report().sets, "the alert")
    wait_for_ber(daemon, 5e-5)


@pytest.mark.parametrize("manager", ["plugin", "daemon"])
def test_xmit_wait_is_time_on_the_switches_whose_tick_is_known(lab: Lab, manager: str) -> None:
    fabric = fat_tree()
    fabric["leaf1"].device, fabric["leaf2"].device = SWITCH_IB, QUANTUM
    sim = lab.simulate(fabric)
    sm = lab.opensm(options={"perfmgr": manager == "plugin"})
    source = sm if manager == "plugin" else lab.daemon()
    source.sweep()
    for name in ("leaf1", "leaf2", "spine1"):
        sim.set(name, 1, xmit_wait=10000)
    source.sweep()
    for name, tick_bytes in (("leaf1", 128), ("leaf2", 8)):
        port = source.port(name, 1)
        assert port["stall"] > 0 and port["stall"] == pytest.approx(
            port["xmit_wait_per_second"] * tick_bytes / EDR_BYTES_PER_SECOND, rel=0.001)
    unknown = source.port("spine1", 1)
    assert unknown["stall"] is None and unknown["xmit_wait_per_second"] > 0


def test_uncorrectable_blocks_alert_in_every_output(lab: Lab, model: Model) -> None:
    sm = start(lab, model, fec_interval="10ms")

    def lose_blocks() -> bool:
        model.count_fec(lab.sim.lid("leaf1"), 3, uncorrectable=5000)
        return bool(swept(sm)["alerts"] == ["effective_ber"])

    wait_for(lose_blocks, "the alert")
    rate = sm.port("leaf1", 3)["effective_ber"]
    [alert] = json.loads(lab.osmperf("check", "--format", "json", check=False).stdout)
    assert (alert["alert"], alert["severity"], alert["value"]) == ("effective_ber", "warning", rate)
    assert re.search(r"effective BER \S+ \(inferred\)", lab.osmperf("links", "--bad").stdout)
    assert f'port="3"}} {rate:.4g}\n' in sm.dump("prometheus")
    reload(sm, fec_interval="10ms", alert_effective_ber="off")
    assert not lose_blocks()


def test_a_few_symbol_errors_alert_from_hdr_up(lab: Lab) -> None:
    fabric = fat_tree()
    fabric.cable("leaf1", 3, "spine1", 1, "4xHDR")
    sim = lab.simulate(fabric)
    sm = lab.opensm()
    sm.sweep()
    for leaf in "leaf1", "leaf2":
        sim.set(leaf, 3, symbol_err_cnt=99)
    assert swept(sm)["symbol_ber"] == pytest.approx(99 / 212.5e9 / 3600, rel=0.001)
    assert sm.port("leaf1", 3)["alerts"] == ["symbol_ber"]
    assert (sm.port("leaf2", 3)["symbol_ber"], sm.port("leaf2", 3)["alerts"]) == (None, [])
    [alert] = json.loads(lab.osmperf("check", "--format", "json", check=False).stdout)
    assert alert["severity"] == "warning"
    series = rf'port_symbol_ber{{.*port="3"}} {alert["value"]:.4g}\n'
    assert re.search(series, sm.dump("prometheus"))
    reload(sm, alert_symbol_ber="1e-12")
    assert swept(sm)["alerts"] == []
    reload(sm)
    assert swept(sm)["alerts"] == ["symbol_ber"]
    lab.osmperf("clear", "leaf1:3")
    assert (sm.port("leaf1", 3)["symbol_ber"], sm.port("leaf1", 3)["alerts"]) == (0, [])
