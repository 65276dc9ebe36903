"""Runs programs with Python kernels, and reads what each launch covered."""

import importlib.util
import re
import shutil
import sys
from collections import defaultdict
from pathlib import Path

import pytest

FIXTURES = Path(__file__).parent / "fixtures"
LETTERS = {"true": "t", "false": "f", "some on": "1", "some off": "0"}
NO_GPU = "the machine has no GPU, or no NVIDIA driver"


def needs(*modules):
    absent = [name for name in modules if not importlib.util.find_spec(name)]
    return pytest.mark.skipif(bool(absent), reason=f"needs {' and '.join(absent)}")


def run(work, *arguments, flags=(), env=None, is_plain=False, **options):
    """Every cache is below the workspace, and only cucov's is called "ours"."""
    for path in FIXTURES.glob("*.py"):
        if not (work.path / path.name).exists():
            shutil.copy(path, work.path)
    caches = {
        "CUCOV_JIT_CACHE": work.path / "ours",
        "TRITON_CACHE_DIR": work.path / "theirs/triton",
        "TORCHINDUCTOR_CACHE_DIR": work.path / "theirs/inductor",
        "NUMBA_CACHE_DIR": work.path / "theirs/numba",
        "NUMBA_CUDA_LOW_OCCUPANCY_WARNINGS": 0,
    }
    wrapper = [] if is_plain else ["cucov", "run", "--root", work.path, *flags, "--"]
    return work.run(*wrapper, sys.executable, *arguments, env=caches | (env or {}), **options)


def users_caches_hold_probes(work):
    files = [path for path in (work.path / "theirs").rglob("*") if path.is_file()]
    assert files
    return any(re.search(rb"cucov(_unit| \d)", path.read_bytes()) for path in files)


def last(view):
    return f"{view} WHERE run_id = (SELECT max(run_id) FROM runs)"


def states(work, path):
    """Of each line: "covered", "missed", or the cause."""
    query = f"SELECT line, iif(state = 'unmeasured', cause, state) FROM {last('line_coverage')} AND path = ?"
    return dict(work.sql(query, path))


def launches(work, path):
    """For each launch of the last run, its lines with their outcomes, spelt as in the fixtures."""
    found = []
    for (launch,) in work.sql(f"SELECT launch_id FROM {last('launches')} ORDER BY launch_id"):
        lines = defaultdict(lambda: ["", ""])
        query = "SELECT line, kind, text FROM launch_item WHERE launch_id = ? AND path = ? ORDER BY number"
        for line, kind, text in work.sql(query, launch, path):
            outcomes = lines[line]
            if kind in (2, 3):
                outcomes[kind - 2] += LETTERS[text]
        found.append({line: "/".join(outcomes).rstrip("/") for line, outcomes in lines.items()})
    return found


def expected_launches(path):
    """By label, from a fixture's comments."""
    expected = defaultdict(dict)
    for line, text in enumerate((FIXTURES / path).read_text().splitlines(), 1):
        for label, _, outcomes in (word.partition(":") for word in text.partition("#~")[2].split()):
            expected[label][line] = outcomes
    return expected


def check_launches(work, path, *flags, runs=1, plain=None):
    """The plain run warms the user's caches, and the first with cucov its own."""
    plain = plain or run(work, path, is_plain=True).stdout
    labels, expected = [line.split()[0] for line in plain.splitlines()], expected_launches(path)
    for _ in range(runs):
        done = run(work, path, flags=flags)
        found = launches(work, path)
        assert done.stdout == plain and "cucov: warning" not in done.stderr, (
            f"{plain}{done.stdout}{done.stderr}"
        )
        assert set(states(work, path).values()) <= {"covered", "missed"}, states(work, path)
        assert len(found) == len(labels), found
        for label, lines in zip(labels, found):
            assert lines == expected[label], (label, set(lines.items()) ^ set(expected[label].items()))
    assert not users_caches_hold_probes(work)
