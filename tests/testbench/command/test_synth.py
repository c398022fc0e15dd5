"""`weft synth` with its real tools, on a small and known stand-in and on the switch itself."""

import csv
import os
import re
import shutil
from pathlib import Path

from harness import ROOT, WeftTest

CELLS = Path("/usr/share/qflow/tech/osu018/osu018_stdcells.lib")

# A memory into a register, and with HasTrim an adder between them.
SWITCH = """
module sum #(parameter int Bits = 8) (input logic [Bits-1:0] a_i, b_i, output logic [Bits-1:0] y_o);
  assign y_o = a_i + b_i;
endmodule
module weft_switch #(
  parameter int Clusters = 2, Gpus = 2, Ports = 2, Lanes = 1, FlitBytes = 16, QueueEntries = 1,
  parameter int BufferPackets = 64, UrgentPackets = 16, ReplayFlits = 96,
  parameter bit HasStitch = 1, HasPool = 1, HasTrim = 1, HasSequence = 1, HasPack = 1,
  parameter bit HasAdapt = 1, HasUrgent = 1
) (
  input logic clk_i, input logic [$clog2(BufferPackets)-1:0] from_i, to_i,
  input logic [FlitBytes-1:0] data_i, output logic [FlitBytes-1:0] total_q, next_o
);
  logic [FlitBytes-1:0] word, more;
  weft_ram #(.Width(FlitBytes), .Depth(BufferPackets)) words (
    .clk_i, .write_i(1'b1), .write_address_i(to_i), .write_data_i(data_i), .read_i(1'b1),
    .read_address_i(from_i), .read_data_o(word));
  weft_register_file #(.Width(FlitBytes), .Depth(2)) pair (
    .clk_i, .write_i(1'b1), .write_address_i(to_i[0]), .write_data_i(data_i),
    .read_address_i(from_i[0]), .read_data_o(next_o));
  sum #(FlitBytes) adder (.a_i(word), .b_i(HasTrim ? total_q : '0), .y_o(more));
  always_ff @(posedge clk_i) total_q <= more;
endmodule
"""


class Synthesis(WeftTest):
    def setUp(self):
        super().setUp()
        if not CELLS.exists() or not shutil.which("sta"):
            self.skipTest("scripts/setup-synth installs the tools")
        self.rtl = self.folder / "an rtl"
        self.rtl.mkdir()
        for name in ("weft_ram.sv", "weft_register_file.sv"):
            shutil.copy(ROOT / "rtl/common" / name, self.rtl)
        (self.rtl / "top.sv").write_text(SWITCH)
        (self.rtl / "weft_switch.f").write_text("weft_ram.sv\nweft_register_file.sv\ntop.sv\n")
        self.env = os.environ | {"WEFT_RTL_DIR": str(self.rtl), "WEFT_CACHE_DIR": "a cache"}

    def test_area_and_period_follow_the_craft_the_system_and_the_library(self):
        line = "synth --craft none --craft trim --vary buffers.packets=32 --output rows.csv"
        plain, trim = self.result(line, env=self.env)["rows"]
        flops = 16 * 96  # The library's one flop.
        self.assertAlmostEqual(plain["area_um2"], flops, delta=flops / 3)
        self.assertEqual(plain["gates"], plain["area_um2"] / 24)
        self.assertEqual(plain["memory_bits"], (32 + 2) * 16)
        self.assertEqual(sum(block["area_um2"] for block in trim["blocks"]), trim["area_um2"])
        self.assertGreater(trim["area_um2"], plain["area_um2"] + 16 * 24)
        self.assertAlmostEqual(plain["period_fo4"], 15, delta=3)  # An access, and a set-up.
        self.assertGreater(trim["period_ns"], plain["period_ns"] + 0.2)
        self.assertEqual((trim["paths"][0]["from"], trim["paths"][0]["to"]), ("words", "total_q"))
        with open(self.folder / "rows.csv", newline="") as file:
            rows = [(row["craft"], row["system.buffers.packets"]) for row in csv.DictReader(file)]
        self.assertEqual(rows, [("none", "32"), ("trim", "32")])

        same = "--set buffers.packets=32 --craft trim"
        self.assertNotIn("synthesizing", self.weft(f"synth {same}", env=self.env).stderr)
        line = f"compare read-sectors --on systemc --size tiny {same} --area --report r.html"
        rows = self.result(line, env=self.env)["rows"]
        self.assertEqual([row["area_um2"] for row in rows], [plain["area_um2"], trim["area_um2"]])
        self.assertEqual(rows[0]["memory_area_um2"], plain["memory_area_um2"])
        self.assertIn(f"{round(trim['area_um2']):,}", self.weft(line, env=self.env).stdout)
        self.assertIn("Speed-up against area", (self.folder / "r.html").read_text())

        larger = CELLS.read_text().replace("area : 96;", "area : 960;")
        (self.folder / "my cells.lib").write_text(larger, encoding="utf-8-sig", newline="\r\n")
        own = self.result(f"synth {same} --liberty 'my cells.lib'", env=self.env)
        self.assertGreater(own["area_um2"], trim["area_um2"] + 8 * flops)

    def test_an_fpga(self):
        line = "synth --target ecp5 --set flit_bytes=32 --set buffers.packets=127"
        found = self.result(line, env=self.env)
        self.assertGreaterEqual(found["flip_flops"], 32)
        self.assertGreaterEqual(found["luts"], 32)
        self.assertEqual(found["block_rams"], 1)

    def test_refusals(self):
        (self.folder / "notes.lib").write_text("This library is not one.\n")
        for flags, cause in (
            ("--liberty missing.lib", "cannot read missing.lib"),
            ("--liberty notes.lib", "give a Liberty file"),
            ("--liberty notes.lib --target ecp5", "leave it or --target out"),
            ("--craft ideal", "trunk.bandwidth"),
            ("--vary clusters=2,5", "clusters is 5"),
            ("--system frontier", "only flow"),
        ):
            with self.subTest(flags):
                self.assertIn(cause, self.weft(f"synth {flags}", 2, env=self.env).stderr)
        missing = self.weft("synth", 3, env=self.env | {"PATH": str(self.folder)})
        self.assertIn("scripts/setup-synth", missing.stderr)

        old = self.folder / "old"
        old.write_text("#!/bin/sh\necho ' Yosys 0.23 (git sha1 7ce5011c24b)'\n")
        old.chmod(0o755)
        refused = self.weft("synth", 3, env=self.env | {"WEFT_YOSYS": str(old)})
        self.assertRegex(refused.stderr, "is Yosys 0.23, but .* pip install")

        (self.rtl / "top.sv").write_text(SWITCH.replace("a_i + b_i", "a_i + c_i"))
        self.assertRegex(self.weft("synth", 3, env=self.env).stderr, "top.sv:3:.*'c_i'")


class AreaBudget(WeftTest):
    def test_the_switch_is_within_5_percent_of_the_figures_in_the_manual(self):
        if not CELLS.exists() or not shutil.which("sta"):
            self.skipTest("scripts/setup-synth installs the tools")
        page = (ROOT / "docs/synthesis.md").read_text()
        row = re.search(r"^\| `all` \| ([\d,]+) \|[^|]*\|[^|]*\| ([\d.]+) \|", page, re.M)
        found = self.result("synth --craft all")
        advice = "shrink the RTL, or record the new figures in docs/synthesis.md"
        self.assertLessEqual(found["area_um2"], 1.05 * int(row[1].replace(",", "")), advice)
        self.assertLessEqual(found["period_ns"], 1.05 * float(row[2]), advice)
