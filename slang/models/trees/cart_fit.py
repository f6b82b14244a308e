"""This module grows, prunes and cross-validates an `rpart` tree."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from slang.core.notes import note
from slang.core.parallel import parallel_map
from slang.core.tags import stored
from slang.data.table import Array
from slang.formula.frame import Data
from slang.models.trees.arrays import by_variable, doubled
from slang.models.trees.cart import CartTree, reach
from slang.models.trees.layouts.cart import (
    FALLBACK,
    FIRST,
    LAST,
    LEFT,
    NOWHERE,
    VARIABLE,
    CartInputs,
    GrowingCart,
)

# With fewer cells than this, growing a fold's tree takes less time than handing it to a thread.
PARALLEL_CELLS = 20_000

# `ceiling` bounds a node's `complexity`; `splits` and `branch_loss` describe its branch at that complexity.
FACTS = np.dtype(
    [(name, np.int64) for name in ("start", "end", "parent", "depth", "splits")]
    + [(name, np.float64) for name in ("answer", "loss", "branch_loss", "ceiling", "complexity")]
)


def exhaustive_levels(classes: int) -> int:
    """Return the most levels whose subsets are all tried with over two classes, in about a millisecond."""
    return max(21 - (classes - 1).bit_length(), 2)


@stored("rpart.control")
@dataclass(frozen=True)
class Control:
    """`Control` holds the settings that limit a tree's growth, as R's `rpart.control` does.

    `prior` has a share for each class, and `loss` a matrix, row by row. Either may be empty.
    """

    minsplit: int
    minbucket: int
    maxdepth: int
    maxsurrogate: int
    entropy: bool
    prior: tuple[float, ...] = ()
    loss: tuple[float, ...] = ()

    def prior_ratios(self, sizes: Array) -> Array:
        """Return each class's prior over its share of the training rows."""
        return (
            np.multiply(self.prior, sizes.sum()) / np.where(sizes, sizes, 1)
            if self.prior
            else np.ones(len(sizes))
        )


class Grower:
    """A `Grower` holds one tree, and grows it as far as each `alpha` (the least gain of a split) needs."""

    def __init__(self, inputs: CartInputs, order: Array, width: int, most_levels: int) -> None:
        from slang.models.trees.kernels.splits import LevelTallies

        self.inputs = inputs
        self.groups = LevelTallies.empty(most_levels, width, counted=True)
        nodes, rules = 256, 128 * (inputs.maxsurrogate + 2)
        self.growth = GrowingCart(
            np.zeros((nodes, 4), np.int64),
            np.zeros(nodes, FACTS),
            np.zeros((nodes, width)),
            np.zeros((rules, 4), np.int64),
            np.zeros(rules),
            np.zeros(rules),
            np.zeros(1024 + 2 * inputs.levels, np.int64),
            np.zeros(3, np.int64),
            order,
            np.zeros(len(inputs.y), np.uint8),
            np.zeros(len(inputs.y) + 1, np.uint32),
        )

    def grow(self, alpha: float) -> Array:
        """Grow the tree for `alpha`, and return the `FACTS` record of every node so far."""
        from slang.models.trees.kernels.cart_growth import grow

        while not grow(self.inputs, self.growth, self.groups, alpha):
            self.growth = doubled(
                self.growth, "nodes", "facts", "tallies", "rules", "cuts", "worth", "levels"
            )
        return self.growth.facts[: self.growth.used[0]]

    def pruned(self, alpha: float, factors: Array | None = None) -> CartTree:
        """Return the tree as last grown, pruned at `alpha`, and rid of its classes' weighting `factors`."""
        growth = self.growth
        if factors is not None:
            sizes = growth.tallies[:, 1:] / factors
            growth = growth._replace(tallies=np.column_stack([sizes.sum(axis=1), sizes]))
        facts = growth.facts[: growth.used[0]]
        splits = facts["complexity"] > alpha
        kept = splits[facts["parent"]]
        kept[0] = True
        nodes = growth.nodes[: len(facts)] * splits[:, None]
        # Unlike a training row, a new one that no rule can place joins the child that ended up larger.
        left, right = growth.tallies[nodes[:, LEFT], 0], growth.tallies[nodes[:, LEFT] + 1, 0]
        nodes[:, FALLBACK] = np.where(splits & (left != right), right > left, NOWHERE)
        nodes[:, LEFT] = (np.cumsum(kept) - 1)[nodes[:, LEFT]]
        nodes = nodes[kept]
        in_use = _compact(nodes)
        rules = growth.rules[in_use]
        levels = growth.levels[_compact(rules)]
        tallies, losses = growth.tallies[: len(facts)][kept], facts["loss"][kept]
        cuts = growth.cuts[in_use]
        cuts = np.where(self.inputs.ordered[rules[:, VARIABLE]], np.floor(cuts) + 0.5, cuts)
        return CartTree(nodes, rules, cuts, growth.worth[in_use], levels, tallies, losses)


def _compact(owners: Array) -> Array:
    """Close the gaps between the owners' FIRST:LAST spans, and return the positions that they covered."""
    sizes = owners[:, LAST] - owners[:, FIRST]
    ends = np.cumsum(sizes)
    covered = np.repeat(owners[:, LAST] - ends, sizes)
    owners[:, FIRST], owners[:, LAST] = ends - sizes, ends
    return covered + np.arange(len(covered))


class PruningPath(NamedTuple):
    """A `PruningPath` describes the pruned trees from smallest to largest, one for each of `alphas`."""

    alphas: Array
    splits: Array
    losses: Array


class CartFitter:
    """A `CartFitter` grows and cross-validates the trees of one training set."""

    def __init__(self, data: Data, control: Control) -> None:
        data = data.without_weightless()
        x = by_variable(data.x.values)
        finite = np.isfinite(x)
        self.complete = bool(finite.all())
        if not self.complete:
            usable = finite.any(axis=0)
            if usable.any() and not usable.all():
                note("`rpart` leaves out training rows in which every predictor is missing.")
                data = data.take(np.flatnonzero(usable))
            x = by_variable(np.where(np.isfinite(data.x.values), data.x.values, np.nan))
        self.data = data
        sizes = [0 if variable.ordered else len(variable.levels) for variable in data.x.variables]
        self.most_levels = max(sizes, default=0)
        self.width = 1 + (len(data.classes) or 1)
        self.order = np.argsort(x if len(x) else data.y[None], axis=1).astype(np.uint32)
        weights = np.ones(len(data)) if data.weights is None else data.weights.astype(float)
        self.factors, costs = None, np.zeros((0, 0))
        if control.prior or control.loss:
            # Splits are chosen under the altered priors of Breiman and others (1984, section 4.4).
            k = len(data.classes)
            costs = np.reshape(control.loss, (k, k)) if control.loss else 1 - np.eye(k)
            stakes = costs.sum(axis=1) / (k - 1)
            self.factors = stakes * control.prior_ratios(np.bincount(data.y, weights, k))
            weights, costs = weights * self.factors[data.y], costs / stakes[:, None]
        self.inputs = CartInputs(
            x,
            data.y.astype(float),
            weights,
            np.array(sizes) > 0,
            np.array([variable.ordered for variable in data.x.variables], bool),
            sum(sizes),
            control.minsplit,
            max(control.minbucket, 1),
            control.maxdepth,
            min(control.maxsurrogate, len(sizes)),
            control.entropy,
            exhaustive_levels(len(data.classes)),
            True,
            costs,
        )
        self.grower = Grower(self.inputs, self.order.copy(), self.width, self.most_levels)
        self.root_loss = float(self.grower.grow(np.inf)["loss"][0])

    def path(self, cp: float) -> PruningPath:
        """Grow the tree for `cp`, and return the sequence of its pruned subtrees."""
        alpha = cp * self.root_loss
        facts = self.grower.grow(alpha)
        splits = np.flatnonzero(facts["complexity"] > alpha)
        splits = splits[np.argsort(-facts["complexity"][splits], kind="stable")]
        left, losses = self.grower.growth.nodes[splits, LEFT], facts["loss"]
        gained = np.append(0.0, np.cumsum(losses[splits] - losses[left] - losses[left + 1]))
        alphas = np.append(facts["complexity"][splits], alpha)
        counts = np.flatnonzero(np.append(True, alphas[1:] < alphas[:-1] * (1 - 1e-12)))
        return PruningPath(alphas[counts], counts, np.maximum(self.root_loss - gained[counts], 0))

    def cross_validated(self, path: PruningPath, folds: Array) -> tuple[Array, Array]:
        """Return the held-out loss of each tree of the path, and its standard error."""
        from slang.models.trees.kernels.cart_growth import add_errors

        inputs, total = self.inputs._replace(gaps=not self.complete), self.inputs.weights.sum()
        roots = np.sqrt(path.alphas)
        typical = np.append(10 * path.alphas[0], roots[1:] * roots[:-1])
        fold_in_order = folds.astype(np.int32)[self.order]

        def changes_in(fold: int) -> Array:
            held = np.flatnonzero(folds == fold)
            share = (total - inputs.weights[held].sum()) / total
            order = self.order[fold_in_order != fold].reshape(len(self.order), -1)
            grower = Grower(inputs, order, self.width, self.most_levels)
            facts, grown = grower.grow(path.alphas[-1] * share), grower.growth
            x = by_variable(inputs.x[:, held].T)
            grown.nodes[grown.nodes[:, FALLBACK] == NOWHERE, FALLBACK] = 1  # As R's cross-validation does.
            reached = reach(x, grown.nodes, grown.rules, grown.cuts, grown.levels)
            stages = np.searchsorted(-typical * share, -facts["complexity"], "right")
            changes = np.zeros((2, len(typical) + 1))
            y, weights = inputs.y[held], inputs.weights[held]
            add_errors(facts, stages, reached, y, weights, self.width > 2, inputs.costs, changes)
            return changes

        names = np.flatnonzero(np.bincount(folds)).tolist()
        if len(names) < 2:
            return np.full(len(typical), np.nan), np.full(len(typical), np.nan)
        large = self.order.size >= PARALLEL_CELLS
        changes = parallel_map(changes_in, names) if large else [changes_in(fold) for fold in names]
        losses, squares = np.cumsum(sum(changes), axis=1)[:, :-1]
        return losses, np.sqrt(np.maximum(squares - losses * losses / total, 0))
