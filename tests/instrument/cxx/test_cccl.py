"""Real code: the toolkit's Thrust and CUB, with probes in their own headers."""

import shutil
from pathlib import Path

import pytest

PROGRAMS = Path(__file__).parent / "programs"
pytestmark = pytest.mark.gpu


def build(work, name, include):
    source = PROGRAMS / f"{name}.cu"
    built = work.cucov("--explain", "nvcc", "-O3", "-arch=native", source, env={"CUCOV_INCLUDE": include})
    assert not built.stderr


# Constructors with no room for a probe.
UNAVOIDABLE = "cause LIKE '%constructor%'"


def functions(work, where):
    return work.sql(f"SELECT count(*) FROM function_coverage WHERE {where}")[0][0]


def test_seventeen_algorithms_are_right_with_probes_in_all_of_cccl(work):
    build(work, "algorithms", "*/cub/*:*/thrust/*:*/include/cuda/*:*/cccl/*")
    assert work.collect("./a.out").stdout.count(" right\n") == 17
    assert functions(work, "state = 'unmeasured'") < 0.03 * functions(work, "true")
    given_up = functions(work, f"state = 'unmeasured' AND NOT {UNAVOIDABLE}")
    assert given_up < 0.005 * functions(work, "state = 'covered'")
    # A decision has code if its function has. Those of the functions that ran stand for them.
    states = dict(
        work.sql("""
        SELECT b.state, count(*) FROM branch_coverage b JOIN line_coverage l USING (run_id, path, line, side)
        WHERE l.state = 'covered' GROUP BY b.state""")
    )
    assert states.get("unmeasured", 0) / sum(states.values()) < 0.02


def test_a_report_on_cub_names_the_agents_that_ran(work):
    build(work, "sort_scan_reduce", "*/cub/*")
    work.collect("./a.out")
    rows = work.sql("SELECT DISTINCT path FROM line_coverage WHERE side = 'device' AND state = 'covered'")
    ran = {Path(path).name for (path,) in rows}
    assert {"block_radix_rank.cuh", "agent_scan.cuh", "agent_reduce.cuh"} <= ran
    work.cucov("report", "--format=lcov", "--include=*/cub/*", "-o", "cub.info")
    if shutil.which("genhtml"):
        work.run("genhtml", "--branch-coverage", "-o", "html", "cub.info")
