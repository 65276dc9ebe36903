"""Compiled kernels, in programs built by the wrapper."""

import shutil
from pathlib import Path

import pytest
from report_tools import as_json

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not shutil.which("nvcc"), reason="needs nvcc")]

SMALL, LARGE, UNUSED = (
    f"void gemm<{kind}, {size}>({kind}*, int)" for kind, size in [("float", 4), ("int", 8), ("double", 8)]
)
KERNELS = {
    (SMALL, "gemm.cuh", 8): ("covered", 1),
    (LARGE, "gemm.cuh", 8): ("covered", 3),
    (UNUSED, "gemm.cuh", 8): ("missed", 0),
    ("fill(int*)", "gemm.cuh", 16): ("covered", 2),
    ("twin(int*)", "kernels.cu", 8): ("missed", 0),
    ("(anonymous namespace)::in_graph(int*)", "kernels.cu", 10): ("covered", 2),
    ("never", "kernels.cu", 12): ("missed", 0),
    ("empty()", "kernels.cu", 13): ("covered", 1),
    ("faults(int*)", "kernels.cu", 14): ("unmeasured", 1),
    ("twin(int*)", "other.cu", 3): ("covered", 1),
    ("unloaded(int*)", "unloaded.cu", 1): ("missed", 0),
}
FROM_THE_DEVICE = {
    ("child(int*)", "kernels.cu", 16): ("covered", 0),
    ("parent(int*)", "kernels.cu", 17): ("covered", 1),
}


def build(work, *arguments):
    shutil.copytree(Path(__file__).parent / "programs", work.path, dirs_exist_ok=True)
    work.cucov("--root=.", "--exclude=vendor.cuh", "nvcc", "--extended-lambda", *arguments)


def kernels(work):
    rows = work.sql("SELECT kernel, path, line, state, launches FROM kernel_coverage")
    assert len(rows) == len({row[:3] for row in rows})
    return {row[:3]: row[3:] for row in rows}


def test_the_notes_say_where_each_kernel_is_defined(work):
    build(work, "-arch=sm_90", "-rdc=true", "-ptx", "kernels.cu")
    work.cucov("add", "kernels.ptx")
    elsewhere = {"other.cu", "unloaded.cu"}
    assert set(kernels(work)) == {key for key in KERNELS | FROM_THE_DEVICE if key[1] not in elsewhere}


def test_an_empty_kernel_is_listed_also_where_it_is_all_of_its_file(work):
    work.write("alone.cu", "__global__ void alone() {}\n")
    work.write("main.cu", "__global__ void beside() {}\nint main() {\n  return 0;\n}\n")
    work.cucov("--root=.", "nvcc", "alone.cu", "main.cu", "-o", "app")
    work.cucov("run", "--", "./app")
    assert kernels(work) == {
        ("alone()", "alone.cu", 1): ("unmeasured", 0),
        ("beside()", "main.cu", 1): ("unmeasured", 0),
    }
    work.cucov("report", "--fail-under", "100")
    assert "alone.cu" not in work.cucov("report", "--format", "lcov").stdout


@pytest.mark.gpu
@pytest.mark.parametrize(
    "flags",
    ["-arch=native", "-arch=native -rdc=true", "-arch=native -G", "-arch=compute_75 -code=sm_75,compute_75"],
)
def test_each_kernel_has_its_state_and_launches(work, flags):
    build(work, *flags.split(), "kernels.cu", "other.cu", "unloaded.cu", "-o", "app")
    for test in ["small", "large", "fault"]:
        work.cucov("run", "--run", "all", "--", "./app", test)
    assert kernels(work) == KERNELS | (FROM_THE_DEVICE if "rdc" in flags else {})
    gemm = as_json(work, "report")["templates"][0]
    assert {kernel["name"]: kernel["missed_lines"] for kernel in gemm["kernels"]} == {
        SMALL: [
            {"path": "gemm.cuh", "lines": [5, 10, 12] if "-G" in flags else [5, 10]}
        ],  # which keeps dead code
        LARGE: [],
        UNUSED: [],
    }
    work.cucov("run", "--run", "fewer", "--", "./app", "large")
    assert f"kernel {SMALL} on the device, was covered by" in work.cucov("diff", status=1).stdout
