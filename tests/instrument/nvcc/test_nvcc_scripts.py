"""Distributions, conda and build systems put scripts in front of nvcc. They run, and the build has probes."""

import re
from pathlib import Path

import pytest
from wrapper_tools import PROGRAM, SIGN, assert_probed, build, ending, script

NEEDS_FLAG = PROGRAM + "#ifndef FROM_SCRIPT\n#error the script was passed by\n#endif\n"
SHOWS_TARGETS = f"""{PROGRAM}
#define TEXT(...) #__VA_ARGS__
#define SHOW(x) TEXT(x)
const char *targets = "<" SHOW(__CUDA_ARCH_LIST__) ">";
"""


def toolkit_programs(work):
    steps = work.run("nvcc", "--dryrun", "-c", "a.cu").stderr
    return Path(re.search("_HERE_=(.*)", steps)[1])


def put_script_on_path(work, nvcc, before=""):
    script(work, "scripts/nvcc", f'{before}\nexec "{nvcc}" -DFROM_SCRIPT "$@"')
    work.env["PATH"] = f"{work.path / 'scripts'}:{work.env['PATH']}"


def toolkit_that_sees(work, query):
    """Links to the toolkit, but for the program that nvcc asks about the GPUs. Returns its nvcc."""
    programs = toolkit_programs(work)
    script(work, "toolkit/bin/__nvcc_device_query", query)
    for folder, copy in (programs.parent, "toolkit"), (programs, "toolkit/bin"):
        for entry in folder.iterdir():
            if not (link := work.path / copy / entry.name).exists():
                link.symlink_to(entry)
    return work.path / "toolkit/bin/nvcc"


@pytest.mark.parametrize("inner", ["nvcc", "cucov nvcc"])
def test_nvcc_may_be_behind_a_script(work, inner):
    work.write("a.cu", SIGN)
    assert work.cucov("--root=.", script(work, "my_nvcc", f'exec {inner} "$@"'), "-dc", "a.cu").stderr == ""
    assert_probed(work, "a.o")


def test_a_script_may_change_the_options_and_the_environment(work):
    work.write("a.cu", SIGN)
    own_way = f'exec env -i PATH="{toolkit_programs(work)}:$PATH" nvcc -dc a.cu'
    assert work.cucov("--root=.", script(work, "my_nvcc", own_way), "-c", "a.cu").stderr == ""
    assert_probed(work, "a.o")


@pytest.mark.parametrize("compiler", ["nvcc", "./outer"])
def test_a_script_on_path_is_not_passed_by(work, compiler):
    work.write("a.cu", NEEDS_FLAG)
    put_script_on_path(work, toolkit_programs(work) / "nvcc")
    script(work, "outer", 'exec nvcc "$@"')
    assert work.cucov("--root=.", compiler, "-c", "a.cu").stderr == ""
    assert_probed(work, "a.o")


def test_an_error_behind_a_script_on_path_is_plain_nvccs(work):
    work.write("a.cu", NEEDS_FLAG + "__global__ void k() { nowhere(); }\n")
    put_script_on_path(work, toolkit_programs(work) / "nvcc")
    plain = work.run("nvcc", "-ptx", "a.cu", status=1)
    assert "nowhere" in plain.stderr
    assert ending(work.cucov("nvcc", "-ptx", "a.cu", status=1)) == ending(plain)


def test_an_empty_entry_in_path_is_the_current_folder(work):
    work.write("a.cu", NEEDS_FLAG)
    script(work, "nvcc", f'exec "{toolkit_programs(work)}/nvcc" -DFROM_SCRIPT "$@"')
    build(work, "-c", "a.cu", env={"PATH": f":{work.env['PATH']}"})
    assert_probed(work, "a.o")


def hide_stages(work):
    work.write("a.cu", PROGRAM)
    programs = toolkit_programs(work)
    put_script_on_path(work, programs / "nvcc", before=f'PATH="{programs}:$PATH"')


@pytest.mark.parametrize("flags", ["-c --exclude=a.cu", "-cubin --exclude=b.cu"])
def test_a_script_that_hides_some_stages_gives_a_plain_build(work, flags):
    hide_stages(work)
    step, exclude = flags.split()
    assert "hides our stages" in work.cucov("--root=.", exclude, "nvcc", step, "a.cu", "-o", "a.out").stderr
    assert b"cucov" not in (work.path / "a.out").read_bytes()


def test_a_plain_build_leaves_word_that_fails_the_gate(work):
    work.write("b.cpp", "int one() {\n  return 1;\n}\nint first = one();\n")
    work.cucov("--root=.", "g++", "-c", "b.cpp")
    hide_stages(work)
    assert work.cucov("--root=.", "nvcc", "-MD", "-c", "a.cu").stderr.count("\n") == 1
    assert all(
        Path(work.path, name).exists()
        for name in re.findall(r" ([^ :\\\n]+)", (work.path / "a.d").read_text())
    )
    work.run("nvcc", "a.o", "b.o")
    work.collect("./a.out", env={"CUDA_VISIBLE_DEVICES": ""})
    for side in "host", "device":
        said = work.cucov("report", "--fail-under", "100", "--side", side, status=1).stderr
        assert f"no probes in a.cu ({side})" in said
    work.cucov("report", "--fail-under", "100", "--exclude", "a.cu")


@pytest.mark.parametrize(
    ("is_script", "flag"),
    [(False, "-arch=native"), (True, "-arch=native"), (True, "--gpu-architecture native")],
)
@pytest.mark.parametrize(("query", "targets"), [("printf 80,90", "800,900"), ("exit 1", None)])
def test_native_architectures_are_those_of_a_plain_build(work, is_script, flag, query, targets):
    work.write("a.cu", SHOWS_TARGETS)
    nvcc = toolkit_that_sees(work, query)
    if is_script:
        nvcc = script(work, "my_nvcc", f'exec "{nvcc}" "$@"')
    work.run(nvcc, *flag.split(), "-c", "a.cu", "-o", "plain.o")
    plain = re.search(rb"<([\d,]{3,})>", (work.path / "plain.o").read_bytes())
    assert targets in (None, plain[1].decode())
    said = work.cucov("--root=.", nvcc, *flag.split(), "-c", "a.cu").stderr
    assert said == "" if targets else re.fullmatch(".*GPU for '?-arch=native.*\n", said)
    assert plain[0] in (work.path / "a.o").read_bytes()
    assert_probed(work, "a.o")


@pytest.mark.parametrize(
    ("flags", "targets"),
    [
        ("-arch=sm_86 -arch=native", b"<800,900>"),
        ("-arch native -arch sm_86", b"<860>"),
        ("-arch=native -Xnvlink -arch=sm_86", b"<800,900>"),
        ("--nvlink-options -arch=sm_86 -arch=native", b"<800,900>"),
    ],
)
def test_the_last_architecture_wins_behind_a_script(work, flags, targets):
    work.write("a.cu", SHOWS_TARGETS)
    nvcc = script(work, "my_nvcc", f'exec "{toolkit_that_sees(work, "printf 80,90")}" "$@"')
    for cucov in [], ["cucov", "--root=."]:
        work.run(*cucov, nvcc, *flags.split(), "-c", "a.cu")
        assert targets in (work.path / "a.o").read_bytes()
    assert_probed(work, "a.o")
