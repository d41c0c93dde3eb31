# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""The shipped rules and dashboard, on a real Prometheus."""

import json
import re
import subprocess
from contextlib import contextmanager
from typing import Any, Iterator
from urllib.parse import urlencode

import pytest

from tests.support.harness import Lab, fat_tree, wait_for
from tests.support.harness.build import SOURCE
from tests.support.harness.fabric import SWITCH_IB
from tests.support.harness.model import FEC, LEGACY, Model
from tests.support.harness.exporter import Exporter, daemon, exporting, fetch

SAMPLES = SOURCE / "conf/prometheus"
DASHBOARD = json.loads((SOURCE / "conf/grafana/osmperfmgr.json").read_text())


class Prometheus:
    def __init__(self, port: int) -> None:
        self.port = port

    def api(self, path: str, **arguments: str) -> Any:
        response, body = fetch(self.port, f"/api/v1/{path}?{urlencode(arguments)}")
        assert response.status == 200, f"{arguments}: {body!r}"
        return json.loads(body)["data"]

    def query(self, query: str) -> list[Any]:
        return list(self.api("query", query=query)["result"])

    def wait_result(self, query: str) -> list[Any]:
        return wait_for(lambda: self.query(query), f"a result of {query}")

    def firing(self, name: str) -> list[str]:
        return [alert["annotations"]["summary"] for alert in self.api("alerts")["alerts"]
                if alert["labels"]["alertname"] == name and alert["state"] == "firing"]


@contextmanager
def scraping(lab: Lab, exporter: Exporter) -> Iterator[Prometheus]:
    """The sample configuration, with our target and a quicker pace."""
    sample = (SAMPLES / "prometheus.yml").read_text()
    sample = sample.replace("127.0.0.1:9315", f"127.0.0.1:{exporter.port}")
    sample = sample.replace("osmperfmgr.rules.yml", str(SAMPLES / "osmperfmgr.rules.yml"))
    sample = re.sub(r"(scrape_\w+): \d+s", r"\1: 1s", sample)
    config = lab.directory / "prometheus.yml"
    config.write_text(sample + "global: {evaluation_interval: 1s}\n")
    command = ["prometheus", f"--config.file={config}", "--web.listen-address=127.0.0.1:0",
               f"--storage.tsdb.path={lab.directory}/tsdb"]
    with daemon(lab, command, r"address=127.0.0.1:([1-9]\d*).*Server is ready") as (_, port, _):
        yield Prometheus(port)


@pytest.mark.unsanitized
@pytest.mark.parametrize("arguments", [
    ["test", "rules", "tests/system/rules.yml"],
    ["check", "config", "conf/prometheus/prometheus.yml"]], ids=["rules", "config"])
def test_promtool_passes_the_shipped_files(arguments: list[str]) -> None:
    result = subprocess.run(["promtool", *arguments], cwd=SOURCE, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr


@pytest.mark.unsanitized
def test_alerts_fire_and_every_panel_has_data(lab: Lab) -> None:
    fabric = fat_tree()
    fabric.cable("leaf2", 3, "spine1", 2, "1xEDR")
    fabric["leaf1"].device = SWITCH_IB
    sim = lab.simulate(fabric)
    model = Model(lab.build, lab.directory / "model")
    model.capabilities(LEGACY | FEC)
    model.draw_bers()
    sm = lab.opensm(preload=[model.library], environment=model.environment)
    model.count(sim.lid("leaf2"), 1, symbol_err_cnt=20_000)
    sm.sweep()
    lab.osmperf("silence", "leaf2:1", "--for", "ever")
    model.ber(sim.lid("leaf1"), 1, 5e-7)

    def level() -> Any:
        sm.sweep()
        return sm.port("leaf1", 1)["earlier_raw_ber"]

    wait_for(level, "an earlier level of the raw BER")
    with exporting(lab) as exporter, scraping(lab, exporter) as prometheus:
        prometheus.wait_result("osmperfmgr_up == 1")
        model.count(sim.lid("leaf1"), 3, symbol_err_cnt=500, xmit_discards=40, xmit_wait=10**6,
                    link_downed=11)
        model.count(sim.lid("host2"), 1, rcv_switch_relay_err=65535)
        model.count(sim.lid("leaf1"), 4, symbol_err_cnt=9)  # it has no cable
        sim.unlink("host4", 1)
        sm.resweep()
        sm.sweep()

        [errors] = wait_for(lambda: prometheus.firing("InfinibandLinkErrors"), "the alert")
        assert errors.startswith("leaf1[3] to spine1[1]: symbol_error rose by ")
        [flaps] = wait_for(lambda: prometheus.firing("InfinibandLinkFlapping"), "the alert")
        assert flaps.startswith("leaf1[3] to spine1[1] went down ")
        prometheus.wait_result(
            'ALERTS{alertname="InfinibandLinkDegraded", node="spine1", port="2"}')

        values = {"__rate_interval": "10m"}

        def expand(query: str) -> str:
            return re.sub(r"\$(\w+)", lambda name: values[name[1]], query)

        for variable in DASHBOARD["templating"]["list"][1:]:
            [(selector, label)] = re.findall(r"label_values\((.*), (\w+)\)", variable["query"])
            values[variable["name"]] = prometheus.api(f"label/{label}/values",
                                                      **{"match[]": expand(selector)})[0]
        assert values["switch"] == "leaf1"
        for panel in DASHBOARD["panels"]:
            for target in panel["targets"]:
                labels = prometheus.wait_result(expand(target["expr"]))[0]["metric"]
                assert set(re.findall(r"{{(\w+)}}", target.get("legendFormat", ""))) <= set(labels)

        [cables] = [expand(panel["targets"][0]["expr"]) for panel in DASHBOARD["panels"]
                    if panel["title"].startswith("Cable errors")]

        def cable_errors() -> list[tuple[str, ...]]:
            sm.sweep()
            return sorted(tuple(row["metric"].get(key, "") for key in ("node", "port", "uplink"))
                          for row in prometheus.query(cables) if row["metric"]["node"] == "leaf1")

        wait_for(lambda: cable_errors() == [("leaf1", "3", "spine1"), ("leaf1", "4", "")],
                 "both ports")

        rules = [rule for group in prometheus.api("rules")["groups"] for rule in group["rules"]]
        assert {rule["health"] for rule in rules} == {"ok"}

        sm.do("disable")
        prometheus.wait_result('ALERTS{alertname="OsmperfmgrDown"}')
        prometheus.wait_result("absent(infiniband_switch_port_symbol_error_total)")
