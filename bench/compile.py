#!/usr/bin/env python3
"""Times nvcc with and without cucov, by default on a Thrust program and on plain kernels. It needs no GPU."""

import argparse
import resource
import subprocess
import tempfile
import time
from pathlib import Path

HERE = Path(__file__).resolve().parent


def measure(command: list[str]) -> tuple[float, float]:
    """Seconds on the clock, and of processor time."""
    before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    subprocess.run(command, check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.perf_counter() - start, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prefix", type=Path, help="where cucov is installed or built")
    parser.add_argument(
        "sources", nargs="*", default=[HERE / "compile" / "thrust.cu", HERE / "kernels" / "classic.cu"]
    )
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    print(f"{'':<14}{'plain, s':>10}{'clock':>8}{'CPU':>8}")
    for source in map(Path, options.sources):
        with tempfile.TemporaryDirectory() as folder:
            nvcc = ["nvcc", "-O3", "-arch=sm_90", "-c", str(source), "-o", f"{folder}/object.o"]
            cucov = [str(options.prefix / "bin" / "cucov"), *nvcc]
            rounds = [(*measure(nvcc), *measure(cucov)) for _ in range(options.rounds)]
        clock, cpu, probed_clock, probed_cpu = map(min, zip(*rounds, strict=True))
        print(
            f"{source.name:<14}{clock:>10.2f}{probed_clock / clock:>8.2f}{probed_cpu / cpu:>8.2f}", flush=True
        )


if __name__ == "__main__":
    main()
