"""This module defines the `pca` step."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from slang.core.tags import stored
from slang.formula.frame import Data, Frame
from slang.formula.layout import Layout, Term, Variable
from slang.models.missing import Fill, typical
from slang.models.step import Step, Transform
from slang.models.steps._terms import with_only
from slang.models.unsupervised.axes import COMPONENTS, SCALE, PrincipalAxes, check_components, fit_axes
from slang.models.unsupervised.points import Space


@stored("pca.step")
@dataclass(frozen=True, eq=False)
class Projection(Transform):
    """A `Projection` is the transform that replaces numeric predictors by principal components."""

    fill: Fill
    axes: PrincipalAxes

    def apply(self, x: Frame) -> Frame:
        replaced = set(self.axes.space.layout.terms)
        rest = with_only(x, [term for term in x.layout.terms if term not in replaced])
        first = len(rest.variables)
        variables = rest.variables + tuple(map(Variable, self.axes.names))
        terms = tuple(Term(name, ((first + index,),)) for index, name in enumerate(self.axes.names))
        projected = self.axes.project(self.fill.apply(x))
        values = np.vstack([rest.values.T, projected.T]).T if first else projected
        layout = Layout(variables, terms + rest.layout.terms, x.layout.intercept)
        return Frame(np.asfortranarray(values), layout, x.offset)


def _check(data: Data, params: Mapping[str, Any]) -> None:
    check_components(params["k"], len(data), len(Space.of(data.x.layout).names))


@Step(
    params={"k": COMPONENTS, "scale": SCALE},
    aliases=("prcomp",),
    reshapes=True,
    check=_check,
    example='data("mtcars")\nmpg ~ . | pca(3, scale=TRUE) | lm',
)
def pca(data: Data, rng: np.random.Generator, k: int | None, scale: bool) -> Projection:
    """Replaces the numeric predictors by their leading principal components, `PC1`, `PC2` and so on.

    Factors pass through, unless there is nothing else. A missing number counts as the training median.
    """
    fill = Fill(typical(data.x))
    space = Space.of(data.x.layout)
    [axes] = fit_axes(space, space.points(fill.apply(data.x)), [k], centered=True, scaled=scale)
    return Projection(fill, axes)
