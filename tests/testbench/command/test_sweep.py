"""`weft compare` and `weft sweep`: their rows, failures, journals and ranks."""

import csv
import io
import json
import math
import os
import re
import shlex
import signal
import subprocess
import time
from pathlib import Path

from harness import WEFT, WeftTest
from test_input import MATRIX
from test_processes import MPIRUN, ON_THIS_HOST
from test_traces import kernel
from test_traces import table as trace_table

TINY = "--on systemc --size tiny"
FEW = "-- --requests 2000"
GRID = f"sweep uniform {TINY} --vary seed=1,2 --vary trunk.bandwidth=16GB/s,32GB/s --craft trim"
# The two rows of gups end at once, and those of the pattern not for minutes.
ENDLESS = f"sweep gups uniform {TINY} --output rows.csv {{}} -- --requests 1000000000"


def rows_of(text):
    return list(csv.DictReader(io.StringIO(text)))


def runs_made(done):
    return len(re.findall(r"^\[\d+/\d+\] ", done.stderr, re.M))


def has_ended(process):
    try:
        return Path(f"/proc/{process}/stat").read_text().split()[2] == "Z"
    except OSError:
        return True


class SweepRows(WeftTest):
    needs = "systemc"

    def test_paper_stands_for_its_workloads_once_each(self):
        result = self.result(f"compare gups paper all-reduce {TINY} --craft none")
        names = [row["workload"] for row in result["rows"]]
        self.assertEqual((names[0], names[-1]), ("gups", "all-reduce"))
        self.assertEqual(len(names), len(set(names)))
        self.assertIn("spmv", names)
        self.assertNotIn("steal", names)

    def test_means_are_geometric_and_set_against_the_ideal(self):
        line = f"compare read-lines read-sectors {TINY} --craft trim --craft IDEAL --json r {FEW}"
        printed = self.weft(line).stdout
        result = json.loads((self.folder / "r").read_text())
        trim, ideal = ([row["speedup"] for row in result["rows"][i::3]] for i in (1, 2))
        gain, gap = (math.sqrt(math.prod(each)) - 1 for each in (trim, ideal))
        mean = result["means"][1]
        self.assertEqual((mean["craft"], mean["worst"], mean["best"]), ("trim", *sorted(trim)))
        self.assertAlmostEqual(mean["speedup"], 1 + gain)
        self.assertAlmostEqual(mean["gap_closed"], gain / gap)
        self.assertRegex(printed, rf"\ntrim +{1 + gain:.2f}x .* {gain / gap:.0%}\n")

    def test_a_row_is_the_run_that_it_names(self):
        vary = "--vary 'sequence.urgent=[walk_request,walk_response],[]' --vary seed=7"
        line = f"sweep gups {TINY} {vary} --vary gpus_per_cluster=1,2 --craft sequence --json r"
        table = rows_of(self.weft(line).stdout)
        rows = json.loads((self.folder / "r").read_text())["rows"]
        self.assertEqual([row["pes"] for row in table], ["2", "2", "4", "4"] * 2)
        self.assertEqual([row["cycles"] for row in table], [str(row["cycles"]) for row in rows])
        urgent = [row["trunk"]["urgent"] > 0 for row in rows[1::2]]
        self.assertEqual(urgent, [True, True, False, False])
        for baseline, row in zip(rows[::2], rows[1::2], strict=True):
            self.assertEqual(row["speedup"], baseline["cycles"] / row["cycles"])
        alone = self.result(f"run gups {TINY} --craft sequence --seed 7 --set gpus_per_cluster=1")
        for key in rows[1].keys() - {"speedup", "speedup_over_first", "system"}:
            self.assertEqual(rows[1][key], alone[key], key)
        self.assertEqual(table[1]["gpu.l1.misses"], str(alone["gpu"]["l1"]["misses"]))

    def test_a_row_is_set_against_the_first_point_of_its_seed(self):
        vary = "--vary clock=1GHz,2GHz --vary seed=1,2 --vary flit_bytes=16,8"
        self.weft(f"sweep uniform read-lines {TINY} {vary} --jobs 3 --output o --json r {FEW}")
        table = rows_of((self.folder / "o").read_text())
        rows = json.loads((self.folder / "r").read_text())["rows"]
        first_us = {}
        for line, row in zip(table, rows, strict=True):
            first = first_us.setdefault(
                (row["workload"], row["craft"], row["seed"]), row["time_us"]
            )
            self.assertAlmostEqual(row["speedup_over_first"], first / row["time_us"])
            self.assertEqual(float(line["speedup_over_first"]), row["speedup_over_first"])
        self.assertEqual((len(rows), len(first_us)), (32, 8))
        self.assertNotIn("speedup_over_first", self.weft(f"sweep uniform {TINY} {FEW}").stdout)

    def test_jobs_do_not_change_the_rows(self):
        serial = self.weft(f"{GRID} --jobs 1 {FEW}").stdout
        self.assertEqual(len(rows_of(serial)), 8)
        self.assertEqual(self.weft(f"{GRID} --jobs 5 {FEW}").stdout, serial)

    def test_every_point_is_checked_first_and_no_file_is_touched(self):
        old = self.folder / "old.csv"
        old.write_text("mine")
        for flags, cause in (
            ("--vary trunk.bandwith=16GB/s", "nearest is 'trunk.bandwidth'"),
            ("--vary trunk.bandwidth=16GB/s,256GB/s", "may be at most local.bandwidth"),
            ("--vary clusters=2,3 --vary buffers.packets=8,500", "'buffers.packets=500'"),
            ("--vary gpus_per_cluster=2,1 -n 4", "the machine has 2 GPUs"),
            ("--vary transport=auto,proxy", "takes no transport"),
            ("--vary gpus_per_cluster=2,1 -- --outstanding 5000", "tags that a cluster has left"),
            ("--vary seed=1,-2", "'-2' is not a whole number"),
            ("--vary seed=1,,2", "has an empty value"),
            ("--vary seed", "is not KEY=V1,V2"),
            ("--vary seed=1 --vary seed=2", "comes twice"),
            ("--vary sequence.urgent=[signal", "do not pair"),
            ("--vary craft=all", "repeat --craft"),
            ("--vary size=tiny,small", "for each --size"),
            ("--craft idael", "is not a mechanism"),
            ("--journal old.csv", "both name"),
            ("--report no/r.html", "--report: cannot write"),
            ("--journal no/j", "--journal: cannot write"),
            (" ".join(f"--vary k{n}=1,2,3,4,5,6,7,8" for n in range(12)), "more than 100000 rows"),
        ):
            self.assert_refused(f"sweep uniform {TINY} --output old.csv {flags}", cause)
        self.assert_refused(f"compare gups {TINY} --journal old.csv", "old.csv is not a journal")
        self.assert_refused("sweep gups --on flow", "not one of rtl, systemc")
        self.assertNotIn("flow", self.weft("compare --help").stdout)
        self.assertEqual((list(self.folder.iterdir()), old.read_text()), ([old], "mine"))

    def test_a_hang_fails_only_its_rows(self):
        line = f"sweep gups {TINY} --vary limits.simulated_time=50ns,1ms --output o --json r"
        done = self.weft(line, status=1)
        self.assertIn("weft: gups, all, limits.simulated_time=50ns: ", done.stderr)
        self.assertIn("2 of 4 rows failed", done.stderr)
        table = rows_of((self.folder / "o").read_text())
        self.assertEqual([row["verified"] for row in table], ["false"] * 2 + ["true"] * 2)
        self.assertEqual([bool(row["error"]) for row in table], [True] * 2 + [False] * 2)
        result = json.loads((self.folder / "r").read_text())
        self.assertEqual([len(result[key]) for key in ("rows", "failures", "means")], [2, 2, 2])
        self.assertEqual(runs_made(self.weft(line, status=1)), 2)


class SweepWarnings(WeftTest):
    needs = "systemc"

    def test_a_trace_that_sets_its_own_pace(self):
        (self.folder / "t").write_text(trace_table())
        line = "compare trace --on systemc --input t --craft all"
        self.assertIn("add '-- --pace free'", self.weft(line).stderr)
        self.assertNotIn("warning", self.weft(f"{line} -- --pace free").stderr)

    def test_a_run_from_the_journal_keeps_its_warnings(self):
        (self.folder / "t").write_text("gpu,op,address,bytes\n0,read,0,4\n")
        for runs in (2, 0):
            done = self.weft("sweep trace --on systemc --input t --journal j")
            self.assertEqual((runs_made(done), done.stderr.count("no remote access")), (runs, 1))

    def test_an_idle_trunk_an_idle_key_and_an_input_that_only_some_read(self):
        (self.folder / "a.mtx").write_text(MATRIX)
        vary = "--vary pool.window_cycles=8,16 --vary gpu.l2.latency_cycles=50,90"
        line = f"sweep spmv gups {TINY} -n 2 --input a.mtx --craft none {vary} --report r"
        for text in (self.weft(line).stderr, (self.folder / "r").read_text()):
            self.assertIn("no packet of spmv, gups crossed a trunk", text)
            self.assertIn("--input is read only by spmv, and not by gups", text)
            self.assertEqual(re.findall(r"every value of (\S+)", text), ["pool.window_cycles"])


class SweepUnderMpirun(WeftTest):
    needs = "cpu"  # It is there if MPI is.

    def test_ranks_share_the_runs_and_give_the_same_rows(self):
        serial = self.weft(f"{GRID} {FEW}").stdout
        done = self.weft(f"{GRID} --jobs 1 {FEW}", program=MPIRUN, env=ON_THIS_HOST)
        self.assertEqual(done.stdout, serial)
        self.assertEqual(runs_made(done), 8)
        self.assertRegex(done.stderr, "on rank [12]")

    def test_a_rank_that_differs_is_refused(self):
        script = 'exec "$@" --seed "$OMPI_COMM_WORLD_RANK"'
        apart = (*MPIRUN[:-1], "sh", "-c", script, "sh", WEFT)
        done = self.weft(f"sweep gups {TINY}", status=2, program=apart, env=ON_THIS_HOST)
        self.assertIn("has other flags, files or another build", done.stderr)


class Resuming(WeftTest):
    needs = "systemc"

    def wait_until(self, condition):
        deadline = time.monotonic() + 60
        while not (found := condition()):
            self.assertLess(time.monotonic(), deadline)
            time.sleep(0.01)
        return found

    def kept(self):
        file = self.folder / "rows.csv"
        return rows_of(file.read_text()) if file.exists() else []

    def start_endless(self):
        """The command and its workers, once only the endless rows are left."""
        line = [WEFT, *shlex.split(ENDLESS.format("--jobs 2"))]
        job = subprocess.Popen(
            line,
            cwd=self.folder,
            stderr=subprocess.PIPE,
            text=True,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )
        self.addCleanup(job.stderr.close)
        self.addCleanup(job.kill)
        self.wait_until(lambda: len(self.kept()) == 2)
        children = Path(f"/proc/{job.pid}/task/{job.pid}/children")
        self.wait_until(lambda: len(children.read_text().split()) == 2)
        return job, [int(word) for word in children.read_text().split()]

    def test_a_signal_keeps_the_finished_rows_and_leaves_no_worker(self):
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGKILL):
            with self.subTest(number.name):
                for file in self.folder.iterdir():
                    file.unlink()
                job, workers = self.start_endless()
                job.send_signal(number)
                self.assertEqual(job.wait(60), -number)
                self.wait_until(lambda workers=workers: all(map(has_ended, workers)))
                self.assertEqual([row["verified"] for row in self.kept()], ["true"] * 2)
        before = self.kept()
        done = self.weft(ENDLESS.format("--jobs 2 --timeout 1"), status=1)
        self.assertIn("2 of 4 runs are in rows.csv.journal", done.stderr)
        self.assertIn("uniform, all: a time-out", done.stderr)
        self.assertEqual(self.kept()[:2], before)

    def test_the_journal_is_named_first_and_the_csv_keeps_up_with_it(self):
        seeds = ",".join(map(str, range(300)))
        line = f"sweep uniform {TINY} --vary seed={seeds} --output rows.csv -- --requests 10"
        with subprocess.Popen(
            [WEFT, *line.split()], cwd=self.folder, stderr=subprocess.PIPE, text=True
        ) as job:
            lines = [job.stderr.readline() for _ in range(41)]
            job.kill()
        self.assertIn("finished runs go to rows.csv.journal", lines[0])
        journalled = len((self.folder / "rows.csv.journal").read_text().splitlines()) - 1
        self.assertGreaterEqual(len(self.kept()), max(journalled, 40) - 1)

    def test_a_crash_fails_only_its_row(self):
        job, workers = self.start_endless()
        for worker in workers:
            os.kill(worker, signal.SIGKILL)
        self.assertEqual(job.wait(60), 1)
        self.assertIn("uniform, none: a crash: Killed", job.stderr.read())
        self.assertEqual([row["verified"] for row in self.kept()], ["true"] * 2 + ["false"] * 2)

    def test_a_journal_serves_other_commands_and_survives_a_torn_line(self):
        line = f"{GRID} --craft ideal --journal j {FEW}"
        first = self.weft(line)
        self.assertEqual((len(rows_of(first.stdout)), runs_made(first)), (12, 10))
        journal = self.folder / "j"
        journal.write_bytes(journal.read_bytes()[:-100])
        for runs in (1, 0):
            again = self.weft(line)
            self.assertEqual((again.stdout, runs_made(again)), (first.stdout, runs))
        compare = f"compare uniform {TINY} --craft trim --journal j"
        self.assertEqual(runs_made(self.weft(f"{compare} --seed 2 {FEW}")), 0)
        for other in (f"--seed 3 {FEW}", f"--set gpu.walkers=3 {FEW}", "-- --requests 2001"):
            self.assertEqual(runs_made(self.weft(f"{compare} {other}")), 2, other)
        journal.write_bytes(journal.read_bytes().replace(b'"cycles":', b'"cycles":-'))
        self.assertEqual(runs_made(self.weft(f"{compare} --seed 2 {FEW}")), 2)
        journal.write_text("weft-journal 2\n")
        self.assert_refused(compare, "a journal of another format")

    def test_a_journal_past_its_limits_is_refused(self):
        journal = self.folder / "j"
        line = f"sweep uniform {TINY} --journal j {FEW}"
        journal.write_text(f"weft-journal 1\n\n{'x' * 2**20}\n")
        self.assertEqual([runs_made(self.weft(line)) for _ in range(2)], [2, 0])
        os.truncate(journal, 8 * 2**30)
        self.assert_refused(line, "j has over 1 MiB in line 6; name another")
        os.truncate(journal, 8 * 2**30 + 1)
        self.assert_refused(line, "j is over the limit of 8 GiB; name another")

    def test_no_row_comes_from_another_input_or_build(self):
        line = "compare spmv --on systemc --craft none --input a.mtx --journal j"
        for text, runs in ((MATRIX, 1), (MATRIX, 0), (MATRIX.replace("0.1", "0.2"), 1)):
            (self.folder / "a.mtx").write_text(text)
            self.assertEqual(runs_made(self.weft(line)), runs)
        self.weft(f"{line} --output y")
        self.assertEqual((self.folder / "y").read_text(), "1\n0.4\n")
        for name in ("lib", "share"):
            (self.folder / name).symlink_to(WEFT.parents[1] / name)
        copy = self.folder / "bin/weft"
        copy.parent.mkdir()
        for tail, runs in ((b"", 0), (b"\0", 1)):
            copy.write_bytes(WEFT.read_bytes() + tail)
            copy.chmod(0o755)
            self.assertEqual(runs_made(self.weft(line, program=[copy])), runs)

    def test_a_trace_is_known_by_the_kernels_that_it_lists(self):
        (self.folder / "kernelslist.g").write_text("kernel-1.traceg\n")
        line = "sweep trace --on systemc --input . --journal j --json r"
        for blocks, runs in ((4, 2), (4, 0), (8, 2)):
            text = kernel(lambda at: [f"ffffffff 1 R1 LDG.E 1 R2 4 1 {at:#x} 4"], blocks)
            (self.folder / "kernel-1.traceg").write_text(text)
            self.assertEqual(runs_made(self.weft(line)), runs)
        row = json.loads((self.folder / "r").read_text())["rows"][0]
        self.assertGreater(sum(row["timeline"]["0_to_1"]["useful_bytes"]), 0)
        (self.folder / "t.csv").write_text(trace_table())
        line = "sweep trace --on systemc --input t.csv --vary gpus_per_cluster=2,1"
        self.assert_refused(line, "GPU 3 is not among")

    def test_a_finished_command_leaves_no_journal_of_its_own(self):
        self.weft(f"sweep gups {TINY} --output rows.csv")
        self.weft(f"compare gups {TINY} --craft all", env=os.environ | {"WEFT_CACHE_DIR": "cache"})
        left = sorted(str(file.relative_to(self.folder)) for file in self.folder.rglob("*"))
        self.assertEqual(left, ["cache", "cache/journals", "rows.csv"])
