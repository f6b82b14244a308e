"""This module works out the errors and bounds of coefficients from a study's bootstrap samples."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from slang.core.errors import counted
from slang.core.jobs import Ref
from slang.core.notes import merged, note
from slang.core.tags import stored
from slang.data.rows import Rows
from slang.data.table import Array, Table
from slang.engine.results.entry import Entry
from slang.engine.results.result import StudyResult
from slang.formula.frame import Data
from slang.models import abilities, fitting
from slang.models.linear.inference import wald_columns
from slang.models.pipeline import Predictor
from slang.tasks.schemes import Split
from slang.tasks.task import Task


@stored("coef.estimates")
@dataclass(frozen=True, eq=False)
class Estimates:
    """These are one fit's coefficients, and the levels that its rows had of each factor and of the target.

    `references` has the levels of each that fix what its coefficients mean: the first, or all if ordered.
    """

    table: Table
    levels: dict[str, tuple[str, ...]]
    references: dict[str, tuple[str, ...]]


def bootstrap_samples(entry: Entry) -> list[Split]:
    return [split for split in entry.resampling("test").splits if split.train.repeats]


def bootstrapped(result: StudyResult, tables: dict[Entry, Table], level: float = 0.95) -> dict[Entry, Table]:
    """Return tables of coefficients, with errors and bounds from any bootstrap samples."""

    def plan(entry: Entry, train: Rows) -> Ref:
        fitted, weights = entry.planner.fitted(entry.candidate, train), entry.weights
        return entry.planner.job(_estimates, fitted, entry.task, train, weights, keep=True)

    asked = [
        (entry, [plan(entry, train) for train in (entry.trial.final, *(each.train for each in samples))])
        for entry in tables
        if (samples := bootstrap_samples(entry))
    ]
    tables = dict(tables)
    for (entry, _), (whole, *outcomes) in zip(asked, result.gather(asked)):
        for each in merged(each for outcome in outcomes for each in outcome.notes if each not in whole.notes):
            note(f"In some bootstrap samples: {each.message}", each.names)
        draws = np.array([_aligned(outcome.value, whole.value) for outcome in outcomes])
        if lost := int(np.isnan(draws[:, ~tables[entry]["estimate"].missing]).any(axis=1).sum()):
            note(
                "Bootstrap errors leave out samples that cannot estimate a term, as for lack of a level",
                [f"{counted(lost, 'sample')} of {entry.name}"],
            )
        tables[entry] = _with_spread(tables[entry], draws, level)
    return tables


def _estimates(predictor: Predictor, task: Task, train: Rows, weights: str | None) -> Estimates | None:
    table = fitting.describe(predictor, abilities.coef, task, train, weights)
    if table is None or predictor.core is None:
        return None
    data = fitting.training_data(predictor.core, task, train, weights)
    levels = _levels(data)
    ordered = {variable.name for variable in data.x.layout.variables if variable.ordered}
    return Estimates(
        table, levels, {name: own if name in ordered else own[:1] for name, own in levels.items()}
    )


def _levels(data: Data) -> dict[str, tuple[str, ...]]:
    factors = {
        variable.name: tuple(variable.levels[int(code)] for code in np.unique(codes[~np.isnan(codes)]))
        for variable, codes in zip(data.x.layout.variables, data.x.values.T)
        if variable.levels
    }
    return factors | {"": data.classes}


def _by_term(table: Table) -> dict[tuple[str, ...], float]:
    names = (column.tolist() for column in table.columns.values() if column.kind == "factor")
    return dict(zip(zip(*names), table["estimate"].values))


def _aligned(sample: Estimates | None, whole: Estimates) -> list[float]:
    """Return a sample's estimates of the fitted model's coefficients, with NaN where it has none."""
    if sample is None or any(
        sample.references.get(name, own) != own for name, own in whole.references.items()
    ):
        return [np.nan] * len(whole.table)
    # A term that the rows could have given, and the model did not select, has a coefficient of 0.
    complete = all(sample.levels.get(name, own) == own for name, own in whole.levels.items())
    found = _by_term(sample.table)
    return [found.get(term, 0.0 if complete else np.nan) for term in _by_term(whole.table)]


def _with_spread(table: Table, draws: Array, level: float) -> Table:
    """Add standard errors, tests and bounds to a table of coefficients.

    `draws` has a row for each sample. A term that the model tests is tested against the normal.
    """
    estimates = table["estimate"].values
    errors, low, high = np.full((3, len(table)), np.nan)
    for term in np.flatnonzero(~np.isnan(estimates)):
        if len(known := draws[~np.isnan(draws[:, term]), term]) > 1:
            errors[term] = known.std(ddof=1)
            # The (n + 1) p-th smallest, as in Davison and Hinkley (1997).
            low[term], high[term] = np.quantile(known, [(1 - level) / 2, (1 + level) / 2], method="weibull")
    wald = wald_columns(estimates, errors, None)
    tests = {
        name: np.where(np.isnan(estimates) | table[name].missing, table[name].values, wald[name])
        for name in ("statistic", "p_value")
        if name in table
    }
    return table.without("df").with_columns({"std_error": errors, **tests, "low": low, "high": high})
