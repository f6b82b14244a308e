"""This module draws a Tree as a picture, with a box for each node under its rule. Lengths are in points."""

from __future__ import annotations

import re
from dataclasses import dataclass

import numpy as np
from matplotlib import rcParams
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.patches import FancyBboxPatch
from matplotlib.text import Text

from slang.render.canvas import INK, MUTED, picture, wrap
from slang.render.outline import OutlineNode, outline
from slang.render.palette import COLOURS, Palette, colour
from slang.reports.blocks import Tree

DEEPEST = 12
PAGE_NODES, PAGE_WIDTH = 31, 880
PADDING = 5
GAP = 9
DROP = 9
POINTS_AN_INCH = 72


@dataclass
class Card:
    """A card holds one node's texts and position. `x` is its middle, measured from its parent's."""

    node: OutlineNode
    rule: Text
    answer: Text
    detail: Text
    children: list[Card]
    x: float = 0

    @property
    def box(self) -> tuple[float, float]:
        (answer_width, answer_height), (detail_width, detail_height) = _size(self.answer), _size(self.detail)
        return max(answer_width, detail_width) + 2 * PADDING, answer_height + detail_height + 2 * PADDING + 2

    @property
    def width(self) -> float:
        return max(self.box[0], _size(self.rule)[0])


def tree_picture(tree: Tree, kind: str, inline: bool = False) -> bytes:
    """Draw the top of a tree. An `inline` picture gets as many nodes as fit the width of a page."""
    most = min(tree.most, PAGE_NODES) if inline else tree.most
    branches = [node.branch for root in outline(tree, most, DEEPEST) for node in root.walk()]
    fills = _fills([branch.answer for branch in tree.branches])

    def draw(figure: Figure) -> None:
        figure.set_dpi(POINTS_AN_INCH)
        axes = figure.add_axes((0, 0, 1, 1))
        for count in range(most, -1, -4):
            axes.clear()
            cards = [_card(axes, root, is_root=True) for root in outline(tree, count, DEEPEST)]
            contour = _pack(cards)
            left, right = min(left for left, _ in contour) - GAP, max(right for _, right in contour) + GAP
            if not inline or right - left <= PAGE_WIDTH:
                break
        axes.set_axis_off()
        depth = _draw_levels(axes, cards, fills) + GAP
        axes.set(xlim=(left, right), ylim=(depth, -GAP))
        figure.set_size_inches((right - left) / POINTS_AN_INCH, (depth + GAP) / POINTS_AN_INCH)

    return picture(draw, "".join(each.rule + each.answer + each.detail for each in branches), kind, inline)


def _fills(answers: list[str]) -> dict[str, tuple[str, float]]:
    """Return each answer's colour and opacity. Classes differ in colour, and numbers in opacity."""
    try:
        values = np.array([float(answer.replace(",", "")) for answer in answers])
    except ValueError:
        values = np.array([np.nan])
    if not np.isfinite(values).all():
        return {answer: (colour(place), 0.3) for answer, place in Palette().places(sorted(answers)).items()}
    shares = (values - values.min()) / (np.ptp(values) or 1)
    return {answer: (COLOURS[0], 0.08 + 0.42 * share) for answer, share in zip(answers, shares)}


def _card(axes: Axes, node: OutlineNode, is_root: bool = False) -> Card:
    def text(words: str, size: float, hue: str = INK, weight: str = "normal") -> Text:
        return axes.text(0, 0, words, fontsize=size, color=hue, fontweight=weight, ha="center", va="top")

    branch = node.branch
    # A line for the variable and one for its test, and a line for each figure, keep a card narrow.
    parts = (
        re.split(r" (?=[<>!=]=? |in )", branch.rule, maxsplit=1) if len(branch.rule) > 14 else [branch.rule]
    )
    rule = "" if is_root and branch.rule == "root" else "\n".join(wrap(part, 24, 6) for part in parts)
    figures = [wrap(figure, 18, 2) for figure in branch.detail.split(", ", 3)]
    return Card(
        node,
        text(rule, 8),
        text(wrap(branch.answer, 18, 2), 9, weight=rcParams["figure.titleweight"]),
        text("\n".join(filter(None, [*figures, node.folded])), 7.5),
        [_card(axes, child) for child in node.children],
    )


def _size(text: Text) -> tuple[float, float]:
    """Return a text's size, a little wider than measured, as a browser may use another font."""
    box = text.get_window_extent()
    return (box.width * 1.04, box.height) if text.get_text() else (0, 0)


def _pack(cards: list[Card]) -> list[tuple[float, float]]:
    """Centre siblings on 0, as close as their subtrees allow, and return the two edges of each level."""
    contour: list[tuple[float, float]] = []
    for card in cards:
        own = [(-card.width / 2, card.width / 2), *_pack(card.children)]
        card.x = max((right + GAP - left for (_, right), (left, _) in zip(contour, own)), default=0)
        moved = [(left + card.x, right + card.x) for left, right in own]
        shared = [(left, right) for (left, _), (_, right) in zip(contour, moved)]
        contour = shared + (contour[len(shared) :] or moved[len(shared) :])
    middle = cards[-1].x / 2 if cards else 0
    for card in cards:
        card.x -= middle
    return [(left - middle, right - middle) for left, right in contour]


def _draw_levels(axes: Axes, roots: list[Card], fills: dict[str, tuple[str, float]]) -> float:
    """Draw the cards from the top down, and return the depth reached."""
    level: list[tuple[Card, float, tuple[float, float] | None]] = [(card, card.x, None) for card in roots]
    top = 0.0
    while level:
        boxes_top = top + max(_size(card.rule)[1] for card, _, _ in level) + 3
        below: list[tuple[Card, float, tuple[float, float] | None]] = []
        for card, x, parent in level:
            rule_top = boxes_top - 3 - _size(card.rule)[1]
            if parent:
                path = [parent, (parent[0], top - DROP), (x, top - DROP), (x, rule_top - 2)]
                axes.plot(*zip(*path), color=MUTED, linewidth=0.8)
            card.rule.set_position((x, rule_top))
            _draw_box(axes, card, x, boxes_top, *fills[card.node.branch.answer])
            below += [(child, x + child.x, (x, boxes_top + card.box[1])) for child in card.children]
        top = boxes_top + max(card.box[1] for card, _, _ in level) + 2 * DROP
        level = below
    return top - 2 * DROP


def _draw_box(axes: Axes, card: Card, x: float, top: float, hue: str, strength: float) -> None:
    width, height = card.box
    leaf = card.node.branch.leaf
    axes.add_artist(
        FancyBboxPatch(
            (x - width / 2, top),
            width,
            height,
            "round,pad=0,rounding_size=4",
            facecolor=to_rgba(hue, strength if leaf else strength / 4),
            edgecolor=to_rgba(hue, 1 if leaf else 0.45),
            linewidth=1.1 if leaf else 0.7,
            linestyle="dashed" if card.node.hidden else "solid",
        )
    )
    card.answer.set_position((x, top + PADDING))
    card.detail.set_position((x, top + PADDING + _size(card.answer)[1] + 2))
