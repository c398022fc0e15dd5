"""`weft run trace` and `--record`."""

import csv
import lzma
import os
import unittest
import zlib
from pathlib import Path

from harness import WeftTest

RUN = "run trace --on systemc --input"
BASE = 0x7FB0_0000_0000
SHARED = 0x7FB1_3900_0000
ROWS = [
    (i % 4, ("read", "write", "atomic")[i % 3], BASE + 4104 * (i * 7 % 50), 8, 900 + 10 * i)
    for i in range(120)
]


def table(rows=ROWS, header="gpu,op,address,bytes,cycle", row="{},{},{:#x},{},{}"):
    return "".join(f"{line}\n" for line in [header, *(row.format(*each) for each in rows)])


def kernel(instructions, blocks=4, version=5, lineinfo=0):
    """Each block has one warp, which runs `instructions(address)` on a page of its own."""
    lines = [
        "-kernel name = test",
        f"-grid dim = ({blocks},1,1)",
        "-block dim = (32,1,1)",
        f"-shmem base_addr = {SHARED:#x}",
        "-local mem base_addr = 0x7fb137000000",
        f"-accelsim tracer version = {version}",
        f"-enable lineinfo = {lineinfo}",
    ]
    for block in range(blocks):
        body = instructions(BASE + 4096 * (block + 2))
        before = (f"{block} 0 0 0 " if version < 3 else "") + ("17 " if lineinfo else "")
        lines += ["#BEGIN_TB", f"thread block = {block},0,0", "warp = 0", f"insts = {len(body)}"]
        lines += [f"{before}00a0 {each}" for each in body] + ["#END_TB"]
    return "\n".join(lines) + "\n"


def strided(address):
    return [
        "ffffffff 1 R1 MOV 0 0 0",
        f"000000f0 1 R4 LDG.E.64 1 R4 8 1 {address + 512:#x} -128 0",
        f"ffffffff 0 STG.E 2 R6 R9 4 1 {address:#x} 4 0",
    ]


def claiming_4_gib(xz):
    """With the largest dictionary that the first block's header can name."""
    header = xz[12:16] + bytes([40]) + xz[17:20]
    return xz[:12] + header + zlib.crc32(header).to_bytes(4, "little") + xz[24:]


def essence(result):
    return result["digest"], result["cycles"], result["trunk"], result["trace"]


class Traces(WeftTest):
    def replay(self, content, name="trace", flags=""):
        (self.folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return self.result(f"{RUN} {name} {flags}")

    def assert_unreadable(self, content, cause):
        (self.folder / "bad").write_bytes(content.encode() if isinstance(content, str) else content)
        self.assert_refused(f"{RUN} bad", cause)

    def test_a_spreadsheets_csv_gives_what_a_clean_one_does(self):
        clean = self.replay(table())
        self.assertEqual(clean["trace"]["accesses"], 120)
        self.assertEqual(clean["trace"]["bytes"], 960)
        remote = [row for row in ROWS if row[2] // 4096 % 4 != row[0]]
        self.assertEqual(clean["trace"]["remote_bytes"], 8 * len(remote))
        semicolons = "My trace;;;;\n\n" + table().upper().replace(",", ";") + ";;;;\n"
        for saved in (
            semicolons.replace("\n", "\r\n").encode("utf-8-sig"),
            table(row="{},{},{},{}.0,{}").replace(",", "\t").encode("utf-16"),
            table(
                header='note,"Cycle",bytes,address,op,gpu',
                row='"a, ""b""\nc","{4:,}",{3},"{2}", {1} ,{0}',
            ),
            table(row="{:.0E},{},{},{:.1E},{:.3E}").replace("E+03", "D+03"),
            lzma.compress(table().encode()),
            f"\ufeff{table(ROWS[:50])}\ufeff{table(ROWS[50:])}",
        ):
            self.assertEqual(essence(self.replay(saved)), essence(clean))

    def test_a_bad_csv_is_refused_with_its_line(self):
        header = "gpu,op,address,bytes\n"
        for content, cause in (
            ("", "bad:1: the file is empty"),
            (header, "bad:1: the trace is empty"),
            ("%%MatrixMarket matrix\n1 1 1\n", "bad:1: this is neither"),
            ("title\ngpu,op,address\n", "bad:2: the header lacks the column bytes"),
            (header + "0,read,64,4\n0,read,0x4", "bad:3: the row is truncated"),
            (header + "0,read,1.4E+14,4\n", "bad:2: address is '1.4E+14', so a spreadsheet"),
            (header + "0,read,1,024,4\n", "bad:2: the row has 5 cells"),
            (header + '0,read,"4,096.000",4\n', "bad:2: address is '4,096.000', not a whole"),
            (header + "0,read,64,12.500\n", "bad:2: bytes is '12.500', which may mean"),
            (header + "0,read,64,4\ngpu,address,op,bytes\n", "bad:3: this header differs"),
            (table(ROWS[:1]) + "gpu,op,address,cycle,bytes\n", "first in the column bytes"),
            (table([*ROWS, (0, "read", 0, 4, 10**15)]), "but limits.simulated_time allows"),
            (header + '"\n' + '","\n' * 300_000 + '"', "bad:2: a quote is never closed"),
            (header + "#N/A,read,64,4\n", "bad:2: gpu is '#N/A'"),
            (header + "0,jump,64,4\n", "bad:2: op is 'jump'"),
            (header + "0,read,64,0\n", "bad:2: bytes is '0'"),
            (header + "0,read,64,4\n4,read,64,4\n", "bad:3: GPU 4 is not among"),
        ):
            self.assert_unreadable(content, cause)

    def test_a_column_that_is_nearly_known_gets_a_warning(self):
        (self.folder / "t").write_text(table(header="gpu,op,address,bytes,Cycles"))
        self.assertIn("t:1: the column 'Cycles' is ignored", self.weft(f"{RUN} t").stderr)

    def test_every_spelling_of_an_accel_sim_kernel_gives_one_result(self):
        def spelled(addresses):
            return lambda at: [f"000000f0 1 R4 LDG.E.64 1 R4 8 {addresses(at)}", strided(at)[2]]

        def with_on_chip(address):
            return [
                f"ffffffff 1 R2 LDS 1 R2 4 1 {address:#x} 4",
                f"ffffffff 1 R2 LD.E 1 R2 4 1 {SHARED:#x} 4",
                "00000000 1 R2 LDG.E 1 R2 4 1 0x0 0",
                *strided(address),
            ]

        plain = self.replay(kernel(strided))
        self.assertEqual(plain["trace"]["accesses"], 8)
        self.assertEqual(plain["trace"]["trunk_bytes"], 4 * (4 * 8 + 32 * 4))
        self.assertEqual(plain["gpu"]["l1"]["misses"], 4 * 4)
        for text in (
            kernel(spelled(lambda at: "0 " + " ".join(hex(at + 512 - 128 * i) for i in range(4)))),
            kernel(spelled(lambda at: f"2 {at + 512:#x} -128 -128 -128 7")),
            kernel(with_on_chip),
            kernel(strided, version=2),
            kernel(strided, lineinfo=1),
        ):
            self.assertEqual(essence(self.replay(text)), essence(plain))

        (self.folder / "app").mkdir()
        (self.folder / "app/kernel-1.traceg.xz").write_bytes(
            lzma.compress(kernel(strided).encode())
        )
        listed = "MemcpyHtoD,0x1000,64\nkernel-1.traceg.xz\nkernel-1.traceg\n"
        twice = self.replay(listed, "app/kernelslist.g")
        self.assertEqual(twice["gpu"]["l1"]["misses"], 2 * 4 * 4)
        self.assertEqual(essence(self.result(f"{RUN} app")), essence(twice))

    def test_a_kernel_that_is_cut_short_is_refused_with_its_line(self):
        whole = kernel(strided)
        lines = whole.splitlines(keepends=True)
        for content, cause in (
            ("".join(lines[:7]), "bad:7: the trace is truncated"),
            ("".join(lines[:13]), "bad:13: the trace is truncated: it ends inside"),
            ("".join(lines[:15]), "bad:15: the trace is truncated: it ends after 1 of"),
            ("".join(lines[:13] + lines[14:]), "bad:14: the warp is cut short"),
            (whole[: whole.index(" -128")], "bad:13: the instruction is truncated"),
            (lzma.compress(whole.encode())[:-4], "bad:39: the xz data is truncated"),
            (claiming_4_gib(lzma.compress(whole.encode())), "MiB to unpack, and the limit is 256"),
            (whole.replace("(4,1,1)", f"({2**22},{2**21},{2**21})"), "bad:2: expected a y and a z"),
            (kernel(lambda _: [f"1 0 STG.E 0 4 0 {2**64 - 2:#x}"]), "reaches the last address"),
            ("kernel-9.traceg\n", "bad:1: there is no file 'kernel-9.traceg'"),
        ):
            self.assert_unreadable(content, cause)

    def test_placement_decides_what_is_remote(self):
        (self.folder / "k").write_text(kernel(strided, blocks=8))
        remote = self.result(f"{RUN} k -- --blocks round-robin")["trace"]
        self.assertEqual(remote["trunk_bytes"], remote["bytes"])
        self.assertEqual(self.result(f"{RUN} k")["trace"]["remote_bytes"], remote["bytes"] * 6 // 8)
        self.assertEqual(self.weft(f"{RUN} k").stderr, "")
        local = self.weft(f"{RUN} k -- --placement first-touch")
        self.assertIn("warning: with --placement first-touch the trace has no remote", local.stderr)
        self.assert_refused(f"{RUN} k -- --placement owner", "needs a CSV with the column owner")
        self.assert_refused("run trace --on systemc", "trace needs --input")

    def test_rows_wait_for_their_cycle_unless_told_not_to(self):
        late = table([(0, "read", 8192, 4, 10**12), (0, "read", 8256, 4, 10**12 + 50_000)])
        self.assertAlmostEqual(self.replay(late)["cycles"], 50_500, delta=500)
        self.assertLess(self.replay(late, flags="-- --pace free")["cycles"], 5000)
        blank = self.replay(table(row="{},{},{},{},"))
        self.assertEqual(essence(blank), essence(self.replay(table(), flags="-- --pace free")))

    def test_the_digest_is_the_same_for_every_craft_and_on_the_rtl(self):
        digest = self.replay(table())["digest"]
        rows = self.result("compare trace --on systemc --input trace")["rows"]
        self.assertEqual({row["digest"] for row in rows}, {digest})
        self.assertEqual(self.result("run trace --input trace")["digest"], digest)
        self.assertNotEqual(self.replay(table(ROWS[1:]))["digest"], digest)

    def test_a_recording_replays_with_its_runs_trunk_traffic(self):
        self.replay(kernel(strided))
        for run in (
            "spmv --size tiny",
            "all-reduce --size tiny --set transport=ibgda",
            "uniform --size tiny",
            "trace --input trace",
        ):
            with self.subTest(run):
                first = self.result(f"run {run} --on systemc --record run.csv")
                again = self.result(f"{RUN} run.csv")
                ratio = again["trunk"]["useful_bytes"] / first["trunk"]["useful_bytes"]
                self.assertAlmostEqual(ratio, 1, delta=0.02)
                with (self.folder / "run.csv").open() as file:
                    rows = [row for row in csv.DictReader(file) if row["owner"] != row["gpu"]]
                remote = sum(int(row["bytes"]) for row in rows)
                self.assertEqual(again["trace"]["remote_bytes"], remote)

    def test_a_recording_is_whole_or_absent(self):
        (self.folder / "run.csv").write_text("earlier")
        self.weft("run gups --on systemc --size tiny --record run.csv -- --skip-barrier 1", 1)
        self.assert_refused("run gups --on flow --record run.csv", "use --on rtl or systemc")
        self.assert_refused("run gups --record no/run.csv", "--record: cannot write no/run.csv")
        self.assert_refused("run gups --on systemc --record r.csv.xz", "writes plain text")
        self.assert_refused(f"{RUN} run.csv --record run.csv", "both name run.csv")
        self.assertEqual((self.folder / "run.csv").read_text(), "earlier")
        self.assertEqual([file.name for file in self.folder.iterdir()], ["run.csv"])


VECTORADD = Path(os.environ.get("WEFT_DATA", "")).absolute() / "vectoradd"


@unittest.skipUnless(VECTORADD.exists(), "$WEFT_DATA has no vectoradd/, a real Accel-Sim trace")
class RealTrace(WeftTest):
    def test_vectoradd_moves_its_three_arrays(self):
        trace = self.result(f"{RUN} {VECTORADD}")["trace"]
        self.assertEqual(trace["accesses"], 3126 + 1563)
        self.assertEqual(trace["bytes"], 3 * 200_000)
        self.assertAlmostEqual(trace["trunk_bytes"] / trace["bytes"], 0.5, delta=0.03)
