"""`cucov lower` gives any front end probes and notes, from PTX with markers and a list of sites."""

import json
import sys

import pytest

PTX = """\
.version 8.0
.target sm_75
.address_size 64
.visible .entry sign(.param .u32 value)
{
.reg .pred %p<2>;
.reg .b32 %r<2>;
ld.param.u32 %r1, [value];
cucov 0, 1, 1;
setp.ge.s32 %p1, %r1, 0;
@%p1 bra DONE;
cucov 0, 2, 2;
DONE:
ret;
}
"""
SITES = [
    {"kind": "function", "file": 0, "line": 1, "last_line": 4, "probe": 0, "text": "sign"},
    {"kind": "line", "file": 0, "line": 2, "probe": 0},
    {"kind": "line", "file": 0, "line": 3, "probe": 1},
    {"kind": "line", "file": 0, "line": 4, "cause": "a test says so"},
]
LAUNCH = """\
import ctypes
cuda = ctypes.CDLL("libcuda.so.1")
context, module, kernel, value = ctypes.c_void_p(), ctypes.c_void_p(), ctypes.c_void_p(), ctypes.c_int(5)
assert not (
    cuda.cuInit(0)
    or cuda.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0)
    or cuda.cuCtxSetCurrent(context)
    or cuda.cuModuleLoad(ctypes.byref(module), b"probed.ptx")
    or cuda.cuModuleGetFunction(ctypes.byref(kernel), module, b"sign")
    or cuda.cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, None, (ctypes.c_void_p * 1)(ctypes.addressof(value)), None)
    or cuda.cuCtxSynchronize()
)
"""


def lower(work, status=0, ptx=PTX, **changes):
    work.write("sign.py", "def sign(value):\n  if value < 0:\n    pass\n  other()\n")
    listing = {"root": str(work.path), "arch": "sm_75", "files": ["sign.py"], "sites": SITES} | changes
    paths = work.write("a.ptx", ptx), work.write("sites.json", json.dumps(listing))
    done = work.cucov("lower", *paths, status=status)
    work.write("probed.ptx", done.stdout)
    return done


def states(work):
    return work.sql("SELECT path, line, state FROM line_coverage ORDER BY line")


def test_the_result_assembles_and_carries_its_notes(work):
    lower(work)
    work.run("nvcc", "-cubin", "-arch=sm_75", "probed.ptx")
    work.cucov("add", "probed.cubin")
    assert [(path, line) for path, line, _ in states(work)] == [("sign.py", line) for line in (2, 3, 4)]


def test_a_doubt_wins_over_a_unit_with_probes_in_either_order(work):
    lower(work)
    work.run("nvcc", "-cubin", "-arch=sm_75", "probed.ptx")
    lower(work, sites=[{"kind": "line", "file": 0, "line": 3, "doubt": "a test says so"}], probe_count=2)
    work.run("nvcc", "-cubin", "-arch=sm_75", "probed.ptx", "-o", "doubted.cubin")
    for name, files in {
        "a": ["probed.cubin", "doubted.cubin"],
        "b": ["doubted.cubin", "probed.cubin"],
    }.items():
        work.cucov("add", "--db", name, *files)
        found = work.sql("SELECT state, cause FROM line_coverage WHERE line = 3", db=name)
        assert found == [("unmeasured", "may have run without probes: a test says so")]


def test_a_plain_cubin_caps_the_registers(work):
    lower(work)
    work.run("nvcc", "-cubin", "-arch=sm_75", work.write("plain.ptx", PTX.replace("cucov", "//")))
    assert ".maxnreg 64" in work.cucov("lower", "--plain", "plain.cubin", "a.ptx", "sites.json").stdout
    assert "no cubin" in work.cucov("lower", "--plain", "a.ptx", "a.ptx", "sites.json", status=2).stderr


def test_it_describes_a_source_by_the_projects_settings(work):
    work.write(".cucov.ini", "[build]\nlevel = line\nexclude = other\n")
    facts = json.loads(
        work.cucov("lower", "--describe", work.write("a/b.py", "a\nb # LCOV_EXCL_LINE\n")).stdout
    )
    assert (facts["path"], facts["level"], facts["excluded_lines"]) == ("a/b.py", "line", [2])
    assert work.cucov("lower", "--describe", work.write("other/b.py", "")).stdout == "null"


def test_the_gate_on_mcdc_does_not_pass_what_no_list_can_hold(work):
    lower(work, level="mcdc")
    work.run("nvcc", "-cubin", "-arch=sm_75", "probed.ptx")
    work.cucov("add", "probed.cubin")
    refusal = work.cucov("report", "--fail-under-mcdc=0", status=1).stderr
    assert "no MC/DC operand was measured in all or part of sign.py (device)" in refusal


@pytest.mark.gpu
def test_a_launch_covers_the_sites_of_the_markers_that_it_ran(work):
    lower(work)
    work.cucov("run", "--", sys.executable, "-c", LAUNCH)
    assert [state for _, _, state in states(work)] == ["covered", "missed", "unmeasured"]


@pytest.mark.parametrize(
    ("changes", "said"),
    [
        ({"files": ["absent.py"]}, "absent.py"),
        ({"files": [7]}, "no string"),
        ({"root": "here"}, "absolute root"),
        ({"files": []}, "not empty"),
        ({"sites": []}, "not empty"),
        ({"sites": [SITES[1] | {"line": 0}]}, "site 0"),
        ({"colour": "red"}, "colour"),
        ({"sites": [SITES[1] | {"kind": "loop"}]}, 'no kind "loop"'),
        ({"sites": [SITES[1] | {"file": 1}]}, "site 0"),
        ({"sites": [SITES[1], SITES[1] | {"line": -1}]}, "site 1"),
        ({"sites": [SITES[1] | {"probe": 1 << 40}]}, "site 0"),
        ({"sites": [SITES[1] | {"cause": "both"}]}, "at most one of"),
        ({"sites": [SITES[3] | {"doubt": "both"}]}, "at most one of"),
        ({"sites": [SITES[1] | {"begin": 5, "end": 4}]}, "site 0"),
        ({"level": "path"}, 'no level "path"'),
        ({"probe_count": -1}, "probe_count"),
        ({"ptx": "nonsense"}, "PTX"),
    ],
)
def test_a_wrong_list_is_an_error_that_names_the_cause(work, changes, said):
    done = lower(work, status=2, **changes)
    assert said in done.stderr
    assert not done.stdout
