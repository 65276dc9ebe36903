"""The scanner's edits change neither what a program means nor whether it builds."""

import json
import shutil
import sys
from pathlib import Path

import pytest
from expectations import FIXTURES, load_fixtures

NO_GPU = {"CUDA_VISIBLE_DEVICES": ""}
PTX_ONLY = "-gencode=arch=compute_75,code=compute_75"


def compare(work, commands, *flags, **options):
    """Runs scripts/same_code.py on pairs of a source and its flags, and returns its last line."""
    entries = [
        {"directory": str(work.path), "file": str(source), "arguments": ["nvcc", "-c", str(source), *words]}
        for source, words in commands
    ]
    database = work.write("compile_commands.json", json.dumps(entries))
    said = work.run(
        sys.executable, work.repository / "scripts/same_code.py", database, *flags, **options
    ).stdout
    assert "cucov:" not in said
    return said.splitlines()[-1]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("level", "optimisation"), [("line", "-O3"), ("condition", "-O3"), ("branch", "-O0")]
)
def test_with_empty_probes_the_fixtures_give_the_plain_code(work, level, optimisation):
    commands = [
        (source, [optimisation, PTX_ONLY, *fixture.flags])
        for fixture in load_fixtures()
        for source in fixture.sources
    ]
    said = compare(work, commands, f"--level={level}", f"--root={FIXTURES}")
    assert said == f"{len(commands)} same, 0 different, 0 skipped"


@pytest.mark.slow
def test_with_empty_probes_thrust_and_cub_give_the_plain_code(work):
    programs = sorted((Path(__file__).parent / "programs").glob("*.cu"))
    commands = [(source, ["-O3", PTX_ONLY]) for source in programs]
    said = compare(work, commands, "--include=*/cub/*:*/thrust/*:*/include/cuda/*:*/cccl/*")
    assert said == "2 same, 0 different, 0 skipped"


@pytest.mark.parametrize("space", ["__host__", "__device__"])
def test_the_comparison_notices_an_edit_that_changes_a_result(work, space):
    source = work.write("a.cu", f"{space} int column(int x) {{ return x ? __builtin_COLUMN() : 0; }}\n")
    if not shutil.which("clang++"):
        pytest.skip("needs clang++, whose dialect has that built-in")
    flags = ["-rdc=true", "-ccbin=clang++"]
    assert compare(work, [(source, flags)], "--root=.", status=1) == "0 same, 1 different, 0 skipped"


def test_the_comparison_fails_if_it_compared_nothing(work):
    commands = [(work.write("a.cu", "int x;\n"), []), (work.write("b.cu", "nonsense\n"), [])]
    assert compare(work, commands, "--root=.", status=1) == "0 same, 0 different, 2 skipped"


DEAD_ARMS = """\
#include <type_traits>
__host__ __device__ int undefined();
struct Flags { static const bool off = false; };
template <class T> __host__ __device__ int choose(T x) {
  int sum = sizeof(T) == 4 ? 1 : undefined();
  sum += std::is_same<T, char>::value ? undefined() : 2;
  sum += sizeof(T) > 4 && undefined();
#ifndef __CUDA_ARCH__
  if (sizeof(T) < 4) sum += undefined();
  if (Flags::off && x) sum += undefined();
#endif
  return sum + ((false && x) ? undefined() : 4);
}
__global__ void kernel(int *x) { *x = choose(*x); }
int main(int count, char **) { return choose(count) != 7; }
"""


@pytest.mark.parametrize("more", ["", "struct Lazy { int operator&&(int); };\n"], ids=["plain", "overloads"])
@pytest.mark.parametrize("level", ["branch", "condition"])
@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_without_optimisation_a_dead_arm_needs_no_definition(work, compiler, level, more):
    if not shutil.which(compiler):
        pytest.skip(f"needs {compiler}")
    work.write("a.cu", DEAD_ARMS + more)
    command = ["nvcc", "-O0", "-G", "-rdc=true", "-ccbin", compiler, "a.cu"]
    work.run(*command)
    assert not work.cucov("--root=.", f"--level={level}", *command).stderr
    work.collect("./a.out", env=NO_GPU)


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_a_do_loop_with_a_constant_condition_brings_no_warning(work, level):
    source = """\
constexpr bool forever = true;
int a(int n) { do { if (--n < 0) return 1; } while (1); }
int b(int n) { do { if (--n < 0) return 1; } while (forever); }
int c(int n) { do { return n; } while ((void)0, 0); }
int d(int n) { do { if (n > 1) break; if (n) continue; } while (!forever); return n; }
int e(int n) { goto inside; do { if (n < 0) return 0; inside: n--; } while (true); }
int main() { return a(3) + b(0) + c(0) + d(2) + e(0) != 4; }
"""
    flags = [level, "-Xcompiler", "-Wall,-Wextra"]
    assert not work.cucov("--root=.", "nvcc", *flags, work.write("a.cu", source)).stderr
    work.collect("./a.out", env=NO_GPU)
    taken = {}
    for line, state in work.sql("SELECT line, state FROM branch_coverage ORDER BY branch"):
        taken[line] = taken.get(line, "") + "-+"[state == "covered"]
    assert taken == {2: "++", 3: "+---", 5: "+-----", 6: "+-"}


@pytest.mark.parametrize("level", ["branch", "condition"])
def test_a_constant_still_silences_the_arm_that_it_rules_out(work, level):
    source = """\
#include <cassert>
#define BOTH template <int N> __host__ __device__
BOTH unsigned mask() { return N < 32 ? (1u << N) - 1 : ~0u; }
BOTH int per(int x) { return x > 5 ? 1 : N ? x / N : N != 0 && x % N == 0; }
template <int N> __device__ int always(int x) { if (N == 0 || x) return 1; }
int never(int x) { if (x) return x; assert(false && "unreachable"); }
__global__ void kernel(int *x) { *x = mask<32>() + per<0>(*x) + always<0>(*x); }
int main(int count, char **) { return mask<32>() + per<0>(count) + never(count) != 0; }
"""
    command = ["nvcc", "-O2", "-Xcompiler", "-Wall", work.write("a.cu", source)]
    assert work.run(*command).stderr == work.cucov("--root=.", f"--level={level}", *command).stderr
    work.collect("./a.out", env=NO_GPU)
    states = work.sql("SELECT state FROM branch_coverage WHERE side = 'host' AND line = 4 ORDER BY branch")
    assert [state for (state,) in states] == ["missed", "covered", "unmeasured", "unmeasured"]


@pytest.mark.parametrize("level", ["line", "branch", "condition"])
def test_without_optimisation_host_recursion_needs_no_more_stack(work, level):
    source = """\
#include <cstdio>
long depth(int n, char *top) {
  if (n < 0 || !top) return 0;
  return n ? depth(n - 1, top) : top - (char *)__builtin_frame_address(0);
}
int main() { std::printf("%ld", depth(100, (char *)__builtin_frame_address(0))); }
"""
    work.run("nvcc", work.write("a.cu", source), "-o", "plain")
    work.cucov("--root=.", f"--level={level}", "nvcc", "a.cu")
    assert work.collect("./a.out", env=NO_GPU).stdout == work.run("./plain").stdout


def test_a_pragma_on_floating_point_stays_first_in_its_block(work):
    if not shutil.which("clang++"):
        pytest.skip("needs clang++")
    source = """\
float exact(float a, float b, float c) {
#pragma STDC FP_CONTRACT OFF
  if (a > b) {
#pragma clang fp contract(off)
    return a * b - c;
  }
  return a * b + c;
}
"""
    command = ["nvcc", "-c", "-O2", "-ccbin=clang++", work.write("a.cu", source)]
    assert work.cucov("--root=.", *command).stderr == work.run(*command).stderr


def test_a_directive_that_governs_nothing_does_not_end_an_objects_life(work):
    source = """\
int alive;
struct Guard { Guard() { alive++; } ~Guard() { alive--; } };
int main() {
#pragma omp nothing
  Guard first;
#pragma acc cache(alive)
  Guard second;
  return alive != 2;
}
"""
    assert not work.cucov("--root=.", "nvcc", work.write("a.cu", source)).stderr
    work.collect("./a.out", env=NO_GPU)


def test_operands_in_a_launchs_configuration_get_probes(work):
    source = """\
__global__ void kernel() {}
int main(int count, char **) { kernel<<<count > 5 ? 2 : 1, count && count < 3>>>(); }
"""
    assert not work.cucov("--root=.", "--level=condition", "nvcc", work.write("a.cu", source)).stderr
    work.collect("./a.out", env=NO_GPU)
    states = work.sql("SELECT state FROM condition_coverage WHERE side = 'host' ORDER BY condition")
    assert states == [("covered",), ("missed",)] * 2


def test_a_decision_that_the_compiler_rejects_leaves_its_function_measured(work):
    source = """\
typedef int four __attribute__((vector_size(16)));
int main(int count, char **) {
  four a = {count, 0, 0, 0}, b = {5, 6, 7, 8};
  four chosen = a > 0 ? b : a;
  return chosen[0] == 5 && !chosen[1] ? 0 : 1;
}
"""
    assert not work.cucov("--root=.", "nvcc", work.write("a.cu", source)).stderr
    work.collect("./a.out", env=NO_GPU)
    states = work.sql("SELECT line, state FROM branch_coverage WHERE side = 'host' ORDER BY line, branch")
    assert states == [(4, "unmeasured"), (4, "unmeasured"), (5, "covered"), (5, "missed")]
