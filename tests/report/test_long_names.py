"""People get short names and short lists. Programs get everything."""

import csv
import io
import re

import pytest
from report_tools import LONG_NAMES, UNITS, as_json, make, make_long_names, make_sample, record

SHORT_NAMES = [
    "thrust::...::_kernel_agent<ParallelForAgent<for_each_f<zip_iterator<tuple<normal_iterator<...",
    "thrust::...::_kernel_agent<ParallelForAgent<for_each_f<zip_iterator<tuple<normal_iterator<...",
    "cub::...::DeviceReduceKernel<Policy600, int const*, unsigned int, Sum, int>",
    "cutlass::Kernel<Gemm<MmaMultistage<GemmShape<128, 128, 32>, PredicatedTileAccessIterator<...",
    "Kokkos::Impl::cuda_parallel_launch_local_memory<ParallelFor<main::{lambda(int)#2}, MDRangePolicy<...",
    "at::native::apply<(Mode)2, &operator<, ((3)>(2)), Policy>",
    "lib::plain(vector<int, allocator<int>>*, basic_string<char, char_traits<char>>)",
]


@pytest.fixture(scope="module")
def long(module_work):
    make_long_names(module_work)
    return module_work


def kernels_of_who(work, *flags):
    rows = work.cucov("who", "sort.cu:2", *flags).stdout.splitlines()[2:]
    return [row.split(maxsplit=3)[3] for row in rows]


def test_short_names_keep_what_tells_most_and_differ(long):
    names = kernels_of_who(long)
    assert [re.fullmatch(r"(.*)#[0-9a-f]{10}", name)[1] for name in names] == SHORT_NAMES
    assert len(set(names)) == len(LONG_NAMES)
    assert kernels_of_who(long, "--full-names") == LONG_NAMES


def test_a_kernel_has_one_short_name_everywhere(long):
    names = kernels_of_who(long)
    table = long.cucov("launches").stdout
    assert all(row.endswith(name) for row, name in zip(table.splitlines()[1:], names, strict=True))
    for command in ["report"], ["diff", "long", "long"]:
        assert f"a launch of {names[0]} in test" in long.cucov(*command, status=None).stdout
        assert (
            f"a launch of {LONG_NAMES[0]} in test" in long.cucov(*command, "--full-names", status=None).stdout
        )


@pytest.mark.parametrize(
    "command",
    [
        "who sort.cu:2",
        "launches",
        "launches --kernel nope",
        "report --fail-under 1",
        "report --format markdown",
        "report --format github",
        "diff long long",
        "diff long long --format markdown",
    ],
)
def test_no_output_for_people_holds_a_long_name(long, command):
    done = long.cucov(*command.split(), status=None)
    assert 0 < len(done.stdout + done.stderr) < 4000 < len(LONG_NAMES[0])


def test_programs_get_full_names(long):
    assert [row["kernel"] for row in as_json(long, "launches")] == LONG_NAMES
    rows = csv.DictReader(io.StringIO(long.cucov("launches", "--format", "csv").stdout))
    assert [row["kernel"] for row in rows] == LONG_NAMES
    assert any(LONG_NAMES[0] in problem["message"] for problem in as_json(long, "report")["problems"])
    assert LONG_NAMES[3] in long.cucov("launches", "--full-names").stdout


def test_a_short_name_or_its_tag_picks_just_its_kernel(long):
    for short, full in zip(kernels_of_who(long), LONG_NAMES, strict=True):
        for pattern in short, short[-11:]:
            assert [row["kernel"] for row in as_json(long, "launches", "--kernel", pattern)] == [full]


def test_long_lists_are_cut_with_a_count(work):
    launches = "".join(f"test t{i}\nlaunch k k:0\nproblem note n{i}\n" for i in range(130))
    make(work, f"{UNITS}process\n{launches}problem last grave incomplete=1\n")
    for command, entry, shown, all_of_them in [
        (["who", "sort.cu:2"], r"^t\d+ ", 50, 130),
        (["launches"], r" t\d+ ", 100, 130),
        (["report"], r"^  (note|last): ", 20, 131),
    ]:
        text = work.cucov(*command).stdout
        assert len(re.findall(entry, text, re.MULTILINE)) == shown
        assert f"  and {all_of_them - shown} more, which --all lists\n" in text
        text = work.cucov(*command, "--all").stdout
        assert (len(re.findall(entry, text, re.MULTILINE)), "--all" in text) == (all_of_them, False)
    assert "last: grave" in work.cucov("report").stdout
    assert len(as_json(work, "launches")) == 130


def test_many_ranges_and_losses_are_cut_with_a_count(work):
    text = "void f() {\n" + "".join(f"  ran();\n  lost({i});\n" for i in range(40)) + "}\n"
    files = {f"f{i:03}.cu": text.replace("ran()", f"ran({i})") for i in range(110)}
    record(work, "before", files, {"t": ["ran", "lost"]})
    record(work, "after", files, {"t": ["ran"]})
    assert " 59, 61 and 10 more (--all)\n" in work.cucov("report").stdout
    assert " 79, 81\n" in work.cucov("report", "--all").stdout
    assert "  and 10 more, which --all lists\n" in work.cucov("diff", status=1).stdout
    assert work.cucov("diff", "--all", status=1).stdout.count(" 79, 81: 40 lines") == 110


def test_folders_have_totals_where_they_add_something(work):
    make_sample(work)
    assert "folder" not in work.cucov("report").stdout
    paths = ["lib/a/b/x.cu", "lib/a/b/y.cu", "lib/a.cu", "lib/one/z.cu", "lib2/p.cu", "lib2/q.cu", "top.cu"]
    files = {path: f"void f() {{\n  g{i}();\n}}\n" for i, path in enumerate(paths)}
    record(work, "r", files, {"t": ["g0", "g2", "g3", "g6"]})
    table = work.cucov("report").stdout.partition("\nfolder")[2].partition("\n\n")[0]
    assert [row.split()[:4] for row in table.splitlines()[1:]] == [
        ["lib/", "4", "8", "75.00%"],
        ["lib/a/b/", "2", "4", "50.00%"],
        ["lib2/", "2", "4", "0.00%"],
    ]
