"""Errors and warnings are nvcc's own, what builds plain builds, and nothing comes out plain in silence."""

import os
import re
import signal
import subprocess
import time

import pytest
from wrapper_tools import (
    NO_GPU,
    NOT_RUN,
    ON_HOST,
    PROGRAM,
    SIGN,
    assert_probed,
    build,
    ending,
    script,
    states,
)

REJECTED = "the compiler rejected its probes"


def without_temporary_names(done):
    return re.sub(r"tmpxft_[-\w]+|\d+ bytes|[\d.]+ ms", "", str(ending(done)))


@pytest.mark.parametrize(
    ("source", "flags"),
    [
        ("__global__ void k(int x) {\n  if (x) nowhere(x ? 1 : 2);\n}\n", "-ptx"),
        ("int f(int x) {\n  if (x) { return 1;\n", "-c"),
        ('#include "missing.h"\n', "-c"),
        ('__global__ void k() { asm("nonsense;"); }\n', "-cubin"),
        ("__global__ void k(int x) { if (x) { int unused; } }\n", "-ptx -Werror all-warnings"),
        ("", "--no-such-flag"),
        ("", "-c missing.cu"),
    ],
    ids=["name", "brace", "include", "ptxas", "werror", "flag", "file"],
)
def test_an_error_is_plain_nvccs(work, source, flags):
    work.write("a.cu", source)
    command = ["nvcc", "a.cu", *flags.split()]
    plain = work.run(*command, status=None)
    assert plain.returncode
    assert without_temporary_names(work.cucov(*command, status=None)) == without_temporary_names(plain)


WARNINGS = """\
template <class T> __host__ __device__ int twice(T x) { if (x) { T unused; } return x >= 0 ? 2 * x : 0; }
__global__ void k(unsigned *x) {
\tif (*x && x[1]) { int unused; *x = twice(*x); } else { char c = 1000; x[2] = c; }
  if (*x = 1) return;
  return;
  *x = 2;
}
int falls_off(int x) { if (x) return 1; }
__device__ int reads_early(int x) { int y; return x && y; }
"""


@pytest.mark.parametrize("level", ["branch", "condition"])
def test_warnings_are_plain_nvccs(work, level):
    work.write("a.cu", WARNINGS)
    plain = work.run("nvcc", "-ptx", "a.cu")
    assert plain.stderr.count("warning #") >= 6
    assert ending(work.cucov(f"--level={level}", "nvcc", "-ptx", "a.cu")) == ending(plain)


def test_the_host_compilers_warnings_stay_on_their_lines(work):
    work.write("a.cu", "int f(int x, unsigned y, int unused) {\n  if (x < y) return 1;\n  return 0;\n}\n")
    command = ["nvcc", "-c", "-Xcompiler", "-Wall,-Wextra", "a.cu"]
    plain, probed = (
        re.findall(r"(\S+:\d+):\d+: (.*)", run(*command).stderr) for run in (work.run, work.cucov)
    )
    assert len(plain) == 2
    assert sorted(probed) == sorted(plain)


@pytest.mark.parametrize("level", ["line", "branch"])
def test_falling_into_a_label_that_does_nothing_brings_no_warning(work, level):
    switches = [
        "case 1: g(); case 2: g();",
        "case 1: g(); default: break;",
        "case 1: g(); default:;",
        "case 1: g(); case 2: return;",
        "case 1: g(); case 2: case 3: { continue; }",
        "case 1: if (g()) break; case 2: break;",
        "case 1: g(); [[fallthrough]]; default: break;",
    ]
    lines = [f"void f{i}(int x) {{ while (g()) switch (x) {{ {text} }} }}" for i, text in enumerate(switches)]
    work.write("a.cu", "\n".join(["int g();", *lines, ""]))
    for cucov in [], ["cucov", "--root=.", f"--level={level}"]:
        said = work.run(*cucov, "nvcc", "-c", "-Xcompiler", "-Wall,-Wextra", "a.cu").stderr
        assert re.findall(r"a\.cu:(\d+):\d+: warning", said) == ["2"]
    assert b"cucov_attach" in (work.path / "a.o").read_bytes()


@pytest.mark.parametrize(
    ("arguments", "env", "status", "said"),
    [
        ("--level=all nvcc a.cu", {}, 2, "line, branch, condition or mcdc"),
        ("nvcc a.cu", {"CUCOV_LEVEL": "lines"}, 2, "line, branch, condition or mcdc"),
        ("nvcc a.cu", {"CUCOV_EAGER": "maybe"}, 2, "0 or 1"),
        ("--root=nowhere nvcc a.cu", {}, 2, "is no folder"),
        ("--eager --levle=line nvcc a.cu", {}, 2, "cucov help nvcc"),
        ("--level", {}, 2, "needs a value"),
        ("--eager", {}, 2, "name the compiler"),
        ("./nowhere/nvcc a.cu", {}, 127, "cannot run ./nowhere/nvcc"),
        ("./a.cu -c", {}, 126, "cannot run ./a.cu"),
        ("./app", {}, 2, "cucov run -- ./app"),
    ],
)
def test_a_wrong_call_says_what_is_wrong(work, arguments, env, status, said):
    work.write("a.cu", PROGRAM)
    script(work, "app", "touch a.out")
    done = work.cucov(*arguments.split(), env=env, status=status)
    assert said in done.stderr
    assert done.stderr.count("\n") == 1
    assert not (work.path / "a.out").exists()


def test_a_program_that_takes_any_flag_is_not_mistaken_for_nvcc(work):
    assert "is not nvcc" in work.cucov(script(work, "app", "true"), "-c", "a.cu").stderr


def nvcc_whose_dry_run_fails(work, unless):
    return script(
        work,
        "tools/nvcc",
        f"""nvcc "$@" || exit
case "$* $NVCC_APPEND_FLAGS" in {unless}) ;; --dryrun*) exit 1 ;; esac""",
    )


@pytest.mark.parametrize(("flags", "env"), [(["-t2"], {}), ([], {"NVCC_APPEND_FLAGS": "--threads 2"})])
def test_threads_keep_their_probes_though_cuda_12_fails_their_dry_run(work, flags, env):
    work.write("a.cu", PROGRAM)
    nvcc = nvcc_whose_dry_run_fails(work, unless="*-t1")
    assert work.cucov("--root=.", nvcc, *flags, "-c", "a.cu", env=env).stderr == ""
    assert_probed(work, "a.o")


def test_a_dry_run_that_fails_is_named_as_the_cause(work):
    work.write("a.cu", PROGRAM)
    assert "fails with --dryrun" in work.cucov(nvcc_whose_dry_run_fails(work, "never"), "-c", "a.cu").stderr


def picky_compiler(work, pattern, complaint):
    """A host compiler that refuses generated code in which the pattern occurs."""
    check = f"""for word; do case $word in *.cudafe1.cpp)
      if grep -q '{pattern}' "$word"; then echo '{complaint}' >&2; exit 1; fi;; esac; done"""
    return script(work, "picky/g++", f'{check}\nexec g++ "$@"')


def test_a_function_whose_probes_are_rejected_is_unmeasured_alone(work):
    work.write("a.cu", PROGRAM + "int fussy(int x) { return x + 12345; }\n")
    compiler = picky_compiler(work, "__cucov.*12345", "a.cu:17:1: error: no")
    done = work.cucov("--root=.", "nvcc", "-ccbin", compiler, "a.cu")
    assert done.stderr == f"cucov: warning: fussy in a.cu is unmeasured: {REJECTED}\n"
    work.collect("./a.out", env=NO_GPU)
    assert states(work, "host") == ON_HOST
    assert work.sql("SELECT state FROM line_coverage WHERE line = 17") == [("unmeasured",)]


def test_if_errors_point_nowhere_the_unit_is_unmeasured(work):
    work.write("a.cu", SIGN)
    compiler = picky_compiler(work, "__cucov_probe", "out of patience")
    done = work.cucov("--root=.", "nvcc", "-ccbin", compiler, "-c", "a.cu")
    assert done.stderr == f"cucov: warning: a.cu is unmeasured: {REJECTED}\n"
    work.cucov("add", "a.o")
    assert states(work, "host") == states(work, "device") == dict.fromkeys(NOT_RUN, REJECTED)


@pytest.mark.parametrize("takes_mark", [False, True])
@pytest.mark.parametrize("variable", [None, "NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS"])
def test_if_even_the_notes_are_rejected_the_build_is_plain(work, takes_mark, variable):
    work.write("a.cu", SIGN)
    compiler = picky_compiler(work, "ending.h", "out of patience")
    if not takes_mark:
        compiler = script(
            work, "pickier/g++", f'case "$*" in *plain.h*) exit 1;; esac; exec "{compiler}" "$@"'
        )
    flags, env = ([], {variable: f"-ccbin {compiler}"}) if variable else (["-ccbin", compiler], {})
    done = work.cucov("--explain", "nvcc", *flags, "-c", "a.cu", env=env)
    assert "out of patience" in done.stderr
    assert done.stderr.count("compiled without probes") == 1
    assert (b"compiled without probes" in (work.path / "a.o").read_bytes()) == takes_mark


def test_nesting_past_the_limit_is_compiled_plain_and_reported(work):
    work.write("a.cu", f"int main() {{ {'{' * 1100} return 0; {'}' * 1100} }}\n")
    done = work.cucov("--root=.", "nvcc", "a.cu")
    assert re.fullmatch("cucov: warning: a.cu was compiled without probes.*1000.*\n", done.stderr)
    work.collect("./a.out")
    assert any(
        "a.cu was compiled without" in message for (message,) in work.sql("SELECT message FROM problems")
    )


def test_a_temporary_folder_that_is_missing_gives_nvccs_own_answer(work):
    work.write("a.cu", SIGN)
    env = {"TMPDIR": work.path / "missing"}
    plain = work.run("nvcc", "-ptx", "a.cu", env=env, status=None)
    work.cucov("nvcc", "-ptx", "a.cu", env=env, status=plain.returncode)


def test_an_interrupted_build_stops_at_once_and_cleans_up(work):
    work.write("a.cu", SIGN)
    (work.path / "tmp").mkdir()
    waits = 'case "$*" in *dryrun*) exec nvcc "$@";; esac; echo >> started; exec sleep 60'
    command = [work.prefix / "bin/cucov", script(work, "slow_nvcc", waits), "-c", "a.cu"]
    with subprocess.Popen(
        command, cwd=work.path, env=work.env | {"TMPDIR": str(work.path / "tmp")}
    ) as process:
        while not (work.path / "started").exists() and process.poll() is None:
            time.sleep(0.02)
        process.terminate()
        assert process.wait(30) == -signal.SIGTERM
    assert (work.path / "started").read_text() == "\n"
    assert os.listdir(work.path / "tmp") == []


def test_an_error_in_device_code_leaves_no_temporary_file(work):
    work.write("a.cu", SIGN + "#ifdef __CUDA_ARCH__\nint wrong = unknown;\n#endif\n")
    (work.path / "tmp").mkdir()
    done = work.cucov("--root=.", "nvcc", "-c", "a.cu", env={"TMPDIR": work.path / "tmp"}, status=None)
    assert done.returncode
    assert os.listdir(work.path / "tmp") == []


def test_a_compilers_dry_run_shows_its_own_steps(work):
    work.write("a.cu", SIGN)
    steps = build(work, "--dryrun", "-c", "a.cu").stderr
    assert "cicc" in steps
    assert "cucov-" not in steps.replace(str(work.prefix), "")


def test_a_unit_with_no_line_markers_is_not_left_plain_in_silence(work):
    work.write("a.cu", PROGRAM)
    assert work.cucov("--root=.", "nvcc", "a.cu", "-Xcompiler", "-P").stderr.count("no line markers") == 1
    work.collect("./a.out", env=NO_GPU)
    [(message,)] = work.sql("SELECT message FROM problems")
    assert "a.cu was compiled without probes" in message
