"""This module puts rows in order along chains, and infers a state for each of them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from slang.core.errors import SlangError
from slang.core.notes import note
from slang.core.parallel import parallel_map
from slang.data.table import Array, Column, Table
from slang.formula.frame import Frame
from slang.tasks.series.spelling import Spelling

# Nothing is held to be less likely than this, on the log scale, so that every chain has some path.
LEAST = -200.0
ROWS_A_PIECE = 2048


class Inferred(NamedTuple):
    """`Inferred` has each row's chance of each state, the expected count of each move, and the log of the
    sum of all paths' weights.
    """

    chances: Array
    moves: Array
    log_total: float


@dataclass(frozen=True, eq=False)
class Chains:
    """`Chains` lists the rows in `order`, chain by chain. `firsts` marks where in that order each one starts.

    The methods take logarithms: the scores of starting in each state, of each move, and of each row's states.
    """

    order: Array
    firsts: Array

    @staticmethod
    def of(x: Frame, sequence: str | None, time: str | None = None) -> Chains:
        groups = _carried(x, sequence).values if sequence else np.zeros(len(x))
        times = _carried(x, time).values if time else np.arange(len(x))
        if time and not np.isnan(times).all():
            times = Spelling.of(x.carried[time]).times(x.carried[time]).values
        groups = np.where(np.isnan(times), np.nan, groups)
        order = np.lexsort((times, groups))
        firsts = np.diff(groups[order], prepend=np.nan) != 0
        if not (np.diff(times[order])[~firsts[1:]] > 0).all():
            raise SlangError(
                f"`{time}` cannot order the rows, as some of them share a time.",
                "For several series, name their column with `sequence=`.",
            )
        return Chains(order, firsts)

    def infer(self, start: Array, moves: Array, scores: Array) -> Inferred:
        from slang.models.sequences.kernels import forward_backward, lower

        start, moves, chances = np.array(start), np.array(moves, order="C"), np.empty(scores.shape)
        total = self.firsts.sum() * lower(start[None], LEAST)
        total += (~self.firsts).sum() * lower(moves.reshape(1, -1), LEAST)
        start, moves = np.exp(start), np.exp(moves)

        def passes(rows: slice) -> tuple[Array, float]:
            odds = np.array(scores[rows], order="C")
            tops, pairs, scales = lower(odds, LEAST), np.zeros_like(moves), np.empty(len(odds))
            np.exp(odds, out=odds)
            forward_backward(self.firsts[rows], start, moves, odds, chances[rows], pairs, scales)
            return pairs, tops + np.log(scales).sum()

        pairs, totals = zip(*parallel_map(passes, self._pieces))
        return Inferred(chances, moves * sum(pairs), float(total + sum(totals)))

    @cached_property
    def _pieces(self) -> list[slice]:
        """Cut the rows between chains, so that threads can share them and each piece stays in the cache."""
        starts = np.flatnonzero(self.firsts)
        cuts = starts[1:][np.diff(starts // ROWS_A_PIECE) > 0]
        return [slice(*ends) for ends in pairwise([0, *cuts, len(self.firsts)])]

    def decode(self, start: Array, moves: Array, scores: Array) -> tuple[Array, Array]:
        """Return the most probable path and each state's chances. Here rows are in the table's order."""
        from slang.models.sequences.kernels import viterbi

        scores, path, back = scores[self.order], np.zeros(len(scores), np.int64), np.argsort(self.order)
        chances = self.infer(start, moves, scores).chances
        viterbi(self.firsts, np.array(start), np.array(moves, order="C"), np.array(scores, order="C"), path)
        return path[back], chances[back]


def _carried(x: Frame, name: str) -> Column:
    if name not in x.carried:
        raise SlangError(f"This takes rows one at a time, and the model needs them in order by `{name}`.")
    if x.carried[name].missing.any():
        note(f"A row with no `{name}` counts as a sequence of its own.", warns=True)
    return x.carried[name]


def transitions_table(labels: Sequence[str], name: str, start: Array, moves: Array) -> Table:
    """Tabulate the moves between states, after those from "(start)"."""
    sources = [label for label in ("(start)", *labels) for _ in labels]
    return Table.of({"from": sources, "to": [*labels] * (len(labels) + 1), name: np.append(start, moves)})
