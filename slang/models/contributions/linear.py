"""This module computes the Shapley values of linear models."""

from __future__ import annotations

import functools
from collections.abc import Sequence

import numpy as np

from slang.data.table import Array
from slang.formula.frame import Data, Frame
from slang.formula.layout import Layout
from slang.models.contributions.parts import Parts
from slang.models.linear.families import FAMILIES, predicted_values
from slang.models.linear.model import Regression, column_names
from slang.models.linear.shrinkage import ShrinkageModel

Linear = Regression | ShrinkageModel


def _layout(model: Linear, x: Frame) -> Layout:
    return model.layout(x) if isinstance(model, Regression) else x.layout


def summary(model: Linear, data: Data) -> tuple[Array, ...] | None:
    """Return the training means of each part of each term, or None if the terms are not the whole model."""
    layout = _layout(model, data.x)
    if layout.specials or model.names != column_names(layout):
        return None
    blocks = (block for term in layout.part_columns(data.x.values) for block in term)
    return tuple(np.average(block, axis=1, weights=data.weights) for block in blocks)


def _product(blocks: Sequence[Array]) -> Array:
    return functools.reduce(lambda a, b: (b[:, None] * a[None]).reshape(len(a) * len(b), a.shape[1]), blocks)


def parts(
    model: Linear, x: Frame, centres: tuple[Array, ...], players: Array, names: tuple[str, ...]
) -> Parts:
    """An absent column stands at its mean. An interaction is shared among its parts by Owen's integral."""
    layout, waiting = _layout(model, x), iter(centres)
    slopes = np.nan_to_num(model.coef()["estimate"].values).reshape(-1, len(model.names))
    base, start = slopes[:, 0].copy() if layout.intercept else np.zeros(len(slopes)), int(layout.intercept)
    values = np.zeros((len(x), len(names), len(slopes)))
    for term, blocks, width in zip(layout.terms, layout.part_columns(x.values), layout.term_widths):
        own, start = slopes[:, start : start + width], start + width
        middles = [next(waiting)[:, None] for _ in blocks]
        base += own @ _product(middles)[:, 0]
        gaps = [block - middle for block, middle in zip(blocks, middles)]
        for point, weight in zip(*np.polynomial.legendre.leggauss((len(blocks) + 1) // 2)):
            between = [middle + (point + 1) / 2 * gap for middle, gap in zip(middles, gaps)]
            for at, part in enumerate(term.parts):
                moved = _product([*between[:at], gaps[at], *between[at + 1 :]])
                values[:, players[part[0]]] += weight / 2 * (own @ moved).T
    if model.equations and isinstance(model, Regression):  # The first class has no equation.
        base, values = np.append(0, base), np.pad(values, ((0, 0), (0, 0), (1, 0)))

    family = model.distribution if isinstance(model, Regression) else FAMILIES[model.family]

    def response(eta: Array) -> Array:
        scores = (eta[:, 1:] - eta[:, :1] if model.equations else eta).T
        return np.column_stack([predicted_values(family, scores, model.positive)])

    link = family.link.name
    if link == "identity" and model.positive is None:
        return Parts(names, base, values)
    return Parts(names, base, values, link=link, response=response)
