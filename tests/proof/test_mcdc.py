"""On random programs, MC/DC is what its definition and GCC 14 say, on both sides, and results stay the same.

PROOF_PROGRAMS=2000 PROOF_GCC=g++-14 scripts/test tests/proof/test_mcdc.py --dist load
PROOF_PROGRAMS=500 scripts/test-gpu PREFIX tests/proof/test_mcdc.py
"""

import json
import os
import random
import re
import shutil

import pytest
from random_decisions import (
    MOST_OPERANDS,
    PRELUDE,
    Decision,
    Piece,
    lay_out,
    random_tree,
    spell,
    write_programs,
)

PROGRAMS = int(os.environ.get("PROOF_PROGRAMS", "16"))
FIRST_SEED = int(os.environ.get("PROOF_SEED", "0"))
NEW_GCC = os.environ.get("PROOF_GCC") or shutil.which("g++-14") or shutil.which("g++-15")
OVERLOAD = "struct Flag {};\nbool operator&&(Flag, Flag);\n"
SOURCES = {"c": "a.c", "c++": "a.cpp", "cuda": "a.cu"}


def each_batch(size):
    seeds = range(FIRST_SEED, FIRST_SEED + PROGRAMS)
    batches = [seeds[at : at + size] for at in range(0, PROGRAMS, size)]
    return pytest.mark.parametrize("seeds", batches, ids=lambda batch: str(batch.start))


def build(work, *command):
    assert work.cucov("--root=.", "--explain", "--level=mcdc", *command).stderr == ""


def measured(work, side, db="cucov.db"):
    """{(line, decision, operand): the values that were shown}"""
    query = "SELECT line, decision, condition, state, to_show_true, to_show_false FROM mcdc_coverage WHERE side = ?"
    found = {}
    for *key, state, true, false in work.sql(f"{query} AND state <> 'unmeasured'", side, db=db):
        assert state == ("missed" if true or false else "covered"), key
        found[tuple(key)] = {value for value, needs in [(True, true), (False, false)] if not needs}
    return found


def defined(decisions):
    return {
        (*decision.place, operand): {value for number, value in decision.shown if number == operand}
        for decision in decisions
        for operand in range(len(decision.operands))
    }


@each_batch(100)
@pytest.mark.parametrize(
    ("language", "command", "prelude"),
    [
        ("c++", "g++ -O2", ""),
        ("c++", "g++ -O0", OVERLOAD),
        ("c++", "clang++ -O2 -std=c++20", ""),
        ("c", "gcc -O2", ""),
        ("c", "clang -O0", ""),
    ],
    ids=["g++", "overloads", "clang++", "gcc", "clang"],
)
def test_the_host_agrees_with_the_definition(work, seeds, language, command, prelude):
    if not shutil.which(command.split()[0]):
        pytest.skip("needs clang")
    source, decisions = write_programs(seeds, language, prelude)
    command = [*command.split(), "-w", "-ffp-contract=off", work.write(SOURCES[language], source)]
    work.run(*command, "-o", "plain")
    build(work, *command)
    assert work.cucov("run", "--", "./a.out").stdout == work.run("./plain").stdout
    assert measured(work, "host") == defined(decisions)


@each_batch(100)
@pytest.mark.skipif(not NEW_GCC, reason="needs GCC 14")
def test_the_host_agrees_with_gcc(work, seeds):
    source, decisions = write_programs(seeds, "c++")
    work.write("a.cpp", source)
    work.run(NEW_GCC, "-w", "--coverage", "-fcondition-coverage", "a.cpp", "-o", "plain")
    work.run("./plain")
    gcov = "gcov".join(NEW_GCC.rsplit("g++", 1))
    report = json.loads(work.run(gcov, "--conditions", "--json-format", "--stdout", "plain-a.gcda").stdout)
    theirs = {}
    for line in next(file for file in report["files"] if file["file"] == "a.cpp")["lines"]:
        theirs.setdefault(line["line_number"], []).extend(line["conditions"])
    build(work, NEW_GCC, "-w", "-O1", "a.cpp")
    work.cucov("run", "--", "./a.out")
    ours, lines, compared = measured(work, "host"), source.split("\n"), 0
    assert ours == defined(decisions)
    for decision in decisions:
        line, count = decision.place[0], len(decision.operands)
        # GCC has other lines for a decision of several, and takes one inside an operand for part of it.
        records = [record for record in theirs.get(line, []) if record["count"] > 2]
        is_alone = (
            not decision.place[1] and (line, 1, 0) not in ours and not lines[line - 1].endswith(("&&", "||"))
        )
        if not is_alone or [record["count"] for record in records] != [2 * count]:
            continue
        # Where an operand calls a function, GCC 14 and 15 mask too little: `(a && b) || f()` counts a's true alone.
        calls = re.search(r"(noted|checked|_\d+)\(", lines[line - 1])
        compared += not calls
        for operand in range(count):  # GCC moves a "!" out of an operand, which swaps its values
            missing = sum(operand in records[0][f"not_covered_{value}"] for value in ("true", "false"))
            shown = len(ours[line, 0, operand])
            assert shown <= 2 - missing if calls else shown == 2 - missing, (
                lines[line - 1],
                operand,
                records,
            )
    print(f"compared {compared} of {len(decisions)} decisions")
    assert compared > len(decisions) / 10


def assert_defined(work, side, decisions):
    """At any level, a recursive device function gets no probes if they would enlarge its frame. And in the
    initialiser of a `const`, a decision that the optimiser finds unreachable passes for a folded one."""
    found, expected = measured(work, side, f"{side}.db"), defined(decisions)
    query = (
        "SELECT cause, line, decision, condition FROM mcdc_coverage WHERE side = ? AND state = 'unmeasured'"
    )
    for cause, *key in work.sql(query, side, db=f"{side}.db"):
        shown = expected.pop(tuple(key))
        assert side == "device"
        assert "recursion" in cause or ("compile time" in cause and not shown), (key, cause)
    assert found == expected
    assert len(found) > len(defined(decisions)) / 2


def check_cuda(work, seeds, flags, *sides):
    source, decisions = write_programs(seeds, "cuda")
    work.write("a.cu", source)
    *options, flag = flags.split()
    command = ["nvcc", flag, "-w", "-fmad=false", "-Xcompiler=-ffp-contract=off", "a.cu"]
    command += ["-Xnvlink=--suppress-stack-size-warning"] * (flag == "-rdc=true")
    command += ["-arch=native"] * ("device" in sides)
    work.run(*command, "-o", "plain")
    build(work, *options, *command)
    for side in sides:
        arguments = ["device"] * (side == "device")
        done = work.cucov("run", "--db", f"{side}.db", "--", "./a.out", *arguments)
        assert done.stdout == work.run("./plain", *arguments).stdout == work.run("./plain").stdout
        assert_defined(work, side, decisions)


def test_the_host_agrees_through_nvcc(work):
    check_cuda(work, range(FIRST_SEED, FIRST_SEED + 8), "-O3", "host")


@pytest.mark.gpu
@each_batch(25)
def test_the_device_agrees_with_the_host(work, seeds):
    check_cuda(work, seeds, "-O3", "host", "device")


@pytest.mark.gpu
@pytest.mark.parametrize("flags", ["-G", "--eager -O3", "-rdc=true"])
def test_the_device_agrees_in_other_modes(work, flags):
    check_cuda(work, range(FIRST_SEED, FIRST_SEED + 8), flags, "device")


RUNNER = """\
#ifdef __CUDACC__
__device__ char letters[512];
__device__ int outcome;
template <int (*Decide)(const char *)> __global__ void kernel() { outcome = Decide(letters); }
#define RUN(decide, x) (cudaMemcpyToSymbol(letters, x, sizeof x), kernel<decide><<<1, 1>>>(), cudaDeviceSynchronize())
#else
#define RUN(decide, x) decide(x)
#endif
"""


def independent_decisions(chance, counts):
    """Function n decides on the first letters of its input, and the program gives each one line of its own."""
    text = [PRELUDE, RUNNER]
    for number, count in enumerate(counts):
        operands = [Piece([f"x[{i}] == 'T'"], lambda x, i=i: x[i] == "T") for i in range(count)]
        decision = Decision(random_tree(chance, 0, count), operands)
        text += [
            f"BOTH static int d{number}(const char *x) {{ return ",
            decision,
            *spell(chance, decision.tree, operands),
        ]
        text.append("; }\n")
    text.append("int main(void) {\n  char x[512];\n  int sum = 0;\n")
    text += [
        f"  while (fgets(x, sizeof x, stdin)) {{ if (*x == '\\n') break; sum += RUN(d{n}, x); }}\n"
        for n in range(len(counts))
    ]
    return lay_out([*text, "  return sum < 0;\n}\n"])


def run_inputs(work, inputs, db="cucov.db", side="host"):
    work.cucov("run", "--db", db, "--", "./a.out", input="".join("\n".join([*own, "\n"]) for own in inputs))
    return measured(work, side, db)


@each_batch(500)
def test_each_suggestion_shows_its_value(work, seeds):
    chance = random.Random(seeds.start)
    source, decisions = independent_decisions(chance, [chance.randint(2, MOST_OPERANDS) for _ in seeds])
    build(work, "gcc", "-w", "-O1", work.write("a.c", source))
    run_inputs(work, [[] for _ in decisions])
    for operand in range(MOST_OPERANDS):
        for value in True, False:
            query = f"SELECT line, to_show_{value} FROM mcdc_coverage WHERE condition = ?"
            advice = dict(work.sql(query, operand))
            assert len(advice) == sum(len(decision.operands) > operand for decision in decisions)
            inputs = [
                ["".join(chance.choice("TF") if c == "-" else c for c in advice[line])]
                if line in advice
                else []
                for line, _ in (decision.place for decision in decisions)
            ]
            found = run_inputs(work, inputs, f"{operand}-{value}.db")
            assert all(found[line, 0, operand] == {value} for line in advice)


@pytest.mark.parametrize(
    ("compiler", "side"),
    [
        ("gcc", "host"),
        ("g++", "host"),
        pytest.param("nvcc -x cu -arch=native", "device", marks=pytest.mark.gpu),
    ],
)
def test_there_is_no_limit_on_operands(work, compiler, side):
    chance = random.Random(FIRST_SEED)
    source, decisions = independent_decisions(chance, [33, 70, 150])
    build(work, *compiler.split(), "-w", "-O1", work.write("a.c", source))
    run_inputs(work, [[] for _ in decisions], "empty.db")
    inputs = []
    for decision in decisions:  # random inputs would seldom get far
        rows = work.sql(
            "SELECT to_show_true FROM mcdc_coverage WHERE line = ? AND side = 'host'",
            decision.place[0],
            db="empty.db",
        )
        inputs.append(
            ["".join(chance.choice("TF") if c == "-" else c for c in x) for (x,) in chance.sample(rows, 9)]
        )
        for x in inputs[-1]:
            decision.run(x)
    assert run_inputs(work, inputs, side=side) == defined(decisions)
