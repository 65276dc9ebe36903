"""torch.compile copies a user's kernel into a file of its own, and compiles, caches and tunes that copy.

All that stays plain. Only the winner is compiled once more, with probes, just before its first real launch.
"""

from __future__ import annotations

import ast
import sys
from typing import Any

from cucov import lowering, sources
from cucov.marking import Function, body_shape

OLDEST, NEWEST = (2, 8), (2, 16)
IN_WRAPPER = "torch.compile built it into a C++ wrapper"


def _shape(kernel: Any) -> object:
    definition = ast.parse(kernel.src).body[0]
    return isinstance(definition, ast.FunctionDef) and body_shape(definition)


def _traced_kernels() -> list[Any]:
    """Those that torch.compile has met, without their autotuners."""
    module = sys.modules.get("torch._higher_order_ops.triton_kernel_wrap")
    traced = module.kernel_side_table.id_to_kernel.values() if module else ()
    return [kernel.fn if hasattr(kernel, "configs") else kernel for kernel in traced]


def _origins(copy: Any) -> list[dict[str, Function]]:
    """For each kernel that this may be a copy of, the covered functions that it reaches, by name."""
    from cucov.triton_compile import function_of, kernels, reachable_kernels

    shape = _shape(copy)
    alike = [kernel for kernel in list(kernels.values()) if kernel.arg_names == copy.arg_names]
    alike = [kernel for kernel in alike if _shape(kernel) == shape]
    alike = [kernel for kernel in alike if kernel.__name__ == copy.__name__] or alike
    if len(alike) > 1:
        alike = [kernel for kernel in alike if id(kernel) in map(id, _traced_kernels())] or alike
    origins = []
    for kernel in alike:
        named = {callee.__name__: function_of(callee) for callee in reachable_kernels([kernel])[1:]}
        named[copy.__name__] = function_of(kernel)
        origin = {name: function for name, function in named.items() if function}
        origins += [] if origin in origins else [origin]
    return origins


def _compile_with_probes(tuner: Any, plain: Any, origins: list[dict[str, Function]]) -> Any:
    from cucov.triton_build import now
    from cucov.triton_compile import reachable_kernels

    if len(origins) > 1:
        raise lowering.LoweringError("torch.compile copied it, and another kernel has the same text")
    if plain.store_cubin:
        raise lowering.LoweringError(IN_WRAPPER)
    if tuner.fn.fn is None:  # it came from a worker, or a cache
        tuner.fn = tuner._reload_kernel().fn
    now.copies = {id(copy): origins[0].get(copy.__name__) for copy in reachable_kernels([tuner.fn])}
    try:
        return tuner._precompile_config(plain.config).make_launcher()
    finally:
        now.copies = {}


def _probed_launcher(tuner: Any, plain: Any) -> Any:
    """Or else the plain one."""
    with sources.harmless():
        origins = _origins(tuner.fn) if "cucov.triton_compile" in sys.modules else []
        try:
            return _compile_with_probes(tuner, plain, origins) if any(origins) else plain
        except Exception as error:  # noqa: BLE001 - the plain launcher stays
            functions = {function: None for origin in origins for function in origin.values()}
            sources.leave_unmeasured(functions, lowering.cause_of(error))
    return plain


def _choose_launcher(tuner: Any) -> None:
    """A launch while a graph is being compiled is a trial too, with inputs that were made up."""
    (current,) = tuner.launchers
    chosen = plain = getattr(current, "cucov_plain", current)
    virtualized = sys.modules.get("torch._inductor.virtualized")
    if plain.store_cubin or not virtualized or isinstance(virtualized.V.graph, virtualized.NullHandler):
        if not hasattr(plain, "cucov_probed"):
            plain.cucov_probed = _probed_launcher(tuner, plain)
            plain.cucov_probed.cucov_plain = plain
        chosen = plain.cucov_probed
    if chosen is not current:
        tuner.launchers, tuner._cached_launcher = [chosen], None


def _doubt_traced_kernels(cause: str | None) -> None:
    """A wrapper that comes from a cache launches them with no word to Python."""
    with sources.harmless():
        caches = sys.modules.get("torch._inductor.codecache")
        cause = cause or (IN_WRAPPER if caches and caches.CppWrapperCodeCache.cache else None)
        if cause and "cucov.triton_compile" in sys.modules:
            from cucov.triton_compile import leave_unmeasured

            leave_unmeasured(_traced_kernels(), cause)


def install() -> None:
    doubt = sources.check_version("PyTorch", sys.modules["torch"].__version__, OLDEST, NEWEST)
    sources.at_end(lambda: _doubt_traced_kernels(doubt))
    if doubt:
        return
    tuner_class = sys.modules["torch._inductor.runtime.triton_heuristics"].CachingAutotuner

    @sources.hook(tuner_class, "run")
    def run(plain: Any, self: Any, *arguments: Any, **options: Any) -> Any:
        if self.custom_kernel and not self.triton_interpret:
            if not self.launchers:
                self.precompile()
            if len(self.launchers) == 1:
                _choose_launcher(self)
        return plain(self, *arguments, **options)

    @sources.hook(tuner_class, "autotune_to_one_config")
    def tune(plain: Any, self: Any, *arguments: Any, **options: Any) -> None:
        plain(self, *arguments, **options)
        if self.custom_kernel:
            _choose_launcher(self)
