"""A finished launch is kept, however the program learnt of its end and however soon it then left."""

import sys

import pytest
from collector_tools import HERE, build_once, column, inexact

pytestmark = pytest.mark.gpu

PROGRAM = HERE / "programs" / "leaving.cu"
MARKS = {
    n: line.split("// ")[1] for n, line in enumerate(PROGRAM.read_text().splitlines(), 1) if ";  // " in line
}
WORKERS = """import ctypes, multiprocessing, sys
library = ctypes.CDLL(sys.argv[1])
def work(number):
    assert library.work(number) == 0
if __name__ == "__main__":
    with multiprocessing.get_context(sys.argv[2]).Pool(1) as pool:
        pool.map(work, [1])
"""


def build(work):
    work.cucov("nvcc", "-arch=native", "-Xcompiler=-fPIC", "-c", PROGRAM)
    work.run("nvcc", "-arch=native", "leaving.o", "-o", "leaving")
    work.run("nvcc", "-arch=native", "-shared", "leaving.o", "-o", "leaving.so")


@pytest.fixture
def built(tmp_path_factory):
    return build_once(tmp_path_factory, "leaving", build)


def check_launches(work):
    query = "select kernel, line from launches join launch_lines using (launch_id) order by launch_id"
    marks = [(kernel.split("(")[0], MARKS[line]) for kernel, line in work.sql(query) if line in MARKS]
    assert (marks, len(column(work, "kernel"))) == ([("first", "first"), ("second", "second")], 2)


def state_of_never(work):
    query = "select line, state from line_coverage where side = 'device'"
    return [state for line, state in work.sql(query) if MARKS.get(line) == "never"]


WAITS = "device stream event event_query stream_query copy default_copy free reset thread graph blocking"


@pytest.mark.parametrize("way", WAITS.split())
def test_after_a_call_that_waits_they_are_finished(work, built, way):
    work.cucov("run", "--", built / "leaving", way, env={"CUDA_LAUNCH_BLOCKING": int(way == "blocking")})
    check_launches(work)
    assert (column(work, "status"), state_of_never(work)) == (["finished"] * 2, ["missed"])


@pytest.mark.parametrize("way", ["flag", "callback"])
def test_with_no_such_call_they_keep_their_vectors(work, built, way):
    work.cucov("run", "--", built / "leaving", way)
    check_launches(work)


@pytest.mark.parametrize("method", ["fork", "forkserver"])
def test_pythons_workers_may_each_start_cuda(work, built, method):
    work.cucov(
        "run",
        "--test",
        "pool",
        "--",
        sys.executable,
        work.write("workers.py", WORKERS),
        built / "leaving.so",
        method,
    )
    check_launches(work)
    assert (column(work, "test"), state_of_never(work)) == (["pool"] * 2, ["missed"])
    assert method != "fork" or inexact(work) == set()
