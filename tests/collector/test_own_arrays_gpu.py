"""gpu/own_arrays.cu on the GPU. It uses plain nvcc, so a failure here is the collector's."""

import pytest
from collector_tools import build_once, column, covered, credited, inexact, problems, vectors
from gpu_tools import builder, each, runner

pytestmark = pytest.mark.gpu

BUILDS = {
    "own": "own_arrays.cu own_arrays_other.cu -lcuda",
    "own_ptx": "own_arrays.cu own_arrays_other.cu -lcuda -arch=compute_75",
    "own_rdc": "own_arrays.cu own_arrays_other.cu -lcuda -rdc=true",
}


@pytest.fixture
def run(work, tmp_path_factory):
    return runner(work, build_once(tmp_path_factory, "gpu-arrays", builder(BUILDS)), "own")


@pytest.mark.parametrize("program", ["own", "own_rdc"])
@pytest.mark.parametrize("arrays", ["bits,bytes:bytes,outer::wide", "managed"])
def test_own_arrays_give_each_launch_its_bits_and_read_the_same(work, run, program, arrays):
    assert run("serial", program=program, CUCOV_ARRAY=arrays).stdout == "1 55 \n9 \n7 202 800000\n"
    for array in arrays.replace(":bytes", "").split(","):
        first = 99 * 64 if array == "outer::wide" else 0
        assert vectors(work, array) == each(*(first + probe for probe in [1, 55, 1, 55, 9])), array
    assert problems(work) <= {"array-copies"}


@pytest.mark.parametrize(("array", "read"), [("bits", "1 2 \n"), ("managed", "6\n")])
def test_a_host_that_reads_while_a_kernel_runs_sees_the_old_bits(work, run, array, read):
    assert run("watched", array, program="own", CUCOV_ARRAY=array).stdout == read
    assert vectors(work, array) == [[1], []]
    assert credited(work, f"own watched {array}", array) == [1, 2]
    assert problems(work) == {"array-overlap"}


def test_overlapping_launches_and_graphs_count_for_their_test_alone(work, run):
    assert run("overlapping", program="own", CUCOV_ARRAY="bits").stdout == "1 2 3 4 \n"
    assert vectors(work, "bits") == [[1], [], [], [], [2]]
    assert [credited(work, test, "bits") for test in ["overlapping", "graph"]] == [[2, 3], [4]]
    assert inexact(work) == {"overlapping", "graph"}


def test_threads_that_share_an_array_read_it_right_and_get_no_others_bits(work, run):
    run("contended", program="own", CUCOV_ARRAY="bytes:bytes")
    rows = list(zip(column(work, "grid_x"), vectors(work, "bytes")))
    assert len(rows) == 1600
    assert {len(vector) for _, vector in rows} == {0, 1}
    assert all(vector in ([], [grid]) for grid, vector in rows)
    assert credited(work, "own contended", "bytes") == list(range(1, 65))


def test_the_collectors_kernels_also_work_from_their_ptx(work, run):
    run("overlapping", program="own_ptx", CUCOV_ARRAY="bits", CUDA_FORCE_PTX_JIT=1)
    assert vectors(work, "bits") == [[1], [], [], [], [2]]
    assert credited(work, "graph", "bits") == [4]


def test_a_readonly_array_is_never_cleared(work, run):
    assert run("read_by_a_kernel", program="own", CUCOV_ARRAY="bits:readonly").stdout == "2\n"
    assert covered(work, "bits") == [1]


def test_private_copies_are_all_collected_and_the_trap_is_named(work, run):
    done = run("two_files", program="own", CUCOV_ARRAY="bits")
    assert done.stdout == "1 \n"
    assert "-rdc=true is missing" in done.stderr
    assert vectors(work, "bits") == each(1, 2)


def test_a_misspelt_array_gets_near_names(run):
    assert "near names: outer::wide" in run("serial", program="own", CUCOV_ARRAY="wide").stderr
