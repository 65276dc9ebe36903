"""Programs built by the wrapper and run under the collector. They use only the host, so they need no GPU."""

import re
import shutil

import pytest
from report_tools import as_json, commit, git, total

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not shutil.which("nvcc"), reason="needs nvcc")]

SHAPES = """\
inline int area(int side) {
  if (side < 0)
    return 0;
  return side * side;
}

inline int perimeter(int side) {
  return 4 * side;
}
"""

MAIN = """\
#include "shapes.h"

int main(int, char **argv) {
  if (argv[1][0] == 'a')
    return area(3) != 9;
  return perimeter(3) != 12;
}
"""


def play_night(work, source, night, tests):
    """Each night has a fresh clone, which is gone by the morning."""
    commit(source)
    folder = work.path / night
    git(work, "clone", "-q", source.path, folder)
    work.cucov("nvcc", "-O2", "main.cu", "-o", "app", cwd=folder)
    for test in tests:
        work.cucov(
            "run", "--db", "../cucov.db", "--run", night, "--test", test, "--", "./app", test, cwd=folder
        )
    shutil.rmtree(folder)


def test_of_three_nights_only_the_third_fails_the_gate(work):
    source = type(work)(work.path / "source")
    source.write("shapes.h", SHAPES)
    source.write("main.cu", MAIN)
    play_night(work, source, "monday", ["area", "perimeter"])

    (source.path / "shapes.h").unlink()
    square = "#pragma once\n\n" + SHAPES.replace("  return 4", "  side += 0;\n  return 4")
    source.write("lib/square.h", square)
    source.write("main.cu", "// Tests.\n" + MAIN.replace("shapes.h", "lib/square.h"))
    play_night(work, source, "tuesday", ["area", "perimeter"])
    assert work.cucov("diff").stdout.endswith("Lost nothing; gained nothing.\n")
    assert (
        total(work, "--patch", "-", "--fail-under", "100", input=git(source, "show", "-M")) == "TOTAL 100.00%"
    )

    play_night(work, source, "wednesday", ["area"])
    text = work.cucov("diff", status=1).stdout
    lost = re.findall(r"  (.*) on the host, was covered by perimeter \(no longer runs\)", text)
    assert lost == [
        "lib/square.h:9-11: 3 lines",
        "lib/square.h:9: function perimeter",
        "main.cu:7: 1 line",
        'main.cu:5: branch "false"',
    ]

    source.write("lib/square.h", square.replace("side * side", "side * side * 1"))
    assert (
        work.cucov("select", "--run", "tuesday", "--root", "source", "-", input=git(source, "diff")).stdout
        == "area\n"
    )


def test_a_file_reached_through_a_symlink_and_dots_has_one_entry(work):
    work.write("real/src/shapes.h", SHAPES)
    work.write("real/src/main.cu", MAIN)
    work.write("real/src/other.cu", '#include "../src/./shapes.h"\nint other() { return area(-1); }\n')
    (work.path / "real/build").mkdir()
    (work.path / "link").symlink_to("real")
    real, linked = work.path / "real", work.path / "link/build"
    git(work, "init", "-q", real)
    work.cucov(
        "nvcc",
        "../src/main.cu",
        work.path / "link/src/other.cu",
        "-o",
        "app",
        cwd=linked,
        env={"PWD": linked},
    )
    work.cucov("run", "--db", real / "cucov.db", "--test", "area", "--", "./app", "area", cwd=linked)
    files = as_json(work, "report", cwd=real)["files"]
    assert [(file["path"], file["source"]) for file in files] == [
        ("src/main.cu", "current"),
        ("src/other.cu", "current"),
        ("src/shapes.h", "current"),
    ]
    assert "area" in work.cucov("who", "--db", "real/cucov.db", "link/src/shapes.h:4").stdout


@pytest.mark.skipif(not shutil.which("lcov"), reason="needs lcov")
def test_the_documented_commands_join_our_lcov_with_gcovs(work):
    work.write("main.cu", "int helper();\nint main() {\n  return helper();\n}\n")
    work.write("helper.cpp", "int helper() {\n  return 0;\n}\n")
    page = (work.repository / "docs/reports.md").read_text()
    work.run("bash", "-ec", re.search(r"```sh\n(g\+\+ --coverage.*?)```", page, re.DOTALL)[1])
    joined = (work.path / "all.info").read_text()
    assert re.findall(r"^SF:.*/(.*)", joined, re.MULTILINE) == ["helper.cpp", "main.cu"]
    assert re.findall(r"^LH:(.*)", joined, re.MULTILINE) == ["2", "2"]
