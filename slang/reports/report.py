"""Reports: from a study's result to a tidy table, and to the blocks that show it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from slang.core.declaration import Declaration, Use
from slang.core.errors import ErrorCollector, SlangError, listing, located
from slang.core.notes import collecting
from slang.core.registry import Registry, registry
from slang.engine.results.result import Entry, Result
from slang.models.abilities import Ability
from slang.models.learner import LEARNERS
from slang.reports.blocks import Block, Shown
from slang.tasks.kind import kinds_said


@dataclass(frozen=True, kw_only=True, eq=False)
class Report(Declaration):
    """Decorates `report(result, **params) -> Shown`.

    To check a spec, each report is called before anything is fitted, and is stopped when it first asks the
    result for work. So it raises SlangError for bad arguments first, using `result.possible` and `.study`.

    ability  the ability that a model must have for this report to apply to it
    fitted   whether it is about the fitted model and not the splits, as every report with an `ability` is
    chart    `chart(result, ranked)` gives the chart that stands for it in the summary
    """

    ability: Ability[Any] | None = None
    fitted: bool = False
    chart: Callable[[Result, list[Entry]], Sequence[Block]] | None = None
    kind = "report"
    registry = "report"


REPORTS: Registry[Report] = registry("report")


def make(report: Use, result: Result) -> Shown:
    declared: Report = report.declaration
    with located(report.span):
        if not (kind := result.study.kind).among(declared.targets):
            fits = kinds_said(declared.targets)
            raise SlangError(f"`{declared.name}` is for studies of {fits}, and this one has {kind.words}.")
        if declared.ability:
            require(result, declared.name, declared.ability)
        return report.run(result)


def require(result: Result, report: str, ability: Ability[Any], otherwise: str = "") -> None:
    if not any(entry.candidate.has(ability) for entry in result.possible):
        able = [each.name for each in LEARNERS.all() if ability in each.model.abilities]
        hint = f"It applies to {listing(able, 12)}. {otherwise}".strip()
        raise SlangError(f"`{report}` does not apply to {listing(result.labels())}.", hint)


def make_all(reports: Sequence[tuple[Use, Result]]) -> list[Shown]:
    """Several reports, with their work run in one go so that it shares the cores and the fits."""
    runner, errors = reports[0][1].runner, ErrorCollector()
    with runner.dry_run() as asked, collecting():
        for report, result in reports:
            with errors.at():
                make(report, result)
    errors.raise_real()
    runner.run(asked)
    return [make(report, result) for report, result in reports]
