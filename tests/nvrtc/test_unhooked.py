"""What is said of an NVRTC that the hook cannot reach, with the fake driver; and what doctor finds."""

import re

import pytest
from fake_tools import PLAY, needs_fake, with_fake
from nvrtc_tools import NVRTC, build_other_release, latest

FROM_HEAP = ["init", "context 0", "load_data plain.cubin", "launch"]


@pytest.fixture
def machine(work):
    work.run("nvcc", "-arch=sm_90", "-cubin", work.write("plain.cu", "__global__ void kernel() {}\n"))
    work.write("static.c", 'const char message[] = "nvrtc: error: unrecognized option";\n')
    work.run("gcc", "-shared", "-fPIC", "static.c", "-o", "static.so")
    work.env["CUCOV_JIT_CACHE"] = str(work.path / ".cache")
    return with_fake(work)


def kinds(work):
    return [kind for (kind,) in latest(work, "kind", "problems")]


@needs_fake
def test_injection_alone_says_how_to_cover_run_time_kernels(machine):
    machine.collect(PLAY, *FROM_HEAP, env={"LD_PRELOAD": NVRTC})
    assert re.search('run time.* without probes.*"cucov run --', latest(machine, "message", "problems")[0][0])
    machine.collect(PLAY, *FROM_HEAP, env={"CUCOV_RUN": "no NVRTC"})
    assert not kinds(machine)
    machine.collect(PLAY, *FROM_HEAP[:3], env={"CUCOV_RUN": "no launch", "LD_PRELOAD": NVRTC})
    assert not kinds(machine)
    for flags in [], ["--no-jit"]:
        machine.cucov("run", *flags, "--", "env", f"LD_PRELOAD={NVRTC}", PLAY, *FROM_HEAP)
        assert not kinds(machine)


@needs_fake
def test_a_static_nvrtc_is_a_problem_that_fails_gates(machine):
    machine.cucov("run", "--", "env", "LD_PRELOAD=./static.so", PLAY, *FROM_HEAP)
    assert kinds(machine) == ["static-nvrtc"]
    assert "linked statically" in machine.cucov("report", "--fail-under=0", status=None).stderr


def test_doctor_tries_the_nvrtc_that_it_finds(work):
    build_other_release(work)
    assert re.search(
        r"^ok +NVRTC +1\d\.\d+, .*libnvrtc.so.14", work.cucov("doctor", status=None).stdout, re.MULTILINE
    )
    broken = work.cucov("doctor", status=2, env={"FAULT": "refuse -Xcudafe"})
    assert re.search("^FIX +NVRTC .*cannot add probes", broken.stdout, re.MULTILINE)
