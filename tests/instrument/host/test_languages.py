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
