"""`cucov build` gives probes to a build that is not changed for it."""

import importlib.util
import os
import re
import shutil
import signal
import subprocess
import sys

import pytest
from front_tools import KERNEL, MAIN, SIGN, lines, needs, script, summary, units

GCC = shutil.which("gcc")
ONE = "1 of 1 unit got probes"
BOTH = {"main.c": [2], "sign.c": [1, 2, 3, 4]}
MAKEFILE = "app: main.o sign.o\n\t$(CC) $(CFLAGS) $^ -o $@\n"

STARTER = r"""
#define _GNU_SOURCE
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>
int main(int argc, char **argv) {
  char *words[] = {"gcc", "-c", "sign.c", 0}, *own[] = {"PATH=/usr/bin:/bin", 0};
  int child, status = 1;
  if (!strcmp(argv[1], "execve")) execve(GCC, words, own);
  if (!strcmp(argv[1], "execl")) execl(GCC, "gcc", "-c", "sign.c", (char *)0);
  if (!strcmp(argv[1], "execv")) clearenv(), putenv(own[0]), execv(GCC, words);
  if (!strcmp(argv[1], "system")) return system(GCC " -c sign.c") != 0;
  if (!strcmp(argv[1], "spawn") && !posix_spawn(&child, GCC, 0, 0, words, own)) wait(&status);
  if (!strcmp(argv[1], "spawnp") && !posix_spawnp(&child, "gcc", 0, 0, words, own)) wait(&status);
  return status != 0;
}
"""


@pytest.fixture
def project(work):
    work.write(".cucov.ini", "")
    work.write("sign.c", SIGN)
    work.write("main.c", MAIN)
    work.write("Makefile", MAKEFILE)
    return work


def build(work, *command, **options):
    return work.cucov("build", "--", *command, **options)


def test_make_builds_a_program_that_reports(project):
    assert build(project, "make", "-j2").stderr == "cucov: 2 of 2 units got probes\n"
    project.cucov("run", "--", "./app")
    states = project.sql("SELECT line, state FROM line_coverage WHERE path = 'sign.c'")
    assert dict(states) == {1: "covered", 2: "covered", 3: "missed", 4: "covered"}
    again = build(project, "make")
    assert "up to date" in again.stderr
    assert summary(again) == "0 of 0 units got probes"


@pytest.mark.parametrize("way", ["execve", "execl", "execv", "system", "spawn", "spawnp"])
def test_a_compiler_is_caught_however_it_is_started(project, way):
    project.run("gcc", f'-DGCC="{GCC}"', "-x", "c", "-", "-o", "start", input=STARTER)
    assert summary(project.cucov("--level=line", "build", "--", "./start", way)) == ONE
    assert units(project, "sign.o") == [("sign.c", "host", "line")]


@pytest.mark.parametrize(
    "command",
    [
        [sys.executable, "-c", f"import subprocess; subprocess.run([{GCC!r}, '-c', 'sign.c'])"],
        [sys.executable, "-c", "import subprocess; subprocess.run('cc -c sign.c', shell=True, env={})"],
        ["env", "-i", "PATH=/usr/bin:/bin", "gcc", "-c", "sign.c"],
        ["env", "-u", "LD_AUDIT", "gcc", "-c", "sign.c"],
        ["sh", "-c", f"ln -s {GCC} compile && ./compile -c sign.c"],
        ["cucov", "gcc", "-c", "sign.c"],
        ["cucov", "build", "--", "gcc", "-c", "sign.c"],
    ],
    ids=["python", "python_env", "env", "auditor", "link", "cucov", "nested"],
)
def test_a_unit_gets_probes_once(project, command):
    assert summary(build(project, *command)) == ONE
    assert units(project, "sign.o") == [("sign.c", "host", "branch")]


def test_a_static_program_may_start_the_compiler(project):
    project.run("gcc", f'-DGCC="{GCC}"', "-static", "-x", "c", "-", "-o", "start", input=STARTER)
    assert summary(build(project, "./start", "execl")) == ONE


def test_the_children_of_link_time_optimisation_are_left_alone(project):
    assert summary(build(project, "make", "CFLAGS=-O2 -flto")) == "2 of 2 units got probes"
    assert len(units(project, "app")) == 2


def test_nvcc_behind_a_wrapper_that_knows_few_options(project):
    project.write("k.cu", KERNEL)
    sorts = "for word; do case $word in -c|*.cu) own+=($word);; *) host+=(-Xcompiler $word);; esac; done"
    wrapper = script(project, "wrap", f'{sorts}\nnvcc "${{own[@]}}" "${{host[@]}}"')
    for cucov in ["build", "--"], []:
        (project.path / "k.o").unlink(missing_ok=True)
        said = project.cucov(*cucov, wrapper, "-Wall", "-c", "k.cu").stderr
        assert said == (f"cucov: {ONE}\n" if cucov else "")
        assert [(source, side[:2]) for source, side, _ in units(project, "k.o")] == [
            ("k.cu", "ho"),
            ("k.cu", "sm"),
        ]


def test_a_relative_root_means_the_same_in_every_folder(work):
    work.write("lib/sign.c", SIGN)
    work.cucov("build", "--root=.", "--", "make", "-C", "lib", "sign.o")
    assert list(lines(work, "lib/sign.o")) == ["lib/sign.c"]


def ours_in(work, folder):
    files = [path for path in (work.path / folder).rglob("*") if path.is_file()]
    texts = {path: path.read_bytes() for path in files}
    marks = os.fsencode(work.prefix / "lib"), os.fsencode(work.prefix / "bin/cucov"), b"/cucov-"
    return [path for path, text in texts.items() if b"\0" not in text and any(mark in text for mark in marks)]


@pytest.mark.parametrize("is_inside", [True, False])
def test_cmake_keeps_no_trace(project, is_inside):
    head = "cmake_minimum_required(VERSION 3.20)\nproject(p C)\n"
    project.write("CMakeLists.txt", head + "add_executable(app main.c sign.c)\n")
    if is_inside:
        configured = build(project, "cmake", "-B", "out")
        assert summary(configured).startswith("0 of 0 units got probes (test programs")
    else:
        project.run("cmake", "-B", "out")
    assert summary(build(project, "cmake", "--build", "out")) == "2 of 2 units got probes"
    assert lines(project, "out/app") == BOTH
    assert ours_in(project, "out") == []
    project.run("cmake", "--build", "out", "--clean-first")
    assert units(project, "out/app") == []


@needs("meson")
def test_meson(project):
    project.write("meson.build", "project('p', 'c')\nexecutable('app', 'main.c', 'sign.c')\n")
    done = build(
        project, "sh", "-c", "meson setup out && ninja -C out", env={"CCACHE_DIR": project.path / "cache"}
    )
    assert summary(done).startswith("2 of 2 units got probes")
    assert lines(project, "out/app") == BOTH
    assert ours_in(project, "out") == []


@pytest.mark.skipif(not importlib.util.find_spec("setuptools"), reason="needs setuptools")
def test_setuptools(project):
    project.write(
        "setup.py", "from setuptools import *\nsetup(name='s', ext_modules=[Extension('s', ['sign.c'])])"
    )
    assert summary(build(project, sys.executable, "setup.py", "build_ext", "--inplace")) == ONE
    assert lines(project, next(project.path.glob("s.*so"))) == {"sign.c": [1, 2, 3, 4]}


TEST_PROGRAMS = [
    "cp sign.c conftest.c; gcc -c conftest.c",
    "cp sign.c try.c; gcc -c try.c; rm try.c",
    "gcc -c sign.c -o /dev/null",
    "mkdir -p CMakeFiles/CMakeTmp; cd CMakeFiles/CMakeTmp; gcc -c ../../sign.c",
]


@pytest.mark.parametrize("before", TEST_PROGRAMS)
def test_a_build_that_got_no_probes_fails(project, before):
    done = project.cucov("--exclude=main.c", "build", "sh", "-c", f"({before}); gcc -c main.c", status=1)
    assert re.fullmatch(r"0 of 1 unit got probes \(no code to cover: 1; .*, not counted: 1\)", summary(done))


def test_a_unit_that_cannot_take_probes_is_counted_so(project):
    project.write("deep.c", "int f(int x) { return " + "x ? 1 : (" * 1100 + "0" + ")" * 1100 + "; }\n")
    done = build(project, "gcc", "-c", "deep.c", status=1)
    assert summary(done) == "0 of 1 unit got probes (could not take them: 1)"


def test_a_build_that_deletes_the_log_does_not_look_good(project):
    (project.path / "tmp").mkdir()
    command = "gcc -c main.c; rm tmp/*; gcc -c sign.c"
    assert (
        "TMPDIR" in build(project, "sh", "-c", command, env={"TMPDIR": project.path / "tmp"}, status=1).stderr
    )


def test_a_missing_temporary_folder_costs_no_probes(project):
    done = build(project, "gcc", "-c", "sign.c", env={"TMPDIR": project.path / "gone"})
    assert summary(done) == "1 of 1 unit got probes"


def test_cmakes_check_of_link_time_optimisation_does_not_count(project):
    project.write(
        "CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.20)\nproject(p C)\ninclude(CheckIPOSupported)\ncheck_ipo_supported()\n",
    )
    assert summary(build(project, "cmake", "-Bbuild")).startswith("0 of 0 units")


def test_a_projects_own_conftest_is_no_test_program(project):
    project.write("tests/conftest.c", SIGN)
    assert summary(build(project, "gcc", "-c", "tests/conftest.c")) == "1 of 1 unit got probes"


def test_a_part_of_gcc_is_no_compiler(project):
    inner = project.run("gcc", "-print-prog-name=cc1").stdout.strip()
    project.run(inner, "-quiet", "-nostdinc", "sign.c", "-o", "plain.s")
    assert (
        summary(build(project, inner, "-quiet", "-nostdinc", "sign.c", "-o", "a.s"))
        == "0 of 0 units got probes"
    )
    assert (project.path / "a.s").read_text() == (project.path / "plain.s").read_text()


def test_bazel_is_left_alone_and_that_is_a_failure(project):
    shutil.copy(shutil.which("env"), project.path / "bazel")
    done = build(project, "./bazel", "gcc", "-c", "sign.c", status=1)
    assert "Bazel" in done.stderr
    assert units(project, "sign.o") == []


def test_it_ends_as_the_build_does(project):
    assert build(project, "sh", "-c", "gcc -c sign.c; exit 7", status=7).stderr == f"cucov: {ONE}\n"
    build(project, "sh", "-c", "kill -TERM $$", status=-signal.SIGTERM)
    assert "nowhere" in build(project, "nowhere", status=127).stderr
    project.write("bad.c", "int f(void) { return nowhere; }\n")
    plain = project.run("gcc", "-c", "bad.c", status=1)
    assert build(project, "gcc", "-c", "bad.c", status=1).stderr.startswith(plain.stderr)


def test_a_signal_reaches_the_build_and_nothing_is_left(project):
    (project.path / "tmp").mkdir()
    waits = "trap 'exit 9' TERM; echo ready; while :; do sleep 0.05; done"
    environment = project.env | {"TMPDIR": str(project.path / "tmp")}
    with subprocess.Popen(
        ["cucov", "build", "sh", "-c", waits], stdout=subprocess.PIPE, env=environment
    ) as ours:
        ours.stdout.readline()
        ours.terminate()
        assert ours.wait() == 9
    assert list((project.path / "tmp").iterdir()) == []


def test_a_server_that_outlives_the_build_is_left_alone(project):
    said = build(project, "env", "-0").stdout
    project.run("gcc", "-c", "sign.c", env=dict(entry.split("=", 1) for entry in said.split("\0") if entry))
    assert units(project, "sign.o") == []


@pytest.mark.parametrize("question", ["--version", "-dumpmachine", "-print-file-name=libc.so", "-E sign.c"])
def test_questions_to_the_compiler_have_the_same_answers(project, question):
    assert build(project, "gcc", *question.split()).stdout == project.run("gcc", *question.split()).stdout


@pytest.mark.parametrize("sanitizer", ["address", "thread"])
def test_a_tool_with_a_sanitizer_runs_and_starts_compilers(project, sanitizer):
    flags = f'-DGCC="{GCC}"', f"-fsanitize={sanitizer}"
    project.run("gcc", *flags, "-x", "c", "-", "-o", "start", input=STARTER)
    if project.run("./start", "spawn", status=None).returncode:
        pytest.skip("this sanitizer does not run here")
    assert build(project, "./start", "spawn").stderr == f"cucov: {ONE}\n"


@pytest.mark.parametrize("variable", ["LD_PRELOAD", "LD_AUDIT"])
def test_the_users_own_library_still_enters_the_compiler(project, variable):
    notes = """#include <stdio.h>
    unsigned la_version(unsigned version) { return version; }
    __attribute__((constructor)) static void note(int count, char **words) {
      FILE *log = fopen("entered", "a"); fprintf(log, "%s\\n", words[0]); fclose(log); }"""
    project.run("gcc", "-shared", "-fPIC", "-x", "c", "-", "-o", "own.so", input=notes)
    setting = {variable: project.path / "own.so"}
    for outside, inside in (setting, []), ({}, ["env", f"{variable}={setting[variable]}"]):
        assert summary(build(project, *inside, "make", "-B", "sign.o", env=outside)) == ONE
        entered = project.path / "entered"
        assert {"make", "cc1", "as"} <= {os.path.basename(name) for name in entered.read_text().split()}
        entered.unlink()


@pytest.mark.parametrize(
    "words", ["gcc a.i", "g++ a.ii", "gcc -x cpp-output a.txt", "gcc -fpreprocessed b.c"]
)
def test_a_build_of_preprocessed_files_fails(work, words):
    work.write(".cucov.ini", "")
    work.run("gcc", "-E", work.write("a.c", SIGN), "-o", words.split()[-1])
    done = work.cucov("build", "--", *words.split(), "-c", "-o", "a.o", status=1)
    assert summary(done) == "0 of 1 unit got probes (could not take them: 1)"
    assert "it is preprocessed already" in done.stderr
    assert "sign" in work.run("nm", "a.o").stdout
