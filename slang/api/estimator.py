"""This module offers a spec as a scikit-learn estimator."""

from __future__ import annotations

import os
from collections.abc import Collection, Sized
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.metrics import r2_score
from sklearn.utils import ClassifierTags, RegressorTags, Tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from slang.api.errors import SpecError, diagnosed
from slang.api.functions import parse
from slang.api.guest import as_guest, warn
from slang.api.trained import TrainedModel
from slang.api.values import is_frame, table_of
from slang.api.workspace import Place, Workspace
from slang.core.errors import SlangError, listing
from slang.data.expressions.recipe import Recipe
from slang.data.labels import label_array
from slang.data.table import Array, Column
from slang.models.learner import LEARNERS
from slang.syntax import tree
from slang.syntax.tree import names_in
from slang.tasks.kind import kinds_among

OF_CLASSES = ("factor", "as.factor", "relevel", "cut")
OF_NUMBERS = ("as.numeric", "log", "log1p", "log2", "log10", "exp", "sqrt", "scale")


class Model(BaseEstimator):
    """A Model is a scikit-learn estimator that is defined by a spec, which must end in a study.

    If the study has several models, `fit` keeps the best by the study's evaluation.
    Further keywords are values that the spec uses by name, and parameters that a search can vary:
    `Model("y ~ . | knn(k=k)", k=5)`. The options are those of `Workspace`.
    """

    def __init__(
        self,
        spec: str,
        *,
        seed: int | None = None,
        jobs: int | None = None,
        files: bool | Place = True,
        time_limit: float | None = None,
        **values: Any,
    ) -> None:
        self.spec = spec
        self.seed = seed
        self.jobs = jobs
        self.files = files
        self.time_limit = time_limit
        self._values = values

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return super().get_params(deep=False) | self._values

    def set_params(self, **params: Any) -> Self:
        own = super().get_params(deep=False)
        values = {name: value for name, value in params.items() if name not in own}
        self._check_used([name for name in values if name not in self._values], params.get("spec", self.spec))
        self.__dict__.update({name: params[name] for name in params if name in own})
        self._values = self._values | values
        return self

    def fit(self, X: Any, y: Any = None) -> Self:
        """Fit the model. `y`, if given, becomes the column that the formula's left side names.

        The columns of an array are called `x1`, `x2` and so on.
        """
        self._check_used(list(self._values), self.spec)
        for name in ("model_", "classes_", "feature_names_in_"):
            self.__dict__.pop(name, None)
        frame = rows = _frame(X)
        left = self._left()
        if left and y is not None:
            target = _by_position(y, rows)
            # scikit-learn's tools recode labels as integers, which a model of classes alone would refuse.
            coded = isinstance(left, tree.Name) and self._kind() == "classifier" and target.dtype.kind in "iu"
            frame = rows.assign(**{self._target(): pd.Categorical(target) if coded else target})
        workspace = Workspace(seed=self.seed, jobs=self.jobs, files=self.files, time_limit=self.time_limit)
        result = workspace._result(self.spec, "bind", frame, self._values)
        study = workspace._session.state.bindings["_"].study
        trial, *others = study.trials
        with diagnosed():
            if others:
                raise SlangError("An estimator has one target and no `by`.", "Use `slang.run` for several.")
        self.model_ = model = result.model()
        model.jobs = self.jobs
        self.notes_ = list(dict.fromkeys([*result.notes, *model.notes]))
        self._response, self._columns = trial.task.response, list(rows.columns)
        self._recipe = Recipe.of(study.table, names_in(left))
        self.n_features_in_ = len(self._columns)
        if is_frame(X):
            self.feature_names_in_ = np.array(self._columns, object)
        if model.classes:
            self._labels = _as_given(model, [frame[name] for name in names_in(left) if name in frame])
            self.classes_ = np.sort(self._labels)
        return self

    def predict(self, X: Any) -> Array:
        rows = self._rows(X)
        predicted = self.model_.predict(rows)
        if not hasattr(self, "classes_"):
            return predicted
        return self._labels[self._positions(predicted)]

    @available_if(lambda self: self._kind() != "regressor" and self._left() is not None)
    def predict_proba(self, X: Any) -> Array:
        """Return the probabilities, with a column for each of `classes_`."""
        rows = self._rows(X)
        return self.model_.predict_proba(rows)[:, np.argsort(self._labels)]

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """Return the accuracy, or R² on the scale of the formula's left side, of the rows with a target.

        Without `y`, the target is read from `X`.
        """
        rows = self._rows(X)
        predicted, response = self.model_.predict(rows), self._response
        if response is None:
            raise ValueError("A study without a target has no score.")
        with as_guest():
            given = rows if y is None else pd.DataFrame({self._target(): _by_position(y, predicted)})
            table = table_of(given, self._recipe.readable_types(response.types))
            actual = response.column(self._recipe.apply(table, response.types, "The rows to score"))
        known = ~actual.missing
        weights = None if sample_weight is None else np.asarray(sample_weight)[known]
        if not response.classes:
            return float(r2_score(actual.values[known], predicted[known], sample_weight=weights))
        codes = actual.codes_in(response.classes)
        _check_seen(actual, codes)
        right = codes == self._positions(predicted)
        return float(np.average(right[known], weights=weights))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a `.slm` file, for `slang.load` or `slang predict`."""
        check_is_fitted(self)
        self.model_.save(path)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.estimator_type = kind = self._kind()
        tags.classifier_tags = ClassifierTags() if kind == "classifier" else None
        tags.regressor_tags = RegressorTags() if kind == "regressor" else None
        tags.input_tags.allow_nan = tags.input_tags.categorical = tags.input_tags.string = True
        return tags

    def _kind(self) -> str | None:
        """Return "classifier" or "regressor", or None before `fit` if only the target can tell which."""
        try:
            study, left = self._study(), self._left()
        except SpecError:
            return None
        if left is None:
            return None
        if hasattr(self, "model_"):
            return "classifier" if hasattr(self, "classes_") else "regressor"
        if isinstance(left, tree.Call) and left.name in (*OF_CLASSES, *OF_NUMBERS):
            return "classifier" if left.name in OF_CLASSES else "regressor"
        return _kind_of_models(study, self._values)

    def _study(self) -> tree.Study:
        last = (parse(self.spec) or [None])[-1]
        study = last.value if isinstance(last, tree.Binding) else last
        with diagnosed():
            if not isinstance(study, tree.Study) or not isinstance(study.formula, tree.Formula):
                raise SlangError("An estimator's spec must end in a study.", "Write, say, `y ~ . | rpart`.")
        return study

    def _left(self) -> tree.Node | None:
        formula: Any = self._study().formula
        return formula.left

    def _target(self) -> str:
        names = [name for name in dict.fromkeys(names_in(self._left())) if name not in self._values]
        if len(names) != 1:
            raise ValueError("To take `y`, the formula's left side must name one column.")
        return names[0]

    def _check_used(self, names: list[str], spec: str) -> None:
        used = {name for statement in (parse(spec) if names else ()) for name in names_in(statement)}
        if idle := [name for name in names if name not in used]:
            raise ValueError(f"The spec does not use `{idle[0]}`. To vary `k`, write, say, `knn(k=k)`.")

    def _positions(self, predicted: Array) -> Array:
        return pd.Index(self.model_.classes).get_indexer(predicted)

    def _rows(self, X: Any) -> Any:
        check_is_fitted(self)
        return X if is_frame(X) or isinstance(X, dict) else _frame(X, self._columns)


def _kind_of_models(study: tree.Study, values: Collection[str]) -> str | None:
    """Return the kind of estimator, if the study names a model or a family for one kind of target."""
    nodes = [node for stage in study.stages for item in stage for node in tree.walk(item)]
    words = {node.name for node in nodes if isinstance(node, tree.Name | tree.Call)} - set(values)
    words |= {node.value for node in nodes if isinstance(node, tree.Literal) and isinstance(node.value, str)}
    learners = filter(None, map(LEARNERS.find, words))
    allowed = [{kind.estimator for kind in kinds_among(each.targets)} for each in learners]
    if {"regressor"} in allowed or words & {"poisson", "gaussian"}:
        return "regressor"
    return "classifier" if {"classifier"} in allowed else None


def _check_seen(actual: Column, codes: Array) -> None:
    """Warn of labels that training did not see, and raise ValueError if it saw none of them."""
    if unseen := actual.take(np.isnan(codes)).without_unused_levels().levels:
        hint = "To have scikit-learn give each fold every class, write `factor(y) ~` in the spec."
        if np.isnan(codes).all():
            raise ValueError(f"No label to score was seen in training: {listing(unseen)}. {hint}")
        warn(f"Labels unseen in training count as wrong: {listing(unseen)}. {hint}")


def _frame(X: Any, names: list[str] | None = None) -> pd.DataFrame:
    if isinstance(X, pd.DataFrame) and not isinstance(X.columns, pd.RangeIndex):
        return X
    if hasattr(X, "to_pandas"):
        return X.to_pandas()
    if isinstance(X, dict):
        return pd.DataFrame(X)
    if not isinstance(X, pd.DataFrame):
        X = X.toarray() if hasattr(X, "toarray") else X
        if np.ndim(X) != 2:
            raise ValueError("X must be a table or an array of two dimensions.")
    frame = pd.DataFrame(X).infer_objects()
    if names and len(names) != frame.shape[1]:
        raise ValueError(f"X has {frame.shape[1]} columns, and the model was fitted to {len(names)}.")
    return frame.set_axis(names or [f"x{index + 1}" for index in range(frame.shape[1])], axis=1)


def _by_position(y: Any, rows: Sized) -> Any:
    """Return `y` without its index, so that pandas matches it to the rows by position."""
    y = y.to_pandas() if hasattr(y, "to_pandas") else y
    if np.shape(y) not in ((len(rows),), (len(rows), 1)):
        raise ValueError(
            f"y must have one value for each of the {len(rows):,} rows, not shape {np.shape(y)}."
        )
    return y.array if isinstance(y, pd.Series) else pd.Series(np.ravel(y)).infer_objects().array


def _as_given(model: TrainedModel, sources: list[pd.Series]) -> Array:
    """Return the classes as the target's own values, in its own type, if each of them is one."""
    if len(sources) == 1:
        codes = table_of(sources[0].to_frame("y"))["y"].as_factor().codes_in(model._models.models[0].classes)
        found, first = np.unique(codes, return_index=True)
        if np.isfinite(found).sum() == len(model.classes):
            return label_array(sources[0].iloc[first[: len(model.classes)]].to_numpy())
    return label_array(model.classes)
