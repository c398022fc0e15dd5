"""`weft regress`."""

import json
import os
import re
import shutil
import subprocess
from xml.etree import ElementTree

from harness import ROOT, WeftTest
from test_processes import MPIRUN, ON_THIS_HOST

FEW = "regress --test random,corrupt,gups --shape smallest --seeds 2"


def without_times(report):
    return [{**case, "wall_s": None} for case in report["cases"]], report["bins"]


def copy_of_rtl(test):
    """The folder, whose name needs quoting, and an environment that runs it."""
    rtl = shutil.copytree(ROOT / "rtl", test.folder / "an rtl's <copy>")
    return rtl, os.environ | {"WEFT_RTL_DIR": str(rtl)}


def papers_part(craft):
    paper = "stitch,pool,trim,sequence"
    words = {"all": paper, "best": "trim"}.get(craft, craft)
    return frozenset(words.split(",")) & frozenset(paper.split(","))


class RegressSlice(WeftTest):
    def check(self, flags):
        report = self.result(f"regress --seeds 4 --junit junit.xml {flags}")
        self.assertIs(report["verified"], True)
        self.assertEqual(report["passed"], report["planned"])
        crafts = {case["craft"] for case in report["cases"]}
        self.assertEqual(len({papers_part(craft) for craft in crafts}), 16)
        self.assertIn("best", crafts)
        self.assertGreater(report["packets"], 100_000)
        junit = ElementTree.parse(self.folder / "junit.xml").getroot()
        self.assertEqual(len(junit.findall("*/testcase")), report["planned"])
        self.assertEqual(junit.findall(".//failure"), [])

    def test_on_rtl(self):
        self.check("")

    def test_on_systemc(self):
        self.check("--on systemc")


class RegressStripped(WeftTest):
    def test_a_switch_with_only_its_crafts_logic_matches_the_model(self):
        for craft in ("none", "all", "best"):
            with self.subTest(craft):
                self.assertEqual(
                    self.result(f"regress --test stripped --craft {craft}")["passed"], 1
                )

    def test_it_alone_sees_a_bug_in_the_logic_without_pack(self):
        rtl, environment = copy_of_rtl(self)
        framer = rtl / "trunk/weft_framer.sv"
        framer.write_text(framer.read_text().replace("was_packing} = '0", "was_packing} = '1"))
        line = "regress --test random,stripped --craft all --json report.json"
        self.weft(line, status=1, env=environment | {"WEFT_CACHE_DIR": str(self.folder)})
        cases = json.loads((self.folder / "report.json").read_text())["cases"]
        self.assertEqual([case["test"] for case in cases if not case["passed"]], ["stripped"])


class RegressPlan(WeftTest):
    def test_every_test_meets_every_craft_on_every_shape(self):
        plan = self.result("regress --list --seeds 144")
        self.assertEqual(len({c["craft"] for c in plan["cases"] if c["test"] == "gups"}), 128)
        met = {(c["test"], c["shape"], papers_part(c["craft"])) for c in plan["cases"]}
        tests = {test for test, _, _ in met}
        self.assertLessEqual({"random", "storm", "gups", "spmv", "all-reduce"}, tests)
        self.assertEqual(len(met), len(tests) * len(plan["shapes"]) * 16)

    def test_results_do_not_depend_on_the_jobs(self):
        one, three = (self.result(f"{FEW} --jobs {jobs}") for jobs in (1, 3))
        self.assertEqual(without_times(one), without_times(three))

    def test_a_system_of_the_users_own(self):
        report = self.result("regress --on systemc --test flood --set gpus_per_cluster=3")
        self.assertEqual({case["shape"] for case in report["cases"]}, {"custom"})
        self.assertEqual(report["system"]["gpus_per_cluster"], 3)

    def test_a_traffic_pattern_names_the_reset_that_lost_its_request(self):
        line = "run uniform --size tiny --on systemc --set faults.reset_period_cycles=2000"
        self.assertIn("reset lost it", self.weft(line, status=1).stderr)

    def test_refusals(self):
        for flags, cause in (
            ("--seeds 0", "runs no test"),
            ("--test ,", "unknown test"),
            ("--test all", "leave it out"),
            ("--test strom", "storm"),
            ("--shape smalest", "smallest"),
            ("--shape odd --set clusters=3", "leave one out"),
            ("--set flit_bytes=12", "flit_bytes"),
            ("--on cpu", "rtl, systemc"),
            ("--on systemc --test equivalence", "needs --on rtl"),
            ("--on systemc --coverage c.info", "use --on rtl"),
            ("--trace t.json", "record one case"),
            ("--junit missing/junit.xml", "cannot write"),
            ("--junit same --json same", "both name"),
        ):
            self.assert_refused(f"regress {flags}", cause)


class RegressUnderMpirun(WeftTest):
    needs = "cpu"

    def test_three_ranks_report_once_what_one_would(self):
        done = self.weft(f"{FEW} --json ranks.json", program=MPIRUN, env=ON_THIS_HOST)
        self.assertEqual(done.stdout.count("regression on rtl"), 1)
        ranks = json.loads((self.folder / "ranks.json").read_text())
        self.assertEqual(without_times(ranks), without_times(self.result(FEW)))


class RegressFailures(WeftTest):
    def failing(self, line, **options):
        done = self.weft(f"{line} --json report.json --junit junit.xml", status=1, **options)
        return done, json.loads((self.folder / "report.json").read_text())

    def test_failures_are_grouped_and_replay(self):
        rtl, environment = copy_of_rtl(self)
        trim = rtl / "trunk/weft_trim.sv"
        end = "  end\nendmodule"
        fault = "    packet_o[1][0] ^= header.kind == ReadResponse && header.tag[2:0] == 3'd5;\n"
        trim.write_text(trim.read_text().replace(end, fault + end))
        done, report = self.failing(FEW, env=environment)

        self.assertIs(report["verified"], False)
        self.assertEqual(sum(group["count"] for group in report["failures"]), report["failed"])
        self.assertGreater(report["failures"][0]["count"], 1)
        self.assertEqual(done.stdout.count("replay: "), len(report["failures"]))
        failed = [case for case in report["cases"] if not case["passed"]]
        junit = ElementTree.parse(self.folder / "junit.xml").findall(".//failure")
        for case, failure in zip(failed, junit, strict=True):
            self.assertEqual(failure.get("message"), case["cause"])
            self.assertIn(case["replay"], failure.text)
            again = subprocess.run(
                f"{case['replay']} --json again.json",
                shell=True,
                cwd=self.folder,
                capture_output=True,
            )
            self.assertEqual(again.returncode, 1, again.stderr)
            (replayed,) = json.loads((self.folder / "again.json").read_text())["cases"]
            self.assertEqual({**replayed, "wall_s": 0}, {**case, "wall_s": 0})

        replay, flags = re.search(r"replay: (.*)\n.*add: (.*)", done.stdout).groups()
        seen = subprocess.run(
            f"{replay} {flags}", shell=True, cwd=self.folder, capture_output=True, text=True
        )
        self.assertIn(report["failures"][0]["details"].splitlines()[0], seen.stdout)
        self.assertGreater(len(json.loads((self.folder / "failure.json").read_text())), 10)
        self.assertGreater((self.folder / "failure.0.fst").stat().st_size, 10_000)

        stopped = self.failing(f"{FEW} --fail-fast", env=environment)[1]
        self.assertEqual(stopped["failed"], 1)

    def test_rtl_that_cannot_be_built_is_an_error_in_the_junit_file(self):
        rtl, environment = copy_of_rtl(self)
        trim = rtl / "trunk/weft_trim.sv"
        trim.write_text(trim.read_text().replace("endmodule", "no <such> thing\nendmodule"))
        # The message names a log in the cache, and no XML file may hold this name as it is.
        cache = os.fsdecode(b"<\x01\xff\xef\xbf\xbf\xc3\xa9>")
        environment["WEFT_CACHE_DIR"] = str(self.folder / cache)
        self.weft(f"{FEW} --junit junit.xml", status=3, env=environment, errors="replace")
        junit = ElementTree.parse(self.folder / "junit.xml").getroot()
        self.assertEqual([junit.get(key) for key in ("tests", "failures", "errors")], list("101"))
        (error,) = junit.findall("*/testcase/error")
        self.assertIn("Verilating the switch failed", error.get("message"))
        self.assertIn("<?\ufffd?\u00e9>", error.text)

    def test_a_case_that_overruns_fails(self):
        report = self.failing("regress --on systemc --test soak --packets 10000000000 --timeout 1")[
            1
        ]
        self.assertEqual([group["cause"] for group in report["failures"]], ["time-out"])


class RegressCoverage(WeftTest):
    ONE = "regress --test flood --shape smallest --craft none"

    def test_one_seed_at_each_flit_size_covers_every_line_and_branch(self):
        report = self.result("regress --shape netcrafter,smallest,odd --coverage c.info")
        self.assertEqual(report["coverage"]["uncovered"], [])
        self.assertGreater(report["coverage"]["branches"]["hit"], 250)

    def test_counts_merge_into_one_lcov_file(self):
        def lines(flags):
            report = self.result(f"{self.ONE} {flags} --coverage c.info")
            counts = re.findall(r"^DA:\d+,(\d+)$", (self.folder / "c.info").read_text(), re.M)
            hit = {"hit": len(counts) - counts.count("0"), "total": len(counts)}
            self.assertEqual(report["coverage"]["lines"], hit)
            return sum(map(int, counts))

        first, second, both = lines("--seed 1"), lines("--seed 2"), lines("--seeds 2")
        self.assertGreater(both, max(first, second))
        self.assertAlmostEqual(both, first + second, delta=both / 100)

    def test_holes_fail_when_coverage_is_required(self):
        done = self.weft(f"{self.ONE} --require-coverage --junit junit.xml", status=1)
        self.assertIn("Not covered:", done.stdout)
        self.assertRegex(done.stderr, "points are not covered\n.*bins were not hit")
        self.assertEqual(len(ElementTree.parse(self.folder / "junit.xml").findall(".//failure")), 2)

    def test_an_exclusion_must_be_explained_and_true(self):
        rtl, environment = copy_of_rtl(self)
        line = "if (cut_o) header.kind = TrimmedResponse;"
        for entry, status, complaint in (
            (f"trunk/weft_trim.sv if: {line}\r\n  No trimming here.", 0, ""),
            (f"trunk/weft_trim.sv if: {line}", 2, "has no reason"),
            (f"trunk/weft_trim.sv else: {line}\n  Untrue.", 1, "the point was hit"),
            ("trunk/weft_trim.sv if: if (gone) begin\n  Outdated.", 1, "no such line"),
        ):
            (rtl / "coverage-exclusions.txt").write_text(f"\ufeffformat 1\r\n{entry}\n")
            done = self.weft(f"{self.ONE} --coverage c.info", status, env=environment)
            self.assertIn(complaint, done.stderr)
