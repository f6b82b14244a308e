"""One file per learner: its declaration, its fitting and its fitted model.

Import heavy libraries and kernels inside the functions that fit or predict: `slang help` loads every file.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Self

import numpy as np

from slang.data.table import Array
from slang.declare import Declaration, Shelf
from slang.formula.frame import Data, Frame
from slang.tags import stored

Target = Literal["classes", "numbers", "none", "series"]


@stored("prediction")
@dataclass(frozen=True, eq=False)
class Prediction:
    """`values` holds a number for each row, or a row of probabilities with a column for each class.

    `chosen` holds each row's class where that need not be the most probable one. `extra` holds further
    columns for `predict`, such as interval bounds.
    """

    values: Array
    chosen: Array | None = None
    extra: dict[str, Array] = field(default_factory=dict)

    @property
    def predicted(self) -> Array:
        if self.chosen is not None:
            return self.chosen
        return self.values.argmax(axis=1) if self.values.ndim == 2 else self.values

    def take(self, rows: Array | slice) -> Prediction:
        chosen = None if self.chosen is None else self.chosen[rows]
        return Prediction(self.values[rows], chosen, {name: each[rows] for name, each in self.extra.items()})

    @staticmethod
    def concat(parts: Sequence[Prediction]) -> Prediction:
        if len(parts) == 1:
            return parts[0]
        decided = any(part.chosen is not None for part in parts)
        shared = [name for name in parts[0].extra if all(name in part.extra for part in parts)]
        return Prediction(
            np.concatenate([part.values for part in parts]),
            np.concatenate([part.predicted for part in parts]) if decided else None,
            {name: np.concatenate([part.extra[name] for part in parts]) for name in shared},
        )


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
    settle   `settle(data, params) -> params` fills in defaults that depend on the data and raises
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
    settle: Callable[[Data, Mapping[str, Any]], Mapping[str, Any]] | None = None
    summary: tuple[str, ...] = ()
    metrics: tuple[str, ...] = ()
    effort: float = 1
    kind = "model"


def _installed() -> Mapping[str, Callable[[], Learner]]:
    from slang.learners._foreign import entry_points

    return entry_points()


LEARNERS = Shelf(__name__, Learner, _installed)
