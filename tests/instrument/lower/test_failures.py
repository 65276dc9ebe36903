"""A thread that fails publishes what it ran, and no more. What a launch could not publish is unmeasured."""

import re
import signal

import pytest
from lowering_tools import (
    PROGRAMS,
    assert_frames_kept,
    assert_same_occupancy,
    build_both,
    causes_of,
    frames_of,
)

FAULT = "a launch that faulted or hung may have run it"
UNSEEN = "a base or member may throw before this constructor's first probe"
SOURCE = (PROGRAMS / "failing.cu").read_text()
CASES = re.findall(r"^// case (?!none)(\w+)", SOURCE, re.MULTILINE)
IN_EVERY_MODE = ["address", "guarded_trap", "inlined", "callee", "handler"]
MODES = {"optimised": ([], []), "debug": (["-G"], []), "rdc": (["-rdc=true"], []), "eager": ([], ["--eager"])}

DEATH_TEST = """\
#include <gtest/gtest.h>
#include <cassert>
__global__ void pick(int *p, int i) {
  if (i < 0) {
    assert(!"negative index");
  }
  p[i] = 1;
}
void run(int i) {
  int *p;
  cudaMalloc(&p, 64);
  pick<<<1, 32>>>(p, i);
  if (cudaDeviceSynchronize()) abort();
}
TEST(PickDeathTest, Negative) {
  testing::FLAGS_gtest_death_test_style = "threadsafe";
  EXPECT_DEATH(run(-1), "negative index");
}
TEST(Pick, Fine) { run(1); }
"""
RECURSION = """\
#include <cassert>
extern "C" {
__device__ __noinline__ int walk(int *p, int at) {
  assert(at >= 0);
  if (at == 99) __trap();
  return at ? walk(p, p[at]) * at + 1 : 1;
}
__global__ void run(int *p) { *p = walk(p, *p); }
}
"""


def states(work, path):
    query = "SELECT line, coalesce(cause, state) FROM line_coverage WHERE side = 'device' AND path = ?"
    return dict(work.sql(query, path))


def expected(case, mode, lines):
    unknown = "missed" if mode == "eager" else FAULT
    held = "covered" if mode == "eager" or (mode, case) == ("debug", "callee") else FAULT
    wanted, is_in_case = {}, False
    for number, text in enumerate(SOURCE.split("\n"), 1):
        is_in_case = text == f"// case {case}" or (is_in_case and not text.startswith("// case"))
        mark = text.rpartition("// ")[2]
        own = {"ran": "covered", "held": held}.get(mark, unknown)
        wanted[number] = own if is_in_case else "covered" if mark == "always" else "missed"
    return {line: wanted[line] for line in lines}


@pytest.mark.parametrize("mode", ["optimised", "debug", "rdc"])
def test_kernels_that_can_fail_keep_their_probes_and_their_occupancy(work, mode):
    assert_same_occupancy(*build_both(work, "-arch=sm_90", "-cubin", *MODES[mode][0], "failing.cu"))
    assert set(causes_of(work, "probed").values()) == {None}


@pytest.mark.parametrize("flags", ["-O3", "-G"])
def test_a_recursion_that_can_fail_keeps_its_frame(work, flags):
    source = str(work.write("a.cu", RECURSION))
    messages = build_both(work, "-arch=sm_90", flags, "-cubin", source, settings=["--root=."])
    assert_frames_kept(*messages, ["walk", "run"])


def test_any_number_of_asserts_share_one_flush(work):
    checks = "".join(f"  assert(p[{i}] != {i});\n  p[{i + 50}] = 1;\n" for i in range(20))
    work.write("a.cu", f"#include <cassert>\n__global__ void kernel(int *p) {{\n{checks}}}\n")
    work.cucov("--root=.", "nvcc", "-arch=sm_90", "-ptx", "a.cu")
    ptx = (work.path / "a.ptx").read_text()
    assert (ptx.count("membar.sys"), ptx.count("bra $cucov_assert")) == (1, 20)


@pytest.mark.gpu
@pytest.mark.parametrize("mode", MODES)
def test_a_failed_launch_covers_what_it_ran_and_leaves_the_rest_of_its_kernel_unmeasured(work, mode):
    flags, settings = MODES[mode]
    build_both(work, "-arch=native", *flags, "failing.cu", settings=settings)
    runs = [(case, 1, "exit") for case in (CASES if mode == "optimised" else IN_EVERY_MODE)]
    runs += [("asserts", 1, "abort"), ("traps", 4000, "exit"), ("hangs", 1, "kill")]
    wrong = {}
    for run in runs:
        status = {"exit": 0, "abort": -signal.SIGABRT, "kill": -signal.SIGKILL}[run[2]]
        probed = work.collect("./probed", *run, status=status, timeout=60)
        if mode == "optimised" and run[0] in ("asserts", "traps", "breaks", "one_lane"):
            plain = work.run("./plain", *run, status=status)
            assert probed.stdout == plain.stdout, run
            assert set(probed.stderr.split("\n")) >= set(plain.stderr.split("\n")[:1]), run
        gate = work.cucov("report", "--side", "device", "--fail-under", "1", status=None)
        assert gate.returncode == (mode != "eager"), gate.stderr
        got = states(work, "failing.cu")
        wrong |= {
            (run, line): got[line]
            for line, state in expected(run[0], mode, got).items()
            if got[line] != state
        }
        for path in work.path.glob("cucov.db*"):
            work.run("rm", "-r", path)
    assert wrong == {}


@pytest.mark.parametrize("flags", ["-O3", "-G"])
def test_callers_of_other_units_keep_their_probes_and_their_frames(work, flags):
    plain, probed = build_both(work, "-arch=sm_90", flags, "-rdc=true", "-cubin", "left.cu")
    assert frames_of(probed)["relay"] <= frames_of(plain)["relay"]
    causes = causes_of(work, "probed")
    assert (causes.pop("Holder::Holder"), set(causes.values())) == (UNSEEN, {None})


@pytest.mark.parametrize(
    ("call", "rdc", "flushes"),
    [
        ('printf("%f", sin(*(double *)p)); free(malloc(*p))', "true", 1),
        ("pointer(p)", "false", 1),
        ("pointer(p)", "true", 2),
        ("cuda_elsewhere(p)", "true", 2),
    ],
)
def test_only_a_call_that_may_lead_to_another_unit_costs_a_flush(work, call, rdc, flushes):
    declarations = '#include <cstdio>\nextern "C" __device__ void cuda_elsewhere(int *);\n'
    work.write(
        "a.cu", f"{declarations}__global__ void k(int *p, void (*pointer)(int *)) {{ {call}; ++*p; }}\n"
    )
    work.cucov("--root=.", "nvcc", "-arch=sm_90", f"-rdc={rdc}", "-ptx", "a.cu")
    assert (work.path / "a.ptx").read_text().count("%DONE:") == flushes


@pytest.mark.gpu
@pytest.mark.parametrize(
    ("leaver", "flags"), [("plain", "-O3"), ("plain", "-G"), ("probed", "-O3"), ("excluded", "-O3")]
)
def test_a_thread_that_ends_in_another_unit_covers_what_it_ran_in_its_callers(work, leaver, flags):
    cucov = ["cucov", f"--root={PROGRAMS}"]
    front = {"probed": cucov, "excluded": [*cucov, "--exclude=leaver.cu"], "plain": []}[leaver]
    work.run(*front, "nvcc", "-arch=native", flags, "-dc", PROGRAMS / "leaver.cu")
    work.run(*cucov, "nvcc", "-arch=native", flags, "-rdc=true", PROGRAMS / "left.cu", "leaver.o")
    marks = [line.rpartition("// ")[2] for line in (PROGRAMS / "left.cu").read_text().split("\n")]
    ran = {number for number, mark in enumerate(marks, 1) if mark == "ran"}
    assert work.collect("./a.out", "exit").stdout == "63 63 63 63 63 0\n"
    got = states(work, "left.cu")
    assert got == dict.fromkeys(got, "missed") | dict.fromkeys(ran, "covered") | {
        marks.index("unseen") + 1: UNSEEN
    }
    assert work.sql("SELECT inexact FROM tests") == [(0,)]
    for ending in "trap", "assert":
        for path in work.path.glob("cucov.db*"):
            work.run("rm", "-r", path)
        work.collect("./a.out", ending)
        got = states(work, "left.cu")
        first = marks.index("the kernel that faults") + 2
        assert {got[line] for line in range(first, first + 4)} <= {"covered", FAULT}
        assert got[first + 4] == FAULT


@pytest.mark.gpu
def test_a_death_test_covers_its_assert_and_the_gate_passes_once_the_rest_is_covered(work):
    work.write("a.cu", DEATH_TEST)
    if work.run("nvcc", "-E", "a.cu", status=None).returncode:
        pytest.skip("needs GoogleTest")
    work.cucov("--root=.", "nvcc", "-arch=native", "a.cu", "-lgtest", "-lgtest_main")
    gate = ["report", "--side", "device", "--fail-under", "100"]
    work.collect("./a.out", "--gtest_filter=*Negative")
    work.cucov(*gate, status=1)
    assert states(work, "a.cu") == {3: "covered", 4: "covered", 5: "covered", 7: FAULT}
    work.collect("./a.out", "--gtest_filter=*Fine")
    work.cucov(*gate)


WEAK = """\
__device__ __attribute__((weak, nv_weak)) void hook(int *p) { BODY; }
__global__ void kernel(int *p) {
  ++p[0];
  hook(p);
  if (p[1])
    ++p[2];
}
int main() {
  int *p;
  cudaMalloc(&p, 12);
  cudaMemset(p, 1, 12);
  kernel<<<1, 1>>>(p);
  return cudaDeviceSynchronize();
}
"""


def test_a_call_of_a_function_that_another_unit_may_override_costs_a_flush(work):
    flushes = []
    for declared in "__attribute__((weak, nv_weak))", "inline __noinline__":
        work.write("a.cu", WEAK.replace("__attribute__((weak, nv_weak))", declared).replace("BODY", "++*p"))
        work.cucov("--root=.", "nvcc", "-arch=sm_90", "-rdc=true", "-ptx", "a.cu")
        flushes.append((work.path / "a.ptx").read_text().count("%DONE:"))
    assert flushes == [3, 2]


@pytest.mark.gpu
@pytest.mark.parametrize(
    ("weak", "strong", "rest"), [("++*p", 'asm("exit;")', "missed"), ("__trap()", "++*p", "covered")]
)
def test_a_weak_function_may_end_otherwise_in_the_unit_that_overrides_it(work, weak, strong, rest):
    work.write("a.cu", WEAK.replace("BODY", weak))
    work.run(
        "nvcc", "-arch=native", "-dc", work.write("b.cu", f"__device__ void hook(int *p) {{ {strong}; }}\n")
    )
    work.cucov("--root=.", "nvcc", "-arch=native", "-rdc=true", "a.cu", "b.o")
    work.collect("./a.out")
    assert states(work, "a.cu") == {1: "missed", 2: "covered", 3: "covered", 4: "covered", 5: rest, 6: rest}
