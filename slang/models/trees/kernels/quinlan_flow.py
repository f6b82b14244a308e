"""These kernels send weighted rows down a C4.5 tree. A row with a missing value is shared among branches."""

import math

from slang.core.kernel import as_int
from slang.data.table import Array
from slang.models.trees.kernels import inline_kernel, public_kernel
from slang.models.trees.kernels.quinlan_search import CUT, choose
from slang.models.trees.layouts.quinlan import (
    BRANCHES,
    CHILD,
    GROW,
    NO_ROOM_FOR_CASES,
    NO_ROOM_FOR_NODES,
    SETTLE,
    SMALL,
    TRY,
    VARIABLE,
    C45Inputs,
    C45SplitBuffers,
    Cases,
    GrowingC45,
)


@inline_kernel
def _branch(value: float, cut: float, slack: float, branches: int) -> int:
    """Return the branch that a value takes, or -1 for a missing value."""
    if math.isnan(cut):
        return int(value) if 0 <= value < branches else -1
    return -1 if math.isnan(value) else as_int(value - cut >= slack)


@inline_kernel
def _excess(total: float, errors: float, z: float) -> float:
    """Return how far the upper confidence limit of a number of errors lies above that number."""
    if errors + 0.5 >= total:
        return total - errors if total > errors else 0.0
    rate, spread = (errors + 0.5) / total, z * z / total
    return (
        total * (rate + spread / 2 + math.sqrt(spread * (rate - rate * rate + spread / 4))) / (1 + spread)
        - errors
    )


@public_kernel
def estimate(counts: Array, confidence: float, z: float) -> float:
    """Return a leaf's pessimistic errors. Below one error, interpolate between the limits for 0 and 1."""
    total = most = 0.0
    for count in counts:
        total, most = total + count, count if count > most else most
    if total < SMALL:
        return 0.0
    errors = total - most
    if errors >= 1:
        return errors + _excess(total, errors, z)
    flawless = total * (1 - confidence ** (1 / total))
    return errors + flawless + errors * (_excess(total, 1.0, z) - flawless)


@public_kernel
def divide(
    inputs: C45Inputs, draft: GrowingC45, cases: Cases, node: int, start: int, end: int, top: int
) -> int:
    """Stacks each branch's part of the cases `start:end` from `top` on, and notes where each part ends."""
    rows, weights, shares, ends = cases
    variable, branches, cut = draft.nodes[node, VARIABLE], draft.nodes[node, BRANCHES], draft.cuts[node]
    values, slack = inputs.x[variable], inputs.slack[variable]
    known, unknown = 0.0, 0
    for branch in range(branches):
        shares[branch], ends[branch] = 0.0, 0
        for count in draft.settled[draft.nodes[node, CHILD] + branch]:
            shares[branch] += count
        known += shares[branch]
    for i in range(start, end):
        branch = _branch(values[rows[i]], cut, slack, branches)
        if branch < 0:
            unknown += 1
        else:
            shares[branch] += weights[i]
            ends[branch] += 1
            known += weights[i]
    for branch in range(branches):
        shares[branch] = shares[branch] / known if known >= SMALL else 1 / branches
        ends[branch], top = top, top + ends[branch] + (unknown if shares[branch] > SMALL else 0)
    if top > len(rows):
        return NO_ROOM_FOR_CASES
    for i in range(start, end):
        own = _branch(values[rows[i]], cut, slack, branches)
        for branch in range(0 if own < 0 else own, branches if own < 0 else own + 1):
            if own >= 0 or shares[branch] > SMALL:
                rows[ends[branch]] = rows[i]
                weights[ends[branch]] = weights[i] * shares[branch] if own < 0 else weights[i]
                ends[branch] += 1
    return top


@inline_kernel
def _copy(cases: Cases, start: int, end: int, to: int) -> None:
    for i in range(end - start):
        cases.rows[to + i], cases.weights[to + i] = cases.rows[start + i], cases.weights[start + i]


@public_kernel
def send_down(
    inputs: C45Inputs,
    draft: GrowingC45,
    cases: Cases,
    search: C45SplitBuffers,
    root: int,
    start: int,
    end: int,
    top: int,
    mode: int,
    confidence: float,
    z: float,
) -> float:
    """Send the cases `start:end` down from `root`, stacking from `top` on. Return the estimated errors.

    The cases join the settled rows. GROW makes the tree as it goes, RECOUNT renews its counts, TRY leaves it
    as it is, and SETTLE adds the cases to the settled rows.
    """
    nodes, waiting = draft.nodes, draft.waiting
    if top + 2 * (end - start) > len(cases.rows):
        return NO_ROOM_FOR_CASES
    _copy(cases, start, end, top)
    waiting[0, 0], waiting[0, 1], waiting[0, 2] = root, top, top + end - start
    if mode == GROW:
        draft.used[0] = 1
    depth, errors = 1, 0.0
    while depth:
        depth -= 1
        node, start, end = waiting[depth, 0], waiting[depth, 1], waiting[depth, 2]
        if mode == SETTLE and start == end:
            continue
        rows, weights = cases.rows[start:end], cases.weights[start:end]
        counts, total, most = search.sides[0] if mode in (TRY, SETTLE) else draft.counts[node], 0.0, 0.0
        for k in range(len(counts)):
            counts[k] = draft.settled[node, k]
        for i in range(len(rows)):
            counts[inputs.y[rows[i]]] += weights[i]
        if mode == SETTLE:
            for k in range(len(counts)):
                draft.settled[node, k] = counts[k]
        if mode == GROW:
            for count in counts:
                total, most = total + count, count if count > most else most
            mixed = total > 2 * inputs.minobj - SMALL and total - most >= SMALL
            variable = choose(inputs, search, rows, weights, total) if mixed else -1
            nodes[node, VARIABLE], nodes[node, CHILD], nodes[node, BRANCHES] = variable, draft.used[0], 0
            if variable >= 0:
                nodes[node, BRANCHES], draft.cuts[node] = (
                    inputs.levels[variable] or 2,
                    search.found[variable, CUT],
                )
                draft.used[0] += nodes[node, BRANCHES]
                if draft.used[0] > len(nodes):
                    return NO_ROOM_FOR_NODES
        if not nodes[node, BRANCHES]:
            errors += estimate(counts, confidence, z)
            continue
        top = divide(inputs, draft, cases, node, start, end, end)
        if top < 0:
            return top
        _copy(cases, end, top, start)
        size = end - start
        for branch in range(nodes[node, BRANCHES]):
            waiting[depth, 0], waiting[depth, 1] = nodes[node, CHILD] + branch, start
            waiting[depth, 2] = start = cases.ends[branch] - size
            depth += 1
    return errors


@public_kernel
def estimate_branches(draft: GrowingC45, node: int, errors: Array, confidence: float, z: float) -> float:
    """Return the estimated errors of a node's children. `errors` has those of the ones that are no leaves."""
    total, first = 0.0, draft.nodes[node, CHILD]
    for child in range(first, first + draft.nodes[node, BRANCHES]):
        total += (
            errors[child] if draft.nodes[child, BRANCHES] else estimate(draft.counts[child], confidence, z)
        )
    return total


@public_kernel
def blend(
    x: Array,
    nodes: Array,
    cuts: Array,
    slack: Array,
    sizes: Array,
    probabilities: Array,
    waiting: Array,
    shares: Array,
    blended: Array,
) -> None:
    """Add up the probabilities of the leaves that each row reaches, weighted by its share in each leaf."""
    for row in range(len(blended)):
        waiting[0], shares[0], depth = 0, 1.0, 1
        while depth:
            depth -= 1
            node, share = waiting[depth], shares[depth]
            variable, child, branches = nodes[node, VARIABLE], nodes[node, CHILD], nodes[node, BRANCHES]
            if not branches:
                for k in range(blended.shape[1]):
                    blended[row, k] += share * probabilities[node, k]
                continue
            own = _branch(x[variable, row], cuts[node], slack[variable], branches)
            for branch in range(0 if own < 0 else own, branches if own < 0 else own + 1):
                waiting[depth] = child + branch
                shares[depth] = share * sizes[child + branch] / sizes[node] if own < 0 else share
                depth += 1
