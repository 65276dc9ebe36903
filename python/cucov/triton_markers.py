"""Follows Triton's code generator through a kernel, and adds as few markers as will do.

A region is a set of sites that run together. Its marker stands where that is decided: before the `if` or the
loop, not in it. Calls and constexpr arms add to the region that they are in. So most loops stay untouched, and
are pipelined as in a plain build.
"""

from __future__ import annotations

import ast
import sys
from typing import Any

import triton.language as tl
from triton.compiler import code_generator

from cucov import lowering, sources
from cucov.marking import Function, Outcomes, Site
from cucov.triton_build import CHANGED_SOURCE, IN_COMBINER, IN_SPECIALISED_LOOP, Build, now


def _plain(value: Any) -> Any:
    return value.value if isinstance(value, tl.constexpr) else value


def _loop_parts(loop: Any) -> list[ast.AST]:
    return [*loop.iter.args, *loop.iter.keywords]


class MarkingGenerator(code_generator.CodeGenerator):  # type: ignore[misc]
    """A generator takes this class on after Triton has made it. There is one for each function."""

    def start_marking(self, build: Build) -> None:
        self._build = build
        self._function = build.function_of(self.jit_fn)
        self._region = build.entries.setdefault(build.callee, set())
        self._originals: dict[ast.AST, ast.AST] = {}
        self._values: dict[ast.AST | None, Any] = {}  # by the original node
        self._owners: dict[ast.AST, Any] = {}  # the `if` or loop that waits for this node's value
        self._arms: dict[ast.AST, set[Site]] = {}  # the region that starts at a node
        self._is_dynamic: dict[ast.AST, bool] = {}
        self._returns = 0

    def visit(self, node: Any) -> Any:
        if node is None:
            return None
        original = self._originals.get(node)
        self._region = self._arms.get(node, self._region)
        if self._function and original in self._function.lines:
            if self._build.is_careful:
                self._region = self._mark()
            self._region |= self._function.lines[original]
        is_fork = isinstance(node, (ast.If, ast.IfExp, ast.For, ast.While))
        value = self._visit_fork(node) if is_fork else super().visit(node)
        if isinstance(node, ast.Return):
            self._returns += 1
            self._region = set()
        self._values[original or node] = value
        if self._function and original:
            self._mark_conditions(self._function, original, value)
        if node in self._owners:
            self._decide(self._owners[node], value)
        return value

    def visit_FunctionDef(self, node: ast.FunctionDef) -> Any:
        function = self._function
        if function:
            self._build.functions[function] = None
            self._originals = function.originals(node) or {}
            if self._originals:
                self._region |= function.entry
            else:
                self._build.doubted(CHANGED_SOURCE).update(function.sites)
        return super().visit_FunctionDef(node)

    def call_JitFunction(self, *arguments: Any, **options: Any) -> Any:
        build, caller = self._build, sys._getframe(1).f_code.co_name
        refusal, is_combiner = build.refusal, caller not in ("call_Function", "visit_Call", "warp_specialize")
        build.has_specialised_warps |= caller == "warp_specialize"
        build.refusal = IN_COMBINER if is_combiner else refusal
        outer = build.callee
        try:
            result = super().call_JitFunction(*arguments, **options)
        finally:
            build.refusal = refusal
        (build.doubted(IN_COMBINER) if is_combiner else self._region).update(build.entries[build.callee])
        build.callee = outer
        return result

    def _visit_fork(self, node: Any) -> Any:
        build = self._build
        region, returns, around = self._region, self._returns, (build.is_in_loop, build.refusal)
        is_for = isinstance(node, ast.For)
        self._owners[_loop_parts(node)[-1] if is_for else node.test] = node
        if isinstance(node, ast.While):
            build.is_in_loop = build.has_while = True
            self._arms.update({node.body[0]: set(), node.test: region})  # Triton tries the body out first
        value = super().visit(node)
        build.is_in_loop, build.refusal = around
        if self._is_dynamic[node]:
            self._region = region if returns == self._returns else self._mark()
        if is_for and self._outcomes(node):
            self._region = self._mark() if build.is_careful else self._region
            self._region |= self._outcomes(node)[1]
        return value

    def _outcomes(self, node: ast.AST) -> Any:
        return self._function and self._function.branches.get(self._originals.get(node, node))

    def _decide(self, node: Any, value: Any) -> None:
        """Triton has evaluated the head, and is about to branch."""
        if isinstance(node, ast.For):
            del self._owners[_loop_parts(node)[-1]]  # Triton visits it twice
            self._enter_loop(node)
            return
        value = value.condition if type(value) is getattr(tl, "condition", None) else _plain(value)
        arms = (node.body, node.orelse) if isinstance(node, ast.IfExp) else (*node.body[:1], *node.orelse[:1])
        self._is_dynamic[node] = isinstance(value, tl.tensor)
        regions = self._mark_either(value)
        self._arms.update(zip(arms, regions))
        for region, sites in zip(regions, self._outcomes(node) or ()):
            region |= sites

    def _enter_loop(self, node: Any) -> None:
        build = self._build
        is_static = super().visit(node.iter.func) is tl.static_range
        values = [self._values[self._originals.get(part, part)] for part in _loop_parts(node)]
        count = len(node.iter.args)
        loop = (tl.static_range if is_static else tl.range)(*values[:count], **dict(values[count:]))
        start, end, step = _plain(loop.start), _plain(loop.end), _plain(loop.step)
        if not isinstance(step, tl.tensor) and step < 0:
            start, end = end, start
        if isinstance(start, tl.tensor) or isinstance(end, tl.tensor):
            is_entered = self.semantic.less_than(self.semantic.to_tensor(start), self.semantic.to_tensor(end))
        else:
            is_entered = start < end
        body = self._mark_either(is_entered)[0]
        body.update(*(self._outcomes(node) or ())[:1])
        self._is_dynamic[node] = not is_static
        if is_static:
            return
        self._arms[node.body[0]] = body
        build.is_in_loop = True
        if _plain(getattr(loop, "warp_specialize", False)):
            build.refusal, build.has_specialised_warps = build.refusal or IN_SPECIALISED_LOOP, True

    def _mark_conditions(self, function: Function, original: ast.AST, value: Any) -> None:
        found: list[tuple[Outcomes, Any, Any]] = []
        if original in function.masks:
            found.append((function.masks[original], True if _plain(value) is None else _plain(value), []))
        if original in function.operands:
            outcomes, after = function.operands[original]
            guards = [(_plain(self._values[part]), truth) for part, truth in after]
            found.append(
                (outcomes, _plain(value), [guard for guard in guards if isinstance(guard[0], tl.tensor)])
            )
        for outcomes, truth, guards in found:
            for region, sites in zip(self._mark_either(truth, guards), outcomes):
                region |= sites

    def _mark_either(self, value: Any, guards: Any = ()) -> Outcomes:
        """The regions for a value's being true and false. Each guard is a tensor, and the truth it must have."""
        if not isinstance(value, tl.tensor) and not guards:
            return (self._region, set()) if value else (set(), self._region)
        semantic, refusal = self.semantic, self._build.refusal
        if refusal:
            return self._build.doubted(refusal), self._build.doubted(refusal)
        none, true, false = (semantic.scalar_constant(bits, tl.int32) for bits in (0, 1, 2))
        if isinstance(value, tl.tensor):
            bits = semantic.where(semantic.cast(value, tl.int1), true, false)
        else:
            bits = true if value else false
        for test, truth in guards:
            bits = semantic.where(semantic.cast(test, tl.int1), *((bits, none) if truth else (none, bits)))
        return self._emit(bits)

    def _mark(self) -> set[Site]:
        """A region that starts here."""
        refusal = self._build.refusal
        return self._build.doubted(refusal) if refusal else self._emit(None)[0]

    def _emit(self, bits: Any) -> Outcomes:
        def assemble(text: str, operands: list[Any], *, is_pure: bool) -> Any:
            constraints = "=r" + ",r" * len(operands)
            return tl.core.inline_asm_elementwise(
                text, constraints, operands, tl.int32, is_pure, 1, _semantic=self.semantic
            )

        number, place = len(self._build.markers), None
        if self._build.is_in_loop:
            # A pipeliner aborts on an impure asm, but can predicate an `if`. Only ptxas sees that this one is true.
            always = self.semantic.cast(assemble("mov.b32 $0, 1;", [], is_pure=True), tl.int1)
            branch = self.builder.create_if_op([], always.handle, False)
            place = self._get_insertion_point_and_loc()
            self.builder.set_insertion_point_to_start(branch.get_then_block())
        text = lowering.marker(number, 1, "1") if bits is None else lowering.marker(number, 2, "$1")
        assemble(f"{text} mov.b32 $0, 0;", [] if bits is None else [bits], is_pure=False)
        if place:
            self._set_insertion_point_and_loc(*place)
        return self._build.markers.setdefault(number, (set(), set()))


@sources.hook(code_generator.CodeGenerator, "__init__")
def _make_generator(plain: Any, self: Any, *arguments: Any, **options: Any) -> None:
    plain(self, *arguments, **options)
    if getattr(now, "running", None):
        if self.builder.options.backend_name != "cuda":
            raise lowering.LoweringError("it is not for a GPU of NVIDIA's")
        if type(self) is not code_generator.CodeGenerator:
            raise lowering.LoweringError("it has a code generator of its own")
        self.__class__ = MarkingGenerator
        self.start_marking(now.running.build)


@sources.hook(code_generator, "mangle_fn")
def _mangle(plain: Any, *arguments: Any, **options: Any) -> Any:
    name = plain(*arguments, **options)
    return now.running.build.name_callee(name) if getattr(now, "running", None) else name
