"""This package declares the functions that expressions can call, with a module for each family."""

from __future__ import annotations

from collections.abc import Callable, Sized
from dataclasses import dataclass, field
from typing import Any, ClassVar, TypeVar

import numpy as np

from slang.core.declaration import Declaration
from slang.core.params import Param, Value
from slang.core.registry import Registry, registry
from slang.data.groups import reduced
from slang.data.table import Array

Fact = TypeVar("Fact")
X = Value("A column or vector.", kind="vector")


@dataclass(frozen=True)
class Case(Param):
    """This rule takes `condition ~ value`, and gives the two as a pair of columns."""

    wanted: ClassVar[str] = "`condition ~ value`"


@dataclass(frozen=True, eq=False)
class Basis:
    """A basis is the several columns that one term such as `poly(x, 3)` stands for."""

    values: Array


@dataclass
class Context:
    """A context describes the rows that an expression is evaluated on, and holds what it learns.

    An expression is evaluated on training rows first, which gathers `facts`: means, knots, breaks. On other
    rows it `replays` them, so nothing is learned there. `groups` numbers each row's group. `earlier` has the
    facts of the whole table, while a fold learns them again. `learns` tells afterwards whether any fact
    would differ between folds, and `uses_order` whether a row took a value from the rows around it. For
    each `lag`, `lags` has the rows that took a value above those that gave it.
    """

    rows: int | None = None
    groups: Array | None = None
    facts: list[Any] = field(default_factory=list)
    replays: bool = False
    whole_table: bool = True
    earlier: list[Any] | None = None
    learns: bool = False
    uses_order: bool = False
    lags: list[Array] = field(default_factory=list)

    def learned(self, work_out: Callable[[], Fact]) -> Fact:
        """Return a statistic of the training rows, such as their mean."""
        if self.replays:
            return self.facts.pop(0)
        self.learns = True
        self.facts.append(work_out())
        return self.facts[-1]

    def defined(self, work_out: Callable[[], Fact]) -> Fact:
        """Return a coding that is no statistic, such as a factor's levels. Folds keep the whole table's."""
        if self.replays:
            return self.facts.pop(0)
        self.facts.append(work_out() if self.earlier is None else self.earlier[len(self.facts)])
        return self.facts[-1]

    def groups_of(self, values: Sized) -> Array | None:
        """Return each value's group, or None if there are no groups or the values are not the rows'."""
        return self.groups if self.groups is not None and len(self.groups) == len(values) else None

    def summary(self, values: Array, reduce: Callable[[Array], Any]) -> Array:
        """Return a summary of the training rows' values: one for all rows, or for each row its group's."""
        return self.summaries(
            values, lambda groups: reduced(values, groups, lambda rows: [*map(reduce, rows)])
        )

    def summaries(self, values: Array, answer: Callable[[Array | None], Array]) -> Array:
        """Return a summary for which `answer(groups)` gives the answers of all groups at once."""

        def learn() -> Array:
            answers = answer(groups := self.groups_of(values))
            if groups is None:
                return answers
            known = answers[np.isfinite(answers)]
            # The last is for groups that training lacked.
            return np.append(answers, known.mean() if len(known) else np.nan)

        answers = self.learned(learn)
        return answers if len(answers) == 1 else answers[self.groups]


@dataclass(frozen=True, kw_only=True, eq=False)
class Function(Declaration):
    """This declares a function, by decorating `function(context, **params) -> Column | Basis`.

    Any statistic of the rows as a whole must come through `context.learned` or `context.summary`.
    """

    kind = "function"
    registry = "function"


FUNCTIONS: Registry[Function] = registry("function")
