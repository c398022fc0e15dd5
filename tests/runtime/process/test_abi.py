"""Separately built host libraries, client libraries and cubins, in every combination."""

import itertools
import re
import subprocess
import sys
from pathlib import Path

from jobs import BUILD, PARTS, JobTest

VERSIONS = ("1.0", "1.1", "2.0")
# Each host library, and the code that it takes.
TAKES = {"1.0": ["1.0"], "1.1": ["1.0", "1.1"], "2.0": ["2.0"]}
PROGRAM = Path(__file__).with_name("abi_program.py").absolute()


class Cases:
    hosts = VERSIONS

    def client(self, version):
        return PARTS / f"client-{version}-{'cuda' if self.on_gpu else 'fiber'}.so"

    def assert_refuses(self, process, code, host):
        self.assertEqual(process.wait(), 0, process.err)
        self.assertRegex(process.out, f"refused: .* ABI {code}, but the host .* ABI {host};")

    def test_two_libraries_share_one_runtime_or_are_refused(self):
        for host in self.hosts:
            # The same file would not be loaded twice.
            copies = self.install(PARTS / f"host-{host}/libweft.so.1")
            runs = {}
            for first, second in itertools.product(VERSIONS, VERSIONS):
                copy = copies / f"after-{first}-{second}.so"
                copy.write_bytes(self.client(second).read_bytes())
                runs[first, second] = self.start(sys.executable, PROGRAM, self.client(first), copy)
            for (first, second), process in runs.items():
                with self.subTest(host=host, first=first, second=second):
                    if first not in TAKES[host]:
                        self.assert_refuses(process, first, host)
                        self.assertNotIn("results", process.out)
                    elif second not in TAKES[host]:
                        self.assert_refuses(process, second, host)
                        self.assertIn("results: 1 0\n", process.out)
                    else:
                        self.assert_prints([process], ["results: 1 2 1 3 0"])


class Abi(Cases, JobTest):
    def exports(self, library, version):
        listing = ["nm", "-DC", "--defined-only", BUILD / "lib" / library]
        listed = subprocess.check_output(listing, text=True)
        return re.findall(rf"^\w+ \w (.*)@@{version}$", listed, re.M)

    def test_the_libraries_export_only_what_the_shipped_headers_declare(self):
        headers = "".join(header.read_text() for header in BUILD.glob("include/weft/**/*.h"))
        for library in ("libweft.so", "libweft-collectives.so"):
            public = self.exports(library, "WEFT_1")
            self.assertGreater(len(public), 20)
            for name in public:
                self.assertRegex(name, r"^((typeinfo( name)?|vtable) for )?weft(::|_)")
                self.assertNotIn("::State::", name)
                word = re.split(r"[ :]", re.split(r"[(\[]", name)[0])[-1]
                self.assertTrue(re.search(rf"{word}\b", headers), name)

    def test_programs_use_nothing_that_is_kept_for_the_modules(self):
        self.assertIn("weft::read_settings()", self.exports("libweft.so", "WEFT_PRIVATE"))
        programs = [*BUILD.glob("programs/model/*"), PARTS / "job_program"]
        self.assertGreater(len(programs), 5)
        for program in programs:
            used = subprocess.check_output(["nm", "-DC", "--undefined-only", program], text=True)
            self.assertIn("@WEFT_1", used)
            self.assertNotIn("@WEFT_PRIVATE", used)

    def test_the_host_library_needs_neither_mpi_nor_cuda(self):
        listed = subprocess.check_output(["readelf", "-d", BUILD / "lib/libweft.so"], text=True)
        needed = " ".join(re.findall(r"NEEDED.*\[(.*)\]", listed))
        self.assertIn("libc.so", needed)
        self.assertNotRegex(needed, "mpi|pmix|cuda")


class AbiOnGpu(Cases, JobTest):
    on_gpu = True
    hosts = ("1.0", "1.1")  # The back end has kernels of its own, which are of ABI 1.0.

    def test_the_back_ends_own_kernels_are_held_to_the_same_rule(self):
        self.install(PARTS / "host-2.0/libweft.so.1")
        process = self.start(sys.executable, PROGRAM, self.client("2.0"), self.client("2.0"))
        self.assert_refuses(process, "1.0", "2.0")
        self.assertIn("weft-backend-gpu.so", process.out)

    def test_a_cubin_is_held_to_the_same_rule(self):
        runs = {}
        for host in self.hosts:
            self.install(PARTS / f"host-{host}/libweft.so.1")
            for code in VERSIONS:
                cubin = PARTS / f"cubin-{code}.fatbin"
                runs[host, code] = self.start(sys.executable, PROGRAM, self.client(host), cubin)
        for (host, code), process in runs.items():
            with self.subTest(host=host, cubin=code):
                if code in TAKES[host]:
                    self.assert_prints([process], ["results: 1 2 0"])
                else:
                    self.assert_refuses(process, code, host)
