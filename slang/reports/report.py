"""A report turns a study's result into tidy tables, and into the blocks that show them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from slang.core.declaration import Declaration, Use, keywords
from slang.core.errors import ErrorCollector, SlangError, listing, located
from slang.core.jobs import Ref
from slang.core.notes import collecting
from slang.core.registry import Registry, registry
from slang.data.table import Table
from slang.engine.results.entry import Entry
from slang.engine.results.fitted import FittedModels
from slang.engine.results.result import StudyResult
from slang.engine.results.scheduler import Needs
from slang.engine.runner import Runner
from slang.models.abilities import Ability
from slang.models.learner import LEARNERS
from slang.reports.blocks import Block, Shown
from slang.tasks.kind import kinds_said

Drawing = Callable[[Runner], Shown]


@dataclass(frozen=True, kw_only=True, eq=False)
class Report(Declaration):
    """A report declaration decorates `report(result, **params) -> Shown`.

    ability  what a model must be able to give for this report to apply to it
    fitted   whether it is about the fitted model and not the splits, as every report with an `ability` is
    check    `check(result, **params)` raises SlangError for bad arguments. It must fit nothing, so it
             uses `result.possible` and `result.study`.
    needs    `needs(result, **params)` returns the jobs to run before the report draws, and runs none.
             If absent, they are the jobs for its `ability`, else for the fitted models if it is `fitted`,
             else for the scores that rank the models. The report may ask for more while it draws.
    loaded   `loaded(models, **params)` reads the rows for a saved model, and gives `draw(runner) -> Shown`
    chart    `chart(result, ranked)` gives the chart that stands for it in the summary
    """

    ability: Ability[Any] | None = None
    check: Callable[..., object] | None = None
    needs: Callable[..., Needs] | None = None
    fitted: bool = False
    loaded: Callable[..., Drawing] | None = None
    chart: Callable[[StudyResult, list[Entry]], Sequence[Block]] | None = None
    kind = "report"
    registry = "report"


REPORTS: Registry[Report] = registry("report")


def all_scores(result: StudyResult, **params: Any) -> Needs:
    """Return the needs of a report that uses the scores on all of the study's kinds of rows."""
    return result.score_needs(*result.study.on)


def no_jobs(result: StudyResult, **params: Any) -> Needs:
    """Return the needs of a report that fits nothing, which can be drawn while a spec is checked."""
    return []


def with_table(show: Callable[..., Shown]) -> Callable[..., Drawing]:
    """Return the `loaded` that reads the parameter `table`, for `show(models, runner, rows, **others)`."""

    def loaded(models: FittedModels, table: Callable[[Table], Table], **others: Any) -> Drawing:
        rows = table(models.types)
        models.check(rows, "The rows to predict")
        return lambda runner: show(models, runner, rows, **others)

    return loaded


def require(result: StudyResult, report: str, ability: Ability[Any], otherwise: str = "") -> None:
    """Raise an error unless some model of the result has the ability."""
    if not any(entry.candidate.has(ability) for entry in result.possible):
        able = [each.name for each in LEARNERS.all() if ability in each.model.abilities]
        hint = f"It applies to {listing(able, 12)}. {otherwise}".strip()
        raise SlangError(f"`{report}` does not apply to {listing(result.labels())}.", hint)


def require_lone_rows(result: StudyResult, report: str) -> None:
    """Raise an error if a model takes rows as a sequence, which rows that a report makes up are not."""
    for leaf in (leaf for entry in result.possible for leaf in entry.candidate.leaves()):
        if leaf.learner.carried(leaf.params):
            raise SlangError(f"`{report}` takes rows one at a time, and `{leaf.name}` takes whole sequences.")


def plan(reports: Sequence[tuple[Use, StudyResult]]) -> Needs:
    """Check reports, raising all of their errors together, and return the jobs that they need."""
    errors = ErrorCollector()
    needs: list[tuple[Entry, Sequence[Ref]]] = []
    for report, result in reports:
        with errors.at(report.span):
            _check(report.declaration, result, keywords(report.params))
            needs += _needs(report.declaration, result, keywords(report.params))
    errors.raise_any()
    return needs


def _check(report: Report, result: StudyResult, params: dict[str, Any]) -> None:
    if not (kind := result.study.kind).among(report.targets):
        fits = kinds_said(report.targets)
        raise SlangError(f"`{report.name}` is for studies of {fits}, and this one has {kind.words}.")
    if report.ability:
        require(result, report.name, report.ability)
    if report.check:
        report.check(result, **params)


def _needs(report: Report, result: StudyResult, params: dict[str, Any]) -> Needs:
    if result.best_only and report.needs is not no_jobs:
        # Its own jobs cannot be planned until the scores say which model is the best.
        return result.only(result.possible).score_needs(result.study.on[0])
    if report.needs:
        return report.needs(result, **params)
    if report.ability:
        return result.ability_needs(report.ability)
    return result.each(Entry.fitted) if report.fitted else result.score_needs(*result.study.on[:1])


def draw(reports: Sequence[tuple[Use, StudyResult]]) -> list[Shown]:
    """Run the jobs of reports on one study as one batch, which shares the cores and fits, then draw each."""
    with collecting():  # Each report makes its own notes as it draws.
        needs = plan(reports)
    if needs:
        reports[0][1].gather(needs)
    drawn = []
    for report, result in reports:
        with located(report.span):
            drawn.append(report.run(result))
    return drawn
