"""This module defines the `mf` learner, which completes a table of ratings by matrix factorisation."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from slang.core import limits
from slang.core.errors import SlangError
from slang.core.parallel import parallel_map
from slang.core.params import Number, Whole
from slang.core.tags import stored
from slang.data.table import Array, Table
from slang.formula.frame import Data, Frame
from slang.models import abilities
from slang.models.learner import Learner, Model
from slang.tasks.prediction import Prediction

PATH_STEPS, PATH_RATIO = 20, 0.7
ROUGH, FINE, MOST_SWEEPS = 1e-2, 1e-3, 200
RATINGS_A_PIECE = 2**15
USAGE = "Write `rating ~ user + item`."


@stored("mf.side")
@dataclass(frozen=True, eq=False)
class Side:
    """A `Side` is the users or the items. Each of the sorted `codes` has a row: a bias, then factors."""

    codes: Array
    rows: Array

    def of(self, values: Array) -> Array:
        """Return the row for each value, which is 0 for one that training did not have."""
        places = np.searchsorted(self.codes, values).clip(max=len(self.codes) - 1)
        return np.where((self.codes[places] == values)[:, None], self.rows[places], 0)


@stored("mf")
@dataclass(frozen=True, eq=False)
class Factorisation(Model):
    """A `Factorisation` predicts the `mean`, plus two biases, plus the product of two rows of factors."""

    mean: float
    users: Side
    items: Side
    penalty: float
    rows: int

    def predict(self, x: Frame) -> Prediction:
        return Prediction(self.mean + _paired(self.users.of(x.values[:, 0]), self.items.of(x.values[:, 1])))

    @abilities.ratings
    def ratings(self, users: Array) -> Array:
        own, items = self.users.of(users), self.items.rows
        return self.mean + own[:, :1] + items[:, 0] + own[:, 1:] @ items[:, 1:].T

    @abilities.glance
    def glance(self) -> Table:
        sizes = {"n": self.rows, "users": len(self.users.codes), "items": len(self.items.codes)}
        return Table.from_rows([sizes | {"k": self.users.rows.shape[1] - 1, "lambda": self.penalty}])


def _paired(users: Array, items: Array) -> Array:
    return users[:, 0] + items[:, 0] + np.vecdot(users[:, 1:], items[:, 1:])


class _Grouped:
    """`_Grouped` holds the ratings in the order of one side, each with its partner on the other side."""

    def __init__(self, own: Array, partners: Array, y: Array, count: int) -> None:
        order = np.argsort(own, kind="stable")
        self.partners, self.y = partners[order].astype(np.uint32), y[order]
        self.starts = np.append(0, np.bincount(own, minlength=count).cumsum())
        self.pieces = list(pairwise(np.unique([0, *own[order[::RATINGS_A_PIECE]], count])))

    def regressed(self, others: Array, penalty: float) -> Array:
        """Return the best rows of this side, given those of the other."""
        from slang.models.ratings.kernels import regress

        others, width = np.ascontiguousarray(others), others.shape[1]
        rows = np.empty((len(self.starts) - 1, width))

        def solve(piece: tuple[int, int]) -> None:
            starts = self.starts[piece[0] : piece[1] + 1]
            scratch = np.empty((width + 1, np.diff(starts).max())), np.empty((width + 1, width))
            regress(starts, self.partners, self.y, others, float(penalty), *scratch, rows[slice(*piece)])

        parallel_map(solve, self.pieces)
        return rows


class _Ratings:
    """`_Ratings` fits standardised ratings by alternating ridge regressions.

    Half the factors' sum of squares is, at its least, the nuclear norm of their product.
    """

    def __init__(self, users: Array, items: Array, y: Array, shape: tuple[int, int]) -> None:
        self.by_user, self.by_item = _Grouped(users, items, y, shape[0]), _Grouped(items, users, y, shape[1])
        self.some = users[:: 1 + len(y) // 5_000], items[:: 1 + len(y) // 5_000]

    def fit(self, items: Array, penalty: float, tolerance: float) -> tuple[Array, Array]:
        """Improve the factors until a sweep moves the predictions by less than `tolerance`."""
        last = np.full(1, np.inf)
        for _ in range(MOST_SWEEPS):
            users = self.by_user.regressed(items, penalty)
            items = self.by_item.regressed(users, penalty)
            users, items = _balanced(users, items)
            fitted = _paired(users[self.some[0]], items[self.some[1]])
            if np.square(fitted - last).mean() < tolerance**2:
                break
            last = fitted
        return users, items


def _balanced(users: Array, items: Array) -> tuple[Array, Array]:
    """Return the factors with the same product and the least penalty, which alternation nears only slowly."""
    (left, first), (right, second) = np.linalg.qr(users[:, 1:]), np.linalg.qr(items[:, 1:])
    u, sizes, v = np.linalg.svd(first @ second.T)
    return (
        np.column_stack([users[:, 0], left @ u * np.sqrt(sizes)]),
        np.column_stack([items[:, 0], right @ v.T * np.sqrt(sizes)]),
    )


def _chosen(
    users: Array, items: Array, y: Array, start: Array, rng: np.random.Generator
) -> tuple[float, Array]:
    """Lower the penalty while that helps on a held-out part. Return the best, with the items' rows there."""
    held, shape = (
        rng.permutation(len(y)) < max(len(y) // 10, min(len(y) // 5, 1000), 1),
        (users.max() + 1, len(start)),
    )
    ratings = _Ratings(users[~held], items[~held], y[~held], shape)
    # This is about the largest singular value that ratings of pure noise would have.
    penalty = np.sqrt(len(y) / shape[0]) + np.sqrt(len(y) / shape[1])
    tried, rows = [], start
    for _ in range(PATH_STEPS):
        # A factor that a penalty has set to 0 would stay there, so each fit starts a little way off.
        own, rows = ratings.fit(rows + start, penalty, ROUGH)
        tried.append(
            (np.square(y[held] - _paired(own[users[held]], rows[items[held]])).mean(), penalty, rows)
        )
        if tried[-1][0] > 1.005 * min(each[0] for each in tried):
            break
        penalty *= PATH_RATIO
    return min(tried, key=lambda each: each[0])[1:]


def _resolve_params(data: Data, params: Mapping[str, Any]) -> Mapping[str, Any]:
    if len(data.x.variables) != 2:
        raise SlangError("`mf` takes two columns right of `~`: who rates, and what is rated.", USAGE)
    for variable, values in zip(data.x.variables, data.x.values.T):
        if (values % 1 > 0).any():
            raise SlangError(
                f"`mf` needs names or whole numbers, and `{variable.name}` has fractions.", USAGE
            )
    if (~np.isnan(data.x.values).any(axis=1)).sum() < 2:
        raise SlangError("`mf` needs at least two rows that have both a user and an item.")
    return params


@Learner(
    model=Factorisation,
    params={
        "k": Whole("The greatest rank, which is the number of factors for each user and item.", 10, low=1),
        "lambda": Number(
            "The penalty on the nuclear norm; if absent, the best on a held-out part of the training rows.",
            None,
            above=0,
            simpler="higher",
        ),
    },
    targets=("numbers",),
    missing="keep",
    design=False,
    resolve_params=_resolve_params,
    summary=("glance",),
    effort=30,
    example='data("airquality")\nTemp ~ Month + Day | mf(k=2) | holdout(0.2); scores; glance',
)
def mf(data: Data, rng: np.random.Generator, k: int, lambda_: float | None) -> Factorisation:
    """Matrix factorisation predicts `rating ~ user + item` from a few factors for each user and each item."""
    data = data.take(np.flatnonzero(~np.isnan(data.x.values).any(axis=1)))
    (user_codes, users), (item_codes, items) = (np.unique(v, return_inverse=True) for v in data.x.values.T)
    shape = len(user_codes), len(item_codes)
    k = min(k, *shape)
    limits.check_matrix("The system of equations of `mf`", 2 * max(shape), (k + 1) ** 2, "Lower `k`.")
    mean, spread = float(data.y.mean()), float(data.y.std()) or 1.0
    y, start = (data.y - mean) / spread, rng.normal(0, 0.1, (shape[1], k + 1))
    penalty, rows = (lambda_ / spread, 0) if lambda_ else _chosen(users, items, y, start, rng)
    own, rows = _Ratings(users, items, y, shape).fit(rows + start, max(penalty, 1e-8), FINE)
    units = np.append(spread, np.full(k, np.sqrt(spread)))
    sides = Side(user_codes, own * units), Side(item_codes, rows * units)
    return Factorisation(mean, *sides, float(penalty * spread), len(data))
