"""The table about collectives and ring kernels, over each transport."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from generate.text import table
from lib.weft_results import run

from .lab import Lab, code, ratio

CRAFTS = (
    "stitch",
    "stitch,pool",
    "trim",
    "sequence",
    "all",
    "pack",
    "stitch,pool,trim,adapt",
    "urgent",
    "best",
    "ideal",
)
COLLECTIVES = ("all_gather", "reduce_scatter", "all_reduce")
BYTES = {"tiny": "16K", "small": "1M", "large": "16M"}


def collective_us(lab: Lab, collective: str, transport: str, craft: str) -> float:
    size = BYTES[lab.size]
    words = f"bench {collective} --on systemc -b {size} -e {size} --place out -w 0"
    words += f" --algo hier-ring --set transport={transport}"
    words += " --craft " + craft.replace("ideal", "none --set trunk.bandwidth=128GB/s")
    return float(run(lab.weft, words.split())["rows"][0]["time_us"])


def stack(lab: Lab) -> str:
    lines = []
    for transport in ("direct", "ibgda"):
        times: dict[str, list[float]] = {}
        with ThreadPoolExecutor(lab.jobs or min(len(os.sched_getaffinity(0)), 4)) as pool:
            for name in COLLECTIVES:
                measure = partial(collective_us, lab, name, transport)
                times[name] = list(pool.map(measure, ("none", *CRAFTS)))
        rows = lab.compare(CRAFTS, f"transport={transport}", "pipeline steal")
        for name in ("pipeline", "steal"):
            times[name] = [rows[craft][name]["time_us"] for craft in ("none", *CRAFTS)]
        for name, (baseline, *crafted) in times.items():
            gains = (ratio(baseline / time) for time in crafted)
            lines.append([code(name), code(transport), f"{baseline:,.0f}", *gains])
    return table(["", "Transport", "`none`, us", *map(code, CRAFTS)], lines)


TABLES: dict[str, Callable[[Lab], str]] = {"stack": stack}
