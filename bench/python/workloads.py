"""Typical Triton kernels. Prints, as JSON, the seconds to compile each and to run it, and a hash of its result."""

# mypy: allow-untyped-defs, allow-untyped-calls, allow-untyped-decorators, allow-incomplete-defs
import hashlib
import itertools
import json
import statistics
import time

import torch
import triton
import triton.language as tl


@triton.jit
def softmax(source, target, width, BLOCK: tl.constexpr):
    columns = tl.arange(0, BLOCK)
    offsets = tl.program_id(0) * width + columns
    row = tl.load(source + offsets, mask=columns < width, other=-float("inf"))
    powers = tl.exp(row - tl.max(row))
    tl.store(target + offsets, powers / tl.sum(powers), mask=columns < width)


@triton.jit
def matmul(a, b, c, size, ROWS: tl.constexpr, COLUMNS: tl.constexpr, DEPTH: tl.constexpr, RELU: tl.constexpr):
    rows = tl.program_id(0) * ROWS + tl.arange(0, ROWS)[:, None]
    columns = tl.program_id(1) * COLUMNS + tl.arange(0, COLUMNS)[None, :]
    depth = tl.arange(0, DEPTH)
    total = tl.zeros((ROWS, COLUMNS), tl.float32)
    for start in range(0, size, DEPTH):
        inner = start + depth
        left = tl.load(a + rows * size + inner[None, :], mask=inner[None, :] < size, other=0.0)
        right = tl.load(b + inner[:, None] * size + columns, mask=inner[:, None] < size, other=0.0)
        total = tl.dot(left, right, total)
    if RELU:
        total = tl.maximum(total, 0.0)
    tl.store(c + rows * size + columns, total.to(tl.float16), mask=(rows < size) & (columns < size))


@triton.jit
def attend(state, query, keys, values, rows, first, end, WIDTH: tl.constexpr, IS_DIAGONAL: tl.constexpr):
    result, weight, highest = state
    features = tl.arange(0, WIDTH)
    for start in range(first, end, 64):
        columns = start + tl.arange(0, 64)
        scores = tl.dot(query, tl.load(keys + columns[None, :] * WIDTH + features[:, None])) * 0.18
        if IS_DIAGONAL:
            scores = tl.where(rows[:, None] >= columns[None, :], scores, -1e6)
        higher = tl.maximum(highest, tl.max(scores, 1))
        powers, decay = tl.exp2(scores - higher[:, None]), tl.exp2(highest - higher)
        block = tl.load(values + columns[:, None] * WIDTH + features[None, :])
        result = tl.dot(powers.to(tl.float16), block, result * decay[:, None])
        weight, highest = weight * decay + tl.sum(powers, 1), higher
    return result, weight, highest


@triton.jit
def attention(queries, keys, values, target, length, WIDTH: tl.constexpr, ROWS: tl.constexpr):
    head, first = tl.program_id(1) * length * WIDTH, tl.program_id(0) * ROWS
    rows = first + tl.arange(0, ROWS)
    offsets = head + rows[:, None] * WIDTH + tl.arange(0, WIDTH)[None, :]
    query = tl.load(queries + offsets)
    state = (
        tl.zeros((ROWS, WIDTH), tl.float32),
        tl.zeros((ROWS,), tl.float32),
        tl.full((ROWS,), -1e30, tl.float32),
    )
    state = attend(state, query, keys + head, values + head, rows, 0, first, WIDTH, False)
    state = attend(state, query, keys + head, values + head, rows, first, first + ROWS, WIDTH, True)
    tl.store(target + offsets, (state[0] / state[1][:, None]).to(tl.float16))


def seconds_per_launch(launch):
    """The median of graphs that follow each other with no pause."""
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        for _ in range(100):
            launch()
    events = [torch.cuda.Event(enable_timing=True) for _ in range(12)]
    for event in events:
        graph.replay()
        event.record()
    torch.cuda.synchronize()
    return statistics.median(a.elapsed_time(b) for a, b in itertools.pairwise(events)) / 1e5


def main():
    torch.manual_seed(0)
    x = torch.randn(4096, 4000, device="cuda")
    a, b = torch.randn(2, 4096, 4096, device="cuda").half()
    q, k, v = torch.randn(3, 32, 4096, 64, device="cuda").half()
    y, c, o = map(torch.empty_like, (x, a, q))
    cases = {
        "softmax": (y, softmax, (4096,), (x, y, 4000, 4096)),
        "matmul": (c, matmul, (32, 16), (a, b, c, 4096, 128, 256, 64, True)),
        "attention": (o, attention, (32, 32), (q, k, v, o, 4096, 64, 128)),
    }
    softmax[1,](x, y, 16, 16)  # Triton starts up
    results = {}
    for name, (result, kernel, grid, arguments) in cases.items():
        start = time.perf_counter()
        kernel.warmup(*arguments, grid=grid, num_warps=8)
        compiling = time.perf_counter() - start
        registers = kernel[grid](*arguments, num_warps=8).n_regs
        running = seconds_per_launch(lambda: kernel[grid](*arguments, num_warps=8))  # noqa: B023
        digest = hashlib.sha256(result.cpu().numpy().tobytes()).hexdigest()
        results[name] = {"compiling": compiling, "running": running, "registers": registers, "result": digest}
    print(json.dumps(results))


if __name__ == "__main__":
    main()
