"""Random programs of && and ||, and what masking MC/DC is for them, by its definition.

Each piece of a program has its `text` and a function `run` of its input. A text is a list of strings, in which a
Decision stands just before its first token.
"""

import random
from collections.abc import Callable
from dataclasses import dataclass, field

MOST_OPERANDS = 12


class ThrownError(Exception):
    pass


@dataclass
class Piece:
    text: list
    run: Callable


def three_valued(tree, values):
    """A tree is an operand's number, ("!", tree), or an operator and its trees. None is "either"."""
    if isinstance(tree, int):
        return values.get(tree)
    sign, *parts = tree
    results = [three_valued(part, values) for part in parts]
    if sign == "!":
        return None if results[0] is None else not results[0]
    decisive = sign == "||"
    return decisive if decisive in results else None if None in results else not decisive


@dataclass(eq=False)
class Decision:
    tree: tuple
    operands: list
    shown: set = field(default_factory=set)
    place: tuple = ()  # its line, and its number there

    def evaluate(self, tree, x, values):
        if isinstance(tree, int):
            values[tree] = bool(self.operands[tree].run(x))
            return values[tree]
        sign, *parts = tree
        results = (self.evaluate(part, x, values) for part in parts)
        return not next(results) if sign == "!" else all(results) if sign == "&&" else any(results)

    def run(self, x):
        """A value decided the outcome if, with the other alone changed, the outcome might have been another."""
        values = {}
        outcome = self.evaluate(self.tree, x, values)
        for operand, value in values.items():
            if three_valued(self.tree, values | {operand: not value}) != outcome:
                self.shown.add((operand, value))
        return outcome


def mix(x, key):
    return (x * 2654435761 + key) % 2**32 >> 3


PRELUDE = """\
#include <stdio.h>
#ifdef __CUDACC__
#define BOTH __host__ __device__
#else
#define BOTH
#endif
#ifdef __cplusplus
#define CONSTEXPR constexpr
#else
#define CONSTEXPR
#endif
#define mix(x, key) ((x * 2654435761u + key) >> 3)
BOTH static CONSTEXPR int same(int value) { return value; }
BOTH static int noted(unsigned *r, unsigned bits) { return *r = *r * 31 + bits, bits != 0; }
#if defined __cplusplus && !defined __CUDACC__
static bool checked(unsigned bits, unsigned trouble) { return trouble ? bits : throw 1; }
#endif
"""


class Program:
    """`language` is "c", "c++" or "cuda"."""

    def __init__(self, seed, language):
        self.random, self.language, self.name = random.Random(seed), language, f"p{seed}"
        self.helpers, self.helper_count, self.may_throw, self.is_pure = [], 0, False, False
        self.inputs = [self.random.getrandbits(32) for _ in range(self.random.choice([1, 2, 5, 12, 40]))]
        statements = [self.statement() for _ in range(self.random.randint(1, 3))]
        self.text = [
            *self.helpers,
            f"BOTH static unsigned {self.name}(unsigned x) {{\n  unsigned r = 1, y = x;\n  float f = 1;\n",
            *(part for statement in statements for part in ["  ", *statement.text, "\n"]),
            "  return r * 31 + y + (unsigned)(f * 4096);\n}\n",
        ]
        for x in self.inputs:
            for statement in statements:
                statement.run(x)

    def mask(self):
        return sum(1 << bit for bit in self.random.sample(range(24), self.random.choice([1, 1, 2, 3])))

    def simple_operand(self, name):
        mask, other, limit = self.mask(), self.mask(), self.random.randrange(1, 16)
        forms = [
            (f"{name} & {mask}", lambda x: x & mask),
            (f"({name} & {mask})", lambda x: x & mask),
            (f"!({name} & {mask})", lambda x: not x & mask),
            (f"({name} & {mask}) != 0", lambda x: x & mask),
            (f"mix({name}, {mask}) % 16 < {limit}", lambda x: mix(x, mask) % 16 < limit),
            (f"mix({name}, {mask}) % 16 >= {limit}", lambda x: mix(x, mask) % 16 >= limit),
            (f"(float)({name} & {mask}) > 0.5f", lambda x: x & mask),
        ]
        if not self.is_pure:
            forms.append((f"noted(&r, {name} & {mask})", lambda x: x & mask))

        def checked(x):
            if not x & other:
                raise ThrownError
            return x & mask

        if self.may_throw:
            forms += [(f"checked({name} & {mask}, {name} & {other})", checked)] * 2
        text, run = self.random.choice(forms)
        return Piece([text], run)

    def operand(self, name, depth):
        if depth > 1 or self.random.random() > 0.08:
            return self.simple_operand(name)
        inner = self.decision(name, depth + 1)
        form = self.random.choice(["call", "choice", "compared"] + ["lambda"] * (self.language != "c"))
        if form == "choice":
            yes, no = self.simple_operand(name), self.simple_operand(name)
            text = ["(", *inner.text, " ? !!(", *yes.text, ") : !!(", *no.text, "))"]
            return Piece(text, lambda x: (yes if inner.run(x) else no).run(x))
        before, after = {
            "call": ("same(", ")"),
            "compared": ("(", ") != 0"),
            "lambda": ("same(", ")") if self.is_pure else ("[&] { return ", "; }()"),
        }[form]
        return Piece([before, *inner.text, after], inner.run)

    def decision(self, name="x", depth=0, operand=None):
        count = self.random.randint(2, 4 if depth else MOST_OPERANDS)
        operands = [operand() if operand else self.operand(name, depth) for _ in range(count)]
        tree = random_tree(self.random, 0, count)
        decision = Decision(tree, operands)
        text = [decision, *spell(self.random, tree, operands, self.random.choice([0, 0, 0, 0.3]))]
        if self.random.random() < 0.15:
            return Piece(["!(", *text, ")"], lambda x: not decision.run(x))
        return Piece(text, decision.run)

    def helper(self, recurses):
        self.helper_count += 1
        name, self.is_pure, level = f"{self.name}_{self.helper_count}", True, [0]

        def call(x, depth):
            if not depth:
                return x & 1
            outer, level[0] = level[0], depth
            result = decision.run(x)
            level[0] = outer
            return result

        def operand():
            key = self.mask()
            if self.random.random() < 0.7:
                return self.simple_operand("x")
            return Piece([f"{name}(mix(x, {key}), depth - 1)"], lambda x: call(mix(x, key), level[0] - 1))

        decision = self.decision(operand=operand if recurses else None)
        self.is_pure = False
        head = f"BOTH static {'' if recurses else 'CONSTEXPR '}int {name}(unsigned x, int depth) {{\n"
        self.helpers += [head, "  if (!depth) return x & 1;\n  return ", *decision.text, ";\n}\n"]
        if not recurses and self.language != "c":  # what the compiler evaluates does not count
            self.helpers.append(f'static_assert({name}({self.mask()}, 1) < 2, "");\n')
        return Piece([f"r = r * 3 + (unsigned){name}(x, 2);"], lambda x: call(x, 2))

    def loop(self):
        decision = self.decision("y")
        step = "y = mix(y, 1); f = f * 0.5f + 0.37f;"
        stop = f"{{ {step} if (y % 4 == 0) break; }}"
        kind = self.random.choice(["while", "do", "for"])

        def run(x):
            for _ in range(3 if kind == "for" else 0):
                decision.run(x)
                x = mix(x, 1)
            starts = kind == "do" or (kind == "while" and decision.run(x))
            while starts and (x := mix(x, 1)) % 4 and decision.run(x):
                pass

        before, after = {
            "while": ("y = x; while (", f") {stop}"),
            "do": (f"y = x; do {stop} while (", ");"),
            "for": ("y = x; for (int i = 0; i < 3; i++) { if (", f") r += y; {step} }}"),
        }[kind]
        return Piece([before, *decision.text, after], run)

    def attempt(self):
        self.may_throw = True
        decision, self.may_throw = self.decision("y"), False

        def run(x):
            for i in range(3):
                try:
                    decision.run(mix(x, i))
                except ThrownError:
                    continue

        before = "for (unsigned i = 0; i < 3; i++) try { y = mix(x, i); if ("
        return Piece([before, *decision.text, ") r += 7; } catch (int) { r *= 5; }"], run)

    def statement(self):
        kind = self.random.choice(["plain"] * 5 + ["loop", "loop", "helper", "recursion", "attempt"])
        if kind == "loop":
            return self.loop()
        if kind in ("helper", "recursion"):
            return self.helper(kind == "recursion")
        if kind == "attempt" and self.language == "c++":
            return self.attempt()
        forms = [
            ("if (", ") r = r * 3 + 1; else f = f * 1.1f + 0.3f;"),
            ("if (", ") f = f * f + 0.1f;"),
            ("{ const int holds = ", "; r = r * 2 + (unsigned)holds; }"),
            ("f = ", " ? f * 0.7f + 0.2f : f + 1;"),
            ("switch (same(", ")) { case 0: r++; break; default: r *= 3; }"),
        ]
        if self.language != "c":
            forms.append(("{ auto test = [&](unsigned x) { return ", "; }; y = test(x); r += y; }"))
        before, after = self.random.choice(forms)
        decision = self.decision()
        return Piece([before, *decision.text, after], decision.run)


def random_tree(chance, begin, end):
    if end - begin == 1:
        return begin
    cuts = sorted(chance.sample(range(begin + 1, end), chance.randint(1, min(3, end - begin - 1))))
    parts = [random_tree(chance, a, b) for a, b in zip([begin, *cuts], [*cuts, end], strict=True)]
    parts = [("!", part) if not isinstance(part, int) and chance.random() < 0.2 else part for part in parts]
    return (chance.choice(["&&", "||"]), *parts)


def spell(chance, tree, operands, line_breaks=0):
    if isinstance(tree, int):
        return operands[tree].text
    sign, *parts = tree
    if sign == "!":
        return ["!(", *spell(chance, parts[0], operands, line_breaks), ")"]
    text = []
    for part in parts:
        if text:
            text.append(f" {sign}\n      " if chance.random() < line_breaks else f" {sign} ")
        is_bare = (
            isinstance(part, int) or part[0] == "!" or (part[0] in ("&&", sign) and chance.random() < 0.5)
        )
        depth = 0 if is_bare else chance.choice([1, 1, 1, 2])
        text += ["(" * depth, *spell(chance, part, operands, line_breaks), ")" * depth]
    return text


def lay_out(text):
    """Gives the source and its decisions, which then know their places."""
    line, number, decisions = 1, 0, []
    for part in text:
        if isinstance(part, Decision):
            part.place = line, number
            number += 1
            decisions.append(part)
        elif "\n" in part:
            line, number = line + part.count("\n"), 0
    return "".join(part for part in text if isinstance(part, str)), decisions


# Each thread has an input of its own.
LAUNCH = """
template <unsigned (*Program)(unsigned)> __global__ void kernel(unsigned *x) { x[threadIdx.x] = Program(x[threadIdx.x]); }
static void launch(void (*kernel)(unsigned *), unsigned *values, int count) {
  static unsigned *copy;
  if (!copy) cudaMalloc(&copy, 64 * sizeof *copy);
  cudaMemcpy(copy, values, count * sizeof *copy, cudaMemcpyHostToDevice);
  kernel<<<1, count>>>(copy);
  if (cudaMemcpy(values, copy, count * sizeof *copy, cudaMemcpyDeviceToHost)) printf("failed\\n");
}
"""


def write_programs(seeds, language, prelude=""):
    """The program prints its results. With an argument, one in CUDA runs on the device instead of the host."""
    programs = [Program(seed, language) for seed in seeds]
    text = [PRELUDE, prelude, *(part for program in programs for part in program.text)]
    text.append(LAUNCH * (language == "cuda"))
    for program in programs:
        name, count = program.name, len(program.inputs)
        text.append(f"static void run_{name}(int on_device) {{\n")
        text.append(f"  unsigned x[] = {{{', '.join(f'{x}u' for x in program.inputs)}}};\n")
        text.append(f"  if (on_device) launch(kernel<{name}>, x, {count});\n" * (language == "cuda"))
        text.append(
            f'  for (int i = 0; i < {count}; i++) printf("%u\\n", on_device ? x[i] : {name}(x[i]));\n}}\n'
        )
    text.append("int main(int count, char **words) {\n  (void)words;\n")
    text += [f"  run_{program.name}(count > 1);\n" for program in programs]
    return lay_out([*text, "}\n"])
