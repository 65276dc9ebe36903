"""Whatever the profile says, each launch covers just what it does in a build without one."""

import random
import re
import shutil

import pytest
from profile_tools import HERE, gated, invent_profile

pytestmark = pytest.mark.gpu

KERNELS = {"warps", "barriers", "cooperative", "clusters", "warpgroup", "calls", "words"}
ITEMS = """SELECT launch.id, line, kind, decision, outcome FROM launch JOIN vector ON vector.id = vector
           JOIN set_item USING (item_set) JOIN item ON item.id = item"""
STATES = """SELECT line, kind, decision, outcome, side, state FROM item_state JOIN item ON item.id = item"""


def build(work, flags, level, name, *settings):
    hopper = "9.0" in work.run("nvidia-smi", "--query-gpu=compute_cap", "--format=csv,noheader").stdout
    arch = "-gencode=arch=compute_90a,code=sm_90a" if hopper else "-arch=native"
    nvcc = ["nvcc", arch, "--no-compress", *flags, "bodies.cu", "-lcuda", "-o", name]
    assert work.cucov("--root=.", "--exclude=moods.h", f"--level={level}", *settings, *nvcc).stderr == ""


def collect(work, program, *arguments):
    """Its output, its database, and the kernels whose gates opened."""
    db = "-".join([program, *arguments]) + ".db"
    done = work.collect(f"./{program}", *arguments, env={"CUCOV_DB": db}, timeout=60)
    return done.stdout, db, set(re.findall(r"^opened (\w+)", done.stderr, re.MULTILINE))


def assert_same_coverage(work, db, other):
    for query in ITEMS, STATES, "SELECT kind FROM problems":
        assert set(work.sql(query, db=db)) == set(work.sql(query, db=other))


def assert_exact(work, program):
    output, db, _ = collect(work, program)
    assert output == work.run("./single").stdout == work.run(f"./{program}").stdout
    assert output.count("cudaSuccess") == 3 * 7 * len(KERNELS)
    assert_same_coverage(work, db, "single.db")
    # Each kernel gets its inputs in the same order three times, and a vector does not show which body ran.
    vectors = [vector for (vector,) in work.sql("SELECT vector FROM launch ORDER BY id", db=db)]
    for start in range(0, len(vectors), 21):
        assert vectors[start : start + 21] == 3 * vectors[start : start + 7]


def build_with_real_profile(work, flags, level):
    for name in "bodies.cu", "moods.h":
        shutil.copy(HERE / name, work.path)
    build(work, flags, level, "single")
    collect(work, "single")
    _, usual, _ = collect(work, "single", "usual")
    build(work, flags, level, "double", f"--profile={usual}")
    # With -rdc a kernel that calls through a pointer may be part of a recursion.
    assert gated(work.path / "double") >= KERNELS - {"calls" * ("-rdc=true" in flags)}
    assert collect(work, "double", "usual")[2] >= gated(work.path / "double") - {"cooperative"}
    assert_exact(work, "double")


def test_launches_stay_exact_whatever_the_profile(work):
    build_with_real_profile(work, [], "branch")
    failed = [collect(work, program, "fatal") for program in ("single", "double")]
    assert "cudaErrorAssert" in failed[0][0] == failed[1][0]
    assert_same_coverage(work, failed[0][1], failed[1][1])

    build(work, [], "branch", "next_night", "--profile=double-usual.db")
    assert collect(work, "next_night", "usual")[2] >= KERNELS - {"cooperative"}

    chooser = random.Random(1)
    invent_profile(work, "single", dict.fromkeys(KERNELS, 1000), lambda *_: chooser.random() < 0.7)
    build(work, [], "branch", "wrong", "--profile=profile.db")
    assert gated(work.path / "wrong")
    assert_exact(work, "wrong")


@pytest.mark.parametrize(("level", "flags"), [("mcdc", "-rdc=true"), ("line", "-lineinfo -DEXITS")])
def test_so_they_do_in_other_builds(work, level, flags):
    build_with_real_profile(work, flags.split(), level)
