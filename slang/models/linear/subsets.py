"""This module defines the `subsets` learner, which finds the best subset of columns by branch and bound."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from slang.core.errors import SlangError, counted
from slang.core.notes import note
from slang.core.parallel import checkpoint
from slang.core.params import Whole
from slang.core.tags import stored
from slang.data.table import Array, Table
from slang.formula.frame import Data
from slang.models import abilities
from slang.models.learner import Learner
from slang.models.linear.basis import cross_products, triangle
from slang.models.linear.shrinkage import ShrinkageModel, StandardisedDesign

MOST_COLUMNS = 50
BATCH = 1_000
# An error below this share of the target's variance is rounding, so a larger subset cannot gain on it.
EXACT = 1e-12


@stored("subsets")
@dataclass(frozen=True, eq=False)
class BestSubset(ShrinkageModel):
    """A `BestSubset` is a least squares fit to the `chosen` columns. The other coefficients are 0."""

    chosen: Array
    figures: dict[str, float]

    @abilities.coef
    def coef(self) -> Table:
        return super().coef().take(np.append(np.ones(int(self.intercept), bool), self.chosen))

    @abilities.glance
    def glance(self) -> Table:
        return Table.from_rows([{"n": self.rows} | self.figures])

    @abilities.path
    def path(self, data: Data) -> Table:
        search = SubsetSearch(data)
        search.run(lambda best: best)
        names = np.array(data.x.layout.design_names)
        return Table.from_rows(
            [
                search.figures(size)
                | {"chosen": size == self.figures["size"], "terms": ", ".join(names[search.chosen(size)])}
                for size in range(len(search.errors))
            ]
        )


class SubsetSearch:
    """A `SubsetSearch` keeps the least error found for each size, and the subset that has it, as bits.

    Dropping a column never lowers the error, which bounds all the subsets of a subset (Furnival and Wilson
    1974; Hofmann, Gatu and Kontoghiorghes 2007). Errors are shares of the target's sum of squares.
    """

    def __init__(self, data: Data) -> None:
        self.scaled = StandardisedDesign.of(data.x, np.ones(len(data)))
        self.rows, self.intercept = len(data), self.scaled.intercept
        self.mean = data.y.mean() if self.intercept else 0.0
        z, y = self.scaled.z[self.intercept :], data.y - self.mean
        self.total = float(y @ y) or 1.0
        root = _triangle(z, y / np.sqrt(self.total))
        self.z, self.y = root[:, :-1], root[:, -1]
        self.usable: list[int] = []
        for column in range(len(z)):
            left = np.asarray(np.linalg.qr(self.z[:, [*self.usable, column]], mode="r"))[-1, -1]
            self.usable += [column] if abs(left) > 1e-6 * np.sqrt(self.rows) else []
        self.errors = np.full(len(self.usable) + 1, np.inf)
        self.subsets = np.zeros(len(self.errors), np.int64)

    def chosen(self, size: int) -> Array:
        return (self.subsets[size] >> np.arange(self.z.shape[1])) & 1 == 1

    def coefficients(self, size: int) -> Array:
        chosen, slopes = self.chosen(size), np.zeros(self.z.shape[1])
        slopes[chosen] = np.linalg.lstsq(self.z[:, chosen], self.y)[0] * np.sqrt(self.total)
        return self.scaled.raw(np.append(np.full(int(self.intercept), self.mean), slopes)[None])

    def figures(self, size: int) -> dict[str, float]:
        """Return the figures of leaps' summary, except that `bic` is that of `lm`."""
        error, rows, count = self.errors[size], self.rows, size + self.intercept
        variance = self.errors[-1] / (rows - len(self.usable) - self.intercept)
        return {
            "size": size,
            "rss": error * self.total,
            "r2": 1 - error / self.errors[0],
            "adj_r2": 1 - error / self.errors[0] * (rows - self.intercept) / (rows - count),
            "cp": error / variance + 2 * count - rows,
            "bic": rows * (np.log(2 * np.pi * error * self.total / rows) + 1) + np.log(rows) * (count + 1),
        }

    def penalised(self, errors: Array) -> Array:
        """Return errors on a scale that orders the sizes as BIC does."""
        return errors * self.rows ** (np.arange(len(errors)) / self.rows)

    def _record(self, sizes: Array, errors: Array, subsets: Array) -> None:
        errors = np.maximum(errors, EXACT)
        for at in np.flatnonzero(errors < self.errors[sizes]).tolist():
            if errors[at] < self.errors[sizes[at]]:
                self.errors[sizes[at]], self.subsets[sizes[at]] = errors[at], subsets[at]

    def _select_forward(self) -> None:
        """Record the subsets of forward selection, so that the search starts with good bounds."""
        z, y, left, subset = self.z, self.y, list(self.usable), 0
        for size in range(len(self.errors)):
            self._record(np.array([size]), np.array([y @ y]), np.array([subset]))
            if left:
                units = z[:, left] / np.linalg.norm(z[:, left], axis=0)
                unit = units[:, best := int(np.abs(y @ units).argmax())]
                z, y = z - np.outer(unit, unit @ z), y - unit * (unit @ y)
                subset |= 1 << left.pop(best)

    def run(self, ceilings: Callable[[Array], Array]) -> None:
        """Search. `ceilings(errors)` gives, for each size, the error that a subset must beat to matter.

        A node is a subset, some of whose columns are free to be dropped. It has their bits, their slopes and
        their part of the inverse of the cross products. Nodes with equally many are handled in batches.
        """
        self._select_forward()
        most = len(self.usable)
        if not most:
            return
        inverse, bits = np.linalg.pinv(self.z[:, self.usable]), 1 << np.array(self.usable)
        root = most, self.errors[-1], bits.sum(), bits, inverse @ self.y, inverse @ inverse.T
        waiting = {most: [tuple(np.array([each]) for each in root)]}
        while waiting:
            checkpoint()
            full = [free for free, nodes in waiting.items() if sum(len(each[0]) for each in nodes) >= BATCH]
            free = min(full) if full else max(waiting)
            for child in self._branch(ceilings, *map(np.concatenate, zip(*waiting.pop(free)))):
                waiting.setdefault(child[3].shape[1], []).append(child)

    def _branch(self, ceilings: Callable[[Array], Array], *batch: Array) -> list[tuple[Array, ...]]:
        """Return the promising children. The i-th drops the i-th most useful column and keeps better ones."""
        sizes, errors, subsets, bits, slopes, inverses = batch
        losses = slopes**2 / inverses.diagonal(axis1=1, axis2=2)
        order, nodes, free = np.argsort(-losses), np.arange(len(sizes))[:, None], bits.shape[1]
        errors = errors[:, None] + losses[nodes, order]
        self._record(sizes - 1, errors[:, -1], subsets - bits[nodes[:, 0], order[:, -1]])
        # The i-th child's own subsets lack from 2 to `free - i` of the node's columns.
        reach = np.maximum.accumulate(ceilings(self.errors)[sizes[:, None] - np.arange(2, free + 1)], axis=1)
        promising = np.maximum(errors[:, :-1], EXACT) < reach[:, ::-1]
        children = []
        for place in np.flatnonzero(promising.any(axis=0)).tolist():
            at = nodes[promising[:, place]]
            dropped, rest = order[at, place], order[at[:, 0], place + 1 :]
            shared = inverses[at, dropped, rest]
            ratios = shared / inverses[at, dropped, dropped]
            inverse = inverses[at[:, None], rest[:, :, None], rest[:, None]]
            inverse -= ratios[:, :, None] * shared[:, None]
            own = sizes[at] - 1, errors[at, place], subsets[at] - bits[at, dropped]
            moved = slopes[at, rest] - ratios * slopes[at, dropped]
            children.append((*(each[:, 0] for each in own), bits[at, rest], moved, inverse))
        return children


def _triangle(z: Array, y: Array) -> Array:
    """Return the R of a QR decomposition of the columns and the target, by their products if that is safe."""
    shared = z @ y
    products = np.block([[cross_products(z, None), shared[:, None]], [shared, y @ y]])
    lengths = np.sqrt(products.diagonal())
    if lengths.all() and np.linalg.eigvalsh(products / lengths / lengths[:, None])[0] > 1e-4:
        return np.linalg.cholesky(products).T
    return triangle(np.vstack([z, y])).T


def _resolve_params(data: Data, params: Mapping[str, Any]) -> Mapping[str, Any]:
    width, hint = data.x.layout.width, 'Use `step(direction="forward")` or `lasso`.'
    if width > MOST_COLUMNS:
        raise SlangError(f"`subsets` searches at most {MOST_COLUMNS} columns, and there are {width:,}.", hint)
    if width + data.x.layout.intercept >= len(data):
        raise SlangError(f"`subsets` needs over {width + 1} rows for {counted(width, 'column')}.", hint)
    if (params["size"] or 0) > width:
        raise SlangError(f"`size` is {params['size']}, and the formula has {counted(width, 'column')}.")
    return params


@Learner(
    model=BestSubset,
    params={"size": Whole("How many columns to keep; if absent, BIC decides.", None, low=0)},
    targets=("numbers",),
    missing="complete",
    intercept=True,
    resolve_params=_resolve_params,
    summary=("coef", "glance"),
    effort=10,
    example='data("mtcars")\nmpg ~ . | subsets | coef; path',
)
def subsets(data: Data, rng: np.random.Generator, size: int | None) -> BestSubset:
    """Finds the columns whose linear regression has the least error, as R's `regsubsets` does."""
    search, names = SubsetSearch(data), data.x.layout.design_names
    if aliased := [name for at, name in enumerate(names) if at not in search.usable]:
        note("`subsets` leaves out the columns that are constant or follow from earlier ones", aliased)
    if size is None:
        search.run(lambda best: search.penalised(best).min() / search.penalised(np.ones(len(best))))
        size = int(search.penalised(search.errors).argmin())
    else:
        size = min(size, len(search.usable))
        search.run(lambda best: np.where(np.arange(len(best)) == size, best, 0))
    figures = {name: float(each) for name, each in search.figures(size).items()}
    return BestSubset.of_numbers(
        data, search.coefficients(size), None, chosen=search.chosen(size), figures=figures
    )
