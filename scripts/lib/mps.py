"""An MPS daemon of a script's own, through which its processes share a GPU."""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from os import environ

CONTROL = "nvidia-cuda-mps-control"


@contextmanager
def private_mps() -> Iterator[None]:
    """Processes that start meanwhile are its clients."""
    # Not in $TMPDIR: the daemon's sockets need a short path.
    with tempfile.TemporaryDirectory(prefix="weft-mps-", dir="/tmp") as folder:
        environ["CUDA_MPS_PIPE_DIRECTORY"] = environ["CUDA_MPS_LOG_DIRECTORY"] = folder
        whole_gpu = {k: v for k, v in environ.items() if k != "CUDA_MPS_ACTIVE_THREAD_PERCENTAGE"}
        # The daemon would keep a pipe open, so its output is not captured.
        quiet = subprocess.DEVNULL
        started = subprocess.run(
            [CONTROL, "-d"], env=whole_gpu, stdin=quiet, stdout=quiet, stderr=quiet, check=False
        )
        if started.returncode != 0:
            sys.exit(f"{CONTROL} -d failed with status {started.returncode}")
        try:
            yield
        finally:
            subprocess.run([CONTROL], input="quit -t 10\n", text=True, check=False)
