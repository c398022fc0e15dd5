"""Jobs with one process for each PE."""

import contextlib
import os
import signal
import subprocess
import time
from pathlib import Path

from harness import WEFT, WeftTest

MPIRUN = ("mpirun", "--oversubscribe", "--bind-to", "none", "-n", "3", WEFT)
ON_THIS_HOST = {
    **os.environ,
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_plm": "isolated",
    "OMPI_MCA_oob_tcp_if_include": "lo",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,vader",
}


def children(pid):
    found = []
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with contextlib.suppress(OSError):
            if stat.read_text().rpartition(")")[2].split()[1] == str(pid):
                found.append(int(stat.parent.name))
    return found


class Processes(WeftTest):
    needs = "cpu"

    def test_one_process_prints(self):
        done = self.weft("run gups --on cpu --size tiny")
        self.assertEqual(done.stdout.count("digest"), 1)
        self.assertEqual(done.stderr, "")

    def test_a_skipped_barrier_gives_one_report_and_no_file(self):
        flags = "--on cpu --size tiny --set limits.wait=2s --json out.json"
        done = self.weft(f"run gups {flags} -- --skip-barrier 2", status=1)
        self.assertEqual(done.stderr.count("weft: "), 1, done.stderr)
        self.assertNotIn("mpirun", done.stderr)
        self.assertRegex(done.stderr, r"PEs? 0.* waits? .*barrier")
        self.assertEqual(list(self.folder.iterdir()), [])

    def start_long_job(self):
        """Returns weft's process, and the ids of its PEs once they all exist."""
        command = [WEFT, "run", "gups", "--on", "cpu", "--size", "large"]
        job = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
        self.addCleanup(job.kill)
        while len(pes := [pe for mpirun in children(job.pid) for pe in children(mpirun)]) < 4:
            self.assertIsNone(job.poll())
            time.sleep(0.01)
        return job, pes

    def test_no_pe_outlives_a_terminated_weft(self):
        job, pes = self.start_long_job()
        job.terminate()
        job.communicate(timeout=60)
        self.assertEqual(job.returncode, -signal.SIGTERM)
        # mpirun does not wait for a PE that it has had to kill.
        deadline = time.monotonic() + 5
        for pe in pes:
            with contextlib.suppress(OSError):
                while Path(f"/proc/{pe}/cmdline").read_text():
                    self.assertLess(time.monotonic(), deadline)
                    time.sleep(0.01)

    def test_a_killed_pe_fails_the_run(self):
        job, pes = self.start_long_job()
        os.kill(pes[1], signal.SIGKILL)
        self.assertIn(b"weft: ", job.communicate(timeout=60)[1])
        self.assertEqual(job.returncode, 1)

    def test_a_pe_that_is_killed_at_work_is_named(self):
        job, pes = self.start_long_job()
        # The two boards, and then the heaps.
        while any(Path(f"/proc/{pe}/maps").read_text().count("memfd:weft") < 3 for pe in pes):
            self.assertIsNone(job.poll())
            time.sleep(0.001)
        os.kill(pes[1], signal.SIGKILL)
        self.assertRegex(
            job.communicate(timeout=60)[1].decode(), rf"PE \d died \(process {pes[1]} "
        )
        self.assertEqual(job.returncode, 1)

    def test_the_environments_settings_apply(self):
        line = "run gups --on cpu --size small"
        self.assert_refused(line, "heap", env={**os.environ, "WEFT_HEAP": "1 MiB"})
        self.assert_refused(line, "WEFT_WAIT", env={**os.environ, "WEFT_WAIT": "soon"})

    def test_a_refusal_inside_the_job_keeps_its_status(self):
        self.assert_refused("run gups --on cpu -- --fast", "--fast")

    def test_the_users_launcher_sets_the_pes(self):
        line = "run all-reduce --on cpu --size tiny"
        launched = self.result(line, program=MPIRUN, env=ON_THIS_HOST)
        self.assertEqual(launched["pes"], 3)
        self.assertEqual(launched["digest"], self.result(f"{line} -n 3")["digest"])
        done = self.weft(f"{line} -n 2", status=2, program=MPIRUN, env=ON_THIS_HOST)
        self.assertIn("the launcher started 3", done.stderr)

    def test_junk_in_a_launchers_variables_is_refused(self):
        for rank, size, cause in [
            ("one", "2", "PMI_RANK is 'one', but must be a whole number from 0 to 1"),
            ("2", "2", "PMI_RANK is '2'"),
            ("-1", "2", "PMI_RANK is '-1'"),
            ("0", "0", "PMI_SIZE is '0'"),
            ("0", "2x", "PMI_SIZE is '2x'"),
            ("0", "4294967297", "PMI_SIZE is '4294967297'"),
        ]:
            env = {**os.environ, "PMI_RANK": rank, "PMI_SIZE": size}
            self.assert_refused("run gups --on cpu --size tiny", cause, env=env)

    def test_what_processes_cannot_do_is_refused_before_they_start(self):
        self.assert_refused("run uniform --on cpu", "use --on rtl")
        self.assert_refused("compare gups --on cpu", "not one of rtl, systemc")
        self.assert_refused("run gups --on cpu -n 1000", "lower -n")
        matrix = "%%MatrixMarket matrix coordinate real general\n1 1 0\n"
        self.assert_refused("run spmv --on cpu --input /dev/stdin", "ordinary file", input=matrix)
        no_path = {"PATH": str(self.folder)}
        self.assert_refused("run gups --on cpu", "no mpirun", status=3, env=no_path)
