# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""Each rule of the architecture check, on a small tree that breaks it."""

import subprocess
from pathlib import Path

import pytest

from .layers import findings, read_tree

pytestmark = pytest.mark.unsanitized


def function(name: str, *calls: str) -> str:
    return ("".join(f"void {call}(void);\n" for call in calls)
            + f"void {name}(void) {{ {''.join(f'{call}();' for call in calls)} }}\n")


def check(top: Path, files: dict[str, str]) -> list[str]:
    for name, text in files.items():
        (top / name).parent.mkdir(parents=True, exist_ok=True)
        (top / name).write_text(text)
    objects = [(source, source.with_suffix(".o")) for source in top.rglob("*.c")]
    for source, output in objects:
        subprocess.run(["cc", "-w", "-Iinclude", "-c", source, "-o", output], cwd=top, check=True)
    return findings(read_tree(top, objects))


def test_a_tree_that_keeps_the_rules(tmp_path: Path) -> None:
    assert check(tmp_path, {
        "include/osmperfmgr/db/cells.h": "",
        "include/osmperfmgr/db/db.h": '#include "cells.h"\n',
        "plugin/core/db/a.c": function("db", "strftime"),
        "plugin/os/a.c": function("files", "db"),
        "cli/a.c": '#include "osmperfmgr/db/db.h"\n' + function("a", "files", "pthread_create"),
    }) == []


@pytest.mark.parametrize("caller, called", [
    ("plugin/core/db", "plugin/core/health"), ("plugin/os", "plugin/manager"),
    ("cli", "plugin/manager"), ("daemon", "plugin/opensm"), ("daemon", "cli"),
    ("cli/common", "cli/commands")])
def test_a_call_against_the_order(tmp_path: Path, caller: str, called: str) -> None:
    files = {f"{caller}/a.c": function("a", "b"), f"{called}/b.c": function("b")}
    assert check(tmp_path, files) == [f"{caller}/a.c: {caller} may not use {called}/b.c (b)"]


BREACHES = {
    "plugin/os may not use plugin/manager/b.h (#include)": {
        "plugin/os/a.h": '#include "../manager/b.h"\n', "plugin/manager/b.h": ""},
    "is in no layer": {"plugin/extra/a.h": ""},
    "files use each other in a circle": {
        f"cli/{a}.c": function(a, b) for a, b in zip("abc", "bca")},
    "folders call each other in a circle": {
        "daemon/a.c": function("a", "b"), "daemon/part/b.c": function("b", "c"),
        "daemon/c.c": function("c")},
    "no thread (<pthread.h>)": {"plugin/core/db/a.h": "#include <pthread.h>\n"},
    "no socket (send)": {"plugin/core/db/a.c": function("a", "send")},
    "no clock (clock_gettime)": {"plugin/core/db/a.c": function("a", "clock_gettime")},
    "may not use plugin/os/b.c, which uses threads": {
        "cli/a.c": function("a", "b"), "plugin/os/b.c": function("b", "c"),
        "plugin/os/c.c": function("c", "pthread_create")},
    "no other folder uses it": {
        "include/osmperfmgr/db/a.h": "", "plugin/core/db/a.c": '#include "osmperfmgr/db/a.h"\n',
        "tests/a.c": '#include "osmperfmgr/db/a.h"\n'},
}


@pytest.mark.parametrize("words", BREACHES)
def test_a_breach_is_the_only_finding(tmp_path: Path, words: str) -> None:
    [finding] = check(tmp_path, BREACHES[words])
    assert words in finding
