"""This module grows and prunes a C4.5 tree (Quinlan, 1993), with the tolerances of Weka's J48."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from statistics import NormalDist
from typing import Any

import numpy as np

from slang.core.parallel import checkpoint
from slang.data.table import Array
from slang.formula.frame import Data
from slang.models.trees.arrays import by_variable, doubled
from slang.models.trees.layouts.quinlan import (
    ADD,
    BRANCHES,
    CHILD,
    GROW,
    NO_ROOM_FOR_NODES,
    RECOUNT,
    SMALL,
    TRY,
    VARIABLE,
    C45Inputs,
    C45SplitBuffers,
    Cases,
    GrowingC45,
)
from slang.models.trees.quinlan import ManyWayTree
from slang.models.trees.ranks import rank_coded


def _slack(values: Array) -> float:
    """Return the tolerance for equal values. Weka's fixed one would make all values in tiny units equal."""
    finite = values[np.isfinite(values)]
    span = finite[-1] - finite[0] if len(finite) > 1 else 1.0
    return SMALL if span >= 0.01 else SMALL * span


def _inputs(data: Data, minobj: int) -> C45Inputs:
    codes, values = rank_coded(data.x, range(len(data.x.variables)))
    levels = np.array([len(variable.levels) for variable in data.x.variables], np.int64)
    typical = levels < 0.3 * len(data) - SMALL
    whole = np.arange(len(data) + 1)
    return C45Inputs(
        by_variable(data.x.values),
        data.y.astype(np.uint32),
        codes,
        np.concatenate([[], *values]),
        np.cumsum([0, *map(len, values)]),
        levels,
        np.array([_slack(each) for each in values], float),
        typical | ~typical.any(),
        whole * np.log2(np.maximum(whole, 1)),
        minobj,
    )


class C45Builder:
    """A `C45Builder` grows a whole tree and prunes it. The training rows stay at the bottom of `cases`."""

    def __init__(self, data: Data, minobj: int, confidence: float) -> None:
        self.inputs = _inputs(data, minobj)
        self.confidence = confidence, NormalDist().inv_cdf(1 - confidence)
        rows, classes, branches = len(data), len(data.classes), self.inputs.levels.max(initial=2)
        nodes = rows + branches
        self.draft = GrowingC45(
            np.zeros((nodes, 3), np.int64),
            np.zeros(nodes),
            np.zeros((nodes, classes)),
            np.zeros((nodes, 3), np.int64),
            np.zeros(1, np.int64),
        )
        self.cases = Cases(
            np.zeros(8 * rows, np.uint32),
            np.zeros(8 * rows),
            np.zeros(branches),
            np.zeros(branches, np.int64),
        )
        self.cases.rows[:rows], self.cases.weights[:rows] = np.arange(rows), 1
        self.search = C45SplitBuffers(
            np.zeros((2, rows), np.int64),
            np.zeros(257, np.int64),
            np.zeros((branches, classes + 1)),
            np.zeros((3, classes)),
            np.zeros((len(self.inputs.levels), 3)),
        )
        self._send_down(0, 0, rows, rows, GROW)
        self._collapse()

    def _with_room(self, attempt: Callable[[], Any]) -> Any:
        while (result := attempt()) < 0:
            if result == NO_ROOM_FOR_NODES:
                self.draft = doubled(self.draft, "nodes", "cuts", "counts", "waiting")
            else:
                self.cases = doubled(self.cases, "rows", "weights")
        return result

    def _send_down(self, node: int, start: int, end: int, top: int, mode: int) -> float:
        from slang.models.trees.kernels.quinlan_flow import send_down

        given = node, start, end, top, mode, *self.confidence
        return self._with_room(lambda: send_down(self.inputs, self.draft, self.cases, self.search, *given))

    def _divide(self, node: int, start: int, end: int, top: int) -> list[int]:
        """Stack each branch's cases from `top` on, and return the bounds between them."""
        from slang.models.trees.kernels.quinlan_flow import divide

        self._with_room(lambda: divide(self.inputs, self.draft, self.cases, node, start, end, top))
        return [top, *self.cases.ends[: self.draft.nodes[node, BRANCHES]].tolist()]

    def _collapse(self) -> None:
        """Turn into a leaf each split that does not lower the training error."""
        nodes, counts = self.draft.nodes, self.draft.counts[: self.draft.used[0]]
        own = counts.sum(axis=1) - counts.max(axis=1)
        below = own.tolist()
        splits = np.flatnonzero(nodes[: len(counts), BRANCHES])[::-1]
        for node, (_, child, branches) in zip(splits.tolist(), nodes[splits].tolist()):
            below[node] = sum(below[child : child + branches])
        nodes[np.flatnonzero(below >= own - 1e-3), BRANCHES] = 0

    @cached_property
    def has_gaps(self) -> bool:
        """Tell whether a variable that the tree splits on has missing values."""
        splits = self.draft.nodes[self.draft.nodes[:, BRANCHES] > 0]
        return bool(np.isnan(self.inputs.x[np.unique(splits[:, VARIABLE])]).any())

    def prune(self) -> None:
        """From the leaves up, replace each split by a leaf or its largest branch, if that is no worse."""
        from slang.models.trees.kernels.quinlan_flow import estimate

        rows, used = len(self.inputs.y), self.draft.used[0]
        nodes, counts = self.draft.nodes, self.draft.counts
        errors = np.zeros(used)
        waiting: list[tuple[int, int, int, int, list[int]]] = [(0, 0, rows, rows, [])]
        while waiting:
            node, start, end, top, bounds = waiting.pop()
            _, child, branches = nodes[node].tolist()
            if branches and not bounds:
                checkpoint()
                bounds = self._divide(node, start, end, top)
                waiting.append((node, start, end, top, bounds))
                waiting += [(child + b, bounds[b], bounds[b + 1], bounds[-1], []) for b in range(branches)]
                continue
            errors[node] = as_leaf = estimate(counts[node], *self.confidence)
            if not branches:
                continue
            sizes = counts[child : child + branches].sum(axis=1).tolist()
            most = max(sizes)
            largest = child + max(b for b, size in enumerate(sizes) if size > most - SMALL)
            as_is = errors[child : child + branches].sum()
            if not nodes[largest, BRANCHES]:
                raised = as_leaf
            elif (
                self.has_gaps
            ):  # More cases change the shares in which those with a missing value are divided.
                raised = self._send_down(largest, start, end, top, TRY)
            else:
                raised = errors[largest] + self._rise(largest, bounds, largest - child)
            if as_leaf < min(as_is, raised) + 0.1 + SMALL:
                nodes[node, BRANCHES] = 0
            elif raised < as_is + 0.1 + SMALL:
                nodes[node], self.draft.cuts[node] = nodes[largest], self.draft.cuts[largest]
                self._send_down(node, start, end, top, RECOUNT)
                waiting.append((node, start, end, top, []))
            else:
                errors[node] = as_is

    def _rise(self, node: int, bounds: list[int], branch: int) -> float:
        """Return how much the errors below one branch's `node` would rise with the other branches' cases."""
        own, later = slice(bounds[branch], bounds[branch + 1]), slice(bounds[branch + 1], bounds[-1])
        end = bounds[-1] - (own.stop - own.start)
        for stack in (self.cases.rows, self.cases.weights):
            stack[own.start : end] = stack[later]
        return self._send_down(node, bounds[0], end, end, ADD)

    def tree(self) -> ManyWayTree:
        order = [0]
        for node in order:
            _, child, branches = self.draft.nodes[node].tolist()
            order += range(child, child + branches)
        nodes = self.draft.nodes[order]
        nodes[:, CHILD] = 1 + np.cumsum(nodes[:, BRANCHES]) - nodes[:, BRANCHES]
        return ManyWayTree(nodes, self.draft.cuts[order], self.inputs.slack, self.draft.counts[order])
