"""`cucov run -- pytest` names each test, and hands kernels' lines to coverage.py."""

import json
import sys

import pytest
from fake_tools import needs_fake, steps, with_fake

LIBRARY = """\
int shared(void) { return 1; }
int one(void) { return 1; }
int two(void) { return 2; }
"""
SUITE = """\
import ctypes, os, subprocess, sys
import pytest
library = ctypes.CDLL(os.path.dirname(__file__) + "/../library.so")

@pytest.fixture(scope="module")
def ready():
    yield library.shared()
    library.shared()

@pytest.mark.xdist_group("group")
def test_one(ready):
    assert library.one() == ready

@pytest.mark.parametrize("text", ["a b", "é@::['"])
def test_two(text, ready):
    assert library.two() == 2 * ready

def test_child():
    code = f"import ctypes; ctypes.CDLL({library._name!r}).one()"
    subprocess.run([sys.executable, "-c", code], env=dict(os.environ), check=True)
"""
ONE, CHILD = "tests/test_it.py::test_one", "tests/test_it.py::test_child"
TWOS = ["tests/test_it.py::test_two[a b]", "tests/test_it.py::test_two[\\xe9@::[']"]


def run_pytest(work, *arguments, flags=(), **options):
    return work.cucov("run", *flags, "--", sys.executable, "-m", "pytest", *arguments, **options).stdout


def lines_of_tests(work):
    return set(work.sql("SELECT test, line FROM tests LEFT JOIN test_lines USING (run_id, test)"))


@pytest.fixture
def suite(work):
    work.cucov("--root=.", "cc", "-shared", "-fPIC", work.write("library.c", LIBRARY), "-o", "library.so")
    work.write("tests/test_it.py", SUITE)
    work.write("tests/pytest.ini", "[pytest]\n")  # so ids are not from the current folder
    return work


@pytest.mark.parametrize("arguments", [[], ["-n2", "--dist=loadgroup"]])
def test_each_test_has_its_own_lines_and_a_shared_fixture_is_nobodys(suite, arguments):
    run_pytest(suite, "tests", *arguments, flags=["--no-jit"])
    assert lines_of_tests(suite) == {(ONE, 2), (CHILD, 2), (TWOS[0], 3), (TWOS[1], 3)}
    assert suite.sql("SELECT DISTINCT state FROM line_coverage") == [("covered",)]


def test_a_given_name_wins(suite):
    run_pytest(suite, "tests", flags=["--test=all"])
    assert lines_of_tests(suite) == {("all", 1), ("all", 2), ("all", 3)}


@pytest.mark.parametrize(("line", "count"), [(1, 4), (3, 2)])
def test_pytest_takes_what_select_prints(suite, line, count):
    run_pytest(suite, "tests")
    old = LIBRARY.splitlines()[line - 1]
    patch = (
        f"--- a/library.c\n+++ b/library.c\n@@ -{line} +{line} @@\n-{old}\n+{old.replace('; }', ' + 0; }')}\n"
    )
    chosen = suite.cucov("select", "-", input=patch).stdout.splitlines()
    assert set(TWOS) <= set(chosen) and len(chosen) >= count
    assert f"{len(chosen)} passed" in suite.run(sys.executable, "-m", "pytest", *chosen).stdout


def test_outside_a_run_pytest_has_no_plugin_of_ours(work):
    work.write("test_it.py", "import sys\ndef test_it():\n    assert 'cucov' not in sys.modules\n")
    work.run(sys.executable, "-m", "pytest")


KERNEL = """\
def kernel(value):
    if value < 0:
        value = 0
    unknown()
"""
PTX = """\
.version 8.0
.target sm_90
.address_size 64
.visible .entry kernel(.param .u32 value)
{
.reg .pred %p<2>;
.reg .b32 %r<3>;
ld.param.u32 %r1, [value];
setp.ge.s32 %p1, %r1, 0;
selp.b32 %r2, 2, 1, %p1;
cucov 0, 3, %r2;
ret;
}
"""
SITES = [
    *({"kind": "line", "line": 2, "probe": probe} for probe in (0, 1)),
    {"kind": "branch", "line": 2, "probe": 0, "text": "true"},
    {"kind": "branch", "line": 2, "probe": 1, "text": "false", "outcome": 1},
    {"kind": "line", "line": 3, "probe": 0},
]
LAUNCHES = """\
import subprocess
import pytest
from package import kernels

@pytest.mark.parametrize("probe", [0, 1])
def test_it(probe):
    subprocess.run([*{command}, f"launch {{probe}}"], check=True)
"""


@pytest.fixture
def launches(work):
    """A fake GPU runs the kernel, once with a negative value."""
    pytest.importorskip("pytest_cov")
    work.write("package/kernels.py", KERNEL)
    sites = [site | {"file": 0} for site in [*SITES, {"kind": "line", "line": 4, "cause": "a test says so"}]]
    listing = {"root": str(work.path), "arch": "sm_90", "files": ["package/kernels.py"], "sites": sites}
    lowered = work.cucov("lower", work.write("a.ptx", PTX), work.write("sites.json", json.dumps(listing)))
    work.run("nvcc", "-cubin", "-arch=sm_90", work.write("probed.ptx", lowered.stdout))
    command = [str(word) for word in steps("init; context 0; load probed.cubin")]
    work.write("test_it.py", LAUNCHES.format(command=command))
    del with_fake(work).env["CUCOV_TEST"]
    return work


def reported(work):
    files = json.loads((work.path / "coverage.json").read_text())["files"]
    kernels = files.get("package/kernels.py")
    return kernels and (kernels["executed_lines"], kernels.get("executed_branches"))


def not_run(work):
    kernels = json.loads((work.path / "coverage.json").read_text())["files"]["package/kernels.py"]
    return kernels["missing_lines"], kernels["excluded_lines"]


def negative_and_not(work):
    """The lowering chooses which bit stands for which outcome."""
    run_pytest(work, flags=["--run=nightly"])
    [(negative,)] = work.sql("SELECT test FROM test_lines WHERE line = 3")
    return negative, next(test for (test,) in work.sql("SELECT test FROM tests") if test != negative)


@needs_fake
def test_kernel_lines_and_arcs_are_in_the_report_of_pytest_cov(launches):
    negative, other = negative_and_not(launches)
    assert "not measured (1) show as excluded" in run_pytest(launches, other, "--cov", "--cov-report=json")
    assert reported(launches) == ([1, 2], None) and not_run(launches) == ([3], [4])
    run_pytest(
        launches, negative, "-n2", "--cov=package", "--cov-branch", "--cov-report=json", "--cov-fail-under=1"
    )
    assert reported(launches) == ([1, 2, 3], [[2, 3]])


@needs_fake
def test_the_gate_of_pytest_cov_does_not_pass_unmeasured_lines(launches):
    shown = run_pytest(launches, "--cov=package", "--cov-fail-under=100", "--cov-report=json", status=1)
    assert "not measured (1) show as missing" in shown and not_run(launches) == ([4], [])


@pytest.mark.parametrize("settings", ["", "branch = true\npatch = subprocess\nrelative_files = true"])
def test_cucovs_own_modules_are_not_in_the_report(work, settings):
    pytest.importorskip("pytest_cov")
    work.write(".coveragerc", f"[run]\n{settings}\n")
    child = "subprocess.run([sys.executable, '-c', 'pass'])"
    work.write("test_it.py", f"import subprocess, sys\ndef test_it():\n    {child}\n")
    run_pytest(work, "--cov", "--cov-report=json")
    files = json.loads((work.path / "coverage.json").read_text())["files"]
    assert "test_it.py" in files and not [name for name in files if "/cucov/python/" in name]


def test_an_item_of_a_pytest_before_7_has_a_name(work):
    code = """
from types import SimpleNamespace as S
from cucov.pytest_plugin import Session
print(Session(S(invocation_params=S(dir="/a")), None, None).argument_for(S(nodeid="t.py::it", fspath="/a/b/t.py")))
"""
    assert work.cucov("run", "--", sys.executable, "-c", code).stdout == "b/t.py::it\n"


@needs_fake
def test_a_file_that_coverage_leaves_out_stays_out(launches):
    assert "cucov:" not in run_pytest(launches, "--cov=test_it", "--cov-report=json")
    assert reported(launches) is None


@needs_fake
def test_they_are_also_in_the_data_of_coverage_run_with_relative_names(launches):
    launches.write(".coveragerc", "[run]\nrelative_files = true\n")
    launches.cucov("run", "--", sys.executable, "-m", "coverage", "run", "-m", "pytest")
    launches.run(sys.executable, "-m", "coverage", "json")
    assert reported(launches) == ([1, 2, 3], None)


@needs_fake
def test_a_session_gets_no_lines_from_an_earlier_one_of_its_run(launches):
    _, other = negative_and_not(launches)
    run_pytest(launches, other, "--cov", "--cov-report=json", flags=["--run=nightly"])
    assert reported(launches) == ([1, 2], None)


@needs_fake
def test_tests_pass_although_the_results_cannot_be_read(launches):
    launches.write(
        "conftest.py", "import os\ndef pytest_collection_finish():\n    os.environ['CUCOV_RUN'] = ''\n"
    )
    assert "cucov: kernels' lines are not in coverage.py's data" in run_pytest(launches, "--cov")
