"""Runs the real collector with the fake driver and CUPTI of fake/."""

import os
from pathlib import Path

import pytest
from conftest import PREFIX

BUILD = Path(os.environ.get("CUCOV_SANITIZED", PREFIX)).resolve()
PLAY = BUILD / "testing" / "play"
SECONDS_TO_HANG = 300 if "CUCOV_SANITIZED" in os.environ else 60
needs_fake = pytest.mark.skipif(not PLAY.exists(), reason="needs a build folder with CUCOV_TESTS=ON")

OWN = "static __device__ unsigned char own_bits[7];\n__global__ void kernel(int i) { own_bits[i] = 1; }\n"


def with_fake(work, built=None):
    work.collector = BUILD / "lib" / "libcucov.so"
    work.env |= {"CUCOV_CUPTI": str(BUILD / "testing" / "libcuda.so.1"), "CUCOV_TEST": "main"}
    for file in [*built.glob("*.cubin"), *built.glob("*.so")] if built else []:
        (work.path / file.name).symlink_to(file)
    return work


def steps(script):
    return [PLAY, *script.replace("START", "init; context 0; load hand.cubin").split("; ")]


def play(work, script, status=0, **env):
    done = work.collect(*steps(script), status=status, env=env, timeout=SECONDS_TO_HANG)
    assert "Sanitizer" not in done.stderr
    return done.stderr
