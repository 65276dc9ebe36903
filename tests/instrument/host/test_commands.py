"""Each way of calling GCC and Clang works as it does plain, and gives probes."""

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
    ending,
    needs_clang,
    states,
)


@pytest.fixture
def work(work):
    work.write("sign.c", SIGN)
    work.write("main.c", MAIN)
    return work


def files(work):
    return {str(path.relative_to(work.path)): path for path in work.path.rglob("*") if path.is_file()}


def test_a_compiler_may_have_a_folder_a_target_and_a_version(work):
    (link := work.path / "x86_64-linux-gnu-gcc-12.2").symlink_to(shutil.which("gcc"))
    for compiler in "cc", "c++", link:
        build(work, compiler, "sign.c", "main.c")
        assert_ran(work, "sign.c")


@each_c_compiler
def test_objects_link_with_the_plain_compiler(work, cc):
    work.write("other.s", '.section .note.GNU-stack,""\n')
    build(work, cc, "-c", "sign.c", "other.s", "main.c")
    work.run(cc, "sign.o", "other.o", "main.o")
    assert_ran(work, "sign.c")


def test_gxx_takes_a_c_file_for_cxx_and_links_its_library(work):
    work.write("main.c", "int sign(int);\nint main() { int *p = new int(1); return sign(*p) - 1; }\n")
    build(work, "g++", "sign.c", "main.c")
    assert_ran(work, "sign.c")


@each_c_compiler
@pytest.mark.parametrize(
    "flags",
    [
        "-O2 -flto",
        "-O1 -fsanitize=address,undefined -fno-sanitize-recover=all",
        "-O2 -masm=intel -fPIC -ffunction-sections -Wl,--gc-sections",
        "-g3 -P -C -pipe -Werror -Wall -Wextra -pedantic -lm -L. -rdynamic",
    ],
)
def test_flags(work, cc, flags):
    if work.run(cc, *flags.split(), "sign.c", "main.c", status=None).returncode:
        pytest.skip("this compiler cannot")
    build(work, cc, *flags.split(), "sign.c", "main.c")
    assert_ran(work, "sign.c")


@each_cxx_compiler
def test_thread_sanitizer_sees_no_race_in_probes(work, cxx):
    work.write(
        "a.cpp",
        SIGN + "#include <pthread.h>\nvoid *work(void *) { sign(1); return 0; }\n"
        "int main() { pthread_t t; pthread_create(&t, 0, work, 0); work(0); return pthread_join(t, 0); }\n",
    )
    build(work, cxx, "-fsanitize=thread", "a.cpp")
    assert not work.run("setarch", "-R", "./a.out").stderr


@each_c_compiler
def test_a_program_with_no_c_library_still_links(work, cc):
    work.write("main.c", "int sign(int);\nvoid _start(void) { for (;;) sign(1); }\n")
    build(work, cc, "-ffreestanding", "-nostdlib", "-static", "-fno-stack-protector", "sign.c", "main.c")


@each_c_compiler
def test_probes_are_not_among_the_instrumented_functions(work, cc):
    work.write(
        "main.c",
        "static int calls;\n#define HOOK __attribute__((no_instrument_function)) void\n"
        "HOOK __cyg_profile_func_enter(void *f, void *site) { calls++; }\n"
        "HOOK __cyg_profile_func_exit(void *f, void *site) {}\n"
        "int sign(int);\nint main(void) { sign(1); return calls - 2; }\n",
    )
    build(work, cc, "-finstrument-functions", "sign.c", "main.c")
    assert_ran(work, "sign.c")


@each_c_compiler
def test_response_files_and_languages(work, cc):
    (work.path / "sign.c").rename(work.path / "my sign.txt")
    work.write("outer", "-DA='\"a b\"' @inner -x none\n\tmain.c")
    work.write("inner", r"-x c my\ sign.txt")
    build(work, cc, "@outer")
    assert_ran(work, "my sign.txt")


@each_c_compiler
def test_assembly_output_has_probes(work, cc):
    build(work, cc, "-S", "sign.c")
    work.run(cc, "sign.s", "main.c")
    assert_ran(work, "sign.c")


@each_c_compiler
@pytest.mark.parametrize(
    "arguments",
    [
        "-E sign.c",
        "-MM sign.c",
        "-fsyntax-only sign.c",
        "-x c -S -o - -",
        "--version",
        "-dumpversion sign.c",
        "",
        "-c missing.c",
        "-c sign.c main.c -o both.o",
        "-c sign.c -fno-such-option",
        "-c sign.c -o",
        "-c sign.c -o missing/sign.o",
        "-c @missing",
    ],
)
def test_what_makes_no_object_is_as_plain(work, cc, arguments):
    plain = work.run(cc, *arguments.split(), status=None, input=SIGN)
    probed = work.cucov(cc, *arguments.split(), status=None, input=SIGN)
    assert ending(probed)[:2] == ending(plain)[:2]
    assert probed.stderr.replace(shutil.which(cc), cc) == plain.stderr


@each_c_compiler
@pytest.mark.parametrize(
    "arguments",
    [
        "-c src/a.c -MD",
        "-c src/a.c -MMD -MP -o out/b.c.o",
        "-c src/a.c -MD -MT one -MQ $two -MF out/deps -o out/b.o",
        "-c src/a.c -Wp,-MMD,out/deps -o out/b.o",
        "-S src/a.c sign.c -MMD",
        "src/a.c sign.c -MMD",
        "src/a.c sign.c -MMD -o out/app",
        "-c src/a.c -g -gsplit-dwarf -fstack-usage -o out/b.o",
    ],
)
def test_the_same_files_are_written_with_the_same_dependencies(work, cc, arguments):
    work.write("src/a.c", '#include <stddef.h>\n#include "a b.h"\n' + MAIN)
    work.write("src/a b.h", "")
    (work.path / "out").mkdir()
    given = files(work)

    def written():
        new = {name: path for name, path in files(work).items() if name not in given}
        texts = {
            name: path.read_text() if name.endswith((".d", "deps")) else "" for name, path in new.items()
        }
        for path in new.values():
            path.unlink()
        return texts

    work.run(cc, *arguments.split())
    plain = written()
    build(work, cc, *arguments.split())
    assert written() == plain


@each_c_compiler
def test_the_source_keeps_its_name_and_the_object_is_reproducible(work, cc):
    work.write("src/a.c", "#include <stdio.h>\nint main(void) { return puts(__BASE_FILE__) < 0; }\n")
    build(work, cc, "-g", "-c", "src/a.c")
    first = (work.path / "a.o").read_bytes()
    build(work, cc, "-g", "-c", "src/a.c")
    assert (work.path / "a.o").read_bytes() == first
    work.run(cc, "a.o")
    assert work.run("./a.out").stdout == "src/a.c\n"
    unit = work.run("readelf", "--debug-dump=info", "a.out").stdout
    assert next(line for line in unit.splitlines() if "DW_AT_name" in line).endswith(" src/a.c")


@needs_clang
def test_clang_expands_macros_once_and_also_in_pragmas(work):
    work.write(
        "main.c",
        "#undef linux\nstatic int linux, n = 1;\n#define n (n + 1)\n#define ONE 1\n#define ALIGNMENT ONE\n"
        "#pragma pack(ALIGNMENT)\nstruct packed { char c; int i; };\n"
        "int main(void) { return linux || n != 2 || sizeof(struct packed) != 5; }\n",
    )
    build(work, "clang", "main.c")
    work.cucov("run", "--", "./a.out")
    assert states(work, "main.c") == {8: "covered"}


@each_cxx_compiler
def test_a_precompiled_header_of_cmakes_is_covered(work, cxx):
    work.write("sign.h", "inline " + SIGN + "#pragma once\n")
    work.write("main.cpp", "int main() { return sign(1) - 1; }\n")
    work.write(
        "CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.20)\nproject(p CXX)\nadd_executable(app main.cpp)\n"
        "target_precompile_headers(app PRIVATE sign.h)\ntarget_compile_options(app PRIVATE -Wall -Werror)\n",
    )
    launcher = "-DCMAKE_CXX_COMPILER_LAUNCHER=cucov;--root=" + str(work.path)
    work.run("cmake", "-Bbuild", "-GNinja", f"-DCMAKE_CXX_COMPILER={cxx}", launcher)
    assert "warning" not in work.run("ninja", "-Cbuild").stdout
    assert "no work to do" in work.run("ninja", "-Cbuild").stdout
    assert_ran(work, "sign.h", "build/app")


@pytest.mark.parametrize("ccbin", [[], ["-ccbin", shutil.which("g++")], ["--options-file", "options"]])
def test_c_and_cxx_files_on_nvccs_command_line(work, ccbin):
    work.write("options", f"-ccbin {shutil.which('gcc')}")
    work.write("other.cpp", SIGN.replace("sign", "other"))
    build(work, "nvcc", *ccbin, "-MD", "-c", "sign.c", "other.cpp", "main.c")
    assert "sign.c" in (work.path / "sign.d").read_text()
    work.run("g++", "sign.o", "other.o", "main.o")
    assert_ran(work, "sign.c")
    assert states(work, "other.cpp") == dict.fromkeys(RAN, "missed")


def test_a_header_counts_once_whichever_compiler_saw_it(work):
    work.write(
        "limit.h",
        "#include <assert.h>\n#include <stdbool.h>\n#include <stddef.h>\n"
        "static inline int limit(const int *v, bool strict) {\n"
        "  assert(v != NULL);\n"
        "  if (*v > 9 && strict == true)\n"
        "    return 9;\n"
        "  return *v ? *v : 1;\n}\n",
    )
    work.write("gpu.cu", '#include "limit.h"\nint from_cu(int v) { return limit(&v, true); }\n')
    work.write("c.c", '#include "limit.h"\nint from_c(int v) { return limit(&v, true); }\n')
    work.write(
        "main.cpp",
        '#include "limit.h"\nint from_cu(int);\nextern "C" int from_c(int);\n'
        "int main() { int v = 20; return from_cu(0) + from_c(2) + limit(&v, true) - 12; }\n",
    )
    build(work, "--level=condition", "clang" if shutil.which("clang") else "gcc", "-c", "c.c")
    build(work, "--level=condition", "nvcc", "gpu.cu", "main.cpp", "c.o")
    work.cucov("run", "--", "./a.out")

    def outcomes(kind):
        query = f"SELECT line, state FROM {kind}_coverage WHERE path = 'limit.h' AND side = 'host'"
        return [(line, state[0]) for line, state in sorted(work.sql(query))]

    assert outcomes("line") == [(line, "c") for line in range(4, 9)]
    assert outcomes("function") == [(4, "c")]
    assert outcomes("branch") == [(5, "c"), (5, "m"), (6, "c"), (6, "c"), (8, "c"), (8, "c")]
    assert outcomes("condition") == [(6, "c"), (6, "c"), (6, "c"), (6, "m")]


def test_who_diff_and_select_in_a_program_with_no_cuda(work):
    work.write("main.c", "int sign(int);\nint main(int n, char **v) { return !sign(1 - n); }\n")
    work.run("git", "init", "-q")
    work.run("git", "add", ".")
    build(work, "gcc", "sign.c", "main.c")
    work.cucov("run", "--run", "both", "--test", "plus", "--", "./a.out")
    work.cucov("run", "--run", "both", "--test", "minus", "--", "./a.out", "-")
    who = work.cucov("who", "sign.c:3").stdout
    assert "minus" in who and "plus" not in who
    work.cucov("run", "--run", "one", "--test", "plus", "--", "./a.out")
    assert "sign.c:3" in work.cucov("diff", "both", "one", status=None).stdout
    work.write("sign.c", SIGN.replace("-1", "-2"))
    assert (
        work.cucov("select", "--run", "both", "-", input=work.run("git", "diff").stdout).stdout == "minus\n"
    )


@needs_clang
def test_clang_gives_cuda_host_probes_and_says_why_the_device_has_none(work):
    work.write(
        "cuda.h",
        "#define __host__ __attribute__((host))\n#define __device__ __attribute__((device))\nint once;",
    )
    work.write("a.cu", "__host__ __device__ " + SIGN + "int main() { return sign(ONE) - 1; }\n")
    flags = ["-nocudainc", "-nocudalib", "-w", "--cuda-gpu-arch=sm_80", "-include", "cuda.h", "-D", "ONE=1"]
    # Clang up to version 21 passes an option that CUDA 13's own does not have. No kernel runs here.
    work.write(
        "bin/fatbinary", '#!/bin/sh\nwhile [ "$1" != --create ]; do shift; done\necho none > "$2"\n'
    ).chmod(0o755)
    flags.append("-Bbin")
    done = work.cucov("--root=.", "clang++", *flags, "-c", "a.cu")
    assert done.stderr == "cucov: warning: a.cu is unmeasured: its device code is compiled by Clang\n"
    work.run("nvcc", "a.o")
    work.cucov("run", "--", "./a.out")
    assert states(work, "a.cu") == RAN | {6: "covered"}
    assert states(work, "a.cu", "device") == dict.fromkeys(RAN, "its device code is compiled by Clang")


def test_cucov_instrument_covers_c_and_cxx(work):
    work.write("other.cpp", SIGN.replace("sign", "other"))
    work.write(
        "CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.20)\nproject(p C CXX)\nfind_package(cucov REQUIRED)\n"
        "add_executable(app main.c sign.c other.cpp)\ncucov_instrument(app ROOT .)\n",
    )
    work.run("cmake", "-Bbuild", "-GNinja", f"-DCMAKE_PREFIX_PATH={work.prefix}")
    work.run("ninja", "-Cbuild")
    assert_ran(work, "sign.c", "build/app")
    assert states(work, "other.cpp") == dict.fromkeys(RAN, "missed")


# The second has a decision, but none that can be shown in its text.
@pytest.mark.parametrize("more", ["", "#define F int f(int x) { if (x) return 1; return 0; }\nF\n"], ids=len)
def test_a_header_that_only_some_units_take_for_the_systems_is_not_missed(work, more):
    work.write("lib/sign.h", "static inline " + SIGN)
    work.write("lib.c", "#include <sign.h>\nint lib(void) { return sign(1); }\n")
    main = "#include <sign.h>\nint lib(void);\nint main(void) { return sign(-1) + lib(); }\n"
    work.write("main.c", main + more)
    build(work, "gcc", "-Ilib", "-c", "lib.c")
    build(work, "gcc", "-isystem", "lib", "main.c", "lib.o")
    work.cucov("run", "--", "./a.out")
    assert "system header" in states(work, "lib/sign.h")[3]
    assert "system header" in work.cucov("report", "--fail-under", "50", status=1).stderr
    build(work, "--include=lib", "gcc", "-isystem", "lib", "main.c", "lib.o")
    work.cucov("run", "--", "./a.out")
    assert states(work, "lib/sign.h") == dict.fromkeys(RAN, "covered")


@each_c_compiler
@pytest.mark.parametrize(
    "flags",
    [
        "--define-macro A=1 --include-directory . --include-directory-after . --library-directory .",
        "--write-dependencies --no-line-commands --output a.out",
        "-w --encoding UTF-8",
        "-Xpreprocessor -P",
        "-MD -MF -",
        "-MMD -MF /dev/stdout -Wall -Werror",
        "-Wl,--wrap=dlopen",
    ],
)
def test_rare_spellings(work, cc, flags):
    work.write("sign.c", SIGN + MAIN)
    plain = work.run(cc, *flags.split(), "sign.c", status=None)
    if plain.returncode:
        pytest.skip("this compiler cannot")
    assert ending(work.cucov("--root=.", cc, *flags.split(), "sign.c")) == ending(plain)
    work.cucov("run", "--", "./a.out")
    assert states(work, "sign.c") == RAN | {7: "covered"}


@pytest.mark.parametrize("name", ["/dev/stdin", "<(cat)"])
def test_a_pipe_is_read_once(work, name):
    work.run("bash", "-c", f"cat main.c | cucov --root=. gcc sign.c -x c {name}")
    assert_ran(work, "sign.c")


def test_a_response_file_may_hold_more_than_a_command_line(work):
    work.write("main.c", "int sign(int);\nint main(void) { return sign(1) - 1 + sizeof TEXT - 6; }\n")
    work.write("many", r"""'-DTEXT="a \\\\\\"b"' """ + f"-Wl,-L{'./' * 2000}\n" * 100)
    work.run("bash", "-c", "ulimit -s 1024; cucov --root=. gcc @many sign.c main.c")
    assert_ran(work, "sign.c")


@pytest.mark.parametrize("variable", ["DEPENDENCIES_OUTPUT", "SUNPRO_DEPENDENCIES"])
def test_dependencies_that_a_variable_asks_for(work, variable):
    command = ["gcc", "-Werror", "-c", "sign.c", "main.c"]
    work.run(*command, env={variable: "plain"})
    build(work, *command, env={variable: "probed"})
    assert (work.path / "probed").read_text() == (work.path / "plain").read_text()


@pytest.mark.parametrize("link", ["-static", "-static-pie"])
@pytest.mark.parametrize("status", ["0", "errno"])
def test_a_static_program_links_in_silence_and_runs(work, link, status):
    work.write("main.c", f"#include <errno.h>\nint main(void) {{ return {status}; }}\n")
    build(work, "gcc", link, "main.c")
    assert "has no probes" in work.cucov("run", "--", "./a.out").stderr + work.cucov("report").stderr


@each_cxx_compiler
@pytest.mark.parametrize("option", ["-ffile-prefix-map", "-fmacro-prefix-map"])
def test_a_source_location_follows_the_prefix_map(work, cxx, option):
    source = work.write("a.cpp", "#include <stdio.h>\nint main() { puts(__builtin_FILE()); }\n")
    build(work, cxx, f"{option}={work.path}=mapped", source)
    assert work.run("./a.out").stdout == "mapped/a.cpp\n"


@needs_clang
def test_a_macro_in_a_pragma_that_names_itself_is_expanded_once(work):
    work.write(
        "main.c",
        "enum { N = 1 };\n#define N (N + 1)\nint main(void) {\n  int sum = 0;\n#pragma unroll N\n"
        "  for (int i = 0; i < N; i++) sum++;\n  return sum;\n}\n",
    )
    build(work, "clang", "main.c")
    work.run("./a.out", status=2)
