"""These reports describe the components of `pca` and `svd`."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from slang.core.errors import SlangError
from slang.data.table import Column, Table
from slang.engine.results.entry import Entry
from slang.engine.results.result import StudyResult
from slang.engine.results.scheduler import Needs
from slang.models import abilities
from slang.reports._rows import Unsupervised, by_row, row_names
from slang.reports._views import titled
from slang.reports.blocks import Axis, Block, Chart, Grid, Layer, Shown

MOST_LABELS = 60
MOST_SHOWN = 20


def _example(report: str) -> str:
    return f'data("usarrests")\n~ . | pca(scale=TRUE) | {report}'


@Unsupervised(ability=abilities.components, example=_example("components"))
def components(result: StudyResult) -> Shown:
    """Each component's standard deviation or singular value, and its share of the total sum of squares."""

    def show(entry: Entry, table: Table) -> list[Block]:
        layers = (Layer("line", table["component"].values, table["share"].values, entry.label),)
        scree = Chart("Scree plot", Axis("component"), Axis("share"), layers, page_only=True)
        return [Grid(table, bars="share", most=MOST_SHOWN), *([scree] if len(table) > 1 else [])]

    return titled(result, "components", "Components of {}", result.described(abilities.components), show)


@Unsupervised(ability=abilities.loadings, example=_example("loadings"))
def loadings(result: StudyResult) -> Shown:
    """Each variable's weight in each component. A component's largest weight is positive."""

    def show(entry: Entry, table: Table) -> list[Block]:
        plane = map(_with_origin, _plane("Variables", table, table["variable"], entry, page_only=True))
        if len(table) > MOST_SHOWN:
            table = table.take(np.argsort(-np.abs(table["PC1"].values), kind="stable"))
        return [Grid(table, most=MOST_SHOWN), *plane]

    return titled(result, "loadings", "Loadings of {}", result.described(abilities.loadings), show)


@Unsupervised(ability=abilities.coordinates, example=_example("coordinates"))
def coordinates(result: StudyResult) -> Shown:
    """Each row's position along each component."""

    def show(entry: Entry, table: Table) -> list[Block]:
        return [Grid(table, most=10), *_plane("Rows", table, row_names(entry), entry, page_only=False)]

    return titled(result, "coordinates", "Coordinates of {}", by_row(result, abilities.coordinates), show)


def _biplot_needs(result: StudyResult) -> Needs:
    return [*result.ability_needs(abilities.loadings), *result.ability_needs(abilities.coordinates)]


@Unsupervised(ability=abilities.loadings, needs=_biplot_needs, example=_example("biplot"))
def biplot(result: StudyResult) -> Shown:
    """The rows on the first two components, with a line along each variable's loadings."""
    rows = by_row(result, abilities.coordinates)

    def show(entry: Entry, table: Table) -> list[Block]:
        if "PC2" not in table:
            raise SlangError("A biplot needs at least two components.")
        (plane,) = _plane("Rows", rows[entry], row_names(entry), entry, page_only=False)
        points, lengths = plane.layers[0], np.hypot(table["PC1"].values, table["PC2"].values)
        stretch = float(f"{0.8 * np.hypot(points.x, points.y).max() / lengths.max():.2g}")
        longest = table.take(np.argsort(-lengths, kind="stable")[:MOST_SHOWN])
        x, y, names = (
            stretch * longest["PC1"].values,
            stretch * longest["PC2"].values,
            longest["variable"].tolist(),
        )
        series = f"loadings × {stretch:g}" + (f", the {len(x)} longest" if len(x) < len(table) else "")
        layers = (
            replace(points, series="rows"),
            Layer("segments", np.zeros(len(x)), np.zeros(len(x)), series, x, y),
            Layer("points", x, y, series, labels=tuple(names)),
        )
        return [replace(plane, title="Rows and variables on the first two components", layers=layers)]

    return titled(result, "biplot", "Biplot of {}", result.described(abilities.loadings), show)


def _with_origin(plane: Chart) -> Chart:
    """Add lines through 0, since a loading is read by its sign and its distance from there."""
    x, y = (
        np.array([each.min(initial=0), each.max(initial=0)])
        for each in (plane.layers[0].x, plane.layers[0].y)
    )
    return replace(
        plane, layers=(*plane.layers, Layer("guide", x, np.zeros(2)), Layer("guide", np.zeros(2), y))
    )


def _plane(what: str, table: Table, names: Column, entry: Entry, page_only: bool) -> list[Chart]:
    if "PC2" not in table:
        return []
    labels = tuple(map(str, names.tolist())) if len(table) <= MOST_LABELS else ()
    layer = Layer("points", table["PC1"].values, table["PC2"].values, entry.label, labels=labels)
    return [
        Chart(f"{what} on the first two components", Axis("PC1"), Axis("PC2"), (layer,), page_only=page_only)
    ]
