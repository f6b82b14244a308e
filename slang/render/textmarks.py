"""This module draws the marks of a Chart as characters. It locks plotext, whose state is global."""

from __future__ import annotations

import functools
import itertools
import threading
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np
import plotext
from rich.color import Color
from rich.text import Text

from slang.data.table import Array
from slang.render.console import Pen
from slang.render.palette import colour
from slang.render.scale import Scale
from slang.render.scene import Box, Scene
from slang.render.text import shortened
from slang.reports.blocks import Layer

MOST_LABELS = 8
FAINT = "#808080"
SYMBOLS = "*o+x#@%&=svz"
BAR_FILLS, BOX_FILLS = "█░▒▓", "▒░▓"
REGION_FILLS = ".:'-~,`^_;!/"
FEW_POINTS = 300
BAND_SHADES = "░▒▓"
# Box-drawing characters, by the sum of their arms.
LEFT, RIGHT, DOWN, UP = 1, 2, 4, 8
JOINTS = " ───│┐┌┬│┘└┴│┤├┼"
_plotext_lock = threading.Lock()


def to_cells(scale: Scale, values: Array, count: int, backward: bool = False) -> Array:
    """Return positions in character cells, where the middle of the first cell is 0."""
    shares = 1 - scale.share(values) if backward else scale.share(values)
    return np.clip(shares * count - 0.5, -0.499, count - 0.501)


@dataclass
class PlotArea:
    """This is the area inside a text chart's axes, on which the marks are drawn.

    Each of `strokes` tells plotext the columns, rows, marker and colour, and whether to join the points.
    """

    pen: Pen
    scene: Scene
    flipped: bool
    width: int
    height: int
    strokes: list[tuple[Array, Array, str, str, bool]] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.arms = np.zeros((self.width, self.height), int)

    @property
    def downward(self) -> bool:
        return self.flipped and bool(self.scene.x.axis.ticks)

    @functools.cached_property
    def square(self) -> bool:
        """Return whether all segments are horizontal or vertical, as a dendrogram's are."""
        segments = [layer for layer in self.scene.layers if layer.mark == "segments"]
        return bool(segments) and all(
            ((layer.x == layer.x2) | (layer.y == layer.y2)).all() for layer in segments
        )

    def cells(self, x: Array, y: Array) -> tuple[Array, Array]:
        if self.flipped:
            return to_cells(self.scene.y, y, self.width), to_cells(
                self.scene.x, x, self.height, self.downward
            )
        return to_cells(self.scene.x, x, self.width), to_cells(self.scene.y, y, self.height)

    def marker(self, series: str, mark: str) -> str:
        """Return fine dots for a series that is alone or has a colour, and else a symbol of its own."""
        legend = self.scene.legend
        several = len(legend) > 1 and series in legend
        index = 0 if self.pen.coloured else self.scene.rank(series)
        if mark == "regions":
            return REGION_FILLS[self.scene.rank(series)]
        if mark in ("bars", "box"):
            fills = (BAR_FILLS if mark == "bars" else BOX_FILLS) if self.pen.unicode else "#"
            return (fills + SYMBOLS.replace("#", ""))[index]
        if not self.pen.unicode or (several and not self.pen.coloured):
            return SYMBOLS[index]
        return (
            "•" if mark == "points" and (several or self.scene.count("points") <= FEW_POINTS) else "braille"
        )

    def shade(self, series: str) -> str:
        shades = BAND_SHADES if self.pen.unicode else ".:;"
        return shades[self.scene.nesting(series) % len(shades)]

    def key(self, series: str) -> Text:
        marks = self.scene.marks(series)
        mark = next((mark for mark in ("line", "points", "bars", "box") if mark in marks), "segments")
        marker = self.shade(series) if marks == {"band"} else self.marker(series, mark)
        line = "╌╌" if self.scene.dashed(series) else "━━"
        sample = marker if marker != "braille" else "•" if mark == "points" else line
        if "regions" in marks:
            sample = self.marker(series, "regions") + (sample if len(marks) > 1 else "")
        return Text.assemble((sample, colour(self.scene.places[series])))

    def drawn(self) -> list[Text]:
        for layer in _tall_bars_first(self.scene.layers):
            self._add(layer)
        with _plotext_lock:
            plotext.main().clear_figure()
            plotext.limit_size(False, False)
            plotext.plot_size(self.width, self.height)
            plotext.theme("clear")
            plotext.frame(False)
            plotext.xticks([])
            plotext.yticks([])
            for columns, rows, marker, hue, joined in self.strokes:
                # plotext puts its limits at the middles of the outermost dots, of which braille has 2 by 4.
                wide, high = (2, 4) if marker == "braille" else (1, 1)
                x = ((columns + 0.5) * wide - 0.5) / max(self.width * wide - 1, 1)
                y = ((rows + 0.5) * high - 0.5) / max(self.height * high - 1, 1)
                draw = plotext.plot if joined else plotext.scatter
                rgb = tuple(Color.parse(hue).get_truecolor())
                draw(x.clip(0, 1).tolist(), y.clip(0, 1).tolist(), marker=marker, color=rgb)
            plotext.xlim(0, 1)
            plotext.ylim(0, 1)
            built = plotext.build()
            plotext.clear_figure()
        lines = [Text.from_ansi(line) for line in built.split("\n")[: self.height]]
        self._label(lines)
        return lines

    def _add(self, layer: Layer) -> None:
        hue = colour(self.scene.places[layer.series])
        marker = self.marker(layer.series, layer.mark)
        columns, rows = self.cells(layer.x, layer.y)
        match layer.mark:
            case "guide":
                self.strokes.append(
                    (*_along(columns, rows, 2), "·" if self.pen.unicode else ".", FAINT, False)
                )
            case "line" if layer.dashed:
                self.strokes.append((*_along(columns, rows, 2), marker, hue, False))
            case "line" | "points":
                self.strokes.append((columns, rows, marker, hue, layer.mark == "line"))
            case "regions":
                self.strokes.append((*self._covered(layer), marker, hue, False))
            case "band":
                assert layer.y2 is not None
                order = np.argsort(layer.x)
                x = np.linspace(layer.x.min(), layer.x.max(), 2 * self.width)
                low, high = (np.interp(x, layer.x[order], y[order]) for y in (layer.y, layer.y2))
                self._fill(x, x, low, high, self.shade(layer.series), hue)
            case "bars":
                x, half = layer.x[layer.y != 0], 0 if self.downward else layer.width * 0.499
                self._fill(x - half, x + half, np.zeros(len(x)), layer.y[layer.y != 0], marker, hue)
            case "box":
                self._box(layer.x[:1], Box.of(layer.y), marker, hue)
            case "segments":
                assert layer.x2 is not None
                assert layer.y2 is not None
                ends = np.column_stack([columns, rows, *self.cells(layer.x2, layer.y2)])
                if self.square:
                    self._rule(np.rint(ends).astype(int), hue)
                else:
                    self.strokes += [(each[::2], each[1::2], marker, hue, True) for each in ends]

    def _rule(self, segments: Array, hue: str) -> None:
        """Draw horizontal and vertical segments with box characters, joined to those drawn before."""
        touched = np.zeros(self.arms.shape, bool)
        for left, bottom, right, top in np.sort(segments.reshape(-1, 2, 2), axis=1).reshape(-1, 4):
            self.arms[left:right, bottom] |= RIGHT
            self.arms[left + 1 : right + 1, bottom] |= LEFT
            self.arms[left, bottom:top] |= UP
            self.arms[left, bottom + 1 : top + 1] |= DOWN
            touched[left : right + 1, bottom : top + 1] = True
        for arms in np.unique(self.arms[touched]):
            columns, rows = np.nonzero(touched & (self.arms == arms))
            self.strokes.append((columns, rows, self.pen.safe(JOINTS[arms or LEFT]), hue, False))

    def _fill(self, x: Array, x2: Array, y: Array, y2: Array, marker: str, hue: str) -> None:
        """Fill rectangles, each given by two corners."""
        filled = np.zeros((self.width, self.height), bool)
        corners = np.sort(np.rint([self.cells(x, y), self.cells(x2, y2)]).astype(int), axis=0)
        for left, bottom, right, top in corners.reshape(4, -1).T:
            filled[left : right + 1, bottom : top + 1] = True
        if filled.any():
            columns, rows = np.nonzero(filled)
            self.strokes.append((columns, rows, marker, hue, False))

    def _box(self, x: Array, box: Box, marker: str, hue: str) -> None:
        whisker, median = ("─┃" if self.flipped else "│━") if self.pen.unicode else "-|"
        for low, high, symbol in (
            (box.low, box.high, whisker),
            (box.lower, box.upper, marker),
            (box.median, box.median, median),
        ):
            self._fill(x, x, np.array([low]), np.array([high]), symbol, hue)
        x = x.repeat(len(box.outliers))
        self._fill(x, x, box.outliers, box.outliers, "∘" if self.pen.unicode else "o", hue)

    def _covered(self, layer: Layer) -> tuple[Array, Array]:
        """Return the cells whose nearest grid point is in the layer. The grid may be the coarser one."""
        regions = [each for each in self.scene.layers if each.mark == "regions"]
        grid = [np.concatenate(axis) for axis in zip(*(self.cells(each.x, each.y) for each in regions))]
        own, nearest = [], []
        for values, mine, count in zip(grid, self.cells(layer.x, layer.y), (self.width, self.height)):
            steps = np.unique(values)
            own.append(np.searchsorted(steps, mine))
            nearest.append(np.searchsorted((steps[1:] + steps[:-1]) / 2, np.arange(count)))
        owned = np.zeros([max(a.max(), b.max()) + 1 for a, b in zip(own, nearest)], bool)
        owned[own[0], own[1]] = True
        columns, rows = np.nonzero(owned[np.ix_(*nearest)])
        return columns, rows

    def _label(self, lines: list[Text]) -> None:
        """Write the labels of a few points, at most one to a line."""
        found: dict[int, tuple[int, str]] = {}
        for label, x, y in self.scene.labelled(MOST_LABELS):
            column, row = (round(float(cell)) for cell in self.cells(np.array(x), np.array(y)))
            found.setdefault(self.height - 1 - row, (column, label))
        for row, (column, label) in found.items():
            text = Text(shortened(self.pen.safe(label), self.width // 3, self.pen.safe("…")))
            fits = column + 1 + text.cell_len <= self.width
            start = column + 1 if fits else column - text.cell_len
            lines[row] = lines[row][:start] + text + lines[row][start + text.cell_len :]


def _tall_bars_first(layers: list[Layer]) -> Iterator[Layer]:
    """Order the layers so that a shorter bar is drawn after a taller one, which would hide it."""
    for mark, run in itertools.groupby(layers, lambda layer: layer.mark):
        if mark != "bars":
            yield from run
            continue
        bars = [replace(each, x=x, y=y) for each in run for x, y in zip(each.x[:, None], each.y[:, None])]
        yield from sorted(bars, key=lambda bar: -abs(bar.y[0]))


def _along(columns: Array, rows: Array, spacing: float) -> tuple[Array, Array]:
    """Return evenly spaced points of a line. A cell is twice as high as it is wide."""
    distance = np.append(0, np.hypot(np.diff(columns), 2 * np.diff(rows)).cumsum())
    stops = np.arange(0, distance[-1] + 1e-9, spacing)
    return np.interp(stops, distance, columns), np.interp(stops, distance, rows)
