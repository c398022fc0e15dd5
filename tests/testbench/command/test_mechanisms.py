"""What the switch's mechanisms achieve on the RTL."""

from harness import WeftTest


class TrunkFlitsPerRead(WeftTest):
    # A request is 12 bytes, a response 68, and a trimmed one 20, in flits of 16.
    CRAFTS = ("none", "stitch,pool", "trim", "stitch,pool,trim")

    def assert_bounds(self, pattern, bounds):
        for craft, bound in zip(self.CRAFTS, bounds, strict=True):
            with self.subTest(craft):
                result = self.result(f"run {pattern} --craft {craft} -- --requests 100000")
                flits = result["trunk"]["flits"] / 100000
                self.assertAlmostEqual(flits, bound, delta=0.02 * bound)
                self.assertAlmostEqual(result["trunk_flits_per_read"], flits)
                self.assertEqual(result["trunk"]["packets"], 200000)

    def test_whole_lines(self):
        self.assert_bounds("read-lines", (6, 5, 6, 5))

    def test_one_sector_a_line(self):
        self.assert_bounds("read-sectors", (6, 5, 3, 2))

    def test_one_way(self):
        self.assert_bounds("read-one-way", (6, 5.5, 6, 5.5))


class Packing(WeftTest):
    READS = 100000

    def test_headers_and_payloads_fill_both_directions(self):
        for pattern in ("uniform", "read-lines", "read-sectors"):
            for craft in ("pack", "best"):
                with self.subTest(pattern=pattern, craft=craft):
                    result = self.result(
                        f"run {pattern} --craft {craft} -- --requests {self.READS}"
                    )
                    slot_bytes = 2 * 16 * result["cycles"]
                    self.assertGreaterEqual(result["trunk"]["useful_bytes"] / slot_bytes, 0.97)

    def test_and_the_one_that_is_saturated(self):
        result = self.result(f"run read-one-way --craft pack -- --requests {self.READS}")
        self.assertGreaterEqual(68 * self.READS / (16 * result["cycles"]), 0.97)


class Adapting(WeftTest):
    def test_pooling_adds_nothing_to_a_light_load(self):
        def longest(craft):
            result = self.result(f"run read-lines --craft {craft} -- --interval 60 --requests 4000")
            return result["latency_cycles"]["read_request"]["max"]

        self.assertGreater(longest("stitch,pool"), longest("stitch") + 16)
        self.assertLessEqual(longest("stitch,pool,adapt"), longest("stitch") + 4)


class Urgency(WeftTest):
    def test_atomics_and_signals_pass_a_saturated_trunk(self):
        plain, urgent = (
            self.result(f"run uniform --size tiny --craft {craft}")["latency_cycles"]
            for craft in ("stitch,pool", "stitch,pool,urgent")
        )
        for kind in ("atomic_request", "atomic_response", "signal"):
            self.assertLess(urgent[kind]["p99"], plain[kind]["p99"] / 2, kind)


class Sequencing(WeftTest):
    def walk_p99(self, craft, outstanding):
        load = f"--outstanding {outstanding} --walkers 8 --requests 60000"
        result = self.result(f"run read-lines --craft {craft} -- {load}")
        return result["walk_round_trip_cycles"]["p99"]

    def test_walks_pass_a_saturated_trunk_almost_as_an_idle_one(self):
        idle = self.walk_p99("none", 0)
        for outstanding in (256, 1024):
            baseline = self.walk_p99("none", outstanding)
            for craft in ("sequence", "all"):
                with self.subTest(outstanding=outstanding, craft=craft):
                    sequenced = self.walk_p99(craft, outstanding)
                    self.assertLessEqual(sequenced, baseline / 2)
                    self.assertLessEqual(sequenced, idle * 1.25)


class Comparison(WeftTest):
    def test_each_mechanism_has_work_in_the_demo(self):
        rows = self.result("compare spmv all-reduce --craft all")["rows"]
        self.assertEqual(
            [(row["workload"], row["craft"]) for row in rows],
            [("spmv", "none"), ("spmv", "all"), ("all-reduce", "none"), ("all-reduce", "all")],
        )
        for counter in ("stitched", "pooled", "trimmed", "urgent"):
            baseline, crafted = (sum(row["trunk"][counter] for row in rows[i::2]) for i in (0, 1))
            self.assertEqual(baseline, 0, counter)
            self.assertGreater(crafted, 0, counter)

    def test_a_trunk_of_two_lanes_is_the_same_in_the_model(self):
        line = "compare uniform --size tiny --craft all --craft best --set trunk.bandwidth=32GB/s"
        line += " --set local.bandwidth=64GB/s --on "
        rtl, model = (self.result(line + on)["rows"] for on in ("rtl", "systemc"))
        self.assertEqual([row["trunk"] for row in rtl], [row["trunk"] for row in model])
        self.assertEqual([row["cycles"] for row in rtl], [row["cycles"] for row in model])

    def test_rows_are_the_runs_that_they_name(self):
        rows = self.result("compare read-sectors --on systemc --size tiny")["rows"]
        self.assertEqual(
            [row["craft"] for row in rows],
            ["none", "stitch", "stitch,pool", "trim", "sequence", "all", "pack", "best", "ideal"],
        )
        for row in rows:
            craft = row["craft"].replace("ideal", "none --set trunk.bandwidth=128GB/s")
            alone = self.result(f"run read-sectors --on systemc --size tiny --craft {craft}")
            self.assertEqual(row["cycles"], alone["cycles"], craft)
            self.assertAlmostEqual(row["speedup"], rows[0]["cycles"] / row["cycles"])
        self.assertGreater(rows[-1]["speedup"], 4)
