#!/usr/bin/env python3
"""Compares host code built plain, with cucov, and with the compiler's own coverage. It needs no GPU.

It times branchy loops on one thread and on several, then the compiling of ever larger functions,
and that of a GoogleTest file, which is all that it does with nvcc. All figures are processor time.
"""

import argparse
import math
import os
import resource
import subprocess
import tempfile
from pathlib import Path

SOURCE = Path(__file__).resolve().parent / "host" / "branchy.cpp"
STATEMENTS = {
    "ifs": "if (s > {0}) s = {0};",
    "calls": "f({0});",
    "choices": "s = s > {0} ? {0} : f(s);",
}


def builds(compiler: str) -> dict[str, list[str]]:
    own = ["-fprofile-instr-generate", "-fcoverage-mapping"] if "clang" in compiler else ["--coverage"]
    levels = {level: ["cucov", f"--level={level}", compiler] for level in ("line", "branch", "condition")}
    return {"plain": [compiler], **levels, "its own": [compiler, *own]}


def run(folder: str, command: list[str], env: dict[str, str]) -> dict[str, tuple[float, str]]:
    lines = subprocess.check_output(command, cwd=folder, env=os.environ | env, text=True).splitlines()
    return {name: (float(time), checksum) for name, time, checksum in map(str.split, lines)}


def time_programs(
    folder: str, names: list[str], threads: int, rounds: int, collector: Path
) -> dict[str, dict[str, float]]:
    best: dict[str, dict[str, float]] = {name: {} for name in names}
    checksums: dict[str, str] = {}
    for name in names * rounds:
        env = {} if name in ("plain", "its own") else {"CUDA_INJECTION64_PATH": str(collector)}
        for workload, (time, checksum) in run(folder, [f"./{name}", str(threads)], env).items():
            if checksums.setdefault(workload, checksum) != checksum:
                raise SystemExit(f"{workload} gives another result as {name}")
            best[name][workload] = min(time, best[name].get(workload, time))
    return best


def print_ratios(title: str, best: dict[str, dict[str, float]]) -> None:
    plain, others = best["plain"], list(best)[1:]
    ratios = {name: {each: time / plain[each] for each, time in best[name].items()} for name in others}
    print(f"\n{title}\n{'':<16}{'plain, ms':>11}" + "".join(f"{name:>11}" for name in others))
    for workload, time in plain.items():
        print(f"{workload:<16}{time:>11.2f}" + "".join(f"{ratios[name][workload]:>11.2f}" for name in others))
    means = [math.prod(ratios[name].values()) ** (1 / len(plain)) for name in others]
    print(f"{'geometric mean':<27}" + "".join(f"{mean:>11.2f}" for mean in means), flush=True)


def seconds_of(command: list[str], folder: str) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(command, cwd=folder, check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def compile_times(folder: str, command: list[str], rounds: int) -> tuple[float, float]:
    """The least, plain and with probes."""
    times = [(seconds_of(command, folder), seconds_of(["cucov", *command], folder)) for _ in range(rounds)]
    return min(plain for plain, _ in times), min(probed for _, probed in times)


def print_function_times(folder: str, compiler: str, sizes: list[int], rounds: int) -> None:
    print(f"\n{compiler}, seconds to compile a function of so many statements, plain and with probes")
    print(f"{'':<12}" + "".join(f"{size:>14}" for size in sizes) + f"{'growth':>14}")
    for kind, statement in STATEMENTS.items():
        for optimisation in "-O0", "-O2":
            row: list[float] = []
            for size in sizes:
                body = "\n".join(statement.format(i) for i in range(size))
                Path(folder, "large.cpp").write_text(
                    f"volatile int s;\nint f(int);\nvoid g() {{\n{body}\n}}\n"
                )
                row += compile_times(folder, [compiler, optimisation, "-c", "large.cpp"], rounds)
            row += row[-2] / row[0], row[-1] / row[1]
            print(f"{kind:<8}{optimisation} " + "".join(f"{each:>7.2f}" for each in row), flush=True)


def print_googletest_times(folder: str, compiler: str, cases: int, rounds: int) -> None:
    name = "tests.cu" if "nvcc" in compiler else "tests.cpp"
    text = "#include <gtest/gtest.h>\nint f(int);\n"
    for case in range(cases):
        checks = "".join(f"  EXPECT_EQ(f({case + i}), {i});\n" for i in range(5))
        text += f"TEST(Suite, Case{case}) {{\n{checks}}}\n"
    Path(folder, name).write_text(text)
    print(
        f"\n{compiler}, seconds to compile {cases} GoogleTest cases, plain and with probes, and their ratio"
    )
    for flags in "-O0 -g", "-O2":
        plain, probed = compile_times(folder, [compiler, *flags.split(), "-c", name], rounds)
        print(f"{flags:<12}{plain:>7.2f}{probed:>7.2f}{probed / plain:>7.2f}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prefix", type=Path, help="where cucov is installed or built")
    parser.add_argument("--compilers", nargs="+", default=["g++", "clang++", "nvcc"])
    parser.add_argument("--threads", nargs="+", type=int, default=[1, max(2, os.cpu_count() or 2)])
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--sizes", nargs="+", type=int, default=[1000, 2000, 4000, 8000, 16000])
    parser.add_argument("--cases", type=int, default=200)
    parser.add_argument("--compile-rounds", type=int, default=2)
    parser.add_argument("--only", choices=["running", "compiling", "googletest"])
    options = parser.parse_args()
    prefix = options.prefix.resolve()
    os.environ["PATH"] = f"{prefix / 'bin'}:{os.environ['PATH']}"
    for compiler in options.compilers:
        with tempfile.TemporaryDirectory() as folder:
            if options.only in (None, "running") and "nvcc" not in compiler:
                for name, command in builds(compiler).items():
                    subprocess.run([*command, "-O2", "-pthread", SOURCE, "-o", name], cwd=folder, check=True)
                for threads in options.threads:
                    collector = prefix / "lib" / "libcucov.so"
                    best = time_programs(folder, list(builds(compiler)), threads, options.rounds, collector)
                    print_ratios(f"{compiler}, {threads} thread(s)", best)
            if options.only in (None, "compiling") and "nvcc" not in compiler:
                print_function_times(folder, compiler, options.sizes, options.compile_rounds)
            if options.only in (None, "googletest"):
                print_googletest_times(folder, compiler, options.cases, options.compile_rounds)


if __name__ == "__main__":
    main()
