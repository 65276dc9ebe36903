"""The hooks in Triton: where a function came from, compiling with probes, their cache, and autotuning."""

from __future__ import annotations

import contextlib
import copy
import dataclasses
import functools
import hashlib
import importlib
import inspect
import os
import re
import sys
import weakref
from collections import defaultdict
from collections.abc import Callable, Iterable
from pathlib import Path
from types import ModuleType
from typing import Any

import triton
import triton.language as tl
from triton.backends.nvidia.compiler import CUDABackend
from triton.compiler import compiler
from triton.runtime import Autotuner, JITFunction
from triton.runtime.cache import FileCacheManager

from cucov import for_triton, lowering, sources, startup
from cucov.marking import Function
from cucov.triton_build import IN_SPECIALISED_LOOP, Build, now

MAY_END_THREAD = re.compile(r"\b(trap|exit);")
MAY_ASSERT = re.compile(r"\b(device_)?assert\b")
MAY_WAIT = re.compile(r"\batom\.|\bld\.(global\.)?(volatile|acquire|relaxed|gpu|sys|cv|cg)\b")
SHARED_KIB = {
    75: 64,
    80: 163,
    86: 99,
    87: 163,
    89: 99,
    90: 227,
    100: 227,
    103: 227,
    110: 227,
    120: 99,
    121: 99,
}
SHARED_KIB_ANYWHERE, TENSOR_MEMORY_COLUMNS = 48, 512

JIT_CALLABLE = getattr(sys.modules[JITFunction.__module__], "JITCallable", JITFunction)  # from 3.5
CARRIERS = (
    JIT_CALLABLE,
    staticmethod,
    tl.constexpr,
    type,
    dict,
    tuple,
)  # other members may lead all over the heap

plain_compile = compiler.compile
kernels: weakref.WeakValueDictionary[int, Any] = weakref.WeakValueDictionary()  # every JITFunction, by id


def function_of(kernel: Any) -> Function | None:
    """`now.copies` has those of torch.compile's copies, while one is compiled with probes."""
    return sources.function_of(inspect.unwrap(kernel.fn)) or getattr(now, "copies", {}).get(id(kernel))


def _members_of(value: Any) -> list[object]:
    """A class, an object or a dict can be a constexpr, and carry functions. None of their code runs here."""
    kind = type(value)
    if issubclass(kind, dict):
        return list(dict.values(value))
    if issubclass(kind, ModuleType):
        return []
    members: list[object] = []
    for owner in (value, *(value if issubclass(kind, type) else kind).__mro__):
        with contextlib.suppress(AttributeError):
            members += object.__getattribute__(owner, "__dict__").values()
    return members


def _parts_of(value: Any) -> Iterable[object]:
    kind = type(value)
    if issubclass(kind, tl.constexpr):
        return [value.value]
    if issubclass(kind, tl.tuple):
        return list(value.values)
    if issubclass(kind, (JIT_CALLABLE, staticmethod)):
        return [getattr(value, "fn", None) or getattr(value, "__func__", None)]
    if issubclass(kind, type) and getattr(value, "__triton_aggregate__", False):
        return list(vars(value).values())
    return [
        member
        for member in _members_of(value)
        if issubclass(type(member), CARRIERS) or dataclasses.is_dataclass(type(member))
    ]


def reachable_kernels(roots: Iterable[object]) -> list[Any]:
    return [value for value in sources.reachable(roots, _parts_of) if issubclass(type(value), JITFunction)]


def leave_unmeasured(roots: Iterable[object], cause: str) -> None:
    sources.leave_unmeasured(filter(None, map(function_of, reachable_kernels(roots))), cause)


@functools.cache
def _own_version() -> str:
    files = [Path(startup.COMMAND), *sorted(Path(__file__).parent.glob("*.py"))]
    return repr([(status.st_size, status.st_mtime_ns) for status in map(os.stat, files)])


class _Cache(FileCacheManager):  # type: ignore[misc]
    """Probed code stays out of the user's cache."""

    folder = os.path.join(os.environ.get("CUCOV_JIT_CACHE", ""), "triton")

    def __init__(self, key: str) -> None:
        self.key, self.cache_dir = key, os.path.join(self.folder, key)
        self.lock_path = os.path.join(self.cache_dir, "lock")
        os.makedirs(self.cache_dir, exist_ok=True)


class _Compilation:
    """One call of `triton.compile` for a kernel that reaches covered code."""

    def __init__(self, src: Any, rest: tuple[Any, ...], options: dict[str, Any], reached: list[Any]) -> None:
        self._src, self._reached = src, reached
        self._compile: Callable[[Any], Any] = lambda source: plain_compile(source, *rest, **options)
        self.functions = list(dict.fromkeys(filter(None, map(function_of, reached))))

    @functools.cached_property
    def plain(self) -> Any:
        running, now.running = getattr(now, "running", None), None
        try:
            return self._compile(self._src)
        finally:
            now.running = running

    def probed(self) -> Any:
        """If markers are in the way, it does with that of the kernel's start."""
        importlib.import_module("cucov.triton_markers")  # late, as the code generator is slow to import
        try:
            return self._attempt(None)
        except Exception as error:
            if len(self.build.markers) == 1 and not isinstance(error, lowering.LoweringError):
                raise
            cause = lowering.cause_of(error)
        return self._attempt(cause)

    def _attempt(self, refusal: str | None) -> Any:
        self.build = Build(function_of, is_careful=False, refusal=refusal)
        # Triton's key lacks the paths, the rest of each file, and the settings.
        facts = [(function.source.facts, function.node.lineno) for function in self.functions]
        key = repr((self._src.hash(), facts, refusal, _own_version()))
        source = copy.copy(self._src)
        source.hash = lambda: hashlib.sha256(key.encode()).hexdigest()
        now.running = self
        try:
            kernel = self._compile(source)
        finally:
            now.running = None
        kernel.src = self._src
        self._check_room(kernel.metadata)
        return kernel

    def _check_room(self, probed: Any) -> None:
        shared = SHARED_KIB.get(probed.target.arch, SHARED_KIB_ANYWHERE) * 1024
        for name, limit in (("shared", shared), ("tmem_size", TENSOR_MEMORY_COLUMNS)):
            taken = getattr(probed, name, 0) or 0
            if taken > limit and taken > (getattr(self.plain.metadata, name) or 0):
                raise lowering.LoweringError("they would take more memory than a block has")

    def change_stages(self, stages: dict[str, Any], options: Any) -> None:
        if triton.knobs.compilation.override or getattr(options, "ir_override", None):
            raise lowering.LoweringError("its code is overridden")
        text = "\n".join(kernel.src for kernel in self._reached)
        may_assert = options.debug and (options.sanitize_overflow or MAY_ASSERT.search(text))
        self.build.is_careful = bool(
            self.functions[0].source.is_eager or may_assert or MAY_END_THREAD.search(text)
        )
        make_ttgir, make_ptx = stages["ttgir"], stages["ptx"]
        stages["ttgir"] = lambda *arguments: self._watch_markers(make_ttgir, *arguments)
        stages["ptx"] = lambda *arguments: self._lower(make_ptx(*arguments), options)

    def _watch_markers(self, make_ttgir: Any, module: Any, metadata: Any) -> Any:
        """Sharing work out among warps can drop a marker in code that does run."""
        before = lowering.markers_in(str(module)) if self.build.has_specialised_warps else set()
        if before and metadata["arch"] == "sm90" and not self._src.fn.is_gluon():  # this pass fails on any
            raise lowering.LoweringError(IN_SPECIALISED_LOOP)
        module = make_ttgir(module, metadata)
        for number in before and before - lowering.markers_in(str(module)):
            self.build.doubted(IN_SPECIALISED_LOOP).update(*self.build.markers[number])
        return module

    def _lower(self, ptx: str, options: Any) -> str:
        """Triton bounds its blocks, so any fits. Only blocks that wait for each other need the plain occupancy."""
        build = self.build
        may_wait = options.launch_cooperative_grid or (build.has_while and MAY_WAIT.search(ptx))
        doubts = {site: cause for cause, sites in build.doubts.items() for site in sites}
        functions = build.functions or self.functions
        return lowering.lower(
            build.with_first_marker(ptx),
            functions,
            build.markers,
            doubts,
            self.plain.kernel if may_wait else None,
        )


@functools.wraps(plain_compile)
def _compile(src: Any, *rest: Any, **options: Any) -> Any:
    compilation = None
    if sources.has_covered_files() and isinstance(src, compiler.ASTSource):
        with sources.harmless():
            if not hasattr(src.fn, "cucov_is_trial"):
                compilation = _Compilation(
                    src, rest, options, reachable_kernels([src.fn, *src.constants.values()])
                )
    if not compilation or not compilation.functions:
        return plain_compile(src, *rest, **options)
    cause = for_triton.version_doubt()
    if not cause:
        try:
            kernel = compilation.probed()
        except Exception as error:  # noqa: BLE001 - if it is the user's, the plain compile raises it
            cause = lowering.cause_of(error)
        else:
            with sources.harmless():
                lowering.attach(kernel.kernel)
            return kernel
    kernel = compilation.plain
    sources.leave_unmeasured(compilation.functions, cause)
    return kernel


def _for_trials(runner: Any) -> Any:
    """A copy that ends in a kernel without probes, which has compiled kernels of its own."""
    if not isinstance(runner, JITFunction):
        twin = copy.copy(runner)
        twin.fn = _for_trials(runner.fn)
        return twin
    if hasattr(runner, "cucov_is_trial"):
        return runner
    if not hasattr(runner, "cucov_trial"):
        twin = copy.copy(runner)
        twin.cucov_is_trial, twin.device_caches = True, defaultdict(twin.create_binder)
        runner.cucov_trial = twin
    return runner.cucov_trial


def _hook_definitions() -> None:
    @sources.hook(JITFunction, "__init__")
    def define(plain: Any, self: Any, fn: Any, *arguments: Any, **options: Any) -> None:
        plain(self, fn, *arguments, **options)
        if not sources.COMPILERS_OWN.match(getattr(fn, "__module__", None) or ""):
            kernels[id(self)] = self
        function_of(self)

    @sources.hook(Autotuner, "_bench")
    def bench(plain: Any, self: Any, *arguments: Any, **options: Any) -> Any:
        """No test sees a trial's result, so it covers nothing. It also picks the winner of a plain run."""
        with sources.harmless():
            self = _for_trials(self) if sources.has_covered_files() else self
        return plain(self, *arguments, **options)


def _hook_compiler() -> None:
    @sources.hook(compiler, "get_cache_manager")
    def get_cache(plain: Any, key: str) -> Any:
        return _Cache(key) if getattr(now, "running", None) else plain(key)

    @sources.hook(CUDABackend, "add_stages")
    def add_stages(plain: Any, self: Any, stages: dict[str, Any], options: Any, *rest: Any) -> None:
        plain(self, stages, options, *rest)
        if getattr(now, "running", None):
            now.running.change_stages(stages, options)

    triton.compile = triton.compiler.compile = compiler.compile = _compile


def install() -> None:
    _hook_compiler()
    _hook_definitions()
