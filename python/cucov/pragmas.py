"""The lines that coverage.py's comments exclude."""

from __future__ import annotations

import ast
import io
import re
import tokenize

NO_COVER = re.compile(r"#\s*(pragma|PRAGMA)[:\s]?\s*(no|NO)\s*(cover|COVER)")
NO_BRANCH = re.compile(r"#\s*(pragma|PRAGMA)[:\s]?\s*(no|NO)\s*(branch|BRANCH)")
_LAYOUT = (tokenize.NL, tokenize.COMMENT, tokenize.INDENT, tokenize.DEDENT)


def marked_lines(text: bytes, pragma: re.Pattern[str], *, with_blocks: bool) -> set[int]:
    """The lines of each statement or clause that holds the comment, and perhaps of the block that it opens."""
    lines: set[int] = set()
    if b"pragma" not in text.lower():
        return lines
    first, depth, is_marked, marked_depth = 0, 0, False, None
    for token in tokenize.tokenize(io.BytesIO(b"\n".join(text.splitlines())).readline):
        depth += (token.type == tokenize.INDENT) - (token.type == tokenize.DEDENT)
        is_marked |= bool(first and token.type == tokenize.COMMENT and pragma.search(token.string))
        if token.type == tokenize.NEWLINE:
            if marked_depth is not None and depth <= marked_depth:
                marked_depth = None
            if is_marked or marked_depth is not None:
                lines.update(range(first, token.end[0] + 1))
            if is_marked and with_blocks and marked_depth is None:
                marked_depth = depth
            first, is_marked = 0, False
        elif not first and token.type not in _LAYOUT:
            first = token.start[0]
    return lines


def excluded_lines(text: bytes, tree: ast.Module) -> set[int]:
    lines = marked_lines(text, NO_COVER, with_blocks=True)
    for node in ast.walk(tree) if lines else ():
        if isinstance(node, (ast.FunctionDef, ast.ClassDef)) and any(
            decorator.lineno in lines for decorator in node.decorator_list
        ):
            lines.update(range(node.lineno, (node.end_lineno or node.lineno) + 1))
    return lines
