# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""Counts the tests of one run of ./dev. A test counts once, and has failed if it failed anywhere.

Usage: tally add FILE TITLE STATUS [REPORT...]   adds a step's results to FILE, and counts them
       tally sum FILE                            prints the closing count

A report is automake's .trs, pytest's .xml, or the output of a script.
"""

import json
import re
import sys
from pathlib import Path
from typing import Iterable, Iterator, NamedTuple
from xml.etree import ElementTree

CLOSING_LINE = re.compile(r"^(\d+) passed, (\d+) failed$", re.MULTILINE)
CHECK_COUNT = re.compile(r"^\d+%: Checks: (\d+), Failures: (\d+), Errors: (\d+)", re.MULTILINE)
CHECK_FAILURE = re.compile(r"^\S+:\d+:[FE]:[^:]+:(\w+:\d+):", re.MULTILINE)
MUTANT = re.compile(r"^(caught|MISSED): (.*?)(?: \(.*)?$", re.MULTILINE)


class Result(NamedTuple):
    """One run of a program, or of one test."""

    name: str
    tests: int
    failures: list[str]


def numbered(failures: int) -> list[str]:
    """For a program that does not say which tests failed."""
    return [f"failure {number + 1}" for number in range(failures)]


def of_output(name: str, output: str, succeeded: bool) -> Result:
    tests, failures = 1, []
    if closing := CLOSING_LINE.findall(output):
        passed, failed = map(int, closing[-1])
        tests, failures = passed + failed, numbered(failed)
    elif counts := CHECK_COUNT.findall(output):
        tests = sum(int(checks) for checks, _, _ in counts)
        failures = CHECK_FAILURE.findall(output)
        failures += numbered(sum(int(a) + int(b) for _, a, b in counts) - len(failures))
    elif mutants := MUTANT.findall(output):
        tests, failures = len(mutants), [bug for verdict, bug in mutants if verdict == "MISSED"]
    return Result(name, tests, failures or ([] if succeeded else ["its exit status"]))


def of_automake(report: Path) -> Iterator[Result]:
    [verdict] = re.findall(r"^:global-test-result: (\w+)", report.read_text(), re.MULTILINE)
    name = "tests/" + str(report.with_suffix("")).rsplit("/tests/", 1)[1]
    if verdict != "SKIP":
        output = report.with_suffix(".log").read_text(errors="replace")
        yield of_output(name, output, verdict in ("PASS", "XFAIL"))


def of_pytest(report: Path) -> Iterator[Result]:
    for case in ElementTree.parse(report).iter("testcase"):
        tags = {child.tag for child in case}
        failed = bool(tags & {"failure", "error"})
        if failed or "skipped" not in tags:
            yield Result(case.attrib["classname"] + "." + case.attrib["name"], 1, [""] * failed)


def of_step(title: str, succeeded: bool, reports: Iterable[Path]) -> list[Result]:
    """A step with no report is one test. So is a failure that its reports do not explain."""
    results: list[Result] = []
    for report in reports:
        if report.suffix == ".trs":
            results += of_automake(report)
        elif report.suffix == ".xml":
            results += of_pytest(report)
        else:
            results.append(of_output(title, report.read_text(errors="replace"), succeeded))
    if not results or not (succeeded or any(result.failures for result in results)):
        results.append(Result(title, 1, [] if succeeded else [""]))
    return results


def count(results: Iterable[Result]) -> tuple[int, list[str]]:
    """How many tests passed in all their runs, and the names of the others."""
    tests: dict[str, int] = {}
    failures: dict[str, set[str]] = {}
    for result in results:
        tests[result.name] = max(tests.get(result.name, 0), result.tests)
        failures.setdefault(result.name, set()).update(result.failures)
    return (sum(max(0, tests[name] - len(failures[name])) for name in tests),
            [f"{name} {failure}".rstrip() for name in tests for failure in sorted(failures[name])])


def main(arguments: list[str]) -> int:
    match arguments:
        case ["add", file, title, status, *reports]:
            results = of_step(title, status == "0", map(Path, reports))
            with open(file, "a") as stream:
                stream.writelines(json.dumps(result) + "\n" for result in results)
            passed, failed = count(results)
            print(f"{passed} ok, {len(failed)} not ok")
            return 0
        case ["sum", file]:
            with open(file) as stream:
                passed, failed = count(Result(*json.loads(line)) for line in stream)
            for name in failed:
                print(f"FAILED: {name}")
            print(f"{passed} passed, {len(failed)} failed")
            return 1 if failed else 0
    sys.exit(__doc__)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
