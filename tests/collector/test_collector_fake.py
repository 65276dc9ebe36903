"""The real collector, with the fake driver and CUPTI of fake/. fake/play.c lists the steps that a test can take.

CUCOV_SANITIZED names another build folder to take the collector and the fake from.
"""

import os
import random
import signal
import sqlite3
import time
from contextlib import ExitStack, closing

import pytest
from collector_tools import (
    HERE,
    build_once,
    column,
    covered,
    credited,
    inexact,
    kill_when_ready,
    problems,
    started,
    vectors,
)
from fake_tools import BUILD, OWN, needs_fake, play, steps, with_fake

pytestmark = needs_fake
threads_after_fork = pytest.mark.skipif(
    BUILD.name == "sanitized-thread", reason="ThreadSanitizer does not allow new threads in a forked child"
)

WRAPPED = "__global__ void kernel(int *p) {\n  *p = 1;\n}\n"
INLINE = "__noinline__ inline __device__ int twice(int x) { return 2 * x; }\n"
LIBRARY = """#include <cucov.h>
__attribute__((constructor)) static void first(void) { CUCOV_HIT(20); }
__attribute__((destructor)) static void last(void) { CUCOV_HIT(21); }
"""


def build(work):
    include = f"-I{work.prefix / 'include'}"
    nvcc = ["nvcc", "-arch=sm_90"]
    work.run(*nvcc, "-cubin", include, HERE / "programs" / "plugin.cu", "-o", "hand.cubin")
    work.run(*nvcc, "-cubin", work.write("own.cu", OWN))
    work.cucov(*nvcc, "-cubin", work.write("wrapped.cu", WRAPPED))
    work.cucov(
        "nvcc",
        "-shared",
        "-Xcompiler",
        "-fPIC",
        "-gencode=arch=compute_80,code=sm_80",
        "-gencode=arch=compute_90,code=sm_90",
        work.write(
            "targets.cu",
            "__global__ void kernel(int *p) {\n#if __CUDA_ARCH__ >= 900\n  *p = 9;\n#else\n  *p = 8;\n#endif\n}\n",
        ),
        "-o",
        "targets.so",
    )
    work.cucov(
        *nvcc, "-dc", work.write("probed.cu", INLINE + "__global__ void one(int *p) { *p = twice(*p); }\n")
    )
    work.run(
        *nvcc, "-dc", work.write("plain.cu", INLINE + "__global__ void two(int *p) { *p = twice(*p); }\n")
    )
    for first, second in [("plain", "probed"), ("probed", "plain")]:
        work.run(*nvcc, "-dlink", "-cubin", f"{first}.o", f"{second}.o", "-o", f"{first}_first.cubin")
    work.run(*nvcc, "-dlink", "-cubin", "probed.o", "-o", "probed_alone.cubin")
    work.cucov(*nvcc, "-shared", "-Xcompiler", "-fPIC", "-rdc=true", "probed.cu", "-o", "probed.so")
    work.run("gcc", "-shared", "-fPIC", include, work.write("library.c", LIBRARY), "-o", "library.so")


@pytest.fixture(scope="session")
def built(tmp_path_factory):
    return build_once(tmp_path_factory, "fake", build)


@pytest.fixture
def work(work, built):
    return with_fake(work, built)


def state_of(work, probe):
    return work.sql("select state from probe_coverage where probe = ? and side = 'device'", probe)[0][0]


def test_only_the_entry_points_are_exported(work):
    symbols = work.run("nm", "-D", "--defined-only", "--format=just-symbols", work.collector).stdout.split()
    assert sorted(symbols) == [
        "InitializeInjection",
        "cucov_attach",
        "cucov_detach",
        "cucov_route",
        "cucov_save",
        "cucov_set_test",
    ]


def test_a_release_build_has_no_way_to_end_the_program(work):
    cache = (BUILD / "CMakeCache.txt").read_text()
    if "CUCOV_SANITIZED" in os.environ or "CMAKE_BUILD_TYPE:STRING=Debug" in cache:
        pytest.skip("this build has assertions")
    symbols = work.run("nm", "-D", "-u", "--format=just-symbols", work.collector).stdout.split()
    imported = {symbol.split("@")[0] for symbol in symbols}
    assert "malloc" in imported
    assert not imported & {"abort", "exit", "_exit", "_Exit", "quick_exit", "err", "errx", "__assert_fail"}


def test_each_launch_has_its_vector_its_test_and_its_times(work):
    assert play(work, "START; launch 1 40; test a; launch 2; launch; test; launch 1 40") == ""
    assert vectors(work) == [[1, 40], [2], [], [1, 40]]
    assert column(work, "test") == ["main", "a", "a", "main"]
    assert set(work.sql("select kernel, status, duration_ns from launches")) == {("in_plugin", "finished", 5)}
    assert work.sql("select gpu, arch, ended from processes") == [("Fake 0", "sm_90", 1)]
    assert (state_of(work, 4000), problems(work), inexact(work)) == ("missed", set(), set())


def test_refused_and_captured_launches_and_plain_kernels_have_no_row(work):
    play(work, "START; refused 1; captured 2; launch 3; load own.cubin; launch 4")
    assert (vectors(work), problems(work)) == ([[3]], set())


def test_the_report_names_the_kernels_that_ran_without_probes(work):
    play(work, "START; node 1; replay; launch 3")
    assert "without probes" not in work.cucov("report").stdout
    play(work, "init; context 0; load own.cubin; launch 4; launch 4", CUCOV_RUN="plain")
    work.cucov("merge", "--db", "all.db", "cucov.db")
    for db in "cucov.db", "all.db":
        assert "kernels that ran without probes\n  kernel(int)\n\n" in work.cucov("report", "--db", db).stdout


@pytest.mark.parametrize("node", ["node", "conditional"])
def test_each_replay_has_its_own_vectors(work, node):
    play(work, f"START; node 1; {node} 2; replay; replay; launch 9; test b; replay 3; replay 2 4")
    assert vectors(work) == [[1], [2], [1], [2], [9], [1], [3], [1], [2, 4]]
    assert (credited(work, "b"), problems(work)) == ([1, 2, 3, 4], set())


def test_a_launch_from_the_device_counts_for_its_test_and_no_launch(work):
    play(work, "START; launch 1; test b; child 2")
    assert (vectors(work), credited(work, "b"), inexact(work)) == ([[1], []], [2], set())
    assert problems(work) == {"device-launch"}


def test_tests_that_do_not_wait_for_their_launches_stay_apart(work):
    play(work, "START; " + "; ".join(f"test t{n}; launch {n}" for n in range(100)))
    assert [credited(work, f"t{n}") for n in range(100)] == [[n] for n in range(100)]
    assert (inexact(work), problems(work)) == (set(), set())


def test_several_gpus_with_the_same_grid_ids(work):
    play(work, "START; context 1; load hand.cubin; launch 2; use 0; launch 1; use 1; launch 3; destroy")
    assert list(zip(vectors(work), column(work, "device"))) == [([2], 1), ([1], 0), ([3], 1)]
    assert sorted(work.sql("select arch from process_gpus")) == [("sm_80",), ("sm_90",)]


def test_a_handle_may_come_to_mean_another_module(work):
    play(work, "START; launch 1; unload; load own.cubin; launch 2; unload; load hand.cubin; launch 3; unload")
    assert (vectors(work), covered(work), problems(work)) == ([[1], [3]], [1, 3], set())


def test_a_module_can_carry_its_own_notes(work):
    play(work, "init; context 0; load wrapped.cubin; launch 0")
    assert work.sql("select line from launch_lines where path like '%wrapped.cu' order by 1") == [(1,), (2,)]


@pytest.mark.parametrize(("device", "own", "other"), [(0, 3, 5), (1, 5, 3)])
def test_code_never_loaded_is_missed_unless_it_is_for_another_gpu(work, device, own, other):
    play(work, f"dlopen ./targets.so; init; context {device}; load hand.cubin; launch 1")
    states = dict(work.sql("select line, state from line_coverage where side = 'device'"))
    assert (states[own], states[other]) == ("missed", "unmeasured")


@pytest.mark.parametrize(("module", "is_replaced"), [("plain_first", True), ("probed_alone", False)])
def test_a_plain_copy_of_an_inline_function_is_reported(work, module, is_replaced):
    play(work, f"dlopen ./probed.so; init; context 0; load {module}.cubin")
    messages = [message for (message,) in work.sql("select message from problems where kind = 'plain-copy'")]
    assert ["twice(int)" in message for message in messages] == [True] * is_replaced
    states = work.sql("select state from function_coverage where side = 'device' and function = 'twice'")
    assert states == [("unmeasured" if is_replaced else "missed",)]


@pytest.mark.parametrize("ending", ["sync", "unload", "destroy"])
def test_a_full_ring_loses_detail_and_no_coverage(work, ending):
    play(work, f"START; test a; launch 1; test b; overflow 2; {ending}")
    assert (vectors(work), covered(work), inexact(work)) == ([[1], []], [1, 2], {"b"})
    assert problems(work) == {"ring-full"}


def test_a_full_ring_in_a_context_that_then_faults_fails_gates(work):
    play(work, "START; overflow 2; fault 3")
    assert covered(work) == [2, 3] or work.sql("select kind from problems where incomplete") == [
        ("ring-lost",)
    ]


@pytest.mark.parametrize(("ending", "status"), [("exit 3", 3), ("sync; raise 6", -6)])
def test_a_fault_keeps_earlier_launches_and_what_lies_past_a_hole(work, ending, status):
    play(work, f"START; launch 1; fault 2 40; launch 3; {ending}", status=status)
    work.cucov("runs")
    assert vectors(work) == [[1], [2, 40]]
    assert column(work, "status") == ["finished", "unfinished"]


def test_a_launch_that_faulted_stays_unfinished_after_a_reset(work):
    play(work, "START; launch 1; test a; fault 2; sync; reset; test b; load hand.cubin; child 3; sync")
    assert column(work, "status") == ["finished", "unfinished", "finished"]
    assert (credited(work, "b"), inexact(work)) == ([3], {"a"})


@pytest.mark.parametrize(
    ("script", "wanted"),
    [
        ("launch 1; hang 2", [[1], [2]]),
        ("hang 1; hang 2; hang", [[1], [2], []]),
        ("launch 1; fault 2", [[1], [2]]),
    ],
)
def test_a_kill_keeps_how_far_each_launch_got(work, script, wanted):
    kill_when_ready(work, *steps(f"START; hit 5; {script}; ready"))
    assert (vectors(work), covered(work, side="host")) == (wanted, [5])
    assert problems(work) == {"process-died", "unfinished-launch"}


def test_a_long_kernel_keeps_one_row_and_its_times(work):
    play(work, "START; hang 1; sleep 700; release")
    assert (vectors(work), column(work, "duration_ns"), problems(work)) == ([[1]], [5], set())


@pytest.mark.parametrize(
    ("ending", "status"), [("_exit 3", 3), ("exec", 0), ("raise 11", -11), ("raise 9", -9)]
)
def test_a_sudden_end_is_reported_and_keeps_all(work, ending, status):
    play(work, f"START; launch 1; sync; hit 2; {ending}", status=status)
    work.cucov("runs")
    assert (vectors(work), covered(work, side="host"), problems(work)) == ([[1]], [2], {"process-died"})


@pytest.mark.parametrize(("ending", "status"), [("exit_in_thread 3", 3), ("exit 4", 4)])
def test_exit_handlers_that_run_after_ours_still_count(work, ending, status):
    play(work, f"launch_at_exit; START; launch 1; {ending}", status=status)
    assert (vectors(work), covered(work, side="host"), problems(work)) == ([[1], [77]], [78], set())


@pytest.mark.parametrize(("script", "name"), [("hit 1; raise 6", "whole"), ("test named; raise 6", "named")])
def test_a_test_that_crashes_at_once_is_listed_as_inexact(work, script, name):
    play(work, script, status=-signal.SIGABRT, CUCOV_TEST="whole")
    assert '"cucov nvcc"' not in work.cucov("report").stderr
    assert work.sql("select test, inexact from tests") == [(name, 1)]


@pytest.mark.skipif(
    "CUCOV_SANITIZED" in os.environ, reason="a sanitizer's own thread keeps the process alive"
)
def test_our_thread_does_not_outlive_the_programs(work):
    play(work, "hit 1; pthread_exit")
    assert covered(work, side="host") == [1]


@pytest.mark.skipif("CUCOV_SANITIZED" in os.environ, reason="sanitizers object to exit in a signal handler")
@pytest.mark.parametrize("action", ["exit", "fork"])
def test_a_signal_handler_that_interrupts_the_collector_does_not_hang(work, action):
    for delay in range(5, 10):
        play(work, f"hit 1; name_tests_until_alarm {delay} {action}", status=signal.SIGALRM)


def test_a_thread_is_not_cancelled_inside_the_collector(work):
    play(work, "START; cancelled 1; launch 2")
    assert (vectors(work), problems(work)) == ([[1], [2]], set())


def test_a_message_that_nobody_reads_does_not_end_the_program(work):
    play(work, "break_stderr; subscribe; START; exit 3", status=3)


@pytest.mark.parametrize("tool", ["ncu", "nsys"])
def test_nsight_runs_without_the_collector_and_the_run_says_so(work, tool):
    work.write(tool, '#!/bin/sh\necho "[$CUDA_INJECTION64_PATH]"\n').chmod(0o755)
    done = work.cucov("run", "--", f"./{tool}")
    assert (done.stdout, "nothing is measured" in done.stderr) == ("[]\n", True)
    assert work.sql("select kind from problems where incomplete") == [("cupti-taken",)]


@pytest.mark.parametrize("ending", ["exit 0", "_exit 0", "exec"])
def test_a_child_repeats_nothing(work, ending):
    play(work, f"START; launch 1; hit 1; fork 1; {ending}; launch 2")
    work.cucov("runs")
    assert not list(work.path.glob("cucov.db.*"))
    assert (vectors(work), work.sql("select ended from processes")) == ([[1], [2]], [(1,)])


@threads_after_fork
def test_a_child_may_be_the_one_to_start_cuda(work):
    play(work, "fork 5; START; launch 1; exit 0")
    assert (vectors(work), state_of(work, 4000), problems(work)) == ([[1]], "missed", set())


@threads_after_fork
def test_a_child_that_starts_cuda_has_the_notes_of_its_parents_objects(work):
    script = "dlopen ./probed.so; fork 5; init; context 0; load probed_alone.cubin; launch 0; exit 0"
    assert ("cucov:" in play(work, script), problems(work)) == (False, set())
    assert work.sql("select count(*) > 0 from launch_lines") == [(1,)]


def test_host_probes_in_several_words_keep_their_numbers(work):
    play(work, "hit 1; hit 40; hit 4095")
    assert (covered(work, side="host"), problems(work)) == ([1, 40, 4095], set())


def test_a_child_has_its_own_host_probes(work):
    play(work, "hit 1; fork 2; hit 2; exit 0; hit 3")
    assert (covered(work, side="host"), work.sql("select ended from processes")) == ([1, 2, 3], [(1,), (1,)])


@pytest.mark.parametrize("ending", ["_exit 0", "exec"])
def test_a_child_that_ends_abruptly_counts_exactly_for_the_test_that_forked_it(work, ending):
    play(work, f"test a; hit 1; fork 2; hit 2; exit 0; test b; fork 3; hit 1; hit 3; {ending}; test c; hit 4")
    work.cucov("runs")
    assert [credited(work, test, side="host") for test in "abc"] == [[1, 2], [1, 3], [4]]
    assert (inexact(work), problems(work)) == (set(), {"process-died"})


def test_a_grandchild_counts_though_its_parent_ran_nothing(work):
    play(work, "fork 4; fork 2; hit 1; _exit 0; exit 0; hit 2")
    work.cucov("runs")
    assert (credited(work, "main", side="host"), inexact(work)) == ([1, 2], set())


def test_a_child_that_changes_test_is_inexact_only_in_the_one_it_died_in(work):
    play(work, "fork 4; hit 1; test own; hit 3; _exit 0; hit 2")
    work.cucov("runs")
    assert (credited(work, "main", side="host"), credited(work, "own", side="host")) == ([1, 2], [3])
    assert inexact(work) == {"own"}


def test_a_child_that_dies_may_have_set_more_of_a_programs_own_array(work):
    play(work, "test a; fork 2; mark 1; _exit 0; test b", CUCOV_ARRAY="host_bits")
    work.cucov("runs")
    assert inexact(work) == {"a"}


@pytest.mark.parametrize("ending", ["dlclose", "exit 0"])
def test_a_librarys_constructor_and_destructor_count(work, ending):
    play(work, f"dlopen ./library.so; {ending}")
    assert (covered(work, side="host"), work.sql("select ended from processes")) == ([20, 21], [(1,)])


def test_the_database_is_in_the_folder_where_the_process_started(work):
    (work.path / "below").mkdir()
    play(work, "chdir below; hit 1")
    assert covered(work, side="host") == [1]


@pytest.mark.parametrize(
    ("script", "env", "said"),
    [
        ("subscribe; START; launch 1", {}, "another tool"),
        ("START; finalize; launch 1", {}, "shut CUPTI down"),
        ("START; launch 1", {"CUCOV_CUPTI": "/no/such/file"}, "CUCOV_CUPTI=/no/such/file does not load"),
        ("START; launch 1", {"FAKE_GPU_IS_FULL": 1}, "CUDA error 2"),
    ],
)
def test_what_cannot_be_watched_is_unmeasured_and_said_once(work, script, env, said):
    [line] = play(work, f"{script}; hit 2; exit 3", status=3, **env).splitlines()
    assert said in line
    assert (state_of(work, 4000), covered(work, side="host")) == ("unmeasured", [2])
    assert work.sql("select count(*) from problems where incomplete") == [(1,)]


def test_coverage_survives_a_profiler_that_ends_our_records(work):
    play(work, "START; launch 1; test b; disable; launch 2; sync; test c; launch 3; sync")
    assert vectors(work) == [[1], [], []]
    assert (credited(work, "b"), credited(work, "c"), inexact(work)) == ([2], [3], set())
    assert problems(work) == {"records-missing", "unattributed"}


def test_records_without_correlation_ids_give_no_launch_anothers_bits(work):
    play(work, "START; launch 1; test b; launch 2; launch 3; sync", FAKE_NO_CORRELATION=1)
    assert vectors(work) == [[], [], []]


def test_a_damaged_cubin_is_passed_over(work):
    work.write("short.cubin", (work.path / "hand.cubin").read_bytes()[:200])
    assert play(work, "START; launch 1; load short.cubin") == ""
    assert vectors(work) == [[1]]


def test_a_file_that_is_not_our_database_is_left_alone(work):
    work.write("cucov.db", "precious")
    assert len(play(work, "START; launch 1; exit 3", status=3).splitlines()) == 1
    assert [file.read_text() for file in work.path.glob("cucov.db*")] == ["precious"]


def test_a_database_that_cannot_be_written_is_said_once(work):
    [line] = play(work, "START; launch 1; exit 3", status=3, CUCOV_DB="/proc/none/cucov.db").splitlines()
    assert line.startswith("cucov: coverage is not recorded")


def test_a_disk_that_fills_keeps_what_was_written_or_mapped(work):
    [line] = play(
        work, "START; launch 1; sleep 700; limit_files 1; launch 2; sleep 400; exit 3", status=3
    ).splitlines()
    assert "free some space" in line
    work.cucov("runs")
    assert vectors(work) == [[1], [2]]


def test_a_lock_that_never_comes_delays_the_results_and_nothing_else(work):
    play(work, "START; launch 1")
    with closing(sqlite3.connect(work.path / "cucov.db")) as holder:
        holder.execute("begin exclusive")
        assert "next cucov command" in play(work, "START; launch 2; exit 3", status=3, CUCOV_LOCK_WAIT=0)
    work.cucov("runs")
    assert vectors(work) == [[1], [2]]


def by_thread(work, where="1"):
    threads = {}
    for vector in vectors(work, where=where):
        threads.setdefault(vector[0] // 100 if vector else None, []).append(vector)
    return threads


def test_eight_threads_and_two_graphs(work):
    play(work, "START; many 100000")
    assert by_thread(work) == {t: [[100 * t + i % 97] for i in range(10000)] for t in range(10)}
    assert problems(work) == set()


def test_more_launches_without_records_than_there_is_room_for(work):
    play(work, "START; disable; many 200000")
    assert credited(work, "main") == [100 * thread + i for thread in range(10) for i in range(97)]
    assert "unattributed" in problems(work)


def test_64_ranks_at_once_lose_nothing(work):
    with ExitStack() as stack:
        script = "START; launch {0}; hit {0}"
        processes = [
            stack.enter_context(started(work, *steps(script.format(rank)), env={"PMI_RANK": rank}))
            for rank in range(64)
        ]
        assert [process.wait() for process in processes] == [0] * 64
    work.cucov("runs")
    rows = work.sql(
        "select rank, probe from processes join launches using (process_id) join launch_probes using (launch_id)"
    )
    assert sorted(rows) == [(rank, rank) for rank in range(64)]
    assert covered(work, side="host") == list(range(64))


@pytest.mark.slow
def test_200_kills_at_random_moments_leave_a_whole_database(work):
    moments = random.Random(5)
    script = steps("START; " + "; ".join(f"launch {probe}; sleep 10" for probe in range(25)))
    for _ in range(10):
        with ExitStack() as stack:
            for process in [stack.enter_context(started(work, *script)) for _ in range(20)]:
                time.sleep(moments.uniform(0, 0.05))
                process.send_signal(signal.SIGKILL)
    work.cucov("runs")
    assert work.sql("pragma integrity_check") == [("ok",)]
    rows = work.sql("select process_id, probe from launches join launch_probes using (launch_id)")
    assert len(rows) == len(set(rows)) > 0
    counts = dict(work.sql("select process_id, count(*) from launches group by 1"))
    assert all(
        counts[process] == 25 for (process,) in work.sql("select process_id from processes where ended")
    )
    assert work.sql("select count(*) > 0 from processes where not ended") == [(1,)]
