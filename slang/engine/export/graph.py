"""This module defines the few row-by-row operations that an exported model is made of."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from slang.core.errors import SlangError

CONDITIONS = frozenset({">", ">=", "=", "and", "or", "missing", "no text"})


@dataclass(frozen=True, eq=False, slots=True)
class Value:
    """A value is a double for each row, which may be missing, or a condition, which then does not hold.

    constant         `detail` is the number
    column           `detail` is the column's name and one of "number", "logical", "date" and "clock"
    level            `detail` is a Text and the number for each text; others are missing
    length           the number of characters of the Text in `detail`
    choose           the value after the first condition that holds, or else the last input
    recode           `detail` is the new number for each old one, and that for all others
    trees            the sum of the trees in `detail`, whose splits name inputs by position
    Others are arithmetic, or among CONDITIONS. None is given an input on which a database would stop.
    """

    op: str
    inputs: tuple[Value, ...] = ()
    detail: Any = None

    def __add__(self, other: Value | float) -> Value:
        return self if other == 0 else make("+", self, other)

    def __sub__(self, other: Value | float) -> Value:
        return self if other == 0 else make("-", self, other)

    def __rsub__(self, other: float) -> Value:
        return make("-", other, self)

    def __neg__(self) -> Value:
        return self * -1

    def __mul__(self, other: Value | float) -> Value:
        return self if other == 1 else make("*", self, other)

    def __truediv__(self, other: Value | float) -> Value:
        if other == 1:
            return self
        if not isinstance(other, Value) and other:
            return make("/", self, other)
        other = lifted(other)
        by_zero = choose(self > 0, math.inf, self < 0, -math.inf, math.nan)
        return choose(other.equals(0), by_zero, make("/", self, choose(other.equals(0), math.nan, other)))

    def __gt__(self, other: Value | float) -> Value:
        return make(">", self, other)

    def __ge__(self, other: Value | float) -> Value:
        return make(">=", self, other)

    def __lt__(self, other: Value | float) -> Value:
        return make(">", other, self)

    def __le__(self, other: Value | float) -> Value:
        return make(">=", other, self)

    def __and__(self, other: Value) -> Value:
        return make("and", self, other)

    def __or__(self, other: Value) -> Value:
        return make("or", self, other)

    def __abs__(self) -> Value:
        return make("abs", self)

    def equals(self, other: Value | float) -> Value:
        return make("=", self, other)

    @property
    def missing(self) -> Value:
        return make("missing", self)


@dataclass(frozen=True, eq=False, slots=True)
class Text:
    """This is text for each row. `op` is "column", "literal" or a function of text that SQL has."""

    op: str
    inputs: tuple[Text | str | int, ...]


@dataclass(frozen=True, eq=False, slots=True)
class Split:
    """A split sends a row to `yes` if its variable is above `test` or among those levels."""

    variable: int
    test: float | tuple[int, ...]
    no: Split | float
    yes: Split | float
    missing_is_yes: bool
    size: int


Tree = Split | float


def split(variable: int, test: float | tuple[int, ...], no: Tree, yes: Tree, missing: bool = False) -> Tree:
    """Return a split, or just the leaf if both sides are the same leaf."""
    return no if no == yes else Split(variable, test, no, yes, missing, 1 + size(no) + size(yes))


def size(tree: Tree) -> int:
    return tree.size if isinstance(tree, Split) else 0


def refusal(what: str, other_way: str = "") -> SlangError:
    hint = f"Save the model as `.slm`, which `slang serve` can serve. {other_way}"
    return SlangError(f"{what} cannot be exported.", hint.rstrip())


def lifted(value: Value | float) -> Value:
    return value if isinstance(value, Value) else Value("constant", detail=float(value))


def make(op: str, *inputs: Value | float) -> Value:
    return Value(op, tuple(map(lifted, inputs)))


def choose(*cases: Value | float) -> Value:
    return make("choose", *cases) if len(cases) > 1 else lifted(cases[0])


def recode(value: Value, new: Mapping[float, float] | Iterable[float], other: float = math.nan) -> Value:
    """Return the entry of `new` for each value. A sequence has one for each position."""
    pairs = new.items() if isinstance(new, Mapping) else enumerate(new)
    kept = {
        float(old): float(each) for old, each in pairs if each != other and (each == each or other == other)
    }
    return Value("recode", (value,), (kept, float(other))) if kept else lifted(other)


def total(values: Iterable[Value]) -> Value:
    parts = tuple(values) or (lifted(0),)
    return Value("+", parts) if len(parts) > 1 else parts[0]


def filled(value: Value, stand_in: Value | float) -> Value:
    return choose(value.missing, stand_in, value)


def finite(value: Value) -> Value:
    return choose(abs(value) < math.inf, value, math.nan)


def clipped(value: Value, low: float = -math.inf, high: float = math.inf) -> Value:
    return choose(value < low, low, value > high, high, value)


def floor(value: Value) -> Value:
    return make("floor", value)


def exp(value: Value) -> Value:
    return choose(value < -700, 0, value > 709, math.inf, make("exp", clipped(value, -700, 709)))


def log(value: Value) -> Value:
    return choose(value.equals(0), -math.inf, make("ln", choose(value > 0, value, math.nan)))


def power(base: Value, exponent: Value | float) -> Value:
    exponent = lifted(exponent)
    is_whole, is_pole = floor(exponent).equals(exponent), base.equals(0) & (exponent < 0)
    allowed = choose(is_pole, math.nan, (base >= 0) | is_whole, base, math.nan)
    return choose(is_pole, math.inf, exponent.equals(0), 1, make("power", allowed, exponent))


def logistic(value: Value) -> Value:
    return make("/", 1, exp(-value) + 1)


def first_largest(values: Sequence[Value], answers: Sequence[Value | float]) -> Value:
    """Return the answer at the position of the largest value, or of the first of several."""
    most = largest(values)
    return choose(*(part for value, own in zip(values, answers) for part in (value >= most, own)), math.nan)


def largest(values: Sequence[Value]) -> Value:
    if len(values) == 1:
        return values[0]
    first, second = largest(values[: len(values) // 2]), largest(values[len(values) // 2 :])
    return choose(first >= second, first, first < second, second, math.nan)


def shares(values: Sequence[Value]) -> list[Value]:
    whole = total(values)
    return [make("/", each, whole) for each in values]


def softmax(scores: Sequence[Value]) -> list[Value]:
    most = largest(scores)
    return shares([exp(each - most) for each in scores])


def in_order(outputs: Iterable[Value]) -> list[Value]:
    """Return every value that the outputs need, each after its inputs."""
    done: dict[Value, None] = {}
    waiting = [(each, False) for each in outputs]
    while waiting:
        value, is_ready = waiting.pop()
        if is_ready:
            done[value] = None
        elif value not in done:
            waiting += [(value, True), *((each, False) for each in value.inputs)]
    return list(done)
