#!/usr/bin/env python3
"""What the collector adds to a launch, to a process's start and exit, and to its memory. It needs a GPU."""

import argparse
import os
import shutil
import statistics
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

SOURCES = Path(__file__).resolve().parent / "collector"


def build(prefix: Path, folder: Path) -> None:
    nvcc = ["nvcc", "-O3", "-std=c++17", "-arch=native", str(SOURCES / "launches.cu")]
    toolkit = Path(shutil.which("nvcc") or "nvcc").resolve().parent.parent
    homes = [toolkit, toolkit / "extras" / "CUPTI"]
    cupti = [f"-I{home}/include" for home in homes]
    cupti += [
        f"-{flag}{home}/{lib}" for home in homes for lib in ["lib64", "lib"] for flag in ["L", "Wl,-rpath,"]
    ]
    commands = {
        "plain": nvcc,
        "hand": [*nvcc, "-DHAND", "-include", str(prefix / "include" / "cucov.h")],
        "wrapped": [str(prefix / "bin" / "cucov"), *nvcc],
        "subscriber.so": ["cc", "-shared", "-fPIC", str(SOURCES / "subscriber.c"), *cupti, "-lcupti"],
    }
    with ThreadPoolExecutor() as pool:
        list(
            pool.map(
                lambda name: subprocess.run([*commands[name], "-o", name], cwd=folder, check=True), commands
            )
        )


def run(folder: Path, command: list[str], **variables: str) -> tuple[str, float]:
    """The output, and the time in milliseconds. The database starts empty."""
    (folder / "cucov.db").unlink(missing_ok=True)
    start = time.perf_counter()
    done = subprocess.run(
        command, cwd=folder, env=os.environ | variables, stdout=subprocess.PIPE, text=True, check=True
    )
    return done.stdout, (time.perf_counter() - start) * 1000


def compare_launches(folder: Path, collector: str) -> None:
    on = {"CUDA_INJECTION64_PATH": collector}
    ways = {
        "no probes": ("plain", {}),
        "cucov nvcc, no collector": ("wrapped", {}),
        "cucov nvcc, collected": ("wrapped", on),
        "CUCOV_HIT, collected": ("hand", on),
        "own array": ("plain", on | {"CUCOV_ARRAY": "own_array"}),
        "own managed array": ("plain", on | {"CUCOV_ARRAY": "managed_array"}),
        "isolated array": ("plain", on | {"CUCOV_ARRAY": "own_array:isolate"}),
        "isolated managed": ("plain", on | {"CUCOV_ARRAY": "managed_array:isolate"}),
    }
    for number, (way, (program, variables)) in enumerate(ways.items()):
        rows = [line.split(": ") for line in run(folder, [f"./{program}"], **variables)[0].splitlines()]
        if number == 0:
            print(f"{'microseconds a launch':26}" + "".join(f"{name:>22}" for name, _ in rows))
        print(f"{way:26}" + "".join(f"{value:>22}" for _, value in rows), flush=True)


def compare_processes(folder: Path, collector: str, rounds: int) -> None:
    libraries = {"only a subscriber": str(folder / "subscriber.so"), "the collector": collector}
    times: dict[str, list[float]] = {name: [] for name in libraries}
    for _ in range(rounds):
        for name, library in libraries.items():
            times[name].append(run(folder, ["./wrapped", "once"], CUDA_INJECTION64_PATH=library)[1])
    print(f"\nmilliseconds for a process with one launch, {rounds} rounds")
    for name, each in times.items():
        print(f"{name:26}median {statistics.median(each):6.0f}   least {min(each):6.0f}")


def peak_mib(folder: Path, **variables: str) -> float:
    with subprocess.Popen(["./wrapped", "many"], cwd=folder, env=os.environ | variables) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"the launches ended with status {status}")
    return usage.ru_maxrss / 1024


def compare_memory(folder: Path, collector: str) -> None:
    added = [peak_mib(folder, CUDA_INJECTION64_PATH=collector) - peak_mib(folder) for _ in range(3)]
    print("\nMiB added to the peak by 300,000 launches:", *(f"{each:.0f}" for each in added))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prefix", type=Path, help="an installed tree, or a build folder")
    parser.add_argument("--rounds", type=int, default=9, help="how often to time a whole process")
    arguments = parser.parse_args()
    prefix = arguments.prefix.resolve()
    collector = str(prefix / "lib" / "libcucov.so")
    with tempfile.TemporaryDirectory() as name:
        build(prefix, Path(name))
        compare_launches(Path(name), collector)
        compare_processes(Path(name), collector, arguments.rounds)
        compare_memory(Path(name), collector)


if __name__ == "__main__":
    main()
