"""What nvcc makes of cucov.h."""

import re

import pytest
from header_tools import PROGRAMS, includes, shown

STRICT = ["-Werror", "all-warnings", "-Xcompiler", "-Wall,-Wextra,-Werror"]


@pytest.mark.parametrize(
    "flags",
    [
        "-std=c++11 -rdc=true -arch=sm_75",
        "-std=c++14 -arch=sm_75 -G",
        "-std=c++17 -rdc=true -arch=sm_90",
        "-std=c++20 -arch=sm_100 -O3",
    ],
)
def test_every_spelling_builds_without_warning(work, flags):
    work.run("nvcc", *flags.split(), *STRICT, *includes(work), PROGRAMS / "spellings.cu", "-o", "app")
    assert shown(work.run("./app")) == {"result": "2", "host": "1 2 3 5 9 11 16 4095"}


@pytest.mark.parametrize("rdc", ["false", "true"])
def test_array_and_layout_are_what_the_collector_expects(work, rdc):
    layout = (work.repository / "device" / "layout.h").read_text()
    [name] = re.findall(r'#define CUCOV_HAND_NAME "(.*)"', layout)
    work.run("nvcc", f"-rdc={rdc}", "-DCUCOV_PROBES=4097", "-ptx", *includes(work), PROGRAMS / "spellings.cu")
    ptx = (work.path / "spellings.ptx").read_text()
    # A link of 16 bytes, then twice 129 words of probes and one for the flag.
    assert re.findall(rf"^(\.weak )?\.global .* \w*{name}\w*\[(\d+)\]", ptx, re.MULTILINE) == [
        (".weak " if rdc == "true" else "", str(16 + 2 * 4 * 130))
    ]
    assert not re.search(r"\.func.*cucov", ptx), "a call would break launch bounds under -rdc"


def test_code_for_old_targets_has_no_instruction_that_cuda_12s_default_lacks(work):
    work.run("nvcc", "-arch=compute_75", "-ptx", *includes(work), PROGRAMS / "spellings.cu")
    assert not re.search(r"\b(match|redux|nanosleep)\.", (work.path / "spellings.ptx").read_text())


def test_constant_out_of_range_in_a_kernel_does_not_compile(work):
    work.write("bad.cu", "#include <cucov.h>\n__global__ void k() { CUCOV_HIT(CUCOV_PROBES); }\n")
    assert "out of range" in work.run("nvcc", "-ptx", *includes(work), "bad.cu", status=1).stderr


def test_disabled_probes_leave_no_device_code(work):
    work.run("nvcc", "-DCUCOV_DISABLE", "-ptx", *STRICT, *includes(work), PROGRAMS / "spellings.cu")
    assert "cucov" not in (work.path / "spellings.ptx").read_text()


def test_wrapper_counts_a_probe_as_one_plain_statement(work):
    work.write(
        "app.cu", '#include <cucov.h>\nCUCOV_NAME(1, "a");\nint main(int n, char **) {\n  CUCOV_HIT(n);\n}\n'
    )
    work.cucov("--level=condition", "nvcc", *includes(work), "app.cu", "-o", "app")
    work.collect("./app")
    lines = work.sql("select path, line, state from line_coverage order by line")
    assert [(path.rsplit("/", 1)[-1], *rest) for path, *rest in lines] == [
        ("app.cu", 3, "covered"),
        ("app.cu", 4, "covered"),
    ]
    assert work.sql("select * from branch_coverage") == []
    assert work.sql("select probe from probe_coverage where state = 'covered'") == [(1,)]
