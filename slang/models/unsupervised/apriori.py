"""This module defines the `apriori` learner, which finds association rules."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from slang.core.errors import SlangError
from slang.core.notes import collecting
from slang.core.parallel import checkpoint
from slang.core.params import Number, Whole
from slang.core.tags import stored
from slang.data.table import Array, Column, Table
from slang.formula.frame import Data, Frame
from slang.models import abilities
from slang.models.learner import Learner, Model
from slang.models.unsupervised.itemsets import Itemset, fewest_rows, frequent_items, frequent_sets
from slang.tasks.prediction import Prediction

MOST_SETS = 300_000


@stored("apriori")
@dataclass(frozen=True, eq=False)
class Rules(Model):
    """`Rules` holds the association rules that `apriori` found.

    For each rule, `conditions` holds positions in `items`, padded with -1, and `outcomes` one position.
    `measures` has a row each for support, confidence and lift.
    """

    items: tuple[str, ...]
    conditions: Array
    outcomes: Array
    measures: Array
    rows: int

    def predict(self, x: Frame) -> Prediction:
        raise SlangError("`apriori` finds rules, and makes no predictions.", "Ask for its `rules`.")

    @abilities.glance
    def glance(self) -> Table:
        return Table.of({"n": [self.rows], "items": [len(self.items)], "rules": [len(self.outcomes)]})

    @abilities.rules
    def rules(self) -> Table:
        conditions = [
            ", ".join([self.items[item] for item in row if item >= 0]) or "(always)"
            for row in self.conditions.tolist()
        ]
        sides = {"if": conditions, "then": Column.coded(self.outcomes, self.items).without_unused_levels()}
        measures = dict(zip(("support", "confidence", "lift"), self.measures))
        return Table.of(sides | measures | {"count": np.round(self.measures[0] * self.rows)})


def _search(x: Frame, support: float, maxlen: int, most: int) -> tuple[list[str], dict[Itemset, int]]:
    items, bits = frequent_items(x, support)
    counts = frequent_sets(bits, fewest_rows(support, len(x)), maxlen, most)
    if counts is None:
        raise SlangError(
            f"The {len(items):,} items form more frequent sets than the limit of {MOST_SETS:,}.",
            "Raise `support`, lower `maxlen`, or use fewer columns.",
        )
    return items, counts


def _resolve_params(data: Data, params: Mapping[str, Any]) -> Mapping[str, Any]:
    """Tries the search on a sample just large enough to tell, so that a hopeless one is refused at once."""
    if not data.x.variables:
        raise SlangError("There is no column to make items from.", "Name some columns.")
    size = int(min(len(data), max(1000, 50 / params["support"])))
    sample = data.x.take(np.random.default_rng(0).choice(len(data), size, replace=False))
    with collecting():  # The fit makes the same notes.
        _search(sample, params["support"], params["maxlen"], MOST_SETS * (1 if size == len(data) else 2))
    return params


@Learner(
    params={
        "support": Number("The least share of rows that hold all of a rule's items.", 0.1, above=0, high=1),
        "confidence": Number("The least share of matching rows that a rule gets right.", 0.8, low=0, high=1),
        "maxlen": Whole("The most items in a rule, its outcome included.", 10, low=1, high=100),
    },
    model=Rules,
    targets=("none",),
    missing="keep",
    design=False,
    resolve_params=_resolve_params,
    summary=("glance", "rules"),
    effort=10,
    example='data("census")\n~ education + marital.status + sex + income | apriori(support=0.1)',
)
def apriori(data: Data, rng: np.random.Generator, support: float, confidence: float, maxlen: int) -> Rules:
    """Finds association rules, which say that rows with some items tend to have another one too.

    An item is a factor's level, a logical or 0/1 column that is true, or a third of a number's values. The
    rules with the highest lift come first.
    """
    items, counts = _search(data.x, support, maxlen, MOST_SETS)
    width = max(map(len, counts), default=1) - 1
    counts[()] = len(data)
    found = []
    for itemset, count in counts.items():
        checkpoint()
        padding = (-1,) * (width + 1 - len(itemset))
        for place, outcome in enumerate(itemset):
            condition = itemset[:place] + itemset[place + 1 :]
            if count >= confidence * (matching := counts[condition]) - 1e-9:
                found.append((count, matching, counts[outcome,], outcome, *condition, *padding))
    rules = np.array(found, np.int32).reshape(len(found), width + 4)
    both, matched, overall = rules[:, :3].T.astype(float)
    measures = np.array([both / len(data), both / matched, both * len(data) / (matched * overall)])
    order = np.lexsort(((rules[:, 4:] >= 0).sum(axis=1), -measures[0], -measures[2]))
    return Rules(tuple(items), rules[order, 4:], rules[order, 3], measures[:, order], len(data))
