#!/usr/bin/env python3
"""Checks that cucov's edits leave the meaning of a project's source alone.

Each nvcc command of a compile_commands.json runs twice: plain, and under cucov with probes that compile to
nothing. The two objects must be the same, byte for byte. The project's own outputs are not touched. It needs
cucov on PATH and nvcc 12.9 or newer, and exits with 1 if a unit differs, or if none was compared.
"""

import argparse
import difflib
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path

# Outputs, and debug information, which holds columns and scopes.
DROPPED = {"-MD", "-MMD", "-MP", "-G", "--device-debug", "-g", "--debug", "-lineinfo", "--generate-line-info"}
DROPPED_WITH_VALUE = {"-o", "--output-file", "-MF", "-MT", "-odir", "--keep-dir"}


@dataclass
class Unit:
    source: str
    directory: str
    command: list[str]


@dataclass
class Build:
    messages: str
    output: bytes | None
    listing: list[str]


def read_units(path: Path) -> list[Unit]:
    units = []
    for entry in json.loads(path.read_bytes()):
        words = entry.get("arguments") or shlex.split(entry["command"])
        start = next((i for i, word in enumerate(words) if Path(word).name == "nvcc"), None)
        if start is None:
            continue
        pairs = zip(["", *words[start:]], words[start:])
        kept = [
            word
            for before, word in pairs
            if before not in DROPPED_WITH_VALUE and word not in DROPPED | DROPPED_WITH_VALUE
        ]
        units.append(Unit(entry["file"], entry["directory"], kept))
    return units


def build(unit: Unit, launcher: list[str], folder: Path) -> Build:
    """Both builds use one folder, since its name gets into the object."""
    output = folder / "unit.o"
    flags = ["-o", str(output), "--keep", "--keep-dir", str(folder), "-frandom-seed=1", "-Xcompiler", "-g0"]
    done = subprocess.run(
        [*launcher, *unit.command, *flags],
        cwd=unit.directory,
        env=os.environ | {"CUCOV_EMPTY_PROBES": "1"},
        capture_output=True,
        text=True,
        errors="replace",
        check=False,
    )
    result = Build(done.stderr, None, [])
    if not done.returncode:
        result.output = output.read_bytes()
        host = subprocess.run(["objdump", "-drC", output], capture_output=True, check=False).stdout
        ptx = b"".join(path.read_bytes() for path in sorted(folder.glob("*.ptx")))
        result.listing = (ptx + host).decode(errors="replace").splitlines()
    for path in folder.iterdir():
        path.unlink()
    return result


def compare(flags: list[str], unit: Unit) -> tuple[str, str]:
    """Returns the verdict, and what there is to say about it."""
    with tempfile.TemporaryDirectory() as folder:
        plain = build(unit, [], Path(folder))
        if plain.output is None:
            return "skipped", f"it does not build plain\n{plain.messages[:1000]}"
        edited = build(unit, ["cucov", *flags], Path(folder))
    if edited.output is None:
        return "different", f"it does not build with cucov\n{edited.messages[:1000]}"
    if edited.output != plain.output:
        lines = difflib.unified_diff(plain.listing, edited.listing, "plain", "edited", lineterm="")
        return "different", "\n".join(["the objects differ", *(line[:200] for line in islice(lines, 40))])
    said = [line for line in edited.messages.splitlines() if line.startswith("cucov: ")]
    edits = sum(int(count) for count in re.findall(r"its (\d+) \w+ edits are empty", "\n".join(said)))
    details = "\n".join([f"{edits} edits", *(line for line in said if "edits are empty" not in line)])
    return "same" if edits else "skipped", details


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        epilog="Other flags go to cucov, like --root=DIR. The level is `condition` unless one says otherwise.",
    )
    parser.add_argument("commands", type=Path, help="a compile_commands.json")
    parser.add_argument("-j", "--jobs", type=int, default=os.cpu_count())
    arguments, flags = parser.parse_known_args()
    try:
        units = read_units(arguments.commands)
    except (OSError, ValueError, KeyError, AttributeError) as error:
        parser.error(f"cannot read {arguments.commands} as a compilation database: {error!r}")
    verdicts: Counter[str] = Counter()
    with ThreadPoolExecutor(arguments.jobs) as pool:
        results = pool.map(partial(compare, ["--level=condition", *flags]), units)
        for unit, (verdict, details) in zip(units, results):
            verdicts[verdict] += 1
            print(f"{verdict}: {unit.source}: {details}", flush=True)
    print(", ".join(f"{verdicts[verdict]} {verdict}" for verdict in ("same", "different", "skipped")))
    return int(verdicts["different"] > 0 or not verdicts["same"])


if __name__ == "__main__":
    sys.exit(main())
