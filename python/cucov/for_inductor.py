"""torch.compile copies a user's kernel into a file of its own, and compiles, caches and tunes that copy.

All that stays plain. Only the winner is compiled once more, with probes, just before its first real launch.
"""

from __future__ import annotations

import ast
import sys
from typing import Any

from cucov import lowering, sources
from cucov.marking import Function, body_shape


def _shape(kernel: Any) -> object:
    definition = ast.parse(kernel.src).body[0]
    return isinstance(definition, ast.FunctionDef) and body_shape(definition)


def _traced_kernels() -> set[int]:
    """The ids of those that torch.compile has met."""
    table = sys.modules["torch._higher_order_ops.triton_kernel_wrap"].kernel_side_table
    return {id(getattr(kernel, "fn", None)) for kernel in table.id_to_kernel.values()} | {
        id(kernel) for kernel in table.id_to_kernel.values()
    }


def _origins(copy: Any) -> list[dict[str, Function]]:
    """For each kernel that this may be a copy of, the covered functions that it reaches, by name."""
    from cucov.triton_compile import function_of, kernels, reachable_kernels

    shape = _shape(copy)
    alike = [kernel for kernel in list(kernels.values()) if kernel.arg_names == copy.arg_names]
    alike = [kernel for kernel in alike if _shape(kernel) == shape]
    alike = [kernel for kernel in alike if kernel.__name__ == copy.__name__] or alike
    if len(alike) > 1:
        alike = [kernel for kernel in alike if id(kernel) in _traced_kernels()] or alike
    origins = []
    for kernel in alike:
        named = {callee.__name__: function_of(callee) for callee in reachable_kernels([kernel])[1:]}
        named[copy.__name__] = function_of(kernel)
        origin = {name: function for name, function in named.items() if function}
        origins += [] if origin in origins else [origin]
    return origins


def _launcher_with_probes(tuner: Any, origins: list[dict[str, Function]]) -> Any:
    from cucov.triton_compile import reachable_kernels
    from cucov.triton_markers import now

    (launcher,) = tuner.launchers
    if len(origins) > 1:
        raise lowering.LoweringError("torch.compile copied it, and another kernel has the same text")
    if launcher.store_cubin:
        raise lowering.LoweringError("torch.compile builds it into a C++ wrapper")
    if tuner.fn.fn is None:  # it came from a worker, or a cache
        tuner.fn = tuner._reload_kernel().fn
    now.copies = {id(copy): origins[0].get(copy.__name__) for copy in reachable_kernels([tuner.fn])}
    try:
        return tuner._precompile_config(launcher.config).make_launcher()
    finally:
        now.copies = {}


def _add_probes(tuner: Any) -> None:
    with sources.harmless():
        origins = _origins(tuner.fn) if "cucov.triton_compile" in sys.modules else []
        try:
            if any(origins):
                tuner.launchers = [_launcher_with_probes(tuner, origins)]
        except Exception as error:  # noqa: BLE001 - the plain launcher stays
            functions = {function: None for origin in origins for function in origin.values()}
            sources.leave_unmeasured(functions, lowering.cause_of(error))
    tuner.launchers[0].cucov_is_final = True


def install() -> None:
    tuner_class = sys.modules["torch._inductor.runtime.triton_heuristics"].CachingAutotuner

    @sources.hook(tuner_class, "run")
    def run(plain: Any, self: Any, *arguments: Any, **options: Any) -> Any:
        if getattr(self, "custom_kernel", False) and not self.triton_interpret:
            if not self.launchers:
                self.precompile()
            if len(self.launchers) == 1 and not hasattr(self.launchers[0], "cucov_is_final"):
                _add_probes(self)
        return plain(self, *arguments, **options)

    @sources.hook(tuner_class, "autotune_to_one_config")
    def tune(plain: Any, self: Any, *arguments: Any, **options: Any) -> None:
        plain(self, *arguments, **options)
        if getattr(self, "custom_kernel", False):
            _add_probes(self)
