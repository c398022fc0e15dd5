"""The paper's workloads beside spmv and gups, and the graphs that they read."""

import random
import subprocess

from harness import ROOT, WEFT, WeftTest

WORKLOADS = (
    *("pagerank", "mis", "syr2k", "im2col", "black-scholes", "transpose", "mm2", "reduce"),
    *("atax", "mvt", "lenet", "vgg16", "resnet18"),
)


def assert_same_digests(test, *others):
    """Each run is also verified."""
    for workload in WORKLOADS:
        line = f"run {workload} --size tiny --seed 5 --on"
        digest = test.result(f"{line} systemc")["digest"]
        for flags in others:
            with test.subTest(f"{line} {flags}"):
                test.assertEqual(test.result(f"{line} {flags}")["digest"], digest)


class PaperInSimulation(WeftTest):
    def test_one_digest_for_any_machine_and_launch_shape(self):
        assert_same_digests(
            self,
            "systemc -n 3 --craft none -- --blocks 2 --threads 37",
            "flow -n 1 -- --blocks 1 --threads 1",
            "flow --set clusters=4 -n 7 -- --threads 512",
        )


class PaperOnCpu(WeftTest):
    needs = "cpu"

    def test_digests_equal_those_on_systemc(self):
        assert_same_digests(self, "cpu -n 3")


class PaperOnGpu(WeftTest):
    needs = "gpu"

    def test_digests_equal_those_on_systemc(self):
        assert_same_digests(self, "gpu", "gpu -n 1 -- --blocks 3 --threads 512")


class Graphs(WeftTest):
    def setUp(self):
        super().setUp()
        generator = random.Random(2)
        ids = generator.sample(range(10**12), 40)
        # The last ten have no edge of their own, and the first has one to itself.
        self.edges = {(generator.choice(ids[:30]), generator.choice(ids)) for _ in range(120)}
        self.edges.add((ids[0], ids[0]))
        self.ids = sorted({vertex for edge in self.edges for vertex in edge})
        rows = ["Source;Target", *(f"{a};{b}" for a, b in self.edges)]
        (self.folder / "g.csv").write_text("\r\n".join(rows), encoding="utf-8-sig")

    def answer(self, workload, flags=""):
        self.result(f"run {workload} --on systemc -n 3 --input g.csv --output out.txt{flags}")
        values = map(float, (self.folder / "out.txt").read_text().split())
        return dict(zip(self.ids, values, strict=True))

    def test_pagerank_finds_where_a_random_surfer_stays(self):
        rank = self.answer("pagerank", " -- --iterations 100")
        after = dict.fromkeys(self.ids, 0.15 / len(self.ids))
        for vertex in self.ids:
            targets = [b for a, b in self.edges if a == vertex] or self.ids
            for target in targets:
                after[target] += 0.85 * rank[vertex] / len(targets)
        for vertex in self.ids:
            self.assertAlmostEqual(after[vertex], rank[vertex], places=9)

    def test_mis_is_independent_and_maximal(self):
        chosen = {vertex for vertex, value in self.answer("mis").items() if value == 1}
        links = {pair for a, b in self.edges if a != b for pair in ((a, b), (b, a))}
        self.assertEqual({b for a, b in links if a in chosen}, set(self.ids) - chosen)

    def test_spmv_takes_an_edge_list_as_its_matrix(self):
        x = {vertex: 1 + j % 7 for j, vertex in enumerate(self.ids)}
        y = {vertex: sum(x[b] for a, b in self.edges if a == vertex) for vertex in self.ids}
        self.assertEqual(self.answer("spmv"), y)

    def test_a_matrix_is_a_graph_only_if_it_is_square(self):
        banner = "%%MatrixMarket matrix coordinate pattern general\n"
        (self.folder / "empty.txt").write_text(banner + "2 2 0\n")
        (self.folder / "wide.txt").write_text(banner + "2 3 0\n")
        self.assertEqual(self.result("run mis --on systemc --input empty.txt")["set_size"], 2)
        self.assert_refused("run pagerank --on systemc --input wide.txt", "this one is 2 by 3")


class StudyScript(WeftTest):
    def test_tables_hold_the_runs_that_they_name(self):
        tables = ["paper", "character", "refetches", "fill", "pooling-latency"]
        command = [ROOT / "scripts/study", self.folder, "--size", "tiny", "--weft", WEFT]
        subprocess.run([*command, "--only", *tables], check=True, capture_output=True)
        gups = self.result("run gups --on systemc --size tiny --craft none")
        character = (self.folder / "character.md").read_text()
        self.assertIn(f"| `gups` | {gups['cycles']:,} |", character)
        self.assertEqual(character.count("\n| `"), 15)

        page = (ROOT / "docs/study.md").read_text()
        for name in tables:
            header = (self.folder / f"{name}.md").read_text().splitlines()[0]
            self.assertIn(f"<!-- generated: {name} -->\n{header}\n", page)
