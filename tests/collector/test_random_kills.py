"""Processes that are killed at random moments lose no line, by the record that each keeps itself.

KILLS sets how many there are, and KILLS_SEED when they die.
"""

import os
import random
import signal
import struct
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor

import pytest
from collector_tools import HERE, build_once, credited, started
from fake_tools import needs_fake, steps, with_fake

KILLS, SEED = int(os.environ.get("KILLS", "20")), int(os.environ.get("KILLS_SEED", "1"))
PROGRAM = HERE / "programs" / "stepping.cu"
LINES = [number for number, line in enumerate(PROGRAM.read_text().splitlines(), 1) if "  case " in line]


def build(work):
    work.cucov("nvcc", "-O2", f"-I{work.prefix / 'include'}", PROGRAM, "-o", "stepping")


@pytest.fixture
def stepping(tmp_path_factory):
    return build_once(tmp_path_factory, "stepping", build) / "stepping"


def choice_of(seed, step):
    return (seed + 7 * step) % len(LINES)


def kill_one(work, command_of, seed):
    """Gives the steps that the process, and any child of it, knew to be done. Some die as they start."""
    chance, record = random.Random(f"{SEED} {seed}"), work.write(f"records/{seed}", bytes(8))
    with started(work, *command_of(seed, record), start_new_session=True) as process:
        waits_for_a_step = chance.random() < 0.8
        while waits_for_a_step and not any(record.read_bytes()):
            assert process.poll() is None
            time.sleep(0.0002)
        time.sleep(chance.uniform(0, 0.005))
        os.killpg(process.pid, signal.SIGKILL)
        process.communicate()
    return dict(zip((seed, seed + 1), struct.unpack("2i", record.read_bytes())))


def kill_all(work, command_of):
    """Gives the count of finished steps for each seed."""
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        records = list(pool.map(lambda seed: kill_one(work, command_of, seed), range(0, 2 * KILLS, 2)))
    assert work.cucov("runs").stderr == ""
    assert not list(work.path.glob("cucov.db.*"))
    assert work.sql("select message from problems where incomplete") == []
    done = {seed: count for record in records for seed, count in record.items()}
    assert sum(done.values()) >= KILLS / 2
    return done


def check_tests(done, credits):
    """Each finished step counts for its test, and nothing else does but the step that was under way."""

    def taken(more):
        return {(f"{seed}/{n // 4}", choice_of(seed, n)) for seed in done for n in range(done[seed] + more)}

    assert (taken(0) - credits, credits - taken(1)) == (set(), set())


def check_launches(done, rows):
    """Each finished step has its launch, with its own choice in its vector."""
    launches = defaultdict(list)
    for test, choice in rows:
        launches[int(test.split("/")[0])].append((test, choice))
    for seed, count in done.items():
        assert launches[seed][:count] == [(f"{seed}/{n // 4}", choice_of(seed, n)) for n in range(count)]
        assert len(launches[seed]) <= count + 1


def choices_in(work, query):
    return [(test, LINES.index(line)) for test, line in work.sql(query) if line in LINES]


def test_host_lines(work, stepping):
    done = kill_all(work, lambda seed, record: [stepping, "host", seed, record])
    check_tests(done, set(choices_in(work, "select test, line from test_lines")))


def script_of(seed, record):
    """Like stepping.cu, for the fake driver. Its kernels end at once, so some processes need not wait."""
    wait = ["sync; ", "record; event; ", ""][seed // 2 % 3]
    script = "START; "
    for n in range(200):
        script += (
            f"test {seed}/{n // 4}; " * (n % 4 == 0) + f"launch {choice_of(seed, n)}; {wait}count {record}; "
        )
        script += "sleep 1; " * (n % 8 == 7)
    return steps(script + "sleep 60000")


@needs_fake
def test_probes_of_finished_launches_with_the_fake_driver(work):
    include = f"-I{work.prefix / 'include'}"
    work.run("nvcc", "-arch=sm_90", "-cubin", include, HERE / "programs" / "plugin.cu", "-o", "hand.cubin")
    done = kill_all(with_fake(work), script_of)
    tests = [test for (test,) in work.sql("select test from tests")]
    check_tests(done, {(test, probe) for test in tests for probe in credited(work, test)})
    query = "select test, probe from launches join launch_probes using (launch_id) order by launch_id"
    check_launches(done, work.sql(query))


@pytest.mark.gpu
def test_lines_of_finished_launches(work, stepping):
    done = kill_all(work, lambda seed, record: [stepping, "device", seed, record])
    check_tests(done, set(choices_in(work, "select test, line from test_lines")))
    query = "select test, line from launches join launch_lines using (launch_id) order by launch_id"
    check_launches(done, choices_in(work, query))
