"""Keeps cucov's own modules out of coverage.py's data, where they would pass for the project's."""

from __future__ import annotations

import os
import sys
from typing import Any

from cucov import sources, startup

FOLDER = os.path.realpath(startup.FOLDER) + os.sep


def path_of(name: str) -> str:
    """That of a file in the data."""
    return os.path.realpath(os.path.join(sys.modules["coverage.files"].relative_directory(), name))


def _add(plain: Any, self: Any, *arguments: Any, **options: Any) -> None:
    (files,) = *arguments, *options.values()
    plain(self, {name: seen for name, seen in files.items() if not path_of(name).startswith(FOLDER)})


def install() -> None:
    """Tracing may have begun before cucov did, so `omit` would come too late."""
    for name in "add_lines", "add_arcs":
        sources.hook(sys.modules["coverage.sqldata"].CoverageData, name)(_add)
