"""Makes the study's runs, each once."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from lib.weft_results import run

Row = dict[str, Any]

# By craft, then by workload.
Rows = dict[str, dict[str, Row]]


@dataclass(frozen=True)
class Lab:
    weft: Path
    folder: Path
    size: str
    jobs: int | None

    def compare(
        self,
        crafts: Iterable[str],
        settings: str = "",
        workloads: str = "paper",
        flags: Sequence[str] = (),
        load: str = "",
    ) -> Rows:
        """The rows of `none` and `crafts`. A wrong answer ends the study."""
        words = ["compare", *workloads.split(), "--size", self.size]
        words += ["--jobs", str(self.jobs)] if self.jobs else []
        words += ["--journal", str(self.folder / "runs.journal"), *flags]
        words += [] if "--on" in flags else ["--on", "systemc"]
        words += [word for craft in crafts for word in ("--craft", craft)]
        words += [word for setting in settings.split() for word in ("--set", setting)]
        rows: Rows = {}
        for row in run(self.weft, words, load.split())["rows"]:
            rows.setdefault(row["craft"], {})[row["workload"]] = row
        return rows


def speedups(baseline: dict[str, Row], rows: dict[str, Row]) -> dict[str, float]:
    return {name: baseline[name]["cycles"] / row["cycles"] for name, row in rows.items()}


def geomean(values: Iterable[float]) -> float:
    logs = [math.log(value) for value in values]
    return math.exp(sum(logs) / len(logs))


def mean_speedup(rows: Rows, craft: str) -> float:
    return geomean(speedups(rows["none"], rows[craft]).values())


def ratio(value: float) -> str:
    return f"{value:.3f}"


def percent(part: float, whole: float = 1) -> str:
    return f"{100 * part / whole:.0f}%" if whole else ""


def code(text: str) -> str:
    return f"`{text}`"
