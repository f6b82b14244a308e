"""This module builds the `nodes` and `importance` tables of tree models."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from slang.data.table import Array, Column, Table
from slang.formula.layout import Variable


class NodeRow(NamedTuple):
    """A `NodeRow` is a node as the `nodes` table shows it. `position` is its place in the model's arrays."""

    position: int
    number: int
    depth: int
    rule: str
    variable: str | None
    threshold: float | None


def nodes_table(
    listed: Sequence[NodeRow], sizes: Array, losses: Array, answers: Array, classes: tuple[str, ...]
) -> Table:
    """Build the `nodes` table. `answers` holds each node's mean, or its row of probabilities."""
    positions, numbers, depths, rules, variables, thresholds = zip(*listed)
    order = np.array(positions)
    answers = answers[order]
    return Table.of(
        {
            "node": numbers,
            "rule": rules,
            "n": sizes[order],
            "loss": losses[order],
            "predicted": Column.coded(answers.argmax(axis=1), classes) if classes else answers,
            "leaf": [variable is None for variable in variables],
            "variable": variables,
            "threshold": thresholds,
            "depth": depths,
        }
        | {f"prob_{name}": answers[:, index] for index, name in enumerate(classes)}
    )


def cut_rule(variable: Variable, comparison: str, cut: float) -> str:
    """Write a cut with seven digits, as R does, or more for large numbers that seven may not tell apart."""
    digits = 7 if abs(cut) < 1e5 else 15
    return f"{variable.name} {comparison} {cut:.{digits}g}"


def level_rule(variable: Variable, positions: Sequence[int]) -> str:
    levels = [variable.levels[position] for position in positions]
    if len(levels) == 1:
        return f"{variable.name} = {levels[0]}"
    return f"{variable.name} in {{{', '.join(levels)}}}"


def importance_table(names: Sequence[str], importance: Array) -> Table:
    order = np.argsort(-importance, kind="stable")
    return Table.of({"variable": [names[index] for index in order], "importance": importance[order]})
