# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""NVIDIA's own client and ours read the same modelled switch, and must agree."""

import random
import re
import string
import subprocess

import pytest

from tests.support.harness import Lab, OpenSM, fat_tree, mstlink, wait_for
from tests.support.harness.firmware import ACTIVE_CABLE, TRANSCEIVER, Port
from tests.support.harness.nvidia import Nvidia, of_nvidia
from tests.support.harness.waiting import PATIENCE

from .support import reload, selftest, with_nvidia

pytestmark = pytest.mark.mstlink
TYPES = {"Optical Module (separated)": "transceiver", "Active cable (active copper / optics)":
         "active cable"}
REASONS = {2: "high bit error rate", 5: "lost FEC sync", 23: "cable unplugged"}


def start(lab: Lab) -> tuple[OpenSM, Nvidia, mstlink.WholeSwitch]:
    """leaf1 has the 64 ports of a Quantum-2."""
    if reason := mstlink.why_not_runnable():
        pytest.skip(reason)
    sm, nvidia = with_nvidia(lab, of_nvidia(fat_tree(spare=61)))
    lid = lab.sim.lid("leaf1")
    switch = nvidia.devices[lid] = mstlink.WholeSwitch(lid, True)
    for tool in "mstlink", "mstreg":
        mstlink.install(lab.directory, nvidia.tool_environment(), tool)
    return sm, nvidia, switch


def theirs(lab: Lab, tool: str, *arguments: str) -> dict[str, str]:
    text = subprocess.run([lab.directory / tool, "-d", f"lid-{lab.sim.lid('leaf1')}", *arguments],
                          cwd=lab.directory, capture_output=True, text=True, check=True,
                          timeout=PATIENCE).stdout
    return dict(re.findall(r"^(.+?) *[:|] (.*?) *$", re.sub(r"\x1b\[\d+m", "", text), re.M))


def register(lab: Lab, name: str, indexes: str = "") -> dict[str, int]:
    fields = theirs(lab, "mstreg", "--reg_name", name, "--get",
                    *(["--indexes", indexes] if indexes else []))
    return {key: int(value, 16) for key, value in fields.items() if value.startswith("0x")}


def figures(text: str) -> list[float]:
    return [float(each) for each in re.findall(r"-?\d+(?:\.\d+)?", text)]


def drawn_port(draw: random.Random) -> Port:
    def text(length: int) -> bytes:
        return "".join(draw.choices(string.ascii_uppercase + string.digits, k=length)).encode()

    def lanes() -> tuple[int, ...]:
        return tuple(draw.randint(20, 5000) for _ in range(4))

    return Port(draw.choice((ACTIVE_CABLE, TRANSCEIVER)), text(draw.randint(3, 16)), text(16),
                text(draw.randint(8, 16)), draw.randint(1, 63), draw.randint(10, 90), lanes(),
                lanes(), (draw.randint(70, 85), draw.randint(-20, -1)),
                (draw.randint(2500, 6000), draw.randint(50, 300)),
                (draw.randint(1, 2), *draw.sample(sorted(REASONS), 2)),  # type: ignore[arg-type]
                (draw.choice((15, 57, 1030)), text(40)))


@pytest.mark.parametrize("seed", range(6))
def test_a_port_reads_the_same(lab: Lab, seed: int) -> None:
    _, _, switch = start(lab)
    draw = random.Random(seed)
    number = draw.randint(1, 64)
    switch.ports[number] = drawn_port(draw)
    switch.version = (31, draw.randint(2010, 2020), draw.randint(1000, 9999))
    switch.takes_numbers = seed % 2 == 0
    label = f"{(number + 1) // 2}/{2 - number % 2}"
    ours = lab.osmperf_json("cable", f"leaf1:{label}")[0]
    link = theirs(lab, "mstlink", "-p", label, "-m")

    assert [ours[key] for key in ("cable_vendor", "cable_part", "cable_serial", "firmware",
                                  "advice")] == [
        link[key] for key in ("Vendor Name", "Vendor Part Number", "Vendor Serial Number",
                              "Firmware Version", "Recommendation")]
    assert ours["cable_serial"] == switch.ports[number].serial.decode()
    assert ours["cable_type"] == TYPES[link["Cable Type"]]
    assert [ours["cable_length_m"]] == figures(link["Transfer Distance [m]"])
    for key, name in (("temperature_c", "Temperature [C]"),
                      ("rx_power_dbm", "Rx Power Current [dBm]"),
                      ("tx_power_dbm", "Tx Power Current [dBm]")):
        values = ours[key] if isinstance(ours[key], list) else [ours[key]]
        assert [*values, ours[f"min_{key}"], ours[f"max_{key}"]] == pytest.approx(
            figures(link[name]), abs=0.006)

    # mstlink does not show this page.
    down = register(lab, "PDDR", f"local_port={2 * number - 1},pnat=0,lp_msb=0,port_type=0,"
                    "plane_ind=0,page_select=6,module_ind_type=0")
    assert ours["down_reason"] == REASONS[down["e2e_reason_opcode"] % 100]
    assert ours["down_side"] == {1: "local", 2: "remote"}[down["down_blame"]]


def test_a_switchs_health_reads_the_same(lab: Lab) -> None:
    sm, _, switch = start(lab)
    switch.celsius, switch.slow_fans = 108.5, 0b1010
    heat = register(lab, "MTMP", "sensor_index=0,slot_index=0,asic_index=0,ig=0,i=0")
    fans = register(lab, "FORE")["fan_under_limit"].bit_count()
    reload(sm, vendor_queries="always")
    sm.sweep()
    text = wait_for(lambda: sm.log_lines("switch_alarm"), "the alarm")[0]
    assert (f"{heat['temperature'] / 8} C, with an upper limit of "
            f"{heat['temperature_threshold_hi'] / 8}; {fans} of its fans") in text


@pytest.mark.parametrize("shift", [0, 8])
def test_selftest_agrees_with_mstlink_unless_a_field_is_shifted(lab: Lab, shift: int) -> None:
    _, _, switch = start(lab)
    switch.ports[2], switch.shift = drawn_port(random.Random(7)), shift
    status, verdicts, report = selftest(lab, "leaf1:2")
    differing = [kind for kind, verdict in verdicts.items() if verdict.startswith("DIFFER")]
    assert differing == ["mstlink, module identity", "mstlink, temperature",
                         "mstlink, optical power"] * bool(shift), report
    assert (status, verdicts["mstlink, advice"]) == (bool(shift), "agree in 1 reading")
