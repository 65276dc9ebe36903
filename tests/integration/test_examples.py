"""The examples, built by CMake and run by CTest. Lines are named by text that only they hold."""

import re

import pytest
from conftest import has_gpu


@pytest.fixture(scope="module")
def examples(module_work):
    work = module_work
    flags = [f"-DCMAKE_PREFIX_PATH={work.prefix}", "-DCMAKE_BUILD_TYPE=Release"]
    work.env["CUCOV_ROOT"] = str(work.repository / "examples")
    work.run("cmake", "-S", work.repository / "examples", "-B", "build", *flags)
    work.run("cmake", "--build", "build", "--parallel", "8" if has_gpu() else "2")
    work.log = work.cucov("run", "--", "ctest", "--test-dir", "build", "--verbose").stdout
    return work


def printed(examples, test):
    number = re.search(rf"Start +(\d+): {test}$", examples.log, re.MULTILINE)[1]
    return re.search(rf"^{number}: Test timeout.*\n((?:{number}: .*\n)*)", examples.log, re.MULTILINE)[
        1
    ].replace(f"{number}: ", "")


def lines(examples, path, *texts):
    source = (examples.repository / "examples" / path).read_text().splitlines()
    found = [[number for number, line in enumerate(source, 1) if text in line] for text in texts]
    assert all(len(numbers) == 1 for numbers in found), (texts, found)
    return {number for (number,) in found}


def check_lines(examples, path, side, covered, missed):
    """`missed` lists every missed line, and `covered` enough to show that the file was measured."""
    rows = examples.sql("select line, state from line_coverage where path = ? and side = ?", path, side)
    assert {line for line, state in rows if state != "covered"} == lines(examples, path, *missed)
    assert {line for line, state in rows if state == "covered"} >= lines(examples, path, *covered)
    assert all(state != "unmeasured" for _, state in rows)


def launch_probes(examples, test, array):
    launches = examples.sql("select launch_id from launches where test = ? order by 1", test)
    query = "select probe from launch_probes where launch_id = ? and array = ? order by 1"
    return [[probe for (probe,) in examples.sql(query, launch, array)] for (launch,) in launches]


def launch_lines(examples, test, path):
    launches = examples.sql("select launch_id from launches where test = ? order by 1", test)
    query = "select line from launch_lines where launch_id = ? and path = ?"
    return [{line for (line,) in examples.sql(query, launch, path)} for (launch,) in launches]


def probes(examples, array, state):
    query = "select probe from probe_coverage where array = ? and state = ? order by 1"
    return [probe for (probe,) in examples.sql(query, array, state)]


def test_quickstart_on_the_host(examples):
    assert printed(examples, "quickstart").startswith("host: 0 5\n")
    rows = examples.sql(
        "select line, state from line_coverage where path like 'quickstart/%' and side = 'host'"
    )
    path = "quickstart/quickstart.cu"
    assert {dict(rows)[line] for line in lines(examples, path, "return low", "return value")} == {"covered"}
    assert {dict(rows)[line] for line in lines(examples, path, "return high")} == {"missed"}


def test_lookup_table_on_the_host(examples):
    assert printed(examples, "lookup_table").startswith("host: 36\n")
    covered = ["squares[0]", "squares[index]", "return look_up"]
    check_lines(examples, "lookup_table/table.h", "host", covered, missed=["squares[7]"])


@pytest.mark.parametrize("test", ["own_array_device", "own_array_managed"])
def test_own_array_on_the_host(examples, test):
    assert printed(examples, test).startswith("host: 0 27\n")


def test_without_a_gpu_no_device_line_is_covered(examples):
    if has_gpu():
        pytest.skip("needs a machine with no GPU")
    assert examples.log.count("***Skipped") == 8
    assert examples.sql("select count(*) from launches") == [(0,)]
    assert examples.sql("select distinct state from line_coverage where side = 'device'") == [("unmeasured",)]


@pytest.mark.gpu
def test_examples_on_the_gpu(examples):
    """One test, so that parallel workers do not each build the examples."""
    faults = []
    for check in [quickstart, own_array, debug_flag, class_template, c_main, lookup_table]:
        try:
            check(examples)
        except AssertionError as fault:
            faults.append(f"{check.__name__}: {fault}")
    assert not faults, "\n".join([*faults, str(examples.sql("select kind, message from problems"))])


def quickstart(examples):
    assert printed(examples, "quickstart") == "host: 0 5\ndevice: 5 9\n"
    covered = ["return high", "return value", "void clamp_all"]
    check_lines(examples, "quickstart/quickstart.cu", "device", covered, missed=["return low"])


def own_array(examples):
    for test in ["own_array_device", "own_array_managed"]:
        assert printed(examples, test) == "host: 0 27\ndevice: 9 18 55\n"
        assert launch_probes(examples, test, "deviceArray") == [[9, 55], [9, 18]], test
    assert probes(examples, "deviceArray", "covered") == [9, 18, 55]
    assert len(probes(examples, "deviceArray", "missed")) == 56 - 3
    assert probes(examples, "hostArray", "covered") == [0, 27]


def debug_flag(examples):
    path = "debug_flag/scale.cu"
    both = lines(examples, path, "void scale", "if (debugging)")
    assert printed(examples, "debug_flag_off") == "42\n"
    assert printed(examples, "debug_flag_on") == "scaling 21 gives 42\n"
    assert launch_lines(examples, "debug_flag_off", path) == [both | lines(examples, path, '("%d')]
    assert launch_lines(examples, "debug_flag_on", path) == [both | lines(examples, path, "scaling")]
    assert examples.sql("select state from branch_coverage where path = ?", path) == [("covered",)] * 2


def class_template(examples):
    path = "class_template/stack.h"
    assert printed(examples, "class_template") == "sum: 64\nsum: 4\n"
    covered = ["malloc", "atomicSub", "items[slot]", "return total", "free(items)"]
    check_lines(examples, path, "device", covered, missed=["T pop", "size--", "items[size]"])
    check_lines(examples, "class_template/main.cu", "device", ["stack->push", "free(stack)"], ["__trap"])
    fitting, overflowing = launch_lines(examples, "class_template", path)
    assert overflowing - fitting == lines(examples, path, "atomicSub", "return;")


def c_main(examples):
    assert printed(examples, "c_main") == "5 to 20: 0 1\n0 to 4: 1 2\n"
    assert launch_probes(examples, "c_main", "cucov") == [[0, 1], [1, 2]]
    assert probes(examples, "cucov", "missed") == [3]


def lookup_table(examples):
    assert printed(examples, "lookup_table") == "host: 36\ndevice: 49\n"
    covered = ["squares[7]", "squares[index]", "return look_up"]
    check_lines(examples, "lookup_table/table.h", "device", covered, missed=["squares[0]"])
