"""Probes leave alone when globals are initialised, and count until the last destructor."""

import shutil

import pytest

NO_GPU = {"CUDA_VISIBLE_DEVICES": ""}

# Each `early` reads its global before that one's definition, so it sees 0 unless the compiler did the work.
CONSTANTS = """\
#include <cstdio>
constexpr int in_a_global(int x) { return 2 * x; }
constexpr int in_both(int x) { return 2 * x; }
constexpr int in_a_local(int x) { return 2 * x; }
constexpr int in_a_late_global(int x) { return 2 * x; }
constexpr int in_a_member(int x) { return 2 * x; }
constexpr int in_a_constant(int x) { return 2 * x; }
template <int (*F)(int)> struct Box { int value; constexpr Box(int x) : value(x > 0 ? F(x) : 0) {} };
template <class T> struct Holder { static T box; };
extern Box<in_a_global> plain, braced;
extern const Box<in_both> constant;
int early[] = {plain.value, braced.value, constant.value, Holder<Box<in_a_global>>::box.value};
Box<in_a_global> plain(1), braced{2};
const Box<in_both> constant(3);
template <class T> T Holder<T>::box(4);
volatile int unknown;
int late = in_a_late_global(1) + unknown;
struct Defaults { int value = in_a_member(1); };
int main() {
  Box<in_a_local> local(1);
  Defaults defaults;
  static_assert(in_a_constant(1) == 2, "");
  unknown = local.value + defaults.value + in_both(3);
  for (int value : early) std::printf("%d ", value);
}
"""


def host_functions(work):
    return dict(work.sql("SELECT function, state FROM function_coverage WHERE side = 'host'"))


@pytest.mark.parametrize(
    "flags", ["-O0 -std=c++11", "-O0", "-O1 -std=c++14", "-O3 -std=c++20", "-O2 -ccbin clang++"]
)
def test_a_global_with_a_constexpr_constructor_is_ready_before_any_code_runs(work, flags):
    if "clang" in flags and not shutil.which("clang++"):
        pytest.skip("needs clang++")
    command = ["--root=.", "nvcc", *flags.split(), work.write("a.cu", CONSTANTS)]
    assert "cucov" not in work.cucov(*command).stderr
    assert work.collect("./a.out", env=NO_GPU).stdout == "2 4 6 8 "
    assert host_functions(work) == {
        **dict.fromkeys(["in_a_global", "in_a_constant"], "missed"),
        **dict.fromkeys(["in_both", "in_a_local", "in_a_late_global", "in_a_member", "main"], "covered"),
    }


def test_the_first_constructor_and_the_last_destructor_count(work):
    source = """\
int count;
__attribute__((constructor(101))) void first() { count++; }
__attribute__((destructor(101))) void last() { count--; }
int main() { return count - 1; }
"""
    flags = ["-Xcompiler", "-Wall,-Wextra,-Werror"]
    assert not work.cucov("--root=.", "nvcc", *flags, work.write("a.cu", source)).stderr
    work.collect("./a.out", env=NO_GPU)
    assert host_functions(work) == dict.fromkeys(["first", "last", "main"], "covered")
