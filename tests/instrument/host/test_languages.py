"""Each dialect gives exactly the coverage written beside its lines, and draws no warning."""

import re
import shutil
import sys
from pathlib import Path

import pytest

sys.path.append(str(Path(__file__).parent.parent / "cxx"))
from expectations import measured, read_expectations

FIXTURES = Path(__file__).parent / "fixtures"
FLAGS = {
    "c89.c": "-std=c89 -pedantic-errors -Wno-implicit-int -Wno-deprecated-non-prototype -Wno-strict-prototypes",
    "gnu11.c": "-std=gnu11 -Wall -Wextra",
    "nested.c": "-Wall",
    "c23.c": "-std=c2x -Wall",
    "cxx98.cpp": "-std=c++98 -pedantic -Wall -Wextra",
}


@pytest.mark.parametrize("optimisation", ["-O0", "-O2"])
@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("name", FLAGS)
def test_the_coverage_is_exact(work, name, compiler, optimisation):
    if name.endswith(".cpp"):
        compiler = {"gcc": "g++", "clang": "clang++"}[compiler]
    work.write(name, re.sub(r"//~.*", "", (FIXTURES / name).read_text()))
    command = [compiler, optimisation, *FLAGS[name].split(), name]
    if not shutil.which(compiler) or (plain := work.run(*command, status=None)).returncode:
        pytest.skip(f"needs a {compiler} that knows this dialect")
    assert work.cucov("--root=.", "--level=condition", "--explain", *command).stderr == plain.stderr
    work.collect("./a.out")
    read_expectations(FIXTURES / name, expected := {})
    assert measured(work) == expected


@pytest.mark.parametrize(("compiler", "optimisation"), [("g++", "-O0"), ("clang++", "-O2")])
@pytest.mark.parametrize("stem", ["shared_lines", "constructors"])
def test_a_line_that_ran_is_never_missed(work, stem, compiler, optimisation):
    if not shutil.which(compiler):
        pytest.skip(f"needs {compiler}")
    sources = sorted(FIXTURES.glob(f"{stem}*.cpp"))
    settings = [f"--root={FIXTURES}", "--exclude=*_library.*", "--explain"]
    assert not work.cucov(
        *settings, compiler, optimisation, "-std=c++17", "-Wall", "-Wextra", *sources
    ).stderr
    work.collect("./a.out")
    expected = {}
    for path in FIXTURES.glob(f"{stem}*"):
        read_expectations(path, expected)
    assert measured(work) == expected
