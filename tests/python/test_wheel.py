"""What holds only where CUCOV_PREFIX is an environment with the wheel in it, as under scripts/test-wheel."""

import re

import pytest
from conftest import PREFIX

PYTHON = PREFIX / "bin/python"
pytestmark = pytest.mark.skipif(not (PREFIX / "pyvenv.cfg").exists(), reason="needs the wheel installed")


def test_outside_a_run_python_is_as_without_it(work):
    code = "import importlib.util, sys; print(importlib.util.find_spec('cucov'), sys.modules, sys.meta_path, sys.path)"
    shown = work.run(PYTHON, "-c", code).stdout.replace(str(PREFIX), "")
    assert shown.startswith("None") and "cucov" not in shown


def test_a_python_that_ignores_pythonpath_is_reached(work):
    code = "import sys; print('cucov.startup' in sys.modules)"
    assert work.cucov("run", "--", PYTHON, "-I", "-c", code).stdout == "True\n"


def test_it_needs_only_the_glibc_of_its_tag(work):
    [facts] = PREFIX.glob("lib/python*/site-packages/cucov-*.dist-info/WHEEL")
    promised = [int(minor) for minor in re.findall(r"manylinux_2_(\d+)", facts.read_text())]
    for binary in [PREFIX / "bin/cucov", *PREFIX.glob("lib/libcucov*.so")]:
        headers = work.run("objdump", "-p", binary).stdout
        assert not re.search(r"R(UN)?PATH", headers)
        assert set(re.findall(r"NEEDED +(lib\w+)", headers)) <= {
            "libc",
            "libm",
            "libdl",
            "libpthread",
            "librt",
        }
        assert all(
            int(minor) <= most for minor in re.findall(r"GLIBC_2\.(\d+)", headers) for most in promised
        )
