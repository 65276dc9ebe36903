"""Naming CTest's tests changes nothing else about them, and cucov-ctest runs exactly those named."""

import json
import re
import shutil
import subprocess
import sys

import pytest

NAMES = ["plain", "plain2", "a.*b|c", "semi;colon", "open[bracket", 'say "$HOME" \\ #1: x', "größe", "-dash"]
VARYING = ['P.Text/0x55d0c8a1 pointing to "a"', 'P.Text/0x55d0c8a3 pointing to "b"']
VARYING += [f"P.Pair/8-byte object <0{n}-00 00-00 00-00 00-00>" for n in (1, 2)] + [
    "P.Mask/0x10",
    "P.Mask/0x20",
]
RECORD = """import json, os, sys
print(json.dumps([os.environ.get("CUCOV_TEST"), os.environ.get("MINE"), sys.argv[1:]]), file=open("ran", "a"))
"""


@pytest.fixture(scope="module", params=["package", "unchanged"])
def project(module_work, request):
    """The tests of NAMES appear only when ctest starts, as discovered ones do."""
    work = module_work
    record = f"[=[{sys.executable}]=] [=[{work.write('record.py', RECORD)}]=]"
    work.write("found.cmake", "".join(f"add_test([=[{name}]=] {record})\n" for name in NAMES + VARYING))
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
        """
        + "find_package(cucov REQUIRED)\n" * (2 * (request.param == "package")),
    )
    work.runner = [] if request.param == "package" else ["cucov", "run", "--"]
    work.run("cmake", ".", f"-DCMAKE_PREFIX_PATH={work.prefix}")
    return work


def ran(project, *command, **options):
    log = project.write("ran", "")
    project.done = project.run(*project.runner, *command, **options)
    return [json.loads(line) for line in log.read_text().splitlines()]


def names_run(project, names, *arguments, **options):
    return [name for name, _, _ in ran(project, "cucov-ctest", *arguments, input=names, **options)]


def test_each_test_gets_its_name_and_keeps_its_arguments_and_environment(project):
    assert sorted(ran(project, "ctest", "-E", "failing")) == sorted(
        [*([name, None, []] for name in [*NAMES, *VARYING, "setup"]), ["user", "1", ["", "a b", "${x}"]]]
    )


@pytest.mark.parametrize("name", NAMES)
def test_a_name_selects_only_its_own_test(project, name):
    assert names_run(project, f"{name}\n") == [name]


def test_fixtures_come_along_and_filters_still_apply(project):
    assert names_run(project, "user\r\n\r\n") == ["setup", "user"]
    assert sorted(names_run(project, "plain\n-dash\nuser", "-R", "dash|user")) == ["-dash", "setup", "user"]
    assert names_run(project, "plain\n-dash\n", "-E", "plain") == ["-dash"]


def test_no_name_runs_nothing_and_an_unknown_one_fails(project):
    assert names_run(project, "") == []
    assert names_run(project, "gone\nplain\n", status=2) == ["plain"]
    assert "no test named gone" in project.done.stderr
    assert names_run(project, "gone\n", "-R", "plain", status=2) == []
    assert names_run(project, "gone\x1b\nplain\n", "--allow-unknown") == ["plain"]
    assert "no test named gone?" in project.done.stderr
    assert names_run(project, "plain\n", "-R", "nothing") == []
    assert names_run(project, "plain\n", "-I", "1,,2", status=2) == []


def test_a_name_finds_its_test_when_an_address_in_it_has_changed(project):
    assert names_run(project, 'P.Text/0x7f00aa01c0de pointing to "a"\n') == [VARYING[0]]
    assert names_run(project, "P.Pair/8-byte object <10-E0 4B-00 00-55 00-00>\n") == VARYING[2:4]
    assert names_run(project, f"{VARYING[2]}\n") == [VARYING[2]]
    assert names_run(project, "P.Mask/0x10\n") == ["P.Mask/0x10"]


def test_failure_and_a_wrong_folder_are_not_success(project, work):
    assert project.run("cucov-ctest", input="failing\n", status=None).returncode != 0
    assert "no tests here" in work.run("cucov-ctest", input="plain\n", status=2).stderr


def ctest_version():
    said = subprocess.run(["ctest", "--version"], capture_output=True, text=True, check=True).stdout
    return tuple(map(int, re.findall(r"\d+", said)[:2]))


def test_what_follows_two_dashes_does_not_undo_the_choice(project):
    if (3, 30) <= ctest_version() < (4, 4):
        pytest.skip("this ctest refuses such arguments")
    runs = ran(project, "cucov-ctest", "--", "extra", input="plain\n")
    assert runs == [["plain", None, ["extra"] * (ctest_version() >= (4, 4))]]


def test_a_name_that_the_user_gave_stays_in_an_unchanged_project(project):
    runs = ran(project, "ctest", "-R", "plain2", env={"CUCOV_TEST": "mine"})
    assert runs == [["mine" if project.runner else "plain2", None, []]]


@pytest.mark.parametrize(("name", "exists"), [("ctests", True), ("ctest", False)])
def test_a_program_with_a_name_like_ctests_reads_what_is_there(work, name, exists):
    shutil.copy(shutil.which("sed"), work.path / name)
    if exists:
        work.write("CTestTestfile.cmake", "mine\n")
    done = work.cucov("run", "--", f"./{name}", "", "CTestTestfile.cmake", status=0 if exists else 2)
    assert done.stdout == "mine\n" * exists
