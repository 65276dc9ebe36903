"""The kernel benchmark builds what it says that it compares. It leans on the wrapper's insides."""

import sys


def test_every_way_builds(work):
    script = work.repository / "bench/kernels.py"
    work.run(
        sys.executable, script, work.prefix, "--programs=short", "--arch=sm_90", "--folder=.", "--build-only"
    )
    built = {log.stem.removeprefix("short-") for log in work.path.glob("*.log")}
    assert built == {"plain", "bytes", "debug", "line", "branch", "condition", "mcdc"}


def test_byte_stores_replace_every_register_probe(work):
    work.write("a.cu", "__global__ void kernel(int *x) {\n  if (*x > 0) *x = 0;\n}\n")
    work.cucov("nvcc", "-ptx", "a.cu", "-o", "registers.ptx")
    work.cucov(work.repository / "bench/kernels/byte_stores/nvcc", "-ptx", "a.cu", "-o", "bytes.ptx")
    registers, stores = ((work.path / f"{name}.ptx").read_text() for name in ("registers", "bytes"))
    # Only a flush reads the grid's id.
    assert "%gridid" in registers and "st.global.u8" not in registers
    assert "%gridid" not in stores and "st.global.u8" in stores
