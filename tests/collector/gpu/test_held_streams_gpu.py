"""programs/holding.cu on the GPU: the collector never waits for a stream that the program holds back."""

import sys

import pytest
from collector_tools import build_once, covered, inexact, problems, vectors
from gpu_tools import builder, each, runner

pytestmark = pytest.mark.gpu

BUILDS = {"holding": "holding.cu -lcuda", "plugin.cubin": "plugin.cu -cubin", "spin.cubin": "spin.cu -cubin"}
GATES = ["kernel", "value", "function"]


@pytest.fixture
def run(work, tmp_path_factory):
    built = build_once(tmp_path_factory, "holding", builder(BUILDS))
    for cubin in built.glob("*.cubin"):
        (work.path / cubin.name).symlink_to(cubin)
    return runner(work, built, "holding")


@pytest.mark.parametrize("gate", GATES)
@pytest.mark.parametrize("context", ["primary", "created", "green"])
def test_the_first_launch_of_a_context(work, run, context, gate):
    run("first_launch", context, gate)
    assert (vectors(work), problems(work)) == (each(*range(20)), set())


@pytest.mark.parametrize(("gate", "loading"), [*[(gate, "LAZY") for gate in GATES], ("function", "EAGER")])
def test_a_free_stream_does_not_wait_for_the_links_in_a_held_one(work, run, gate, loading):
    run("first_launch_of_the_runtime", gate, CUDA_MODULE_LOADING=loading)
    assert (vectors(work), problems(work)) == (each(1, 2), set())


@pytest.mark.parametrize(("gate", "nodes"), [("kernel", 0), *[(gate, 1) for gate in GATES], ("kernel", 16)])
def test_a_full_queue_of_launches_or_replays(work, run, gate, nodes):
    run("full_queue", gate, nodes)
    wanted = each(*(100 + i % 97 for i in range(1015 * max(nodes, 1))))
    assert (vectors(work), problems(work)) == (wanted, set())


@pytest.mark.parametrize(("more", "env"), [(["conditional"], {}), ([], {"CUDA_SCALE_LAUNCH_QUEUES": "4x"})])
def test_replays_that_find_no_room_for_fences_count_for_the_run(work, run, more, env):
    run("full_queue", "kernel", 1, *more, **env)
    assert covered(work) == list(range(100, 197))
    assert len(vectors(work)) == 1015
    assert all(vector in ([], [100 + i % 97]) for i, vector in enumerate(vectors(work)))
    assert "graph-unattributed" in problems(work)
    assert any(test.startswith("holding") for test in inexact(work))


@pytest.mark.parametrize(("nodes", "replays"), [(20, 1015), (200, 1015), (2000, 60), (12_000, 20)])
def test_replays_whose_records_find_no_room_are_queued_all_the_same(work, run, nodes, replays):
    run("large_graph", nodes, replays, "held")
    told = 10_000 // (nodes - 8)
    exact = max(told - 1, 0) * nodes
    assert covered(work) == list(range(100, 197))
    assert len(vectors(work)) == told * nodes
    assert vectors(work)[:exact] == each(*(100 + i % 97 for i in range(exact)))
    assert "graph-unattributed" in problems(work)


@pytest.mark.parametrize("nodes", [200, 12_000])
def test_large_graphs_in_a_busy_stream_keep_all_their_launches(work, run, nodes):
    run("large_graph", nodes, 60_000 // nodes, "free")
    assert (vectors(work), problems(work)) == (each(*(100 + i % 97 for i in range(60_000))), set())


def test_instantiating_in_one_thread_costs_another_no_launch(work, run):
    run("instantiate_meanwhile")
    assert (vectors(work), problems(work)) == (each(*(100 + i % 97 for i in range(5000))), set())


def test_a_thread_far_ahead_of_the_gpu_is_not_held_up(work, run):
    run("many_full_queues", CUDA_DEVICE_MAX_CONNECTIONS=32)
    assert (vectors(work), problems(work)) == (each(0, *[i % 97 for i in range(900)] * 24), set())


@pytest.mark.parametrize("kernels", [0, 1])
def test_a_graphs_first_copy_runs_while_a_kernel_fills_the_gpu(work, run, kernels):
    run("full_gpu", kernels)
    assert (vectors(work), problems(work)) == (each(1, *range(100, 100 + 50 * kernels)), set())


def test_the_program_does_not_see_the_setting_of_the_queues(run):
    assert run("setting").stdout == "unset\n"


@pytest.mark.parametrize("visible", ["", "-1", "99"])
def test_nor_does_it_when_all_gpus_are_hidden(work, visible):
    program = """\
from ctypes import CDLL
assert CDLL("libcuda.so.1").cuInit(0)
assert not CDLL(None).getenv(b"CUDA_SCALE_LAUNCH_QUEUES")
"""
    work.collect(sys.executable, "-c", program, env={"CUDA_VISIBLE_DEVICES": visible})
