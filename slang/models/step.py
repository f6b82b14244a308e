"""This module defines what a step declares. A step learns from a fold's training rows alone."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from slang.core.declaration import REST, Declaration, Use
from slang.core.params import PredictorName
from slang.core.registry import Registry, registry
from slang.formula.frame import Data, Frame
from slang.tasks.kind import SCORED, kinds_among
from slang.tasks.prediction import Prediction


class Transform:
    """A `Transform` is a fitted step before a model. Like a Model, it is a frozen dataclass of plain data."""

    def apply(self, x: Frame) -> Frame:
        """Transforms any rows, one for one. Returns `x` itself where nothing changes."""
        return x

    def apply_to_training(self, data: Data) -> Data:
        """Transforms the rows it was fitted on. Only here may a step drop or repeat rows."""
        return replace(data, x=self.apply(data.x))


class Adjustment:
    """An `Adjustment` is a step after a model, which changes its predictions."""

    def adjust(self, prediction: Prediction, positive: int) -> Prediction:
        raise NotImplementedError


@dataclass(frozen=True, kw_only=True, eq=False)
class Step(Declaration):
    """A `Step` declares a stage that runs before or after a model.

    It decorates `fit(data, rng, **params) -> Transform`, or with `after`, `make(**params) -> Adjustment`.

    reshapes     whether it changes which variables there are
    raw          whether it reads the columns that it names as they were written: any text, and not the levels
                 of training, and times on their own clocks.
    order        steps run from the lowest `order` up, and otherwise as they were written
    sees_target  whether it learns from the target; if absent, whether it needs one
    learns       with `after`, `learns(params)` says whether it needs the model's predictions on inner folds.
                 Such a step decorates `make(held_out, **params)`, and gets them as a `Scored`, or else None
    for_study    whether it says how to read the study's rows. The kind of task gets it, and it fits nothing
    wraps        whether it makes a new model of the rest of its chain. It then decorates
                 `wrap(candidate, **params) -> Candidate`
    suited       `suited(params, learner) -> params` fills in defaults that depend on the learner
    summary      the reports that the summary shows for it
    check        `check(data, params)` raises SlangError for what cannot work, before any fitting
    """

    after: bool = False
    targets: tuple[str, ...] = ("supervised", "none")
    reshapes: bool = False
    raw: bool = False
    order: int = 0
    sees_target: bool | None = None
    learns: Callable[[Mapping[str, Any]], bool] | None = None
    for_study: bool = False
    wraps: bool = False
    suited: Callable[[dict[str, Any], Any], dict[str, Any]] | None = None
    summary: tuple[str, ...] = ()
    check: Callable[[Data, Mapping[str, Any]], None] | None = None
    kind = "step"
    registry = "step"

    @property
    def uses_target(self) -> bool:
        if self.sees_target is not None:
            return self.sees_target
        return all(kind.among(SCORED) for kind in kinds_among(self.targets))

    def on(self, *columns: str, **params: Any) -> Use:
        """Return a use of a step that names columns, as in `STEPS["encode"].on("zip")`."""
        return self.use(**{REST: [(None, name) for name in columns]}, **params)


def learns_after(step: Use) -> bool:
    """Return whether a use of a step learns from inner folds."""
    return bool(step.declaration.learns and step.declaration.learns(step.params))


def columns_of(step: Use) -> list[str]:
    """Return the predictors that a use of a step names."""
    names_columns = isinstance(step.declaration.params.get(REST), PredictorName)
    return [name for _, name in step.params[REST]] if names_columns else []


STEPS: Registry[Step] = registry("step")
