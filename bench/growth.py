#!/usr/bin/env python3
"""Times each command and each documented view on made-up projects of three shapes. It needs git, and no GPU.

    bench/growth.py BUILD-FOLDER

It prints processor seconds for a small and a large project, and how many times longer four times the size takes.
"""

import argparse
import random
import resource
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

# Files, functions in each, and tests.
SHAPES: dict[str, Callable[[int], tuple[int, int, int]]] = {
    "files": lambda size: (size, 2, 20),
    "functions": lambda size: (1, 2 * size, 20),
    "tests": lambda size: (10, 10, size),
}
FUNCTION = "__global__ void {name}(int *p) {{\n  *p += 1;\n  if (*p > 2 && p[1])\n    *p = 3;\n  p[1] = __LINE__;\n}}\n"
LINES = FUNCTION.count("\n")
FORMATS = ["text", "json", "lcov", "cobertura", "markdown", "github"]
COMMANDS = [
    *(f"report --format {name}" for name in FORMATS),
    "report --format html -o html",
    "report --annotate",
    "report --test case_1",
    "report --patch edit.diff",
    *(f"diff --format {name}" for name in ["text", "json", "markdown"]),
    "select edit.diff",
    "minimize",
    "who d0/f0.cu:2",
    "launches",
    "runs",
]
UPKEEP = ["merge --db merged.db cucov.db", "prune --keep 1"]


def units(files: int, functions: int) -> Iterator[str]:
    for file in range(files):
        yield f"unit u{file} device level=condition\nfile d{file % 50}/f{file}.cu"
        for function in range(functions):
            name, line, probe = f"k{file}_{function}", 1 + function * LINES, 32 * function
            yield f"kernel {name} line={line}\nfunction {line} {probe} {name} last={line + LINES - 1}"
            yield from (f"line {line + at} {probe + (at == 3)}" for at in range(LINES - 1))
            for outcome in 0, 1:
                yield f"branch {line + 2} {probe + 1 + outcome} {outcome}"
                yield f"condition {line + 2} {probe + 3 + outcome} {outcome}"


def night(name: str, files: int, functions: int, tests: int) -> Iterator[str]:
    """Each test is a process. Together they launch as many kernels as there are, and then some."""
    chance = random.Random(name)
    for test in range(tests):
        yield f"process run={name}\ngpu sm_90\ntest case_{test}"
        for _ in range(3 + files * functions // tests):
            file, function = chance.randrange(files), chance.randrange(functions)
            probes = [32 * function + probe for probe in chance.choice([(0, 1, 3), (0, 2, 4)])]
            yield f"launch k{file}_{function} u{file}:{','.join(map(str, probes))} times=5"


def measure(build: Path, files: int, functions: int, tests: int) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as folder:
        times = {}

        def run(*command: str | Path, script: str = "") -> str:
            done = subprocess.run(
                command, cwd=folder, input=script, text=True, check=False, capture_output=True
            )
            assert done.returncode in (0, 1), done.stderr
            return done.stdout

        def timed(name: str, *command: str | Path, script: str = "") -> None:
            before = resource.getrusage(resource.RUSAGE_CHILDREN)
            run(*command, script=script)
            after = resource.getrusage(resource.RUSAGE_CHILDREN)
            times[name] = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime

        sources = [Path(folder, f"d{file % 50}/f{file}.cu") for file in range(files)]
        for file, source in enumerate(sources):
            source.parent.mkdir(exist_ok=True)
            source.write_text("".join(FUNCTION.format(name=f"k{file}_{n}") for n in range(functions)))
        run("sh", "-c", "git init . && git add .")
        edited = sources[::10]
        for source in edited:
            source.write_text(source.read_text().replace("  *p += 1;\n", "  *p += 1;\n  *p += 2;\n", 20))
        Path(folder, "edit.diff").write_text(run("git", "diff", "-R", "--no-prefix"))
        run("git", "checkout", ".")
        nights = [line for name in "ab" for line in night(name, files, functions, tests)]
        script = "\n".join([*units(files, functions), *nights, ""])
        timed("storing two runs", build / "testing/make_database", script=script)
        cucov = build / "bin/cucov"
        for command in COMMANDS:
            timed(command, cucov, *command.split())
        query = "SELECT name FROM sqlite_master WHERE type = 'view'"
        manual = (Path(__file__).parents[1] / "docs/database.md").read_text()
        for view in run(cucov, "query", "--format", "csv", query).split()[1:]:
            if f"`{view}`" in manual:
                timed(f"view {view}", cucov, "query", "--format", "csv", f"SELECT * FROM {view}")
        for command in UPKEEP:
            timed(command, cucov, *command.split())
        return times


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("build", type=Path, help="a build folder made with -DCUCOV_TESTS=ON")
    parser.add_argument("--size", type=int, default=4000, help="of the large projects")
    parser.add_argument("--shapes", nargs="+", choices=SHAPES, default=list(SHAPES))
    arguments = parser.parse_args()
    for shape in arguments.shapes:
        sizes = 10, arguments.size // 4, arguments.size
        small, quarter, large = (measure(arguments.build.resolve(), *SHAPES[shape](size)) for size in sizes)
        print(f"{'many ' + shape:<34}{'small':>8}{'large':>8}{'growth':>8}")
        for name, seconds in large.items():
            print(f"{name:<34}{small[name]:8.3f}{seconds:8.3f}{seconds / quarter[name]:8.1f}", flush=True)


if __name__ == "__main__":
    main()
