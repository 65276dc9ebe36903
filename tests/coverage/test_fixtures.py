"""Each fixture gives exactly the coverage written beside its lines."""

import pytest
from expectations import FIXTURES, load_fixtures, measured

each_fixture = pytest.mark.parametrize("fixture", list(load_fixtures()), ids=lambda fixture: fixture.name)


def build_and_run(work, fixture, *flags, cucov=(), env=None):
    sources = [source for source in fixture.sources if source.suffix == ".cu"]
    settings = [f"--level={fixture.level}", f"--root={FIXTURES}", "--exclude=harness.h", "--explain", *cucov]
    built = work.cucov(*settings, "nvcc", *flags, *fixture.flags, *sources, "-o", "program")
    if not any("unmeasured" in states for states in fixture.expected.values()):
        assert "cucov" not in built.stderr, built.stderr
    work.collect("./program", env=env, timeout=60)
    return measured(work)


def on_side(coverage, side):
    return {key: states for key, states in coverage.items() if key[1] == side}


def shape(coverage):
    return {key: len(states) for key, states in coverage.items()}


@each_fixture
@pytest.mark.parametrize("optimisation", ["-O0", "-O3"])
def test_the_host_is_exact_and_the_device_counts_the_same_code(work, fixture, optimisation):
    found = build_and_run(work, fixture, optimisation, env={"CUDA_VISIBLE_DEVICES": ""})
    assert on_side(found, "host") == on_side(fixture.expected, "host")
    assert shape(found) == shape(fixture.expected)
    assert all("covered" not in states for states in on_side(found, "device").values())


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
    assert found == {key: states for key, states in fixture.expected.items() if key[0] == "line"}
