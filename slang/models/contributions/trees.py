"""This module computes the exact Shapley values of trees, which it first puts into one form."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from slang.core.parallel import checkpoint, parallel_map
from slang.data.table import Array
from slang.formula.frame import Data, Frame
from slang.models.contributions.parts import Parts
from slang.models.trees.arrays import by_variable, require
from slang.models.trees.boosted import Boosted
from slang.models.trees.c45 import C45
from slang.models.trees.cart import reach
from slang.models.trees.layouts import cart, packed, quinlan
from slang.models.trees.packed import PackedTrees
from slang.models.trees.rf import Forest
from slang.models.trees.rpart import RecursivePartition

Trees = RecursivePartition | C45 | Forest | Boosted
CELLS_AT_ONCE = 2_000_000
TREES_A_TASK = 25
# What an empty leaf weighs, so that no share is 0.
LEAST_SIZE = 1e-12


class Tree(NamedTuple):
    """A `Tree` lists its nodes with each parent before its children.

    `variables` has the variable of the split that leads to each node. Only leaves have `sizes` and `values`,
    which add to the `outputs`. `entering(x)` gives the share of each row that a node takes from its parent.
    """

    parents: Array
    variables: Array
    sizes: Array
    values: Array
    outputs: slice
    entering: Callable[[Array], Array]


def summary(model: Trees, data: Data) -> tuple[Array, ...]:
    """Return the training weight in each leaf, for the models that do not keep it."""
    if isinstance(model, Boosted):
        return (model.trees.leaf_sizes(data.x.values, data.weights).astype(np.float32),)
    if not isinstance(model, Forest):
        return ()

    def sizes(index: int) -> Array:
        nodes, levels = _packed(model.trees, index)
        numbered, leaves = nodes.copy(), nodes[:, packed.LINK] & 3 == packed.LEAF
        numbered.view(np.float64)[leaves, packed.TEST] = np.flatnonzero(leaves)
        numbered[leaves, packed.LINK] = packed.LEAF
        (reached,) = PackedTrees(numbered, levels, np.array([[0, 0], [len(nodes), len(levels)]]), 1).sums(
            data.x.values
        )
        return np.bincount(reached[:, 0].astype(np.intp), data.weights, len(nodes)).astype(np.float32)

    return (np.concatenate(parallel_map(sizes, range(len(model.trees)))),)


def _packed(trees: PackedTrees, index: int) -> tuple[Array, Array]:
    (start, first), (end, last) = trees.starts[index : index + 2]
    return trees.nodes[start:end], trees.levels[first:last]


def _of_forest(model: Forest, sizes: Array, index: int) -> Tree:
    nodes, levels = _packed(model.trees, index)
    tests, links = nodes.T
    numbers, kinds, children = tests.view(np.float64), links & 3, links >> 32
    splits, leaves = np.flatnonzero(kinds != packed.LEAF), np.flatnonzero(kinds == packed.LEAF)
    columns, parents = (links & packed.LOW_HALF) >> 2, np.zeros(len(nodes), np.int64)
    parents[children[splits]] = parents[children[splits] + 1] = splits
    values = np.zeros((len(nodes), model.trees.outputs))
    values[leaves, children[leaves]] = numbers[leaves] / len(model.trees)

    def entering(x: Array) -> Array:
        given = x[:, columns[splits]]
        passes, masks = given > numbers[splits], kinds[splits] == packed.IN_MASK
        passes[:, masks] = tests[splits[masks]] >> given[:, masks].astype(np.int64) & 1
        for at in np.flatnonzero(kinds[splits] == packed.IN_LIST):
            test = tests[splits[at]]
            passes[:, at] = np.isin(given[:, at], levels[test >> 32 : test & packed.LOW_HALF])
        shares = np.ones((len(x), len(nodes)))
        shares[:, children[splits]], shares[:, children[splits] + 1] = ~passes, passes
        return shares

    own = sizes[model.trees.starts[index, 0] :][: len(nodes)]
    return Tree(parents, columns[parents], own, values, slice(None), entering)


def _of_boost(model: Boosted, sizes: Array, firsts: Array, index: int) -> Tree:
    """Split i makes the nodes 2i + 1, for the rows that stay, and 2i + 2."""
    trees, count = model.trees, int(model.trees.sizes[index])
    splits, node_of_leaf, parents = firsts[index] + np.arange(count), [0], [0]
    for at, source in enumerate(trees.sources[splits].tolist()):
        parents += [node_of_leaf[source]] * 2
        node_of_leaf[source] = 2 * at + 1
        node_of_leaf.append(2 * at + 2)
    leaves, (own, values) = firsts[index] + index + np.arange(count + 1), np.zeros((2, len(parents)))
    own[node_of_leaf], values[node_of_leaf] = sizes[leaves], trees.leaves[leaves]

    def entering(x: Array) -> Array:
        shares = np.ones((len(x), len(parents)))
        shares[:, 2::2] = trees.moves(x.T, splits).T
        shares[:, 1::2] -= shares[:, 2::2]
        return shares

    variables, score = np.append(0, np.repeat(trees.variables[splits], 2)), int(trees.scores[index])
    return Tree(np.array(parents), variables, own, values[:, None], slice(score, score + 1), entering)


def _of_rpart(model: RecursivePartition) -> Tree:
    """Each split gets a third child, for the rows that no rule can place."""
    tree, count = model.tree, len(model.tree.nodes)
    splits = np.flatnonzero(tree.nodes[:, cart.LEFT])
    lefts, weights = tree.nodes[splits, cart.LEFT], tree.tallies[:, 0]
    parents = np.append(np.zeros(count, np.int64), splits)
    parents[lefts] = parents[lefts + 1] = splits
    answers = np.column_stack([model.answers()])
    sizes = np.append(weights, weights[splits] - weights[lefts] - weights[lefts + 1])
    variables = np.zeros(len(parents), np.int64)
    variables[1:] = tree.rules[tree.nodes[parents[1:], cart.FIRST], cart.VARIABLE]

    def entering(x: Array) -> Array:
        shares, columns = np.ones((len(x), len(parents))), by_variable(x)
        for at, (split, left) in enumerate(zip(splits, lefts)):
            stump = np.zeros((3, 4), np.int64)
            stump[0] = tree.nodes[split]
            stump[0, cart.LEFT] = 1
            reached = reach(columns, stump, tree.rules, tree.cuts, tree.levels)
            shares[:, [count + at, left, left + 1]] = reached[:, None] == np.arange(3)
        return shares

    return Tree(parents, variables, sizes, np.vstack([answers, answers[splits]]), slice(None), entering)


def _of_c45(model: C45) -> Tree:
    tree = model.tree
    parents = np.append(0, np.repeat(np.arange(len(tree.nodes)), tree.nodes[:, quinlan.BRANCHES]))
    variables, cuts = tree.nodes[parents, quinlan.VARIABLE].clip(0), tree.cuts[parents]
    branches = np.arange(len(parents)) - tree.nodes[parents, quinlan.CHILD]

    def entering(x: Array) -> Array:
        given = x[:, variables]
        taken = np.where(np.isnan(cuts), given, given - cuts >= tree.slack[variables])
        return np.where(np.isnan(given), tree.sizes / tree.sizes[parents], taken == branches)

    return Tree(parents, variables, tree.sizes, tree.probabilities, slice(None), entering)


@functools.cache
def _quadrature(count: int) -> tuple[Array, Array]:
    points, weights = np.polynomial.legendre.leggauss(count)
    return (points + 1) / 2, weights / 2


def _add(tree: Tree, x: Array, players: Array, base: Array, values: Array) -> None:
    from slang.models.trees.kernels.shapley import add_shapley, total_sizes

    count, parents, players = len(tree.parents), tree.parents, players[tree.variables]
    require(len(tree.sizes) == count, "the wrong number of leaf sizes")
    is_leaf = np.bincount(parents[1:], minlength=count) == 0
    sizes = np.where(is_leaf, np.maximum(tree.sizes.astype(float), LEAST_SIZE), 0)
    answers, (earlier, distinct) = np.where(is_leaf[:, None], tree.values, 0), np.zeros((2, count), np.int64)
    total_sizes(parents, players, sizes, earlier, distinct)
    base[tree.outputs] += sizes @ answers / sizes[0]
    points, weights = _quadrature(int(distinct.max()) // 2 + 1)
    work = np.empty((2, count)), np.empty((2, count, len(points))), np.zeros((*answers.shape, len(points)))
    size = max(CELLS_AT_ONCE // count, 1)
    for start in range(0, len(x), size):
        checkpoint()
        entering = np.ascontiguousarray(tree.entering(x[start : start + size]), float)
        made = np.zeros((len(entering), values.shape[1], answers.shape[1]))
        add_shapley(parents, players, sizes, earlier, answers, entering, points, weights, *work, made)
        values[start : start + size, :, tree.outputs] += made


def parts(model: Trees, x: Frame, sizes: tuple[Array, ...], players: Array, names: tuple[str, ...]) -> Parts:
    """Variables with one entry in `players`, such as the parts of a date, are present or absent together."""
    make: Callable[[int], Tree]
    if isinstance(model, Forest):
        count, outputs, make = (
            len(model.trees),
            model.trees.outputs,
            functools.partial(_of_forest, model, sizes[0]),
        )
    elif isinstance(model, Boosted):
        firsts = np.append(0, np.cumsum(model.trees.sizes))
        count, outputs, make = (
            len(firsts) - 1,
            model.classes or 1,
            functools.partial(_of_boost, model, sizes[0], firsts),
        )
    else:
        only = _of_c45(model) if isinstance(model, C45) else _of_rpart(model)
        count, outputs, make = 1, only.values.shape[1], [only].__getitem__

    def of_some(indices: Array) -> tuple[Array, Array]:
        base, values = np.zeros(outputs), np.zeros((len(x), len(names), outputs))
        for index in indices:
            _add(make(index), x.values, players, base, values)
        return base, values

    bases, values = zip(
        *parallel_map(of_some, np.array_split(np.arange(count), min(count // TREES_A_TASK + 1, 8)))
    )
    made = Parts(names, np.sum(bases, axis=0), np.sum(values, axis=0))
    if not isinstance(model, Boosted):
        return made

    def response(scores: Array) -> Array:
        return np.column_stack([model.response(scores)])

    if not model.classes and not model.log_link:
        return made.through(response, linear=True)
    # With a log link the target is only multiplied by a constant, which the base takes up.
    shift = 0 if model.classes else np.log(response(np.zeros((1, 1)))[0])
    link = "logit" if model.classes else "log"
    return Parts(
        names, made.base + shift, made.values, link=link, response=lambda scores: response(scores - shift)
    )
