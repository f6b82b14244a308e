"""These kernels grow an `rpart` tree and find the complexity at which each split is pruned."""

import math

import numpy as np

from slang.core.kernel import as_int
from slang.data.table import Array
from slang.models.trees.kernels import inline_kernel, private_kernel, public_kernel
from slang.models.trees.kernels.cart_search import (
    add_row,
    best_cut,
    lower_side,
    surrogate_cut,
    surrogate_levels,
    tally_levels,
)
from slang.models.trees.kernels.rules import side_of
from slang.models.trees.kernels.splits import LevelTallies, best_subset, purity
from slang.models.trees.layouts.cart import (
    BELOW,
    FALLBACK,
    FIRST,
    LAST,
    LEFT,
    NOWHERE,
    UNSPLITTABLE,
    UNTRIED,
    VARIABLE,
    CartInputs,
    GrowingCart,
)

# Gains closer than this share of the node's impurity are equal, so that rounding never picks a split.
TIE = 1e-12
NODES, RULES, LEVELS = range(3)


@private_kernel
def _open(inputs: CartInputs, rows: Array, tally: Array, facts: np.record) -> None:
    """Tally a new node's rows, and find its prediction and its loss as a leaf."""
    y, weights, costs = inputs.y, inputs.weights, inputs.costs
    for row in rows:
        add_row(tally, y[row], weights[row], y[rows[0]])
    if len(tally) == 2:
        tally[1] = facts["answer"] = y[rows[0]] + tally[1] / tally[0]
        for row in rows:
            facts["loss"] += weights[row] * (y[row] - facts["answer"]) * (y[row] - facts["answer"])
    elif len(costs):
        facts["loss"] = np.inf
        for answer in range(len(costs)):
            loss = 0.0
            for k in range(len(costs)):
                loss += tally[1 + k] * costs[k, answer]
            if loss < facts["loss"] * (1 - TIE):
                facts["answer"], facts["loss"] = answer, loss
    else:
        for k in range(1, len(tally)):
            if tally[k] > tally[1 + int(facts["answer"])]:
                facts["answer"] = k - 1
        facts["loss"] = tally[0] - tally[1 + int(facts["answer"])]


@inline_kernel
def _count_known(values: Array, rows: Array) -> int:
    end = len(rows)
    while end and not math.isfinite(values[rows[end - 1]]):
        end -= 1
    return end


@private_kernel
def _find_split(inputs: CartInputs, growth: GrowingCart, groups: LevelTallies, node: int) -> float:
    """Write the best split as the next rule, and return its gain, or 0 if there is no split."""
    facts, rule, width = growth.facts[node], growth.used[RULES], len(groups.total)
    tie = TIE * (facts.loss if width == 2 else growth.tallies[node, 0])
    best = 0.0
    for variable in range(len(inputs.x)):
        values, everyone = inputs.x[variable], growth.order[variable][facts.start : facts.end]
        rows = everyone[: _count_known(values, everyone)]
        if len(rows) < 2 * inputs.minbucket or values[rows[0]] == values[rows[-1]]:
            continue
        for k in range(width):
            groups.total[k] = 0.0 if len(rows) < len(everyone) else growth.tallies[node, k]
        if len(rows) < len(everyone):
            for row in rows:
                add_row(groups.total, inputs.y[row], inputs.weights[row], facts.answer)
        elif width == 2:
            groups.total[1] = 0.0

        cut, side, count = np.nan, NOWHERE, 0
        if inputs.factors[variable]:
            count = tally_levels(values, rows, inputs.y, inputs.weights, facts.answer, groups)
            least = float(inputs.minbucket)
            gain = best_subset(groups, count, width, least, inputs.entropy, tie, inputs.tried, width <= 3)
            gain -= purity(groups.total, width, inputs.entropy)
        else:
            gain, cut, side = best_cut(
                values,
                rows,
                inputs.y,
                inputs.weights,
                facts.answer,
                groups,
                inputs.minbucket,
                inputs.entropy,
                tie,
            )
        if gain > best + tie:
            best = gain
            listed = growth.levels[growth.used[LEVELS] :]
            if count:
                _list_levels(values, rows, groups, count, listed)
            _write_rule(growth, rule, variable, cut, side, growth.used[LEVELS], count, gain)
    return best


@inline_kernel
def _list_levels(values: Array, rows: Array, groups: LevelTallies, count: int, listed: Array) -> None:
    for k in range(len(groups.left)):
        groups.left[k] = 0.0
        for level in groups.present[:count]:
            groups.left[k] += groups.chosen[level] * groups.tallies[level, k]
    side, at = lower_side(groups.left, groups.total), 0
    for row in rows:
        level = int(values[row])
        if not at or listed[at - 1] >> 1 != level:
            listed[at] = 2 * level + (side if groups.chosen[level] else 1 - side)
            at += 1


@inline_kernel
def _write_rule(
    growth: GrowingCart, rule: int, variable: int, cut: float, side: int, first: int, count: int, worth: float
) -> None:
    growth.rules[rule, VARIABLE], growth.rules[rule, BELOW] = variable, side
    growth.rules[rule, FIRST], growth.rules[rule, LAST] = first, first + count
    growth.cuts[rule], growth.worth[rule] = cut, worth


@private_kernel
def _find_surrogates(inputs: CartInputs, growth: GrowingCart, node: int, lefts: float, rights: float) -> int:
    """Write the surrogates after the split's rule, best first. Each must beat the majority side.

    Returns the end of the node's rules.
    """
    facts, split, rules = growth.facts[node], growth.used[RULES], growth.rules
    majority, last = lefts if lefts > rights else rights, split + 1
    for variable in range(len(inputs.x)):
        values, everyone = inputs.x[variable], growth.order[variable][facts.start : facts.end]
        rows = everyone[: _count_known(values, everyone)]
        if variable == rules[split, VARIABLE] or len(rows) < 2:
            continue
        cut, side, count, first = np.nan, NOWHERE, 0, growth.used[LEVELS]
        if inputs.factors[variable]:
            agreeing, count = surrogate_levels(
                values, rows, inputs.weights, growth.sides, growth.levels[first:]
            )
        else:
            agreeing, cut, side = surrogate_cut(values, rows, inputs.weights, growth.sides)
        if agreeing <= majority * (1 + TIE):
            continue
        worth = growth.worth[split] * ((agreeing - majority) / (lefts + rights - majority))
        at = last
        while at > split + 1 and growth.worth[at - 1] < worth:
            for column in range(rules.shape[1]):
                rules[at, column] = rules[at - 1, column]
            growth.cuts[at], growth.worth[at] = growth.cuts[at - 1], growth.worth[at - 1]
            at -= 1
        _write_rule(growth, at, variable, cut, side, first, count, worth)
        last += last - split <= inputs.maxsurrogate
        growth.used[LEVELS] += count if at < last else 0
    return last


@private_kernel
def _partition(rows: Array, sides: Array, spare: Array, lefts: int) -> None:
    """Puts the left rows first and the right ones next, each in their order; drops those with no side."""
    left = right = np.uint64(0)
    for i in range(len(rows)):
        rows[left] = spare[right] = row = rows[i]
        left += np.uint64(sides[row] == 0)
        right += np.uint64(sides[row] == 1)
    for i in range(right):
        rows[lefts + i] = spare[i]


@private_kernel
def _split(inputs: CartInputs, growth: GrowingCart, node: int) -> None:
    """Apply the split that was just found, and create the node's two children."""
    nodes, facts, used, sides = growth.nodes, growth.facts[node], growth.used, growth.sides
    split = used[RULES]
    used[LEVELS] = growth.rules[split, LAST]
    rows = growth.order[0][facts.start : facts.end]
    lefts = rights = as_int(0)
    left_weight = right_weight = 0.0
    for row in rows:
        sides[row] = side_of(inputs.x, row, split, split + 1, growth.rules, growth.cuts, growth.levels)
        lefts += sides[row] == 0
        rights += sides[row] == 1
        left_weight += inputs.weights[row] if sides[row] == 0 else 0.0
        right_weight += inputs.weights[row] if sides[row] == 1 else 0.0

    last, fallback = split + 1, NOWHERE
    if inputs.maxsurrogate:
        fallback = NOWHERE if left_weight == right_weight else as_int(right_weight > left_weight)
        if inputs.gaps or inputs.factors[growth.rules[split, VARIABLE]]:
            last = _find_surrogates(inputs, growth, node, left_weight, right_weight)
    for row in rows:
        if sides[row] == NOWHERE:
            side = side_of(inputs.x, row, split + 1, last, growth.rules, growth.cuts, growth.levels)
            sides[row] = fallback if side == NOWHERE else side
            lefts += sides[row] == 0
            rights += sides[row] == 1
    for variable in range(len(inputs.x)):
        _partition(growth.order[variable][facts.start : facts.end], sides, growth.spare, lefts)

    left = used[NODES]
    nodes[node, LEFT], nodes[node, FALLBACK] = left, fallback
    nodes[node, FIRST], nodes[node, LAST] = split, last
    used[NODES], used[RULES] = left + 2, last
    for side in range(2):
        child = growth.facts[left + side]
        child.parent, child.depth = node, facts.depth + 1
        child.start, child.end = facts.start + side * lefts, facts.start + lefts + side * rights
        _open(inputs, growth.order[0][child.start : child.end], growth.tallies[left + side], child)


@inline_kernel
def _close(facts: np.record, weaker: np.record, stronger: np.record) -> None:
    """Find the gain per split of a node's branch, leaving out children that are pruned before it is."""
    loss, splits = weaker["branch_loss"] + stronger["branch_loss"], weaker["splits"] + stronger["splits"] + 1
    if (facts["loss"] - loss) / splits > weaker["complexity"]:
        loss, splits = weaker["loss"] + stronger["branch_loss"], stronger["splits"] + 1
        if (facts["loss"] - loss) / splits > stronger["complexity"]:
            loss, splits = weaker["loss"] + stronger["loss"], 1
    facts["branch_loss"], facts["splits"], facts["complexity"] = loss, splits, (facts["loss"] - loss) / splits


@public_kernel
def grow(inputs: CartInputs, growth: GrowingCart, groups: LevelTallies, alpha: float) -> bool:
    """Walks the tree, left side first, splitting wherever a branch might gain more than `alpha` a split.

    Splits from an earlier call are reused. Afterwards the tree for `alpha` is the nodes whose parent's
    `complexity` is above it. Returns False if the arrays are full; it may then be called again.
    """
    nodes, facts, used = growth.nodes, growth.facts, growth.used
    if not used[NODES]:
        used[NODES], facts[0].end = 1, growth.order.shape[1]
        _open(inputs, growth.order[0], growth.tallies[0], facts[0])
    for node in range(used[NODES]):
        facts[node].complexity = alpha
    facts[0].ceiling = facts[0].loss
    node, came_from = as_int(0), -1
    while node >= 0:
        here, left, onward = facts[node], nodes[node, LEFT], -1
        if came_from < node:
            hope = here.loss if here.loss < here.ceiling else here.ceiling
            if hope > alpha and here.end - here.start >= inputs.minsplit and here.depth < inputs.maxdepth:
                if left == UNTRIED:
                    if (
                        used[NODES] + 2 > len(nodes)
                        or used[RULES] + inputs.maxsurrogate + 2 > len(growth.rules)
                        or used[LEVELS] + inputs.levels > len(growth.levels)
                    ):
                        return False
                    nodes[node, LEFT] = UNSPLITTABLE
                    if _find_split(inputs, growth, groups, node) > 0:
                        _split(inputs, growth, node)
                if nodes[node, LEFT] != UNSPLITTABLE:
                    onward = nodes[node, LEFT]
                    facts[onward].ceiling = hope - alpha
        elif came_from == left:
            hope = (here.loss - facts[left].branch_loss) / (facts[left].splits + 1)
            if hope < here.loss - facts[left].loss:
                hope = here.loss - facts[left].loss
            onward = left + 1
            facts[onward].ceiling = (hope if hope < here.ceiling else here.ceiling) - alpha
        else:
            weaker = as_int(facts[left + 1].complexity <= facts[left].complexity)
            _close(here, facts[left + weaker], facts[left + 1 - weaker])
        if onward < 0 and here.complexity <= alpha:
            here.branch_loss, here.splits = here.loss, 0
        node, came_from = onward if onward > 0 else here.parent if node else -1, node
    for node in range(1, used[NODES]):
        if facts[node].complexity > facts[facts[node].parent].complexity:
            facts[node].complexity = facts[facts[node].parent].complexity
    return True


@public_kernel
def add_errors(
    facts: Array,
    stages: Array,
    reached: Array,
    y: Array,
    weights: Array,
    classes: bool,
    costs: Array,
    changes: Array,
) -> None:
    """Add to `changes` how each larger tree of the path changes the held-out errors and their squares.

    `stages` tells at which stage each node's children appear.
    """
    for row in range(len(y)):
        node, later, later_stage = reached[row], 0.0, -1
        while True:
            miss = y[row] - facts[node].answer
            error = np.float64(miss != 0) if classes else miss * miss
            if len(costs):
                error = costs[int(y[row]), int(facts[node].answer)]
            stage = stages[facts[node].parent] if node else 0
            if stage != later_stage:
                if later_stage >= 0:
                    changes[0, later_stage] += weights[row] * (later - error)
                    changes[1, later_stage] += weights[row] * (later * later - error * error)
                later, later_stage = error, stage
            if not node:
                break
            node = facts[node].parent
        changes[0, 0] += weights[row] * later
        changes[1, 0] += weights[row] * later * later
