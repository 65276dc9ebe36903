"""A file has one name in a run, whichever unit holds it and whichever comes first."""

import pytest
from store_helpers import assert_whole, column, dump, make

UNITS = """
unit inside device root=/project
file clamp.h hash=1
lines 1 2 0
unit outside device root=
file /project/clamp.h hash=1
lines 2 4 0
file /build/made.cu hash=2
line 9 3
"""
INSIDE = "process\ntest a\nlaunch ka inside:0\n"
OUTSIDE = "process\ntest b\nlaunch kb outside:1,3 times=2\nbits outside:0\n"


def assert_one_name(work, copies=1):
    assert work.sql("SELECT path, line, state FROM line_coverage ORDER BY 1, 2") == [
        ("/build/made.cu", 9, "covered"),
        *[("clamp.h", line, "covered") for line in (1, 2, 3)],
        ("clamp.h", 4, "missed"),
    ]
    assert work.sql("SELECT test, line FROM test_lines WHERE path LIKE '%clamp.h' ORDER BY 1, 2") == [
        ("a", 1),
        ("b", 2),
        ("b", 3),
    ]
    expected = [
        ("ka", "clamp.h", 1, 1),
        ("kb", "clamp.h", 3, 2 * copies),
        ("kb", "/build/made.cu", 9, 2 * copies),
    ]
    assert work.sql("SELECT kernel, path, line, launches FROM launch_group_lines ORDER BY 3") == expected
    each = "SELECT kernel, path, line, count(*) FROM launches JOIN launch_lines USING (launch_id) GROUP BY 3, 1, 2"
    assert work.sql(each) == expected
    assert column(work, "SELECT sum(launches) FROM process_group") == [1 + 2 * copies]
    assert column(work, "SELECT count(*) FROM launch_groups WHERE launch_id IS NULL") == [0]
    assert work.sql("SELECT * FROM problems") == []
    assert work.cucov("runs", "--format", "json").stdout.count('"missed_lines": 1,') == 1
    assert_whole(work)


@pytest.mark.parametrize(
    "script", [INSIDE + OUTSIDE, OUTSIDE + INSIDE, OUTSIDE + INSIDE.removeprefix("process\n")]
)
def test_the_name_below_a_root_wins_in_any_order(work, script):
    make(work, UNITS + script)
    assert_one_name(work)


@pytest.mark.parametrize("order", [["both.db", "outside.db"], ["outside.db", "both.db"]])
def test_merging_joins_the_names_and_doing_it_again_changes_no_view(work, order):
    make(work, UNITS + OUTSIDE + INSIDE, "both.db")
    make(work, UNITS + OUTSIDE, "outside.db")
    for _ in range(2):
        work.cucov("merge", *order)
        assert_one_name(work, copies=2)


def test_another_run_keeps_its_own_name_for_the_file(work):
    make(work, UNITS + OUTSIDE.replace("process", "process run=alone"))
    views = "SELECT * FROM line_coverage WHERE run_id = 1", "SELECT * FROM launch_lines WHERE launch_id < 3"
    before = [work.sql(view) for view in views]
    make(work, UNITS + OUTSIDE + INSIDE)
    assert [work.sql(view) for view in views] == before
    work.cucov("prune", "--run", "alone")
    assert_one_name(work)


def test_a_stale_unit_has_an_older_version_of_the_same_file(work):
    make(work, UNITS.replace("/project/clamp.h hash=1", "/project/clamp.h hash=7") + OUTSIDE + INSIDE)
    assert column(work, "SELECT line FROM line_coverage WHERE path LIKE '%clamp.h'") == [1, 2]
    assert column(work, "SELECT kind FROM problems") == ["file-versions"]


NESTED = UNITS.replace("root=/project", "root=/project/lib").replace("root=\n", "root=/project\n")
NESTED = NESTED.replace("/project/clamp.h", "lib/clamp.h")


@pytest.mark.parametrize("script", [INSIDE + OUTSIDE, OUTSIDE + INSIDE])
def test_the_innermost_of_nested_roots_names_the_file(work, script):
    make(work, NESTED + script)
    assert_one_name(work)


def test_a_file_of_the_outer_root_is_not_taken_for_one_below_the_inner(work):
    top = "unit top device root=/project\nfile clamp.h hash=1\nline 1 0\nprocess\nload top\n"
    make(work, NESTED.replace("file clamp.h", "file other.h") + top + OUTSIDE + INSIDE)
    assert {"clamp.h", "lib/clamp.h"} < set(column(work, "SELECT path FROM line_coverage"))


def test_a_file_of_another_project_is_not_taken_for_one_of_the_same_name(work):
    other = "unit lib device root=/lib\nfile lib.cu\nline 1 0\nprocess\nload lib\n"
    make(work, UNITS.replace("/project/clamp.h hash=1", "/lib/clamp.h hash=7") + other + OUTSIDE + INSIDE)
    assert "/lib/clamp.h" in column(work, "SELECT path FROM line_coverage")
    assert work.sql("SELECT * FROM problems") == []


def test_add_does_not_override_what_a_process_said_of_a_renamed_unit(work):
    make(work, UNITS + "save notes\nprocess\ngpu sm_90\nload outside cause=lost\nload inside\n")
    work.write("app", b"\177ELF" + (work.path / "notes").read_bytes())
    before = dump(work)
    work.cucov("add", "app")
    assert dump(work) == before
    assert column(work, "SELECT line FROM line_coverage WHERE cause = 'lost' ORDER BY 1") == [3, 4, 9]
