"""This module tells a study's stages apart, and compiles the evaluation stage."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Any

from slang.compiler import keywords
from slang.compiler.catalog import find_model, unknown_call
from slang.compiler.parts import Parts, links
from slang.core.declaration import REST, Use
from slang.core.errors import ErrorCollector, SlangError, Span
from slang.core.registry import registry
from slang.core.unknown import is_unknown
from slang.models.candidate import Candidate
from slang.models.step import STEPS
from slang.syntax import tree
from slang.tasks.metrics import Metric
from slang.tasks.schemes import SCHEMES

REPORTS = registry("report")
Stage = tuple[tree.Argument, ...]
_OTHER_ITEMS = {"metrics": keywords.METRICS_CALL, "positive": keywords.POSITIVE}


@dataclass
class Stages:
    """These are a study's items, sorted into steps, models and evaluation."""

    steps: list[tree.Argument]
    models: Stage
    evaluation: list[tree.Argument]


def separate(study: tree.Study) -> Stages:
    """Sort a study's stages. The last one that is not evaluation holds the models."""
    stages = list(study.stages)
    evaluation: list[tree.Argument] = []
    while stages and _is_evaluation(stages[-1], stages[:-1]):
        evaluation[:0] = stages.pop()
    if not stages:
        hint = "Name one after the formula: `y ~ . | rpart | cv(10)`."
        raise SlangError("This study has no model.", hint, study.stages[0][0].span)
    return Stages([item for stage in stages[:-1] for item in stage], stages[-1], evaluation)


def _names(stage: Stage) -> list[str]:
    nodes = [node for item in stage for node in getattr(item.value, "stages", [item.value])]
    return [node.name for node in nodes if isinstance(node, tree.Name | tree.Call)]


def _evaluates(name: str) -> bool:
    return name in _OTHER_ITEMS or bool(SCHEMES.find(name) or REPORTS.find(name))


def _is_evaluation(stage: Stage, earlier: list[Stage]) -> bool:
    names = _names(stage)
    others = [name for name in names if not _evaluates(name)]
    if names and not others:
        return True
    if any(map(find_model, others)):
        return False
    # No model and some misspelt or misplaced name: guess, so that the hint is of the right kind.
    after_models = earlier and any(find_model(name) and not STEPS.find(name) for name in _names(earlier[-1]))
    return len(others) < len(names) or bool(after_models)


@dataclass
class Evaluation:
    """This is the compiled evaluation stage of a study.

    `schemes` has at most one scheme for each thing to score on: "test", "oob" and "train".
    """

    schemes: dict[str, Use] = field(default_factory=dict)
    metrics: list[Metric] = field(default_factory=list)
    metrics_span: Span | None = None
    positive: Use | None = None
    reports: list[Use] = field(default_factory=list)

    def add(self, item: tree.Argument, parts: Parts) -> None:
        call, *piped = links(item.value)
        declaration: Any = _OTHER_ITEMS.get(call.name) or SCHEMES.find(call.name) or REPORTS.find(call.name)
        if declaration is None:
            error = unknown_call(call, "scheme", "report", also=tuple(_OTHER_ITEMS))
            step = STEPS.find(call.name)
            if step and step.after:
                error.hint = f"Chain it to a model: `y ~ . | lm |> {call.name}(...)`."
            elif step or call.name == "by":
                error.hint = f"It goes before the models: `y ~ . | {call.name}(...) | lm`."
            raise error
        if piped or item.name:
            hint = f"Bind the study with `fit <- ...`, then write `{call.name}(fit)` on a new line."
            raise SlangError("An item of the evaluation stage cannot be piped or labelled.", hint)
        if call.name == "plot" and call.arguments:
            hint = "Write `| plot`, or on a new line `plot(roc(fit))` or `plot(y ~ x)`."
            raise SlangError("In a study, `plot` takes no argument.", hint)
        used = parts.use(declaration, call)
        if is_unknown(used.params):
            return
        if call.name == "metrics":
            self.metrics = _told_apart([*self.metrics, *(metric for _, metric in used.params[REST])])
            self.metrics_span = call.span
        elif call.name == "positive":
            self.positive = used
        elif declaration.kind == "report":
            self.reports.append(used)
        elif self.schemes.setdefault(declaration.on, used) is not used:
            raise SlangError("A study has one scheme.", "Only `resub` and `oob` may stand beside it.")


def _told_apart(metrics: list[Metric]) -> list[Metric]:
    """Keep each metric once. Those that differ only in their parameters get these in their names."""
    distinct = list({(each.name, each.arguments): each for each in metrics}.values())
    names = [each.name for each in distinct]
    return [
        replace(each, name=f"{each.name}({each.arguments})") if names.count(each.name) > 1 else each
        for each in distinct
    ]


def compile_evaluation(items: list[tree.Argument], parts: Parts, errors: ErrorCollector) -> Evaluation:
    evaluation = Evaluation()
    for item in items:
        with errors.at(item.span):
            evaluation.add(item, parts)
    return evaluation


def compile_steps(
    items: list[tree.Argument], parts: Parts, errors: ErrorCollector
) -> tuple[list[tree.Call], list[str]]:
    """Return the steps that apply to every model, and the columns of `by`."""
    steps, by = [], []
    for item in items:
        with errors.at(item.span):
            if item.name:
                raise SlangError("Only models take a label.", "Separate models with `;`, not `|`.")
            for call in links(item.value):
                if call.name == "by":
                    by += [column for _, column in parts.use(keywords.BY, call).params[REST]]
                else:
                    steps.append(call)
    return steps, list(dict.fromkeys(by))


def for_study(candidates: list[Candidate]) -> tuple[list[Candidate], dict[str, Use]]:
    """Take from the candidates, and return by name, the steps that hold for the whole study.

    The steps that wrap a model are used up too.
    """
    leaves = [leaf for each in candidates for leaf in each.leaves()]
    steps = {use.declaration.name: use for leaf in leaves for use in leaf.before if use.declaration.for_study}
    for name, step in steps.items():
        for leaf in leaves:
            if [use.params for use in leaf.before if use.declaration.name == name] != [step.params]:
                hint = f"Write it once, in a stage before the models: `y ~ t | {name}(...) | ets; naive`."
                raise SlangError(f"`{name}` must be the same for all the models of a study.", hint, step.span)
    return [_wrapped(_without_study_steps(each)) for each in candidates], steps


def _without_study_steps(candidate: Candidate) -> Candidate:
    before = tuple(use for use in candidate.before if not use.declaration.for_study)
    return replace(candidate, before=before, members=tuple(map(_without_study_steps, candidate.members)))


def _wrapped(candidate: Candidate) -> Candidate:
    """Let each step that wraps a model make its new one, of the largest model that it was written for."""
    if step := candidate.shared_step(lambda declaration: declaration.wraps):
        return step.run(candidate.without(step))
    return replace(candidate, members=tuple(map(_wrapped, candidate.members)))
