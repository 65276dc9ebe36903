"""Code that ran where no probe saw it, and the names under which a runner knows the tests."""

import difflib
import shutil

import pytest
from report_tools import commit, make, record
from store_helpers import column

HEADER = "int sign(int x) {\n  if (x < 0)\n    return -1;\n  return 1;\n}\n"
PATCH = "--- a/inc/lib.h\n+++ b/inc/lib.h\n@@ -3 +3 @@\n-    return -1;\n+    return -2;\n"
TESTS = {"negative": ["if", "return -1"], "positive": ["if", "return 1"]}


@pytest.mark.parametrize(
    ("files", "includer"),
    [
        ({"a.cpp": '#include "inc/lib.h"'}, "a.cpp"),
        ({"src/a.c": "  #  include <lib.h> // by a search path"}, "src/a.c"),
        ({"a.cc": '#include "all.h"', "all.h": '#include "all.h"\n#include "inc/lib.h"'}, "a.cc"),
        ({"a.cpp": '#define LIB "lib.h"\n#include LIB'}, "a.cpp"),
        ({"out/made.cu": '#include "../inc/lib.h"', ".gitignore": "out"}, "out/made.cu"),
        ({"a.cpp": '#include "other.h"', "other.h": "", "unused.h": '#include "inc/lib.h"'}, None),
        ({"a.cpp": '// #include "inc/lib.h"'}, None),
        ({"old/a.cpp": '#include "lib.h"', "old/lib.h": ""}, None),
    ],
)
def test_a_source_without_probes_that_includes_the_file_brings_all_tests(work, files, includer):
    for name, text in files.items():
        work.write(name, text + "\n")
    record(work, "r", {"inc/lib.h": HEADER}, TESTS, side="host")
    commit(work)
    done = work.cucov("select", "-", input=PATCH)
    assert done.stdout.split() == (["negative", "positive"] if includer else ["negative"])
    assert f"{includer} has no probes" in done.stderr if includer else not done.stderr


@pytest.mark.parametrize("text", ['#include "inc/lib.h"', ""])
def test_who_does_not_call_missed_what_such_a_source_may_have_run(work, text):
    work.write("a.cpp", text)
    record(work, "r", {"inc/lib.h": HEADER}, {"positive": TESTS["positive"]}, side="host")
    commit(work)
    said = work.cucov("who", "lib.h:3").stdout
    assert ("missed on the host\n" in said, "a.cpp has no probes" in said) == (not text, bool(text))
    assert "a.cpp" not in work.cucov("who", "lib.h:4").stdout


def test_a_subset_of_the_tests_does_not_hide_the_others(work):
    record(work, "whole", {"inc/lib.h": HEADER}, TESTS | {"zero": TESTS["positive"]}, side="host")
    for name in "some", "again":
        record(work, name, {"inc/lib.h": HEADER}, {"positive": TESTS["positive"]}, side="host")
    done = work.cucov("select", "-", input=PATCH)
    assert (done.stdout, '"whole" has negative' in done.stderr) == ("negative\n", True)
    assert not work.cucov("select", "--run", "again", "-", input=PATCH).stdout


def test_select_names_the_tests_that_it_takes_for_deleted(work):
    record(work, "old", {"inc/lib.h": HEADER}, TESTS, side="host")
    record(work, "new", {"inc/lib.h": HEADER}, {"renamed": TESTS["negative"]}, side="host")
    done = work.cucov("select", "-", input=PATCH)
    assert (done.stdout, "negative" in done.stderr) == ("renamed\n", True)


@pytest.mark.parametrize(
    ("more", "why"),
    [
        ('problem plain-copy "a copy of sign at inc/lib.h:1 without probes"', "the linker"),
        ('problem plain-copy "copies of 3 more functions"', "the linker"),
        ('problem plain-copy "a copy of abs at other.h:1 without probes"', None),
        ("unit v host\nfile inc/lib.h\nline 3 - cause=rejected\nload v", "some unit has it without probes"),
    ],
)
def test_a_copy_without_probes_brings_all_tests(work, more, why):
    record(work, "r", {"inc/lib.h": HEADER}, TESTS, side="host", more=more)
    done = work.cucov("select", "-", input=PATCH)
    assert done.stdout.split() == (["negative", "positive"] if why else ["negative"])
    assert why in done.stderr if why else not done.stderr


def test_without_the_sources_a_header_brings_all_tests(work):
    record(work, "r", {"inc/lib.h": HEADER}, TESTS, side="host")
    shutil.rmtree(work.path / "inc")
    done = work.cucov("select", "-", input=PATCH)
    assert done.stdout.split() == ["negative", "positive"]
    assert "--root" in done.stderr


ONCE = "int build() {\n  return 42;\n}\nint table() {\n  static int t = build();\n  return t;\n}\n"


@pytest.mark.parametrize(
    ("orders", "chosen"),
    [(["abc"], "a b c"), (["bac"], "a"), (["bac", "abc"], "a b c"), (["cab", "cab"], "a")],
)
def test_only_the_first_test_to_pass_a_static_can_have_set_it(work, orders, chosen):
    """Only `a` runs the change, and all pass the static."""
    work.write("a.cu", ONCE)
    script = "unit k host\nfile a.cu\nfunction 1 0 build last=3\nlines 1 2 0 per=2\n"
    script += "function 4 1 table last=7\nlines 4 6 1 per=3\n"
    probes = {"a": "0,1", "b": "1", "c": "1"}
    for order in orders:
        script += "process under=app\n" + "".join(f"test {test}\nbits k:{probes[test]}\n" for test in order)
    make(work, script)
    patch = "--- a.cu\n+++ a.cu\n@@ -2 +2 @@\n-  return 42;\n+  return 43;\n"
    assert work.cucov("select", "-", input=patch).stdout.split() == chosen.split()


STATE = """int mode, other;
void set(int x) {
  mode = x;
}
void step() {
  work();
}
int get() {
  return mode;
}
"""


@pytest.mark.parametrize(
    ("new", "chosen"),
    [
        ("mode = 1;", "a b"),
        ("set(1);", "a b"),
        ("fill(&mode);", "a b"),
        ("other = mode;", "a"),
        ("int mode = 1;", "a"),
    ],
)
def test_a_write_that_only_the_new_text_makes_brings_the_later_readers(work, new, chosen):
    work.write("a.cu", STATE)
    script = "unit k host\nfile a.cu\n"
    for probe, name in enumerate(["set", "step", "get"]):
        line = 2 + 3 * probe
        script += f"function {line} {probe} {name} last={line + 2}\nlines {line} {line + 1} {probe} per=2\n"
    make(work, script + "process under=app\ntest a\nbits k:1\ntest b\nbits k:2\n")
    patch = f"--- a.cu\n+++ a.cu\n@@ -6 +6 @@\n-  work();\n+  {new}\n"
    assert work.cucov("select", "-", input=patch).stdout.split() == chosen.split()


# ---- Real programs ----

needs_nvcc = pytest.mark.skipif(not shutil.which("nvcc"), reason="needs nvcc")


def select(work, text, old, new):
    versions = text.splitlines(True), text.replace(old, new).splitlines(True)
    return work.cucov(
        "select", "-", input="".join(difflib.unified_diff(*versions, "app.cu", "app.cu"))
    ).stdout


CASES = """\
#include <cucov.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
int child() {
  return 0;
}
int alone() {
  return 1 - 1;
}
int many() {
  cucov_set_test("first");
  const char *first = getenv("CUCOV_TEST");
  cucov_set_test("second");
  if (strcmp(first, "first") || strcmp(getenv("CUCOV_TEST"), "second")) return 1;
  cucov_set_test(NULL);
  return strcmp(getenv("CUCOV_TEST"), "given");
}
int main(int, char **words) {
  if (!strcmp(words[1], "--list")) return puts("parent\\nalone;1") < 0;
  if (!strcmp(words[1], "child")) return child();
  if (!strncmp(words[1], "alone", 5)) return alone();
  if (!strcmp(words[1], "many")) return many();
  cucov_set_test("starts a child");
  int status = system("./app child");
  cucov_set_test(NULL);
  return status != 0;
}
"""


@pytest.fixture(scope="module")
def cases(module_work):
    work = module_work
    work.cucov("--root=.", "nvcc", f"-I{work.prefix / 'include'}", work.write("app.cu", CASES), "-o", "app")
    return work


@needs_nvcc
def test_a_program_that_a_test_starts_counts_for_that_test(cases):
    cases.cucov("run", "--", "./app", "parent")
    assert select(cases, CASES, "return 0", "return 2") == "starts a child\n"


@needs_nvcc
def test_a_name_that_was_read_from_the_environment_lasts_and_the_given_one_comes_back(cases):
    cases.cucov("run", "--test", "given", "--", "./app", "many")


LISTED = 'add_test(NAME unit.parent COMMAND app parent)\nadd_test(NAME "unit.alone;1" COMMAND app alone)'
FOUND = r'discover_tests(COMMAND ./app DISCOVERY_ARGS --list DISCOVERY_MATCH "^(.+)$" TEST_NAME "unit.\\1" TEST_ARGS "\\1")'


@needs_nvcc
@pytest.mark.parametrize("package", ["", "find_package(cucov REQUIRED)"], ids=["unchanged", "package"])
@pytest.mark.parametrize("tests", [LISTED, FOUND], ids=["add_test", "discover_tests"])
def test_ctest_gets_back_the_names_that_it_knows(cases, package, tests):
    if tests == FOUND and "discover_tests" not in cases.run("cmake", "--help-command-list").stdout.split():
        pytest.skip("needs CMake 4.4")
    cases.write(
        "CMakeLists.txt",
        f"cmake_minimum_required(VERSION 3.20)\nproject(p NONE)\nenable_testing()\n{package}\n{tests}\n",
    )
    cases.run("cmake", ".", f"-DCMAKE_PREFIX_PATH={cases.prefix}")
    cases.cucov("run", "--", "cmake", "--build", ".", "--target", "test")
    names = column(cases, "SELECT test FROM tests WHERE run_id = (SELECT max(run_id) FROM runs) ORDER BY 1")
    assert names == ["starts a child", "unit.alone;1", "unit.parent"]
    assert select(cases, CASES, "1 - 1", "1") == "unit.alone;1\n"
    assert select(cases, CASES, "return 0", "return 2") == "unit.parent\n"
    assert cases.cucov("minimize").stdout == "unit.alone;1\nunit.parent\n"
    everything = select(cases, CASES, "int alone()", "long alone()")
    assert "out of 2" in cases.run("cucov-ctest", input=everything).stdout


DEATH = """\
#include <stdlib.h>
int half(int n) {
  if (n % 2)
    abort();
  return n / 2;
}
"""
DEATH_TESTS = """\
#include <gtest/gtest.h>
int half(int);
TEST(Half, Even) { EXPECT_EQ(half(4), 2); }
TEST(HalfDeathTest, Odd) { EXPECT_DEATH(half(3), ""); }
"""


@needs_nvcc
@pytest.mark.slow
def test_a_threadsafe_death_test_counts_for_the_test_that_started_it(work):
    if work.run("g++", "-c", work.write("tests.cpp", DEATH_TESTS), status=None).returncode:
        pytest.skip("needs GoogleTest")
    work.cucov("--root=.", "nvcc", "-c", work.write("app.cu", DEATH))
    work.run("g++", "-c", f"-I{work.prefix / 'include'}", work.prefix / "share/cucov/cucov_gtest.cpp")
    style = "--gtest_death_test_style=threadsafe"
    for listener, name in [(["cucov_gtest.o"], "HalfDeathTest.Odd"), ([], f"app {style}")]:
        work.run("nvcc", "app.o", "tests.o", *listener, "-lgtest_main", "-lgtest", "-o", "app")
        work.cucov("run", "--", "sh", "-c", f"./app --gtest_list_tests && ./app {style}")
        assert select(work, DEATH, "abort()", "exit(0)") == f"{name}\n"
