"""Where the host linker keeps a copy of an inline function that has no probes, the run says so."""

import pytest

HEADER = "inline int twice(int x) {\n  return 2 * x;\n}\ninline int only_probed(int x) {\n  if (x)\n    return x;\n  return 0;\n}\n"


@pytest.fixture(scope="module")
def objects(module_work):
    module_work.write("twice.h", HEADER)
    module_work.write("plain.cpp", '#include "twice.h"\nint plain(int x) { return twice(x); }\n')
    module_work.write("main.cu", '#include "twice.h"\nint main() { return twice(only_probed(0)); }\n')
    module_work.run("g++", "-c", "plain.cpp")
    module_work.cucov("--root=.", "nvcc", "-c", "main.cu")
    return module_work


def run_linked(work, name, *order):
    work.run("nvcc", *order, "-o", name)
    work.run("strip", name)
    work.collect(f"./{name}", env={"CUCOV_DB": f"{name}.db"})
    problems = [message for (message,) in work.sql("SELECT message FROM problems", db=f"{name}.db")]
    state = work.sql(
        "SELECT state FROM line_coverage WHERE path = 'twice.h' AND side = 'host' AND line IN (2, 5, 6) ORDER BY line",
        db=f"{name}.db",
    )
    return [message for message in problems if "twice.h" in message], state


def test_a_plain_copy_that_wins_is_unmeasured_and_counts_as_missed_in_gates(objects):
    (problem,), states = run_linked(objects, "plain_first", "plain.o", "main.o")
    assert "twice at twice.h:1" in problem
    assert "only_probed" not in problem
    assert states == [("unmeasured",), ("covered",), ("missed",)]
    gate = ["report", "--db", "plain_first.db", "--side", "host", "--fail-under"]
    objects.cucov(*gate, "57")  # 4 of 7 lines
    objects.cucov(*gate, "58", status=1)


def test_a_probed_copy_that_wins_is_covered(objects):
    assert run_linked(objects, "probed_first", "main.o", "plain.o") == (
        [],
        [("covered",), ("covered",), ("missed",)],
    )


def test_a_function_that_the_linker_drops_as_unused_fails_no_gate_that_it_would_pass_if_kept(work):
    work.write("twice.h", HEADER)
    work.write("a.cpp", '#include "twice.h"\nint unused() { return twice(1); }\nint main() { return 0; }\n')
    for flags in [], ["-Wl,--gc-sections"]:
        work.cucov("--root=.", "g++", "-ffunction-sections", *flags, "a.cpp")
        work.cucov("run", "--", "./a.out")
        work.cucov("report", "--fail-under", "12.5", "--fail-under-branches", "0")  # 1 of 8 lines
        work.cucov("report", "--fail-under", "13", status=1)
