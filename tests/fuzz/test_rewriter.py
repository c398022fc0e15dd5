"""weftcc's tokenizer and rewriter on damaged sources. scripts/fuzz sets $WEFT_FUZZ_SECONDS."""

import itertools
import os
import random
import re
import signal
import sys
import time
import unittest
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "compat/weftcc"))

from weftcc_driver.errors import SourceError  # noqa: E402
from weftcc_driver.rewrite import rewrite  # noqa: E402

MARKER = '# 1 "a.cu"\n'
SAMPLES = [
    """template <class T, int N = (8 >> 2), class...>
    __global__ void __attribute__((cold)) n::k(T* out, int = 1) {
      __shared__ int s[N], (*p)[2];
      auto f = [&](int i) { return s[i]; };
      out[threadIdx.x] = f(0) + sizeof __func__;
    }""",
    """namespace n { extern __shared__ alignas(8) char all[]; }
    struct A { __device__ A() : b{1} { asm(""); } __host__ __device__ A& operator=(A); };
    template <> __global__ void k<A<int>>() { all[0] = 'x'; }""",
    """int main() {
      if (a) ::n::template k<A<int>, 1><<<dim3(1, 2), 1'0>>>(R"x(<<<)x", "}");
      else (*table[1])<<<1, 1>>>(p->q);
    }""",
]
SPACED = """( ) [ ] { } < > <<< >>> ; , : :: = . * " ' template operator namespace extern asm
    __global__ __device__ __shared__ __attribute__ alignas"""
WORDS = [*SPACED.split(), "\n", "\xe9"]


def damaged(seed):
    dice = random.Random(seed)
    words = re.findall(r"\w+|\s+|.", SAMPLES[seed % len(SAMPLES)])
    for _ in range(dice.randint(1, 4)):
        at = dice.randrange(len(words) + 1)
        end = at + dice.choice([0, 1, 1, 2, 5, 20])
        words[at:end] = dice.choice([[], [f" {dice.choice(WORDS)} "]])
    return MARKER + "".join(words) + "\n"


def seeds():
    if "WEFT_FUZZ_SECONDS" not in os.environ:
        return [*range(1000), 8928]
    end = time.monotonic() + float(os.environ["WEFT_FUZZ_SECONDS"])
    return itertools.takewhile(lambda _: time.monotonic() < end, itertools.count())


def give_up(*_):
    raise TimeoutError("the rewriter does not end")


class Rewriter(unittest.TestCase):
    def is_accepted(self, source):
        signal.setitimer(signal.ITIMER_VIRTUAL, 2)
        try:
            self.assertEqual(rewrite(source).count("\n"), source.count("\n"), "lines have moved")
        except SourceError as error:
            self.assertRegex(str(error), r"\Aa\.cu:\d+: error: .+\Z")
            return False
        except Exception as error:
            error.add_note(source)
            raise
        finally:
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        return True

    def test_a_damaged_source_keeps_its_lines_or_is_refused_with_one(self):
        signal.signal(signal.SIGVTALRM, give_up)
        for sample in SAMPLES:
            self.assertTrue(self.is_accepted(f"{MARKER}{sample}\n"), sample)
        outcomes = [self.is_accepted(damaged(seed)) for seed in seeds()]
        self.assertEqual(set(outcomes), {True, False})
        print(f"Done {len(outcomes)} runs")
