"""This module defines the `balance` step."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from slang.core import limits
from slang.core.params import Choice
from slang.core.tags import stored
from slang.formula.frame import Data
from slang.models.step import Step, Transform


@stored("balance")
@dataclass(frozen=True, eq=False)
class BalanceClasses(Transform):
    """`BalanceClasses` gives each class `size` training rows. Rows repeat evenly, in a random order."""

    size: int
    seed: int

    def apply_to_training(self, data: Data) -> Data:
        order = np.random.default_rng(self.seed).permutation(len(data))
        shuffled = data.y[order]
        rows = np.concatenate([np.resize(order[shuffled == each], self.size) for each in np.unique(data.y)])
        if data.units is None and len(rows) > len(data):
            data = replace(data, units=np.arange(len(data)), unit="copy")
        return data.take(np.sort(rows))


@Step(
    params={
        "method": Choice(
            'Sample "down" to the rarest class, or repeat rows "up" to the most common.',
            "down",
            words=("down", "up"),
        )
    },
    targets=("classes",),
    example='data("mtcars")\nam ~ wt + hp | balance("up") | nb | metrics(balanced_accuracy)',
)
def balance(data: Data, rng: np.random.Generator, method: str) -> BalanceClasses:
    """Gives every class the same number of training rows. Held-out rows stay as they are."""
    counts = np.unique(data.y, return_counts=True)[1]
    size = int(counts.max() if method == "up" else counts.min())
    limits.check_matrix("The balanced table", size * len(counts), len(data.x.variables), 'Use "down".')
    return BalanceClasses(size, int(rng.integers(2**31)))
