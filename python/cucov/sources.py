"""The project's Python files and their kernels. The cucov command says which files are covered, and how."""

from __future__ import annotations

import ast
import atexit
import contextlib
import dis
import functools
import itertools
import json
import os
import re
import sys
import threading
import warnings
import weakref
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

from cucov import lowering, pragmas, startup
from cucov.marking import Function

# What makes a function a kernel, and for which compiler.
DECORATORS = {
    "triton.jit": "triton",
    "triton.runtime.jit": "triton",
    "triton.runtime.jit.jit": "triton",
    "triton.experimental.gluon.jit": "triton",
    "numba.cuda.jit": "numba",
    "numba.cuda.reduce": "numba",
}
MAY_HOLD_KERNELS = re.compile(
    rb"(triton|gluon|cuda)\.(jit|reduce)\b|import\b.*\bjit\b|import (triton|cuda) as "
)
COMPILERS_OWN = re.compile(r"(triton|numba|numba_cuda|torch\._inductor)(\.|$)")
INTERPRETED, SIMULATED = "Triton's interpreter is on", "Numba's simulator is on"

_lock = threading.RLock()
_sources: dict[tuple[str, int, int], Source | None] = {}
_functions: weakref.WeakKeyDictionary[FunctionType, Function | None] = weakref.WeakKeyDictionary()
_seen_paths: set[str] = set()
_doubts: dict[str, str] = {}  # why a compiler's kernels have no probes at all
_last_steps: list[Callable[[], None]] = []


@contextlib.contextmanager
def harmless() -> Iterator[None]:
    """The program goes on, whatever fails within."""
    try:
        yield
    except Exception as error:  # noqa: BLE001
        startup.warn(f"some Python kernels are not measured: {error}")


def hook(owner: Any, name: str) -> Callable[[Callable[..., Any]], None]:
    """Puts the decorated function in the place of another, which it gets as its first argument."""

    def replace(ours: Callable[..., Any]) -> None:
        plain = getattr(owner, name)
        setattr(owner, name, functools.wraps(plain)(lambda *words, **options: ours(plain, *words, **options)))

    return replace


@contextlib.contextmanager
def no_warnings() -> Iterator[None]:
    """Python gave those of a file when it first read it."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        yield


def _definitions(node: ast.AST, scope: str = "") -> Iterator[tuple[ast.FunctionDef, str]]:
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.FunctionDef):
            yield child, scope + child.name
        if not isinstance(child, ast.expr):
            is_scope = isinstance(child, (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef))
            yield from _definitions(child, f"{scope}{getattr(child, 'name', '')}." if is_scope else scope)


def first_line(node: ast.FunctionDef) -> int:
    """As its code object has it."""
    return node.decorator_list[0].lineno if node.decorator_list else node.lineno


class Source:
    """One version of a covered file."""

    def __init__(self, path: str, facts: dict[str, Any]) -> None:
        self.path, self.facts, self.text = path, facts, Path(path).read_bytes()
        self.root, self.stored_path, self.hash = facts["root"], facts["path"], facts["hash"]
        self.level, self.is_eager = facts["level"], facts["eager"]
        self.settings = {name: facts[name] for name in ("root", "level", "eager", "exclude")}
        self.tree = self.parse()
        self.excluded_lines = pragmas.excluded_lines(self.text, self.tree).union(facts["excluded_lines"])
        self.excluded_decisions = self.excluded_lines.union(
            facts["excluded_decisions"], pragmas.marked_lines(self.text, pragmas.NO_BRANCH, with_blocks=False)
        )
        self._line_starts = [0, 0, *itertools.accumulate(map(len, self.text.splitlines(keepends=True)))]
        self._nodes = list(ast.walk(self.tree))
        self._imports = dict(self._find_imports())
        self._definitions = {
            (first_line(node), node.name): (node, name) for node, name in _definitions(self.tree)
        }
        self._functions: dict[tuple[int, str], Function] = {}

    def parse(self) -> ast.Module:
        with no_warnings():
            return ast.parse(self.text, self.path)

    def full_name(self, node: ast.expr) -> str:
        """Like "triton.language.load" for `tl.load`."""
        if isinstance(node, ast.Attribute):
            return f"{self.full_name(node.value)}.{node.attr}"
        return self._imports.get(node.id, node.id) if isinstance(node, ast.Name) else ""

    def extent(self, node: ast.expr) -> tuple[int, int]:
        begin = self._line_starts[node.lineno] + node.col_offset
        return begin, self._line_starts[node.end_lineno or node.lineno] + (
            node.end_col_offset or node.col_offset
        )

    def end_of_head(self, node: ast.stmt) -> int:
        """The last line of a statement, less its body."""
        if not hasattr(node, "body") and not hasattr(node, "cases"):
            return node.end_lineno or node.lineno
        parts = (part for part in ast.iter_child_nodes(node) if isinstance(part, (ast.expr, ast.arguments)))
        return max(
            [node.lineno, *(getattr(inner, "end_lineno", 0) for part in parts for inner in ast.walk(part))]
        )

    def function(self, key: tuple[int, str]) -> Function | None:
        """By its first line and name. From then on it counts."""
        self._declare([key], None)
        return self._functions.get(key)

    def declare_kernels(self) -> None:
        """Also those that the program never gets to define."""
        kernels = dict(self._find_kernels())
        for compiler in sorted(set(kernels.values())):
            self._declare((key for key in kernels if kernels[key] == compiler), _doubts.get(compiler))

    def _declare(self, keys: Iterable[tuple[int, str]], doubt: str | None) -> None:
        new = {
            key: Function(self, *self._definitions[key])
            for key in keys
            if key in self._definitions and key not in self._functions
        }
        self._functions.update(new)
        lowering.declare(new.values(), doubt)

    def _find_imports(self) -> Iterator[tuple[str, str]]:
        for node in self._nodes:
            if isinstance(node, ast.Import):
                yield from ((alias.asname, alias.name) for alias in node.names if alias.asname)
            elif isinstance(node, ast.ImportFrom):
                module = node.module or ""
                for alias in node.names:  # many projects hand these on from a module of their own
                    known = {"triton": "triton", "tl": "triton.language"}.get(alias.name)
                    yield alias.asname or alias.name, known or f"{module}.{alias.name}"

    def _compiler_of(self, decorator: ast.expr) -> str | None:
        return DECORATORS.get(
            self.full_name(decorator.func if isinstance(decorator, ast.Call) else decorator)
        )

    def _find_kernels(self) -> Iterator[tuple[tuple[int, str], str]]:
        by_name: dict[str, list[tuple[int, str]]] = {}
        for key, (node, _) in self._definitions.items():
            by_name.setdefault(node.name, []).append(key)
            yield from (
                (key, compiler) for compiler in map(self._compiler_of, node.decorator_list) if compiler
            )
        for call in self._nodes:
            if isinstance(call, ast.Call) and call.args and isinstance(call.args[0], ast.Name):
                keys, compiler = by_name.get(call.args[0].id, []), self._compiler_of(call.func)
                if compiler and len(keys) == 1:
                    yield keys[0], compiler


def source_at(name: str) -> Source | None:
    """None unless it is a covered file."""
    try:
        status = os.stat(name)
    except (OSError, ValueError):
        return None
    key = os.path.realpath(name), status.st_mtime_ns, status.st_size
    with _lock, harmless():
        if key not in _sources:
            _sources[key] = None
            _seen_paths.add(key[0])
            facts = json.loads(lowering.command("--describe", "--", os.path.abspath(name)))
            if facts:
                source = _sources[key] = Source(key[0], facts)
                source.declare_kernels()
    return _sources[key]


def function_of(function: object) -> Function | None:
    """None if nothing in it counts. First call it as a kernel is defined, when its file is what Python read."""
    if not isinstance(function, FunctionType) or COMPILERS_OWN.match(function.__module__ or ""):
        return None
    with _lock, harmless():
        if function not in _functions:
            _functions[function], code = None, function.__code__
            source = source_at(code.co_filename)
            found = source.function((code.co_firstlineno, code.co_name)) if source else None
            _functions[function] = found if found and found.sites else None
    return _functions[function]


def has_covered_files() -> bool:
    return any(list(_sources.values()))


def is_covered(function: FunctionType) -> bool:
    """Whether it would count as a kernel."""
    return not COMPILERS_OWN.match(function.__module__ or "") and bool(
        source_at(function.__code__.co_filename)
    )


def codes_in(code: CodeType) -> Iterator[CodeType]:
    yield code
    for inner in code.co_consts:
        yield from codes_in(inner) if isinstance(inner, CodeType) else ()


def _used_by(function: FunctionType) -> Iterator[object]:
    """Its globals, closure and defaults, and what it may take from the modules among those."""
    codes, scope = list(codes_in(function.__code__)), function.__globals__
    steps = (step for code in codes for step in dis.get_instructions(code))
    values = [scope.get(step.argval) for step in steps if step.opname == "LOAD_GLOBAL"]
    values += function.__defaults__ or ()
    for cell in function.__closure__ or ():
        with contextlib.suppress(ValueError):  # it is empty
            values.append(cell.cell_contents)
    seen: set[int] = set()
    while values:
        value = values.pop()
        if issubclass(type(value), ModuleType) and id(value) not in seen:
            seen.add(id(value))
            values += [vars(value).get(name) for code in codes for name in code.co_names]
        yield value


def reachable(roots: Iterable[object], parts_of: Callable[[object], Iterable[object]]) -> list[Any]:
    """All that these may call, and themselves. `parts_of` looks into a compiler's own wrappers."""
    found: dict[int, object] = {}
    waiting = list(roots)[::-1]
    while waiting:
        value = waiting.pop()
        if id(value) in found:
            continue
        found[id(value)] = value
        if type(value) is FunctionType:
            is_leaf = (value.__module__ or "").startswith(("triton.", "numba."))
            waiting += () if is_leaf else _used_by(value)
        elif issubclass(type(value), (tuple, list)):
            waiting += value  # type: ignore[arg-type]
        else:
            waiting += parts_of(value)
    return list(found.values())


def leave_unmeasured(functions: Iterable[Function], cause: str) -> None:
    with harmless():
        lowering.declare(functions, cause)


def check_version(name: str, version: str, oldest: tuple[int, int], newest: tuple[int, int]) -> str | None:
    """The cause, if cucov does not know this release's private interfaces."""
    numbers = tuple(int(number) for number in re.findall(r"\d+", version)[:2])
    known = "{}.{} to {}.{}".format(*oldest, *newest)
    return None if oldest <= numbers <= newest else f"cucov knows {name} {known}, and this is {version}"


def give_up(compiler: str, cause: str) -> None:
    """Its kernels are found without its help, at exit, and are unmeasured."""
    _doubts[compiler] = cause


def _declare_imported_files() -> None:
    """A file may hold kernels although it has defined none, as in a function that nothing called."""
    for name, module in list(sys.modules.items()):
        scope = object.__getattribute__(module, "__dict__") if issubclass(type(module), ModuleType) else {}
        path = scope.get("__file__") or getattr(
            scope.get("__loader__"), "path", None
        )  # a script has lost its name
        if not isinstance(path, str) or not path.endswith(".py") or COMPILERS_OWN.match(name):
            continue
        is_installed = "-packages/" in path or path.startswith(os.path.dirname(os.__file__))
        if is_installed and not (_doubts and scope.keys() & {"triton", "tl", "cuda", "jit"}):
            continue
        with contextlib.suppress(OSError):
            if os.path.realpath(path) not in _seen_paths and MAY_HOLD_KERNELS.search(Path(path).read_bytes()):
                source_at(path)


def at_end(step: Callable[[], None]) -> None:
    """It may run more than once."""
    _last_steps.append(step)
    atexit.register(step)


def finish_early() -> None:
    """For a reader that comes before the exit."""
    for step in _last_steps:
        step()


def _renew_lock() -> None:
    global _lock
    _lock = threading.RLock()


@functools.cache
def start() -> None:
    os.register_at_fork(after_in_child=_renew_lock)
    at_end(_declare_imported_files)
