"""Compiled kernels, in databases whose right answers can be read off."""

import shutil

import pytest
from browser import CHROMIUM, Browser
from report_tools import as_json, make

SOURCE = """\
template <class T> __global__ void gemm(T *p) {
  if (p[0])
    p[1] = 1;
  if (sizeof(T) > 4)
    p[2] = 2;
  clip(p);
}
static __global__ void twin() {
  work();
}
__global__ void empty() {}
template <class T> __device__ void clip(T *p) {
  if (p[3]) return;
  p[3] = 0;
}
"""
INT, FLOAT, DOUBLE = (f"void gemm<{each}>({each}*)" for each in ["int", "float", "double"])


def instantiation(letter, word, has_line_5):
    """Its first probe is its entry's, the second line 3's and the third line 5's."""
    probe = 32 * word
    lines = [(1, 0), (2, 0), (3, 1), (4, 0), (6, 0), *[(5, 2)] * has_line_5]
    return f"kernel _Z4gemmI{letter}EvPT_ line=1\nfunction 1 {probe} gemm last=7\n" + "".join(
        f"line {line} {probe + bit}\n" for line, bit in lines
    )


def unit(name, options=""):
    """Words 0 to 2 are of the instantiations, 3 is twin's, and 4 the empty kernel's."""
    return (
        f"unit {name} device {options}\nfile a.cu\n"
        + instantiation("i", 0, False)
        + instantiation("f", 1, False)
        + instantiation("d", 2, True)
        + "kernel _Z4twinv line=8\nfunction 8 96 twin last=10\nlines 8 9 96 per=2\n"
        + "kernel _Z5emptyv line=11 cause=hollow\n"
    )


OTHER = "unit b device\nfile b.cu\nkernel _Z4twinv line=1\nfunction 1 0 twin\nline 1 0\n"
BOTH = """
test big
launch _Z4gemmIiEvPT_ a:0,1 times=3
test small
launch _Z4gemmIfEvPT_ a:32
"""


def record(work, script, units=None, run="r"):
    work.write("a.cu", SOURCE)
    work.write("b.cu", "static __global__ void twin() { work(); }\n")
    make(work, f"{units or unit('a')}process run={run}\ngpu sm_90\nload a\n{script}")


def states(work, db="cucov.db"):
    rows = work.sql("SELECT kernel, path, state, launches FROM kernel_coverage", db=db)
    found = {
        (kernel if path == "a.cu" else f"{path} {kernel}"): (state, n) for kernel, path, state, n in rows
    }
    assert len(found) == len(rows)
    return found


def reported(work, *arguments):
    return {
        kernel["name"]: (kernel["state"], kernel["launches"], [f["lines"] for f in kernel["missed_lines"]])
        for template in as_json(work, "report", *arguments)["templates"]
        for kernel in template["kernels"]
    }


def test_each_instantiation_has_a_row_and_its_missed_lines(work):
    record(work, BOTH)
    assert work.sql("SELECT * FROM kernel_coverage ORDER BY line, kernel") == [
        (1, DOUBLE, "a.cu", 1, "missed", 0, None),
        (1, FLOAT, "a.cu", 1, "covered", 1, None),
        (1, INT, "a.cu", 1, "covered", 3, None),
        (1, "twin()", "a.cu", 8, "missed", 0, None),
        (1, "empty()", "a.cu", 11, "unmeasured", 0, "hollow"),
    ]
    assert (
        """
kernels: 2 of 4 launched, 1 unmeasured
  a.cu:1: gemm: 2 of 3 launched
    never launched  void gemm<double>(double*)
          1 launch  void gemm<float>(float*)
                      misses what others cover: a.cu:3
        3 launches  void gemm<int>(int*)
  a.cu:8: twin(): never launched
  a.cu:11: empty(): unmeasured
"""
        in work.cucov("report").stdout
    )
    assert "  1 kernel: hollow\n" in work.cucov("report").stdout
    comment = work.cucov("report", "--format", "markdown").stdout
    assert "### Kernels: 2 of 4 launched" in comment
    assert "- 1 of 3 never launched, 1 of 3 missing lines that others cover: gemm at" in comment


def test_a_line_without_code_in_an_instantiation_is_not_missed_by_it(work):
    record(work, "launch _Z4gemmIiEvPT_ a:0,1\nlaunch _Z4gemmIdEvPT_ a:64,65,66\n")
    assert reported(work)[INT] == ("covered", 1, [])


def test_the_lines_of_functions_that_are_not_inlined_count(work):
    units = "unit a device\nfile a.cu\n" + "".join(
        instantiation(letter, word, False)
        + f"callee clip_{letter}\nline 13 {32 * word + 32}\nline 14 {32 * word + 33}\n"
        for letter, word in [("i", 0), ("f", 2), ("d", 4)]
    )
    launches = "launch _Z4gemmIiEvPT_ a:0,32,33\nlaunch _Z4gemmIfEvPT_ a:64,96\n"
    record(work, launches + "launch _Z4gemmIdEvPT_ a:128\n", units)  # with another unit's copy of the callee
    assert {name: lines for name, (_, _, lines) in reported(work).items()} == {
        INT: [],
        FLOAT: [[14]],
        DOUBLE: [],
    }


@pytest.mark.parametrize(
    ("script", "own", "other"),
    [
        ("launch _Z4twinv b:0 times=2", ("missed", 0), ("covered", 2)),
        ("launch _Z4twinv b:0\nlaunch __nv_static_4__a_b__Z4twinv a:96", ("covered", 1), ("covered", 1)),
        ("launch _Z4twinv", ("unmeasured", 0), ("unmeasured", 0)),
    ],
)
def test_static_kernels_of_one_name_are_told_apart_by_their_bits(work, script, own, other):
    record(work, f"load b\n{script}\n", unit("a") + OTHER)
    assert (states(work)["twin()"], states(work)["b.cu twin()"]) == (own, other)


def test_an_excluded_namesake_is_not_listed_and_lends_no_launch(work):
    excluded = "unit b device\nfile b.cu\nline 1 0\nkernel _Z4twinv\nkernel _Z5emptyv\n"
    record(work, "launch _Z4twinv b:0\nlaunch _Z5emptyv\n", unit("a") + excluded)
    found = states(work)
    assert (len(found), found["twin()"], found["empty()"]) == (5, ("missed", 0), ("unmeasured", 0))


@pytest.mark.parametrize(
    ("script", "kernel", "expected"),
    [
        ("bits a:96", "twin()", ("covered", 0)),  # as from the device
        ('launch "(graph)" a:96', "twin()", ("covered", 0)),
        ('launch "(graph)" finished=0', "twin()", ("unmeasured", 0)),
        ("launch _Z4twinv finished=0", "twin()", ("unmeasured", 1)),
        ("launch _Z4twinv finished=0", INT, ("missed", 0)),
        ("launch _Z5emptyv times=2", "empty()", ("covered", 2)),
        ("problem kernel-unseen lost incomplete=1", "twin()", ("unmeasured", 0)),
    ],
)
def test_what_no_launch_vouches_for(work, script, kernel, expected):
    record(work, script + "\n")
    assert states(work)[kernel] == expected


def test_an_instantiation_that_faulted_is_not_said_to_miss_lines(work):
    record(work, BOTH + "launch _Z4gemmIfEvPT_ finished=0\n")
    assert reported(work)[FLOAT] == ("covered", 2, [])


def test_targets_and_units_make_one_row(work):
    old = unit("old", "arch=sm_80") + "kernel _Z4gemmIcEvPT_ line=1\n"
    record(
        work, f"load old cause=elsewhere\n{BOTH}launch _Z4gemmIfEvPT_ c:32,33\n", unit("a") + unit("c") + old
    )
    assert reported(work) == {
        "void gemm<char>(char*)": ("unmeasured", 0, []),
        DOUBLE: ("missed", 0, []),
        FLOAT: ("covered", 2, []),
        INT: ("covered", 3, []),
        "twin()": ("missed", 0, []),
        "empty()": ("unmeasured", 0, []),
    }


def test_pruning_launches_and_merging_change_nothing(work):
    record(work, BOTH)
    before = reported(work)
    work.cucov("prune", "--detail", "--run", "r")
    assert work.sql("SELECT count(*) FROM launches") == [(0,)]
    assert reported(work) == before
    shutil.move(work.path / "cucov.db", work.path / "first.db")
    record(work, "launch _Z4gemmIfEvPT_ a:32,33\n")
    for _ in range(2):
        work.cucov("merge", "first.db")
    assert reported(work) == before | {FLOAT: ("covered", 2, [])}


def test_pruning_a_run_keeps_the_names_of_the_others(work):
    record(work, BOTH, unit("a") + "kernel _Z4gonev line=14\n", run="first")
    record(work, "", run="second")
    work.cucov("prune", "--run", "first")
    assert len(states(work)) == 5
    assert work.sql("SELECT count(*) FROM kernel UNION ALL SELECT count(*) FROM unit_kernel") == [(5,), (5,)]


def test_filters(work):
    record(work, BOTH + "launch _Z4twinv b:0\ntest big\nlaunch _Z4gemmIfEvPT_ a:32,33\n", unit("a") + OTHER)
    never = {DOUBLE: ("missed", 0, [])}
    small = reported(work, "--test", "small")
    assert (small[INT], small[FLOAT]) == (("missed", 0, []), ("covered", 1, []))
    assert reported(work, "--kernel", "gemm<int>") == {INT: ("covered", 3, [])} | never
    assert reported(work, "--launch", "2") == {INT: ("covered", 1, [])} | never
    assert reported(work, "--exclude", "a.cu") == {"twin()": ("covered", 1, [])}
    assert reported(work, "--side", "host") == {}
    work.write("p", "--- a/a.cu\n+++ b/a.cu\n@@ -3 +3 @@\n-    p[1] = 0;\n+    p[1] = 1;\n")
    assert set(reported(work, "--patch", "p")) == {INT, FLOAT, DOUBLE, "empty()"}


def test_a_test_may_have_launched_from_the_device(work):
    record(work, BOTH + "bits a:0\nproblem device-launch some\ntest big\nlaunch _Z4twinv a:96\n")
    small = reported(work, "--test", "small")
    assert [small[name][0] for name in [INT, FLOAT, "twin()"]] == ["unmeasured", "covered", "missed"]


def test_minimize_keeps_a_test_for_each_instantiation(work):
    numbers = range(100, 300)
    kernels = "".join(f"kernel _Z4gemmILi{n}EEvv line=1\nline 1 {32 * (n - 100)}\n" for n in numbers)
    launches = [f"launch _Z4gemmILi{n}EEvv a:{32 * (n - 100)}\n" for n in numbers]
    tests = {"even": launches[::2], "few": launches[:2], "odd": launches[1::2]}
    script = "".join(f"test {name}\n" + "".join(each) for name, each in tests.items())
    record(work, script, f"unit a device\nfile a.cu\n{kernels}")
    assert work.cucov("minimize").stdout.split() == ["even", "odd"]


def test_diff_fails_on_a_kernel_that_is_no_longer_launched(work):
    record(work, BOTH, run="first")
    record(work, "test big\nlaunch _Z4gemmIiEvPT_ a:0,1\nlaunch _Z4twinv a:96\n", run="second")
    text = work.cucov("diff", status=1).stdout
    assert f"  a.cu:1: kernel {FLOAT} on the device, was covered by small (no longer runs)\n" in text
    assert text.endswith("Lost 1 kernel; gained 2 lines, 1 function and 1 kernel.\n")
    lost = as_json(work, "diff", status=1)["changes"][0]
    assert (lost["change"], lost["kind"], lost["name"]) == ("missed", "kernel", FLOAT)
    work.cucov("diff", "--side", "host", "--allow-incomplete")


def test_diff_lists_a_kernel_that_is_no_longer_compiled(work):
    record(work, BOTH, run="first")
    fewer = "unit a device\nfile a.cu\n" + instantiation("i", 0, False)
    record(work, "launch _Z4gemmIiEvPT_ a:0,1\n", fewer, run="second")
    assert f"no longer compiled\n  {FLOAT}\n" in work.cucov("diff").stdout
    assert as_json(work, "diff")["gone_kernels"] == [FLOAT]


def test_many_instantiations_make_a_short_report(work):
    kernels = "".join(f"kernel _Z4gemmILi{n}EEvv line=1\nline 1 {32 * n}\n" for n in range(2000))
    record(work, "launch _Z4gemmILi7EEvv a:224\n", f"unit a device\nfile a.cu\n{kernels}")
    text = work.cucov("report").stdout
    assert "gemm: 1 of 2000 launched" in text and "and 1995 more" in text and len(text.splitlines()) < 25
    assert work.cucov("report", "--all").stdout.count("never launched") == 1999


@pytest.mark.skipif(not CHROMIUM, reason="needs Chromium")
def test_the_page_unfolds_templates_and_marks_lines(work):
    record(work, BOTH)
    work.cucov("report", "--format", "html")
    browser = Browser(work.path / "profile")
    try:
        browser.open(work.path / "cucov-html")
        assert browser.rows("#templates")[0] == ["gemm", "a.cu:1", "3", "1", "1", "4", "66.67%"]
        browser.click("#templates .template", "gemm")
        assert browser.rows(".instantiations table > ")[:2] == [
            [DOUBLE, "✗ never launched", "0", ""],
            [FLOAT, "✓ launched", "1", "a.cu:3"],
        ]
        browser.open(work.path / "cucov-html", "#file=a.cu&line=3")
        assert browser.texts(".remark") == [
            "1 of 3 instantiations never launched",
            "missed by 1 instantiation",
        ]
        assert browser.rows("#line-missing") == [[FLOAT, "1"]]
    finally:
        browser.close()


def test_a_query_of_one_run_reads_no_other(work):
    record(work, BOTH)
    plan = work.sql("EXPLAIN QUERY PLAN SELECT * FROM kernel_coverage WHERE run_id = 1")
    tables = {name for (name,) in work.sql("SELECT name FROM sqlite_schema WHERE type = 'table'")}
    assert not {step.split()[1] for *_, step in plan if step.startswith("SCAN")} & tables
