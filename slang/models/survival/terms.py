"""This module tests the terms of a survival regression by likelihood ratios."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache

import numpy as np

from slang.core.errors import SlangError
from slang.data.table import Array, Table
from slang.formula.frame import Data
from slang.formula.layout import Layout
from slang.models import abilities
from slang.models.learner import Model
from slang.models.linear.inference import p_value
from slang.models.linear.wald import containing


def likelihood_ratios(layout: Layout, owners: Array, fit: Callable[[Array], float], kind: int) -> Table:
    """Test each term given those before it or, if `kind` is 2, given all that do not contain it.

    `owners` has each column's term, or -1. `fit(marks)` gives the log-likelihood with the marked columns.
    """

    @cache
    def value(terms: frozenset[int]) -> float:
        return fit(np.isin(owners, [-1, *terms]))

    count, gains = len(layout.terms), []
    for term in range(count):
        given = frozenset(range(term + 1) if kind == 1 else set(range(count)) - set(containing(layout, term)))
        gains.append(value(given) - value(given - {term}))
    df = np.bincount(owners[owners >= 0], minlength=count)
    statistics = np.where(df > 0, 2 * np.clip(gains, 0, None), np.nan)
    columns = {"df": df, "statistic": statistics, "p_value": p_value(statistics, df, None)}
    return Table.of({"term": [term.label for term in layout.terms]} | columns)


class TestedByLikelihood(Model):
    """This is a model whose terms are tested by refitting it, which robust errors rule out."""

    robust: bool

    def _likelihood_ratios(self, data: Data, kind: int) -> Table:
        raise NotImplementedError

    @abilities.anova
    def anova(self, data: Data) -> Table:
        if self.robust:
            raise SlangError("With robust errors, terms cannot be tested in order.", "Use `anova(type=2)`.")
        return self._likelihood_ratios(data.without_weightless(), 1)

    @abilities.term_tests
    def term_tests(self, data: Data, kind: int) -> Table | None:
        return None if self.robust or kind == 3 else self._likelihood_ratios(data.without_weightless(), kind)
