"""A program's own arrays, with the fake driver."""

import pytest
from collector_tools import build_once, covered, credited, inexact, problems, vectors
from fake_tools import OWN, needs_fake, play, with_fake

pytestmark = needs_fake

NESTED = """namespace solver { namespace { __device__ unsigned char own_bits[7]; } }
__global__ void kernel(int i) { solver::own_bits[i] = 1; }
"""
ARRAY_LIBRARY = """unsigned char library_bits[1];
__attribute__((constructor)) static void first(void) { library_bits[0] |= 1; }
"""


def build(work):
    nvcc = ["nvcc", "-arch=sm_90"]
    work.run(*nvcc, "-cubin", work.write("own.cu", OWN))
    work.run(*nvcc, "-cubin", work.write("other.cu", OWN.replace("kernel", "other")))
    work.run(*nvcc, "-cubin", work.write("nested.cu", NESTED))
    work.run("gcc", "-shared", "-fPIC", work.write("array.c", ARRAY_LIBRARY), "-o", "array.so")


@pytest.fixture
def work(work, tmp_path_factory):
    return with_fake(work, build_once(tmp_path_factory, "fake-arrays", build))


def test_a_host_array_in_a_closed_library_is_unmeasured_where_it_was_not_seen_set(work):
    play(work, "test a; dlopen ./array.so; test b; dlclose; test c", CUCOV_ARRAY="library_bits")
    states = work.sql("select state from probe_coverage where array = 'library_bits' order by probe")
    assert states == [("covered",)] + [("unmeasured",)] * 7
    assert (inexact(work), problems(work)) == ({"b"}, {"array-closed"})


def test_a_host_array_in_a_library_that_stays_open_is_exact(work):
    play(work, "dlopen ./array.so", CUCOV_ARRAY="library_bits")
    states = work.sql("select state from probe_coverage where array = 'library_bits' order by probe")
    assert (states, problems(work)) == ([("covered",)] + [("missed",)] * 7, set())


def test_own_arrays_on_both_sides(work):
    script = "init; context 0; load own.cubin; launch 1; launch 50; test b; mark 9; launch 1; node 7; replay"
    assert play(work, script, CUCOV_ARRAY="own_bits:isolate,host_bits") == ""
    assert vectors(work, "own_bits") == [[1], [50], [1], []]
    assert (credited(work, "b", "own_bits"), covered(work, "host_bits", "host")) == ([1, 7], [9])
    assert work.sql("select count(*) from probe_coverage where array = 'own_bits'") == [(56,)]
    assert problems(work) == {"array-overlap"}


START = "init; context 0; load own.cubin"
# More launches behind one that hangs than the collector watches in one stream.
BACKLOG = "; ".join([START, "hang 0", *(f"launch {probe}" for probe in range(1, 41))])


def states(work):
    return dict(work.sql("select state, count(*) from probe_coverage where array = 'own_bits' group by 1"))


@pytest.mark.parametrize("setting", ["own_bits", "own_bits:readonly", "own_bits:bits:readonly"])
def test_a_launch_gets_what_changed_and_isolation_is_suggested(work, setting):
    assert play(work, f"{START}; launch 1; launch 1 2; launch 2; sync", CUCOV_ARRAY=setting) == ""
    assert vectors(work, "own_bits") == [[1], [2], []]
    assert (credited(work, "main", "own_bits"), inexact(work)) == ([1, 2], set())
    [(kind, message)] = work.sql("select kind, message from problems")
    assert (kind, ":isolate" in message) == ("array-readonly", True)


@pytest.mark.parametrize(("setting", "doubted"), [("own_bits", {"b"}), ("own_bits:isolate", set())])
def test_a_test_that_begins_with_anothers_bits_is_inexact(work, setting, doubted):
    play(work, f"{START}; test a; launch 1; test b; launch 1 2; sync", CUCOV_ARRAY=setting)
    assert inexact(work) == doubted


def test_launches_in_a_backlog_count_for_their_test(work):
    play(work, f"{BACKLOG}; release; sync; launch 41; sync", CUCOV_ARRAY="own_bits")
    assert vectors(work, "own_bits") == [[probe] for probe in range(32)] + [[]] * 9 + [[41]]
    assert (credited(work, "main", "own_bits"), inexact(work)) == (list(range(42)), set())
    assert problems(work) == {"array-readonly", "array-backlog"}


def test_a_backlog_that_has_run_is_not_forgotten_when_another_module_is_launched(work):
    play(work, f"{BACKLOG}; release; load other.cubin; launch 50; sync", CUCOV_ARRAY="own_bits")
    assert credited(work, "main", "own_bits") == [*range(41), 50]


def test_an_array_is_named_without_its_unnamed_namespace(work):
    play(work, "init; context 0; load nested.cubin; launch 1", CUCOV_ARRAY="solver::own_bits")
    assert (vectors(work, "solver::own_bits"), problems(work)) == ([[1]], set())


def test_an_isolated_array_has_no_backlog(work):
    play(work, f"{BACKLOG}; release; sync", CUCOV_ARRAY="own_bits:isolate")
    assert (vectors(work, "own_bits"), problems(work)) == ([[probe] for probe in range(41)], set())


def test_a_backlog_that_is_never_waited_for_counts_for_the_run(work):
    play(work, f"{BACKLOG}; release", CUCOV_ARRAY="own_bits")
    assert (states(work), inexact(work)) == ({"covered": 41, "missed": 15}, {"main"})


@pytest.mark.parametrize("ending", ["release; unload", "fault 50; sync"])
def test_what_a_backlog_may_have_lost_is_unmeasured(work, ending):
    play(work, f"{BACKLOG}; {ending}", CUCOV_ARRAY="own_bits")
    assert (states(work), inexact(work)) == ({"covered": 32, "unmeasured": 24}, {"main"})


def test_a_graph_is_still_watched_after_a_twin_of_its_module_is_unloaded(work):
    script = f"{START}; launch 1; load own.cubin; node 2; module 0; unload; replay 3; module 1; unload"
    play(work, script, CUCOV_ARRAY="own_bits")
    assert covered(work, "own_bits") == [1, 3]


@pytest.mark.parametrize(
    ("script", "rest"),
    [
        ("load own.cubin; node 2; module 0; unload_library; replay 3", "unmeasured"),
        ("load own.cubin; node 2; module 0; unload_library", "missed"),
        ("node 2; unload_library; clear_graph; load other.cubin; node 4; replay 1", "missed"),
    ],
)
def test_a_replay_leaves_an_array_unmeasured_only_if_its_library_may_have_stayed(work, script, rest):
    play(work, f"{START}; launch 1; {script}", CUCOV_ARRAY="own_bits")
    query = "SELECT state, count(*) FROM probe_coverage WHERE array = 'own_bits' GROUP BY 1"
    assert dict(work.sql(query)) == {"covered": 1, rest: 55}


def test_private_copies_of_an_array_name_the_missing_flag(work):
    script = "init; context 0; load own.cubin; launch 1; load other.cubin; launch 2"
    assert "-rdc=true is missing" in play(work, script, CUCOV_ARRAY="own_bits")
    assert vectors(work, "own_bits") == [[1], [2]]


@pytest.mark.parametrize(
    ("setting", "said"),
    [
        ("own_bit", "near names: own_bits"),
        ("zzzzzzzz", "no name is near"),
        ("own_bits:isolate:readonly", "with :isolate or :readonly last"),
        ("own_bits:words", "write SYMBOL, SYMBOL:bits"),
    ],
)
def test_a_wrong_array_setting_is_explained(work, setting, said):
    assert said in play(work, "init; context 0; load own.cubin; launch 1", CUCOV_ARRAY=setting)
