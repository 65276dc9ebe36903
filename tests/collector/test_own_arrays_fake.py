"""A program's own arrays, with the fake driver."""

import pytest
from collector_tools import build_once, covered, credited, inexact, problems, vectors
from fake_tools import OWN, needs_fake, play, with_fake

pytestmark = needs_fake

ARRAY_LIBRARY = """unsigned char library_bits[1];
__attribute__((constructor)) static void first(void) { library_bits[0] |= 1; }
"""


def build(work):
    nvcc = ["nvcc", "-arch=sm_90"]
    work.run(*nvcc, "-cubin", work.write("own.cu", OWN))
    work.run(*nvcc, "-cubin", work.write("other.cu", OWN.replace("kernel", "other")))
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
    assert play(work, script, CUCOV_ARRAY="own_bits,host_bits") == ""
    assert vectors(work, "own_bits") == [[1], [50], [1], []]
    assert (credited(work, "b", "own_bits"), covered(work, "host_bits", "host")) == ([1, 7], [9])
    assert work.sql("select count(*) from probe_coverage where array = 'own_bits'") == [(56,)]
    assert problems(work) == {"array-overlap"}


def test_private_copies_of_an_array_name_the_missing_flag(work):
    script = "init; context 0; load own.cubin; launch 1; load other.cubin; launch 2"
    assert "-rdc=true is missing" in play(work, script, CUCOV_ARRAY="own_bits")
    assert vectors(work, "own_bits") == [[1], [2]]


@pytest.mark.parametrize(
    ("setting", "said"),
    [
        ("own_bit", "near names: own_bits"),
        ("zzzzzzzz", "no name is near"),
        ("own_bits:words", "write SYMBOL, SYMBOL:bits"),
    ],
)
def test_a_wrong_array_setting_is_explained(work, setting, said):
    assert said in play(work, "init; context 0; load own.cubin; launch 1", CUCOV_ARRAY=setting)
