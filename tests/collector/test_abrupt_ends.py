"""However a process ends, the lines that it ran are kept, each for its own test."""

import re
import signal
import subprocess
import sys

import pytest
from collector_tools import HERE, build_once, inexact, problems, started

PROGRAM = HERE / "programs" / "ending.cu"
MARKS = {
    number: mark[1]
    for number, line in enumerate(PROGRAM.read_text().splitlines(), 1)
    if (mark := re.search(r";  // (?:in )?(\w+)$", line))
}
LIBRARY = 'static volatile int sink;\nextern "C" void called() {\n  sink = 1;\n}\n'
WORKERS = """import ctypes, multiprocessing, os, sys
library = ctypes.CDLL("./library.so")
set_test = ctypes.CDLL(os.environ["CUDA_INJECTION64_PATH"]).cucov_set_test
def work(_):
    library.called()
set_test(b"pool")
with multiprocessing.get_context("fork").Pool(2) as pool:
    pool.map(work, range(2))
set_test(b"idle")
"""
DEATH = """#include <gtest/gtest.h>
int half(int n) {
  if (n % 2) {
    abort();
  }
  return n / 2;
}
TEST(Half, Even) { EXPECT_EQ(half(4), 2); }
TEST(HalfDeathTest, Odd) { EXPECT_DEATH(half(3), ""); }
"""


def build(work):
    work.cucov("nvcc", "-O2", f"-I{work.prefix / 'include'}", PROGRAM, "-o", "ending")
    work.cucov("nvcc", "-shared", "-Xcompiler=-fPIC", work.write("library.cu", LIBRARY), "-o", "library.so")


@pytest.fixture
def work(work, tmp_path_factory):
    built = build_once(tmp_path_factory, "ending", build)
    for name in ("ending", "library.so"):
        (work.path / name).symlink_to(built / name)
    work.env["CUCOV_TEST"] = "main"
    return work


def end(work, way, status=0):
    assert "cucov" not in work.collect("./ending", way, status=status).stderr
    work.cucov("runs")
    assert not list(work.path.glob("cucov.db.*"))


def marks_of(work, test):
    lines = work.sql("select line from test_lines where test = ? and path like '%ending.cu'", test)
    return {MARKS[line] for (line,) in lines if line in MARKS}


def covering(work, path, line):
    rows = work.sql("select test from test_lines where path like ? and line = ?", f"%{path}", line)
    return {test for (test,) in rows}


@pytest.mark.parametrize(
    ("way", "status"),
    [
        ("_exit", 0),
        ("quick_exit", 0),
        ("exec", 0),
        ("exec_self", 0),
        ("abort", -signal.SIGABRT),
        ("throw", -signal.SIGABRT),
        ("term", -signal.SIGTERM),
        ("kill", -signal.SIGKILL),
    ],
)
def test_the_line_before_the_end_is_covered_and_the_rest_is_missed(work, way, status):
    end(work, way, status)
    states = dict(work.sql("select line, state from line_coverage where path like '%ending.cu'"))
    assert {mark: states[line] for line, mark in MARKS.items()} == {
        mark: "covered" if mark == "always" else "missed" for mark in MARKS.values()
    }
    assert (marks_of(work, "main"), problems(work)) == ({"always"}, {"process-died"})


@pytest.mark.parametrize(("way", "status"), [("loop", -signal.SIGSEGV), ("vfork", 0), ("full", 0)])
def test_lines_are_kept_in_a_loop_that_crashes_after_vfork_and_once_no_write_works(work, way, status):
    end(work, way, status)
    assert marks_of(work, "main") == {"always", way}


def test_parent_and_child_are_in_different_tests_at_once(work):
    end(work, "overlap")
    assert (marks_of(work, "first"), marks_of(work, "second"), inexact(work)) == (
        {"first"},
        {"second"},
        set(),
    )


def test_each_of_many_children_counts_for_its_test_and_all_take_one_line_of_the_report(work):
    end(work, "many")
    assert all(marks_of(work, str(test)) == {"many"} for test in range(70))
    assert work.sql("select count(*) from processes") == [(71,)]
    [line] = [line for line in work.cucov("report").stdout.splitlines() if "process-died" in line]
    assert "and 69 more" in line


def test_a_program_may_close_every_descriptor(work):
    end(work, "close")
    assert (marks_of(work, "main"), marks_of(work, "closed")) == ({"always"}, {"closed"})
    assert inexact(work) == {"closed"}


def test_a_library_that_is_opened_again_and_again_counts_for_each_test_that_used_it(work):
    end(work, "library")
    assert covering(work, "library.cu", 3) == {"once", "twice"}


def test_a_child_may_outlive_its_parent_and_its_parents_shard(work):
    with started(work, "./ending", "orphan", stdin=subprocess.PIPE) as parent:
        assert parent.wait() == 0
        work.cucov("runs")
        assert marks_of(work, "main") == {"always"}
        parent.communicate()
    work.cucov("runs")
    assert marks_of(work, "main") == {"always", "orphan"}


def test_a_process_that_has_become_another_program_is_not_waited_for(work):
    with started(work, "./ending", "exec_cat", stdin=subprocess.PIPE) as cat:
        print("echo", file=cat.stdin, flush=True)
        assert cat.stdout.readline() == "echo\n"
        work.cucov("runs")
    assert (marks_of(work, "main"), problems(work)) == ({"always"}, {"process-died"})


@pytest.mark.parametrize(
    ("way", "wanted"), [("exit", {"no-mapping"}), ("_exit", {"unsaved", "process-died"})]
)
def test_with_no_room_for_a_mapping_only_an_abrupt_end_loses_lines_and_says_so(work, way, wanted):
    source = work.write(
        "large.c",
        f"#define CUCOV_PROBES 1000000\n#include <cucov.h>\n#include <unistd.h>\n"
        f'CUCOV_NAME_HOST(7, "last");\nint main(void) {{ CUCOV_HIT(7); {way}(0); }}\n',
    )
    work.run("gcc", f"-I{work.prefix / 'include'}", source)
    work.collect("prlimit", "--fsize=900000", "./a.out")
    work.cucov("runs")
    assert problems(work) == wanted | {"no-mapping"}
    states = work.sql("select state from probe_coverage where probe = 7")
    assert states == [("covered" if way == "exit" else "unmeasured",)]
    assert work.sql("select kind from problems where incomplete") == [("unsaved",)] * (way == "_exit")


def marks_covered(work):
    lines = work.sql("select line from line_coverage where state = 'covered' and path like '%ending.cu'")
    return {MARKS[line] for (line,) in lines if line in MARKS}


def failing(work):
    return {kind for (kind,) in work.sql("select kind from problems where incomplete")}


@pytest.mark.parametrize("way", ["no_size", "jail"])
def test_a_program_that_confines_itself_keeps_its_status_and_its_lines(work, way):
    work.collect("sh", "-c", f"./ending {way} 2>messages")
    work.cucov("runs")
    assert (marks_covered(work), failing(work)) == ({"always", "confined"}, set())


@pytest.mark.parametrize(
    ("way", "wanted"), [("starved", set()), ("clone", set()), ("clone_library", {"unsaved"})]
)
def test_a_child_without_a_shard_counts_for_its_parents_test(work, way, wanted):
    work.collect("./ending", way)
    work.cucov("runs")
    assert (marks_of(work, "host"), marks_of(work, "later"), failing(work)) == ({"guest"}, {"later"}, wanted)


def test_lines_stay_in_the_mirrors_when_memory_has_run_out(work):
    work.collect("./ending", "no_memory")
    work.cucov("runs")
    assert marks_covered(work) == {"always"}


def test_a_handler_that_interrupts_malloc_may_fork(work):
    end(work, "fork_in_handler")
    assert marks_of(work, "main") == {"always", "handler"}


def test_a_handler_that_interrupts_malloc_may_exit(work):
    for _ in range(40):
        assert work.collect("./ending", "exit_in_handler").stderr == ""
    work.cucov("runs")
    assert (marks_of(work, "main"), failing(work)) == ({"always"}, set())


def test_pythons_forked_workers_count_for_the_test_that_started_them(work):
    work.cucov("run", "--", sys.executable, work.write("workers.py", WORKERS))
    assert (covering(work, "library.cu", 3), inexact(work)) == ({"pool"}, set())


def test_the_line_that_only_a_death_test_runs_is_that_tests(work):
    if work.run("g++", "-E", "-xc++", "-", input="#include <gtest/gtest.h>", status=None).returncode:
        pytest.skip("needs GoogleTest")
    include, listener = f"-I{work.prefix / 'include'}", work.repository / "integrations/gtest/cucov_gtest.cpp"
    work.cucov("nvcc", include, work.write("death.cu", DEATH), listener, "-lgtest_main", "-lgtest")
    del work.env["CUCOV_TEST"]
    work.cucov("run", "--", "./a.out")
    assert (covering(work, "death.cu", 4), covering(work, "death.cu", 6)) == (
        {"HalfDeathTest.Odd"},
        {"Half.Even"},
    )
    assert inexact(work) == set()
