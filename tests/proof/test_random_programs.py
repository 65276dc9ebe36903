"""Random programs give the plain build's results, gcov's coverage on the host, and the host's on the device.

A long run on the host is cheapest with no device code:

    PROOF_PROGRAMS=10000 PROOF_SEED=0 PROOF_HOST_ONLY=1 scripts/test tests/proof/test_random_programs.py --dist load

One on the GPU takes far longer for each program:

    PROOF_PROGRAMS=1000 PROOF_SEED=0 scripts/test-gpu PREFIX tests/proof/test_random_programs.py

Most of that is compiling. To spare the machine with the GPU, set PROOF_ARCH (like sm_90) and PROOF_BUILDS (a
folder), run this file with pytest elsewhere first, and take the folder along.
A program is known by its seed, which is part of its functions' names.
"""

import gzip
import hashlib
import os
import re
from dataclasses import dataclass, replace
from itertools import count, cycle, takewhile
from pathlib import Path

import pytest
from gcov_oracle import gcov_coverage
from random_programs import text_of, write_file

HEADERS = [Path(__file__).with_name(name) for name in ("proof.h", "misreadable.h")]
PROGRAMS = int(os.environ.get("PROOF_PROGRAMS", "24"))
FIRST_SEED = int(os.environ.get("PROOF_SEED", "0"))
ARCH = os.environ.get("PROOF_ARCH")
BUILDS = os.environ.get("PROOF_BUILDS")
HOST_ONLY = "PROOF_HOST_ONLY" in os.environ
PROGRAMS_IN_A_FILE = max(8, min(200 if HOST_ONLY else 42, -(-PROGRAMS // 32)))
# With few threads much is missed, which shows false hits. With many, warps diverge.
THREAD_COUNTS = ["1", "3", "96"]
KINDS = {"line": ["function", "line"], "branch": ["function", "line", "branch"]}
KINDS["condition"] = KINDS["mcdc"] = [*KINDS["branch"], "condition"]


@dataclass
class Batch:
    seeds: range
    level: str
    flags: str
    eager: bool = False
    overloads: bool = False
    compiler: str = "nvcc"
    profiled: bool = False

    def __str__(self):
        modes = "-eager" * self.eager + "-overloads" * self.overloads + "-profiled" * self.profiled
        return f"{self.seeds.start}-{self.level}{self.flags.replace(' ', '')}{modes}"


def main_batches():
    end = FIRST_SEED + PROGRAMS
    levels = cycle(["mcdc", "branch", "line", "condition", "branch"])
    # nvcc's -O is the host's. Device code is fully optimised unless there is -G.
    flags = cycle(["-O3", "", "-rdc=true", "", "-O0", "-G", ""])
    overloads = cycle([False, True, False])
    return [
        Batch(
            range(start, min(end, start + PROGRAMS_IN_A_FILE)),
            next(levels),
            next(flags),
            overloads=next(overloads),
        )
        for start in range(FIRST_SEED, end, PROGRAMS_IN_A_FILE)
    ]


FEW = range(FIRST_SEED, FIRST_SEED + PROGRAMS_IN_A_FILE)
OTHER_BATCHES = [
    Batch(FEW, "mcdc", "-G", overloads=True),
    Batch(FEW, "branch", "-arch=compute_75"),
    Batch(FEW[:8], "condition", "", eager=True),  # these are slow to assemble
]
each_batch = pytest.mark.parametrize("batch", main_batches() + OTHER_BATCHES, ids=str)


def expected_outcomes(lines, recorded):
    """{(kind, line): whether each outcome was taken}, from what the oracle's decisions recorded."""
    seen = {(kind, *map(int, numbers)) for kind, *numbers in map(str.split, recorded.splitlines())}
    outcomes = {}
    for number, line in enumerate(lines, 1):
        for kind, marks in ("branch", r"(?:DECIDE|DECLARE|AFTER|CHOICE)\("), ("condition", r"OPERAND\("):
            for position in range(len(re.findall(marks, line.text))):
                taken = [(kind, number, position, value) in seen for value in (1, 0)]
                outcomes.setdefault((kind, number), []).extend(taken)
        if line.labels:
            values = {value for kind, at, _, value in seen if (kind, at) == ("switch", number)}
            chosen = {value if value in line.labels else None for value in values}
            outcomes["branch", number] = [label in chosen for label in dict.fromkeys([*line.labels, None])]
    return outcomes


def ask_oracle(work, lines, threads):
    """What should be covered. A line that gcov does not count is None: either state will do."""
    done = work.run("./oracle", threads)
    ran, called = gcov_coverage(work)
    expected = expected_outcomes(lines, done.stderr)
    was_called = True
    for number, line in enumerate(lines, 1):
        if "__device__" in line.text:
            was_called = called.get(("programs.cu", number), False)
            expected["function", number] = [was_called]
        if line.counts:
            # gcov has no lines for an inline function that nothing calls.
            # To it a loop's line is its condition, and to us its start, which a goto can pass by.
            state = None if line.is_jumped_into else ran.get(("programs.cu", number))
            expected["line", number] = [was_called and state]
    for number, line in reversed(list(enumerate(lines, 1))):
        if line.text.strip().startswith("label"):  # gcov counts only the jumps to it
            expected["line", number] = expected.get(("line", number + 1), [None])
    return done.stdout, expected


def measured(work, run, side):
    found = {}
    for kind in KINDS["condition"]:
        query = f"""SELECT line, state FROM {kind}_coverage JOIN runs USING (run_id)
                    WHERE name = ? AND side = ? ORDER BY {kind}"""
        for line, state in work.sql(query, run, side):
            found.setdefault((kind, line), []).append({"covered": True, "missed": False}.get(state, state))
    return found


def agrees(line, kind, got, wanted):
    if line.is_misreadable and kind in ("branch", "condition"):
        # What is unmeasured may stand for any decisions, or for none: the compiler's own have no marks.
        letters = {True: "T", False: "F", "unmeasured": "?"}
        pattern = re.sub(r"\?+", "(?:..)*", "".join(letters[state] for state in got or []))
        return re.fullmatch(pattern, "".join(letters[taken] for taken in wanted or [])) is not None
    return got == wanted or (wanted == [None] and got in ([True], [False]))


def compare(lines, found, expected, what):
    """Yields the seed and a description of each difference."""
    for kind, number in sorted(found.keys() | expected.keys(), key=lambda key: key[1]):
        line, got, wanted = lines[number - 1], found.get((kind, number)), expected.get((kind, number))
        if not agrees(line, kind, got, wanted):
            yield line.seed, f"{what}, {kind} at {number}: {got}, not {wanted}: {line.text.strip()}"


def left_to_recursion(work, lines, run, found):
    """Where a program may recurse, as through a pointer, functions whose frames would grow have no probes."""
    recursive = {line.seed for line in lines if re.search(r"depth_left|: helper_\w+\)\(", line.text)}
    query = """SELECT line FROM function_coverage JOIN runs USING (run_id)
               WHERE name = ? AND side = 'device' AND cause LIKE '%recursion%'"""
    numbers = set()
    for (first,) in work.sql(query, run):
        assert lines[first - 1].seed in recursive
        numbers.update(takewhile(lambda number: lines[number - 1].text != "}", count(first)))
    return [key for key, states in found.items() if key[1] in numbers and set(states) == {"unmeasured"}]


def compare_results(output, right, side):
    got = [line.split()[1:] for line in output.splitlines() if line.startswith(side)]
    for one, other in zip(got, (line.split()[1:] for line in right.splitlines()), strict=True):
        if one != other:
            yield int(other[0]), f"{other[1]} on the {side}: the result is {one[2]}, not {other[2]}"


def summarise(differences):
    first = {}
    for seed, text in differences:
        first.setdefault(seed, text)
    wrong = {seed for seed, text in differences if "the result is" in text}
    shown = [f"program {seed}, {text}" for seed, text in list(first.items())[:8]]
    return "\n".join([f"{len(first)} programs fail, and these give other results: {sorted(wrong)}", *shown])


def check_enough_is_measured(lines, found):
    """Or giving up on all of it would pass."""
    states = [
        state
        for (kind, number), listed in found.items()
        if kind != "line" and lines[number - 1].is_misreadable
        for state in listed
    ]
    print(f"{states.count('unmeasured')} of {len(states)} misreadable outcomes are unmeasured")
    assert states.count("unmeasured") <= 0.75 * len(states)


def build(work, name, nvcc, settings=()):
    """With no settings the build is plain. Returns the messages."""
    inputs = [work.prefix / "bin/cucov"] * bool(settings) + [work.path / "programs.cu", *HEADERS]
    key = hashlib.sha256(b"".join(map(Path.read_bytes, inputs)) + str([*settings, *nvcc]).encode())
    kept = Path(BUILDS or work.path, key.hexdigest()[:16])
    if kept.exists():
        work.write(name, gzip.decompress(kept.read_bytes())).chmod(0o755)
        return ""
    messages = work.run(*(["cucov", *settings, "--explain"] if settings else []), *nvcc, "-o", name).stderr
    if BUILDS and "cucov" not in messages:
        kept.parent.mkdir(exist_ok=True)
        kept.write_bytes(gzip.compress((work.path / name).read_bytes()))
    return messages


def rebuild_with_profile(work, nvcc, settings):
    """It is right for the most threads. The others have other inputs, and so it is wrong for them."""
    work.collect("./probed", THREAD_COUNTS[-1], env={"CUCOV_DB": "profile.db"}, timeout=30)
    messages = work.cucov(*settings, "--profile=profile.db", *nvcc, "-o", "probed").stderr
    gates = set(re.findall(rb"cucov_gate_\w+", (work.path / "probed").read_bytes()))
    print(f"{len(gates)} kernels have two bodies")
    assert gates
    return messages


def prove(work, batch, on_gpu):
    lines = write_file(batch.seeds, batch.overloads)
    work.write("programs.cu", text_of(lines))
    for header in HEADERS:
        work.write(header.name, header.read_text())
    # To reuse the stack gcc adds code where a scope ends, which gcov counts for the scope's last line.
    oracle = ["g++", "-std=c++17", "-O0", "-w", "-fstack-reuse=none", "--coverage", "-DORACLE"]
    work.run(*oracle, "-xc++", "programs.cu", "-ooracle")
    nvcc = ["nvcc", *batch.flags.split(), "-fmad=false", "-Xcompiler=-ffp-contract=off", "-w", "programs.cu"]
    if batch.compiler != "nvcc":
        nvcc = [
            batch.compiler,
            *batch.flags.split(),
            "-std=c++17",
            "-ffp-contract=off",
            "-w",
            "-xc++",
            "programs.cu",
        ]
    elif HOST_ONLY and not on_gpu:
        nvcc.append("-DHOST_ONLY")
    elif (ARCH or on_gpu) and "-arch" not in batch.flags:
        nvcc.append(f"-arch={ARCH or 'native'}")
    nvcc += ["-DCROWD=20000", "--no-compress"] * batch.profiled
    settings = [f"--level={batch.level}", f"--eager={batch.eager:d}", "--root=.", "--exclude=*.h"]
    messages = build(work, "probed", nvcc, settings)
    if batch.profiled:
        messages += rebuild_with_profile(work, nvcc, settings)
    if on_gpu or BUILDS:
        build(work, "plain", nvcc)
    results, differences = "", []
    for threads in THREAD_COUNTS:
        right, expected = ask_oracle(work, lines, threads)
        assert list(expected.values()).count([None]) < len(expected) / 5, "gcov counts too few lines"
        env = {"CUCOV_RUN": threads} | ({} if on_gpu else {"CUDA_VISIBLE_DEVICES": ""})
        output = work.collect("./probed", threads, env=env, timeout=30).stdout
        results += output
        host = measured(work, threads, "host")
        expected = {key: taken for key, taken in expected.items() if key[0] in KINDS[batch.level]}
        differences += compare_results(output, right, "host")
        differences += compare(lines, host, expected, f"{threads} on the host")
        if on_gpu:
            # Where gcov has no answer, the device must still agree with the host.
            expected |= {key: host.get(key) for key, taken in expected.items() if taken == [None]}
            differences += compare_results(output, right, "device")
            device = measured(work, threads, "device")
            for key in left_to_recursion(work, lines, threads, device):
                expected[key] = device[key]
            differences += compare(lines, device, expected, f"{threads} on the device")
    if differences or "cucov" in messages:
        pytest.fail(f"{summarise(differences)}\n{messages[:3000]}", pytrace=False)
    check_enough_is_measured(lines, host)
    if on_gpu:
        assert work.sql("SELECT kind, message FROM problems") == []
        assert work.run("./plain", *THREAD_COUNTS, timeout=30).stdout == results


@each_batch
def test_the_host_agrees_with_gcov(work, batch):
    prove(work, batch, on_gpu=False)


@pytest.mark.parametrize(("batch", "flags"), list(zip(main_batches(), cycle(["-O2", "-O0"]))), ids=str)
def test_so_does_gcc_without_nvcc(work, batch, flags):
    prove(work, replace(batch, flags=flags, compiler="g++"), on_gpu=False)


@pytest.mark.gpu
@each_batch
def test_the_device_agrees_with_the_host(work, batch):
    prove(work, batch, on_gpu=True)


@pytest.mark.gpu
@pytest.mark.parametrize("batch", [batch for batch in main_batches() if batch.flags != "-G"], ids=str)
def test_so_it_does_with_a_profile(work, batch):
    prove(work, replace(batch, profiled=True), on_gpu=True)
