#!/usr/bin/env python3
"""Checks that the scanner finds each function body that clang does, in a source and all that it includes.

    scripts/compare_bodies.py build/testing/list_functions nvcc -std=c++17 -Iinclude app.cu

The compiler only preprocesses. clang reads its output as plain C++ and goes on after errors, so it may miss a few.
"""

import re
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

FUNCTION = re.compile(r"(Function|CXXMethod|CXXConstructor|CXXDestructor|CXXConversion)Decl ")
DOES_NOT_COUNT = re.compile(r" (implicit|consteval) |' .*\bdefault\b")
PLACE = re.compile(r"(?:line|\.ii):(\d+):(\d+)|col:(\d+)")


@dataclass
class Node:
    text: str
    places: list[tuple[int, int]]  # lines and columns: its start, its end, and a declaration's name
    parent: "Node | None"
    has_initializers: bool = False


def read_ast(path: Path, standard: str) -> Iterator[Node]:
    command = [
        "clang++",
        standard,
        "-w",
        "-ferror-limit=0",
        "-fsyntax-only",
        "-Xclang",
        "-ast-dump",
        str(path),
    ]
    ancestors: list[Node] = []
    line = 0  # the dump gives a line only where it changes
    with subprocess.Popen(
        command, errors="replace", stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    ) as clang:
        for row in clang.stdout or []:
            text, places = row.lstrip("|`- "), []
            for number, column, only_column in PLACE.findall(text.partition(" '")[0]):
                line = int(number or line)
                places.append((line, int(column or only_column)))
            del ancestors[(len(row) - len(text)) // 2 :]
            ancestors.append(Node(text, places, ancestors[-1] if ancestors else None))
            yield ancestors[-1]


def is_body(node: Node) -> bool:
    function = node.parent.text if node.parent else ""
    counts = FUNCTION.match(function) and not DOES_NOT_COUNT.search(function)
    return bool(counts and node.text.startswith("CompoundStmt") and node.places)


def ends_of_bodies(nodes: Iterator[Node]) -> set[tuple[int, int]]:
    """Of those that count: they have a statement, or follow an initialiser that is written."""
    ends = set()
    for node in nodes:
        parent = node.parent
        if not parent or not parent.parent:
            continue
        if parent.text.startswith("CXXCtorInitializer") and node.places and parent.parent.places:
            parent.parent.has_initializers |= max(node.places) > parent.parent.places[-1]
        if is_body(node) and parent.has_initializers:
            ends.add(node.places[-1])
        if is_body(parent) and not node.text.startswith("NullStmt"):
            ends.add(parent.places[-1])
    return ends


def without_cuda(text: str) -> str:
    text = re.sub(r"__attribute__\(\((host|device|global|shared|constant|\w+_builtin)\)\)", "", text)
    return re.sub(r"<<<[^;]*?>>>(?=\s*\()", lambda launch: "\n" * launch[0].count("\n"), text)


def main(lister: str, compiler: list[str]) -> bool:
    text = subprocess.check_output([*compiler, "-E"], text=True)
    text = re.sub(r"^#.*\n|^\s*\n", "", text, flags=re.MULTILINE)
    standard = next((word for word in compiler if word.startswith("-std=")), "-std=c++17")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "unit.ii")
        path.write_text(text)
        ours = [row.split("\t") for row in subprocess.check_output([lister, path], text=True).splitlines()]
        path.write_text(without_cuda(text))
        theirs = Counter(line for line, _ in ends_of_bodies(read_ast(path, standard)))
    absent = list((theirs - Counter(int(line) for line, _ in ours)).elements())
    unknown = [int(line) for line, name in ours if name.endswith("{unknown}")]
    lines = text.split("\n")
    for what, numbers in ("absent", absent), ("not recognised", unknown):
        for line in numbers:
            print(f"{what}: the body that ends in", *lines[max(0, line - 4) : line], sep="\n    ")
    print(
        f"clang finds {theirs.total()} bodies, cucov {len(ours)}:",
        f"{len(absent)} absent, {len(unknown)} not recognised",
    )
    return bool(absent) or not theirs


if __name__ == "__main__":
    sys.exit(main(sys.argv[1], sys.argv[2:]) if len(sys.argv) > 2 else __doc__)
