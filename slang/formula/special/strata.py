"""This module declares the special terms `strata(g)` and `cluster(id)`, and finds each row's group."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from slang.core.errors import SlangError
from slang.core.notes import note
from slang.core.params import Quoted
from slang.core.tags import stored
from slang.data.expressions.functions import Basis
from slang.data.table import Array, Column, number_label
from slang.formula.frame import Frame
from slang.formula.layout import Layout
from slang.formula.special import Meaning, SpecialTerm
from slang.syntax import tree


def _check(value: Column | Basis) -> None:
    if isinstance(value, Basis):
        raise SlangError("Groups come from a column, and not from a basis.")


def _check_call(call: tree.Call) -> None:
    if not call.arguments or any(each.name for each in call.arguments):
        raise SlangError("`strata` takes one column or more, without names.", "Write `strata(sex, site)`.")


@SpecialTerm(
    place="apart",
    params={"...": Quoted("The columns whose combinations are the strata.")},
    check=_check,
    check_call=_check_call,
    example='data("lung")\nSurv(time, status) ~ age + strata(sex) | coxph | coef',
)
def strata(rest: list[tuple[str | None, tree.Node]]) -> Meaning:
    """Gives each group a baseline hazard of its own, or in `survreg` a scale of its own."""
    return Meaning(tuple(node for _, node in rest))


@SpecialTerm(
    place="apart",
    params={"x": Quoted("The column that is the same for rows that belong together.")},
    check=_check,
    example='data("lung")\nSurv(time, status) ~ age + cluster(inst) | coxph | coef',
)
def cluster(x: tree.Node) -> Meaning:
    """Asks a survival model for standard errors that allow for dependence within each cluster of rows."""
    return Meaning((x,))


def variables_of(layout: Layout, term: str) -> list[int]:
    """Return the positions of the variables in every use of a special term."""
    return [at for special in layout.specials if special.name == term for at in special.variables]


@stored("survival.groups")
@dataclass(frozen=True, eq=False)
class Groups:
    """`Groups` are the combinations that training rows have of some variables, in order.

    `values` has a row for each group. `largest` is the group with the most rows.
    """

    variables: tuple[int, ...]
    values: Array
    largest: int

    @staticmethod
    def of(x: Frame, variables: Sequence[int]) -> tuple[Groups, Array]:
        """Return the groups, and the position of each row's."""
        if not variables:
            return Groups((), np.empty((1, 0)), 0), np.zeros(len(x), np.intp)
        values = x.values[:, list(variables)]
        codes = _combinations(values)
        counts = np.bincount(codes)
        examples = np.empty(len(counts), np.intp)
        examples[codes] = np.arange(len(codes))
        return Groups(tuple(variables), values[examples], int(counts.argmax())), codes

    def __len__(self) -> int:
        return len(self.values)

    def codes(self, x: Frame) -> Array:
        """Return the position of each row's group."""
        if not self.variables:
            return np.zeros(len(x), np.intp)
        together = _combinations(np.vstack([self.values, x.values[:, list(self.variables)]]))
        known = np.full(together.max() + 1, -1)
        known[together[: len(self)]] = np.arange(len(self))
        codes = known[together[len(self) :]]
        if (codes < 0).any():
            names = [x.variables[at].name for at in self.variables]
            note(
                "Rows of a group unseen in training get the curve of the largest group of", names, warns=True
            )
        return np.where(codes < 0, self.largest, codes)

    def labels(self, layout: Layout) -> list[str]:
        """Return each group's name as R writes it, such as `sex=1, arm=A`."""

        def label(at: int, value: float) -> str:
            variable = layout.variables[at]
            return (
                f"{variable.name}={variable.levels[int(value)] if variable.levels else number_label(value)}"
            )

        return [", ".join(map(label, self.variables, row)) or "all" for row in self.values.tolist()]


def strata_of(x: Frame) -> tuple[Groups, Array]:
    return Groups.of(x, variables_of(x.layout, "strata"))


def _combinations(values: Array) -> Array:
    """Number the distinct rows of a matrix in sorted order."""
    codes = np.zeros(len(values), np.intp)
    for column in values.T:
        distinct, own = np.unique(column, return_inverse=True)
        codes = np.unique(codes * len(distinct) + own, return_inverse=True)[1]
    return codes
