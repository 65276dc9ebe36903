"""The exports, read by the programs that users hand them to."""

import json
import random
import re
import shutil
import time
from xml.etree import ElementTree

import pytest
from report_tools import as_json, commit, git, make, make_sample


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"needs {program}")


@pytest.fixture(scope="module")
def sample(module_work):
    commit(module_work)
    git(module_work, "checkout", "-q", "-b", "change")
    make_sample(module_work)
    commit(module_work)
    module_work.cucov("report", "--format", "lcov", "-o", "out.info")
    module_work.cucov("report", "--format", "cobertura", "-o", "out.xml")
    return module_work


def test_lcov_leaves_out_what_is_unmeasured_and_says_so(sample):
    done = sample.cucov("report", "--format", "lcov", "--include", "main.cu")
    records = f"""TN:sample SF:{sample.path}/main.cu FN:1,main FNDA:1,main FNF:1 FNH:1 BRDA:2,0,0,0 BRDA:2,0,1,1
        BRF:2 BRH:1 DA:1,1 DA:2,1 DA:3,0 DA:4,1 LF:4 LH:3 end_of_record"""
    assert done.stdout.splitlines() == records.split()
    assert "2 lines and 1 function: it is too strange" in done.stderr


def test_lcov_moves_a_decision_to_the_line_where_its_statement_starts(sample):
    records = (sample.path / "out.info").read_text().splitlines()
    assert [each for each in records if re.match(r"(BR)?DA:1[12],", each)] == [
        "BRDA:11,0,0,0",
        "BRDA:11,0,1,1",
        "DA:11,1",
    ]


def test_lcov_moves_the_decision_of_a_do_loop_to_its_do(work):
    work.write("a.cu", "do {\n  do {\n    f();\n  } while (a);\n} while (b);\n")
    outcomes = "branch 4 0 0\nbranch 4 0 1\nbranch 5 1 0\nbranch 5 0 1\n"
    make(work, f"unit k device\nfile a.cu\nlines 1 3 0 per=3\n{outcomes}process\nlaunch k k:0\n")
    text = work.cucov("report", "--format", "lcov").stdout
    assert re.findall("BRDA:(.*)", text) == ["1,0,0,0", "1,0,1,1", "2,0,0,1", "2,0,1,1"]


def test_a_decision_among_a_constructors_initialisers_moves_to_its_first_line(work):
    work.write("a.cu", "A(int x)\n  : a(x),\n    b(x ? 1 : 2) {\n  f();\n}\n")
    sites = "function 1 0 A last=5\nline 1 0 last=3\nbranch 3 0 0\nbranch 3 1 1\nline 4 0\n"
    make(work, f"unit k device\nfile a.cu\n{sites}process\nlaunch k k:0\n")
    done = work.cucov("report", "--format", "lcov")
    assert (re.findall("BRDA:(.*)", done.stdout), done.stderr) == (["1,0,0,1", "1,0,1,0"], "")
    assert 'branches-valid="2"' in work.cucov("report", "--format", "cobertura").stdout


@pytest.mark.parametrize(
    "other",
    [
        "condition 1 0 0 decision=1",
        "branch 2 0 0 decision=1",
        "branch 1 0 1 decision=1 position=1",
        "branch 1 0 0 decision=2",
    ],
    ids=["kind", "line", "position", "tokens"],
)
def test_lcov_gives_each_decision_of_a_statement_a_block(work, other):
    work.write("a.cu", "\n" * 2)
    sites = f"line 1 0 last=2\nbranch 1 0 0 decision=1\n{other}\n"
    make(work, f"unit k device level=condition\nfile a.cu\n{sites}process\nlaunch k k:0\n")
    assert re.findall("BRDA:(.*)", work.cucov("report", "--format", "lcov").stdout) == ["1,0,0,1", "1,1,0,1"]


@pytest.mark.parametrize(("beside", "kept"), [("", []), ("function 1 0 ran\n", ["0,idle", "1,ran"])])
def test_lcov_keeps_a_missed_function_on_a_line_that_ran_only_beside_one_that_ran(work, beside, kept):
    work.write("a.cu", "\n")
    make(work, f"unit k device\nfile a.cu\nline 1 0\nfunction 1 1 idle\n{beside}process\nlaunch k k:0\n")
    assert re.findall("FNDA:(.*)", work.cucov("report", "--format", "lcov").stdout) == kept


def test_lcov_names_have_no_comma_and_are_unique(work):
    work.write("a.cu", "\n" * 3)
    functions = 'function 1 0 "f<a, b>"\nfunction 2 0 g\nfunction 3 0 g\nlines 1 3 0\n'
    make(work, f'unit k device\nfile a.cu\n{functions}process run="night 1/2"\nload k\n')
    text = work.cucov("report", "--format", "lcov").stdout
    assert re.findall("^(?:FN|TN):(.*)", text, re.MULTILINE) == ["night_1_2", "1,f<a; b>", "2,g@2", "3,g@3"]


@needs("genhtml")
def test_genhtml_agrees(sample):
    done = sample.run(
        "genhtml", "--branch-coverage", "-o", sample.path / "genhtml", sample.path / "out.info", cwd="/"
    )
    assert re.findall(r"\((\d+ of \d+ \w+)\)", done.stdout) == [
        "12 of 15 lines",
        "4 of 5 functions",
        "5 of 8 branches",
    ]
    assert "ERROR" not in done.stderr


@needs("genhtml")
def test_genhtml_takes_results_that_contradict_each_other(work):
    """Exclusions, faults and mixed levels can leave any mix of states."""
    generator = random.Random(6)
    work.write("a.h", "code();\n" * 400)
    script = ["unit k device", "file a.h"]
    for line in range(1, 410):
        forms = [
            (0.8, "line {} {}"),
            (0.2, "function {} {} f"),
            (0.1, "function {} {} f::{{lambda()#1}}"),
            (0.3, "branch {} {} 0"),
            (0.3, "branch {} {} 1"),
            (0.1, "condition {} {} 0"),
        ]
        script += [
            form.format(line, generator.choice(["0", "0", "1", "1", "-"]))
            + generator.choice(["", "", " last=300", " cause=why"])
            for chance, form in forms
            if generator.random() < chance
        ]
    make(work, "\n".join([*script, "process", "launch k k:0", ""]))
    done = work.cucov("report", "--format", "lcov")
    assert "contradict" in done.stderr
    hits = dict(re.findall(r"^DA:(\d+),(\d)", done.stdout, re.MULTILINE))
    taken = {}
    for line, count in re.findall(r"^BRDA:(\d+),\d+,\d+,(.)", done.stdout, re.MULTILINE):
        taken[line] = max(taken.get(line, "0"), count)
    assert len(taken) > 30
    assert taken == {line: hits[line] for line in taken}
    assert max(map(int, hits)) <= 400
    assert set(re.findall(r"^FN:(\d+)", done.stdout, re.MULTILINE)) <= set(hits)
    work.run("genhtml", "--branch-coverage", "-o", "html", work.write("out.info", done.stdout))


@needs("diff-cover")
@pytest.mark.parametrize("name", ["out.info", "out.xml"])
def test_diff_cover_agrees(sample, name):
    sample.run("diff-cover", name, "--compare-branch=main", "--json-report", "cover.json")
    files = json.loads((sample.path / "cover.json").read_text())["src_stats"]
    assert {path: file["violation_lines"] for path, file in files.items()} == {
        "main.cu": [3],
        "src/sort.cu": [19, 20],
    }
    assert sum(len(file["covered_lines"]) for file in files.values()) == 12


@needs("xmllint")
def test_cobertura_keeps_to_what_its_readers_demand(sample):
    sample.run("xmllint", "--noout", "out.xml")
    root = ElementTree.parse(sample.path / "out.xml").getroot()
    assert "name" not in root.attrib
    assert abs(int(root.get("timestamp")) - time.time()) < 3600
    assert (root.get("lines-covered"), root.get("lines-valid"), root.get("line-rate")) == ("12", "15", "0.8")
    assert [each.text for each in root.iter("source")] == [str(sample.path)]
    assert [each.get("filename") for each in root.iter("class")] == ["main.cu", "src/sort.cu"]
    line = root.find(".//class[@filename='main.cu']/lines/line[@number='2']")
    assert line.attrib == {"number": "2", "hits": "1", "branch": "true", "condition-coverage": "50% (1/2)"}


@pytest.mark.parametrize(
    ("first", "source", "names"),
    [("a.cu", "app", ["../lib/b.h", "a.cu"]), ("{}/app/a.cu", "", ["app/a.cu", "lib/b.h"])],
)
def test_cobertura_has_one_source_also_for_files_outside_the_root(work, first, source, names):
    work.write("app/a.cu", "a\n")
    outside = work.write("lib/b.h", "b\n")
    make(
        work,
        f"unit k device root={work.path}/app\nfile {first.format(work.path)}\nline 1 0\nfile {outside}\nline 1 0\nprocess\nload k\n",
    )
    root = ElementTree.fromstring(work.cucov("report", "--format", "cobertura").stdout)
    assert root.find("sources/source").text == str(work.path / source)
    assert [each.get("filename") for each in root.iter("class")] == names


@pytest.mark.parametrize(
    ("kind", "view", "key", "column"),
    [
        ("lines", "line", "line", "line"),
        ("functions", "function", "name", "function"),
        ("branches", "branch", "branch", "branch"),
        ("conditions", "condition", "condition", "condition"),
    ],
)
def test_json_agrees_with_the_views(sample, kind, view, key, column):
    rows = [
        (file["path"], item["line"], item[key], side, item[side], item.get(f"{side}_cause"))
        for file in as_json(sample, "report")["files"]
        for item in file[kind]
        for side in ["device", "host"]
        if side in item
    ]
    assert rows
    assert sorted(rows) == sorted(
        sample.sql(f"SELECT path, line, {column}, side, state, cause FROM {view}_coverage")
    )


def test_json_has_totals_and_causes(sample):
    report = as_json(sample, "report")
    assert (report["format"], report["version"], report["run"]["name"]) == ("cucov-report", 1, "sample")
    assert report["totals"]["lines"]["both"] == {"covered": 12, "missed": 3, "unmeasured": 2, "percent": 80}
    assert report["totals"]["conditions"]["host"]["percent"] is None
    assert [(each["cause"], each["lines"]) for each in report["unmeasured"]] == [("it is too strange", 2)]


@pytest.mark.parametrize("form", ["lcov", "cobertura"])
def test_an_export_with_no_file_is_an_error_and_leaves_the_output_alone(work, form):
    make_sample(work)
    export = ["report", "--format", form, "-o", work.write("out", "before")]
    assert "no file" in work.cucov(*export, "--side", "device", "--include", "main.cu", status=2).stderr
    work.write("main.cu", "// changed\n")
    assert "main.cu has changed" in work.cucov(*export, "--include", "main.cu", status=2).stderr
    assert (work.path / "out").read_text() == "before"
