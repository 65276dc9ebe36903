"""Asks gcov what ran."""

import json


def gcov_coverage(work, folder="."):
    """Returns {(file, line): ran} and {(file, function's line): ran}, and resets the counts."""
    counts = sorted((work.path / folder).glob("*.gcda"))
    assert counts, "the program wrote no counts"
    lines, functions = {}, {}
    for report in work.run("gcov", "--json-format", "--stdout", *counts).stdout.splitlines():
        for file in json.loads(report)["files"]:
            name = file["file"].rpartition("/")[2]
            for line in file["lines"]:
                key = name, line["line_number"]
                lines[key] = lines.get(key, False) or line["count"] > 0
            for function in file["functions"]:
                key = name, function["start_line"]
                functions[key] = functions.get(key, False) or function["execution_count"] > 0
    for path in counts:
        path.unlink()
    return lines, functions
