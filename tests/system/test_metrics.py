# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""The series that the exporter and the Prometheus dump give for a fabric."""

import signal
import subprocess
from typing import Iterator

import pytest

from tests.support.harness import Ibsim, Lab, OpenSM, fat_tree, wait_for
from tests.support.harness.exporter import Exporter, Series, exporting

SYMBOL_ERRORS = "infiniband_switch_port_symbol_error_total"


@pytest.fixture
def exporter(lab: Lab) -> Iterator[Exporter]:
    with exporting(lab) as exporter:
        yield exporter


def assert_down(series: Series) -> None:
    assert series.value("osmperfmgr_up") == 0
    assert not [name for name in series.names if name.startswith("infiniband_")]


def identities(series: Series) -> set[tuple[str, frozenset[tuple[str, str]]]]:
    """Without the LID, which a port that has left no longer has."""
    return {(name, frozenset(label for label in labels if not label[0].endswith("lid")))
            for name, labels in series.values}


def test_counters_agree_with_the_dump(sim: Ibsim, sm: OpenSM, exporter: Exporter) -> None:
    leaf, host = sim.fabric["leaf1"], sim.fabric["host2"]
    sim.set(leaf, 3, symbol_err_cnt=7)
    sim.set(host, 1, rcv_err=9)
    dump = sm.swept()

    series = exporter.scrape()
    assert series.value("osmperfmgr_up") == 1
    assert series.value(SYMBOL_ERRORS, guid=leaf.guid, port=3) == 7
    assert series.value(SYMBOL_ERRORS, guid=leaf.guid, port=1) == 0
    assert series.value("infiniband_hca_port_receive_errors_total", guid=host.port_guid()) == 9
    assert series.value("infiniband_switch_port_transmit_data_bytes_total", guid=leaf.guid,
                        port=3) == 4 * dump["leaf1", 3]["xmit_data"] > 0


def test_uplinks_are_those_of_ibnetdiscover(sim: Ibsim, sm: OpenSM, exporter: Exporter) -> None:
    """Its port list is where treydock/infiniband_exporter gets these labels."""
    series = exporter.scrape()
    cabled = [line.split() for line in sim.run("ibnetdiscover", "--ports").splitlines()
              if " - " in line]
    assert len(cabled) == sim.fabric.linked_ports
    for type, lid, port, guid, _, _, _, far_type, far_lid, far_port, far_guid, *names in cabled:
        kind = {"SW": "switch", "CA": "hca"}[type]
        name, far_name = names[1].strip("'"), names[3].strip("'")
        assert series.find(f"infiniband_{kind}_uplink_info", guid=guid, port=port) == [
            ({"guid": guid, "port": port, kind: name, "uplink": far_name, "uplink_guid": far_guid,
              "uplink_type": far_type, "uplink_port": far_port, "uplink_lid": far_lid}, 1)]
        assert series.find(f"infiniband_{kind}_info", guid=guid) == [
            ({"guid": guid, "lid": lid, kind: name}, 1)]


def test_awkward_fabric_passes_promtool(lab: Lab, exporter: Exporter) -> None:
    fabric = fat_tree(spare=4)
    name = r"a\n,b={c} d" + "\\"
    dual, twin = fabric.add(name, ports=2), fabric.add(name)
    fabric.cable(dual, 1, "leaf1", 4)
    fabric.cable(dual, 2, "leaf2", 4, "4xFDR")
    fabric.cable(twin, 1, "leaf1", 5)
    fabric.cable(fabric.add("router", "Rt"), 1, "leaf1", 6)
    fabric["leaf1"].enhanced = True
    sim = lab.simulate(fabric)
    sm = lab.opensm()
    sm.sweep()
    sim.set(dual, 2, symbol_err_cnt=65535)
    sm.sweep()

    scraped, dumped = exporter.text(), sm.dump("prometheus")
    for text in (scraped, dumped):
        lint = subprocess.run(["promtool", "check", "metrics"], input=text, capture_output=True,
                              encoding="utf-8")
        assert (lint.returncode, lint.stderr) == (0, "")
    series = Series(scraped)
    assert series.values.keys() == Series(dumped).values.keys()
    assert len(series.find("infiniband_hca_info", hca=name)) == 3
    assert series.value("infiniband_hca_rate_bytes_per_second", guid=dual.port_guid(1)) == 12.5e9
    assert series.value("infiniband_hca_rate_bytes_per_second",
                        guid=dual.port_guid(2)) == pytest.approx(6.818e9, rel=1e-4)
    assert series.value("infiniband_switch_uplink_info", uplink="router", uplink_type="RT") == 1
    assert series.value("infiniband_hca_port_lower_bound", guid=dual.port_guid(2), port=2,
                        counter="symbol_error") == 1
    assert series.value("infiniband_hca_port_alert", guid=dual.port_guid(2), port=2,
                        alert="symbol_err_cnt") == 1


@pytest.mark.parametrize("rm_nodes", [True, False])
def test_series_outlive_links_and_nodes(lab: Lab, sim: Ibsim, exporter: Exporter,
                                        rm_nodes: bool) -> None:
    sm = lab.opensm(options={"perfmgr_rm_nodes": rm_nodes})
    leaf, host = sim.fabric["leaf2"], sim.fabric["host3"]
    sim.set(host, 1, symbol_err_cnt=12)
    sm.sweep()
    before = exporter.scrape()
    assert before.value("infiniband_switch_port_state", guid=leaf.guid, port=1) == 1

    for node, port in ((host, 1), (leaf, 3)):
        sim.unlink(node, port)
        sm.resweep()
        sm.sweep()
        after = exporter.scrape()
        assert identities(before) - identities(after) == set()
        assert after.value("infiniband_switch_port_state", guid=leaf.guid, port=1) == 0
        assert after.value("infiniband_switch_port_rate_bytes_per_second", guid=leaf.guid,
                           port=1) == 0
        assert after.value("infiniband_hca_up", guid=host.port_guid()) == 0
        assert after.value("infiniband_hca_port_state", guid=host.port_guid()) == 0
        assert after.value("infiniband_hca_port_symbol_error_total", guid=host.port_guid()) == 12


def test_silent_node_is_stale_beside_fresh_ones(sim: Ibsim, sm: OpenSM, exporter: Exporter) -> None:
    silent, healthy = sim.fabric["host3"].port_guid(), sim.fabric["host4"].port_guid()
    sim.drop("host3", 100)
    sm.sweep()

    series = exporter.scrape()
    for name, when_silent in (("infiniband_hca_port_stale", 1), ("infiniband_hca_up", 0)):
        assert series.value(name, guid=silent) == when_silent
        assert series.value(name, guid=healthy) == 1 - when_silent
    assert (series.value("infiniband_hca_port_data_age_seconds", guid=silent)
            >= series.value("infiniband_hca_port_data_age_seconds", guid=healthy))
    assert series.value("osmperfmgr_mad_timeouts_total") > 0


def test_scrape_sends_no_mad(sim: Ibsim, sm: OpenSM, exporter: Exporter) -> None:
    before = exporter.scrape()
    sim.set("leaf1", 3, symbol_err_cnt=7)
    after = exporter.scrape()
    assert after.value("osmperfmgr_mads_total") == before.value("osmperfmgr_mads_total") > 0
    assert after.value(SYMBOL_ERRORS, guid=sim.fabric["leaf1"].guid, port=3) == 0


def test_clear_is_a_counter_reset(sim: Ibsim, sm: OpenSM, exporter: Exporter) -> None:
    def total() -> float:
        return exporter.scrape().value(SYMBOL_ERRORS, guid=sim.fabric["leaf1"].guid, port=3)

    sim.set("leaf1", 3, symbol_err_cnt=70)
    sm.sweep()
    assert total() == 70
    sm.do("clear_counters")
    assert total() == 0
    sim.set("leaf1", 3, symbol_err_cnt=75)
    sm.sweep()
    assert total() == 5


def test_disabled_manager_is_down(sm: OpenSM, exporter: Exporter) -> None:
    sm.do("disable")
    for series in (exporter.scrape(), exporter.scrape(), Series(sm.dump("prometheus"))):
        assert_down(series)
        assert series.value("osmperfmgr_enabled") == 0
    assert exporter.log.read_text().count("down: the manager is disabled") == 1

    sm.do("enable")
    sm.sweep()
    assert SYMBOL_ERRORS in exporter.scrape().names
    assert exporter.log.read_text().endswith("up again\n")


def test_textfile_says_when_the_manager_stops(lab: Lab) -> None:
    textfile = lab.directory / "infiniband.prom"
    sm = lab.opensm(options={"perfmgr_sweep_time_s": 1},
                    settings={"periodic_dump_file": textfile, "periodic_dump_format": "prometheus",
                              "periodic_dump_interval": "1s"})
    wait_for(lambda: textfile.exists() and SYMBOL_ERRORS in textfile.read_text(), "a dump")
    sm.stop()
    assert_down(Series(textfile.read_text()))


def test_exporter_outlives_the_manager(lab: Lab, exporter: Exporter) -> None:
    assert_down(exporter.scrape())
    sm = lab.opensm()
    for end in (sm.kill, sm.stop):
        sm.sweep()
        assert exporter.scrape().value("osmperfmgr_up") == 1
        end()
        assert_down(exporter.scrape())
        sm.start()


def test_frozen_manager_is_down(lab: Lab, sm: OpenSM) -> None:
    assert sm.process
    with exporting(lab, "--timeout", "300ms") as exporter:
        sm.process.send_signal(signal.SIGSTOP)
        try:
            wait_for(lambda: exporter.scrape().value("osmperfmgr_up") == 0, "the manager to stop")
            assert_down(exporter.scrape())
        finally:
            sm.process.send_signal(signal.SIGCONT)


def test_state_file_is_served_only_while_it_is_fresh(lab: Lab, sim: Ibsim) -> None:
    sim.set("leaf1", 3, symbol_err_cnt=7)
    sm = lab.opensm(options={"perfmgr_sweep_time_s": 1}, settings={"state_interval": "1s"})
    with exporting(lab, "--file", sm.state_file) as exporter:
        wait_for(lambda: exporter.scrape().value("osmperfmgr_up"), "the first save")
        assert exporter.scrape().value(SYMBOL_ERRORS, guid=sim.fabric["leaf1"].guid, port=3) == 7
    sm.kill()
    with exporting(lab, "--file", sm.state_file, "--max-age", "1ms") as exporter:
        wait_for(lambda: exporter.scrape().value("osmperfmgr_up") == 0, "the file to age")
        assert_down(exporter.scrape())
        assert "--max-age" in exporter.log.read_text()
