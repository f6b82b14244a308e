"""This module grows and prunes a C4.5 tree (Quinlan, 1993), with the tolerances of Weka's J48."""

from __future__ import annotations

from collections.abc import Callable
from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np

from slang.core.parallel import checkpoint
from slang.data.table import Array
from slang.formula.frame import Data
from slang.models.trees.arrays import by_variable, doubled
from slang.models.trees.layouts.quinlan import (
    BRANCHES,
    CHILD,
    GROW,
    NO_ROOM_FOR_NODES,
    RECOUNT,
    SETTLE,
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


class _Visit(NamedTuple):
    """A `_Visit` is a node to prune, with its two stretches of the cases and the first free place."""

    node: int
    settled: tuple[int, int]
    others: tuple[int, int]
    top: int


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
                self.draft = doubled(self.draft, "nodes", "cuts", "counts", "settled", "waiting")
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

    def _settle(self) -> int:
        """Put first the rows that have all the values that the tree asks for, settle them, and count them."""
        splits, rows = self.draft.nodes[self.draft.nodes[:, BRANCHES] > 0], len(self.inputs.y)
        has_gaps = np.isnan(self.inputs.x[np.unique(splits[:, VARIABLE])]).any(axis=0)
        self.cases.rows[:rows], settled = np.argsort(has_gaps, kind="stable"), rows - int(has_gaps.sum())
        self._send_down(0, 0, settled, rows, SETTLE)
        return settled

    def _gather(self, to: int, *stretches: tuple[int, int]) -> int:
        """Copy stretches of the cases, one after another, from `to` on. Return where they end."""
        end = to + sum(stop - start for start, stop in stretches)
        while end > len(self.cases.rows):
            self.cases = doubled(self.cases, "rows", "weights")
        for stack in (self.cases.rows, self.cases.weights):
            stack[to:end] = np.concatenate([stack[start:stop] for start, stop in stretches])
        return end

    def _branches(self, visit: _Visit) -> dict[int, _Visit]:
        """Sort a node's settled rows by branch where they are, and stack each branch's part of the others.

        Return a visit to each child that is no leaf.
        """
        node, (first, last), (start, end), top = visit
        _, child, branches = self.draft.nodes[node].tolist()
        settled = [first + bound - top for bound in self._divide(node, first, last, top)]
        self._gather(first, (top, top + last - first))
        others = self._divide(node, start, end, top) if start < end else [top] * (branches + 1)
        return {
            child + at: _Visit(
                child + at, (settled[at], settled[at + 1]), (others[at], others[at + 1]), others[-1]
            )
            for at in np.flatnonzero(self.draft.nodes[child : child + branches, BRANCHES]).tolist()
        }

    def prune(self) -> None:
        """From the leaves up, replace each split by a leaf or its largest branch, if that is no worse."""
        from slang.models.trees.kernels.quinlan_flow import estimate, estimate_branches

        rows, settled = len(self.inputs.y), self._settle()
        nodes, counts = self.draft.nodes, self.draft.counts
        errors = np.zeros(self.draft.used[0])
        waiting: list[tuple[_Visit, dict[int, _Visit] | None]] = [
            (_Visit(0, (0, settled), (settled, rows), rows), None)
        ]
        while waiting:
            visit, below = waiting.pop()
            node, (first, last), others, top = visit
            _, child, branches = nodes[node].tolist()
            if not branches:
                continue
            if below is None:
                checkpoint()
                below = self._branches(visit)
                waiting += [(visit, below), *((each, None) for each in below.values())]
                continue
            as_leaf = raised = estimate(counts[node], *self.confidence)
            as_is = estimate_branches(self.draft, node, errors, *self.confidence)
            sizes = counts[child : child + branches].sum(axis=1)
            largest = child + int(np.flatnonzero(sizes > sizes.max() - SMALL)[-1])
            if nodes[largest, BRANCHES]:
                _, own, _, _ = below[largest]
                end = self._gather(top, (first, own[0]), (own[1], last), others)
                raised = self._send_down(largest, top, end, end, TRY)
            if as_leaf < min(as_is, raised) + 0.1 + SMALL:
                nodes[node, BRANCHES] = 0
            elif raised < as_is + 0.1 + SMALL:
                for each in (nodes, self.draft.cuts, self.draft.settled):
                    each[node] = each[largest]
                self._send_down(node, top, end - (others[1] - others[0]), end, SETTLE)
                self._send_down(node, *others, top, RECOUNT)
                waiting.append((visit, None))
            else:
                errors[node] = as_is

    def tree(self) -> ManyWayTree:
        order = [0]
        for node in order:
            _, child, branches = self.draft.nodes[node].tolist()
            order += range(child, child + branches)
        nodes = self.draft.nodes[order]
        nodes[:, CHILD] = 1 + np.cumsum(nodes[:, BRANCHES]) - nodes[:, BRANCHES]
        return ManyWayTree(nodes, self.draft.cuts[order], self.inputs.slack, self.draft.counts[order])
