"""The hooks in numba-cuda. Markers go into all IR, and are taken out again on every way but a kernel's to its cubin."""

from __future__ import annotations

import re
import struct
import threading
from collections.abc import Iterable
from types import FunctionType
from typing import Any

from llvmlite import ir
from numba.cuda import codegen, compiler, dispatcher, extending, types
from numba.cuda.core import bytecode
from numba.cuda.cudadrv import driver, nvvm
from numba.cuda.cudadrv.linkable_code import LinkableCode, PTXSource

from cucov import lowering, numba_markers, sources
from cucov.marking import Function, Outcomes

MARKER_CALL = re.compile(r'call void asm sideeffect "/\*cucov [^"]*", "r"\s*\(i32 [^)]*\).*')
TYPED_PARAMETER = re.compile(rb"\.func\b[^{;]*\.param\s+\.[fsu]\d")

_now = threading.local()  # `cause`, while this thread compiles without markers; `keeps_markers`


@extending.intrinsic  # type: ignore[untyped-decorator]
def _mark(_typing: Any, number: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        word, text = ir.IntType(32), lowering.marker(number.literal_value, 2, "$0")
        bits = builder.select(context.is_true(builder, value, arguments[1]), word(1), word(2))
        builder.asm(ir.FunctionType(ir.VoidType(), [word]), text, "r", [bits], side_effect=True)
        return arguments[1]

    value = types.unliteral(value)
    fits = isinstance(number, types.IntegerLiteral) and isinstance(value, (types.Boolean, types.Number))
    return (value(number, value), generate) if fits else None


def _function_of(plain: object) -> Function | None:
    is_marked = numba_markers.MARK in getattr(plain, "__globals__", ())
    return None if is_marked else sources.function_of(plain)


def _reaches_covered_code(plain: object) -> bool:
    def parts_of(value: Any) -> Iterable[object]:
        return [value.py_func] if type(value).__name__.endswith("Dispatcher") else []

    functions = (value for value in sources.reachable([plain], parts_of) if type(value) is FunctionType)
    return any(sources.is_covered(function) for function in functions)


def _marked_in(texts: Iterable[str]) -> dict[Function, dict[int, Outcomes]]:
    found: dict[Function, dict[int, Outcomes]] = {}
    for number in sorted(lowering.markers_in("\n".join(texts))):
        function, outcomes = numba_markers.markers[number]
        found.setdefault(function, {})[number] = outcomes
    return found


def _lowered(ptx: str, plain: bytes) -> str:
    marked = _marked_in([ptx])
    markers = {number: outcomes for some in marked.values() for number, outcomes in some.items()}
    return lowering.lower(ptx, marked, markers, {}, plain) if marked else ptx


def _shared_bytes(cubin: bytes) -> int:
    """From the sections of an ELF file."""
    table, step, count, names = struct.unpack_from("<Q10xHHH", cubin, 0x28)
    sections = [struct.unpack_from("<I20xQQ", cubin, table + step * number) for number in range(count)]
    return sum(
        size for name, _, size in sections if cubin.startswith(b".nv.shared.", sections[names][1] + name)
    )


def _has_typed_parameters(linked: Any) -> bool:
    """Without LTO, a `.f32` in hand-written PTX does not match its caller's `.b32`, and nvJitLink crashes."""
    code = LinkableCode.from_path_or_obj(linked)
    text = code.data.encode() if isinstance(code.data, str) else code.data
    return isinstance(code, PTXSource) and bool(TYPED_PARAMETER.search(text))


def _probed_cubin(library: Any, cc: Any, plain: bytes) -> Any:
    """Link-time optimisation has no PTX to lower, so this does without."""
    if library._lto and any(map(_has_typed_parameters, library._linking_files)):
        raise lowering.LoweringError("the PTX that it links needs link-time optimisation")
    twin = object.__new__(type(library))
    vars(twin).update(vars(library), _ptx_cache={})
    _now.keeps_markers = True
    try:
        texts = twin.get_asm_strs(cc=cc)
    finally:
        _now.keeps_markers = False
    twin._ptx_cache[cc] = [_lowered(ptx, plain) for ptx in texts]
    linker = driver._Linker(max_registers=library._max_registers, cc=cc, lto=False)
    twin._link_all(linker, cc, ignore_nonlto=False)
    cubin = linker.complete()
    if _shared_bytes(bytes(cubin.code)) > _shared_bytes(plain):
        raise lowering.LoweringError("they would keep shared memory that the plain build drops")
    lowering.attach(bytes(cubin.code))
    return cubin


def _hook_front_end() -> None:
    @sources.hook(dispatcher.CUDADispatcher, "__init__")
    def define(plain: Any, self: Any, py_func: Any, *arguments: Any, **options: Any) -> None:
        _function_of(py_func)
        plain(self, py_func, *arguments, **options)

    @sources.hook(bytecode.FunctionIdentity, "from_function")
    def identify(plain: Any, *arguments: Any) -> Any:
        """All of Numba's ways to read a function come by here, some with an instance first."""
        source = bytecode.get_function_object(arguments[-1])
        function, cause = _function_of(source), getattr(_now, "cause", None)
        if function and not cause:
            try:
                return plain(numba_markers.marked(source, function, _mark))
            except Exception as error:  # noqa: BLE001
                cause = lowering.cause_of(error)
        if function and cause:
            getattr(_now, "unmarked", {}).setdefault(function, cause)
        return plain(source)

    def compile_cuda(plain: Any, *arguments: Any, **options: Any) -> Any:
        around = getattr(_now, "cause", None), getattr(_now, "unmarked", {})
        _now.unmarked = {}
        try:
            result = _compile_or_retry(plain, arguments, options)
            for function, cause in _now.unmarked.items():
                sources.leave_unmeasured([function], cause)
            return result
        finally:
            _now.cause, _now.unmarked = around

    for module in (compiler, dispatcher):
        sources.hook(module, "compile_cuda")(compile_cuda)


def _compile_or_retry(plain: Any, arguments: tuple[Any, ...], options: dict[str, Any]) -> Any:
    """If the error is the user's, the second try raises it."""
    try:
        return plain(*arguments, **options)
    except Exception as error:
        if getattr(_now, "cause", None) or not sources.has_covered_files():
            raise
        _now.cause = f"Numba does not compile it with them ({type(error).__name__})"
    return plain(*arguments, **options)


def _hook_back_end() -> None:
    @sources.hook(nvvm, "compile_ir")
    def compile_ir(plain: Any, texts: Any, **options: Any) -> Any:
        if not getattr(_now, "keeps_markers", False):
            texts = [
                MARKER_CALL.sub("", text) if "/*cucov " in text else text
                for text in ([texts] if isinstance(texts, str) else texts)
            ]
        return plain(texts, **options)

    @sources.hook(codegen.CUDACodeLibrary, "get_cubin")
    def get_cubin(plain: Any, self: Any, cc: Any = None) -> Any:
        cubin, cc = plain(self, cc), self._ensure_cc(cc)
        probed = vars(self).setdefault("cucov_cubins", {})
        if cc not in probed:
            probed[cc] = cubin
            try:
                if _marked_in(self.llvm_strs):
                    probed[cc] = _probed_cubin(self, cc, bytes(cubin.code))
            except Exception as error:  # noqa: BLE001 - the plain cubin stays
                sources.leave_unmeasured(_marked_in(self.llvm_strs), lowering.cause_of(error))
        return probed[cc]

    @sources.hook(compiler, "_compile_pyfunc_with_fixup")
    def compile_for_program(plain: Any, *arguments: Any, **options: Any) -> Any:
        library, result_type = plain(*arguments, **options)
        sources.leave_unmeasured(
            _marked_in(map(str, library.modules)), "the program compiled it to PTX or LTO IR for its own use"
        )
        return library, result_type

    @sources.hook(dispatcher.CUDACache, "load_overload")
    def load(plain: Any, self: Any, *arguments: Any) -> Any:
        return None if _reaches_covered_code(self._py_func) else plain(self, *arguments)

    @sources.hook(dispatcher.CUDACache, "save_overload")
    def save(plain: Any, self: Any, signature: Any, kernel: Any) -> None:
        if not _marked_in(kernel.library.llvm_strs):
            plain(self, signature, kernel)


def install() -> None:
    _hook_back_end()
    _hook_front_end()
