"""Several test programs, of which a change chooses those that hold it. MUTATION_STEP=1 tries every edit."""

import os
import re
import shutil
import sqlite3
import sys
from collections import Counter
from contextlib import closing
from pathlib import Path

import pytest
from report_tools import commit, git

pytestmark = pytest.mark.skipif(not shutil.which("make"), reason="needs make")

PROJECT = Path(__file__).parent / "programs"
TESTS = {
    "area": "./shapes_test area",
    "bare": "./host_test",
    "plugin": "./host_test ./plugin.so",
    "rim": "./shapes_test rim",
    "score": "./words_test",
}
ALL = " ".join(TESTS)
WORKFLOW = ".github/workflows/ci.yml"


def set_up(work):
    shutil.copytree(PROJECT, work.path, dirs_exist_ok=True)
    work.write(".gitignore", "*.[oad]\n*.so\n*_test\nTesting\nmade*\ngenerate\n")
    work.write("CTestTestfile.cmake", "".join(f"add_test({test} {TESTS[test]})\n" for test in TESTS))
    work.write(WORKFLOW, "steps:\n  - uses: actions/checkout@v4\n  - uses: some/toolkit@v2\n  - run: make\n")
    commit(work)


def record(work, *options):
    work.cucov("build", "--", "make", *options)
    work.cucov("run", "--", "ctest")


@pytest.fixture(scope="module")
def project(module_work):
    set_up(module_work)
    record(module_work)
    return module_work


def select(work, command, *options, is_applied=True):
    """For what a shell command does to the tree, which is then put back."""
    work.run("sh", "-c", command)
    git(work, "add", "-A")
    patch = git(work, "diff", "-M", "HEAD")
    assert patch
    if not is_applied:
        git(work, "reset", "--hard")
    done = work.cucov("select", *options, "-", input=patch)
    git(work, "reset", "--hard")
    return " ".join(done.stdout.split()), done.stderr


MACRO = "sed -i 's/SIDES 6/SIDES 7/' include/limits_of.h"
DECLARATION = "sed -i 's/side = 4/side = 5/' include/shapes.h"


@pytest.mark.parametrize("is_applied", [True, False])
@pytest.mark.parametrize(
    ("command", "chosen", "why"),
    [
        (MACRO, "area plugin rim", "programs that hold it"),
        (DECLARATION, "area rim", "programs that hold it"),
        ("sed -i 's/side \\* 4/side * 5/' include/shapes.h", "rim", ""),
        ("sed -i s/7/8/ lib/shapes.cpp", "area rim", "outside the functions"),
        ("sed -i s/11/21/ lib/weights.cpp", "score", "programs that hold it"),
        ("sed -i s/long/int/ include/config.h", ALL, "programs that hold it"),
        ("sed -i s/9/8/ lib/spare.cpp", ALL, "no test's program"),
        ("sed -i s/16/17/ examples/demo.cpp", ALL, "no test's program"),
        ("sed -i 's/Macros alone/Only macros/' include/config.h", "", "only comments"),
        ("sed -i -e '1i // New.' -e 's/  length /length  /' include/shapes.h", "", "only comments"),
        ("sed -i -e '1i // New.' -e 's/side \\* 4/side * 5/' include/shapes.h", "rim", ""),
        ("sed -i 's/TWICE(x)/TWICE (x)/' include/limits_of.h", "area plugin rim", "programs that hold it"),
        ("echo more >> docs/guide.md; echo Hello > README.md", "", "no part of the build"),
        (f"sed -i s/v4/v5/ {WORKFLOW}", "", "no part of the build"),
        (f"sed -i 's/make/make CXX=clang++/' {WORKFLOW}", ALL, "no probe describes"),
        (f"sed -i s/v2/v3/ {WORKFLOW}", ALL, "no probe describes"),
        ("sed -i s/17/20/ Makefile", ALL, "no probe describes"),
        ("echo data > tests/input.md", ALL, "no probe describes"),
        ("echo 'int x;' > include/fresh.h", "", "no test's program"),
        ("echo 'int x;' > examples/fresh.cpp", ALL, "no test's program"),
        ("echo 'int x;' > lib/fresh.cpp", ALL, "the build may use it"),
        ("echo 'int x;' > tests/words.h", "score", "of its name"),
        ("echo 'int x;' > include/dlfcn.h", "bare plugin", "of its name"),
        ("rm include/words.h", "score", "programs that hold it"),
        ("mv lib/plugin.cpp examples/moved.cpp", ALL, "the build may use it"),
        ("rm examples/demo.cpp", ALL, "no test's program"),
    ],
)
def test_a_change_chooses_the_programs_that_it_can_reach(project, command, chosen, why, is_applied):
    found, reasons = select(project, command, is_applied=is_applied)
    assert found == chosen, reasons
    assert why in reasons if why else not reasons


def test_a_merged_and_pruned_run_knows_its_programs(project, tmp_path):
    merged = f"--db={tmp_path / 'merged.db'}"
    project.cucov("merge", merged, "cucov.db")
    project.cucov("prune", merged, "--keep", "1")
    assert select(project, MACRO, merged)[0] == "area plugin rim"


@pytest.mark.parametrize(
    ("forget", "chosen"),
    [("", ALL), ("WHERE test = (SELECT id FROM test WHERE name = 'bare')", "area bare plugin rim")],
)
def test_a_test_whose_programs_were_not_recorded_may_hold_anything(project, tmp_path, forget, chosen):
    older = tmp_path / "older.db"
    project.cucov("merge", f"--db={older}", "cucov.db")
    with closing(sqlite3.connect(older)) as connection, connection:
        connection.execute(f"DELETE FROM test_program {forget}")
    assert select(project, MACRO, f"--db={older}")[0] == chosen


def test_a_header_of_another_version_chooses_all(project):
    patch = "--- a/include/limits_of.h\n+++ b/include/limits_of.h\n@@ -3 +3 @@\n-int a;\n+int b;\n"
    done = project.cucov("select", "-", input=patch)
    assert (done.stdout.split(), "not against" in done.stderr) == (list(TESTS), True)


@pytest.mark.parametrize(
    ("before", "options"),
    [
        ("make shapes_test.o", []),
        ("make plugin.so", []),
        ("true", ["CXX=g++ -s"]),
        ("true", ["CXX=g++ -flto"]),
    ],
    ids=["stale object", "stale plugin", "stripped", "lto"],
)
def test_a_source_without_probes_counts_unless_it_is_known_to_be_in_no_program(work, before, options):
    set_up(work)
    work.run("sh", "-c", before)
    record(work, *options)
    found, reasons = select(work, MACRO)
    assert (found, "has no probes in this run" in reasons) == (ALL, True)


GENERATOR = """\
made.h: examples/generate.cpp
	$(CXX) -Iinclude $< -o generate && ./generate > $@
words_test.o: made.h
"""


def test_what_a_build_generates_copies_or_a_test_opens_is_followed(work):
    set_up(work)
    work.write(
        "examples/generate.cpp",
        '#include <stdio.h>\n#include "shapes.h"\nint main() { printf("int n = %d;", faces()); }\n',
    )
    work.write("Makefile", (PROJECT / "Makefile").read_text() + GENERATOR)
    work.write("docs/copied.h", "int copied;\n")
    work.write("made/copied.h", "int copied;\n")
    work.run("sed", "-i", '1i #include "../made.h"', "tests/words_test.cpp")
    work.run(
        "sed", "-i", '1i #include "../made/copied.h"\\nauto opened = "docs/guide.md";', "tests/host_test.cpp"
    )
    commit(work)
    record(work)
    assert select(work, "sed -i s/faces/rand/ examples/generate.cpp")[0] == ALL
    assert select(work, "sed -i 's/+ 1/+ 2/' include/shapes.h")[0] == "area rim score"
    assert select(work, "sed -i s/int/long/ docs/copied.h")[0] == "bare plugin score"
    assert select(work, "echo more >> docs/guide.md")[0] == ALL


def test_a_copy_without_probes_from_a_unit_brings_the_programs_that_hold_it(work):
    set_up(work)
    work.write("lib/spare.cpp", '#include "shapes.h"\nint spare = rim(box{});\n')
    rules = "spare.o: CXXFLAGS += -isystem include\n"
    work.write(
        "Makefile",
        (PROJECT / "Makefile").read_text().replace("shapes_test: ", "shapes_test: spare.o ") + rules,
    )
    commit(work)
    record(work)
    found, reasons = select(work, "sed -i 's/side \\* 4/side * 5/' include/shapes.h")
    assert (found, "programs that hold it" in reasons) == ("area rim", True)


def test_a_program_that_includes_an_installed_header_holds_it(work, tmp_path_factory):
    set_up(work)
    installed = tmp_path_factory.mktemp("installed")
    shutil.copy(PROJECT / "include/shapes.h", installed / "shapes.h")
    work.run("sed", "-i", f'1i #include "{installed}/shapes.h"', "tests/words_test.cpp")
    (installed / "system").mkdir()
    shutil.copy(PROJECT / "include/words.h", installed / "system/words.h")
    work.write(
        "Makefile", (PROJECT / "Makefile").read_text() + f"plugin.o: CXXFLAGS += -isystem {installed}\n"
    )
    work.run("sed", "-i", "1i #include <system/words.h>", "lib/plugin.cpp")
    commit(work)
    record(work)
    assert select(work, DECLARATION)[0] == "area rim score"
    assert select(work, "sed -i s/5/6/ include/words.h")[0] == "plugin score"


HEAD = "#include <stdio.h>\n#include <stdlib.h>\n#include <unistd.h>\n"
USERS = {
    "shared.h": "#define LIMIT 1\nint twice(int x);\n",
    "twice.c": "int twice(int x) {\n  return x * 2;\n}\n",
    "only.h": "#define STATUS 0\n",
    "helper.c": '#include "only.h"\n#include "shared.h"\nint main() { return STATUS + twice(LIMIT) - 2; }\n',
    "direct.c": '#include "shared.h"\nint main() { return twice(LIMIT) != 2; }\n',
    "idle.c": "int main() { return 0; }\n",
    "spawn.c": HEAD + 'int main() { return system("env -i ./helper") != 0; }\n',
    "shell.c": HEAD + "int main(int n, char **words) { return system(words[1]) != 0; }\n",
    "read.c": HEAD + 'int main(int n, char **words) { return getc(fopen(words[1], "r")) != 35; }\n',
    "where.h": "#define HERE __LINE__\n",
    "line.c": '#include "where.h"\nint main() { return HERE != 2; }\n',
    "quote.c": "#define size(x) sizeof #x\nint main() { return size(a+b) != 4; }\n",
    "jit.c": "int nvrtcCompileProgram() { return 0; }\nint main() { return nvrtcCompileProgram(); }\n",
    "README.md": "# Title\n",
    ".gitignore": "*\n!*.*\n*.db*\n",
    "CTestTestfile.cmake": "".join(
        f"add_test({name} ./{name})\n" for name in ["direct", "idle", "spawn", "line", "quote", "jit"]
    )
    + 'add_test(read ./read README.md)\nadd_test(shell ./shell "env -i ./helper")\n'
    + 'add_test(script sh -c "./idle && env -i ./helper && true")\n',
}


@pytest.fixture(scope="module")
def users(tmp_path_factory, module_work):
    work = type(module_work)(tmp_path_factory.mktemp("users"))
    for name, text in USERS.items():
        work.write(name, text)
    commit(work)
    build = "for p in idle spawn shell read line quote jit; do gcc $p.c -o $p; done; "
    work.cucov("build", "--", "sh", "-ec", build + "for p in helper direct; do gcc $p.c twice.c -o $p; done")
    work.cucov("run", "--", "ctest")
    return work


@pytest.mark.parametrize(
    ("command", "chosen"),
    [
        ("sed -i s/2/3/ helper.c", "direct idle jit line quote read script shell spawn"),
        ("sed -i s/0/1/ only.h", "jit read script shell spawn"),
        ("sed -i s/1/2/ shared.h", "direct jit read script shell spawn"),
        ("sed -i s/2/3/ twice.c", "direct jit script shell spawn"),
        ("sed -i s/#/=/ README.md", "jit read script shell spawn"),
        ("sed -i '1i // New.' direct.c", "jit read script shell spawn"),
        ("sed -i '1i // New.' line.c", "jit line read script shell spawn"),
        ("sed -i 's/a+b/a + b/' quote.c", "jit quote read script shell spawn"),
    ],
)
def test_a_test_is_chosen_for_a_file_that_it_may_use_without_holding_it(users, command, chosen):
    found, reasons = select(users, command)
    assert found == chosen, reasons


def test_an_interpreter_may_read_any_file_but_runs_only_what_it_records_or_compiles(work):
    set_up(work)
    script = "import ctypes; ctypes.CDLL('./libwords.so')._Z5scoreii(0, 0)"
    with open(work.path / "CTestTestfile.cmake", "a") as tests:
        tests.write(f'add_test(snake {sys.executable} -c "{script}")\n')
    commit(work)
    record(work)
    assert select(work, "echo more >> docs/guide.md")[0] == "snake"
    statement = "sed -i 's/side \\* scale/side + scale/' lib/shapes.cpp"
    assert select(work, statement)[0] == "area"
    work.write("kernels.py", "cupy.RawModule(code=source)\n")
    commit(work)
    chosen, reasons = select(work, statement)
    assert chosen == "area snake" and "kernels.py may compile it" in reasons


def test_a_generator_that_is_also_a_test_reaches_what_it_generates(work):
    set_up(work)
    rule = "made.h: shapes_test\n\t./shapes_test rim | sed 's/^/#define /' > $@\nwords_test.o: made.h\n"
    work.write("Makefile", (PROJECT / "Makefile").read_text() + rule)
    work.run("sed", "-i", '1i #include "../made.h"', "tests/words_test.cpp")
    commit(work)
    record(work)
    assert select(work, "sed -i 's/SHARP/ROUND/' tests/shapes_test.cpp")[0] == "rim score"
    assert select(work, "sed -i s/7/8/ lib/shapes.cpp")[0] == "area rim score"


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("nvcc"), reason="needs nvcc")
def test_a_header_that_only_the_device_includes_is_held(work):
    work.write("table.h", "#define FIRST 1\n")
    work.write("one.cu", '#ifdef __CUDA_ARCH__\n#include "table.h"\n#endif\nint main() { return 0; }\n')
    work.write("two.cu", "int main() { return 0; }\n")
    work.write("unbuilt.cu", '#include "table.h"\n')
    work.write(".gitignore", "one\ntwo\n")
    commit(work)
    for name in "one", "two":
        work.cucov("build", "--", "nvcc", f"{name}.cu", "-o", name)
        work.cucov("run", "--run", "r", "--", f"./{name}")
    assert select(work, "sed -i s/1/2/ table.h")[0] == "one"


EDITS = [
    (r"(?<![\w<])\d+\b", lambda number: str(int(number[0]) + 1)),
    (r"\b(short|int|char)\b", lambda _: "long"),
    (r" [*+] ", lambda _: " - "),
    (r"^.+$", lambda line: f"// {line[0]}"),
    (r"$", lambda _: " /* said again */"),
    (r"^#include .*", lambda line: f"{line[0]}\n#define int unsigned char"),
]


def mutants():
    for path in sorted(PROJECT.glob("*/*.[ch]*")):
        lines = path.read_text().splitlines()
        for i, line in enumerate(lines):
            for pattern, replacement in EDITS:
                if (edited := re.sub(pattern, replacement, line, count=1)) != line:
                    yield path.relative_to(PROJECT), "\n".join([*lines[:i], edited, *lines[i + 1 :], ""])


def results(work):
    return {test: work.run(*command.split(), status=None).stdout for test, command in TESTS.items()}


@pytest.mark.slow
def test_every_test_that_an_edit_of_a_declaration_or_header_breaks_is_chosen(project, work):
    set_up(work)
    work.run("make")
    before, count = results(work), Counter()
    for name, text in list(mutants())[:: int(os.environ.get("MUTATION_STEP", "13"))]:
        edited = work.write(name, text)
        if not work.run("make", status=None).returncode:
            failed = {test for test, result in results(work).items() if result != before[test]}
            chosen = set(select(project, f"cp '{edited}' {name}")[0].split())
            assert failed <= chosen, git(work, "diff")
            count.update(edits=1, breaking=bool(failed), failed=len(failed), chosen=len(chosen))
        work.write(name, (PROJECT / name).read_text())
    print(f"{len(TESTS)} tests:", count)
    assert count["breaking"]
    assert count["chosen"] < count["edits"] * len(TESTS) / 2
