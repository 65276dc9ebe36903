"""Hands PTX and sites to `cucov lower`, and notes to the collector."""

from __future__ import annotations

import ctypes
import json
import os
import re
import subprocess
import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cucov import startup

if TYPE_CHECKING:
    from cucov.marking import Function, Outcomes, Site

    Rows = list[tuple[Site, dict[str, Any]]]

NOTES_HEAD = re.compile(rb"\x7fCUCOVN\n(.{8})", re.DOTALL)  # with the size of what the frame holds
NOTES_FRAME = 24

_START_FOLDER = os.path.realpath("/proc/self/cwd")  # unlike getcwd, this works in one that was removed
_ENVIRONMENT = {
    name: value
    for name, value in os.environ.items()
    if name.startswith("CUCOV_") or name in ("HOME", "LD_LIBRARY_PATH")
}
_attached: set[bytes] = set()


class LoweringError(Exception):
    """Its text says why code goes without probes."""


class _Object(ctypes.Structure):
    """struct cucov_object of device/layout.h."""

    _fields_ = (
        ("layout", ctypes.c_uint32),
        ("kind", ctypes.c_uint32),
        ("hits", ctypes.c_uint64 * 2),
        ("notes", ctypes.c_char_p),
        ("notes_size", ctypes.c_uint64),
        ("rest", ctypes.c_uint64 * 4),
    )


def command(*arguments: str) -> bytes:
    """The settings are those with which the program started, wherever it has gone since."""
    done = subprocess.run(
        [startup.COMMAND, "lower", *arguments],
        cwd=_START_FOLDER if os.path.isdir(_START_FOLDER) else "/",
        env=_ENVIRONMENT,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        check=False,
    )
    if done.returncode or not done.stdout:
        raise LoweringError(
            done.stderr.decode(errors="replace").strip().removeprefix("cucov: ") or "cucov lower failed"
        )
    return done.stdout


def cause_of(error: BaseException) -> str:
    """One short line. A compiler's own error is the innermost."""
    while error.__cause__:
        error = error.__cause__
    text = (
        (str(error).replace("\0", "").strip().splitlines() or [""])[-1][:200]
        .encode(errors="replace")
        .decode()
    )
    return (
        text
        if isinstance(error, LoweringError)
        else f"it does not compile with them ({type(error).__name__}: {text})"
    )


def marker(number: int, outcomes: int, bits: str) -> str:
    """It is a comment until it is lowered, so IR that a program reads and compiles for itself does no harm.

    Each has a word of its own, which lowering packs: bit 0 is for true, and bit 1 for false.
    """
    return f"/*cucov {number}, {(1 << outcomes) - 1}, {bits};*/"


def markers_in(text: str) -> set[int]:
    return {int(number) for number in re.findall(r"/\*cucov (\d+), [13], ", text)}


def _run(rows: Rows, head: dict[str, Any], ptx: str | None = None, plain: bytes | None = None) -> bytes:
    files = {source: number for number, source in enumerate(dict.fromkeys(site.file for site, _ in rows))}
    first = rows[0][0].file
    listing = head | first.settings
    listing["files"] = [
        {"path": source.stored_path if source.root == first.root else source.path, "hash": source.hash}
        for source in files
    ]
    listing["sites"] = [site._asdict() | more | {"file": files[site.file]} for site, more in rows]
    with tempfile.TemporaryDirectory(prefix="cucov-") as folder:

        def written(name: str, contents: bytes) -> str:
            Path(folder, name).write_bytes(contents)
            return os.path.join(folder, name)

        arguments = ["--plain", written("plain.cubin", plain)] if plain else []
        arguments += [written("marked.ptx", ptx.encode())] if ptx else []
        return command(*arguments, written("sites.json", json.dumps(listing).encode()))


def lower(
    ptx: str,
    functions: Iterable[Function],
    markers: Mapping[int, Outcomes],
    doubts: Mapping[Site, str],
    plain: bytes | None,
) -> str:
    """`doubts` has causes for sites that can run unseen. `plain` is a cubin whose occupancy must be kept."""
    probes: dict[Site, list[int]] = {}
    for number, outcomes in markers.items():
        for bit, sites in enumerate(outcomes):
            for site in sites:
                probes.setdefault(site, []).append(number * 32 + bit)
    rows: Rows = []
    for site in (site for function in functions for site in function.sites):
        ways: list[dict[str, Any]] = [{"probe": probe} for probe in probes.get(site, ())]
        ways += [{"doubt": doubts[site]}] if site in doubts else []
        rows += [(site, way) for way in ways or [{}]]
    target = re.search(r"^\.target (\w+)", ptx, re.MULTILINE)
    if not target or not rows:
        raise LoweringError("its compiler left out what cucov needs")
    head = {"arch": target[1], "probe_count": (max(markers, default=0) + 1) * 32}
    return _run(rows, head, re.sub(r"/\*(cucov [^*]*)\*/", r"\1", ptx), plain).decode()


def attach(carrier: bytes) -> None:
    """Hands over the notes in these bytes, so that they count even if no GPU ever loads them."""
    path = os.environ.get("CUDA_INJECTION64_PATH", "")
    notes = b"".join(
        carrier[head.start() :][: NOTES_FRAME + int.from_bytes(head[1], "little")]
        for head in NOTES_HEAD.finditer(carrier)
    )
    if not notes or "cucov" not in os.path.basename(path) or notes in _attached:
        return
    _attached.add(notes)
    unit = _Object(layout=2, notes=notes, notes_size=len(notes))
    ctypes.pythonapi.Py_IncRef(ctypes.py_object(unit))  # the collector reads it after Python has ended
    ctypes.CDLL(path).cucov_attach(ctypes.byref(unit))


def declare(functions: Iterable[Function], doubt: str | None = None) -> None:
    """They are missed unless a launch covers them. With a doubt they are unmeasured instead."""
    more = {"doubt": doubt} if doubt else {}
    rows = [(site, more) for function in functions for site in function.sites]
    if rows:
        attach(_run(rows, {}))
