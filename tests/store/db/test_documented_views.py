"""The queries of docs/database.md, in the stock sqlite3 shell and through cucov query."""

import json
import re
import shutil
from pathlib import Path

import pytest
from store_helpers import column, make

PAGE = (Path(__file__).parents[3] / "docs" / "database.md").read_text()
QUERIES = re.findall(r"```sql\n(.*?)```", PAGE, re.DOTALL)

# Lines 40 to 44 have probes 0 to 4, and line 45 is unmeasured. The outcomes on line 41 have probes 2 and 4.
# The second night lost line 44, and with it the function `rare` and the outcome `false`.
SUITE = """
unit k device
file src/sort.cu
lines 40 44 0
line 45 - cause=asm
function 40 0 sort
function 44 4 rare
branch 41 2 0
branch 41 4 1
process run=first started=1000000000
launch sort k:0-4
process run=second started=2000000000 host=n1 rank=2 command=./t
problem ring-full dropped
test small
launch sort k:0-2 times=2
launch sort k:0,1
test large
launch scan k:0-3
flush
die
"""
ANSWERS = [
    [["src/sort.cu", "device", 4, 1, 80.0]],
    [["src/sort.cu", 44, "rare"]],
    [["src/sort.cu", 41, "device", "false"]],
    [["large", "scan", 1], ["small", "sort", 2]],
    [["src/sort.cu", 43, "large"]],
    [["src/sort.cu", 42]],
    [["sort", 3, 2, 0.03], ["scan", 1, 1, 0.01]],
    [["first", 100.0], ["second", 80.0]],
    [["src/sort.cu", "device", "asm", 1]],
    [["n1", 2, "./t", "scan"]],
]


@pytest.fixture(scope="module")
def suite(module_work):
    make(module_work, SUITE, status=None)
    module_work.cucov("runs")
    return module_work


@pytest.mark.parametrize(("query", "answer"), list(zip(QUERIES, ANSWERS, strict=True)), ids=range(1, 11))
@pytest.mark.parametrize(
    "reader",
    [
        ["cucov", "query", "--format=json", "-"],
        ["sqlite3", "-json", "-cmd", ".parameter set :run 2", "cucov.db"],
    ],
    ids=lambda words: words[0],
)
def test_a_documented_query_gives_the_right_answer(suite, reader, query, answer):
    if not shutil.which(reader[0], path=suite.env["PATH"]):
        pytest.skip(f"needs {reader[0]}")
    rows = json.loads(suite.run(*reader, input=query).stdout)
    assert [list(row.values()) for row in rows] == [pytest.approx(row) for row in answer]


def test_the_page_lists_each_views_columns_and_the_help_each_view(suite):
    views = re.findall(r"^\| `(\w+)` \| `([\w, ]+)` \|", PAGE, re.MULTILINE)
    helped = suite.cucov("query", "--help").stdout.split("The views are:")[1].split("options:")[0].split()
    assert sorted(view for view, _ in views) == sorted(helped)
    for view, columns in views:
        assert columns.split(", ") == column(suite, "SELECT name FROM pragma_table_info(?)", view)
