"""Runs the `weft` that $WEFT names, in a scratch folder."""

import json
import os
import shlex
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[3]
WEFT = Path(os.environ.get("WEFT", ROOT / "build/bin/weft")).resolve()


class WeftTest(unittest.TestCase):
    needs = "rtl"  # The back end without which the class is skipped.

    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name)
        backend = self.result("info")["backends"][self.needs]
        if self.needs != "rtl" and not backend["available"]:
            self.skipTest(backend["detail"])

    def weft(self, line, status=0, program=(WEFT,), **options):
        done = subprocess.run(
            [*program, *shlex.split(line)],
            cwd=self.folder,
            capture_output=True,
            text=True,
            timeout=600,
            **options,
        )
        if status is not None:
            self.assertEqual(done.returncode, status, f"weft {line}\n{done.stdout}{done.stderr}")
        return done

    def result(self, line, **options):
        """The result file of a command that must succeed."""
        before, dashes, after = line.partition(" -- ")
        self.weft(f"{before} --json result.json{dashes}{after}", **options)
        file = self.folder / "result.json"
        result = json.loads(file.read_text())
        file.unlink()
        runs = result.get("rows", [result] if line.startswith("run") else [])
        for row in [] if line.startswith("synth") else runs:
            self.assertIs(row["verified"], True)
        return result

    def bench(self, line, command="bench", **options):
        """The result file of a measurement, which must succeed: a wrong element fails it."""
        self.weft(f"{command} {line} --json result.json", **options)
        return json.loads((self.folder / "result.json").read_text())

    def assert_refused(self, line, cause, status=2, **options):
        """One line on standard error, and no result."""
        with self.subTest(line):
            done = self.weft(line, status, **options)
            self.assertEqual(done.stdout, "")
            self.assertEqual(len(done.stderr.splitlines()), 1, done.stderr)
            self.assertIn(cause, done.stderr)
