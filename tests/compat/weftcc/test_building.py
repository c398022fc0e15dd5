"""weftcc's command line and its errors."""

from building import ProgramTest


class Building(ProgramTest):
    def write(self, name, text):
        (self.folder / name).parent.mkdir(exist_ok=True)
        (self.folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())

    def test_a_makefile_s_commands(self):
        self.write("my headers/value.h", b"\xef\xbb\xbf#define VALUE (BASE + 1) // \xe9\r\n")
        self.write("half.c", "int half_of(int new) { return new / 2; }\n")
        self.write(
            "main.cu",
            '#include "value.h"\r\nextern "C" int half_of(int);\r\n'
            '__global__ void show(int n) { printf("%d é\\n", n); }\r\n'
            "int main() { show << <1, 1 >> > (half_of(VALUE)); cudaDeviceSynchronize(); }",
        )
        flags = "--for model -ccbin=mpic++ -gencode arch=compute_80,code=sm_80 -rdc=true"
        self.weftcc(
            f"{flags} -dc -std=c++14 -O3 -g -lineinfo -Xcompiler -Wall,-fPIC -Xptxas -v -MMD "
            "-I 'my headers' -DBASE=41 main.cu half.c"
        )
        self.assertRegex((self.folder / "main.d").read_text(), r"(?s)^main\.o:.*value\.h")
        libraries = "-L/nowhere -lnvshmem_host -lcuda -lcudart -lweft-collectives -lweft -lm"
        self.weftcc(f"{flags} main.o half.o -o app {libraries}")
        self.assertEqual(self.printed("./app", "--on systemc -n 1"), ["21 é"])

    def test_errors_keep_their_file_and_line(self):
        self.write(
            "kernel.h",
            "__global__ void\nk(int a,\n  int b = 1) {\n  __shared__ int\n    s[2];\n  first;\n}\n",
        )
        self.write(
            "a.cu", '#include "kernel.h"\nint main() {\n  k\n<<<1,\n1>>>\n(0);\n  second;\n}'
        )
        errors = self.weftcc("a.cu --for model", 1).stderr
        self.assertRegex(errors, r"(?m)^kernel.h:6:\d+: error: 'first'")
        self.assertRegex(errors, r"(?m)^a.cu:7:\d+: error: 'second'")

    def test_what_the_model_lacks_is_named(self):
        for source, cause in [
            ('__device__ void f() { asm volatile("membar.gl;"); }', "inline PTX"),
            ("__global__ void k() { k<<<1, 1>>>(); }", "dynamic parallelism"),
            ("#include <cublas_v2.h>", "cuBLAS"),
            ("#include <cub/cub.cuh>", "CUB"),
            ("int main() { cuInit(0); }", "cuInit: the model has no CUDA driver API"),
            ("__global__ void k(cudaTextureObject_t t) {}", "textures"),
            ("void k(); int main() { k<<<1, 1>>>; }", "expected >>>"),
            ("__global__ void k() { __shared__ int a = 1; }", "initializer"),
        ]:
            self.write("a.cu", f"// First.\n{source}\n")
            with self.subTest(source):
                errors = self.weftcc("a.cu -o app --for model", 1).stderr
                self.assertRegex(errors, rf"\Aa\.cu:2: error: .*{cause}.*\n\Z")
                self.assertFalse((self.folder / "app").exists())

    def test_bad_commands(self):
        self.write("a.cu", "int main() {}")
        self.write("a.o", "")
        self.write("wide.cu", "int main() {}".encode("utf-16"))
        for line, cause in [
            ("a.cu", "say --for model or --for gpu"),
            ("a.cu --for rtl", "not 'rtl'"),
            ("--for model", "name a file"),
            ("b.cu --for model", "b.cu: no such file"),
            ("a.o --for model -o ./a.o", "would replace an input"),
            ("a.o --for model -o a.cu", "names a source file"),
            ("a.cu --for model -o", "-o needs a value"),
            ("a.cu --for model -o none/app", "-o: cannot write none/app"),
            ("a.cu --for model -o .", "it is a folder"),
            ("wide.cu --for model", "wide.cu: the file is UTF-16"),
            ('a.cu --for model -Xcompiler "\'"', "no closing quotation"),
            ("a.cu --for model -cubin", "-cubin has no meaning"),
        ]:
            with self.subTest(line):
                self.assertIn(cause, self.weftcc(line, 2).stderr)
