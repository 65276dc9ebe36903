"""Each launch has exactly the lines and outcomes that its program's comments give.

A comment `//@ a b:T c:TF` says that the launches a, b and c ran its line, and which outcomes they took there.
"""

import importlib.util
import re
import shutil
import sys

import pytest
from nvrtc_tools import LIBRARIES, LINK, PROGRAMS, latest, lines, marked, set_up

pytestmark = pytest.mark.gpu


def expected_launches(name):
    text = (PROGRAMS / name).read_text()
    launches = {label: (set(), set()) for label in re.search(r"launches: (.*)", text)[1].split()}
    for number, line in enumerate(text.split("\n"), 1):
        for mark in line.partition("//@")[2].split():
            label, _, outcomes = mark.partition(":")
            launches[label][0].add((name, number))
            launches[label][1].update((number, {"T": "true", "F": "false"}[letter]) for letter in outcomes)
    return list(launches.values())


def measured_launches(work):
    return [
        (
            set(work.sql("SELECT path, line FROM launch_lines WHERE launch_id = ?", launch)),
            set(work.sql("SELECT line, label FROM launch_branches WHERE launch_id = ?", launch)),
        )
        for (launch,) in latest(work, "launch_id", "launches")
    ]


def check_cold_and_warm(work, name, *command):
    """The plain run comes first, and warms the libraries' own caches."""
    caches = work.path / ".caches"
    (caches / "torch").mkdir(parents=True)
    work.env |= {"CUPY_CACHE_DIR": str(caches / "cupy"), "PYTORCH_KERNEL_CACHE_PATH": str(caches / "torch")}
    plain = work.run(*command)
    entries = []
    for _ in "cold", "warm":
        assert work.cucov("run", "--", *command).stdout == plain.stdout
        assert measured_launches(work) == expected_launches(name)
        assert lines(work) == marked(work, name)
        assert not latest(work, "kind, message", "problems")
        entries.append({path.name for path in (work.path / ".cache/nvrtc").iterdir()})
    assert entries[0] == entries[1]
    assert not [path for path in caches.rglob("*") if path.is_file() and b"cucov_unit" in path.read_bytes()]


def build_cpp(work):
    shutil.copy(PROGRAMS / "with_cpp.cpp", work.path)
    work.run("g++", "with_cpp.cpp", *LINK, f"-L{LIBRARIES}/stubs", "-lcuda", "-o", "app")
    capability = work.run("nvidia-smi", "--query-gpu=compute_cap", "--format=csv,noheader").stdout.split()[0]
    return f"-arch=sm_{capability.replace('.', '')}"


@pytest.mark.parametrize("way", ["cubin", "its-ptx", "older-ptx"])
def test_a_cpp_program(work, way):
    arch = build_cpp(set_up(work))
    arguments = {"cubin": [arch], "its-ptx": [arch, "ptx"], "older-ptx": ["-arch=compute_75", "ptx"]}[way]
    check_cold_and_warm(work, "with_cpp.cpp", "./app", *arguments)


def test_what_a_project_generates_for_cupy_is_kept_under_its_kernels_name(work):
    if not importlib.util.find_spec("cupy"):
        pytest.skip("needs cupy")
    script = """import cupy
x = cupy.arange(3.0)
print(cupy.ElementwiseKernel("T x", "T y", " ".join(["y", "=", "x", "*", "3"]), "triple")(x), cupy.sin(x[0]))
words = ['extern "C"', "__global__", "void", "one(double *x)", "{", "*x", "=", "1", ";", "}"]
cupy.RawKernel(" ".join(words), "one")((1,), (1,), (x,))
"""
    set_up(work).write("app.py", script)
    assert work.cucov("run", "--", sys.executable, "app.py").stdout == "[0. 3. 6.] 0.0\n"
    rows = latest(work, "path, state", "line_coverage")
    assert sorted((path.split("/")[-1], state) for path, state in rows) == [
        ("one.cu", "covered"),
        ("triple.cu", "covered"),
    ]


def test_injection_alone_says_that_kernels_ran_plain(work):
    arch = build_cpp(set_up(work))
    work.collect("./app", arch)
    assert latest(work, "kind", "problems") == [("jit-plain",)]


def test_mcdc(work):
    source = """__global__ void decide(int n, int *out) {
  if ((n & 1 || n & 2) && n & 4) *out = 1;
}"""
    script = f"""from rtc import Gpu, Program
gpu = Gpu()
program = Program('''{source}''', "-arch=" + gpu.arch, expressions=["decide"])
module = gpu.load(program)
print([gpu.sum_after(module, program.lowered("decide"), 1, n) for n in (5, 4, 1)])
"""
    set_up(work).write("app.py", script)
    assert work.cucov("run", "--level=mcdc", "--", sys.executable, "app.py").stdout == "[1, 0, 0]\n"
    states = [(4, 0, "covered"), (4, 1, "missed"), (4, 2, "covered")]
    assert latest(work, "line, condition, state", "mcdc_coverage") == states


@pytest.mark.parametrize("package", ["cupy", "cuda.core", "torch"])
def test_a_python_program(work, package):
    if not importlib.util.find_spec(package.split(".")[0]):
        pytest.skip(f"needs {package}")
    name = f"with_{package.replace('.', '_')}.py"
    shutil.copy(PROGRAMS / name, set_up(work).path)
    check_cold_and_warm(work, name, sys.executable, name)
