"""This module translates a whole fitted model: its columns, its learners and what follows them."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from slang.core.tags import TAGS
from slang.engine.export import graph, linear, trees
from slang.engine.export.columns import Operand
from slang.engine.export.expressions import model_columns
from slang.engine.export.graph import Value, choose, clipped, lifted, refusal, total
from slang.engine.export.steps import Variables, prepared
from slang.engine.results.fitted import FittedModel
from slang.formula.layout import Layout, Variable
from slang.models.ensembles.ensemble import Combiner, Ensemble
from slang.models.learner import Learner
from slang.models.linear.absorbed import Absorbed
from slang.models.linear.glmnet import ElasticNet
from slang.models.linear.lar import LeastAngle
from slang.models.linear.model import Regression
from slang.models.linear.pls import PartialLeastSquares
from slang.models.linear.step import Stepwise
from slang.models.linear.subsets import BestSubset
from slang.models.null import Constant
from slang.models.pipeline import Adjusted, Fit, Pipeline, Predictor
from slang.models.scales import TargetScale
from slang.models.steps.calibrate import LEAST_SLOPE, Calibration, Curve
from slang.models.steps.clip import Clip
from slang.models.steps.threshold import Threshold
from slang.models.study import CompiledStudy
from slang.models.trees.boosted import Boosted
from slang.models.trees.c45 import C45
from slang.models.trees.rf import Forest
from slang.models.trees.rpart import RecursivePartition
from slang.tasks.kind import SUPERVISED

# By exact class, since a subclass may predict in another way.
MODELS: dict[type, Callable[[Any, Variables], list[Value]]] = {
    Constant: lambda model, x: [lifted(each) for each in np.ravel(model.answer)],
    Regression: linear.regression,
    Absorbed: linear.absorbed,
    Stepwise: linear.regression,
    ElasticNet: linear.shrunken,
    LeastAngle: linear.shrunken,
    BestSubset: linear.shrunken,
    PartialLeastSquares: linear.shrunken,
    RecursivePartition: trees.recursive_partition,
    C45: trees.c45,
    Forest: trees.forest,
    Boosted: trees.boosted,
}


@dataclass(frozen=True)
class Answers:
    """These stand in for a prediction: one number or each class's probability, and any `chosen` class."""

    values: list[Value]
    chosen: Value | None = None

    @property
    def position(self) -> Value:
        return self.chosen or graph.first_largest(self.values, range(len(self.values)))


def check_exportable(study: CompiledStudy, learners: Iterable[Learner]) -> None:
    """Refuse, before anything is fitted, what is sure not to be exported."""
    if not study.kind.among(SUPERVISED):
        raise refusal("A model that predicts neither classes nor numbers")
    if len(study.trials) > 1:
        raise refusal("A study with several targets or groups")
    for learner in learners:
        if learner.model not in MODELS:
            raise refusal(
                f"`{learner.name}`", "Or fit one that can be exported, such as `boost`, `rf` or `glm`."
            )


def outputs(model: FittedModel) -> dict[str, Value]:
    """Return the columns of `predict` that a model computes. A predicted class is given by position."""
    answers = _answers(model.predictor, model_columns(model.recipe, model.types))
    if not model.classes:
        return {"predicted": answers.values[0]}
    shares = {f"prob_{name}": each for name, each in zip(model.classes, answers.values)}
    return {"predicted": answers.position} | shares


def _answers(predictor: Predictor, columns: Mapping[str, Operand]) -> Answers:
    if isinstance(predictor, Pipeline):
        answers = _fitted(predictor.fit, prepared(predictor.preparation, columns))
        return Answers([_restored(predictor.scale, answers.values[0])]) if predictor.scale else answers
    if isinstance(predictor, Ensemble):
        return _combined(predictor.rule, [_answers(each, columns) for each in predictor.members])
    if not isinstance(predictor, Adjusted):
        raise refusal(_name(predictor))
    answers = _answers(predictor.inner, columns)
    for step in predictor.adjustments:
        answers = _adjusted(step, answers, predictor.positive)
    return answers


def _name(part: object) -> str:
    return f"`{TAGS.get(type(part), type(part).__name__)}`"


def _fitted(fit: Fit, x: Variables) -> Answers:
    if type(fit.model) not in MODELS:
        raise refusal(_name(fit.model))
    values = MODELS[type(fit.model)](fit.model, x)
    own = dict(zip(fit.seen, values))
    chosen = None
    if isinstance(fit.model, RecursivePartition) and fit.model.control.loss:
        columns = fit.model.loss_matrix().T.tolist()
        gains = [total(each * -loss for each, loss in zip(values, losses)) for losses in columns]
        chosen = graph.first_largest(gains, fit.seen)
    return Answers([own.get(at) or lifted(0) for at in range(fit.classes)] or values, chosen)


def _restored(scale: TargetScale, value: Value) -> Value:
    errors = scale.errors or (0.0,)
    if not scale.power:
        return graph.exp(value) * float(np.exp(errors).mean()) - scale.shift
    inside = (clipped((value + each) * math.copysign(1, scale.power), 0) for each in errors)
    return total(graph.power(each, 1 / scale.power) for each in inside) / len(errors) - scale.shift


def _adjusted(step: object, answers: Answers, positive: int) -> Answers:
    values = list(answers.values)
    if isinstance(step, Clip):
        return Answers([clipped(values[0], step.low, step.high)])
    if isinstance(step, Threshold):
        return Answers(values, choose(values[positive] >= step.p, positive, 1 - positive))
    if not isinstance(step, Calibration):
        raise refusal(_name(step))
    for at, curve in step.curves.items():
        values[at] = _calibrated(curve, values[at])
    if len(step.curves) == 1:
        values[1 - positive] = 1 - values[positive]
    return Answers(graph.shares(values), answers.chosen)


def _calibrated(curve: Curve, chance: Value) -> Value:
    chance = clipped(chance, 1e-15, 1 - 1e-15)
    odds, given, true = graph.log(chance) - graph.log(1 - chance), curve.given.tolist(), curve.true.tolist()
    cases: list[Value | float] = [odds < given[0], true[0]]
    for low, high, start, end in zip(given, given[1:], true, true[1:]):
        if high > low:
            cases += [odds < high, (odds - low) * ((end - start) / (high - low)) + start]
    return graph.logistic(choose(*cases, true[-1]) + odds * LEAST_SLOPE)


def _combined(rule: Combiner, members: list[Answers]) -> Answers:
    if rule.stack:
        shown = [[each.values[rule.positive]] if rule.classes == 2 else each.values for each in members]
        values = [value for own in shown for value in own]
        layout = Layout.additive([Variable(str(at)) for at in range(len(values))])
        return _fitted(rule.stack, Variables(values, layout))
    dropped = rule.dropped(len(members))
    means = []
    for own in zip(*(each.values for each in members)):
        kept = _sorted(own)[dropped:-dropped] if dropped else own
        weights = rule.weights or [1.0] * len(kept)
        means.append(total(each * weight for each, weight in zip(kept, weights)) / sum(weights))
    if not rule.classes:
        return Answers(means)
    is_blank = total(means).equals(0)
    mean = Answers(graph.shares([choose(is_blank, 1, each) for each in means]))
    if not rule.vote:
        return mean
    positions = [each.position for each in members]
    votes = [total(choose(each.equals(at), 1, 0) for each in positions) for at in range(rule.classes)]
    if rule.classes == 2:
        return Answers(
            mean.values, choose(votes[rule.positive] >= rule.vote, rule.positive, 1 - rule.positive)
        )
    most = graph.largest(votes)
    is_clear = total(choose(each >= most, 1, 0) for each in votes).equals(1) & (most >= rule.vote)
    return Answers(mean.values, choose(is_clear, Answers(votes).position, mean.position))


def _sorted(values: Sequence[Value]) -> list[Value]:
    order = list(values)
    for turn in range(len(order)):
        for at in range(turn % 2, len(order) - 1, 2):
            first, second = order[at : at + 2]
            order[at : at + 2] = choose(first > second, second, first), choose(first > second, first, second)
    return order
