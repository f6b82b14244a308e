"""This module works out which blocks stand under which title."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from slang.core.subject import Subject
from slang.reports.blocks import Block, Text
from slang.reports.output import Output, Section


def opening(blocks: tuple[Block, ...]) -> tuple[Block, ...]:
    """Return the title that a report starts with, and the line of facts under it."""
    roles = [block.role if isinstance(block, Text) else None for block in blocks[:2]]
    return blocks[:2] if roles == ["title", "aside"] else ()


def passages(output: Output, gathered: bool = False) -> Iterator[Section]:
    """Yield the sections without the titles and notes that repeat those of their subject above.

    Unless the sections of a subject will be `gathered` in one place, another subject makes them repeat.
    """
    openings: dict[Subject | None, tuple[Block, ...]] = {}
    told: dict[Subject | None, set[str]] = {}
    for section in output.sections:
        subject, shown = section.subject, section.shown
        if shown and not gathered and subject not in openings:
            openings, told = {}, {}
        if shown:
            current, own = openings.get(subject, ()), opening(shown.blocks)
            repeated = len(own) if own == current else int(bool(own) and own[:1] == current[:1])
            if current and not repeated:
                told.pop(subject, None)
            openings[subject], shown = own, replace(shown, blocks=shown.blocks[repeated:])
        notes = tuple(note for note in section.notes if note not in told.get(subject, ()))
        told.setdefault(subject, set()).update(notes)
        yield replace(section, shown=shown, notes=notes)
