"""Each plain ctest is a run of its own, which knows how it ended."""

import os
import signal
import subprocess

import pytest
from store_helpers import UNIT, column, count, maker

PROJECT = """
cmake_minimum_required(VERSION 3.20)
project(p NONE)
find_package(cucov REQUIRED)
enable_testing()
add_test(NAME low COMMAND sh -c "${MAKER} < ../low")
add_test(NAME high COMMAND sh -c "${MAKER} < ../high")
add_test(NAME waits COMMAND sh -c "! test -p ../pipe || cat ../pipe")
"""
DB = "build/cucov.db"
CTEST = ["ctest", "--test-dir", "build"]


@pytest.fixture
def work(work):
    work.write("CMakeLists.txt", PROJECT)
    work.write("low", UNIT + "process\nlaunch k k:0-3\n")
    work.write("high", UNIT + "process\nlaunch k k:4-7\n")
    options = [f"-DCMAKE_PREFIX_PATH={work.prefix}", f"-DMAKER={maker(work)}", "-DCUCOV_CTEST_COLLECT=ON"]
    work.run("cmake", "-B", "build", "-GNinja", *options)
    return work


def gate(work, status):
    return work.cucov("report", "--db", DB, "--fail-under", "100", status=status).stderr


def test_what_an_earlier_ctest_covered_does_not_count(work):
    work.run(*CTEST)
    gate(work, 0)
    work.run(*CTEST, "-R", "low")
    assert "4 of 8" in gate(work, 1)
    work.run(*CTEST, "-R", "waits")
    assert "no line was measured" in gate(work, 1)
    assert column(work, "SELECT ending FROM runs", db=DB) == ["ended"] * 3


def select(work):
    return work.cucov("select", "--db", DB, "-", input="--- k.cu\n+++ k.cu\n@@ -8 +8 @@\n-x();\n+y();\n")


@pytest.mark.parametrize("runner", [[], ["cucov", "run", "--db", DB, "--"]], ids=["plain", "run"])
def test_select_knows_the_tests_that_a_filter_left_out_and_forgets_deleted_ones(work, runner):
    def run_at_new_commit(*options):
        work.run("git", "-c", "user.name=a", "-c", "user.email=a@b", "commit", "--allow-empty", "-m.")
        work.run(*runner, *CTEST, *options)

    work.run("git", "init")
    run_at_new_commit("-R", "low")
    assert "left tests out" in select(work).stderr
    run_at_new_commit()
    for options in ["-R", "low"], ["-I", "1,1"], ["-R", "nothing"]:
        run_at_new_commit(*options)
        assert sorted(select(work).stdout.split()) == ["high", "low", "waits"]
    work.write("CMakeLists.txt", PROJECT.replace("add_test(NAME high", "#"))
    work.run("cmake", "build")
    run_at_new_commit()
    assert select(work).stdout.split() == ["low", "waits"]


def test_a_listing_is_no_run_and_a_named_run_adds_up(work):
    work.run(*CTEST, "-N")
    assert not (work.path / DB).exists()
    for test in "low", "high":
        work.run(*CTEST, "-R", test, env={"CUCOV_RUN": "both"})
    work.run(*CTEST, "--show-only=json-v1")
    gate(work, 0)
    work.cucov("run", "--db", DB, "--", *CTEST)
    assert count(work, "runs", db=DB) == 2


@pytest.mark.parametrize("name", ["", "named"])
def test_a_ctest_that_goes_on_or_was_cancelled_fails_the_gate(work, name):
    work.run(*CTEST)
    work.env["CUCOV_RUN"] = name
    os.mkfifo(work.path / "pipe")
    options = {"cwd": work.path, "env": work.env, "stdout": subprocess.DEVNULL, "start_new_session": True}
    with subprocess.Popen(CTEST, **options) as ctest, (work.path / "pipe").open("w"):
        assert "still going on" in gate(work, 1)
        assert work.cucov("prune", "--db", DB, "--keep", "0").stdout.count("dropped") == 1
        os.killpg(ctest.pid, signal.SIGKILL)
        ctest.wait()
    work.run(*CTEST, "-N")
    assert "killed" in gate(work, 1)


def test_a_cancelled_ctest_is_known_also_where_its_folder_has_another_path(work):
    os.mkfifo(work.path / "pipe")
    options = {"cwd": work.path, "env": work.env, "stdout": subprocess.DEVNULL, "start_new_session": True}
    with subprocess.Popen(CTEST, **options) as ctest, (work.path / "pipe").open("w"):
        os.killpg(ctest.pid, signal.SIGKILL)
    (work.path / "build").rename(work.path / "moved")
    assert "killed" in work.cucov("report", "--db", "moved/cucov.db", "--fail-under", "1", status=1).stderr
