"""Programs that were built --for gpu."""

import os
import shutil
import subprocess

from building import ProgramTest, built
from harness import WEFT

TWO_GPUS = """
#include <stdio.h>
extern "C" int cudaGetDeviceCount(int* count) { *count = 2; return 0; }
extern "C" int cudaSetDevice(int device) { printf("%d\\n", device); return 0; }
"""
PICK_DEVICE = """
#include <stdlib.h>
extern "C" int cudaSetDevice(int device);
int main(int, char** words) { return cudaSetDevice(atoi(words[1])); }
"""
UNEQUAL_SIZES = """
#include <nvshmem.h>
int main() { nvshmem_init(); nvshmem_malloc(64 + nvshmem_my_pe()); }
"""


class WithoutGpu(ProgramTest):
    needs = "cpu"

    def test_devices_are_mapped_only_when_pes_outnumber_them(self):
        if not shutil.which("nvcc"):
            self.skipTest("there is no nvcc")
        (self.folder / "cuda.cpp").write_text(TWO_GPUS)
        (self.folder / "pick.cpp").write_text(PICK_DEVICE)
        self.weftcc("pick.cpp cuda.cpp -o pick --for gpu -cudart none -lnvshmem_host")
        for pes, asked, given in [(4, 1, 1), (4, 2, 0), (4, 3, 1), (4, 4, 4), (2, 2, 2)]:
            variables = os.environ | {"OMPI_COMM_WORLD_LOCAL_SIZE": str(pes)}
            done = self.weft(str(asked), program=("./pick",), env=variables)
            self.assertEqual(done.stdout, f"{given}\n")
            self.assertEqual("4 PEs share 2 GPUs" in done.stderr, (pes, asked) == (4, 2))
        self.assert_refused("run ./pick --on cpu", "was built --for gpu")

    def test_under_a_launcher_a_pe_gets_its_limits_and_is_named(self):
        script = self.folder / "pe"
        script.write_text('#!/bin/sh\necho "$WEFT_HEAP,$WEFT_WAIT,$1"\nexit 5\n')
        script.chmod(0o755)
        done = subprocess.run(
            [WEFT, "run", script, "--on", "gpu", "--set", "limits.wait=2s", "--", "a b"],
            env={"OMPI_COMM_WORLD_RANK": "3", "OMPI_COMM_WORLD_SIZE": "4", "WEFT_HEAP": "9G"},
            capture_output=True,
            text=True,
        )
        self.assertEqual(done.stdout, "9G,2000000000ns,a b\n")
        self.assertEqual((done.returncode, done.stderr), (1, "weft: PE 3 exited with status 5\n"))


class OnGpu(ProgramTest):
    needs = "gpu"

    def test_the_language(self):
        program = built("gpu", "language", "reverse")
        self.assertEqual(self.printed(program, "--on gpu -n 1"), ["done"])

    def test_a_failed_job_is_reported_once(self):
        (self.folder / "sizes.cu").write_text(UNEQUAL_SIZES)
        self.weftcc("sizes.cu -o sizes --for gpu")
        done = self.weft("run ./sizes --on gpu -n 2", status=1)
        self.assertEqual(done.stderr.count("PE 0 allocates 64 bytes, but PE 1 allocates 65"), 1)

    def test_the_runtime(self):
        self.assertEqual(self.printed(built("gpu", "runtime"), "--on gpu -n 2"), ["done"] * 2)
