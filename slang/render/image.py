"""This module writes what a statement shows as a PNG, SVG or PDF file."""

from __future__ import annotations

from pathlib import Path

import numpy as np

from slang.core.errors import SlangError
from slang.data.write import atomic
from slang.render.formatting import format_grid
from slang.render.palette import Palette
from slang.reports.blocks import Axis, Block, Chart, Grid, Layer, Shown, Tree
from slang.reports.headings import charts_alone, headed

KINDS = ("png", "svg", "pdf")
MOST_PANELS = 36


def write_image(shown: Shown, path: Path) -> None:
    kind = path.suffix.lower().removeprefix(".")
    if kind not in KINDS:
        raise SlangError(f"`{path.name}` is not a picture's name.", "End it in `.png`, `.svg` or `.pdf`.")
    content = _picture(shown.blocks, kind)
    with atomic(path) as temporary:
        temporary.write_bytes(content)


def _picture(blocks: tuple[Block, ...], kind: str) -> bytes:
    """Draw the first of these that the blocks have: charts, a tree, a table with bars, a shaded table."""
    from slang.render.figure import chart_picture
    from slang.render.matrixfigure import matrix_picture
    from slang.render.treefigure import tree_picture

    charts = charts_alone(blocks)
    if not charts and (trees := [block for block in blocks if isinstance(block, Tree) and block.branches]):
        _check_count(len(trees), "trees", 1)
        return tree_picture(trees[0], kind)
    grids = [
        (block, title) for title, block in headed(blocks) if isinstance(block, Grid) and len(block.table)
    ]
    if charts := charts or [_bar_chart(grid, title) for grid, title in grids if grid.bars]:
        _check_count(len(charts), "charts", MOST_PANELS)
        return chart_picture(charts, Palette(), kind)
    if matrices := [(grid, title) for grid, title in grids if grid.shaded]:
        _check_count(len(matrices), "tables", 1)
        return matrix_picture(*matrices[0], kind)
    raise SlangError("There is no picture to write.", "Make one with `plot`, or write a `.csv` file.")


def _check_count(count: int, things: str, most: int) -> None:
    if count > most:
        hint = "Pick one model, as in `fit$best`."
        raise SlangError(f"There are {count:,} {things}, and a picture holds {most}.", hint)


def _bar_chart(grid: Grid, title: str) -> Chart:
    shown = format_grid(grid, grid.most)
    bars = next(field for field in shown.fields if field.bars is not None)
    words = [field.cells for field in shown.fields if not field.numeric] or [shown.fields[0].cells]
    names = tuple(", ".join(cells) for cells in zip(*words))
    layer = Layer("bars", np.arange(shown.rows), bars.column.values)
    title = f"{title} {shown.remark}".strip()
    return Chart(title, Axis(ticks=names), Axis(bars.name), (layer,), flipped=True)
