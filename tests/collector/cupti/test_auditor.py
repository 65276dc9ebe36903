"""The library that `cucov run` puts in LD_AUDIT enters every process, and must change none."""

import shutil
import sys

import pytest

LIBRARY = """__attribute__((tls_model("{model}"))) __thread char {name}[{size}];
char *first_of_{name}(void) {{ return {name}; }}
"""
PROGRAM = r"""#include <stdio.h>
#include <stdlib.h>
extern __thread char shared[];
char *first_of_own(void);
int main(int count, char **words, char **environment) {
  while (*environment++) continue;
  if (!*environment) puts("no auxiliary vector");
  char name[32] = "";
  fgets(name, sizeof name, fopen("/proc/self/comm", "r"));
  if (count > 1 && *words[1] != '+') printf("%s", name);
  while (*words) puts(*words++);
  puts(getenv("GLIBC_TUNABLES") ? getenv("GLIBC_TUNABLES") : "no tunables");
  return *first_of_own() + *shared;
}
"""


def test_cucov_run_adds_its_auditor_to_those_of_other_tools(work):
    inherited = {"LD_AUDIT": f"/other/libcucov_audit.so:{work.path}/theirs.so"}
    done = work.cucov("run", "--", "printenv", "LD_AUDIT", env=inherited)
    assert done.stdout == f"{work.path}/theirs.so:{work.prefix}/lib/libcucov_audit.so\n"


def build(work, size):
    for name, model in {"own": "initial-exec", "shared": "global-dynamic"}.items():
        source = work.write(f"{name}.c", LIBRARY.format(name=name, model=model, size=size))
        work.run("gcc", "-shared", "-fPIC", source, "-o", f"{name}.so")
    work.run("gcc", work.write("app.c", PROGRAM), "./own.so", "./shared.so", "-o", "app")
    work.write("script", "#!./app option\n").chmod(0o755)


@pytest.mark.parametrize("env", [{}, {"GLIBC_TUNABLES": "glibc.rtld.optional_static_tls=1000"}])
@pytest.mark.parametrize("command", ["./app", "./script"])
@pytest.mark.parametrize("size", [8, 2600, 800_000])
def test_libraries_with_much_thread_local_storage_load(work, size, command, env):
    build(work, size)
    plain = work.run(command, "-x", "y", env=env)
    done = work.cucov("run", "--", command, "-x", "y", env=env)
    assert (done.stdout, done.stderr) == (plain.stdout, plain.stderr)


def test_a_program_that_names_its_own_file_is_not_taken_for_a_script(work):
    build(work, 4000)
    command = ["bash", "-c", 'exec -a other "$PWD/app" "$PWD/app"']
    assert work.cucov("run", "--", *command).stdout == work.run(*command).stdout


@pytest.mark.parametrize("way", ["loader", "descriptor"])
def test_they_load_in_a_program_that_was_not_started_by_its_name(work, way):
    build(work, 4000)
    loader = work.run("sh", "-c", "ldd ./app | grep -o '/[^ ]*ld-linux[^ ]*'").stdout.split()[0]
    by_descriptor = "import os; os.execve(os.open('app', os.O_RDONLY), ['app', '+', ''], os.environ)"
    command = [loader, "--library-path", ".", "./app", "+", ""]
    command = command if way == "loader" else [sys.executable, "-c", by_descriptor]
    assert work.cucov("run", "--", *command).stdout == work.run(*command).stdout


@pytest.mark.skipif(not shutil.which("valgrind"), reason="needs valgrind")
@pytest.mark.parametrize(("index", "status"), [(0, 0), (1, 9)])
@pytest.mark.parametrize("follows", ["yes", "no"])
def test_valgrind_finds_the_programs_faults_and_no_others(work, follows, index, status):
    build(work, 4000)
    text = f"#include <stdlib.h>\nint main(void) {{ ((char *)malloc(1))[{index}] = 0; }}"
    work.run("gcc", "-w", work.write("heap.c", text), "-Wl,--no-as-needed", "./own.so")
    command = f"valgrind -q --error-exitcode=9 --trace-children={follows} ./a.out"
    work.cucov("run", "--", "sh", "-c", command, status=status, timeout=120)


@pytest.mark.parametrize("sanitizer", ["address", "leak", "thread"])
def test_a_sanitized_program_runs(work, sanitizer):
    work.run("gcc", f"-fsanitize={sanitizer}", work.write("app.c", "int main(void) { return 3; }"))
    plain = work.run("setarch", "-R", "./a.out", status=None)
    done = work.cucov("run", "--", "setarch", "-R", "./a.out", status=plain.returncode)
    assert "static TLS" not in done.stderr


def test_a_library_that_was_linked_for_a_fixed_address_loads(work):
    source = work.write("far.c", "int far(void) { return 3; }")
    work.run("gcc", "-shared", "-fPIC", "-Wl,-Ttext-segment=0x10000000000", source, "-o", "far.so")
    work.run("gcc", work.write("app.c", "int far(void);\nint main(void) { return far(); }"), "./far.so")
    assert work.cucov("run", "--", "./a.out", status=3).stderr == ""
