"""weft tune, and how auto uses a model."""

import os
import statistics

from harness import WEFT, WeftTest
from test_processes import MPIRUN, ON_THIS_HOST

# Ring on idle links and hier-ring on busy ones, whatever else holds.
BY_LOAD = """weft-dispatch-model 1
team 8 4 1 1e9
collective all_gather
algorithms ring hier-ring
gamma 100
least 0 0 0 1 0 0 0
most 0 0 0 1 1 0 0
biases 0.5 0
vector 0 0 0 1 0 0 0 -1 0
end
"""
# The vendor's wherever it can run, and otherwise the tree.
FOR_VENDOR = """weft-dispatch-model 1
team 2 2 0 100
collective all_reduce
algorithms direct tree vendor
gamma 1
least 0 0 0 0 0 0 0
most 0 0 0 0 0 0 0
biases 2 1 0
end
"""
MACHINE = "--on flow --system perlmutter --set gpu.launch_latency=1us"


class Tune(WeftTest):
    needs = "flow"

    def chosen(self, model, flags=""):
        (self.folder / "a.model").write_bytes(model.encode())
        line = f"all_gather {MACHINE} --pes 8 -e 1M -c 0 --set dispatch.model=a.model {flags}"
        return self.bench(line)["rows"][0]["chosen"]

    def test_auto_chooses_what_the_trained_model_was_judged_by(self):
        result = self.bench(f"{MACHINE} --pes 12 -e 32M --points 8", command="tune")
        unseen = [row for row in result["rows"] if row["held_out"]]
        losses = [row["time_us"][row["model"]] / min(row["time_us"].values()) - 1 for row in unseen]
        score = result["held_out"]["all"]
        self.assertEqual(score["points"], len(unseen))
        self.assertAlmostEqual(score["model"]["mean_loss"], statistics.mean(losses))
        self.assertLess(score["model"]["mean_loss"], score["rule"]["mean_loss"])
        self.assertGreater(max(row["load"] for row in unseen), 0.2)

        environment = os.environ | {"WEFT_DISPATCH_MODEL": "dispatch.model"}
        idle = [row for row in result["rows"] if row["pes"] == 12 and row["background"] == 0]
        for row in idle[::2]:
            line = "{collective} -b {bytes} -e {bytes} --buffers {buffers}".format(**row)
            (ran,) = self.bench(f"{line} {MACHINE} --pes 12 -c 0", env=environment)["rows"]
            self.assertEqual(ran["chosen"], row["model"])

    def test_the_observed_load_changes_the_choice(self):
        self.assertEqual(self.chosen(BY_LOAD), "ring")
        self.assertEqual(self.chosen(BY_LOAD, "--background 3"), "hier-ring")

    def test_a_team_of_an_unknown_kind_goes_by_the_rule(self):
        self.assertEqual(self.chosen(BY_LOAD.replace("team 8 4 1", "team 4 4 0")), "hier-recursive")

    def test_a_model_may_be_saved_on_windows_and_lie_beside_its_system_file(self):
        saved = "\ufeff\n" + BY_LOAD.replace("\n", " \r\n").replace("0.5", "+5.0D-01")
        self.assertEqual(self.chosen(saved), "ring")
        (self.folder / "site").mkdir()
        (self.folder / "site/b.model").write_text(BY_LOAD)
        (self.folder / "site/b.toml").write_text('network.nics = 2\ndispatch.model = "b.model"\n')
        result = self.bench("all_gather --on flow --system site/b.toml -e 1M")
        self.assertEqual(result["rows"][0]["chosen"], "ring")

    def test_the_presets_models_have_not_gone_stale(self):
        ratios = []
        for preset, pes in (
            ("netcrafter", 4),
            ("perlmutter", 28),
            ("frontier", 56),
            ("dgx-h100", 24),
            ("nvl72", 7),
        ):
            line = f"all_reduce --on flow --system {preset} --pes {pes} -c 0 --algo all"
            times = {}
            for row in self.bench(f"{line} -b 7K -e 200M -f 5")["rows"]:
                times.setdefault(row["bytes"], {})[row["algo"]] = row["time_us"]
            ratios += [each["auto"] / min(each.values()) for each in times.values()]
        self.assertLess(statistics.mean(ratios), 1.06, "run scripts/tune-presets")

    def test_bad_models(self):
        line = f"bench all_gather {MACHINE} -e 1K --set dispatch.model=a.model"
        self.assert_refused(line, "cannot read the dispatch model")
        for old, new, cause in (
            ("weft-dispatch-model 1", "svm_type c_svc", "a.model:1: this is no dispatch model"),
            ("model 1", "model 2", "only models of format 1"),
            ("end\n", "", "cut short"),
            ("team 8 4", "team 8 0", "a.model:2: a team has"),
            ("ring hier", "auto hier", "leave out auto"),
            ("ring hier-ring", "", "a.model:4: name at least one algorithm"),
            ("gamma", "gamma" + " 1" * 40_000, "a.model:5: the line is longer"),
            ("0.5", "0,5", "a.model:8: '0,5' is not a number"),
            ("0.5", "nan", "is not a number"),
            ("-1 0", "-1", "needs 9 numbers, but has 8"),
        ):
            (self.folder / "a.model").write_text(BY_LOAD.replace(old, new))
            self.assert_refused(line, cause)
        os.truncate(self.folder / "a.model", 2**26 + 1)
        self.assert_refused(line, "a dispatch model at most 67108864")
        self.assert_refused("tune --on flow --pes 1", "--pes 2 or more")
        self.assert_refused("tune --on flow --vendor", "not simulated")
        self.assert_refused("tune --on flow --output missing/a.model", "--output")


class TuneOnCpu(WeftTest):
    needs = "cpu"

    def test_it_measures_a_real_machine_and_its_vendor(self):
        result = self.bench("--on cpu --pes 3 -e 8K -n 1 -w 0 --points 2 --vendor", command="tune")
        self.assertEqual({row["pes"] for row in result["rows"]}, {2, 3})
        self.assertTrue(all(row["time_us"]["vendor"] > 0 for row in result["rows"]))
        self.bench("all_reduce --on cpu --pes 3 -e 8K -n 1 --set dispatch.model=dispatch.model")

    def test_auto_leaves_the_vendor_what_it_can_do(self):
        (self.folder / "a.model").write_text(FOR_VENDOR)
        line = "all_reduce --on cpu --pes 2 -e 1K -n 1 -o sum,avg --set dispatch.model=a.model"
        self.assertEqual([row["chosen"] for row in self.bench(line)["rows"]], ["vendor", "tree"])

    def test_pes_with_different_models_are_refused(self):
        (self.folder / "0.model").write_text(FOR_VENDOR)
        (self.folder / "1.model").write_text(FOR_VENDOR.replace("2 1 0", "0 1 2"))
        script = 'WEFT_DISPATCH_MODEL=$OMPI_COMM_WORLD_RANK.model exec "$@"'
        program = (*MPIRUN[:-2], "2", "sh", "-c", script, "sh", WEFT)
        done = self.weft("bench all_reduce --on cpu -e 1K", 2, program=program, env=ON_THIS_HOST)
        self.assertIn("PE 0 and PE 1 have different dispatch models", done.stderr)
