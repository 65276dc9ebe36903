"""Each launch of a Python kernel covers just what it ran. RANDOM_KERNELS and RANDOM_SEED ask for more of those."""

import ast
import json
import os

import pytest
import random_kernels
from kernel_tools import check_launches, launches, needs, run, states

pytestmark = pytest.mark.gpu


@needs("triton", "torch")
def test_triton_lines_and_branches(work):
    check_launches(work, "triton_flow.py", runs=2)
    check_launches(work, "triton_flow.py", "--eager")


@needs("triton", "torch")
def test_triton_conditions(work):
    check_launches(work, "triton_conditions.py", "--level=condition")


@needs("triton", "torch")
def test_autotuning_and_torch_compile_cold_and_warm(work):
    sums = {"tuned": 8128, "compiled": 396, "both": 8256, "early": 16512}
    sums |= dict.fromkeys(["graphed", "graphed2", "graphed3"], 1016)
    plain = "".join(f"{label} {value}.0\n" for label, value in sums.items())
    check_launches(work, "torch_users.py", runs=2, plain=plain)


FAILING = """\
import torch, triton, triton.language as tl
@triton.jit(debug=True)
def kernel(x, n):
    value = tl.load(x)
    tl.device_assert(value < n)
    tl.store(x, value + 1)
kernel[1,](torch.tensor([7], device="cuda"), 5)
torch.cuda.synchronize()
"""


@needs("triton", "torch")
def test_what_follows_a_failed_assert_is_not_covered(work):
    work.write("main.py", FAILING)
    run(work, "main.py", status=1)
    assert [line for line, state in states(work, "main.py").items() if state == "covered"] == [3, 4, 5]


@needs("numba_cuda")
def test_numba(work):
    check_launches(work, "numba_flow.py", "--level=condition")


FULL_GPU = """
import numpy; numpy.row_stack = numpy.vstack
from numba import cuda

@cuda.jit("void(f4[::1])")
def heavy(x):
    i = cuda.grid(1) % 64
{loads}
    cuda.cg.this_grid().sync()
{decisions}

@cuda.jit(device=True)
def unused():
    pass

(kernel,) = heavy.overloads.values()
threads = kernel.max_threads_per_block
blocks = kernel.max_cooperative_grid_blocks(128)
x = cuda.to_device(numpy.ones(4096, "f"))
heavy[blocks, 128](x)
heavy[1, threads](x)
print(threads, blocks, x.copy_to_host().sum())
"""


@needs("numba_cuda")
def test_a_numba_kernel_still_fills_its_block_and_its_cooperative_grid(work):
    loads = "\n".join(f"    v{n} = x[i + {n * 64}]" for n in range(48))
    decisions = "\n".join(f"    if v{n} > v{47 - n}:\n        x[{n}] = v{n}" for n in range(48))
    work.write("main.py", FULL_GPU.format(loads=loads, decisions=decisions))
    assert run(work, "main.py").stdout == run(work, "main.py", is_plain=True).stdout
    found = list(states(work, "main.py").values())
    assert (found.count("covered"), found.count("missed")) == (99, 50)


def lines_and_outcomes(text, arcs):
    """From coverage.py's arcs. A statement's arc into its body is "true", and any other from it "false"."""
    nodes = {node.lineno: node for node in ast.walk(ast.parse(text)) if isinstance(node, ast.stmt)}
    ran = {}
    for line in {
        start for start, _ in arcs if not isinstance(nodes.get(start), (ast.FunctionDef, type(None)))
    }:
        ends = {end for start, end in arcs if start == line}
        body = {statement.lineno for statement in getattr(nodes[line], "body", [])[:1]}
        ran[line] = ("t" * bool(ends & body) + "f" * bool(ends - body)) if body else ""
    return ran


@needs("triton", "torch", "coverage")
def test_random_kernels_agree_with_the_interpreter_under_coverage_py(work):
    text, calls = random_kernels.write(
        int(os.environ.get("RANDOM_SEED", "1")), int(os.environ.get("RANDOM_KERNELS", "6"))
    )
    work.write("kernels.py", text)
    work.write("launches.json", json.dumps(calls))
    work.write("driver.py", random_kernels.DRIVER)
    interpreted = json.loads(run(work, "driver.py", is_plain=True, env={"TRITON_INTERPRET": 1}).stdout)
    probed = json.loads(run(work, "driver.py").stdout)
    assert [result for result, _ in probed] == [result for result, _ in interpreted]
    rows = ["", *text.splitlines()]
    for call, (_, arcs), covered in zip(calls, interpreted, launches(work, "kernels.py"), strict=True):
        seen = {
            line: "" if "v = " in rows[line] else outcomes  # coverage.py does not see into a line
            for line, outcomes in covered.items()
            if not rows[line].startswith("def ")
        }
        assert seen == lines_and_outcomes(text, arcs), call
