"""A launch that is legal in the plain build stays legal, and each has its own bits."""

import re

import pytest
from lowering_tools import PROGRAMS, build_both, causes_of


def test_a_callee_stays_within_the_bounds_of_a_caller_in_another_unit(work):
    build_both(work, "-arch=sm_90", "-rdc=true", "bounded_caller.cu", "callee.cu")
    assert b"cucov_unit_v1_" in (work.path / "probed").read_bytes()


def test_wgmma_is_not_serialised(work):
    for messages in build_both(work, "-arch=sm_90a", "-cubin", "warpgroup.cu"):
        assert "Used" in messages
        assert "serialized" not in messages


@pytest.mark.gpu
@pytest.mark.parametrize("arch", ["native", "compute_75"])
def test_the_largest_block_and_the_fullest_grid_of_the_plain_build_still_launch(work, arch):
    build_both(work, f"-arch={arch}", "limits.cu")
    plain = work.run("./plain").stdout
    assert plain.count("errors 0") == 5
    assert (
        work.collect("./probed", env=dict(re.findall(r"^(\w+) (\S+)", plain, re.MULTILINE))).stdout == plain
    )
    assert work.sql("SELECT count(*) FROM launches WHERE status = 'finished' AND vector_id IS NOT NULL") == [
        (10,)
    ]


@pytest.mark.gpu
def test_a_bounded_caller_in_another_unit_runs(work):
    build_both(work, "-arch=native", "-rdc=true", "bounded_caller.cu", "callee.cu")
    plain = work.run("./plain").stdout
    assert plain.startswith("errors 0")
    assert work.collect("./probed").stdout == plain
    assert work.sql("SELECT state FROM function_coverage WHERE function = 'callee'") == [("covered",)]


@pytest.mark.gpu
def test_wgmma_gives_the_right_product(work):
    if "9.0" not in work.run("nvidia-smi", "--query-gpu=compute_cap", "--format=csv,noheader").stdout:
        pytest.skip("wgmma needs a Hopper GPU")
    work.cucov("nvcc", "-gencode=arch=compute_90a,code=sm_90a", PROGRAMS / "warpgroup.cu", "-o", "probed")
    assert work.collect("./probed").stdout == f"errors 0 result {3 * 4 * 64 * 8 * 16}\n"
    assert work.sql("SELECT DISTINCT state FROM branch_coverage WHERE side = 'device'") == [("covered",)]


@pytest.mark.gpu
def test_launches_with_different_inputs_have_different_vectors(work):
    source = PROGRAMS / "two_launches.cu"
    lines = source.read_text().split("\n")
    first, second = (
        1 + next(i for i, line in enumerate(lines) if arm in line) for arm in ("first arm", "second arm")
    )
    work.cucov("nvcc", "-O3", "-arch=native", source, "-o", "probed")
    work.collect("./probed")
    launches = work.sql("SELECT launch_id, vector_id FROM launches ORDER BY launch_id")
    ran = [
        {line for (line,) in work.sql("SELECT line FROM launch_lines WHERE launch_id = ?", each)}
        for each, _ in launches
    ]
    common = {first - 3, first - 2, first - 1}
    assert ran == [common | {first}, common | {second}, common | {first}]
    assert launches[0][1] == launches[2][1] != launches[1][1]


@pytest.mark.gpu
def test_warps_that_publish_at_once_lose_no_bits(work):
    work.cucov(f"--root={PROGRAMS}", "nvcc", "-arch=native", PROGRAMS / "racing_warps.cu", "-o", "probed")
    assert work.collect("./probed").stdout == "errors 0\n"
    query = "SELECT count(*) FROM launch_branches WHERE label LIKE 'case%' GROUP BY launch_id"
    assert work.sql(query) == [(16,)] * 500


@pytest.mark.parametrize("settings", [[], ["--eager"]])
def test_no_name_in_a_flush_hides_a_function(work, settings):
    text = re.sub(r"//.*|\$\{.*?\}", "", (work.repository / "device" / "flush.ptx").read_text())
    declared = re.findall(r"^\.reg \S+ (.*);|^(\S+):", text, re.MULTILINE)
    names = {name for pair in declared for name in re.findall(r"[A-Za-z]\w*", "".join(pair))} - {"new"}
    names = sorted(name for name in names if not name.startswith("cucov_"))
    assert {"count", "DONE"} <= set(names)
    functions = "".join(f'extern "C" __device__ int {name}(int x) {{ return x + 1; }}\n' for name in names)
    calls = "".join(f"*out = {name}(*out);" for name in names)
    work.write("a.cu", f"{functions}__global__ void kernel(int *out) {{ {calls} }}\n")
    work.cucov("--root=.", *settings, "nvcc", "-arch=sm_90", "-G", "-cubin", "a.cu")
    assert causes_of(work, "a.cubin") == dict.fromkeys([*names, "kernel"])
