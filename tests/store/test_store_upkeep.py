"""cucov merge, prune and add. test_store_model.py checks the first two on random suites."""

import signal
import time

import pytest
from store_helpers import (
    UNIT,
    assert_whole,
    column,
    count,
    dump,
    files_limited_to,
    lines,
    make,
    maker,
    problem_kinds,
)

# Lines 1 and 2 are in both targets, line 3 only in sm_80's, and line 4 only in sm_90's.
TARGETS = (
    "unit a device arch=sm_80 source=k.cu\nfile k.cu\nlines 1 3 0\nsave notes\n"
    "unit h device arch=sm_90 source=k.cu\nfile k.cu\nlines 1 2 0\nline 4 2\nsave notes\n"
)


def check_out(work, commit):
    work.write(".git/HEAD", commit * 40)


def test_into_joins_machines_and_architectures_in_one_run(work):
    work.write("k.cu", "text")
    for gpu, used, other, probes in (("sm_80", "a", "h", "0,2"), ("sm_90", "h", "a", "1")):
        script = (
            TARGETS + f"process host={gpu}\ngpu {gpu}\nload {other} cause=other\nlaunch k {used}:{probes}\n"
        )
        work.cucov(
            "run",
            "--db",
            f"{gpu}.db",
            "--label",
            f"gpu={gpu}",
            "--label",
            "os=linux",
            maker(work),
            input=script,
        )
    assert lines(work, "unmeasured", db="sm_80.db") == [4]
    (work.path / "k.cu").unlink()
    for _ in range(2):
        work.cucov("merge", "--into", "night", "sm_90.db", "sm_80.db")
        assert (lines(work, "covered"), lines(work, "missed"), problem_kinds(work)) == ([1, 2, 3], [4], [])
        assert work.sql("SELECT name, key, value FROM runs NATURAL JOIN run_labels") == [
            ("night", "gpu", "sm_80,sm_90"),
            ("night", "os", "linux"),
        ]
        assert work.sql("SELECT host, gpu_arch FROM launches JOIN processes USING (process_id)") == [
            ("sm_90",) * 2,
            ("sm_80",) * 2,
        ]
    assert column(work, "SELECT text FROM source") == [b"text"]


def test_runs_of_one_name_join_unless_their_commits_differ(work):
    for db, commit in (("a.db", "a"), ("same.db", "a"), ("b.db", "b")):
        check_out(work, commit)
        make(work, UNIT + "process\nlaunch k k:0\n", db)
    for _ in range(2):
        assert "kept apart" in work.cucov("merge", "a.db", "b.db", "same.db").stderr
        assert work.sql("SELECT name, count(*) FROM launches JOIN runs USING (run_id) GROUP BY 1") == [
            ("default", 2),
            ("default@" + "b" * 12, 1),
        ]
    work.cucov("merge", "--db", "all.db", "--into", "all", "a.db", "b.db")
    assert column(work, "SELECT kind FROM problems", db="all.db") == ["mixed-commits"]


def test_a_database_can_join_its_own_runs(work):
    make(work, UNIT + "process run=a\nlaunch k k:0\nprocess run=b\nlaunch k k:1 times=2\n")
    for _ in range(2):
        work.cucov("merge", "--into", "both", "cucov.db")
        assert work.sql("SELECT name, count(*) FROM launches JOIN runs USING (run_id) GROUP BY 1") == [
            ("a", 1),
            ("b", 2),
            ("both", 3),
        ]


def test_merge_carries_the_shard_of_a_process_that_died_and_every_problem(work):
    script = (
        UNIT
        + "process\narray own host listed=2\nname own.host 0 zero\nproblem cupti busy incomplete=1\nbits own.host:1\n"
    )
    make(work, script + "launch k k:0\nflush\ndie\n", "a.db", status=-signal.SIGKILL)
    work.cucov("merge", "a.db")
    assert work.sql("SELECT kind, incomplete FROM problems ORDER BY 1") == [("cupti", 1), ("process-died", 0)]
    assert work.sql("SELECT probe_name, side, state FROM probe_coverage") == [
        ("zero", "host", "missed"),
        (None, "host", "covered"),
    ]
    assert (lines(work, "covered"), column(work, "SELECT inexact FROM tests")) == ([1], [1])


@pytest.mark.parametrize("second", ["cucov.db", "other.db"])
def test_two_names_for_one_probe_are_a_problem(work, second):
    script = "process\narray cucov host\nname cucov.host 0 shared\nname cucov.host 1 {}\n"
    make(work, script.format("overflow"))
    make(work, script.format("empty"), second)
    if second != "cucov.db":
        work.cucov("merge", second)
    [(kind, message)] = work.sql("SELECT kind, message FROM problems")
    assert kind == "probe-names" and 'probe 1 is named both "empty" and "overflow"' in message


def test_a_merge_that_cannot_finish_changes_nothing(work):
    make(work, "process\n")
    make(work, UNIT + "process\nlaunch k k:0 times=20000\n", "big.db")
    before = dump(work)
    assert "absent.db does not exist" in work.cucov("merge", "big.db", "absent.db", status=2).stderr
    assert (
        "Nothing of big.db was merged"
        in work.cucov("merge", "big.db", status=2, preexec_fn=files_limited_to(300000)).stderr
    )
    assert dump(work) == before


def nights(work):
    """Runs d30, d9, d2 and d0, named for their age in days, each with its own source, test and kernel."""
    for age in (9, 30, 0, 2):
        work.write("k.cu", f"version {age}")
        started = time.time_ns() - age * 86400 * 10**9
        make(
            work,
            UNIT
            + f"process run=d{age} started={started}\ngpu sm_{age}\ntest t{age}\nlaunch k{age} k:0 times=3000\n",
        )


@pytest.mark.parametrize(
    ("options", "left"),
    [
        ("--keep 2", "d2 d0"),
        ("--keep 9", "d30 d9 d2 d0"),
        ("--days 10", "d9 d2 d0"),
        ("--days 1 --keep 2", "d2 d0"),
        ("--days 10 --keep 1", "d9 d2 d0"),
        ("--days 999999999999999", "d30 d9 d2 d0"),
        ("--run d9", "d30 d2 d0"),
        ("--keep 0 --dry-run", "d30 d9 d2 d0"),
    ],
)
def test_prune_keeps_what_it_is_told_to(work, options, left):
    nights(work)
    work.cucov("prune", *options.split())
    assert column(work, "SELECT name FROM runs ORDER BY started_at") == left.split()
    assert count(work, "launches") == 3000 * len(left.split())
    assert_whole(work)


@pytest.mark.parametrize(
    "options", ["", "--detail", "--keep -1", "--days x", "--keep 1 --run d9", "--run absent"]
)
def test_prune_drops_nothing_unless_it_is_clear_what(work, options):
    nights(work)
    work.cucov("prune", *options.split(), status=2)
    assert count(work, "launches") == 12000


def test_pruning_every_run_leaves_no_row_behind_and_no_id_is_used_again(work):
    nights(work)
    work.cucov(
        "run",
        "--label",
        "a=b",
        maker(work),
        input=UNIT + "note n\nprocess\narray own device listed=2\nlaunch k k:0 own:0\n",
    )
    work.cucov("runs")
    work.cucov("prune", "--keep", "0")
    tables = column(work, "SELECT name FROM sqlite_schema WHERE type = 'table'")
    assert [table for table in tables if count(work, table)] == ["bit", "sqlite_sequence", "item_kind"]
    make(work, "process\n")
    assert column(work, "SELECT run_id FROM runs") == [6]


def test_pruning_detail_keeps_coverage_and_gives_the_space_back(work):
    nights(work)
    path = work.path / "cucov.db"
    before = path.stat().st_size
    assert (
        "dropped the launches of run d30\n"
        in work.cucov("prune", "--detail", "--keep", "1", "--no-shrink").stdout
    )
    assert path.stat().st_size == before
    assert "nothing to drop" in work.cucov("prune", "--detail", "--keep", "1").stdout
    assert path.stat().st_size < before - 9000 * 16
    assert (count(work, "launches"), count(work, "test_lines"), lines(work, "covered")) == (3000, 4, [1] * 4)
    assert "pruned" in work.cucov("launches", "--run", "d9").stderr


def binary(work, name, units):
    make(work, units)
    notes = work.path / "notes"
    work.write(name, b"\177ELF" + bytes(99) + notes.read_bytes())
    notes.unlink()


def test_add_counts_what_no_test_loaded_as_missed_but_not_code_for_other_gpus(work):
    binary(work, "build/sub/app", TARGETS)
    make(work, "process\ngpu sm_90\n")
    assert "2 units new" in work.cucov("add", "build").stdout
    assert (lines(work, "missed"), lines(work, "unmeasured")) == ([1, 2, 4], [3])
    before = dump(work)
    assert "0 units new" in work.cucov("add", "build/sub/app").stdout
    assert dump(work) == before


@pytest.mark.parametrize("add_first", [False, True])
def test_what_a_process_says_of_a_unit_prevails_over_add(work, add_first):
    binary(work, "app", UNIT + "save notes\n")
    steps = [
        lambda: make(work, UNIT + "process\nload k cause=busy\nbits k:0\n"),
        lambda: work.cucov("add", "app"),
    ]
    for step in reversed(steps) if add_first else steps:
        step()
    assert (lines(work, "covered"), lines(work, "missed"), count(work, "runs")) == ([1], [], 1)


def test_add_leaves_device_code_unmeasured_in_a_run_that_had_no_gpu(work):
    binary(
        work,
        "app",
        "unit d device\nfile d.cu\nline 20 0\nsave notes\nunit h host\nfile d.cu\nline 30 0\nsave notes\n",
    )
    make(work, UNIT + 'process\nload k cause="no GPU"\n')
    work.cucov("add", "app")
    assert work.sql("SELECT line, state, cause FROM line_coverage WHERE path = 'd.cu'") == [
        (20, "unmeasured", "no GPU"),
        (30, "missed", None),
    ]


def test_add_takes_archives_but_not_the_database_and_survives_loops_of_links(work):
    make(work, TARGETS + "process run=old\nload a\nprocess run=new\n")
    (work.path / "notes").unlink()
    binary(work, "k.o", UNIT + "save notes\n")
    work.run("ar", "rcS", "libk.a", "k.o")
    (work.path / "k.o").unlink()
    (work.path / "loop").symlink_to(".")
    (work.path / "dangling").symlink_to("absent")
    assert work.cucov("add", ".").stdout == "1 binary with probes; 1 unit new to run 2\n"


def test_add_says_what_is_wrong_and_changes_nothing(work):
    binary(work, "app", UNIT + "save notes\n")
    assert "cannot read absent" in work.cucov("add", "app", "absent", status=2).stderr
    assert 'build it with "cucov nvcc"' in work.cucov("add", "/bin/sh", status=2).stderr
    assert not (work.path / "cucov.db").exists()
    make(work, "process\n")
    assert "it has default (1)" in work.cucov("add", "--run", "typo", "app", status=2).stderr
    assert count(work, "line_coverage") == 0


def test_merge_does_not_blame_db_for_a_wrong_operand(work):
    work.write("notes.txt", "text")
    assert (
        work.cucov("merge", "notes.txt", status=2).stderr
        == "cucov: cannot merge: notes.txt is not a cucov database\n"
    )
