"""cucov.h in C and C++ files that nvcc never sees."""

import shutil

import pytest
from header_tools import PROGRAMS, includes, shown

STRICT = ["-O2", "-Wall", "-Wextra", "-Wpedantic", "-Wconversion", "-Wshadow", "-Wundef", "-Werror"]
LANGUAGES = {
    "c99": ["gcc", "-std=c99"],
    "c++11": ["g++", "-x", "c++", "-std=c++11", "-Wold-style-cast", "-Wzero-as-null-pointer-constant"],
    "c++20 with lto": ["g++", "-x", "c++", "-std=c++20", "-flto"],
    "clang c99": ["clang", "-std=c99"],
    "clang c++17": ["clang++", "-x", "c++", "-std=c++17", "-Wold-style-cast"],
}


@pytest.fixture(params=LANGUAGES)
def compiler(request):
    command = LANGUAGES[request.param]
    if not shutil.which(command[0]):
        pytest.skip(f"needs {command[0]}")
    return command


def build(work, body, *arguments, compiler=("gcc",), before="", status=0):
    main = f"int main(int argc, char **argv) {{ (void)argc, (void)argv;\n{body}\nreturn 0; }}\n"
    work.write("main.c", f'#include "show.h"\n{before}\n{main}')
    return work.run(*compiler, *STRICT, *includes(work), "main.c", *arguments, "-o", "app", status=status)


def build_library(work, name, source):
    """Exports nothing but `run`, so that no symbol can tie it to the program."""
    work.write(f"{name}.c", f'#include "show.h"\n{source}\n')
    work.write("exports", "{ global: run; local: *; };")
    hiding = ["-Wl,--version-script=exports,-Bsymbolic,--gc-sections", "-s"]
    work.run("gcc", "-shared", "-fPIC", *STRICT, *includes(work), *hiding, f"{name}.c", "-o", f"{name}.so")


def test_probes_are_read_and_set_again_after_a_reset(work, compiler):
    body = """
        CUCOV_HIT(0); CUCOV_HIT(4095); CUCOV_HIT(argc++); CUCOV_HIT(argc + 7);
        show("host", CUCOV_HOST);
        show("device", CUCOV_DEVICE);
        printf("reset: %d\\n", cucov_reset());
        cucov_set_test("no collector");
        CUCOV_HIT(9);
        show("again", CUCOV_HOST);"""
    build(work, body, compiler=compiler, before='CUCOV_NAME(1, "one"); CUCOV_NAME_HOST(2, "two");')
    done = work.run("./app")
    assert shown(done) == {"host": "0 1 9 4095", "device": "", "reset": "0", "again": "9"}
    assert done.stderr == ""


@pytest.mark.parametrize("use", ["CUCOV_HIT(4096);", "CUCOV_HIT(-1);", 'CUCOV_NAME(4096, "x");'])
def test_constant_out_of_range_does_not_compile(work, compiler, use):
    assert "out of range" in build(work, use, compiler=compiler, status=1).stderr.replace("_", " ")


@pytest.mark.parametrize("count", [0, 1048545])
def test_impossible_probe_count_does_not_compile(work, count):
    assert "must_be_from_1_to" in build(work, "", f"-DCUCOV_PROBES={count}", status=1).stderr


@pytest.mark.parametrize("number", ["argc + 4095", "-argc", "argc + 0x100000000ll"])
def test_computed_out_of_range_sets_nothing_and_is_reported(work, number):
    build(work, f'CUCOV_HIT({number}); show("host", CUCOV_HOST);')
    done = work.run("./app")
    assert shown(done) == {"host": ""}
    assert "out of range" in done.stderr


def test_read_keeps_to_the_buffer_and_refuses_bad_arguments(work):
    body = """
        unsigned char bits[3] = {0xFF, 0xFF, 0x55};
        CUCOV_HIT(9); CUCOV_HIT(17);
        errno = 33;
        int status = cucov_read(CUCOV_HOST, bits, 2), kept = errno;
        printf("%d %d %x %x %x ", status, kept, bits[0], bits[1], bits[2]);
        printf("%d %d", cucov_read(CUCOV_HOST, NULL, 1), cucov_read((enum cucov_side)2, bits, 1));"""
    build(work, body)
    assert work.run("./app").stdout == "0 33 0 2 55 -1 -1"


def test_disabled_file_compiles_to_what_it_would_without_probes(work, compiler):
    work.write("plain.c", "int f(int x) { return x + 1; }\n")
    work.write(
        "off.c", '#include <cucov.h>\nCUCOV_NAME(1, "a");\nint f(int x) { CUCOV_HIT(x); return x + 1; }\n'
    )
    flags = [*STRICT, *includes(work), "-DCUCOV_DISABLE", "-fno-lto", "-c"]
    work.run(*compiler, *flags, "plain.c", "off.c")
    work.run("strip", "--strip-debug", "plain.o", "off.o")
    assert (work.path / "off.o").read_bytes() == (work.path / "plain.o").read_bytes()


def test_files_may_differ_in_probe_count_and_in_being_disabled(work):
    work.write("few.c", "#define CUCOV_PROBES 3\n#include <cucov.h>\nvoid few(int n) { CUCOV_HIT(n); }\n")
    work.write(
        "many.c", "#define CUCOV_PROBES 1 << 13\n#include <cucov.h>\nvoid many(void) { CUCOV_HIT(8191); }\n"
    )
    body = 'few(2); few(3); few(5); many(); show("host", CUCOV_HOST);'
    build(work, body, "few.c", "many.c", before="void few(int), many(void);")
    assert shown(work.run("./app")) == {"host": "2 8191"}
    work.run("gcc", "-c", *includes(work), "few.c", "many.c")
    build(
        work,
        "CUCOV_HIT(1);" + body,
        "-DCUCOV_DISABLE",
        "few.o",
        "many.o",
        before="void few(int), many(void);",
    )
    assert shown(work.run("./app")) == {"host": "2 8191"}


def test_program_and_libraries_see_each_other_also_after_dlclose(work):
    build_library(work, "linked", 'CUCOV_NAME(1, "a"); void run(void) { CUCOV_HIT(1); }')
    build_library(work, "opened", 'void run(void) { CUCOV_HIT(2); show("library", CUCOV_HOST); }')
    body = """
        CUCOV_HIT(3);
        run();
        void *library = dlopen("./opened.so", RTLD_NOW | RTLD_LOCAL);
        void (*opened)(void);
        *(void **)&opened = dlsym(library, "run");
        opened();
        dlclose(library);
        printf("unloaded: %d\\n", !dlopen("./opened.so", RTLD_NOW | RTLD_NOLOAD));
        show("closed", CUCOV_HOST);
        cucov_reset();
        show("reset", CUCOV_HOST);"""
    build(work, body, "./linked.so", "-D_GNU_SOURCE", before="#include <dlfcn.h>\nvoid run(void);")
    assert shown(work.run("./app")) == {"library": "1 2 3", "unloaded": "1", "closed": "1 2 3", "reset": ""}


def test_every_context_in_use_is_read_and_left_as_it_was(work):
    work.run(
        "gcc",
        "-shared",
        "-fPIC",
        "-Wl,-soname,libcuda.so.1",
        PROGRAMS / "fake_driver.c",
        "-o",
        "libcuda.so.1",
    )
    work.run("gcc", *includes(work), PROGRAMS / "several_devices.c", "libcuda.so.1", "-o", "app")
    assert shown(work.run("./app", env={"LD_LIBRARY_PATH": work.path})) == {
        "all": "33 97 129",
        "first faulted": "failed with 700 97 129",
        "reset": "0",
        "after reset": "",
        "ever": "2",
        "context": "4",
        "retained": "0",
    }


def test_collector_gets_names_and_keeps_what_a_reset_clears(work):
    build_library(work, "library", 'CUCOV_NAME_HOST(8, "unset"); void run(void) { CUCOV_HIT(3); }')
    before = """
        CUCOV_NAME_HOST(1, "set"); CUCOV_NAME_HOST(7, "unset"); void run(void);
        __attribute__((constructor)) static void early(void) { CUCOV_HIT(4); }
        __attribute__((destructor)) static void late(void) { CUCOV_HIT(5); }"""
    body = 'cucov_set_test("a"); CUCOV_HIT(1); cucov_reset(); cucov_set_test(NULL); run(); CUCOV_HIT(argc + 5000);'
    build(work, body, "./library.so", before=before)
    work.collect("./app")
    rows = work.sql("select probe, state from probe_coverage where array = 'cucov' and side = 'host'")
    assert dict(rows) == dict.fromkeys([1, 3, 4, 5], "covered") | dict.fromkeys([7, 8], "missed")
    assert any("range" in message for (message,) in work.sql("select message from problems"))


def test_another_tools_injection_library_is_not_loaded(work):
    work.write(
        "cucov/other.c", '#include <stdio.h>\n__attribute__((constructor)) void f(void) { puts("x"); }'
    )
    work.run("gcc", "-shared", "-fPIC", "cucov/other.c", "-o", "cucov/other.so")
    build(work, 'cucov_set_test("a"); printf("%d", !dlerror());', before="#include <dlfcn.h>")
    for library in ["cucov/other.so", "missing/libcucov.so"]:
        assert work.run("./app", env={"CUDA_INJECTION64_PATH": work.path / library}).stdout == "1"


@pytest.mark.parametrize("link", ["-static", "-static-pie"])
def test_a_static_program_runs_on_and_its_run_fails_the_gate(work, link):
    build(work, 'cucov_set_test("t"); CUCOV_HIT(1); return 7;', "-fPIE", link)
    assert work.cucov("run", "--", "./app", status=7).stderr.count("statically linked") == 1
    assert work.sql("select kind from problems where incomplete") == [("unrecorded",)]


def test_a_program_that_the_loader_is_asked_to_run_is_not_taken_for_static(work):
    build(work, "CUCOV_HIT(1);")
    loader = work.run("readelf", "-p", ".interp", "app").stdout.split()[-1]
    work.collect(loader, "./app")
    assert work.sql("select probe, state from probe_coverage") == [(1, "covered")]
