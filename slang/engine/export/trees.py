"""This module translates trees, forests and boosting."""

from __future__ import annotations

import math

import numpy as np

from slang.core import limits
from slang.core.errors import SlangError
from slang.engine.export import graph
from slang.engine.export.graph import Tree, Value, choose, lifted, recode, split, total
from slang.engine.export.steps import Variables
from slang.models.trees.boosted import Boosted
from slang.models.trees.c45 import C45
from slang.models.trees.layouts.cart import NOWHERE
from slang.models.trees.layouts.packed import ABOVE, IN_MASK, LEAF, LOW_HALF, MASK_LEVELS
from slang.models.trees.rf import Forest
from slang.models.trees.rpart import RecursivePartition


def _sum(variables: list[Value], trees: list[Tree]) -> Value:
    leaves = math.fsum(each for each in trees if isinstance(each, float))
    grown = [each for each in trees if not isinstance(each, float)]
    return Value("trees", tuple(variables), grown) + leaves if grown else lifted(leaves)


def _check_size(splits: int) -> None:
    if splits > limits.EXPORTED_SPLITS:
        message = (
            f"This model has {splits:,} splits, and an exported one may have {limits.EXPORTED_SPLITS:,}."
        )
        raise SlangError(message, "Grow fewer or smaller trees, or save the model as `.slm`.")


def forest(model: Forest, x: Variables) -> list[Value]:
    packed = model.trees
    _check_size((len(packed.nodes) - len(packed)) // 2)
    outputs: list[list[Tree]] = [[] for _ in range(packed.outputs)]
    for (start, first_level), (end, _) in zip(packed.starts.tolist(), packed.starts[1:].tolist()):
        nodes = packed.nodes[start:end]
        built: list[list[Tree]] = [[0.0] * len(nodes) for _ in outputs]
        rows = list(enumerate(zip(nodes.tolist(), nodes[:, 0].copy().view(np.float64).tolist())))
        for at, ((word, link), test) in reversed(rows):
            kind, variable, child = link & 3, (link & LOW_HALF) >> 2, link >> 32
            if kind == LEAF:
                built[child][at] = test
                continue
            if kind == IN_MASK:
                test = tuple(
                    level for level in range(min(word.bit_length(), MASK_LEVELS)) if word >> level & 1
                )
            elif kind != ABOVE:
                test = tuple(packed.levels[first_level:][word >> 32 : word & LOW_HALF].tolist())
            for own in built:
                own[at] = split(variable, test, own[child], own[child + 1])
        for trees, own in zip(outputs, built):
            trees.append(own[0])
    return [_sum(x.values, trees) / len(packed) for trees in outputs]


def boosted(model: Boosted, x: Variables) -> list[Value]:
    trees, first = model.trees, 0
    _check_size(len(trees.cuts))
    outputs: list[list[Tree]] = [[] for _ in range(model.classes or 1)]
    for number, (size, score) in enumerate(zip(trees.sizes.tolist(), trees.scores.tolist())):
        built: list[Tree] = trees.leaves[first + number : first + number + size + 1].tolist()
        for at in reversed(range(first, first + size)):
            source, test = trees.sources[at], trees.cuts[at].item()
            if math.isnan(test):
                marks = trees.marks[trees.mark_starts[at] : trees.mark_starts[at + 1]]
                test = tuple(np.flatnonzero(marks).tolist())
            missing = trees.missing is not None and bool(trees.missing[at])
            built[source] = split(
                int(trees.variables[at]), test, built[source], built[at - first + 1], missing
            )
        outputs[score].append(built[0])
        first += size
    scores = [_sum(x.values, each) for each in outputs]
    if not model.target:
        return graph.softmax(scores)
    scaled = graph.exp(scores[0]) if model.log_link else scores[0]
    centre, factor = model.target.centre.item(), model.target.factor.item()
    return [scaled / factor + centre if factor > 0 else lifted(centre)]


def recursive_partition(model: RecursivePartition, x: Variables) -> list[Value]:
    """Find the node at which each row ends. A node's side comes from the first of its rules that applies."""
    tree = model.tree
    sides: list[Value] = []
    built: list[Tree] = np.arange(len(tree.nodes), dtype=float).tolist()
    for at, (first, last, left, fallback) in reversed(list(enumerate(tree.nodes.tolist()))):
        if not left:
            continue
        cases: list[Value | float] = []
        for (low, high, variable, below), cut in zip(tree.rules[first:last].tolist(), tree.cuts[first:last]):
            value = x.values[variable]
            if below != NOWHERE:
                cases += [value >= cut, 1 - below, value < cut, below]
                continue
            for side in (0, 1):
                levels = [each >> 1 for each in tree.levels[low:high].tolist() if each & 1 == side]
                cases += [recode(value, dict.fromkeys(levels, 1), 0) > 0, side]
        sides.append(choose(*cases, fallback))
        built[at] = split(len(sides) - 1, 0.5, built[left], built[left + 1])
        if fallback == NOWHERE:
            built[at] = split(len(sides) - 1, 1.5, built[at], float(at))
    reached = _sum(sides, built[:1])
    return [recode(reached, own, 0) for own in model.answers().reshape(len(tree.nodes), -1).T]


def c45(model: C45, x: Variables) -> list[Value]:
    """Blend the leaves. A row that lacks a split's variable goes down every branch, by the branch's share."""
    tree = model.tree
    built = [[lifted(share) for share in own] for own in tree.probabilities.T]
    for at, (variable, child, branches) in reversed(list(enumerate(tree.nodes.tolist()))):
        for own in built if branches else ():
            parts = []
            for branch in range(branches):
                share = tree.sizes[child + branch] / tree.sizes[at]
                if math.isnan(tree.cuts[at]):
                    taken = x.values[variable].equals(branch)
                else:
                    excess, slack = x.values[variable] - tree.cuts[at], tree.slack[variable]
                    taken = excess >= slack if branch else excess < slack
                parts.append(choose(taken, 1, x.values[variable].missing, share, 0) * own[child + branch])
            own[at] = total(parts)
    return [own[0] for own in built]
