"""What each released format's cucov wrote opens whole.

A folder is named for its format, and never changes. It holds a database as SQL, shards as hex, and the rows that
its own cucov gave for each documented view, before and after it took those shards in, in the order of their names.

1/ is from commit 7935942 on an H200: two runs with a graph, a fault, an own array, code for another GPU and code
from `cucov add`; the shard of a process that was killed, and that of one that met a lock.

2/ is the same on an H100 at the level mcdc, and its process was killed straight after its last wait.
"""

import json
import os
import sqlite3
from collections import Counter
from contextlib import closing
from pathlib import Path

import pytest
from store_helpers import UNIT, assert_whole, column, make, maker, obey_permissions, shards

FOLDERS = sorted(Path(__file__).parent.glob("[0-9]*"))
CURRENT_FORMAT = 2
OLDER_FOLDERS = [folder for folder in FOLDERS if int(folder.name) < CURRENT_FORMAT]
of_older_formats = pytest.mark.parametrize("frozen", OLDER_FOLDERS, indirect=True, ids=lambda f: f.name)


@pytest.fixture(params=FOLDERS, ids=lambda folder: folder.name)
def frozen(request, work):
    """The folder, whose database is now cucov.db."""
    with closing(sqlite3.connect(work.path / "cucov.db")) as connection:
        connection.executescript((request.param / "database.sql").read_text())
    return request.param


def thaw(work, shard):
    path = work.write(f"cucov.db.{shard.stem}", bytes.fromhex(shard.read_text()))
    os.utime(path, (0, 0))  # so long ago that its process counts as dead


def files(work):
    return {path.name: path.read_bytes() for path in work.path.glob("cucov.db*")}


def format_of(work):
    return column(work, "PRAGMA user_version")[0]


def assert_same_rows(work, expected, *options):
    for query, rows in json.loads(expected.read_text()).items():
        found = json.loads(work.cucov("query", "--format", "json", *options, query).stdout)
        assert Counter(tuple(row.values()) for row in found) == Counter(map(tuple, rows)), query


def upgrade(work):
    work.cucov("prune", "--keep", "99")
    assert format_of(work) == CURRENT_FORMAT


def test_every_view_has_the_same_rows_after_the_upgrade(work, frozen):
    upgrade(work)
    assert_same_rows(work, frozen / "views.json")
    assert_whole(work)


def test_an_upgraded_database_has_the_schema_of_a_new_one(work, frozen):
    upgrade(work)
    make(work, "process\n", "new.db")
    schema = "SELECT name, sql FROM sqlite_schema ORDER BY name"
    assert work.sql(schema) == work.sql(schema, db="new.db")


def test_keys_come_first_in_tables_without_rowids(work):
    """Otherwise the integrity check of SQLite 3.40 calls a sound database damaged."""
    make(work, "process\n")
    tables = column(work, "SELECT name FROM sqlite_schema WHERE sql LIKE '%WITHOUT ROWID'")
    assert tables
    for table in tables:
        keys = work.sql("SELECT cid + 1, pk FROM pragma_table_info(?) WHERE pk", table)
        assert all(position == place for position, place in keys), table


def test_commands_that_meet_an_old_database_at_once_upgrade_it_once(work, frozen):
    script = "for n in 1 2 3 4 5 6; do cucov run --run $n -- true & cucov runs >/dev/null & done; wait"
    assert work.run("sh", "-c", script).stderr == ""
    for name in "123456":
        work.cucov("prune", "--run", name)
    assert_same_rows(work, frozen / "views.json")


def test_old_shards_go_in_whole(work, frozen):
    for shard in sorted(frozen.glob("*.hex")):
        thaw(work, shard)
        upgrade(work)
    assert shards(work) == []
    assert_same_rows(work, frozen / "views_with_shards.json")


@of_older_formats
def test_reading_gives_the_same_rows_and_leaves_the_database_and_its_shards_untouched(work, frozen):
    before = files(work)
    assert_same_rows(work, frozen / "views.json")
    assert files(work) == before
    for shard in frozen.glob("*.hex"):
        thaw(work, shard)
    before = files(work)
    for command in (
        ["report"],
        ["report", "--format", "html", "-o", "pages"],
        ["diff", "second", "second"],
        ["who", "app.cu:17"],
        ["minimize"],
        ["launches"],
        ["prune", "--keep", "0", "--dry-run"],
    ):
        work.cucov(*command)
    assert "third" in work.cucov("runs").stdout
    assert files(work) == before


@of_older_formats
def test_a_read_only_database_is_merged_with_its_shards_and_stays_untouched(work, frozen):
    for shard in frozen.glob("*.hex"):
        thaw(work, shard)
    before = files(work)
    (work.path / "out").mkdir()
    for path in (*work.path.glob("cucov.db*"), work.path):
        path.chmod(0o555)
    for _ in range(2):
        done = work.cucov("merge", "--db", "out/all.db", "cucov.db", preexec_fn=obey_permissions)
        assert done.stderr == ""
    work.path.chmod(0o755)
    assert files(work) == before
    for query, rows in json.loads((frozen / "views_with_shards.json").read_text()).items():
        merged = work.sql(query, db="out/all.db")
        if query.endswith(
            ("_coverage", "test_lines", "tests", "problems")
        ):  # the others have ids that may move
            assert Counter(merged) == Counter(map(tuple, rows)), query
        else:
            assert len(merged) == len(rows), query


@of_older_formats
def test_a_process_leaves_its_shard_for_a_command_that_writes(work, frozen):
    before = files(work)["cucov.db"]
    assert "has an older format" in make(work, UNIT + "process run=new\nlaunch fresh k:0\n").stderr
    assert (files(work)["cucov.db"], len(shards(work))) == (before, 1)
    work.cucov("run", "--run", "new", "--", maker(work), input=UNIT + "process\nlaunch fresh k:1\n")
    assert (format_of(work), shards(work)) == (CURRENT_FORMAT, [])
    assert column(work, "SELECT count(*) FROM launches WHERE kernel = 'fresh'") == [2]


@pytest.mark.parametrize("frozen", FOLDERS[:1], indirect=True)
def test_what_had_no_code_reads_as_before_and_has_the_weakest_state(work, frozen):
    """The program has no such line, so two are made: one in a measured unit, and one for another GPU."""
    lines = "SELECT id FROM item WHERE kind = 0 AND line IN (31, 36)"
    with closing(sqlite3.connect(work.path / "cucov.db")) as connection:
        connection.executescript(
            f"UPDATE site SET probe = -2 WHERE item IN ({lines});"
            f"UPDATE item_state SET state = 2 WHERE state < 2 AND item IN ({lines})"
        )
    before = work.sql("SELECT * FROM line_coverage")
    assert {row[4] for row in before if row[2] in (31, 36)} == {"missed", "unmeasured"}
    upgrade(work)
    assert work.sql("SELECT * FROM line_coverage") == before
    states = f"SELECT DISTINCT item IN ({lines}), state FROM item_state WHERE state > 1 ORDER BY 1"
    assert work.sql(states) == [(0, 2), (1, 3)]


@of_older_formats
@pytest.mark.parametrize("route", ["process", "add"])
def test_a_program_of_an_older_cucov_is_unmeasured_until_it_is_rebuilt(work, frozen, route):
    (notes,) = column(
        work,
        "SELECT notes FROM unit_notes JOIN probe_array ON id = array WHERE side = 1 AND source LIKE '%app.cu'",
    )
    work.write("app", b"\177ELF" + notes)
    if route == "add":
        work.cucov("add", "--db", "new.db", "app")
        assert "older cucov; rebuild it" in work.cucov("doctor", "app", status=None).stdout
    else:
        make(work, "unit old host from=app\nprocess\nbits old:0-9\n", "new.db")
        assert work.sql("SELECT kind, incomplete FROM problems", db="new.db") == [("older-build", 1)]
    assert work.sql("SELECT DISTINCT state, cause FROM line_coverage", db="new.db") == [
        ("unmeasured", "it was built by an older cucov; rebuild it")
    ]
