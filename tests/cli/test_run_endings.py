"""A run knows how it ended, and no earlier one stands in for it."""

import json
import os
import signal
import subprocess
from contextlib import contextmanager

import pytest
from store_helpers import (
    UNIT,
    column,
    count,
    files_limited_to,
    locked,
    make,
    maker,
    obey_permissions,
    shards,
    start,
    tell,
)

# Either test covers all, so only the way in which the run ended can fail a gate.
WHOLE = UNIT + "process\ntest a\nlaunch k k:0-7\ntest b\nlaunch k k:0-7\n"
BRIEF_WAIT = {"CUCOV_LOCK_WAIT": "0.05"}


@pytest.fixture
def work(work):
    """Has last night's run, which passes."""
    work.env["TMPDIR"] = str(work.write("tmp/.keep", "").parent)
    work.write("whole", WHOLE)
    work.write("k.cu", "x();\n" * 8)
    work.env["TESTS"] = f"{maker(work)} < whole"
    run(work, "eval $TESTS", "--run", "last-night")
    gate(work, 0)
    return work


def run(work, script, *options, **keywords):
    return work.cucov("run", *options, "--", "sh", "-c", script, **keywords)


def gate(work, status, *options, **keywords):
    return work.cucov("report", "--fail-under", "100", *options, status=status, **keywords).stderr


def endings(work, *options):
    return [row["ending"] for row in json.loads(work.cucov("runs", "--format", "json", *options).stdout)]


def assert_all_gates_fail(work, words, *options, **keywords):
    assert words in gate(work, 1, *options, **keywords)
    for base in ["last-night"], ["--allow-first"]:
        assert words in work.cucov("diff", *base, *options, status=1, **keywords).stderr


@contextmanager
def between_two_tests(work, *options, trap=""):
    """The command goes on when its standard input is closed."""
    command = ["cucov", "run", *options, "--", "sh", "-c", f"{trap}\neval $TESTS; echo; read x; eval $TESTS"]
    pipes = dict.fromkeys(("stdin", "stdout"), subprocess.PIPE)
    with subprocess.Popen(command, cwd=work.path, env=work.env, start_new_session=True, **pipes) as runner:
        runner.stdout.readline()
        yield runner


@pytest.mark.parametrize("name", ["SIGTERM", "SIGINT", "SIGHUP", "SIGUSR1", "SIGKILL", "SIGXCPU"])
def test_a_cancelled_run_fails_gates_also_after_a_merge(work, name):
    with between_two_tests(work) as runner:
        os.killpg(runner.pid, getattr(signal, name))
        runner.wait()
    assert endings(work) == ["ended", "cancelled"]
    assert_all_gates_fail(work, "tests may be missing")
    gate(work, 0, "--allow-incomplete")
    gate(work, 0, "--run", "last-night")
    for options in ["--db", "all.db"], ["--db", "joined.db", "--into", "night"]:
        work.cucov("merge", *options, "cucov.db")
        assert "tests may be missing" in gate(work, 1, *options[:2])


def test_a_command_that_swallows_the_signal_was_still_cancelled(work):
    with between_two_tests(work, trap="trap 'exit 0' TERM") as runner:
        runner.terminate()
        assert runner.wait() == 0
    assert endings(work)[-1] == "cancelled"


@pytest.mark.parametrize(
    ("script", "ending"),
    [
        ("exit 8", "ended"),
        ("ulimit -c 0; kill -ABRT $$", "ended"),
        ("kill -KILL $$", "cancelled"),
        ("sh -c 'kill $$'; exit $?", "cancelled"),
    ],
)
def test_a_failed_test_is_an_end_and_a_killed_command_is_none(work, script, ending):
    run(work, f"eval $TESTS; {script}", status=None)
    assert endings(work)[-1] == ending
    gate(work, int(ending != "ended"))


def test_a_command_that_timed_out_was_cancelled(work):
    work.cucov("run", "--", "timeout", "0.01", "sleep", "60", status=124)
    assert endings(work)[-1] == "cancelled"


def test_a_cancelled_job_of_an_older_run_is_not_hidden_by_a_newer_one(work):
    run(work, "eval $TESTS", "--run", "newer")
    run(work, "kill $$", "--run", "last-night", status=-signal.SIGTERM)
    assert 'run "last-night" came after this one' in gate(work, 1)
    gate(work, 0, "--run", "newer")


def test_a_cancelled_run_is_no_base(work):
    work.write("half", UNIT + "process\nlaunch k k:0-3\n")
    run(work, f"{maker(work)} < half; kill $$", "--run", "cut", status=-signal.SIGTERM)
    run(work, f"{maker(work)} < half")
    assert "k.cu:5-8" in work.cucov("diff", status=1).stdout
    assert "BASE was cancelled" in work.cucov("diff", "cut", status=1).stderr


def test_select_keeps_all_tests_of_a_cancelled_run(work):
    work.write("two", UNIT + "process\ntest a\nlaunch k k:0\ntest b\nlaunch k k:1\n")
    run(work, f"{maker(work)} < two; kill $$", status=-signal.SIGTERM)
    done = work.cucov("select", "-", input="--- a/k.cu\n+++ b/k.cu\n@@ -1 +1 @@\n-x();\n+y();\n")
    assert (done.stdout, "cancelled" in done.stderr) == ("a\nb\n", True)


def test_select_keeps_the_tests_that_a_crash_did_not_reach(work):
    work.write("first", UNIT + "process\ntest a\nlaunch k k:0\ntest new\nlaunch k k:0\n")
    run(work, f"{maker(work)} < first; ulimit -c 0; kill -SEGV $$", status=-signal.SIGSEGV)
    done = work.cucov("select", "-", input="--- a/k.cu\n+++ b/k.cu\n@@ -1 +1 @@\n-x();\n+y();\n")
    assert done.stdout == "a\nnew\nb\n"


def test_a_run_is_live_between_two_tests_and_prune_leaves_it(work):
    with between_two_tests(work, "--run", "long", "--label", "gpu=x"):
        assert_all_gates_fail(work, "still going on")
        run(work, "eval $TESTS", "--run", "short")
        assert work.cucov("prune", "--keep", "0").stdout.count("dropped") == 2
        assert "still going on" in work.cucov("prune", "--run", "long", status=2).stderr
        work.cucov("merge", "--db", "all.db", "cucov.db")
        gate(work, 1, "--db", "all.db")
    assert column(work, "SELECT count(*) FROM processes, run_labels") == [2]
    work.cucov("merge", "--db", "all.db", "cucov.db")
    for db in "cucov.db", "all.db":
        gate(work, 0, "--db", db)
    assert "dropped run long" in work.cucov("prune", "--keep", "0").stdout


def test_a_run_of_the_variable_alone_ends_with_its_last_process(work):
    make(work, WHOLE)
    with start(work) as writer:
        tell(writer, WHOLE + "flush\n")
        assert endings(work) == ["ended", "running"]
        assert_all_gates_fail(work, "still running")
        assert "default" not in work.cucov("prune", "--keep", "0", "--dry-run").stdout
        writer.communicate("die\n")
    assert endings(work) == ["ended", "ended"]
    gate(work, 0)


def test_the_last_process_vouches_for_the_death_of_its_workers(work):
    """So no shard is left, of which a gate in another container could not tell."""
    with start(work) as parent:
        tell(parent, WHOLE + "flush\n")
        make(work, WHOLE + "flush\ndie\n", status=-signal.SIGKILL)
        parent.communicate("")
    assert (shards(work), count(work, "processes")) == ([], 3)
    gate(work, 0)


@pytest.mark.parametrize("under_run", [False, True])
def test_a_process_out_of_sight_may_live_unless_its_job_has_ended(work, under_run):
    work.write("dies", WHOLE + "flush\ndie\n")
    script = f"{maker(work)} < dies; mv cucov.db.shard-* cucov.db.shard-1-2-3-4"
    run(work, script) if under_run else work.run("sh", "-c", script)
    gate(work, int(not under_run))


@pytest.mark.parametrize("name", [[], ["--run", "a/b + 100%.c"], ["--run", "long" * 100]], ids=len)
def test_a_run_that_could_write_nothing_fails_gates(work, name):
    run(work, "eval $TESTS", *name, preexec_fn=files_limited_to(0), status=1)
    assert_all_gates_fail(work, "could record nothing")
    if name and len(name[1]) < 100:
        assert column(work, "SELECT name FROM runs ORDER BY run_id") == ["last-night", name[1]]
    work.cucov("merge", "--db", "all.db", "cucov.db")
    gate(work, 1, "--db", "all.db")
    run(work, "eval $TESTS")
    gate(work, 0)
    assert shards(work) == []


@pytest.mark.parametrize("prefix", [["cucov", "run", "--"], []], ids=["run", "alone"])
def test_a_run_in_a_folder_that_cannot_be_written_fails_gates(work, prefix):
    work.path.chmod(0o555)
    try:
        work.run(*prefix, "sh", "-c", "eval $TESTS", preexec_fn=obey_permissions, status=1)
        assert "could not be taken in" in gate(work, 1, preexec_fn=obey_permissions)
    finally:
        work.path.chmod(0o755)
    assert_all_gates_fail(work, "full disk")
    assert list(work.path.glob("tmp/*/*")) == []


def test_gates_fail_while_a_lock_keeps_a_run_out_and_judge_that_run_afterwards(work):
    work.write("half", UNIT + "process\nlaunch k k:0-3\n")
    with locked(work, "IMMEDIATE"):
        run(work, f"{maker(work)} < half", env=BRIEF_WAIT)
        assert "could not be taken in" in gate(work, 1, env=BRIEF_WAIT)
        work.cucov("merge", "--db", "all.db", "cucov.db", env=BRIEF_WAIT, status=2)
    assert "4 of 8 lines" in gate(work, 1)
    assert endings(work) == ["ended", "ended"]


def test_a_run_whose_labels_a_lock_kept_out_fails_gates(work):
    with locked(work):
        run(work, "eval $TESTS", "--label", "gpu=x", env=BRIEF_WAIT)
    assert_all_gates_fail(work, "could not be recorded in full")


def test_a_command_that_cannot_start_fails_gates_until_the_next_run(work):
    work.cucov("run", "--", "./absent", status=127)
    assert_all_gates_fail(work, "could not be started")
    work.cucov("merge", "--db", "all.db", "--into", "night", "cucov.db")
    gate(work, 1, "--db", "all.db", "--run", "night")
    run(work, "eval $TESTS")
    gate(work, 0)


def test_a_shard_that_says_nothing_fails_gates(work):
    make(work, "process\ndie\n", status=-signal.SIGKILL)
    [shard] = shards(work)
    shard.write_bytes(b"\0" + b"not a batch" * 10)
    work.cucov("runs")
    assert "came after this one" in gate(work, 1)


def test_the_marker_of_format_1_finds_its_run(work):
    make(work, "process run=last-night\n", preexec_fn=files_limited_to(0), status=1)
    [marker] = shards(work)
    marker.rename(str(marker).split("+")[0])
    assert (endings(work), shards(work)) == (["unrecorded"], [])
