#!/usr/bin/env python3
"""Measures the peak memory of `diff` and `report` on large made-up runs. It needs no GPU.

bench/memory.py BUILD-FOLDER
"""

import argparse
import os
import random
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

FUNCTION_LINES = 5


def lost_lines(lines: int, tests: int) -> Iterator[str]:
    """In the first run each test covers all lines but a few of its own, and in the second only the last line."""
    yield f"unit u host\nfile a.cu\nlines 1 {lines + 1} 0 per={FUNCTION_LINES}"
    probes = lines // FUNCTION_LINES
    for probe in range(probes):
        line = 1 + probe * FUNCTION_LINES
        yield f"function {line} {probe} f{probe} last={line + FUNCTION_LINES - 1}\nbranch {line + 1} {probe} 0"
    yield "process run=before"
    for test in range(tests):
        gap = 1 + test % (probes - 1)
        yield f"test Suite.Case/{test}\nbits u:0-{gap - 1},{gap + 1}-{probes}"
    yield "process run=after"
    for test in range(tests):
        yield f"test Suite.Case/{test}\nbits u:{probes}"


def half_set_array(probes: int) -> Iterator[str]:
    """Each probe is set by chance, so that few make a range."""
    chance = random.Random(1)
    yield f"process run=array\narray own device listed={probes}"
    for first in range(0, probes, 4096):
        yield "bits own:" + ",".join(
            str(probe) for probe in range(first, first + 4096) if chance.random() < 0.5
        )


def measure(build: Path, folder: str, *arguments: str) -> None:
    began = time.perf_counter()
    child = subprocess.Popen(
        [build / "bin/cucov", *arguments], cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    _, status, usage = os.wait4(child.pid, 0)
    child.returncode = os.waitstatus_to_exitcode(status)
    assert child.returncode == (arguments[0] == "diff"), arguments
    print(
        f"{' '.join(arguments):<60}{usage.ru_maxrss / 1024:6.0f} MB {time.perf_counter() - began:6.1f} s",
        flush=True,
    )


def make(build: Path, folder: str, db: str, script: Iterator[str]) -> None:
    """Line by line, since a child's peak starts from the size of this process."""
    with subprocess.Popen(
        [build / "testing/make_database", db], cwd=folder, stdin=subprocess.PIPE, text=True
    ) as maker:
        assert maker.stdin
        maker.stdin.writelines(f"{line}\n" for line in script)
    assert maker.returncode == 0


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("build", type=lambda path: Path(path).resolve())
    parser.add_argument("--lines", type=int, default=20_000, help="that are lost")
    parser.add_argument("--tests", type=int, default=10_000)
    parser.add_argument("--probes", type=int, default=1 << 24, help="of the array; a multiple of 4,096")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "a.cu").write_text("step();\n" * (options.lines + 1))
        make(options.build, folder, "lost.db", lost_lines(options.lines, options.tests))
        for form in "text", "markdown", "json":
            measure(options.build, folder, "diff", "--db=lost.db", f"--format={form}")
        for flag in "--test=*", "--format=html":
            measure(options.build, folder, "report", "--db=lost.db", "--run=before", flag)
        make(options.build, folder, "array.db", half_set_array(options.probes))
        for flag in "--format=text", "--format=json", "--format=html", "--test=*":
            measure(options.build, folder, "report", "--db=array.db", flag)


if __name__ == "__main__":
    main()
