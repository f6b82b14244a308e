from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

from slang.core.declaration import Use
from slang.core.errors import Deferred, SlangError
from slang.core.notes import collecting, note
from slang.data.table import Table
from slang.engine.results.result import Entry, Result
from slang.engine.runner import RunAborted
from slang.reports._sweeps import sweeps
from slang.reports._views import best_first, scored_on
from slang.reports.blocks import Block, Chart, Grid, Shown, Text
from slang.reports.compare import finding
from slang.reports.curve import along
from slang.reports.folds import boxes
from slang.reports.report import REPORTS, Report, make, make_all
from slang.reports.scores import ranked_scores, score_table
from slang.tasks.kind import SCORED
from slang.tasks.metrics import METRICS


@Report(example='data("iris")\nfit <- Species ~ . | rpart; knn(k=c(1, 5, 15))\nsummary(fit)')
def summary(result: Result) -> Shown:
    """The ranked scores, then a short view of each model. Of several variants, the best is shown."""
    overview = [(Use(Report()(_overview), {}), result)] if result.study.on else []
    families: dict[str, list[Entry]] = {}
    for entry in result.entries if len(result.study.trials) == 1 or not overview else []:
        families.setdefault(entry.candidate.name, []).append(entry)
    if overview and any(len(family) > 1 for family in families.values()):
        (ranked,) = result.rankings()
        families = {name: [e for e in ranked if e in family][:1] for name, family in families.items()}
    views = [view for family in families.values() if family for view in _views(result.only(family))]
    parts = make_all(overview + views) if overview or views else []
    tables: dict[str, list[Table]] = {}
    for table in (table for part in parts for table in part.tables):
        tables.setdefault(table.name, []).append(table)
    joined = tuple(Table.concat(same).named(name) for name, same in tables.items())
    return Shown(joined, _with_one_finding(block for part in parts for block in part.blocks))


def _overview(result: Result) -> Shown:
    scores = ranked_scores(result)
    compared = any(report.declaration.name == "compare" for report in result.study.reports)
    with collecting():  # What a test or a picture lacks is for its own report to say.
        said = [] if compared else finding(result)
        pictures = _pictures(result) if len(result.study.trials) == 1 else []
    return replace(scores, blocks=(*scores.blocks, *said, *pictures))


def _pictures(result: Result) -> list[Block]:
    """Charts for the page, from predictions that the scores needed anyway."""
    entries = best_first(result)
    blocks: list[Block] = []
    if (name := result.study.kind.chart) and entries and (chart := REPORTS[name].chart):
        blocks += chart(result, entries)
    blocks += boxes(result, entries)
    blocks += [along(result, family, sweep, result.study.on[:1]) for family, sweep in sweeps(entries)]
    return [replace(block, page_only=True) for block in blocks if isinstance(block, Chart)]


def _views(family: Result) -> list[tuple[Use, Result]]:
    candidate = family.entries[0].candidate
    learners = [candidate.learner, *(core.learner for core in candidate.cores)]
    names = dict.fromkeys(
        [*(name for learner in learners for name in learner.summary), *family.study.kind.summary]
    )
    views = [REPORTS[name].use() for name in names if family.study.kind.among(REPORTS[name].targets)]
    if any(core.learner.metrics for core in candidate.cores) and family.study.kind.among(SCORED):
        after_model = int(bool(views) and views[0].declaration.ability is not None)
        views.insert(after_model, Use(Report()(_own_scores), {}))
    return [(Use(Report()(_optional), {"view": view}), family) for view in views]


def _optional(family: Result, view: Use) -> Shown:
    """Nobody asked for this view, so it is no mistake of theirs if it does not apply."""
    try:
        return make(view, family)
    except (Deferred, RunAborted):
        raise
    except SlangError as error:
        note(f"The summary leaves out `{view.declaration.name}`. {error.message}")
        return Shown((), ())


def _own_scores(family: Result) -> Shown:
    """The scores that a learner's namesake prints, such as Weka's for `c45`."""
    study, (entry,) = family.study, family.entries
    family.scored(*study.on)
    declared = (METRICS[name] for core in entry.candidate.cores for name in core.learner.metrics)
    extra = tuple(
        m for m in dict.fromkeys(declared) if study.kind.among(m.targets) and m not in study.metrics
    )
    rows = [
        {"on": scored_on(family, on)}
        | {m.name: family.score(entry, on, m).value for m in (*study.metrics, *extra)}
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
