"""This module stands in for columns while a model is translated, as numbers or as factors."""

from __future__ import annotations

import math
import unicodedata
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from slang.data.cells import Reading
from slang.data.levels import ANSWERS
from slang.data.table import Column
from slang.engine.export.graph import Text, Value, choose, lifted, recode, refusal

Letters = frozenset[str] | None


@dataclass(frozen=True)
class Number:
    """This is a column of numbers, logicals or dates. For dates, `clock` has the wall-clock days."""

    value: Value
    kind: str = "number"
    clock: Value | None = None

    @property
    def missing(self) -> Value:
        return self.value.missing


@dataclass(frozen=True)
class Factor:
    """This is a column of text. It may hold any text, so all that it can tell is the position in some levels.

    `ranked` has the levels of an ordered factor. `text(letters)` gives the text itself, where SQL can.
    If only some `letters` matter to the caller, it need be right only in those.
    """

    codes_in: Callable[[Sequence[str]], Value]
    missing: Value
    ranked: tuple[str, ...] = ()
    text: Callable[[Letters], Text] | None = None
    kind = "factor"


Operand = Number | Factor | Column


def read(name: str, like: Column) -> Number | Factor:
    """Return a column of the table that the exported model will be given, with training's missing marks."""
    marks = like.notation.na
    if like.kind != "factor":
        value = Value("column", detail=(name, like.kind))
        if like.kind == "number":
            for mark in Reading(name, na=marks, dec=like.notation.dec).missing_numbers(name):
                value = choose(value.equals(mark), math.nan, value)
        return Number(
            value, like.kind, Value("column", detail=(name, "clock")) if like.kind == "date" else None
        )

    text = Text("column", (name, *marks))
    made = spelled(lambda _: text, Value("no text", detail=text))
    return replace(made, ranked=like.levels if like.ordered else ())


def spelled(text: Callable[[Letters], Text], missing: Value) -> Factor:
    """Return the factor whose levels are found by their spelling."""

    def codes_in(levels: Sequence[str]) -> Value:
        codes = {level: float(at) for at, level in enumerate(levels)}
        if not codes:
            return lifted(math.nan)
        own = text(frozenset("".join(levels)))
        if own.op == "column":  # Reading makes one level of `yes`, `Yes` and `YES`.
            answers = [(each, at) for each, at in codes.items() if each.lower() in ANSWERS]
            cases = (str.lower, str.title, str.upper)
            codes = {case(each): at for each, at in answers for case in cases} | codes
            # It also composes accents, which some systems store apart from their letters.
            codes = {unicodedata.normalize("NFD", each): at for each, at in codes.items()} | codes
        return Value("level", detail=(own, codes))

    return Factor(codes_in, missing, text=text)


def coded(codes: Value, own: Sequence[str], ordered: bool = False) -> Factor:
    """Return the factor whose `codes` are positions in its `own` levels."""

    def codes_in(levels: Sequence[str]) -> Value:
        position = {level: at for at, level in enumerate(levels)}
        same = tuple(levels) == tuple(own)
        return codes if same else recode(codes, [position.get(each, math.nan) for each in own])

    return Factor(codes_in, codes.missing, tuple(dict.fromkeys(own)) if ordered else ())


def number(operand: Operand) -> Value:
    if isinstance(operand, Number):
        return operand.value
    if isinstance(operand, Factor) or len(operand) != 1:
        raise refusal("Arithmetic on text, or on a vector from outside the table,")
    return lifted(operand.values[0])


def clock(operand: Operand) -> Value:
    if isinstance(operand, Number):
        return operand.clock or operand.value
    return number(operand.wall_clock() if isinstance(operand, Column) else operand)


def factor(operand: Operand) -> Factor:
    if isinstance(operand, Factor):
        return operand
    if isinstance(operand, Column):
        column = operand.as_factor()
        return coded(number(column), column.levels)
    if operand.kind == "logical":
        return coded(operand.value, ("FALSE", "TRUE"))
    if operand.kind == "date":
        raise refusal("A factor of dates")

    def codes_in(levels: Sequence[str]) -> Value:
        codes: dict[float, float] = {}
        for at, level in enumerate(levels):
            with suppress(ValueError):
                codes[float(level)] = at
        return recode(operand.value, codes)

    return Factor(codes_in, operand.missing)


def logical(holds: Value, unknown: Value | None = None) -> Number:
    return Number(choose(*(() if unknown is None else (unknown, math.nan)), holds, 1, 0), "logical")


def chosen(conditions: Sequence[Value], options: Sequence[Operand]) -> Number | Factor:
    """Return the option of the first condition that holds, or else a missing value."""

    def among(values: Sequence[Value], other: float = math.nan) -> Value:
        return choose(*(part for case in zip(conditions, values) for part in case), other)

    kinds = {each.kind for each in options if not (isinstance(each, Column) and each.missing.all())}
    if "factor" not in kinds:
        shown = among([clock(each) for each in options]) if kinds == {"date"} else None
        kind = kinds.pop() if len(kinds) == 1 else "number"
        return Number(among([number(each) for each in options]), kind, shown)
    factors = [factor(each) for each in options]
    missing = among([choose(each.missing, 1, 0) for each in factors], 1) > 0
    return Factor(lambda levels: among([each.codes_in(levels) for each in factors]), missing)
