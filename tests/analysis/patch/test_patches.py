"""report --patch, select, minimize and who."""

import pytest
from report_tools import SORT, as_json, commit, git, make, make_sample, record, total

CODE = """\
#define LIMIT 4
__constant__ int table[LIMIT];

int sign(int x) {
  if (x < 0) {
    return -1;
  }
  if (x == 0) {
    count_zero();
    return 0;
  }
  return 1;
}

constexpr int twice(int x) {
  return 2 * x;
}
"""
TESTS = {
    "negative": ["x < 0", "return -1"],
    "zero": ["x < 0", "x == 0", "count_zero", "return 0"],
    "positive": ["x < 0", "x == 0", "return 1"],
    "doubles": ["2 * x"],
}
ALL = " ".join(sorted(TESTS))


def patch_to(work, path, text, *flags):
    before = (work.path / path).read_text()
    work.write(path, text)
    patch = git(work, "diff", *flags)
    work.write(path, before)
    return patch


@pytest.fixture(scope="module")
def signs(module_work):
    module_work.write("notes.txt", "one\n")
    record(module_work, "r", {"src/sign.cu": CODE}, TESTS)
    commit(module_work)
    return module_work


@pytest.mark.parametrize("context", ["-U0", "-U3"])
@pytest.mark.parametrize(
    ("old", "new", "chosen", "reason"),
    [
        ("return -1;", "return -2;", "negative", ""),
        ("x == 0", "x <= 1", "positive zero", ""),
        ("    count_zero();\n", "", "zero", ""),
        ("  return 1;", "  log(x);\n  return 1;", "positive", ""),
        ("  if (x == 0)", "  else if (x == 0)", "negative positive zero", "whole function"),
        ("    count_zero();", "    static int n;", "negative positive zero", "whole function"),
        ("LIMIT 4", "LIMIT 5", ALL, "macro"),
        ("int table", "long table", ALL, "outside the functions"),
        ("sign(int x)", "sign(long x)", ALL, "declaration"),
        ("2 * x", "3 * x", ALL, "without running it"),
        ("return -1;", "return -1; /*", ALL, "comment"),
    ],
)
def test_select_widens_where_no_probe_describes_the_change(signs, context, old, new, chosen, reason):
    done = signs.cucov("select", "-", input=patch_to(signs, "src/sign.cu", CODE.replace(old, new), context))
    if context == "-U3":
        assert done.stdout.split() == chosen.split()
        assert reason in done.stderr if reason else done.stderr == ""
    assert set(done.stdout.split()) >= set(chosen.split())


def test_select_chooses_all_for_an_unknown_file_or_another_version(signs):
    done = signs.cucov("select", "-", input=patch_to(signs, "notes.txt", "two\n"))
    assert (done.stdout.split(), "notes.txt: no probe describes" in done.stderr) == (ALL.split(), True)
    done = signs.cucov(
        "select", "-", input="--- a/src/sign.cu\n+++ b/src/sign.cu\n@@ -6 +6 @@\n-a();\n+b();\n"
    )
    assert (done.stdout.split(), "not against" in done.stderr) == (ALL.split(), True)


def test_select_chooses_none_for_an_empty_patch_and_refuses_what_is_no_patch(signs):
    done = signs.cucov("select", "-", input="")
    assert (done.stdout, "the patch is empty" in done.stderr) == ("", True)
    assert "not a unified diff" in signs.cucov("select", "src/sign.cu", status=2).stderr


def test_a_second_filter_is_refused_and_not_dropped(signs):
    assert "only one --test" in signs.cucov("report", "--test=a", "--test=b", status=2).stderr


def test_select_chooses_all_for_an_unmeasured_line(work):
    make_sample(work)
    done = work.cucov(
        "select", "-", input="--- main.cu\n+++ main.cu\n@@ -7 +7 @@\n-  strange();\n+  plain();\n"
    )
    assert done.stdout.split() == ["again", "negative", "small"]
    assert "unmeasured" in done.stderr


def test_inexact_tests_are_always_kept(work):
    record(work, "r", {"sign.cu": CODE}, TESTS | {"racy": ["2 * x"]}, more="inexact")
    patch = "--- sign.cu\n+++ sign.cu\n@@ -6 +6 @@\n-    return -1;\n+    return -2;\n"
    assert work.cucov("select", "-", input=patch).stdout.split() == ["negative", "racy"]
    assert work.cucov("minimize").stdout.split() == ["negative", "positive", "racy", "zero"]


def test_minimize_keeps_each_side_and_drops_what_adds_nothing(work):
    make_sample(work)
    assert work.cucov("minimize").stdout == "negative\nsmall\n"
    assert work.cucov("minimize", "--null").stdout == "negative\0small\0"


def test_minimize_keeps_a_test_that_alone_takes_a_branch_or_sets_a_probe(work):
    tests = "test a\nlaunch k k:0\ntest b\nlaunch k k:0,1\ntest c\nlaunch k k:0 cucov:3\n"
    make(work, f"unit k device\nfile a.cu\nline 1 0\nbranch 1 1 0\nprocess\narray cucov device\n{tests}")
    assert work.cucov("minimize").stdout == "b\nc\n"


FORMS = {
    "plain": ([], str.encode),
    "no prefix": (["--no-prefix"], str.encode),
    "other prefixes": (["--src-prefix=old/", "--dst-prefix=new/"], str.encode),
    "no context": (["-U0"], str.encode),
    "colour": (["--color=always"], str.encode),
    "CRLF": ([], lambda text: text.replace("\n", "\r\n").encode()),
    "CR": ([], lambda text: text.replace("\n", "\r").encode()),
    "byte-order mark": ([], lambda text: text.encode("utf-8-sig")),
    "UTF-16": ([], lambda text: text.encode("utf-16")),
    "trimmed": ([], lambda text: "\n".join(line.rstrip() for line in text.splitlines()).encode()),
    "mail": ([], lambda text: f"Subject: x\n\n- a point\n---\n a | 1 +\n\n{text}-- \n2.39\n".encode()),
}


@pytest.mark.parametrize("path", ["src/sign.cu", 'a dir/s\u00efgn "x".cu', "a/b c.cu"])
def test_every_form_of_a_patch_reads_alike(work, path):
    work.write(path, CODE.replace("return -1", "return -7").replace("count_zero", "count_none"))
    commit(work)
    record(work, "r", {path: CODE}, {"negative": TESTS["negative"], "doubles": TESTS["doubles"]})
    for name, (flags, encode) in FORMS.items():
        work.write("change.patch", encode(git(work, "diff", *flags)))
        (file,) = as_json(work, "report", "--patch", "change.patch")["files"]
        assert [(line["line"], line["state"]) for line in file["lines"]] == [(6, "covered"), (9, "missed")], (
            name
        )
        assert work.cucov("select", "change.patch").stdout == "negative\n", name
    work.cucov("report", "--patch", "change.patch", "--fail-under", "50")
    work.cucov("report", "--patch", "change.patch", "--fail-under", "51", status=1)


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r\r\n"])
def test_a_patch_is_placed_although_git_does_not_count_lone_carriage_returns(work, end):
    text = "// Stray.\r\r\nint f() {\n  a();\n  b();\r  c();\n  d();\n}\n".replace(";\n", f";{end}")
    work.write("a.cu", text.replace("c()", "old()"))
    commit(work)
    record(work, "r", {"a.cu": text}, {"t": ["a()", "b()"], "u": ["d()"]})
    git(work, "diff", "--output=change.patch")
    (file,) = as_json(work, "report", "--patch", "change.patch")["files"]
    found = [(text.splitlines()[line["line"] - 1], line["state"]) for line in file["lines"]]
    assert found == [("  b();", "covered"), ("  c();", "missed")]
    done = work.cucov("select", "change.patch")
    assert (done.stdout.split(), "lone carriage return" in done.stderr) == (["t", "u"], True)


def test_a_patch_fits_a_source_that_starts_with_a_byte_order_mark(work):
    text = "\ufeff// Halves.\n" + HEADER
    work.write("m.h", text.replace("x + 1", "x"))
    commit(work)
    record(work, "r", {"m.h": text}, {"t": ["return"]})
    assert "0 of 1 lines" in gate(work, git(work, "diff"))


def test_only_the_changed_lines_of_a_renamed_file_count(work):
    work.write("old.cu", CODE.replace("return -1", "return -7"))
    commit(work)
    (work.path / "old.cu").unlink()
    record(work, "r", {"new name.cu": CODE}, {"negative": TESTS["negative"]})
    commit(work)
    assert total(work, "--patch", "-", input=git(work, "show", "-M")) == "TOTAL 100.00%"


def test_a_change_to_a_later_line_of_a_statement_counts_the_statement(work):
    make_sample(work)
    patch = "--- a/src/sort.cu\n+++ b/src/sort.cu\n@@ -4 +4 @@\n-      x > 8)\n+      x > 9)\n"
    assert [
        line["line"] for line in as_json(work, "report", "--patch", "-", input=patch)["files"][0]["lines"]
    ] == [3]


@pytest.mark.parametrize(
    ("path", "number", "line", "status", "message"),
    [
        ("README", 1, "words", 0, ""),
        ("src/sort.cu", 1, SORT.splitlines()[0], 0, ""),
        ("main.cu", 7, "  strange();", 1, "no line was measured"),
        ("other.cu", 1, "void f() { g(); }", 1, "the run holds no code"),
        ("main.cu", 4, "  return 4;", 2, "with the patch applied"),
    ],
)
def test_the_gate_on_a_patch_passes_only_what_it_can_vouch_for(work, path, number, line, status, message):
    make_sample(work)
    patch = f"--- a/{path}\n+++ b/{path}\n@@ -{number} +{number} @@\n-old\n+{line}\n"
    assert (
        message
        in work.cucov("report", "--patch", "-", "--fail-under", "100", input=patch, status=status).stderr
    )


HEADER = "int half(int x) {\n  int rounded = x + 1;\n  return rounded / 2;\n}\n"


def change_header(work, repository, path):
    """Leaves an uncommitted change to a line that no test runs."""
    inner = type(work)(work.path / repository)
    work.write(path, HEADER.replace("x + 1", "x"))
    commit(inner)
    record(work, "r", {path: HEADER}, {"t": ["return"]})
    return inner


def gate(work, patch, *flags, status=1, **options):
    arguments = ["--db", work.path / "cucov.db", "--patch", "-", "--fail-under", "100", *flags]
    return work.cucov("report", *arguments, input=patch, status=status, **options).stderr


@pytest.mark.parametrize(
    ("repository", "flags"),
    [
        ("lib", []),
        (".", ["--relative=lib"]),
        (".", ["--src-prefix=old/x/", "--dst-prefix=new/x/"]),
        (".", ["--src-prefix=old-", "--dst-prefix=new-"]),
    ],
)
def test_a_patch_is_placed_although_its_paths_start_elsewhere(work, repository, flags):
    patch = git(change_header(work, repository, "lib/src/m.h"), "diff", *flags)
    work.write("src/m.h", "int namesake;\n")
    assert "0 of 1 lines" in gate(work, patch)


def test_a_namesake_is_not_taken_for_a_file_of_the_run(work):
    change_header(work, ".", "src/m.h")
    commit(work)
    for text, status, message in [("int other;\n", 0, "no line that counts"), (HEADER, 1, "may or may not")]:
        work.write("tools/m.h", text)
        git(work, "add", "tools")
        assert message in gate(work, git(work, "diff", "--cached"), status=status)
    gate(work, git(work, "diff", "--cached"), "--exclude", "tools", status=0)


def test_a_namesake_may_get_the_same_edit(work):
    work.write("cpu/m.h", HEADER.replace("x + 1", "x"))
    change_header(work, ".", "cuda/m.h")
    work.write("cpu/m.h", HEADER)
    said = gate(work, git(work, "diff"), "--fail-under", "0")
    assert ("may or may not" in said, "cpu/m.h, of which the run holds no code" in said) == (False, True)


@pytest.mark.parametrize("covered", ["src/utils/m.h", "utils/m.h"])
def test_a_submodule_is_not_taken_for_a_folder_of_the_same_name(work, covered):
    inner = type(work)(work.path / "third_party/utils")
    work.write("third_party/utils/notes", "old")
    commit(inner)
    change_header(work, ".", covered)
    work.write("third_party/utils/notes", "new")
    commit(inner)
    gate(work, git(work, "diff", "third_party"), status=0)


def test_a_patch_that_hides_its_lines_fails_the_gate(work):
    change_header(work, ".", "src/m.h")
    work.write(".git/info/attributes", "*.h -diff\n")
    for patch in [
        git(work, "diff"),
        "Binary files old/src/m.h and new/src/m.h differ\n",
        "Only in src: m.h\n",
        "Binary file src/m.h has changed\n",
        "Index: src/m.h\n===\nCannot display: file marked as a binary type.\n",
    ]:
        assert "--text" in gate(work, patch)
    assert "0 of 1 lines" in gate(work, git(work, "diff", "--text"))
    gate(work, "Binary files a/logo.png and b/logo.png differ\n", status=0)


@pytest.mark.parametrize("is_committed", [False, True])
def test_a_patch_that_shows_only_the_commit_of_a_submodule_fails_the_gate(work, is_committed):
    inner = change_header(work, "ext", "ext/m.h")
    commit(work)
    if is_committed:
        commit(inner)
    for form in ["short", "log"]:
        assert "--submodule=diff" in gate(work, git(work, "diff", f"--submodule={form}"))
    patch = git(work, "diff", "--submodule=diff")
    assert "0 of 1 lines" in gate(work, patch)
    gate(work, patch, "--fail-under", "0", status=0)


@pytest.mark.parametrize("first_name", ["sign.cu", "old.cu"])
def test_a_series_that_changes_a_file_twice_is_refused_and_selects_all(work, first_name):
    for number in ["-7", "-8"]:
        work.write(first_name, CODE.replace("-1", number))
        commit(work)
    (work.path / first_name).unlink()
    record(work, "r", {"sign.cu": CODE}, TESTS)
    commit(work)
    for series in [git(work, "format-patch", "--stdout", "HEAD~2"), git(work, "log", "-p", "-2")]:
        assert "git diff BASE HEAD" in gate(work, series, status=2)
        assert work.cucov("select", "-", input=series).stdout.split() == ALL.split()


@pytest.mark.parametrize("is_merged", [False, True])
def test_code_that_ran_outside_a_programs_named_tests_chooses_them(work, is_merged):
    work.write("m.h", HEADER)
    units = "unit k host\nfile m.h\nfunction 1 1 half last=4\nlines 1 3 1\n"
    app = "process under=app\nbits k:1,2\ntest A.b\nbits k:1,3\ntest A.c\nbits k:1\n"
    child = "process under=A.c\ntest forked\nbits k:1\n"
    others = "process under=tool\nbits k:1\nprocess under=other\ntest B.a\nbits k:1\n"
    make(work, units + app + child + others)
    if is_merged:
        work.cucov("merge", (work.path / "cucov.db").rename(work.path / "shard.db"))
    patch = "--- m.h\n+++ m.h\n@@ -{0} +{0} @@\n-{1}\n+  other();\n"
    done = work.cucov("select", "-", input=patch.format(2, HEADER.splitlines()[1]))
    assert (done.stdout.split(), 'in "app" outside' in done.stderr) == (["A.b", "A.c", "app", "forked"], True)
    assert work.cucov("select", "-", input=patch.format(3, HEADER.splitlines()[2])).stdout == "A.b\n"
    assert '"app" stands for' in work.cucov("minimize").stderr


def test_who_lists_tests_and_kernels_with_their_launches(work):
    make_sample(work)
    for place in ["src/sort.cu:3", "sort.cu:4", f"{work.path}/src/sort.cu:3:7:", "./src/../src/sort.cu:3"]:
        rows = [line.split() for line in work.cucov("who", place).stdout.splitlines()[2:]]
        assert rows == [
            ["again", "device", "2", "sort(int*)"],
            ["negative", "host", "-"],
            ["small", "device", "3", "sort(int*)"],
        ]
    assert work.cucov("who", "main.cu:3").stdout == "main.cu:3: missed on the host\nNo known test ran it.\n"
    assert "unmeasured on the host (it is too strange)" in work.cucov("who", "main.cu:7").stdout
    for place, message in [
        ("main.cu", "FILE:LINE"),
        ("main.cu:0", "FILE:LINE"),
        ("main.cu:99", "no statement"),
        ("x.cu:1", "src/sort.cu"),
    ]:
        assert message in work.cucov("who", place, status=2).stderr
    work.write("main.cu", "edited\n")
    assert "has changed" in work.cucov("who", "main.cu:1").stderr
