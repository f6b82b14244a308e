"""Blocks are the few things that every report is made of. Every renderer can show each of them.

All text in a block is plain: users' names and levels go in as they are, and renderers never interpret them.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal

from slang.data.table import Array, Table


@dataclass(frozen=True)
class Text:
    """This block is a line or paragraph of text.

    A "title" opens a study and a "heading" a report; a "finding" is the sentence to take away.

    lay       a finding in paragraphs for a lay reader, with which a page opens
    abridges  whether it counts views that are left out, so that a page offers the report's tables whole
    """

    text: str
    role: Literal["title", "heading", "finding", "plain", "aside"] = "plain"
    lay: tuple[str, ...] = ()
    abridges: bool = False


@dataclass(frozen=True)
class Grid:
    """A grid is a table laid out for people to read.

    best    rows to mark as the best
    spread  for a column, the column that holds its standard deviation, shown as `0.86 ± 0.01`
    bars    a column to draw as bars beside its numbers
    shaded  a confusion matrix: the first column names the rows, and counts are shaded by their row's share
    heat    with `shaded`, any matrix: cells are shaded by their size against the largest, and by their sign
    most    how many rows a screen shows; the rest are counted
    footer  how many last rows sum up those above. A document rules them off, and centres such a table's text
    """

    table: Table
    best: tuple[int, ...] = ()
    spread: dict[str, str] = field(default_factory=dict)
    bars: str | None = None
    shaded: bool = False
    most: int = 40
    footer: int = 0
    heat: bool = False


@dataclass(frozen=True)
class Branch:
    """A branch is one node of a tree: the rule that leads to it, its answer, and figures such as `n=50`."""

    depth: int
    rule: str
    answer: str
    detail: str
    leaf: bool


@dataclass(frozen=True)
class Tree:
    """A tree is a list of branches in depth-first order. A screen shows the top `most` of them."""

    branches: tuple[Branch, ...]
    most: int = 60


@dataclass(frozen=True)
class Layer:
    """A layer is one set of marks in a chart. `series` names it in the legend and decides its colour.

    line      `x`, `y`, joined in order; `dashed` sets it apart from a solid line of its series
    points    `x`, `y`; `labels` has a text or "" for each
    bars      `y` at `x`, each `width` wide
    box       a box plot of all of `y` at `x[0]`
    band      the area from `y` up to `y2` along `x`
    segments  from (`x`, `y`) to (`x2`, `y2`)
    regions   the cells of an even grid, centred on `x`, `y`, that belong to this series
    guide     a faint reference line through `x`, `y`

    `details` names further numbers, one for each of `x`, that a page gives beside a mark's position.
    """

    mark: Literal["line", "points", "bars", "box", "band", "segments", "regions", "guide"]
    x: Array
    y: Array
    series: str = ""
    x2: Array | None = None
    y2: Array | None = None
    labels: tuple[str, ...] = ()
    width: float = 0.8
    dashed: bool = False
    details: dict[str, Array] = field(default_factory=dict)


@dataclass(frozen=True)
class Axis:
    """An axis is one of a chart's two scales.

    `ticks` names the positions 0, 1, 2, ... of an axis of categories. Dates are days since 1970.
    `reach` has values that it must include, so that several charts can share a scale.
    """

    label: str = ""
    scale: Literal["linear", "log", "date"] = "linear"
    ticks: tuple[str, ...] = ()
    reach: tuple[float, ...] = ()


@dataclass(frozen=True)
class Chart:
    """A chart is layers of marks on two axes.

    `flipped` draws `x` down the side, which suits long category names. Renderers thin out large layers.

    `page_only` keeps it off the terminal, where a Grid or Tree beside it already says the same.
    `panels` makes it a square matrix of those charts, row by row, which share their axes.
    """

    title: str
    x: Axis
    y: Axis
    layers: tuple[Layer, ...]
    flipped: bool = False
    page_only: bool = False
    panels: tuple[Chart, ...] = ()


Block = Text | Grid | Tree | Chart


@dataclass(frozen=True)
class Shown:
    """This is what a statement shows: blocks for people, and the tidy tables behind them for programs.

    The first table is the one that verbs and `write` use.
    """

    tables: tuple[Table, ...]
    blocks: tuple[Block, ...]
