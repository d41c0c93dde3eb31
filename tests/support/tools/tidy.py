# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""Usage: tidy BUILD SOURCE...

Runs clang-tidy on each source, unless it has passed with the same inputs: the source, its headers,
its flags, the checks and clang-tidy's version. BUILD/tidy-passed remembers those.
"""

import hashlib
import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

from .objects import Object, objects_of


@cache
def digest(file: Path) -> str:
    return hashlib.sha256(file.read_bytes()).hexdigest()


def fingerprint(objects: list[Object], version: str) -> str:
    checks = [file for folder in objects[0].source.parents
              if (file := folder / ".clang-tidy").exists()]
    inputs = [version, [*map(digest, checks)],
              [(each.arguments, [*map(digest, each.inputs)]) for each in objects]]
    return hashlib.sha256(json.dumps(inputs).encode()).hexdigest()


def check(build: Path, source: Path, stamp: Path) -> bool:
    result = subprocess.run(["clang-tidy", "--quiet", "-p", build, source], text=True,
                            stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    if result.returncode:
        print(result.stdout, flush=True)
    else:
        stamp.touch()
    return result.returncode == 0


def main(build: Path, sources: list[Path]) -> int:
    objects = objects_of(build)
    (build / "compile_commands.json").write_text(json.dumps([
        {"directory": str(build), "file": str(each.source), "arguments": each.arguments}
        for each in objects]))
    version = subprocess.check_output(["clang-tidy", "--version"], text=True)
    stamps = build / "tidy-passed"
    stamps.mkdir(exist_ok=True)
    unbuilt, changed = [], []
    for source in sources:
        its_objects = [each for each in objects if each.source == source]
        if not its_objects:
            unbuilt.append(source)
            print(f"{source}: no Local.am builds this file")
        elif not (stamp := stamps / fingerprint(its_objects, version)).exists():
            changed.append((source, stamp))
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        passed = list(pool.map(lambda job: check(build, *job), changed))
    print(f"{len(changed)} of {len(sources)} files had changed")
    return 0 if all(passed) and not unbuilt else 1


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]).resolve(), [Path(name).resolve() for name in sys.argv[2:]]))
