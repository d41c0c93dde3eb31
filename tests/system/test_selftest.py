# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""`osmperf selftest`, with the real perfquery. test_mstlink.py has it with the real mstlink."""

import re
import time

import pytest

from tests.support.harness import Lab, wait_for
from tests.support.harness.firmware import Port
from tests.support.harness.model import FEC, MODERN, Model

from .support import install, install_perfquery, selftest, with_nvidia

# As mlxlink prints a port of the modelled firmware.
HEALTHY = """\
Status Opcode                   : \033[32m0
\033[0mFirmware Version                : \033[32m31.2012.1068
\033[0mTemperature [C]                 : 54 [-10..80]
Rx Power Current [dBm]          : 0,1.000,-1.002,0 [-8.013..6]
Tx Power Current [dBm]          : 2.000,2.000,2.000,2.000 [-8.013..6]
Vendor Name                     : NVIDIA
Vendor Part Number              : MMA4Z00-NS
Vendor Serial Number            : MT2417FT01234
Raw Physical BER                : 3E-9
"""
OF_REGISTERS = ("firmware", "module identity", "temperature", "optical power", "advice")


def test_counters_agree_with_perfquery_and_none_is_cleared(lab: Lab) -> None:
    sm, _ = with_nvidia(lab)
    lab.sim.set("leaf1", 3, symbol_err_cnt=17, rcv_err=3)
    sm.sweep()
    install_perfquery(lab)
    status, verdicts, _ = selftest(lab)
    assert (status, verdicts["perfquery, error counters"]) == (0, "agree in 2 readings")
    assert verdicts["perfquery, traffic counters"].startswith("agree")
    assert verdicts["mstlink"] == verdicts["mlxlink"] == "not compared, since it is not in PATH"
    assert lab.sim.perfquery("leaf1", 3)["symbol_err_cnt"] == 17
    for line in (lab.directory / "perfquery.log").read_text().splitlines():
        assert re.fullmatch(r"-C ibsim0 -P 1 \d+ \d+( --extended)?", line)

    install_perfquery(lab, "s/^PortRcvErrors/X/; s/^SymbolErrorCounter/PortRcvErrors/")
    status, verdicts, report = selftest(lab)
    assert status == 1 and verdicts["perfquery, error counters"].startswith("DIFFER in 1 of")
    assert "DIFFERS PortRcvErrors: ours 3, perfquery 17" in report


@pytest.mark.parametrize("theirs, verdict", [(5000, "agree"), (4999, "DIFFER"), (7000, "DIFFER")])
def test_fec_counters_may_be_only_a_little_behind(lab: Lab, theirs: int, verdict: str) -> None:
    model = Model(lab.build, lab.directory / "model")
    model.capabilities(MODERN | FEC)
    model.count_fec(0, 1, uncorrectable=5000)
    sm = lab.opensm(preload=[model.library], environment=model.environment)
    wait_for(lambda: bool(sm.swept() and sm.port("leaf1", 1)["fec_uncorrectable_blocks"]), "FEC")
    install(lab, "perfquery", f"echo PortFECUncorrectableBlockCtr:....{theirs}")
    assert selftest(lab, "host1")[1]["perfquery, FEC counters"].startswith(verdict)


@pytest.mark.parametrize("shift", [0, 4])
def test_a_shifted_field_is_caught_and_the_report_names_nothing(lab: Lab, shift: int) -> None:
    _, nvidia = with_nvidia(lab)
    nvidia["leaf1"].ports[1] = nvidia["host1"].ports[1] = Port(serial=b"MT2417FT01234")
    nvidia["leaf1"].shift = shift
    install(lab, "mlxlink", f"echo \"$@\" >>mlxlink.log; echo '{HEALTHY}'")
    status, verdicts, report = selftest(lab, "host1")
    assert re.fullmatch(r"(-d \S+ -m -c( -p \S+)?\n)+", (lab.directory / "mlxlink.log").read_text())
    assert status == bool(shift)
    assert [kind for kind in OF_REGISTERS if not verdicts[f"mlxlink, {kind}"].startswith("agree")
            ] == (["module identity", "temperature", "optical power"] if shift else [])
    assert "module page: answered" in report and "Raw Physical BER: mlxlink 3E-9" in report
    for secret in "leaf1", "host1", "2c90", "MT24", "1234", b"MT24".hex(), b"0123".hex():
        assert secret not in report.replace(" ", "")


def test_with_never_no_vendor_tool_is_run(lab: Lab) -> None:
    _, nvidia = with_nvidia(lab, vendor_queries="never")
    install(lab, "mlxlink", "touch ran")
    status, verdicts, _ = selftest(lab)
    assert (status, verdicts["mlxlink"]) == (3, "not compared, since our registers were not read")
    assert not nvidia.requests and not (lab.directory / "ran").exists()


@pytest.mark.mstlink  # too slow for every day
def test_tools_that_hang_do_not_keep_it_for_a_minute(lab: Lab) -> None:
    with_nvidia(lab)
    for tool in "perfquery", "mstlink", "mlxlink":
        install(lab, tool, "exec sleep 100")
    began = time.monotonic()
    status, verdicts, _ = selftest(lab)
    assert (status, verdicts["mstlink"]) == (3, "not compared, since it failed")
    assert time.monotonic() - began < 60
