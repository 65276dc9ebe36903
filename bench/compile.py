#!/usr/bin/env python3
"""Times nvcc with and without cucov on kernel-heavy files. It needs no GPU.

Work on one set of files, and publish the other's figures. Each has files of public projects too, which
count if their compile_commands.json are named."""

import argparse
import json
import os
import shlex
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import geometric_mean
from typing import NamedTuple

HERE = Path(__file__).resolve().parent
SETS = {
    "tuning": {
        "bench": ["compile/attention.cu", "compile/thrust.cu"],
        "ggml": ["softmax.cu", "norm.cu", "template-instances/fattn-vec-instance-q4_0-f16.cu"],
        "stdgpu": ["vector.cu"],
    },
    "unseen": {
        "bench": ["compile/images.cu"],
        "ggml": [
            "binbcast.cu",
            "cpy.cu",
            "rope.cu",
            "template-instances/fattn-mma-f16-instance-ncols1_2-ncols2_4.cu",
            "template-instances/mmq-instance-q4_0.cu",
        ],
        "stdgpu": ["deque.cu"],
    },
}


class Compile(NamedTuple):
    name: str
    root: Path
    folder: Path
    arguments: list[str]


class Seconds(NamedTuple):
    clock: float
    processor: float


def from_database(path: Path, name: str) -> Compile:
    """As CMake would compile it, but for the output and the targets."""
    entry = next(entry for entry in json.loads(path.read_text()) if entry["file"].endswith("/" + name))
    words = iter(shlex.split(entry["command"])[1:])
    arguments = []
    for word in words:
        if word in ("-o", "-gencode"):
            next(words)
        elif not word.startswith(("--generate-code=", "-arch=")) and word != "-c":
            arguments.append(word)
    root = next(folder for folder in Path(entry["file"]).parents if (folder / "LICENSE").exists())
    return Compile(Path(name).name, root, Path(entry["directory"]), arguments)


def own_file(path: Path) -> Compile:
    return Compile(path.name, path.parent, path.parent, ["-O3", "--extended-lambda", path.name])


def choose(options: argparse.Namespace) -> list[Compile]:
    if options.sources:
        return [own_file(path.resolve()) for path in options.sources]
    files = SETS[options.set]
    compiles = [own_file(HERE / name) for name in files["bench"]]
    for project in ["ggml", "stdgpu"]:
        if database := getattr(options, project):
            compiles += [from_database(database, name) for name in files[project]]
    return compiles


def measure(command: list[str], folder: Path) -> Seconds:
    start = time.perf_counter()
    with subprocess.Popen(command, cwd=folder) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise subprocess.CalledProcessError(os.waitstatus_to_exitcode(status), command)
    return Seconds(time.perf_counter() - start, usage.ru_utime + usage.ru_stime)


def best_of_rounds(options: argparse.Namespace, job: Compile, has_probes: bool) -> Seconds:
    cucov = [str(options.prefix.resolve() / "bin" / "cucov"), f"--root={job.root}", *options.flags.split()]
    with tempfile.TemporaryDirectory() as folder:
        nvcc = ["nvcc", *options.target.split(), *job.arguments, "-c", "-o", f"{folder}/object.o"]
        rounds = [measure(cucov + nvcc if has_probes else nvcc, job.folder) for _ in range(options.rounds)]
    return Seconds(min(each.clock for each in rounds), min(each.processor for each in rounds))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prefix", type=Path, help="where cucov is installed or built")
    parser.add_argument("sources", nargs="*", type=Path, help="in place of a set")
    parser.add_argument("--set", choices=SETS, default="unseen")
    parser.add_argument("--ggml", type=Path, help="its compile_commands.json")
    parser.add_argument("--stdgpu", type=Path, help="likewise")
    parser.add_argument("--flags", default="", help="cucov's, like --flags=--eager")
    parser.add_argument("--target", default="-gencode arch=compute_90,code=sm_90", help="nvcc's flags for it")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--jobs", type=int, default=1, help="compiles at once; leave two processors for each")
    options = parser.parse_args()
    print(f"{'plain, s':>8}{'clock':>7}{'CPU':>7}")
    ratios = []
    with ThreadPoolExecutor(options.jobs) as pool:
        pairs = [
            (job, [pool.submit(best_of_rounds, options, job, has_probes) for has_probes in (True, False)])
            for job in choose(options)
        ]
        for job, pair in pairs:
            probed, plain = (each.result() for each in pair)
            ratios.append(Seconds(probed.clock / plain.clock, probed.processor / plain.processor))
            print(
                f"{plain.clock:8.1f}{ratios[-1].clock:7.2f}{ratios[-1].processor:7.2f}  {job.name}",
                flush=True,
            )
    columns = list(zip(*ratios, strict=True))
    for title, (clock, cpu) in [
        ("geometric mean", map(geometric_mean, columns)),
        ("worst", map(max, columns)),
    ]:
        print(f"{clock:15.2f}{cpu:7.2f}  {title}")


if __name__ == "__main__":
    main()
