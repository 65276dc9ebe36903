"""Many writers, and all that can go wrong for one."""

import os
import random
import resource
import signal
import subprocess
import time

import pytest
from store_helpers import (
    UNIT,
    assert_whole,
    column,
    count,
    files_limited_to,
    lines,
    locked,
    make,
    maker,
    obey_permissions,
    problem_kinds,
    shards,
    start,
    tell,
)

BRIEF_WAIT = {"CUCOV_LOCK_WAIT": "0.05"}
KILLED = -signal.SIGKILL


def test_64_processes_at_once_on_a_database_that_does_not_exist_lose_and_double_nothing(work):
    unit = "unit k device\nfile k.cu\nlines 1 64 0\n"
    writers = [
        start(work, unit + f"process rank={n} host=node{n // 8}\ntest t{n}\nlaunch k k:{n} times=200\n")
        for n in range(64)
    ]
    for writer in writers:
        writer.stdin.close()
    for writer in writers:
        with writer:
            assert (writer.stderr.read(), writer.wait()) == ("", 0)
    assert shards(work) == []
    assert work.sql(
        "SELECT rank, host, test, line, count(*) FROM processes JOIN launches USING (process_id) "
        "JOIN launch_lines USING (launch_id) WHERE ended GROUP BY 1, 2, 3, 4"
    ) == [(n, f"node{n // 8}", f"t{n}", n + 1, 200) for n in range(64)]
    assert count(work, "runs") == 1
    assert_whole(work)


def test_200_kills_at_random_moments_lose_nothing_flushed_and_double_nothing(work):
    batches = "".join(f"launch k k:{n} grid={n} times=100\nflush\nsay {n}\n" for n in range(8))

    def write(rank):
        script = work.write("script", UNIT + f"process rank={rank}\n{batches}")
        with script.open() as source:
            return subprocess.Popen(
                [maker(work)], cwd=work.path, env=work.env, stdin=source, stdout=subprocess.PIPE
            )

    began = time.monotonic()
    write(999).communicate()
    lifetime = time.monotonic() - began
    (work.path / "cucov.db").unlink()
    chance, flushed, kills = random.Random(5), {}, 0
    while kills < 200:
        victims = [write(len(flushed))]
        if chance.random() < 0.3:  # it takes in the shards of the dead, and of the writer beside it
            quiet = dict.fromkeys(("stdout", "stderr"), subprocess.PIPE)
            victims.append(subprocess.Popen(["cucov", "runs"], cwd=work.path, env=work.env, **quiet))
        for victim in victims:
            time.sleep(chance.random() * lifetime)
            victim.kill()
        outputs = [victim.communicate()[0] for victim in victims]
        flushed[len(flushed)] = len(outputs[0].split())
        kills += sum(victim.returncode == KILLED for victim in victims)
    assert work.cucov("runs").stderr == ""
    assert shards(work) == []
    assert_whole(work)
    stored = work.sql(
        "SELECT rank, grid_x, count(*), count(DISTINCT start_ns) FROM launches JOIN processes USING (process_id) GROUP BY 1, 2"
    )
    assert {row[2:] for row in stored} == {(100, 100)}
    assert {row[:2] for row in stored} >= {
        (rank, n) for rank, batches in flushed.items() for n in range(batches)
    }
    assert column(work, "SELECT sum(launches) FROM launch_groups") == [100 * len(stored)]
    assert column(work, "SELECT count(*) - count(DISTINCT rank) FROM processes") == [0]


def test_a_kill_in_the_middle_of_a_merge_is_undone_and_the_next_command_does_it_again(work):
    make(work, UNIT + "process\nlaunch k k:0\n")
    with start(work, UNIT + "process\nlaunch k k:1 times=200000\n") as writer:
        writer.stdin.close()
        while not (work.path / "cucov.db-journal").exists():
            assert writer.poll() is None
        writer.kill()
    work.cucov("runs")
    assert (count(work, "launches"), lines(work, "covered"), problem_kinds(work)) == (200001, [1, 2], [])
    assert_whole(work)


def test_a_killed_process_keeps_what_it_flushed_and_the_run_says_that_it_died(work):
    make(work, UNIT + "process\nlaunch k k:0\nflush\nlaunch k k:1\ndie\n", status=KILLED)
    work.cucov("runs")
    assert (lines(work, "covered"), problem_kinds(work), shards(work)) == ([1], ["process-died"], [])
    assert work.sql("SELECT ended, inexact FROM processes, tests") == [(0, 1)]


def test_a_shard_that_comes_back_after_it_was_taken_in_is_not_taken_twice(work):
    make(work, UNIT + "process\nlaunch k k:0\nflush\ndie\n", status=KILLED)
    [shard] = shards(work)
    contents = shard.read_bytes()
    work.cucov("runs")
    shard.write_bytes(contents)
    work.cucov("runs")
    assert (count(work, "launches"), shards(work)) == (1, [])


def test_a_running_process_can_be_looked_at_and_its_end_replaces_that(work):
    with start(work) as writer:
        tell(writer, UNIT + "process\nlaunch k k:0 times=2\nflush\n")
        work.cucov("runs")
        work.cucov("merge", "--db", "all.db", "cucov.db")
        assert (count(work, "launches"), problem_kinds(work)) == (2, ["process-running"])
        assert lines(work, "missed") == [2, 3, 4, 5, 6, 7, 8]
        writer.communicate("launch k k:1\nload k cause=detached\n")
    work.cucov("merge", "--db", "all.db", "cucov.db")
    for db in ("cucov.db", "all.db"):
        assert [count(work, view, db=db) for view in ("launches", "processes", "problems")] == [3, 1, 0]
        assert work.sql("SELECT sum(launches), inexact FROM launch_groups, tests", db=db) == [(3, 0)]
        assert (lines(work, "covered", db=db), lines(work, "missed", db=db)) == ([1, 2], [])
        assert_whole(work, db)


@pytest.mark.parametrize("how", ["EXCLUSIVE", "IMMEDIATE"])
def test_a_lock_that_never_comes_costs_a_bounded_wait_and_no_data(work, how):
    make(work, "process\n")
    with locked(work, how):
        script = UNIT + "process\nlaunch k k:0\n"
        done = work.cucov(
            "run",
            "--",
            "sh",
            "-c",
            f"{maker(work)}; exit 7",
            input=script,
            env=BRIEF_WAIT,
            status=7,
            timeout=30,
        )
    assert "is locked by another program" in done.stderr
    assert "the next cucov command takes it in" in done.stderr
    work.cucov("runs")
    assert (lines(work, "covered"), problem_kinds(work), shards(work)) == ([1], [], [])


def test_a_disk_that_fills_under_the_merge_keeps_the_shard(work):
    make(work, "process\n")
    size = (work.path / "cucov.db").stat().st_size
    done = make(work, UNIT + "process\nlaunch k k:0 times=2000\n", preexec_fn=files_limited_to(size))
    assert "free some space" in done.stderr
    assert "the next cucov command takes it in" in done.stderr
    work.cucov("runs")
    assert (count(work, "launches"), problem_kinds(work)) == (2000, [])
    assert_whole(work)


@pytest.mark.parametrize(("ending", "status"), [("", 0), ("flush\ndie\n", KILLED)])
def test_what_a_full_disk_kept_out_of_a_shard_is_unmeasured_and_not_missed(work, ending, status):
    script = UNIT + "process\nlaunch k k:0\nflush\nlaunch k k:1 times=1000\n" + ending
    assert "free some space" in make(work, script, preexec_fn=files_limited_to(4096), status=status).stderr
    work.cucov("runs")
    assert (lines(work, "covered"), lines(work, "missed"), shards(work)) == ([1], [], [])
    assert column(work, "SELECT kind FROM problems WHERE incomplete") == ["write-failed"]


def test_a_process_that_starts_on_a_full_disk_fails_the_gate_of_its_own_run(work):
    for run in "whole", "short":
        make(work, UNIT + "process\nlaunch k k:0\n", env={"CUCOV_RUN": run})
    make(work, "process\n", env={"CUCOV_RUN": "short"}, preexec_fn=files_limited_to(0), status=1)
    work.cucov("report", "--run", "whole", "--fail-under", "1")
    work.cucov("report", "--run", "short", "--fail-under", "1", status=1)
    assert (problem_kinds(work), shards(work)) == (["unrecorded"], [])


def test_word_of_such_a_process_makes_its_run(work):
    make(work, "process\n", env={"CUCOV_RUN": "earlier"})
    make(work, "process\n", preexec_fn=files_limited_to(0), status=1)
    assert work.cucov("runs").stderr == ""
    assert work.sql("SELECT name, kind FROM runs JOIN problems USING (run_id)") == [("default", "unrecorded")]


def test_nothing_is_lost_if_space_comes_back_in_time(work):
    with start(work, preexec_fn=files_limited_to(4096)) as writer:
        tell(writer, UNIT + "process\nlaunch k k:1 times=1000\nflush\n")
        resource.prlimit(writer.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
        assert "free some space" in writer.communicate("flush\ndie\n")[1]
    work.cucov("runs")
    assert (count(work, "launches"), problem_kinds(work)) == (1000, ["process-died"])


def test_in_a_read_only_folder_the_command_runs_and_the_database_can_be_read(work):
    make(work, UNIT + "process\nlaunch k k:0\n", "cucov.db")
    work.path.chmod(0o555)
    try:
        for db in ("cucov.db", "new.db"):
            done = work.cucov(
                "run", "--db", db, "--", "sh", "-c", "exit 7", status=7, preexec_fn=obey_permissions
            )
            assert done.stderr.count("read-only") == 1
        done = make(work, "process\n", status=1, preexec_fn=obey_permissions)
        assert "set CUCOV_DB to a file in a folder that can be written" in done.stderr
        assert "12.50%" in work.cucov("runs", preexec_fn=obey_permissions).stdout
    finally:
        work.path.chmod(0o755)


def dead_shard(work):
    script = UNIT + "process\nload k\nlaunch k k:0\nflush\nlaunch k k:1\nflush\nlaunch k k:2\nflush\ndie\n"
    make(work, script, status=KILLED)
    [shard] = shards(work)
    contents = bytearray(shard.read_bytes())
    return shard, contents, [at for at in range(len(contents)) if contents.startswith(b"\177CUCOVS\n", at)]


@pytest.mark.parametrize(("batch", "covered"), [(0, [1, 2, 3]), (2, [1, 3]), (3, [1, 2])])
@pytest.mark.parametrize("offset", [20, 50])
def test_a_damaged_shard_gives_up_its_intact_batches(work, batch, covered, offset):
    shard, contents, batches = dead_shard(work)
    contents[batches[batch] + offset] ^= 1
    shard.write_bytes(contents)
    assert "is damaged" in work.cucov("runs").stderr
    assert (lines(work, "covered"), lines(work, "missed")) == (covered, [])
    assert column(work, "SELECT kind FROM problems WHERE incomplete") == ["damaged-shard"]
    assert [path.read_bytes() for path in work.path.glob("*.damaged")] == [contents]
    assert work.cucov("runs").stderr == ""


def test_a_batch_that_a_kill_cut_short_is_no_damage(work):
    shard, contents, _ = dead_shard(work)
    shard.write_bytes(contents[:-3])
    assert work.cucov("runs").stderr == ""
    assert (lines(work, "covered"), problem_kinds(work)) == ([1, 2], ["process-died"])


def test_the_shard_of_another_machine_is_read_but_left_to_its_process(work):
    shard, _, _ = dead_shard(work)
    elsewhere = shard.rename(work.path / "cucov.db.shard-1-2-3-4")
    work.cucov("runs")
    assert (lines(work, "covered"), shards(work)) == ([1, 2, 3], [elsewhere])
    os.utime(elsewhere, (0, 0))
    work.cucov("runs")
    assert (count(work, "launches"), shards(work)) == (3, [])
