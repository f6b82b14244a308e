"""This module defines the `top` step, which selects predictors."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from slang.core.errors import SlangError, counted
from slang.core.params import Choice, Whole
from slang.core.tags import stored
from slang.formula.frame import Data, Frame
from slang.formula.layout import Term
from slang.models.step import Step, Transform
from slang.models.steps._relevance import correlations, information_gains
from slang.models.steps._terms import with_only


@stored("top")
@dataclass(frozen=True, eq=False)
class KeepTerms(Transform):
    """`KeepTerms` is the transform that keeps only some of the formula's terms."""

    terms: tuple[Term, ...]

    def apply(self, x: Frame) -> Frame:
        return x if len(self.terms) == len(x.layout.terms) else with_only(x, self.terms)


def _predictors(x: Frame) -> list[tuple[int, ...]]:
    return list(dict.fromkeys(part for term in x.layout.terms for part in term.parts))


def _check(data: Data, params: Mapping[str, Any]) -> None:
    if params["k"] > (count := len(_predictors(data.x))):
        raise SlangError(
            f"`top` is to keep {params['k']:,}, but the formula has only {counted(count, 'predictor')}.",
            f"Use a `k` of at most {count:,}.",
        )


@Step(
    params={
        "k": Whole("How many predictors to keep.", low=1),
        "by": Choice(
            "How to rank them; if absent, by information gain for classes and by correlation for numbers.",
            None,
            words=("infogain", "cor"),
        ),
    },
    targets=("classes", "numbers"),
    reshapes=True,
    check=_check,
    example='data("iris")\nSpecies ~ . | top(2) | nb',
)
def top(data: Data, rng: np.random.Generator, k: int, by: str | None) -> KeepTerms:
    """Keeps the predictors that each tell most about the target, and the interactions among them."""
    by_gain = by == "infogain" or (by is None and bool(data.classes))
    # Many gains are exactly 0, so correlation breaks their ties.
    measures = [information_gains, correlations] if by_gain else [correlations]
    merits = list(zip(*(measure(data).round(10).tolist() for measure in measures)))
    ranked = sorted(_predictors(data.x), key=lambda part: max(merits[index] for index in part), reverse=True)
    best = set(ranked[:k])
    terms = tuple(term for term in data.x.layout.terms if best.issuperset(term.parts))
    if not terms:
        raise SlangError(
            f"No term of the formula is made of the best {counted(k, 'predictor')} alone.",
            "Raise `k`, or add main effects: `a * b` for `a:b`.",
        )
    return KeepTerms(terms)
