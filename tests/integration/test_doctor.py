"""cucov doctor, against a driver and a toolkit that the test makes up."""

import re
import shutil

import pytest

DRIVER = """
#include <string.h>
int cuDriverGetVersion(int *version) { *version = VERSION; return 0; }
int cuInit(unsigned flags) { return ARCH ? 0 : 100; }
int cuDeviceGetCount(int *count) { *count = 1; return 0; }
int cuDeviceGet(int *device, int ordinal) { *device = ordinal; return 0; }
int cuDeviceGetName(char *name, int size, int device) { strcpy(name, "Made-up GPU"); return 0; }
int cuDeviceGetAttribute(int *value, int which, int device) { *value = which == 75 ? ARCH / 10 : ARCH % 10; return 0; }
"""
KERNEL = "__global__ void k(int *x) { *x = 1; }\nint f() { return 1; }\n"


def machine(work, version=99000, arch=90):
    work.write("fake/driver.c", DRIVER)
    flags = [f"-DVERSION={version}", f"-DARCH={arch}"]
    work.run("gcc", "-shared", "-fPIC", *flags, "fake/driver.c", "-o", "fake/libcuda.so.1")
    return {"LD_LIBRARY_PATH": work.path / "fake"}


def verdicts(done, subject):
    return re.findall(rf"^(\w+) +{subject} +(.*)$", done.stdout, re.MULTILINE)


def test_sound_machine_passes(work):
    done = work.cucov("doctor", env=machine(work))
    assert re.findall(r"^(\w+) +(\w+)", done.stdout, re.MULTILINE) == [
        ("ok", subject) for subject in ["toolkit", "driver", "GPU", "CUPTI", "collector", "NVRTC"]
    ]
    assert verdicts(done, "GPU") == [("ok", "0: Made-up GPU, sm_90")]


def test_no_gpu_and_no_toolkit_are_only_notes(work):
    done = work.cucov("doctor", env=machine(work, arch=0) | {"PATH": work.path})
    assert re.search("^note +toolkit .*developer.nvidia.com", done.stdout, re.MULTILINE)
    assert re.search("^note +GPU .*only host code", done.stdout, re.MULTILINE)


@pytest.mark.parametrize(
    ("fake", "env", "advice"),
    [
        ({"version": 11040}, {}, "driver +for CUDA 11.4, .* update it"),
        ({"arch": 61}, {}, "GPU .*sm_61; use one of sm_75"),
        ({}, {"CUCOV_CUPTI": "/nowhere/libcupti.so"}, "CUPTI .*CUCOV_CUPTI"),
        ({}, {"CUDA_INJECTION64_PATH": "/nowhere/libcucov.so"}, "collector .*missing; set it to"),
    ],
)
def test_fault_says_what_to_change(work, fake, env, advice):
    done = work.cucov("doctor", env=machine(work, **fake) | env, status=2)
    assert re.search(f"^FIX +{advice}", done.stdout, re.MULTILINE), done.stdout


def test_command_moved_without_its_collector(work):
    shutil.copy(work.prefix / "bin" / "cucov", work.write("bin/cucov", ""))
    [(verdict, text)] = verdicts(work.run("bin/cucov", "doctor", status=2), "collector")
    assert verdict == "FIX" and "lib/libcucov.so is missing" in text


def test_units_are_listed_with_their_architectures(work):
    for name in ["a.cu", "b.cu", "plain.cu"]:
        work.write(name, KERNEL)
    targets = ["-gencode=arch=compute_100,code=sm_100", "-gencode=arch=compute_80,code=compute_80"]
    work.cucov("nvcc", "-c", *targets, "a.cu", env={"CUCOV_ROOT": work.path})
    work.cucov("--level=line", "nvcc", "-c", "-arch=sm_90", "b.cu", env={"CUCOV_ROOT": work.path})
    work.run("nvcc", "-c", "plain.cu")
    work.run("ar", "rc", "all.a", "b.o", "plain.o", "a.o")
    done = work.cucov("doctor", "all.a", env=machine(work))
    assert [re.sub(r"\d+ probes? at level ", "", text) for _, text in verdicts(done, "unit")] == [
        "a.cu, host: branch",
        "a.cu, sm_80: branch",
        "a.cu, sm_100: branch",
        "b.cu, host: line",
        "b.cu, sm_90: line",
    ]
    done = work.cucov("doctor", "all.a", env=machine(work, arch=86), status=2)
    assert [text for verdict, text in verdicts(done, "unit") if verdict == "FIX"] == [
        "b.cu cannot run on a GPU here; build it with -arch=sm_86"
    ]


@pytest.mark.parametrize("flags", ["-ptx", "-cubin", "-fatbin", "-fatbin -arch=compute_80 --no-compress"])
def test_a_module_with_no_host_object_is_read_by_doctor_and_add(work, flags):
    work.write("a.cu", KERNEL)
    module = "out/a." + flags.split()[0][1:]
    work.write(module, "")
    work.cucov("--root=.", "nvcc", *flags.split(), "a.cu", "-o", module)
    [(verdict, text)] = verdicts(work.cucov("doctor", module, env=machine(work)), "unit")
    assert verdict == "ok" and text.startswith("a.cu, sm_")
    work.write("out/cut.ptx", ".b8 notes[99] = {127,67,85,67,79,86,78,10,99")
    work.cucov("add", "out")
    assert work.sql("select path, line, side, state from line_coverage") == [("a.cu", 1, "device", "missed")]


def test_probes_by_hand_count_and_a_plain_program_does_not(work):
    work.write("a.c", "#include <cucov.h>\nint main(void) { CUCOV_HIT(1); }\n")
    work.run("gcc", f"-I{work.prefix / 'include'}", "-s", "a.c", "-o", "hand")
    work.run("gcc", f"-I{work.prefix / 'include'}", "-DCUCOV_DISABLE", "a.c", "-o", "plain")
    assert "1 file of hand can set probes" in work.cucov("doctor", "hand").stdout
    assert 'plain has no probes; build it with "cucov nvcc"' in work.cucov("doctor", "plain", status=2).stdout


@pytest.mark.parametrize(("path", "message"), [("absent", "cannot read absent"), (".", "is no program")])
def test_unreadable_binary_is_an_error(work, path, message):
    assert message in work.cucov("doctor", path, status=2).stderr


@pytest.mark.gpu
def test_real_gpu_passes(work):
    done = work.cucov("doctor")
    assert {line.split()[0] for line in done.stdout.splitlines()} == {"ok"}, done.stdout
