"""What .cucov.ini does to builds, runs and reports. tests/common/test_ini.c has how it is read."""

import os
import re

import pytest
from front_tools import KERNEL, MAIN, SIGN, lines, needs, units


def level_of(work, *flags, source="a.c", **options):
    work.cucov(*flags, "gcc", "-c", source, "-o", work.path / "a.o", **options)
    [(path, _, level)] = units(work, "a.o")
    return path, level


def test_a_flag_wins_over_a_variable_and_that_over_the_file(work):
    work.write("a.c", SIGN)
    work.write(".cucov.ini", "[build]\nlevel = line\n")
    variable = {"CUCOV_LEVEL": "condition"}
    assert level_of(work) == ("a.c", "line")
    assert level_of(work, env=variable) == ("a.c", "condition")
    assert level_of(work, "--level=branch", env=variable) == ("a.c", "branch")


def test_a_list_that_is_given_replaces_the_files(work):
    work.write("a.c", '#include "one.h"\n#include "two.h"\nint a(void) { return 0; }\n')
    for name in "one", "two":
        work.write(f"{name}.h", f"int {name}(void) {{ return 0; }}\n")
    work.write(".cucov.ini", "[build]\nexclude = one.h\nexclude = two.h\n")
    for flags, covered in ([], set()), (["--exclude=two.h"], {"one.h"}), (["--exclude="], {"one.h", "two.h"}):
        work.cucov(*flags, "gcc", "-c", "a.c")
        assert set(lines(work, "a.o")) == {"a.c"} | covered


def test_it_is_found_from_the_current_folder_or_the_source(work):
    work.write("project/.cucov.ini", "[build]\nlevel = line\n")
    work.write("project/vendor/.cucov.ini", "[build]\nlevel = condition\n")
    work.write("other/.cucov.ini", "[build]\nlevel = branch\n")
    own, vendored = work.write("project/src/a.c", SIGN), work.write("project/vendor/a.c", SIGN)
    for folder in ".", "other", "project", "project/src":
        assert level_of(work, source=own, cwd=work.path / folder) == ("src/a.c", "line")
    assert level_of(work, source=vendored) == ("a.c", "condition")
    assert level_of(work, source=vendored, cwd=work.path / "project/src") == ("vendor/a.c", "line")
    work.cucov("build", "--", "make", "-C", "vendor", "a.o", cwd=work.path / "project")
    assert units(work, "project/vendor/a.o") == [("vendor/a.c", "host", "line")]


def test_a_root_in_it_starts_at_its_folder(work):
    work.write("src/deep/a.c", SIGN)
    work.write(".cucov.ini", "[build]\nroot = src\n")
    assert level_of(work, cwd=work.path / "src/deep") == ("deep/a.c", "branch")


def test_nvcc_reads_it_and_names_it_as_a_dependency(work):
    work.write("k.cu", KERNEL)
    settings = work.write(".cucov.ini", "[build]\nlevel = line\n")
    work.cucov("nvcc", "-MD", "-MF", "k.dep", "-cubin", "k.cu")
    assert [(path, level) for path, _, level in units(work, "k.cubin")] == [("k.cu", "line")]
    assert str(settings) in (work.path / "k.dep").read_text()


@pytest.mark.parametrize("command", ["gcc -c a.c", "build -- true", "run -- true", "report", "runs"])
@pytest.mark.parametrize("section", ["build", "run", "report"])
def test_every_command_refuses_an_unknown_key(work, command, section):
    work.write("a.c", SIGN)
    path = work.write(".cucov.ini", f"# ours\n[{section}]\n\nexclued = tests\n")
    assert f'{path}:4: there is no key "exclued"' in work.cucov(*command.split(), status=2).stderr
    assert {entry.name for entry in work.path.iterdir()} == {"a.c", ".cucov.ini"}


@pytest.mark.parametrize(
    ("command", "text"),
    [
        ("gcc -c a.c", "[build]\nlevel = lines"),
        ("build -- true", "[build]\nroot = nowhere"),
        ("report", "[report]\nformat = pdf"),
        ("report", "[report]\nfail-under = 101"),
    ],
)
def test_a_wrong_value_is_refused_with_its_line(work, command, text):
    path = work.write(".cucov.ini", text)
    assert f"{path}:2: " in work.cucov(*command.split(), status=2).stderr


@pytest.mark.parametrize(("section", "command"), [("build", "nvcc"), ("run", "run"), ("report", "report")])
def test_the_keys_are_the_flags(work, section, command):
    flags = set(re.findall(r"^  (?:-\w, )?--([\w-]+)", work.cucov("help", command).stdout, re.MULTILINE))
    work.write(".cucov.ini", f"[{section}]\nx = 1\n")
    keys = re.search("which has (.*)", work.cucov("runs", status=2).stderr)[1]
    assert set(keys.split(", ")) == flags - {"help"}, "common/settings/keys.c lists them"


def test_runs_and_reports_take_their_sections(work):
    work.write("sign.c", SIGN)
    work.write("tests/main.c", MAIN)
    settings = (
        "[run]\ndb = all.db\nlabel = gpu=none\ntest = smoke\n[report]\nexclude = tests\nfail-under = 80\n"
    )
    work.write(".cucov.ini", settings)
    work.cucov("gcc", "sign.c", "tests/main.c")
    inside = work.path / "tests"
    work.cucov("run", "--", "../a.out", cwd=inside)
    work.cucov("run", "--", "../a.out", cwd=inside, env={"CUCOV_TEST": "named"})
    assert sorted(work.sql("SELECT test FROM tests", db="all.db")) == [("named",), ("smoke",)]
    assert "gpu=none" in work.cucov("runs", cwd=inside).stdout
    assert "3 of 4 lines" in work.cucov("report", cwd=inside, status=1).stderr
    work.cucov("report", "--fail-under", "75")
    work.cucov("report", "--exclude", "nothing")
    assert "other.db" in work.cucov("report", env={"CUCOV_DB": "other.db"}, status=2).stderr


BUILD_FILES = {
    "make": ("Makefile", "a.o: a.c\n\tgcc -MMD -c a.c\n-include a.d\n"),
    "ninja": (
        "build.ninja",
        "rule cc\n command = gcc -MD -MF d -c a.c\n depfile = d\n deps = gcc\nbuild a.o: cc a.c\n",
    ),
}


@pytest.mark.parametrize("tool", ["make", pytest.param("ninja", marks=needs("ninja"))])
def test_a_change_of_it_rebuilds(work, tool):
    folder = work.path / "my project"
    work.write("my project/a.c", SIGN)
    work.write(f"my project/{BUILD_FILES[tool][0]}", BUILD_FILES[tool][1])

    def level_after_build():
        work.cucov("build", "--", tool, cwd=folder)
        return units(work, folder / "a.o")[0][2]

    settings = work.write("my project/.cucov.ini", "[build]\nlevel = line\n")
    assert level_after_build() == "line"
    assert "0 of 0" in work.cucov("build", "--", tool, cwd=folder).stderr
    settings.write_text("[build]\nlevel = condition\n")
    os.utime(settings, ((folder / "a.o").stat().st_mtime + 1,) * 2)
    assert level_after_build() == "condition"
    settings.unlink()
    assert level_after_build() == "branch"


@pytest.mark.parametrize(
    ("flags", "files"), [("-c", ["a.d", "main.d"]), ("-o app", ["app.d"]), ("", ["a-a.d", "a-main.d"])]
)
def test_each_source_of_a_command_depends_on_it(work, flags, files):
    work.write("a.c", SIGN)
    work.write("main.c", MAIN)
    settings = work.write(".cucov.ini", "")
    work.cucov("gcc", "-MD", *flags.split(), "a.c", "main.c")
    assert {
        file.name: file.read_text().count(str(settings)) for file in work.path.glob("*.d")
    } == dict.fromkeys(files, 2)
