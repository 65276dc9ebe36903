#!/usr/bin/env python3
"""Times CuPy's compiles with and without cucov, and its kernels against those of `cucov nvcc`. It needs a GPU."""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
SMALL = """extern "C" __global__ void work(float *x, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) x[i] = x[i] > 0 ? 1 : 2;
}
"""
HEADERS = """#include <cooperative_groups.h>
#include <cuda_fp16.h>
extern "C" __global__ void work(half *x, int n) {
  auto block = cooperative_groups::this_thread_block();
  for (int i = block.thread_rank(); i < n; i += block.size())
    if (x[i] > half(1)) x[i] = hsin(x[i]);
}
"""

# Each round has an option of its own, so that only a second run finds it in a cache.
COMPILES = """
import json, time
import cupy
numbers = cupy.ones(8, "f")
def seconds(name, round):
    start = time.perf_counter()
    if name == "library":
        getattr(cupy, "sin cos tan exp log sinh cosh tanh sqrt".split()[round])(numbers)
    else:
        cupy.RawModule(code=open(name + ".cu").read(), options=("-std=c++17", f"-DROUND={round}")).compile()
    return time.perf_counter() - start
rounds = {"small": 9, "headers": 3, "classic": 3, "large": 3, "library": 9}
print(json.dumps({name: [seconds(name, round) for round in range(rounds[name])] for name in rounds}))
"""
KERNELS = """
import json, sys
import cupy
from numpy import float32, int32
def load(name):
    return cupy.RawModule(path=name + ".cubin") if sys.argv[1:] else cupy.RawModule(code=open(name + ".cu").read())
classic, large, n = load("classic"), load("large"), 1 << 24
x, y = (cupy.arange(n) % 97 / 97).astype("f"), cupy.zeros(n, "f")
times = {}
for module, name, grid, block, arguments in [
    (classic, "saxpy", (n // 256,), (256,), (int32(n), float32(2), x, y)),
    (classic, "tiled_gemm", (32, 32), (32, 32), (int32(1024), x, x, y)),
    (classic, "register_gemm", (16, 16), (256,), (int32(2048), x, x, y)),
    (classic, "mandelbrot", (128, 128), (16, 16), (int32(2048), int32(256), y)),
    (large, "attention", (8, 64), (128,), (int32(1024), x, x, x, y)),
    (large, "thousand_probes", (n // 1024,), (256,), (x, y)),
]:
    kernel, events = module.get_function(name), [cupy.cuda.Event() for _ in range(8)]
    for event in events:
        for _ in range(10):
            kernel(grid, block, arguments)
        event.record()
    events[-1].synchronize()
    times[name] = [cupy.cuda.get_elapsed_time(*pair) / 10 for pair in zip(events, events[1:])]
print(json.dumps(times))
"""


def device_code(name: str) -> str:
    text = (HERE / "kernels" / f"{name}.cu").read_text().partition("int main(")[0]
    return text.replace('#include "timing.h"', "").replace("\n__global__", '\nextern "C" __global__')


def medians(folder: Path, *command: object, **variables: str) -> dict[str, float]:
    caches = {"CUPY_CACHE_DIR": str(folder / ".cupy"), "CUCOV_JIT_CACHE": str(folder / ".cucov")}
    environment = os.environ | caches | {"CUDA_CACHE_DISABLE": "1"} | variables
    output = subprocess.check_output([str(word) for word in command], cwd=folder, env=environment)
    return {name: statistics.median(times) for name, times in json.loads(output).items()}


def show(title: str, plain: dict[str, float], unit: float, columns: dict[str, dict[str, float]]) -> None:
    print(f"{title:<18}{'plain, ms':>10}" + "".join(f"{column:>14}" for column in columns))
    for name, time in plain.items():
        ratios = "".join(f"{column[name] / time:>14.2f}" for column in columns.values())
        print(f"{name:<18}{time * unit:>10.3f}{ratios}", flush=True)


def time_compiles(folder: Path, cucov: Path) -> None:
    command = [sys.executable, "compiles.py"]
    plain = medians(folder, *command)
    runs = {title: medians(folder, cucov, "run", "--", *command) for title in ("first run", "second run")}
    show("compile and load", plain, 1000, runs)


def time_kernels(folder: Path, cucov: Path) -> None:
    command = [sys.executable, "kernels.py"]
    for name in "classic", "large":
        subprocess.run([cucov, "nvcc", "-arch=native", "-cubin", f"{name}.cu"], cwd=folder, check=True)
    columns = {
        "cucov nvcc": medians(folder, cucov, "run", "--", *command, "cubins"),
        "NVRTC": medians(folder, cucov, "run", "--", *command),
        "NVRTC's PTX": medians(folder, cucov, "run", "--", *command, CUPY_COMPILE_WITH_PTX="1"),
    }
    show("kernel", medians(folder, *command), 1, columns)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prefix", type=Path, help="where cucov is installed or built")
    parser.add_argument("--only", choices=["compiles", "kernels"])
    parser.add_argument("--folder", type=Path, help="keeps its files and caches there")
    options = parser.parse_args()
    cucov = options.prefix.resolve() / "bin" / "cucov"
    with tempfile.TemporaryDirectory() as temporary:
        folder = (options.folder or Path(temporary)).resolve()
        folder.mkdir(exist_ok=True)
        sources = {"small": SMALL, "headers": HEADERS} | {
            name: device_code(name) for name in ("classic", "large")
        }
        for name, text in sources.items():
            (folder / f"{name}.cu").write_text(text)
        (folder / "compiles.py").write_text(COMPILES)
        (folder / "kernels.py").write_text(KERNELS)
        if options.only != "kernels":
            time_compiles(folder, cucov)
        if options.only != "compiles":
            time_kernels(folder, cucov)


if __name__ == "__main__":
    main()
