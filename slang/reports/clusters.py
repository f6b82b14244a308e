"""These reports describe clusterings."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from slang.core.errors import SlangError, listing
from slang.data.table import Table
from slang.engine.results.entry import Entry
from slang.engine.results.result import StudyResult
from slang.models import abilities
from slang.models.unsupervised.clustering import PICTURE, Picture
from slang.reports._dendrogram import dendrogram
from slang.reports._rows import Unsupervised, by_row, row_names
from slang.reports._views import titled
from slang.reports.blocks import Axis, Block, Chart, Grid, Layer, Shown, Text
from slang.reports.report import REPORTS

MOST_COLUMNS = 8
MOST_NAMED = 60
MEANINGS = {
    "bic": "BIC weighs how well the groups fit the rows against how many figures it takes to describe them.",
    "silhouette": "The silhouette says how much closer rows are to their own group than to the next one.",
}
CURVES = {"withinss": "Within-cluster sum of squares", "silhouette": "Mean silhouette", "bic": "BIC"}


def _is_cut(entry: Entry) -> bool:
    return entry.candidate.has(abilities.clusters) and not (
        entry.candidate.has(abilities.merges) and entry.candidate.params["k"] is None
    )


def _clusterings(result: StudyResult) -> StudyResult:
    return result.only(entry for entry in result.possible if entry.candidate.has(abilities.clusters))


def _cut(result: StudyResult) -> StudyResult:
    if not (entries := list(filter(_is_cut, result.possible))):
        raise SlangError(
            f"The tree of {listing(result.labels())} is not cut into clusters.",
            "Say how many: `hclust(k=3)`.",
        )
    return result.only(entries)


@Unsupervised(
    ability=abilities.clusters, check=_cut, example='data("usarrests")\n~ . | scale | kmeans(k=3) | clusters'
)
def clusters(result: StudyResult) -> Shown:
    """Each row's cluster. Cluster 1 is the largest."""
    result = _cut(result)
    tables, pictures = by_row(result, abilities.clusters), result.described(PICTURE)

    def show(entry: Entry, table: Table) -> list[Block]:
        charts = [_scatter(pictures[entry], entry, page_only=True)] if entry in pictures else []
        return [Grid(table, most=20), *charts]

    return titled(result, "clusters", "Clusters of {}", tables, show)


def _scatter(picture: Picture, entry: Entry, page_only: bool) -> Chart:
    """Return the rows by cluster. A few rows that have names are labelled with them."""
    named = entry.task.identifier and len(picture.points) == len(entry.task.table) <= MOST_NAMED
    names = np.array(
        [str(name) for name in row_names(entry).tolist()] if named else [""] * len(picture.points)
    )
    x, y = picture.points.T
    layers = tuple(
        Layer("points", x[rows], y[rows], f"cluster {each + 1}", labels=tuple(names[rows].tolist()))
        for each in np.unique(picture.labels)
        for rows in [picture.labels == each]
    )
    return Chart("Rows by cluster", Axis(picture.axes[0]), Axis(picture.axes[1]), layers, page_only=page_only)


@Unsupervised(
    ability=abilities.centers, check=_cut, example='data("usarrests")\n~ . | scale | kmeans(k=3) | centers'
)
def centers(result: StudyResult) -> Shown:
    """Each cluster's size and mean, and the columns that set it apart."""
    result = _cut(result)
    return titled(
        result,
        "centers",
        "Centres of {}",
        result.described(abilities.centers),
        lambda _, each: _described(each),
    )


def _described(centers: Table) -> list[Block]:
    traits, means = centers.select(["cluster", "size", "traits"]), centers.without("size", "traits")
    if len(means.columns) <= MOST_COLUMNS or len(centers) > MOST_COLUMNS:
        return [Grid(traits), Grid(means)]
    columns = means.without("cluster").columns
    across = np.array([column.values for column in columns.values()]).T
    turned = {f"cluster {number}": values for number, values in enumerate(across, 1)}
    return [Grid(traits), Grid(Table.of({"variable": list(columns)} | turned), most=20)]


@Unsupervised(ability=abilities.merges, example='data("usarrests")\n~ . | scale | hclust | merges')
def merges(result: StudyResult) -> Shown:
    """The steps that build a tree of clusters, drawn as a dendrogram."""
    tables = result.described(abilities.merges)
    labels = result.only(filter(_is_cut, tables)).described(abilities.clusters)

    def show(entry: Entry, table: Table) -> list[Block]:
        return [
            dendrogram(table, row_names(entry), labels[entry]["cluster"].values if entry in labels else None)
        ]

    return titled(result, "merges", "Merges of {}", tables, show)


@Unsupervised(
    ability=abilities.distances, example="data(head(usarrests, 5))\n~ . | scale | hclust | distances"
)
def distances(result: StudyResult) -> Shown:
    """The Euclidean distance between each pair of rows."""

    def named(entry: Entry, table: Table) -> Table:
        names = row_names(entry)
        return table.with_columns(
            {end: names.take(table[end].values.astype(np.intp) - 1) for end in ("from", "to")}
        )

    tables = {entry: named(entry, table) for entry, table in result.described(abilities.distances).items()}
    return titled(result, "distances", "Distances of {}", tables, lambda _, table: [Grid(table)])


@Unsupervised(
    ability=abilities.clusters,
    needs=lambda result: _clusterings(result).ability_needs(abilities.glance),
    example='data("iris")\n~ . - Species | kmeans(k=2:6) | clustering',
)
def clustering(result: StudyResult) -> Shown:
    """The short view of a clustering: its figures, their curves over `k`, and its clusters.

    Of several variants, it describes the one with the best BIC, or else the best silhouette.
    """
    result = _clusterings(result)
    glance = REPORTS["glance"].run(result)
    figures = {entry: table.rows()[0] for entry, table in result.described(abilities.glance).items()}
    tables, blocks = list(glance.tables), list(glance.blocks)
    for task in result.only(figures).by_task():
        blocks += _curves({entry: figures[entry] for entry in task if _is_cut(entry)})
        measure = "bic" if all("bic" in figures[entry] for entry in task) else "silhouette"
        rated = [entry for entry in task if figures[entry].get(measure) is not None]
        best = max(rated, key=lambda entry: figures[entry][measure], default=task[0])
        if len(rated) > 1:
            said = f"`{best.name}` has the best {'BIC' if measure == 'bic' else measure}."
            blocks.append(Text(said, "finding", lay=(said, MEANINGS[measure])))
        chosen = result.only([best])
        parts = [merges.run(chosen)] if best.candidate.has(abilities.merges) else []
        parts += [centers.run(chosen)] if _is_cut(best) else []
        tables += (table for part in parts for table in part.tables)
        blocks += (block for part in parts for block in part.blocks)
        if _is_cut(best):
            pictures = chosen.described(PICTURE).values()
            blocks += (
                _scatter(each, best, page_only=best.candidate.has(abilities.merges)) for each in pictures
            )
    return Shown(tuple(tables), tuple(blocks))


def _curves(figures: dict[Entry, dict[str, float]]) -> Iterator[Chart]:
    """Yield a chart for each figure against `k`, with a line for each setting of the other parameters."""
    lines: dict[tuple[str, str], list[Entry]] = {}
    for entry in sorted(figures, key=lambda entry: figures[entry]["k"]):
        lines.setdefault((entry.candidate.name, repr(entry.candidate.settings | {"k": None})), []).append(
            entry
        )
    for figure, title in CURVES.items():
        layers = []
        for entries in lines.values():
            known = [figures[entry] for entry in entries if figures[entry].get(figure) is not None]
            if len(known) > 1:
                k, values = np.array([(each["k"], each[figure]) for each in known], float).T
                layers.append(Layer("line", k, values, _without_k(entries[0])))
        if layers:
            yield Chart(f"{title} by number of clusters", Axis("k"), Axis(figure), tuple(layers))


def _without_k(entry: Entry) -> str:
    name, _, settings = entry.label.removesuffix(")").partition("(")
    others = [each for each in settings.split(", ") if each and not each.startswith("k=")]
    return f"{name}({', '.join(others)})" if others else name
