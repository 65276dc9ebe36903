"""cucov run, runs, launches and query, and what every command does with a bad database."""

import csv
import io
import json
import signal
import sqlite3
import subprocess
from contextlib import closing

import pytest
from store_helpers import UNIT, column, count, dump, make, maker, shards

SUITE = UNIT + (
    "process run=old\nlaunch early k:0\n"
    "process run=new\ngpu sm_90\ntest sort[1]\nlaunch _Z5mergeIiEvPT_ k:0,1 times=2\ntest scan\nlaunch _Z2upv k:2\n"
    "process run=new\ngpu sm_80\ntest scan\nlaunch _Z2upv k:3\n"
)
READERS = [["runs"], ["launches"], ["query", "SELECT 1"], ["prune", "--keep", "0"]]


def listed(work, *arguments, **options):
    return json.loads(work.cucov(*arguments, "--format", "json", **options).stdout)


def commit(work, branch="main", *options):
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    work.run(*git, "init", "-q", "-b", branch, *options)
    work.run(*git, "add", "k.cu")
    work.run(*git, "commit", "-qm", "k")
    return work.run(*git, "rev-parse", "HEAD").stdout.strip()


@pytest.mark.parametrize("command", ["run", "runs", "launches", "query", "merge", "prune", "add"])
def test_help_has_an_example_and_a_wrong_option_points_to_it(work, command):
    assert f"example:\n  cucov {command} " in work.cucov(command, "--help").stdout
    assert (
        f'no option --bogus; see "cucov {command} --help"' in work.cucov(command, "--bogus", status=2).stderr
    )


def foreign(path):
    with closing(sqlite3.connect(path)) as connection:
        connection.execute("CREATE TABLE notes (text)")


def newer(path):
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(
            "PRAGMA application_id = 0x43554356; PRAGMA user_version = 99; CREATE TABLE t (x)"
        )


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda path: path.write_text("some notes\n"), "is not a cucov database"),
        (foreign, "is not a cucov database"),
        (newer, "is from a newer cucov"),
    ],
)
def test_a_file_that_is_not_ours_or_is_newer_is_named_and_left_untouched(work, spoil, message):
    make(work, UNIT + "save notes\nprocess\n", "good.db")
    work.write("app", b"\177ELF" + (work.path / "notes").read_bytes())
    path = work.path / "cucov.db"
    spoil(path)
    before = path.read_bytes(), sorted(work.path.iterdir())
    for command in (
        *READERS,
        ["add", "app"],
        ["merge", "good.db"],
        ["merge", "--db", "new.db", "cucov.db"],
        ["run", "--", "true"],
    ):
        assert f"cucov.db {message}" in work.cucov(*command, status=2).stderr
    assert sorted(work.path.iterdir()) == before[1]
    assert message in make(work, "process\n", status=int(spoil is not newer)).stderr
    assert (path.read_bytes(), len(shards(work))) == (before[0], spoil is newer)


@pytest.mark.parametrize("command", [*READERS, ["merge", "--db", "new.db", "cucov.db"]])
def test_a_missing_database_is_not_made(work, command):
    assert "cucov.db does not exist" in work.cucov(*command, status=2).stderr
    assert list(work.path.iterdir()) == []


@pytest.mark.parametrize("command", READERS)
def test_a_truncated_database_is_said_to_be_damaged(work, command):
    make(work, SUITE)
    half = (work.path / "cucov.db").read_bytes()[:100000]
    path = work.write("cucov.db", half)
    assert "is damaged" in work.cucov(*command, status=2).stderr
    assert path.read_bytes() == half


@pytest.mark.parametrize("name", [":memory:", "file:x?mode=memory", "a b'.db"])
def test_a_database_name_is_only_a_name(work, name):
    work.cucov("run", "--db", name, "--run", "r", "--", "true")
    assert [path.name for path in work.path.iterdir()] == [name]
    assert listed(work, "runs", env={"CUCOV_DB": name})[0]["name"] == "r"


def test_run_records_git_labels_and_sources_and_children_find_the_database_from_anywhere(work):
    work.write("k.cu", "one\n")
    head = commit(work, "topic")
    work.write("k.cu", "two\n")
    script = f"unit k device root={work.path}\nfile k.cu\nline 1 0\nprocess\nlaunch k k:0\n"
    work.cucov(
        "run",
        "--run",
        "n",
        "--test",
        "t 1",
        "--label",
        "a=b=c",
        "--",
        "sh",
        "-c",
        f"cd / && {maker(work)}",
        input=script,
    )
    assert work.sql("SELECT name, git_commit, git_branch, git_dirty FROM runs") == [("n", head, "topic", 1)]
    assert work.sql("SELECT key, value FROM run_labels") == [("a", "b=c")]
    assert column(work, "SELECT test FROM launches") == ["t 1"]
    assert column(work, "SELECT text FROM source") == [b"two\n"]


def test_a_process_without_cucov_run_finds_the_commit_among_packed_references(work):
    work.write("k.cu", "one\n")
    head = commit(work)
    work.run("git", "pack-refs", "--all")
    make(work, "process\n")
    assert work.sql("SELECT name, git_commit, git_branch FROM runs") == [("default", head, "main")]


def test_a_process_finds_the_branch_of_an_added_work_tree_and_the_commit_of_a_detached_head(work):
    work.write("k.cu", "one\n")
    head = commit(work)
    work.run("git", "worktree", "add", "-q", "-b", "side/a", "tree")
    (work.path / "tree" / "deep").mkdir()
    make(work, "process run=tree\n", work.path / "cucov.db", cwd=work.path / "tree" / "deep")
    work.run("git", "checkout", "-q", "--detach")
    make(work, "process run=detached\n")
    assert work.sql("SELECT git_commit, git_branch FROM runs") == [(head, "side/a"), (head, None)]


def test_run_takes_the_branch_of_a_detached_head_from_ci_and_does_without_git(work):
    work.write("k.cu", "one\n")
    head = commit(work)
    work.cucov("run", "--", "/bin/true", env={"PATH": "/nowhere"})
    work.run("git", "checkout", "-q", "--detach")
    work.cucov("run", "--", "true", env={"GITHUB_HEAD_REF": "pull"})
    assert work.sql("SELECT git_commit, git_branch, git_dirty FROM runs") == [
        (head, "main", None),
        (head, "pull", 0),
    ]


def test_run_knows_the_branch_in_a_reftable_repository_and_a_process_alone_makes_none_up(work):
    if work.run("git", "init", "-q", "--ref-format=reftable", "trial", status=None).returncode:
        pytest.skip("needs git 2.45")
    work.write("k.cu", "one\n")
    head = commit(work, "topic", "--ref-format=reftable")
    work.cucov("run", "--", "true")
    make(work, "process\n")
    assert work.sql("SELECT git_commit, git_branch FROM runs") == [(head, "topic"), (None, None)]


def test_run_starts_a_new_run_each_time_and_completes_the_file_after_a_kill(work):
    for _ in range(2):
        work.cucov(
            "run",
            "--",
            maker(work),
            input=UNIT + "process\nlaunch k k:0\nflush\ndie\n",
            status=-signal.SIGKILL,
        )
    assert (count(work, "runs"), count(work, "launches"), shards(work)) == (2, 2, [])


def test_run_hands_over_arguments_and_arrays_untouched(work):
    show = 'echo "$CUCOV_ARRAY" "$CUDA_INJECTION64_PATH" "$1"'
    done = work.cucov("run", "--array", "a", "--array", "b:bytes", "sh", "-c", show, "sh", "--help")
    assert (done.stdout, done.stderr) == (f"a,b:bytes {work.collector} --help\n", "")


def test_run_passes_on_a_signal(work):
    command = ["cucov", "run", "--", "sh", "-c", "trap 'exit 9' TERM; echo; while :; do sleep 0.01; done"]
    with subprocess.Popen(command, cwd=work.path, env=work.env, stdout=subprocess.PIPE) as runner:
        runner.stdout.readline()
        runner.terminate()
        assert runner.wait(30) == 9


@pytest.mark.parametrize(
    ("db", "message"), [(".", "is not a file"), ("absent/x.db", "its folder is missing")]
)
def test_the_command_runs_although_the_database_cannot_be_written(work, db, message):
    assert work.cucov("run", "--db", db, "sh", "-c", "exit 7", status=7).stderr.count(message) == 1


def test_a_command_that_does_not_exist_leaves_no_run(work):
    assert "cannot run ./absent" in work.cucov("run", "--", "./absent", status=127).stderr
    assert count(work, "runs") == 0


@pytest.mark.parametrize("option", [["--label", "x"], ["--label", "=x"], ["--run", ""], ["--db", ""]])
def test_run_refuses_a_bad_option_before_it_starts_anything(work, option):
    assert option[0] in work.cucov("run", *option, "--", "touch", "ran", status=2).stderr
    assert list(work.path.iterdir()) == []


def test_runs_counts_each_run(work):
    make(work, SUITE)
    keys = ("name", "processes", "tests", "launches", "covered_lines", "missed_lines")
    assert [[run[key] for key in keys] for run in listed(work, "runs")] == [
        ["old", 1, 1, 1, 1, 7],
        ["new", 2, 2, 4, 4, 4],
    ]
    make(work, UNIT + "process run=old\nlaunch k k:5,6\n")
    assert "37.50%" in work.cucov("runs", "--run", "1").stdout


@pytest.mark.parametrize(
    ("options", "ids"),
    [
        ([], [2, 3, 4, 5]),
        (["--run", "old"], [1]),
        (["--run", "1"], [1]),
        (["--test", "s*n"], [4, 5]),
        (["--test", "sort[1]"], [2, 3]),
        (["--kernel", "merge"], [2, 3]),
        (["--kernel", "*<int>*"], [2, 3]),
        (["--kernel", "up", "--arch", "sm_80"], [5]),
        (["--kernel", "merge", "--test", "scan"], []),
        (["--launch", "1"], [1]),
    ],
)
def test_launches_narrows(work, options, ids):
    make(work, SUITE)
    assert [launch["launch_id"] for launch in listed(work, "launches", *options)] == ids
    assert [int(row.split()[0]) for row in work.cucov("launches", *options).stdout.splitlines()[1:]] == ids


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--run", "x"], "it has new (2), old (1)"),
        (["--test", "x"], 'it has "scan", "sort[1]"'),
        (["--kernel", "x"], 'it has "up()", "void merge<int>(int*)"'),
        (["--arch", "sm_75"], 'it has "sm_80", "sm_90"'),
        (["--launch", "9"], "has no launch 9"),
        (["--launch", "1", "--run", "new"], "belongs to another run"),
        (["--launch", "x"], "needs a whole number"),
        (["--format", "xml"], "table, csv or json"),
    ],
)
def test_launches_names_what_exists_when_nothing_matches(work, options, message):
    make(work, SUITE)
    assert message in work.cucov("launches", *options, status=2).stderr


def test_a_long_table_has_every_row_and_one_heading(work):
    make(work, UNIT + "process\nlaunch k k:0 times=40000\n")
    assert [row.split()[0] for row in work.cucov("launches", "--all").stdout.splitlines()] == [
        "id",
        *map(str, range(1, 40001)),
    ]


def test_query_keeps_types_and_odd_text_in_every_format(work):
    make(work, 'process\ntest "=1,\\"</script>\\n\udcff"\nbits\n')
    query = "SELECT test, -1 AS n, 0.5 AS x, NULL AS absent, x'00ff' AS raw FROM tests"
    assert listed(work, "query", query) == [
        {"test": '=1,"</script>\n\ufffd', "n": -1, "x": 0.5, "absent": None, "raw": "00ff"}
    ]
    rows = csv.reader(
        io.StringIO(work.cucov("query", "--format", "csv", "-", input=query + ";\r\n-- end").stdout)
    )
    assert list(rows)[1:] == [["'=1,\"</script>\n\udcff", "-1", "0.5", "", "00ff"]]
    assert '=1,"</script>\\n' in work.cucov("query", query).stdout


def test_query_binds_the_run(work):
    make(work, SUITE)
    query = "SELECT name FROM runs WHERE run_id = :run"
    assert listed(work, "query", query) == [{"name": "new"}]
    assert listed(work, "query", query, "--run", "old") == [{"name": "old"}]
    assert ":run" in work.cucov("query", "SELECT 1", "--run", "old", status=2).stderr
    assert listed(work, "query", "PRAGMA table_info(run_labels)")[1]["name"] == "key"


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("DELETE FROM runs", "read-only"),
        ("DROP VIEW runs", "read-only"),
        ("PRAGMA user_version = 7", "read-only"),
        ("PRAGMA journal_mode = WAL", "read-only"),
        ("ATTACH 'other.db' AS other", "read-only"),
        ("VACUUM INTO 'other.db'", "read-only"),
        ("SELECT 1; DELETE FROM run", "one statement"),
        ("SELECT * FROM lines", "no such table: lines"),
        ("SELECT abs(-9223372036854775808)", "overflow"),
        ("SELECT ?", ":run"),
        (" ", "empty"),
    ],
)
def test_query_refuses_and_changes_nothing(work, query, message):
    make(work, SUITE)
    before = dump(work)
    assert message in work.cucov("query", query, status=2).stderr
    assert (dump(work), len(list(work.path.iterdir()))) == (before, 1)
