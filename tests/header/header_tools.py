"""What the tests of cucov.h share."""

from pathlib import Path

PROGRAMS = Path(__file__).parent / "programs"


def includes(work):
    return [f"-I{work.prefix / 'include'}", f"-I{PROGRAMS}"]


def shown(done):
    """A program's "LABEL: VALUE" lines."""
    pairs = (line.split(":", 1) for line in done.stdout.splitlines())
    return {label: value.strip() for label, value in pairs}


def spell(*probes):
    return " ".join(map(str, sorted(probes)))
