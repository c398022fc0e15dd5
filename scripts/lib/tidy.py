"""Runs clang-tidy, in parallel, once on each of the project's files that the host compiler builds.

Usage: tidy.py BUILD_FOLDER [FILE]...
"""

import json
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
USUAL_HEADERS = Path(__file__).with_name("tidy_headers.h")
LLVM_HEADERS = Path("/usr/lib/llvm-19/include")


def own_commands(build: Path) -> dict[Path, dict[str, str]]:
    """Leaves out generated and third-party sources, and what nvcc compiles."""
    commands: dict[Path, dict[str, str]] = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        file = Path(entry["file"]).resolve()
        is_own = file.is_relative_to(ROOT) and not file.is_relative_to(build)
        if is_own and "-forward-unknown-to-host-compiler" not in entry["command"]:
            commands.setdefault(file, entry)
    return commands


def build_plugin(build: Path) -> list[str]:
    """Returns the flags that load it. Without LLVM's headers the checks are the same, but slow."""
    source, plugin = Path(__file__).with_name("tidy_scope.cpp"), build / "tidy-scope.so"
    if not (LLVM_HEADERS / "clang").is_dir():
        print("No libclang-19-dev, so clang-tidy takes three times as long", flush=True)
        return []
    if not plugin.exists() or plugin.stat().st_mtime < source.stat().st_mtime:
        flags = ["-std=c++17", "-shared", "-fPIC", "-isystem", str(LLVM_HEADERS)]
        subprocess.run(["g++", *flags, str(source), "-o", str(plugin)], check=True)
    return [f"--load={plugin}"]


def precompile(folder: Path) -> list[str]:
    """Returns the flags that load the usual system headers, which halves the time."""
    header, flags = folder / "usual.pch", ["-std=c++20", "-O2", "-fPIC", "-DFMT_SHARED"]
    command = ["clang++-19", *flags, "-x", "c++-header", "-fpch-instantiate-templates"]
    subprocess.run([*command, str(USUAL_HEADERS), "-o", str(header)], check=True)
    return [f"--extra-arg={flag}" for flag in (*flags, "-include-pch", header)]


def is_clean(flags: list[str], file: Path) -> bool:
    command = ["clang-tidy-19", "--quiet", *flags, str(file)]
    # The flags are GCC's, and its warnings are the build's business.
    command += ["--extra-arg=-Wno-unknown-warning-option", "--extra-arg=-Wno-error"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        print(done.stdout + done.stderr, flush=True)
    return done.returncode == 0


def main() -> int:
    build = Path(sys.argv[1]).resolve()
    commands = own_commands(build)
    files = [Path(name).resolve() for name in sys.argv[2:]] or list(commands)
    with tempfile.TemporaryDirectory() as database:
        Path(database, "compile_commands.json").write_text(json.dumps(list(commands.values())))
        with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
            precompiled = pool.submit(precompile, Path(database))
            flags = ["-p", database, *build_plugin(build)]

            def check(file: Path) -> bool:
                is_hosted = "-fno-exceptions" not in commands.get(file, {}).get("command", "")
                return is_clean(flags + (precompiled.result() if is_hosted else []), file)

            clean = sum(pool.map(check, files))
    print(f"{clean} of {len(files)} files are clean")
    return 0 if files and clean == len(files) else 1


if __name__ == "__main__":
    sys.exit(main())
