"""This module renders blocks in the terminal."""

from __future__ import annotations

import math
from collections.abc import Iterator

from rich.console import RenderableType
from rich.text import Text

from slang.render.console import Lines, Pen
from slang.render.outline import drawn, outline
from slang.render.scene import places_of
from slang.render.textgrid import grid_lines
from slang.reports import blocks
from slang.reports.output import Section

STYLES = {"title": "bold", "heading": "bold cyan", "finding": "bold", "plain": "", "aside": "dim"}
ROOM_FOR_A_RULE = 30
MOST_PANELS = 6


def render_section(section: Section, width: int) -> RenderableType:
    """Render a section's blocks, then its notes, then a blank line. An empty section gives nothing."""
    return Lines(lambda pen: _section_lines(pen, section), width)


def _section_lines(pen: Pen, section: Section) -> Iterator[Text]:
    previous: blocks.Block | None = None
    for block in section.shown.blocks if section.shown else ():
        if not (lines := list(_block_lines(pen, block))):
            continue
        if previous is not None and _apart(previous, block):
            yield Text()
        yield from lines
        previous = block
    if previous is not None:
        yield Text()
    for note in section.notes:
        yield from pen.prose(note, label=pen.text("Note: ", "yellow"))
    if section.notes:
        yield Text()


def _apart(first: blocks.Block, second: blocks.Block) -> bool:
    """Return whether a blank line parts two blocks. None follows a heading or comes before an aside."""
    before, after = (block.role if isinstance(block, blocks.Text) else None for block in (first, second))
    if after in ("title", "heading", "finding"):
        return True
    if before == "title":
        return after is None
    return not (before == "heading" or after == "aside" or (before and after))


def _block_lines(pen: Pen, block: blocks.Block) -> Iterator[Text]:
    match block:
        case blocks.Text(text, role):
            lines = list(pen.prose(text, STYLES[role]))
            yield from lines
            if role == "title":
                yield pen.text("━" * max(line.cell_len for line in lines), "cyan")
        case blocks.Grid():
            yield from grid_lines(pen, block)
        case blocks.Tree():
            yield from _tree_lines(pen, block)
        case blocks.Chart(page_only=True):
            # The chart is not drawn, but its series take their colours, so later charts match the page's.
            places_of(block, pen.palette)
        case blocks.Chart(panels=(_, *_)):
            side = math.isqrt(len(block.panels))
            below = [each for at, each in enumerate(block.panels) if at % side < at // side]
            for panel in below[:MOST_PANELS]:
                yield from _block_lines(pen, panel)
                yield Text()
            if len(below) > MOST_PANELS:
                yield from pen.prose(
                    f"These are {MOST_PANELS} of {len(below)}; `write` draws them all.", "dim"
                )
        case blocks.Chart():
            from slang.render.textplot import chart_lines

            yield from chart_lines(pen, block)


def _tree_lines(pen: Pen, tree: blocks.Tree) -> Iterator[Text]:
    roots = outline(tree, tree.most, deepest=max((pen.width - ROOM_FOR_A_RULE) // 3, 1))
    for node, lead, margin in drawn(roots):
        styles = ("", "bold green" if node.branch.leaf else "dim", "dim", "yellow")
        parts = [pen.text(part, style) for part, style in zip(node.parts, styles) if part]
        first, rest = pen.text(lead, "dim"), pen.text(margin, "dim")
        for line in pen.filled(parts, pen.width - rest.cell_len):
            yield first + line
            first = rest
