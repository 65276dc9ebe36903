"""Waits for the program to import a kernel compiler or a test tool, and then loads cucov's module for it.

Every Python under `cucov run` loads this, so it imports nothing that the interpreter has not.
"""

import os
import sys
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from importlib.machinery import ModuleSpec
    from types import ModuleType
    from typing import Any

COMPILERS = {
    "triton": "for_triton",
    "triton.compiler.code_generator": "for_generator",
    "triton.runtime.interpreter": "for_interpreter",
    "torch._inductor.runtime.triton_heuristics": "for_inductor",
    "numba.cuda": "for_numba",
}
FOLDER = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))  # lib/cucov/python of the installed tree
COMMAND = os.path.normpath(os.path.join(FOLDER, "../../../bin/cucov"))
STARTED = time.time()


def warn(message: str) -> None:
    print(f"cucov: warning: {message}", file=sys.stderr)


def covers_kernels() -> bool:
    return bool(os.environ.get("CUCOV_JIT_CACHE")) and os.environ.get("CUCOV_JIT") != "0"


def _install(name: str) -> None:
    try:
        __import__(f"{__package__}.{name}", fromlist=["install"]).install()
    except Exception as error:  # noqa: BLE001 - the program goes on
        warn(f"{name} failed, and measures nothing: {error!r}")


class _Loader:
    """Stands in for a module's loader until the module runs, which then sees only its own."""

    def __init__(self, spec: "ModuleSpec", waiting: "dict[str, str]") -> None:
        self._loader: Any = spec.loader
        self._spec = spec
        self._waiting = waiting

    def __getattr__(self, name: str) -> "Any":
        return getattr(object.__getattribute__(self, "_loader"), name)

    def exec_module(self, module: "ModuleType") -> None:
        self._spec.loader = module.__loader__ = self._loader
        self._loader.exec_module(module)
        ours = self._waiting.pop(self._spec.name, None)
        if ours:
            _install(ours)


class _Finder:
    """A look for a module is no import: PyTorch looks for Triton long before it needs it."""

    def __init__(self, waiting: "dict[str, str]") -> None:
        self._waiting = waiting

    def find_spec(
        self, name: str, path: "Sequence[str] | None" = None, target: "ModuleType | None" = None
    ) -> "ModuleSpec | None":
        if name not in self._waiting:
            return None
        for finder in sys.meta_path[sys.meta_path.index(self) + 1 :]:
            spec = finder.find_spec(name, path, target) if hasattr(finder, "find_spec") else None
            if spec is None:
                continue
            if hasattr(spec.loader, "exec_module"):
                spec.loader = _Loader(spec, self._waiting)  # type: ignore[assignment]
            return spec
        return None


def start() -> None:
    if any(isinstance(finder, _Finder) for finder in sys.meta_path):
        return
    waiting = {"_pytest.config": "for_pytest", "coverage.sqldata": "for_coverage"}
    if covers_kernels():
        waiting.update(COMPILERS)
    sys.meta_path.insert(0, _Finder(waiting))
    for name in [name for name in waiting if name in sys.modules]:  # a .pth file imported it
        _install(waiting.pop(name))
