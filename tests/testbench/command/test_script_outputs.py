"""The files that the scripts write."""

import json
import resource
import sys

from harness import ROOT, WEFT, WeftTest

# Stands in for `weft bench`, with a result file that is shorter than the script's.
STAND_IN = """\
#!/bin/sh
while [ "$1" != --json ]; do shift; done
row='"buffers":"symmetric","bytes":1024,"time_us":1,"chosen":"ring"'
echo '{"rows":[{"algo":"ring",'$row'},{"algo":"vendor",'$row'}]}' >"$2"
"""


def script(name):
    return (sys.executable, ROOT / "scripts" / name)


def allow_only_small_files():
    resource.setrlimit(resource.RLIMIT_FSIZE, (300, 300))


class ScriptOutputs(WeftTest):
    def benchmark(self, output, **options):
        weft = self.folder / "weft"
        weft.write_text(STAND_IN)
        weft.chmod(0o755)
        line = f"--weft weft --json {output}"
        return self.weft(line, program=script("benchmark-collectives"), **options)

    def test_a_path_that_cannot_be_written_fails_before_the_run(self):
        (self.folder / "file").touch()
        (self.folder / "link").symlink_to("missing/r.json")
        for name, flags in (
            ("benchmark-collectives", f"--weft {WEFT}"),
            ("benchmark-ring-kernels", ""),
            ("mutate", f"--weft {WEFT}"),
        ):
            for path in (".", "new/", "missing/r.json", "file/r.json", "link"):
                with self.subTest(name, path=path):
                    done = self.weft(f"{flags} --json {path}", status=2, program=script(name))
                    self.assertIn(f"cannot write {path}", done.stderr)
                    self.assertEqual(done.stdout, "")

    def test_a_write_that_fails_leaves_the_earlier_file(self):
        (self.folder / "r.json").write_text("earlier")
        done = self.benchmark("r.json", status=2, preexec_fn=allow_only_small_files)
        self.assertIn("cannot write r.json", done.stderr)
        self.assertEqual((self.folder / "r.json").read_text(), "earlier")
        self.assertEqual({path.name for path in self.folder.iterdir()}, {"r.json", "weft"})

    def test_a_link_and_a_pipe_are_written_through(self):
        (self.folder / "link").symlink_to("r.json")
        self.benchmark("link")
        self.assertEqual(len(json.loads((self.folder / "r.json").read_text())["rows"]), 3)
        self.assertIn('"weft_us": 1', self.benchmark("/dev/stdout").stdout)
