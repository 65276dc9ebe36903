"""gcov at -O0 agrees with the host lines that the fixtures expect."""

import sys
from pathlib import Path

import pytest
from gcov_oracle import gcov_coverage

sys.path.append(str(Path(__file__).parent.parent / "instrument/cxx"))
from expectations import FIXTURES, load_fixtures


def host_lines(fixture):
    return {
        (path, line): states == ["covered"]
        for (kind, side, path, line), states in fixture.expected.items()
        if (kind, side) == ("line", "host") and states != ["unmeasured"]
    }


def text_at(path, line):
    return (FIXTURES / path).read_text(errors="replace").split("\n")[line - 1].partition("//")[0].strip()


def starts_extended_lambda(path, line):
    """nvcc puts a wrapper of its own on that line, which gcov counts in place of the statement."""
    return "] __host__ __device__" in text_at(path, line)


@pytest.mark.parametrize(
    "fixture", list(filter(host_lines, load_fixtures())), ids=lambda fixture: fixture.name
)
def test_every_line_that_both_count_has_the_same_state(work, fixture):
    sources = [source for source in fixture.sources if source.suffix == ".cu"]
    work.run("nvcc", "-O0", "--keep", "-Xcompiler=--coverage", *fixture.flags, *sources)
    work.run("./a.out", env={"CUDA_VISIBLE_DEVICES": ""})
    ours, (theirs, _) = host_lines(fixture), gcov_coverage(work)
    shared = sorted(ours.keys() & theirs.keys())
    assert shared
    comparable = [place for place in shared if not starts_extended_lambda(*place)]
    differing = [place for place in comparable if ours[place] != theirs[place]]
    assert [(*place, text_at(*place), ours[place]) for place in differing] == []
