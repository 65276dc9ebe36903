import os
import pty
import shutil
import subprocess

import pytest
from report_tools import SORT, UNITS, as_json, make, make_sample, record, total


@pytest.fixture(scope="module")
def sample(module_work):
    make_sample(module_work)
    return module_work


def words(text):
    return [" ".join(line.split()) for line in text.splitlines()]


def test_the_table_has_each_side_and_the_missed_ranges(sample):
    lines = words(sample.cucov("report").stdout)
    assert "file lines device host both functions branches conditions missed lines" in lines
    assert "src/sort.cu 11 72.73% 75.00% 81.82% 75.00% 75.00% 50.00% 19-20" in lines
    assert "main.cu 4 - 75.00% 75.00% 100.00% 50.00% - 3" in lines
    assert "lines 72.73% (8/11) 75.00% (6/8) 80.00% (12/15)" in lines
    assert lines[-1] == "TOTAL 80.00%"


def test_what_the_percentages_hide_is_listed(sample):
    text = sample.cucov("report").stdout
    assert "ran only on the host\n  src/sort.cu: 5\n" in text
    assert "ran only on the device\n  src/sort.cu: 6\n" in text
    assert "a branch was not taken\n  main.cu: 2\n  src/sort.cu: 12\n" in text
    assert "a condition was not taken\n  src/sort.cu: 3\n" in text
    assert "no code was generated\n  src/sort.cu: 19-20\n" in text
    assert "unmeasured on the host\n  main.cu: 6-7\n" in text
    assert "2 lines and 1 function: it is too strange" in text


def test_annotated_source_marks_each_side(sample):
    lines = words(sample.cucov("report", "--annotate").stdout)
    assert "5 MISSED ran | return 0;" in lines
    assert "7 ? | strange();" in lines
    assert lines[lines.index("12 | (x > 4 ? 1 : 2);") + 1] == '^ branch "true": missed on the device'
    assert lines[-1] == "TOTAL 80.00%"


@pytest.mark.parametrize(
    ("flags", "covered", "measured"),
    [
        ("--side device", 8, 11),
        ("--side host", 6, 8),
        ("--test small", 11, 15),
        ("--test neg*", 6, 15),
        ("--test small --side host", 3, 8),
        ("--kernel scan", 2, 11),
        ("--kernel s*(int*) --test again", 6, 11),
        ("--launch 4", 2, 11),
        ("--arch sm_90", 8, 11),
        ("--include src", 9, 11),
        ("--include *.cu --exclude src/*", 3, 4),
        ("--include */main.cu", 3, 4),
        ("--exclude lib:*/src", 3, 4),
        ("--exclude nope::*", 12, 15),
    ],
)
def test_flags_narrow_the_total(sample, flags, covered, measured):
    assert total(sample, *flags.split()) == f"TOTAL {100 * covered / measured:.2f}%"


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--run nope", "sample"),
        ("--test nope", '"again", "negative", "small"'),
        ("--kernel nope", '"scan(int*)", "sort(int*)"'),
        ("--arch sm_80", '"sm_90"'),
        ("--launch 99", "cucov launches"),
        ("--launch 0", "cucov launches"),
        ("--kernel scan --test again", "no launch"),
        ("--kernel scan --side host", "no host side"),
        ("--include nope", "main.cu"),
        ("--side gpu", "device or host"),
        ("--format pdf", "cobertura"),
        ("--fail-under 101", "from 0 to 100"),
        ("--fail-under 80,5", "like 87.5"),
        ("--root nope", "no folder"),
        ("--patch nope", "nope"),
        ("-o cucov.db", "is the database"),
        ("-o ./src/../main.cu", "is a source file"),
        ("-o nope/out", "cannot write"),
        ("-o /dev/full", "cannot write"),
        ("--format html -o main.cu", "cannot make the folder"),
        ("--format html -o -", "HTML is a folder"),
        ("--format json --annotate", "only for the text"),
        ("--db nope.db", "nope.db"),
    ],
)
def test_bad_input_names_the_way_out(sample, flags, message):
    done = sample.cucov("report", *flags.split(), status=2)
    assert message in done.stderr
    assert done.stdout == ""


def test_the_gate_does_not_round(sample):
    sample.cucov("report", "--fail-under", "80")
    sample.cucov("report", "--fail-under", "80.0001", status=1)
    assert total(sample, "--side", "device", "--fail-under", "72.73", status=1) == "TOTAL 72.73%"


def test_the_gate_fails_if_a_process_could_not_collect(work):
    make_sample(work, 'problem no-cupti "CUPTI was taken" incomplete=1\n')
    done = work.cucov("report", "--fail-under", "1", status=1)
    assert "no-cupti: CUPTI was taken" in done.stdout
    assert "--allow-incomplete" in done.stderr
    work.cucov("report", "--fail-under", "1", "--allow-incomplete")
    work.cucov("report", "--fail-under", "99", "--allow-incomplete", status=1)


def test_what_was_not_measured_is_not_zero(work):
    record(work, "r", {"a.cu": "void f() {\n  g();\n}\n"}, {}, load='cause="there is no GPU"')
    assert "there is no GPU" in work.cucov("report").stdout
    assert total(work, "--fail-under", "0", status=1) == "TOTAL n/a"
    work.cucov("report", "--fail-under", "50", "--allow-incomplete")


@pytest.mark.parametrize("form", ["text", "html", "lcov", "cobertura", "json"])
def test_a_run_with_no_probes_says_how_to_build(work, form):
    make(work, "process\n")
    status = 2 if form in ("lcov", "cobertura") else 0
    assert '"cucov nvcc"' in work.cucov("report", "--format", form, status=status).stderr
    work.cucov("report", "--format", form, "--fail-under", "0", status=status or 1)


def test_probes_are_listed_with_their_names(work):
    make(
        work,
        """process
array cucov device
name cucov 3 tail
name cucov 2 head
array own device listed=16
array own host listed=8
test one
launch k cucov:1,2 own:4,5,9
test two
launch k own:6
bits own.host:7
""",
    )
    text = work.cucov("report").stdout
    assert "probes of cucov on the device: 2 of 3 set\n  set: 1, 2 (head)\n  not set: 3 (tail)\n" in text
    assert "probes of own on the device: 4 of 16 set\n  set: 4-6, 9\n  not set: 0-3, 7-8, 10-15\n" in text
    assert "probes of own on the host: 1 of 8 set\n  set: 7\n" in text
    assert (
        "probes of own on the device: 1 of 16 set\n  set: 6\n" in work.cucov("report", "--test", "two").stdout
    )
    assert "  set: 4-5, 9\n" in work.cucov("report", "--launch", "1").stdout


def test_code_for_another_architecture_is_unmeasured_under_arch(work):
    work.write("a.cu", "a\nb\nc\n")
    make(
        work,
        """unit old device arch=sm_80 source=a.cu
file a.cu
line 1 0
line 2 1
unit new device arch=sm_90 source=a.cu
file a.cu
line 1 0
line 3 1
process
gpu sm_80
launch k old:0,1
process
gpu sm_90
launch k new:0
""",
    )
    (file,) = as_json(work, "report", "--arch", "sm_90")["files"]
    assert [line["state"] for line in file["lines"]] == ["covered", "unmeasured", "missed"]


def test_old_results_are_never_laid_on_an_edited_file(work):
    make_sample(work)
    work.cucov("report")
    work.write("src/sort.cu", "// new\n" + SORT)
    text = work.cucov("report", "--annotate").stdout
    assert "src/sort.cu has changed since it was built" in text
    assert "5 MISSED ran | return 0;" in words(text)
    assert "// new" not in text
    for form in ["lcov", "cobertura"]:
        done = work.cucov("report", "--format", form)
        assert "sort.cu" not in done.stdout
        assert "src/sort.cu has changed" in done.stderr


def test_a_run_with_two_versions_of_a_file_shows_the_newest_and_says_so(work):
    record(work, "r", {"a.cu": "void f() {\n  g();\n}\n"}, {"old": ["g()"]})
    record(work, "r", {"a.cu": "void e() {\n  h();\n}\n"}, {})
    text = work.cucov("report").stdout
    assert "a.cu changed between builds" in text
    assert text.endswith("TOTAL 0.00%\n")


def test_root_finds_sources_that_have_moved(work):
    make_sample(work)
    (work.path / "moved").mkdir()
    for name in ["src", "main.cu"]:
        shutil.move(work.path / name, work.path / "moved")
    text = work.cucov("report", "--annotate").stdout
    assert "main.cu is missing" in text
    assert "The text that was built is unknown" in text
    assert "is missing" in work.cucov("report", "--format", "lcov", status=2).stderr
    assert (
        f"SF:{work.path}/moved/main.cu" in work.cucov("report", "--format", "lcov", "--root", "moved").stdout
    )


def test_a_report_on_an_inexact_test_says_so(work):
    make(work, f"{UNITS}process\ntest racy\nlaunch k k:0\ninexact\n")
    assert "may have run more" in work.cucov("report", "--test", "racy").stdout


@pytest.mark.parametrize(
    ("variables", "coloured"), [({}, True), ({"NO_COLOR": "1"}, False), ({"TERM": "dumb"}, False)]
)
def test_colour_is_only_for_a_terminal_that_wants_it(sample, variables, coloured):
    assert "\033" not in sample.cucov("report", "--annotate").stdout
    ours, theirs = pty.openpty()
    env = sample.env | {"TERM": "xterm", "NO_COLOR": ""} | variables
    subprocess.run(
        ["cucov", "report", "--include", "main.cu"],
        stdout=theirs,
        cwd=sample.path,
        env=env,
        check=True,
        timeout=60,
    )
    assert (b"\033[" in os.read(ours, 1 << 16)) == coloured
    os.close(ours)
    os.close(theirs)


def test_who_takes_a_line_with_only_a_decision_for_that_decision(work):
    work.write("a.cu", "do {\n  if (x) break;\n} while (y);\n")
    tests = "test leaves\nlaunch k k:0\ntest once\nlaunch k k:0,2\ntest twice\nlaunch k k:0-2 times=3\n"
    make(work, f"unit k device\nfile a.cu\nlines 1 2 0 per=2\nbranch 3 1 0\nbranch 3 2 1\nprocess\n{tests}")
    head, _, *rows = work.cucov("who", "a.cu:3").stdout.splitlines()
    assert head == "a.cu:3: covered on the device"
    assert [row.split() for row in rows] == [["once", "device", "1", "k"], ["twice", "device", "3", "k"]]


def test_a_lone_carriage_return_ends_a_line_as_it_does_for_the_compiler(work):
    record(work, "r", {"a.cu": "// Stray.\r\r\r\nint f() {\n  a();\r  b();\n}\n"}, {"t": ["a()"]})
    assert "     6 MISSED        |   b();\n" in work.cucov("report", "--annotate").stdout
    assert "DA:4,1\nDA:5,1\nDA:6,0\n" in work.cucov("report", "--format", "lcov").stdout


def test_columns_and_tabs_line_up_after_wide_and_combining_characters(work):
    files = {"\u4e2d\u6587.cu": "int f() {\n  \u4e2d();\t// a\tb;\n}\n", "cafe\u0301.cu": "int g() {\n}\n"}
    record(work, "r", files, {"t": ["("]})
    text = work.cucov("report", "--annotate").stdout
    assert "\ncafe\u0301.cu      1  " in text
    assert "\n\u4e2d\u6587.cu      2  " in text
    assert "|   \u4e2d(); // a    b;\n" in text
