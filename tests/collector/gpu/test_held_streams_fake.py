"""A program that holds its streams back. The fake driver aborts where the real one would wait for ever."""

import pytest
from collector_tools import HERE, build_once, covered, inexact, problems, vectors
from fake_tools import needs_fake, play, with_fake

pytestmark = needs_fake

SETTING = "CUDA_SCALE_LAUNCH_QUEUES"
PLACES = 1021


def build(work):
    include = f"-I{work.prefix / 'include'}"
    work.run("nvcc", "-arch=sm_90", "-cubin", include, HERE / "programs" / "plugin.cu", "-o", "hand.cubin")


@pytest.fixture
def work(work, tmp_path_factory):
    return with_fake(work, build_once(tmp_path_factory, "held", build))


def replayed(count):
    return [[100 + i % 97] for i in range(count)]


def test_the_first_launch_of_a_context_and_a_module(work):
    play(work, "START; hold; launch 1; launch 2; release")
    assert (vectors(work), problems(work)) == ([[1], [2]], set())


@pytest.mark.parametrize(("env", "places"), [({}, PLACES), ({SETTING: "2x"}, 2 * PLACES)])
def test_a_full_queue_of_replays_keeps_its_vectors(work, env, places):
    play(work, f"START; node 1; hold; replays {places}; release", **env)
    assert (vectors(work), problems(work)) == (replayed(places), set())


@pytest.mark.parametrize(
    ("node", "env", "places", "least_told"),
    [("conditional 1", {}, PLACES, 400), ("node 1", {SETTING: "4x"}, 4 * PLACES, 0)],
)
def test_replays_that_find_no_room_for_fences_count_for_the_run(work, node, env, places, least_told):
    script = f"START; node 0; {node}; test deep; hold; replays {places}; release; sync; test next; replay 7"
    play(work, script, **env)
    assert covered(work) == [0, 7, *range(100, 197)]
    assert ("graph-unattributed" in problems(work), inexact(work)) == (True, {"deep"})
    assert vectors(work, where="test = 'next'")[0] == [0]
    assert all(len(vector) <= 1 for vector in vectors(work, where="test = 'deep'"))
    assert vectors(work).count([0]) > least_told


@pytest.mark.parametrize("copies", [15, 199, 20_000])
def test_large_graphs_queue_as_without_the_collector(work, copies):
    script = f"START; node 1; instantiate {copies}; test deep; hold; replays {PLACES}; release; sync"
    play(work, f"{script}; test next; replay 7; replay 8")
    told = min(PLACES, 10_000 // (copies + 1 - 8))
    assert vectors(work, where="test = 'deep'") == replayed(told)
    assert vectors(work, where="test = 'next'")[-1] == [8]
    assert covered(work) == [7, 8, *range(100, 197)]
    assert ("graph-unattributed" in problems(work)) == ("deep" in inexact(work)) == (told < PLACES)


def test_so_do_large_graphs_without_kernels(work):
    play(work, f"START; instantiate 200; hold; {'replay; ' * PLACES}release; launch 1")
    assert (vectors(work), problems(work)) == ([[1]], set())


@pytest.mark.parametrize("hold", ["", "hold; "])
def test_a_graph_that_starts_with_a_copy_has_a_vector_for_each_replay(work, hold):
    play(work, f"START; node 1; instantiate 1; {hold}replays 300; release; sync; sleep 700; replay 100")
    assert (vectors(work), problems(work)) == ([*replayed(300), [100]], set())


def test_a_node_may_be_added_by_a_call_that_is_newer_than_the_collectors_headers(work):
    play(work, "START; node 1; replay", FAKE_CUDA_13_5=1)
    assert (vectors(work), problems(work)) == ([[1]], set())


@pytest.mark.parametrize("setting", ["unset", "2x", "4x"])
def test_the_program_keeps_its_own_setting_of_the_queues(work, setting):
    env = {} if setting == "unset" else {SETTING: setting}
    assert play(work, f"init; print_variable {SETTING}", **env) == f"{setting}\n"


@pytest.mark.slow
def test_threads_that_outrun_the_collector_lose_nothing(work):
    play(work, "START; many 1000000")
    assert (work.sql("select count(*) from launches"), problems(work)) == ([(1000000,)], set())
