"""Runs the `weft` command for a script, and returns what it found."""

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NoReturn

ROOT = Path(__file__).resolve().parents[2]
MIB = 1 << 20


def fail(status: int, message: str) -> NoReturn:
    """Ends the script, with the statuses of `weft`."""
    print(f"{Path(sys.argv[0]).name}: {message}", file=sys.stderr)
    sys.exit(status)


def find_tool(name: str, advice: str) -> str:
    """On PATH, or among the build's Python tools."""
    path = shutil.which(name) or shutil.which(name, path=ROOT / "build/venv/bin")
    if path is None:
        fail(3, f"{name} is not installed; {advice}")
    return str(Path(path).absolute())


def add_weft_option(parser: argparse.ArgumentParser) -> None:
    def built(text: str) -> Path:
        if not Path(text).is_file():
            raise argparse.ArgumentTypeError(f"{text} is not there; run scripts/build")
        return Path(text).resolve()

    default = str(ROOT / "build/bin/weft")
    parser.add_argument("--weft", type=built, default=default, help="default: build/bin/weft")


def run(weft: Path, words: list[str], after_dashes: list[str] | None = None) -> dict[str, Any]:
    """The result file, with what was printed under "stdout". A failure ends the script."""
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / "result.json"
        tail = ["--", *after_dashes] if after_dashes else []
        command = [str(weft), *words, "--json", str(file), *tail]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        if done.returncode != 0:
            fail(max(done.returncode, 1), f"weft {' '.join(words + tail)}:\n{done.stderr.strip()}")
        return {**json.loads(file.read_text()), "stdout": done.stdout}


def bench_on_flow(
    weft: Path,
    system: str,
    collective: str,
    pes: int,
    algo: str,
    sizes: range,
    keys: Mapping[str, str] | None = None,
) -> list[dict[str, Any]]:
    """The rows for sizes that double from `sizes.start` up to and including `sizes.stop`."""
    words = f"bench {collective} --on flow --pes {pes} --algo {algo} -d bfloat16 -c 0".split()
    words += f"-b {sizes.start} -e {sizes.stop} -f 2".split() + ["--system", system]
    for key, value in (keys or {}).items():
        words += ["--set", f"{key}={value}"]
    rows: list[dict[str, Any]] = run(weft, words)["rows"]
    return rows
