"""This module works out which blocks stand under which title or heading."""

from __future__ import annotations

from collections.abc import Iterator

from slang.reports.blocks import Block, Text
from slang.reports.output import Output


def opening(blocks: tuple[Block, ...]) -> tuple[Block, ...]:
    """Return the title that a report starts with, and the line of facts under it."""
    roles = [block.role if isinstance(block, Text) else None for block in blocks[:2]]
    return blocks[:2] if roles == ["title", "aside"] else ()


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
