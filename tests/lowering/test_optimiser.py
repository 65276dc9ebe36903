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
