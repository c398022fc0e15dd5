"""--for gpu: one call of nvcc."""

import os
import shlex
import shutil
import subprocess
from pathlib import Path

from . import tools
from .options import Flag, Options

# Machine code for Hopper; the driver compiles the PTX for any other GPU from Turing on.
_ARCHITECTURES = ["-gencode=arch=compute_75,code=compute_75", "-gencode=arch=compute_90,code=sm_90"]
_NO_LINK = ("-c", "-dc", "-cubin", "-dlink", "-ptx", "--ptx", "-fatbin", "--fatbin", "-E", "-lib")


def _mpi_words() -> list[str]:
    """What the MPI on PATH adds to a compiler's command, if there is one."""
    wrapper = shutil.which("mpicxx")
    if wrapper is None:
        return []
    done = subprocess.run([wrapper, "-show"], check=False, capture_output=True, text=True)
    return shlex.split(done.stdout) if done.returncode == 0 else []


def _spell(flag: Flag) -> list[str]:
    if flag.value is not None:
        return [flag.name, flag.value]
    if flag.name.startswith("-Wl,"):
        return ["-Xlinker", flag.name.removeprefix("-Wl,")]
    return [flag.name]


def _link_words(prefix: Path, options: Options, mpi: list[str]) -> list[str]:
    folders = [str(prefix / "lib"), *(word[2:] for word in mpi if word.startswith("-L"))]
    # Only a program that calls MPI keeps its libraries.
    words = ["-Xlinker", "--as-needed", "-lweft-collectives", "-lweft"]
    words += [word for word in mpi if word.startswith("-l")]
    words += tools.link_flags(prefix)
    for folder in folders:
        words += ["-L", folder, "-Xlinker", f"-rpath={folder}"]
    if options.has("-shared"):
        return words
    return [
        tools.library(prefix, "weftcc/libweft-gpu-program.a"),
        *("-Xlinker", "--wrap=cudaSetDevice,--undefined=__wrap_cudaSetDevice"),
        *words,
    ]


def build(prefix: Path, options: Options) -> None:
    home = os.environ.get("CUDA_HOME", "/usr/local/cuda")
    nvcc = tools.find(
        [os.environ.get("CUDACXX") or "nvcc", f"{home}/bin/nvcc"],
        "install the CUDA Toolkit, or build --for model",
    )
    mpi = _mpi_words()
    command = [nvcc, f"-std={options.standard.replace('gnu', 'c')}", *tools.include_words(prefix)]
    command.append("--forward-unknown-to-host-compiler")
    if not options.has("-O", "-G"):
        command.append("-O2")
    if not options.has("-arch", "-gencode"):
        command += ["-arch=sm_90"] if options.has("-cubin") else _ARCHITECTURES
    if options.has("-cubin"):
        command.append("-DWEFT_CUBIN")
    if not options.has("-rdc", "-dc", "-dlink", "-cubin", "-ptx", "--ptx", "-fatbin", "--fatbin"):
        # Kernels then share one copy of the network's code, and it takes few of their registers.
        command.append("-rdc=true")
    command += options.inputs
    for flag in options.flags:
        command += _spell(flag)
    command += [word for word in mpi if word.startswith("-I")]
    command += ["-DOMPI_SKIP_MPICXX=1", "-DMPICH_SKIP_MPICXX=1"]
    if not options.has(*_NO_LINK):
        command += _link_words(prefix, options, mpi)
    if options.output:
        command += ["-o", options.output]
    tools.run(command, options.verbose)
