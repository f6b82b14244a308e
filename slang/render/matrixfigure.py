"""This module draws a shaded Grid, such as a confusion matrix, as a picture."""

from __future__ import annotations

import numpy as np
from matplotlib.figure import Figure
from rich.cells import cell_len

from slang.render.canvas import INK, picture, wrap
from slang.render.formatting import format_grid
from slang.reports.blocks import Grid

MOST_CLASSES = 40
LONGEST_NAME = 24
INCHES_A_CHARACTER = 0.08


def matrix_picture(grid: Grid, title: str, kind: str) -> bytes:
    shown = format_grid(grid, MOST_CLASSES)
    side = shown.fields[0]
    fields = [field for field in shown.fields if field.shades is not None][:MOST_CLASSES]
    shades = np.array([field.shades for field in fields]).T
    rows = [wrap(name, LONGEST_NAME, 1) for name in side.cells]
    columns = [wrap(field.name, LONGEST_NAME, 1) for field in fields]
    title = f"{title} {shown.remark}".strip()

    def draw(figure: Figure) -> None:
        widest = max(len(text) for field in fields for text in field.cells) * INCHES_A_CHARACTER
        cell = max(0.9 if len(fields) <= 4 else 0.6, widest + 0.15)
        longest = max(map(cell_len, rows + columns)) * INCHES_A_CHARACTER
        turned = longest > cell
        width, height = cell * len(columns) + longest + 1, cell * len(rows) + (longest if turned else 0) + 1
        figure.set_size_inches(max(width, 4), height)
        figure.set_layout_engine("constrained")
        figure.suptitle(wrap(title, int(max(width, 4) * 9), 2), x=0.01, ha="left", size=11)
        axes = figure.add_subplot()
        colours, least = ("RdBu", -1) if shades.min() < 0 else ("Blues", 0)
        axes.pcolormesh(range(len(columns)), range(len(rows)), shades, cmap=colours, vmin=least, vmax=1)
        for column, field in enumerate(fields):
            for row, count in enumerate(field.cells):
                ink = "white" if abs(shades[row, column]) > 0.6 else INK
                axes.text(column, row, count, ha="center", va="center", color=ink)
        axes.set_xticks(range(len(columns)), columns, rotation=90 if turned else 0)
        axes.set_yticks(range(len(rows)), rows)
        axes.set_ylabel(wrap(side.name, 30, 1))
        axes.tick_params(length=0, labelcolor=INK, labeltop=True, labelbottom=False)
        axes.spines[:].set_visible(False)
        axes.invert_yaxis()

    return picture(draw, "".join([title, side.name, *rows, *columns]), kind)
