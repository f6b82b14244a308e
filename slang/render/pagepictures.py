"""This module renders charts and trees as HTML."""

from __future__ import annotations

import json
import re

from slang.core.errors import counted
from slang.render.markup import escaped, packed, panned
from slang.render.outline import OutlineNode, outline
from slang.render.palette import Palette
from slang.reports.blocks import Chart, Tree

LISTED_NODES = 500
SMALLEST_TEXT = 10.05  # In pixels. A picture that would shrink its text further scrolls instead.


def chart_html(chart: Chart, palette: Palette) -> str:
    from slang.render.figure import page_picture

    file, tips = page_picture(chart, palette)
    kind = "matrix" if chart.panels else "chart"
    return (
        f'<figure class="{kind}" data-tips="{packed(json.dumps(tips))}">{_inline(file, chart.title)}</figure>'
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
    smallest = min(map(float, re.findall(r'<text style="font[^"]*?([\d.]+)px', body)), default=SMALLEST_TEXT)
    return panned(
        f'<svg role="img" aria-label="{escaped(label)}" viewBox="0 0 {width} {height}" '
        f'style="--width:{float(width):.0f}pt;--least:{float(width) * SMALLEST_TEXT / smallest:.0f}px">{body}'
    )
