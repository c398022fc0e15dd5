"""Bad input, and the files that a command writes."""

import json
import os
import resource
import shutil
import signal
import subprocess
from pathlib import Path

from harness import WEFT, WeftTest

MATRIX = "%%MatrixMarket matrix coordinate real general\n2 2 2\n1 1 1\n2 2 0.1\n"


class BadInput(WeftTest):
    def test_flags(self):
        for line, cause in (
            ("", "name a command"),
            ("rnu spmv", "nearest is 'run'"),
            ("run", "WORKLOAD is required"),
            ("run spvm", "nearest is 'spmv'"),
            ("run spmv gups", "unexpected argument 'gups'"),
            ("run spmv --carft all", "nearest is '--craft'"),
            ("run spmv --craft stich", "--craft: 'stich' is not a mechanism"),
            ("run spmv --on fpga", "--on: 'fpga' is not one of rtl, systemc, flow, cpu, gpu"),
            ("run spmv --size huge", "tiny, small, large"),
            ("run spmv --seed -1", "--seed: '-1' is not a whole number"),
            ("run spmv -n 0", "-n: '0'"),
            ("run spmv -n 5", "the machine has 4 GPUs"),
            ("run spmv --json ''", "--json"),
            ("run spmv --set clusters", "KEY=VALUE"),
            ("run spmv --set trunk.bandwith=1GB/s", "nearest is 'trunk.bandwidth'"),
            ("run spmv --set clusters=5", "clusters"),
            ("run spmv --set sequence.urgent=walk", "sequence.urgent"),
            ("run spmv --system netcraft", "neither a file nor a preset (dgx-h100, frontier"),
            ("run gups --output y.txt", "--output: only spmv or pagerank or mis writes"),
            ("run spmv --craft none,trim", "'none' stands alone"),
            ("run spmv --sed 1", "'--seed'"),
            ("juggle", "unknown command 'juggle'; --help"),
            ("run spmv --colour", "unknown flag '--colour'; --help"),
            ("run stencil", "unknown workload 'stencil'; the workloads are spmv"),
            ("run spmv --set colour=red", "the nearest is"),
            ("run uniform -n 2", "leave -n out"),
            ("run uniform -- --walker 1", "nearest is '--walkers'"),
            ("run uniform -- --outstanding 0", "add --walkers"),
            ("run uniform -- --outstanding 9000", "8192 tags"),
            ("compare spmv gusp", "nearest is 'gups'"),
        ):
            self.assert_refused(line, cause)

    def test_workload_flags_are_checked_before_anything_is_built(self):
        no_tools = {**os.environ, "WEFT_CACHE_DIR": str(self.folder), "PATH": str(self.folder)}
        for flags, cause in (
            ("-- --bad", "unknown flag '--bad'"),
            ("-- --skip-barrier", "--skip-barrier"),
            ("-- --skip-barrier 1x", "'1x' is not a whole number"),
            ("-- --skip-barrier=6", "a PE from 0 to 5"),
            ("-n 1 -- --skip-barrier 0", "needs another PE"),
        ):
            self.assert_refused(f"run all-reduce --set clusters=3 {flags}", cause, env=no_tools)
        self.assertIn("--skip-barrier", self.weft("run gups -- --help", env=no_tools).stdout)

    def test_info_says_why_rtl_cannot_be_this_machine(self):
        (self.folder / "m.toml").write_text("clusters = 9\n")
        rtl = self.result("info --system m.toml")["backends"]["rtl"]
        self.assertFalse(rtl["available"])
        self.assertIn("m.toml:1: clusters is 9, but must be 2 to 4", rtl["detail"])

    def test_system_files(self):
        file = self.folder / "machine.toml"
        for text, cause in (
            ('[trunk]\nbandwidth = "16"\n', "machine.toml:2: trunk.bandwidth: '16' needs"),
            ("clusters = 2\n[trunk\n", "machine.toml:2: "),
            ("\n\ngpus_per_cluster = 9\n", "machine.toml:3: "),
        ):
            file.write_text(text)
            self.assert_refused("run spmv --system machine.toml", cause)
        self.assert_refused("run spmv --system none.toml", "none.toml: cannot read it")

    def test_matrices(self):
        (self.folder / "good.mtx").write_text(MATRIX)
        (self.folder / "bad.mtx").write_text(MATRIX.replace("2 2 0.1", "3 2 0.1"))
        for command in ("run spmv", "run spmv --on cpu", "compare all-reduce spmv"):
            self.assert_refused(f"{command} --input bad.mtx", "bad.mtx:4: the row '3' is outside")
        self.assert_refused("run spmv --input none.mtx", "none.mtx: cannot read it")
        self.assert_refused("run gups --input good.mtx", "--input")

    def test_what_this_build_lacks(self):
        alone = self.folder / "bin/weft"
        alone.parent.mkdir()
        shutil.copy(WEFT, alone)
        (self.folder / "lib").mkdir()
        for name in ("libweft.so.1", "libweft-collectives.so.1"):
            shutil.copy(Path(WEFT).parents[1] / "lib" / name, self.folder / "lib")
        self.assert_refused("run spmv", "was not built", status=3, program=[alone])
        self.assertFalse(self.result("info", program=[alone])["backends"]["rtl"]["available"])

    def test_weft_links_none_of_the_back_ends_libraries(self):
        linked = subprocess.run(["ldd", WEFT], capture_output=True, text=True, check=True).stdout
        self.assertIn("libstdc++", linked)
        self.assertNotRegex(linked, "libcuda|libmpi|libsystemc")


class Warnings(WeftTest):
    def test_pool_without_stitch(self):
        line = "run spmv --size tiny --craft "
        self.assertIn("pool does nothing without stitch", self.weft(line + "pool").stderr)
        self.assertNotIn("warning", self.weft(line + "stitch,pool").stderr)

    def test_other_mechanisms_with_nothing_to_do(self):
        line = "run uniform --on systemc --size tiny --craft "
        self.assertIn("nothing beside pack", self.weft(line + "stitch,pack").stderr)
        self.assertIn("adapt does nothing", self.weft(line + "adapt").stderr)
        self.assertNotIn("warning", self.weft(line + "best").stderr)

    def test_lines_of_an_edge_list_that_are_skipped(self):
        (self.folder / "g").write_text("a b\nb c\n1 2\n")
        done = self.weft("run spmv --on systemc --input g")
        self.assertEqual(done.stderr.count("warning: g: skipped 'a b' (line 1), 'b c'"), 1)

    def test_an_answer_that_overflows(self):
        entries = "3 3 4\n1 1 1\n2 2 1e308\n2 3 -1e308\n3 3 -1e308\n"
        (self.folder / "a.mtx").write_text(f"{MATRIX.splitlines()[0]}\n{entries}")
        for command in ("run", "compare --craft none"):
            done = self.weft(f"{command} spmv --input a.mtx --output y")
            self.assertIn("inf or nan in 2 of 3 values, first in row 2", done.stderr)
            self.assertEqual((self.folder / "y").read_text(), "1\nnan\n-inf\n")


class Progress(WeftTest):
    def test_compare_reports_its_rows_before_it_builds_the_ideal_switch(self):
        # Only the baseline's switch is cached, and without a PATH the other's build ends at once.
        self.weft("run spmv --size tiny")
        cache = self.folder / "cache"
        cache.mkdir()
        shapes = Path(os.environ.get("WEFT_CACHE_DIR", WEFT.parents[1] / "shapes"))
        for module in shapes.glob("2x2-flit16-lanes1-*.so"):
            (cache / module.name).symlink_to(module)
        no_tools = {**os.environ, "WEFT_CACHE_DIR": str(cache), "PATH": str(self.folder)}
        done = self.weft("compare spmv --size tiny --jobs 1", status=3, env=no_tools)
        self.assertRegex(done.stderr, r"(?m)^\[1/9\] (.*\n)+\[8/9\] spmv, best.*\nweft: Verilating")


class Files(WeftTest):
    def test_set_overrides_the_file(self):
        (self.folder / "m.toml").write_text("pool.window_cycles = 5\ngpu.walkers = 2\n")
        system = self.result("info --set gpu.walkers=3 --system m.toml")["system"]
        self.assertEqual((system["pool"]["window_cycles"], system["gpu"]["walkers"]), (5, 3))
        self.assertEqual(
            self.result("info --system netcrafter")["system"], self.result("info")["system"]
        )

    def test_a_path_that_cannot_be_written_fails_before_the_run(self):
        self.assert_refused("run spmv --json none/r.json", "--json: cannot write none/r.json")
        self.assert_refused("compare spmv --output .", "--output: cannot write .")

    def test_no_file_of_the_command_is_overwritten(self):
        (self.folder / "a.mtx").write_text(MATRIX)
        self.assert_refused("run spmv --input a.mtx --output ./a.mtx", "both name")
        self.assert_refused("run spmv --json y --output y", "both name")
        self.assertEqual((self.folder / "a.mtx").read_text(), MATRIX)

    def test_a_failed_run_leaves_old_files_alone(self):
        old = self.folder / "y.txt"
        old.write_text("old")
        self.weft("run spmv --size tiny --output y.txt --set limits.simulated_time=50ns", status=1)
        self.assertEqual(old.read_text(), "old")
        self.assertEqual(list(self.folder.iterdir()), [old])

    def test_a_write_that_is_cut_short_leaves_the_old_file_and_no_other(self):
        old = self.folder / "r.json"
        old.write_text("old")

        def limit_files():
            resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))
            resource.setrlimit(resource.RLIMIT_CORE, (0, 0))

        self.weft("info --json r.json", -signal.SIGXFSZ, preexec_fn=limit_files)
        self.assertEqual((list(self.folder.iterdir()), old.read_text()), ([old], "old"))

    def test_a_link_may_lead_to_a_file_that_is_not_there_yet(self):
        (self.folder / "link").symlink_to("runs/r.json")
        self.assert_refused("info --json link", "--json: cannot write link")
        (self.folder / "runs").mkdir()
        self.weft("info --json link")
        self.assertEqual(json.loads((self.folder / "runs/r.json").read_text())["format"], 1)

    def test_flags_may_come_from_a_script_with_crlf(self):
        result = self.result("run gups --on ' SystemC' --size 'tiny\r' --seed '7\r'")
        self.assertEqual((result["on"], result["size"], result["seed"]), ("systemc", "tiny", 7))

    def test_links_and_pipes_are_written_through(self):
        (self.folder / "y.txt").write_text("old")
        (self.folder / "link").symlink_to("y.txt")
        line = "run spmv --input /dev/stdin --output link --json /dev/stdout"
        printed = self.weft(line, input=MATRIX).stdout
        self.assertEqual((self.folder / "y.txt").read_text(), "1\n0.2\n")
        self.assertIs(json.loads(printed[printed.index("{") :])["verified"], True)
