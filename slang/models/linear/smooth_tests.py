"""This module tests whether a smooth term is zero, by the Wald test of Wood (2013).

The test uses as many directions as the term has degrees of freedom, which need not be a whole number.
"""

from __future__ import annotations

import math

import numpy as np

from slang.data.table import Array
from slang.models.linear.inference import p_value, ratio


def wald(products: Array, coefficients: Array, root: Array, rank: float) -> tuple[float, float]:
    """Return a term's statistic in its `rank` leading directions, and a cross term of arbitrary sign."""
    sizes, turn = np.linalg.eigh(products)
    shape = np.sqrt(sizes.clip(0))[:, None] * turn.T
    directions, spreads, _ = np.linalg.svd(shape @ root, full_matrices=False)
    scores, (whole, part) = ratio(shape @ coefficients @ directions, spreads), divmod(rank, 1)
    total = float((scores[: int(whole)] ** 2).sum())
    if not part:
        return total, 0.0
    last, beyond = scores[int(whole) - 1 : int(whole) + 1]
    return total + part * beyond**2, math.sqrt(2 * part * (1 - part)) * last * beyond


def chance(statistic: float, cross: float, rank: float, residual_df: float | None) -> float:
    """Return the p-value, averaged over the two signs of the cross term."""
    whole, part = divmod(rank, 1)
    count, shrinkage = rank, np.ones((1, 1))
    nodes, weights = np.polynomial.legendre.leggauss(48)
    if part:
        # The statistic is a sum of `whole + 1` squared normals, two of them weighted. That is a chi-squared
        # times a factor which depends only on the angle between those two, and on their share of the sum.
        angles = (np.arange(24)[:, None] + 0.5) * math.pi / 24
        pair = (1 + part + math.sqrt(1 - part**2) * np.cos(angles)) / 2
        roots = (nodes + 1) / 2
        count, shrinkage = whole + 1, 1 + (pair - 1) * (1 - roots**2 if whole > 1 else 1)
        weights = weights * roots ** max(whole - 2, 0)
    values = (statistic + np.array([cross, -cross]))[:, None, None] / shrinkage
    tails = p_value(ratio(values, count if residual_df else count > 0), count, residual_df)
    return float((tails.mean(axis=(0, 1)) * weights).sum() / weights.sum())
