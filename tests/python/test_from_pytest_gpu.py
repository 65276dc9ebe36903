"""The manual's three lines, with real Triton kernels, and what the other commands make of that run."""

import json
import sys

import pytest

pytestmark = pytest.mark.gpu

KERNELS = """\
import triton
import triton.language as tl


@triton.jit
def step(p):
    x = tl.load(p)
    if x > 0:
        tl.store(p, x + 1)
    elif x < 0:
        tl.store(p, x - 1)
    else:
        tl.store(p, 7)


@triton.jit
def clear(p):
    tl.store(p, 0)
"""
SUITE = """\
import torch
from kernels import clear, step

def stepped(value):
    tensor = torch.tensor([value], device="cuda")
    step[1,](tensor)
    return tensor.item()

def test_up():
    assert stepped(1) == 2

def test_down():
    assert stepped(-1) == -2

def test_unwaited():
    clear[1,](torch.ones(1, dtype=torch.int32, device="cuda"))
"""


@pytest.mark.parametrize("workers", ["0", "2"])
def test_pytest_cov_shows_kernel_lines_and_select_names_their_tests(work, workers):
    for module in "torch", "triton", "pytest_cov":
        pytest.importorskip(module)
    work.write("kernels.py", KERNELS)
    work.write("test_it.py", SUITE)
    work.write(".cucov.ini", "")
    env = {"CUCOV_JIT_CACHE": work.path / "cache", "TRITON_CACHE_DIR": work.path / "triton-cache"}
    arguments = ["-n", workers, "--cov=.", "--cov-branch", "--cov-report=json", "-p", "no:benchmark"]
    work.cucov("run", "--", sys.executable, "-m", "pytest", *arguments, env=env)
    shown = json.loads((work.path / "coverage.json").read_text())["files"]["kernels.py"]
    assert (shown["missing_lines"], shown["missing_branches"]) == ([13], [[10, 13]])
    assert "test_it.py::test_unwaited" in work.cucov("who", "kernels.py:18").stdout
    assert work.sql("SELECT count(*), sum(inexact) FROM tests") == [(3, 0)]
    assert work.sql("SELECT * FROM problems") == []

    def chosen(new):
        patch = f"--- a/kernels.py\n+++ b/kernels.py\n@@ -11 +11 @@\n-{KERNELS.splitlines()[10]}\n+        {new}\n"
        return sorted(
            name.partition("::")[2] for name in work.cucov("select", "-", input=patch).stdout.split()
        )

    assert chosen("tl.store(p, x - 2)") == ["test_down"]
    assert chosen("tl.store(p, typo)") == ["test_down", "test_up"]
