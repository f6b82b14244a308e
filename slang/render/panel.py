"""This module draws one chart on matplotlib's axes."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure, SubFigure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.transforms import Affine2D, Bbox, Transform
from rich.cells import cell_len

from slang.data.table import Array
from slang.render.canvas import INK, MUTED, wrap
from slang.render.palette import COLOURS, colour
from slang.render.scale import Scale
from slang.render.scene import Box, Scene
from slang.reports.blocks import Layer

CHARACTERS_ACROSS = 64
MOST_VECTORS = 600
MOST_LABELS = 60
DOTTED_LINE = 15
MOST_NAMES = 80
MARKERS = "os^DvPX<>"
DASHES = ("solid", "dashdot", "dotted")
BAND_OPACITY = 0.28


@dataclass
class Panel:
    """A panel is one chart's axes. Marks go through `transform`, which swaps x and y in a flipped chart.

    `room` is about how many characters fit across it.
    """

    axes: Axes
    scene: Scene
    transform: Transform
    marker_scale: float = 1
    room: int = CHARACTERS_ACROSS

    @staticmethod
    def on(part: SubFigure, scene: Scene, flipped: bool, room: int) -> Panel:
        axes = part.add_subplot()
        swap = Affine2D.from_values(0, 1, 1, 0, 0, 0) if flipped else Affine2D()
        panel = Panel(axes, scene, swap + axes.transData, room=room)
        panel.draw()
        panel.frame(*((scene.y, scene.x) if flipped else (scene.x, scene.y)))
        if flipped and scene.x.axis.ticks:
            axes.invert_yaxis()
        part.suptitle(wrap(scene.title, room * 5 // 6, 3), x=0.01, ha="left", fontsize=11)
        if scene.remark:
            axes.set_title(wrap(scene.remark, room - 4, 3), loc="right", fontsize=9, color=MUTED)
        panel.legend(part)
        return panel

    def draw(self) -> None:
        self._regions()
        for order, layer in enumerate(self.scene.layers):
            self._layer(layer, {"transform": self.transform, "zorder": 2 + order / len(self.scene.layers)})

    def legend(self, part: Figure | SubFigure) -> None:
        if (scene := self.scene).legend:
            part.legend(
                [self._key(series) for series in scene.legend],
                # A space first, because matplotlib may leave out a name that starts with `_`.
                [" " + wrap(series, self.room - 8, 1) for series in scene.legend],
                loc="outside lower center",
                ncols=legend_columns(scene, self.room),
                handletextpad=0.2,
                columnspacing=1.2,
            )

    def frame(self, across: Scale, side: Scale, crowded: bool = False) -> None:
        longest = min(max((cell_len(label) for _, label in across.ticks(8)), default=0), 16)
        room = self.room - (16 if side.axis.ticks else 0)
        fitting = room // (longest + 1) if across.axis.ticks else min(room // (longest + 2), 8)
        listed = len(side.axis.ticks) in range(1, MOST_NAMES + 1)
        self.axes.set(xlim=(across.low, across.high), ylim=(side.low, side.high))
        for axis, scale, most, width in (
            (self.axes.xaxis, across, fitting, max(room // max(len(across.axis.ticks), 1), 16)),
            (self.axes.yaxis, side, MOST_NAMES if listed else 8, self.room * 2 // 5 + 1),
        ):
            ticks = scale.ticks(4 if crowded else most)
            axis.set_ticks([at for at, _ in ticks], [wrap(label, width, 1) for _, label in ticks])
            axis.set_label_text(
                wrap(scale.axis.label, 18 if crowded else room - 8 if scale is across else 36, 2)
            )
            if scale.axis.ticks:
                axis.set_tick_params(length=0, labelcolor=INK)
            elif not any(layer.mark == "regions" for layer in self.scene.layers):
                axis.grid(True)

    def _layer(self, layer: Layer, common: dict[str, Any]) -> None:
        place = self.scene.places[layer.series]
        hue, x, y = colour(place), layer.x, layer.y
        match layer.mark:
            case "guide":
                common["zorder"] = 3  # Above the points, or a dense cloud would hide it.
                self.axes.plot(x, y, color=MUTED, linewidth=0.9, linestyle=(0, (3, 3)), alpha=0.7, **common)
            case "line":
                lines = sum(each.mark == "line" for each in self.scene.layers)
                weight = 1.8 if lines <= 12 and len(x) < 2000 else 1.1
                dash, dot = _dash(place, layer.dashed), "." if len(x) <= DOTTED_LINE else ""
                self.axes.plot(x, y, color=hue, linewidth=weight, linestyle=dash, marker=dot, **common)
            case "points":
                count = self.scene.count("points")
                size, opacity = (
                    np.interp(math.log10(count), (1.5, 4), (5.5, 2.2)),
                    0.85 if count < 400 else 0.5,
                )
                look: dict[str, Any] = {
                    "marker": self._marker(layer.series),
                    "markersize": size * self.marker_scale,
                    "markeredgewidth": 0,
                    "alpha": opacity,
                }
                self.axes.plot(
                    x, y, linestyle="", color=hue, rasterized=count > MOST_VECTORS, **(common | look)
                )
            case "band":
                assert layer.y2 is not None
                outline = np.column_stack([np.append(x, x[::-1]), np.append(y, layer.y2[::-1])])
                self._shapes([outline], facecolor=to_rgba(hue, BAND_OPACITY), **common)
            case "bars":
                overlaid = self._overlaid(layer)
                corners = _rectangles(x, layer.width * 0.96, np.zeros(len(x)), y)
                self._shapes(corners, facecolor=to_rgba(hue, 0.55 if overlaid else 0.9), **common)
            case "box":
                self._box(x[0], layer.width * 0.75, Box.of(y), hue, common)
            case "segments":
                ends = np.array([[x, y], [layer.x2, layer.y2]]).transpose(2, 0, 1)
                self._lines(ends, color=hue, linewidth=1.3 if len(x) < MOST_VECTORS else 0.6, **common)

    def _marker(self, series: str) -> str:
        """Return a series' marker shape, which tells series apart where colours do not."""
        return MARKERS[self.scene.rank(series) % len(MARKERS)]

    def _overlaid(self, layer: Layer) -> bool:
        others = (each for each in self.scene.layers if each.mark == "bars" and each is not layer)
        return any(np.isin(layer.x, other.x).any() for other in others)

    def _shapes(self, outlines: Any, **look: Any) -> None:
        shapes = PolyCollection(outlines, rasterized=len(outlines) > MOST_VECTORS, **look)
        self.axes.add_collection(shapes, autolim=False)

    def _lines(self, ends: Any, **look: Any) -> None:
        lines = LineCollection(ends, rasterized=len(ends) > MOST_VECTORS, capstyle="round", **look)
        self.axes.add_collection(lines, autolim=False)

    def _box(self, x: float, width: float, box: Box, hue: str, common: dict[str, Any]) -> None:
        body = _rectangles(np.array([x]), width, np.array([box.lower]), np.array([box.upper]))
        self._shapes(body, facecolor=to_rgba(hue, 0.3), edgecolor=hue, linewidth=1.1, **common)
        whiskers = [[(x, box.low), (x, box.lower)], [(x, box.upper), (x, box.high)]]
        median = [(x - width / 2, box.median), (x + width / 2, box.median)]
        self._lines([*whiskers, median], color=hue, linewidth=[1.1, 1.1, 2.2], **common)
        look: dict[str, Any] = {"markersize": 3.5, "fillstyle": "none", "markeredgewidth": 0.7}
        self.axes.plot(np.full(len(box.outliers), x), box.outliers, "o", color=hue, **(common | look))

    def _regions(self) -> None:
        if not (layers := [layer for layer in self.scene.layers if layer.mark == "regions"]):
            return
        xs = np.unique(np.concatenate([layer.x for layer in layers]))
        ys = np.unique(np.concatenate([layer.y for layer in layers]))
        cells = np.zeros((len(ys), len(xs), 4))
        for layer in layers:
            hue = to_rgba(colour(self.scene.places[layer.series]), 0.25)
            cells[np.searchsorted(ys, layer.y), np.searchsorted(xs, layer.x)] = hue
        self.axes.pcolormesh(xs, ys, cells, shading="nearest", rasterized=True, transform=self.transform)

    def _key(self, series: str) -> Artist:
        place, marks = self.scene.places[series], self.scene.marks(series)
        if marks == {"band"}:
            return Patch(
                facecolor=colour(place), alpha=1 - (1 - BAND_OPACITY) ** (self.scene.nesting(series) + 1)
            )
        if not marks & {"line", "segments", "points"} or marks & {"bars", "box"}:
            return Patch(facecolor=colour(place), alpha=0.3 if marks == {"regions"} else 0.8)
        dash: Any = _dash(place, self.scene.dashed(series)) if marks & {"line", "segments"} else "none"
        marker = self._marker(series) if "points" in marks else ""
        return Line2D([], [], color=colour(place), linestyle=dash, linewidth=1.8, marker=marker, markersize=5)

    def placed(self, points: Array) -> Array:
        """Return where points are in the finished picture, as shares of it from its top left."""
        return (self.transform - self.axes.figure.transFigure).transform(points) * [1, -1] + [0, 1]

    def label_points(self) -> None:
        """Put each label on a free side of its point. A label that finds no free side is left out."""
        frame = self.axes.get_window_extent()
        points = self.scene.labelled(MOST_LABELS)
        taken = [Bbox([at, at]).padded(2) for at in self.transform.transform([each[1:] for each in points])]
        first_label = len(taken)
        for label, x, y in points:
            # The name of a segment's end may cover a point, rather than be left out.
            obstacles = taken[first_label:] if label in self.scene.end_labels else taken
            where: dict[str, Any] = {"xycoords": self.transform, "textcoords": "offset points"}
            text = self.axes.annotate(wrap(label, 20, 1), (x, y), (0, 0), fontsize=9, **where)
            text.set_in_layout(False)
            for offset, across, up in (
                ((4, 0), "left", "center"),
                ((-4, 0), "right", "center"),
                ((0, 3), "center", "bottom"),
                ((0, -4), "center", "top"),
            ):
                text.set(position=offset, horizontalalignment=across, verticalalignment=up)
                box = text.get_window_extent()
                if frame.x0 <= box.x0 and box.x1 <= frame.x1 and not box.count_overlaps(obstacles):
                    taken.append(box)
                    break
            else:
                text.remove()


def legend_columns(scene: Scene, room: int) -> int:
    longest = min(max(map(cell_len, scene.legend), default=0), room - 8)
    rows = math.ceil(len(scene.legend) / max((room + 6) // (longest + 7), 1))
    return math.ceil(len(scene.legend) / rows) if rows else 1


def _dash(place: int, dashed: bool) -> Any:
    """Return a line's dash pattern, which tells series apart once the colours run out."""
    return "dashed" if dashed else DASHES[place // len(COLOURS) % len(DASHES)]


def _rectangles(x: Array, width: float, low: Array, high: Array) -> Array:
    left, right = x - width / 2, x + width / 2
    return np.array([[left, low], [left, high], [right, high], [right, low]]).transpose(2, 0, 1)
