#!/usr/bin/env python3
"""Times kernels built plain, with cucov and with the alternatives, in one run on one GPU."""

import argparse
import math
import os
import re
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean

SOURCES = Path(__file__).resolve().parent / "kernels"
SETS = ("unseen", "tuning", "classic")
PROGRAMS = (*SETS, "cub", "large", "short")
CUCOV = ("cucov", "--include=*/cub/*", f"--root={SOURCES}", "--exclude=timing.h")
LEVELS = ("line", "branch", "condition", "mcdc")
BUILDS = {
    "plain": ("nvcc",),
    "bytes": (*CUCOV, str(SOURCES / "byte_stores" / "nvcc")),
    "debug": ("nvcc", "-G"),
    **{level: (*CUCOV, f"--level={level}", "nvcc") for level in LEVELS},
}
# Each is built with the profile of a run of its level, on other random numbers.
PROFILED = {f"{level}+p": level for level in LEVELS}
# How a function's name shows that it belongs to a workload, where the two differ.
KERNELS = {
    "cub_sort": "Onesweep",
    "cub_scan": "DeviceScanKernel",
    "cub_reduce": "DeviceReduceKernel",
    "graph_of_20": "chain",
    "increment_256K": "increment",
    "increment_4M": "increment",
}


@dataclass(frozen=True)
class Way:
    build: str
    collects: bool = False
    is_slow: bool = False
    tool: tuple[str, ...] = ()


WAYS = {
    "plain": Way("plain"),
    **{name: Way(name, collects=True) for name in (*LEVELS, *PROFILED)},
    "alone": Way("branch"),
    "bytes": Way("bytes"),
    "-G": Way("debug", is_slow=True),
    "ncu": Way("plain", is_slow=True, tool=("ncu", "--clock-control", "none", "--section", "SourceCounters")),
}


def build(folder: Path, program: str, name: str, arch: str, collector: Path) -> None:
    binary = folder / f"{program}-{name}"
    if binary.exists():
        return
    env = dict(os.environ)
    if name in PROFILED:
        env["CUCOV_PROFILE"] = f"{binary}.db"
        run(folder, program, WAYS[PROFILED[name]], collector, CUCOV_DB=f"{binary}.db", BENCH_SEED="1")
    command = [
        *BUILDS[PROFILED.get(name, name)],
        "-O3",
        "--extended-lambda",
        f"-arch={arch}",
        "-Xptxas=-v",
        str(SOURCES / f"{program}.cu"),
        "-o",
        str(binary),
    ]
    done = subprocess.run(command, env=env, capture_output=True, text=True, check=False)
    if done.returncode or "cucov:" in done.stderr:
        binary.unlink(missing_ok=True)
        sys.exit(f"{binary.name} did not build cleanly:\n{done.stderr}")
    binary.with_suffix(".log").write_text(done.stderr)


def run(
    folder: Path, program: str, way: Way, collector: Path, **variables: str
) -> dict[str, tuple[float, float]]:
    """Each workload's time and checksum."""
    with tempfile.TemporaryDirectory() as scratch:
        env = os.environ | variables | ({"BENCH_ONCE": "1"} if way.is_slow else {})
        if way.collects:
            env["CUDA_INJECTION64_PATH"] = str(collector)
        command = [*way.tool, str(folder / f"{program}-{way.build}")]
        done = subprocess.run(command, cwd=scratch, env=env, capture_output=True, text=True, check=False)
    if done.returncode or done.stderr:
        print(
            f"{program}-{way.build}: status {done.returncode}: {(done.stderr or done.stdout)[-500:]}",
            file=sys.stderr,
        )
    found = re.findall(r"^result (\S+) (\S+) (\S+)", done.stdout, re.MULTILINE)
    return {name: (float(time), float(checksum)) for name, time, checksum in found}


def resources(log: Path, workload: str) -> str:
    """Registers, and after a plus sign the bytes spilled."""
    pattern = r"entry function '(\S+)'.*?(\d+) bytes spill stores.*?Used (\d+) registers"
    for name, spilled, registers in re.findall(pattern, log.read_text(), re.DOTALL):
        if KERNELS.get(workload, workload) in name:
            return f"{registers}+{spilled}" if int(spilled) else str(registers)
    return ""


def print_row(*cells: str) -> None:
    print(f"{cells[0]:<16}" + "".join(f"{cell:>10}" for cell in cells[1:]), flush=True)


def report(folder: Path, program: str, ways: list[str], collector: Path) -> None:
    results = {name: run(folder, program, WAYS[name], collector) for name in ways}
    ratios: dict[str, list[float]] = {name: [] for name in ways[1:]}
    for workload, (time, checksum) in results["plain"].items():
        for name in ways[1:]:
            other_time, other_checksum = results[name].get(workload, (math.nan, checksum))
            ratios[name].append(other_time / time)
            if not WAYS[name].is_slow and not math.isclose(checksum, other_checksum, rel_tol=1e-4):
                sys.exit(f"{workload} gives {other_checksum} as {name}, and {checksum} plain")
        used = [resources(folder / f"{program}-{name}.log", workload) for name in ("plain", "branch")]
        print_row(workload, f"{time:.2f}", *(f"{each[-1]:.3f}" for each in ratios.values()), *used)
    if program in SETS:
        print_row(f"{program}: mean", "", *(f"{geometric_mean(each):.3f}" for each in ratios.values()))
        print_row(f"{program}: worst", "", *(f"{max(each):.3f}" for each in ratios.values()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prefix", type=Path, help="where cucov is installed or built")
    parser.add_argument("--folder", type=Path, help="keep the programs here, and use those already there")
    parser.add_argument("--arch", default="native")
    parser.add_argument(
        "--build-only", action="store_true", help="all but the profiled builds, which need a GPU"
    )
    parser.add_argument("--programs", default=",".join(PROGRAMS))
    parser.add_argument(
        "--ways", default=",".join(WAYS), help="`+p` is with a profile; `alone` is `branch` with no collector"
    )
    options = parser.parse_args()
    prefix = options.prefix.resolve()
    os.environ["PATH"] = f"{prefix / 'bin'}:{os.environ['PATH']}"
    collector = prefix / "lib" / "libcucov.so"
    programs = options.programs.split(",")
    ways = list(dict.fromkeys(["plain", *options.ways.split(",")]))
    if "ncu" in ways and not shutil.which("ncu"):
        ways.remove("ncu")
    with tempfile.TemporaryDirectory() as scratch:
        folder = (options.folder or Path(scratch)).resolve()
        folder.mkdir(parents=True, exist_ok=True)
        builds = {"branch"} | {WAYS[name].build for name in ways}
        unprofiled = {PROFILED.get(name, name) for name in builds}
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            for names in [unprofiled] if options.build_only else [unprofiled, builds - unprofiled]:
                tasks = [(folder, each, name, options.arch, collector) for each in programs for name in names]
                list(pool.map(lambda task: build(*task), tasks))
        if options.build_only:
            return
        subprocess.run(["nvidia-smi", "--query-gpu=name,driver_version", "--format=csv,noheader"], check=True)
        print("Time over plain; registers (+ bytes spilled) of the plain and the branch build.")
        print_row("", "plain, us", *ways[1:], "plain", "branch")
        for program in programs:
            report(folder, program, ways, collector)


if __name__ == "__main__":
    main()
