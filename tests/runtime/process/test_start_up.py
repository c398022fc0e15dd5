"""How the processes of a job find each other, and keep others out."""

import os
import socket
import struct
import subprocess
from pathlib import Path

from jobs import BUILD, PARTS, JobTest, each, ring

NOBODY = 65534


class Init(JobTest):
    def test_a_process_with_no_launcher_is_a_job_of_one(self):
        process = self.alone("ring")
        self.assert_prints([process], ring(1))
        self.assertEqual(process.err, "")

    def test_calls_nest_and_a_job_can_follow_another(self):
        lines = each(3, "shared") + each(3, "ended") + 2 * ring(3)
        self.assert_prints([self.mpirun(3, "nest")], lines)
        self.assert_prints([self.mpirun(3, "nest", WEFT_BOOTSTRAP="mpi")], lines)

    def test_one_finalize_too_many_is_refused(self):
        self.assert_fails([self.alone("finalize")], 2, "more often than init")

    def test_the_heap_is_a_gibibyte_unless_set_and_outlives_a_refusal(self):
        self.assert_prints([self.alone("allocate", 1000)], each(1, "fits") + ring(1))
        self.assert_prints([self.alone("allocate", 1025)], each(1, "too large") + ring(1))
        small = self.by_id(2, "allocate", 9, NVSHMEM_SYMMETRIC_SIZE="8m")
        self.assert_prints(small, each(2, "too large") + ring(2))

    def test_pes_whose_heaps_differ_are_refused(self):
        pes = [self.alone("--id", "id", pe, 2, "ring", WEFT_HEAP=f"{pe + 1}GiB") for pe in (0, 1)]
        self.assert_fails(pes, 2, "PE 0 has a heap of 1 GiB but PE 1 of 2 GiB")

    def test_a_bad_setting_is_named(self):
        self.assert_fails([self.alone("ring", WEFT_WAIT="soon")], 2, "WEFT_WAIT: 'soon'")

    def test_a_child_of_fork_is_no_pe(self):
        self.assert_prints(self.by_id(2, "fork"), ring(2))


class Launchers(JobTest):
    def torchrun(self, pe, size, *words, port=1, **settings):
        # Nothing uses the port: it only names the job.
        place = {"MASTER_ADDR": "localhost", "MASTER_PORT": port, "LOCAL_WORLD_SIZE": size}
        names = {"RANK": pe, "WORLD_SIZE": size, "TORCHELASTIC_RUN_ID": self.folder.name}
        return self.alone(*words, **{**place, **names, **settings})

    def srun(self, pe, size, nodes):
        step = {"SLURM_STEP_NUM_TASKS": size, "SLURM_STEP_NUM_NODES": nodes, "SLURM_STEP_ID": 0}
        return self.alone("ring", SLURM_PROCID=pe, SLURM_JOB_ID=self.folder.name, **step)

    def test_mpirun_by_each_plugin(self):
        for name in ("pmix", "mpi"):
            with self.subTest(name):
                if not (BUILD / f"lib/weft/weft-bootstrap-{name}.so").exists():
                    self.skipTest(f"{name} was not built")
                job = self.mpirun(3, "ring", WEFT_BOOTSTRAP=name, WEFT_VERBOSE=1)
                self.assert_prints([job], ring(3))
                self.assertEqual(job.err.count(f"start-up by {name}: 3 PEs on one host"), 1)

    def test_a_program_may_use_mpi_itself(self):
        self.program = PARTS / "mpi_program"
        if not self.program.exists():
            self.skipTest("there is no MPI")
        halves = each(3, "from 4 to 0") + each(2, "from 3 to 1")
        self.assert_prints([self.mpirun(5, "halves")], halves)
        self.assert_prints([self.mpirun(2, "before")], each(2, "from 0 to 1"))
        if (BUILD / "lib/weft/weft-bootstrap-pmix.so").exists():
            self.assert_prints([self.mpirun(2, "after")], each(2, "from 0 to 1"))

    def test_torchrun_on_one_host_needs_no_id(self):
        self.assert_prints([self.torchrun(pe, 3, "ring") for pe in (2, 1, 0)], ring(3))

    def test_torchrun_on_several_hosts_is_told_to_make_one(self):
        self.assert_fails([self.torchrun(0, 4, "ring", LOCAL_WORLD_SIZE=2)], 2, "make_unique_id")

    def test_plain_srun_works_on_one_node_and_is_refused_on_two(self):
        self.assert_prints([self.srun(pe, 2, nodes=1) for pe in range(2)], ring(2))
        self.assert_fails([self.srun(0, 2, nodes=2)], 2, "--mpi=pmix")

    def test_a_batch_script_is_no_launcher(self):
        self.assert_prints([self.alone("ring", SLURM_PROCID=0, SLURM_NTASKS=4)], ring(1))

    def test_a_launcher_that_leaves_each_process_alone_is_refused(self):
        process = self.alone("ring", PMI_SIZE=2, WEFT_BOOTSTRAP=PARTS / "own-plugin-1.0.so")
        self.assert_fails([process], 3, "started 2 processes.*leaves each alone")

    def test_two_jobs_on_one_host_do_not_meet(self):
        jobs = {n: [self.torchrun(pe, 2, "hold", n, port=n) for pe in range(2)] for n in (1, 2)}
        jobs |= {n: self.by_id(2, "hold", n) for n in (3, 4)}
        for job in jobs.values():
            self.await_ready(job, 2)
        for number, job in jobs.items():
            self.assert_prints(job, each(2, f"read {number}"))

    def become_another_user(self):
        if os.geteuid() != 0:
            self.skipTest("only root can start a process as another user")
        self.install()

    def test_another_user_cannot_join(self):
        self.become_another_user()
        first = self.torchrun(0, 2, "ring")
        self.assert_fails([self.torchrun(1, 2, "ring", user=NOBODY)], 1, "belongs to another user")
        self.assert_prints([first, self.torchrun(1, 2, "ring")], ring(2))

    def test_another_user_is_refused_even_with_the_id(self):
        self.become_another_user()
        pes = [self.alone("--id", "id", pe, 2, "ring", user=pe * NOBODY) for pe in range(2)]
        self.assert_fails(pes, 3, f"PE 1 as user {NOBODY}")

    def test_another_user_cannot_open_the_heap(self):
        self.become_another_user()
        job = self.by_id(2, "hold", 7)
        folders = [Path(f"/proc/{pid}/fd") for pid in self.await_ready(job, 2)]
        shared = [fd for f in folders for fd in f.iterdir() if "memfd:weft" in os.readlink(fd)]
        self.assertEqual(sum(fd.stat().st_size >= 2 << 30 for fd in shared), 2)
        for path in shared:
            for user, status in ((0, 0), (NOBODY, 1)):
                done = subprocess.run(["head", "-c1", path], user=user, capture_output=True)
                self.assertEqual(done.returncode, status, done.stderr)
        self.assert_prints(job, each(2, "read 7"))


class UniqueIds(JobTest):
    def pe(self, rank, size, file="id", **settings):
        return self.alone("--id", file, rank, size, "ring", **settings)

    def read_id(self):
        path = self.folder / "id"
        self.await_that(lambda: path.exists() and path.stat().st_size == 128)
        return bytearray(path.read_bytes())

    def test_processes_meet(self):
        self.assert_prints(self.by_id(1, "ring"), ring(1))
        self.assert_prints(self.by_id(5, "gather"), each(5, "gathered"))

    def test_a_job_on_one_host_listens_on_loopback(self):
        place = {"RANK": 0, "WORLD_SIZE": 1, "MASTER_PORT": 1, "LOCAL_WORLD_SIZE": 1}
        self.assert_prints([self.pe(0, 1, WEFT_INTERFACE="", **place)], ring(1))
        self.assertEqual(socket.inet_ntoa(self.read_id()[8:12]), "127.0.0.1")

    def test_callers_without_the_secret_are_dropped_and_the_job_goes_on(self):
        first = self.pe(0, 2)
        wrong = self.read_id()
        address = ("127.0.0.1", struct.unpack("!H", wrong[6:8])[0])
        wrong[32] ^= 1
        (self.folder / "wrong").write_bytes(wrong)
        with socket.create_connection(address), socket.create_connection(address) as talker:
            talker.sendall(b"GET / HTTP/1.0\r\n\r\n")
            self.assert_fails([self.pe(1, 2, "wrong")], 1, "of another job")
            self.assert_prints([first, self.pe(1, 2)], ring(2))

    def test_a_missing_pe_is_named(self):
        self.assert_fails([self.pe(0, 3, WEFT_WAIT="200ms")], 1, "PE 1, PE 2 did not reach PE 0")

    def test_pes_that_disagree_are_told(self):
        self.assert_fails([self.pe(0, 2), self.pe(1, 3)], 1, "PE 1 takes the job to have 3 PEs")
        twins = [self.pe(rank, 3, "other") for rank in (0, 1, 1)]
        self.assert_fails(twins, 1, "two processes claim to be PE 1")

    def test_bad_input_is_refused(self):
        (self.folder / "zeros").write_bytes(bytes(128))
        self.assert_fails([self.pe(1, 2, "zeros")], 1, "no unique id")
        self.assert_fails([self.pe(2, 2, "zeros")], 2, "rank 2 of 2")
        self.assert_fails([self.pe(1, 2**31 - 1, "zeros")], 2, "2147483647 PEs; the limit is 65536")
        huge = {"RANK": 0, "WORLD_SIZE": 65537, "LOCAL_WORLD_SIZE": 65537, "MASTER_PORT": 1}
        self.assert_fails([self.alone("ring", **huge)], 2, "the launcher gives 65537 PEs")
        self.assert_fails([self.pe(0, 2, WEFT_INTERFACE="=none")], 1, "'=none'.*this host has.*lo")
        self.assert_fails([self.alone("ring", NVSHMEM_BOOTSTRAP="UID")], 1, "gave no unique id")


class Plugins(JobTest):
    def test_a_users_own_is_loaded_by_path(self):
        process = self.alone("ring", WEFT_BOOTSTRAP=PARTS / "own-plugin-1.0.so")
        self.assert_prints([process], ["the plug-in was closed", *ring(1)])

    def test_a_newer_minor_or_another_major_is_refused(self):
        for version in ("1.1", "2.0"):
            process = self.alone("ring", WEFT_BOOTSTRAP=PARTS / f"own-plugin-{version}.so")
            self.assert_fails([process], 3, f"has version {version}, but .* has version 1.0")

    def test_what_is_no_plugin_is_refused(self):
        self.assert_fails([self.alone("ring", WEFT_BOOTSTRAP="pigeon")], 3, "no bootstrap.*pigeon")
        other = BUILD / "lib/libweft.so"
        self.assert_fails([self.alone("ring", WEFT_BOOTSTRAP=other)], 3, "weft_bootstrap_plugin")
