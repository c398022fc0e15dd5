"""The report, the counts behind it, and users' text in it and in CSV."""

import re
import shlex
from html.parser import HTMLParser

from harness import WeftTest
from test_input import MATRIX
from test_sweep import FEW, TINY, rows_of


def read_page(path):
    """Its tags, its attributes, and the text of each section."""
    tags, attributes, texts = set(), [], {"": ""}

    def start(tag, given):
        tags.add(tag)
        attributes.extend(given)
        if tag == "section":
            texts[dict(given)["id"]] = ""

    def text(data):
        texts[next(reversed(texts))] += data

    parser = HTMLParser()
    parser.handle_starttag, parser.handle_data = start, text
    parser.feed(path.read_text())
    return tags, attributes, texts


class TrunkCounts(WeftTest):
    needs = "systemc"

    def test_packets_at_delivery_add_up_to_the_switches_own_counters(self):
        line = f"compare uniform {TINY} --set clusters=3 --craft all -- --requests 6000"
        for row in (rows := self.result(line)["rows"]):
            trunk, timeline = row["trunk"], dict(row["timeline"])
            interval = timeline.pop("interval_cycles")
            self.assertEqual(len(timeline), 6)
            for key, total in (("packets", "packets"), ("bytes", "useful_bytes")):
                self.assertEqual(sum(each[key] for each in trunk["types"].values()), trunk[total])
            useful = [each["useful_bytes"] for each in timeline.values()]
            self.assertEqual(sum(map(sum, useful)), trunk["useful_bytes"])
            self.assertEqual({len(each) for each in useful}, {row["cycles"] // interval + 1})
            self.assertEqual(sum(each["count"] for each in row["latency_cycles"].values()), 12000)
            for each in row["latency_cycles"].values():
                keys = ("min", "p10", "p25", "p50", "p75", "p90", "p99", "p999", "max")
                self.assertEqual([each[key] for key in keys], sorted(each[key] for key in keys))
                self.assertTrue(0 < each["min"] <= each["mean"] <= each["max"])
        trunk, timeline = rows[0]["trunk"], rows[0]["timeline"]
        padding = sum(sum(timeline[key]["padding_bytes"]) for key in timeline if "_to_" in key)
        self.assertEqual(padding, 16 * trunk["flits"] - trunk["useful_bytes"])

    def test_one_way_reads_fill_one_direction(self):
        result = self.result(f"run read-one-way {TINY} --craft none {FEW}")
        there, back = (sum(result["timeline"][key]["useful_bytes"]) for key in ("0_to_1", "1_to_0"))
        self.assertEqual((there, back), (12 * 2000, 68 * 2000))
        trunk = result["trunk"]
        self.assertEqual((trunk["payload_bytes"], trunk["padded_packets"]), (64 * 2000, 2 * 2000))

    def test_a_sector_leaves_its_gpu_as_a_sector(self):
        rows = "".join(f"0,read,{8192 + 64 * line},4\n" for line in range(64))
        (self.folder / "t").write_text(f"gpu,op,address,bytes\n{rows}")
        line = "run trace --on systemc --input t --craft trim --set gpu.fill="
        whole, sector = (self.result(line + fill) for fill in ("line", "sector"))
        saved = whole["busiest_local_link_flits"] - sector["busiest_local_link_flits"]
        self.assertEqual(saved, 64 * (5 - 2))

    def test_each_limit_is_found_where_it_was_put(self):
        slow = "--set local.bandwidth=8GB/s --set trunk.bandwidth=8GB/s --set gpus_per_cluster=1"
        for line, limit in (
            (f"read-lines {FEW}", "trunk bandwidth"),
            (f"uniform {slow} --set clusters=4 {FEW}", "local links"),
            ("gups --set gpu.walkers=1 --set gpu.l2.latency_cycles=2000", "page walkers"),
            (
                "read-lines --set trunk.latency_cycles=200 -- --outstanding 2 --requests 200",
                "latency",
            ),
            ("uniform -- --interval 10000 --requests 100", "not the fabric"),
        ):
            found = self.result(f"run {TINY} --craft none {line}")["limit"]
            self.assertEqual(found["binds"], limit, found)


class Report(WeftTest):
    needs = "systemc"

    def test_it_has_the_results_and_needs_no_other_file(self):
        result = self.result(f"compare gups spmv {TINY} --craft all --seed 9 --report r.html")
        tags, attributes, texts = read_page(self.folder / "r.html")
        self.assertFalse(tags & {"script", "link", "img", "iframe", "object"})
        self.assertEqual({value[0] for name, value in attributes if name in ("href", "src")}, {"#"})
        self.assertNotRegex((self.folder / "r.html").read_text(), r"url\(|@import|\b(nan|inf)\b")
        for words in ("modelled in SystemC", "Seed 9", result["commit"], "4 of 4 rows"):
            self.assertIn(words, texts[""])
        shown = re.findall(r"(\d+\.\d\d)×", texts["speedup"])[:3]
        speedups = [each["speedup"] for each in (*result["rows"][1::2], result["means"][1])]
        self.assertEqual(shown, [f"{speedup:.2f}" for speedup in speedups])
        row = result["rows"][0]
        self.assertIn(f"gups: {row['limit']['binds']}", texts["limit"])
        self.assertIn("trimmed_response", texts["bytes"])
        self.assertIn(
            "{p50:,} / {p99:,}".format(**row["latency_cycles"]["read_request"]), texts["latency"]
        )
        self.assertIn("cluster 1 to 0", texts["timeline"])

    def test_a_single_run_with_no_traffic(self):
        self.weft(f"run gups {TINY} -n 1 --report r.html")
        _, _, texts = read_page(self.folder / "r.html")
        self.assertNotIn("speedup", texts)
        self.assertIn("gups: not the fabric", texts["limit"])
        self.assertNotRegex((self.folder / "r.html").read_text(), r"\b(nan|inf)\b")
        self.assert_refused("run gups --on flow --report r.html", "use --on rtl or systemc")

    def test_a_packet_type_has_one_colour_and_any_file_name_gives_utf_8(self):
        colours = []
        for pattern in ("read-lines", "uniform"):
            self.weft(f"run {pattern} {TINY} --report caf\udce9.html {FEW}")
            page = (self.folder / "caf\udce9.html").read_text(encoding="utf-8")
            self.assertIn("caf\ufffd.html", page)
            colours.append(re.findall(r"class='([^']+)'></i>(read_re\w+)<", page))
        self.assertEqual((len(colours[0]), colours[0]), (2, colours[1]))

    def test_names_stay_text(self):
        name = "=1+1;\"a,b\"\n<img src=x onerror='y'>&amp;{}"
        system, value = "<script>.toml", "@SUM(1)<u>"
        (self.folder / name).write_text(MATRIX)
        (self.folder / system).write_text("gpu.walkers = 4\n")
        flags = ["--input", name, "--system", system, "--vary", f"dispatch.model={value}"]
        line = f"sweep spmv --on systemc {shlex.join(flags)} --report r.html"
        table = rows_of(self.weft(f"{line} --vary limits.simulated_time=1ns,1ms", status=1).stdout)
        cells = [(row["input"], row["system.dispatch.model"]) for row in table]
        self.assertEqual(cells, [(f"'{name}", f"'{value}")] * 4)
        tags, _, texts = read_page(self.folder / "r.html")
        self.assertFalse(tags & {"script", "img", "u"})
        self.assertIn(name, texts[""])
        self.assertIn(f"System {system}", texts[""])
        for section in ("failures", "speedup", "limit", "bytes", "latency", "timeline"):
            self.assertIn(value, texts[section])
