"""The command line, which is nvcc's with --for added."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path

from .errors import BAD_INPUT, Failure

USAGE = """\
Usage: weftcc FILE... -o PROGRAM --for model|gpu [FLAG...]

Builds .cu, .cpp and .c files, objects and archives that use NVSHMEM or Weft.

  --for model   For `weft run ./PROGRAM --on rtl|systemc|flow|cpu`. Needs g++, but no CUDA.
  --for gpu     For real GPUs. Needs nvcc.
  -c            Compiles without linking.
  -cubin        Makes a module for Pe::add_cubin(); only with --for gpu.
  -v            Shows each command.

Other flags are nvcc's: -I -D -U -O -g -l -L -std -include -Xcompiler -Xlinker -arch and so on.
"""

# Each flag that takes a value: its short name, and its long one.
_VALUED = {
    "-o": "--output-file",
    "-I": "--include-path",
    "-D": "--define-macro",
    "-U": "--undefine-macro",
    "-L": "--library-path",
    "-l": "--library",
    "-O": "--optimize",
    "-x": "--x",
    "-t": "--threads",
    "-std": "--std",
    "-include": "--pre-include",
    "-isystem": "--system-include",
    "-MF": "--dependency-output",
    "-MT": "--dependency-target-name",
    "-Xcompiler": "--compiler-options",
    "-Xlinker": "--linker-options",
    "-Xptxas": "--ptxas-options",
    "-Xnvlink": "--nvlink-options",
    "-Xfatbin": "--fatbin-options",
    "-Xcudafe": "--cudafe-options",
    "-arch": "--gpu-architecture",
    "-code": "--gpu-code",
    "-gencode": "--generate-code",
    "-ccbin": "--compiler-bindir",
    "-rdc": "--relocatable-device-code",
    "-cudart": "--cudart",
    "-maxrregcount": "--maxrregcount",
    "-default-stream": "--default-stream",
    "-fmad": "--fmad",
    "-ftz": "--ftz",
    "-prec-div": "--prec-div",
    "-prec-sqrt": "--prec-sqrt",
    "-diag-suppress": "--diag-suppress",
    "-Werror": "--Werror",
    "--for": "--for",
}
_SHORT = {long: short for short, long in _VALUED.items()} | {
    "--compile": "-c",
    "--device-c": "-dc",
    "--device-link": "-dlink",
    "--cubin": "-cubin",
    "--debug": "-g",
    "--shared": "-shared",
    "--verbose": "-v",
}
_JOINED = re.compile(r"(-[IDULlO])=?(.+)", re.S)
_NOT_JOINED = {"-lineinfo", "-lib", "-link", "-lto", "-ltoir"}
_WERROR_KINDS = re.compile(r"all-warnings|cross-execution|reorder|default-stream|missing-|ext-|dep")

SOURCE_SUFFIXES = {".cu", ".cpp", ".cc", ".cxx", ".C", ".c"}


@dataclass(frozen=True)
class Flag:
    name: str
    value: str | None = None


@dataclass
class Options:
    target: str = ""
    output: str | None = None
    verbose: bool = False
    standard: str = "c++20"
    inputs: list[str] = field(default_factory=list)
    flags: list[Flag] = field(default_factory=list)

    def has(self, *names: str) -> bool:
        return any(flag.name in names for flag in self.flags)


def _take_flag(word: str, rest: list[str]) -> Flag:
    name, equals, value = word.partition("=")
    name = _SHORT.get(name, name)
    if name == "-Werror" and not _WERROR_KINDS.match(value if equals else "".join(rest[:1])):
        return Flag(word)  # The host compiler's flag of that name.
    if name in _VALUED:
        if not equals and not rest:
            raise Failure(BAD_INPUT, f"{word} needs a value")
        return Flag(name, value if equals else rest.pop(0))
    if word not in _NOT_JOINED and (joined := _JOINED.fullmatch(word)):
        return Flag(joined[1], joined[2])
    return Flag(_SHORT.get(word, word))


def _is_replaced(flag: Flag) -> bool:
    """Whether a makefile's flag names NVSHMEM's own libraries, for which Weft stands in."""
    return flag.name == "-l" and (flag.value or "").startswith("nvshmem")


def _standard(value: str) -> str:
    """Weft's headers need C++20, so an older standard is raised."""
    match = re.fullmatch(r"(c|gnu)\+\+(\w\w)", value)
    if not match:
        raise Failure(BAD_INPUT, f"-std={value} is not a C++ standard, such as c++20")
    return value if match[2].startswith("2") else f"{match[1]}++20"


def _check_encoding(path: str) -> None:
    """A compiler would complain of every other byte."""
    try:
        with open(path, "rb") as file:
            start = file.read(2)
    except OSError as error:
        raise Failure(BAD_INPUT, f"{path}: cannot read it: {error.strerror}") from None
    if start in (b"\xff\xfe", b"\xfe\xff"):
        raise Failure(BAD_INPUT, f"{path}: the file is UTF-16; save it as UTF-8")


def _check_writable(output: str) -> None:
    """The linker would find out only after every file has been compiled."""
    folder = os.path.dirname(output) or "."
    if os.path.isdir(output):
        raise Failure(BAD_INPUT, f"-o: cannot write {output}: it is a folder")
    if not os.path.exists(output) and not (os.path.isdir(folder) and os.access(folder, os.W_OK)):
        raise Failure(BAD_INPUT, f"-o: cannot write {output}: {folder} is no writable folder")


def _check(options: Options) -> None:
    if options.target not in ("model", "gpu"):
        given = f", not {options.target!r}" if options.target else ""
        raise Failure(BAD_INPUT, f"say --for model or --for gpu{given}; see --help")
    if not options.inputs:
        raise Failure(BAD_INPUT, "name a file to build; see --help")
    for path in options.inputs:
        if not os.path.isfile(path):
            raise Failure(BAD_INPUT, f"{path}: no such file")
        _check_encoding(path)
        if options.output and os.path.exists(options.output):  # noqa: SIM102
            if os.path.samefile(path, options.output):
                raise Failure(BAD_INPUT, f"-o {options.output} would replace an input")
    if options.output and Path(options.output).suffix in SOURCE_SUFFIXES:
        raise Failure(BAD_INPUT, f"-o {options.output} names a source file")
    if options.output and options.has("-c", "-dc", "-cubin") and len(options.inputs) > 1:
        raise Failure(BAD_INPUT, "-o names one object, but there are several files to compile")
    if options.output:
        _check_writable(options.output)


def parse(words: list[str]) -> Options:
    options = Options()
    rest = list(words)
    while rest:
        word = rest.pop(0)
        if not word.startswith("-"):
            options.inputs.append(word)
            continue
        flag = _take_flag(word, rest)
        if flag.name == "--for":
            options.target = flag.value or ""
        elif flag.name == "-o":
            options.output = flag.value
        elif flag.name == "-v":
            options.verbose = True
        elif flag.name == "-std":
            options.standard = _standard(flag.value or "")
        elif not _is_replaced(flag):
            options.flags.append(flag)
    _check(options)
    return options
