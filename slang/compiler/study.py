"""Compiles `formula | steps | models | evaluation`, gathering every error that its parts have."""

from __future__ import annotations

import math
from collections.abc import Collection, Sequence
from functools import partial

from slang.compiler import checks, leaks, named
from slang.compiler.formulas import compile_predictors, compile_responses
from slang.compiler.lags import check_lags
from slang.compiler.parts import Parts
from slang.compiler.rows import prepared_rows
from slang.compiler.scope import Scope
from slang.compiler.stages import Evaluation, compile_evaluation, compile_steps, for_study, separate
from slang.compiler.trials import AUTOMATIC, make_trials
from slang.core import limits
from slang.core.declaration import Use
from slang.core.errors import ErrorCollector, SlangError, listing, located
from slang.core.notes import note
from slang.core.unknown import UNKNOWN, is_unknown
from slang.data.expressions.traced import Traced
from slang.data.identifiers import identifiers
from slang.data.table import Column, Table
from slang.formula.encoder import Response
from slang.models.candidate import Candidate
from slang.models.learner import ADAPTATIONS
from slang.models.study import CompiledStudy
from slang.syntax import tree
from slang.syntax.deparse import deparse
from slang.syntax.tree import names_in
from slang.tasks.kind import SCORED, SUPERVISED, TaskKind
from slang.tasks.schemes import SCHEMES
from slang.tasks.task import Trial

ON = ("test", "oob", "train")


def compile_study(formula: tree.Formula, node: tree.Study, scope: Scope) -> CompiledStudy:
    stages, errors = separate(node), ErrorCollector()
    parts = Parts(scope, stages.models)
    steps, by = compile_steps(stages.steps, parts, errors)
    candidates: list[Candidate] = []
    study_steps: dict[str, Use] = {}
    with errors.at():
        candidates, study_steps = for_study(parts.candidates(steps))
    evaluation = compile_evaluation(stages.evaluation, parts, errors)
    if is_unknown(scope.state.table):
        errors.raise_any()
        return UNKNOWN

    responses: list[Response] = UNKNOWN
    with errors.at(node.formula.span):
        table = written = Traced.start(scope.current_table())
        if not len(table):
            raise SlangError("The table has no rows.")
        table, left, candidates = prepared_rows(table, formula.left, candidates, parts)
        with errors.at(node.formula.span):
            models = [leaf for each in candidates for leaf in each.leaves()]
            kind, responses = compile_responses(
                left,
                table,
                scope,
                models,
                partial(_suggests, formula.right, table, bool(by), models, evaluation),
            )
        targets = names_in(formula.left)
        labels = identifiers(table, {*targets, *parts.aside})
        has_dot, asked = "." in names_in(formula.right), named.asked_for(candidates, table, labels)
        dot = _dot(table, targets, parts.aside, labels, candidates, asked) if has_dot else []
        if responses is not UNKNOWN and kind.reads:
            table = kind.reads(formula.right, table, dot)
        predictors = compile_predictors(formula.right, named.with_any_text(table, candidates), scope, dot)
        if has_dot and predictors is not UNKNOWN:
            predictors = named.with_spare(
                predictors, table, [n for n in asked if n not in names_in(formula.right)]
            )
        if (
            not formula.left
            and predictors is not UNKNOWN
            and not (predictors.expressions or predictors.spare)
        ):
            raise SlangError("The formula has no usable column.", span=formula.right.span)
        if not is_unknown([responses, predictors]):
            for response in responses:
                if kind.check:
                    kind.check(response, predictors, table)
                leaks.check_apart(table, predictors, response)
                if evaluation is not UNKNOWN:
                    check_lags(table, predictors, response, _column(evaluation, "time"))
            named.check_steps(candidates, predictors, table)
    if responses is not UNKNOWN:
        with errors.at():
            candidates = [each.adapted(kind) for each in candidates]
        _check_kinds(kind, responses, candidates, evaluation, errors)
        for name, step in study_steps.items():
            with errors.at(step.span):
                if not kind.among(step.declaration.targets):
                    raise SlangError(f"`{name}` is not for studies of {kind.words}.")
    errors.raise_any()
    if parts.unknowns or is_unknown([responses, predictors, scope.state.seed]):
        return UNKNOWN

    predictors = named.with_carried(predictors, table, candidates)
    sequence = None if _split_by(evaluation) else named.sequence(candidates)
    labels = [name for name in labels if name not in predictors.spare]
    label = (labels or identifiers(table.select(parts.aside)))[:1]
    in_use = {*predictors.types.columns, *targets, *parts.aside, *label}
    is_split, read = kind.among(SUPERVISED), {*predictors.types.columns, *filter(table.__contains__, targets)}
    copies = leaks.copy_numbers(table, read, labels, _split_by(evaluation) or sequence) if is_split else {}
    used = table.select(name for name in table.columns if name in in_use)
    scheme = evaluation.schemes.get("test") or (
        None if evaluation.schemes or not kind.among(SCORED) else AUTOMATIC
    )
    metrics = tuple(evaluation.metrics) or kind.default_metrics
    whole = kind.task(
        kind,
        used.for_folds(predictors.types.columns if kind.among(SCORED) else ()).with_columns(copies),
        predictors,
        response=None,
        positive=1,
        seed=scope.state.seed,
        group=_column(evaluation, "group") or sequence,
        time=_column(evaluation, "time"),
        folds=_column(evaluation, "folds"),
        copies=next(iter(copies), None),
        weights=_shared_weights(candidates),
        metrics=metrics,
        identifier=label[0] if label else None,
        intervals=any(metric.name == "coverage" for metric in evaluation.metrics),
    )
    with located(node.formula.span):
        reads_unlabelled = any(each.reads_unlabelled for each in candidates)
        trials, left_out = make_trials(
            whole, written, responses, by, scheme, evaluation.positive, study_steps, reads_unlabelled
        )
    _check_models(trials, candidates)
    for response in responses:
        leaks.note_suspects(whole, response)
    on = tuple(each for each in ON if each in evaluation.schemes or (each == "test" and scheme))
    described = _described(trials, on)
    reports = tuple(evaluation.reports)
    return CompiledStudy(
        deparse(formula),
        written,
        tuple(trials),
        tuple(candidates),
        on,
        described,
        metrics,
        reports,
        tuple(by),
        left_out,
    )


def _suggests(
    right: tree.Node,
    table: Table,
    grouped: bool,
    models: list[Candidate],
    evaluation: Evaluation,
    kind: TaskKind,
) -> bool:
    """Tell whether the formula or a report points to a kind of task that all the models can be adapted to."""
    adaptations = (ADAPTATIONS.find(f"{each.learner.name}_{kind.name}") for each in models)
    if not (kind.suggested and models and all(adaptations)):
        return False
    reports = [] if evaluation is UNKNOWN else evaluation.reports
    is_asked = any(use.declaration.targets == (kind.name,) for use in reports)
    return is_asked or kind.suggested(right, table, grouped)


def _dot(
    table: Traced,
    targets: Collection[str],
    aside: Collection[str],
    labels: Sequence[str],
    models: Sequence[Candidate],
    for_steps: Collection[str],
) -> list[str]:
    """Return the columns that `.` stands for, with a note of those that one might miss."""
    dropped = {*targets, *aside, *for_steps}
    weights = (leaf.params.get("weights") for each in models for leaf in each.leaves())
    if columns := list(dict.fromkeys(filter(None, weights))):
        note("`.` leaves out, for every model, the weights", columns)
    reasons = {
        "what only identifies the rows": labels,
        "what is missing in every row": [
            name for name, column in table.columns.items() if _is_all_missing(column)
        ],
        "what the target was made from, or was made from the target": leaks.related_to(table, targets)
        if table.origins
        else (),
    }
    for reason, names in reasons.items():
        if new := [name for name in names if name not in dropped]:
            note(f"`.` leaves out {reason}", new)
            dropped.update(new)
    return [name for name in table.columns if name not in dropped]


def _is_all_missing(column: Column) -> bool:
    # The first row settles nearly every column.
    return (not len(column) or math.isnan(column.values[0])) and bool(column.missing.all())


def _column(evaluation: Evaluation, parameter: str) -> str | None:
    return evaluation.schemes["test"].params.get(parameter) if "test" in evaluation.schemes else None


def _split_by(evaluation: Evaluation) -> str | None:
    """Return the column whose values decide which rows stay together, if the scheme names one."""
    return next(filter(None, (_column(evaluation, each) for each in ("group", "time", "folds"))), None)


def _shared_weights(candidates: Sequence[Candidate]) -> str | None:
    """The column of weights, if every model names the same one."""
    named = {leaf.params.get("weights") for each in candidates for leaf in each.leaves()}
    return named.pop() if len(named) == 1 else None


def _check_models(trials: Sequence[Trial], candidates: Sequence[Candidate]) -> None:
    """Where a kind leaves tasks out, a model that some are too small for fails on those alone."""
    if trials[0].task.kind.trials:
        splits = sum(len(trial.resampling.splits) for trial in trials if trial.resampling)
        limits.check_fits(splits * len(candidates))
        trials = [max(trials, key=lambda trial: len(checks.smallest_training(trial)))]
    checks.check_models(trials, candidates)


def _check_kinds(
    kind: TaskKind,
    responses: Sequence[Response],
    candidates: Sequence[Candidate],
    evaluation: Evaluation,
    errors: ErrorCollector,
) -> None:
    for candidate in {each.span: each for each in candidates}.values():
        with errors.at(candidate.span):
            checks.check_kind(candidate, kind, responses[0] if responses else None)
    for metric in evaluation.metrics:
        with errors.at():
            checks.check_metric(metric, kind, evaluation.metrics_span)
    for on, scheme in evaluation.schemes.items():
        with errors.at(scheme.span):
            if not kind.among(scheme.declaration.targets):
                message = f"`{scheme.declaration.name}` is not for studies of {kind.words}."
                suited = listing(each.name for each in SCHEMES.all() if kind.among(each.targets))
                raise SlangError(message, f"Use {suited}." if suited else None)
            if on == "oob":
                leaks.check_oob(candidates, "test" not in evaluation.schemes, _split_by(evaluation))


def _described(trials: Sequence[Trial], on: Sequence[str]) -> str:
    schemes = list(dict.fromkeys(trial.resampling.description for trial in trials if trial.resampling))
    words = {
        "test": " or ".join(schemes[:2]) + (", ..." if len(schemes) > 2 else ""),
        "oob": "out of bag",
        "train": "training rows",
    }
    return " and ".join(words[each] for each in on)
