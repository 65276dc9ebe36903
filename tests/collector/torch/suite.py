"""A user's tests of the extension. test_collector_beside.py runs them."""

import torch

torch.ops.load_library("covered.so")


def clamp(value):
    tensor = torch.full((1,), value, device="cuda")
    torch.ops.covered.clamp(tensor)
    return tensor.item()


def test_low():
    assert clamp(-1.0) == 0


def test_high():
    assert clamp(20.0) == 9


def test_profiled():
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]):
        assert clamp(1.0) == 1.5


def test_after_profiling():
    assert clamp(-1.0) == 0
