"""The report names what a run never saw, and the patch gate fails on a function there."""

import pytest
from report_tools import as_json, commit, git, make

FUNCTION = "int f() { return 1; }\n"
FAR = "// far from the top\n" * 9
HELPER = f"""{FAR}struct Options {{
  int size;
}};
int one(int x) {{
  x += 1;
  return x; // done
}}
int two() {{
  return 2;
}}
"""
RUN = "unit k device exclude=vendor:*.inl\nfile src/k.cu\nline 1 0\nprocess\nlaunch held k:0\n"


@pytest.fixture
def work(work):
    work.write("src/k.cu", FUNCTION)
    work.write("src/helper.cpp", HELPER)
    commit(work)
    make(work, RUN)
    return work


def gate(work, status, *options, **keywords):
    git(work, "add", "-N", ".")
    arguments = ["--db", work.path / "cucov.db", "--patch", "-", "--fail-under", "100", *options]
    return work.cucov("report", *arguments, input=git(work, "diff", "HEAD"), status=status, **keywords).stderr


@pytest.mark.parametrize("has_git", [True, False])
def test_the_report_names_sources_with_functions_that_nothing_excludes(work, has_git):
    for name in (
        "new.cuh",
        "a/b.c",
        "vendor/v.cpp",
        "x.inl",
        "build/_deps/d.cpp",
        "notes.txt",
        "b/CMakeFiles/id.cu",
    ):
        work.write(name, FUNCTION)
    work.write("declared.h", "int f();\n")
    work.write("marked.h", f"// LCOV_EXCL_START\n{FUNCTION}")
    work.write("late.h", "int f();\n" * 2000 + FUNCTION)
    work.write("ignored/i.cu", FUNCTION)
    work.write(".gitignore", "ignored\n")
    expected = ["a/b.c", "ignored/i.cu", "late.h", "new.cuh", "src/helper.cpp"]
    if has_git:
        expected.remove("ignored/i.cu")
    else:
        work.env["PATH"] = "/nowhere"
    assert as_json(work, "report")["unseen_files"] == expected
    assert as_json(work, "report", "--include", "src")["unseen_files"] == ["src/helper.cpp"]


def test_the_text_is_brief(work):
    for number in range(30):
        work.write(f"many/{number:02}.cu", FUNCTION)
    text = work.cucov("report").stdout
    assert "no program of the run holds\n  many/00.cu\n" in text
    assert "  many/09.cu\n  and up to 21 more" in text


def test_with_no_root_the_sources_beside_the_runs_are_named(work):
    make(work, f"unit k host root=\nfile {work.path}/src/k.cu\nline 1 0\nprocess run=rootless\nbits k:0\n")
    assert as_json(work, "report")["unseen_files"] == [f"{work.path}/src/helper.cpp"]


def test_a_kernel_that_never_sets_a_probe_ran_without_any(work):
    make(work, RUN + "launch excluded\nlaunch held\n")
    assert as_json(work, "report")["kernels_without_probes"] == ["excluded"]
    make(work, "process\nproblem ring-full lost\n")
    assert as_json(work, "report")["kernels_without_probes"] == []


@pytest.mark.parametrize(
    ("old", "new", "line"),
    [
        ("x += 1", "x += 2", 13),
        ("  x += 1;\n", "", 13),
        ("  return 2;\n}\n", "  return 2;\n}\nint three() {\n  return 2;\n}\n", 20),
        ("  int size;\n", "  int size;\n  int twice() { return 2 * size; }\n", 12),
        ("  int size;\n", "  int size;\n  int twice();\n", None),
        ("// done", "// at last", None),
        ("  x += 1;\n", "\n  /* More. */\n  x\n    += 1;\n", None),
        ("int two() {\n  return 2;\n}\n", "", None),
        ("x += 1;", "x += 2; // LCOV_EXCL_LINE", None),
    ],
)
def test_only_a_changed_body_fails_the_gate(work, old, new, line):
    work.write("src/helper.cpp", HELPER.replace(old, new))
    for folder in work.path, work.path / "src":
        said = gate(work, int(bool(line)), cwd=folder)
        assert (
            not line
            or f"src/helper.cpp, of which the run holds no code, in the function at line {line};" in said
        )


def test_a_function_that_is_no_longer_commented_out_fails_the_gate(work):
    work.write("off.h", f"/*\n{FAR}{FUNCTION}{FAR}// */\n")
    commit(work)
    work.write("off.h", f"{FAR}{FUNCTION}{FAR}// */\n")
    assert "off.h" in gate(work, 1)


def test_each_new_file_is_named_unless_it_is_excluded(work):
    for name in "vendor/v.cpp", "x.inl", "_deps/d.cpp", "script.py":
        work.write(name, FUNCTION)
    gate(work, 0)
    names = ["a.c", "b.cc", "c.cuh", "d.hpp", "e.cu"]
    for name in names:
        work.write(f"new/{name}", FUNCTION)
    said = gate(work, 1)
    assert [name for name in names if f"new/{name}," in said] == names
    for way_out in ["--exclude", "new"], ["--include", "src"], ["--allow-incomplete"]:
        gate(work, 0, *way_out)


@pytest.mark.parametrize(
    ("name", "text", "passing"), [("a.cpp", FUNCTION, "device"), ("a.cuh", f"__device__ {FUNCTION}", "host")]
)
def test_a_gate_on_one_side_passes_what_is_surely_on_the_other(work, name, text, passing):
    make(work, "unit h host\nfile src/k.cu\nline 1 0\nprocess\nbits h:0\n")
    work.write(name, text)
    for side in "device", "host":
        gate(work, int(side != passing), "--side", side)


def test_without_the_checkout_only_a_patch_that_shows_enough_can_pass(work):
    work.write("declared.h", "int f();\n")
    work.write("src/helper.cpp", HELPER.replace("done", "at last"))
    git(work, "add", "-N", ".")
    patches = [git(work, "diff", name) for name in ("declared.h", "src")]
    work.run("rm", "-r", "src", "declared.h")
    for status, patch in enumerate(patches):
        work.cucov("report", "--patch", "-", "--fail-under", "100", input=patch, status=status)


def test_a_real_build_tells_the_gate_what_it_excluded(work):
    work.write("main.cu", "int main() { return 0; }\n")
    commit(work)
    work.cucov("--exclude=src", "nvcc", "main.cu", "-o", ".git/app")
    work.cucov("run", "--", ".git/app")
    work.write("src/helper.cpp", HELPER.replace("+=", "-="))
    gate(work, 0)
    work.write("main.cpp", FUNCTION)
    assert "main.cpp" in gate(work, 1)
    assert as_json(work, "report")["unseen_files"] == ["main.cpp"]


@pytest.mark.parametrize("name", ["left.h", "le[f]t.h"])
def test_a_header_that_is_excluded_as_the_compiler_spelled_it_is_not_unseen(work, name):
    work.write(f"apart/{name}", "static int zero(void) {\n  return 0;\n}\n")
    work.write("apart/main.c", f'#include "{name}"\nint main() {{\n  return zero();\n}}\n')
    work.run(
        "sh", "-c", 'cd apart && "$0" --exclude="$1" gcc main.c -o main', work.prefix / "bin/cucov", name
    )
    work.cucov("run", "--", "apart/main")
    report = as_json(work, "report")
    assert [file["path"] for file in report["files"]] == ["apart/main.c"]
    assert report["unseen_files"] == ["src/helper.cpp", "src/k.cu"]
