# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""Measures a scrape's size, time and memory. After `./dev build`, from the top folder:

    python3 -m tests.bench.metrics
"""

import re
import statistics
import time
from contextlib import closing
from pathlib import Path

from tests.support.harness import Lab, fat_tree_of

from tests.support.harness.exporter import Exporter, connect, exporting, synthetic_state

ROUNDS = 5
FILTER = "?groups=traffic,congestion,errors,topology,status&nodes=switch"


def scrape(exporter: Exporter, query: str, encoding: str) -> tuple[float, int]:
    """Seconds and bytes."""
    began, size = time.perf_counter(), 0
    with closing(connect(exporter.port)) as connection:
        connection.request("GET", f"/metrics{query}", headers={"Accept-Encoding": encoding})
        response = connection.getresponse()
        while block := response.read(1 << 20):
            size += len(block)
    return time.perf_counter() - began, size


def mebibytes(exporter: Exporter, field: str) -> float:
    status = Path(f"/proc/{exporter.process.pid}/status").read_text()
    return int(re.findall(rf"{field}:\s*(\d+) kB", status)[0]) / 1024


def report(lab: Lab, title: str, query: str, *options: object) -> None:
    with exporting(lab, *options) as exporter:
        text = exporter.text(query)
        assert "\nosmperfmgr_up 1\n" in text
        series = text.count("\n") - 2 * text.count("# TYPE ")
        cells = [title, f"{series:,}"]
        for encoding in ("identity", "gzip"):
            seconds, sizes = zip(*(scrape(exporter, query, encoding) for _ in range(ROUNDS)))
            cells.append(f"{sizes[0] / 1e6:.1f} MB in {statistics.median(seconds):.2f} s")
        cells.append(f"{mebibytes(exporter, 'VmHWM'):.0f} MiB")
        print("|", " | ".join(cells), "|", flush=True)


def main() -> None:
    print("| Ports | Series | Plain | gzip | Peak resident memory |\n|---|---|---|---|---|")
    with Lab() as lab:
        lab.simulate(fat_tree_of(12_000))
        lab.opensm().sweep()
        report(lab, "12,000, live on ibsim", "")
    with Lab() as lab:
        for ports in (12_000, 96_000):
            state = synthetic_state(lab, ports)
            report(lab, f"{ports:,}, synthetic", "", "--file", state)
        report(lab, "96,000, synthetic, filtered", FILTER, "--file", state)


if __name__ == "__main__":
    main()
