"""These reports show how a model's coefficients vary together."""

from __future__ import annotations

from slang.core.errors import SlangError
from slang.data.table import Table
from slang.engine.results.result import StudyResult
from slang.models import abilities
from slang.models.linear.inference import term_columns
from slang.models.linear.wald import inflation
from slang.reports._inference import Trained, computed, errors_said, with_aside
from slang.reports._views import titled
from slang.reports.blocks import Shown
from slang.reports.report import Report

LABELS = ("task", "model", "class", "term")


@Report(ability=abilities.estimates, example='data("mtcars")\nmpg ~ wt + hp | lm | vcov')
def vcov(result: StudyResult) -> Shown:
    """The covariance matrix of the coefficients."""
    tables = computed(result, abilities.estimates, _matrix)
    return titled(
        result, "vcov", "Covariance of {}", tables, lambda entry, t: with_aside(errors_said(entry))(entry, t)
    )


def _matrix(trained: Trained) -> Table:
    labels = term_columns(trained.estimates.names, trained.estimates.equations)
    names = (":".join(each) for each in zip(*labels.values()))
    columns = (f"`{name}`" if name in LABELS else name for name in names)
    return Table.of(labels | dict(zip(columns, trained.estimates.covariance)))


@Report(ability=abilities.estimates, example='data("mtcars")\nmpg ~ wt + hp + factor(cyl) | lm | vif')
def vif(result: StudyResult) -> Shown:
    """How many times each term's variance is inflated by its likeness to the other terms."""
    said = "`adjusted` is the factor by which a standard error grows, whatever the term's `df`."
    return titled(
        result,
        "vif",
        "Variance inflation of {}",
        computed(result, abilities.estimates, _vif),
        with_aside(said),
    )


def _vif(trained: Trained) -> Table:
    if trained.estimates.equations:
        raise SlangError("`vif` is for a model with one equation.", "Fit `lm` to the same predictors.")
    return inflation(trained.estimates)
