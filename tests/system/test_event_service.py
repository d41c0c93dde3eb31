# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""The installed unit and its hook, with a mock each of Slurm, a pager and a mail server."""

import re
import signal
import subprocess
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path
from string import Template
from typing import Iterator

import pytest

from tests.support.harness import Lab, OpenSM, wait_for
from tests.support.harness.process import supervised

from .follower import Follower, spoil
from .mock_site import Site

ONE_EACH = {"drain": 1, "webhook": 1, "mail": 1}
HOSTS = [f"node{number:03}" for number in range(239)]


@pytest.fixture
def site(lab: Lab) -> Iterator[Site]:
    with ExitStack() as cleanup:
        yield Site(lab, cleanup)


def test_the_units_command_drains_pages_and_mails(lab: Lab, sm: OpenSM, site: Site) -> None:
    """As by a systemd that sets no variable of its own."""
    unit = (lab.build.prefix / "lib/systemd/system/osmperf-events.service").read_text()
    unit = unit.replace("%S/%N", str(lab.directory))
    variables = dict(re.findall(r"^Environment=(\w+)=(.*)", unit, re.MULTILINE))
    [line] = re.findall(r"^ExecStart=(.*)", unit, re.MULTILINE)
    command = Template(line).substitute(variables, OPTIONS="--interval 20ms").split()
    with subprocess.Popen(supervised(command, site.settings), env=lab.environment()) as service:
        try:
            wait_for((lab.directory / "cursor").exists, "the service to start")
            spoil(sm, "host4")
            wait_for(lambda: site.counts() == ONE_EACH, "each channel")
        finally:
            service.terminate()
    [event], [post], [mail] = lab.osmperf_json("events"), site.posts, site.mails
    assert service.returncode == 0
    assert site.drains() == ["update|nodename=host4|state=drain|reason=InfiniBand: symbol_err_cnt"]
    assert post.pop("text") == "InfiniBand: alert_raised " + event["description"]
    assert post == {key: event[key] for key in post} and post["name"] == "host4"
    assert mail["Subject"] == "InfiniBand: alert_raised symbol_err_cnt"
    assert mail.get_payload().strip() == event["description"]


def test_the_units_need_nothing_that_the_systemd_of_rhel_8_lacks(lab: Lab) -> None:
    units = {path.stem: path.read_text()
             for path in (lab.build.prefix / "lib/systemd/system").iterdir()}
    assert not [name for name, text in units.items() if re.search(r"(?m)^[^#]*modprobe@", text)]
    for name in "osmperf-events", "osmperf-serve":
        assert "\nEnvironment=STATE_DIRECTORY=%S/%N\n" in units[name]


@pytest.mark.parametrize("fields, drains, posts, mails", [
    ({"peer_name": "node07.example.org HCA-1"}, 1, 1, 1),
    ({"alert": "rcv_err"}, 0, 1, 1),
    ({"peer_node_type": "switch"}, 0, 1, 1),
    ({"silenced": "true"}, 0, 0, 0),
    ({"event": "alert_cleared"}, 0, 1, 1),
    ({"event": "alert_cleared", "silenced": "true"}, 0, 1, 0),
    ({"event": "node_rebooted", "alert": ""}, 0, 0, 0),
    ({"event": "alert_inherited"}, 0, 0, 0),
    ({"event": "gap", "seq": "", "alert": "", "name": "", "port": ""}, 0, 1, 1),
])
def test_who_hears_of_what(site: Site, fields: dict[str, str], drains: int, posts: int,
                           mails: int) -> None:
    assert site.settle(**fields).returncode == 0
    assert site.drained() == ["node07"] * drains
    assert (len(site.posts), len(site.mails)) == (posts, mails)


@pytest.mark.parametrize("name", [
    "ALL", "all HCA-1", "node[1-999]", "a,b", "-h", "", "localhost HCA-1", "localhost.localdomain",
    "MT4123 ConnectX6 Mellanox Technologies", "Mellanox Technologies Aggregation Node", "mlx5_0",
    "QLogic Infiniband HCA", "10.0.0.7 HCA-1", '$(touch x)"\\é'])
def test_a_name_that_is_no_host_is_reported_and_drains_nothing(site: Site, name: str) -> None:
    result = site.notify(name=name, peer_name=name, description=name)
    assert result.returncode and "not draining" in result.stderr
    wait_for(lambda: site.posts and site.mails, "the messages")
    assert not site.drains() and not (site.lab.directory / "x").exists()
    assert site.posts[0]["name"] == name and len(site.mails) == 1


@pytest.mark.parametrize("between", [" ", ",", ", ", "\n\t"])
def test_a_list_may_have_commas_or_white_space(site: Site, between: str) -> None:
    site.settings["DRAIN_ALERTS"] = between.join(["rcv_err", "symbol_err_cnt", "link_flaps"])
    site.settings["MAIL_TO"] = between.join(["a@example.org", "b@example.org"])
    assert site.settle().returncode == 0 and len(site.drains()) == 1
    assert site.recipients == [b"a@example.org", b"b@example.org"]
    assert site.mails[0]["To"] == "a@example.org, b@example.org"


@pytest.mark.parametrize("alerts", ["rcv_err symbol_err_cnt# not link_flaps", "SYMBOL_ERR_CNT",
                                    "rcv_err\u00a0symbol_err_cnt", "\u201csymbol_err_cnt\u201d"])
def test_a_list_may_be_pasted_or_end_in_a_comment(site: Site, alerts: str) -> None:
    site.settings.update(DRAIN_ALERTS=alerts, MAIL_TO="a@example.org # on call")
    assert site.settle().returncode == 0 and site.drained() == ["node07"]
    assert site.recipients == [b"a@example.org"]
    assert site.settle(alert="link_flaps").returncode == 0 and site.drained() == ["node07"]


def test_a_misspelt_alert_is_named_at_the_start(site: Site) -> None:
    site.settings["DRAIN_ALERTS"] = "Link_Flaps, symbol_errors switch_alarm # or raw_bear"
    assert re.findall("notify: .*", replay(site, []).stderr) == [
        "notify: DRAIN_ALERTS: there is no alert symbol_errors"]


def test_with_no_settings_it_only_prints(site: Site) -> None:
    site.settings = {"PATH": site.settings["PATH"]}
    result = site.notify()
    assert (result.returncode, result.stdout) == (0, "alert_raised what happened\n")
    assert not site.drains()


def test_a_name_cannot_call_everyone_in_slack(site: Site) -> None:
    site.settle(description="<!channel>")
    assert site.posts[0]["text"] == "InfiniBand: alert_raised &lt;!channel>"


@pytest.mark.parametrize("channel", ONE_EACH)
def test_another_run_serves_only_the_channel_that_failed(site: Site, channel: str) -> None:
    site.take_down(channel)
    assert site.notify().returncode == 75
    wait_for(lambda: site.counts() == {**ONE_EACH, channel: 0}, "the other channels")
    site.bring_up()
    assert site.settle().returncode == 0 and site.counts() == ONE_EACH


@contextmanager
def alert_during_an_outage(lab: Lab, sm: OpenSM, site: Site, channel: str) -> Iterator[Follower]:
    site.take_down(channel)
    with Follower(lab, "--exec", site.hook, environment=site.settings) as follower:
        spoil(sm, "host4")
        follower.complains(f"notify: {channel}: ")
        yield follower


@pytest.mark.parametrize("channel", ONE_EACH)
def test_an_alert_outlasts_an_outage_and_a_kill(lab: Lab, sm: OpenSM, site: Site,
                                                channel: str) -> None:
    with alert_during_an_outage(lab, sm, site, channel) as follower:
        wait_for(lambda: site.counts() == {**ONE_EACH, channel: 0}, "the other channels")
        follower.end(signal.SIGKILL)
    site.await_senders()
    with Follower(lab, "--exec", site.hook, environment=site.settings):
        site.bring_up()
        wait_for(lambda: site.counts()[channel], "the late channel")
    assert site.counts() == ONE_EACH


@pytest.mark.parametrize("channel", ONE_EACH)
def test_it_comes_once_after_an_outage_with_no_new_event(lab: Lab, sm: OpenSM, site: Site,
                                                         channel: str) -> None:
    with alert_during_an_outage(lab, sm, site, channel):
        site.await_senders()
        site.bring_up()
        wait_for(lambda: site.counts() == ONE_EACH, "the late channel")
    site.await_senders()
    assert site.counts() == ONE_EACH


def test_a_mail_server_that_hangs_holds_up_no_page(lab: Lab, sm: OpenSM, site: Site) -> None:
    site.mail_answers.clear()
    with Follower(lab, "--exec", site.hook, environment=site.settings):
        for count, host in enumerate(("host2", "host3", "host4"), 1):
            spoil(sm, host)
            began = time.monotonic()
            wait_for(lambda: len(site.posts) == len(site.drains()) == count, "the page")
            assert time.monotonic() - began < 5 and not site.mails
        site.mail_answers.set()
        wait_for(lambda: len(site.mails) == 3, "the mails")
    assert [post["name"] for post in site.posts] == ["host2", "host3", "host4"]


def replay(site: Site, events: list[tuple[str, str, str, str]],
           *options: str) -> subprocess.CompletedProcess[str]:
    """Runs the hook on a journal of these events, alerts, severities and hosts."""
    journal = site.lab.directory / "made.events"
    journal.write_text(f"osmperfmgr-events 1 {len(events) + 1} 0\n" + "".join(
        f"{seq}\t1\t{event}\t{alert}\t{severity}\t0\t0\t0x1\t1\tca\t{host}\t0x0\t0\t\t\tat {host}\n"
        for seq, (event, alert, severity, host) in enumerate(events, 1)) + "end\n")
    return subprocess.run([site.lab.build.osmperf, "events", "--file", journal, "--exec", site.hook,
                           *options], env={**site.lab.environment(), **site.settings},
                          capture_output=True, text=True)


@pytest.mark.unsanitized
@pytest.mark.parametrize("flood", [("link_down", "", ""), ("alert_raised", "link_down", "warning")])
def test_a_flood_does_not_hold_up_a_critical_alert(site: Site, flood: tuple[str, str, str]) -> None:
    began = time.monotonic()
    replay(site, [(*flood, "a")] * 24000 + [("alert_raised", "switch_lost", "critical", "leaf1")])
    assert time.monotonic() - began < 5
    [post], [mail] = site.posts, site.mails
    assert post["alert"] == "switch_lost" and "alert_raised switch_lost" in mail["Subject"]
    for text in site.texts():
        assert "at leaf1" in text and ("24000 alert_raised link_down" in text) == bool(flood[1])


def assert_few_messages_name_all(site: Site, hosts: list[str], few: int) -> None:
    wait_for(lambda: all(f"at {host}" in text for text in site.texts() for host in hosts)
             and all(re.search(f"DRAIN_LIMIT is 8.*{hosts[-1]}", text) for text in site.texts()),
             "word of every host")
    assert site.drained() == hosts[:8]
    assert len(site.posts) <= few and len(site.mails) <= few


def test_a_storm_is_a_few_messages_and_a_few_drains(site: Site) -> None:
    result = replay(site, [("alert_raised", "symbol_err_cnt", "critical", host) for host in HOSTS])
    assert result.returncode == 0
    assert_few_messages_name_all(site, HOSTS, 4)
    assert [event["name"] for event in site.posts[0]["events"]][:len(HOSTS)] == HOSTS


def test_so_is_one_that_comes_an_event_at_a_time(site: Site) -> None:
    for host in HOSTS[:40]:
        site.notify(peer_name=host, description=f"at {host}")
    assert_few_messages_name_all(site, HOSTS[:40], 9)


def test_the_drain_limit_is_of_hosts_in_the_last_hour(lab: Lab, site: Site) -> None:
    site.settings.update(DRAIN_LIMIT="2", STATE_DIRECTORY=str(lab.directory / "state"))
    for name in "nas1 HCA-1", "a mlx5_0", "a mlx5_1", "b mlx5_0", "c mlx5_0":
        site.settle(peer_name=name)
    assert site.drained() == ["a", "a", "b"]
    wait_for(lambda: "not drained: c" in site.texts()[1], "word of the limit")
    assert "Slurm has no such node; not drained: nas1" in site.texts()[1]
    ledger = Path(site.settings["STATE_DIRECTORY"], ".osmperf-notify/drained")
    ledger.write_text(f"{time.time() - 3601:.0f} a\n{time.time() - 3000:.0f} b\n")
    for name in "d", "e":
        site.settle(peer_name=name)
    assert site.drained() == ["a", "a", "b", "d"]


def test_events_that_the_hook_could_not_keep_come_again(lab: Lab, site: Site) -> None:
    alert = [("alert_raised", "symbol_err_cnt", "critical", "node07")]
    cursor = ["--cursor-file", str(lab.directory / "cursor")]
    (obstacle := lab.directory / "cursor.queues").touch()
    result = replay(site, alert, *cursor, "--exec-timeout", "1s")
    assert result.returncode == 1 and "cannot keep events" in result.stderr
    obstacle.unlink()
    assert replay(site, alert, *cursor).returncode == 0 and site.counts() == ONE_EACH
