"""Triton's interpreter runs kernels in Python, where coverage.py sees them and cucov does not."""

from __future__ import annotations

import inspect
import sys
from typing import Any

from cucov import for_triton, sources


def install() -> None:
    if for_triton.version_doubt():
        return

    @sources.hook(sys.modules["triton.runtime.interpreter"].InterpretedFunction, "__init__")
    def define(plain: Any, self: Any, fn: Any, *arguments: Any, **options: Any) -> None:
        plain(self, fn, *arguments, **options)
        function = sources.function_of(inspect.unwrap(fn))
        sources.leave_unmeasured([function] if function else [], sources.INTERPRETED)
