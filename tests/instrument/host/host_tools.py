"""A tiny program for host compilers, and checks of what became of it."""

import shutil

import pytest

SIGN = """\
int sign(int x) {
  if (x < 0)
    return -1;
  return 1;
}
"""
MAIN = "int sign(int x);\nint main(void) { return sign(1) - 1; }\n"
RAN = {1: "covered", 2: "covered", 3: "missed", 4: "covered"}

needs_clang = pytest.mark.skipif(not shutil.which("clang"), reason="needs clang")
each_c_compiler = pytest.mark.parametrize("cc", ["gcc", pytest.param("clang", marks=needs_clang)])
each_cxx_compiler = pytest.mark.parametrize("cxx", ["g++", pytest.param("clang++", marks=needs_clang)])


def states(work, path, side="host"):
    """{line: its cause, or else its state}, in the latest run"""
    query = """SELECT line, ifnull(cause, state) FROM line_coverage
               WHERE side = ? AND path = ? AND run_id = (SELECT max(run_id) FROM line_coverage)"""
    return dict(work.sql(query, side, path))


def build(work, *command, **options):
    """Compiles with probes, and nothing may be printed."""
    done = work.cucov("--root=.", "--explain", *command, **options)
    assert not done.stderr
    return done


def assert_ran(work, path, program="./a.out"):
    work.cucov("run", "--", program)
    assert states(work, path) == RAN


def ending(done):
    return done.returncode, done.stdout, done.stderr
