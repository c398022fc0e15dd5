"""The command line of scripts/mutate, its result file and its report."""

import argparse
import dataclasses
import hashlib
import json
import signal
import subprocess
import sys
import tomllib
from collections import Counter
from pathlib import Path
from typing import Any

from lib.output_file import writable, write_whole
from lib.weft_results import ROOT

from .operators import Mutant, all_mutants, draw
from .trial import Regression, Round, TrialError, plant, shape_names

FORMAT = 1
BAD_INPUT = 2

Row = dict[str, Any]


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError
    return int(text)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="scripts/mutate",
        description="Plants bugs in a copy of the RTL and reports which `weft regress` catches.",
    )
    add = parser.add_argument
    add("-n", "--count", type=positive, default=60, help="mutants that compile (default: 60)")
    add("--seed", type=int, default=1, help="draws the mutants (default: 1)")
    add("--only", action="append", metavar="NAME", help="this mutant instead; may be repeated")
    add("--keep", type=Path, metavar="FOLDER", help="with one --only: just write its RTL there")
    add("--list", action="store_true", help="show the draw and run nothing")
    add("--json", type=writable, metavar="FILE", help="the results, saved after each mutant")
    add("--resume", action="store_true", help="skip the mutants that --json's file has")
    add("--retry-survivors", action="store_true", help="like --resume, but run survivors again")
    add("--require", type=float, default=95, metavar="PERCENT", help="to be caught (default: 95)")
    add("--shape", default="all", metavar="NAME,...", help="of the regression (default: all)")
    add("--test", metavar="NAME,...", help="of the regression (default: the usual ones)")
    add("--seeds", type=positive, default=1, help="of the regression, on each shape (default: 1)")
    add("--jobs", type=positive, help="cases at a time (default: one for each processor)")
    add("--rtl", type=Path, default=ROOT / "rtl", metavar="FOLDER", help="default: rtl")
    add("--weft", type=Path, default=ROOT / "build/bin/weft", metavar="FILE")
    arguments = parser.parse_args()
    arguments.resume |= arguments.retry_survivors
    if arguments.resume and not arguments.json:
        parser.error("resuming needs the --json file of the earlier run")
    if arguments.keep and len(arguments.only or []) != 1:
        parser.error("--keep needs one --only")
    if arguments.keep and arguments.keep.exists():
        parser.error(f"--keep: {arguments.keep} exists already; name a new folder")
    return arguments


def read_explanations(rtl: Path, mutants: dict[str, Mutant]) -> dict[str, str]:
    path = rtl / "surviving-mutants.toml"
    if not path.exists():
        return {}
    try:
        table = tomllib.loads(path.read_text("utf-8-sig"))
    except tomllib.TOMLDecodeError as error:
        raise TrialError(f"{path}: {error}", BAD_INPUT) from None
    if table.get("format") != FORMAT:
        raise TrialError(f"{path} must have format = {FORMAT}", BAD_INPUT)
    reasons: dict[str, str] = table.get("survivors", {})
    for name in sorted(reasons.keys() - mutants.keys()):
        print(f"mutate: warning: {path} explains {name}, whose line is gone", file=sys.stderr)
    return {name: " ".join(str(reason).split()) for name, reason in reasons.items()}


def fingerprint(rtl: Path) -> str:
    digest = hashlib.sha256()
    for path in sorted(rtl.rglob("*")):
        if path.suffix in (".sv", ".svh", ".f"):
            digest.update(path.read_bytes())
    return digest.hexdigest()[:16]


def read_earlier(arguments: argparse.Namespace, rtl_digest: str) -> dict[str, Row]:
    """The rows of an earlier run that still stand, by name."""
    path = arguments.json
    if not arguments.resume or not path.exists():
        return {}
    try:
        earlier = json.loads(path.read_text())
        if (earlier["format"], earlier["rtl_digest"]) != (FORMAT, rtl_digest):
            raise TrialError(f"{path} is of other RTL; start again without resuming", BAD_INPUT)
        again = "survived" if arguments.retry_survivors else None
        return {row["name"]: row for row in earlier["mutants"] if row["status"] != again}
    except (ValueError, KeyError, TypeError):
        raise TrialError(f"{path} is not a result file of scripts/mutate", BAD_INPUT) from None


def save(path: Path | None, header: Row, rows: list[Row]) -> None:
    if path is None:
        return
    counts = Counter(row["status"] for row in rows)
    totals = {status: counts[status] for status in ("caught", "survived", "invalid")}
    wall_s = round(sum(row["wall_s"] for row in rows), 1)
    text = json.dumps({**header, "wall_s": wall_s, **totals, "mutants": rows}, indent=2) + "\n"
    write_whole(path, text)


def describe(mutant: Mutant) -> Row:
    place = {"name": mutant.name, "file": mutant.file, "line": mutant.line}
    return {**place, "operator": mutant.edit.operator, "from": mutant.before, "to": mutant.after}


def print_mutant(row: Row) -> None:
    print(f"{row['name']}  {row['file']}:{row['line']}  {row['operator']}")
    print(f"  - {row['from']}\n  + {row['to']}")


def report(rows: list[Row], required_percent: float) -> int:
    """Prints the results and returns the exit status."""
    caught = [row for row in rows if row["status"] == "caught"]
    survivors = [row for row in rows if row["status"] == "survived"]
    planted = len(caught) + len(survivors)
    percent = 100 * len(caught) / max(planted, 1)
    print(f"caught {len(caught)} of {planted} mutants ({percent:.1f}%)", end="; ")
    print(f"{len(rows) - planted} more did not compile")
    for cause, count in Counter(row["cause"] for row in caught).most_common():
        print(f"  {count:3}  {cause}")
    for row in survivors:
        print("\nSurvived: ", end="")
        print_mutant(row)
        print(f"  {row['explanation'] or 'NOT EXPLAINED in surviving-mutants.toml'}")

    problems = []
    if planted == 0:
        problems.append("no mutant compiled")
    elif percent < required_percent:
        problems.append(f"fewer than {required_percent:g}% were caught")
    if unexplained := [row["name"] for row in survivors if not row["explanation"]]:
        problems.append(f"survivors without an explanation: {', '.join(unexplained)}")
    if stale := [row["name"] for row in caught if row["explanation"]]:
        problems.append(f"caught, but explained as survivors: {', '.join(stale)}")
    sys.stdout.flush()
    for problem in problems:
        print(f"mutate: {problem}", file=sys.stderr)
    return 1 if problems else 0


def run(arguments: argparse.Namespace, queue: list[Mutant], reasons: dict[str, str]) -> int:
    weft, rtl = arguments.weft.resolve(), arguments.rtl.resolve()
    if not weft.exists():
        raise TrialError(f"{weft} is missing; run scripts/build", 3)
    flags = ["--seeds", str(arguments.seeds)]
    flags += ["--test", arguments.test] if arguments.test else []
    flags += ["--jobs", str(arguments.jobs)] if arguments.jobs else []
    shapes = shape_names(weft, arguments.shape, flags)
    rounds: list[Round] = [("--shape", shape, *flags) for shape in shapes]
    if not arguments.test:
        # Some lines are only in a switch that is built without a mechanism.
        rounds += [(*rounds[0], "--test", "stripped", "--craft", each) for each in ("all", "none")]
    regression = Regression(weft, rtl, rounds)
    version = subprocess.run([weft, "--version"], capture_output=True, text=True).stdout
    header = {
        "format": FORMAT,
        "commit": version.partition("(")[2].rstrip(")\n"),
        "seed": arguments.seed,
        "rtl_digest": fingerprint(rtl),
        "shapes": shapes,
        "flags": flags,
    }
    known = read_earlier(arguments, header["rtl_digest"])

    wanted = len(queue) if arguments.only else arguments.count
    rows: list[Row] = []
    planted = 0
    for mutant in queue:
        if planted == wanted:
            break
        if mutant.name not in known:
            outcome = regression.trial(mutant)
            known[mutant.name] = describe(mutant) | dataclasses.asdict(outcome)
            how = f" by {outcome.case}: {outcome.cause}" if outcome.cause else ""
            progress = f"{planted + 1}/{wanted} {mutant.name} {outcome.status}{how}"
            print(f"mutate: {progress} ({outcome.wall_s:.0f} s)", file=sys.stderr)
        row = known[mutant.name]
        row["explanation"] = reasons.get(mutant.name)
        rows.append(row)
        planted += row["status"] != "invalid"
        save(arguments.json, header, list(known.values()))
    return report(rows, 0 if arguments.only else arguments.require)


def dispatch(arguments: argparse.Namespace) -> int:
    mutants = {mutant.name: mutant for mutant in all_mutants(arguments.rtl)}
    for name in arguments.only or []:
        if name not in mutants:
            raise TrialError(f"--only: there is no mutant {name!r}; --list shows some", BAD_INPUT)
    queue = [mutants[name] for name in dict.fromkeys(arguments.only or [])]
    queue = queue or draw(list(mutants.values()), arguments.seed)
    if arguments.keep:
        plant(queue[0], arguments.rtl, arguments.keep)
    if arguments.list or arguments.keep:
        for mutant in queue[: arguments.count]:
            print_mutant(describe(mutant))
        return 0
    return run(arguments, queue, read_explanations(arguments.rtl, mutants))


def main() -> int:
    arguments = parse_arguments()
    for stop in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(stop) != signal.SIG_IGN:
            signal.signal(stop, signal.default_int_handler)
    try:
        return dispatch(arguments)
    except TrialError as error:
        print(f"mutate: {error}", file=sys.stderr)
        return error.status
    except OSError as error:
        print(f"mutate: {error}", file=sys.stderr)
        return BAD_INPUT
    except KeyboardInterrupt:
        print(f"mutate: stopped{'; --resume goes on' if arguments.json else ''}", file=sys.stderr)
        return 130
