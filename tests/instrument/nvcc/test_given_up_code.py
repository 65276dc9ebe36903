"""No more code goes without probes than has to."""

import pytest
from wrapper_tools import PROGRAM, assert_probed, build

OPTIX_HEADER = """
static __forceinline__ __device__ unsigned optixIndex() {
  unsigned x;
  asm("call (%0), _optix_get_launch_index_x, ();" : "=r"(x));
  return x;
}
"""


@pytest.mark.parametrize(
    "code",
    [
        'extern "C" __global__ void __raygen__main() { asm volatile("call _optix_ignore, ();"); }',
        'extern "C" __global__ void __miss__empty(int *p) { *p = 1; }',
        "__device__ unsigned shade() { return optixIndex(); }",
        "__device__ int shade(int x) { return x + 1; }",
    ],
)
def test_optix_code_is_unmeasured(work, code):
    work.write("a.cu", OPTIX_HEADER + code)
    assert "OptiX" in work.cucov("nvcc", "-rdc=true", "-ptx", "a.cu").stderr
    assert "cucov_return" not in (work.path / "a.ptx").read_text()


@pytest.mark.parametrize("output", ["-c", "-ptx"])
def test_code_that_only_speaks_of_optix_is_measured(work, output):
    path = "my_optix_port/a.cu"
    work.write(path, PROGRAM + OPTIX_HEADER + 'bool use_optix_denoiser;\nconst char *name = "_optix_";\n')
    build(work, output, path)
    assert_probed(
        work, "a.o" if output == "-c" else "a.ptx", path, ["device", "host"][: 1 + (output == "-c")]
    )


NUMBERS = """
#define BOTH __host__ __device__
BOTH constexpr int twice(int x) { return 2 * x; }
BOTH constexpr int unrelated(int x) { return x + 1; }
struct Other { BOTH constexpr int operator()(int x) const { return x; } };
template <int N> struct Number {
  int value = N;
  BOTH constexpr int operator()() const { return N; }
  BOTH constexpr int doubled() const { return twice(value); }
};
struct Size { BOTH constexpr operator int() const { return 3; } };
struct Derived : Size {};
using Two = Number<2>;
struct Box { int value; };
BOTH constexpr int unbox(const Box &box) { return box.value; }
constexpr int table[] = {1, 2, 3};
BOTH constexpr int look_up(int i) {
  return table[i];
}
BOTH constexpr int look_back(int i) { return look_up(i - 1); }
struct Grid {
  static constexpr Number<2> dims = {};
  static constexpr Two aliased{};
  static constexpr auto size = Size();
  static constexpr Derived derived = {};
  static constexpr Box box = {4};
  BOTH int last(int i) const {
    return i < CALL ? i : 0;
  }
};
__global__ void clip(int *p) { *p = unrelated(Other()(Grid().last(*p))) + Size(); }
"""


@pytest.mark.parametrize(
    ("call", "left_out"),
    [
        ("dims()", {"Number::operator()"}),
        ("aliased.doubled()", {"Number::operator()", "Number::doubled", "twice"}),
        ("size", {"Size::operator int"}),
        ("unbox(box)", {"unbox"}),
        ("look_up(1)", {"look_up"}),
        ("look_back(2)", {"look_up", "look_back"}),
        ("derived", {"Number::operator()", "Other::operator()", "Size::operator int"}),
    ],
)
def test_a_call_on_a_constant_of_the_host_costs_the_callee_its_probes_and_not_the_caller(
    work, call, left_out
):
    work.write("a.cu", NUMBERS)
    build(work, f"-DCALL={call}", "-c", "a.cu")
    work.cucov("add", "a.o")
    found = work.sql("SELECT side, function FROM function_coverage WHERE state = 'unmeasured'")
    assert set(found) == {("device", name) for name in left_out}


VARIABLES = """
struct Counter { int n; __host__ __device__ constexpr Counter() : n(1) {} };
struct Other { int n; __host__ __device__ constexpr Other(int x) : n(x) {} };
struct Sized { int n = 2, m = n > 1 ? n : 1; };
__device__ Sized sized;
__global__ void count(int *p) {
  static Counter counter;
  *p = counter.n++ + Other(*p).n + sized.m;
}
"""


def test_a_variable_of_the_device_costs_only_its_constructor_the_probes(work):
    work.write("a.cu", VARIABLES)
    build(work, "-std=c++20", "-c", "a.cu")
    work.cucov("add", "a.o")
    found = work.sql("SELECT function FROM function_coverage WHERE state = 'unmeasured'")
    assert set(found) == {("Counter::Counter",)}


def test_a_constant_that_the_plain_build_cannot_use_gives_its_error(work):
    work.write("a.cu", NUMBERS)
    arguments = ["nvcc", "-DCALL=(long)&box", "-c", "a.cu"]
    plain = work.run(*arguments, status=None)
    assert "undefined in device code" in plain.stderr
    assert work.cucov(*arguments, status=plain.returncode).stderr == plain.stderr
