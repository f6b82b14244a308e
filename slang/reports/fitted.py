"""These reports each show a table of the fitted model."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from slang.core.errors import SlangError, counted
from slang.core.params import Choice, Flag
from slang.data.table import Array, Table
from slang.engine.results.entry import Entry
from slang.engine.results.result import StudyResult
from slang.models import abilities
from slang.models.linear.inference import wald_columns
from slang.reports._bootstrap import bootstrap_samples, bootstrapped
from slang.reports._inference import LEVEL, Trained, computed, errors_said
from slang.reports._views import titled
from slang.reports.blocks import Block, Grid, Shown, Text
from slang.reports.report import Report


@Report(
    params={
        "level": replace(LEVEL, doc="The confidence level. If given, the bounds are shown.", default=None),
        "exponentiate": Flag("Whether to show ratios, such as odds ratios, with their bounds.", False),
        "bounds": Choice(
            "How to find the bounds that are shown. If absent, by profile likelihood where a model has it.",
            None,
            words=("profile", "wald"),
        ),
    },
    ability=abilities.coef,
    example='data("mtcars")\nam ~ wt | glm | coef; coef(level=0.9, exponentiate=TRUE)',
)
def coef(result: StudyResult, level: float | None, exponentiate: bool, bounds: str | None) -> Shown:
    """The fitted model's coefficients, with standard errors and p-values where they are defined.

    Under `bootstrap`, the standard errors and the bounds come from the samples.
    """
    shows_bounds, level = bool(level or exponentiate or bounds), level or 0.95
    tables, profiled = result.described(abilities.coef), set()
    bounded = [entry for entry, table in tables.items() if "low" in table and not bootstrap_samples(entry)]
    if shows_bounds and bounded:
        found = computed(result.only(bounded), abilities.coef, _bounds, level, bounds)
        tables = {entry: table for entry, table in tables.items() if entry in found or entry not in bounded}
        for entry, (low, high, is_profile) in found.items():
            tables[entry] = tables[entry].with_columns({"low": low, "high": high})
            profiled |= {entry} if is_profile else set()
    tables = bootstrapped(result, tables, level)
    if exponentiate:
        tables = {entry: _exponentiated(table) for entry, table in tables.items()}

    def show(entry: Entry, table: Table) -> Iterator[Block]:
        samples = len(bootstrap_samples(entry))
        shown = table.select(name for name, column in table.columns.items() if not column.missing.all())
        shown = shown.without("std_error") if exponentiate else shown
        grid = Grid(shown if samples or shows_bounds else shown.without("low", "high"))
        zero = table["estimate"].values == int(exponentiate)
        if len(table) <= grid.most or not zero.any():
            yield grid
        else:
            yield Grid(grid.table.take(~zero))
            yield Text(f"Not shown: {counted(int(zero.sum()), 'coefficient')} of {exponentiate:d}.", "aside")
        percent = f"{100 * level:g}%"
        if samples:
            source = counted(samples, "bootstrap sample")
            yield Text(f"Standard errors and {percent} percentile bounds are from {source}.", "aside")
            return
        if said := errors_said(entry):
            yield Text(said, "aside")
        if shows_bounds and "low" in shown:
            method = "the profile likelihood" if entry in profiled else "the standard errors"
            yield Text(f"The {percent} bounds are from {method}.", "aside")

    title = "Exponentiated coefficients of {}" if exponentiate else "Coefficients of {}"
    return titled(result, "coef", title, tables, show)


def _bounds(trained: Trained, level: float, method: str | None) -> tuple[Array, Array, bool]:
    """Return the lower and upper bounds of a model's coefficients, and whether they are profile bounds."""
    if method != "wald" and (profile := trained.ask(abilities.profile, level)) is not None:
        return profile[0], profile[1], True
    if method == "profile":
        raise SlangError("It has no profile bounds.", "Leave `bounds` out.")
    table = trained.describe(abilities.coef)
    if level == 0.95:
        return table["low"].values, table["high"].values, False
    if not abilities.estimates.of(trained.pipeline.fit.model):
        raise SlangError("It has only 95% bounds.", "Leave `level` out, or use `bootstrap`.")
    columns = wald_columns(table["estimate"].values, table["std_error"].values, trained.estimates.df, level)
    return columns["low"], columns["high"], False


def _exponentiated(table: Table) -> Table:
    with np.errstate(over="ignore"):
        names = (name for name in ("estimate", "low", "high") if name in table)
        return table.with_columns({name: np.exp(table[name].values) for name in names})


@Report(ability=abilities.glance, example='data("mtcars")\nmpg ~ wt + hp | lm | glance')
def glance(result: StudyResult) -> Shown:
    """One row of figures for each fitted model."""
    tables = result.described(abilities.glance)
    families: dict[str, dict[Entry, Table]] = {}
    for entry, table in tables.items():
        families.setdefault(entry.candidate.name, {})[entry] = table
    blocks: list[Block] = []
    for name, family in families.items():
        table = result.tidy("glance", family)
        heading = f"{next(iter(family)).name if len(family) == 1 else name} at a glance"
        blocks += [
            Text(heading, "heading"),
            Grid(table.without("model", "task") if len(family) == 1 else table),
        ]
    return Shown((result.tidy("glance", tables),), tuple(blocks))


@Report(ability=abilities.cptable, example='data("mtcars")\nmpg ~ . | rpart(minsplit=6) | cptable')
def cptable(result: StudyResult) -> Shown:
    """A tree's pruning sequence, with the cross-validated error of each size."""
    return titled(
        result,
        "cptable",
        "Pruning table of {}",
        result.described(abilities.cptable),
        lambda _, table: [Grid(table)],
    )
