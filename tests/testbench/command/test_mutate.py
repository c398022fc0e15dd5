"""scripts/mutate."""

import json
import re
import shutil

from harness import ROOT, WEFT, WeftTest

MUTATE = (ROOT / "scripts/mutate", "--weft", WEFT)
LISTED = re.compile(r"^(\S+)  (\S+):\d+  (\S+)\n  - (.*)\n  \+ (.*)$", re.M)


class Mutate(WeftTest):
    def mutate(self, line, status=0):
        return self.weft(line, status, program=MUTATE)

    def test_a_seed_draws_from_every_file(self):
        listing = self.mutate("--list -n 40").stdout
        self.assertEqual(listing, self.mutate("--list -n 40").stdout)
        self.assertNotEqual(listing, self.mutate("--list -n 40 --seed 2").stdout)
        sources = {str(path.relative_to(ROOT / "rtl")) for path in ROOT.glob("rtl/**/*.sv")}
        listed = set((ROOT / "rtl/weft_switch.f").read_text().split())
        self.assertEqual({row[1] for row in LISTED.findall(listing)}, sources & listed)

    def test_every_explained_survivor_is_still_a_mutant(self):
        names = {row[0] for row in LISTED.findall(self.mutate("--list -n 100000").stdout)}
        text = (ROOT / "rtl/surviving-mutants.toml").read_text()
        self.assertLessEqual(set(re.findall(r"^(\w+-\w+) =", text, re.M)), names)

    def test_one_bug_is_caught_and_a_survivor_needs_a_reason(self):
        rtl = shutil.copytree(ROOT / "rtl", self.folder / "rtl")
        every = LISTED.findall(self.mutate("--list -n 100000").stdout)
        names = {(before, after): name for name, _, _, before, after in every}
        event = "assign peer_reset_o = up_o {} heard_hello;"
        always = names[event.format("&&"), event.format("||")]
        # A flood resets nothing, so it cannot tell that resets go uncounted.
        never = names["events[CountPeerResets] = events_t'(peer_reset_i);", "begin end"]
        line = f"--only {always} --only {never} --rtl rtl --json m.json"
        line += " --shape smallest --test flood --seeds 1"
        done = self.mutate(line, status=1)
        self.assertIn(f"survivors without an explanation: {never}", done.stderr)
        rows = json.loads((self.folder / "m.json").read_text())["mutants"]
        self.assertEqual([row["status"] for row in rows], ["caught", "survived"])

        with (rtl / "surviving-mutants.toml").open("a") as file:
            file.write(f'{never} = "Nothing is reset."\n')
        done = self.mutate(f"{line} --resume")
        self.assertIn("Nothing is reset.", done.stdout)
        self.assertEqual(done.stderr, "")
