"""Judges nextpnr's report on a routed design."""

from typing import Any


def short(clock: str) -> str:
    return clock.split("$")[-1].split()[-1]


def judge(report: dict[str, Any]) -> tuple[list[str], list[str]]:
    """Lines for the user, and what among them misses its limit."""
    lines, misses = [], []

    def note(line: str, is_met: bool) -> None:
        lines.append(line)
        if not is_met:
            misses.append(line)

    clocks = report["fmax"]
    if len(clocks) < 2:
        misses.append("nextpnr timed fewer than two clocks")
    for name, mhz in sorted(clocks.items()):
        line = (
            f"{short(name)}: {mhz['achieved']:.1f} MHz after routing, for {mhz['constraint']:.0f}"
        )
        note(line, mhz["achieved"] >= mhz["constraint"])

    # Within the faster clock's period, a Gray count is never seen with two bits changed, and an
    # entry of a crossing has arrived before its pointer.
    limit_ns = 1000 / max((mhz["constraint"] for mhz in clocks.values()), default=1)
    for path in report["critical_paths"]:
        start, end = path["from"], path["to"]
        if start != end and "<async>" not in (start, end):
            delay_ns = sum(step["delay"] for step in path["path"])
            line = f"{short(start)} to {short(end)}: {delay_ns:.1f} ns, for {limit_ns:.1f} at most"
            note(line, delay_ns <= limit_ns)
    return lines, misses
