"""Code with rules of its own: setjmp, OpenMP, other CPU targets, and what differs between units."""

import platform

import pytest
from expectations import measured, read_expectations

NO_GPU = {"CUDA_VISIBLE_DEVICES": ""}


def check(work, *arguments, marked="a.cu"):
    """Builds with no message, and compares the host's coverage with the marks in a file."""
    assert not work.cucov("--root=.", "--explain", "nvcc", *arguments).stderr
    work.collect("./a.out", env=NO_GPU)
    expected = {}
    read_expectations(work.path / marked, expected)
    assert {key: states for key, states in measured(work).items() if key[1:3] == ("host", marked)} == expected


SETJMP = """\
#include <csetjmp>
std::jmp_buf back;
volatile int seen;
void fail(int why) { std::longjmp(back, why); }  //~ H
void chooses() {                                 //~ H
  switch (setjmp(back)) {                        //~ H [+-+---]
    case 0:                                      //~ H
      fail(2);                                   //~ H
      [[fallthrough]];
    case 1:                                      //~ H
    case 2:                                      //~ H
      seen = seen + 1;                           //~ H
      __attribute__((fallthrough));
    case 3:                                      //~ H
    case 4:                                      //~ H
      break;                                     //~ H
    default:                                     //~ h
      seen = 100;                                //~ h
  }
}
void finds_no_label() {                          //~ H
  switch (setjmp(back)) {                        //~ H [+-+]
    case 0:                                      //~ H
      seen = seen + 1;                           //~ H
    case 1:                                      //~ H
      fail(7);                                   //~ H
  }
}
int main() { chooses(); finds_no_label(); return seen != 2; }  //~ H
"""


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_a_switch_on_setjmp_chooses_each_time_that_it_returns(work, level):
    check(work, level, "-Xcompiler=-Wall,-Wclobbered", work.write("a.cu", SETJMP))


OPENMP = """\
int sums[8], order[8];
int main(int count, char **) {                   //~ H
  int sum = 0, running = 0;                      //~ H
#pragma omp parallel num_threads(2)
#pragma omp single
  sum += count;                                  //~ H
#pragma omp parallel num_threads(2)
  {
#pragma omp barrier
#pragma omp for reduction(+ : sum)
    for (int i = 0; i < 4; i++) sum += i;        //~ H [++]
  }
#pragma omp parallel num_threads(1)
#pragma GCC ivdep
  for (int i = 0; i < 2; i++) sum++;             //~ H [++]
#pragma omp target map(sum)
#pragma omp teams distribute reduction(+ : sum)
  for (int i = 0; i < 2; i++) sum++;             //~ H [++]
#pragma omp simd reduction(inscan, + : running)
  for (int i = 0; i < 8; i++) {                  //~ H [++]
    running += i > 9 ? 0 : i;                    //~ H [-+]
#pragma omp scan inclusive(running)
    sums[i] = running;                           //~ H
  }
#pragma omp parallel for ordered(1) num_threads(2)
  for (int i = 1; i < 8; i++) {                  //~ H [++]
#pragma omp ordered depend(sink : i - 1)
    order[i] = order[i - 1] + 1;                 //~ H
#pragma omp ordered depend(source)
  }
  if (__builtin_LINE() != 31) return 2;          //~ H [-+]
  return sum != 11 || sums[7] != 28 || order[7] != 7;  //~ H
}
"""


def test_openmp_directives_leave_their_function_measured(work):
    check(work, "-O2", "-Xcompiler=-fopenmp", work.write("a.cu", OPENMP))


TARGETS = {
    "attribute": """\
__attribute__((target_clones("avx2", "default"))) int cloned(int x) {  //~ H
  return x > 0 ? x : -x;                                               //~ H [+-]
}
__attribute__((target("arch=nehalem"))) int tuned(int x);
int tuned(int x) { return x ? x + 1 : 0; }                             //~ H [+-]
static int portable(int x) { return x * 2; }                           //~ H
extern "C" int (*choose())(int) { return portable; }                   //~ H
int dispatched(int) __attribute__((ifunc("choose")));
int main(int n, char **) { return cloned(n) + tuned(n) + dispatched(n) != 5; }  //~ H
""",
    "pragma": """\
#pragma GCC push_options
#pragma GCC target("arch=nehalem")
int tuned(int x) { return x ? x + 1 : 0; }                             //~ H [+-]
#pragma GCC pop_options
int main(int n, char **) { return tuned(n) != 2; }                     //~ H
""",
}


@pytest.mark.skipif(platform.machine() != "x86_64", reason="names x86 CPUs")
@pytest.mark.parametrize("way", TARGETS)
def test_a_function_for_another_cpu_is_measured(work, way):
    check(work, "-O2", work.write("a.cu", TARGETS[way]))


@pytest.mark.skipif(platform.machine() != "x86_64", reason="uses SSE")
def test_a_built_in_function_still_gets_its_constant(work):
    source = """\
#include <emmintrin.h>
template <bool flip> int lane(int x) {                            //~ H
  __m128i v = _mm_set_epi32(0, 0, 0, x ? x : 1);                  //~ H [+-]
  return _mm_cvtsi128_si32(_mm_shuffle_epi32(v, flip ? 27 : 228));  //~ H [??]
}
int main(int count, char **) { return lane<false>(count) != 1; }  //~ H
"""
    check(work, "-O0", work.write("a.cu", source))


def test_a_decision_counts_once_however_units_spell_it(work):
    header = """\
#include <cassert>
#define JOIN(a, b) a##b
#define NAMED(n, call) if (int JOIN(status, n) = failed(call, __FILE__, n)) return JOIN(status, n)
#define CHECK(call) NAMED(__COUNTER__, call)
static bool failed(int status, const char *, int) { return status; }  //~ H
static int step(int x) {                                              //~ H
  CHECK(x);                                                           //~ H [++]
  if (x > LIMIT) x = 0;                                               //~ H [-+]
  assert(x < 1); if (failed(x, "", 0)) x = 0;                         //~ H [+--+]
  return 0;                                                           //~ H
}
"""
    work.write("step.h", header)
    work.write(
        "a.cu", '#define LIMIT 4\n#include "step.h"\nint b();\nint main() { return step(0) + b() != 1; }\n'
    )
    other = '#define LIMIT (1 << 3)\n#define NDEBUG\nint n = __COUNTER__;\n#include "./step.h"\n'
    work.write("b.cu", other + "int b() { return step(1); }\n")
    check(work, "a.cu", "b.cu", marked="step.h")


def test_a_function_counts_where_its_file_is_included_in_another(work):
    work.write("library/run.h", "inline int run(int x) {\n#include <steps.inc>\n}\n")
    work.write("steps.inc", "x++;              //~ H\nif (x > 5) x = 0; //~ H [-+]\nreturn x; //~ H\n")
    work.write("a.cu", '#include "library/run.h"\nint main() { return run(1) != 2; }\n')
    work.env["CUCOV_EXCLUDE"] = "library"
    check(work, "-I.", "a.cu", marked="steps.inc")


def test_what_only_the_compiler_runs_is_not_missed_for_a_unit_that_ignores_it(work):
    header = """\
constexpr int half(int x) { return x / 2; }
constexpr int quarter(int x) { return half(x) / 2; }
"""
    work.write("sizes.h", header)
    work.write(
        "a.cu", '#include "sizes.h"\nint main() { return std::integral_constant<int, quarter(0)>(); }\n'
    )
    work.write("b.cu", '#include "sizes.h"\nconstexpr int unused() { return half(2); }\n')
    check(work, "-include", "type_traits", "b.cu", "a.cu", marked="sizes.h")
    assert work.sql("SELECT state FROM line_coverage WHERE path = 'b.cu'") == [("missed",)]
    work.cucov("report", "--fail-under", "100", "--exclude", "b.cu")
