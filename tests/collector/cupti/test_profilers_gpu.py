"""Profilers inside the program, on the GPU. Each must print the same with the collector as without."""

import importlib.util
import re
import shutil
import sys
from pathlib import Path

import pytest
from collector_tools import HERE, build_once, column, covered, problems, vectors
from gpu_tools import builder, each

pytestmark = pytest.mark.gpu

TOOLKIT = Path(shutil.which("nvcc") or "nvcc").resolve().parent.parent
CUPTI = " ".join(
    f"-I{home}/include -L{home}/lib64 -Xlinker -rpath={home}/lib64"
    for home in [TOOLKIT, TOOLKIT / "extras/CUPTI"]
)
BUILDS = {
    "own_tool": f"own_tool.cu -lcuda -lcupti {CUPTI}",
    "plugin.so": "plugin.cu -shared -Xcompiler -fPIC",
}


@pytest.fixture(scope="session")
def built(tmp_path_factory):
    return build_once(tmp_path_factory, "profilers_gpu", builder(BUILDS))


@pytest.fixture(params=["cucov run", "injected"])
def compare(request, work):
    def compare(*command, env=None):
        options = {"env": env, "timeout": 90}
        plain = work.run(*command, **options).stdout
        if request.param == "injected":
            done = work.collect(*command, **options)
        else:
            done = work.cucov("run", "--", *command, **options)
        work.cucov("runs")
        print(done.stderr, work.sql("select kind, message from problems"))
        assert done.stdout.splitlines() == plain.splitlines()
        return done

    return compare


@pytest.mark.parametrize(
    ("steps", "told"),
    [
        ("record work stop work", "kernel _Z3hiti: 3"),
        ("start record work stop work", "kernel _Z3hiti: 3"),
        ("subscribe work unsubscribe work", "call cuGraphLaunch: 2"),
        ("start subscribe work unsubscribe work", "call cuGraphLaunch: 2"),
        ("work serial record work stop work", "kernel _Z3hiti: 3"),
        ("work clock record work stop work", "kernel _Z3hiti: 3"),
        ("clock record work stop finalize work record work stop", "kernel _Z3hiti: 6"),
    ],
)
def test_a_program_that_calls_cupti_itself(work, built, compare, steps, told):
    done = compare(built / "own_tool", "steps", *steps.split())
    assert told in done.stdout
    assert (vectors(work), problems(work)) == (each(*range(1, 1 + 3 * steps.count("work"))), set())
    durations = column(work, "duration_ns")
    ticks = int(re.search(r"ticks (\d+)", done.stderr + "ticks 0")[1])
    nanoseconds = ticks / (7 if "clock" in steps else 1)
    assert all(durations) and (
        not ticks or any(nanoseconds == pytest.approx(each, 0.01) for each in durations)
    )


@pytest.mark.skipif(not importlib.util.find_spec("torch"), reason="needs PyTorch")
@pytest.mark.parametrize(
    ("words", "env"),
    [
        ("", {}),
        ("", {"TEARDOWN_CUPTI": 1}),
        pytest.param(
            "proton",
            {},
            marks=pytest.mark.skipif(not importlib.util.find_spec("triton"), reason="needs Triton"),
        ),
    ],
)
def test_the_profilers_of_pytorch_and_triton(work, built, compare, words, env):
    for number in range(3):
        shutil.copy(built / "plugin.so", work.path / f"plugin{number}.so")
    assert "3000" in compare(sys.executable, HERE / "torch" / "profiled.py", *words.split(), env=env).stdout
    assert (vectors(work), problems(work)) == (each(1, 2, 11, 3, 4, 21, 12, *[22] * 3000, 23), set())
    assert all(column(work, "duration_ns"))


@pytest.mark.skipif(not importlib.util.find_spec("torch"), reason="needs PyTorch")
@pytest.mark.parametrize("compare", ["cucov run"], indirect=True)
def test_pytorchs_profiler_may_be_the_first_to_use_cuda(work, built, compare):
    for number in range(3):
        shutil.copy(built / "plugin.so", work.path / f"plugin{number}.so")
    assert "3000" in compare(sys.executable, HERE / "torch" / "profiled.py", "profiler_first").stdout
    assert (len(vectors(work)), problems(work)) == (3008, set())


@pytest.mark.skipif(not importlib.util.find_spec("torch"), reason="needs PyTorch")
def test_pytorch_may_be_imported_after_cuda_has_started(compare):
    start = "import ctypes; assert ctypes.CDLL('libcuda.so.1').cuInit(0) == 0"
    use = "import torch; print(torch.ones(3, device='cuda').sum().item())"
    assert compare(sys.executable, "-c", f"{start}; {use}").stdout == "3.0\n"


def test_records_of_whole_graphs_take_the_place_of_their_launches(work, built, compare):
    steps = ["graphs", "record", "work", "stop", "replay"]
    assert "record of kind 51: 1" in compare(built / "own_tool", "steps", *steps).stdout
    assert (vectors(work), covered(work), problems(work)) == (each(1, 2, 3), [1, 2, 3], {"unattributed"})
