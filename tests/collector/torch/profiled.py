"""Launches from three modules before, during and after profiles, and prints what the profiler saw."""

import collections
import ctypes
import json
import sys
from pathlib import Path

import torch


def launch(*probes):
    for probe in probes:
        ctypes.CDLL(f"./plugin{probe // 10}.so").launch_in_plugin(probe)
    torch.cuda.synchronize()


def with_kineto(*probes):
    with torch.profiler.profile() as profile:
        torch.ones(8, device="cuda").sum().item()
        launch(*probes)
    events = [event for event in profile.events() if event.device_type.name == "CUDA"]
    assert all(0 < event.device_time < 10**6 for event in events)
    return collections.Counter(event.name[:40] for event in events)


def leaves(node):
    if not node["children"]:
        yield node["frame"]["name"][:40], node["metrics"].get("count")
    for child in node["children"]:
        yield from leaves(child)


def with_proton(*probes):
    from triton import profiler

    profiler.start("profile")
    with torch.cuda.nvtx.range("named"):
        launch(*probes)
    profiler.finalize()
    root = json.loads(Path("profile.hatchet").read_text())[0]
    return {"top": [child["frame"]["name"] for child in root["children"]], **dict(leaves(root))}


profiled = with_proton if "proton" in sys.argv else with_kineto
if "profiler_first" in sys.argv:
    profiled()
launch(1)
print(sorted(profiled(2, 11, 3).items()))
launch(4, 21, 12)
print(sorted(profiled(*[22] * 3000).items()))
launch(23)
