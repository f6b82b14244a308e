"""The `summary` report is what a study prints when it names no other report."""

from __future__ import annotations

import itertools
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace

from slang.core.declaration import Use
from slang.core.errors import RunAborted, SlangError
from slang.core.notes import collecting, note
from slang.data.table import Table
from slang.engine.results.entry import Entry
from slang.engine.results.result import StudyResult
from slang.engine.results.scheduler import Needs
from slang.reports._headline import finding
from slang.reports._sweeps import sweeps
from slang.reports._views import best_first, scored_on
from slang.reports.blocks import Block, Chart, Grid, Shown, Text
from slang.reports.curve import along
from slang.reports.folds import boxes
from slang.reports.heading import refit_remark
from slang.reports.report import REPORTS, Report, all_scores, draw, plan
from slang.reports.scores import ranked_scores, score_table
from slang.tasks.kind import SCORED
from slang.tasks.metrics import METRICS


def _parts(result: StudyResult, ranked: bool) -> list[tuple[Use, StudyResult]]:
    """Return the reports that make up the summary. Unless `ranked`, models with variants are left out."""
    overview = [(Report(needs=all_scores)(_overview).use(), result)] if result.study.on else []
    families: dict[str, list[Entry]] = {}
    for entry in result.entries if len(result.study.trials) == 1 or not overview else []:
        families.setdefault(entry.candidate.name, []).append(entry)
    if overview and any(len(family) > 1 for family in families.values()):
        order = result.rankings()[0] if ranked else [each[0] for each in families.values() if len(each) == 1]
        families = {name: [e for e in order if e in family][:1] for name, family in families.items()}
    return overview + [view for family in families.values() if family for view in _views(result.only(family))]


@Report(
    needs=lambda result: plan(_parts(result, ranked=False)),
    example='data("iris")\nfit <- Species ~ . | rpart; knn(k=c(1, 5, 15))\nsummary(fit)',
)
def summary(result: StudyResult) -> Shown:
    """The ranked scores, then a short view of each model. Of several variants, the best is shown.

    The summary of a table or a column is what `describe` gives.
    """
    parts = draw(_parts(result, ranked=True))
    tables: dict[str, list[Table]] = {}
    for table in (table for part in parts for table in part.tables):
        tables.setdefault(table.name, []).append(table)
    joined = tuple(Table.concat(same).named(name) for name, same in tables.items())
    first, *views = [part.blocks for part in parts] or [()]
    remark = refit_remark(result) if any(views) else ()
    return Shown(joined, _with_one_finding(itertools.chain(first, remark, *views)))


def _overview(result: StudyResult) -> Shown:
    scores = ranked_scores(result)
    compared = any(report.declaration.name == "compare" for report in result.study.reports)
    with collecting():  # What a test or a picture lacks is for its own report to say.
        said = [] if compared else finding(result)
        pictures = _pictures(result) if len(result.study.trials) == 1 else []
    return replace(scores, blocks=(*scores.blocks, *said, *pictures))


def _pictures(result: StudyResult) -> list[Block]:
    """Return charts for the page, from predictions that the scores needed anyway."""
    entries = best_first(result)
    blocks: list[Block] = []
    if (name := result.study.kind.chart) and entries and (chart := REPORTS[name].chart):
        blocks += chart(result, entries)
    blocks += boxes(result, entries)
    blocks += [along(result, family, sweep, result.study.on[:1]) for family, sweep in sweeps(entries)]
    return [replace(block, page_only=True) for block in blocks if isinstance(block, Chart)]


def _views(family: StudyResult) -> list[tuple[Use, StudyResult]]:
    candidate = family.entries[0].candidate
    learners = [candidate.learner, *(core.learner for core in candidate.cores)]
    steps = [
        step.declaration for core in candidate.cores for step in core.steps_before(family.entries[0].task)
    ]
    names = dict.fromkeys(name for each in (*learners, *steps, family.study.kind) for name in each.summary)
    views = [REPORTS[name].use() for name in names if family.study.kind.among(REPORTS[name].targets)]
    if any(core.learner.metrics for core in candidate.cores) and family.study.kind.among(SCORED):
        after_model = int(bool(views) and views[0].declaration.ability is not None)
        views.insert(after_model, Report(needs=all_scores)(_own_scores).use())
    return [(Report(needs=_optional_needs)(_optional).use(view=view), family) for view in views]


def _optional_needs(family: StudyResult, view: Use) -> Needs:
    with suppress(SlangError):
        return plan([(view, family)])
    return []


def _optional(family: StudyResult, view: Use) -> Shown:
    """Draw a view that the user did not ask for. If it does not apply, that is a note and not an error."""
    try:
        return draw([(view, family)])[0]
    except RunAborted:
        raise
    except SlangError as error:
        note(f"The summary leaves out `{view.declaration.name}`. {error.message}")
        return Shown((), ())


def _own_scores(family: StudyResult) -> Shown:
    """Show the extra scores that a learner declares, such as those that Weka prints for `c45`."""
    study, (entry,) = family.study, family.entries
    family.scored(*study.on)
    declared = (METRICS[name] for core in entry.candidate.cores for name in core.learner.metrics)
    extra = tuple(
        m for m in dict.fromkeys(declared) if study.kind.among(m.targets) and m not in study.metrics
    )
    rows = [
        {"on": scored_on(family, on)} | {m.name: entry.score(on, m).value for m in (*study.metrics, *extra)}
        for on in study.on
        if on in entry.folds
    ]
    if not extra or not best_first(family):
        return Shown((), ())
    blocks = Text(f"Scores of {entry.label}", "heading"), Grid(Table.from_rows(rows))
    return Shown((score_table(family, study.on, extra),), blocks)


def _with_one_finding(blocks: Iterable[Block]) -> tuple[Block, ...]:
    kept, found = [], False
    for block in blocks:
        if isinstance(block, Text) and block.role == "finding":
            block, found = replace(block, role="plain") if found else block, True
        kept.append(block)
    return tuple(kept)
