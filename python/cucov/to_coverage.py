"""Adds the lines and arcs that Python kernels ran to coverage.py's data."""

from __future__ import annotations

import ast
import json
import os
import subprocess
import sys
import tokenize
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

from . import for_coverage, sources, startup

# An outcome's number is 0 or 1 if it is of the first decision on its line, which is a statement's own.
ITEM = "(kind = 0 OR kind = 2 AND number < 2) AND path LIKE '%.py'"
SINCE = "process_started_at >= strftime('%Y-%m-%dT%H:%M:%fZ', {since}, 'unixepoch')"
TESTS = f"""
SELECT test FROM tests WHERE run_id = :run
UNION SELECT NULL FROM processes WHERE run_id = :run AND NOT {SINCE}"""
OF_RUN = f"""
SELECT path, line, text, state, cause FROM item_coverage WHERE run_id = :run AND side = 'device' AND {ITEM}"""
TRACED = sources.INTERPRETED, sources.SIMULATED  # such kernels run in Python, where coverage.py measures them
OF_LAUNCHES = f"""
SELECT DISTINCT test, pid, path, line, text FROM (
  SELECT min(launch_id) AS launch_id, test, pid FROM launches JOIN processes USING (process_id)
  WHERE processes.run_id = :run AND {SINCE} GROUP BY test, pid, vector_id
) CROSS JOIN launch_item USING (launch_id) WHERE {ITEM}"""
ROOTS = "SELECT path, root FROM run_version WHERE run = :run AND newest AND path LIKE '%.py'"


@dataclass
class Results:
    """Those of one file."""

    lines: set[int] = field(default_factory=set)
    outcomes: set[tuple[int, str]] = field(default_factory=set)
    unmeasured: set[int] = field(default_factory=set)


def query(sql: str) -> Any:
    """It also sees what processes that still run have saved."""
    command = [startup.COMMAND, "query", "--run", os.environ["CUCOV_RUN"], "--format", "json"]
    text = sql.format(since=startup.STARTED - 0.001)
    done = subprocess.run([*command, text], capture_output=True, check=False)
    if done.returncode:
        raise RuntimeError(done.stderr.decode(errors="replace").strip())
    return json.loads(done.stdout)


def read_results(tests: set[str]) -> dict[str, Results]:
    """A run may hold more than this session, and then only the session's launches count."""
    places = {row["path"]: os.path.realpath(os.path.join(row["root"], row["path"])) for row in query(ROOTS)}
    results: dict[str, Results] = defaultdict(Results)
    if not places:
        return results
    items = query(OF_RUN)
    if all(row["test"] in tests for row in query(TESTS)):
        covered = [row for row in items if row["state"] == "covered"]
    else:
        covered = [row for row in query(OF_LAUNCHES) if row["test"] in tests or row["pid"] == os.getpid()]
    for row in covered:
        if row["text"]:
            results[places[row["path"]]].outcomes.add((row["line"], row["text"]))
        else:
            results[places[row["path"]]].lines.add(row["line"])
    for row in items:
        if row["state"] == "unmeasured" and not row["text"] and not row["cause"].endswith(TRACED):
            results[places[row["path"]]].unmeasured.add(row["line"])
    return results


def statements_of(path: str) -> dict[int, ast.stmt]:
    """The first on each line. Lines of CUDA C++ in a string have none."""
    with tokenize.open(path) as source:
        nodes = [node for node in ast.walk(ast.parse(source.read())) if isinstance(node, ast.stmt)]
    return {node.lineno: node for node in reversed(nodes)}


def taken_arcs(statement: ast.stmt, targets: set[int], results: Results) -> Iterator[int]:
    """Of the lines that coverage.py thinks can follow a statement that ran, those that are known to have."""
    if len(targets) == 1:
        yield from targets
    elif isinstance(statement, (ast.If, ast.For, ast.While)):
        line, first = statement.lineno, statement.body[0].lineno
        inside = {target for target in targets if line < target <= (statement.body[-1].end_lineno or 0)}
        if first == line:  # `if x: return` jumps; `if x: y = 1` has one target
            inside = {target for target in targets if is_jump_to(statement.body[-1], line, target, targets)}
        if (line, "true") in results.outcomes or (first != line and first in results.lines):
            yield from inside
        orelse = statement.orelse[0].lineno if statement.orelse else None
        if (line, "false") in results.outcomes or orelse in results.lines:
            yield from targets - inside


def is_jump_to(statement: ast.stmt, line: int, target: int, targets: set[int]) -> bool:
    """coverage.py gives a function's exit a negative number."""
    if isinstance(statement, ast.Return):
        return target < 0
    if isinstance(statement, ast.Continue):
        return 0 < target < line
    if isinstance(statement, ast.Break):
        return target == (min(targets) if min(targets) < 0 else max(targets))
    return target == line


def add_file(session: Any, name: str, path: str, results: Results) -> None:
    statements = statements_of(path)
    lines = results.lines & statements.keys()
    data = session.get_data()
    if not data.has_arcs():
        data.add_lines({name: lines})
        return
    from coverage.python import PythonFileReporter

    targets = defaultdict(set)
    for start, end in PythonFileReporter(path, session).arcs():
        targets[start].add(end)
    arcs = {(line, end) for line in lines for end in taken_arcs(statements[line], targets[line], results)}
    # An arc also says that the line at its end ran.
    arcs = {(line, end) for line, end in arcs if end < 0 or end in lines}
    data.add_arcs({name: arcs | {(line, line) for line in lines - {start for start, _ in arcs}}})


def leave_out(unmeasured: dict[str, set[int]]) -> None:
    """From this process's reports, as a pragma would. The data has no place to say so."""
    from coverage.parser import PythonParser

    @sources.hook(PythonParser, "parse_source")
    def parse(plain: Any, self: Any) -> None:
        plain(self)
        lines = unmeasured.get(os.path.realpath(self.filename), set())
        self.excluded, self.statements = self.excluded | lines, self.statements - lines


def add(session: Any, tests: set[str], warn: Callable[[str], None], *, may_leave_out: bool = False) -> None:
    """Only files that coverage.py measures get lines, so its `source` and `omit` hold."""
    try:
        results, data, unmeasured = read_results(tests), session.get_data(), {}
        for name in data.measured_files():
            path = for_coverage.path_of(name)
            if path in results:
                add_file(session, name, path, results[path])
                lines = results[path].unmeasured.difference(data.lines(name))
                unmeasured[path] = lines & statements_of(path).keys()
        count = sum(map(len, unmeasured.values()))
        if count and may_leave_out:
            leave_out(unmeasured)
    except Exception as error:  # noqa: BLE001 - the tests' result stands
        warn(f"kernels' lines are not in coverage.py's data: {error}")
        return
    if count:
        shown = "excluded" if may_leave_out else "missing"
        warn(f'lines of kernels that were not measured ({count}) show as {shown}; see "cucov report"')


def controller_of(config: Any) -> Any:
    return getattr(config.pluginmanager.get_plugin("_cov"), "cov_controller", None)


def current_session() -> Any:
    """That of `coverage run`."""
    coverage: Any = sys.modules.get("coverage")
    return (
        hasattr(coverage, "Coverage")
        and hasattr(coverage.Coverage, "current")
        and coverage.Coverage.current()
    )


def is_measuring(config: Any) -> bool:
    return bool(controller_of(config) or current_session())


def add_before_report(config: Any, tests: set[str], warn: Callable[[str], None]) -> None:
    """pytest-cov knows its files only once it has combined its workers' data, just before it reports."""
    controller = controller_of(config)
    if not controller:
        add(current_session(), tests, warn)
        return
    finish = controller.finish

    def finish_and_add() -> None:
        finish()
        is_gate = config.pluginmanager.get_plugin(
            "_cov"
        ).options.cov_fail_under  # it passes only what was seen
        add(controller.cov, tests, warn, may_leave_out=not is_gate)

    controller.finish = finish_and_add
