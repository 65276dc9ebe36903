"""A pull request's comment, its annotations, and the gate on branches."""

import html
import re
from urllib.parse import unquote

import pytest
from report_tools import SORT, TESTS, UNITS, commit, git, make, make_sample, quoted, record

HOSTILE = (
    "<b>*x*_y_|`z` [a](b) ![i](j) \\ &amp; @all #12 :tada: http://a.invalid www.a.invalid $m$ ~s~ 5%0A,::"
)


def comment(work, *flags, **options):
    return work.cucov("report", "--format", "markdown", *flags, **options).stdout


def commands(work, *flags, **options):
    """As the runner reads them: the first :: ends the properties, which commas separate."""
    found = []
    for line in work.cucov("report", "--format", "github", *flags, **options).stdout.split("\n")[:-1]:
        level, properties, message = re.fullmatch(r"::(\w+) ([^\r]*?)::([^\r]*)", line).groups()
        pairs = (each.split("=", 1) for each in properties.split(","))
        found.append({"level": level, "message": unquote(message)} | {k: unquote(v) for k, v in pairs})
    return found


def places(work, *flags, **options):
    found = commands(work, *flags, **options)
    return [(each["file"], int(each["line"]), int(each["endLine"])) for each in found if "file" in each]


def patch_of(work, path, *lines):
    """One that changed these lines into what they are now."""
    text = (work.path / path).read_text().splitlines()
    return f"--- a/{path}\n+++ b/{path}\n" + "".join(
        f"@@ -{n} +{n} @@\n-old\n+{text[n - 1]}\n" for n in lines
    )


def test_a_comment_has_totals_and_the_files_that_miss_most_first(work):
    make_sample(work)
    text = comment(work)
    assert text.startswith("## Coverage: 80.00%\n\nRun sample ")
    assert "| lines | 72.73% (8/11) | 75.00% (6/8) | 80.00% (12/15) |\n" in text
    assert (
        "| src/sort.cu | 11 | 81.82% | 75.00% | 19-20 | 12 |\n| main.cu | 4 | 75.00% | 50.00% | 3 | 2 |\n"
        in text
    )
    assert "- 2 lines and 1 function: it is too strange\n" in text
    assert "| lines | 75.00% (6/8) |\n" in comment(work, "--side", "host")


def test_a_comment_tells_the_verdict_on_a_patch(work):
    make_sample(work)
    patch = patch_of(work, "src/sort.cu", 16, 20)
    text = comment(work, "--patch", "-", "--fail-under", "51", input=patch, status=1)
    assert "**The gate fails.**" in text
    assert "| src/sort.cu | 2 | 50.00% | - | 20 |  |\n" in text
    assert "main.cu" not in text
    assert "The gate passes." in comment(work, "--patch", "-", "--fail-under", "50", input=patch)
    assert "No line counts." in comment(work, "--patch", "-", input=patch_of(work, "src/sort.cu", 1))


def test_both_say_that_a_run_is_incomplete(work):
    make_sample(
        work, "".join(f"problem note {i}{'x' * 200}\n" for i in range(99)) + "problem z lost incomplete=1\n"
    )
    assert "**These results are incomplete.**" in comment(work)
    assert "- Incomplete: lost\n" in comment(work)
    assert commands(work)[-1]["message"] == "lost"


def test_a_comment_fits_however_much_there_is_to_say(work):
    noise = "@" * 900
    script = ["unit k device"]
    script += [f"file {'<' * 150}{i // 2}/{i}.cu\nline 1 0\nline 2 - cause={noise}{i}" for i in range(400)]
    script += [f"process run={noise}\nload k", *(f"problem p {noise}{i}" for i in range(99))]
    script += [f"array {noise}{i} host listed=1" for i in range(30)]
    make(work, "\n".join(script) + "\n")
    text = comment(work)
    assert len(text.encode()) < 65536
    hidden = int(re.search(r"\.cu \|[^\n]*\n\nAnd (\d+) more; `cucov report --all`", text)[1])
    assert text.count(".cu |") + hidden == 400 == comment(work, "--all").count(".cu |")


def hostile_run(work):
    record(
        work, HOSTILE, {f"{HOSTILE.replace('/', '')}\n::error::x.cu": "void f() {\n  g();\n}\n"}, {"t": []}
    )
    make(work, f"process run={quoted(HOSTILE)}\nproblem p {quoted(HOSTILE)} incomplete=1\n")


def test_users_text_stays_text_in_a_comment(work):
    renderer = pytest.importorskip("cmarkgfm")
    hostile_run(work)
    page = renderer.github_flavored_markdown_to_html(comment(work))
    assert re.findall(r"<(?!/|h2|h3|p>|strong|table|thead|tbody|tr|th|td|ul|li>)\w+", page) == []
    shown = html.unescape(page)
    assert shown.replace("\u200b", "").count(HOSTILE) == 2
    assert not re.search(r"@all|#12|:tada:|://|www\.a", shown)


def test_users_text_stays_text_in_annotations(work):
    hostile_run(work)
    found = commands(work)
    assert [each["level"] for each in found] == ["warning", "notice", "notice"]
    assert found[0]["file"] == f"{HOSTILE.replace('/', '')}\n::error::x.cu"
    assert found[2]["message"] == HOSTILE


def test_annotations_are_of_missed_lines_and_of_branches_under_their_gate(work):
    make_sample(work)
    assert places(work) == [("main.cu", 3, 3), ("src/sort.cu", 19, 20)]
    assert commands(work)[-1]["message"] == "12 of 15 lines are covered (80.00%), and 2 more unmeasured"
    found = commands(work, "--fail-under-branches", "0")
    assert [each["message"] for each in found if each["title"] == "Branch not taken"] == [
        'main.cu: on line 2 no test took branch "true"',
        'src/sort.cu: on line 12 no test took branch "true"',
    ]


def test_a_range_does_not_span_what_a_patch_leaves_alone(work):
    record(work, "r", {"a.cu": "void f() {\n  a();\n  b();\n  c();\n  // x\n  d();\n}\n"}, {"t": ["b()"]})
    patch = patch_of(work, "a.cu", 2, 4, 6)
    assert places(work, "--patch", "-", input=patch) == [("a.cu", 2, 2), ("a.cu", 4, 6)]
    assert " 2, 4-6\n" in work.cucov("report", "--patch", "-", input=patch).stdout


def test_annotations_have_the_repositorys_paths_and_current_lines(work):
    commit(work)
    work.write("lib/src/sort.cu", SORT)
    make(work, f"unit k device root={work.path}/lib\nfile src/sort.cu\nline 5 0\nprocess\nload k\n")
    assert git(work, "ls-files", "-o", "lib") == "lib/src/sort.cu\n"
    assert places(work) == [("lib/src/sort.cu", 5, 5)]
    work.write("lib/src/sort.cu", "\n" + SORT)
    assert [each["title"] for each in commands(work)] == ["Coverage", "Not annotated"]


def gate(work, percent, *flags, **options):
    return work.cucov("report", "--fail-under-branches", percent, *flags, **options).stderr


def test_the_branch_gate_compares_unrounded(work):
    make_sample(work)  # of 6 branches, one in each file is missed
    gate(work, "66.666")
    assert "4 of 6 branches are covered (66.67%)" in gate(work, "66.667", status=1)
    assert "12 of 15 lines" in gate(work, "0", "--fail-under", "81", status=1)
    assert "--fail-under-branches needs a percentage" in gate(work, "101", status=2)
    work.write(".cucov.ini", "[report]\nfail-under-branches = 70%\n")
    work.cucov("report", status=1)
    gate(work, "60")


def test_the_branch_gate_judges_a_patch(work):
    make_sample(work)
    for line, status in (3, 0), (12, 1), (16, 0), (1, 0):
        gate(work, "100", "--patch", "-", input=patch_of(work, "src/sort.cu", line), status=status)


@pytest.mark.parametrize(
    ("script", "reason"),
    [
        (f"{UNITS}process{TESTS}problem p lost incomplete=1", "is incomplete: lost"),
        (f"{UNITS}process\nload k cause=none\nbits h:0", "no device line was measured"),
        (
            "unit k host level=line\nfile a.cu\nline 1 0\nprocess\nbits k:0",
            "no branch was measured in all or part of a.cu",
        ),
        (f"{UNITS}unit l host level=line\nfile a.cu\nline 1 0\nprocess{TESTS}bits l:0", "of a.cu (host)"),
        (
            "unit k host\nfile a.cu\nline 1 0\nbranch 1 - 0 cause=odd\nprocess\nbits k:0",
            "no branch was measured",
        ),
        ("process", "no line was measured"),
    ],
)
def test_the_branch_gate_passes_only_what_it_saw(work, script, reason):
    make(work, script + "\n")
    assert reason in gate(work, "0", status=1)
    gate(work, "0", "--allow-incomplete")


def test_a_crash_does_not_raise_the_share_of_branches(work):
    make(
        work,
        "unit k device\nfile a.cu\nline 1 0\nbranch 1 0 0\nbranch 1 1 1\nkernel k\nprocess\nlaunch k k:0 finished=0\n",
    )
    assert "nothing covered a branch of a.cu:1" in gate(work, "0", status=1)
    assert "1 of 2 branches" in gate(work, "51", "--allow-incomplete", status=1)
