"""`weft board`, through the simulated board's UART and on files that stand in for a BAR."""

import json
import os
import struct
import subprocess

from harness import WEFT, WeftTest


class SimulatedBoard(WeftTest):
    def test_the_self_test_passes(self):
        found = self.result("board selftest --sim")
        self.assertIs(found["verified"], True)
        self.assertEqual([step["passed"] for step in found["steps"]], [True] * 9)

    def test_the_self_test_names_each_cause(self):
        for fault, step, cause in (
            ("stuck-bit", "registers", "stuck: bit 13 reads 0"),
            ("all-ones", "registers", "reads all ones"),
            ("other-version", "registers", "switch 0: the register map has another major version"),
            ("trunk-clock", "clocks", "its clock has stopped"),
            ("dead-trunk", "trunk", "the trunk is dead: a lane does not hear the far switch"),
            ("noisy-trunk", "trunk", "bad CRC"),
        ):
            with self.subTest(fault):
                done = self.weft(f"board selftest --sim --fault {fault} --json r.json", 1)
                self.assertIn(cause, done.stderr)
                last = json.loads((self.folder / "r.json").read_text())["steps"][-1]
                self.assertEqual((last["name"], last["passed"]), (step, False))

    def test_a_scratch_register_that_does_not_keep_its_value_fails(self):
        done = self.weft("board poke scratch 0x2000 --sim --fault stuck-bit", 1)
        self.assertIn("did not keep 0x00002000", done.stderr)

    def test_a_replay_matches_rtl_over_a_noisy_line(self):
        done = self.weft(
            "board replay uniform --sim --fault noisy-serial --json r.json -- --requests 150"
        )
        self.assertIn("had to be sent again", done.stderr)
        found = json.loads((self.folder / "r.json").read_text())
        self.assertIs(found["verified"], True)
        self.assertEqual(found["packets"], 300)
        counts = {row["counter"]: row["board"] for row in found["counters"]}
        self.assertGreater(counts["trunk.stitched"], 0)

    def test_a_served_board_keeps_its_state_between_commands(self):
        with subprocess.Popen(
            [WEFT, "board", "serve", "--sim"], stdout=subprocess.PIPE, text=True
        ) as server:
            try:
                port = f"--port {server.stdout.readline().strip()} --timeout 30"
                self.weft(f"board poke Switch1.Scratch 0xC0FF_EE00 {port}")
                self.assertEqual(
                    self.result(f"board info {port}")["switch0"]["trunk"], "not started"
                )
                seen = self.result(f"board peek 0x2008 identity {port}")["registers"]
                self.assertEqual([each["value"] for each in seen], [0xC0FFEE00, 0x57465047])
                self.assertIn(
                    "refused to read 0x3000", self.weft(f"board peek 0x3000 {port}", 1).stderr
                )
                self.assertIn(
                    "built without", self.weft(f"board boot --craft pack {port}", 2).stderr
                )

                self.weft(f"board poke control 1 {port}")
                self.assertIn("holds it in reset", self.weft(f"board info {port}", 1).stderr)
                booted = self.weft(f"board boot --craft trim --set flit_bytes=32 {port}")
                self.assertIn("has flit_bytes=16, which --set cannot", booted.stderr)
                for register, value in (("mode", 2), ("traffic", 0x4_0002), ("limit", 7)):
                    self.weft(f"board poke port0.{register} {value} {port}")
                self.weft(f"board poke control 0x100 {port}")
                info = self.result(f"board info {port}")
                self.assertEqual(info["switch1"], {"trunk": "up", "craft": "trim"})
                self.assertEqual(
                    info["board_commit"][:7], info["commit"][:7].replace("unknown", "0" * 7)
                )
                self.assertAlmostEqual(info["trunk_clock_mhz"], 60, delta=1)
                counters = self.result(f"board counters {port}")["counters"]
                counts = {(row["output"], row["counter"]): row["values"] for row in counters}
                self.assertEqual(counts["trunk", "useful_words"], [7 * 19, 0])
                dump = {
                    row["name"]: row["value"]
                    for row in self.result(f"board dump {port}")["registers"]
                }
                self.assertEqual((dump["port0.sent"], dump["switch0.route[2]"]), (7, 0x12))
            finally:
                server.terminate()


class BoardDevices(WeftTest):
    def test_a_mapped_file(self):
        bar = self.folder / "a bar"
        bar.write_bytes(b"\xff" * 0x8000)
        self.assertIn("reads all ones", self.weft("board selftest --port 'a bar'", 1).stderr)

        bar.write_bytes(struct.pack("<II", 0x57465047, 0x2_0000).ljust(0x8000, b"\0"))
        self.assertIn("it has version 2", self.weft("board selftest --port 'a bar'", 1).stderr)
        self.weft("board poke switch0.craft 5 --port 'a bar'")
        self.assertEqual(bar.read_bytes()[0x1020], 5)
        self.assertIn("refused", self.weft("board peek 0x8000 --port 'a bar'", 1).stderr)

        notes = b"Not a board. " * 2000
        bar.write_bytes(notes)
        self.assertIn("right device", self.weft("board selftest --port 'a bar'", 1).stderr)
        self.assertEqual(bar.read_bytes(), notes)

    def test_a_silent_serial_port(self):
        for descriptor in (pair := os.openpty()):
            self.addCleanup(os.close, descriptor)
        port = os.ttyname(pair[1])
        self.assert_refused(f"board info --port {port} --timeout 1", "nothing answered", 1)
        self.assert_refused(f"board info --port {port} --baud 1234", "115200")

    def test_refusals(self):
        (self.folder / "small").write_text("text")
        for line, cause in (
            ("info", "either --sim or --port"),
            ("info --sim --port small", "either --sim or --port"),
            ("selftes --sim", "selftest"),
            ("peek --sim", "takes REGISTER"),
            ("peek switch0.craf --sim", "switch0.craft"),
            ("peek 0x1001 --sim", "multiple of 4"),
            ("poke commit 1 --sim", "only be read"),
            ("poke scratch 0x100000000 --sim", "32 bits"),
            ("info --port small", "neither a serial port"),
            ("info --port small --fault dead-trunk", "is for --sim"),
            ("info --port small --json small", "both name"),
            ("info --sim --set clusters=3", "two switches"),
        ):
            self.assert_refused(f"board {line}", cause)
        self.assert_refused("board info --port missing", "plugged in", 3)
