"""--for model: preprocess, rewrite and compile each file, then link what `weft run` loads."""

import os
import re
import shlex
import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

from . import tools, unsupported
from .errors import BAD_INPUT, BUILD_FAILED, Failure
from .options import SOURCE_SUFFIXES, Flag, Options
from .rewrite import rewrite

_CODE_FLAGS = [
    "-fPIC",
    "-pthread",
    "-fno-gnu-unique",  # Each PE's copy of the program keeps its own inline variables.
    "-fno-semantic-interposition",
    "-fno-finite-loops",
    "-fno-strict-aliasing",  # CUDA programs read floats as float4s as a matter of course.
    "-ffp-contract=off",
    "-Wno-unknown-pragmas",
]
_PREEMPT_FLAG = "-fsanitize-coverage=trace-pc"

# The C library's state that each PE has its own of; compat/model/ defines the stand-ins.
_PER_PE = """
    exit _exit _Exit quick_exit abort atexit __cxa_atexit clock
    rand srand random srandom drand48 lrand48 mrand48 srand48 strtok
    getopt getopt_long getopt_long_only optarg optind opterr optopt
    stdout stderr printf vprintf __printf_chk __vprintf_chk puts putchar _ZSt4cout _ZSt4cerr
"""

# These only tune or link code for a real GPU.
_IGNORED = re.compile(
    r"""--?(arch|code|gencode|ccbin|rdc|cudart|maxrregcount|fmad|ftz|prec-div|prec-sqrt|t|x|G|m64
    |Xptxas|Xnvlink|Xfatbin|Xcudafe|diag-suppress|lineinfo|generate-line-info|device-debug|dlto
    |use_fast_math|(expt-)?extended-lambda|expt-relaxed-constexpr|Wno-deprecated-gpu-targets
    |forward-unknown-to-host-(compiler|linker)|allow-unsupported-compiler|res(ource)?-usage
    |restrict|c|dc)""",
    re.X,
)
_BUILT_IN_LIBRARIES = re.compile(
    r"cuda(rt(_static)?|devrt)?|nvidia-ml|nvToolsExt|mpi(_cxx|ch)?|weft(-collectives)?"
)


def _split(flag: Flag) -> list[str]:
    try:
        return shlex.split(flag.value or "")
    except ValueError as error:
        raise Failure(BAD_INPUT, f"{flag.name} {flag.value}: {str(error).lower()}") from None


@dataclass
class _Words:
    """The user's flags, as g++ takes them."""

    preprocess: list[str] = field(default_factory=list)
    compile: list[str] = field(default_factory=list)
    link: list[str] = field(default_factory=list)

    def add(self, flag: Flag) -> None:
        name, value = flag.name, flag.value or ""
        if _IGNORED.fullmatch(name) or (name == "-Werror" and value):
            return
        if name in ("-I", "-isystem"):
            # A toolkit's headers would half work. Those of -isystem need rewriting like any other.
            if not (Path(value) / "crt/host_defines.h").exists():
                self.preprocess += ["-I", value]
        elif name in ("-D", "-U", "-include", "-MF", "-MT"):
            self.preprocess += [name, value]
        elif name in ("-MD", "-MMD", "-MP"):
            self.preprocess.append(name)
        elif name == "-default-stream":
            if value == "per-thread":
                raise Failure(BAD_INPUT, "the model has only the legacy default stream")
        elif name in ("-l", "-L"):
            if name == "-L" or not _BUILT_IN_LIBRARIES.fullmatch(value):
                self.link.append(name + value)
        elif name == "-Xlinker":
            self.link += ["-Wl," + word for word in _split(flag)]
        elif name.startswith("-Wl,"):
            self.link.append(name)
        elif name == "-Xcompiler":
            for word in _split(flag):
                self.compile += [word] if word.startswith("-Wl,") else word.split(",")
        elif re.match(r"-(O|g|W|w$|f(?!atbin)|m|pthread|pedantic)", name):
            self.compile.append(name + value)
        else:
            raise Failure(BAD_INPUT, f"{name} has no meaning with --for model; leave it out")


class _Builder:
    def __init__(self, prefix: Path, options: Options, scratch: Path) -> None:
        self._prefix = prefix
        self._options = options
        self._scratch = scratch
        self._words = _Words()
        for flag in options.flags:
            self._words.add(flag)
        self._compiler = tools.find(
            [os.environ.get("WEFT_CXX") or "g++"], "install GCC 12 or later"
        )
        self._objcopy = tools.find(["objcopy"], "install binutils")

    def _run(self, *words: str) -> str:
        """Runs g++, and returns what it has preprocessed, if anything.

        What the model lacks is said in place of the errors that follow from it.
        """
        command = [self._compiler, "-O1", *self._words.compile, *_CODE_FLAGS, *words]
        done = tools.capture(command, self._options.verbose)
        text = done.stdout.decode("latin-1")  # Which carries any bytes through unchanged.
        unsupported.refuse_headers(text)
        diagnostics = done.stderr.decode(errors="replace")
        if done.returncode != 0:
            sys.stderr.write(unsupported.explain(diagnostics) or diagnostics)
            raise Failure(BUILD_FAILED)
        sys.stderr.write(diagnostics)
        return text

    def _dependency_words(self, target: Path) -> list[str]:
        """Names g++ would otherwise take from a temporary file."""
        if not self._options.has("-MD", "-MMD"):
            return []
        words = [] if self._options.has("-MT") else ["-MQ", str(target)]
        return words if self._options.has("-MF") else [*words, "-MF", str(target.with_suffix(".d"))]

    def is_source(self, path: str) -> bool:
        return Path(path).suffix in SOURCE_SUFFIXES or self._options.has("-x")

    def compile(self, source: str, target: Path) -> None:
        headers = self._prefix / "lib/weftcc/include"
        search = ["-DWEFT_MODEL", "-I", str(headers), *tools.include_words(self._prefix)]
        user = [*self._words.preprocess, *self._dependency_words(target)]
        plain = str(self._scratch / "plain.o")
        if source.endswith(".c") and not self._options.has("-x"):
            self._run(*search, *user, _PREEMPT_FLAG, "-c", "-x", "c", source, "-o", plain)
        else:
            standard = f"-std={self._options.standard.replace('c++', 'gnu++')}"
            text = self._scratch / "rewritten.ii"
            search += ["-include", str(headers / "cuda_runtime.h")]
            preprocessed = self._run(standard, *search, *user, "-E", "-x", "c++", source)
            text.write_bytes(rewrite(preprocessed).encode("latin-1"))
            self._run(standard, _PREEMPT_FLAG, "-c", str(text), "-o", plain)
        # Constructors of globals wait until the PE exists; compat/model/process.cpp calls them.
        rename = "--rename-section=.init_array=weft_constructors"
        tools.run([self._objcopy, rename, plain, str(target)], self._options.verbose)

    def link(self, objects: list[str], program: str) -> None:
        exports = self._scratch / "exports"
        exports.write_text("{ global: weft_program_main; local: *; };\n")
        runtime = tools.library(self._prefix, "weftcc/libweft-model.a")
        # The runtime comes first, so that its inline functions are the ones without preemption.
        self._run(
            *("-shared", "-Wl,--whole-archive", runtime, "-Wl,--no-whole-archive", *objects),
            *self._words.link,
            *tools.link_flags(self._prefix),
            tools.library(self._prefix, "libweft-collectives.so"),
            tools.library(self._prefix, "libweft.so"),
            *("-Xlinker", f"-rpath={self._prefix / 'lib'}"),
            *("-Xlinker", f"--version-script={exports}"),
            "-Wl,--no-undefined,-z,now,--entry=weft_explain_how_to_run",
            *(f"-Wl,--wrap={name}" for name in _PER_PE.split()),
            *("-o", program),
        )


def build(prefix: Path, options: Options) -> None:
    with tempfile.TemporaryDirectory(prefix="weftcc-") as folder:
        builder = _Builder(prefix, options, Path(folder))
        if options.has("-c", "-dc"):
            for path in options.inputs:
                if not builder.is_source(path):
                    raise Failure(BAD_INPUT, f"-c: {path} is not a .cu, .cpp or .c file")
                builder.compile(path, Path(options.output or Path(path).stem + ".o"))
            return
        objects = list(options.inputs)
        for number, path in enumerate(options.inputs):
            if builder.is_source(path):
                objects[number] = f"{folder}/{number}-{Path(path).stem}.o"
                builder.compile(path, Path(objects[number]))
        builder.link(objects, options.output or "a.out")
