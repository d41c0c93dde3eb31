# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""Usage: layers BUILD

Checks the architecture against the objects' symbols and the #include lines. Run it at the top of
the tree. docs/testing.md lists the rules.
"""

import os
import re
import subprocess
import sys
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Callable, Iterable, Iterator, Mapping

from .objects import objects_of

CORE = [f"plugin/core/{part}" for part in (
    "util", "ib", "config", "db", "signal", "fabric", "health", "state", "sweep")]
LIBRARY = [*CORE, "plugin/report", "plugin/os"]

# In each stack, a layer may use those before it. A layer includes its unlisted subfolders.
STACKS = [
    [*LIBRARY, "plugin/manager", "plugin/opensm"],
    [*LIBRARY, "plugin/manager", "daemon"],
    [*LIBRARY, "cli/common", "cli/history", "cli/events", "cli/congestion", "cli/routes",
     "cli/job", "cli/summary", "cli/plan", "cli/commands", "cli"],
    [*LIBRARY, "cli/common", "cli/http", "cli/export", "cli/commands"],
    [*LIBRARY, "cli/common", "cli/http", "cli/serve", "cli/commands"],
]
LAYERS = sorted({layer for stack in STACKS for layer in stack}, key=len, reverse=True)

# Symbols and system headers. A sanitizer's or libc's variant, such as __poll_chk, counts too.
THREADS = re.compile(r"_*(pthread|thrd|mtx|cnd|tss|sem)_\w+|call_once|v?fork|clone"
                     r"|<(pthread|threads|semaphore)\.h>")
SOCKETS = re.compile(r"_*(socket(pair)?|bind|listen|accept4?|connect|(send|recv)(to|from|m?msg)?"
                     r"|p?poll|p?select|epoll_\w+|getaddrinfo|umad_\w+)(_chk)?"
                     r"|<(sys/(socket|un|epoll)|poll|netdb|infiniband/umad)\.h>")
CLOCKS = re.compile(r"_*(times?|clock(_\w+?)?|gettimeofday|timespec_get|(u|nano)?sleep|alarm"
                    r"|timer(fd)?_\w+|setitimer)(64|_time64)?")

INCLUDE = re.compile(r'^\s*#\s*include\s*([<"])(.*?)[>"]', re.MULTILINE)

Graph = Mapping[str, Iterable[str]]


@dataclass(frozen=True)
class Tree:
    """Files are named from the top of the tree."""

    uses: dict[str, dict[str, set[str]]]  # for each file, the files that it uses, and by which name
    foreign: dict[str, set[str]]  # for each file, the symbols and <headers> that are not ours


def symbols(object_file: Path) -> tuple[set[str], set[str]]:
    """Those that it offers, and those that it needs."""
    listing = subprocess.check_output(["nm", "--portability", "--extern-only", object_file],
                                      text=True)
    rows = [line.split()[:2] for line in listing.splitlines()]
    needed = {name for name, kind in rows if kind in "Uwv"}
    return {name for name, _ in rows} - needed, needed


def read_tree(top: Path, objects: Iterable[tuple[Path, Path]]) -> Tree:
    """The objects are pairs of a source and what was compiled from it."""
    files = sorted(str(path.relative_to(top)) for folder in ("include", "plugin", "daemon", "cli")
                   for path in (top / folder).rglob("*.[ch]"))
    tree = Tree({file: defaultdict(set) for file in files}, {file: set() for file in files})
    for file in files:
        for bracket, name in INCLUDE.findall((top / file).read_text()):
            places = [os.path.normpath(Path(file).parent / name)] if bracket == '"' else []
            found = [place for place in (*places, f"include/{name}") if place in tree.uses]
            if found:
                tree.uses[file][found[0]].add("#include")
            else:
                tree.foreign[file].add(f"<{name}>")

    owners: dict[str, set[str]] = defaultdict(set)
    needs: dict[str, set[str]] = defaultdict(set)
    for source, object_file in objects:
        if (file := str(source.relative_to(top))) in tree.uses:
            offered, needed = symbols(object_file)
            needs[file] |= needed
            for name in offered:
                owners[name].add(file)
    for file, names in needs.items():
        for name in names:
            # Two programs may each have a function of this name.
            near = {owner for owner in owners[name] if Path(owner).parts[0] == Path(file).parts[0]}
            for owner in near or owners[name]:
                tree.uses[file][owner].add(name)
            if not owners[name]:
                tree.foreign[file].add(name)
    return tree


def folder_of(file: str) -> str:
    """A header in include/osmperfmgr/PART belongs to the folder with PART's sources."""
    folder = str(Path(file).parent)
    part = folder.removeprefix("include/osmperfmgr/")
    if part == folder:
        return folder
    core = f"plugin/core/{part.split('/')[0]}" in CORE
    return f"plugin/core/{part}" if core else f"plugin/{part}"


def layer_of(file: str) -> str | None:
    return next((layer for layer in LAYERS if Path(folder_of(file)).is_relative_to(layer)), None)


def reachable(graph: Graph, starts: Iterable[str]) -> set[str]:
    """In one step or more."""
    seen: set[str] = set()
    pending = list(starts)
    while pending:
        new = set(graph.get(pending.pop(), ())) - seen
        seen |= new
        pending += new
    return seen


def circles(graph: Graph) -> set[tuple[str, ...]]:
    """The largest groups whose members all reach each other."""
    reach = {node: reachable(graph, [node]) for node in graph}
    groups = {tuple(sorted(other for other in reach[node] if node in reach.get(other, ())))
              for node in graph}
    return {group for group in groups if len(group) > 1}


def listed(names: Iterable[str]) -> str:
    return ", ".join(sorted(names))


def check_layers(tree: Tree) -> Iterator[str]:
    for file, uses in tree.uses.items():
        if not (layer := layer_of(file)):
            yield f"{file}: its folder is in no layer of tests/support/tools/layers.py"
            continue
        allowed = {each for stack in STACKS if layer in stack
                   for each in stack[:stack.index(layer) + 1]}
        for other, names in uses.items():
            if layer_of(other) not in allowed:
                yield f"{file}: {layer} may not use {other} ({listed(names)})"


def check_file_circles(tree: Tree) -> Iterator[str]:
    for group in circles(tree.uses):
        yield "these files use each other in a circle:" + "".join(
            f"\n    {file} -> {other} ({listed(tree.uses[file][other])})"
            for file in group for other in group if other in tree.uses[file])


def check_folder_circles(tree: Tree) -> Iterator[str]:
    """Within a layer. A circle of layers breaks their order, and is reported as that."""
    graph: dict[str, set[str]] = defaultdict(set)
    for file, uses in tree.uses.items():
        graph[folder_of(file)] |= {folder_of(other) for other in uses if other.endswith(".c")
                                   and layer_of(other) == layer_of(file)}
    for group in circles(graph):
        yield f"these folders call each other in a circle: {listed(group)}"


def check_core_is_pure(tree: Tree) -> Iterator[str]:
    for file, foreign in tree.foreign.items():
        for what, pattern in ("thread", THREADS), ("socket", SOCKETS), ("clock", CLOCKS):
            if layer_of(file) in CORE and (names := [*filter(pattern.fullmatch, foreign)]):
                yield f"{file}: the core may use no {what} ({listed(names)})"


def check_client_has_no_os_threads(tree: Tree) -> Iterator[str]:
    threaded = {file for file, foreign in tree.foreign.items()
                if layer_of(file) == "plugin/os" and any(map(THREADS.fullmatch, foreign))}
    for file, uses in tree.uses.items():
        for other in uses:
            if (file.startswith("cli/") and layer_of(other) == "plugin/os"
                    and threaded & {other, *reachable(tree.uses, [other])}):
                yield f"{file}: the client may not use {other}, which uses threads"


def check_public_headers(tree: Tree) -> Iterator[str]:
    """A header is also used by whoever includes a header that includes it."""
    includes = {file: [other for other in uses if other.endswith(".h")]
                for file, uses in tree.uses.items()}
    for header in tree.uses:
        if header.startswith("include/") and header not in reachable(
                includes, (file for file in includes if folder_of(file) != folder_of(header))):
            yield f"{header}: no other folder uses it, so it belongs in {folder_of(header)}"


CHECKS: list[Callable[[Tree], Iterator[str]]] = [
    check_layers, check_file_circles, check_folder_circles, check_core_is_pure,
    check_client_has_no_os_threads, check_public_headers]


def findings(tree: Tree) -> list[str]:
    return [finding for check in CHECKS for finding in sorted(check(tree))]


def main(build: Path) -> int:
    found = findings(read_tree(Path.cwd(), ((o.source, o.file) for o in objects_of(build))))
    for finding in found:
        print(finding)
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]).resolve()))
