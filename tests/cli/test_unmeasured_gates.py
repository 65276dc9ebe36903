"""A gate fails where a whole side or file could not be measured."""

import pytest
from store_helpers import make

HOST = "unit h host\nfile a.cu\nlines 1 2 0\n"
DEVICE = "unit k device\nfile a.cu\nlines 3 4 0\n"
PROCESS = "process\nbits h:0,1\n"


def gates(work, *options):
    """Both gates agree. `diff` compares the run with itself, so that nothing is lost."""
    report = work.cucov("report", "--fail-under", "100", *options, status=None)
    assert work.cucov("diff", "1", "1", *options, status=None).returncode == report.returncode
    return report.returncode, report.stderr


def test_no_gpu(work):
    make(work, HOST + DEVICE + PROCESS + 'load k cause="no GPU"\n')
    status, said = gates(work)
    assert (status, "no device line was measured in a.cu: no GPU" in said) == (1, True)
    assert [gates(work, *way)[0] for way in (["--side", "host"], ["--allow-incomplete"])] == [0, 0]


@pytest.mark.parametrize(
    "unit",
    [
        "file b.cu\nline 1 - cause=refused\nline 2 -",
        'note "b.cu was compiled without probes and is not in the report"',
    ],
    ids=["refused", "unread"],
)
def test_a_file_without_probes(work, unit):
    make(work, f"{HOST}{DEVICE}unit b device source=b.cu\n{unit}\n{PROCESS}launch k k:0,1\nload b\n")
    status, said = gates(work)
    assert (status, "b.cu" in said.splitlines()[-1]) == (1, True)
    assert [gates(work, *way)[0] for way in (["--exclude", "b.cu"], ["--side", "host"])] == [0, 0]


def test_some_unmeasured_lines_pass(work):
    make(work, HOST + "line 5 - cause=recursion\n" + PROCESS)
    assert gates(work) == (0, "")


@pytest.mark.parametrize(("lines", "status"), [([1], 0), ([1, 3], 1)])
def test_a_patch_fails_only_if_it_touches_that_side(work, lines, status):
    work.write("a.cu", "x();\n" * 4)
    make(work, HOST + DEVICE + PROCESS + 'load k cause="no GPU"\n')
    patch = "--- a/a.cu\n+++ b/a.cu\n" + "".join(f"@@ -{n} +{n} @@\n-y();\n+x();\n" for n in lines)
    work.cucov("report", "--patch", "-", "--fail-under", "100", input=patch, status=status)


def test_a_patch_fails_on_a_file_of_which_one_side_was_compiled_without_probes(work):
    work.write("a.cu", "x();\n" * 4)
    make(
        work,
        HOST + 'unit k device source=a.cu\nnote "a.cu was compiled without probes"\n' + PROCESS + "load k\n",
    )
    patch = "--- a/a.cu\n+++ b/a.cu\n@@ -3 +3 @@\n-y();\n+x();\n"
    for side, status in ([], 1), (["--side", "host"], 0):
        work.cucov("report", "--patch", "-", "--fail-under", "100", *side, input=patch, status=status)


def test_a_source_that_the_build_could_not_read(work):
    work.run("git", "init", "-q")
    work.write("main.cu", "int main() { return 0; }\n")
    work.write("deep.cu", "int f(int x) {" + "if (x) {" * 1500 + "x++;" + "}" * 1500 + "return x; }\n")
    work.cucov("nvcc", "main.cu", "deep.cu", "-o", "app")
    work.cucov("run", "--", "./app")
    status, said = gates(work)
    assert (status, "no probes in deep.cu" in said, gates(work, "--exclude", "deep.cu")[0]) == (1, True, 0)
