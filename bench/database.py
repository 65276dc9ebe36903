#!/usr/bin/env python3
"""Measures the database and the reports on a made-up suite. It needs genhtml, and no GPU.

    bench/database.py BUILD-FOLDER

The suite has 100,000 lines in 200 files, 1,000 tests in 10 processes, and 1,000,000 launches with 10,000
different vectors. Times are wall-clock medians. It writes about 1 GB to TMPDIR.
"""

import argparse
import random
import sqlite3
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

FILES, FUNCTIONS, FUNCTION_LINES, LINES_PER_PROBE = 200, 25, 20, 4
PROBES = FUNCTION_LINES // LINES_PER_PROBE  # of one function
TESTS, TESTS_PER_PROCESS, VECTORS_PER_TEST = 1000, 100, 10
VECTORS = TESTS * VECTORS_PER_TEST


def source_line(number: int) -> str:
    place = number % FUNCTION_LINES
    if place == 0:
        return f"__global__ void kernel_{number}(const float *in, float *out, int n) {{\n"
    if place % LINES_PER_PROBE == LINES_PER_PROBE - 1:
        return (
            f"  if (n > {number}) out[threadIdx.x] -= in[n % {place}];"
            + "}" * (place == FUNCTION_LINES - 1)
            + "\n"
        )
    return f"  out[threadIdx.x + {place}] += in[blockIdx.x * n] * {number}.5f;  // step {place}\n"


def unit_script(file: int) -> str:
    script = [
        f"unit u{file} device",
        f"file src/f{file}.cu",
        f"lines 1 {FUNCTIONS * FUNCTION_LINES} 0 per={LINES_PER_PROBE}",
    ]
    for function in range(FUNCTIONS):
        line, probe = 1 + function * FUNCTION_LINES, function * PROBES
        script.append(f"function {line} {probe} kernel_{line - 1} last={line + FUNCTION_LINES - 1}")
        script += [f"branch {line + 3} {probe + 1 + outcome} {outcome}" for outcome in (0, 1)]
    return "\n".join(script) + "\n"


def run_script(run: str, launches: int, tests_per_process: int = TESTS_PER_PROCESS) -> str:
    """Each launch runs part of its own kernel, and part of a function in one of a few shared files."""
    chance = random.Random(1)

    def part_of(file: int, function: int) -> str:
        probes = [0, 1 + chance.randrange(2), *chance.sample(range(3, PROBES), chance.randrange(2))]
        return f"u{file}:" + ",".join(str(function * PROBES + probe) for probe in probes)

    script = []
    for test in range(TESTS):
        if test % tests_per_process == 0:
            script += [f"process run={run}", "gpu sm_90", *(f"load u{file}" for file in range(FILES))]
        script.append(f"test suite.case_{test}")
        for _ in range(VECTORS_PER_TEST):
            file, function = chance.randrange(FILES), chance.randrange(FUNCTIONS)
            bits = f"{part_of(file, function)} {part_of(chance.randrange(5), chance.randrange(FUNCTIONS))}"
            script.append(f"launch kernel_{file}_{function} {bits} times={launches // VECTORS}")
    return "\n".join(script) + "\n"


def seconds(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def medians(repeats: int, *works: Callable[[], object]) -> list[float]:
    """They take turns, so that a busy machine slows all alike."""
    rounds = [[seconds(work) for work in works] for _ in range(repeats)]
    return [statistics.median(times) for times in zip(*rounds, strict=True)]


def show(what: str, value: str) -> None:
    print(f"{what:<68}{value}", flush=True)


@dataclass
class Bench:
    build: Path
    folder: Path
    launches: int
    units = "".join(unit_script(file) for file in range(FILES))

    def run(self, *command: str | Path, script: str = "") -> str:
        return subprocess.run(
            command, cwd=self.folder, input=script, text=True, check=True, capture_output=True
        ).stderr

    def cucov(self, *arguments: str) -> Callable[[], object]:
        return lambda: self.run(self.build / "bin" / "cucov", *arguments)

    def make(self, db: str, script: str) -> None:
        self.run(self.build / "testing" / "make_database", db, script=script)

    def size(self, db: str) -> int:
        return (self.folder / db).stat().st_size

    def write_suite(self) -> None:
        (self.folder / "src").mkdir()
        text = "".join(map(source_line, range(FUNCTIONS * FUNCTION_LINES)))
        for file in range(FILES):
            (self.folder / f"src/f{file}.cu").write_text(f"{text}// part {file}\n")
        script = self.units + run_script("night", self.launches)
        show(f"write {self.launches:,} launches", f"{seconds(lambda: self.make('base.db', script)):.2f} s")
        self.make("launches.db", self.units + run_script("night", 10 * self.launches))
        self.make("runs.db", self.units + "".join(run_script(f"night{n}", self.launches) for n in range(10)))
        repeated = (self.size("launches.db") - self.size("base.db")) / (9 * self.launches)
        show("size of one run", f"{self.size('base.db') / 1e6:.1f} MB")
        show("a launch with a repeated vector (target: 64)", f"{repeated:.1f} bytes")

    def time_scaling(self) -> None:
        for command in (["report"], ["who", "src/f1.cu:101"]):
            base, launches, runs = medians(
                15, *(self.cucov(*command, "--db", db) for db in ("base.db", "launches.db", "runs.db"))
            )
            show(f"cucov {command[0]}", f"{base * 1e3:.0f} ms")
            show(
                "  with ten times the launches, and the runs (target: 1.5)",
                f"{launches / base:.2f}x, {runs / base:.2f}x",
            )

    def time_views(self) -> None:
        for query in (
            "SELECT * FROM launch_lines WHERE launch_id = 5000",
            "SELECT * FROM launches JOIN launch_lines USING (launch_id) WHERE launch_id = 5000",
            "SELECT count(*) FROM line_coverage WHERE run_id = 1",
            "SELECT count(*) FROM launches WHERE run_id = 1",
        ):
            base, runs = medians(5, *(self.query(db, query) for db in ("base.db", "runs.db")))
            show(
                f"{query}\n{'  with one run, and with ten':<68}", f"{base * 1e3:.1f} ms, {runs * 1e3:.1f} ms"
            )

    def query(self, db: str, query: str) -> Callable[[], object]:
        def ask() -> None:
            with closing(sqlite3.connect(self.folder / db)) as connection:
                connection.execute(query).fetchall()

        return ask

    def time_html(self) -> None:
        self.cucov("report", "--db", "base.db", "--format", "lcov", "-o", "base.info")()
        ours, theirs = medians(
            3,
            self.cucov("report", "--db", "base.db", "--format", "html", "-o", "ours"),
            lambda: self.run("genhtml", "-q", "--branch-coverage", "-o", "theirs", "base.info"),
        )
        show(
            "HTML, and genhtml's from our LCOV (target: 5x)",
            f"{ours:.2f} s, {theirs:.2f} s: {theirs / ours:.1f}x",
        )

    def time_instantiations(self) -> None:
        """Each of 50 templates has 100. Four in five are launched, in five ways that each stop at some line."""
        chance = random.Random(1)
        units, launches = [], []
        for number in range(5000):
            unit, first, line = number // 500, number % 500 * 32, number % 50 * 100 + 1
            symbol = f"_Z4gemmILi{number}EEvv"
            units += [f"unit u{unit} device", "file src/f0.cu"] * (first == 0)
            units += [f"kernel {symbol} line={line}", f"lines {line} {line + 63} {first} per=2"]
            for _ in range(5 if chance.random() < 0.8 else 0):
                launches.append(f"launch {symbol} u{unit}:{first}-{first + chance.randrange(32)}")
        self.make("kernels.db", "\n".join([*units, "process", *launches, ""]))
        formats = [["--format", "text"], ["--format", "html", "-o", "kernels"]]
        text, html = medians(5, *(self.cucov("report", "--db", "kernels.db", *each) for each in formats))
        show("text and HTML of 5,000 instantiations", f"{text:.2f} s, {html:.2f} s")

    def peak_mebibytes(self, db: str, script: str) -> float:
        """A second process in the script ends the first, and keeps the writer there to be looked at."""
        command: list[str | Path] = [self.build / "testing" / "make_database", db]
        with subprocess.Popen(
            command, cwd=self.folder, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        ) as writer:
            assert writer.stdin and writer.stdout
            writer.stdin.write(script + "process\nsay merged\n")
            writer.stdin.flush()
            writer.stdout.readline()
            status = Path(f"/proc/{writer.pid}/status").read_text()
        return int(status.split("VmHWM:")[1].split()[0]) / 1024

    def measure_writer(self) -> None:
        counts = (self.launches // 10, self.launches, 3 * self.launches)
        peaks = [self.peak_mebibytes(f"peak{n}.db", self.units + run_script("r", n, TESTS)) for n in counts]
        show(
            f"a writer's peak memory at {' / '.join(f'{n:,}' for n in counts)}",
            " / ".join(f"{peak:.0f}" for peak in peaks) + " MiB",
        )
        distinct = unit_script(0) + f"process\nlaunch k u0:0 times={self.launches} distinct=1\n"
        began = time.perf_counter()
        peak = self.peak_mebibytes("distinct.db", distinct)
        show(
            "  and time, if no two launches have the same vector",
            f"{peak:.0f} MiB, {time.perf_counter() - began:.0f} s",
        )
        script = unit_script(0) + "process run=short\nlaunch k u0:0-9\n"
        names = (f"new{n}.db" for n in range(99))
        fresh, joining = medians(
            21, lambda: self.make(next(names), script), lambda: self.make("runs.db", script)
        )
        show(
            "a whole one-launch process: new database, and ten runs",
            f"{fresh * 1e3:.0f} ms, {joining * 1e3:.0f} ms",
        )

    def time_upkeep(self) -> None:
        show("cucov merge of one run", f"{seconds(self.cucov('merge', '--db', 'runs.db', 'base.db')):.2f} s")
        took = seconds(self.cucov("prune", "--db", "runs.db", "--detail", "--keep", "0"))
        show(
            "cucov prune --detail of those eleven runs, and what a run keeps",
            f"{took:.2f} s, {self.size('runs.db') / 11e6:.1f} MB",
        )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("build", type=Path, help="a build folder made with -DCUCOV_TESTS=ON")
    parser.add_argument("--launches", type=int, default=1_000_000, help="of one run; a multiple of 100,000")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(arguments.build.resolve(), Path(folder), arguments.launches)
        bench.write_suite()
        bench.time_scaling()
        bench.time_views()
        bench.time_html()
        bench.time_instantiations()
        bench.measure_writer()
        bench.time_upkeep()


if __name__ == "__main__":
    main()
