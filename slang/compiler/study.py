"""Compiles `formula | steps | models | evaluation`, gathering every error that its parts have."""

from __future__ import annotations

from collections.abc import Sequence

from slang import limits
from slang.compiler import checks, leaks
from slang.compiler.formulas import compile_predictors, compile_responses, identifiers, names_in
from slang.compiler.parts import Parts
from slang.compiler.scope import Scope, known
from slang.compiler.stages import Evaluation, compile_evaluation, compile_steps, separate
from slang.compiler.trials import AUTOMATIC, make_trials
from slang.errors import Mistakes, SlangError, located
from slang.evaluation.scoring import default_metrics
from slang.formula.encoder import Response
from slang.learners import Target
from slang.plan.series import check_formula
from slang.plan.study import Candidate, Problem, Study, Trial
from slang.reports import TARGET_WORDS
from slang.syntax import tree
from slang.syntax.deparse import deparse

ON = ("test", "oob", "train")


def compile_study(formula: tree.Formula, node: tree.Study, scope: Scope) -> Study:
    stages, mistakes = separate(node), Mistakes()
    parts = Parts(scope, stages.models)
    steps, by = compile_steps(stages.steps, parts, mistakes)
    candidates: list[Candidate] = []
    with mistakes.at():
        candidates = parts.candidates(steps)
    evaluation = compile_evaluation(stages.evaluation, parts, mistakes)

    responses: list[Response] | None = None
    with mistakes.at(node.formula.span):
        table = scope.current_table()
        if not len(table):
            raise SlangError("The table has no rows.")
        with mistakes.at(node.formula.span):
            responses = compile_responses(formula.left, table, scope) if formula.left else []
        targets = names_in(formula.left)
        predictors = compile_predictors(formula.right, table, scope, {*targets, *parts.aside})
        if not formula.left and not predictors.expressions:
            raise SlangError("The formula has no usable column.", span=formula.right.span)
        leaks.check_apart(predictors, responses or [])
        if responses and _kind(responses, candidates) == "series":
            check_formula(responses[0], predictors, table)
    if responses is not None:
        kind = _kind(responses, candidates)
        _check_kinds(kind, responses, candidates, evaluation, mistakes)
    mistakes.raise_any()
    assert responses is not None

    labels = identifiers(table, targets)[:1]
    in_use = {*predictors.types.columns, *targets, *parts.aside, *labels}
    scheme = evaluation.schemes.get("test") or (None if evaluation.schemes or kind == "none" else AUTOMATIC)
    metrics = tuple(evaluation.metrics) or default_metrics(kind)
    whole = Problem(
        kind,
        table.select(name for name in table.columns if name in in_use),
        predictors,
        response=None,
        positive=1,
        seed=known(scope.state.seed),
        group=_column(evaluation, "group"),
        time=_column(evaluation, "time"),
        weights=_shared_weights(candidates),
        metrics=metrics,
        identifier=labels[0] if labels else None,
        intervals=any(metric.name == "coverage" for metric in evaluation.metrics),
    )
    with located(node.formula.span):
        trials, left_out = make_trials(whole, responses, by, scheme, evaluation.positive)
    _check_models(trials, candidates)
    for response in responses:
        leaks.note_suspects(whole, response)
    on = tuple(each for each in ON if each in evaluation.schemes or (each == "test" and scheme))
    described = _described(trials, on)
    reports = tuple(evaluation.reports)
    return Study(
        deparse(formula),
        table,
        tuple(trials),
        tuple(candidates),
        on,
        described,
        metrics,
        reports,
        tuple(by),
        left_out,
    )


def _column(evaluation: Evaluation, parameter: str) -> str | None:
    return evaluation.schemes["test"].params.get(parameter) if "test" in evaluation.schemes else None


def _shared_weights(candidates: Sequence[Candidate]) -> str | None:
    """The column of weights, if every model names the same one."""
    named = {leaf.params.get("weights") for each in candidates for leaf in each.leaves()}
    return named.pop() if len(named) == 1 else None


def _kind(responses: Sequence[Response], candidates: Sequence[Candidate]) -> Target:
    if not responses:
        return "none"
    if any(leaf.learner.targets == ("series",) for each in candidates for leaf in each.leaves()):
        return "series"
    return "classes" if responses[0].classes else "numbers"


def _check_models(trials: Sequence[Trial], candidates: Sequence[Candidate]) -> None:
    """A model that only some series are too short for fails on those, and the rest finish."""
    if trials[0].problem.kind == "series":
        splits = sum(len(trial.resampling.splits) for trial in trials if trial.resampling)
        limits.check_fits(splits * len(candidates))
        trials = [max(trials, key=lambda trial: len(checks.smallest_training(trial)))]
    checks.check_models(trials, candidates)


def _check_kinds(
    kind: Target,
    responses: Sequence[Response],
    candidates: Sequence[Candidate],
    evaluation: Evaluation,
    mistakes: Mistakes,
) -> None:
    for candidate in {each.span: each for each in candidates}.values():
        with mistakes.at(candidate.span):
            checks.check_kind(candidate, kind, responses[0] if responses else None)
    for metric in evaluation.metrics:
        with mistakes.at():
            checks.check_metric(metric, kind, evaluation.metrics_span)
    for on, scheme in evaluation.schemes.items():
        with mistakes.at(scheme.span):
            if kind not in scheme.declaration.targets:
                message = f"`{scheme.declaration.name}` is not for studies of {TARGET_WORDS[kind]}."
                raise SlangError(message, "Use `rolling`." if kind == "series" else None)
            if on == "oob":
                leaks.check_oob(candidates, "test" not in evaluation.schemes, _column(evaluation, "group"))


def _described(trials: Sequence[Trial], on: Sequence[str]) -> str:
    schemes = list(dict.fromkeys(trial.resampling.description for trial in trials if trial.resampling))
    words = {
        "test": " or ".join(schemes[:2]) + ", ..." * (len(schemes) > 2),
        "oob": "out of bag",
        "train": "training rows",
    }
    return " and ".join(words[each] for each in on)
