"""Each launch of a Python kernel covers just what it ran. RANDOM_KERNELS and RANDOM_SEED ask for more of those."""

import ast
import json
import os

import pytest
import random_kernels
from kernel_tools import check_launches, launches, needs, run, states

pytestmark = pytest.mark.gpu


@needs("triton", "torch")
@pytest.mark.parametrize(
    ("fixture", "flags"),
    [
        ("triton_flow.py", []),
        ("triton_flow.py", ["--eager"]),
        ("triton_conditions.py", ["--level=condition"]),
        ("torch_users.py", []),
    ],
)
def test_triton(work, fixture, flags):
    check_launches(work, fixture, *flags)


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
