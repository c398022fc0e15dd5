"""Whatever becomes of one PE, the others end and say why."""

import os
import shutil
import signal
from pathlib import Path

from jobs import PARTS, JobTest, each, is_running


class Cases:
    """For any board and back end. Waits keep their ten minutes, so no time-out ends these."""

    def kill_one(self, scenario, victim, how, pattern):
        job = self.by_id(3, scenario, victim)
        os.kill(self.await_ready(job, 3)[victim], how)
        self.assertEqual(job.pop(victim).wait(), -how)
        self.assert_fails(job, 1, pattern)

    def test_hosts_that_wait_throw_when_a_pe_is_killed(self):
        self.kill_one("wait", 1, signal.SIGKILL, r"caught: PE 1 died \(process \d+ on ")

    def test_a_pe_that_is_killed_in_a_collective_is_named(self):
        self.kill_one("reduce", 2, signal.SIGKILL, r"caught: PE 2 died \(process \d+ on ")

    def test_hosts_that_never_call_again_are_ended(self):
        self.kill_one("busy", 0, signal.SIGKILL, r"(?m)^weft: PE 0 died")

    def test_a_terminated_pe_says_so(self):
        self.kill_one("wait", 2, signal.SIGTERM, "caught: PE 2 was ended by SIGTERM")

    def test_an_exit_without_finalize_is_a_failure(self):
        job = self.by_id(3, "desert")
        self.assertEqual(job.pop(1).wait(), 0)
        self.assert_fails(job, 1, r"PE 1 exited without finalize\(\)")

    def test_exit_job_ends_all_with_its_status(self):
        for process in self.by_id(3, "exit", 42):
            self.assertEqual(process.wait(), 42, process.err)
            self.assertNotRegex(process.err, "caught|died")

    def test_a_kernels_fault_is_seen_though_its_host_is_busy(self):
        self.assert_fails(self.by_id(2, "fault"), 1, "PE 1 .*names PE 2, but the PEs are 0 to 1")


class OneHost(Cases, JobTest):
    def test_a_wait_is_bounded_and_says_who_is_missing(self):
        job = self.by_id(2, "miss", WEFT_WAIT="2s")
        self.assert_fails(job, 1, r"lasted 2 s.*\n.*PE 0 waits .*barrier.*\n.*PE 1 is busy")

    def test_under_mpirun_the_dead_pe_is_named_and_nothing_is_left(self):
        job = self.mpirun(3, "busy")
        pids = self.await_ready([job], 3)
        for pid in pids:
            self.assertNotIn("/dev/shm", Path(f"/proc/{pid}/maps").read_text())
        os.kill(pids[1], signal.SIGKILL)
        self.assertNotEqual(job.wait(), 0)
        self.assertIn(f"weft: PE 1 died (process {pids[1]}", job.err)
        self.await_that(lambda: not any(map(is_running, pids)))

    def test_mpirun_returns_the_status_of_exit_job(self):
        for status in (0, 42):
            job = self.mpirun(3, "exit", status)
            self.assertEqual(job.wait(), status, job.err)

    def test_an_mpi_that_weft_started_ends_with_the_job(self):
        for words, status in ((["exit", 0], 0), (["desert"], 1)):
            job = self.mpirun(3, *words, WEFT_BOOTSTRAP="mpi")
            self.assertEqual(job.wait(), status, job.err)

    def test_hosts_without_a_network_say_why_and_refuse_each_other(self):
        pes = [self.alone("--id", "id", pe, 2, "ring", WEFT_HOST=f"h{pe}") for pe in range(2)]
        self.assert_fails(pes, 1, "outside its clique, and there is no network path")
        self.assertRegex(pes[0].err, "cannot use a CPU proxy over MPI: .*not started by an MPI")


class SeveralHosts(Cases, JobTest):
    def setUp(self):
        super().setUp()
        shutil.copy(PARTS / "hosts-backend.so", self.install() / "weft/weft-backend-cpu.so")

    def settings_of(self, pe):
        return {"WEFT_HOST": ("ash", "birch", "ash", "cedar", "birch")[pe]}

    def test_the_pes_of_a_host_share_memory_and_all_can_meet(self):
        places = [
            "PE 0 of 5: host 0, local rank 0, shares with x.x..",
            "PE 1 of 5: host 1, local rank 0, shares with .x..x",
            "PE 2 of 5: host 0, local rank 1, shares with x.x..",
            "PE 3 of 5: host 2, local rank 0, shares with ...x.",
            "PE 4 of 5: host 1, local rank 1, shares with .x..x",
        ]
        self.assert_prints(self.by_id(5, "gather"), places + each(5, "gathered"))

    def test_a_stopped_pe_is_named_when_a_wait_ends(self):
        job = self.by_id(3, "hold", WEFT_WAIT="3s")
        os.kill(self.await_ready(job, 3)[1], signal.SIGSTOP)
        self.assert_fails([job[0], job[2]], 1, "PE 1 does not answer")


class OnGpu(Cases, JobTest):
    on_gpu = True
