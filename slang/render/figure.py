"""This module draws charts as a picture, with matplotlib."""

from __future__ import annotations

import math
from collections.abc import Sequence

from matplotlib.figure import Figure
from matplotlib.transforms import Affine2D
from rich.cells import cell_len

from slang.render.canvas import picture, wrap
from slang.render.palette import Palette
from slang.render.panel import CHARACTERS_ACROSS, MOST_NAMES, Panel, legend_columns
from slang.render.scene import Scene, scene_of
from slang.render.tips import MOST_TIPS, Tip, tips_of
from slang.reports.blocks import Chart

WIDTH, HEIGHT = 5.6, 3.7
# A page's charts are narrower, so that their text can still be read when a phone shrinks them.
PAGE_SHARE = 0.79
LINE_HEIGHT = 0.19
MOST_POINTS = 10_000


def chart_picture(charts: Sequence[Chart], palette: Palette, kind: str) -> bytes:
    """Return one picture, with a panel for each chart."""
    return _drawn(charts, palette, kind, inline=False)[0]


def page_picture(chart: Chart, palette: Palette) -> tuple[bytes, list[Tip]]:
    """Return a chart as SVG for a page, with the values of its marks."""
    file, panels = _drawn([chart], palette, "svg", inline=True)
    return file, [
        tip for each in panels for tip in tips_of(each.scene, each.placed, MOST_TIPS // len(panels))
    ]


def _drawn(charts: Sequence[Chart], palette: Palette, kind: str, inline: bool) -> tuple[bytes, list[Panel]]:
    if charts[0].panels:
        return _matrix_picture(charts[0], palette, kind, inline)
    scenes = [scene_of(chart, palette, MOST_POINTS) for chart in charts]
    share = PAGE_SHARE if inline else 1
    room = int(CHARACTERS_ACROSS * share)
    flips = [chart.flipped or _crowded(chart, room) for chart in charts]
    columns = math.ceil(math.sqrt(len(charts))) if len(charts) != 3 else 3
    heights = [_height(scene, flipped, room, HEIGHT * share**0.5) for scene, flipped in zip(scenes, flips)]
    rows = [max(heights[start : start + columns]) for start in range(0, len(charts), columns)]
    panels: list[Panel] = []

    def draw(figure: Figure) -> None:
        figure.set_size_inches(WIDTH * share * columns, sum(rows))
        figure.set_layout_engine("constrained", w_pad=0.07, h_pad=0.05)
        parts = figure.subfigures(len(rows), columns, squeeze=False, height_ratios=rows, facecolor="none")
        panels.extend(Panel.on(*each, room) for each in zip(parts.flat, scenes, flips))
        if labelled := [panel for panel in panels if panel.scene.labelled(1)]:
            figure.draw_without_rendering()
            for panel in labelled:
                panel.label_points()

    return picture(draw, "".join(map(_words, scenes)), kind, inline), panels


def _matrix_picture(chart: Chart, palette: Palette, kind: str, inline: bool) -> tuple[bytes, list[Panel]]:
    """Return a square of panels, with labels on the outer axes only. The diagonal's heights have no scale."""
    side = math.isqrt(len(chart.panels))
    scenes = [scene_of(panel, palette, MOST_POINTS) for panel in chart.panels]
    panels: list[Panel] = []

    def draw(figure: Figure) -> None:
        inches = max(WIDTH, 0.8 + 1.5 * side)
        figure.set_size_inches(inches, inches)
        figure.set_layout_engine("constrained")
        panels.extend(
            Panel(axes, scene, axes.transData, 0.55)
            for axes, scene in zip(figure.subplots(side, side).flat, scenes)
        )
        for at, panel in enumerate(panels):
            row, column = divmod(at, side)
            if row == column:
                panel.transform = (
                    Affine2D().scale(1, 1 / panel.scene.y.high) + panel.axes.get_xaxis_transform()
                )
            panel.draw()
            # A neighbour in the same column or row has the scale of the variable itself.
            across, up = scenes[(column + 1) % side * side + column], scenes[row * side + (row + 1) % side]
            panel.frame(across.x, up.y, crowded=True)
            panel.axes.label_outer()
        figure.suptitle(
            wrap(f"{chart.title}. {scenes[1].remark}".strip(". "), 54, 3), x=0.01, ha="left", fontsize=11
        )
        panels[1].legend(figure)

    return picture(draw, chart.title + "".join(map(_words, scenes)), kind, inline), panels


def _words(scene: Scene) -> str:
    axes = [text for axis in (scene.x.axis, scene.y.axis) for text in (axis.label, *axis.ticks)]
    labels = [label for layer in scene.layers for label in layer.labels]
    return "".join([scene.title, *axes, *scene.legend, *labels])


def _crowded(chart: Chart, room: int) -> bool:
    """Return whether the names of categories would touch along the bottom, and so go down the side."""
    names = chart.x.ticks
    lines = any(layer.mark == "line" for layer in chart.layers)
    return not lines and len(names) * (max(map(cell_len, names), default=0) + 1) > room


def _height(scene: Scene, flipped: bool, room: int, usual: float) -> float:
    names = len((scene.x if flipped else scene.y).axis.ticks)
    plot = 1.2 + min(names * 0.36, 2.2 + names * 0.11) if 0 < names <= MOST_NAMES else usual
    legend = math.ceil(len(scene.legend) / legend_columns(scene, room))
    return plot + LINE_HEIGHT * (legend + 1 if scene.remark else legend)
