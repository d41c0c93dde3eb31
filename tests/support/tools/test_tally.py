# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""The closing count: each test once, and every failure."""

from pathlib import Path

import pytest

from .tally import Result, count, of_output, of_step

pytestmark = pytest.mark.unsanitized


def check_output(*failures: str) -> str:
    return (f"80%: Checks: 10, Failures: {len(failures)}, Errors: 0\n"
            + "".join(f"a.c:7:F:core:{name}:0: Assertion failed\n" for name in failures))


@pytest.mark.parametrize("output, succeeded, passed, failed", [
    ("anything\n", True, 1, 0),
    ("anything\n", False, 0, 1),
    ("1 passed, 0 failed\n7 passed, 2 failed\n", False, 7, 2),
    ("7 passed, 0 failed\nand then a leak\n", False, 6, 1),
    (check_output("one", "two"), False, 8, 2),
    ("80%: Checks: 10, Failures: 1, Errors: 1\n", False, 8, 2),
    ("caught: a (seed 1)\nMISSED: b (exit status 0: )\ncaught: c (seed 2)\n", False, 2, 1),
], ids=["plain", "crash", "closing line", "late failure", "Check", "quiet Check", "mutants"])
def test_a_program_gives_its_own_count(output: str, succeeded: bool, passed: int,
                                       failed: int) -> None:
    good, bad = count([of_output("program", output, succeeded)])
    assert (good, len(bad)) == (passed, failed)


def test_a_test_counts_once_and_fails_if_any_build_fails_it(tmp_path: Path) -> None:
    results: list[Result] = []
    runs: dict[str, list[str]] = {"plain": [], "asan": ["one"], "tsan": ["one", "two"]}
    for flavour, failures in runs.items():
        report = tmp_path / flavour / "tests/unit/suite.trs"
        report.parent.mkdir(parents=True)
        report.write_text(f":global-test-result: {'FAIL' if failures else 'PASS'}\n")
        report.with_suffix(".log").write_text(check_output(*failures))
        results += of_step(flavour, not failures, [report])
    assert count(results) == (8, ["tests/unit/suite one:0", "tests/unit/suite two:0"])


def test_a_skipped_test_is_not_counted_and_an_error_is_a_failure(tmp_path: Path) -> None:
    report = tmp_path / "system.xml"
    report.write_text("<suite>" + "".join(
        f'<testcase classname="file" name="{name}">{inside}</testcase>'
        for name, inside in [("a", ""), ("b", "<skipped/>"), ("c", "<error/>")]) + "</suite>")
    assert count(of_step("system", False, [report]) * 2) == (1, ["file.c"])


def test_a_step_that_fails_with_no_failing_test_is_a_failure(tmp_path: Path) -> None:
    report = tmp_path / "system.xml"
    report.write_text('<suite><testcase classname="file" name="a"/></suite>')
    assert count(of_step("system", False, [report])) == (1, ["system"])
    assert count(of_step("build", False, [])) == (0, ["build"])
