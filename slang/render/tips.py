"""This module lists the values that a page gives for a chart's marks, on hover or at a tap."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator

import numpy as np

from slang.data.table import Array, Column
from slang.render.scene import Box, Scene
from slang.render.text import visible
from slang.reports.blocks import Axis, Layer

# A mark's distances from the left and the top, as shares of the picture, and its lines of text.
Tip = tuple[float, float, str]
MOST_TIPS = 20_000
BOX_PARTS = ("lower whisker", "lower quartile", "median", "upper quartile", "upper whisker")


def tips_of(scene: Scene, placed: Callable[[Array], Array], most: int = MOST_TIPS) -> Iterator[Tip]:
    """Yield tips for up to about `most` marks. `placed` turns rows of x and y into places in the picture."""
    layers = [layer for layer in scene.layers if layer.mark not in ("guide", "regions")]
    step = math.ceil(sum(len(layer.y) for layer in layers if layer.mark != "box") / most) or 1
    for layer in layers:
        marks = list(_marks(layer, scene.x.axis, scene.y.axis, step))
        places = placed(np.array([mark[:2] for mark in marks], float).reshape(-1, 2)).round(4).tolist()
        for (left, top), (_, _, lines) in zip(places, marks):
            yield left, top, "\n".join(map(visible, filter(None, [layer.series, *lines])))


def _marks(layer: Layer, across: Axis, up: Axis, step: int) -> Iterator[tuple[float, float, list[str]]]:
    if layer.mark == "box":
        box, x = Box.of(layer.y), layer.x[0]
        lines = [_line(across, x), *(f"{name}: {_value(up, y)}" for name, y in zip(BOX_PARTS, box[:5]))]
        yield from ((x, y, lines) for y in box[:5])
        yield from ((x, y, [_line(across, x), _line(up, y)]) for y in box.outliers)
        return
    for row in range(0, len(layer.y), step):
        x, y = layer.x[row], layer.y[row]
        details = {name: values[row] for name, values in layer.details.items()}
        if any(map(math.isnan, details.values())):
            continue  # This is only a corner of a stepped line.
        x2, y2 = (x if layer.x2 is None else layer.x2[row]), (y if layer.y2 is None else layer.y2[row])
        position = [_line(across, x, x2), _line(up, y, y2)]
        if layer.mark == "bars" and up.label == "rows" and not across.ticks:  # A histogram counts a range.
            position[0] = _line(across, x - layer.width / 2, x + layer.width / 2)
        lines = [*layer.labels[row : row + 1], *position]
        lines += [_line(Axis(name), value) for name, value in details.items()]
        yield from ((*end, lines) for end in dict.fromkeys([(x, y), (x2, y2)]))


def _line(axis: Axis, *ends: float) -> str:
    text = " to ".join(dict.fromkeys(_value(axis, end) for end in ends))
    return f"{axis.label}: {text}" if axis.label else text


def _value(axis: Axis, position: float) -> str:
    if axis.ticks:
        return axis.ticks[min(max(round(position), 0), len(axis.ticks) - 1)]
    if axis.scale == "date":
        return Column(np.array([position]), "date").tolist()[0]
    value = 10**position if axis.scale == "log" else position
    return f"{value + 0.0:.{15 if abs(value) >= 1e6 else 7}g}"
