"""Builds the programs in programs/ with the weftcc that is beside $WEFT."""

import functools
import subprocess
import tempfile
from pathlib import Path

from harness import WEFT, WeftTest

WEFTCC = WEFT.with_name("weftcc")
SOURCES = Path(__file__).resolve().parent / "programs"
BUILT = tempfile.TemporaryDirectory()


@functools.cache
def built(target, *names):
    program = Path(BUILT.name) / f"{names[0]}-{target}"
    flags = ["-Wall", "-Wextra", "-Werror"] if target == "model" else ["-arch=native"]
    sources = [SOURCES / f"{name}.cu" for name in names]
    subprocess.run([WEFTCC, *sources, "-o", program, "--for", target, *flags], check=True)
    return program


class ProgramTest(WeftTest):
    needs = "systemc"

    def weftcc(self, line, status=0, **options):
        return self.weft(line, status, program=(WEFTCC,), **options)

    def printed(self, program, flags, **options):
        """The lines of the program itself."""
        output = self.weft(f"run {program} {flags}", **options).stdout
        before, _, after = output.partition(f"{program} on ")
        # mpirun may pass on other PEs' last lines after PE 0's figures, which are indented.
        return before.splitlines() + [line for line in after.splitlines()[1:] if line[:1].strip()]
