"""A recursion that fits the stack in the plain build fits with probes."""

import pytest
from lowering_tools import assemble_both, assert_frames_kept, build_both, causes_of, frames_of, newest_gpu

STACK = 1024
CAUSE = "probes would take stack space that a recursion may need"
MODES = {
    "optimised": ([], []),
    "lines": ([], ["--level=line"]),
    "conditions": ([], ["--level=condition"]),
    "eager": ([], ["--eager"]),
    "debug": (["-G"], []),
    "relocatable": (["-rdc=true"], []),
}
FOLLOW = "_ZNK5Chain6followEPK4Linki"
# For each argument of recursion.cu: what is on the stack once, and what for each level.
CHAINS = [
    (["run_walk", "walk"], ["walk"]),
    (["run_sort", "sort"], ["sort"]),
    (["run_ping", "ping"], ["ping", "pong"]),
    (["run_pointed", "pointed"], ["pointed"]),
    (["run_follow", FOLLOW], [FOLLOW]),
    (["run_descend", "descend", "leaf"], ["descend"]),
    (["run_all_linked", "all_linked"], ["all_linked"]),
]
NAMES = {name for once, each in CHAINS for name in once + each}
# What a unit cannot know to be part of a recursion may take this much more, once.
ACROSS_UNITS = (["run", "there"], ["there", "back"])
LAST_CALL = 64

BESIDE = """\
extern "C" {
__device__ int fib(int n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }
__device__ int table(int *p) {
  int a[SIZE];
  for (int i = 0; i < p[0]; i++) a[p[i]] = i;
  return a[p[1]];
}
__global__ void both(int *p) { *p = fib(*p) + table(p); }
}
"""
ALLOCA = """\
extern "C" {
__device__ __noinline__ int scratch(int *p) {
  int *a = (int *)alloca(p[0]);
  for (int i = 0; i < p[1]; i++) a[p[i]] = i;
  return a[p[2]];
}
__global__ void kernel(int *p) { *p = scratch(p); }
}
"""
INLINED = """\
__device__ int step(int x) { return x & 1 ? 3 * x : x / 2; }
__device__ __noinline__ int walk(int *p, int at) { return at ? step(walk(p, p[at])) : 1; }
__global__ void deep(int *p) { *p = walk(p, *p); }
__global__ void flat(int *p) { *p = step(*p); }
"""


def deepest(frames, chain, stack=STACK):
    """With -rdc the recursion may be in a copy like walk$1, which the function of that name calls."""
    copies = {name.split("$")[0]: size for name, size in frames.items() if "$" in name}
    once = sum(frames.get(name, 0) + copies.get(name, 0) for name in chain[0])
    each = sum((frames | copies).get(name, 0) for name in chain[1])
    return (stack - once) // each if each else 100_000


@pytest.mark.parametrize("mode", MODES)
def test_no_frame_grows_on_any_gpu(work, mode):
    flags, settings = MODES[mode]
    plain, probed = build_both(work, "-arch=sm_90", "-c", *flags, "recursion.cu", settings=settings)
    assert NAMES - frames_of(plain).keys() <= {"all_linked"}
    assert_frames_kept(plain, probed, NAMES)
    options = [f"-arch={newest_gpu(work)}", *["-c"] * (mode == "relocatable")]
    assert_frames_kept(*assemble_both(work, "recursion.ptx", *options), NAMES)
    causes = causes_of(work, "probed")
    assert set(causes.values()) <= {None, CAUSE}
    assert causes["apart"] is causes["run_apart"] is None


def test_ptx_for_every_gpu_keeps_its_frames_and_the_probes_of_its_kernels(work):
    build_both(work, "-arch=compute_75", "-c", "recursion.cu")
    for gpu in "sm_75", "sm_90", newest_gpu(work):
        assert_frames_kept(*assemble_both(work, "recursion.ptx", f"-arch={gpu}"), NAMES)
    causes = causes_of(work, "probed")
    assert causes["set_up"] is causes["run_walk"] is causes["run_pointed"] is None


def test_what_is_inlined_in_an_unmeasured_function_is_unmeasured_too(work):
    work.write("a.cu", INLINED)
    work.cucov("--root=.", "--eager", "nvcc", "-arch=sm_90", "-cubin", "a.cu")
    assert causes_of(work, "a.cubin") == {"step": CAUSE, "walk": CAUSE, "deep": None, "flat": None}


@pytest.mark.parametrize("size", [10, 500])
def test_a_call_beside_a_recursion_keeps_its_frame_if_it_needs_a_larger_stack(work, size):
    source = str(work.write("a.cu", BESIDE))
    messages = build_both(
        work, "-arch=sm_90", "-G", "-cubin", f"-DSIZE={size}", source, settings=["--root=."]
    )
    assert_frames_kept(*messages, ["both", "fib", *["table"] * (size * 4 > STACK)])
    assert size * 4 > STACK or causes_of(work, "probed")["table"] is None


def test_alloca_counts_as_a_recursion(work):
    source = str(work.write("a.cu", ALLOCA))
    messages = build_both(work, "-arch=sm_90", "-G", "-cubin", source, settings=["--root=."])
    assert_frames_kept(*messages, ["kernel", "scratch"])


@pytest.mark.parametrize("flags", ["-O3", "-G"])
def test_functions_that_may_recurse_through_other_units_keep_their_frames_and_probes(work, flags):
    messages = build_both(work, "-arch=sm_90", "-rdc=true", flags, "there.cu", "back.cu")
    assert_frames_kept(*messages, ["there", "back"])
    assert max(frames_of(messages[1]).values()) <= LAST_CALL
    assert causes_of(work, "probed") == {"there": None, "back": None, "run": None}


@pytest.mark.gpu
@pytest.mark.parametrize("mode", [*MODES, "from-ptx"])
def test_the_deepest_recursion_of_the_plain_build_runs(work, mode):
    flags, settings = MODES.get(mode, MODES["optimised"])
    arch = "compute_75" if mode == "from-ptx" else "native"
    messages, _ = build_both(work, f"-arch={arch}", *flags, "recursion.cu", settings=settings)
    if mode == "from-ptx":
        gpu = work.run("__nvcc_device_query").stdout.split(",")[0].strip()
        messages, _ = assemble_both(work, "recursion.ptx", f"-arch=sm_{gpu}")
    depths = [*(deepest(frames_of(messages), chain) for chain in CHAINS), 3]
    plain = work.run("./plain", *depths).stdout
    assert work.run("./probed", *depths).stdout == plain
    assert work.collect("./probed", *depths).stdout == plain
    query = "SELECT state FROM function_coverage WHERE side = 'device'"
    assert {"covered"} <= {state for (state,) in work.sql(query)} <= {"covered", "unmeasured"}


@pytest.mark.gpu
@pytest.mark.parametrize("flags", ["-arch=native", "-arch=native -G"])
def test_a_recursion_through_two_units_runs_and_is_measured_for_each_launch(work, flags):
    messages, _ = build_both(work, *flags.split(), "-rdc=true", "there.cu", "back.cu")
    depth = deepest(frames_of(messages), ACROSS_UNITS, STACK - LAST_CALL)
    plain = work.run("./plain", depth).stdout
    assert work.run("./probed", depth).stdout == plain
    assert work.collect("./probed", depth).stdout == plain
    query = "SELECT path, count(*) FROM launch_branches GROUP BY launch_id, path ORDER BY launch_id, path"
    assert work.sql(query) == [("back.cu", 20), ("there.cu", 5), ("there.cu", 2)]
    assert work.sql("SELECT kind, message FROM problems") == []
