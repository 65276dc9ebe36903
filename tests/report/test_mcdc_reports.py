"""MC/DC in each report and command, from a real program."""

import json
import os
import re
import shutil

import pytest
from browser import CHROMIUM, Browser

SOURCE = """\
#include <stdlib.h>
#define BOTH(x, y) ((x) && (y))
int allowed(int owner, int admin, int locked) {
  return (owner || admin > 0) &&
         !locked;
}
int pair(int a, int b) { return BOTH(a, b) + (a || b); }
int main(int count, char **words) {
  int x = atoi(words[count - 1]);
  return allowed(x & 4, x & 2, x & 1) + pair(1, 0) < 0;
}
"""
INPUTS = {"owner": 4, "admin": 2, "nobody": 0, "locked": 5}
GENHTML = os.environ.get("CUCOV_TEST_GENHTML") or shutil.which("genhtml")


def run(work, *tests, name="base", db="cucov.db"):
    for test in tests:
        work.cucov("run", "--db", db, "--run", name, "--test", test, "--", "./a.out", INPUTS[test])


def build(work, level="mcdc", source=SOURCE):
    work.write("a.c", source)
    work.cucov("--root=.", f"--level={level}", "gcc", "-O2", "a.c")


@pytest.fixture(scope="module")
def sample(module_work):
    """The owner's true is masked by the lock, and the lock's true by nobody being let in."""
    build(module_work)
    run(module_work, "admin", "nobody", "locked")
    return module_work


def test_the_view_says_what_is_still_to_be_shown(sample):
    assert sample.sql("SELECT * FROM mcdc_coverage ORDER BY line, decision, condition") == [
        (1, "a.c", 4, 0, 0, "host", "missed", None, "T-T", None),
        (1, "a.c", 4, 0, 1, "host", "covered", None, None, None),
        (1, "a.c", 4, 0, 2, "host", "covered", None, None, None),
        (1, "a.c", 7, 0, 0, "host", "missed", None, "TT", "F-"),
        (1, "a.c", 7, 0, 1, "host", "missed", None, "TT", None),
        (1, "a.c", 7, 1, 0, "host", "missed", None, None, "FF"),
        (1, "a.c", 7, 1, 1, "host", "missed", None, "FT", "FF"),
    ]


def test_text_says_what_test_to_write(sample):
    text = sample.cucov("report", "--annotate").stdout
    assert "  a.c:4: operand 1 `owner` true, with `!locked` true\n" in text
    assert "  a.c:7: operand 2 true, with operand 1 true\n" in text
    assert "  a.c:7, decision 2: operand 2 `b` true, with `a` false\n" in text
    assert '^ MC/DC "true" of operand 1: missed on the host; it needs operand 1 `owner` true, with' in text
    assert re.search(r"^MC/DC +- +28.57% \(2/7\)", text, re.MULTILINE)
    assert "| MC/DC | - | 28.57% (2/7) |" in sample.cucov("report", "--format=markdown").stdout


def test_json_has_each_value(sample):
    report = json.loads(sample.cucov("report", "--format=json").stdout)
    assert report["files"][0]["mcdc"][0] == {
        "line": 4,
        "decision": 0,
        "condition": 0,
        "text": "owner",
        "state": "missed",
        "host": "missed",
        "true": {"assignment": "T-T", "state": "missed", "host": "missed"},
        "false": {"assignment": "FF-", "state": "covered", "host": "covered"},
    }
    assert [report["totals"]["mcdc"]["both"][key] for key in ("covered", "missed")] == [2, 5]


def test_a_test_alone_shows_only_its_own_values(sample):
    report = json.loads(sample.cucov("report", "--format=json", "--test=locked").stdout)
    values = [
        operand[value]["state"] for operand in report["files"][0]["mcdc"][:3] for value in ("true", "false")
    ]
    assert values == ["missed"] * 5 + ["covered"]


def test_lcov_has_records_on_request(sample):
    assert "MC" not in sample.cucov("report", "--format=lcov").stdout.replace(str(sample.path), "")
    records = re.findall("^MC.*", sample.cucov("report", "--format=lcov", "--mcdc").stdout, re.MULTILINE)
    assert records[:3] == ["MCDC:4,3,t,0,0,owner", "MCDC:4,3,f,1,0,owner", "MCDC:4,3,t,1,1,admin > 0"]
    assert records[-4:] == ["MCDC:7,4,t,0,3,b", "MCDC:7,4,f,0,3,b", "MCF:14", "MCH:7"]


def test_genhtml_takes_the_records(sample):
    if not GENHTML or sample.run(GENHTML, "--mcdc-coverage", "--version", status=None).returncode:
        pytest.skip("needs a genhtml that knows MC/DC")
    sample.cucov("report", "--format=lcov", "--mcdc", "-o", "out.info")
    done = sample.run(GENHTML, "--branch-coverage", "--mcdc-coverage", "-o", "genhtml", "out.info")
    assert "(7 of 14 MC/DCs)" in done.stdout
    assert "MC/DC" not in done.stderr


def test_the_gate_counts_operands(sample):
    sample.cucov("report", "--fail-under-mcdc=28.5")
    assert (
        "2 of 7 MC/DC operands are covered"
        in sample.cucov("report", "--fail-under-mcdc=28.6", status=1).stderr
    )
    assert (
        "--fail-under-mcdc needs a percentage"
        in sample.cucov("report", "--fail-under-mcdc=x", status=2).stderr
    )
    annotations = sample.cucov("report", "--format=github", "--fail-under-mcdc=0").stdout
    assert (
        "line=4,endLine=5,title=MC/DC not shown::a.c: on line 4 no test showed%0Aoperand 1 `owner` true"
        in annotations
    )


def test_a_patch_to_a_later_line_has_the_whole_decision(sample):
    patch = "--- a/a.c\n+++ b/a.c\n@@ -5 +5 @@\n-         locked;\n+         !locked;\n"
    done = sample.cucov("report", "--patch=-", "--fail-under-mcdc=70", input=patch, status=1)
    assert "2 of 3 MC/DC operands" in done.stderr


def test_a_patch_to_a_line_where_no_operand_starts_has_it_too(work):
    build(work, source=SOURCE.replace("admin > 0", "admin >\n0"))
    run(work, "admin")
    patch = "--- a/a.c\n+++ b/a.c\n@@ -5 +5 @@\n-1) &&\n+0) &&\n"
    done = work.cucov("report", "--patch=-", "--fail-under-mcdc=1", input=patch, status=1)
    assert "0 of 3 MC/DC operands" in done.stderr


HEADER = """\
static inline int shared(int a, int b) { return a && b; }
static inline int unused(int a, int b) { return a || b; }
#ifdef MORE
static inline int more(int a, int b) { return a || b; }
#endif
"""


def run_two_levels(work, *flags):
    work.write("h.h", HEADER)
    work.write("b.c", '#include "h.h"\nint other(int a) { return shared(a, a); }\n')
    work.write(
        "a.c", '#include "h.h"\nint other(int);\nint main(void) { return shared(0, 0) + !other(1); }\n'
    )
    work.cucov("--root=.", "--level=branch", "gcc", *flags, "-c", "b.c")
    work.cucov("--root=.", "--level=mcdc", "gcc", "a.c", "b.o")
    run(work, "owner")


def test_what_ran_in_a_unit_of_a_lower_level_is_not_missed(work):
    run_two_levels(work)
    assert work.sql("SELECT DISTINCT line, state FROM mcdc_coverage ORDER BY 1") == [
        (1, "unmeasured"),
        (2, "missed"),
    ]
    states = work.sql("SELECT state FROM condition_coverage WHERE line = 1 ORDER BY condition")
    assert states == [("unmeasured",), ("covered",), ("unmeasured",), ("unmeasured",)]
    assert "lower level" in work.cucov("report", "--fail-under-mcdc=0", "--include=h.h", status=1).stderr


def test_the_gate_refuses_lines_that_only_a_lower_level_has(work):
    run_two_levels(work, "-DMORE")
    patch = "--- a/h.h\n+++ b/h.h\n@@ -3,0 +4 @@\n+" + HEADER.split("\n")[3] + "\n"
    done = work.cucov("report", "--patch=-", "--fail-under-mcdc=100", input=patch, status=1)
    assert "h.h (host); build with --level=mcdc" in done.stderr


def test_the_gate_refuses_code_of_a_lower_level(work):
    work.write("b.c", "int other(int a, int b) { return a && b; }\n")
    work.cucov("--root=.", "--level=condition", "gcc", "-c", "b.c")
    work.cucov("--root=.", "--level=mcdc", "gcc", work.write("a.c", SOURCE), "b.o")
    run(work, "owner")
    assert (
        "no MC/DC operand was measured in all or part of b.c (host)"
        in work.cucov("report", "--fail-under-mcdc=0", status=1).stderr
    )
    work.cucov("report", "--fail-under-mcdc=0", "--exclude=b.c")
    work.cucov("report", "--fail-under-branches=0")


def test_who_names_the_tests_that_showed_each_value(sample):
    assert sample.cucov("who", "a.c:5").stdout.split("\n\n")[1].split("\n")[:4] == [
        "MC/DC of decision 1 on line 4",
        "  operand 1 `owner` true: still to be shown, with `!locked` true",
        "  operand 1 `owner` false: shown by nobody",
        "  operand 2 `admin > 0` true: shown by admin",
    ]


def test_minimize_keeps_a_test_that_only_mcdc_needs(work):
    for level, count in ("condition", 3), ("mcdc", 4):
        build(work, level)
        run(work, *INPUTS, name=level)
        assert len(work.cucov("minimize").stdout.split()) == count


def test_diff_tells_a_value_that_is_no_longer_shown(work):
    build(work)
    run(work, *INPUTS)
    build(work, source="\n" + SOURCE)
    run(work, "admin", "nobody", "locked", name="new")
    text = work.cucov("diff", "base", "new", status=1).stdout
    assert 'a.c:5: MC/DC "true" of operand 1 on the host, was covered by owner (no longer runs)' in text
    assert "Lost 1 MC/DC operand; gained nothing." in text
    (change,) = json.loads(work.cucov("diff", "base", "new", "--format=json", status=1).stdout)["changes"]
    assert [change[key] for key in ("kind", "condition", "name", "assignment")] == ["mcdc", 0, "true", "T-T"]
    build(work, "condition")
    run(work, *INPUTS, name="lower")
    assert "the new run has no probe for it" in work.cucov("diff", "base", "lower", status=1).stdout


def test_merged_databases_join_their_values(work):
    build(work)
    run(work, "owner", "admin", db="one.db")
    run(work, "nobody", "locked", db="two.db")
    work.cucov("merge", "one.db", "two.db")
    assert work.sql("SELECT state FROM mcdc_coverage WHERE line = 4") == [("covered",)] * 3


@pytest.mark.skipif(not CHROMIUM, reason="needs Chromium")
def test_html_says_what_test_to_write(sample, tmp_path):
    sample.cucov("report", "--format=html", "-o", "html")
    browser = Browser(tmp_path)
    try:
        browser.open(sample.path / "html", "#file=a.c&line=4")
        assert "MC/DC28.57%2 of 7" in browser.texts(".card")
        assert browser.texts("#L4 .remark") == ["host: 1 value to show for MC/DC"]
        assert browser.texts(".mcdc .value")[:2] == [
            "owner true✗\u00a0hostTo show it, make !locked true.",
            "owner false✓\u00a0hostShown by nobody",
        ]
        browser.open(sample.path / "html", "#file=a.c&line=7&test=locked")
        assert "MC/DC0.00%0 of 7" in browser.texts(".card")
        assert browser.texts(".mcdc h2") == ["MC/DC of decision 1", "MC/DC of decision 2"]
    finally:
        browser.close()
