"""Code that has probes in one unit and none in another."""

import itertools

import pytest
from store_helpers import make

UNITS = """unit probed device
file a.cuh
lines 1 4 0
unit plain device
file a.cuh
line 1 - cause=roomless
line 2 - cause=roomless
line 3 - "cause=only the compiler runs this"
unit unloaded device
file a.cuh
line 4 - cause=roomless
"""
PROCESSES = ["bits probed:0", "load plain", "load unloaded cause=absent"]


@pytest.mark.parametrize("order", list(itertools.permutations(PROCESSES)))
def test_what_may_have_run_in_the_other_is_not_missed(work, order):
    make(work, UNITS + "".join(f"process\n{process}\n" for process in order))
    assert work.sql("SELECT line, state, cause FROM line_coverage ORDER BY line") == [
        (1, "covered", None),
        (2, "unmeasured", "another copy of it has no probes, and may have run"),
        (3, "missed", None),
        (4, "missed", None),
    ]
    work.cucov("report", "--fail-under", "25")
    work.cucov("report", "--fail-under", "26", status=1)
