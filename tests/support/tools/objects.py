# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""The objects of a build with clang, and how each was made."""

import json
import re
from dataclasses import dataclass
from pathlib import Path

# The Makefile names a file of dependencies for each of today's objects, and for no stale one.
DEPENDENCY_FILE = re.compile(r"^include (\S+)/\$\(DEPDIR\)/(\S+)\.P(l?o) ", re.MULTILINE)


@dataclass(frozen=True)
class Object:
    file: Path
    source: Path
    arguments: list[str]  # of the compiler, which ran in the build folder
    inputs: list[Path]  # the source and every header that it read


def objects_of(build: Path) -> list[Object]:
    """The build must have been made with CPPFLAGS='-MJ $@.json'."""
    objects = []
    for folder, name, suffix in DEPENDENCY_FILE.findall((build / "Makefile").read_text()):
        command = json.loads((build / folder / f"{name}.{suffix}.json").read_text().rstrip(",\n"))
        rule = (build / folder / ".deps" / f"{name}.P{suffix}").read_text().replace("\\\n", " ")
        inputs = rule.split("\n")[0].split(":", 1)[1].split()
        objects.append(Object(build / command["output"], (build / command["file"]).resolve(),
                              command["arguments"], [build / path for path in inputs]))
    return objects
