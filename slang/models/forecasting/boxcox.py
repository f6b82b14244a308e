"""This module holds the Box-Cox transformation, and the choice of its power. None stands for no change."""

import numpy as np

from slang.core.errors import SlangError
from slang.data.table import Array


def box_cox(values: Array, power: float | None) -> Array:
    if power is None:
        return values
    if power <= 0 and (least := np.nanmin(values)) <= 0:
        raise SlangError(
            f"`lambda={power:g}` needs a series above 0, and this one has the value {least:g}.",
            "Use a `lambda` above 0, such as 0.5, or leave it out.",
        )
    return (np.sign(values) * np.abs(values) ** power - 1) / power if power else np.log(values)


def restored(values: Array, power: float | None) -> Array:
    """Undo the transformation. What lies past the limit of a negative power becomes infinite."""
    if power is None:
        return values
    base = power * values + 1
    with np.errstate(divide="ignore", over="ignore"):
        if power < 0:
            return np.maximum(base, 0) ** (1 / power)
        return np.sign(base) * np.abs(base) ** (1 / power) if power else np.exp(values)


def guerrero(values: Array, period: int) -> float:
    """Return the power that best evens out the spread of the seasons (Guerrero 1993), or else 1."""
    size = max(period, 2)
    groups = values[len(values) % size :].reshape(-1, size)
    groups = groups[(~np.isnan(groups)).sum(axis=1) > 1]
    means, spreads = np.nanmean(groups, axis=1), np.nanstd(groups, axis=1)
    if len(groups) < 3 or means.min() <= 0 or not spreads.any():
        return 1.0
    low, high = -0.9 if np.nanmin(values) > 0 else 0.01, 2.0
    for _ in range(4):
        powers = np.linspace(low, high, 30)
        ratios = spreads / (means / means.mean()) ** (1 - powers[:, None])
        best = int(np.argmin(ratios.std(axis=1) / ratios.mean(axis=1)))
        low, high = powers[max(best - 1, 0)], powers[min(best + 1, 29)]
    return round(float(powers[best]), 4)
