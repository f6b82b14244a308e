"""The `members` report shows what an ensemble is made of."""

from __future__ import annotations

import numpy as np

from slang.core.errors import SlangError, listing
from slang.data.table import Table
from slang.engine.results.entry import Entry
from slang.engine.results.result import StudyResult
from slang.engine.results.scheduler import Needs
from slang.models.candidate import Candidate
from slang.models.ensembles.blend import Blend
from slang.models.forecasting.combination import Combination
from slang.models.pipeline import Predictor
from slang.models.step import columns_of
from slang.reports._views import titled
from slang.reports.blocks import Block, Grid, Shown, Text
from slang.reports.report import Report
from slang.tasks.kind import SCORED

MOST_SHOWN = 12


def _has_members(candidate: Candidate) -> bool:
    is_ensemble = bool(candidate.members) and not candidate.learner.selects
    return is_ensemble or any(core.learner.model in (Blend, Combination) for core in candidate.cores)


def _check(result: StudyResult) -> None:
    if not any(_has_members(entry.candidate) for entry in result.possible):
        message = f"`members` does not apply to {listing(result.labels())}."
        raise SlangError(message, "It applies to `auto` and `ensemble(...)`.")


def _needs(result: StudyResult) -> Needs:
    return [(entry, [entry.fitted()]) for entry in result.entries if _has_members(entry.candidate)]


def _table(candidate: Candidate, predictor: Predictor) -> Table | None:
    if not candidate.cores:
        # A stack or a trimmed mean gives no member a fixed share.
        fixed = not candidate.params.get("stack") and not candidate.params.get("trim")
        weights = np.array(candidate.params.get("weights") or np.ones(len(candidate.members)), float)
        shares = weights / weights.sum() if fixed else np.full(len(weights), np.nan)
        return Table.of({"member": [each.label for each in candidate.members], "weight": shares})
    model = predictor.core and predictor.core.fit.model
    if isinstance(model, Combination):
        return Table.from_rows([{"member": each.method, "weight": np.nan} for each in model.members])
    if not isinstance(model, Blend):
        return None
    tried = sorted(model.tried, key=lambda each: -each[1])
    return Table.from_rows([dict(zip(("member", "weight", "inner_loss"), each)) for each in tried])


def _view(entry: Entry, table: Table) -> list[Block]:
    blocks: list[Block] = [Grid(table, most=MOST_SHOWN)]
    if "inner_loss" in table:
        loss = "log loss" if entry.task.classes else "root mean squared error"
        blocks.append(Text(f"The inner loss is {loss} on rows that guided the fit, so it flatters.", "aside"))
    if steps := [step for core in entry.candidate.cores for step in core.own_steps(entry.task)]:
        written = (f"{step.declaration.name}({columns_of(step)[0]})" for step in steps)
        blocks.append(Text(f"It added the steps {listing(written, 12)}.", "aside"))
    return blocks


@Report(
    targets=SCORED,
    fitted=True,
    check=_check,
    needs=_needs,
    example='data("iris")\nSpecies ~ . | ensemble(rpart, knn, weights=c(1, 2)) | members',
)
def members(result: StudyResult) -> Shown:
    """The members of `auto` or of an ensemble, each with its weight."""
    tables = {entry: _table(entry.candidate, each) for entry, each in result.values(_needs(result)).items()}
    found = {entry: table for entry, table in tables.items() if table is not None}
    return titled(result, "members", "Members of {}", found, _view)
