"""Names, paths and source stay text in every format. html/test_html.py does the same for the browser."""

import json
from xml.etree import ElementTree

import pytest
from report_tools import make, quoted

NAME = "=cmd</script>\"'&|`*[x](y)@me %s\033[31m\udcff"
REPAIRED = NAME.replace("\udcff", "\ufffd")


@pytest.fixture(scope="module")
def hostile(module_work):
    module_work.write(NAME, f"g(); // {NAME}\0\n".encode(errors="surrogateescape"))
    text = quoted(NAME)
    unit = f"unit k device\nfile {text}\nline 1 0\nfunction 1 0 {text}\n"
    first = f'process run=first\ntest {text}\nlaunch {text} k:0\ntest "two\\nlines"\nlaunch k k:0\ninexact\n'
    make(module_work, f"{unit}{first}process run={text}\nload k\nproblem kind {text}\n")
    return module_work


@pytest.mark.parametrize(
    "command", [["report", "--annotate"], ["diff"], ["who", "--run", "first", f"{NAME}:1"]]
)
def test_text_is_valid_and_cannot_steer_a_terminal(hostile, command):
    text = hostile.cucov(*command, status=None).stdout
    assert "=cmd</script>\"'&|`*[x](y)@me %s\\x1b[31m" in text
    assert all(line.isprintable() for line in text.split("\n"))


def test_json(hostile):
    report = json.loads(hostile.cucov("report", "--format", "json").stdout.encode())
    assert (
        report["run"]["name"]
        == report["files"][0]["path"]
        == report["files"][0]["functions"][0]["name"]
        == REPAIRED
    )
    diff = json.loads(hostile.cucov("diff", "--format", "json", status=1).stdout.encode())
    assert [test["name"] for test in diff["changes"][0]["tests"]] == [REPAIRED, "two\nlines"]


def test_cobertura(hostile):
    root = ElementTree.fromstring(hostile.cucov("report", "--format", "cobertura").stdout.encode())
    assert root.find(".//class").get("filename") == REPAIRED.replace("\033", "\ufffd")


def test_lcov_names_the_file_by_its_bytes(hostile):
    assert f"\nSF:{hostile.path}/{NAME}\n" in hostile.cucov("report", "--format", "lcov").stdout


def test_markdown(hostile):
    text = hostile.cucov("diff", "--format", "markdown", status=1).stdout
    assert not any(markup in text for markup in ["<", "`", "[x]", "@me", "\033", "\udcff"])
    assert [line.count("|") for line in text.splitlines() if "no longer runs" in line] == [5, 5]


def test_markdown_leaves_only_an_underscore_inside_a_word_plain(work):
    make(
        work, "unit k host\nfile a.cu\nline 1 0\nprocess run=a\ntest _a_b_\nbits k:0\nprocess run=b\nload k\n"
    )
    assert "| &#95;a_b&#95; (no longer runs) |" in work.cucov("diff", "--format", "markdown", status=1).stdout


def test_chosen_tests_keep_their_bytes(hostile):
    patch = "--- x\n+++ x\n@@ -1 +1 @@\n-a\n+b\n"
    assert hostile.cucov("select", "-0", "--run", "first", "-", input=patch).stdout == f"{NAME}\0two\nlines\0"
    done = hostile.cucov("select", "--run", "first", "-", input=patch)
    assert (done.stdout, "--null" in done.stderr) == (f"{NAME}\ntwo\\nlines\n", True)
    assert hostile.cucov("report", "--run", "first", "--test", NAME).stdout.endswith("TOTAL 100.00%\n")
