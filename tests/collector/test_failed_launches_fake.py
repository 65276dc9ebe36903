"""What a launch may have run without reporting it is unmeasured. The fake driver runs the launches."""

import json

import pytest
from collector_tools import build_once, kill_when_ready, started
from fake_tools import needs_fake, play, steps, with_fake

pytestmark = needs_fake

FAULT = "a launch that faulted or hung may have run it"
SOURCES = {
    "both.h": "__host__ __device__ inline int twice(int x) { return 2 * x; }\n",
    "a.cu": """\
#include "both.h"
__device__ __noinline__ int called(int x) { return twice(x); }
__device__ __noinline__ int pointed(int x, int y) { return x + y; }
__device__ __noinline__ double other_type(double x) { return x + 1; }
__device__ int (*pointer)(int, int) = pointed;
__device__ double (*other_pointer)(double) = other_type;
__global__ void a(int *p) { *p = called(*p) + pointer(p[1], p[2]); }
""",
    "b.cu": '#include "both.h"\n__global__ void b(int *p) { *p = twice(*p); }\n',
    "c.cu": "__global__ void c(int *p) { *p = 1; }\n",
    "asserts.cu": "#include <cassert>\n__global__ void asserts(int *p) { assert(*p); }\n",
    "parent.cu": "__global__ void c(int *p);\n__global__ void parent(int *p) { c<<<1, 1>>>(p); }\n",
    "two.cu": "__global__ void one(int *p) { *p = 1; }\n__global__ void two(int *p) { *p = 2; }\n",
    "caller.cu": "__device__ void leave(int x);\n__global__ void caller(int *p) { leave(*p); }\n",
    "leave.cu": '__device__ void leave(int x) { if (x) asm("exit;"); }\n'
    "__device__ void apart(int *p) { *p = 1; }\n",
    "host.cu": '#include "both.h"\nint host(int x) { return twice(x); }\n',
}
A = {("a.cu", 2), ("a.cu", 3), ("a.cu", 7), ("both.h", 1)}
LOAD = "init; context 0; load b.cubin; load c.cubin; load a.cubin"


def build(work):
    for name, text in SOURCES.items():
        work.write(name, text)
    nvcc = ["--root=.", "nvcc", "-arch=sm_90"]
    for name in "a", "b", "c", "two", "asserts":
        work.cucov(*nvcc, "-cubin", f"{name}.cu")
    work.cucov("--eager", *nvcc, "-cubin", "c.cu", "-o", "eager.cubin")
    work.cucov(*nvcc, "-shared", "-Xcompiler=-fPIC", "host.cu", "-o", "host.so")
    for name in "caller", "leave", "parent":
        work.cucov(*nvcc, "-rdc=true", "-cubin", f"{name}.cu")
    work.run("nvlink", "-arch=sm_90", "-r", "caller.cubin", "leave.cubin", "-o", "linked.cubin")


@pytest.fixture
def work(work, tmp_path_factory):
    for name, text in SOURCES.items():
        work.write(name, text)
    return with_fake(work, build_once(tmp_path_factory, "doubts", build))


def doubted(work, cause=FAULT, db="cucov.db"):
    work.cucov("runs", "--db", db)
    query = "SELECT path, line FROM line_coverage WHERE state = 'unmeasured' AND cause = ?"
    return set(work.sql(query, cause, db=db))


@pytest.mark.parametrize(("script", "status"), [("fault", 0), ("fault; sync; raise 6", -6), ("hang", 0)])
def test_a_launch_that_did_not_end_puts_just_what_its_kernel_reaches_in_doubt(work, script, status):
    play(work, f"{LOAD}; {script}", status=status)
    assert doubted(work) == A
    assert work.sql("SELECT path, line FROM line_coverage WHERE state = 'missed' ORDER BY 1") == [
        ("a.cu", 4),
        ("b.cu", 2),
        ("c.cu", 1),
    ]


def test_another_kernel_of_the_unit_stays_missed(work):
    play(work, "init; context 0; load two.cubin; fault")
    [(kernel,)] = work.sql("SELECT kernel FROM launches")
    assert doubted(work) == {("two.cu", {"one(int*)": 1, "two(int*)": 2}[kernel])}


@pytest.mark.parametrize(
    "script", ["load c.cubin; fault 0", "load eager.cubin; fault", "load c.cubin; launch"]
)
def test_what_was_reported_is_in_no_doubt(work, script):
    play(work, f"init; context 0; {script}")
    assert doubted(work) == set()


def test_a_launch_behind_one_that_hangs_never_ran(work):
    script = f"{LOAD}; hang; module 1; hang"
    play(work, script)
    kill_when_ready(work, *steps(f"{script}; ready"), env={"CUCOV_DB": "killed.db"})
    assert doubted(work) == doubted(work, db="killed.db") == A


def test_the_same_holds_if_the_process_ends_at_once(work):
    play(work, f"{LOAD}; hang; module 1; hang; _exit 0")
    assert doubted(work) == A


def test_a_replay_without_a_record_may_have_run_the_kernels_of_graphs(work):
    play(work, f"{LOAD}; module 0; launch; sync; module 2; node; instantiate 0; hold; replay; _exit 0")
    assert doubted(work) == A


# Probe 32 of asserts.cu is in its last word, and so says that a thread failed.
@pytest.mark.parametrize(("probes", "may_have_ended"), [("0", True), ("0 32", False), ("", False)])
def test_a_launch_with_bits_and_no_end_may_have_let_just_the_next_one_start(work, probes, may_have_ended):
    play(work, f"{LOAD}; load asserts.cubin; hang {probes}; module 1; hang; module 2; hang")
    assert {line for line in doubted(work) if line[0] != "asserts.cu"} == (
        {("c.cu", 1)} if may_have_ended else set()
    )


@pytest.mark.parametrize("order", [["fault", "launch"], ["launch", "fault"]])
def test_doubt_wins_over_other_processes_and_databases(work, order):
    for script in order:
        for db in "cucov.db", f"{script}.db":
            play(work, f"{LOAD}; {script}", CUCOV_DB=db)
    work.cucov("merge", "--db", "merged.db", *(f"{script}.db" for script in order))
    work.cucov("add", "b.cubin")
    assert doubted(work) == doubted(work, db="merged.db") == A
    play(work, f"{LOAD}; module 0; launch 0", CUCOV_DB="covers.db")
    work.cucov("merge", "--db", "merged.db", "covers.db")
    work.cucov("prune", "--db", "merged.db", "--detail", "--keep=0")
    assert doubted(work, db="merged.db") == A - {("both.h", 1)}


def test_doubt_goes_when_the_launch_ends_after_all(work):
    with started(work, *steps(f"{LOAD}; hang; wait_for_file go; release")) as process:
        while not (list(work.path.glob("cucov.db*")) and doubted(work)):
            assert process.poll() is None
        work.cucov("merge", "--db", "merged.db", "cucov.db")
        assert doubted(work, db="merged.db") == A
        work.write("go", "")
        assert process.wait() == 0
    work.cucov("merge", "--db", "merged.db", "cucov.db")
    assert doubted(work) == doubted(work, db="merged.db") == set()


def test_doubt_wins_over_a_miss_on_the_host_in_reports_and_exports(work):
    play(work, f"dlopen ./host.so; {LOAD}; fault")
    assert work.sql("SELECT state FROM line_coverage WHERE path = 'both.h' ORDER BY side") == [
        ("unmeasured",),
        ("missed",),
    ]
    files = json.loads(work.cucov("report", "--format=json").stdout)["files"]
    assert [line["state"] for file in files if file["path"] == "both.h" for line in file["lines"]] == [
        "unmeasured"
    ]
    lcov = work.cucov("report", "--format=lcov").stdout
    assert [line for line in lcov.split("\n") if line.startswith("DA:")] == [
        "DA:4,0",
        "DA:2,0",
        "DA:1,0",
        "DA:2,0",
    ]


def test_a_crash_never_raises_a_percentage_past_a_gate(work):
    play(work, f"{LOAD}; module 1; launch 0", CUCOV_RUN="base")
    play(work, f"{LOAD}; module 1; launch 0; module 2; fault", CUCOV_RUN="new")
    # One line is covered, two are missed, and four in doubt.
    assert FAULT in work.cucov("report", "--fail-under=1", status=1).stderr
    work.cucov("report", "--fail-under=14", "--allow-incomplete")
    work.cucov("report", "--fail-under=15", "--allow-incomplete", status=1)
    work.cucov("report", "--fail-under=50", "--exclude=a.cu", "--exclude=both.h")
    assert FAULT in work.cucov("diff", "base", "new", status=1).stderr
    work.cucov("diff", "base", "new", "--allow-incomplete")
    for path, line, status in ("a.cu", 7, 1), ("c.cu", 1, 0):
        text = SOURCES[path].split("\n")[line - 1]
        patch = f"--- a/{path}\n+++ b/{path}\n@@ -{line} +{line} @@\n-old\n+{text}\n"
        work.cucov("report", "--patch=-", "--fail-under=0", input=patch, status=status)


def test_a_fault_may_be_of_a_kernel_that_was_launched_from_the_device(work):
    play(work, f"{LOAD}; load parent.cubin; fault")
    assert doubted(work) == {("parent.cu", 2), ("c.cu", 1)}


def test_a_fault_reaches_into_other_units(work):
    play(work, "init; context 0; load linked.cubin; fault")
    assert doubted(work) == {("caller.cu", 2), ("leave.cu", 1)}
