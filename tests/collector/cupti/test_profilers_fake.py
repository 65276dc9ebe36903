"""A profiler inside the program, fake/tool.c, shares the fake CUPTI with the collector."""

import shutil
import sys

import pytest
from collector_tools import HERE, build_once, column, covered, problems, vectors
from fake_tools import BUILD, OWN, SECONDS_TO_HANG, needs_fake, steps, with_fake

pytestmark = needs_fake

TESTING = BUILD / "testing"
AUDITOR = BUILD / "lib" / "libcucov_audit.so"
WAYS = ["plt", "got", "dlsym"]


def build(work):
    include = f"-I{work.prefix / 'include'}"
    work.run("nvcc", "-arch=sm_90", "-cubin", include, HERE / "programs" / "plugin.cu", "-o", "hand.cubin")
    work.run("nvcc", "-arch=sm_90", "-cubin", work.write("plain.cu", OWN))


@pytest.fixture
def work(work, tmp_path_factory):
    """Left to itself, the collector takes an older copy of CUPTI than the tool's."""
    with_fake(work, build_once(tmp_path_factory, "profilers", build))
    work.env["CUCOV_CUPTI"] = str(TESTING / "1")
    return work


@pytest.fixture(params=["audited", "injected"])
def env(request):
    return {"LD_AUDIT": AUDITOR} if request.param == "audited" else {}


def profile(work, script, env, way="plt"):
    """What the tool prints, which must be what it prints without the collector."""
    command = steps(script.replace("TOOL", f"dlopen {TESTING}/libtool_{way}.so"))
    done = work.collect(*command, env=env, timeout=SECONDS_TO_HANG)
    assert done.stdout == work.run(*command).stdout
    assert "Sanitizer" not in done.stderr
    return done.stdout


def counts(calls=0, modules=0, kernels=0, ticks=5):
    ticks = ticks if kernels else 0
    return f"calls {calls}, modules {modules}, kernels {kernels}, strangers 0, ticks {ticks}, buffers out 0\n"


def assert_whole(work, wanted):
    assert (vectors(work), set(column(work, "duration_ns")), problems(work)) == (wanted, {5}, set())


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("start", ["START; TOOL", "TOOL; START"])
def test_a_tool_gets_the_kernels_launched_while_it_records(work, env, start, way):
    script = (
        "launch 1; tool record; launch 2; node 3; replays 4; tool stop; launch 4; tool flush; tool counts"
    )
    assert profile(work, f"{start}; {script}", env, way) == counts(kernels=5)
    assert_whole(work, [[1], [2], [100], [101], [102], [103], [4]])


@pytest.mark.parametrize("way", WAYS)
def test_a_subscriber_sees_the_programs_calls_and_none_of_ours(work, env, way):
    script = "init; TOOL; tool subscribe; context 0; load hand.cubin; launch 1; node 2; replay; sleep 300"
    script += "; tool mute; launch 3; tool unsubscribe; launch 4; tool counts"
    assert profile(work, script, env, way) == counts(calls=5, modules=1)
    assert_whole(work, [[1], [2], [3], [4]])


@pytest.mark.parametrize("way", WAYS)
def test_a_tool_may_start_before_cuda(work, way):
    script = (
        "TOOL; tool subscribe; tool record; START; launch 1; tool stop; tool flush; launch 2; tool counts"
    )
    assert profile(work, script, {"LD_AUDIT": AUDITOR}, way) == counts(calls=4, modules=1, kernels=1)
    assert_whole(work, [[1], [2]])


def test_an_unseen_tool_that_came_first_keeps_its_buffers(work):
    script = "TOOL; tool record; START; launch 1; sleep 300; tool stop; tool flush; tool counts"
    assert profile(work, script, {}) == counts(kernels=1)
    assert (covered(work), "records-missing" in problems(work)) == ([1], True)


def test_an_unseen_tool_that_came_first_keeps_its_subscription(work):
    script = "TOOL; tool subscribe; START; launch 1; tool unsubscribe; launch 2; tool counts"
    assert profile(work, script, {}) == counts(calls=3, modules=1)
    assert work.sql("select kind from problems where incomplete") == [("cupti-taken",)]


def test_there_is_still_room_for_one_subscriber_only(work, env):
    script = (
        "START; TOOL; tool subscribe; tool subscribe; tool unsubscribe; tool subscribe; launch 1; tool counts"
    )
    assert profile(work, script, env) == "cuptiSubscribe gave 39\n" + counts(calls=1)


def test_a_tool_that_finalizes_ends_only_itself(work, env):
    session = "tool subscribe; tool clock; tool record; launch {}; tool flush; tool finalize; launch {}"
    script = f"START; TOOL; {session.format(1, 2)}; {session.format(3, 4)}; tool counts"
    assert profile(work, script, env) == counts(calls=2, kernels=2, ticks=15)
    assert_whole(work, [[1], [2], [3], [4]])


def test_durations_are_true_whatever_the_tools_clock(work, env):
    script = "START; TOOL; launch 1; tool clock; tool record; launch 2; tool stop; tool flush; launch 3; tool counts"
    assert profile(work, script, env) == counts(kernels=1, ticks=15)
    assert_whole(work, [[1], [2], [3]])


@pytest.mark.parametrize(
    "start", ["START; TOOL; tool serial; tool record", "TOOL; tool serial; tool record; START"]
)
def test_a_tool_may_ask_for_the_serial_kind_of_record(work, start):
    script = f"{start}; launch 1; tool stop; tool flush; launch 2; tool counts"
    assert profile(work, script, {"LD_AUDIT": AUDITOR}) == counts(kernels=1)
    assert_whole(work, [[1], [2]])


def test_a_long_kernel_keeps_its_times_for_the_tool(work, env):
    script = "START; TOOL; tool record; hang 1; hang 2; sleep 900; release; tool flush; tool counts"
    assert profile(work, script, env) == counts(kernels=2)
    assert_whole(work, [[1], [2]])


def test_records_that_cannot_be_forced_at_exit_are_read_in_place(work, env):
    profile(work, "START; TOOL; tool record; launch 1; load plain.cubin; hang 2", env)
    assert_whole(work, [[1]])


def test_no_buffer_is_read_in_place_while_no_launch_waits_for_it(work, env):
    script = "START; TOOL; tool record; launch 1; sync; sleep 300; load plain.cubin; hang 2; sleep 500"
    profile(work, script, env | {"FAKE_NO_PEEKING": 1})
    assert_whole(work, [[1]])


@pytest.mark.parametrize("launches", ["many 20000", "tool lock; many 20000; tool unlock"])
def test_threads_launch_while_a_tool_records_or_holds_the_records_up(work, env, launches):
    assert profile(work, f"START; TOOL; tool record; {launches}; tool flush; tool counts", env) == counts(
        kernels=20000
    )
    assert (sum(map(len, vectors(work))), problems(work)) == (20000, set())


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize(("start", "version"), [("init; TOOL", 1), ("TOOL; init", 2)])
def test_the_first_copy_of_cupti_serves_all_and_a_newer_one_still_loads(work, env, start, version, way):
    version = 1 if way == "dlsym" else version
    script = f"{start}; tool facts".replace("TOOL", f"dlopen {TESTING}/libtool_{way}.so")
    facts = work.collect(*steps(script), env=env).stdout
    assert facts == f"version {version}, sum 55, file libcupti.so.13, next is past the tool\n"


def test_a_cupti_found_on_the_library_path_does_not_take_its_name(work, env):
    del work.env["CUCOV_CUPTI"]
    work.env |= {"PATH": "/nowhere", "CUDA_HOME": "", "CUDA_PATH": "", "LD_LIBRARY_PATH": "old"}
    (work.path / "old").symlink_to(TESTING / "1")
    script = f"init; chdir /; dlopen {TESTING}/libtool_plt.so; tool facts"
    assert work.collect(*steps(script), env=env).stdout.startswith("version 1, sum 55")


@pytest.mark.skipif(BUILD.name.startswith("sanitized"), reason="Python cannot load a sanitized library")
def test_python_gets_the_cupti_of_its_own_packages(work):
    del work.env["CUCOV_CUPTI"]
    packages = work.path / "venv/lib/python3.12/site-packages/nvidia/cu13/lib"
    shutil.copytree(TESTING / "2", packages)
    work.write("venv/bin/script", f"#!{sys.executable}\n{START_CUDA}").chmod(0o755)
    assert f"{packages}/libcupti.so.13" in work.collect("venv/bin/script").stdout


START_CUDA = f"""import ctypes
ctypes.CDLL("{TESTING}/libcuda.so.1").cuInit(0)
print(open("/proc/self/maps").read())
"""


def test_the_auditor_needs_no_library_and_leaves_another_tools_process_alone(work):
    assert "NEEDED" not in work.run("readelf", "-d", AUDITOR).stdout
    script = f"dlopen {TESTING}/libtool_plt.so; tool facts"
    done = work.run(*steps(script), env={"LD_AUDIT": AUDITOR, "CUDA_INJECTION64_PATH": "/other/tool.so"})
    assert (done.stdout.startswith("version 2, sum 55"), done.stderr) == (True, "")
