"""This module draws a Grid in the terminal. Like R, it continues a wide table below and cuts no number."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from rich.text import Text

from slang.render.console import Pen
from slang.render.formatting import MISSING, FormattedColumn, FormattedTable, format_grid
from slang.render.palette import COLOURS
from slang.reports.blocks import Grid

GAP = 2
BAR = 30
NARROW_BAR = 8
NARROW_TEXT = 24
EIGHTHS = " ▏▎▍▌▋▊▉"
SHADE_MARKS = " ░▒▓█"
# From grey to strong blue, not from light to dark, since the background may be either.
SHADE_STYLES = ("dim", "", "#ffffff on #5f6f87", "#ffffff on #2f6faf", "bold #ffffff on #005fd7")
NEGATIVE_STYLES = ("dim", "", "#ffffff on #876f5f", "#ffffff on #a85a32", "bold #ffffff on #c43c00")
SHADE_STEPS = (0.02, 0.15, 0.4, 0.7)


@dataclass
class Strip:
    """A strip is one column of a table on the screen: its heading, then its cells."""

    cells: list[Text]
    width: int
    right: bool = False

    @staticmethod
    def of(cells: list[Text], right: bool = False) -> Strip:
        return Strip(cells, max(cell.cell_len for cell in cells), right)


def grid_lines(pen: Pen, grid: Grid) -> Iterator[Text]:
    shown = format_grid(grid, grid.most)
    strips = [_strip(pen, field, shown) for field in shown.fields]
    room = pen.width - (2 if shown.best else 0)
    barred = [(index, field.bars) for index, field in enumerate(shown.fields) if field.bars is not None]
    _narrow(strips, room - len(barred) * (NARROW_BAR + GAP))
    for index, bars in barred:
        width = min(max(room - _width(strips) - GAP, NARROW_BAR), BAR)
        cells = [_bar(pen, start * width, end * width) for start, end in bars]
        strips.insert(index + 1, Strip([Text(), *cells], width))
    for index, block in enumerate(_blocks(strips, room)):
        if index:
            yield Text()
        yield from _block_lines(pen, block, shown)
    if shown.remark:
        yield from pen.prose(shown.remark, "dim")


def _strip(pen: Pen, field: FormattedColumn, shown: FormattedTable) -> Strip:
    cells = [pen.text(cell, "dim" if cell == MISSING else "") for cell in field.cells]
    heading = pen.text(field.name, "bold")
    if any(field.spreads):
        widest = max(map(len, field.spreads))
        spreads = [f" ± {spread:>{widest}}" for spread in field.spreads]
        blank = Text(" " * len(pen.safe(spreads[0])))
        for cell, spread, known in zip(cells, spreads, field.spreads):
            cell.append(pen.text(spread, "dim") if known else blank)
    if field.shades is not None:
        width = max(cell.cell_len for cell in [heading, *cells])
        cells = [_shaded(pen, cell, share, width) for cell, share in zip(cells, field.shades)]
        heading += " " if pen.coloured else "  " if pen.unicode else ""
    for row in shown.best:
        cells[row].stylize("bold")
    return Strip.of([heading, *cells], field.numeric)


def _shaded(pen: Pen, cell: Text, share: float, width: int) -> Text:
    step = sum(abs(share) >= bound for bound in SHADE_STEPS)
    if pen.coloured:
        return Text.assemble(
            (f"{cell.plain:>{width}} ", (SHADE_STYLES if share >= 0 else NEGATIVE_STYLES)[step])
        )
    return cell + f" {SHADE_MARKS[step]}" if pen.unicode else cell


def _bar(pen: Pen, start: float, end: float) -> Text:
    if not pen.unicode:
        return Text.assemble(" " * round(start), ("#" * (round(end) - round(start)), COLOURS[0]))
    whole, part = divmod(max(round((end - round(start)) * 8), 0), 8)
    return Text.assemble(" " * round(start), ("█" * whole + EIGHTHS[part].strip(), COLOURS[0]))


def _width(strips: list[Strip]) -> int:
    return sum(strip.width + GAP for strip in strips) - GAP


def _narrow(strips: list[Strip], room: int) -> None:
    """Narrow text columns if that keeps the table in one block, and any wider than half the screen."""
    texts = [strip for strip in strips if not strip.right]
    fixed = _width(strips) - sum(strip.width for strip in texts)
    fitting = (
        limit
        for limit in range(room, NARROW_TEXT - 1, -1)
        if fixed + sum(min(strip.width, limit) for strip in texts) <= room
    )
    limit = next(fitting, room // 2 - GAP)
    for strip in strips:
        digits = max((cell.cell_len for cell in strip.cells[1:]), default=0) if strip.right else 0
        strip.width = min(strip.width, max(limit, digits, 2))


def _blocks(strips: list[Strip], room: int) -> Iterator[list[Strip]]:
    """Yield runs of columns that fit. A first column of text names the rows, so each run repeats it."""
    block: list[Strip] = []
    for strip in strips:
        if block and _width([*block, strip]) > room:
            yield block
            block = strips[:1] if not strips[0].right and _width([strips[0], strip]) <= room else []
        block.append(strip)
    if block:
        yield block


def _block_lines(pen: Pen, strips: list[Strip], shown: FormattedTable) -> Iterator[Text]:
    blank = Text("  " if shown.best else "")
    for row in range(shown.rows + 1):
        margin = pen.text("★ ", "bold green") if row - 1 in shown.best else blank
        parts = [pen.wrapped(strip.cells[row], strip.width) for strip in strips]
        for index in range(max(map(len, parts))):
            cells = [part[index] if index < len(part) else Text() for part in parts]
            yield margin + Text(" " * GAP).join(map(_padded, cells, strips))
            margin = blank
        if row == 0:
            yield blank + pen.text("─" * _width(strips), "dim")


def _padded(cell: Text, strip: Strip) -> Text:
    padding = Text(" " * (strip.width - cell.cell_len))
    return padding + cell if strip.right else cell + padding
