# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""The web page, in Chromium."""

import os
from typing import Iterator
from urllib.parse import quote

import pytest
from selenium.webdriver.common.keys import Keys

from tests.support.harness import Lab, OpenSM, fat_tree, gpu_cluster, wait_for
from tests.support.harness.browser import DESKTOP, PHONE, Browser, browsing
from tests.support.harness.congestion import SlowHost, congest
from tests.support.harness.exporter import synthetic_state
from tests.support.harness.fabric import QUANTUM, SWITCH_IB
from tests.support.harness.firmware import Port
from tests.support.harness.model import FEC, MODERN, Model
from tests.support.harness.recorder import moment, recording
from tests.support.harness.server import Server, serving

from .support import with_nvidia

pytestmark = pytest.mark.unsanitized


@pytest.fixture(scope="module")
def chromium() -> Iterator[Browser]:
    with browsing() as browser:
        yield browser


@pytest.fixture
def browser(chromium: Browser) -> Iterator[Browser]:
    """No script may fail, and nothing may run into the content security policy."""
    chromium.resize(*DESKTOP)
    yield chromium
    chromium.driver.get("about:blank")
    assert chromium.complaints() == []


@pytest.fixture
def sm(lab: Lab, monkeypatch: pytest.MonkeyPatch) -> OpenSM:
    monkeypatch.setenv("PATH", f"{lab.directory}:{os.environ['PATH']}")  # for our own sacct
    lab.simulate(gpu_cluster(hosts=4, rails=2, spines=4))
    sm = lab.opensm()
    sm.sweep()
    return sm


@pytest.fixture
def server(lab: Lab, sm: OpenSM) -> Iterator[Server]:
    with serving(lab) as server:
        yield server


def spoil(sm: OpenSM) -> None:
    sm.sim.set("leaf1", 5, symbol_err_cnt=1200)
    sm.sweep()


def refresh(browser: Browser) -> None:
    """As on coming back to the tab."""
    browser.run("document.dispatchEvent(new Event('visibilitychange'))")


def test_the_link_opens_on_the_verdict_and_leaves_no_token_about(
        browser: Browser, server: Server) -> None:
    browser.open(server.link)
    origin = f"http://127.0.0.1:{server.port}/"
    assert (browser.driver.current_url, browser.run("return document.cookie")) == (origin, "")
    assert browser.text(".verdict") == "✓ OK Nothing needs a person."
    assert browser.texts(".stats .big")[:4] == ["8", "12", "7", "24"]
    loaded = browser.run("return performance.getEntriesByType('resource').map((r) => r.name)")
    assert loaded and all(name.startswith(origin) for name in loaded)


def test_without_the_token_it_asks_for_it_and_then_shows_the_view(
        browser: Browser, server: Server) -> None:
    browser.driver.get(f"http://127.0.0.1:{server.port}/#/node/leaf1")
    assert "paste its token" in browser.text("body") and "leaf1" not in browser.text("body")
    assert all("style.css" in line or "app.js" in line for line in browser.complaints())
    browser.find("[name=token]").send_keys(server.token, Keys.ENTER)
    browser.wait_text("Front panel")


def test_a_link_from_another_site_finds_the_cookie(browser: Browser, server: Server) -> None:
    browser.open(server.link)
    browser.driver.get(f"data:text/html,<a href='http://127.0.0.1:{server.port}/%23/map'>go</a>")
    browser.find("a").click()
    browser.wait_text("Spines")


def test_a_fault_appears_by_itself_and_leads_by_keyboard_to_its_cable(
        browser: Browser, sm: OpenSM, server: Server) -> None:
    browser.open(server.link)
    browser.run("document.querySelector('.tile').focus()")
    spoil(sm)
    browser.wait_text("Critical 1 alert needs a person")
    assert browser.run("return document.activeElement.title") == "spine1: 1 cable not ok"
    assert "Symbol errors leaf1:5 ↔ spine1:2" in browser.text(".card")
    assert "What to do: Reseat" in browser.text(".card")
    browser.run("document.querySelector('#range').focus()")
    browser.press(Keys.TAB, Keys.ENTER)
    browser.wait_text("Both ends")
    assert "symbol_err_cnt 0 1,200 (1,200 recent)" in browser.text()
    assert "safe leaf1 would have 3 of 4 uplinks left" in browser.text()
    assert "ibportstate" in browser.text("pre")
    assert "Symbol errors: 1200" in browser.text().partition("Events")[2]


def test_the_map_has_tiers_and_rails_and_marks_faults_without_colour(
        browser: Browser, sm: OpenSM, server: Server) -> None:
    sm.sim.unlink("spine4")
    sm.resweep()
    spoil(sm)
    browser.open(server.link + "#/map")
    assert browser.texts(".tier h3") == ["Spines 4", "Leaves 3", "Hosts 8"]
    assert browser.texts(".rail") == ["leaf0 service rail mlx5_0", "●leaf1 rail mlx5_1"]
    assert browser.texts(".marked") == ["●spine1", "✕spine4", "●leaf1"]
    wait_for(lambda: browser.count(".wires path") == 12, "a line for each cable between switches")
    browser.go("#/node/leaf1")
    assert browser.texts(".port") == ["1 ✓", "2 ✓", "3 ✓", "4 ✓", "5 ●", "6 ✓", "7 ✓", "8 ✕", "9"]
    browser.go("#/node/leaf1?by=load")
    assert browser.texts(".port")[4].endswith("%")


def test_the_map_is_shaded_by_bit_error_rates(browser: Browser, lab: Lab) -> None:
    model = Model(lab.build, lab.directory / "model")
    model.capabilities(MODERN | FEC)
    sm = lab.opensm(preload=[model.library], environment=model.environment,
                    settings={"fec_interval": "10ms"})
    model.ber(lab.sim.lid("leaf1"), 3, 5e-5)
    wait_for(lambda: bool(sm.swept() and sm.port("leaf1", 3)["alerts"]), "the rate")
    with serving(lab) as server:
        browser.open(server.link + "#/map?by=ber")
        assert browser.count(".tile .step4") == 2  # the cable's two ends


def test_an_ndr_panel_has_the_labels_of_its_cages(browser: Browser, lab: Lab) -> None:
    fabric = fat_tree(leaves=1, hosts=2, spare=62)
    fabric["leaf1"].device = QUANTUM
    lab.simulate(fabric)
    lab.opensm().sweep()
    with serving(lab) as server:
        browser.open(server.link + "#/node/leaf1")
        ports = browser.texts(".port")
    assert (ports[:4], ports[-1]) == (["1/1 ✓", "1/2 ✓", "2/1 ✓", "2/2"], "32/2")


def test_a_cable_has_its_ticket_or_says_why_not(browser: Browser, lab: Lab) -> None:
    _, nvidia = with_nvidia(lab)
    nvidia["leaf1"].ports[2] = Port(serial=b"MT2417FT01234", rx=(1259, 1000, 50, 794))
    with serving(lab) as server:
        browser.open(server.link + "#/cable/leaf1:2")
        assert "Serial MT2417FT01234" in browser.text() and "1, 0, -13.01, -1" in browser.text()
    with serving(lab, "--file", lab.save_snapshot("state")) as server:
        browser.open(server.link + "#/cable/leaf1:2")
        assert "own data is not available here" in browser.text()


def test_the_search_takes_patterns(browser: Browser, sm: OpenSM, server: Server) -> None:
    sm.sim.unlink("gpu02 mlx5_1")
    sm.resweep()
    sm.sweep()
    browser.open(server.link)
    for pattern, text in (("gpu02", "gpu02 mlx5_0 ✓ok On leaf0, port 2"),
                          ("gpu0[1-3]", "3 switches and hosts"), ("leaf0:3", "Both ends"),
                          ("spine2", "Front panel"), ("no/such?#%", "no/such?#% not found")):
        browser.press("/")
        browser.press(pattern, Keys.ENTER)
        browser.wait_text(text)
    assert "gpu02 mlx5_1 ✕down" in browser.go("#/node/gpu02")
    assert browser.text("main h1") == "gpu02 ▲warning"


def test_the_past_shows_what_has_since_been_mended_on_a_phone_too(
        browser: Browser, lab: Lab, sm: OpenSM, server: Server) -> None:
    with recording(lab, sm) as recorder:
        start = moment()
        spoil(sm)
        end = recorder.sweep(sm)
        sm.do("clear leaf1:5")
        sm.do("silence gpu03 --for 1h --reason repair")
        recorder.sweep(sm)
    sacct = lab.directory / "sacct"
    sacct.write_text(f"#!/bin/sh\necho '7|{start[1:]}|{end[1:]}|2|gpu[01-02]'\n")
    sacct.chmod(0o755)
    past = f"?since={start}&until={end}"
    browser.resize(*PHONE)
    browser.open(server.link)
    assert browser.text("main h1") == "OK"
    for address, text in {
            f"#/{past}": "1 alert raised in this time", f"#/map{past}": "●leaf1",
            f"#/cables{past}": "spine1:2 ↔ leaf1:5 ●errors", f"#/node/leaf1{past}": "5 ●",
            f"#/cable/leaf1:5{past}": "Errors at most 1,200", "#/node/leaf1": "5 ✓",
            f"#/events{past}": "Symbol errors: 1200", "#/events": "repair",
            f"#/congestion{past}": "No likely root", "#/job/7": "It ran from",
            "#/job/x": "is not a Slurm job's id", "#/node/gpu01": "mlx5_1"}.items():
        assert text in browser.go(address)
        assert ("The past" in browser.text("#banner")) == address.endswith(past)
        assert browser.run("return document.documentElement.scrollWidth") <= PHONE[0], address
    browser.find("#range option[value='1h']").click()
    wait_for(lambda: "1h ago" in browser.text("#banner"), "the range")
    browser.find("#nav a").click()
    browser.wait_text("1 alert raised in this time")
    browser.find("#range option[value='other']").click()
    browser.run("""document.querySelector('#since').value = '2020-01-02T03:04';
        document.querySelector('#span').requestSubmit()""")
    browser.wait_text("The past, from 2020-01-02 03:04", "#banner")
    browser.find("#pattern").send_keys("job 7", Keys.ENTER)
    browser.wait_text("Job 7 The fabric")
    assert "at fault" in browser.text(".verdict")


def test_congestion_is_a_tree(browser: Browser, lab: Lab) -> None:
    fabric = fat_tree()
    for node in fabric.nodes:
        node.device = SWITCH_IB if node.is_switch else 0
    sim = lab.simulate(fabric)
    congest(lab.opensm(), sim, SlowHost(fabric["host1"], [fabric["host3"]], 0.15))
    with serving(lab) as server:
        browser.open(server.link + "#/congestion")
        assert "Slow host leaf1:1 ↔ host1:1" in browser.text(".card h3")
        assert browser.texts(".tree > li > ul > li > ul > li > a") == ["leaf2:3"]
        browser.go("#/map?by=stall")
        assert browser.count(".tile .step4")
        browser.go("#/map?by=load")
        assert browser.count(".tile .step1") and not browser.count(".tile .step4")


def test_it_says_when_the_manager_or_the_server_is_away(
        browser: Browser, lab: Lab, sm: OpenSM) -> None:
    with serving(lab) as server:
        browser.open(server.link)
        sm.do("disable")
        refresh(browser)
        browser.wait_text("The manager is disabled", "#banner")
        sm.stop()
        refresh(browser)
        browser.wait_text("The manager is away, so this is as it was at", "#banner")
        assert browser.text("main.old h1") == "Unknown" and "(old)" in browser.driver.title
        assert "The manager is away" in browser.go("#/map")
        sm.start()
        sm.sweep()
        refresh(browser)
        browser.wait_text("Spines")
        assert browser.text("#banner") == ""
    refresh(browser)
    browser.wait_text("The server is away", "#banner")


def test_it_says_when_its_figures_are_old(browser: Browser, lab: Lab) -> None:
    sm = lab.opensm(preload=[lab.build.preload("clock")])
    (sm.directory / "clock-step").write_text("-86400")
    sm.sweep()
    with serving(lab, "--file", lab.save_snapshot("state")) as server:
        browser.open(server.link)
        assert "These figures are old: the last sweep was" in browser.text("#banner")


def test_names_stay_text(browser: Browser, lab: Lab) -> None:
    fabric = fat_tree()
    host = fabric["host2"].name = "<img/src=x/onerror=alert(1)> &amp;"
    leaf = fabric["leaf1"].name = "</a><script>alert(1)</script>"
    sim = lab.simulate(fabric)
    sm = lab.opensm()
    sm.sweep()
    sim.set(leaf, 2, symbol_err_cnt=500)
    sm.sweep()
    with serving(lab) as server:
        browser.open(server.link + "#/job")
        for address in ("", "map", "events", f"node/{quote(leaf)}", f"node/{quote(host)}",
                        f"cable/{quote(host)}:1", "search/*"):
            assert f"{leaf}:2 ↔ {host}:1" in browser.go(f"#/{address}")
            assert browser.texts("main img, main script") == []


def test_the_map_shows_each_switch_of_96000_ports(browser: Browser, lab: Lab) -> None:
    with serving(lab, "--file", synthetic_state(lab, 96_000)) as server:
        browser.open(server.link + "#/map")
        assert browser.texts(".tier h3") == ["Spines 600", "Leaves 1,200"]
        assert browser.count(".tile") == 1800
