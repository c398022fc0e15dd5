"""Running compilers."""

import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

from .errors import BUILD_FAILED, UNAVAILABLE, Failure


def find(names: list[str], advice: str) -> str:
    """The first of the programs that exists."""
    for name in names:
        if path := shutil.which(name):
            return path
    raise Failure(UNAVAILABLE, f"cannot find {names[0]}; {advice}")


def include_words(prefix: Path) -> list[str]:
    return ["-I", str(prefix / "include/weft/compat"), "-I", str(prefix / "include")]


def library(prefix: Path, name: str) -> str:
    path = prefix / "lib" / name
    if not path.exists():
        raise Failure(UNAVAILABLE, f"{path} is missing; build or install Weft again")
    return str(path)


def link_flags(prefix: Path) -> list[str]:
    return Path(library(prefix, "weftcc/link-flags")).read_text().split()


def run(command: list[str], verbose: bool) -> None:
    if verbose:
        print(shlex.join(command), file=sys.stderr)
    if subprocess.run(command, check=False).returncode != 0:
        raise Failure(BUILD_FAILED)


def capture(command: list[str], verbose: bool) -> subprocess.CompletedProcess[bytes]:
    """Its diagnostics are in English, with plain quotes."""
    if verbose:
        print(shlex.join(command), file=sys.stderr)
    english = os.environ | {"LC_ALL": "C"}
    return subprocess.run(command, check=False, capture_output=True, env=english)
