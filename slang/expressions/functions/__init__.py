"""The functions of expressions, by family."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, TypeVar

from slang.data.table import Array
from slang.declare import Declaration, Shelf
from slang.params import Value

Fact = TypeVar("Fact")
X = Value("A column or vector.", kind="vector")


@dataclass(frozen=True, eq=False)
class Basis:
    """The several columns that one term such as `poly(x, 3)` stands for."""

    values: Array


@dataclass
class Context:
    """The rows that an expression is evaluated on.

    A formula is evaluated on training rows first, which gathers `facts`: means, knots, breaks. On other
    rows it `replays` them, so nothing is learned there. `groups` numbers each row's group.
    """

    rows: int | None = None
    groups: Array | None = None
    facts: list[Any] = field(default_factory=list)
    replays: bool = False
    whole_table: bool = True

    def learned(self, work_out: Callable[[], Fact]) -> Fact:
        if self.replays:
            return self.facts.pop(0)
        self.facts.append(work_out())
        return self.facts[-1]


@dataclass(frozen=True, kw_only=True, eq=False)
class Function(Declaration):
    """Decorates `function(context, **params) -> Column | Basis`.

    What it finds out from the rows as a whole it must get through `context.learned`.
    """

    kind = "function"


FUNCTIONS = Shelf(__name__, Function)
