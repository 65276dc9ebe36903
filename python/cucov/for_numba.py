"""Gives Numba's CUDA kernels probes."""

from __future__ import annotations

import importlib
import sys

from cucov import sources

OLDEST, NEWEST = (0, 26), (0, 30)


def _doubt() -> str | None:
    if "simulator" in sys.modules["numba.cuda"].jit.__module__:
        return sources.SIMULATED
    if "numba_cuda" not in str(sys.modules["numba.cuda"].__file__):
        return "this is Numba's built-in CUDA target, and not numba-cuda"
    return sources.check_version(
        "numba-cuda", importlib.import_module("numba_cuda").__version__, OLDEST, NEWEST
    )


def install() -> None:
    sources.start()
    try:
        doubt = _doubt()
        if not doubt:
            from cucov import numba_compile

            numba_compile.install()
    except Exception as error:  # noqa: BLE001 - a fork may differ in any way
        doubt = f"this numba-cuda is not as cucov expects ({error})"
    if doubt:
        sources.give_up("numba", doubt)
