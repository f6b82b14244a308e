"""This module prepares a Chart for text and pictures alike: it cleans, thins, scales and colours it."""

from __future__ import annotations

import itertools
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from slang.data.table import Array
from slang.render.palette import Palette
from slang.render.scale import Scale
from slang.reports.blocks import Axis, Chart, Layer

DRAWING_ORDER = ("regions", "band", "guide", "bars", "box", "segments", "points", "line")
LEGEND_ENTRIES = 12
MOST_LAYERS = 500
FEWEST_KEPT = 50
LARGEST = 1e290


@dataclass(frozen=True)
class Scene:
    """A scene is a chart that is ready to draw, with `layers` in order. `remark` says what was left out."""

    title: str
    x: Scale
    y: Scale
    layers: list[Layer]
    places: dict[str, int]
    legend: list[str]
    remark: str

    def marks(self, series: str) -> set[str]:
        return {layer.mark for layer in self.layers if layer.series == series}

    def rank(self, series: str) -> int:
        """Number the legend's series from 0 in colour order, so that like charts get like symbols."""
        named = [name for name in self.legend if self.marks(name) != {"band"}]
        return sorted(named, key=self.places.__getitem__).index(series) if series in named else 0

    def nesting(self, series: str) -> int:
        """Return how many other series' bands are drawn under this one's."""
        bands = dict.fromkeys(layer.series for layer in self.layers if layer.mark == "band")
        return list(bands).index(series)

    def count(self, mark: str) -> int:
        return sum(len(layer.y) for layer in self.layers if layer.mark == mark)

    @cached_property
    def end_labels(self) -> set[str]:
        """The labels that name the ends of segments."""
        series = {layer.series for layer in self.layers if layer.mark == "segments"}
        return {label for layer in self.layers if layer.series in series for label in layer.labels}

    def labelled(self, most: int) -> list[tuple[str, float, float]]:
        """Return labels with their points, ends and the outermost first, as there may not be room for all."""
        points = [point for layer in self.layers for point in zip(layer.labels, layer.x, layer.y) if point[0]]
        points.sort(key=lambda point: -np.hypot(self.x.share(point[1]) - 0.5, self.y.share(point[2]) - 0.5))
        points.sort(key=lambda point: point[0] not in self.end_labels)
        return list(points[:most])

    def dashed(self, series: str) -> bool:
        lines = [layer for layer in self.layers if layer.series == series and layer.mark == "line"]
        return bool(lines) and all(layer.dashed for layer in lines)


class Box(NamedTuple):
    """A box holds the figures of Tukey's box plot. Whiskers reach the last values in 1.5 box lengths."""

    low: float
    lower: float
    median: float
    upper: float
    high: float
    outliers: Array

    @staticmethod
    def of(values: Array) -> Box:
        lower, median, upper = np.quantile(values, [0.25, 0.5, 0.75])
        reach = 1.5 * (upper - lower)
        inside = (values >= lower - reach) & (values <= upper + reach)
        outliers = values[~inside]
        # Outliers closer than a picture can tell apart are drawn once.
        _, distinct = np.unique(np.round(outliers / (np.ptp(values) or 1) * 200), return_index=True)
        return Box(values[inside].min(), lower, median, upper, values[inside].max(), outliers[distinct])


def scene_of(chart: Chart, palette: Palette, most: int) -> Scene:
    """Prepare a chart. `most` is about how many points, or corners of lines, the medium can show."""
    places = places_of(chart, palette)
    layers = [layer for each in chart.layers[:MOST_LAYERS] if len((layer := _cleaned(each, chart)).y)]
    x, y = _scales(chart, layers)
    remarks = [f"The first {MOST_LAYERS} of {len(chart.layers):,} layers are shown."]
    remarks = remarks if len(chart.layers) > MOST_LAYERS else []
    for marks, thin, wording in (
        (("points",), _sampled, "A random sample of {:,} of {:,} points is shown."),
        (("line", "guide", "band"), _extremes, "Lines are thinned to {:,} of {:,} points."),
        (("segments", "bars"), _highest, "The highest {:,} of {:,} marks are shown."),
    ):
        if (total := sum(len(layer.y) for layer in layers if layer.mark in marks)) > most:
            layers = [
                _taken(layer, thin(layer, max(len(layer.y) * most // total, FEWEST_KEPT)))
                if layer.mark in marks and len(layer.y) > FEWEST_KEPT
                else layer
                for layer in layers
            ]
            kept = sum(len(layer.y) for layer in layers if layer.mark in marks)
            if kept < total:
                remarks.append(wording.format(kept, total))
    legend = _legend(chart, layers)
    if len(legend) > LEGEND_ENTRIES:
        remarks.append(f"The legend names {LEGEND_ENTRIES} of {len(legend):,} series.")
    if not layers:
        remarks.append("There are no values to draw.")
    layers.sort(key=lambda layer: DRAWING_ORDER.index(layer.mark))
    return Scene(chart.title, x, y, layers, places, legend[:LEGEND_ENTRIES], " ".join(remarks))


def places_of(chart: Chart, palette: Palette) -> dict[str, int]:
    """Colour the series. One that is only a band, such as "95%", takes the colour of the last line."""
    owners = [layer.series for layer in chart.layers if layer.mark != "band"]
    places = palette.places(owners)
    lender = next((layer.series for layer in reversed(chart.layers) if layer.mark == "line"), "")
    return {layer.series: places[lender] for layer in chart.layers} | places


def _legend(chart: Chart, layers: list[Layer]) -> list[str]:
    """Return the series that the axis does not name. If there are too many, the largest come first."""
    reach: dict[str, float] = {}
    for layer in layers:
        if layer.series and layer.mark != "guide":
            reach[layer.series] = max(reach.get(layer.series, 0), np.abs(layer.y).max())
    if set(reach) <= set(chart.x.ticks):
        return []
    return list(reach) if len(reach) <= LEGEND_ENTRIES else sorted(reach, key=lambda name: -reach[name])


def _cleaned(layer: Layer, chart: Chart) -> Layer:
    """Return a layer in the axes' own units, without the rows that cannot be placed on them."""
    axes = {"x": chart.x, "y": chart.y, "x2": chart.x, "y2": chart.y}
    given = {name: getattr(layer, name) for name in axes if getattr(layer, name) is not None}
    if layer.mark == "box":
        given["x"] = np.repeat(layer.x[:1], len(layer.y))
    placed: dict = {name: _placed(np.asarray(values, float), axes[name]) for name, values in given.items()}
    known = np.logical_and.reduce([np.abs(values) < LARGEST for values in placed.values()])
    layer = replace(layer, **placed)
    return layer if known.all() else _taken(layer, np.flatnonzero(known))


def _placed(values: Array, axis: Axis) -> Array:
    return np.log10(np.where(values > 0, values, np.nan)) if axis.scale == "log" else values


def _taken(layer: Layer, rows: Array) -> Layer:
    x2, y2 = (None if values is None else values[rows] for values in (layer.x2, layer.y2))
    labels = tuple(layer.labels[row] for row in rows) if layer.labels else ()
    details = {name: values[rows] for name, values in layer.details.items()}
    return replace(layer, x=layer.x[rows], y=layer.y[rows], x2=x2, y2=y2, labels=labels, details=details)


def _scales(chart: Chart, layers: list[Layer]) -> tuple[Scale, Scale]:
    xs, ys = [_placed(np.array(chart.x.reach), chart.x)], [_placed(np.array(chart.y.reach), chart.y)]
    for layer in layers:
        xs += [values for values in (layer.x, layer.x2) if values is not None]
        ys += [values for values in (layer.y, layer.y2) if values is not None]
        if layer.mark == "bars":
            xs += [layer.x - layer.width / 2, layer.x + layer.width / 2]
            ys.append(np.zeros(1))
    marks = {layer.mark for layer in layers}
    x, y = np.concatenate(xs), np.concatenate(ys)
    margin = "regions" not in marks
    grounded = "bars" in marks and y.min() == 0
    return Scale.over(chart.x, x, (margin, margin)), Scale.over(chart.y, y, (margin and not grounded, margin))


def _sampled(layer: Layer, count: int) -> Array:
    """Return the rows of a fixed random sample that includes the labelled and the outermost points."""
    sample = np.random.default_rng(0).choice(len(layer.y), count, replace=False)
    outermost = [pick(values) for values in (layer.x, layer.y) for pick in (np.argmin, np.argmax)]
    labelled = [row for row, label in enumerate(layer.labels) if label][:count]
    needed = np.unique([*outermost, *labelled])
    return np.union1d(needed, sample[~np.isin(sample, needed)][: max(count - len(needed), 0)])


def _extremes(layer: Layer, count: int) -> Array:
    """Return the rows of the lowest and highest point of each stretch, so that no spike is lost."""
    upper = layer.y if layer.y2 is None else layer.y2
    edges = np.linspace(0, len(layer.y), count // 2 + 1).astype(int)
    rows = [0, len(layer.y) - 1]
    for start, end in itertools.pairwise(edges):
        rows += [start + layer.y[start:end].argmin(), start + upper[start:end].argmax()]
    return np.unique(rows)


def _highest(layer: Layer, count: int) -> Array:
    heights = np.abs(layer.y) if layer.y2 is None else np.maximum(layer.y, layer.y2)
    return np.sort(np.argsort(-heights, kind="stable")[:count])
