"""programs/own_*.cu on the GPU. They use plain nvcc, so a failure here is the collector's."""

import pytest
from collector_tools import build_once, column, covered, credited, inexact, problems, vectors
from gpu_tools import builder, each, runner

pytestmark = pytest.mark.gpu

BUILDS = {
    "own": "own_arrays.cu own_arrays_other.cu -lcuda",
    "own_ptx": "own_arrays.cu own_arrays_other.cu -lcuda -arch=compute_75",
    "own_rdc": "own_arrays.cu own_arrays_other.cu -lcuda -rdc=true",
    "counters": "own_counters.cu -lcuda",
}
SERIAL = "1 55 \n9 \n7 202 800000\n"


@pytest.fixture
def run(work, tmp_path_factory):
    return runner(work, build_once(tmp_path_factory, "gpu-arrays", builder(BUILDS)), "own")


@pytest.mark.parametrize("program", ["own", "own_rdc"])
@pytest.mark.parametrize("arrays", ["bits,bytes:bytes,outer::wide", "managed"])
def test_isolated_arrays_give_each_launch_its_bits_and_read_the_same(work, run, program, arrays):
    isolated = ",".join(f"{array}:isolate" for array in arrays.split(","))
    assert run("serial", program=program, CUCOV_ARRAY=isolated).stdout == SERIAL
    for array in arrays.replace(":bytes", "").split(","):
        first = 99 * 64 if array == "outer::wide" else 0
        assert vectors(work, array) == each(*(first + probe for probe in [1, 55, 1, 55, 9])), array
    assert problems(work) <= {"array-copies"}


@pytest.mark.parametrize(("array", "read"), [("bits", "1 2 \n"), ("managed", "6\n")])
def test_a_host_that_reads_while_a_kernel_runs_sees_the_old_bits(work, run, array, read):
    assert run("watched", array, CUCOV_ARRAY=f"{array}:isolate").stdout == read
    assert vectors(work, array) == [[1], []]
    assert credited(work, f"own watched {array}", array) == [1, 2]
    assert problems(work) == {"array-overlap"}


@pytest.mark.parametrize(("setting", "last"), [("bits:isolate", [2]), ("bits", [])])
def test_overlapping_launches_and_graphs_count_for_their_test_alone(work, run, setting, last):
    assert run("overlapping", CUCOV_ARRAY=setting).stdout == "1 2 3 4 \n"
    assert vectors(work, "bits") == [[1], [], [], [], last]
    assert [credited(work, test, "bits") for test in ["overlapping", "graph"]] == [[2, 3], [4]]
    assert inexact(work) == {"overlapping", "graph"} | (set() if last else {"alone again"})


@pytest.mark.parametrize("mode", ["isolate", "readonly"])
def test_threads_that_share_an_array_read_it_right_and_get_no_others_bits(work, run, mode):
    run("contended", CUCOV_ARRAY=f"bytes:bytes:{mode}")
    rows = list(zip(column(work, "grid_x"), vectors(work, "bytes")))
    assert len(rows) == 1600
    assert mode == "readonly" or {len(vector) for _, vector in rows} == {0, 1}
    assert all(vector in ([], [grid]) for grid, vector in rows)
    assert credited(work, "own contended", "bytes") == list(range(1, 65))


def test_the_collectors_kernels_also_work_from_their_ptx(work, run):
    run("overlapping", program="own_ptx", CUCOV_ARRAY="bits:isolate", CUDA_FORCE_PTX_JIT=1)
    assert vectors(work, "bits") == [[1], [], [], [], [2]]
    assert credited(work, "graph", "bits") == [4]


def test_a_readonly_array_is_never_cleared(work, run):
    assert run("read_by_a_kernel", CUCOV_ARRAY="bits:readonly").stdout == "2\n"
    assert covered(work, "bits") == [1]


def test_private_copies_are_all_collected_and_the_trap_is_named(work, run):
    done = run("two_files", CUCOV_ARRAY="bits")
    assert done.stdout == "1 \n"
    assert "-rdc=true is missing" in done.stderr
    assert vectors(work, "bits") == each(1, 2)


def test_a_misspelt_array_gets_near_names(run):
    assert "near names: outer::wide" in run("serial", CUCOV_ARRAY="wide").stderr


@pytest.fixture(params=["on_device", "managed"])
def array(request):
    return request.param


@pytest.fixture
def count(run, array):
    return lambda scenario: run(scenario, array, program="counters", CUCOV_ARRAY=f"{array}:bytes").stdout


@pytest.mark.parametrize(
    ("scenario", "printed", "launches", "noted"),
    [
        ("counts", "6,0,0 news=0\n", [[0]] * 6, set()),
        ("reads", "0,1,0 news=1\n", [[1]] + [[]] * 5, {"array-readonly"}),
        ("clears", "0,0,0 news=0\n", [[2], []], set()),
        ("sums", "0,0,1 news=1\n", [[2], []], {"array-readonly"}),
    ],
)
def test_kernels_may_count_in_read_and_clear_an_array(work, count, array, scenario, printed, launches, noted):
    assert count(scenario) == printed
    assert (vectors(work, array), inexact(work), problems(work)) == (launches, set(), noted)


def test_only_a_test_that_may_have_set_an_element_unseen_is_inexact(work, count, array):
    count("tests")
    assert vectors(work, array) == [[0], [0], [35], [], [], [35]]
    assert inexact(work) == {"sets again"}


@pytest.mark.parametrize("scenario", ["behind_a_kernel", "behind_a_host_function"])
def test_a_program_can_queue_its_work_behind_a_stream_that_it_holds(work, count, array, scenario):
    assert count(scenario) == "0,0,1 news=0\n"
    assert credited(work, f"counters {scenario} {array}", array) == list(range(39))
    assert vectors(work, array)[-3:] == [[], [], [2]]
    assert (inexact(work), problems(work)) == (set(), {"array-readonly", "array-backlog"})


@pytest.mark.parametrize(
    ("scenario", "last"),
    [("cleared_in_a_backlog", ["unmeasured"] * 2), ("filled_after_a_backlog", ["covered", "missed"])],
)
def test_what_a_backlog_set_is_never_called_missed(work, count, array, scenario, last):
    assert count(scenario) == "0,0,0 news=0\n"
    query = "select state from probe_coverage where array = ? and probe >= 38 order by probe"
    assert [state for (state,) in work.sql(query, array)] == last


def test_only_the_array_that_asks_for_it_is_isolated(work, run):
    assert run("serial", CUCOV_ARRAY="bits,bytes:bytes:isolate").stdout == SERIAL
    assert vectors(work, "bits") == [[1], [55], [], [], [9]]
    assert vectors(work, "bytes") == each(1, 55, 1, 55, 9)
