"""The tree that this package lies in, at lib/cucov/python/cucov."""

from pathlib import Path

PREFIX = Path(__file__).absolute().parents[4]


def command() -> str:
    return str(PREFIX / "bin" / "cucov")
