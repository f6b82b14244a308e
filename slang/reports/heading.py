"""The heading opens every report with the task, the positive class, the rows, the scheme and the weights."""

from __future__ import annotations

from collections.abc import Sequence

from slang.core.declaration import Use
from slang.core.errors import counted
from slang.engine.results.result import StudyResult
from slang.models.study import CompiledStudy
from slang.reports.blocks import Block, Text


def heading(result: StudyResult, reports: Sequence[Use] = ()) -> tuple[Block, ...]:
    """Return the heading. If all `reports` are about the fitted model, it names its rows and no scheme."""
    study, tasks = result.study, [trial.task for trial in result.study.trials]
    first, facts = tasks[0], [study.kind.title]
    if len(tasks) > 1:
        facts.append(counted(len(tasks), "task") + (f" by {', '.join(study.by)}" if study.by else ""))
    if len(first.classes) == 2 and len({each.classes[each.positive] for each in tasks}) == 1:
        facts.append(f"positive class {first.classes[first.positive]}")
    elif len({task.classes for task in tasks}) == 1 and first.classes:
        facts.append(f"{len(first.classes):,} classes")
    fewest, most = (choose(len(task.table) for task in tasks) for choose in (min, max))
    rows = counted(most, "row") if fewest == most else f"{fewest:,} to {most:,} rows"
    facts.append(rows + (" each" if len(tasks) > 1 else ""))
    if reports and all(map(is_of_fit, reports)):
        # A model may still leave out the rows that have gaps.
        facts.append("none held out" if _is_on_all(study) and _refitted(study) else _fitted_on(study))
    else:
        facts += [study.scheme, _weighting(study)]
    return Text(study.formula, "title"), Text(" · ".join(filter(None, facts)), "aside")


def is_of_fit(report: Use) -> bool:
    return bool(report.declaration.ability or report.declaration.fitted)


def refit_remark(result: StudyResult) -> tuple[Block, ...]:
    """Return a line to put between scores and a view of the fitted model, if they are of different fits."""
    if not _refitted(result.study):
        return ()
    scored = "The held-out scores come from other fits, which left out the rows that they were scored on."
    return (Text(f"Models are shown as {_fitted_on(result.study)}. {scored}"),)


def _refitted(study: CompiledStudy) -> bool:
    trial = study.trials[0]
    splits = trial.resampling.splits if trial.resampling and "test" in study.on else ()
    return any(split.train.repeats or len(split.train) != len(trial.final) for split in splits)


def _is_on_all(study: CompiledStudy) -> bool:
    return all(len(trial.final) == len(trial.task.table) for trial in study.trials)


def _fitted_on(study: CompiledStudy) -> str:
    if _is_on_all(study):
        return "fitted on all rows" if _refitted(study) else ""
    return f"fitted on {counted(sum(len(trial.final) for trial in study.trials), 'training row')}"


def _weighting(study: CompiledStudy) -> str:
    trial = study.trials[0]
    if not (name := trial.task.weights):
        named = any(leaf.params.get("weights") for each in study.candidates for leaf in each.leaves())
        return "scores unweighted, as the models differ in weights" if named else ""
    if trial.resampling and name not in trial.resampling.splits[0].test.table:
        return f"test scores unweighted, as the test rows have no {name}"
    return f"scores weighted by {name}"
