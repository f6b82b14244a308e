"""Abilities are what a fitted model can give besides predictions. Reports ask for them.

A model declares one by decorating the method of that name, as in `@abilities.coef`. The method takes no
argument, or one named `data` for the training rows, which the model then need not keep.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from slang.data.table import Array, Table
from slang.models.estimates import Estimates, Likelihood
from slang.tasks.prediction import Prediction

Given = TypeVar("Given")

NAMES: set[str] = set()


@dataclass(frozen=True)
class Ability(Generic[Given]):
    """An `Ability` is the name of a method that models may have, and the type of what it returns."""

    name: str

    def __post_init__(self) -> None:
        NAMES.add(self.name)

    def __call__(self, method: Callable[..., Given]) -> Callable[..., Given]:
        if method.__name__ != self.name:
            raise TypeError(
                f"The method that gives `{self.name}` must have that name, not `{method.__name__}`."
            )
        vars(method)["ability"] = self
        return method

    def of(self, model: Any) -> Callable[..., Given] | None:
        """Return the method of a fitted model that gives this, if it has declared one."""
        return getattr(model, self.name) if self in model.abilities else None


# Each of these gives the table of the report of its name.
acf = Ability[Table]("acf")
anova = Ability[Table]("anova")
centers = Ability[Table]("centers")
clusters = Ability[Table]("clusters")
coef = Ability[Table]("coef")
components = Ability[Table]("components")
conditionals = Ability[Table]("conditionals")
coordinates = Ability[Table]("coordinates")
cptable = Ability[Table]("cptable")
discriminants = Ability[Table]("discriminants")
distances = Ability[Table]("distances")
edges = Ability[Table]("edges")
glance = Ability[Table]("glance")
importance = Ability[Table]("importance")
loadings = Ability[Table]("loadings")
means = Ability[Table]("means")
merges = Ability[Table]("merges")
nodes = Ability[Table]("nodes")
outliers = Ability[Table]("outliers")
path = Ability[Table]("path")
ranef = Ability[Table]("ranef")
residuals = Ability[Table]("residuals")
rules = Ability[Table]("rules")
test = Ability[Table]("test")
transitions = Ability[Table]("transitions")
variances = Ability[Table]("variances")

# `estimates(data)` gives the coefficients with their covariance, as in
# `Estimates(names, values, covariance, data.x.layout, df)`. Declaring it gives a model `vcov`, `vif`,
# `coef(level=)`, Wald tests in `anova(type=2)`, `emmeans`, `contrasts` and `margins`. The model's own `coef`
# can return `coefficient_table(self.estimates(data))`, from `slang.models.linear.inference`.
estimates = Ability[Estimates]("estimates")
# `likelihood()` gives `Likelihood(value, parameters, rows, family)`, by which `anova(a, b)` compares models.
likelihood = Ability[Likelihood]("likelihood")
# `term_tests(data, kind)` gives tests of type 2 or 3 that are better than Wald's, or None if it has none.
term_tests = Ability[Table | None]("term_tests")
# `profile(data, level)` gives the lower and the upper profile-likelihood bounds as two rows, or None.
profile = Ability[Array | None]("profile")

# `smooth_curves(data)` gives the table of the report `smooths`.
smooth_curves = Ability[Table]("smooth_curves")
# `survival(data, x)` tabulates survival curves with their errors: the model's own, or those of the rows `x`.
survival = Ability[Table]("survival")
# `logrank(data, rho)` gives the test that groups survive alike, and each group's events.
logrank = Ability[tuple[Table, Table]]("logrank")
# `proportionality(data, transform)` gives the table of `cox.zph`.
proportionality = Ability[Table]("proportionality")

# `network(data)` gives a neural network's weights, and its loss after each iteration.
network = Ability[tuple[Table, Table]]("network")
# `ratings(users)` gives a row for each user, with the predicted rating of each item.
ratings = Ability[Array]("ratings")

# `intervals(x, kind, level)` gives the columns `low` and `high`.
intervals = Ability[dict[str, Array]]("intervals")
# `new_group_intervals(x, level)` bounds a new row whose group training lacked, and gives NaN for other rows.
new_group_intervals = Ability[dict[str, Array]]("new_group_intervals")
# `oob(data)` predicts each training row without the parts of the model that saw it; NaN if all did.
oob = Ability[Prediction]("oob")
