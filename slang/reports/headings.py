"""These functions find the heading that each of a report's blocks stands under."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from slang.reports.blocks import Block, Chart, Text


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
