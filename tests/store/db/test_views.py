"""The public views, on cases small enough to work out by hand."""

import itertools
import json
import sqlite3
from contextlib import closing

import pytest
from store_helpers import UNIT, column, count, lines, make, problem_kinds

PROMISED = {
    "runs": "run_id name started_at git_commit git_branch",
    "run_labels": "run_id key value",
    "processes": "process_id run_id host rank command gpu arch ended",
    "launches": "launch_id process_id run_id test kernel status grid_x grid_y grid_z block_x block_y block_z "
    "device stream start_ns duration_ns vector_id",
    "vectors": "vector_id array word bits",
    "launch_probes": "launch_id array probe",
    "launch_lines": "launch_id path line",
    "launch_branches": "launch_id path line branch",
    "test_lines": "run_id test path line",
    "probe_coverage": "run_id array probe side state",
    "line_coverage": "run_id path line side state",
    "branch_coverage": "run_id path line branch side state",
    "condition_coverage": "run_id path line condition side state",
    "function_coverage": "run_id path line function side state",
    "problems": "run_id kind message",
}


def test_the_views_have_the_promised_columns_and_the_file_its_marks(work):
    make(work, "process\n")
    for view, columns in PROMISED.items():
        assert set(columns.split()) <= set(column(work, "SELECT name FROM pragma_table_info(?)", view)), view
    assert work.sql("PRAGMA application_id") == [(int.from_bytes(b"CUCV", "big"),)]
    assert work.sql("PRAGMA user_version") == [(2,)]
    assert work.sql("PRAGMA journal_mode") == [("delete",)]


def test_no_further_column_makes_a_join_on_the_promised_ones_ambiguous(work):
    make(work, "process\n")
    taken = set(" ".join(PROMISED.values()).split())
    for view, columns in PROMISED.items():
        assert taken.intersection(column(work, "SELECT name FROM pragma_table_info(?)", view)) == set(
            columns.split()
        )


def test_launches_are_numbered_in_launch_order_and_equal_vectors_are_one(work):
    make(
        work,
        UNIT + "process host=n1 rank=3\ngpu sm_90 name=H100\n"
        "launch _Z1kPi k:0,1 order=9 grid=3\nlaunch f k:0,7 order=2 grid=2\nlaunch _Z1kPi k:0,1 order=1\n",
    )
    rows = work.sql("SELECT kernel, grid_x, status, vector_id FROM launches ORDER BY launch_id")
    assert [row[:3] for row in rows] == [
        ("k(int*)", 1, "finished"),
        ("f", 2, "finished"),
        ("k(int*)", 3, "finished"),
    ]
    assert rows[0][3] == rows[2][3] != rows[1][3]
    assert sorted(column(work, "SELECT bits FROM vectors")) == [0b11, 0b10000001]
    assert work.sql("SELECT host, rank, gpu, arch, ended FROM processes") == [("n1", 3, "H100", "sm_90", 1)]
    assert work.sql("SELECT hosts, gpus, drivers, toolkits FROM runs") == [("n1", "H100", "580.0", "13.0")]


def test_a_line_counts_once_however_many_instantiations_hold_it(work):
    sites = "".join(f"line 4 {n}\nbranch 4 {10 + n} 0\nbranch 4 {20 + n} 1\n" for n in range(10))
    make(work, f"unit k device\nfile k.cu\n{sites}process\nlaunch k k:3,4,13\n")
    assert work.sql("SELECT line, state FROM line_coverage") == [(4, "covered")]
    assert work.sql("SELECT branch, state FROM branch_coverage ORDER BY 1") == [(0, "covered"), (1, "missed")]
    assert column(work, "SELECT line FROM launch_lines") == [4]


def test_conditions_are_apart_from_branches(work):
    sites = "branch 1 0 0\nbranch 1 1 1\n" + "".join(
        f"condition 1 {2 + n} {n % 2} position={n // 2}\n" for n in range(4)
    )
    make(work, f"unit k device level=condition\nfile k.cu\n{sites}process\nlaunch k k:1,2,5\n")
    assert column(work, "SELECT state FROM condition_coverage ORDER BY condition") == [
        "covered",
        "missed",
        "missed",
        "covered",
    ]
    assert column(work, "SELECT branch FROM launch_branches") == [1]


def test_unmeasured_code_has_its_cause_and_yields_to_a_measurement(work):
    other = "unit old device arch=sm_80\nfile k.cu\nlines 8 9 0\nline 10 - cause=asm\n"
    make(work, UNIT + "line 11 -\n" + other + "process\nload old cause=elsewhere\nlaunch k k:0-6\n")
    assert work.sql("SELECT line, state, cause FROM line_coverage WHERE line > 7 ORDER BY line") == [
        (8, "missed", None),
        (9, "unmeasured", "elsewhere"),
        (10, "unmeasured", "asm"),
        (11, "missed", "no code was generated"),
    ]


def test_own_arrays_list_every_probe_and_the_header_only_named_or_set_ones(work):
    make(
        work,
        "process\narray own device listed=3\narray cucov device\nname cucov 7 seven\nlaunch k own:1 cucov:63\n",
    )
    assert work.sql("SELECT array, probe, state FROM probe_coverage ORDER BY 1, 2") == [
        ("cucov", 7, "missed"),
        ("cucov", 63, "covered"),
        ("own", 0, "missed"),
        ("own", 1, "covered"),
        ("own", 2, "missed"),
    ]
    assert work.sql("SELECT array, word, bits FROM vectors ORDER BY 1") == [
        ("cucov", 1, 2**31),
        ("own", 0, 2),
    ]


def test_builds_in_different_folders_line_up(work):
    for root, probe in (("/a", 0), ("/b", 1)):
        make(work, f"unit k device root={root}\nfile k.cu hash=1\nlines 1 3 0\nprocess\nlaunch k k:{probe}\n")
    assert (lines(work, "covered"), lines(work, "missed"), problem_kinds(work)) == ([1, 2], [3], [])


def test_bits_of_an_edited_file_are_never_laid_on_its_new_lines(work):
    for text, probe in (("old", 0), ("new", 1), ("new", 2)):
        work.write("k.cu", text)
        make(work, UNIT + f"process\nlaunch k k:{probe}\n")
    assert lines(work, "covered") == [2, 3]
    assert work.sql("SELECT launch_id, line FROM launch_lines ORDER BY 1") == [(2, 2), (3, 3)]
    assert sorted(column(work, "SELECT line FROM test_lines")) == [2, 3]
    [(kind, message)] = work.sql("SELECT kind, message FROM problems")
    assert kind == "file-versions"
    assert "k.cu changed" in message
    assert "2 versions" in message


def test_a_stale_program_that_runs_last_does_not_displace_the_source_on_disk(work):
    work.write("k.cu", "new")
    make(work, UNIT + "process\nlaunch k k:1\n")
    make(work, "unit k device\nfile k.cu hash=5\nlines 1 8 0\nprocess\nlaunch k k:0\n")
    assert lines(work, "covered") == [2]


def test_mixed_levels_and_the_builds_own_problems_are_listed_for_each_run_that_has_them(work):
    units = UNIT + 'note "k.cu:3 was not understood"\nunit j device level=line\nfile j.cu\nline 1 0\n'
    make(
        work,
        units
        + "process run=a\nload k\nprocess run=a\nload k\nload j\nprocess run=b\nload k\nprocess run=c\nload j\n",
    )
    rows = work.sql("SELECT name, kind, message FROM problems JOIN runs USING (run_id) ORDER BY 1, 2")
    assert [row[:2] for row in rows] == [("a", "build"), ("a", "mixed-levels"), ("b", "build")]
    assert rows[0][2] == "k.cu:3 was not understood"


def test_a_provisional_launch_stands_only_if_its_end_never_comes(work):
    begun = "finished=0 provisional=1"
    make(
        work,
        UNIT
        + f"process\nlaunch a k:0 order=1 {begun}\nlaunch b k:1 order=2 {begun}\nlaunch a k:0,2 order=1\n",
    )
    assert work.sql("SELECT kernel, status FROM launches ORDER BY launch_id") == [
        ("a", "finished"),
        ("b", "unfinished"),
    ]
    assert lines(work, "covered") == [1, 2, 3]
    assert 'launch of b in test "test"' in column(work, "SELECT message FROM problems")[0]
    assert count(work, "problems") == 1


def steps(work, query, db):
    """How much of its program SQLite runs, which unlike time is the same on every machine."""
    taken = []
    with closing(sqlite3.connect(work.path / db)) as connection:
        connection.execute("SELECT count(*) FROM runs")
        connection.set_progress_handler(lambda: taken.append(1), 1)
        assert connection.execute(query).fetchall()
    return len(taken)


@pytest.fixture(scope="module")
def few_and_many(module_work):
    units = UNIT + "function 1 0 k\nbranch 2 1 0\ncondition 2 1 0\nnote n\n"
    body = "gpu sm_90\narray own device listed=8\nlaunch k k:0-3 own:1 times=20\n"
    for db, runs in (("few.db", 3), ("many.db", 60)):
        make(module_work, units + "".join(f"process run=r{n}\ntest t{n}\n{body}" for n in range(runs)), db)
    return module_work


LAUNCH_VIEWS = ("launch_lines", "launch_branches", "launch_probes")
RUN_VIEWS = [view for view, columns in PROMISED.items() if "run_id" in columns and view != "run_labels"]


@pytest.mark.parametrize(
    "query",
    [f"SELECT * FROM {view} WHERE run_id = 2" for view in RUN_VIEWS]
    + [f"SELECT * FROM {view} JOIN runs USING (run_id) WHERE name = 'r1'" for view in RUN_VIEWS[1:]]
    + [f"SELECT * FROM {view} WHERE launch_id = 25" for view in ("launches", *LAUNCH_VIEWS)]
    + [
        f"SELECT * FROM {tables} USING (launch_id) WHERE {condition}"
        for view in LAUNCH_VIEWS
        for tables in (f"launches JOIN {view}", f"{view} JOIN launches")
        for condition in ("launch_id = 25", "run_id = 2", "process_id = 2")
    ]
    + [f"SELECT * FROM {view} WHERE run_id = 2" for view in ("tests", "launch_groups", "launch_group_lines")]
    + ["SELECT * FROM launches JOIN vectors USING (vector_id) WHERE run_id = 2"],
)
def test_a_view_filtered_to_one_launch_or_run_does_not_scan_the_others(few_and_many, query):
    assert steps(few_and_many, query, "many.db") <= 1.1 * steps(few_and_many, query, "few.db")


# What a unit says of line 1, from the strongest to the weakest, and what the views then show.
SAYINGS = [
    ("line 1 0", "bits u:0", ("covered", None)),
    ("line 1 - cause=asm", "load u", ("unmeasured", "asm")),
    ("line 1 0", "load u", ("missed", None)),
    ("line 1 -", "load u", ("missed", "no code was generated")),
    ("line 1 -", "load u cause=busy", ("unmeasured", "busy")),
]


@pytest.mark.parametrize(("one", "other"), list(itertools.permutations(range(len(SAYINGS)), 2)))
def test_a_unit_that_has_no_code_for_a_line_yields_to_any_that_has(work, one, other):
    for site, use, _ in SAYINGS[one], SAYINGS[other]:
        make(work, f"unit u device\nfile k.cu\n{site}\nprocess\n{use}\n")
    state, cause = SAYINGS[min(one, other)][2]
    if {one, other} == {1, 2}:
        cause = "another copy of it has no probes, and may have run"
    assert work.sql("SELECT state, cause FROM line_coverage") == [(state, cause)]
    (run,) = json.loads(work.cucov("runs", "--format", "json").stdout)
    assert run[f"{state}_lines"] == 1
    assert (cause or "") in work.cucov("who", "k.cu:1", status=None).stdout
