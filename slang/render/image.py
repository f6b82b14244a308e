"""What a statement shows, as a PNG, SVG or PDF file."""

from __future__ import annotations

from pathlib import Path

import numpy as np

from slang.blocks import Axis, Block, Chart, Grid, Layer, Shown, Tree
from slang.data.write import atomic
from slang.errors import SlangError
from slang.render.palette import Palette
from slang.render.sheet import sheet_of

KINDS = ("png", "svg", "pdf")
MOST_PANELS = 36
PICK_ONE = "Pick one model, as in `fit$best`."


def write_image(shown: Shown, path: Path) -> None:
    kind = path.suffix.lower().removeprefix(".")
    if kind not in KINDS:
        raise SlangError(f"`{path.name}` is not a picture's name.", "End it in `.png`, `.svg` or `.pdf`.")
    content = _picture(shown.blocks, kind)
    with atomic(path) as temporary:
        temporary.write_bytes(content)


def _picture(blocks: tuple[Block, ...], kind: str) -> bytes:
    from slang.render.figure import chart_picture
    from slang.render.treefigure import tree_picture

    charts = [block for block in blocks if isinstance(block, Chart)]
    trees = [block for block in blocks if isinstance(block, Tree) and block.branches]
    if trees and not charts:
        if len(trees) > 1:
            raise SlangError(f"There are {len(trees)} trees, and a picture holds one.", PICK_ONE)
        return tree_picture(trees[0], trees[0].most, kind)
    charts = charts or [_bar_chart(block) for block in blocks if isinstance(block, Grid) and block.bars]
    if not charts:
        raise SlangError("There is no picture to write.", "Make one with `plot`, or write a `.csv` file.")
    if len(charts) > MOST_PANELS:
        raise SlangError(f"There are {len(charts):,} charts, and a picture holds {MOST_PANELS}.", PICK_ONE)
    return chart_picture(charts, Palette(), kind)


def _bar_chart(grid: Grid) -> Chart:
    sheet = sheet_of(grid, grid.most)
    bars = next(field for field in sheet.fields if field.bars is not None)
    words = [field.cells for field in sheet.fields if not field.numeric] or [sheet.fields[0].cells]
    names = tuple(", ".join(cells) for cells in zip(*words))
    layer = Layer("bars", np.arange(sheet.rows), bars.column.values)
    title = f"{bars.name} by {sheet.fields[0].name}"
    return Chart(title, Axis(ticks=names), Axis(bars.name), (layer,), flipped=True)
