"""The HTML report, used from file:// in headless Chromium."""

from urllib.parse import quote

import pytest
from browser import CHROMIUM, Browser
from report_tools import LONG_NAMES, SORT, TESTS, UNITS, make, make_long_names, make_sample, quoted, record

SORT_PAGE = "#file=src/sort.cu"


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    if not CHROMIUM:
        pytest.skip("needs Chromium")
    browser = Browser(tmp_path_factory.mktemp("profile"))
    yield browser
    browser.close()


def html(work, *flags):
    work.cucov("report", "--format", "html", "-o", "out/html", *flags)
    return work.path / "out/html"


@pytest.fixture(scope="module")
def folder(module_work):
    make_sample(module_work, "test gone\nlaunch k k:0,1\n")
    probes = "array cucov device\nname cucov 3 tail\nbits cucov:1\nproblem ring-full overflow\n"
    module_work.write("helper.cpp", "int f() { return 1; }\n")
    make(module_work, f"{UNITS}process run=tonight{TESTS}{probes}")
    return html(module_work)


def marks(browser, *lines):
    return ["".join(mark or " " for mark in browser.texts(f"#L{line} .mark")) for line in lines]


def test_the_overview_has_totals_history_changes_and_probes(browser, folder):
    browser.open(folder)
    assert browser.texts(".card strong")[:3] == ["80.00%", "72.73%", "75.00%"]
    assert browser.rows("#tests") == [
        ["again", "2", "6", "0"],
        ["negative", "0", "0", "6"],
        ["small", "4", "8", "3"],
    ]
    assert browser.rows("#kernels") == [["scan(int*)", "1", "2"], ["sort(int*)", "5", "6"]]
    assert [each.split(", ")[1] for each in browser.texts("#history .device title")] == [
        "device: 81.82%",
        "device: 72.73%",
    ]
    assert [each.split(", ")[1] for each in browser.texts("#history .both title")] == ["both: 80.00%"] * 2
    assert ["src/sort.cu:5", "line ", "device", "gone (no longer runs)"] in browser.rows("#changes")
    assert browser.rows("#unmeasured") == [["it is too strange", "2 lines, 1 function"]]
    assert browser.rows("#unseen") == [["helper.cpp"]]
    assert browser.rows("#probes") == [["1", "", "✓ set"], ["3", "tail", "✗ not set"]]
    assert "ring-full: overflow" in browser.texts("#problems")[0]


def test_tables_sort_both_ways(browser, folder):
    browser.open(folder)
    for expected in [["negative", "again", "small"], ["small", "again", "negative"]]:
        browser.click("#tests th button", "launches")
        assert [row[0] for row in browser.rows("#tests")] == expected
    browser.click("#files th button", "file")
    browser.click("#files th button", "file")
    assert [row[0] for row in browser.rows("#files")] == ["src/sort.cu", "main.cu"]


def test_source_shows_both_sides_without_relying_on_colour(browser, folder):
    browser.open(folder)
    browser.click("#files a", "sort.cu")
    assert browser.texts(".row code") == SORT.splitlines()
    assert marks(browser, 1, 2, 3, 5, 6, 12, 20) == ["  ", "✓✓", "◐◐", "✗✓", "✓✗", "◐ ", "✗ "]
    assert browser.texts("#L12 .remark") == ['device: branch "true" not taken']
    assert browser.texts("#L19 .remark") == ["device: no code was generated"]
    assert (browser.texts("#L1 .comment"), browser.texts("#L5 .keyword")) == (
        [SORT.splitlines()[0]],
        ["return"],
    )
    assert all(
        each["request"]["url"].startswith(("file:", "data:"))
        for each in browser.seen("Network.requestWillBeSent")
    )
    browser.open(folder, "#file=main.cu")
    assert (marks(browser, 6), browser.texts("#L6 .remark")) == ([" ?"], ["host: it is too strange"])


def test_a_click_on_a_line_tells_who_ran_it(browser, folder):
    browser.open(folder, SORT_PAGE)
    browser.click("#L4 code")
    assert "statement of line 3" in browser.texts("#panel")[0]
    assert browser.rows("#line-kernels") == [["sort(int*)", "5"]]
    browser.click("#L2 code")
    assert browser.evaluate("location.hash") == f"{SORT_PAGE}&line=2"
    assert browser.rows("#line-tests") == [
        ["again", "device", "2"],
        ["negative", "host", "0"],
        ["small", "device", "3"],
    ]
    assert browser.rows("#line-kernels") == [["sort(int*)", "5"]]
    assert [row[1:] for row in browser.rows("#line-launches")] == [
        ["3", "small", "sort(int*)"],
        ["2", "again", "sort(int*)"],
    ]


@pytest.mark.parametrize(
    ("line", "table", "text", "expected"),
    [
        (2, "tests", "negative", ["✗✓", "✗ ", "✗ "]),
        (16, "kernels", "scan", ["✗ ", "✗ ", "✓ "]),
        (2, "launches", "", ["✓ ", "✓ ", "✗ "]),
    ],
)
def test_choosing_a_test_kernel_or_launch_repaints_the_source(browser, folder, line, table, text, expected):
    browser.open(folder, f"{SORT_PAGE}&line={line}")
    browser.click(f"#line-{table} a", text)
    assert marks(browser, 2, 10, 16) == expected
    browser.click("#bar a", "Show all")
    assert marks(browser, 2, 10, 16) == ["✓✓", "✓ ", "✓ "]


def test_choosing_a_test_narrows_the_overview(browser, folder):
    browser.open(folder)
    browser.click("#tests a", "again")
    assert browser.texts(".card strong")[0] == "40.00%"
    assert [row[0] for row in browser.rows("#files")] == ["src/sort.cu"]


def test_keys_jump_from_miss_to_miss(browser, folder):
    browser.open(folder, SORT_PAGE)
    visited = []
    for key in "nnnnnnp":
        browser.press(key)
        visited += browser.texts(".chosen .line-number")
    assert visited == ["3", "5", "6", "12", "19", "3", "19"]


def test_the_theme_follows_the_system_until_it_is_switched(browser, folder):
    browser.call("Emulation.setEmulatedMedia", features=[{"name": "prefers-color-scheme", "value": "dark"}])
    browser.open(folder)
    red = "Number(getComputedStyle(document.body).backgroundColor.match(/\\d+/)[0])"
    assert browser.evaluate(red) < 50
    browser.click("#theme")
    assert browser.evaluate(red) > 200


def test_a_link_to_what_the_report_lacks_says_so(browser, folder):
    browser.open(folder, "#test=nope")
    assert 'no test "nope"' in browser.texts(".warning")[0]


def test_a_link_scrolls_to_a_line_far_down(browser, work):
    record(
        work,
        "r",
        {"a.cu": "void f() {\n" + "".join(f"  g({i});\n" for i in range(5000)) + "}\n"},
        {"t": ["g(4000)"]},
    )
    browser.open(html(work), "#file=a.cu&line=4002&test=t")
    assert 0 < browser.evaluate("document.getElementById('L4002').getBoundingClientRect().top") < 900
    assert marks(browser, 4001, 4002, 4003) == ["✗ ", "✓ ", "✗ "]


def test_a_lone_carriage_return_ends_a_line(browser, work):
    record(work, "r", {"a.cu": "// Stray.\r\r\nint f() {\r\n  a();\r  b();\n}\n"}, {"t": ["a()"]})
    browser.open(html(work), "#file=a.cu")
    assert browser.texts(".row code") == ["// Stray.", "", "int f() {", "  a();", "  b();", "}"]
    assert marks(browser, 4, 5) == ["✓ ", "✗ "]


def test_caps_are_shown(browser, work):
    launches = "".join(f"test t{i}\n" + "".join(f"launch k{j} k:0\n" for j in range(200)) for i in range(251))
    make(work, f"{UNITS}process\n{launches}")
    browser.open(html(work))
    assert "Showing 50 of 251" in browser.texts("#tests")[0]
    assert "50,000 commonest of the run's 50,200" in browser.texts("#launches")[0]
    browser.click("#tests button", "Show more")
    assert len(browser.rows("#tests")) == 251


def test_a_missing_file_is_said_to_be_so(browser, work):
    make(work, f"{UNITS}process{TESTS}")
    browser.open(html(work), SORT_PAGE)
    assert "is missing" in browser.texts(".warning")[0]
    assert marks(browser, 5) == ["✗✓"]


def test_writing_again_leaves_no_source_of_the_earlier_report(work):
    make_sample(work)
    work.write("out/html/files/mine.js", "mine")
    html(work)
    texts = [path.read_text() for path in (html(work, "--include", "main.cu") / "files").iterdir()]
    assert "mine" in texts
    assert not any("Sorting" in text for text in texts)


def test_hostile_text_stays_text(browser, work):
    name = "=</script><script>broken=1</script><!--\"'& #%41 \udcff"
    line = f"  g(); // {name}\u2028\\n\0\x1b;"
    work.write(f"{name}.cu", f"void f() {{\n{line}\n}}\n".encode(errors="surrogateescape"))
    text = quoted(name)
    make(
        work,
        f"unit k device\nfile {quoted(name + '.cu')}\nline 2 0\nprocess run={text}\ntest {text}\nlaunch {text} k:0\n",
    )
    shown = name.replace("\udcff", "\ufffd")
    browser.open(html(work))
    assert browser.rows("#tests")[0][0] == browser.rows("#kernels")[0][0] == shown
    browser.click("#tests a")
    browser.click("#files a")
    assert browser.texts("h1") == [f"{shown}.cu"]
    assert browser.texts("#L2 code") == [line.replace("\udcff", "\ufffd")]
    assert browser.texts(".focus") == [f"Only test {shown}"]
    assert browser.evaluate("typeof broken") == "undefined"


def test_folders_are_a_tree_with_totals(browser, work):
    paths = ["lib/a/b/x.cu", "lib/a/b/y.cu", "lib/a.cu", "top.cu", *(f"many/{i:02}.cu" for i in range(60))]
    record(
        work,
        "r",
        {path: f"void f() {{\n  g{i}();\n}}\n" for i, path in enumerate(paths)},
        {"t": ["g0(", "g2("]},
    )
    browser.open(html(work))
    assert [row[:5] for row in browser.rows("#folders")] == [
        ["lib/", "3", "6", "2", "66.67%"],
        ["a/b/", "2", "4", "2", "50.00%"],
        ["a.cu", "", "2", "0", "100.00%"],
        ["many/", "60", "120", "120", "0.00%"],
        ["top.cu", "", "2", "2", "0.00%"],
    ]
    for button, rows in ("many/", 56), ("Show all 60", 65), ("many/", 5), ("a/b/", 7):
        browser.click("#folders button", button)
        assert len(browser.rows("#folders")) == rows
    browser.click("#folders a", "y.cu")
    assert browser.texts("h1") == ["lib/a/b/y.cu"]


def test_a_full_name_is_a_click_away(browser, work):
    make_long_names(work)
    folder = html(work)
    browser.open(folder)
    assert len({row[0] for row in browser.rows("#kernels")}) == len(LONG_NAMES)
    assert len(browser.texts("#view")[0]) < len(LONG_NAMES[0])
    for section in "#kernels", "#problems":
        browser.evaluate(f"document.querySelectorAll('{section} .unfold').forEach(button => button.click())")
    assert sorted(browser.texts("#kernels .full-name")) == sorted(LONG_NAMES)
    assert LONG_NAMES[0] in browser.texts("#problems")[0]
    browser.open(folder, f"#kernel={quote(LONG_NAMES[3])}")
    assert browser.texts(".focus")[0].startswith("Only kernel cutlass::Kernel<Gemm<")


def test_many_problems_are_cut_with_a_count(browser, work):
    make_sample(work, "".join(f"problem note n{i}\n" for i in range(30)))
    browser.open(html(work))
    assert len(browser.texts("#problems .warning")) == 20
    browser.click("#problems button", "Show all 30")
    assert len(browser.texts("#problems .warning")) == 30


def test_a_missed_outcome_is_marked_at_its_expression(browser, work):
    lines = [
        "\ufeff#define MAX(a, b) ((a) > (b) ? (a) : (b))",
        "int f(int x, int y) {",
        "\t/* 漢 😀 \udcff */ if (x > 0) x = y; if (x > 0) y++;",
        "  if (y < 9 &&",
        "      x  <  7)",
        "    x = MAX(x, 50);",
        "  switch (y) {",
        "    case 0: return 0;",
        "    case 9: return 1;",
        "  }",
        "  return 0;",
        "}",
        "int main() { return f(1, 0) + f(1, 1); }",
    ]
    work.write("a.cpp", "\r\n".join(lines).encode(errors="surrogateescape"))
    work.cucov("--level=condition", "--root=.", "g++", "a.cpp", "-o", "app")
    work.cucov("run", "--", "./app")
    browser.open(html(work), "#file=a.cpp")
    found = browser.evaluate("""[...document.querySelectorAll(".row mark")].map(mark => {
        const before = document.createRange();
        before.setStart(mark.closest("code"), 0);
        before.setEndBefore(mark);
        return [mark.closest(".row").id, [...String(before)].length, mark.textContent, mark.dataset.missed]; })""")
    assert found == [
        ["L3", lines[2].index("x > 0"), "x > 0", "false"],
        ["L4", 6, "y < 9 &&", None],
        ["L4", 6, "y < 9", "false"],
        ["L5", 6, "x  <  7", "false"],
        ["L5", 6, "x  <  7", "false"],
        ["L9", 4, "case 9", "not chosen"],
    ]
    assert browser.texts(".remark") == browser.texts("#L6 .remark") == ['host: branch "true" not taken']
    assert browser.texts(".row code")[2] == lines[2].replace("\udcff", "\ufffd")


def test_a_mark_names_the_side_that_missed_and_needs_units_to_agree(browser, work):
    work.write("a.cu", "if (a) f(b ? 1 : 2);\n")
    sites = "file a.cu\nline 1 0\nbranch 1 1 0 begin=4 end=5\nbranch 1 2 0 position=1 begin=9 end={}\n"
    make(
        work,
        f"unit k device\n{sites.format(10)}unit h host\n{sites.format(14)}process\nlaunch k k:0,1,2\nbits h:0\n",
    )
    browser.open(html(work), "#file=a.cu")
    assert browser.texts('.row mark[data-missed="true on the host"]') == browser.texts(".row mark") == ["a"]
    assert browser.texts(".remark") == ['host: branch "true" of decision 2 not taken']


def test_python_is_highlighted_as_python(browser, work):
    text = '@triton.jit\ndef k(x):  # it\'s new\n    """if\n    else"""\n    return tl.abs(x) // 2\n'
    work.write("k.py", text)
    make(work, "unit k device\nfile k.py\nline 5 0\nprocess\nlaunch k k:0\n")
    browser.open(html(work), "#file=k.py")
    assert browser.texts(".row code") == text.splitlines()
    assert browser.texts("code .keyword") == ["def", "return"]
    assert browser.texts("code .comment") == ["# it's new"]
    assert browser.texts("code .string") == ['"""if', '    else"""']
    assert browser.texts("code .directive") == ["@triton.jit"]
