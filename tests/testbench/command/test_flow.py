"""The flow back end, its presets and the scripts that check it."""

import json
import sys
from pathlib import Path

from harness import ROOT, WEFT, WeftTest

PRESETS = ("frontier", "perlmutter", "dgx-h100", "nvl72")


class Flow(WeftTest):
    needs = "flow"

    def script(self, name, line, status=0):
        program = (sys.executable, ROOT / "scripts" / name, "--weft", WEFT)
        return self.weft(line, status, program=program)

    def time_us(self, line):
        self.weft(f"bench {line} --on flow -c 0 --json bench.json")
        return json.loads((self.folder / "bench.json").read_text())["rows"][0]["time_us"]

    def test_workloads_give_the_digests_of_the_switch_model(self):
        for workload in ("spmv", "gups", "all-reduce", "zero3"):
            line = f"run {workload} --size tiny"
            digests = {self.result(f"{line} --on {on}")["digest"] for on in ("flow", "systemc")}
            self.assertEqual(len(digests), 1, workload)

    def test_presets_grow_with_the_job(self):
        for preset in PRESETS:
            result = self.result(f"run all-reduce --size tiny --on flow --system {preset} -n 75")
            size = result["system"]["gpus_per_cluster"]
            self.assertEqual(result["system"]["clusters"], -(-75 // size))
            self.assertGreater(result["between_clusters"]["bytes"], 0)

    def test_each_back_end_refuses_what_it_cannot_be(self):
        for line, cause in (
            ("gups --on rtl --system frontier", "network.nics gives"),
            ("gups --on systemc --set gpu.launch_latency=1us", "use --on flow"),
            ("gups --on flow --system nvl72 --set transport=proxy", "leave transport at auto"),
            ("gups --on flow --system frontier --set network.nics=3", "multiple of network.nics"),
            ("gups --on flow --set local.peer_bandwidth=5B/s", "at least 1 MB/s"),
            ("gups --on flow --set faults.corrupt_one_in=50", "use --on rtl or systemc"),
            ("gups --on flow -n 5", "the machine has 4 GPUs"),
            ("gups --on flow --system frontier -n 4000 --set limits.heap=1MiB", "too small"),
            ("uniform --on flow", "flow has no switch"),
        ):
            self.assert_refused(f"run {line}", cause)

    def test_more_pes_than_the_host_can_map_are_refused(self):
        if int(Path("/proc/sys/vm/max_map_count").read_text()) > 150_000:
            self.skipTest("this host allows mappings for that many")
        line = "run gups --on flow --system frontier -n 60000 --set limits.heap=64MiB"
        self.assert_refused(line, "vm.max_map_count", status=3)

    def test_the_quantum_moves_times_by_under_a_tenth(self):
        for algo in ("ring", "tree", "hier-ring", "hier-recursive"):
            line = f"all_reduce --system frontier --pes 48 -b 64M -e 64M --algo {algo}"
            strict = self.time_us(f"{line} --set network.quantum=0ns")
            self.assertAlmostEqual(self.time_us(line) / strict, 1, delta=0.1, msg=algo)

    def test_saturating_transfers_agree_with_the_switch_model(self):
        self.assertIn("14 pairs", self.script("compare-flow", "--against systemc --mib 1").stdout)

    def test_calibration_judges_the_held_out_runs(self):
        fast = self.time_us("all_gather --system perlmutter --pes 68 -b 17M -e 17M --algo ring")
        for slower, status, error in ((1.05, 0, "4.8%"), (1.25, 1, "20.0%")):
            (self.folder / "frontier-perlmutter.csv").write_text(
                "machine,collective,method,ranks,bytes,time_us\n"
                f"perlmutter,all_gather,nccl,8,{17 << 20},1\n"
                f"perlmutter,all_gather,mpi,68,{17 << 20},1\n"
                f"perlmutter,all_gather,nccl,68,{17 << 20},{fast * slower}\n"
            )
            done = self.script("calibrate-flow", "--data . --machine perlmutter", status)
            self.assertIn(f"median error {error}", done.stdout.splitlines()[-1])
        self.assertIn(
            "one-node.csv", self.script("calibrate-flow", "--data . --machine nvl72", 2).stderr
        )

    def test_the_scaling_study_runs_only_what_it_lacks(self):
        first, again = (
            self.script("scaling-study", "study --most-pes 16 --no-plots") for _ in "12"
        )
        self.assertIn("zero3", first.stderr)
        self.assertEqual((again.stdout, again.stderr), (first.stdout, ""))
