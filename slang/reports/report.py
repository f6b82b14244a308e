"""Reports: from a study's result to a tidy table, and to the blocks that show it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from slang.core.declaration import Declaration, Use
from slang.core.errors import ErrorCollector, SlangError, listing, located
from slang.core.notes import collecting
from slang.core.registry import Registry, registry
from slang.engine.results.result import Result
from slang.models.learner import LEARNERS
from slang.reports.blocks import Shown
from slang.tasks.prediction import Target

SUPERVISED: tuple[Target, ...] = ("classes", "numbers")
SCORED: tuple[Target, ...] = (*SUPERVISED, "series")
TARGET_WORDS = {"classes": "classes", "numbers": "numbers", "series": "forecasts", "none": "no target"}


@dataclass(frozen=True, kw_only=True, eq=False)
class Report(Declaration):
    """Decorates `report(result, **params) -> Shown`.

    To check a spec, each report is called before anything is fitted, and is stopped when it first asks the
    result for work. So it raises SlangError for bad arguments first, using `result.possible` and `.study`.

    method  the method that a model must have for this report to apply to it
    fitted  whether it is about the fitted model and not the splits, as every report with a `method` is
    """

    targets: tuple[Target, ...] = (*SCORED, "none")
    method: str | None = None
    fitted: bool = False
    kind = "report"
    registry = "report"


REPORTS: Registry[Report] = registry("report")


def use(name: str, **params: object) -> Use:
    return Use(REPORTS[name], REPORTS[name].defaults() | params)


def make(report: Use, result: Result) -> Shown:
    declared: Report = report.declaration
    with located(report.span):
        if result.study.kind not in declared.targets:
            fits = " or ".join(TARGET_WORDS[kind] for kind in declared.targets)
            own = TARGET_WORDS[result.study.kind]
            raise SlangError(f"`{declared.name}` is for studies of {fits}, and this one has {own}.")
        if declared.method:
            require(result, declared.name, declared.method)
        return report.run(result)


def require(result: Result, report: str, method: str, otherwise: str = "") -> None:
    if not any(entry.candidate.has(method) for entry in result.possible):
        able = [each.name for each in LEARNERS.all() if hasattr(each.model, method)]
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
