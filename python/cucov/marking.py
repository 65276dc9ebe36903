"""Lists the sites of a kernel's syntax tree. It knows nothing of how Triton or Numba compile one."""

from __future__ import annotations

import ast
from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from cucov.sources import Source

LEVELS = ["line", "branch", "condition", "mcdc"]
ATOMICS = {f"atomic_{name}" for name in ("add", "and", "max", "min", "or", "xchg", "xor")}
MASK_PLACES = {"load": 1, "store": 2, "where": 0} | dict.fromkeys(ATOMICS, 2)


class Site(NamedTuple):
    """As `cucov lower` reads it."""

    file: Source
    kind: str
    line: int
    last_line: int
    text: str = ""
    position: int = 0
    outcome: int = 0
    decision: str = ""
    begin: int = 0
    end: int = 0


Outcomes = tuple[set[Site], set[Site]]  # what it covers to be true, and to be false


class Operand(NamedTuple):
    """Of `and` or `or`. Python evaluates it only if the earlier parts have these values."""

    outcomes: Outcomes
    after: tuple[tuple[ast.expr, bool], ...]


def literal_truth(test: ast.expr) -> bool | None:
    """None unless literals settle it."""
    if isinstance(test, ast.Constant):
        return bool(test.value)
    if isinstance(test, ast.UnaryOp) and isinstance(test.op, ast.Not):
        truth = literal_truth(test.operand)
        return None if truth is None else not truth
    if not isinstance(test, ast.BoolOp):
        return None
    settling, truths = isinstance(test.op, ast.Or), [literal_truth(value) for value in test.values]
    return settling if settling in truths else None if None in truths else not settling


def without_not(node: ast.expr) -> ast.expr:
    return (
        without_not(node.operand) if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not) else node
    )


def _makes_no_code(node: ast.stmt) -> bool:
    is_text = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
    is_bare = isinstance(node, ast.AnnAssign) and node.value is None
    return is_text or is_bare or isinstance(node, (ast.Global, ast.Nonlocal))


def _shape(node: ast.AST) -> tuple[object, ...]:
    """Without strings, which change as a function is dedented."""
    value = node.value if isinstance(node, ast.Constant) and not isinstance(node.value, str) else None
    return type(node), getattr(node, "id", None), getattr(node, "attr", None), value


def _walk_body(function: ast.FunctionDef) -> Iterator[ast.AST]:
    for statement in function.body:
        yield from ast.walk(statement)


def body_shape(function: ast.FunctionDef) -> list[tuple[object, ...]]:
    return [_shape(node) for node in _walk_body(function)]


class Function:
    """The tables are keyed by the nodes of the file's tree, and hold only what counts."""

    def __init__(self, source: Source, node: ast.FunctionDef, name: str) -> None:
        self.source, self.node = source, node
        self.sites: list[Site] = []
        self.lines: dict[ast.AST, set[Site]] = {}
        self.branches: dict[ast.AST, Outcomes] = {}  # by the `if`, the loop or the conditional expression
        self.operands: dict[ast.AST, Operand] = {}
        self.masks: dict[ast.AST, Outcomes] = {}
        self._level = LEVELS.index(source.level)
        self._positions: Counter[tuple[str, int]] = Counter()
        self._chains: set[ast.AST] = set()
        self.entry = self._add("function", node.lineno, node.end_lineno, name)
        self.entry |= self._add("line", node.lineno, source.end_of_head(node))
        for statement in node.body:
            self._survey(statement)

    def originals(self, copy: ast.FunctionDef) -> dict[ast.AST, ast.AST] | None:
        """For each node of a copy's body, ours. None if it is no copy."""
        is_copy = body_shape(copy) == body_shape(self.node)
        return dict(zip(_walk_body(copy), _walk_body(self.node))) if is_copy else None

    def _add(self, kind: str, line: int, last_line: int | None, text: str = "") -> set[Site]:
        if line in self.source.excluded_lines:
            return set()
        self.sites.append(Site(self.source, kind, line, last_line or line, text))
        return {self.sites[-1]}

    def _decide(self, kind: str, line: int, test: ast.expr, labels: tuple[str, str]) -> Outcomes:
        position = self._positions[kind, line]
        self._positions[kind, line] += 1
        rest = ast.unparse(test), *self.source.extent(test)
        true, false = (
            Site(self.source, kind, line, test.end_lineno or line, label, position, outcome, *rest)
            for outcome, label in enumerate(labels)
        )
        self.sites += true, false
        return {true}, {false}

    def _counts(self, level: str, line: int) -> bool:
        return self._level >= LEVELS.index(level) and line not in self.source.excluded_decisions

    def _survey(self, node: ast.AST) -> None:
        if isinstance(node, ast.stmt) and not _makes_no_code(node):
            self.lines[node] = self._add("line", node.lineno, self.source.end_of_head(node))
        if isinstance(node, ast.Call) and self.source.full_name(node.func).endswith(".static_assert"):
            return  # nothing in it can go the other way
        if isinstance(node, (ast.If, ast.While, ast.For, ast.IfExp)):
            self._survey_branch(node)
        elif isinstance(node, ast.BoolOp) and node not in self._chains:
            self._survey_operands(node, ())
        elif isinstance(node, ast.Call):
            self._survey_mask(node)
        children = list(ast.iter_child_nodes(node))
        children.sort(key=lambda child: (getattr(child, "lineno", 0), getattr(child, "col_offset", 0)))
        for child in children:
            self._survey(child)

    def _survey_branch(self, node: ast.If | ast.While | ast.For | ast.IfExp) -> None:
        """As in coverage.py, a decision with an excluded arm has only one way to go, and is none."""
        test = node.iter if isinstance(node, ast.For) else node.test
        line = test.lineno if isinstance(node, ast.IfExp) else node.lineno
        arms = [] if isinstance(node, ast.IfExp) else node.body[:1] + node.orelse[:1]
        is_cut = any(arm.lineno in self.source.excluded_lines for arm in arms)
        if self._counts("branch", line) and not is_cut and literal_truth(test) is None:
            self.branches[node] = self._decide("branch", line, test, ("true", "false"))

    def _survey_operands(self, node: ast.expr, after: tuple[tuple[ast.expr, bool], ...]) -> None:
        chain = without_not(node)
        if isinstance(chain, ast.BoolOp):
            self._chains.add(chain)
            for value in chain.values:
                self._survey_operands(value, after)
                after += ((value, isinstance(chain.op, ast.And)),)
        elif self._counts("condition", node.lineno) and literal_truth(node) is None:
            self.operands[node] = Operand(
                self._decide("condition", node.lineno, node, ("true", "false")), after
            )

    def _survey_mask(self, call: ast.Call) -> None:
        module, _, name = self.source.full_name(call.func).rpartition(".")
        if name not in MASK_PLACES or not self._counts("condition", call.lineno):
            return
        masks = [word.value for word in call.keywords if word.arg in ("mask", "condition")]
        if module.startswith("triton.") and not any(isinstance(word, ast.Starred) for word in call.args):
            masks += call.args[MASK_PLACES[name] :][:1]
        if masks and literal_truth(masks[0]) is None:
            self.masks[masks[0]] = self._decide("condition", call.lineno, masks[0], ("some on", "some off"))
