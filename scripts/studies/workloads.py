"""The tables about the paper's 15 workloads."""

from collections.abc import Callable
from statistics import mean

from generate.text import table
from lib.weft_results import fail

from .lab import Lab, Row, code, geomean, mean_speedup, percent, ratio, speedups

CRAFTS = ("stitch", "stitch,pool", "trim", "sequence", "all", "pack", "best", "ideal")
HEADLINE = ("all", "best", "ideal")


def by_workload(columns: dict[str, dict[str, float]], leave_out_flat: bool = False) -> str:
    """Speed-ups with their geometric means, which always count every workload."""
    names = list(next(iter(columns.values())))
    if leave_out_flat:
        names = [name for name in names if any(abs(c[name] - 1) >= 0.01 for c in columns.values())]
    rows = [[code(name), *(ratio(column[name]) for column in columns.values())] for name in names]
    rows.append(
        ["**Mean of all**", *(f"**{ratio(geomean(c.values()))}**" for c in columns.values())]
    )
    return table(["Workload", *columns], rows)


def summary(label: str, gains: dict[str, float]) -> list[str]:
    worst, best = (pick(gains, key=gains.__getitem__) for pick in (min, max))
    extremes = [f"{ratio(gains[name])} ({code(name)})" for name in (worst, best)]
    return [label, ratio(geomean(gains.values())), *extremes]


def walks(row: Row) -> int:
    return sum(row["trunk"]["types"][f"walk_{end}"]["packets"] for end in ("request", "response"))


def headline(lab: Lab) -> str:
    rows = lab.compare(CRAFTS, flags=["--report", str(lab.folder / "paper.html")])
    return by_workload({code(craft): speedups(rows["none"], rows[craft]) for craft in CRAFTS})


def beside_the_paper(lab: Lab) -> str:
    rows = lab.compare(HEADLINE)
    gains = {craft: speedups(rows["none"], rows[craft]) for craft in HEADLINE}
    means = {craft: geomean(gains[craft].values()) for craft in HEADLINE}
    baseline = list(rows["none"].values())

    def closed(craft: str) -> str:
        return percent(means[craft] - 1, means["ideal"] - 1)

    def share(part: Callable[[Row], int], whole: str) -> str:
        each = mean(part(row) / row["trunk"][whole] for row in baseline)
        total = percent(sum(map(part, baseline)), sum(row["trunk"][whole] for row in baseline))
        return f"{percent(each)} as a mean of the workloads, {total} of their sum"

    return table(
        ("", "The paper", "Weft", "Weft with `best`"),
        [
            ("Mean speed-up", "1.16", f"{means['all']:.2f}", f"{means['best']:.2f}"),
            ("Highest", "1.64", *(f"{max(gains[c].values()):.2f}" for c in ("all", "best"))),
            ("Lowest", "", *(ratio(min(gains[c].values())) for c in ("all", "best"))),
            ("All links fast", "1.5", f"{means['ideal']:.2f}", ""),
            ("Share of that gap closed", "32%", closed("all"), closed("best")),
            (
                "Flits with padding",
                "42%",
                share(lambda r: r["trunk"]["padded_packets"], "flits"),
                "",
            ),
            ("Packets that are page walks", "13%", share(walks, "packets"), ""),
        ],
    )


def character(lab: Lab) -> str:
    def misses(row: Row, level: str) -> str:
        counts = row["gpu"][level]
        return percent(counts["misses"], counts["hits"] + counts["misses"])

    return table(
        [
            "Workload",
            "Cycles",
            "L2 misses",
            "L2 TLB misses",
            "Trunk in use",
            "Padded",
            "Walks",
            "Limit",
        ],
        [
            [
                code(name),
                f"{row['cycles']:,}",
                misses(row, "l2"),
                misses(row, "l2_tlb"),
                percent(row["limit"]["trunk"]),
                percent(row["trunk"]["padded_packets"], row["trunk"]["flits"]),
                percent(walks(row), row["trunk"]["packets"]),
                row["limit"]["binds"],
            ]
            for name, row in lab.compare(["all"])["none"].items()
        ],
    )


def locality(lab: Lab) -> str:
    rows = lab.compare(["trim", "trim,adapt"])
    columns = {code(craft): speedups(rows["none"], rows[craft]) for craft in ("trim", "trim,adapt")}
    for label, setting in (("Prefetcher", "gpu.prefetch_lines=1"), ("Sectors", "gpu.fill=sector")):
        columns[label] = speedups(rows["none"], lab.compare(["none"], setting)["none"])
    return by_workload(columns, leave_out_flat=True)


def refetches(lab: Lab) -> str:
    rows = lab.compare(["trim", "trim,adapt"])

    def cells(row: Row, baseline: Row) -> list[str]:
        counts = (row["trunk"]["trimmed"], row["gpu"]["refetches"])
        return [
            *(f"{n:,}" for n in counts),
            percent(row["trunk"]["flits"], baseline["trunk"]["flits"]),
        ]

    return table(
        [
            "Workload",
            "`trim`: trimmed",
            "refetched",
            "flits",
            "`trim,adapt`: trimmed",
            "refetched",
            "flits",
        ],
        [
            [code(name), *cells(rows["trim"][name], row), *cells(rows["trim,adapt"][name], row)]
            for name, row in rows["none"].items()
            if 100 * rows["trim"][name]["trunk"]["trimmed"] > row["trunk"]["packets"]
        ],
    )


def coherence_cost(lab: Lab) -> str:
    crafts = ["all", "best"]
    quiet, noisy = lab.compare(crafts), lab.compare(crafts, "coherence.invalidate_percent=10")
    return table(
        ["Craft", "Mean", "Worst", "Best"],
        [summary(code(craft), speedups(quiet[craft], noisy[craft])) for craft in quiet],
    )


def interference(lab: Lab) -> str:
    pair, trim, both = "stitch,pool", "trim", "stitch,pool,trim"
    rows = lab.compare([pair, trim, both])

    def stitched(row: Row) -> str:
        return percent(2 * row["trunk"]["stitched"], row["trunk"]["packets"])

    def line(name: str) -> list[str]:
        alone = [rows[craft][name]["speedup"] for craft in (pair, trim)]
        gains = [*alone, alone[0] * alone[1], rows[both][name]["speedup"]]
        return [
            code(name),
            *map(ratio, gains),
            stitched(rows[pair][name]),
            stitched(rows[both][name]),
        ]

    trimmed = [name for name, row in rows[trim].items() if abs(row["speedup"] - 1) >= 0.01]
    columns = [code(pair), code(trim), "Their product", "Together"]
    return table(["Workload", *columns, "Packets stitched", "With `trim`"], map(line, trimmed))


def parts_of_best(lab: Lab) -> str:
    best = ["trim", "pack", "adapt", "urgent"]
    without = {part: ",".join(other for other in best if other != part) for part in best}
    sequenced = "trim,sequence,pack,adapt,urgent"
    rows = lab.compare(["best", sequenced, *without.values()])
    lines = [
        summary(f"{code(part)}, to the other three", speedups(rows[craft], rows["best"]))
        for part, craft in without.items()
    ]
    lines.append(summary("`sequence`, to `best`", speedups(rows["best"], rows[sequenced])))
    return table(["Added", "Mean", "Worst", "Best"], lines)


def thrashing(lab: Lab) -> str:
    lines = []
    for size in ("64KiB", "256KiB"):
        rows = lab.compare(["sequence"], f"gpu.l1.size={size}", "syr2k")
        plain, sequenced = (rows[craft]["syr2k"] for craft in ("none", "sequence"))
        misses = (f"{row['gpu']['l1']['misses']:,}" for row in (plain, sequenced))
        lines.append([size.replace("K", " K"), *misses, ratio(sequenced["speedup"])])
    return table(["L1", "Its misses in `syr2k`, `none`", "`sequence`", "Speed-up"], lines)


def trunk_rates(lab: Lab) -> str:
    ideal = lab.compare(["ideal"])["ideal"]
    lines = []
    for rate in (16, 32, 64):
        rows = lab.compare(["all", "best"], f"trunk.bandwidth={rate}GB/s")
        gains = [mean_speedup(rows, "all"), mean_speedup(rows, "best")]
        gains.append(geomean(speedups(rows["none"], ideal).values()))
        lines.append([f"{128 // rate}:1", f"{rate} GB/s", *map(ratio, gains)])
    return table(["Ratio", "Trunk", "`all`", "`best`", "`ideal`"], lines)


def flit_sizes(lab: Lab) -> str:
    default = lab.compare(["all"])["none"]
    lines = []
    for size in (8, 16, 32):
        rows = lab.compare(["all", "best"], f"flit_bytes={size}")
        gains = [geomean(speedups(default, rows["none"]).values())]
        gains += [mean_speedup(rows, "all"), mean_speedup(rows, "best")]
        lines.append([str(size), *map(ratio, gains)])
    return table(["Flit bytes", "`none`, against 16 bytes", "`all`", "`best`"], lines)


def windows(lab: Lab) -> str:
    lines = []
    for window in (0, 8, 32, 128):
        rows = lab.compare(["all"], f"pool.window_cycles={window}")
        lines.append(summary(str(window), speedups(rows["none"], rows["all"])))
    return table(["Window, in cycles", "Mean", "Worst", "Best"], lines)


def confirm_on_rtl(lab: Lab) -> str:
    """Ends the study unless the model is within 1% of the RTL in every row."""
    model, rtl = lab.compare(HEADLINE), lab.compare(HEADLINE, flags=["--on", "rtl"])
    lines = []
    for craft, rows in rtl.items():
        errors = {name: abs(gain - 1) for name, gain in speedups(rows, model[craft]).items()}
        for name, row in rows.items():
            if errors[name] > 0.01 or row["digest"] != model[craft][name]["digest"]:
                fail(1, f"{name} with {craft} differs between rtl and systemc")
        equal = f"{list(errors.values()).count(0)} of {len(rows)}"
        lines.append([code(craft), *(ratio(mean_speedup(on, craft)) for on in (model, rtl)), equal])
    return table(["Craft", "Mean on `systemc`", "Mean on `rtl`", "Equal to the cycle"], lines)


TABLES: dict[str, Callable[[Lab], str]] = {
    "headline": headline,
    "paper": beside_the_paper,
    "character": character,
    "locality": locality,
    "refetches": refetches,
    "coherence-cost": coherence_cost,
    "interference": interference,
    "parts-of-best": parts_of_best,
    "thrashing": thrashing,
    "trunk-rates": trunk_rates,
    "flit-sizes": flit_sizes,
    "windows": windows,
}
