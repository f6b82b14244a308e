"""Adapters make declarations of scikit-learn's estimators and transformers, and of metric functions."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from slang.core.declaration import Declaration, keywords
from slang.core.errors import SlangError
from slang.core.notes import note
from slang.core.params import Param
from slang.data.labels import label_array, labels_of
from slang.data.table import Array
from slang.formula.frame import Data, Frame
from slang.formula.layout import Layout, Variable
from slang.models.learner import Learner, Model
from slang.models.missing import Fill, typical
from slang.models.step import Step, Transform
from slang.tasks.kind import SUPERVISED
from slang.tasks.metrics import Metric, Scored, Undefined
from slang.tasks.prediction import Prediction


def adapt(name: str, *objects: Any, **options: Any) -> Declaration:
    """Return the declaration of a transformer, a metric function, or a classifier, a regressor or both.

    `frame` tells whether an estimator or transformer gets a DataFrame, and `probabilities` whether a metric
    function gets those. Other options are fields of the declaration, such as `better` or `doc`.
    """
    if len(objects) == 1 and callable(objects[0]) and not hasattr(objects[0], "fit"):
        return _metric(name, objects[0], **options)
    from sklearn.base import clone, is_classifier, is_regressor

    templates = [each() if isinstance(each, type) else clone(each) for each in objects]
    frame = options.pop("frame", any(map(_names_columns, templates)))
    doc = " and ".join(f"`{type(each).__name__}`" for each in templates) + ", from Python."
    fields = {"name": name, "doc": doc, "params": _params(templates)} | options
    tests: dict[str, Any] = {"classes": is_classifier, "numbers": is_regressor}
    by_target = {target: each for each in templates for target, test in tests.items() if test(each)}
    if not by_target and len(templates) == 1 and hasattr(templates[0], "transform"):
        return _step(templates[0], frame, fields)
    if not by_target or len(by_target) != len(templates):
        raise TypeError("A learner needs a scikit-learn classifier, a regressor, or one of each.")
    return _learner(by_target, frame, fields)


def _params(templates: Sequence[Any]) -> dict[str, Param]:
    return {
        key: Param(f"The estimator's own; {value!r} if absent.", None)
        for template in templates
        for key, value in template.get_params().items()
        if value is None or isinstance(value, str | int | float)
    }


def _parts(estimator: Any) -> list[Any]:
    """Return an estimator and all those within it, such as a pipeline's steps."""
    return [estimator, *(each for each in estimator.get_params().values() if hasattr(each, "fit"))]


def _names_columns(estimator: Any) -> bool:
    """Tell whether it holds a ColumnTransformer that picks columns by their names or types."""
    picked = (each[2] for part in _parts(estimator) for each in getattr(part, "transformers", ()))
    return any(callable(each) or isinstance(key, str) for each in picked for key in np.ravel(each))


def _imputes(estimator: Any) -> bool:
    return any(hasattr(part, "missing_values") for part in _parts(estimator))


def _configured(template: Any, given: Mapping[str, Any], rng: np.random.Generator | None = None) -> Any:
    """Return a copy with a spec's parameters, under either of their spellings, and with seeds from `rng`."""
    from sklearn.base import clone

    estimator = clone(template)
    own = {python: key for key in estimator.get_params() for python in keywords({key: None})}
    try:
        estimator.set_params(**{own.get(key, key): each for key, each in given.items() if each is not None})
        with suppress(AttributeError):  # Only scikit-learn's own can check parameters before fitting.
            estimator._validate_params()
    except ValueError as error:
        raise SlangError(str(error)) from None
    for key, value in estimator.get_params().items():
        if rng and key.endswith("random_state") and value is None:
            estimator.set_params(**{key: int(rng.integers(2**31))})
    return estimator


def _as_pandas(x: Frame) -> Any:
    import pandas as pd

    def column(variable: Variable, values: Array) -> Any:
        if not variable.levels:
            return values
        codes = np.nan_to_num(values, nan=-1).astype(np.intp)
        return pd.Categorical.from_codes(codes, list(variable.levels), ordered=variable.ordered)

    return pd.DataFrame({each.name: column(each, values) for each, values in zip(x.variables, x.values.T)})


def _inputs(x: Frame, frame: bool) -> Any:
    """Return a copy, as other models share the rows and an estimator is free to write to what it gets."""
    return _as_pandas(x) if frame else np.array(x.design)


@dataclass(frozen=True, eq=False)
class Foreign(Model):
    """This is a fitted estimator. It is not plain data, so it is neither saved nor cached."""

    estimator: Any
    classes: int
    frame: bool

    def predict(self, x: Frame) -> Prediction:
        if not len(x):
            return Prediction(np.empty((0, self.classes) if self.classes else 0))
        inputs = _inputs(x, self.frame)
        if not self.classes:
            return Prediction(np.asarray(self.estimator.predict(inputs), float).reshape(len(x)))
        if hasattr(self.estimator, "predict_proba"):
            return Prediction(np.asarray(self.estimator.predict_proba(inputs), float))
        return Prediction(np.eye(self.classes)[np.asarray(self.estimator.predict(inputs), np.intp)])


def _learner(templates: Mapping[str, Any], frame: bool, fields: dict[str, Any]) -> Learner:
    def resolve_params(data: Data, given: Mapping[str, Any]) -> Mapping[str, Any]:
        _configured(templates["classes" if data.classes else "numbers"], given)
        return given

    def fit(data: Data, rng: np.random.Generator, **given: Any) -> Foreign:
        estimator = _configured(templates["classes" if data.classes else "numbers"], given, rng)
        estimator.fit(_inputs(data.x, frame), data.y.copy())
        if data.classes and not hasattr(estimator, "predict_proba"):
            note(f"`{fields['name']}` has no `predict_proba`, so its probabilities are all 0 or 1.")
        return Foreign(estimator, len(data.classes), frame)

    missing = "keep" if frame and all(map(_imputes, templates.values())) else "fill"
    fields = {"targets": tuple(templates), "missing": missing, "effort": 10, **fields}
    return Learner(model=Foreign, design=not frame, resolve_params=resolve_params, **fields)(fit)


@dataclass(frozen=True, eq=False)
class ForeignTransform(Transform):
    """This is a fitted transformer. The variables at `passed` go round it, and `made` describes its output.

    `training` has the output of `fit_transform`, which a target encoder makes out of fold.
    """

    transformer: Any
    fill: Transform
    passed: list[int]
    made: list[Variable]
    training: Any

    def apply(self, x: Frame) -> Frame:
        if not len(x):
            return self._joined(x, self.training[:0])
        return self._joined(x, _dense(self.transformer.transform(_taken(self.fill.apply(x), self.passed))))

    def apply_to_training(self, data: Data) -> Data:
        return replace(data, x=self._joined(data.x, self.training))

    def _joined(self, x: Frame, output: Any) -> Frame:
        import pandas as pd

        columns = {x.variables[at]: x.values[:, at] for at in self.passed}
        for variable, (_, cells) in zip(self.made, output.items(), strict=True):
            if variable.levels:
                codes = pd.Index(variable.levels).get_indexer(cells.map(str, na_action="ignore"))
                cells = pd.Series(codes).where(codes >= 0)
            columns[variable] = cells.to_numpy(float, na_value=np.nan)
        layout = x.layout
        if columns.keys() != set(x.variables):
            if any(len(term.parts) > 1 for term in layout.terms) or any(s.variables for s in layout.specials):
                raise SlangError("A step that makes new columns needs a formula that is a plain sum.")
            layout = replace(Layout.additive(list(columns)), intercept=layout.intercept)
        return Frame(np.array([columns[each] for each in layout.variables]).T, layout, x.offset)


def _taken(x: Frame, passed: list[int]) -> Any:
    return _as_pandas(x).drop(columns=[x.variables[at].name for at in passed])


def _dense(output: Any) -> Any:
    import pandas as pd

    return pd.DataFrame(output.toarray() if hasattr(output, "toarray") else output).infer_objects()


def _step(template: Any, frame: bool, fields: dict[str, Any]) -> Step:
    from sklearn.utils import get_tags

    # Selectors such as SelectKBest need the target, though their tags do not say so.
    parts, keeps_missing = _parts(template), get_tags(template).input_tags.allow_nan or _imputes(template)
    supervised = any(get_tags(each).target_tags.required or hasattr(each, "score_func") for each in parts)

    def fit(data: Data, rng: np.random.Generator, **given: Any) -> ForeignTransform:
        x, transformer = data.x, _configured(template, given, rng)
        fill = Transform() if keeps_missing else Fill(typical(x))
        passed = [at for at, each in enumerate(x.variables) if each.levels and not frame]
        y = data.y.copy() if step.uses_target else None
        output = _dense(transformer.fit_transform(_taken(fill.apply(x), passed), y))
        names = [each if isinstance(each, str) else f"{step.name}{each + 1}" for each in output.columns]
        with suppress(AttributeError):
            names = list(transformer.get_feature_names_out())
        made = [
            Variable(name, () if cells.dtype.kind in "fiub" else tuple(map(str, cells.dropna().unique())))
            for name, (_, cells) in zip(names, output.items(), strict=True)
        ]
        return ForeignTransform(transformer, fill, passed, made, output)

    def check(data: Data, given: Mapping[str, Any]) -> None:
        _configured(template, given)

    fields = {"targets": SUPERVISED if supervised else Step.targets} | fields
    step = Step(reshapes=True, check=check, **fields)(fit)
    return step


def _metric(
    name: str, function: Callable[..., Any], probabilities: bool | None = None, **fields: Any
) -> Metric:
    takes = list(inspect.signature(function).parameters)
    if probabilities is None:
        probabilities = bool({"y_score", "y_prob", "y_proba"} & set(takes))

    def score(scored: Scored) -> float:
        actual, predicted, two = scored.actual, scored.predicted, len(scored.classes) == 2
        extra: dict[str, Any] = {}
        if probabilities and two:
            actual, predicted = (
                (actual == scored.positive).astype(int),
                scored.prediction.values[:, scored.positive],
            )
        elif probabilities:
            predicted, extra["labels"] = scored.prediction.values, np.arange(len(scored.classes))
        elif scored.classes:
            labels = label_array(labels_of(scored.classes))
            actual, predicted = labels[actual], labels[predicted]
            if two:
                extra["pos_label"] = labels[scored.positive]
        if np.ptp(scored.weights):
            if "sample_weight" not in takes:
                raise Undefined("its function takes no `sample_weight`")
            extra["sample_weight"] = scored.weights.copy()
        try:
            return float(
                function(actual.copy(), predicted.copy(), **{k: extra[k] for k in extra if k in takes})
            )
        except Exception as error:
            raise Undefined(f"its function raised {type(error).__name__}: {error}".rstrip(".")) from None

    doc = f"`{getattr(function, '__name__', name)}`, from Python."
    fields = {"doc": doc, "targets": ("classes",) if probabilities else ("classes", "numbers")} | fields
    return Metric(name=name, better=fields.pop("better", None) or _direction(function), **fields)(score)


def _direction(function: Callable[..., Any]) -> Any:
    """Tell which way is better, by scoring right answers beside answers that are too high and too low."""
    numbers, classes = np.array([1.5, 2.5, 4.5, 8.5]), np.array([0, 1, 0, 1])
    for actual, *wrong in (numbers, numbers * 2, numbers / 2), (classes, classes | 1, classes & 0):
        with suppress(Exception), np.errstate(all="ignore"):
            gains = {np.sign(function(actual, actual) - function(actual, each)) for each in wrong} - {0}
            if gains in ({1}, {-1}):
                return "higher" if gains == {1} else "lower"
    raise TypeError('A metric is a function `f(y_true, y_pred)`. Give it `better="higher"` or `"lower"`.')
