"""This module holds the last step before a learner, which treats missing values as the learner declares."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from slang.core.errors import SlangError
from slang.core.notes import note
from slang.core.parallel import parallel_map
from slang.core.tags import stored
from slang.data.blocks import column_blocks
from slang.data.table import Array, Column
from slang.formula.frame import Data, Frame
from slang.models.step import Transform


@stored("impute.fill")
@dataclass(frozen=True, eq=False)
class Fill(Transform):
    """`Fill` is the transform that replaces each variable's missing values by its entry in `answers`."""

    answers: Array

    def apply(self, x: Frame) -> Frame:
        if not x.has_missing:
            return x
        return replace(x, values=np.asfortranarray(np.where(np.isnan(x.values), self.answers, x.values)))


def note_filled(before: Frame, after: Frame) -> None:
    """Say which variables of some rows to predict were filled in."""
    filled = np.flatnonzero((np.isnan(before.values) & ~np.isnan(after.values)).any(axis=0))
    if names := [before.variables[at].name for at in filled]:
        note("To predict, the training median or mode stands in for missing values of", names)


def typical(x: Frame, mean: bool = False) -> Array:
    """Return each factor's mode and each number's median or mean, or 0 for a variable with no values.

    A grouping factor gets NaN, since no group can stand in for another.
    """
    answers = np.zeros(len(x.variables))
    complete = []
    for index, (variable, values) in enumerate(zip(x.variables, x.values.T)):
        known = values[~np.isnan(values)] if x.has_missing else values
        if variable.grouping:
            answers[index] = np.nan
        elif len(known) and variable.levels:
            answers[index] = np.bincount(known.astype(np.intp)).argmax()
        elif len(known) and mean:
            answers[index] = known.mean()
        elif variable.middle is not None:
            answers[index] = variable.middle
        elif 0 < len(known) < len(values):
            answers[index] = _medians(known)
        elif len(known):
            complete.append(index)
    blocks = [complete[block] for block in column_blocks(len(complete), len(x))]
    for block, medians in zip(blocks, parallel_map(lambda block: _medians(x.values.T[block]), blocks)):
        answers[block] = medians
    return answers


@stored("impute.complete_rows")
@dataclass(frozen=True, eq=False)
class CompleteRows(Transform):
    """`CompleteRows` trains on the complete rows and their levels, and fills in missing values to predict."""

    levels: tuple[tuple[str, ...], ...]
    fill: Fill

    def apply(self, x: Frame) -> Frame:
        return self.fill.apply(with_levels(x, self.levels))

    def apply_to_training(self, data: Data) -> Data:
        return super().apply_to_training(_complete(data))


def complete_rows(data: Data) -> Transform:
    if not data.x.has_missing:
        return Fill(typical(data.x))
    x = _complete(data).x
    if not len(x):
        raise SlangError("No training row is complete.", "Fill in missing values with the `impute` step.")
    levels = tuple(
        tuple(variable.levels[int(code)] for code in np.unique(values)) if variable.levels else ()
        for variable, values in zip(x.variables, x.values.T)
    )
    return CompleteRows(levels, Fill(typical(with_levels(data.x, levels))))


def _complete(data: Data) -> Data:
    return data.take(np.flatnonzero(~np.isnan(data.x.values).any(axis=1)))


def with_levels(x: Frame, kept: tuple[tuple[str, ...], ...]) -> Frame:
    values, variables = x.values.copy(order="F"), list(x.variables)
    for index, (variable, levels) in enumerate(zip(x.variables, kept)):
        if levels != variable.levels:
            values[:, index] = Column.coded(values[:, index], variable.levels).codes_in(levels)
            variables[index] = replace(variable, levels=levels)
    return Frame(values, replace(x.layout, variables=tuple(variables)), x.offset)


def _medians(rows: Array) -> Array:
    """Return the median along the last axis. It overwrites `rows`, and never overflows."""
    count = rows.shape[-1]
    rows.partition(count // 2)
    return rows[..., : (count + 1) // 2].max(axis=-1) / 2 + rows[..., count // 2] / 2
