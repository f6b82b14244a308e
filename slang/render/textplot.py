"""This module draws a Chart in the terminal, by setting its title, axes and legend round its marks.

plotext takes every character for one cell, so it draws only the marks and never sees users' text.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from rich.cells import cell_len
from rich.text import Text

from slang.data.table import Array
from slang.render.console import Pen
from slang.render.scale import Scale, Ticks
from slang.render.scene import Scene, scene_of
from slang.render.text import shortened
from slang.render.textmarks import PlotArea, to_cells
from slang.reports.blocks import Chart, Layer

WIDEST = 100
HEIGHT = 16
TALLEST = 64
MOST_POINTS = 3000


def chart_lines(pen: Pen, chart: Chart) -> Iterator[Text]:
    scene = scene_of(chart, pen.palette, MOST_POINTS)
    yield from pen.prose(scene.title, "bold")
    if scene.layers:
        # Names read best down the side, a line for each.
        flipped = chart.flipped or (0 < len(chart.x.ticks) <= TALLEST and _stands_in_rows(scene))
        yield from _plot_lines(replace(pen, width=min(pen.width, WIDEST)), scene, flipped)
    if scene.remark:
        yield from pen.prose(scene.remark, "dim")


def _stands_in_rows(scene: Scene) -> bool:
    return any(layer.mark in ("box", "bars", "segments") for layer in scene.layers)


def _plot_lines(pen: Pen, scene: Scene, flipped: bool) -> Iterator[Text]:
    height = HEIGHT
    if flipped and scene.x.axis.ticks:
        scene, height = _in_rows(scene)
    elif not flipped and scene.y.axis.ticks:
        height = min(len(scene.y.axis.ticks), TALLEST)
    across, side = (scene.y, scene.x) if flipped else (scene.x, scene.y)
    ticks = side.ticks(height if side.axis.ticks else height // 3 + 1)
    names = [shortened(pen.safe(name), pen.width // 3, pen.safe("…")) for _, name in ticks]
    margin = max(map(cell_len, names), default=0) + 1
    marks = PlotArea(pen, scene, flipped, pen.width - margin - 1, height)
    rows = to_cells(side, np.array([at for at, _ in ticks]), height, marks.downward)
    labels = dict(zip(np.rint(rows).astype(int).tolist(), names))
    if side.axis.label:
        yield from pen.prose(side.axis.label, "dim")
    for row, drawn in zip(reversed(range(height)), marks.drawn()):
        label = labels.get(row, "")
        edge = pen.text(" ┤" if row in labels else " │", "dim")
        yield Text(" " * (margin - 1 - cell_len(label)) + label) + edge + drawn
    yield from _bottom_axis(pen, across, margin, marks.width)
    keys = [marks.key(series) + Text(" ") + pen.text(series) for series in scene.legend]
    if marks.square and not pen.coloured and all(each.mark == "segments" for each in scene.layers):
        return  # Ruled lines differ only in colour.
    for line in pen.filled(keys, pen.width - margin - 1, gap=3):
        yield Text(" " * (margin + 1)) + line


def _in_rows(scene: Scene) -> tuple[Scene, int]:
    """Give each category a line. Boxes or bars that stand side by side get one each, then a blank one."""

    def offsets(layer: Layer) -> Array:
        return np.round(layer.x - np.rint(layer.x), 3)

    count = len(scene.x.axis.ticks)
    beside = [layer for layer in scene.layers if layer.mark in ("box", "bars")]
    slots = np.unique(np.concatenate([offsets(layer) for layer in beside])) if beside else np.zeros(1)
    if len(slots) == 1:
        return scene, count if count <= TALLEST else 2 * HEIGHT
    lines = len(slots) + 1
    layers = [
        replace(layer, x=np.rint(layer.x) + np.searchsorted(slots, offsets(layer)) / lines)
        if layer.mark in ("box", "bars")
        else layer
        for layer in scene.layers
    ]
    x = replace(scene.x, low=-0.5 / lines, high=count - 1.5 / lines)
    return replace(scene, x=x, layers=layers), min(count * lines - 1, 3 * TALLEST)


def _bottom_axis(pen: Pen, scale: Scale, margin: int, width: int) -> Iterator[Text]:
    def labelled(most: int) -> Ticks:
        return [(at, shortened(pen.safe(name), 16, pen.safe("…"))) for at, name in scale.ticks(most)]

    longest = max((cell_len(name) for _, name in labelled(width // 8)), default=0)
    rule, words = ["─"] * width, ""
    for at, name in labelled(width // max(longest + 2, 1 if scale.axis.ticks else 8)):
        column = round(float(to_cells(scale, np.array(at), width)))
        start = max(min(margin + 1 + column - cell_len(name) // 2, pen.width - cell_len(name)), 0)
        if not words or start > cell_len(words):
            rule[column] = "┬"
            words += " " * (start - cell_len(words)) + name
    yield pen.text(" " * margin + "└" + "".join(rule), "dim")
    yield Text(words)
    for line in pen.wrapped(pen.text(scale.axis.label, "dim"), width) if scale.axis.label else ():
        yield Text(" " * (margin + 1 + (width - line.cell_len) // 2)) + line
