"""What the wrapper compiles, and how often."""

import re
import shutil

import pytest
from wrapper_tools import NO_GPU, NOT_RUN, ON_DEVICE, ON_HOST, PROGRAM, build, script, states

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not shutil.which("nvcc"), reason="needs nvcc")]

FAILING = """\
#include <cassert>
struct Table {
  int *cells;
  __device__ int &operator[](int i) { assert(i >= 0); i = abs(i); return cells[i]; }
};
__device__ int halve(int x) {
  x = abs(x);
  return x / 2;
}
__global__ void fill(Table table, int i) {
  table[halve(i)] = 1;
  table[abs(i) - 9] = 2;
  table[0] = 3;
}
"""
LONG = """\
template <int N> __global__ void sums(float *p) {
  float held[N];
#pragma unroll
  for (int i = 0; i < N; i++) held[i] = p[i * 32];
  __syncthreads();
#pragma unroll
  for (int i = 0; i < 1500; i++)
    held[i % N] = held[i % N] * p[0] + held[(i + 7) % N];
#pragma unroll
  for (int i = 0; i < N; i++)
    if (p) p[i * 32] = held[i];
}
void *kernels[] = {(void *)sums<9>, (void *)sums<30>, (void *)sums<44>, (void *)sums<60>, (void *)sums<90>, (void *)sums<150>};
"""


def test_asserts_in_the_source_cost_no_second_compile(work):
    work.write("a.cu", FAILING)
    script(work, "logging/cicc", 'echo "$@" >> cicc.log; exec "$REAL_CICC" "$@"')
    shutil.copy(work.repository / "bench/kernels/byte_stores/nvcc", work.path / "logging")
    work.cucov("--root=.", "logging/nvcc", "-arch=sm_90", "-c", "a.cu")
    assert sorted(".plain." in run for run in (work.path / "cicc.log").read_text().splitlines()) == [
        False,
        True,
    ]


def test_kernels_that_are_measured_in_parts_each_get_their_own_cap(work):
    work.write("a.cu", LONG)
    flags = ["-gencode", "arch=compute_90,code=sm_90", "-c", "a.cu"]
    plain = work.run("nvcc", *flags, "-Xptxas", "-v").stderr
    steps = [32, 40, 48, 56, 64, 72, 80, 96, 128, 168, 255]
    expected = {
        name: next(step for step in steps if step >= int(count))
        for name, count in re.findall(r"entry function '(\w+)'.*?Used (\d+) registers", plain, re.DOTALL)
    }
    assert len(set(expected.values())) > 3
    build(work, *flags, "--keep")
    caps = re.findall(r"\.entry (\w+)[^{]*\.maxnreg (\d+)", (work.path / "a.ptx").read_text())
    assert {name: int(cap) for name, cap in caps} == expected


@pytest.mark.parametrize("rdc", ["-rdc=false", "-rdc=true"])
def test_eager_probes_share_their_code(work, rdc):
    work.write("a.cu", "__global__ __launch_bounds__(1024, 2) void k(int *p) { if (*p) p[1]++; p[2]++; }\n")
    build(
        work,
        "-arch=sm_90",
        rdc,
        "-Werror=all-warnings",
        "-shared",
        "-Xcompiler=-fPIC",
        "a.cu",
        "--keep",
        settings=["--eager"],
    )
    assert (work.path / "a.ptx").read_text().count("membar.sys") == 1


def without(side):
    return dict.fromkeys(NOT_RUN, f"it was built with --side={side}")


def test_with_only_the_host_the_device_is_unmeasured(work):
    work.write("a.cu", PROGRAM)
    build(work, "a.cu", "-o", "app", "--keep", env={"CUCOV_SIDE": "host"})
    assert "%gridid" not in (work.path / "a.ptx").read_text()
    work.cucov("run", "--", "./app", env=NO_GPU)
    assert (states(work, "host"), states(work, "device")) == (ON_HOST, without("host"))
    work.cucov("report", "--fail-under=1", status=1)
    work.cucov("report", "--fail-under=1", "--side=host")


def test_with_only_the_device_the_host_is_unmeasured_in_every_kind_of_file(work):
    work.write("a.cu", PROGRAM)
    work.write("b.c", "int one(void) { return 1; }\n")
    work.write(".cucov.ini", "[build]\nside = device\n")
    done = work.cucov("build", "--", "sh", "-c", "gcc -c b.c && nvcc a.cu b.o -o app")
    assert "warning" not in done.stderr
    work.cucov("add", "app")
    assert (states(work, "host"), states(work, "device")) == (without("device"), NOT_RUN)
    assert states(work, "host", "b.c") == {1: "it was built with --side=device"}
    assert "take device, host or both" in work.cucov("--side=gpu", "nvcc", "-c", "a.cu", status=2).stderr


@pytest.mark.gpu
@pytest.mark.parametrize("side", ["device", "host"])
def test_the_chosen_side_is_measured_as_ever(work, side):
    work.write("a.cu", PROGRAM)
    build(work, "-arch=native", "a.cu", "-o", "app", settings=[f"--side={side}"])
    work.cucov("run", "--", "./app")
    found = states(work, "device"), states(work, "host")
    assert found == ((ON_DEVICE, without(side)) if side == "device" else (without(side), ON_HOST))
    assert work.sql("SELECT state, launches FROM kernel_coverage") == [("covered", 1)]
    work.cucov("report", "--fail-under=1", f"--side={side}")


def test_an_unrolled_loop_publishes_an_eager_probe_once(work):
    calls = []
    for rounds in 2, 20:
        work.write(
            "a.cu",
            f"__global__ void k(int *p) {{\n#pragma unroll\nfor (int i = 0; i < {rounds}; i++) p[i] = i;\n}}\n",
        )
        build(work, "-arch=sm_90", "-ptx", "a.cu", settings=["--eager"])
        calls.append((work.path / "a.ptx").read_text().count("call cucov_flush_"))
    assert calls[0] == calls[1] > 0
