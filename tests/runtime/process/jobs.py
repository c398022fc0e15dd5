"""Starts the test programs as launchers do. Every job stays on this host's loopback interface."""

import os
import re
import shutil
import signal
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

BUILD = Path(os.environ["BUILD"])
PARTS = BUILD / "tests/process"
LIMIT_S = 60
LOCAL = {
    **{
        name: value
        for name, value in os.environ.items()
        if not re.match(r"WEFT_|NVSHMEM_|SLURM_|PMIX?_|RANK$|WORLD_SIZE$", name)
    },
    "WEFT_INTERFACE": "=lo",
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_plm": "isolated",
    "OMPI_MCA_oob_tcp_if_include": "lo",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_btl_vader_single_copy_mechanism": "none",
}


def ring(size):
    """What the scenario of that name prints."""
    return [f"PE {pe} of {size}: got {100 + (pe - 1) % size}" for pe in range(size)]


def each(size, text):
    return [f"PE {pe} of {size}: {text}" for pe in range(size)]


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


class Process:
    def __init__(self, command, folder, settings, user):
        self.files = [Path(tempfile.mkdtemp(dir=folder)) / name for name in ("out", "err")]
        with self.files[0].open("w") as out, self.files[1].open("w") as err:
            self.popen = subprocess.Popen(
                [str(word) for word in command],
                env={**LOCAL, **{name: str(value) for name, value in settings.items()}},
                stdin=subprocess.PIPE,
                stdout=out,
                stderr=err,
                cwd=folder,
                user=user,
            )

    @property
    def out(self):
        return self.files[0].read_text()

    @property
    def err(self):
        return self.files[1].read_text()

    def wait(self):
        self.popen.stdin.close()
        return self.popen.wait(LIMIT_S)

    def stop(self):
        self.popen.terminate()
        self.popen.send_signal(signal.SIGCONT)
        try:
            self.wait()
        finally:
            self.popen.kill()


class JobTest(unittest.TestCase):
    on_gpu = False

    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.program = PARTS / ("job_program_cuda" if self.on_gpu else "job_program")
        self.settings = {}
        self.ids = 0

    @classmethod
    def setUpClass(cls):
        if not cls.on_gpu:
            return
        program = PARTS / "job_program_cuda"
        if not program.exists():
            raise unittest.SkipTest(f"{program.name} was not built")
        done = subprocess.run([program, "ring"], env=LOCAL, capture_output=True, text=True)
        if done.returncode == 3:
            raise unittest.SkipTest(done.stderr)

    def start(self, *command, user=None, **settings):
        process = Process(command, self.folder, {**self.settings, **settings}, user)
        self.addCleanup(process.stop)
        return process

    def alone(self, *words, **settings):
        return self.start(self.program, *words, **settings)

    def mpirun(self, size, *words, **settings):
        if shutil.which("mpirun") is None:
            self.skipTest("there is no mpirun")
        flags = ["--oversubscribe", "--bind-to", "none", "-host", "localhost", "-n", size]
        return self.start("mpirun", *flags, self.program, *words, **settings)

    def settings_of(self, _pe):
        return {}

    def by_id(self, size, *words, **settings):
        self.ids += 1
        return [
            self.alone(
                "--id", f"id{self.ids}", pe, size, *words, **self.settings_of(pe), **settings
            )
            for pe in range(size)
        ]

    def install(self, host_library=BUILD / "lib/libweft.so.1"):
        """Copies the runtime and the program to where any user can run them."""
        folder = Path(tempfile.mkdtemp(dir=self.folder))
        for path in (self.folder, folder):
            path.chmod(0o755)
        (folder / "weft").mkdir()
        for name in ("bootstrap-*", "backend-[cg]pu", "collective-kernels-fiber"):
            for module in BUILD.glob(f"lib/weft/weft-{name}.so"):
                shutil.copy(module, folder / "weft")
        for library in (host_library, BUILD / "lib/libweft-collectives.so.1"):
            shutil.copy(library, folder)
        self.program = shutil.copy(self.program, folder)
        self.settings["LD_LIBRARY_PATH"] = f"{folder}:{LOCAL.get('LD_LIBRARY_PATH', '')}"
        return folder

    def await_that(self, condition):
        deadline = time.monotonic() + LIMIT_S
        while not condition():
            self.assertLess(time.monotonic(), deadline)
            time.sleep(0.01)

    def await_ready(self, processes, size):
        """Returns the PEs' process ids."""

        def found():
            for process in processes:
                self.assertIsNone(process.popen.poll(), process.err)
            text = "".join(process.out for process in processes)
            return sorted(re.findall(r"PE (\d+) of \d+: ready as process (\d+)\n", text))

        self.await_that(lambda: len(found()) == size)
        return [int(pid) for _, pid in found()]

    def assert_prints(self, processes, lines):
        for process in processes:
            self.assertEqual(process.wait(), 0, process.err)
        printed = [line for process in processes for line in process.out.splitlines()]
        self.assertCountEqual([line for line in printed if "ready" not in line], lines)

    def assert_fails(self, processes, status, pattern):
        for process in processes:
            self.assertEqual(process.wait(), status, process.err)
            self.assertRegex(process.err, pattern)
