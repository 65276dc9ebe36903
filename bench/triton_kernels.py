#!/usr/bin/env python3
"""Times Triton's softmax, matmul and attention, and compiling them, with and without cucov. It needs PyTorch."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

KERNELS = Path(__file__).resolve().parent / "python" / "workloads.py"


def measure(wrapper: list[str]) -> Any:
    """With cold caches."""
    with tempfile.TemporaryDirectory() as folder:
        caches = {"TRITON_CACHE_DIR": f"{folder}/triton", "CUCOV_JIT_CACHE": f"{folder}/cucov"}
        command = [*wrapper, sys.executable, str(KERNELS)]
        return json.loads(subprocess.check_output(command, cwd=folder, env=os.environ | caches))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prefix", type=Path, help="where cucov is installed or built")
    parser.add_argument("--level", default="branch")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    cucov = [str(options.prefix.resolve() / "bin" / "cucov"), "run", "--level", options.level, "--"]
    plain, probed = zip(*((measure([]), measure(cucov)) for _ in range(options.rounds)), strict=True)
    print(f"{'':<10}{'plain, us':>10}{'ratio':>7}{'compiling, s':>14}{'ratio':>7}{'registers':>12}  result")
    for name in plain[0]:
        (running, compiling), (probed_running, probed_compiling) = (
            [min(one[name][key] for one in rounds) for key in ("running", "compiling")]
            for rounds in (plain, probed)
        )
        before, after = plain[0][name], probed[0][name]
        print(
            f"{name:<10}{running * 1e6:>10.1f}{probed_running / running:>7.3f}"
            f"{compiling:>14.2f}{probed_compiling / compiling:>7.2f}"
            f"{before['registers']:>6}{after['registers']:>6}  {'same' if before['result'] == after['result'] else 'differs'}"
        )


if __name__ == "__main__":
    main()
