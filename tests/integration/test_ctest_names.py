"""Naming CTest's tests changes nothing else about them, and cucov-ctest runs exactly those named."""

import json
import sys

import pytest

NAMES = ["plain", "plain2", "a.*b|c", "semi;colon", "open[bracket", 'say "$HOME" \\ #1: x', "größe", "-dash"]
RECORD = """import json, os, sys
print(json.dumps([os.environ.get("CUCOV_TEST"), os.environ.get("MINE"), sys.argv[1:]]), file=open("ran", "a"))
"""


@pytest.fixture(scope="module")
def project(module_work):
    """The tests of NAMES appear only when ctest starts, as discovered ones do."""
    work = module_work
    record = f"[=[{sys.executable}]=] [=[{work.write('record.py', RECORD)}]=]"
    work.write("found.cmake", "".join(f"add_test([=[{name}]=] {record})\n" for name in NAMES))
    work.write(
        "CMakeLists.txt",
        f"""cmake_minimum_required(VERSION 3.20)
        project(p NONE)
        enable_testing()
        set_property(DIRECTORY PROPERTY TEST_INCLUDE_FILES ${{CMAKE_SOURCE_DIR}}/found.cmake)
        add_test(NAME setup COMMAND {record})
        add_test(NAME user COMMAND {record} "" "a b" "\\${{x}}")
        set_tests_properties(setup PROPERTIES FIXTURES_SETUP data)
        set_tests_properties(user PROPERTIES FIXTURES_REQUIRED data ENVIRONMENT MINE=1)
        add_test(NAME failing COMMAND false)
        find_package(cucov REQUIRED)
        find_package(cucov REQUIRED)
        """,
    )
    work.run("cmake", ".", f"-DCMAKE_PREFIX_PATH={work.prefix}")
    return work


def ran(project, *command, **options):
    log = project.write("ran", "")
    project.done = project.run(*command, **options)
    return [json.loads(line) for line in log.read_text().splitlines()]


def names_run(project, names, *arguments, **options):
    return [name for name, _, _ in ran(project, "cucov-ctest", *arguments, input=names, **options)]


def test_each_test_gets_its_name_and_keeps_its_arguments_and_environment(project):
    assert sorted(ran(project, "ctest", "-E", "failing")) == sorted(
        [*([name, None, []] for name in [*NAMES, "setup"]), ["user", "1", ["", "a b", "${x}"]]]
    )


@pytest.mark.parametrize("name", NAMES)
def test_a_name_selects_only_its_own_test(project, name):
    assert names_run(project, f"{name}\n") == [name]


def test_fixtures_come_along_and_filters_still_apply(project):
    assert names_run(project, "user\r\n\r\n") == ["setup", "user"]
    assert sorted(names_run(project, "plain\n-dash\nuser", "-R", "dash|user")) == ["-dash", "setup", "user"]
    assert names_run(project, "plain\n-dash\n", "-E", "plain") == ["-dash"]


def test_no_name_runs_nothing_and_an_unknown_one_is_told(project):
    assert names_run(project, "") == []
    assert names_run(project, "gone\nplain\n") == ["plain"]
    assert "no test named gone" in project.done.stderr


def test_failure_and_a_wrong_folder_are_not_success(project, work):
    assert project.run("cucov-ctest", input="failing\n", status=None).returncode != 0
    assert "no tests here" in work.run("cucov-ctest", input="plain\n", status=2).stderr
