"""This module defines parameter rules. One rule feeds checking, help, completion and the reference."""

from __future__ import annotations

import math
import os
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar, Literal

from slang.core.errors import SlangError, listing
from slang.core.hints import word_hint

REQUIRED: Any = type("Required", (), {"__repr__": lambda _: "required"})()


def spelled(value: Any) -> str:
    """Return a plain value as a spec writes it."""
    if value is None:
        return "NA"
    if isinstance(value, bool):
        return "TRUE" if value else "FALSE"
    if isinstance(value, str):
        return '"' + value.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n") + '"'
    if isinstance(value, tuple | list):
        return f"c({', '.join(map(spelled, value))})"
    return f"{value:.15g}" if isinstance(value, int | float) else str(value)


@dataclass(frozen=True)
class Param:
    """A Param is the rule for one parameter. A default of None means "absent", which `doc` explains.

    With `many`, it takes a vector and gives a tuple. Otherwise a vector makes variants of a model or step.
    `aliases` are other names that a call may give it.
    """

    doc: str
    default: Any = REQUIRED
    _: KW_ONLY
    many: bool = False
    aliases: tuple[str, ...] = ()
    wanted: ClassVar[str] = "a value"

    def expected(self) -> str:
        return self.wanted

    def accepts(self, value: Any) -> bool:
        return True

    def checked(self, name: str, value: Any) -> Any:
        if not self.accepts(value):
            raise SlangError(f"`{name}` must be {self.expected()}, not {spelled(value)}.", self.hint(value))
        return value

    def hint(self, value: Any) -> str | None:
        return self.doc


@dataclass(frozen=True)
class Number(Param):
    """This rule takes a number, or one of the texts in `words`.

    `low` and `high` are bounds that are allowed themselves, and `above` and `below` are bounds that are not.
    `simpler` says which way makes a simpler model, for the one-standard-error rule.
    """

    _: KW_ONLY
    low: float | None = None
    high: float | None = None
    above: float | None = None
    below: float | None = None
    words: tuple[str, ...] = ()
    simpler: Literal["lower", "higher"] = "lower"
    wanted: ClassVar[str] = "a number"

    def expected(self) -> str:
        bounds = {"at least": self.low, "above": self.above, "at most": self.high, "below": self.below}
        said = " and ".join(f"{word} {bound:,.15g}" for word, bound in bounds.items() if bound is not None)
        return " or ".join([f"{self.wanted} ({said})" if said else self.wanted, *map(spelled, self.words)])

    def accepts(self, value: Any) -> bool:
        if isinstance(value, bool) or not isinstance(value, int | float):
            return value in self.words
        return (
            math.isfinite(value)
            and (self.low is None or value >= self.low)
            and (self.high is None or value <= self.high)
            and (self.above is None or value > self.above)
            and (self.below is None or value < self.below)
        )

    def checked(self, name: str, value: Any) -> Any:
        value = super().checked(name, value)
        return value if isinstance(value, str) or isinstance(self, Whole) else float(value)

    def hint(self, value: Any) -> str | None:
        return word_hint(value, self.words) if self.words and isinstance(value, str) else self.doc


@dataclass(frozen=True)
class Whole(Number):
    """This rule takes a whole number."""

    wanted: ClassVar[str] = "a whole number"

    def accepts(self, value: Any) -> bool:
        fits = isinstance(value, str) or (isinstance(value, int) and abs(value) < 2**31)
        return fits and super().accepts(value)


@dataclass(frozen=True)
class Flag(Param):
    """This rule takes TRUE or FALSE."""

    wanted: ClassVar[str] = "TRUE or FALSE"

    def accepts(self, value: Any) -> bool:
        return isinstance(value, bool)


@dataclass(frozen=True)
class String(Param):
    """This rule takes text in quotes."""

    wanted: ClassVar[str] = "text in quotes"

    def accepts(self, value: Any) -> bool:
        return isinstance(value, str)


@dataclass(frozen=True)
class Query(String):
    """This rule takes SQL that is typed out where it is used, so that no value can become part of it."""


@dataclass(frozen=True)
class OutputName(String):
    """This rule takes the name of a file to write.

    The ending must fit the format, so that no file of another format is replaced. `holds` says what the
    file is for, as in "a model".
    """

    _: KW_ONLY
    holds: str
    endings: tuple[str, ...]

    def checked(self, name: str, value: Any) -> Any:
        self.require(super().checked(name, value))
        return value

    def require(self, file: str) -> None:
        if not os.path.splitext(file)[1] or not file.lower().endswith(self.endings):
            choice = listing(self.endings, 20)
            wanted = choice if len(self.endings) == 1 else f"one of {choice}"
            message = f"`{file}` names no format that {self.holds} can be written in."
            raise SlangError(message, f"End the name in {wanted}.")


MODEL_FILE = OutputName("The file to write, whose name ends in `.slm`.", holds="a model", endings=(".slm",))
PAGE_FILE = OutputName("The page to write.", holds="a page", endings=(".html", ".htm"))
SPEC_FILE = OutputName("The spec to write.", holds="a spec", endings=(".sl",))


@dataclass(frozen=True)
class Choice(Param):
    """This rule takes one of a few words, with or without quotes."""

    _: KW_ONLY
    words: tuple[str, ...]

    def expected(self) -> str:
        return " or ".join(map(spelled, self.words))

    def accepts(self, value: Any) -> bool:
        return value in self.words

    def hint(self, value: Any) -> str | None:
        return word_hint(str(value), self.words)


@dataclass(frozen=True)
class Called(Choice):
    """This rule takes a word that may have words as arguments, as in `binomial(link="probit")`.

    `read(word, arguments)` gives one of `results`. An argument with no name is keyed by its position.
    """

    _: KW_ONLY
    read: Callable[[str, dict[str | int, str]], str]
    results: tuple[str, ...]

    def accepts(self, value: Any) -> bool:
        return value in self.words or value in self.results

    def checked(self, name: str, value: Any) -> Any:
        return self.read(value, {}) if value in self.words else super().checked(name, value)


@dataclass(frozen=True)
class ColumnName(String):
    """This rule takes a column's name, with or without quotes. A study's `.` leaves that column out."""

    wanted: ClassVar[str] = "a column"


@dataclass(frozen=True)
class PredictorName(ColumnName):
    """This rule takes the name of a predictor of one of these `kinds`. A study's `.` keeps that column."""

    _: KW_ONLY
    kinds: tuple[str, ...]


@dataclass(frozen=True)
class CarriedColumn(ColumnName):
    """This rule takes a column that is no predictor, but that a model needs both to fit and to predict.

    The model finds it in `Frame.carried`. Splits keep the groups of one called `sequence` whole.
    """


@dataclass(frozen=True)
class NamedVector(Param):
    """This rule takes a vector with named entries, such as `c(zip="factor")`, and gives a dict."""

    wanted: ClassVar[str] = 'named entries, as in c(a="b")'


@dataclass(frozen=True)
class Value(Param):
    """This rule takes something richer than a plain value, and `kind` says what.

    "table" gives a Table, read from a path or a bundled name if need be; "result" a study's result;
    "rows" a function that takes the training columns' types and gives the table read with them;
    "vector" a Column; "any" whatever the argument evaluates to.
    """

    _: KW_ONLY
    kind: Literal["table", "rows", "result", "vector", "any"] = "any"

    def expected(self) -> str:
        said = {"result": "a study's result", "vector": "a vector", "any": "a value"}
        return said.get(self.kind, "a table or a path")


@dataclass(frozen=True)
class Quoted(Param):
    """This rule takes an argument that is not evaluated: the function gets its syntax tree."""

    wanted: ClassVar[str] = "an expression"


@dataclass(frozen=True)
class Component(Param):
    """This rule takes a learner, scheme or metric, written as it would be in a study."""

    _: KW_ONLY
    kind: Literal["learner", "scheme", "metric"]

    def expected(self) -> str:
        return "a model" if self.kind == "learner" else f"a {self.kind}"
