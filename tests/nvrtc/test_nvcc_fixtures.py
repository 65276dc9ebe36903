"""The fixtures of `cucov nvcc` give the same device coverage when NVRTC compiles them."""

import re
import sys

import pytest
from expectations import FIXTURES, load_fixtures, measured
from nvrtc_tools import LIBRARIES, TOOLKIT, set_up

# The others have exceptions, statement expressions, extended lambdas or the host's library.
NAMES = ["control_flow", "cpp14", "device_launch", "inline_exit", "macro_arguments", "overloads", "warps"]
ALL = [fixture for fixture in load_fixtures() if fixture.name in NAMES]
HARNESS = """
#define BOTH __host__ __device__
template <int (*function)(int)> __global__ void call_kernel(int input, int *out) { *out = function(input); }
"""
STANDARD_HEADERS = {
    "cassert": "",
    "algorithm": "namespace std { template <class T> constexpr T min(T a, T b) { return b < a ? b : a; } }",
}
DRIVER = """
import sys
from rtc import Gpu, Program
gpu = Gpu() if sys.argv[1] == "gpu" else None
options = [option.replace("native", gpu.arch if gpu else "sm_90") for option in {options}]
programs = [
    Program(open(name).read(), *options, expressions=[launch[0] for launch in {launches} if not i])
    for i, name in enumerate({sources})
]
assert not any(program.status for program in programs), programs[0].get("ProgramLog").decode()
module = gpu and gpu.load(*programs, libraries={libraries})
for kernel, threads, number, expected in {launches} if gpu else []:
    assert gpu.sum_after(module, programs[0].lowered(kernel), threads, number) == expected
"""


def launches_in(main):
    for function, arguments in re.findall(r"on_(?:both|device)<(.*)>\((.*)\);", main):
        yield f"call_kernel<{function}>", 1, *eval(arguments)
    for kernel, arguments in re.findall(r"launch\((.*?), (.*)\);", main):
        yield kernel, *eval(arguments)


def run_through_nvrtc(work, fixture, machine, *options, flags=()):
    """NVRTC takes no host code. So main goes, and other host functions become device functions that never run."""
    set_up(work)
    for source in [*fixture.sources, FIXTURES / "overloads_library.h"]:
        work.write(source.name, source.read_bytes().partition(b"int main()")[0])
    work.write("harness.h", HARNESS)
    for name, text in STANDARD_HEADERS.items():
        work.write(f"std.h/{name}", text)
    main = fixture.sources[0].read_text(errors="replace").partition("int main()")[2]
    options = [*options, *(flag for flag in fixture.flags if flag.startswith(("-std", "-rdc")))]
    options += ["-default-device", "-I.", "-Istd.h", f"-I{TOOLKIT}/include", f"-I{TOOLKIT}/include/cccl"]
    sources = [source.name for source in fixture.sources]
    libraries = [str(LIBRARIES / "libcudadevrt.a")] if "-rdc=true" in options else []
    launches = list(launches_in(main))
    work.write(
        "drive.py", DRIVER.format(options=options, sources=sources, launches=launches, libraries=libraries)
    )
    settings = [f"--level={fixture.level}", "--exclude=*.h", *flags]
    work.cucov("run", *settings, "--", sys.executable, "drive.py", machine)
    expected = {key: states for key, states in fixture.expected.items() if key[1] == "device"}
    on_host = {key[2:] for key in fixture.expected} - {key[2:] for key in expected}
    found = {
        key: states for key, states in measured(work).items() if key[2:] not in on_host or "covered" in states
    }
    return found, expected


@pytest.mark.parametrize("fixture", ALL, ids=lambda fixture: fixture.name)
def test_the_same_code_counts(work, fixture):
    found, expected = run_through_nvrtc(work, fixture, "none", "-arch=native")
    assert {key: len(found[key]) for key in found} == {key: len(expected[key]) for key in expected}


@pytest.mark.gpu
@pytest.mark.parametrize("fixture", ALL, ids=lambda fixture: fixture.name)
@pytest.mark.parametrize(
    ("options", "flags"),
    [(["-arch=native"], []), (["-arch=native", "-G"], []), (["-arch=compute_75"], ["--eager"])],
    ids=["optimised", "debug", "eager-from-ptx"],
)
def test_the_coverage_is_the_same(work, fixture, options, flags):
    found, expected = run_through_nvrtc(work, fixture, "gpu", *options, flags=flags)
    assert found == expected
