"""Numba kernels compile with probes, or else plain and with a cause. None of this needs a GPU."""

from kernel_tools import FIXTURES, NO_GPU, needs, run, states

pytestmark = needs("numba_cuda")

HEAD = "import numpy; numpy.row_stack = None\nfrom numba import cuda, int32\nfrom offline_numba import compile_for\n"
KERNEL = "@cuda.jit\ndef kernel(x):\n    x[0] = 1 if x[1] else 2\n"


def test_the_fixture_gets_probes(work):
    done = run(work, "numba_flow.py", "compile", flags=["--level=condition"])
    assert done.stdout.split()[1::2] == ["probed"] * 4
    assert set(states(work, "numba_flow.py").values()) <= {NO_GPU, "missed"}


def test_what_the_program_takes_for_itself_is_plain(work):
    rest = (
        "x = [0, 0]\nkernel.py_func(x)\nptx = cuda.compile_ptx(kernel.py_func, (int32[:],), cc=(9, 0))[0]\n"
    )
    work.write(
        "main.py",
        HEAD + KERNEL + rest + "print(x, 'cucov ' in ptx, [n for n in globals() if 'cucov' in n])\n",
    )
    assert run(work, "main.py").stdout == "[2, 0] False []\n"
    assert all("for its own use" in state for state in states(work, "main.py").values())


def test_a_kernel_that_cannot_have_probes_compiles_plain(work):
    kernel = "@cuda.jit\ndef kernel(x, y):\n    has = y is not None and y[0] > 0\n    x[0] = has\n"
    work.write("main.py", HEAD + kernel + "import numba\ncompile_for(kernel, int32[:], numba.none)\n")
    assert run(work, "main.py").stdout == "kernel probed\n"
    assert run(work, "main.py", flags=["--level=condition"]).stdout == "kernel plain\n"
    assert set(states(work, "main.py").values()) == {
        "may have run without probes: Numba does not compile it with them (TypingError)"
    }


def test_a_recursion_keeps_its_frames(work):
    fibonacci = (
        "@cuda.jit('i8(i8)', device=True)\ndef fib(n):\n    return n if n < 2 else fib(n - 1) * fib(n - 2)\n"
    )
    work.write(
        "main.py",
        HEAD + fibonacci + "@cuda.jit\ndef kernel(x):\n    x[0] = fib(x[0])\ncompile_for(kernel, int32[:])\n",
    )
    assert run(work, "main.py").stdout == "kernel plain\n"
    found = states(work, "main.py")
    assert all(state.startswith("may have run") for state in found.values()) and "recursion" in found[9]


def test_the_simulators_kernels_are_not_missed(work):
    work.write("main.py", HEAD.replace("from offline", "# from offline") + KERNEL)
    run(work, "main.py", env={"NUMBA_ENABLE_CUDASIM": 1})
    assert set(states(work, "main.py").values()) == {"may have run without probes: Numba's simulator is on"}


def test_probes_keep_no_shared_memory_that_the_plain_build_drops(work):
    kernel = """\
@cuda.jit
def kernel(x):
    tile = cuda.shared.array(8192, int32)
    tile[x[1]] = x[2]
    if tile[x[0]] > 0:
        pass
compile_for(kernel, int32[:])
"""
    work.write("main.py", HEAD + kernel)
    assert run(work, "main.py").stdout == "kernel plain\n"
    assert all("shared memory" in state for state in states(work, "main.py").values())


def test_ptx_that_links_only_with_lto_does_not_end_the_program(work):
    work.write(
        "numba_flow.py", (FIXTURES / "numba_flow.py").read_text().replace(".param .b32", ".param .f32")
    )
    work.write(
        "main.py",
        "from numba_flow import *\nfrom offline_numba import *\ncompile_for(linked, float32[::1])\n",
    )
    assert run(work, "main.py").stdout == "linked plain\n"
    assert sum("link-time" in state for state in states(work, "numba_flow.py").values()) == 2
