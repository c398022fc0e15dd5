"""The three ways to get Weft that docs/install.md describes."""

import json
import os
import re
import shlex
import shutil
import subprocess
import unittest

from stranger import BUILD, ROOT, StrangerTest

# The same flags as the build's, or the compiler's cache would not serve.
WERROR = f"-DWEFT_WERROR={os.environ.get('WERROR', 'OFF')}"


class UserTest(StrangerTest):
    def assert_main_job_runs(self, weft):
        line = "compare spmv all-reduce --craft all --size tiny --report demo.html --json demo.json"
        self.do(weft, *line.split())
        result = json.loads((self.home / "demo.json").read_text())
        self.assertEqual(result["on"], "rtl")
        self.assertEqual([row["verified"] for row in result["rows"]], [True] * 4)
        self.assertIn("<svg", (self.home / "demo.html").read_text())

    def build_project(self, examples, *options):
        self.do("cmake", "-S", examples / "project", "-B", "project", "-G", "Ninja", *options)
        self.do("cmake", "--build", "project", "--parallel", 2)
        printed = self.do("mpirun", "-n", 2, "project/collectives")
        self.assertIn("collectives: correct on 2 PEs", printed)

    def assert_ring_runs(self, weft):
        self.assertIn("ring: correct on 4 PEs", self.do(weft, "run", "project/ring", "-n", 4))


class DebianPackage(UserTest):
    @classmethod
    def setUpClass(cls):
        if not shutil.which("dpkg-shlibdeps"):
            raise unittest.SkipTest("there is no dpkg-shlibdeps")
        super().setUpClass()
        packing = ["cpack", "-B", cls.home / "packing", "-D", "CPACK_DEBIAN_COMPRESSION_TYPE=none"]
        subprocess.run(packing, cwd=BUILD, check=True)
        (cls.package,) = cls.home.glob("packing/weft_*.deb")
        # It was made for /usr. Root keeps what it unpacks, so the user cannot write there.
        subprocess.run(["dpkg-deb", "-x", cls.package, cls.home / "another place"], check=True)
        cls.prefix = cls.home / "another place/usr"
        cls.examples = cls.prefix / "share/doc/weft/examples"

    def test_it_names_the_programs_and_libraries_that_it_needs(self):
        needs = self.do("dpkg-deb", "-f", self.package, "Depends")
        for name in ("verilator", "g++", "libsystemc", "libfmt"):
            self.assertIn(name, needs)

    def test_the_main_job_and_a_users_project_run(self):
        self.assert_main_job_runs(self.prefix / "bin/weft")
        self.assertTrue(list(self.home.glob(".cache/weft/*.so")))
        self.build_project(self.examples, f"-DCMAKE_PREFIX_PATH={self.prefix}")
        self.assert_ring_runs(self.prefix / "bin/weft")

    def test_weftcc_works_where_the_headers_are_the_systems(self):
        weftcc = [self.prefix / "bin/weftcc", self.examples / "ring.cu", "--for", "model"]
        self.do(*weftcc, "-o", "ring", CPLUS_INCLUDE_PATH=self.prefix / "include")  # As /usr's.
        printed = self.do(self.prefix / "bin/weft", "run", "./ring", "--on", "systemc")
        self.assertIn("ring: correct on 4 PEs", printed)

    def test_the_manuals_links_lead_to_installed_files(self):
        pages = list(self.prefix.glob("share/doc/weft/**/*.md"))
        links = [
            page.parent / link
            for page in pages
            for link in re.findall(r"\]\(([^)#:]+)[)#]", page.read_text())
        ]
        self.assertGreater(len(links), 100)
        self.assertEqual([link for link in links if not link.exists()], [])

    def test_a_users_project_builds_for_gpus_as_weftcc_does(self):
        if not shutil.which("nvcc", path=self.environment["PATH"]):
            self.skipTest("there is no nvcc")
        options = [f"-DCMAKE_PREFIX_PATH={self.prefix}", "-DFOR_GPU=ON"]
        self.do("cmake", "-S", self.examples / "project", "-B", "gpu", "-G", "Ninja", *options)
        self.do("cmake", "--build", "gpu", "--target", "ring_gpu")
        self.assertIn(" T __wrap_cudaSetDevice", self.do("nm", "gpu/ring_gpu"))

    def test_pkg_config_serves_every_header_and_library(self):
        names = ["weft", "weft-collectives", "weft-nvshmem", "weft-firmware"]
        asking = ["pkg-config", "--cflags", "--libs", *names]
        flags = shlex.split(self.do(*asking, PKG_CONFIG_PATH=self.prefix / "lib/pkgconfig"))
        headers = []
        for folder in ("bootstrap", "collectives", "firmware", "ring", "runtime", "system"):
            found = [f"weft/{folder}/{h.name}" for h in self.prefix.glob(f"include/*/{folder}/*.h")]
            self.assertTrue(found, folder)
            headers += found
        source = self.home / "all.cpp"
        source.write_text(
            "".join(f"#include <{header}>\n" for header in headers)
            + "#if !__has_include(<nvshmem.h>)\n#error\n#endif\n"  # Which needs CUDA.
            + "int main() { int pes = weft::init().size(); weft::finalize(); return pes - 1; }\n"
        )
        self.do("g++", "-std=c++20", source, "-o", "all", *flags)
        self.do("./all", LD_LIBRARY_PATH=self.prefix / "lib")

    def test_nothing_refers_to_the_checkout(self):
        files = [file for file in self.prefix.rglob("*") if file.is_file()]
        self.assertGreater(len(files), 200)
        self.assertEqual([file for file in files if bytes(ROOT) + b"/" in file.read_bytes()], [])

    def test_shared_folders_get_only_wefts_own_names(self):
        for folder in ("bin", "include", "lib", "share"):
            for path in (self.prefix / folder).iterdir():
                self.assertRegex(path.name, r"^(lib)?weft|^(cmake|pkgconfig|doc)$")


class FetchContent(UserTest):
    def test_the_models_build_without_cuda_and_the_main_job_runs(self):
        sources = self.copy_sources()
        git = ["git", "-C", sources, "-c", "user.name=A", "-c", "user.email=a@localhost"]
        for words in ("init -b main", "add -A", "commit -m Copy"):
            self.do(*git, *words.split())
        options = [f"-DWEFT_GIT={sources.as_uri()}", "-DWEFT_CUDA=OFF", WERROR]
        if shutil.which("ccache"):
            launcher = f"{sources}/tests/install/compile-in;{self.home}/project/_deps/weft-src"
            options.append(f"-DCMAKE_CXX_COMPILER_LAUNCHER={launcher}")
        self.build_project(sources / "examples", *options)
        weft = self.home / "project/_deps/weft-build/bin/weft"
        self.assert_main_job_runs(weft)
        self.assert_ring_runs(weft)
        commands = self.do("ninja", "-C", "project", "-t", "commands")
        self.assertIn("systemc", commands)
        self.assertEqual(re.findall(r"\S*(?:nvcc|cudart|/cuda/)\S*", commands), [])


class RuntimeAlone(UserTest):
    def test_it_builds_and_installs_without_the_models_or_the_command(self):
        sources = self.copy_sources()
        self.do("cmake", "-S", sources, "--preset", "runtime", "-DWEFT_CUDA=OFF", WERROR)
        self.do("cmake", "--build", sources / "build", "--parallel", 2, CCACHE_BASEDIR=sources)
        read = self.do("ninja", "-C", sources / "build", "-t", "deps")
        read += self.do("ninja", "-C", sources / "build", "-t", "commands")
        self.assertIn("runtime/pe.h", read)
        self.assertEqual(re.findall(r"(?i)\S*(?:systemc|sysc/|verilat|CLI/|nlohmann)\S*", read), [])

        self.do("cmake", "--install", sources / "build", "--prefix", self.home / "first")
        prefix = (self.home / "first").rename(self.home / "moved")
        shutil.rmtree(sources)
        self.build_project(prefix / "share/doc/weft/examples", f"-DCMAKE_PREFIX_PATH={prefix}")
