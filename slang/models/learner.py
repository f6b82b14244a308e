"""One file per learner: its declaration, its fitting and its fitted model.

Import heavy libraries and kernels inside the functions that fit or predict: `slang help` loads every file.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, Self

from slang.core.declaration import Declaration
from slang.core.registry import Registry, registry
from slang.formula.frame import Data, Frame
from slang.tasks.prediction import Prediction, Target


class Model:
    """A fitted model. Subclasses are frozen dataclasses of plain data, which is how they are saved and
    cached: arrays, numbers, text, None, tuples, dicts with text keys, and other such dataclasses.

    A method named after a report (`coef`, `glance`, `nodes`, `importance`, ...) gives that report's table.
    It takes no argument, or one named `data` for the training rows, which the model then need not keep.
    A method `oob(data)` gives the out-of-bag Prediction of the training rows, NaN where there is none.
    """

    def predict(self, x: Frame) -> Prediction:
        raise NotImplementedError

    @classmethod
    def predict_together(cls, variants: Sequence[Self], x: Frame) -> list[Prediction]:
        """Predicts with the models of one shared fit. Override it where they can share this work too."""
        return [variant.predict(x) for variant in variants]

    def validate(self, columns: int) -> None:
        """Raises ValueError unless it is safe to predict a frame of so many columns.

        Called on models read from a file. Override it where arrays reach a kernel that checks no bounds.
        """


@dataclass(frozen=True, kw_only=True, eq=False)
class Learner(Declaration):
    """Decorates `fit(data, rng, **params) -> Model`. All its randomness comes from `rng`.

    model    the class of what it fits; its methods tell which reports apply
    targets  what it can learn
    missing  "fill": it sees training medians and modes; "complete": it trains on complete rows and
             predicts filled ones; "keep": it sees NaN
    design   whether it uses the model matrix (else the variables, without a formula's interactions)
    accepts  the formula specials it honours, of "offset" and "s"; others are refused
    shares   parameters whose variants come from one fit. Each arrives as a tuple with an entry per variant,
             and `fit` returns a list of models, each equal to that variant fitted alone
    settle   `resolve_params(data, params) -> params` fills in defaults that depend on the data and raises
             SlangError for what cannot work. It runs before any fitting, then on each training set
    summary  the reports that make its short view
    metrics  scores that its short view adds
    effort   rough cost beside `lm`'s 1; costly fits start first, so that no core idles at the end
    """

    model: type[Model]
    targets: tuple[Target, ...] = ("classes", "numbers")
    missing: Literal["fill", "complete", "keep"] = "fill"
    design: bool = True
    accepts: tuple[str, ...] = ()
    shares: tuple[str, ...] = ()
    resolve_params: Callable[[Data, Mapping[str, Any]], Mapping[str, Any]] | None = None
    summary: tuple[str, ...] = ()
    metrics: tuple[str, ...] = ()
    effort: float = 1
    kind = "model"
    registry = "learner"


def _installed() -> Mapping[str, Callable[[], Learner]]:
    from slang.models.foreign import entry_points

    return entry_points()


LEARNERS: Registry[Learner] = registry("learner")
LEARNERS.installed = _installed
