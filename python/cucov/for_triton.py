"""Gives Triton's kernels probes. Any other compile, and any that fails with probes, is Triton's own."""

from __future__ import annotations

import sys

from cucov import sources

OLDEST, NEWEST = (3, 4), (3, 9)


def version_doubt() -> str | None:
    version = getattr(sys.modules["triton"], "__version__", "another module of that name")
    return sources.check_version("Triton", version, OLDEST, NEWEST)


def install() -> None:
    sources.start()
    doubt = version_doubt()
    if not doubt:
        try:
            from cucov import triton_compile

            triton_compile.install()
        except Exception as error:  # noqa: BLE001 - a fork of Triton may differ in any way
            doubt = f"this Triton is not as cucov expects ({error})"
    if doubt:
        sources.give_up("triton", doubt)
