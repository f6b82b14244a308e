"""This module defines the `step` learner, which selects the terms of a regression stepwise."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from slang.core.errors import SlangError
from slang.core.params import Choice, Number
from slang.core.tags import stored
from slang.data.table import Array, Table
from slang.formula.frame import Data, Frame
from slang.formula.layout import Layout, Term
from slang.models import abilities
from slang.models.learner import Learner
from slang.models.linear.glm import LINKED_FAMILY, resolve_family
from slang.models.linear.lm import SUBSET, WEIGHTS
from slang.models.linear.model import Regression
from slang.models.linear.regress import regress
from slang.models.linear.term_search import TermSearch


@stored("step")
@dataclass(frozen=True, eq=False)
class Stepwise(Regression):
    """`Stepwise` is a regression on the `terms` that a stepwise search chose.

    `changes` records what each step did, and `criteria` the AIC after it.
    """

    terms: tuple[Term, ...]
    changes: tuple[str, ...]
    criteria: Array

    def layout(self, x: Frame) -> Layout:
        return x.layout.with_terms(self.terms)

    def design(self, x: Frame) -> Array:
        return self.layout(x).design(x.values)

    @abilities.path
    def path(self) -> Table:
        return Table.of({"step": np.arange(len(self.changes)), "change": self.changes, "aic": self.criteria})


def resolve_params(data: Data, params: Mapping[str, Any]) -> Mapping[str, Any]:
    size = data.x.layout.width + data.x.layout.intercept
    if params["direction"] != "forward" and size >= len(data):
        raise SlangError(
            f"`step` cannot start from {size:,} coefficients on {len(data):,} rows.",
            'Use `step(direction="forward")` or `lasso`.',
        )
    if (params["family"] or "").startswith("quasi"):
        raise SlangError("A quasi family has no AIC for `step` to choose by.", "Test its terms with `drop1`.")
    return resolve_family(data, params)


@Learner(
    model=Stepwise,
    params={
        "direction": Choice(
            '"backward" and "both" start from the whole formula, "forward" from the intercept.',
            "backward",
            words=("backward", "both", "forward"),
        ),
        "k": Number(
            "The penalty for each coefficient: 2 gives AIC, the log of the rows gives BIC.", 2.0, low=0
        ),
        "family": LINKED_FAMILY,
        "weights": WEIGHTS,
        "subset": SUBSET,
    },
    missing="complete",
    intercept=True,
    accepts=("offset",),
    resolve_params=resolve_params,
    summary=("coef", "glance"),
    effort=30,
    example='data("mtcars")\nmpg ~ . | step | coef; path',
)
def step(
    data: Data,
    rng: np.random.Generator,
    direction: str,
    k: float,
    family: str,
    weights: str | None,
    subset: Any,
) -> Stepwise:
    """Chooses the terms of an `lm` or `glm` one at a time by AIC, as R's `step` does."""
    search = TermSearch(data, family, k)
    now = search.fit([] if direction == "forward" else list(range(len(search.parts))))
    changes, criteria = ["(start)"], []
    visited = set()
    while True:
        visited.add(tuple(now.terms))
        criteria.append(search.score(now))
        # A change that was judged at the old dispersion can raise the AIC. R keeps it and stops.
        if search.holds_dispersion and len(criteria) > 1 and criteria[-1] >= criteria[-2] + 1e-7:
            break
        change = search.best_change(now, direction)
        if change is None or tuple(change[1].terms) in visited:
            break
        term, now = change
        changes.append(f"{'add' if term in now.terms else 'drop'} {search.layout.terms[term].label}")
    layout = search.layout_of(now.terms)
    model = regress(replace(data, x=replace(data.x, layout=layout)), family)
    constant = 0 if search.response.family.is_dispersed else -2 * model.log_likelihood - model.deviance
    return Stepwise(
        **vars(model), terms=layout.terms, changes=tuple(changes), criteria=np.array(criteria) + constant
    )
