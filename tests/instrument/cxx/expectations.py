"""Reads the coverage that a fixture expects, from the comments beside its lines.

    if (a && b) return;   //~ D [+-] {+-+-} h [--] {----}

A letter starts what is expected on a side: D for the device, H for the host, B for both. A capital means that
the line is covered, and a small letter that it is missed. After the letter, `?` means unmeasured, and `-` that the
line itself does not count. `[...]` lists the line's branch outcomes and `{...}` its conditions' outcomes, each
`+` covered, `-` missed or `?` unmeasured. A line with no such comment must not count.

Comments that start with `//!` say how to build it: `flags: ...` for nvcc, `with: ...` for other sources, `level:
condition`, `also: ...` for a second host compiler, and `part` in a file that another one names.
"""

import re
from dataclasses import dataclass, field
from pathlib import Path

FIXTURES = Path(__file__).parent / "fixtures"
STATES = {"+": "covered", "-": "missed", "?": "unmeasured"}
SIDES = {"d": ["device"], "h": ["host"], "b": ["device", "host"]}
EXPECTATION = re.compile(r" *([DHBdhb])([?-]?)(?: \[([-+?]+)\])?(?: \{([-+?]+)\})?")


@dataclass
class Fixture:
    name: str
    sources: list
    flags: list
    level: str
    other_compiler: str | None = None
    # (kind, side, file, line): the states there
    expected: dict = field(default_factory=dict)


def read_expectations(path, expected):
    for number, line in enumerate(path.read_text(errors="replace").split("\n"), 1):
        rest = line.partition("//~")[2].rstrip()
        while rest:
            match = EXPECTATION.match(rest)
            assert match, f"{path.name}:{number}: cannot read {rest!r}"
            letter, mark, branches, conditions = match.groups()
            own = {"": "+" if letter.isupper() else "-", "?": "?", "-": ""}[mark]
            for side in SIDES[letter.lower()]:
                for kind, signs in ("line", own), ("branch", branches), ("condition", conditions):
                    if signs:
                        expected[kind, side, path.name, number] = [STATES[sign] for sign in signs]
            rest = rest[match.end() :]


def load_fixtures():
    for path in sorted(FIXTURES.glob("*.cu")):
        options = dict(re.findall(r"^//! (\w+):? *(.*)", path.read_text(errors="replace"), re.MULTILINE))
        if "part" in options:
            continue
        sources = [path] + [FIXTURES / name for name in options.get("with", "").split()]
        flags = options.get("flags", "").split()
        fixture = Fixture(path.stem, sources, flags, options.get("level", "branch"), options.get("also"))
        for source in sources:
            read_expectations(source, fixture.expected)
        yield fixture


def measured(work):
    """What the workspace's database holds, in the form of `Fixture.expected`."""
    found = {}
    for kind, order in ("line", "line"), ("branch", "branch"), ("condition", "condition"):
        for side, path, line, state in work.sql(
            f"SELECT side, path, line, state FROM {kind}_coverage ORDER BY {order}"
        ):
            found.setdefault((kind, side, path, line), []).append(state)
    return found
