"""This module turns rows into points in space, and checks them before an unsupervised model is fitted."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from slang.core import limits
from slang.core.errors import SlangError, counted
from slang.core.notes import note
from slang.core.parallel import parallel_map
from slang.core.tags import stored
from slang.data.blocks import per_column, row_pieces
from slang.data.table import Array
from slang.formula.frame import Frame
from slang.formula.layout import Layout, Variable

LARGEST_VALUE = 1e100


@stored("space")
@dataclass(frozen=True)
class Space:
    """A `Space` says which columns are the coordinates of a row.

    They are the terms made of numbers and logicals or, if there is none, a 0/1 column for each factor level.
    Factors have no distance that could be weighed against a number's, so the two never mix.
    """

    layout: Layout
    of_levels: bool

    @staticmethod
    def of(layout: Layout) -> Space:
        if layout.terms and not any(each.levels for each in layout.variables):
            return Space(layout, False)
        variables = tuple(
            Variable(each.name) if each.levels == ("FALSE", "TRUE") else each for each in layout.variables
        )
        numeric = tuple(
            term for term in layout.terms if not any(variables[part[0]].levels for part in term.parts)
        )
        return Space(Layout(variables, numeric), False) if numeric else Space(layout, True)

    @property
    def names(self) -> tuple[str, ...]:
        if not self.of_levels:
            return self.layout.design_names
        return tuple(
            f"{each.name}={level}" if level else each.name
            for each in self.layout.variables
            for level in each.levels or ("",)
        )

    def points(self, x: Frame) -> Array:
        if not self.of_levels:
            return self.layout.design(x.values)
        hint = "Merge rare levels with the `lump` step."
        limits.check_matrix("The table of levels", len(x), len(self.names), hint)
        columns = [
            values == np.arange(len(variable.levels))[:, None] if variable.levels else values
            for variable, values in zip(self.layout.variables, x.values.T)
        ]
        return np.vstack([np.empty((0, len(x))), *columns]).T


def extremes(points: Array) -> Array:
    """Return each column's least value in one row, and its greatest in another."""
    return per_column(lambda columns: np.array([columns.min(axis=1), columns.max(axis=1)]), points.T)


def means(points: Array) -> Array:
    """Return each column's mean. That of a constant is exact, as scaling would blow up a rounding error."""

    def of(columns: Array) -> Array:
        means = columns.mean(axis=1)
        for at in np.flatnonzero(columns[:, 0] == columns[:, -1]):
            if (columns[at] == columns[at, 0]).all():
                means[at] = columns[at, 0]
        return means

    return per_column(of, points.T)


def squares_about(points: Array, center: Array) -> Array:
    """Return each column's sum of squared distances from its entry in `center`."""

    def of(rows: slice) -> Array:
        piece = points[rows].T - center[:, None]
        return np.vecdot(piece, piece)

    return np.sum(parallel_map(of, row_pieces(points)), axis=0)


def checked_points(x: Frame) -> Array:
    space = Space.of(x.layout)
    points = space.points(x)
    if len(x) < 2:
        raise SlangError(f"An unsupervised model needs at least 2 rows, and there is {len(x)}.")
    low, high = extremes(points)
    if not (low < high).any():
        raise SlangError("No usable column varies, so nothing tells the rows apart.", "Name other columns.")
    if (size := np.maximum(-low, high)).max() > LARGEST_VALUE:
        name = space.names[size.argmax()]
        raise SlangError(f"`{name}` has values too large to square.", "Divide it, or take its logarithm.")
    return points


def training_points(x: Frame, scaled: bool = False) -> tuple[Space, Array]:
    """Return the points to fit, and note any columns that are left out or that dominate the others.

    `scaled` says that the model is indifferent to the columns' units.
    """
    space = Space.of(x.layout)
    points = space.points(x)
    if space.of_levels:
        note("With no numeric column, each level of a factor counts as a column of 0 and 1.")
    elif factors := [variable.name for variable in space.layout.variables if variable.levels]:
        note("Factors are left out, as they have no distance to weigh against numbers", factors)
    if not (scaled or space.of_levels):
        _note_dominance(points, space.names)
    return space, points


def _note_dominance(points: Array, names: tuple[str, ...]) -> None:
    variance = squares_about(points, means(points))
    widest = variance.max()
    others = variance.sum() - widest
    if others > 0 and widest > others and widest > 20 * others / (len(names) - 1):
        note(
            f"`{names[variance.argmax()]}` has {int(100 * widest / variance.sum())}% of the variance, so it "
            "outweighs all other columns together. The `scale` step gives every column the same weight."
        )


def check_distinct(points: Array, k: int) -> None:
    """Refuses more clusters than there are different rows."""
    if len(np.unique(points[: 4 * k, 0])) >= k or (distinct := len(np.unique(points + 0.0, axis=0))) >= k:
        return
    raise SlangError(
        f"`k` is {k:,}, but the data has only {counted(distinct, 'distinct row')}.",
        f"Use a `k` of at most {distinct:,}.",
    )


def check_numeric(x: Frame, model: str) -> None:
    if Space.of(x.layout).of_levels:
        raise SlangError(
            f"`{model}` needs numeric columns.", "`kmeans`, `hclust` and `apriori` take factors."
        )
