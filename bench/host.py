#!/usr/bin/env python3
"""Times branchy OpenMP code built plain, with cucov, and with gcc's --coverage. It needs no GPU."""

import argparse
import math
import os
import subprocess
import tempfile
from pathlib import Path

SOURCE = Path(__file__).resolve().parent / "host" / "branchy.cu"
BUILDS = {
    "plain": ["nvcc"],
    "line": ["cucov", "--level=line", "nvcc"],
    "branch": ["cucov", "nvcc"],
    "condition": ["cucov", "--level=condition", "nvcc"],
    "--coverage": ["nvcc", "-Xcompiler=--coverage"],
}


def run(folder: str, program: str, env: dict[str, str]) -> dict[str, tuple[float, str]]:
    lines = subprocess.check_output(
        [f"./{program}"], cwd=folder, env=os.environ | env, text=True
    ).splitlines()
    return {name: (float(time), checksum) for name, time, checksum in map(str.split, lines)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prefix", type=Path, help="where cucov is installed or built")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    prefix = options.prefix.resolve()
    os.environ["PATH"] = f"{prefix / 'bin'}:{os.environ['PATH']}"
    best: dict[str, dict[str, float]] = {name: {} for name in BUILDS}
    checksums: dict[str, str] = {}
    with tempfile.TemporaryDirectory() as folder:
        flags = ["-O2", "-Xcompiler=-fopenmp", str(SOURCE)]
        builds = [
            subprocess.Popen([*command, *flags, "-o", f"./{name}"], cwd=folder)
            for name, command in BUILDS.items()
        ]
        if any(build.wait() for build in builds):
            raise SystemExit("a build failed")
        for name in list(BUILDS) * options.rounds:
            env = (
                {"CUDA_INJECTION64_PATH": str(prefix / "lib" / "libcucov.so")}
                if "cucov" in BUILDS[name]
                else {}
            )
            for workload, (time, checksum) in run(folder, name, env).items():
                if checksums.setdefault(workload, checksum) != checksum:
                    raise SystemExit(f"{workload} gives another result as {name}")
                best[name][workload] = min(time, best[name].get(workload, time))
    others = list(BUILDS)[1:]
    ratios = {
        name: {each: time / best["plain"][each] for each, time in best[name].items()} for name in others
    }
    print(f"{'':<16}{'plain, ms':>11}" + "".join(f"{name:>11}" for name in others))
    for workload, time in best["plain"].items():
        print(f"{workload:<16}{time:>11.2f}" + "".join(f"{ratios[name][workload]:>11.2f}" for name in others))
    means = [math.prod(ratios[name].values()) ** (1 / len(checksums)) for name in others]
    print(f"{'geometric mean':<27}" + "".join(f"{mean:>11.2f}" for mean in means))


if __name__ == "__main__":
    main()
