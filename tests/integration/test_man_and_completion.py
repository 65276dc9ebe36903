"""The man page and the completion keep up with --help."""

import re
import shutil

import pytest

COMPLETE = """
source "$1"
shift
COMP_WORDS=("$@")
COMP_CWORD=$(($# - 1))
typed=${!#}
_cucov cucov "${typed#=}"
printf '%s\\n' "${COMPREPLY[@]}"
"""


@pytest.fixture(scope="module")
def flags(module_work):
    """The flags of each command, by its --help."""
    commands = re.findall(r"^  (\w+)  ", module_work.cucov("--help").stdout, re.MULTILINE)
    assert {"nvcc", "run", "report", "who"} <= set(commands)
    helps = {command: module_work.cucov("help", command).stdout for command in commands}
    rows = {
        command: re.findall(r"^  (-\w, )?(--[\w-]+)", text, re.MULTILINE) for command, text in helps.items()
    }
    return {
        command: {flag.strip(", ") for row in found for flag in row if flag}
        for command, found in rows.items()
    }


def man_page(work):
    return work.prefix / "share/man/man1/cucov.1"


def test_man_page_has_each_command_with_exactly_its_flags(work, flags):
    text = re.sub(r"\\f[BIR]", "", man_page(work).read_text()).replace("\\-", "-")
    sections = re.findall(r"^\.SS cucov (?:\S+ )??([a-z]+)(.*?)(?=^\.S[SH])", text, re.MULTILINE | re.DOTALL)
    named = {command: set(re.findall(r"(?<![\w-])--?\w[\w-]*", body)) for command, body in sections}
    assert named == {command: own - {"-h", "--help"} for command, own in flags.items()}
    for variable in re.findall(r"CUCOV_\w+", work.cucov("help", "nvcc").stdout):
        assert variable in text


@pytest.mark.skipif(not shutil.which("groff"), reason="needs groff")
def test_man_page_renders_without_a_warning(work):
    done = work.run("groff", "-man", "-ww", "-Tascii", "-P-cbou", man_page(work))
    assert done.stderr == ""
    assert "--fail-under PERCENT" in done.stdout


def complete(work, *words):
    script = work.prefix / "share/bash-completion/completions/cucov"
    done = work.run("bash", "-c", COMPLETE, "bash", script, "cucov", *words)
    assert done.stderr == ""
    return set(filter(None, done.stdout.splitlines()))


def test_every_command_and_flag_is_completed(work, flags):
    assert complete(work, "") == complete(work, "help", "") == set(flags)
    assert complete(work, "-") == flags["nvcc"] | {"--help", "--version"}
    for command in flags.keys() - {"nvcc"}:
        assert complete(work, command, "--") == {flag for flag in flags[command] if flag.startswith("--")}


@pytest.mark.parametrize("command", ["report", "diff", "runs", "launches", "query"])
def test_completed_formats_are_those_that_the_command_takes(work, command):
    refusal = work.cucov(command, "--format", "?", *["SELECT 1"] * (command == "query"), status=2).stderr
    assert complete(work, command, "--format", "") == set(
        re.split(", | or ", re.search("is (.*), not", refusal)[1])
    )


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("re", {"report"}),
        ("--level = c", {"condition"}),
        ("--level = line ", {"build", "nvcc"}),
        ("report --side =", {"device", "host"}),
        ("report --annotate --fa", {"--fail-under", "--fail-under-branches", "--fail-under-mcdc"}),
        ("report -o ", set()),
        ("run --test report --la", {"--label"}),
        ("run -- cucov-ct", {"cucov-ctest"}),
        ("run -- ls --", set()),
        ("nvcc --", set()),
    ],
)
def test_completion_follows_the_line(work, words, expected):
    assert complete(work, *words.split(" ")) == expected


def test_run_names_are_completed_and_stay_text(work):
    assert complete(work, "diff", "") == set()
    for name in ["night", 'a, "b" $(touch made)']:
        work.cucov("run", "--db", "other.db", "--run", name, "--", "true")
    assert complete(work, "diff", "--db", "other.db", "n") == {"night"}
    [quoted] = complete(work, "report", "--db", "=", "other.db", "--run", "a")
    assert work.run("bash", "-c", f"printf %s {quoted}").stdout == 'a, "b" $(touch made)'
    assert [path.name for path in work.path.iterdir()] == ["other.db"]
