"""An old SQLite, a file system without locks, and a terminal that obeys what it is sent."""

import errno

import pytest
from store_helpers import UNIT, count, make, maker, shards

NO_LOCKS = """
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>
int refuse(int file, int command, void *argument) __asm__("fcntl");
int refuse64(int file, int command, void *argument) __asm__("fcntl64") __attribute__((alias("fcntl")));
int refuse(int file, int command, void *argument) {
  if (command == F_GETLK || command == F_SETLK || command == F_SETLKW) return errno = CAUSE, -1;
  return syscall(SYS_fcntl, file, command, argument);
}
"""


@pytest.mark.parametrize("cause", [errno.ENOLCK, errno.ENOSYS])
def test_without_file_locks_nobody_waits_and_the_results_are_kept(work, cause):
    work.run("gcc", "-shared", "-fPIC", f"-DCAUSE={cause}", work.write("l.c", NO_LOCKS), "-o", "l.so")
    env = {
        "LD_PRELOAD": work.path / "l.so",
        "CUCOV_LOCK_WAIT": 100000,
        "ASAN_OPTIONS": "verify_asan_link_order=0",
    }
    done = work.cucov("run", "--", maker(work), input=UNIT + "process\nbits k:0\n", env=env, status=None)
    assert "has no file locks" in done.stderr
    assert "another program" not in done.stderr
    assert shards(work)
    work.cucov("runs")
    assert count(work, "test_lines") == 1
    assert "has no file locks" in work.cucov("report", env=env, status=2).stderr


def test_the_build_refuses_an_sqlite_that_could_record_nothing(work):
    header = work.write("old/sqlite3.h", '#define SQLITE_VERSION        "3.34.1"\n')
    done = work.run(
        "cmake", "-S", work.repository, "-B", "b", f"-DCUCOV_sqlite_INCLUDE={header.parent}", status=1
    )
    assert "needs SQLite 3.35 or newer" in done.stderr


def test_a_line_is_found_by_its_path_whatever_the_planner_guesses(work):
    """SQLite 3.53 went through all of a run's files for each row that was joined to this view."""
    make(work, UNIT + "process\nbits k:0\n")
    plan = work.sql(
        "EXPLAIN QUERY PLAN SELECT * FROM line_coverage WHERE run_id = 1 AND path = 'k.cu' AND line = 1"
    )
    steps = "\n".join(step for *_, step in plan)
    assert "(path=?)" in steps
    assert "SCAN" not in steps


@pytest.mark.parametrize(
    "arguments", [["report", "--test"], ["report", "--run"], ["report", "--db"], ["who"], []]
)
def test_an_error_spells_out_control_characters(work, arguments):
    make(work, UNIT + "process\nbits k:0\n")
    said = work.cucov(*arguments, "é\x1b[2J\x9b\udc9b\r\n:1", status=2).stderr
    assert r"é\x1b[2J\xc2\x9b\x9b\r\n" in said
    assert said.replace("\n", "").isprintable()
