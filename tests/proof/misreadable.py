"""Writes expressions and statements that only a reader who knows the types can group rightly.

They are built as trees and printed with the parentheses that C++ needs, and a few more after `>` and around names,
where they look like a call or a cast. The marks of proof.h come from the tree, so the oracle knows the true grouping.
Decisions that the compiler makes have no marks. misreadable.h declares the names.
"""

import random
from dataclasses import dataclass

NAMES = ["size", "count", "rank", "less", "data", "get"]
TEMPLATES = ["size", "count"]  # unless a variable hides them

PRIMARY, UNARY, PRODUCT, SUM, SHIFT, ORDER, EQUALITY, AND, XOR, OR, BOTH, EITHER, CHOICE, COMMA = range(14)
LEVELS = {"*": PRODUCT, "+": SUM, "-": SUM, ">>": SHIFT, "<": ORDER, ">": ORDER, "<=": ORDER, ">=": ORDER}
LEVELS |= {"==": EQUALITY, "&": AND, "^": XOR, "|": OR, "&&": BOTH, "||": EITHER, ",": COMMA}

CONSTANTS = [
    "1",
    "2",
    "lanes",
    "wide && lanes",
    "narrow || wide",
    "wide && !narrow || DEPTH",
    "wide ? 3 : 5",
    "narrow ? 1 : wide < lanes ? 2 : 4",
    "DEPTH < wide && lanes ? 2 : 1",
    "(wide > 2) ? 1 : 0",
    "(lanes >> 1)",
    "wide & DEPTH * 2",
    "twice<wide ? 1 : 2> ",
    "Tag<wide && DEPTH>::rank",
    "sizeof(Box<Box<char>>)",
]


@dataclass(frozen=True)
class Expression:
    text: str
    level: int = PRIMARY
    is_logic: bool = False  # && or ||, perhaps under ! and parentheses: its operands count, and it does not

    def within(self, level: int) -> str:
        return self.text if self.level <= level else f"({self.text})"

    def bracketed(self) -> "Expression":
        return Expression(f"({self.text})", PRIMARY, self.is_logic)


def binary(left: Expression, operator: str, right: Expression) -> Expression:
    level = LEVELS[operator]
    return Expression(f"{left.within(level)} {operator} {right.within(level - 1)}", level)


def logic(left: Expression, operator: str, right: Expression) -> Expression:
    level = LEVELS[operator]
    first, second = (
        side.within(room) if side.is_logic else f"OPERAND($, {side.within(room)})"
        for side, room in ((left, level), (right, level - 1))
    )
    return Expression(f"{first} {operator} {second}", level, is_logic=True)


def choice(condition: Expression, first: Expression, second: Expression) -> Expression:
    return Expression(
        f"CHOICE(({condition.within(EITHER)}), @) ? {first.text} : {second.within(CHOICE)}", CHOICE
    )


class Misreadable:
    """For one function. Expressions change nothing but the count of conversions, which none of them reads."""

    def __init__(self, rng: random.Random, has_overloads: bool):
        self.rng, self.has_overloads = rng, has_overloads
        self.variables = rng.sample(NAMES, rng.randint(2, 5))
        self.templates = [name for name in TEMPLATES if name not in self.variables]

    def chance(self, probability: float) -> bool:
        return self.rng.random() < probability

    def pick(self, *makers):
        return self.rng.choice(makers)()

    def declarations(self) -> list[str]:
        variables = ", ".join(f"{name} = b >> {3 * i} & 7" for i, name in enumerate(self.variables))
        return [
            "Record r = record(mix(a, b), g), *p = &r;",
            f"unsigned {variables};",
            "Box<Word> box{a & 3};",
        ]

    def digest(self) -> str:
        return " + ".join(["digest(r)", *(f"{7 + 2 * i} * {name}" for i, name in enumerate(self.variables))])

    def name(self) -> Expression:
        """A number below 8 that is called like a template."""
        if self.chance(0.45):
            return Expression(self.rng.choice(self.variables))
        return Expression(self.rng.choice(["r.", "r.", "p->", "(*p)."]) + self.rng.choice(NAMES))

    def constant(self) -> str:
        return self.rng.choice(CONSTANTS)

    def template(self, depth: int) -> Expression:
        first, second, argument = self.constant(), self.constant(), self.argument(depth - 1)
        name = self.rng.choice([*self.templates * 3, "::size", "::count"])
        forms = [
            f"{name}<{first}>({argument})",
            f"{name}<{first}>({argument})",
            f"{name}<{first}, {second}>({argument})",
            f"box.get<{first}>({argument})",
            f"box.template get<{first}>({argument})",
            f"Box<Box<Word>>{{{{Word({argument})}}}}.data.data",
            f"std::conditional_t<bool({first}) && wide, Word, unsigned char>({argument})",
            f"static_cast<std::remove_reference_t<Word &&>>({argument})",
        ]
        return Expression(self.rng.choice(forms))

    def literal(self) -> Expression:
        """A constant, which is never left to decide anything by itself."""
        if self.chance(0.75):
            number = self.rng.randint(0, 6)
            return self.rng.choice([Expression(f"{number}")] * 4 + [Expression(f"-{number}", UNARY)])
        forms = [
            f"twice<{self.constant()}>",
            f"Tag<{self.constant()}>::rank",
            "std::rank<Word[2][lanes]>::value",
            "std::is_same<Word &&, Word &>::value",
            "sizeof(r.size < 1 && r.low ? a : b)",
            "::lanes",
        ]
        return Expression(self.rng.choice(forms))

    def cast(self, depth: int) -> Expression:
        value = self.number(depth - 1)
        forms = [
            Expression(f"(Word){value.within(UNARY)}", UNARY),
            Expression(f"(Word)({value.text})", UNARY),
            Expression(f"(Word) - {value.within(PRIMARY)}", UNARY),
            Expression(f"(Word) * &{self.name().text}", UNARY),
            Expression("*(const Word *)&r.data", UNARY),
            Expression(f"Word({value.within(CHOICE)})"),
            Expression(f"Word{{bit({value.within(CHOICE)})}}"),
            Expression(f"static_cast<bool>({value.text})"),
        ]
        return self.rng.choice(forms)

    def atom(self) -> Expression:
        if self.chance(0.2):
            return Expression(self.rng.choice(["r.low", "p->high", "r.mode", "(a & 7)", "(c % 5)", "bit(b)"]))
        return self.name().bracketed() if self.chance(0.1) else self.name()

    def right_side(self, depth: int) -> Expression:
        return self.literal() if self.chance(0.4) else self.number(depth)

    def less(self, depth: int) -> Expression:
        """Looks like the start of a template's arguments."""
        return binary(self.name(), "<", self.right_side(depth - 1))

    def greater(self, depth: int) -> Expression:
        """Looks like their end."""
        left = self.pick(self.name, self.name, lambda: self.number(depth - 1), lambda: self.less(depth - 1))
        operator = self.rng.choice([">", ">", ">", ">>", ">="])
        right = self.name() if operator == ">>" else self.right_side(depth - 1)
        return binary(left, operator, right.bracketed() if self.chance(0.6) else right)

    def declarator(self, depth: int) -> Expression:
        """Looks like the declaration of a pointer, a reference or a function that returns one."""
        right = self.pick(self.name, lambda: Expression(f"bit({self.argument(depth - 1)})"), self.atom)
        return binary(self.atom(), self.rng.choice("&&*"), right)

    def arithmetic(self, depth: int) -> Expression:
        operator = self.rng.choice(["+", "-", "&", "^", "|", "==", "<=", "<", ">"])
        return binary(self.number(depth - 1), operator, self.right_side(depth - 1))

    def pair(self, depth: int) -> tuple[Expression, Expression]:
        """Two numbers, of which the second often seems to close what the first opened."""
        if self.chance(0.4):
            return self.number(depth), self.number(depth)
        closing = self.greater(depth)
        if self.chance(0.5):
            closing = choice(closing, self.right_side(depth - 1), self.right_side(depth - 1))
        return self.less(depth), closing

    def chain(self, depth: int) -> Expression:
        """Operands of && and ||."""
        operands = [self.truth(depth - 1) for _ in range(self.rng.choice([2, 2, 3]))]
        if self.chance(0.4):
            operands[:2] = self.less(depth - 1), self.greater(depth - 1)
        if len(operands) == 3 and self.chance(0.5):
            return logic(operands[0], "||", logic(operands[1], "&&", operands[2]))
        whole = operands[0]
        for operand in operands[1:]:
            whole = logic(whole, self.rng.choice(["&&", "||"]), operand)
        return whole

    def selection(self, depth: int) -> Expression:
        if self.chance(0.35):
            upper = choice(self.greater(depth - 1), self.right_side(depth - 1), self.right_side(depth - 1))
            return choice(self.less(depth - 1), self.right_side(depth - 1), upper)
        middle = self.sequence(depth) if self.chance(0.1) else self.right_side(depth - 1)
        return choice(self.decider(depth - 1), middle, self.right_side(depth - 1))

    def sequence(self, depth: int) -> Expression:
        first, second = self.pair(depth - 1)
        return binary(first, ",", second)

    def call(self, depth: int) -> Expression:
        first, second = self.pair(depth - 1)
        return Expression(f"score({first.within(CHOICE)}, {second.within(CHOICE)})")

    def number(self, depth: int) -> Expression:
        if depth <= 0:
            return self.atom()
        kinds = [self.less, self.greater, self.declarator, self.arithmetic, self.chain, self.selection]
        kinds += [self.cast, self.template, self.call, self.sequence, lambda _: self.atom()]
        return self.rng.choices(kinds, [3, 3, 2, 2, 2, 3, 1.5, 1.5, 1.5, 0.3, 3])[0](depth)

    def argument(self, depth: int) -> str:
        return self.number(depth).within(CHOICE)

    def truth(self, depth: int) -> Expression:
        """Anything that can be a condition."""
        if self.chance(0.25):
            forms = [
                *map(Expression, ["r.flag", "p->flag", "r.cell", "r.mode", "r.high", "p->low", "x"]),
                Expression(f"Flag{{Word({self.argument(depth - 1)}), g + CONVERSIONS}}"),
                Expression("r.colour < Colour::BLUE", ORDER),
                Expression("r.mode > (OFF)", ORDER),
                logic(Expression("r.cell"), "&&", Expression("*r.cell & 2", AND)),
            ]
            value = self.rng.choice(forms)
        else:
            value = self.pick(
                lambda: self.number(depth), lambda: self.declarator(depth), lambda: self.less(depth)
            )
        return Expression(f"!{value.within(UNARY)}", UNARY, value.is_logic) if self.chance(0.12) else value

    def decider(self, depth: int) -> Expression:
        """A whole condition. Overloaded operators decide nothing, so their operands have no marks."""
        if not self.has_overloads or self.chance(0.8):
            return self.truth(depth)
        vote = Expression(f"Vote{{Word({self.name().text})}}")
        other = self.pick(self.atom, lambda: self.less(1), lambda: Expression("Vote{a}"))
        overloaded = [binary(vote, operator, other) for operator in ("&&", "||", ",")]
        return self.rng.choice([vote, vote, Expression(f"!{vote.text}", UNARY), *overloaded])

    def condition(self) -> str:
        """One that can stand before a `?`."""
        return self.pick(lambda: self.decider(2), lambda: self.chain(2)).within(EITHER)

    def guarded(self, limit: str) -> str:
        """A loop's condition, which is false once `limit` is."""
        return logic(Expression(limit, ORDER), "&&", self.truth(2)).text

    def head(self) -> str:
        """All that stands between the parentheses of an `if`."""
        value, other = self.argument(2), self.greater(1)
        forms = [
            f"DECIDE(@, {self.decider(2).text})",
            f"DECIDE(@, {self.selection(2).text})",
            f"DECIDE(@, {self.sequence(2).text})",
            f"DECLARE(@, u, Word u = {value})",
            f"DECLARE(@, u, const Word *u = {choice(self.truth(1), Expression('s'), Expression('r.cell')).text})",
            f"DECLARE(@, u, Flag u{{Word({value}), g + CONVERSIONS}})",
            f"DECLARE(@, u, Word &&u = bit({value}) & 3)",
            f"AFTER(@, (Word u = {value}), {binary(Expression('u'), '<', other).text})",
        ]
        return self.rng.choice(forms)

    def effect(self) -> Expression:
        variable = self.rng.choice("abc")
        return self.pick(
            lambda: Expression(f"{variable}++"),
            lambda: Expression(f"{variable} += {self.rng.randint(1, 99)}", CHOICE),
        )

    def expression_statement(self) -> str:
        """Starts as a declaration might."""
        start = self.pick(
            lambda: self.declarator(1),
            lambda: self.declarator(2),
            lambda: binary(Expression(f"Word({self.name().text})"), "&", self.atom()),
            lambda: self.greater(2),
            lambda: self.truth(2),
            lambda: self.chain(2),
        )
        forms = [
            choice(start, self.effect(), self.effect()),
            logic(start, self.rng.choice(["&&", "||"]), self.effect()),
            binary(self.less(1), ",", choice(self.greater(1), self.effect(), self.effect())),
            Expression(f"({choice(start, Expression('r.less'), Expression('r.low')).text}) = c & 7"),
        ]
        return f"{self.rng.choices(forms, [3, 2, 1, 1])[0].text};"

    def declaration(self) -> str:
        """Looks like an expression. It has a block, so that a goto can pass it."""
        value, target = self.argument(2), self.rng.choice("abc")
        place = choice(self.truth(1), Expression("s[1]"), Expression("g[2]")).text
        first, second = (each.within(CHOICE) for each in self.pair(1))
        # A name that is a template or a member elsewhere is a type here.
        kind = self.rng.choice(["Word", *(name for name in NAMES if name not in self.variables + TEMPLATES)])
        forms = [
            f"{kind} * v = &({place}); {target} += *v;",
            f"{kind} & v = {place}; v += {target};",
            f"{kind} && v = bit({value}); {target} += v;",
            f"{kind} (v) = {value}; {target} += v;",
            f"{kind} (v), *w = &v; v = {value}; {target} += *w;",
            f"{kind} * (v)(&({place})); {target} += *v;",
            f"{kind} v = {first}, w = {second}; {target} += 2 * v + w;",
            f"long long v[lanes >> 1] = {{(int)a, 1}}, w = score({first}, {second}); {target} += v[0] + w;",
            f"Box<Box<{kind}>> v{{{{bit({value})}}}}; {target} += v.data.data;",
            f"Tag<{self.constant()}> v; {target} += v.rank + ({value});",
            f"Box<{kind}> && v = Box<{kind}>{{bit({value})}}; {target} += v.data;",
            f"decltype(a < b && c ? 1u : 2u) v = {value}; {target} += v;",
            f"const int v = narrow || DEPTH < 2 ? 0 : lanes; {target} += ::size<v ? v : 1>({value});",
        ]
        alias = (
            "" if kind == "Word" else self.rng.choice([f"using {kind} = Word; ", f"typedef Word {kind}; "])
        )
        return f"{{ {alias}{self.rng.choice(forms)} }}"

    def assignment(self) -> str:
        value = self.pick(lambda: self.selection(2), lambda: self.call(2), lambda: self.number(3))
        if self.chance(0.25):
            return f"{self.name().text} = ({value.text}) & 7;"
        return f"{self.rng.choice('abc')} {self.rng.choice(['+=', '^='])} {value.within(CHOICE)};"

    def statement(self) -> str:
        return self.pick(self.assignment, self.assignment, self.expression_statement, self.declaration)

    def result(self) -> str:
        return self.selection(2).text
