"""Names, flags and directives that are unusual, but no reason for a crash or for silence."""

import platform
import shutil

import pytest
from host_tools import (
    MAIN,
    RAN,
    SIGN,
    assert_ran,
    build,
    each_c_compiler,
    each_cxx_compiler,
    needs_clang,
    states,
)

on_x86 = pytest.mark.skipif(platform.machine() != "x86_64", reason="needs x86-64")
LIBRARY_NAMES = "secure_getenv = 1, dlsym = 2, dlopen = 3, dlerror = 4, getauxval = 5, getpid = 6"
MACROS = "N at attach collector hits notes weakref one outcome"


@each_c_compiler
@pytest.mark.parametrize(("storage", "flag"), [("", "-O2"), ("static", "-O0"), ("", "-rdynamic")])
def test_variables_named_like_the_c_librarys_functions(work, cc, storage, flag):
    work.write("a.c", SIGN)
    total = "secure_getenv + dlsym + dlopen + dlerror + getauxval + getpid"
    main = f"int sign(int);\nint main(void) {{ return sign(1) + {total} - 22; }}\n"
    work.write("main.c", f"{storage} volatile int {LIBRARY_NAMES};\n{main}")
    build(work, cc, flag, "a.c", "main.c")
    work.run("./a.out")
    assert_ran(work, "a.c")


@on_x86
@pytest.mark.parametrize(
    "flags", ["-mabi=ms", "-mabi=ms -O2", "-no-pie -fno-pic", "-Wl,--hash-style=sysv", "-masm=intel -O2"]
)
def test_ways_to_call_and_link(work, flags):
    work.write("a.c", SIGN + MAIN)
    build(work, "gcc", *flags.split(), "a.c")
    work.cucov("run", "--", "./a.out")
    assert states(work, "a.c") == RAN | {7: "covered"}


@pytest.mark.parametrize("flag", ["-static", "-static-pie"])
def test_a_static_program_runs(work, flag):
    work.write("a.c", SIGN + MAIN)
    build(work, "gcc", flag, "a.c")
    assert work.collect("./a.out").stderr == ""


@pytest.mark.parametrize("compiler", ["gcc", "g++"])
def test_another_character_set(work, compiler):
    work.write("a.c", SIGN + "int main(void) { return sign(1) - ((unsigned char)'a' == 0x81); }\n")
    build(work, compiler, "-fexec-charset=IBM1047", "a.c")
    work.cucov("run", "--", "./a.out")
    assert states(work, "a.c") == RAN | {6: "covered"}


def test_macros_that_reach_the_host_compiler(work):
    work.write("a.cu", SIGN + "int main() { return sign(1) - 1; }\n")
    macros = ",".join(f"-D{name}=1" for name in MACROS.split())
    build(work, "nvcc", "-O2", f"-Xcompiler={macros}", "a.cu")
    work.cucov("run", "--", "./a.out", env={"CUDA_VISIBLE_DEVICES": ""})
    assert states(work, "a.cu") == RAN | {6: "covered"}


def test_older_toolkits_make_a_macro_of_noinline(work):
    work.write("a.cu", SIGN + "int main() { return sign(1) - 1; }\n")
    work.write("old.h", "#define __noinline__ __attribute__((noinline))\n")
    build(work, "nvcc", "-O2", "-Xcompiler=-include,old.h", "a.cu")
    work.cucov("run", "--", "./a.out", env={"CUDA_VISIBLE_DEVICES": ""})
    assert states(work, "a.cu") == RAN | {6: "covered"}


MISPLACED = "a #line gives this code a place that does not exist"


@each_c_compiler
@pytest.mark.parametrize("directive", ['#line 20 "gone.y"', '# 1 "/no/such/folder/gone.y"', "#line 500"])
def test_code_after_a_line_directive_that_leads_nowhere(work, cc, directive):
    work.write("a.c", f"{MAIN}{directive}\n{SIGN}")
    build(work, cc, "a.c")
    work.cucov("run", "--", "./a.out")
    assert states(work, "a.c") == {2: "covered"} | dict.fromkeys([4, 5, 6, 7], MISPLACED)


def test_line_directives_inside_a_function(work):
    work.write("a.c", 'int main(void) {\n#line 9 "gone.y"\n  int x = 0;\n#line 5 "a.c"\n  return x;\n}\n')
    build(work, "gcc", "a.c")
    work.cucov("run", "--", "./a.out")
    assert states(work, "a.c") == {1: "covered", 3: MISPLACED, 5: "covered"}


def test_what_a_line_directive_names_can_be_excluded(work):
    work.write("a.c", f'{MAIN}#line 20 "gone.y"\n{SIGN}')
    build(work, "--exclude=*.y", "gcc", "a.c")
    work.cucov("run", "--", "./a.out")
    assert states(work, "a.c") == {2: "covered"}


EQUAL_ARMS = """\
struct Bits {
  unsigned low : 3;
  unsigned own(int a, int b) { return a ? 6 : b && a < b ? low : (this->low); }
};
unsigned pick(Bits r, Bits *p, int a, int b) {
  return (a ? 6 : b > 1 ? r.low : r.low) + (a ? 6 : (b ? a : 1) ? (*p).low : p->low);
}
int main() {
  Bits r = {5};
  return pick(r, &r, 0, 2) + r.own(0, 1) - 15;
}
"""


@pytest.mark.parametrize("flags", ["-O2", "-O0", "-O2 -std=c++98"])
def test_equal_arms_that_are_bit_fields(work, flags):
    """With a side effect in the condition, GCC's checks find a wrong type, and its optimiser may crash."""
    work.write("a.cpp", EQUAL_ARMS)
    build(work, "--level=condition", "g++", "-fchecking", *flags.split(), "a.cpp")
    work.cucov("run", "--", "./a.out")
    assert set(states(work, "a.cpp").values()) == {"covered"}
    assert work.sql("SELECT count(*), sum(state = 'covered') FROM branch_coverage WHERE side = 'host'") == [
        (14, 7)
    ]


def crashing_compiler(work, pattern):
    """It crashes, at no line of the source, on a text that has the pattern."""
    text = f"""#!/bin/bash
for word; do
  if [[ $word == *.ii ]] && grep -q '{pattern}' "$word"; then
    echo '<cucov>:52:1: internal compiler error: in eliminate_stmt' >&2
    exit 4
  fi
done
exec {shutil.which("gcc")} "$@"
"""
    work.write("bin/gcc", text).chmod(0o755)
    return "bin/gcc"


def test_a_crash_on_assembly_costs_nothing(work):
    work.write("a.c", SIGN)
    work.write("main.c", MAIN)
    assert not work.cucov("--root=.", crashing_compiler(work, "subsection"), "a.c", "main.c").stderr
    assert_ran(work, "a.c")


def test_a_crash_costs_only_its_function(work):
    others = "".join(f"int other{i}(void) {{ return {i}; }}\n" for i in range(9))
    work.write("a.c", SIGN + others + MAIN)
    said = work.cucov("--root=.", crashing_compiler(work, "other5.*cucov"), "a.c").stderr
    assert said.count("is unmeasured") == 1 and "other5 in a.c is unmeasured" in said
    work.cucov("run", "--", "./a.out")
    rejected = {11: "the compiler rejected probes in this function"}
    assert states(work, "a.c") == RAN | dict.fromkeys(range(6, 15), "missed") | rejected | {16: "covered"}


@each_cxx_compiler
def test_a_default_clause_does_not_see_probes(work, cxx):
    region = "int main() {\n#pragma omp parallel default(none)\n  if (sign(1) < 0)\n    sign(2);\n}\n"
    work.write("a.cpp", SIGN + region)
    build(work, cxx, "-fopenmp", "-c", "a.cpp")
    assert "__cucov_hits" in work.run("nm", "a.o").stdout


@needs_clang
def test_memory_sanitizer_reports_only_the_programs_own_faults(work):
    main = """\
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>
int main(int count, char **words) {
  int status = 0;
  if (!fork()) exit(sign(1) - 1);
  wait(&status);
  return count > 1 ? (int)strlen(malloc(8)) : status;
}
"""
    work.write("a.c", SIGN + main)
    if (
        work.run("clang", "-fsanitize=memory", "a.c", status=None).returncode
        or work.run("./a.out", status=None).stderr
    ):
        pytest.skip("needs MemorySanitizer")
    build(work, "clang", "-fsanitize=memory", "a.c")
    assert not work.cucov("run", "--", "./a.out").stderr
    assert states(work, "a.c") == RAN | dict.fromkeys(range(10, 15), "covered")
    assert "use-of-uninitialized-value" in work.cucov("run", "--", "./a.out", "fault", status=None).stderr


def test_a_c_library_with_no_dlopen_as_before_glibc_2_34(work):
    """The program takes libc off the loader's list until its constructors have run, and stands in for it."""
    old_libc = """\
#include <dlfcn.h>
#include <link.h>
static struct link_map *program, *rest;
__attribute__((constructor(100))) static void hide(void) {
  program = dlopen(0, RTLD_LAZY);
  rest = program->l_next;
  program->l_next = 0;
}
void *__libc_dlopen_mode(const char *path, int mode) {
  program->l_next = rest;
  return dlopen(path, mode);
}
"""
    work.run("gcc", "-w", "-c", work.write("old.c", old_libc))
    work.write("a.c", SIGN + MAIN)
    build(work, "gcc", "a.c", "old.o", "-rdynamic", "-Wl,-z,now", "-ldl")
    work.collect("./a.out")
    assert states(work, "a.c") == RAN | {7: "covered"}
