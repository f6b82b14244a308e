"""This module scores models in each group of rows, with intervals from a bootstrap."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from slang.core.errors import SlangError
from slang.core.notes import note
from slang.core.parallel import checkpoint
from slang.data.groups import sorted_unique
from slang.data.rows import Rows
from slang.data.table import Array, Column, Table
from slang.engine.results.entry import Entry
from slang.engine.results.result import StudyResult
from slang.reports._views import ON_WORDS, best_first, titled
from slang.reports.blocks import Grid, Shown
from slang.tasks.metrics import Metric, Scored
from slang.tasks.scoring import measure, pooled

MOST_GROUPS = 100
SAMPLES = 400


def groups_of(result: StudyResult, entry: Entry, name: str) -> Column:
    """Return the group of each row of the table that the entry is scored on."""
    trial = entry.trial
    if trial.test_table is None:
        column, rows = result.study.table[name], trial.task.source_rows
    elif name in trial.test_table:
        column, rows = trial.test_table[name], trial.test_rows
    else:
        raise SlangError(f"The test table has no column `{name}`.")
    groups = (column if rows is None else column.take(rows)).as_factor().without_unused_levels()
    if len(groups.levels) > MOST_GROUPS:
        message = f"`{name}` has {len(groups.levels):,} values, and `by` takes at most {MOST_GROUPS}."
        raise SlangError(message, f"Make fewer in `mutate`, as with `cut({name}, 4)`.")
    return groups


def scores_by(result: StudyResult, name: str) -> Shown:
    on = result.study.on[0]
    tables = {
        entry: _table(result, entry, on, groups_of(result, entry, name)) for entry in best_first(result)
    }
    said = f"by {name} on {ON_WORDS[on]}, with 95% intervals".replace("{", "{{").replace("}", "}}")
    return titled(
        result, "scores", "Scores of {} " + said, tables, lambda _, table: [Grid(table.without("on"))]
    )


def _table(result: StudyResult, entry: Entry, on: str, groups: Column) -> Table:
    folds, task = entry.folds[on], entry.task
    scored = pooled([fold.scored for fold in folds if fold.scored])
    index = np.concatenate([fold.index for fold in folds])
    units = task.units(Rows(folds[0].split.test.table, index))
    codes = np.nan_to_num(groups.values[index], nan=len(groups.levels))
    rows: list[dict[str, Any]] = []
    for metric in result.study.metrics:
        for code, group in enumerate([*groups.levels, None]):
            if not (own := codes == code).any():
                continue
            part, together = scored.take(own), (index if units is None else units)[own]
            value, reason = measure(metric, part)
            if reason:
                note(f"`{metric.name}` is NA because {reason}, in the group", [group or "NA"])
            low, high = (np.nan, np.nan) if reason else _interval(metric, part, together, task.rng("scores"))
            figures = {"n": len(sorted_unique(index[own])), "value": value, "low": low, "high": high}
            rows.append({"on": on, "metric": metric.name, "group": group, **figures})
    return Table.from_rows(rows)


def _interval(metric: Metric, scored: Scored, units: Array, rng: np.random.Generator) -> tuple[float, float]:
    """Resample whole units. If every sample gives one value, the rows say nothing of the uncertainty."""
    distinct, unit = np.unique(units, return_inverse=True)
    values = np.empty(SAMPLES)
    for sample in range(SAMPLES):
        checkpoint()
        counts = np.bincount(rng.integers(len(distinct), size=len(distinct)), minlength=len(distinct))
        values[sample] = measure(metric, replace(scored, weights=scored.weights * counts[unit]))[0]
    values = values[~np.isnan(values)]
    if not len(values) or not np.ptp(values):
        return np.nan, np.nan
    return float(np.quantile(values, 0.025)), float(np.quantile(values, 0.975))
