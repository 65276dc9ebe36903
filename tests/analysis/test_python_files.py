"""The patch gate, `diff` and `select` on Python files, of which only the kernels count."""

import ast
import json

import pytest
from report_tools import commit, git, make

KERNELS = '''\
"""It's no kernel:
@triton.jit
def shown(x): pass
"""
import triton
import triton.language as tl

SCALE = tl.constexpr(2)


@triton.jit
def helper(x):
    return x // 2


@triton.jit
def sign(p, flag):  # the flag's known at run time
    x = tl.load(p)
    if flag:
        tl.store(p,
                 x + 1)
    else:
        tl.store(p, x - 1)


@triton.autotune(configs=[], key=[])
@triton.jit
def half(p, flag):
    if flag:
        tl.store(p, helper(tl.load(p)))


def launch(p):
    sign[1,](p, True)
'''
# The lines that each test runs, by a word in them.
RAN = {
    "test_it.py::test_up[a b]": ["def sign", "x = ", "if flag:\n        tl.store(p,\n", "tl.store(p,\n"],
    "test_it.py::test_down": ["def sign", "x = ", "if flag:\n        tl.store(p,\n", "tl.store(p, x -"],
    "test_it.py::test_half": [
        "def half",
        "if flag:\n        tl.store(p, h",
        "tl.store(p, h",
        "def helper",
        "return x",
    ],
    "test_it.py::test_idle": ["def half", "if flag:\n        tl.store(p, h"],
}
UP, DOWN, HALF, IDLE = RAN
SUITE = "from kernels import sign\ndef test_down():\n    assert 1\n"


def record(work, run="base", ran=RAN):
    text = (work.path / "kernels.py").read_text()
    script = ["unit k device", "file kernels.py"]
    for kernel in [node for node in ast.parse(text).body if getattr(node, "decorator_list", None)]:
        script.append(f"function {kernel.lineno} {kernel.lineno} {kernel.name} last={kernel.end_lineno}")
        for node in [node for node in ast.walk(kernel) if isinstance(node, ast.stmt)]:
            last = node.lineno if hasattr(node, "body") else node.end_lineno
            script.append(f"line {node.lineno} {node.lineno} last={last}")
    script += [f"process run={run}", "load k"]
    for test, words in ran.items():
        lines = [text[: text.index(word)].count("\n") + 1 for word in words if word in text]
        script += [f'test "{test}"', f"launch kernel k:{','.join(map(str, lines))}"]
    make(work, "\n".join(script) + "\n")
    work.cucov("report", "--run", run)  # keeps the sources, as `cucov run` does


def edit(work, old, new, name="kernels.py"):
    text = (work.path / name).read_text()
    assert old in text
    work.write(name, text.replace(old, new, 1))


def patch(work):
    git(work, "add", "-N", "*.py")
    return git(work, "diff", "HEAD")


@pytest.fixture
def work(work):
    work.write("kernels.py", KERNELS)
    work.write("test_it.py", SUITE)
    commit(work)
    return work


def gate(work, status, *options):
    record(work)
    arguments = ["--patch", "-", "--fail-under", "100", *options]
    return work.cucov("report", *arguments, input=patch(work), status=status)


def test_the_gate_leaves_host_python_alone(work):
    edit(work, "(p, True)", "(p, {False: 1}[False]); print(0)")
    work.write("new.py", "import numba\n@numba.jit\ndef on_the_host(x):\n    return {x: 1}\n")
    work.write("ufunc.py", "import numba  # no cuda\n@numba.vectorize(['i4(i4)'])\ndef f(x):\n    return x\n")
    work.write("build.py", "SOURCE = '__global__ void for_nvcc() { f(); }'\n")
    gate(work, 0)


def test_the_gate_judges_a_kernels_statement_by_any_of_its_lines(work):
    edit(work, "x + 1)", "x + 2)")
    assert "DA:20,1" in gate(work, 0, "--format=lcov").stdout
    edit(work, "x - 1)", "x-1)")
    gate(work, 1)


@pytest.mark.parametrize(
    "text",
    [
        "import triton\n@triton.jit\ndef k(x):\n    x += 1\n",
        "import triton as t\n@t.heuristics({})\n@t.jit(debug=True)\ndef k(x): x += 1\n",
        "from numba.cuda import (grid,\n  jit as kernel)\nclass A:\n  @kernel\n  def k(x):\n    x += 1\n",
        "import triton\n\f@triton.jit\n\fdef k(x):\n\tx += 1\n",
        "import numba\n@numba.vectorize(['i4(i4)'],\n  target='cuda')\ndef k(x):\n    return x\n",
        "from numba import cuda\n@cuda.reduce\ndef k(x, y):\n    return x + y\n",
        "from numba import cuda\ndef k(x):\n    x += 1\nk = cuda.jit(device=True)(k)\n",
        "import cupy\nk = cupy.RawKernel('''\n__global__ void k(int x) { x += 1; }''', 'k')\n",
    ],
)
def test_the_gate_fails_on_a_kernel_that_the_run_never_saw(work, text):
    work.write("new.py", text)
    assert "new.py, of which the run holds no code" in gate(work, 1).stderr
    assert json.loads(work.cucov("report", "--format=json").stdout)["unseen_files"] == ["new.py"]
    gate(work, 0, "--exclude=new.py")
    commit(work)
    work.write("new.py", f"# it's a comment\n{text}x = 1\n")
    gate(work, 0)


def test_the_gate_honours_the_pragma_in_a_file_that_the_run_never_saw(work):
    work.write("new.py", "import triton\n@triton.jit  # pragma: no cover\ndef k(x):\n    x += 1\n")
    gate(work, 0)


def test_the_gate_fails_on_a_string_that_no_test_compiled_beside_kernels_that_ran(work):
    edit(work, "def launch", "k = cupy.RawKernel('__global__ void k() { f(); }', 'k')\ndef launch")
    assert "kernels that no test compiled with probes, at line 33" in gate(work, 1).stderr


@pytest.mark.parametrize(
    ("line", "status"),
    [("ctl.run(torch.cuda.device_count())", 0), ("i = cuda.grid(1)", 1), ("tl.load(p)", 1)],
)
def test_without_its_text_a_script_of_a_cpp_project_is_judged_by_the_patch(work, line, status):
    work.write("a.cpp", "int main() {}\n")
    make(work, "unit a host\nfile a.cpp\nline 0 1\nprocess\nload a\n")
    patch = f"--- a/absent.py\n+++ b/absent.py\n@@ -9 +9 @@\n-    pass\n+    {line}\n"
    said = work.cucov("report", "--patch", "-", "--fail-under", "100", input=patch, status=status).stderr
    assert ("absent.py" in said) == bool(status)


def test_diff_follows_lines_through_comments_and_tells_division_from_one(work):
    record(work)
    edit(work, "import triton\n", "import triton\n\n# /* it's new\n")
    edit(work, "x - 1)", "x - 1)  # down")
    edit(work, "x // 2", "x // 4")
    lost = {test: [word for word in RAN[test] if word not in ("return x", "tl.store(p, x -")] for test in RAN}
    record(work, "new", lost)
    shown = work.cucov("diff", "base", "new", status=1).stdout
    assert "kernels.py:25" in shown and DOWN in shown and HALF not in shown


def chosen(work):
    if not (work.path / "cucov.db").exists():
        record(work)
    return set(work.cucov("select", "-", input=patch(work)).stdout.splitlines())


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("x + 1", "x * 3", {UP}),
        ("x - 1", "x - 2", {DOWN}),
        ("x // 2", "x // 4", {HALF}),
        ("x - 1", "x - typo", {UP, DOWN}),  # it breaks the kernel for both
        ("x - 1", "x - 1.5", {UP, DOWN}),
        ("x // 2", "x // typo", {HALF, IDLE}),  # and its caller, which compiles it
        ("x - 1)\n", "x - 1)\n    return\n", {UP, DOWN}),
        ("    else:\n    ", "", {UP, DOWN}),
        ("x - 1)", "x -\n  1)  # the same", set()),
        ("constexpr(2)", "constexpr(3)", set(RAN)),
        ("key=[]", "key=['p']", set(RAN)),
        ("half(p, flag)", "half(p, flag=0)", set(RAN)),
        ("(p, True)", "(p, False)", set(RAN)),
        ("no kernel", "no  kernel", set(RAN)),
        ("        tl.store(p, helper(tl.load(p)))\n", "        pass\nhalf = sign\n", set(RAN)),
    ],
)
@pytest.mark.parametrize("is_run_after", [False, True])
def test_select_chooses_the_tests_that_can_notice(work, old, new, expected, is_run_after):
    if not is_run_after:
        record(work)
    edit(work, old, new)
    found = chosen(work)
    assert found >= expected if is_run_after else found == expected


@pytest.mark.parametrize("use", ["sign.warmup(1)", "apply[1,](sign)", "from kernels import sign as other"])
def test_select_chooses_all_for_a_kernel_that_may_be_compiled_without_running(work, use):
    work.write("test_it.py", f"{SUITE}{use}\n")
    commit(work)
    record(work)
    edit(work, "x - 1", "x - typo")
    assert chosen(work) == set(RAN)


def test_select_prints_no_name_that_the_patch_may_have_made_stale(work):
    record(work)
    edit(work, "assert 1", "assert 2", "test_it.py")
    assert chosen(work) == {"test_it.py::test_up", DOWN, HALF, IDLE}
    edit(work, "test_down", "test_lower", "test_it.py")
    assert chosen(work) == {"test_it.py"}
    work.write("test_it.py", SUITE)
    git(work, "mv", "test_it.py", "test_moved.py")
    assert chosen(work) == {"test_moved.py"}
    git(work, "rm", "-f", "test_moved.py")
    assert chosen(work) == set()


EMBEDDING = """\
int main() {
  const char *text = R"(
    __global__ void k(int *p) {
      if (*p) return;
      *p = 1;
    })";
  return compile(text);
}
"""


def record_embedding(work):
    sites = "function 3 0 k last=6\nline 3 0\nline 4 0\nline 5 1\n"
    make(
        work,
        f"unit k device\nfile a.cpp\n{sites}process\ntest early\nlaunch k k:0\ntest late\nlaunch k k:0,1\n",
    )
    work.cucov("report")


@pytest.mark.parametrize(
    ("old", "new", "status"), [("*p = 1;", "*p = 1 + 2;", 0), ("(text)", "(text) + 1", 1)]
)
def test_the_gate_tells_a_kernel_in_a_string_from_the_plain_host_code_around_it(work, old, new, status):
    work.write("a.cpp", EMBEDDING)
    commit(work)
    edit(work, old, new, "a.cpp")
    record_embedding(work)
    said = work.cucov("report", "--patch=-", "--fail-under=100", input=patch(work), status=status).stderr
    assert ("host code that was built without probes" in said) == bool(status)


def test_select_does_not_take_an_edit_in_a_string_for_a_plain_statement(work):
    work.write("a.cpp", EMBEDDING)
    commit(work)
    record_embedding(work)
    edit(work, "*p = 1;", "*p = typo;", "a.cpp")
    assert chosen(work) == {"early", "late"}
