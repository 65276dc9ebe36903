"""Some programs, like those with jax-triton, take a kernel's IR from Triton and compile that themselves."""

from __future__ import annotations

import sys
import traceback
from typing import Any

from cucov import for_triton, sources

# PyTorch only reads the IR, to see which arguments a kernel writes to.
KNOWN_CALLERS = {
    ("triton.compiler.compiler", "compile"),
    ("torch._higher_order_ops.triton_kernel_wrap", "generate_ttir"),
}


def install() -> None:
    if for_triton.version_doubt():
        return

    @sources.hook(sys.modules["triton.compiler.code_generator"], "ast_to_ttir")
    def generate(plain: Any, fn: Any, src: Any, *arguments: Any, **options: Any) -> Any:
        with sources.harmless():
            stack = traceback.walk_stack(sys._getframe())
            callers = ((frame.f_globals.get("__name__"), frame.f_code.co_name) for frame, _ in stack)
            if KNOWN_CALLERS.isdisjoint(callers) and "cucov.triton_compile" in sys.modules:
                from cucov.triton_compile import leave_unmeasured

                leave_unmeasured([fn, *src.constants.values()], "the program compiled it for its own use")
        return plain(fn, src, *arguments, **options)
