# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""Collects the sanitizers' reports from every process that a lab starts."""

from pathlib import Path

SUPPRESSIONS = Path(__file__).with_name("asan.supp")

# opensm and ibsim's library leak, so a leak counts only with one of these modules on its stack.
OURS = ("libosmperfmgr", "osmperf+", "osmperfd+")


def environment(folder: Path) -> dict[str, str]:
    common = f"log_path={folder}/sanitizer:stack_trace_format='#%n %f %S %M'"
    return {
        "ASAN_OPTIONS": f"{common}:verify_asan_link_order=0:suppressions={SUPPRESSIONS}",
        "LSAN_OPTIONS": "exitcode=0",
        "UBSAN_OPTIONS": f"{common}:print_stacktrace=1",
        "TSAN_OPTIONS": common,
    }


def findings(folder: Path) -> list[str]:
    found = []
    for path in sorted(folder.glob("sanitizer.*")):
        text = path.read_text(errors="replace")
        errors, _, leaks = text.partition("ERROR: LeakSanitizer: detected memory leaks")
        if "ERROR: " in errors or "runtime error" in errors or "WARNING: Thread" in errors:
            found.append(errors)
        found += [leak for leak in leaks.split("\n\n") if any(name in leak for name in OURS)]
    return found
