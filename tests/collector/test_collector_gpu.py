"""programs/launching.cu on the GPU. It uses plain nvcc, so a failure here is the collector's."""

import signal
import sqlite3
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from collector_tools import (
    build_once,
    column,
    covered,
    credited,
    inexact,
    kill_when_ready,
    problems,
    vectors,
)
from gpu_tools import builder, each, runner

pytestmark = pytest.mark.gpu

BUILDS = {
    "launching": "launching.cu -lcuda",
    "per_thread": "launching.cu -lcuda --default-stream per-thread",
    "rdc": "launching.cu -lcuda -rdc=true",
    "plugin.so": "plugin.cu -shared -Xcompiler -fPIC",
    "plugin.cubin": "plugin.cu -cubin",
    "plugin.ptx": "plugin.cu -ptx",
    "own": "own_arrays.cu own_arrays_other.cu -lcuda",
}


@pytest.fixture(scope="session")
def built(tmp_path_factory):
    return build_once(tmp_path_factory, "gpu", builder(BUILDS))


@pytest.fixture
def run(work, built):
    return runner(work, built, "launching")


@pytest.mark.parametrize("loading", ["LAZY", "EAGER"])
@pytest.mark.parametrize("program", ["launching", "per_thread"])
def test_each_way_to_launch_gives_one_row(work, run, program, loading):
    assert run("ways", program=program, CUDA_MODULE_LOADING=loading).stderr == ""
    assert vectors(work) == each(*range(1, 10))
    shape = "kernel, status, grid_x, grid_y, grid_z, block_x, block_y, block_z, duration_ns > 0"
    assert work.sql(f"select {shape} from launches order by launch_id")[0] == (
        "hit(int)",
        "finished",
        2,
        3,
        4,
        5,
        6,
        7,
        1,
    )
    assert work.sql("select state from probe_coverage where probe = 4000") == [("missed",)]
    assert problems(work) == set()


@pytest.mark.parametrize("program", ["launching", "per_thread"])
def test_threads_keep_their_bits_and_their_order(work, run, program):
    run("threads", program=program)
    grids = column(work, "grid_x")
    assert vectors(work) == each(*grids)
    assert sorted(grids, key=lambda grid: (grid - 1) // 100) == list(range(1, 801))
    assert problems(work) == set()


def test_kernels_that_wait_for_each_other_and_the_host_end(work, run):
    run("waiting")
    assert vectors(work) == [[10, 11], [20, 21]]
    assert set(column(work, "test")) == {"launching waiting"}


def test_a_probe_before_lanes_leave_and_the_rest_shuffle(work, run):
    run("lanes_leave")
    assert vectors(work) == [[*range(64), 100]] * 20


def test_a_long_kernel_has_one_row_and_its_duration(work, run):
    run("long_kernel")
    assert vectors(work) == each(1, 2)
    assert column(work, "status") == ["finished"] * 2
    assert column(work, "duration_ns")[1] > 10**8
    assert (problems(work), inexact(work)) == (set(), set())


@pytest.mark.parametrize("program", ["launching", "per_thread"])
def test_each_replay_has_its_own_vectors_though_streams_alternate(work, run, program):
    run("captured", program=program)
    assert vectors(work) == [vector for replay in range(200) for vector in each(1, 10 + replay)]
    assert problems(work) == set()


def test_another_threads_capture_survives(work, run):
    run("beside_a_capture")
    assert vectors(work) == each(1, 2)


def test_graphs_built_by_hand_nested_and_updated(work, run):
    run("built_by_hand")
    for test, first in {"first": 1, "node set": 3, "updated": 4, "twin": 1}.items():
        assert sorted(vectors(work, where=f"test = '{test}'")) == sorted(each(first, 2)), test
    assert problems(work) == set()


def test_a_loop_node_counts_for_its_replay(work, run):
    run("conditional")
    for test, loop in {"first": [30, 31, 32], "second": [33, 34, 35]}.items():
        assert credited(work, test) == [1, *loop]
        assert sorted(vectors(work, where=f"test = '{test}'")) == [[1], loop]


def test_a_switch_node_runs_the_body_that_was_chosen(work, run):
    assert run("switches").stdout == "0 wrong\n"
    assert (len(vectors(work)), problems(work)) == (2 * 200, set())


def test_a_launch_from_the_device_counts_for_its_test_alone(work, run):
    run("from_the_device", program="rdc")
    assert vectors(work) == each(3, 1)
    assert (credited(work, "before"), credited(work, "parent")) == ([3], [1, 2])
    assert (problems(work), inexact(work)) == ({"device-launch"}, set())


def test_modules_are_unloaded_and_loaded_again(work, run, built):
    run(
        "reloaded", *[built / name for name in ["plugin.cubin", "plugin.cubin", "plugin.ptx", "plugin.cubin"]]
    )
    assert vectors(work) == each(1, 2, 3, 4)
    assert problems(work) == set()


def test_a_library_is_closed_and_opened_again(work, run, built):
    run("closed_library", built / "plugin.so")
    assert vectors(work) == each(1, 11, 2, 12, 3, 13)
    assert problems(work) == set()


def test_contexts_made_by_several_threads_at_once(work, run, built):
    run("contexts", built / "plugin.cubin")
    assert sorted(vectors(work)) == each(1, 2, 3)
    assert problems(work) == set()


def test_launches_around_device_resets(work, run):
    run("reset")
    assert vectors(work) == each(1, 2, 3)
    assert problems(work) == set()


def test_children_of_a_fork_repeat_nothing(work, run):
    run("forks")
    assert vectors(work) == each(1, 2)
    assert work.sql("select ended from processes") == [(1,)]


def test_exit_from_another_thread_waits_for_a_short_kernel(work, run):
    run("exit_from_a_thread", status=7)
    assert vectors(work) == each(1, 2)
    assert problems(work) == set()


def test_exit_leaves_a_kernel_that_never_ends(work, run):
    run("exit_while_hanging")
    assert vectors(work) == each(1, 2)
    assert column(work, "status") == ["finished", "unfinished"]
    assert problems(work) == {"unfinished-launch"}


def test_a_launch_after_the_collectors_exit_handler_counts_if_it_runs(work, run):
    ran = run("late_launch").stdout == "0\n"
    assert vectors(work) == each(1, *[2] * ran)


def test_a_full_ring_leaves_the_runs_coverage_exact(work, run):
    run("flood")
    assert covered(work) == [*range(120 * 32), 3999]
    assert ("ring-full" in problems(work), inexact(work)) == (True, {"launching flood"})


def test_an_abrupt_exit_is_reported(work, run):
    run("abrupt_exit", status=7)
    assert (vectors(work), problems(work)) == ([[1]], {"process-died"})


@pytest.mark.parametrize(("ending", "status"), [("exec", 0), ("fault", -signal.SIGSEGV)])
def test_launches_just_before_a_sudden_end_are_kept(work, run, ending, status):
    run("sudden_end", ending, status=status)
    assert vectors(work) == each(*range(100))
    assert (problems(work), inexact(work)) == ({"process-died"}, {f"launching sudden_end {ending}"})
    assert work.sql("pragma integrity_check") == [("ok",)]


def test_ranks_write_to_one_run_at_once(work, built):
    def one(rank):
        work.collect(built / "launching", "repeat", rank, env={"OMPI_COMM_WORLD_RANK": rank}, timeout=120)

    ranks = range(12)
    with ThreadPoolExecutor(len(ranks)) as pool:
        list(pool.map(one, ranks))
    assert work.sql(
        """select rank, probe, count(*) from processes join launches using (process_id)
           join launch_probes using (launch_id) group by 1, 2 order by 1"""
    ) == [(rank, rank, 100) for rank in ranks]
    assert (work.sql("select count(*) from runs"), problems(work)) == ([(1,)], set())


WITH_OWN_SQLITE = """import ctypes, sqlite3, sys
own = sqlite3.connect("own.db")
own.execute("create table launched (probe)")
plugin = ctypes.CDLL(sys.argv[1])
for probe in 1, 2:
    own.execute("insert into launched values (?)", [probe])
    plugin.launch_in_plugin(probe)
own.commit()
print(own.execute("select probe from launched").fetchall(), sqlite3.sqlite_version)
"""


def test_a_program_with_its_own_sqlite_is_undisturbed(work, built):
    done = work.collect(sys.executable, "-c", WITH_OWN_SQLITE, built / "plugin.so", timeout=60)
    assert done.stdout == f"[(1,), (2,)] {sqlite3.sqlite_version}\n"
    assert (vectors(work), problems(work)) == (each(1, 2), set())


def test_a_kernel_that_hangs_until_the_kill_shows_how_far_it_got(work, built):
    kill_when_ready(work, built / "launching", "hang")
    assert vectors(work) == [[1], [2], []]
    assert column(work, "status") == ["finished", "unfinished", "unfinished"]
    assert problems(work) == {"process-died", "unfinished-launch"}


def test_a_node_that_hangs_until_the_kill_shows_how_far_it_got(work, built):
    kill_when_ready(work, built / "launching", "hang_in_a_graph")
    assert vectors(work) == each(1, 2)


def test_launches_and_graphs_in_green_contexts(work, run):
    run("green_context")
    assert (vectors(work), problems(work)) == (each(1, 10, 20, 20, 11, 21, 21, 2), set())


def test_the_first_probes_may_come_while_a_kernel_waits_for_them(work, run, built):
    run("late_probes", built / "plugin.cubin", program="own")
    assert (vectors(work), problems(work)) == (each(3), set())


@pytest.mark.parametrize("aborts", [False, True])
@pytest.mark.parametrize(("fault", "error"), [("address", 700), ("assert", 710)])
def test_launches_before_a_fault_keep_their_vectors(work, run, fault, error, aborts):
    done = run("fault", fault, *["abort"] * aborts, status=-signal.SIGABRT if aborts else 0)
    assert done.stdout == f"{error}\n"
    assert vectors(work) == each(*range(100), 500)
    assert column(work, "status") == ["finished"] * 100 + ["unfinished"]


@pytest.mark.slow
@pytest.mark.parametrize("launches", [100_000, 1_000_000])
def test_launches_from_eight_threads_and_two_graphs_are_all_right(work, built, launches):
    work.collect(built / "launching", "many", launches)
    probes_of = {}
    for vector, word, bits in work.sql("select vector_id, word, bits from vectors"):
        probes_of.setdefault(vector, []).extend(32 * word + bit for bit in range(32) if bits >> bit & 1)
    sources = {}
    for x, y, vector in work.sql("select block_x, block_y, vector_id from launches order by launch_id"):
        sources.setdefault((x, y), []).append(probes_of.get(vector))
    wanted = {(thread, 1): each(*(1 + i % 97 for i in range(launches // 10))) for thread in range(2, 10)}
    wanted |= {(1, y): each(*(1000 + i % 997 for i in range(launches // 10))) for y in [1, 2]}
    assert {key: len(rows) for key, rows in sources.items()} == dict.fromkeys(wanted, launches // 10)
    assert sum(got != right for key in wanted for got, right in zip(sources[key], wanted[key])) == 0
    assert problems(work) == set()
