"""What a change does to a test that ran none of its lines. Each case is checked by building and testing it."""

import subprocess

import pytest
from report_tools import commit, git

NUMBERS = {
    "log.h": "#define HERE __LINE__\n#define AT_2 \\\n  HERE\n#define AT(n) AT_##n\n",
    "code.cpp": """#include "log.h"
int above() {
  return __LINE__;
}
int edited(int x) {
  x += 1;
  return x;
}
int plain() {
  return 7;
}
int direct() {
  return __LINE__;
}
int nested() {
  return AT(2);
}
""",
    "main.cpp": """#include <cstdlib>
int above(), edited(int), plain(), direct(), nested();
int main(int, char **words) {
  int (*const functions[])() = {above, [] { return edited(0); }, plain, direct, nested};
  return functions[atoi(words[1])]() != atoi(words[2]);
}
""",
    "CTestTestfile.cmake": "".join(
        f"add_test({name} ./main {i} {value})\n"
        for i, (name, value) in enumerate(
            {"above": 3, "edited": 1, "plain": 7, "direct": 13, "nested": 16}.items()
        )
    ),
}
BUILD = "g++ code.cpp main.cpp -o main"


def record(work, files, build):
    for name, text in {".gitignore": "*\n!*.*\n*.db*\n", **files}.items():
        work.write(name, text)
    commit(work)
    work.cucov("build", "--", "sh", "-ec", build)
    work.cucov("run", "--", "ctest")


def chosen_and_failing(work, build, edit):
    work.run("sh", "-c", edit)
    chosen = work.cucov("select", "-", input=git(work, "diff")).stdout.split()
    work.run("sh", "-ec", build)
    log = subprocess.run(["ctest"], check=False, cwd=work.path, capture_output=True, text=True).stdout
    return chosen, sorted(line.split()[2] for line in log.splitlines() if line.rstrip().endswith("(Failed)"))


@pytest.mark.parametrize(
    ("edit", "chosen", "failing"),
    [
        ("'6a x += 0;'", "direct edited nested", "direct nested"),
        ("6d", "direct edited nested", "direct edited nested"),
        ("'6s/1/2/'", "edited", "edited"),
        ("-e 6d -e '9a above();'", "edited plain", "edited"),
    ],
)
def test_a_line_that_uses_its_number_is_edited_when_it_moves(work, edit, chosen, failing):
    record(work, NUMBERS, BUILD)
    assert chosen_and_failing(work, BUILD, f"sed -i {edit} code.cpp") == (chosen.split(), failing.split())


@pytest.mark.parametrize(
    "plain",
    [
        "const int seven = __LINE__ - 2;\nint plain() { return seven;\n}",
        "int line(int at = __builtin_LINE());\nint plain() { return line() - 3;\n}",
    ],
)
def test_a_line_number_can_reach_code_that_does_not_spell_it(work, plain):
    code = NUMBERS["code.cpp"].replace("int plain() {\n  return 7;\n}", plain)
    record(work, {**NUMBERS, "code.cpp": code + "int line(int at) { return at; }\n"}, BUILD)
    chosen, failing = chosen_and_failing(work, BUILD, "sed -i '6a x += 0;' code.cpp")
    assert "plain" in failing
    assert set(failing) <= set(chosen)


@pytest.mark.parametrize(
    ("name", "script", "is_recorded"),
    [
        ("check.sh", "./idle && env -i ./tool", False),
        ("check.sh", "./idle && unset CUDA_INJECTION64_PATH && ./tool", False),
        ("check.sh", "./idle && cmake -E env --unset=CUDA_INJECTION64_PATH ./tool", False),
        ("check.py", "import subprocess as s\ns.run('./idle')\ns.run('./tool', env={}, check=True)", False),
        ("check.py", "import os, subprocess as s\ns.run('./idle', env={**os.environ, 'A': ''})", True),
        ("check.sh", "# env -i would hide it\n./idle && true", True),
    ],
)
def test_a_script_may_start_a_program_that_records_only_in_another_test(work, name, script, is_recorded):
    runner = "sh" if name.endswith(".sh") else "python3"
    build = "gcc tool.c -o tool; gcc idle.c -o idle"
    files = {
        "tool.c": "int main() {\n  return 0;\n}\n",
        "idle.c": "int main() { return 0; }\n",
        name: script + "\n",
        "CTestTestfile.cmake": f"add_test(direct ./tool)\nadd_test(idle ./idle)\nadd_test(script {runner} {name})\n",
    }
    record(work, files, build)
    expected = ["direct"] if is_recorded else ["direct", "script"]
    assert chosen_and_failing(work, build, "sed -i s/0/1/ tool.c") == (expected, expected)
