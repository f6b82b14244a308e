"""This module finds the combinations of a model's coefficients that are its means for typical rows."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from slang.core.errors import SlangError, listing, suggest
from slang.core.notes import collecting, note
from slang.data.expressions.functions import Context
from slang.data.table import Array, Column, Table
from slang.formula.encoder import evaluate
from slang.formula.frame import Frame
from slang.models.estimates import INTERCEPT
from slang.models.linear.model import Regression
from slang.reports._inference import Trained
from slang.syntax.tree import names_in

MOST_CELLS = 200_000
MOST_NUMBERS = 20


class ReferenceGrid:
    """A `ReferenceGrid` varies the columns of a table that a model's terms read (Lenth, 2016).

    `reads` has the columns that each term reads. `levels` has the values of each column that is a factor.
    """

    def __init__(self, trained: Trained, report: str) -> None:
        self.trained, self.table, self.estimates = trained, trained.table, trained.estimates
        encoder, layout = trained.pipeline.preparation.encoder, self.estimates.layout
        if self.estimates.equations:
            raise SlangError(
                f"`{report}` is for a model with one equation.", "Use `effects` for several classes."
            )
        if [each.name for each in layout.variables] != [each.name for each in encoder.layout.variables]:
            raise SlangError(f"`{report}` cannot follow a step that makes new columns.", "Use `effects`.")
        if getattr(trained.pipeline.fit.model, "products", ()):
            raise SlangError(f"`{report}` cannot follow `te` or a smooth with `by`.", "Use `effects`.")
        if trained.pipeline.scale:
            note(f"`{report}` is on the scale that the `target` step gave the target.")
        sources = []
        for node in encoder.predictors.expressions:
            values = evaluate(
                node, self.table, encoder.predictors.constants, Context(whole_table=False)
            ).values
            own = [name for name in self.table.columns if name in names_in(node)]
            sources += [own] * (values.shape[1] if values.ndim > 1 else 1)
        self.reads = [{name for part in term.parts for name in sources[part[0]]} for term in layout.terms]
        self.columns = [name for name in self.table.columns if any(name in each for each in self.reads)]
        factors = {name for own, each in zip(sources, layout.variables) if each.levels for name in own}
        self.levels = {
            name: distinct
            for name in self.columns
            for distinct in [self.distinct(name)]
            if distinct.kind in ("factor", "logical")
            or (name in factors and len(distinct) <= self._widest(name, sources))
        }

    def _widest(self, name: str, sources: list[list[str]]) -> int:
        """Return the most levels of a factor made from a column. With more values, the column is a number."""
        variables = self.estimates.layout.variables
        return max(len(each.levels) for own, each in zip(sources, variables) if name in own)

    def distinct(self, name: str) -> Column:
        column = self.table[name]
        return replace(column, values=np.unique(column.values[~column.missing]))

    def matrix(self, table: Table) -> tuple[Array, Array]:
        """Return the factor of each coefficient in each row's linear predictor, and the rows' offsets."""
        with collecting():  # What is odd in made-up rows is no news to the user.
            x = self.trained.pipeline.preparation.apply(table)
        return self._matrix(x), np.zeros(len(x)) if x.offset is None else x.offset

    def _matrix(self, x: Frame) -> Array:
        model, layout, names = self.trained.pipeline.fit.model, self.estimates.layout, self.estimates.names
        if isinstance(model, Regression):
            return np.column_stack([np.ones((len(x), int(INTERCEPT in names))), model.design(x)])
        columns = dict(zip(layout.design_names, layout.design(x.values).T)) | {INTERCEPT: np.ones(len(x))}
        return np.column_stack([columns.get(name, np.zeros(len(x))) for name in names])

    @property
    def has_level(self) -> bool:
        """Tell whether the coefficients give the linear predictor itself, and not only its differences."""
        return INTERCEPT in self.estimates.names or not self.estimates.layout.intercept

    def values_of(self, name: str) -> Column:
        if name not in self.columns:
            hint = suggest(name, self.columns) or f"Its predictors are {listing(self.columns)}."
            raise SlangError(f"The model has no term in `{name}`.", hint if self.columns else None)
        if name not in self.levels and len(self.distinct(name)) > MOST_NUMBERS:
            raise SlangError(f"`{name}` is a number with many values.", "Use `margins` for its slope.")
        return self.distinct(name)

    def means(self, asked: Sequence[str]) -> tuple[Table, Array, Array]:
        """Return each cell of the `asked` columns, with its combination of coefficients and its offset.

        Other factors are averaged with equal weights, and so is a number with two values. Other numbers are
        at their means. Each term is averaged over its own columns alone, which keeps the grid small.
        """
        choices = {name: self.values_of(name) for name in asked}
        for name, column in self.table.columns.items():
            distinct = self.distinct(name)
            if name in self.levels or distinct.kind in ("factor", "logical") or len(distinct) <= 2:
                choices.setdefault(name, distinct)
            else:
                choices.setdefault(name, replace(column, values=np.array([np.nanmean(column.values)])))
        cells = _crossed(choices, asked)
        combinations, offsets = self.matrix(cells)
        for term, reads in enumerate(self.reads):
            if others := [name for name in reads if name not in asked and len(choices[name]) > 1]:
                rows, own = self.matrix(_crossed(choices, [*asked, *others]))[0], self.estimates.terms == term
                combinations[:, own] = rows[:, own].reshape(len(cells), -1, own.sum()).mean(axis=1)
        return cells.select(asked), combinations, offsets

    def estimable(self, combinations: Array) -> Array:
        """Tell for each combination whether the data determine it, in spite of aliased coefficients."""
        aliased = np.isnan(self.estimates.values)
        if not aliased.any():
            return np.ones(len(combinations), bool)
        rows = self._matrix(self.trained.data.x)
        made = combinations[:, ~aliased] @ np.linalg.lstsq(rows[:, ~aliased], rows[:, aliased], rcond=None)[0]
        scale = np.abs(rows[:, aliased]).max(axis=0, initial=1e-300)
        return (np.abs(made - combinations[:, aliased]) <= 1e-6 * scale).all(axis=1)


def _crossed(choices: dict[str, Column], varied: Sequence[str]) -> Table:
    """Return every mix of the `varied` columns, the last changing fastest, with the others at their first."""
    sizes = [len(choices[name]) for name in varied]
    if math.prod(sizes) > MOST_CELLS:
        raise SlangError(f"{listing(varied)} make {math.prod(sizes):,} cells; the limit is {MOST_CELLS:,}.")
    places = dict(zip(varied, np.indices(sizes).reshape(len(sizes), -1)))
    firsts = np.zeros(math.prod(sizes), np.intp)
    return Table({name: column.take(places.get(name, firsts)) for name, column in choices.items()})
