"""Small projects that call NVRTC. TEST_NVRTC names another copy of it than the toolkit's."""

import json
import os
import shutil
from pathlib import Path

PROGRAMS = Path(__file__).parent / "programs"
TOOLKIT = Path(shutil.which("nvcc") or "/usr/local/cuda/bin/nvcc").resolve().parents[1]
LIBRARIES = next(path for path in (TOOLKIT / "lib64", TOOLKIT / "lib") if path.exists())
NVRTC = Path(os.environ.get("TEST_NVRTC", LIBRARIES / "libnvrtc.so")).resolve()
LINK = [f"-I{TOOLKIT}/include", NVRTC, f"-Wl,-rpath,{NVRTC.parent}"]


def set_up(work):
    """Makes the workspace a project, with a cache of its own."""
    (work.path / ".git").mkdir(exist_ok=True)
    shutil.copy(PROGRAMS / "rtc.py", work.path)
    work.env |= {"NVRTC": str(NVRTC), "CUCOV_JIT_CACHE": str(work.path / ".cache"), "CUCOV_EXPLAIN": "1"}
    return work


def build_other_release(work):
    work.run("gcc", "-shared", "-fPIC", PROGRAMS / "other_release.c", "-o", "libnvrtc.so.14")
    (work.path / "real.so").symlink_to(NVRTC)
    work.env |= {"NVRTC": str(work.path / "libnvrtc.so.14"), "LD_LIBRARY_PATH": f"{work.path}:{NVRTC.parent}"}


def shown(done):
    return [json.loads(line) for line in done.stdout.splitlines()]


def latest(work, columns, view, where="1"):
    latest_run = "run_id = (SELECT max(run_id) FROM runs)"
    return work.sql(f"SELECT {columns} FROM {view} WHERE {latest_run} AND {where} ORDER BY {columns}")


def lines(work):
    return latest(work, "path, line", "line_coverage")


def marked(work, *paths):
    """The lines that have a //@."""
    return sorted(
        (path, number)
        for path in paths
        for number, line in enumerate((work.path / path).read_text().split("\n"), 1)
        if "//@" in line
    )
