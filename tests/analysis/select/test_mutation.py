"""Edits each statement of project/ in turn. Every test whose result then changes must have been chosen.

By default every twelfth edit is tried. For all of them, with the counts:

    MUTATION_STEP=1 python3 -m pytest -s tests/analysis/select/test_mutation.py
"""

import difflib
import os
import re
import shutil
from collections import Counter
from pathlib import Path

import pytest
from report_tools import commit

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not shutil.which("nvcc"), reason="needs nvcc")]

PROJECT = Path(__file__).parent / "project"
UNITS = ["plain.cpp", "logic.cu", "state.cu", "tests.cu"]  # the plain copy of an inline function wins
TESTS = re.findall(r'^ +\{"(\w+)"', (PROJECT / "tests.cu").read_text(), re.MULTILINE)
EDITS = [
    (r"(?<![\w<])\d+\b", lambda number: str(int(number[0]) + 1)),
    (r"^ +[^{}]*;$", lambda _: ";"),
    (r"\b(if|while) \(", lambda head: head[0] + "true != "),
    (r"\breturn ", lambda word: word[0] + "1 + "),
    (r" \+(=?) ", lambda sign: f" -{sign[1]} "),
    (r"\btrue\b", lambda _: "false"),
]


@pytest.fixture(scope="module")
def project(module_work):
    """The run `together` has all tests in one process, and `apart` one for each, under CTest."""
    work = module_work
    shutil.copytree(PROJECT, work.path, dirs_exist_ok=True)
    commit(work)
    work.cucov("nvcc", f"-I{work.prefix / 'include'}", *UNITS, "-o", "probed")
    work.write("CTestTestfile.cmake", "".join(f"add_test({test} probed {test})\n" for test in TESTS))
    work.cucov("run", "--run", "together", "--", "./probed")
    work.cucov("run", "--run", "apart", "--", "ctest")
    return work


def select(work, run, name, text):
    versions = (PROJECT / name).read_text().splitlines(True), text.splitlines(True)
    return work.cucov("select", "--run", run, "-", input="".join(difflib.unified_diff(*versions, name, name)))


def mutants():
    for name in "logic.cu", "logic.h", "shared.h", "state.cu", "plain.cpp":
        lines = (PROJECT / name).read_text().splitlines()
        for i, line in enumerate(lines):
            for pattern, replacement in EDITS:
                if not line.startswith(("#", "//")) and re.search(pattern, line):
                    edited = re.sub(pattern, replacement, line, count=1)
                    yield name, "\n".join([*lines[:i], edited, *lines[i + 1 :], ""])


def build(work, name, text):
    """Without cucov, and only the units that hold the file. False if it does not compile."""
    shutil.copytree(PROJECT, work.path / "mutant", dirs_exist_ok=True)
    work.write(f"mutant/{name}", text)
    stale = [unit for unit in UNITS if unit == name or f'"{name}"' in (PROJECT / unit).read_text()]
    sources = [f"mutant/{unit}" if unit in stale else f"{Path(unit).stem}.o" for unit in UNITS]
    words = [word for path in sources for word in ("-x", "none" if path.endswith(".o") else "c++", path)]
    return not work.run("g++", "-Werror=return-type", *words, "-o", "edited", status=None).returncode


def results(work, run):
    """After a crash or a hang, the rest of that process's tests have none."""
    command = "./edited" if run == "together" else f"for t in {' '.join(TESTS)}; do ./edited $t; done"
    printed = work.run("sh", "-c", f"ulimit -c 0; ulimit -t 1; {command}", status=None).stdout
    found = dict(line.split() for line in printed.splitlines())
    return {test: found.get(test) for test in (TESTS[: len(found) + 1] if run == "together" else TESTS)}


def test_every_test_that_an_edit_breaks_is_chosen(project, work):
    work.run("g++", "-c", "-x", "c++", *(PROJECT / unit for unit in UNITS))
    assert build(work, "plain.cpp", (PROJECT / "plain.cpp").read_text())
    before = {run: results(work, run) for run in ("together", "apart")}
    counts = {run: Counter() for run in before}
    for name, text in list(mutants())[:: int(os.environ.get("MUTATION_STEP", "12"))]:
        if not build(work, name, text):
            continue
        for run, count in counts.items():
            failed = {test for test, result in results(work, run).items() if result != before[run][test]}
            done = select(project, run, name, text)
            chosen = set(done.stdout.split()) & set(TESTS)
            assert failed <= chosen, (
                run,
                name,
                set(text.splitlines()) - set((PROJECT / name).read_text().splitlines()),
            )
            is_all = len(chosen) == len(TESTS)
            assert done.stderr or not is_all
            count.update(
                edits=1, breaking=bool(failed), failed=len(failed), chosen=len(chosen), chose_all=is_all
            )
    print(f"{len(TESTS)} tests:", counts)
    for count in counts.values():
        assert count["breaking"] > count["edits"] / 2 > count["chose_all"]


@pytest.mark.parametrize(
    ("old", "new", "chosen", "why"),
    [
        ("i * 3", "i * 4", "table_again table_first", "state.cu:14: table"),
        ("a * b", "a + b", "square_three square_three_again square_two", "squares"),
        ("return 17", "return 18", "threshold_again threshold_first", "may keep a result"),
        ("= 23", "= 24", "once_again once_first", "may keep a result"),
        ("return 31", "return 32", "macro_again macro_first", "CACHED"),
        ("size + 8", "size + 9", "size_narrow size_wide size_wide_again", "size"),
        ("level * 2", "level * 3", "mode_penalty mode_read mode_set", "mode"),
        ("mode + 10", "mode + 11", "mode_read", ""),
    ],
)
def test_a_result_that_outlasts_its_test_brings_only_those_that_can_use_it(project, old, new, chosen, why):
    done = select(project, "together", "state.cu", (PROJECT / "state.cu").read_text().replace(old, new))
    assert done.stdout.split() == chosen.split()
    assert why in done.stderr


def test_tests_with_a_process_each_share_nothing(project):
    text = (PROJECT / "state.cu").read_text().replace("level * 2", "level * 3")
    done = select(project, "apart", "state.cu", text)
    assert (done.stdout, done.stderr) == ("mode_set\n", "")


def test_a_merged_run_keeps_the_order_of_its_tests(project, work):
    work.cucov("merge", project.path / "cucov.db")
    edit = "state.cu", (PROJECT / "state.cu").read_text().replace("level * 2", "level * 3")
    assert select(work, "together", *edit).stdout.split() == ["mode_penalty", "mode_read", "mode_set"]
    order = "SELECT name FROM test_nesting JOIN test ON id = test ORDER BY position"
    assert work.sql(order) == [(test,) for test in TESTS]
    assert work.sql("SELECT count(*) FROM ctest_test") == [(len(TESTS),)]
