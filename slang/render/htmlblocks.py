"""This module renders each kind of block as HTML."""

from __future__ import annotations

import html
import re

import numpy as np

from slang.core.errors import counted
from slang.render.formatting import MISSING, FormattedColumn, format_grid
from slang.render.outline import OutlineNode, outline
from slang.render.palette import Palette
from slang.render.text import quoted_parts, visible
from slang.reports.blocks import Chart, Grid, Tree

# A page holds more than a screen shows, folded away until asked for.
FOLDED_ROWS = 200
FOLDED_CELLS = 2000
LISTED_NODES = 500


def escaped(text: str) -> str:
    return html.escape(visible(text))


def prose(text: str) -> str:
    """Return a sentence as HTML, with its names in backticks set as code."""

    def line(words: str) -> str:
        parts = quoted_parts(words)
        return "".join(f"<code>{escaped(part)}</code>" if quoted else escaped(part) for part, quoted in parts)

    return "<br>".join(map(line, text.split("\n")))


def grid_html(grid: Grid) -> str:
    shown = format_grid(
        grid, max(grid.most, min(FOLDED_ROWS, FOLDED_CELLS // max(len(grid.table.columns), 1)))
    )
    head = "".join(_heading(field, sortable=shown.rows > 1 and not grid.shaded) for field in shown.fields)
    rows = []
    for row, cells in enumerate(zip(*map(_cells, shown.fields))):
        classes = " ".join(
            name for name, on in (("best", row in shown.best), ("folded", row >= grid.most)) if on
        )
        rows.append((f'<tr class="{classes}">' if classes else "<tr>") + "".join(cells) + "</tr>")
    kind = ' class="shaded"' if grid.shaded else ' class="ranked"' if shown.best else ""
    table = f"<table{kind}><thead><tr>{head}</tr></thead><tbody>{''.join(rows)}</tbody></table>"
    after = f'<p class="aside">{shown.remark}</p>' if shown.remark else ""
    if shown.rows > grid.most:
        summary = f"{shown.rows:,} of {len(grid.table):,}" if shown.rows < len(grid.table) else shown.rows
        after = f"<details><summary>Show {summary} rows</summary>{after}</details>"
    return f'<div class="grid"><div class="scroll" tabindex="0">{table}</div>{after}</div>'


def _heading(field: FormattedColumn, sortable: bool) -> str:
    name = f'<button type="button">{escaped(field.name)}</button>' if sortable else escaped(field.name)
    return f'<th scope="col"{_alignment(field)}>{name}</th>' + ("" if field.bars is None else "<td></td>")


def _alignment(field: FormattedColumn) -> str:
    return ' class="number"' if field.numeric else ""


def _cells(field: FormattedColumn) -> list[str]:
    """Return a column's cells. Each carries its rank, so numbers, dates and levels sort by one rule."""
    ranks = np.unique(field.column.values, return_inverse=True)[1]
    cells = []
    for row, (text, missing) in enumerate(zip(field.cells, field.column.missing)):
        content = f'<span class="muted">{MISSING}</span>' if missing else escaped(text)
        if field.spreads[row]:
            content += f'<span class="muted"> ± {field.spreads[row]}</span>'
        rank = "" if missing else f' data-rank="{ranks[row]}"'
        shade = "" if field.shades is None else f' style="--share:{field.shades[row] ** 0.6:.2f}"'
        cell = f"<td{_alignment(field)}{rank}{shade}>{content}</td>"
        if field.bars is not None:
            start, end = field.bars[row]
            cell += (
                f'<td class="bar"><div style="margin-left:{start:.1%};width:{end - start:.1%}"></div></td>'
            )
        cells.append(cell)
    return cells


def chart_html(chart: Chart, palette: Palette) -> str:
    from slang.render.figure import chart_picture

    return (
        f'<figure class="chart">{_inline(chart_picture([chart], palette, "svg", True), chart.title)}</figure>'
    )


def tree_html(tree: Tree) -> str:
    """Return a picture of the top of the tree, and below it the rules in full."""
    from slang.render.treefigure import tree_picture

    if not tree.branches:
        return ""
    size = counted(len(tree.branches), "node")
    svg = _inline(tree_picture(tree, "svg", True), f"A tree of {size}")
    listed = _items(outline(tree, max(tree.most, LISTED_NODES)))
    return (
        f'<figure class="tree">{svg}</figure>'
        f'<details class="rules"><summary>The rules as text ({size})</summary>{listed}</details>'
    )


def _items(nodes: list[OutlineNode]) -> str:
    def item(node: OutlineNode) -> str:
        rule, answer, detail, folded = map(escaped, node.parts)
        answer = f"<b>{answer}</b>" if node.branch.leaf else answer
        return f'<li>{rule} {answer} <span class="muted">{detail} {folded}</span>{_items(node.children)}</li>'

    return f"<ul>{''.join(map(item, nodes))}</ul>" if nodes else ""


def _inline(file: bytes, label: str) -> str:
    """Return an SVG file for use in a page, without its prologue, style sheet and repeated ids."""
    svg = file.decode()
    width, height = re.findall(r'viewBox="0 0 ([\d.]+) ([\d.]+)"', svg)[0]
    body = svg[svg.index(">", svg.index("<svg")) + 1 :]
    body = re.sub(r'<style.*?</style>|(?<=<g) id="[^"]*"|(?<=>)\n *', "", body)
    # A hundredth of a point is finer than any screen, and halves the size of a long line.
    body = re.sub(r'(?<=<path d=")[^"]*', lambda path: re.sub(r"(\.\d\d)\d+|\n", r"\1", path[0]), body)
    return (
        f'<svg role="img" aria-label="{escaped(label)}" viewBox="0 0 {width} {height}" '
        f'style="--width:{float(width):.0f}pt">{body}'
    )
