"""Probes leave the optimiser free to do what matters most for speed."""

import re
from pathlib import Path

import pytest

PROGRAMS = Path(__file__).parent / "programs"
SMALL_DECISIONS = """\
__device__ int clamp(int i, int n) {
  if (i < 0) return 0;
  if (i >= n) return n - 1;
  return i;
}
__global__ void blur(int n, const float *in, float *out) {
  float sum = 0;
#pragma unroll
  for (int step = -4; step <= 4; step++) {
    float value = in[clamp((int)threadIdx.x + step, n)];
    if (value > 0) sum += value;
  }
  out[threadIdx.x] = sum;
}
"""
LONG_CONDITION = f"""\
__global__ void spin(volatile float *data, float x) {{
  for (;;) {{
    asm volatile("DECLARATION");
    {"x = x * x + data[1]; data[2] = x;" * 12}
    if (x > 100) break;
    data[3] += x;
    __threadfence();
  }}
  asm volatile("ENDING");
}}
"""
DEAD_ARM = """\
__device__ void defined_nowhere(int);
template <bool enabled> __global__ void maybe(int n) {
  if (enabled && n > 0) defined_nowhere(n);
}
template __global__ void maybe<false>(int);
"""


def ptx_of(work, source, *cucov):
    work.run(*cucov, "nvcc", "-arch=sm_90", "-ptx", source, "-o", "a.ptx")
    text = (work.path / "a.ptx").read_text()
    assert ("cucov_bits" in text) == bool(cucov)
    return text


@pytest.mark.parametrize("level", ["line", "branch", "condition"])
def test_a_loop_whose_bound_has_many_probes_is_still_unrolled(work, level):
    for cucov in [], ["cucov", f"--root={PROGRAMS}", f"--level={level}"]:
        assert ".local" not in ptx_of(work, PROGRAMS / "long_bound.cu", *cucov)


def test_a_loop_whose_body_has_many_probes_is_still_unrolled(work):
    for cucov in [], ["cucov", f"--root={PROGRAMS}"]:
        assert ptx_of(work, PROGRAMS / "long_body.cu", *cucov).count("// one round") == 128


@pytest.mark.parametrize("level", ["line", "branch"])
def test_small_decisions_still_become_selects(work, level):
    text = ptx_of(work, work.write("a.cu", SMALL_DECISIONS), "cucov", "--root=.", f"--level={level}")
    # A probe that kept one `if` a branch would leave a jump in each of the loop's nine rounds.
    assert len(re.findall(r"^\s*@.*\bbra\b.*\$L__BB", text, re.MULTILINE)) < 9


@pytest.mark.parametrize(
    ("declaration", "ending"), [(".reg .u32 seen;", ""), ("AGAIN:", ""), ("{ .reg .u32 seen;", "}")]
)
def test_inline_ptx_that_declares_a_name_is_not_copied(work, declaration, ending):
    source = work.write("a.cu", LONG_CONDITION.replace("DECLARATION", declaration).replace("ENDING", ending))
    for cucov in [], ["cucov", "--root=."]:
        assert ptx_of(work, source, *cucov).count(declaration) == 1


@pytest.mark.parametrize("flags", ["-O3", "-Ofc=min", "-Ofc=mid", "-Ofc=max"])
def test_an_arm_that_a_constant_rules_out_is_still_dropped(work, flags):
    work.write("a.cu", DEAD_ARM)
    command = ["nvcc", flags, "-cubin", "a.cu"]
    if "Unknown option" in work.run(*command, status=None).stderr:
        pytest.skip(f"this nvcc has no {flags}")
    work.run(*command)
    assert work.cucov("--root=.", *command).stderr == ""
