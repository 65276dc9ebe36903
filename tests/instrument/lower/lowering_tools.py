"""Builds the programs beside this file with and without probes, and reads what ptxas says of them."""

import re
from pathlib import Path

PROGRAMS = Path(__file__).parent / "programs"
# The most registers with which 16, 12, 10, 9, 8 ... warps fit in a quarter of a multiprocessor.
STEPS = [32, 40, 48, 56, 64, 72, 80, 96, 128, 168, 255]


def build_both(work, *arguments, settings=()):
    """Makes `plain` and `probed`, keeps their PTX in plain.kept and probed.kept, and returns their messages."""
    arguments = [PROGRAMS / each if each.endswith(".cu") else each for each in arguments]
    messages = []
    for name, cucov in ("plain", []), ("probed", ["cucov", "--explain", f"--root={PROGRAMS}", *settings]):
        (work.path / f"{name}.kept").mkdir()
        keep = ["--keep", f"--keep-dir={name}.kept"]
        messages.append(work.run(*cucov, "nvcc", "-Xptxas=-v", *keep, *arguments, "-o", name).stderr)
    assert "cucov:" not in messages[1], messages[1]
    return messages


def assemble_both(work, ptx, *options):
    """The messages from compiling the kept PTX as a driver would. With no name it is the output itself."""
    paths = [f"{name}.kept/{ptx}" if ptx else name for name in ("plain", "probed")]
    return [work.run("ptxas", "-v", *options, path, "-o", "late.cubin").stderr for path in paths]


def newest_gpu(work):
    return max(work.run("nvcc", "--list-gpu-code").stdout.split(), key=lambda name: int(name[3:]))


def registers_of(messages):
    """{(kernel, its GPU's number): registers}"""
    found = re.findall(r"entry function '(\S+)' for 'sm_(\d+).*?Used (\d+) registers", messages, re.DOTALL)
    return {(name, int(arch)): int(count) for name, arch, count in found}


def step_of(count, arch):
    """Some GPUs hold fewer threads, so that more registers are free."""
    free = 64 if arch == 75 else 40 if arch in (86, 87, 89, 120, 121) else 32
    return next(step for step in STEPS if max(count, free) <= step)


def assert_same_occupancy(plain, probed):
    plain, probed = registers_of(plain), registers_of(probed)
    assert plain
    assert probed.keys() == plain.keys()
    assert {key: count for key, count in probed.items() if count > step_of(plain[key], key[1])} == {}


def frames_of(messages):
    """{function: its largest frame}"""
    found = re.findall(r"Function properties for (\S+)\s+(\d+) bytes stack frame", messages)
    return dict(sorted(((name, int(size)) for name, size in found), key=lambda pair: pair[1]))


def assert_frames_kept(plain, probed, names):
    plain, probed = frames_of(plain), frames_of(probed)
    grown = {name: size for name, size in probed.items() if size > plain.get(name, 0)}
    assert {name: size for name, size in grown.items() if name.split("$")[0] in names} == {}


def causes_of(work, binary):
    """{device function: why it is unmeasured, or None}"""
    work.cucov("add", "--db", "added.db", binary)
    return dict(
        work.sql("SELECT function, cause FROM function_coverage WHERE side = 'device'", db="added.db")
    )
