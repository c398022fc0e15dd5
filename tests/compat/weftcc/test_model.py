"""Programs that were built --for model, under `weft run`."""

import ctypes
import os
import struct

from building import ProgramTest, built


class Cuda(ProgramTest):
    def test_the_language(self):
        program = built("model", "language", "reverse")
        for flags in ("--on rtl", "--on systemc --seed 2", "--on cpu"):
            with self.subTest(flags):
                self.assertEqual(self.printed(program, f"-n 2 {flags}"), ["done"] * 2)

    def test_the_runtime(self):
        for flags in ("--on rtl", "--on systemc --seed 2", "--on cpu"):
            with self.subTest(flags):
                self.assertEqual(self.printed(built("model", "runtime"), flags), ["done"] * 4)


class Processes(ProgramTest):
    def setUp(self):
        super().setUp()
        self.program = built("model", "process")

    def test_each_pe_has_its_own_state_and_whole_lines(self):
        libc = ctypes.CDLL(None)
        libc.srand(7)
        libc.srand48(7)
        numbers = f"{libc.rand()} {libc.lrand48()}"
        for backend in ("systemc", "cpu"):
            lines = self.printed(self.program, f"--on {backend} -- state -ab 'x y' -a")
            self.assertEqual(len(lines), 12)
            for pe in range(4):
                self.assertEqual(
                    [line.removeprefix(f"PE {pe}: ") for line in lines if f"PE {pe}:" in line],
                    [f"ax ya 1 {pe} {numbers}", "handler", "destructor 0"],
                )

    def test_a_last_line_is_finished(self):
        lines = self.printed(self.program, "--on systemc -- unfinished")
        self.assertEqual(lines, ["no newline"] * 4)

    def test_kernels_print(self):
        self.assertCountEqual(
            self.printed(self.program, "--on systemc -n 1 -- print"),
            [f"kernel {thread} {1e300:.0f} print" for thread in range(64)],
        )

    def test_mpi(self):
        self.assertCountEqual(
            self.printed(self.program, "--on systemc -n 3 -- mpi"),
            [
                "0 of 3: 1.5 3 -1 12 1,0,-1",
                "1 of 3: 1.5 3 2 12 1,0,-1",
                "2 of 3: 1.5 3 -1 12 2,-1,-1",
            ],
        )

    def test_a_failure_names_its_pe(self):
        for backend in ("systemc", "cpu"):
            for mode, cause in [
                ("exit", "PE 2 exited with status 7"),
                ("return", "PE 1 exited with status 3"),
                ("abort", "PE 2 called abort()"),
                ("throw", "PE 2 did not catch an exception: oh dear"),
                ("assert", "PE 2 (block 0, thread 5) failed the assertion at "),
            ]:
                self.assert_refused(f"run {self.program} --on {backend} -- {mode}", cause, 1)

    def test_an_endless_spin_meets_a_limit(self):
        for mode in ("spin", "stuck"):  # The second waits in a destructor.
            line = f"run {self.program} --on systemc --set limits.simulated_time=50us -- {mode}"
            self.assertIn("raise limits.simulated_time", self.weft(line, 1).stderr)
            line = f"run {self.program} --on cpu -n 2 --set limits.wait=200ms -- {mode}"
            self.assertIn("limits.wait", self.weft(line, 1).stderr)

    def test_the_heap_follows_the_flag_and_then_the_environment(self):
        def fits(mebibytes, flags="", **variables):
            flags = f"--on systemc -n 1 {flags} -- heap -b {mebibytes}"
            return self.printed(self.program, flags, env=os.environ | variables) == ["1"]

        self.assertTrue(fits(1000))
        self.assertFalse(fits(1100))
        self.assertTrue(fits(1100, NVSHMEM_SYMMETRIC_SIZE="2G"))
        self.assertFalse(fits(100, WEFT_HEAP="64MiB"))
        self.assertTrue(fits(100, "--set limits.heap=128MiB", WEFT_HEAP="64MiB"))

    def test_the_digest_is_of_what_each_pe_prints(self):
        def result(flags, letter):
            return self.result(f"run {self.program} {flags} -- state -b {letter}")

        first = result("--on rtl", "x")
        self.assertEqual(first["arguments"], ["state", "-b", "x"])
        self.assertGreater(first["trunk"]["flits"], 0)
        self.assertGreater(first["time_us"], 0)
        self.assertEqual(first["digest"], result("--on cpu", "x")["digest"])
        self.assertNotEqual(first["digest"], result("--on rtl", "y")["digest"])

    def test_compare_starts_each_row_afresh(self):
        rows = self.result(f"compare {self.program} --on systemc -- state")["rows"]
        self.assertEqual(len(rows), 9)
        self.assertEqual(len({row["digest"] for row in rows}), 1)

    def test_many_pes_leave_nothing_behind(self):
        flags = "--on systemc --set clusters=4 --set gpus_per_cluster=4 -- unfinished"
        lines = self.printed(self.program, flags, env=os.environ | {"TMPDIR": str(self.folder)})
        self.assertEqual(len(lines), 16)
        self.assertEqual(list(self.folder.iterdir()), [])

    def test_run_directly_it_says_how(self):
        self.assertIn("weft run ./", self.weft("", 2, program=(self.program,)).stderr)

    def test_what_cannot_run_is_refused(self):
        image = self.program.read_bytes()
        note = image.index(b"TFEWWeft") + 12

        def with_field(number, value):
            at = note + 4 * number
            return image[:at] + struct.pack("<I", value) + image[at + 4 :]

        for content, cause in [
            (with_field(0, 2), "was built --for gpu"),
            (with_field(1, 9), "built for ABI 9.0, but this Weft has 1."),
            (with_field(2, 99), "built for ABI 1.99, but this Weft has 1."),
            (with_field(4, 0), "version 1.0 of the model"),
            (image[:20_000], "cut short"),
            (b"int main() {}\n", "not a program for the model"),
        ]:
            (self.folder / "other").write_bytes(content)
            self.assert_refused("run ./other --on systemc", cause)
        self.assert_refused("run other", "say ./other")
        self.assert_refused("run ./missing", "./missing is not a file")
        self.assert_refused(f"run {self.program} --on gpu", "was built --for model")
        self.assert_refused(f"run {self.program} --size tiny", "--size is for")
        self.assert_refused(f"compare {self.program} gups", "only on its own")
