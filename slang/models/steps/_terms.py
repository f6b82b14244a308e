"""This module changes which variables and terms a frame has."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from slang.core.errors import SlangError
from slang.data.table import Array
from slang.formula.frame import Frame
from slang.formula.layout import Layout, Term, Variable


def with_only(x: Frame, terms: Sequence[Term]) -> Frame:
    """Return the frame of these terms and the variables that they use."""
    kept = sorted({index for term in terms for part in term.parts for index in part})
    moved = {old: new for new, old in enumerate(kept)}
    renumbered = tuple(
        Term(term.label, tuple(tuple(moved[index] for index in part) for part in term.parts))
        for term in terms
    )
    layout = Layout(tuple(x.variables[index] for index in kept), renumbered, x.layout.intercept)
    return Frame(np.asfortranarray(x.values.T[kept].T), layout, x.offset)


def position(x: Frame, name: str) -> int:
    names = [variable.name for variable in x.variables]
    if name not in names:
        raise SlangError(f"An earlier step has taken `{name}` away.", "Change the order of the steps.")
    return names.index(name)


def replaced(x: Frame, column: int, variables: Sequence[Variable], values: Array) -> Frame:
    """Return a frame in which new variables stand for one in each term. The others keep their places."""
    old, count = x.variables[column], len(x.variables)
    if not variables:
        raise SlangError(f"The step finds nothing to use in `{old.name}`.", "Leave it out of the formula.")
    terms: list[Term] = []
    for term in x.layout.terms:
        if (column,) not in term.parts:
            terms.append(term)
            continue
        for at, new in zip([column, *range(count, count + len(variables) - 1)], variables):
            label = ":".join(new.name if each == old.name else each for each in term.label.split(":"))
            parts = tuple((at,) if part == (column,) else part for part in term.parts)
            terms.append(Term(label if len(parts) > 1 else new.name, parts))
    joined = np.empty((len(x), count + len(variables) - 1), order="F")
    joined[:, :count], joined[:, count:] = x.values, values[:, 1:]
    joined[:, column] = values[:, 0]
    listed = (*x.variables[:column], variables[0], *x.variables[column + 1 :], *variables[1:])
    return Frame(joined, replace(x.layout, variables=listed, terms=tuple(terms)), x.offset)
