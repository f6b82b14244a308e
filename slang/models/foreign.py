"""Another library's estimators as a learner: those given to `slang.register`, or by an entry point."""

from __future__ import annotations

import functools
import uuid
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from importlib import metadata
from typing import Any

import numpy as np

from slang.core.declaration import keywords
from slang.core.errors import SlangError
from slang.core.notes import note
from slang.core.params import Param
from slang.formula.frame import Data, Frame
from slang.models.learner import Learner, Model
from slang.tasks.prediction import Prediction


@dataclass(frozen=True, eq=False)
class Foreign(Model):
    """The one model that is not plain data, so it is neither saved nor cached."""

    estimator: Any
    classes: int

    def predict(self, x: Frame) -> Prediction:
        # The design is shared with other models, and an estimator is free to write to what it gets.
        design = np.array(x.design)
        if not len(design):
            return Prediction(np.empty((0, self.classes) if self.classes else 0))
        if not self.classes:
            return Prediction(np.asarray(self.estimator.predict(design), float).reshape(len(design)))
        if hasattr(self.estimator, "predict_proba"):
            return Prediction(np.asarray(self.estimator.predict_proba(design), float))
        return Prediction(np.eye(self.classes)[np.asarray(self.estimator.predict(design), np.intp)])


@functools.cache
def entry_points() -> dict[str, Callable[[], Learner]]:
    found = metadata.entry_points(group="slang.learners")
    return {each.name: functools.partial(_loaded, each) for each in found}


def _loaded(point: metadata.EntryPoint) -> Learner:
    try:
        offered = point.load()
        return learner_of(point.name, offered if isinstance(offered, tuple | list) else [offered])
    except Exception as error:
        message = f"`{point.name}` cannot be loaded from `{point.value}`. {type(error).__name__}: {error}"
        raise SlangError(message, "Upgrade or remove the package that offers it.") from None


def learner_of(name: str, estimators: Sequence[Any]) -> Learner:
    """`estimators` has a classifier, a regressor or one of each, as instances or classes."""
    from sklearn.base import clone

    templates = _by_target([each() if isinstance(each, type) else clone(each) for each in estimators])
    params = {
        key: Param(f"The estimator's own; {value!r} if absent.", None)
        for template in templates.values()
        for key, value in template.get_params().items()
        if value is None or isinstance(value, str | int | float)
    }
    python_names = dict(zip(keywords(params), params))

    def configured(data: Data, given: Mapping[str, Any]) -> Any:
        estimator = clone(templates["classes" if data.classes else "numbers"])
        try:
            estimator.set_params(**{key: value for key, value in given.items() if value is not None})
            with suppress(AttributeError):  # Only scikit-learn's own can check parameters before fitting.
                estimator._validate_params()
        except ValueError as error:
            raise SlangError(str(error)) from None
        return estimator

    def resolve_params(data: Data, given: Mapping[str, Any]) -> Mapping[str, Any]:
        configured(data, given)
        return given

    def fit(data: Data, rng: np.random.Generator, **given: Any) -> Foreign:
        estimator = configured(data, {python_names[key]: value for key, value in given.items()})
        for key, value in estimator.get_params().items():
            if key.endswith("random_state") and value is None:
                estimator.set_params(**{key: int(rng.integers(2**31))})
        estimator.fit(np.array(data.x.design), data.y.copy())
        if data.classes and not hasattr(estimator, "predict_proba"):
            note(f"`{name}` has no `predict_proba`, so its probabilities are all 0 or 1.")
        return Foreign(estimator, len(data.classes))

    return Learner(
        name=name,
        doc=" and ".join(f"`{type(each).__name__}`" for each in templates.values()) + ", from Python.",
        # Nothing tells what its code does, so no two registrations share results.
        identity=uuid.uuid4().hex,
        params=params,
        model=Foreign,
        targets=tuple(templates),
        resolve_params=resolve_params,
        effort=10,
    )(fit)


def _by_target(estimators: Sequence[Any]) -> dict[str, Any]:
    from sklearn.base import is_classifier, is_regressor

    tests: dict[str, Any] = {"classes": is_classifier, "numbers": is_regressor}
    found = {target: each for each in estimators for target, test in tests.items() if test(each)}
    if not found or len(found) != len(estimators):
        raise TypeError("A learner needs a scikit-learn classifier, a regressor, or one of each.")
    return found
