"""programs/scenarios.cu on the GPU, in each way of building it, with and without the collector."""

import pytest
from header_tools import PROGRAMS, includes, shown, spell

pytestmark = pytest.mark.gpu

BUILDS = {
    "separate": "nvcc -O3 -arch=native",
    "rdc": "nvcc -O3 -arch=native -rdc=true",
    "sm_75 code as c++11": "nvcc -std=c++11 -rdc=true -arch=sm_75",
    "wrapped": "cucov nvcc -O3 -arch=native",
}
SAME_WORDS, OWN_WORDS, ARMS = range(100, 140), range(1000, 1199, 33), [10, 11, 12, 300]

# Kernel by kernel, in launch order.
LAUNCHES = {
    "repeat": [[1], [2], [1]],
    "again": [[1]],
    "lanes": [SAME_WORDS, OWN_WORDS, ARMS],
    "crowd": [[30, 31, 32, 33, 4095]],
    "sides": [[40]],
    "range": [[], []],
    "waits": [[60]],
    "graph": [[50], [51], [50], [51], [50], [52]],
    "units": [[80], [80, 81], [80, 4096, 9999]],
    "plugin": [[2], [90]],
    "device reset": [[3]],
    "fault": [[70]],
}

READS = {
    "before CUDA": "",
    "repeat": "1 2",
    "after reset": "",
    "again": "1",
    "lanes": spell(*SAME_WORDS, *OWN_WORDS, *ARMS),
    "crowd": "30 31 32 33 4095",
    "sides, device": "40",
    "sides, host": "41",
    "range": "",
    "waits": "60",
    "replay 0": "50 51",
    "replay 1": "50 51",
    "replay 2": "50 52",
    "units": "80 81 4096 9999",
    "units, from C": "80 81 4096 9999",
    "from the plugin": "2 90",
    "plugin": "2 90",
    "error so far": "0",
    "with an error pending": "",
    "error kept": "1",
    "error afterwards": "0",
    "after cudaDeviceReset": "",
    "in the new context": "3",
    "fault": "failed with 700",
    "fault kept": "700",
}


def differences(got, wanted):
    keys = dict.fromkeys([*wanted, *got])
    return [f"{k}: got {got.get(k)}, not {wanted.get(k)}" for k in keys if got.get(k) != wanted.get(k)]


def launches_by_test(work):
    tests = {}
    for launch, test in work.sql("select launch_id, test from launches order by launch_id"):
        rows = work.sql("select probe from launch_probes where launch_id = ? and array = 'cucov'", launch)
        tests.setdefault(test, []).append(sorted(probe for (probe,) in rows))
    return tests


def check_database(work):
    wanted = {test: [list(probes) for probes in launches] for test, launches in LAUNCHES.items()}
    states = {(probe, "device"): "covered" for each in wanted.values() for probes in each for probe in probes}
    states |= {(41, "host"): "covered"} | dict.fromkeys(
        [(77, "device"), (9998, "device"), (78, "host")], "missed"
    )
    rows = work.sql("select probe, side, state from probe_coverage where array = 'cucov'")
    faults = differences(launches_by_test(work), wanted)
    faults += differences({(probe, side): state for probe, side, state in rows}, states)
    if not any("range" in message for (message,) in work.sql("select message from problems")):
        faults.append("no problem tells of the probe out of range")
    return faults


@pytest.mark.parametrize("build", BUILDS)
def test_reads_and_launch_vectors_are_exact(work, build):
    nvcc = [*BUILDS[build].split(), *includes(work)]
    sources = [PROGRAMS / name for name in ["scenarios.cu", "same_size.cu", "larger.cu"]]
    work.run("gcc", "-std=c99", "-c", *includes(work), PROGRAMS / "from_c.c")
    work.run(*nvcc, *sources, "from_c.o", "-o", "app")
    work.run(*nvcc, "-shared", "-Xcompiler", "-fPIC", PROGRAMS / "plugin.cu", "-o", "plugin.so")

    alone = work.run("./app", "./plugin.so", timeout=60)
    faults = [f"alone, {fault}" for fault in differences(shown(alone), READS)]
    print("\n".join(faults))
    collected = work.collect("./app", "./plugin.so", timeout=60)
    faults += [f"collected, {fault}" for fault in differences(shown(collected), READS)]
    faults += check_database(work)
    assert not faults, "\n".join([*faults, collected.stderr, str(work.sql("select * from problems"))])
    assert "out of range" in alone.stderr
