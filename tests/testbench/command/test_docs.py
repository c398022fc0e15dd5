"""The commands that the documents show."""

import re

from harness import ROOT, WEFT, WeftTest


class Readme(WeftTest):
    def test_every_weft_command_runs(self):
        readme = (ROOT / "README.md").read_text()
        commands = re.findall(r"^build/bin/(weft|weftcc) ([^#\n]+)", readme, re.M)
        self.assertGreater(len(commands), 3)
        backends = self.result("info")["backends"]
        (self.folder / "examples").symlink_to(ROOT / "examples")
        for name, line in commands:
            with self.subTest(line):
                backend = re.search(r"--on (\w+)", line)
                status = 0 if not backend or backends[backend[1]]["available"] else 3
                self.weft(line, status, program=(WEFT.with_name(name),))

    def test_every_link_leads_to_a_file(self):
        for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
            for target in re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text()):
                self.assertTrue((page.parent / target).exists(), f"{page.name}: {target}")

    def test_the_manual_has_every_flag(self):
        manual = (ROOT / "docs/commands.md").read_text()
        for page in (
            "regression",
            "bench",
            "dispatch",
            "workloads",
            "sweeps",
            "synthesis",
            "board",
        ):
            manual += (ROOT / f"docs/{page}.md").read_text()
        commands = ("run", "compare", "sweep", "bench", "tune", "regress", "synth", "board", "info")
        for line in (
            *commands,
            "run uniform --",
            "run zero3 --",
            "run pipeline --",
            "run steal --",
            "run trace --",
            "run pagerank --",
        ):
            for flag in re.findall(
                r"^  (-[-a-zA-Z]+)[ ,]", self.weft(f"{line} --help").stdout, re.M
            ):
                self.assertRegex(manual, f"`{flag}[ `]")
