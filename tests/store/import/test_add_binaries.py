"""cucov add."""

import shutil

import pytest
from store_helpers import (
    TARGETS,
    UNIT,
    binary,
    count,
    dump,
    lines,
    make,
)


def test_add_counts_what_no_test_loaded_as_missed_but_not_code_for_other_gpus(work):
    binary(work, "build/sub/app", TARGETS)
    make(work, "process\ngpu sm_90\n")
    assert "2 units new" in work.cucov("add", "build").stdout
    assert (lines(work, "missed"), lines(work, "unmeasured")) == ([1, 2, 4], [3])
    before = dump(work)
    assert "0 units new" in work.cucov("add", "build/sub/app").stdout
    assert dump(work) == before


@pytest.mark.parametrize("add_first", [False, True])
def test_what_a_process_says_of_a_unit_prevails_over_add(work, add_first):
    binary(work, "app", UNIT + "save notes\n")
    steps = [
        lambda: make(work, UNIT + "process\nload k cause=busy\nbits k:0\n"),
        lambda: work.cucov("add", "app"),
    ]
    for step in reversed(steps) if add_first else steps:
        step()
    assert (lines(work, "covered"), lines(work, "missed"), count(work, "runs")) == ([1], [], 1)


def test_add_leaves_device_code_unmeasured_in_a_run_that_had_no_gpu(work):
    binary(
        work,
        "app",
        "unit d device\nfile d.cu\nline 20 0\nsave notes\nunit h host\nfile d.cu\nline 30 0\nsave notes\n",
    )
    make(work, UNIT + 'process\nload k cause="no GPU"\n')
    work.cucov("add", "app")
    assert work.sql("SELECT line, state, cause FROM line_coverage WHERE path = 'd.cu'") == [
        (20, "unmeasured", "no GPU"),
        (30, "missed", None),
    ]


def test_add_takes_archives_but_not_the_database_and_survives_loops_of_links(work):
    make(work, TARGETS + "process run=old\nload a\nprocess run=new\n")
    (work.path / "notes").unlink()
    binary(work, "k.o", UNIT + "save notes\n")
    work.run("ar", "rcS", "libk.a", "k.o")
    (work.path / "k.o").unlink()
    (work.path / "loop").symlink_to(".")
    (work.path / "dangling").symlink_to("absent")
    assert work.cucov("add", ".").stdout == "1 binary with probes; 1 unit new to run 2\n"


def test_add_says_what_is_wrong_and_changes_nothing(work):
    binary(work, "app", UNIT + "save notes\n")
    assert "cannot read absent" in work.cucov("add", "app", "absent", status=2).stderr
    assert 'build it with "cucov nvcc"' in work.cucov("add", "/bin/sh", status=2).stderr
    assert not (work.path / "cucov.db").exists()
    make(work, "process\n")
    assert "it has default (1)" in work.cucov("add", "--run", "typo", "app", status=2).stderr
    assert count(work, "line_coverage") == 0


KERNEL = "__global__ void k(int *p) {\n  if (*p)\n    *p = 1;\n}\n"


@pytest.mark.skipif(not shutil.which("nvcc"), reason="needs nvcc")
@pytest.mark.parametrize("flags", ["-G", "-rdc=true", "-arch=compute_90", "-G --compress-mode=speed"])
def test_add_reads_compressed_fatbins_and_names_one_that_it_cannot(work, flags):
    if "mode" in flags and "--compress-mode" not in work.run("nvcc", "--help").stdout:
        pytest.skip("this nvcc has one way to compress")
    fatbin = work.write("build/k.fatbin", "")
    work.cucov("--root=.", "nvcc", "-fatbin", *flags.split(), work.write("k.cu", KERNEL), "-o", fatbin)
    data = fatbin.read_bytes()
    assert work.cucov("add", "build").stderr == ""
    assert work.sql("SELECT line FROM line_coverage ORDER BY 1") == [(1,), (2,), (3,)]

    work.run("gcc", "-c", work.write("held.c", f"const char image[] = {{{str(list(data))[1:-1]}}};"))
    assert "0 units new" in work.cucov("add", "held.o").stdout

    fatbin.write_bytes(data[:72] + b"\xff" * 8 + data[80:])  # the size of its first part, unpacked
    assert "a fatbin in build/k.fatbin is left out" in work.cucov("add", "build", status=None).stderr
