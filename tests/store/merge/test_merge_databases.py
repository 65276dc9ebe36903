"""cucov merge."""

import signal

import pytest
from store_helpers import (
    TARGETS,
    UNIT,
    column,
    dump,
    files_limited_to,
    lines,
    make,
    maker,
    problem_kinds,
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
    assert work.sql("SELECT kind, incomplete FROM problems ORDER BY 1") == [
        ("array-unread", 1),
        ("cupti", 1),
        ("process-died", 0),
    ]
    assert work.sql("SELECT probe_name, side, state FROM probe_coverage") == [
        ("zero", "host", "unmeasured"),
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


def test_merge_does_not_blame_db_for_a_wrong_operand(work):
    work.write("notes.txt", "text")
    assert (
        work.cucov("merge", "notes.txt", status=2).stderr
        == "cucov: cannot merge: notes.txt is not a cucov database\n"
    )
