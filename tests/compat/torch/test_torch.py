"""The backend as a user has it: from its wheel, under torchrun.

The Python that has PyTorch and scikit-build-core is WEFT_TORCH_PYTHON, or else this one.
"""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
import unittest
import zipfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[2]
PYTHON = os.environ.get("WEFT_TORCH_PYTHON", sys.executable)
MPS = "nvidia-cuda-mps-control"
HAS_PACKAGES = (
    "from importlib.util import find_spec as f; f('torch').name, f('scikit_build_core').name"
)
BUILD_WHEEL = (
    "import sys; from scikit_build_core.build import build_wheel;"
    "build_wheel(sys.argv[1], {'wheel.cmake': 'false'})"
)


def free_port():
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return str(listener.getsockname()[1])


class Checks:
    @classmethod
    def install(cls, **variables):
        if subprocess.run([PYTHON, "-c", HAS_PACKAGES], capture_output=True).returncode != 0:
            raise unittest.SkipTest(f"{PYTHON} lacks torch or scikit-build-core: WEFT_TORCH_PYTHON")
        # Not in $TMPDIR: MPS's sockets need a short path.
        cls.folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory(dir="/tmp")))
        build = [PYTHON, "-B", "-c", BUILD_WHEEL, cls.folder]
        subprocess.run(build, cwd=ROOT / "compat/torch", check=True, stdout=subprocess.DEVNULL)
        with zipfile.ZipFile(next(cls.folder.glob("*.whl"))) as wheel:
            wheel.extractall(cls.folder / "site")
        for program in (*HERE.glob("*.py"), ROOT / "examples/train_transformer.py"):
            shutil.copy(program, cls.folder)
        cls.environment = {
            "WEFT_TORCH_LIB": str(ROOT / "build/lib"),
            **os.environ,
            "PYTHONPATH": str(cls.folder / "site"),
            "PYTHONDONTWRITEBYTECODE": "",  # Or each rank may compile all of PyTorch.
            "OMP_NUM_THREADS": "1",
            "WEFT_INTERFACE": "=lo",
            "LONGEST_WAIT_S": str(cls.limit_s // 2),
            **variables,
        }

    def start(self, *arguments, **variables):
        output = self.enterContext(tempfile.TemporaryFile("w+"))  # noqa: SIM115
        process = subprocess.Popen(
            [PYTHON, *arguments],
            cwd=self.folder,
            env=self.environment | variables,
            stdout=output,
            stderr=subprocess.STDOUT,
        )

        def finish():
            try:
                process.wait(self.limit_s)
            except subprocess.TimeoutExpired:
                process.terminate()  # So that torchrun ends its ranks, and they their kernels.
                process.wait()
            output.seek(0)
            return process.returncode, output.read()

        return finish

    def torchrun(self, *arguments):
        where = ("--master-addr", "127.0.0.1", "--master-port", free_port())
        status, output = self.start(
            "-m", "torch.distributed.run", "--nproc-per-node", "4", *where, *arguments
        )()
        print(f"\n{output}", flush=True)
        self.assertEqual(status, 0)

    def fail_rank_1(self, how, message):
        """Without torchrun, which would end rank 0 itself."""
        job = {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": free_port(), "WORLD_SIZE": "2"}
        ranks = [self.start("failures.py", how, RANK=str(rank), **job) for rank in range(2)]
        (own_status, output), (status, other) = [finish() for finish in ranks]
        self.assertRegex(output, f"(?s)caught: .*weft: .*{message}", f"rank 1 said:\n{other}")
        self.assertEqual(own_status, 0, output)
        self.assertGreater(status, 0, other)

    # The failures come last, since one can leave MPS unusable.

    def test_1_training_follows_the_curve_of_one_process(self):
        status, output = self.start("train_transformer.py")()
        self.assertEqual(status, 0, output)
        losses = [line.split()[-1] for line in output.splitlines() if line.startswith("step ")]
        self.assertLess(float(losses[-1]), float(losses[0]) / 2)
        self.torchrun("curves.py", *losses)

    def test_2_calls(self):
        self.torchrun("cases.py")

    def test_3_a_late_peer_times_out(self):
        self.fail_rank_1("late", "PE 0 waits.* PE 1")

    def test_4_a_peer_that_raises_does_not_wait_for_the_others(self):
        self.fail_rank_1("raises", "PE 1 exited")

    def test_5_a_dead_peer_is_named(self):
        self.fail_rank_1("dies", "PE 1 died")


class OnCpu(Checks, unittest.TestCase):
    limit_s = 180

    @classmethod
    def setUpClass(cls):
        cls.install(CUDA_VISIBLE_DEVICES="")

    def test_the_slurm_script_runs_both_jobs_and_reports_a_failure(self):
        stand_ins = {
            "srun": 'while [ "${1#--}" != "$1" ]; do shift; done; exec "$@"',
            "torchrun": f'exec "{PYTHON}" -m torch.distributed.run --local-addr 127.0.0.1 "$@"',
            "hostname": f"echo 127.0.0.1:{free_port()}",
            "program": 'echo "ran with $1, waiting $WEFT_WAIT"; exit 7',
        }
        for name, text in stand_ins.items():
            (self.folder / name).write_text(f"#!/bin/sh\n{text}\n")
            (self.folder / name).chmod(0o755)
        job = {"SLURM_JOB_ID": "1", "SLURM_JOB_NUM_NODES": "1", "SLURM_NTASKS_PER_NODE": "2"}
        done = subprocess.run(
            [ROOT / "examples/slurm.sh", "./program", "a b"],
            cwd=self.folder,
            env=self.environment | job | {"PATH": f"{self.folder}:{os.environ['PATH']}"},
            capture_output=True,
            text=True,
            timeout=self.limit_s,
        )
        self.assertIn("ran with a b, waiting 2min", done.stdout)
        self.assertIn("step 29 loss", done.stdout, done.stderr)
        self.assertEqual(done.returncode, 1)


class OnGpu(Checks, unittest.TestCase):
    limit_s = 40

    @classmethod
    def setUpClass(cls):
        if not Path("/dev/nvidiactl").exists() or not shutil.which(MPS):
            raise unittest.SkipTest("there is no GPU with MPS")
        cls.install(CUDA_DEVICE_MAX_CONNECTIONS="8")
        has_cuda = [PYTHON, "-c", "import torch; assert torch.cuda.is_available()"]
        if subprocess.run(has_cuda).returncode != 0:
            raise unittest.SkipTest("PyTorch sees no GPU")
        for name in ("CUDA_MPS_PIPE_DIRECTORY", "CUDA_MPS_LOG_DIRECTORY"):
            cls.environment[name] = str(cls.folder)
        quietly = {"env": cls.environment, "stdout": subprocess.DEVNULL, "timeout": 20}
        subprocess.run([MPS, "-d"], check=True, **quietly)
        cls.addClassCleanup(subprocess.run, [MPS], input=b"quit\n", **quietly)
