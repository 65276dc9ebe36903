"""Warnings and errors are those of the plain compiler, and what it builds is built."""

import pytest
from host_tools import (
    MAIN,
    RAN,
    SIGN,
    assert_ran,
    build,
    each_c_compiler,
    each_cxx_compiler,
    ending,
    needs_clang,
    states,
)

QUIET_IN_MACROS = """\
#define EQUAL(a, b) ((a) == (b))
#define SAME(a) (a == a)
int f(int x) {
  if (EQUAL(x, 1)) return SAME(x);
  switch (x) {
    case 2: x++;  /* fall through */
    case 3: x--;
  }
  return x;
}
"""
FAULTS = {
    "syntax": "int f(int x) { if (x) return x + ; return 0; }\n",
    "unused": "int f(int x) {\n  int unused;\n  return x;\n}\n",
    "indentation": "int f(int x) {\n  if (x)\n    x++;\n    x++;\n  return x;\n}\n",
    "dangling": "int f(int x) {\n  if (x)\n    if (x > 1)\n      x++;\n  else\n    x--;\n  return x;\n}\n",
    "static": "static int f(int x) { return x; }\n",
    "preprocessor": "#warning old\nint f(int x) { return x; }\n",
    "include": '#include "missing.h"\n',
}


@each_c_compiler
@pytest.mark.parametrize("errors", ["-Werror", "-Werror=all"])
def test_warnings_that_macros_and_comments_suppress_stay_away(work, cc, errors):
    work.write("a.c", SIGN)
    work.write("main.c", QUIET_IN_MACROS + MAIN)
    build(work, cc, "-Wall", "-Wextra", errors, "a.c", "main.c")
    assert_ran(work, "a.c")
    assert set(states(work, "main.c").values()) == {"covered", "missed"}


@each_c_compiler
@pytest.mark.parametrize("fault", FAULTS)
def test_an_error_is_the_compilers_own(work, cc, fault):
    work.write("a.c", FAULTS[fault])
    command = [cc, "-Wall", "-Werror", "-c", "a.c"]
    assert ending(work.cucov(*command, status=1)) == ending(work.run(*command, status=1))
    assert not (work.path / "a.o").exists()


@each_c_compiler
def test_a_warning_is_the_compilers_own_and_costs_no_probes(work, cc):
    work.write("a.c", SIGN)
    work.write("main.c", FAULTS["unused"] + MAIN)
    command = [cc, "-Wall", "a.c", "main.c"]
    assert ending(work.run(*command)) == ending(work.cucov("--root=.", *command))
    assert_ran(work, "a.c")


@each_c_compiler
def test_all_sources_are_compiled_though_one_fails(work, cc):
    work.write("bad.c", FAULTS["syntax"])
    work.write("good.c", SIGN)
    probed = work.cucov(cc, "-c", "bad.c", "good.c", status=1)
    assert (work.path / "good.o").exists()
    assert ending(probed) == ending(work.run(cc, "-c", "bad.c", "good.c", status=1))


def test_a_link_fails_in_the_linkers_words(work):
    work.write("main.c", MAIN)
    said = work.cucov("gcc", "main.c", status=1).stderr
    assert "undefined reference to `sign'" in said and "cucov" not in said


@each_cxx_compiler
def test_a_function_whose_probes_are_rejected_is_unmeasured(work, cxx):
    work.write(
        "a.cpp", SIGN + "int main() {\n  int __cucov_f1_1 = sign(1);\n  while (__cucov_f1_1) break;\n}\n"
    )
    assert "main in a.cpp is unmeasured" in work.cucov("--root=.", cxx, "a.cpp").stderr
    work.cucov("run", "--", "./a.out")
    cause = "the compiler rejected probes in this function"
    assert states(work, "a.cpp") == RAN | dict.fromkeys([6, 7, 8], cause)


def test_a_link_that_fails_only_with_probes_leaves_the_code_unmeasured(work):
    work.write("a.c", SIGN + MAIN)
    linker = work.write(
        "bin/ld",
        '#!/bin/sh\nfor w; do nm "$w" 2>&1 | grep -q __cucov_hits && exit 1; done\nexec ld.bfd "$@"\n',
    )
    linker.chmod(0o755)
    assert "a.c is unmeasured" in work.cucov("--root=.", "gcc", "-Bbin", "a.c").stderr
    work.cucov("run", "--", "./a.out")
    assert set(states(work, "a.c").values()) == {"the program did not link with its probes"}


def test_modules_build(work):
    work.write("m.cpp", "export module m;\nexport inline int one() { return 1; }\n")
    work.write("a.cpp", SIGN + "import m;\nint main() { return sign(one()) - 1; }\n")
    flags = ["--root=.", "g++", "-std=c++20", "-fmodules-ts"]
    assert "C++20 module" in work.cucov(*flags, "-c", "m.cpp").stderr
    assert not work.cucov(*flags, "a.cpp", "m.o").stderr
    work.cucov("run", "--", "./a.out")
    assert states(work, "a.cpp") == RAN | {7: "covered"}


def test_code_that_may_be_offloaded_is_unmeasured(work):
    work.write("a.c", SIGN + "int main(void) {\n#pragma omp target\n  sign(1);\n}\n")
    work.cucov("--root=.", "gcc", "-fopenmp", "a.c")
    work.cucov("run", "--", "./a.out")
    assert set(states(work, "a.c").values()) == {"it offloads code with OpenMP or OpenACC"}


@each_c_compiler
@pytest.mark.parametrize(
    ("name", "flags", "source"),
    [
        ("a.c", "-Wall", FAULTS["indentation"]),
        ("a.c", "-std=c89 -pedantic-errors", "int f(int a) { a++; int b = a; return b; }\n"),
        ("a.cpp", "", '#pragma GCC diagnostic error "-Wmisleading-indentation"\n' + FAULTS["indentation"]),
    ],
)
def test_a_message_that_probes_would_hide(work, cc, name, flags, source):
    work.write(name, source)
    command = [cc, *flags.split(), "-c", name]
    plain = work.run(*command, status=None)
    assert plain.stderr
    assert ending(work.cucov("--root=.", *command, status=None)) == ending(plain)


@pytest.mark.parametrize("flags", [[], ["-flto", "-O2"]])
@pytest.mark.parametrize(("excluded", "status"), [("none", 1), ("m.cpp", 0)])
def test_a_unit_that_stays_plain_fails_gates(work, flags, excluded, status):
    work.write("m.cpp", "export module m;\nexport int one() { return 1; }\n")
    work.write("a.cpp", "import m;\nint main() { return one() - 1; }\n")
    command = ["--root=.", f"--exclude={excluded}", "g++", "-std=c++20", "-fmodules-ts", *flags]
    work.cucov(*command, "-c", "m.cpp")
    work.cucov(*command, "a.cpp", "m.o")
    work.cucov("run", "--", "./a.out")
    done = work.cucov("report", "--fail-under", "100", status=status)
    assert ("m.cpp was compiled without probes" in done.stdout + done.stderr) == bool(status)


@pytest.mark.parametrize("arguments", ["a.c -o a.c", "a.c -o ./a.c", "-c a.c -o a.c", "-S a.c -o a.c"])
def test_a_source_is_not_overwritten(work, arguments):
    source = work.write("a.c", SIGN + MAIN)
    assert "same as output" in work.cucov("--root=.", "gcc", *arguments.split(), status=1).stderr
    assert source.read_text() == SIGN + MAIN


@needs_clang
@pytest.mark.parametrize("errors", ["-Werror", "-Wall"])
def test_clang_tells_of_an_unused_argument(work, errors):
    work.write("a.c", SIGN)
    command = ["clang", errors, "-c", "a.c", "-lm"]
    plain = work.run(*command, status=None)
    assert "unused" in plain.stderr
    assert ending(work.cucov("--root=.", *command, status=None)) == ending(plain)
