"""Runs on a copy of the RTL with a fault in it."""

import os
import shutil

from harness import ROOT, WeftTest


class FlippedBit(WeftTest):
    def test_a_payload_bit_flipped_inside_the_switch_fails_the_run(self):
        rtl = shutil.copytree(ROOT / "rtl", self.folder / "rtl")
        trim = rtl / "trunk/weft_trim.sv"
        end = "  end\nendmodule"
        # The lowest bit of a line's first word, as a read response turns towards the trunk.
        fault = "    packet_o[1][0] ^= header.kind == ReadResponse;\n"
        text = trim.read_text()
        self.assertEqual(text.count(end), 1)
        trim.write_text(text.replace(end, fault + end))

        environment = os.environ | {"WEFT_RTL_DIR": str(rtl), "WEFT_CACHE_DIR": str(self.folder)}
        for workload in ("gups", "spmv", "all-reduce", "read-lines"):
            with self.subTest(workload):
                line = f"run {workload} --size tiny --craft none"
                self.result(line)
                done = self.weft(line, status=1, env=environment)
                self.assertRegex(done.stdout, r"verified +NO")
