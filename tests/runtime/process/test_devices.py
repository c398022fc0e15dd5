"""When the runtime takes a device and lets go of it, as a stand-in for one sees it."""

import os
import shutil
import signal

from jobs import PARTS, JobTest


class Devices(JobTest):
    def setUp(self):
        super().setUp()
        shutil.copy(PARTS / "recording-backend.so", self.install() / "weft/weft-backend-cpu.so")

    def pair(self, first, second):
        pes = enumerate((first, second))
        return [self.alone("--id", "id", pe, 2, "stages", **settings) for pe, settings in pes]

    def assert_calls(self, processes, calls):
        for process in processes:
            process.wait()
            lines = [line.rpartition(": ")[2] for line in process.out.splitlines()]
            self.assertEqual(" ".join(line for line in lines if "ready" not in line), calls)

    def test_init_finishes_at_once_if_all_have_chosen_a_device(self):
        job = self.pair({"DEVICE": 1}, {"DEVICE": 1})
        self.assert_calls(job, "start refresh first refresh second refresh third detach")

    def test_otherwise_the_first_call_that_needs_one_does(self):
        job = self.pair({"DEVICE": 1}, {})
        self.assert_calls(job, "first second start refresh third detach")

    def test_a_device_that_fails_one_pe_gives_all_the_same_error(self):
        job = self.pair({"DEVICE": 1}, {"DEVICE": 1, "BROKEN": 1})
        self.assert_fails(job, 3, r"\Acaught: a GPU is broken\n\Z")

    def test_kernels_are_halted_before_a_process_ends(self):
        for how in (signal.SIGTERM, signal.SIGINT):
            job = self.by_id(2, "idle")
            os.kill(self.await_ready(job, 2)[0], how)
            self.assertEqual([process.wait() for process in job], [-how, 1])
            self.assert_calls(job, "halt")

    def test_kernels_are_halted_at_an_exit_without_finalize(self):
        self.assert_calls([self.alone("quit")], "halt")
