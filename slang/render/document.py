"""This module works out which blocks stand under which title or heading."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from slang.reports.blocks import Block, Chart, Text
from slang.reports.output import Output


def opening(blocks: tuple[Block, ...]) -> tuple[Block, ...]:
    """Return the title that a report starts with, and the line of facts under it."""
    roles = [block.role if isinstance(block, Text) else None for block in blocks[:2]]
    return blocks[:2] if roles == ["title", "aside"] else ()


def headed(blocks: tuple[Block, ...]) -> Iterator[tuple[str, Block]]:
    """Yield each block that is not a heading, with the heading above it if there is one."""
    heading = ""
    for block in blocks:
        if isinstance(block, Text) and block.role == "heading":
            heading = block.text
        else:
            yield heading, block


def charts_alone(blocks: tuple[Block, ...]) -> list[Chart]:
    """Return the charts, to be shown without the rest. Those that share a title add their headings."""
    charts = [(heading, block) for heading, block in headed(blocks) if isinstance(block, Chart)]
    uses = Counter(chart.title for _, chart in charts)
    return [
        replace(chart, title=f"{heading}: {chart.title}") if heading and uses[chart.title] > 1 else chart
        for heading, chart in charts
    ]


def passages(output: Output) -> Iterator[tuple[tuple[Block, ...], list[str]]]:
    """Yield each section's blocks and notes, leaving out titles and notes that repeat those above."""
    current: tuple[Block, ...] = ()
    told: set[str] = set()
    for section in output.sections:
        blocks = section.shown.blocks if section.shown else ()
        if current and opening(blocks) == current:
            blocks = blocks[len(current) :]
        elif current and opening(blocks)[:1] == current[:1]:
            current, blocks = opening(blocks), blocks[1:]
        elif blocks:
            current, told = opening(blocks), set()
        yield blocks, [note for note in section.notes if note not in told]
        told.update(section.notes)
