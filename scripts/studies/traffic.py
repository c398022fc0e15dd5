"""The tables about traffic patterns, whose load is known."""

from collections.abc import Callable, Sequence

from generate.text import table

from .lab import Lab, Row, code

LOADS = {"Light": "--interval 60", "Saturated": ""}
FLIT_BYTES = 16


def latencies(lab: Lab, crafts: Sequence[str], types: Sequence[str], settings: str = "") -> str:
    def cell(latency: Row) -> str:
        return " / ".join(f"{latency[key]:,}" for key in ("p50", "p99", "max"))

    lines = []
    for label, load in LOADS.items():
        for craft, rows in lab.compare(crafts, settings, "uniform", load=load).items():
            found = rows["uniform"]["latency_cycles"]
            lines.append([label, code(craft), *(cell(found[kind]) for kind in types)])
    return table(["Load", "Craft", *map(code, types)], lines)


def pooling_latency(lab: Lab) -> str:
    crafts = ["stitch", "stitch,pool", "stitch,pool,adapt", "stitch,pool,urgent"]
    return latencies(lab, crafts, ["atomic_request", "atomic_response", "signal", "read_request"])


def coherence_latency(lab: Lab) -> str:
    crafts = ["all", "stitch,pool,trim,sequence,urgent", "best"]
    types = ["invalidate", "invalidate_response", "read_response"]
    return latencies(lab, crafts, types, "coherence.invalidate_percent=10")


def fill(lab: Lab) -> str:
    def share(row: Row) -> str:
        slot_bytes = FLIT_BYTES * row["cycles"]
        if row["workload"] == "read-one-way":  # Only the responses' direction is saturated.
            return f"{row['trunk']['types']['read_response']['bytes'] / slot_bytes:.1%}"
        return f"{row['trunk']['useful_bytes'] / (2 * slot_bytes):.1%}"

    patterns = ["uniform", "read-lines", "read-sectors", "read-one-way"]
    rows = lab.compare(["all", "pack", "best"], workloads=" ".join(patterns))
    return table(
        ["Pattern", *map(code, rows)],
        [[code(name), *(share(by_name[name]) for by_name in rows.values())] for name in patterns],
    )


TABLES: dict[str, Callable[[Lab], str]] = {
    "fill": fill,
    "pooling-latency": pooling_latency,
    "coherence-latency": coherence_latency,
}
