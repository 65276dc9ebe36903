"""The hook reaches every kind of caller, and harms none. No GPU is needed."""

import os
import re
import shutil
import stat
import sys

import pytest
from nvrtc_tools import LINK, PROGRAMS, build_other_release, latest, lines, marked, set_up, shown

BOTH = ["PTX", "CUBIN"]
KERNEL = '''
from rtc import Program
SOURCE = """
#include "limit.h"
template <class T> __global__ void clamp(T *x) {  //@
  int unused;                                     //@
  if (*x > LIMIT)                                 //@
    *x = LIMIT;                                   //@
}
"""
'''
CALL = 'Program(SOURCE, "-arch=sm_90", "-Iinclude", {}expressions=["clamp<int>"]).show()\n'


@pytest.fixture
def project(work):
    work.write("include/limit.h", "#define LIMIT 5\n")
    work.write("app.py", KERNEL + CALL.format(""))
    return set_up(work)


def run(work, *flags, **options):
    return work.cucov("run", *flags, "--", sys.executable, "app.py", **options)


def causes(work):
    return {cause for (cause,) in latest(work, "cause", "line_coverage")}


def use_other_release(work):
    """Returns a function that tells who has compiled since it was last called."""
    build_other_release(work)

    def compilers():
        log = work.path / "compiles.log"
        names = log.read_text().split() if log.exists() else []
        log.unlink(missing_ok=True)
        return names

    return compilers


WAYS = {
    "lazy": [*LINK, "-Wl,-z,lazy"],
    "no-plt": [*LINK, "-fno-plt"],
    "dlsym": [LINK[0], "-DBY_DLSYM"],
    "plugin": [LINK[0], "-DAS_LOADER"],
    "address-sanitizer": [*LINK, "-fsanitize=address"],
    "thread-sanitizer": [*LINK, "-fsanitize=thread"],
}


@pytest.mark.parametrize("way", WAYS)
def test_every_kind_of_caller_gets_probes_and_sees_no_child(work, way):
    shutil.copy(PROGRAMS / "client.c", set_up(work).path)
    if way == "plugin":
        work.run("gcc", "-shared", "-fPIC", "client.c", *LINK, "-o", "plugin.so")
    work.run("gcc", "client.c", *WAYS[way], "-o", "app")
    work.env["ASAN_OPTIONS"] = "detect_leaks=0"
    if work.run("./app", status=None).returncode != 1:
        pytest.skip("this sanitizer does not work here")
    work.cucov("run", "--", "./app")
    assert lines(work) == marked(work, "client.c")


def test_it_works_beside_the_users_own_libraries_and_with_children_ignored(work):
    shutil.copy(PROGRAMS / "client.c", set_up(work).path)
    work.run("gcc", "client.c", *LINK, "-o", "app")
    say = '#include <unistd.h>\n__attribute__((constructor)) static void say(void) { write(1, "+", 1); }\n'
    work.write("own.c", say + "unsigned la_version(unsigned version) { return version; }\n")
    work.run("gcc", "-shared", "-fPIC", "own.c", "-o", "own.so")
    script = 'LD_AUDIT="./own.so:$LD_AUDIT" LD_PRELOAD=./own.so IGNORES_CHILDREN=1 ./app'
    assert work.cucov("run", "--", "sh", "-c", script).stdout == "++"


def test_the_caller_gets_its_own_log_errors_and_names(project):
    hidden = "namespace { template <class T> __global__ void hidden(T *x) { *x = 1; } }"
    project.write(
        "app.py",
        KERNEL
        + CALL.format("")
        + 'Program(SOURCE + "#error broken", "-Iinclude").show()\n'
        + 'Program(SOURCE, "--no-such-option").show()\n'
        + f'Program("{hidden}", expressions=["hidden<int>"]).show()\n'
        + 'print(Program(SOURCE, "-Iinclude", expressions=["clamp<char>"]).lowered("clamp<float>"))\n',
    )
    *plain, plain_status = shown(project.run(sys.executable, "app.py"))
    assert "unused" in plain[0]["log"] and [facts["status"] for facts in plain] == [0, 6, 5, 0]
    for _ in "cold", "warm":
        done = run(project)
        *probed, status = shown(done)
        assert [facts["probed"] for facts in probed] == [BOTH, [], [], BOTH]
        assert [facts | {"probed": []} for facts in probed[:3]] == plain[:3]
        assert probed[3]["has_names"] and status == plain_status and not done.stderr


@pytest.mark.parametrize(
    ("flags", "variables"), [(["--no-jit"], {}), (["--side=host"], {}), ([], {"CUCOV_JIT": "0"})]
)
def test_it_can_be_turned_off(project, flags, variables):
    assert shown(run(project, *flags, env=variables))[0]["probed"] == []
    assert not lines(project)


@pytest.mark.parametrize(
    ("options", "cause"),
    [('"-dlto", ', "link-time optimisation"), ('"--optix-ir", ', "OptiX")],
    ids=["lto", "optix"],
)
def test_other_outputs_stay_plain_and_are_unmeasured_with_the_cause(project, options, cause):
    kernel = "OptiXIR" if "optix" in options else "LTOIR"
    call = CALL.format(options).replace("sm_90", "compute_90").replace(".show()", f".get('{kernel}')")
    project.write("app.py", f"{KERNEL}print(len({call}))\n")
    plain = project.run(sys.executable, "app.py")
    for _ in "cold", "warm":
        assert run(project).stdout == plain.stdout != "0\n"
        assert lines(project) == marked(project, "app.py")
        assert all(cause in found for found in causes(project))


@pytest.mark.parametrize(
    "options",
    ['"-G", ', '"-lineinfo", "-rdc=true", ', '"-DN=1", "-D", "W=2", "-std=c++11", "-maxrregcount=24", '],
)
def test_options_that_change_the_steps(project, options):
    project.write("app.py", KERNEL + CALL.format(options))
    assert shown(run(project))[0]["probed"] == BOTH
    assert lines(project) == marked(project, "app.py")


def test_a_second_run_compiles_nothing_until_something_that_matters_changes(project):
    compilers = use_other_release(project)
    first = run(project)
    assert shown(first)[0]["probed"] == BOTH and compilers().count("caller") == 1
    assert run(project).stdout == first.stdout and not compilers()
    project.write("unrelated.py", "print('x = 1;')\n")
    run(project)
    assert not compilers()

    project.write("app.py", "\n\n" + (project.path / "app.py").read_text())
    run(project)
    assert compilers() and lines(project) == marked(project, "app.py")
    project.write("include/limit.h", "#define LIMIT 6\n")
    run(project)
    assert compilers()
    project.write("limit.h", "#error it comes first\n")
    assert "it comes first" in shown(run(project))[0]["log"]

    for path in (project.path / ".cache").rglob("*"):
        assert not path.stat().st_mode & (stat.S_IRWXG | stat.S_IRWXO)


@pytest.mark.parametrize("option", ["-Iinclude ", "-Xcudafe=-Iinclude", "-Ilinks"])
def test_old_code_is_not_served_however_the_header_is_found(project, option):
    project.write("elsewhere/outer.h", '#include "beside.h"\n')
    project.write("links/limit.h", '#include "inner/outer.h"\n')
    project.write("links/inner/beside.h", "#define LIMIT 5\n")
    (project.path / "links/inner/outer.h").symlink_to("../../elsewhere/outer.h")
    project.write("app.py", KERNEL + CALL.format("").replace("-Iinclude", option))
    assert shown(run(project))[0]["probed"] == BOTH
    for header in "include/limit.h", "links/inner/beside.h":
        project.write(header, "#error edited\n")
    assert "edited" in shown(run(project))[0]["log"]


def test_any_other_question_about_a_cached_program_is_answered_by_nvrtc(project):
    script = """
import rtc
def status(*options):
    program = Program(SOURCE, "-Iinclude", *options)
    return getattr(rtc.nvrtc, "nvrtcGetPCHCreateStatus", lambda _: 0)(program.handle)
print(status("-pch"), status())
"""
    project.write("app.py", KERNEL + script)
    plain = project.run(sys.executable, "app.py").stdout
    assert [run(project).stdout for _ in ("cold", "warm")] == [plain, plain]


def test_a_cleared_environment_keeps_the_settings(project):
    first = 'Program("__global__ void k(int *x) { *x = 1; }")\nimport os\nos.environ.clear()\n'
    project.write("app.py", KERNEL + first + CALL.format(""))
    assert shown(run(project, "--level=line"))[0]["probed"] == BOTH
    assert set(marked(project, "app.py")) <= set(lines(project))
    assert not latest(project, "line", "branch_coverage")


def test_no_probes_go_into_a_cache_that_the_program_turned_on_again(project):
    project.write("venv/site-packages/cupy/cuda/compiler.py", "def call(f, *a, **k): return f(*a, **k)\n")
    script = """
import os, sys
sys.path.append("venv/site-packages")
from cupy.cuda.compiler import call
for os.environ["CUPY_CACHE_IN_MEMORY"] in "10":
    call(Program, SOURCE, "-Iinclude", expressions=["clamp<int>"]).show()
"""
    project.write("app.py", KERNEL + script)
    assert [facts["probed"] for facts in shown(run(project))] == [["PTX"], []]
    assert all("CUPY_CACHE_IN_MEMORY" in cause for cause in causes(project))


def test_a_failure_does_not_lower_the_runs_level(project):
    use_other_release(project)
    script = "import os\nos.environ['FAULT'] = 'crash -Xcudafe'\nProgram(SOURCE, '-Iinclude')\n"
    project.write("app.py", KERNEL + CALL.format("") + script)
    run(project)
    assert ["without probes" in message for (message,) in latest(project, "message", "problems")] == [True]


def test_closed_standard_files_stay_closed(project):
    script = """
import os, threading
out = os.fdopen(os.dup(1), "w")
os.closerange(0, 3)
def compile(): print(b"cucov_unit" in Program(SOURCE, "-Iinclude").get("PTX"), file=out)
thread = threading.Thread(target=compile)
thread.start()
while thread.is_alive():
    try: os.write(1, b"a message of the program's")
    except OSError: thread.join(0.001)
out.flush()
"""
    project.write("app.py", KERNEL + script)
    assert run(project, env={"CUCOV_EXPLAIN": "0"}).stdout == "True\n"


def test_settings_are_part_of_what_is_cached_and_damage_is_harmless(project):
    run(project, "--level=line")
    assert not latest(project, "line", "branch_coverage")
    run(project)
    assert len(latest(project, "line", "branch_coverage")) == 2
    for entry in (project.path / ".cache/nvrtc").iterdir():
        entry.write_bytes(entry.read_bytes()[:-9])
    assert shown(run(project))[0]["probed"] == BOTH
    assert shown(run(project, "--exclude=app.py"))[0]["probed"] == []


def test_a_librarys_kernel_stays_plain_and_is_compiled_once(project):
    compilers = use_other_release(project)
    line = "  int i = blockIdx.x * blockDim.x + threadIdx.x;"
    source = f"__global__ void own(int *x) {{\\n{line}\\n  x[i] = 0;\\n}}"
    project.write("venv/site-packages/library.py", f'from rtc import Program\nProgram("{source}").show()\n')
    shutil.move(project.path / "rtc.py", project.path / "venv/site-packages")
    project.write(
        "app.py", f'import sys\nsys.path.append("venv/site-packages")\nimport library\nLINE = "{line}"\n'
    )
    assert shown(run(project))[0]["probed"] == [] and compilers() == ["caller"]
    assert shown(run(project))[0]["probed"] == [] and not compilers()
    assert not lines(project) and not latest(project, "message", "problems")


@pytest.mark.parametrize(
    ("fault", "problem"),
    [
        ("refuse -Xcudafe", "cucov cannot add probes with NVRTC"),
        ("crash -Xptxas", "cucov cannot add probes with NVRTC"),
        ("crash -Xcudafe", "cucov failed while it added them"),
    ],
)
def test_a_failed_check_of_a_release_or_a_crash_leaves_it_plain_and_fails_gates(project, fault, problem):
    use_other_release(project)
    if "failed" in problem:
        run(project, "--level=line")
    project.env["FAULT"] = fault
    assert shown(run(project)) == shown(project.run(sys.executable, "app.py"))
    assert [problem in message for (message,) in latest(project, "message", "problems")] == [True]
    assert project.cucov("report", "--fail-under=0", status=None).returncode


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("crash -Xptxas=-v", "ptxas rejected its probes"),
        ("refuse --disable-warnings", "the compiler rejected"),
    ],
)
def test_after_a_later_failure_the_lines_are_unmeasured_with_the_cause(project, fault, cause):
    use_other_release(project)
    run(project, "--level=line")
    assert shown(run(project, env={"FAULT": fault}))[0]["probed"] == []
    assert lines(project) == marked(project, "app.py")
    assert all(cause in found for found in causes(project))


LOADER = r"""
#include <nvrtc.h>
#include <stdio.h>
static char source[1 << 16], code[1 << 22];
static void save(const char *path, size_t size) { fwrite(code, 1, size, fopen(path, "w")); }
int main(void) {
  nvrtcProgram program;
  size_t size;
  fread(source, 1, sizeof source, fopen("sums.cu", "r"));
  nvrtcCreateProgram(&program, source, "sums", 0, 0, 0);
  nvrtcCompileProgram(program, 1, (const char *[]){"-arch=sm_90"});
  nvrtcGetCUBINSize(program, &size), nvrtcGetCUBIN(program, code), save("nvrtc.cubin", size);
  nvrtcGetPTXSize(program, &size), nvrtcGetPTX(program, code), save("nvrtc.ptx", size - 1);
  return !puts("it would call cuModuleLoadDataEx");
}
"""


@pytest.mark.skipif("TEST_NVRTC" in os.environ, reason="it compares with the toolkit's own compilers")
def test_caps_are_those_of_cucov_nvcc_and_yield_to_a_limit_that_the_program_may_give(work):
    text = (work.repository / "bench/kernels/classic.cu").read_text()
    set_up(work).write(
        "sums.cu", text[text.index("__global__ void register_gemm") : text.index("__global__ void mandel")]
    )
    work.run("gcc", work.write("app.c", LOADER), *LINK, "-o", "app")
    work.cucov("nvcc", "-arch=sm_90", "-cubin", "sums.cu", "-o", "nvcc.cubin")

    def registers(cubin):
        return re.search(rb"(?s)\x04\x2f\x08\x00....(.)", (work.path / cubin).read_bytes())[1][0]

    def registers_from_ptx(*options):
        work.cucov("run", "--", "./app")
        assert "cucov_unit" in (work.path / "nvrtc.ptx").read_text()
        work.run("ptxas", "-arch=sm_90", *options, "nvrtc.ptx", "-o", "driver.cubin")
        return registers("driver.cubin")

    assert registers_from_ptx() == registers("nvrtc.cubin") == registers("nvcc.cubin") > 64
    work.write("loader.c", "int option = CU_JIT_MAX_REGISTERS;\n")
    assert registers_from_ptx("-maxrregcount=64") <= 64 < registers("nvrtc.cubin")


def test_threads_compile_at_once(project):
    project.write(
        "app.py",
        KERNEL
        + "from concurrent.futures import ThreadPoolExecutor\n"
        + "def build(n): return Program(SOURCE, '-Iinclude', f'-DN={n}', expressions=['clamp<int>'])\n"
        + "for program in ThreadPoolExecutor().map(build, range(3)): program.show()\n",
    )
    assert [facts["probed"] for facts in shown(run(project))] == [["PTX"]] * 3
