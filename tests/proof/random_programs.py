"""Writes random __host__ __device__ programs, whose results depend on their inputs alone.

    python3 tests/proof/random_programs.py SEED [COUNT [overloads]] > programs.cu

Each statement has a line of its own. Macros from proof.h mark the decisions and number them within their line.
They vanish in every build but the oracle's. With -DHOST_ONLY the device has nothing to compile.
"""

import random
import re
import sys
from dataclasses import dataclass, field, replace
from itertools import count

from misreadable import Misreadable

VARIABLES = "abc"
MAX_DEPTH = 4
MISREADABLE = "`"  # marks such text until it is part of a line
LINKAGES = ["static", "inline", "static __forceinline__", "static __noinline__", "__noinline__"]


@dataclass
class Line:
    text: str
    counts: bool = True
    labels: list[int | None] = field(default_factory=list)  # of a switch; None is its default
    is_jumped_into: bool = False  # the head of a loop that has a label inside
    is_misreadable: bool = False  # so its decisions may be unmeasured
    seed: int | None = None  # of its program


@dataclass(frozen=True)
class Place:
    """What a statement may do, given those around it."""

    depth: int = 0
    loops: int = 0
    can_break: bool = False
    can_be_entered: bool = True  # by goto, which must not cross a loop's own variable
    counters: tuple[str, ...] = ()


class Function:
    """Loops are counted and a backward goto burns fuel, so every function ends."""

    def __init__(self, rng: random.Random, name: str, callees: list[str], misreadable: Misreadable | None):
        self.rng, self.name, self.callees = rng, name, callees
        self.misreadable = misreadable
        self.budget = rng.choice([2, 4, 7, 12])
        self.lines: list[Line] = []
        self.counter_count = 0
        self.label_count = 0
        self.placed_labels: list[str] = []
        self.awaited_labels: list[str] = []

    def chance(self, probability: float) -> bool:
        return self.rng.random() < probability

    def misleads(self, probability: float) -> bool:
        return self.misreadable is not None and self.chance(probability)

    def emit(self, place: Place, text: str, counts: bool = True) -> Line:
        indented = "  " * (place.depth + 1) + text.replace(MISREADABLE, "")
        self.lines.append(Line(indented, counts, is_misreadable=MISREADABLE in text))
        return self.lines[-1]

    def atom(self, place: Place) -> str:
        return self.rng.choice([*VARIABLES, *VARIABLES, *place.counters, self.cell()])

    def cell(self) -> str:
        index = self.rng.choice(["0", "1", "2", "3", f"{self.rng.choice(VARIABLES)} & 3"])
        return f"{self.rng.choice('sg')}[{index}]"

    def value(self, place: Place, depth: int = 2) -> str:
        """An unsigned expression with no side effect."""
        if not depth or self.chance(0.3):
            return self.atom(place)
        left, right = self.value(place, depth - 1), self.value(place, depth - 1)
        number = self.rng.randint(1, 13)
        if self.chance(0.15):
            return f"({self.choice(place, left, self.rng.choice([right, f'{number}u']), pure=True)})"
        operator = self.rng.choice("+-^*|&")
        return self.rng.choice(
            [f"({left} {operator} {right})", f"({left} >> {number})", f"({left} * {2 * number + 1} + 1)"]
        )

    def call(self, place: Place) -> str:
        """Literal arguments let the optimiser fold the decisions of an inlined copy."""
        first, second = (
            f"{self.rng.randint(0, 9)}" if self.chance(0.25) else self.value(place, 1) for _ in range(2)
        )
        callee = self.rng.choice(self.callees)
        if self.chance(0.04):
            callee = f"(CHOICE((c & 4), @) ? {callee} : {self.rng.choice(self.callees)})"
        return f"{callee}({first}, {second}, x, {self.rng.choice(['s, g', 's, g', 'g, s'])})"

    def test(self, place: Place, pure: bool) -> str:
        one, other, modulus = self.atom(place), self.atom(place), self.rng.randint(2, 7)
        if not pure and self.callees and place.loops < 2 and self.chance(0.12):
            return f"{self.call(place)} % {modulus}"
        if not pure and self.chance(0.08):
            variable = self.rng.choice(VARIABLES)
            return self.rng.choice([f"{variable}++ % {modulus}", f"({variable} += {other}) & 4"])
        return self.rng.choice(
            [
                f"{one} % {modulus} == {self.rng.randrange(modulus)}",
                f"{one} % {modulus}",
                f"{one} & {1 << modulus}",
                f"!({one} & {modulus})",
                f"({one} & 7) < {modulus}",
                f"{one} {self.rng.choice(['<', '>', '<=', '>=', '!='])} {other} + 1",
                f"x {self.rng.choice('<>')} {modulus}.5f",
            ]
        )

    def operands(self, place: Place, pure: bool, depth: int = 1) -> str:
        text = ""
        for index in range(self.rng.choice([2, 2, 3])):
            text += self.rng.choice([" && ", " || "]) if index else ""
            if depth and self.chance(0.15):
                text += f"{self.rng.choice(['', '!'])}({self.operands(place, pure, depth - 1)})"
            else:
                text += f"OPERAND($, {self.test(place, pure)})"
        return text

    def condition(self, place: Place, pure: bool = False) -> str:
        if not pure and self.misleads(0.25):
            return MISREADABLE + self.misreadable.condition()
        return self.operands(place, pure) if self.chance(0.3) else self.test(place, pure)

    def choice(self, place: Place, first: str, second: str, pure: bool = False) -> str:
        return f"CHOICE(({self.condition(place, pure)}), @) ? {first} : {second}"

    def assignment(self, place: Place) -> None:
        if self.misleads(0.45):
            self.emit(place, MISREADABLE + self.misreadable.statement())
            return
        variable, value = self.rng.choice(VARIABLES), self.value(place)
        if self.callees and place.loops < 2 and self.chance(0.25):
            call = self.call(place)
            self.emit(place, f"{variable} = {self.choice(place, call, value) if self.chance(0.3) else call};")
            return
        forms = [
            f"{variable} {self.rng.choice(['=', '+=', '^='])} {value};",
            f"{variable} += {self.rng.randint(1, 99)};",
            f"{variable} = {self.choice(place, value, self.value(place, 1))};",
            f"{variable} += {self.operands(place, pure=True)};",
            f"{self.cell()} {self.rng.choice(['=', '+=', '|='])} {value};",
            f"{self.rng.choice(['s[0]', 'g[0]'])} |= {1 << self.rng.randrange(32)}u;",
            f"x = x * 0.{self.rng.randint(1, 7)}f + ({value} & 15) * 0.3f;",
            f"x = {self.choice(place, 'x / 3', '7.7f - x * 0.9f')};",
        ]
        self.emit(place, self.rng.choice(forms))

    def new_label(self) -> str:
        self.label_count += 1
        return f"label{self.label_count}"

    def jump(self, place: Place) -> None:
        kind = self.rng.choice(
            ["return", "goto", *["break"] * 2 * place.can_break, *["continue"] * place.loops]
        )
        if kind == "return" and self.misleads(0.3):
            self.emit(place, f"return {MISREADABLE}{self.misreadable.result()};")
        elif kind == "return":
            self.emit(place, f"return {self.value(place)} + BITS(x);")
        elif kind == "goto":
            if not self.awaited_labels or self.chance(0.5):
                self.awaited_labels.append(self.new_label())
            self.emit(place, f"goto {self.rng.choice(self.awaited_labels)};")
        else:
            self.emit(place, f"{kind};")

    def label(self, place: Place, name: str) -> None:
        self.emit(place, f"{name}:")
        self.placed_labels.append(name)

    def block(self, place: Place, jump_chance: float) -> None:
        for _ in range(self.rng.choice([1, 1, 2, 3])):
            self.statement(place)
        if self.chance(jump_chance):
            self.jump(place)

    def arm(self, place: Place, head: str, counts: bool = True) -> None:
        inner = replace(place, depth=place.depth + 1)
        if self.chance(0.35):
            self.emit(place, head, counts)
            (self.jump if self.chance(0.4) else self.assignment)(inner)
        else:
            self.emit(place, f"{head} {{", counts)
            self.block(inner, 0.2)
            self.emit(place, "}", counts=False)

    def branch(self, place: Place) -> None:
        if self.misleads(0.2):
            place = replace(place, can_be_entered=False)  # the head may declare a variable
            self.arm(place, f"if ({MISREADABLE}{self.misreadable.head()})")
        else:
            self.arm(place, f"if (DECIDE(@, {self.condition(place)}))")
        while self.chance(0.2):
            self.arm(place, f"else if (DECIDE(@, {self.condition(place)}))")
        if self.chance(0.4):
            self.arm(place, "else", counts=False)

    def loop(self, place: Place) -> None:
        self.counter_count += 1
        i = f"i{self.counter_count}"
        bound = self.rng.choice([f"{self.rng.randint(1, 4)}", f"({self.atom(place)} & 3)"])
        inner = Place(place.depth + 1, place.loops + 1, True, place.can_be_entered, (*place.counters, i))
        goes_on = f"{i}++ < {bound}"
        if self.chance(0.25):
            goes_on = f"OPERAND($, {goes_on}) && OPERAND($, {self.test(inner, pure=False)})"
        elif self.misleads(0.25):
            goes_on = MISREADABLE + self.misreadable.guarded(goes_on)
        kind = self.rng.choice(["for", "for", "while", "do", "endless"])
        if kind == "for":
            if self.chance(0.4):
                self.emit(place, f"#pragma unroll {self.rng.choice(['', '1', '2'])}", counts=False)
            declares = self.chance(0.6)
            inner = replace(inner, can_be_entered=inner.can_be_entered and not declares)
            self.emit(place, f"for ({'unsigned ' * declares}{i} = 0; DECIDE(@, {i} < {bound}); {i}++) {{")
        else:
            self.emit(place, f"{i} = 0;")
            endless = ["for (;;) {", "while (true) {", "for (; !0;) {"][len(self.lines) % 3]
            heads = {"while": f"while (DECIDE(@, {goes_on})) {{", "do": "do {", "endless": endless}
            self.emit(place, heads[kind])
        head, labels_before = self.lines[-1], len(self.placed_labels)
        if kind == "endless":
            self.emit(inner, f"if (DECIDE(@, {i}++ >= {bound}))")
            self.emit(inner, "  break;")
        self.block(inner, 0.05)
        head.is_jumped_into = len(self.placed_labels) > labels_before
        self.emit(place, f"}} while (DECIDE(@, {goes_on}));" if kind == "do" else "}", counts=False)

    def switch(self, place: Place) -> None:
        modulus = self.rng.choice([3, 5, 8, 12])
        head = self.emit(place, f"switch (SELECT({self.atom(place)} % {modulus})) {{")
        head.labels += self.rng.sample(range(modulus), self.rng.randint(1, min(modulus, 8)))
        if self.chance(0.6):
            head.labels.insert(self.rng.randint(0, len(head.labels)), None)
        inner = replace(place, depth=place.depth + 1, can_break=True)
        is_table = self.chance(0.25)
        for label in head.labels:
            self.emit(place, "default:" if label is None else f"case {label}:")
            if is_table:
                self.emit(inner, f"c = {self.rng.randrange(99)};")
            elif label != head.labels[-1] and self.chance(0.2):
                continue
            else:
                self.statement(inner)
            if is_table or self.chance(0.6):
                self.emit(inner, "break;")
            elif self.chance(0.3):
                self.jump(inner)
        self.emit(place, "}", counts=False)

    def rare_statement(self, place: Place) -> None:
        if self.placed_labels and self.chance(0.8):
            self.emit(
                place, f"if (DECIDE(@, OPERAND($, {self.test(place, False)}) && OPERAND($, fuel-- > 0)))"
            )
            self.emit(place, f"  goto {self.rng.choice(self.placed_labels)};")
        elif self.chance(0.3):
            self.emit(place, "if (DECIDE(@, g[ALWAYS_ZERO] & a))")
            self.emit(place, "  STOP();")
        else:
            self.assignment(place)

    def statement(self, place: Place) -> None:
        if place.can_be_entered and self.awaited_labels and self.chance(0.25):
            self.label(place, self.awaited_labels.pop(self.rng.randrange(len(self.awaited_labels))))
        elif place.can_be_entered and self.chance(0.02):
            self.label(place, self.new_label())
        self.budget -= 1
        kinds = [self.assignment, self.rare_statement, self.branch, self.loop, self.switch]
        nests = self.budget > 0 and place.depth < MAX_DEPTH
        self.rng.choices(kinds, [5, 1, 5 * nests, 2.5 * nests, 1 * nests])[0](place)

    def write(self, linkage: str) -> list[Line]:
        top = Place()
        if self.misreadable:
            for declaration in self.misreadable.declarations():
                self.emit(top, declaration)
            self.emit(top, MISREADABLE + self.misreadable.statement())
        while self.budget > 0:
            self.statement(top)
        if "noinline" in linkage and self.chance(0.15):
            self.emit(top, "if (DECIDE(@, depth_left(g)))")
            self.emit(top, f"  c += {self.name}(b, c, x, s, g);")
        for name in self.awaited_labels:
            self.label(top, name)
            self.assignment(top)
        if self.misreadable:
            self.emit(top, f"c += {self.misreadable.digest()};")
        self.emit(top, "return a + 3 * b + 5 * c + BITS(x);")
        counters = "".join(f", i{number + 1} = 0" for number in range(self.counter_count))
        parameters = "unsigned a, unsigned b, float x, unsigned *s, unsigned *g"
        return [
            Line(f"{linkage} __host__ __device__ unsigned {self.name}({parameters}) {{"),
            Line(f"  unsigned c = a ^ (b >> 3){counters};"),
            Line("  int fuel = 2;"),
            *self.lines,
            Line("}", counts=False),
        ]


def number_marks(line: Line) -> Line:
    numbers = {"@": count(), "$": count()}
    return replace(line, text=re.sub("[@$]", lambda mark: str(next(numbers[mark[0]])), line.text))


def write_program(seed: int, has_overloads: bool) -> list[Line]:
    rng = random.Random(seed)
    lines: list[Line] = []
    callees: list[str] = []
    for index in range(rng.choice([0, 1, 1, 2])):
        name = f"helper_{seed}_{index}"
        misreadable = Misreadable(rng, has_overloads) if rng.random() < 0.3 else None
        lines += Function(rng, name, callees[-1:], misreadable).write(rng.choice(LINKAGES))
        callees.append(name)
    return lines + Function(rng, f"program_{seed}", callees, Misreadable(rng, has_overloads)).write("static")


def write_file(seeds: range, has_overloads: bool = False) -> list[Line]:
    """One overloaded && changes how a whole unit must be probed, so only some files have any."""
    start = [
        "#if !defined HOST_ONLY || !defined __CUDA_ARCH__",
        '#include "proof.h"',
        '#include "misreadable.h"',
    ]
    lines = [Line(text, counts=False) for text in ["#define OVERLOADS"] * has_overloads + start]
    for seed in seeds:
        lines += (replace(number_marks(line), seed=seed) for line in write_program(seed, has_overloads))
    programs = " ".join(f"RUN(program_{seed}, {seed})" for seed in seeds)
    return [*lines, Line(f"MAIN({programs}) // LCOV_EXCL_LINE", counts=False), Line("#endif", counts=False)]


def text_of(lines: list[Line]) -> str:
    return "".join(f"{line.text}\n" for line in lines)


if __name__ == "__main__":
    start = int(sys.argv[1])
    print(
        text_of(write_file(range(start, start + int([*sys.argv, "1"][2])), "overloads" in sys.argv)), end=""
    )
