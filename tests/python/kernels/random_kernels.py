"""Writes random Triton kernels, which behave alike on a GPU and in Triton's interpreter."""

import random

HEAD = "import triton\nimport triton.language as tl\n"
DRIVER = """
import json, os, sys
import torch
import kernels

is_interpreted = os.environ.get("TRITON_INTERPRET")
if is_interpreted:
    import coverage
    from triton.runtime import interpreter

    def patch(tensor, *rest, plain=interpreter._patch_lang_tensor):
        plain(tensor, *rest)
        tensor.__index__ = lambda self: int(self.handle.data.item())  # Triton 3.6's fails from NumPy 2.4

    interpreter._patch_lang_tensor = patch
    measure = coverage.Coverage(data_file=None, branch=True, include=["*/kernels.py"])
results = []
for name, grid, n, mode in json.load(open("launches.json")):
    out = torch.zeros(16 * grid, dtype=torch.int32, device="cpu" if is_interpreted else "cuda")
    if is_interpreted:
        measure.erase()
        measure.start()
    getattr(kernels, name)[grid,](out, n, mode)
    arcs = []
    if is_interpreted:
        measure.stop()
        arcs = measure.get_data().arcs(kernels.__file__)
    results.append([out.tolist(), arcs])
json.dump(results, sys.stdout)
"""


class Writer:
    """`v` stays a tensor and is never negative, so that `%` means the same everywhere."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.lines = HEAD.splitlines()
        self.helpers = []

    def emit(self, depth, text):
        self.lines.append("    " * depth + text)

    def test(self):
        number = self.random.randrange
        tests = [f"v % {number(2, 5)} == {number(2)}", f"n > {number(4)}", f"MODE == {number(2)}"]
        if not number(5):
            return self.random.choice([" and ", " or "]).join(self.random.sample(tests, 2))
        return self.random.choice(tests + tests[:1])

    def block(self, depth, leave):
        """`leave` is the return statement, where one is allowed."""
        for _ in range(self.random.randint(1, 4 if depth == 1 else 2)):
            kinds = (
                ["add", "choose"] + ["call"] * bool(self.helpers) + ["if", "if", "for", "while"] * (depth < 4)
            )
            getattr(self, "write_" + self.random.choice(kinds))(depth, leave)

    def write_add(self, depth, _):
        self.emit(depth, f"v = (v * 3 + {self.random.randrange(9)}) % 101")

    def write_choose(self, depth, _):
        self.emit(depth, f"v = v + 1 if {self.test()} else v + 4")

    def write_call(self, depth, _):
        self.emit(depth, f"v = {self.random.choice(self.helpers)}(v, n, MODE)")

    def write_if(self, depth, leave):
        heads = [f"if {self.test()}:", f"elif {self.test()}:", "else:"]
        chosen = [head for head in heads if head is heads[0] or self.random.random() < 0.4]
        for head in chosen:
            self.emit(depth, head)
            self.block(depth + 1, leave)
            if leave and head != "else:" and self.random.random() < 0.25:
                self.emit(depth + 1, leave)

    def write_for(self, depth, _):
        bounds = [
            "range(n)",
            "range(v % 3)",
            "range(n, 1, -1)",
            "tl.range(1, n, 2)",
            "tl.static_range(MODE * 2)",
        ]
        self.emit(depth, f"for i{len(self.lines)} in {self.random.choice(bounds)}:")
        self.block(depth + 1, None)

    def write_while(self, depth, _):
        name = f"left{len(self.lines)}"
        self.emit(depth, f"{name} = v % 3")
        self.emit(depth, f"while {name} > 0:")
        self.emit(depth + 1, f"{name} -= 1")
        self.block(depth + 1, None)

    def write_kernel(self, name):
        self.helpers = []
        for helper in (f"{name}_a", f"{name}_b"):
            self.lines += ["@triton.jit", f"def {helper}(v, n, MODE: tl.constexpr):"]
            self.block(1, None)
            self.emit(1, "return v")
            self.helpers.append(helper)
        self.lines += ['@triton.jit(do_not_specialize=["n"])', f"def {name}(out, n, MODE: tl.constexpr):"]
        self.emit(1, "v = tl.program_id(0) + n")
        self.block(1, "return")
        self.emit(1, "tl.store(out + tl.program_id(0) * 16 + tl.arange(0, 16), v)")


def write(seed, count):
    """The file's text, and the launches to make."""
    writer, launches = Writer(seed), []
    for name in (f"kernel{number}" for number in range(count)):
        writer.write_kernel(name)
        launches += [(name, writer.random.randint(1, 3), n, n % 2) for n in range(4)]
    return "\n".join(writer.lines) + "\n", launches
