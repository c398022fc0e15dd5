"""Runs `weft regress` on a scratch copy of the RTL."""

import json
import os
import shutil
import signal
import subprocess
import tempfile
import time
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from .operators import Mutant

DOES_NOT_COMPILE = "Verilating the switch failed"

Round = tuple[str, ...]  # The flags of one `weft regress`.


class TrialError(Exception):
    """Something other than a mutant went wrong."""

    def __init__(self, message: str, status: int) -> None:
        super().__init__(message)
        self.status = status


@dataclass(frozen=True)
class Outcome:
    status: str  # "caught", "survived" or "invalid", which means that it does not compile.
    cause: str | None = None
    case: str | None = None  # The flags that choose the case that caught it.
    wall_s: float = 0


@dataclass(frozen=True)
class Regression:
    """What a mutant must survive: each of `rounds` in turn."""

    weft: Path
    rtl: Path
    rounds: list[Round]
    clean_rounds: set[Round] = field(default_factory=set)  # The RTL has passed these.

    def trial(self, mutant: Mutant) -> Outcome:
        start = time.monotonic()
        with tempfile.TemporaryDirectory(prefix="weft-mutate-") as name:
            scratch = Path(name)
            plant(mutant, self.rtl, scratch / "rtl")
            folders = {"WEFT_RTL_DIR": f"{name}/rtl", "WEFT_CACHE_DIR": f"{name}/shapes"}
            for flags in self.rounds:
                if (outcome := self._judge(flags, scratch, folders)).status != "survived":
                    break
            outcome = replace(outcome, wall_s=round(time.monotonic() - start, 1))
            if outcome.status != "survived":
                self._require_clean(flags, scratch)
        return outcome

    def _require_clean(self, flags: Round, scratch: Path) -> None:
        """Raises unless the RTL passes as it is, without which a catch would mean nothing."""
        if flags in self.clean_rounds:
            return
        outcome = self._judge(flags, scratch, {"WEFT_RTL_DIR": str(self.rtl)})
        if outcome.status == "invalid":
            raise TrialError("without any mutant, the RTL does not compile", 1)
        if outcome.status == "caught":
            raise TrialError(f"without any mutant, {outcome.case} fails: {outcome.cause}", 1)
        self.clean_rounds.add(flags)

    def _judge(self, flags: Round, scratch: Path, environment: dict[str, str]) -> Outcome:
        status, errors, report = regress(self.weft, [*flags, "--fail-fast"], scratch, environment)
        if status != 0 and DOES_NOT_COMPILE in errors:
            return Outcome("invalid")
        if failed := [case for case in report.get("cases", []) if not case["passed"]]:
            keys = ("test", "shape", "craft", "seed")
            case = " ".join(f"--{key} {failed[0][key]}" for key in keys)
            return Outcome("caught", failed[0]["cause"], case)
        if status != 0:
            raise TrialError(errors.strip() or f"weft ended with {status}", max(status, 1))
        return Outcome("survived")


def plant(mutant: Mutant, rtl: Path, copy: Path) -> None:
    shutil.copytree(rtl, copy)
    source = copy / mutant.file
    source.write_text(mutant.apply(source.read_text()))


def regress(
    weft: Path, flags: list[str], scratch: Path, environment: dict[str, str]
) -> tuple[int, str, dict[str, Any]]:
    """The exit status, standard error and result file of `weft regress`."""
    result = scratch / "result.json"
    result.unlink(missing_ok=True)
    with subprocess.Popen(
        [weft, "regress", "--json", result, *flags],
        env={**os.environ, "TMPDIR": str(scratch), **environment},
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
        errors="replace",
        process_group=0,
    ) as process:
        try:
            errors = process.communicate()[1]
        except BaseException:
            os.killpg(process.pid, signal.SIGKILL)  # The compilers too.
            raise
    return process.returncode, errors, json.loads(result.read_text()) if result.exists() else {}


def shape_names(weft: Path, shapes: str, flags: list[str]) -> list[str]:
    """Those that `--shape shapes` selects, the quickest to Verilate first."""
    with tempfile.TemporaryDirectory(prefix="weft-mutate-") as scratch:
        listing = ["--list", "--shape", shapes, *flags]
        status, errors, report = regress(weft, listing, Path(scratch), {})
    if status != 0:
        raise TrialError(errors.strip(), max(status, 1))
    return [shape["name"] for shape in report["shapes"]]
