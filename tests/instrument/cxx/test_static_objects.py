"""Probes leave alone when globals are initialised, and count until the last destructor."""

import os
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
    assert host_functions(work) == {  # only the compiler runs in_a_constant, so it does not count
        "in_a_global": "missed",  # its address is taken, so a test could call it
        "Box::Box": "covered",
        **dict.fromkeys(["in_both", "in_a_local", "in_a_late_global", "in_a_member", "main"], "covered"),
    }


ARRAYS = """\
#include <cstdio>
constexpr int in_arrays(int x) { return x; }
constexpr int also_later(int x) { return x; }
constexpr int in_a_local(int x) { return x; }
struct Entry { int value; constexpr Entry(int x = 7) : value(0) { if (x > 0) value = in_arrays(x); } };
struct Pair { Entry both[2]; };
template <class T> struct Holder { static T row[2]; };
extern Entry listed[2], defaults[2], grid[2][2];
extern const Entry constant[2];
extern Pair pairs[1];
int early[] = {listed[0].value, defaults[1].value, grid[1][1].value, constant[1].value,
               pairs[0].both[1].value, Holder<Entry>::row[1].value};
Entry listed[2] = {Entry(also_later(5)), Entry(6)}, defaults[2], grid[2][2] = {{1, 2}, {3, 4}};
const Entry constant[2] = {1, 2};
Pair pairs[1] = {{{8, 9}}};
template <class T> T Holder<T>::row[2] = {1, 3};
int main(int count, char **) {
  int local = in_a_local(1);
  for (int value : early) std::printf("%d ", also_later(count) * local * value);
}
"""

# GCC initialises them in another way from version 13 on. OTHER_GCCS names more compilers, with colons between.
COMPILERS = ["g++", "clang++", *filter(None, os.environ.get("OTHER_GCCS", "").split(":"))]


def build_for_host(work, source, compiler, level):
    if not shutil.which(compiler):
        pytest.skip(f"needs {compiler}")
    command = ["--root=.", "nvcc", level, "-ccbin", compiler, work.write("a.cu", source)]
    assert "cucov" not in work.cucov(*command).stderr
    return work.collect("./a.out", env=NO_GPU).stdout


@pytest.mark.parametrize("level", ["-O0", "-O2"])
@pytest.mark.parametrize("compiler", COMPILERS)
def test_so_is_an_array_of_them(work, compiler, level):
    assert build_for_host(work, ARRAYS, compiler, level) == "5 7 4 2 9 3 "
    assert host_functions(work) == {
        **dict.fromkeys(["in_arrays", "Entry::Entry"], "missed"),
        **dict.fromkeys(["also_later", "in_a_local", "main"], "covered"),
    }


# The GPU machine may have another GCC than the one that runs the other tests.
@pytest.mark.gpu
def test_so_is_an_array_where_the_gpu_tests_are_built(work):
    assert build_for_host(work, ARRAYS, "g++", "-O3") == "5 7 4 2 9 3 "


JUMPS = {
    "case": "switch (k) { case 0: static Entry e(5); return 1; case 1: return e.value; } return 0;",
    "goto": "if (k) goto past; static Entry e[] = {4, 5}; past: return e[1].value;",
    "parentheses": "if (k) goto past; static Entry (e)[2] = {4, 5}; past: return e[1].value;",
    "none": "switch (k) { case 1: { static Entry e(5); return e.value + Entry(k - 1).value; } case 2:; } return 0;",
}


@pytest.mark.parametrize("jump", JUMPS)
@pytest.mark.parametrize("compiler", COMPILERS)
def test_a_static_that_is_jumped_past_has_its_value(work, compiler, jump):
    source = f"""\
#include <cstdio>
struct Entry {{ int value; constexpr Entry(int x) : value(0) {{ if (x > 0) value = x; }} }};
int read(int k) {{ {JUMPS[jump]} }}
int main(int count, char **) {{ std::printf("%d", read(count)); }}
"""
    assert build_for_host(work, source, compiler, "-O2") == "5"
    constructor = "covered" if jump == "none" else "missed" if compiler == "clang++" else "unmeasured"
    assert host_functions(work) == {"Entry::Entry": constructor, "read": "covered", "main": "covered"}


def test_a_static_that_a_local_class_reads_has_its_value(work):
    source = """\
struct Entry { int value; constexpr Entry(int x) : value(x > 0 ? x : 7) {} };
auto never_called() { static Entry e(3); struct Reader { static int get() { return e.value; } }; return Reader(); }
int main() { __builtin_printf("%d", decltype(never_called())::get()); }
"""
    assert build_for_host(work, source, "g++", "-O2") == "3"


@pytest.mark.slow
@pytest.mark.parametrize(("compiler", "size"), [("g++", 65536), ("clang++", 16384)])
def test_a_table_that_takes_most_of_the_compilers_steps_is_still_constant(work, compiler, size):
    source = f"""\
struct Table {{
  unsigned sums[{size}];
  constexpr Table() : sums() {{
    for (unsigned i = 0; i < {size}; i++)
      for (unsigned k = 0; k < 8; k++) sums[i] += k & 1 ? i : k;
  }}
}};
extern const Table table;
unsigned early = table.sums[1];
const Table table;
int main() {{ __builtin_printf("%u", early); }}
"""
    assert build_for_host(work, source, compiler, "-O2") == str(4 * 1 + 0 + 2 + 4 + 6)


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
