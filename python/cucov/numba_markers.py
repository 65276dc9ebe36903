"""Numba reads bytecode, so a function gets its markers by being compiled again from its syntax tree."""

from __future__ import annotations

import ast
import functools
import itertools
from types import CodeType, FunctionType
from typing import Any, TypeVar

from cucov import lowering, sources
from cucov.marking import Function, Outcomes, Site

MARK = "_cucov_mark"  # takes a marker's number and a value, whose truth it notes, and returns the value
# After a statement with one of these, having reached it does not prove having reached the next.
MAY_LEAVE = (ast.Return, ast.Raise, ast.Assert, ast.Break, ast.Continue, ast.Call, ast.While, ast.Yield)
MAY_RAISE = (ast.Div, ast.FloorDiv, ast.Mod, ast.Pow)

markers: dict[int, tuple[Function, Outcomes]] = {}  # of the whole process
_numbers = itertools.count()
Node = TypeVar("Node", bound=ast.AST)


def _placed(new: Node, near: ast.AST) -> Node:
    return ast.fix_missing_locations(ast.copy_location(new, near))


def _call(number: int, value: bool | ast.expr = True) -> ast.expr:
    value = ast.Constant(value) if isinstance(value, bool) else value
    return ast.Call(ast.Name(MARK, ast.Load()), [ast.Constant(number), value], [])


class _Marker(ast.NodeTransformer):
    def __init__(self, function: Function, originals: dict[ast.AST, ast.AST]) -> None:
        self._function, self._originals = function, originals

    def new(self, outcomes: Outcomes) -> int:
        number = next(_numbers)
        markers[number] = self._function, outcomes
        return number

    def block(self, statements: list[ast.stmt], region: set[Site] | None) -> list[ast.stmt]:
        """`region` is that of a marker just before it."""
        marked: list[ast.stmt] = []
        for statement in statements:
            lines = self._function.lines.get(self._originals[statement])
            if lines and region is None:
                region = set()
                marked.append(_placed(ast.Expr(_call(self.new((region, set())))), statement))
            if lines and region is not None:
                region |= lines
            if self._function.source.is_eager or any(
                isinstance(node, MAY_LEAVE + MAY_RAISE) for node in ast.walk(statement)
            ):
                region = None
            marked.append(self.visit(statement))
        return marked

    def generic_visit(self, node: ast.AST) -> Any:
        for name, value in ast.iter_fields(node):
            if isinstance(value, ast.AST):
                setattr(node, name, self.visit(value))
            elif isinstance(value, list) and value and isinstance(value[0], ast.stmt):
                setattr(node, name, self.block(value, None))
            elif isinstance(value, list):
                setattr(
                    node, name, [self.visit(part) if isinstance(part, ast.AST) else part for part in value]
                )
        return node

    def visit(self, node: Any) -> Any:
        original = self._originals[node]
        outcomes = self._function.branches.get(original)
        if isinstance(node, ast.For):
            return self._visit_for(node, outcomes)
        if isinstance(node, (ast.If, ast.While, ast.IfExp)):
            return self._visit_fork(node, outcomes)
        operand = self._function.operands.get(original)
        self.generic_visit(node)
        return _placed(_call(self.new(operand.outcomes), node), node) if operand else node

    def _visit_for(self, node: ast.For, outcomes: Outcomes | None) -> ast.For:
        if not outcomes:
            return self.generic_visit(node)  # type: ignore[no-any-return]
        regions = set(outcomes[0]), set(outcomes[1])
        number = self.new(regions)
        node.iter = self.visit(node.iter)
        node.body = [_placed(ast.Expr(_call(number)), node), *self.block(node.body, regions[0])]
        node.orelse = [
            _placed(ast.Expr(_call(number, value=False)), node),
            *self.block(node.orelse, regions[1]),
        ]
        return node

    def _visit_fork(self, node: ast.If | ast.While | ast.IfExp, outcomes: Outcomes | None) -> ast.AST:
        node.test = self._test(node.test)
        true, false = (set(outcomes[0]), set(outcomes[1])) if outcomes else (None, None)
        if true is not None and false is not None:
            node.test = self._jump(node.test, (true, false))
        if isinstance(node, ast.IfExp):
            node.body, node.orelse = self.visit(node.body), self.visit(node.orelse)
        else:
            node.body, node.orelse = self.block(node.body, true), self.block(node.orelse, false)
        return node

    def _test(self, node: ast.expr) -> ast.expr:
        """One of which only the truth matters."""
        operand = self._function.operands.get(self._originals[node])
        if operand:
            return self._jump(self.generic_visit(node), operand.outcomes)
        if isinstance(node, ast.BoolOp):
            node.values = [self._test(value) for value in node.values]
        elif isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not):
            node.operand = self._test(node.operand)
        else:
            return self.visit(node)  # type: ignore[no-any-return]
        return node

    def _jump(self, test: ast.expr, outcomes: Outcomes) -> ast.expr:
        """Python turns this into the test's own jumps, so Numba still prunes an arm like that of `x is None`."""
        number = self.new(outcomes)
        true = ast.BoolOp(ast.Or(), [_call(number), ast.Constant(True)])
        false = ast.BoolOp(ast.And(), [_call(number, value=False), ast.Constant(False)])
        return _placed(ast.IfExp(test, true, false), test)


def _compiled(tree: ast.Module, like: CodeType) -> CodeType:
    """In its whole file, a function has the same closure."""
    with sources.no_warnings():
        module = compile(tree, like.co_filename, "exec", dont_inherit=True)
    return next(
        code
        for code in sources.codes_in(module)
        if (code.co_firstlineno, code.co_name) == (like.co_firstlineno, like.co_name)
    )


@functools.cache
def _marked_code(function: Function, code: CodeType) -> CodeType:
    tree = function.source.parse()
    if _compiled(tree, code) != code:
        raise lowering.LoweringError("its code is not that of its source")
    place = function.node.lineno, function.node.name
    node = next(
        node
        for node in ast.walk(tree)
        if isinstance(node, ast.FunctionDef) and (node.lineno, node.name) == place
    )
    marker, entry = _Marker(function, function.originals(node) or {}), set(function.entry)
    first = _placed(ast.Expr(_call(marker.new((entry, set())))), node.body[0])
    node.body = [first, *marker.block(node.body, entry)]
    return _compiled(tree, code)


def marked(plain: FunctionType, function: Function, mark: object) -> FunctionType:
    """Numba freezes globals as it compiles, so a copy of them will do."""
    code = _marked_code(function, plain.__code__)
    twin = FunctionType(
        code, {**plain.__globals__, MARK: mark}, plain.__name__, plain.__defaults__, plain.__closure__
    )
    twin.__kwdefaults__ = plain.__kwdefaults__
    functools.update_wrapper(twin, plain)
    if not hasattr(plain, "__wrapped__"):
        del twin.__wrapped__  # type: ignore[attr-defined]
    return twin
