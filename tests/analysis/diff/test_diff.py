import shutil

import pytest
from report_tools import as_json, commit, git, make, make_sample, record, sites

MATH = """\
int add(int a, int b) {
  int sum = a + b;
  return sum;
}

int negate(int a) {
  int opposite = -a;
  return opposite;
}
"""
TEXT = "void greet() {\n  say_hello();\n  say_goodbye();\n}\n"
TESTS = {"adds": ["sum"], "negates": ["opposite"], "greets": ["say_"]}


def changes(work, *arguments, status):
    found = as_json(work, "diff", *arguments, status=status)["changes"]
    return [(each["change"], each["kind"], each["path"], each["line"]) for each in found]


def test_of_three_nights_only_the_one_that_lost_a_test_fails(work):
    record(work, "monday", {"math.cu": MATH, "text.cu": TEXT}, TESTS)
    (work.path / "math.cu").unlink()
    files = {
        "lib/sums.cu": "// Sums.\n\n" + MATH.replace("  return sum", "  check(sum);\n  return sum"),
        "text.cu": TEXT,
    }
    record(work, "tuesday", files, TESTS)
    assert "math.cu is now lib/sums.cu" in work.cucov("diff").stdout
    assert changes(work, status=0) == []

    record(work, "wednesday", files, {"adds": ["sum"], "greets": ["say_"]})
    text = work.cucov("diff", status=1).stdout
    assert "lib/sums.cu:9-11: 3 lines on the device, was covered by negates (no longer runs)" in text
    assert "lib/sums.cu:9: function negate on the device" in text
    assert text.endswith("Lost 3 lines and 1 function; gained nothing.\n")
    markdown = work.cucov("diff", "--format", "markdown", status=1).stdout
    assert "| lib/sums.cu:9-11 | 3 lines | device | negates (no longer runs) |" in markdown
    assert as_json(work, "diff", "monday", status=1)["changes"][0] == {
        "change": "missed",
        "kind": "line",
        "side": "device",
        "path": "lib/sums.cu",
        "line": 9,
        "base_path": "math.cu",
        "base_line": 6,
        "tests": [{"name": "negates", "still_runs": False}],
    }
    work.cucov("diff", "monday", "tuesday")
    work.cucov("diff", "--run", "tuesday")
    work.cucov("diff", "--exclude", "lib", "--include", "*.cu")
    assert work.cucov("diff", "wednesday", "tuesday").stdout.endswith("gained 3 lines and 1 function.\n")


def test_deleted_code_is_no_loss_and_new_code_that_nothing_covers_is_listed(work):
    record(work, "one", {"math.cu": MATH, "text.cu": TEXT}, TESTS)
    (work.path / "text.cu").unlink()
    record(work, "two", {"math.cu": MATH.split("\n\n")[0] + "\nvoid fresh() {\n  untested();\n}\n"}, TESTS)
    assert changes(work, status=0) == [
        ("new_missed", "line", "math.cu", 5),
        ("new_missed", "line", "math.cu", 6),
        ("new_missed", "function", "math.cu", 5),
    ]
    assert "text.cu was deleted" in work.cucov("diff").stdout


def test_a_file_that_no_test_loads_any_more_is_a_loss(work):
    record(work, "one", {"math.cu": MATH, "text.cu": TEXT}, TESTS)
    record(work, "two", {"math.cu": MATH}, TESTS)
    text = work.cucov("diff", status=1).stdout
    assert (
        "Lost: now unmeasured\n  text.cu:1-3: 3 lines on the device (no program of the new run holds it"
        in text
    )


@pytest.mark.parametrize("is_deleted", [False, True])
def test_without_the_sources_a_file_that_left_the_run_is_not_taken_for_deleted(work, is_deleted):
    tree = type(work)(work.path / "tree")
    record(tree, "one", {"math.cu": MATH, "text.cu": TEXT}, TESTS)
    if is_deleted:
        (tree.path / "text.cu").unlink()
    record(tree, "two", {"math.cu": MATH}, TESTS)
    (tree.path / "cucov.db").rename(work.path / "cucov.db")
    tree.path.rename(work.path / "moved")
    tree.path.mkdir()
    for flags in [[], ["--root", "tree"], ["--format", "markdown"]]:
        done = work.cucov("diff", *flags, status=1)
        assert "text.cu was deleted, or no test loads it any more" in done.stdout
        assert "--root" in done.stderr
    found = as_json(work, "diff", "--allow-incomplete")
    assert (found["vanished"], found["deleted"]) == (["text.cu"], [])
    for folder, flags in [(".", ["--root", "moved"]), ("moved", ["--db", "../cucov.db"])]:
        found = as_json(work, "diff", *flags, cwd=work.path / folder, status=int(not is_deleted))
        assert (found["vanished"], found["deleted"]) == ([], ["text.cu"] * is_deleted)


@pytest.mark.parametrize("is_deleted", [False, True])
def test_with_absolute_paths_the_new_folder_tells_whether_a_file_was_deleted(work, is_deleted):
    for run, names in [("one", ["a.cu", "lib/b.cu"]), ("two", ["a.cu"])]:
        files = "".join(f"file {work.write(f'{run}/{name}', name)}\nline 1 0\n" for name in names)
        make(work, f'unit k device root=""\n{files}process run={run}\nlaunch k k:0\n')
    if not is_deleted:
        work.write("two/lib/b.cu", "lib/b.cu")
    assert len(as_json(work, "diff", status=int(not is_deleted))["deleted"]) == is_deleted
    shutil.rmtree(work.path / "two")
    assert as_json(work, "diff", status=1)["vanished"] == [f"{work.path}/one/lib/b.cu"]


def test_the_first_run_is_an_error_unless_that_is_allowed(work):
    record(work, "one", {"text.cu": TEXT}, TESTS)
    assert "--allow-first" in work.cucov("diff", status=2).stderr
    assert "nothing to compare" in work.cucov("diff", "--allow-first").stderr
    work.cucov("diff", "--allow-first", "typo", status=2)
    record(work, "two", {"text.cu": TEXT}, {})
    work.cucov("diff", "--allow-first", status=1)


def test_code_that_became_unmeasured_is_reported_as_that(work):
    record(work, "one", {"text.cu": TEXT}, TESTS)
    record(work, "two", {"text.cu": TEXT}, {}, load='cause="there is no GPU"')
    found = as_json(work, "diff", "--allow-incomplete", status=1)["changes"]
    assert {(each["change"], each["cause"]) for each in found} == {("unmeasured", "there is no GPU")}


def test_moved_and_reindented_code_is_followed(work):
    record(work, "one", {"math.cu": MATH}, TESTS)
    add, negate = MATH.split("\n\n")
    record(
        work,
        "two",
        {"math.cu": f"{negate}\n{add}\n".replace("  ", "    ")},
        {"adds": ["sum"], "negates": ["= -a"]},
    )
    assert changes(work, status=1) == [("missed", "line", "math.cu", 3)]


def test_a_loss_on_one_side_counts_although_the_other_still_covers_the_line(work):
    units = "".join(
        f"unit {side} {side}\nfile a.cu\nline 1 0\nbranch 1 1 0\nbranch 1 2 1\n"
        for side in ["device", "host"]
    )
    make(
        work,
        f"{units}process run=one\nlaunch k device:0-2\nbits host:0-2\nprocess run=two\nlaunch k device:0,1\nbits host:0-2\n",
    )
    assert (
        'a.cu:1: branch "false" on the device, was covered by test\n' in work.cucov("diff", status=1).stdout
    )
    work.cucov("diff", "--side", "host")


def test_a_label_added_to_a_switch_is_no_loss(work):
    for run, labels in [("one", ["1", "2"]), ("two", ["0", "1", "2"])]:
        work.write("a.cu", "switch (x) {\n" + "".join(f"case {label}:\n" for label in labels))
        outcomes = "".join(f'branch 1 {label} {i} label="case {label}"\n' for i, label in enumerate(labels))
        make(work, f"unit k device\nfile a.cu\nline 1 1\n{outcomes}process run={run}\nlaunch k k:1,2\n")
        work.cucov("report")
    assert [(each["change"], each["name"]) for each in as_json(work, "diff")["changes"]] == [
        ("new_missed", "case 0")
    ]


def test_a_probe_that_is_no_longer_set_is_a_loss(work):
    make(
        work,
        "process run=one\narray cucov device\nlaunch k cucov:0,5\nprocess run=two\narray cucov device\nlaunch k cucov:5\n",
    )
    assert changes(work, status=1) == [("missed", "probe", "cucov", 0)]


def test_builds_in_different_folders_line_up_even_with_absolute_paths(work):
    for run, bits in [("one", "2,3"), ("two", "2")]:
        path = work.write(f"{run}/text.cu", TEXT)
        make(work, f'unit k device root=""\nfile {path}\nlines 2 3 2\nprocess run={run}\nlaunch k k:{bits}\n')
    assert changes(work, status=1) == [("missed", "line", str(path), 3)]


def test_the_base_is_the_run_before_with_the_same_branch_and_labels(work):
    commit(work)
    for run, branch, gpu in [
        ("a", "main", "h"),
        ("b", "main", "h"),
        ("c", "main", "g"),
        ("d", "other", "h"),
        ("e", "main", "h"),
    ]:
        git(work, "checkout", "-q", "-B", branch)
        work.cucov("run", "--run", run, "--label", f"gpu={gpu}", "--", "true")
    assert as_json(work, "diff", "--allow-incomplete")["base"]["name"] == "b"
    assert "name BASE" in work.cucov("diff", "--run", "d", status=2).stderr
    assert "e (5)" in work.cucov("diff", "nope", status=2).stderr
    assert "measured nothing" in work.cucov("diff", status=1).stderr


def test_a_changed_file_whose_old_text_is_unknown_is_not_guessed_at(work):
    make_sample(work)
    shutil.rmtree(work.path / "src")
    record(work, "two", {"src/sort.cu": TEXT}, TESTS)
    done = work.cucov("diff", "--include", "src", status=1)
    assert "src/sort.cu has changed, and was not compared" in done.stdout
    assert changes(work, "--include", "src", "--allow-incomplete", status=0) == []


@pytest.mark.parametrize(("flags", "status"), [([], 1), (["--allow-incomplete"], 0)])
def test_the_gate_fails_if_a_process_could_not_collect(work, flags, status):
    record(work, "one", {"text.cu": TEXT}, TESTS)
    record(work, "two", {"text.cu": TEXT}, TESTS, more="problem no-cupti taken incomplete=1")
    work.cucov("diff", *flags, status=status)


def test_markdown_fits_a_comment_and_says_what_it_cut(work):
    text = "".join(f"void function_{i}() {{\n  work();\n}}\n" for i in range(2000))
    record(work, "one", {"a.cu": text}, {"all": ["work"]})
    record(work, "two", {"a.cu": text}, {})
    markdown = work.cucov("diff", "--format", "markdown", status=1).stdout
    assert len(markdown) < 65536
    assert f"And {2001 - markdown.count('| a.cu:')} more" in markdown


def record_as(work, run, text, active, tests=TESTS, sides=("device",)):
    """Builds `active` in place of `text`, as if the preprocessor had blanked some of its lines."""
    work.write("math.cu", text)
    words = [word for each in tests.values() for word in each]
    ran = [
        str(n) for n, line in enumerate(active.splitlines(), 1) if any(word in line for word in [*words, "("])
    ]
    units = "".join(f"unit {side} {side}\nfile math.cu\n" + "\n".join(sites(active)) + "\n" for side in sides)
    bits = "".join(f"bits {side}:{','.join(ran)}\n" for side in sides)
    make(work, f"{units}process run={run}\n{bits}")
    work.cucov("report")


def blanked(text, *numbers):
    return "".join("\n" if n in numbers else line for n, line in enumerate(text.splitlines(True), 1))


@pytest.mark.parametrize(
    ("inactive", "lost"),
    [([3], [("line", 3)]), ([7, 8, 9, 10], [("line", 7), ("line", 8), ("line", 9), ("function", 7)])],
)
def test_code_that_lost_its_probes_is_a_loss_although_its_file_was_edited(work, inactive, lost):
    record_as(work, "one", MATH, MATH)
    edited = "// Sums.\n" + MATH
    record_as(work, "two", edited, blanked(edited, *inactive))
    assert changes(work, status=1) == [("unmeasured", kind, "math.cu", line) for kind, line in lost]


def test_a_side_that_lost_its_probes_is_a_loss_unless_the_head_was_changed(work):
    record_as(work, "one", MATH, MATH, sides=("device", "host"))
    edited = MATH.replace("int add", "__device__ int add")
    record_as(work, "two", edited, edited)
    assert {line for *_, line in changes(work, status=1)} == {6, 7, 8}


NEGATE = MATH.split("\n\n")[1]


@pytest.mark.parametrize(
    ("edited", "inactive"),
    [
        (MATH.replace(NEGATE, f"/*\n{NEGATE}*/\n"), [7, 8, 9, 10]),
        (MATH.replace("  int opposite = -a;\n  return opposite;\n", ""), [6, 7]),
        (
            MATH.replace(
                "int negate(int a) {\n  int opposite = -a;", "  int opposite = -a;\nint negate(int a) {"
            ),
            [6],
        ),
    ],
    ids=["commented out", "emptied", "made global"],
)
def test_text_that_an_edit_kept_but_that_no_longer_counts_is_no_loss(work, edited, inactive):
    record_as(work, "one", MATH, MATH)
    record_as(work, "two", edited, blanked(edited, *inactive))
    assert changes(work, status=0) == []


def test_a_comment_added_to_a_line_does_not_hide_its_loss(work):
    record(work, "one", {"math.cu": MATH}, TESTS)
    record_as(work, "two", MATH.replace("opposite;", "opposite;  // Done."), MATH, {"t": ["sum", "= -a"]})
    assert changes(work, status=1) == [("missed", "line", "math.cu", 8)]


def test_a_renamed_file_is_followed_although_another_took_its_path(work):
    record(work, "one", {"math.cu": MATH}, TESTS)
    record(work, "two", {"math.cu": TEXT, "impl.cu": MATH}, {"adds": ["sum"], "greets": ["say_"]})
    assert {(change, path) for change, _, path, _ in changes(work, status=1)} == {("missed", "impl.cu")}
    (work.path / "impl.cu").unlink()
    record(work, "three", {"math.cu": MATH}, TESTS)
    found = as_json(work, "diff")
    assert (found["renamed"], found["deleted"]) == ([{"from": "impl.cu", "to": "math.cu"}], ["math.cu"])


@pytest.mark.parametrize("was_deleted", [False, True])
def test_later_commits_do_not_change_whether_a_file_was_deleted(work, was_deleted):
    work.write("math.cu", MATH)
    text = work.write("lib/text.cu", TEXT)
    commit(work)
    record(work, "one", {"math.cu": MATH, "lib/text.cu": TEXT}, TESTS)
    if was_deleted:
        text.unlink()
    commit(work)
    record(work, "two", {"math.cu": MATH}, TESTS)
    before = as_json(work, "diff", status=int(not was_deleted))
    if was_deleted:
        work.write("lib/text.cu", TEXT)
    else:
        shutil.rmtree(text.parent)
    commit(work)
    assert as_json(work, "diff", status=int(not was_deleted)) == before


def test_a_checkout_that_lacks_the_runs_commit_proves_no_deletion(work):
    commit(work)
    record(work, "one", {"math.cu": MATH, "text.cu": TEXT}, TESTS)
    record(work, "two", {"math.cu": MATH}, TESTS)
    shutil.rmtree(work.path / ".git")
    (work.path / "text.cu").unlink()
    commit(work)
    assert as_json(work, "diff", status=1)["vanished"] == ["text.cu"]


def test_a_lost_job_fails_the_gate_although_jobs_have_their_own_labels(work):
    def night(name, *gpus):
        for gpu in gpus:
            job = type(work)(work.path / name / gpu)
            record(job, "r", {"math.cu": MATH}, {gpu: ["sum" if gpu == "a100" else "opposite"]})
            job.cucov("run", "--run", "r", "--label", f"gpu={gpu}", "--", "true")
        work.cucov("merge", "--into", name, *(f"{name}/{gpu}/cucov.db" for gpu in gpus))

    night("one", "a100", "h100")
    night("two", "a100")
    assert "h100 (no longer runs)" in work.cucov("diff", "--allow-first", status=1).stdout
    night("three", "a100", "h100")
    assert as_json(work, "diff")["base"]["name"] == "one"
    night("four", "a100")
    assert "a job may be lost" in work.cucov("diff", "--allow-first", status=1).stderr
    work.cucov("diff", "two")
    night("five", "a10")
    assert "nothing to compare" in work.cucov("diff", "--allow-first").stderr


def test_a_declaration_that_moves_below_its_function_is_no_loss(work):
    before = "int size() {\n  constexpr int block = 256;\n  return block;\n}\n"
    after = "int size() {\n  return block;\n}\nstruct Sizes {\n  constexpr int block = 256;\n};\n"
    record_as(work, "one", before, before, {"t": ["block"]})
    record_as(work, "two", after, blanked(after, 5), {"t": ["block"]})
    assert changes(work, status=0) == []


@pytest.mark.parametrize("checkout", ["none", "at the run", "moved on"])
@pytest.mark.parametrize(("text", "status"), [("void greet();\n", 0), ("", 0), ("// Hello.\n" + TEXT, 1)])
def test_a_file_that_left_the_run_is_lost_only_if_it_kept_its_code(work, checkout, text, status):
    work.write("math.cu", MATH)
    for run, content, files in [("one", TEXT, {"text.h": TEXT}), ("two", text, {})]:
        work.write("text.h", content)
        if checkout != "none":
            commit(work)
        work.cucov("run", "--run", run, "--", "true")
        record(work, run, {"math.cu": MATH} | files, TESTS)
    if checkout == "moved on":
        work.write("text.h", "" if status else TEXT)
        commit(work)
    assert {path for _, _, path, _ in changes(work, status=status)} == ({"text.h"} if status else set())


@pytest.mark.parametrize(("level", "status"), [("branch", 0), ("line", 1)])
def test_a_decision_that_a_macro_no_longer_makes_is_no_loss_but_a_lower_level_is(work, level, status):
    work.write("a.cu", "int least(int a, int b) {\n  return MIN(a, b);\n}\n")
    sites = "file a.cu\nfunction 1 0 least last=3\nlines 1 2 0 per=2\n"
    make(work, f"unit k host\n{sites}branch 2 1 0\nbranch 2 2 1\nprocess run=one\nbits k:0,1,2\n")
    make(work, f"unit k host level={level}\n{sites}process run=two\nbits k:0\n")
    assert changes(work, status=status) == [("unmeasured", "branch", "a.cu", 2)] * 2 * status


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        ("branch 1 ran", "branch 2 not", [("missed", "branch", 0)]),
        ("branch 1 not, branch 2 ran", "branch 3 not, branch 4 ran", []),
        ("branch 1 ran, branch 2 ran", "branch 3 ran, branch 4 not", [("missed", "branch", 1)]),
        ("branch 1 ran, branch 2 not", "branch 2 not", []),
        ("branch 1 ran, condition 2 ran", "branch 2 not, condition 2 ran", [("missed", "branch", 0)]),
        ("branch 1 not", "condition 1 ran", []),
    ],
    ids=["changed", "both changed", "second lost", "first removed", "other kind", "kind changed"],
)
@pytest.mark.parametrize("edit", ["", "// More.\n"])
def test_decisions_that_a_macro_changed_are_followed_by_their_place(work, edit, before, after, expected):
    """Each decision is its kind, a number that stands for its tokens, and whether its outcome was taken."""
    for run, line, more in [("one", before, ""), ("two", after, edit)]:
        work.write("a.cu", f"CHECK(x);\n{more}")
        outcomes = "".join(
            f"{kind} 1 {int(taken == 'not')} 0 position={position} decision={tokens}\n"
            for position, (kind, tokens, taken) in enumerate(map(str.split, line.split(", ")))
        )
        make(
            work, f"unit k host level=condition\nfile a.cu\nline 1 0\n{outcomes}process run={run}\nbits k:0\n"
        )
        work.cucov("report")
    found = as_json(work, "diff", status=int(bool(expected)))["changes"]
    assert [(each["change"], each["kind"], each["decision"]) for each in found] == expected


@pytest.mark.parametrize(("other", "lost"), [("add", [("missed", "function", "math.cu", 6)]), ("negate", [])])
def test_a_function_with_a_new_head_is_followed_by_its_name_unless_it_has_overloads(work, other, lost):
    before = MATH.replace("add", other)
    record(work, "one", {"math.cu": before}, TESTS)
    record(work, "two", {"math.cu": before.replace("(int a)", "(long a)")}, {"adds": ["sum"]})
    functions = [each for each in changes(work, status=1) if each[1] == "function"]
    assert functions == (lost or [("new_missed", "function", "math.cu", 6)])


@pytest.mark.parametrize(("close", "far"), [("a.cu", "b.cu"), ("b.cu", "a.cu")])
def test_of_two_files_that_are_alike_the_closer_one_is_the_renamed_one(work, close, far):
    record(work, "one", {"math.cu": MATH}, TESTS)
    (work.path / "math.cu").unlink()
    record(work, "two", {close: f"// Sums.\n{MATH}", far: MATH + TEXT}, TESTS)
    assert as_json(work, "diff")["renamed"] == [{"from": "math.cu", "to": close}]


@pytest.mark.parametrize(
    ("old", "new", "is_renamed"),
    [
        ("a.cu", "lib/a.cu", True),
        ("lib/a.cu", "a.cu", True),
        ("x/a.cu", "y/a.cu", True),
        ("a.cu", "data.cu", False),
    ],
)
def test_a_file_that_kept_its_name_may_have_changed_more(work, old, new, is_renamed):
    record(work, "one", {old: MATH}, TESTS)
    (work.path / old).unlink()
    record(work, "two", {new: MATH.split("\n\n")[0] + "\n" + TEXT * 2}, TESTS)
    assert as_json(work, "diff")["renamed"] == [{"from": old, "to": new}] * is_renamed


def test_a_glob_for_the_absolute_path_narrows_the_base_too(work):
    record(work, "one", {"math.cu": MATH, "text.cu": TEXT}, TESTS)
    record(work, "two", {"math.cu": MATH}, TESTS)
    assert changes(work, "--exclude", work.path / "text.cu", status=0) == []
