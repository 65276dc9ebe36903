"""What the store's tests share. They write databases with make_database, whose head explains its scripts."""

import ctypes
import os
import resource
import sqlite3
import subprocess
from contextlib import closing, contextmanager

import pytest

# Line n of k.cu has probe n - 1.
UNIT = "unit k device\nfile k.cu\nlines 1 8 0\n"

# Lines 1 and 2 are in both targets, line 3 only in sm_80's, and line 4 only in sm_90's.
TARGETS = (
    "unit a device arch=sm_80 source=k.cu\nfile k.cu\nlines 1 3 0\nsave notes\n"
    "unit h device arch=sm_90 source=k.cu\nfile k.cu\nlines 1 2 0\nline 4 2\nsave notes\n"
)


def maker(work):
    path = work.prefix / "testing" / "make_database"
    if not path.exists():
        pytest.skip("needs a build folder with the tests built")
    return path


def make(work, script, db="cucov.db", **options):
    return work.run(maker(work), db, input=script, **options)


def start(work, script="", db="cucov.db", **options):
    """A writer that goes on until its standard input is closed."""
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    writer = subprocess.Popen([maker(work), db], cwd=work.path, env=work.env, text=True, **pipes, **options)
    writer.stdin.write(script)
    writer.stdin.flush()
    return writer


def tell(writer, script):
    """Returns when the writer has carried out the script."""
    writer.stdin.write(script + "say done\n")
    writer.stdin.flush()
    assert writer.stdout.readline() == "done\n"


def column(work, query, *values, **options):
    return [row[0] for row in work.sql(query, *values, **options)]


def count(work, view, **options):
    return column(work, f"SELECT count(*) FROM {view}", **options)[0]


def lines(work, state, **options):
    return column(work, "SELECT line FROM line_coverage WHERE state = ? ORDER BY line", state, **options)


def problem_kinds(work):
    return column(work, "SELECT kind FROM problems ORDER BY kind")


def shards(work):
    return sorted(work.path.glob("*.shard-*"))


def dump(work, db="cucov.db"):
    with closing(sqlite3.connect(work.path / db)) as connection:
        return list(connection.iterdump())


def assert_whole(work, db="cucov.db"):
    assert work.sql("PRAGMA integrity_check", db=db) == [("ok",)]
    assert work.sql("PRAGMA foreign_key_check", db=db) == []


@contextmanager
def locked(work, how="EXCLUSIVE"):
    with closing(sqlite3.connect(work.path / "cucov.db", isolation_level=None)) as connection:
        connection.execute(f"BEGIN {how}")
        yield


def files_limited_to(size):
    """For preexec_fn. Writes past the size fail, as on a full disk."""
    return lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))


def obey_permissions():
    """For preexec_fn. Root gives up its right to write where the permissions forbid it."""
    pr_capbset_drop, cap_dac_override = 24, 1
    if os.geteuid() == 0:
        assert ctypes.CDLL(None).prctl(pr_capbset_drop, cap_dac_override, 0, 0, 0) == 0


def binary(work, name, units):
    make(work, units)
    notes = work.path / "notes"
    work.write(name, b"\177ELF" + bytes(99) + notes.read_bytes())
    notes.unlink()
