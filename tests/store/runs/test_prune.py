"""cucov prune."""

import time

import pytest
from store_helpers import (
    UNIT,
    assert_whole,
    column,
    count,
    lines,
    make,
    maker,
)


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
