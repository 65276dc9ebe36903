"""The scanner finds every function body that clang does."""

import shutil
import sys
from pathlib import Path

import pytest


@pytest.fixture
def lister(work):
    tool = work.prefix / "testing" / "list_functions"
    if not tool.exists() or not shutil.which("clang++"):
        pytest.skip("needs a build folder and clang++")
    return tool


def compare(work, lister, *compiler, **options):
    script = work.repository / "scripts/compare_bodies.py"
    return work.run(sys.executable, script, lister, *compiler, **options).stdout.splitlines()[-1]


@pytest.mark.slow
def test_in_thrust_cub_and_the_standard_library(work, lister):
    said = compare(work, lister, "nvcc", Path(__file__).parent / "programs/algorithms.cu")
    assert int(said.split()[2]) > 5000
    assert said.endswith(": 0 absent, 0 not recognised")


def test_the_comparison_notices_a_body_that_is_absent(work, lister):
    source = "struct S {\nint n;\nS() {}\nS(int v) : n(v) {}\n};\nint f() { return [] { return 1; }(); }\n"
    work.write("a.cpp", source)
    assert (
        compare(work, lister, "clang++", "a.cpp")
        == "clang finds 3 bodies, cucov 3: 0 absent, 0 not recognised"
    )
    forgetful = work.write("forgetful", f'#!/bin/sh\n"{lister}" "$1" | grep -v lambda\n')
    forgetful.chmod(0o755)
    assert ": 1 absent" in compare(work, forgetful, "clang++", "a.cpp", status=1)
