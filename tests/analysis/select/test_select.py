"""How far an edit reaches, and what minimize says of its choice."""

import difflib

import pytest
from report_tools import make, record


def select(work, text, old, new):
    assert old in text
    versions = text.splitlines(True), text.replace(old, new).splitlines(True)
    return work.cucov("select", "-", input="".join(difflib.unified_diff(*versions, "a/a.cu", "b/a.cu")))


PICK = """\
int pick(int x) {
  if (x)
    return 1;
  return 0;
}
int other() {
  return 2;
}
"""


@pytest.mark.parametrize(
    ("old", "new", "chosen"),
    [
        ("return 0;", "{ return 3; }", "zero"),
        ("return 1;", "{ return 3; }", "one zero"),
        ("  return 0;\n}", "  { return 3; } }", "one zero"),
        ("return 0;", "return 0; } int more() { return 3;", "one other zero"),
        ("  return 0;\n}", "  return 0; } int more() { }", "one other zero"),
        ("return 0;", "{ return 0;", "one other zero"),
    ],
)
def test_new_braces_choose_all_tests_only_if_they_move_the_end_of_a_function(work, old, new, chosen):
    tests = {"one": ["if", "return 1"], "zero": ["if", "return 0"], "other": ["return 2"]}
    record(work, "r", {"a.cu": PICK}, tests)
    done = select(work, PICK, old, new)
    assert done.stdout.split() == chosen.split()
    assert ("where a function ends" in done.stderr) == ("other" in chosen)


@pytest.mark.parametrize(
    ("first", "last", "chosen"), [(1, 5, "inner"), (1, 4, "inner outer"), (2, 5, "inner outer")]
)
def test_a_function_inside_another_is_told_from_a_second_instance_of_it(work, first, last, chosen):
    text = "void f() {\n  a();\n  b();\n  c();\n}\n"
    work.write("a.cu", text)
    functions = f"function 1 1 f last=5\nfunction {first} 3 g last={last}\n"
    tests = "test outer\nbits k:1\ntest inner\nbits k:1,3\n"
    make(work, f"unit k host\nfile a.cu\n{functions}lines 1 4 1\nprocess\n{tests}")
    assert select(work, text, "b()", "d()").stdout.split() == chosen.split()


@pytest.mark.parametrize(
    ("root", "paths", "chosen"),
    [
        ('""', ["src/a.cu", "src/b.cu"], "ran"),
        ('""', ["src/a.cu", "lib/a.cu"], "idle ran"),
        ('""', ["src/data.cu", "src/b.cu"], "idle ran"),
        (None, ["src/a.cu", "src/b.cu"], "idle ran"),
    ],
    ids=["absolute", "ambiguous", "part of a name", "relative"],
)
def test_only_an_absolute_path_is_known_by_its_end(work, root, paths, chosen):
    text = "void f() {\n  a();\n}\n"
    script = f"unit k host root={root or work.path}\n"
    for probe, path in enumerate(paths):
        place = work.write(path, text)
        script += f"file {place if root else path}\nfunction 1 {probe} f last=3\nlines 1 2 {probe} per=2\n"
    make(work, f"{script}process\ntest ran\nbits k:0\ntest idle\nbits k:1\n")
    assert select(work, text, "a()", "b()").stdout.split() == chosen.split()


def test_a_whole_function_stands_for_its_tests_although_part_of_it_is_unmeasured(work):
    text = "void f() {\n  a();\n  b();\n}\nvoid g() {}\n"
    work.write("a.cu", text)
    sites = "function 1 0 f last=4\nlines 1 2 0 per=2\nline 3 - cause=odd\nfunction 5 1 g\nline 5 1\n"
    make(work, f"unit k host\nfile a.cu\n{sites}process\ntest f\nbits k:0\ntest g\nbits k:1\n")
    assert select(work, text, "a();", "static int a;").stdout == "f\n"


def test_minimize_explains_each_chosen_default_name_once(work):
    script = "unit k host\nfile a.cu\nlines 1 3 1\n"
    for name, probe in [("app", 1), ("spare", 3), ("tool", 2)]:
        script += f"process under={name}\nbits k:{probe}\n"
        script += f"test {name}.a\nbits k:3\ntest {name}.b\nbits k:3\n"
    make(work, script)
    explained = [line.split('"')[1] for line in work.cucov("minimize").stderr.splitlines()]
    assert explained == ["app", "tool"]
