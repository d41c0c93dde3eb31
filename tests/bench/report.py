# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""The lines that the benchmark prints."""

from statistics import median
from typing import Iterable


def heading(text: str) -> None:
    print(f"\n{text}\n{'-' * len(text)}", flush=True)


def line(label: str, text: str) -> None:
    print(f"{label:<46}{text}", flush=True)


def ms(seconds: Iterable[float]) -> str:
    return f"{1000 * median(seconds):.1f} ms"


def ratio(these: Iterable[float], those: Iterable[float]) -> str:
    """Of neighbours in time, because the machine's speed drifts."""
    return f"{median(this / that for this, that in zip(these, those, strict=True)):.2f}x"


def limited(label: str, figure: float, limit: float, unit: str = "", remark: str = "") -> None:
    verdict = "OVER" if figure > limit else "within"
    line(label, f"{figure:g}{unit}{remark}: {verdict} the limit of {limit:g}{unit}")
