"""Each fixture gives exactly the coverage written beside its lines."""

import shutil

import pytest
from expectations import FIXTURES, load_fixtures, measured

ALL = list(load_fixtures())
# Probes must bring no warning of their own.
STRICT = ["-Werror", "all-warnings", "-Xcompiler", "-Wall,-Wextra,-Wshadow,-Werror"]


def each_of(fixtures):
    return pytest.mark.parametrize("fixture", fixtures, ids=lambda fixture: fixture.name)


each_fixture = each_of(ALL)


def build_and_run(work, fixture, *flags, cucov=(), env=None):
    settings = [f"--level={fixture.level}", f"--root={FIXTURES}", "--exclude=*.h", "--explain", *cucov]
    built = work.cucov(*settings, "nvcc", *STRICT, *flags, *fixture.flags, *fixture.sources, "-o", "program")
    assert not built.stderr
    work.collect("./program", env=env, timeout=60)
    return measured(work)


def on_side(coverage, side):
    return {key: states for key, states in coverage.items() if key[1] == side}


def lines_of(coverage):
    return {key: states for key, states in coverage.items() if key[0] == "line"}


def shape(coverage):
    return {key: len(states) for key, states in coverage.items()}


def check_without_gpu(work, fixture, *flags):
    found = build_and_run(work, fixture, *flags, env={"CUDA_VISIBLE_DEVICES": ""})
    assert on_side(found, "host") == on_side(fixture.expected, "host")
    assert shape(found) == shape(fixture.expected)
    assert all("covered" not in states for states in on_side(found, "device").values())


@each_fixture
def test_the_host_is_exact_and_the_device_counts_the_same_code(work, fixture):
    check_without_gpu(work, fixture, "-O3")


@each_fixture
def test_the_line_level_counts_the_same_lines(work, fixture):
    found = build_and_run(work, fixture, "-O3", cucov=["--level=line"], env={"CUDA_VISIBLE_DEVICES": ""})
    assert on_side(found, "host") == on_side(lines_of(fixture.expected), "host")
    assert shape(found) == shape(lines_of(fixture.expected))


@each_of([fixture for fixture in ALL if on_side(fixture.expected, "host")])
def test_the_same_holds_with_no_optimisation(work, fixture):
    check_without_gpu(work, fixture, "-O0", "-G")


@each_of([fixture for fixture in ALL if fixture.other_compiler])
def test_the_same_holds_with_another_host_compiler(work, fixture):
    if not shutil.which(fixture.other_compiler):
        pytest.skip(f"needs {fixture.other_compiler}")
    check_without_gpu(work, fixture, "-O2", "-ccbin", fixture.other_compiler)


@pytest.mark.gpu
@each_fixture
@pytest.mark.parametrize(
    ("flags", "cucov"),
    [
        (["-O3", "-arch=native"], []),
        (["-G", "-arch=native"], []),
        (["-O3", "-arch=compute_75"], []),
        (["-O3", "-arch=native"], ["--eager"]),
    ],
    ids=["optimised", "debug", "from-ptx", "eager"],
)
def test_both_sides_are_exact(work, fixture, flags, cucov):
    assert build_and_run(work, fixture, *flags, cucov=cucov) == fixture.expected


@pytest.mark.gpu
@each_fixture
def test_the_line_level_gives_the_same_lines_and_nothing_else(work, fixture):
    found = build_and_run(work, fixture, "-O3", "-arch=native", cucov=["--level=line"])
    assert found == lines_of(fixture.expected)
