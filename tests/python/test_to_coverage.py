"""From a function's lines and outcomes come the arcs that coverage.py sees when it traces that function."""

import ast
import random
import runpy
import sys
import types

import pytest

coverage = pytest.importorskip("coverage")


@pytest.fixture
def to_coverage(work, monkeypatch):
    monkeypatch.syspath_prepend(work.prefix / "lib/cucov/python")
    yield __import__("cucov.to_coverage").to_coverage
    for name in [name for name in sys.modules if name.partition(".")[0] == "cucov"]:
        del sys.modules[name]


def block(rng, depth, in_loop):
    lines = []
    for _ in range(rng.randint(1, 3)):
        head = rng.choice(
            ["if next(bits):", "if next(bits):", "while next(bits):", "for _ in range(next(bits)):"]
        )
        jump = rng.choice(["return", *["break", "continue"] * in_loop])
        kind = rng.randrange(7) if depth else rng.randrange(4)
        if kind < 2:
            lines += ["x = 1"] if kind else ["x = max(1,", "        2)"]
        elif kind == 2:
            lines += [f"if next(bits): {rng.choice([jump, 'x = 2'])}"]
        elif kind == 3:
            lines += ["if (", "  next(bits)", "):", f"    {jump}"]
        else:
            lines += [head, *block(rng, depth - 1, in_loop or not head.startswith("if"))]
            if kind == 6:
                lines += ["else:", *block(rng, depth - 1, in_loop)]
    return [f"    {line}" for line in lines]


def run_marked(text, bits, results):
    """Records what a front end would."""

    def outcome(line, value):
        results.outcomes.add((line, "true" if value else "false"))
        return value

    def rounds(line, values):
        yield from (outcome(line, True) for _ in values)
        outcome(line, False)

    def call(name, line, *arguments):
        return ast.Call(ast.Name(name, ast.Load()), [ast.Constant(line), *arguments], [])

    tree = ast.parse(text)
    for node in list(ast.walk(tree.body[0])):
        if isinstance(node, (ast.If, ast.While)):
            node.test = call("outcome", node.lineno, node.test)
        elif isinstance(node, ast.For):
            node.iter = call("rounds", node.lineno, node.iter)
        for part in [part for part in ("body", "orelse") if hasattr(node, part)]:
            marked = [(ast.Expr(call("line", each.lineno)), each) for each in getattr(node, part)]
            setattr(node, part, [each for pair in marked for each in pair])
    scope = {"outcome": outcome, "rounds": rounds, "line": results.lines.add}
    types.FunctionType(compile(ast.fix_missing_locations(tree), "marked", "exec"), scope)()
    scope["kernel"](iter(bits))


def measured(path, act):
    session = coverage.Coverage(data_file=None, branch=True, include=[str(path)], config_file=False)
    with session.collect():
        act(runpy.run_path(str(path))["kernel"])
    return session


def summary(session, path):
    return session.analysis2(str(path))[3], session.branch_stats(str(path))


def test_random_functions_get_the_arcs_that_tracing_gives(work, to_coverage):
    for seed in range(60):
        rng = random.Random(seed)
        text = "\n".join(["def kernel(bits):", *block(rng, 2, False), ""])
        bits = [rng.randrange(2) for _ in range(30)] + [0] * 100
        path = work.write(f"kernel{seed}.py", text)
        traced = measured(path, lambda kernel, bits=bits: kernel(iter(bits)))
        results = to_coverage.Results()
        run_marked(text, bits, results)
        ours = measured(path, lambda kernel: None)
        to_coverage.add_file(ours, str(path), str(path), results)
        assert summary(ours, path) == summary(traced, path), f"{text}{bits}"
