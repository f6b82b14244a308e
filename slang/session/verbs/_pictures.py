"""This module chooses and draws the chart for one or two columns, split by a third."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from slang.core.errors import SlangError, counted
from slang.core.notes import collecting, note
from slang.data.table import Array, Column
from slang.reports.blocks import Axis, Chart, Layer
from slang.session.verbs._density import densities

MOST_CATEGORIES = 30
MOST_COLOURS = 9
MOST_OVERLAID = 3
MOST_BINS = 40
MOST_PAIRED = 12
OTHER = "(other)"


class Named(NamedTuple):
    """This is a column with the name to show for it."""

    name: str
    column: Column

    @property
    def categorical(self) -> bool:
        return self.column.kind in ("factor", "logical")

    @property
    def axis(self) -> Axis:
        return Axis(self.name, "date" if self.column.kind == "date" else "linear", self.column.levels)


def charts_of(
    x: Named, y: Named | None, color: Named | None, by: Named | None = None, density: bool = False
) -> list[Chart]:
    """Return one chart or, given `by`, a chart for each of its groups, on the same scales."""
    if density and (y or x.column.kind != "number"):
        raise SlangError("A density is of one column of numbers.", "Write `plot(~ x, density=TRUE)`.")
    title = f"{y.name} by {x.name}" if y else f"Distribution of {x.name}"
    title += f", coloured by {color.name}" if color else ""
    if y and y.categorical and x.categorical:
        if color:
            raise SlangError(f"`{y.name}` already gives the bars their colours.", "Leave out `color`.")
        y, color = None, y
    given = [each for each in (x, y, color, by) if each]
    known = np.logical_and.reduce([np.isfinite(each.column.values) for each in given])
    if not known.any():
        return [Chart(title, Axis(x.name), Axis(y.name if y else "rows"), ())]
    if not known.all():
        names = [each.name for each in given if not np.isfinite(each.column.values).all()]
        note(f"The plot leaves out {counted(int((~known).sum()), 'row')} with no finite value of", names)
    x, y = _prepared(x, known), y and _prepared(y, known)
    groups = (
        dict(_groups(Named(color.name, color.column.take(known)))) if color else {"": np.arange(known.sum())}
    )
    if not by:
        return [_chart(title, x, y, groups, density)]
    charts = []
    for value, rows in _groups(Named(by.name, by.column.take(known))):
        within = {series: np.intersect1d(own, rows, assume_unique=True) for series, own in groups.items()}
        present = {series: own for series, own in within.items() if len(own)}
        charts.append(_chart(f"{title}: {by.name} = {value}", x, y, present, density))
    return _on_same_scales(charts)


def _chart(title: str, x: Named, y: Named | None, groups: dict[str, Array], density: bool) -> Chart:
    if density:
        return Chart(title, x.axis, Axis("density"), tuple(densities(x.column.values, groups)))
    if y is None:
        layers = _counts(x.column, groups) if x.categorical else _histogram(x.column.values, groups)
        return Chart(title, x.axis, Axis("rows"), tuple(layers))
    if x.categorical:
        return Chart(title, x.axis, y.axis, tuple(_by_category(x.column, y.column, groups)))
    if y.categorical:
        return Chart(title, y.axis, x.axis, tuple(_by_category(y.column, x.column, groups)), flipped=True)
    return Chart(title, x.axis, y.axis, tuple(_scatter(x.column, y.column.values, groups)))


def _on_same_scales(charts: list[Chart]) -> list[Chart]:
    layers = [layer for chart in charts for layer in chart.layers]
    x, y = (
        tuple(float(end(values)) for values in axis for end in (np.min, np.max))
        for axis in ([layer.x for layer in layers], [layer.y for layer in layers])
    )
    return [replace(each, x=replace(each.x, reach=x), y=replace(each.y, reach=y)) for each in charts]


def matrix_of(columns: list[Named], color: Named | None) -> Chart:
    """Return the matrix of scatter plots. A factor is drawn as the positions of its levels."""
    if len(columns) < 2:
        raise SlangError("`pairs` needs at least two columns of numbers.", "Name them: `pairs(~ a + b)`.")
    if len(columns) > MOST_PAIRED:
        note(f"The first {MOST_PAIRED} of {len(columns):,} columns are drawn. Name the others in a formula.")
    numbers = [
        Named(name, column if column.kind == "date" else Column(column.values))
        for name, column in columns[:MOST_PAIRED]
    ]
    if color and len(known := np.flatnonzero(np.isfinite(color.column.values))):
        # Each panel may lack other rows, so the colours are settled once.
        groups, codes = (
            dict(_groups(Named(color.name, color.column.take(known)))),
            np.full(len(color.column), np.nan),
        )
        for code, rows in enumerate(groups.values()):
            codes[known[rows]] = code
        color = Named(color.name, Column.coded(codes, list(groups)))
    with collecting():  # Each panel would repeat the note on missing values.
        panels = tuple(charts_of(x, None if x is y else y, color)[0] for y in numbers for x in numbers)
    if gaps := [each.name for each in (*numbers, color) if each and each.column.missing.any()]:
        note("Each panel leaves out the rows that lack its value of", gaps)
    return Chart(
        "Pairs" + (f", coloured by {color.name}" if color else ""), Axis(), Axis(), (), panels=panels
    )


def _prepared(named: Named, known: Array) -> Named:
    named = Named(named.name, named.column.take(known).wall_clock())
    return Named(named.name, _lumped(named, MOST_CATEGORIES)) if named.categorical else named


def _lumped(named: Named, most: int) -> Column:
    """Return a factor of at most `most` levels: the commonest, and one for the rest."""
    factor = named.column.as_factor().without_unused_levels()
    if len(factor.levels) <= most:
        return factor
    note(f"The plot shows the {most - 1} commonest values, and the rest as `{OTHER}`, of", [named.name])
    kept = np.sort(np.argsort(-factor.counts(), kind="stable")[: most - 1])
    levels = [factor.levels[index] for index in kept]
    return Column.coded(np.nan_to_num(factor.codes_in(levels), nan=most - 1), [*levels, OTHER])


def _groups(color: Named) -> Iterator[tuple[str, Array]]:
    """Return the rows of each colour. Numbers with many values are cut at their quartiles."""
    values = color.column.values
    if color.categorical or len(np.unique(values)) <= MOST_COLOURS:
        factor = _lumped(color, MOST_COLOURS)
        yield from (
            (level, np.flatnonzero(factor.values == code)) for code, level in enumerate(factor.levels)
        )
        return
    quarters = np.searchsorted(np.quantile(values, [0.25, 0.5, 0.75]), values)
    for quarter in np.unique(quarters):
        rows = np.flatnonzero(quarters == quarter)
        ends = replace(color.column, values=np.array([values[rows].min(), values[rows].max()])).tolist()
        yield (
            " to ".join(dict.fromkeys(f"{end:.6g}" if isinstance(end, float) else str(end) for end in ends)),
            rows,
        )


def _side_by_side(groups: dict[str, Array]) -> Iterator[tuple[str, Array, float, float]]:
    """Give each group's name and rows, with its offset from a category's middle, and its width."""
    width = 0.8 / len(groups)
    for index, (series, rows) in enumerate(groups.items()):
        yield series, rows, (index + 0.5) * width - 0.4, width


def _counts(factor: Column, groups: dict[str, Array]) -> Iterator[Layer]:
    for series, rows, offset, width in _side_by_side(groups):
        counts = factor.take(rows).counts()
        yield Layer("bars", np.arange(len(counts)) + offset, counts, series, width=width)


def _by_category(factor: Column, measure: Column, groups: dict[str, Array]) -> Iterator[Layer]:
    """Draw box plots, or bars if the table has one number for each category."""
    single = measure.kind == "number" and all(
        factor.take(rows).counts().max() == 1 for rows in groups.values()
    )
    # Where colour only repeats the category, nothing need step aside.
    apart = sum(np.count_nonzero(factor.take(rows).counts()) for rows in groups.values()) == len(
        factor.levels
    )
    for series, rows, offset, width in _side_by_side(groups):
        offset, width = (0, 0.8) if apart else (offset, width)
        codes, values = factor.values[rows], measure.values[rows]
        if single:
            yield Layer("bars", codes + offset, values, series, width=width)
        else:
            for code in np.unique(codes):
                yield Layer("box", np.array([code + offset]), values[codes == code], series, width=width)


def _histogram(values: Array, groups: dict[str, Array]) -> Iterator[Layer]:
    start, width, count = _bins(values)
    middles = start + (np.arange(count) + 0.5) * width
    bins = np.clip(np.floor((values - start) / width + 1e-9), 0, count - 1).astype(np.intp)
    overlaid = len(groups) <= MOST_OVERLAID
    # The larger groups come first, so that the smaller are drawn in front.
    for series in sorted(groups, key=lambda series: -len(groups[series]) * overlaid):
        counts = np.bincount(bins[groups[series]], minlength=count)
        yield Layer("bars" if overlaid else "line", middles, counts, series, width=width)


def _bins(values: Array) -> tuple[float, float, int]:
    """Return the start, a round width, and the number of bins. Each bin holds equally many whole numbers."""
    low, high = float(values.min()), float(values.max())
    whole = bool((values == values.round()).all())
    least = max((high - low) / min(4 * len(values) ** (1 / 3), MOST_BINS), whole) or abs(low) / 10
    power = 10.0 ** math.floor(math.log10(least))
    width = next(lead * power for lead in (1, 2, 5, 10) if lead * power >= least)
    start = math.floor(low / width) * width - (0.5 if whole else 0)
    return start, width, math.floor((high - start) / width + 1e-9) + 1


def _scatter(x: Column, y: Array, groups: dict[str, Array]) -> Iterator[Layer]:
    """Draw points, or lines if each group has one value for each date."""
    timed = x.kind == "date" and all(len(np.unique(x.values[rows])) == len(rows) for rows in groups.values())
    for series, rows in groups.items():
        rows = rows[np.argsort(x.values[rows])] if timed else rows
        yield Layer("line" if timed else "points", x.values[rows], y[rows], series)
