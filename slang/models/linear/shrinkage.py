"""This module holds what the shrinkage learners share: standardising, inner folds and the fitted model."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from slang.core.errors import SlangError
from slang.core.parallel import parallel_map
from slang.core.tags import stored
from slang.data.blocks import column_blocks
from slang.data.groups import sorted_unique
from slang.data.table import Array, Column, Table
from slang.formula.frame import Data, Frame
from slang.models import abilities
from slang.models.learner import Model
from slang.models.linear.basis import ROUNDING, TOO_LARGE, centred
from slang.models.linear.families import predicted_values
from slang.models.linear.inference import term_columns
from slang.models.linear.model import column_names, linear_predictor
from slang.tasks.prediction import Prediction


@dataclass(frozen=True, eq=False)
class StandardisedDesign:
    """A `StandardisedDesign` holds the design columns, scaled to variance 1.

    They follow a row of ones if there is an intercept. Constant columns become 0.
    """

    z: Any
    centre: Array
    scale: Array
    intercept: bool

    @staticmethod
    def of(x: Frame, weights: Array) -> StandardisedDesign:
        intercept, shares = x.layout.intercept, weights / weights.sum()
        design, is_even = x.design.T, weights.min() == weights.max()
        z, (centre, scale) = np.empty((intercept + len(design), len(x))), np.empty((2, len(design)))
        z[:intercept] = 1

        def standardise(at: slice) -> None:
            columns = z[intercept:][at]
            with np.errstate(over="ignore", invalid="ignore"):
                centre[at] = design[at] @ shares
                np.subtract(design[at], centre[at, None], out=columns)
                spread = np.sqrt(
                    np.vecdot(columns, columns) / len(x) if is_even else np.vecdot(columns * shares, columns)
                )
            scale[at] = _scales(spread, centre[at])
            if not intercept:
                columns += centre[at, None]
            columns *= 1 / scale[at, None]

        parallel_map(standardise, column_blocks(*design.shape))
        return StandardisedDesign(z, centre, scale, intercept)

    @staticmethod
    def maybe_sparse(x: Frame, weights: Array) -> StandardisedDesign:
        """Return a sparse design if most of it is zero. Such columns are then scaled but not centred."""
        if not x.layout.intercept or isinstance(x.compact_design, np.ndarray):
            return StandardisedDesign.of(x, weights)
        z, centre = centred(x.compact_design, True, weights)
        shares = weights / weights.sum()
        with np.errstate(over="ignore", invalid="ignore"):
            spread = np.sqrt(((z * z) @ shares - np.square(z @ shares)).clip(0))[1:]
        scale = _scales(spread, centre[1:] + (z @ shares)[1:])
        return StandardisedDesign((z * (1 / np.append(1, scale))[:, None]).tocsr(), centre[1:], scale, True)

    @cached_property
    def single(self) -> Array:
        """Return the transpose of `z` in single precision."""
        return self.z.T.astype(np.float32, order="C")

    @cached_property
    def norms(self) -> Array:
        return np.sqrt(np.vecdot(self.z, self.z))

    def raw(self, coefficients: Array) -> Array:
        """Convert coefficients of `z`, along the last axis, to the units of the data."""
        raw = coefficients.copy()
        raw[..., self.intercept :] /= self.scale
        if self.intercept:
            raw[..., 0] -= raw[..., 1:] @ self.centre
        return raw


def _scales(spread: Array, mean: Array) -> Array:
    """Return what to divide each column by. For a constant that is infinity."""
    if not np.isfinite(spread).all():
        raise SlangError(*TOO_LARGE)
    return np.where(spread > 100 * ROUNDING * np.abs(mean), spread, np.inf)


@stored("glmnet.validation")
@dataclass(frozen=True, eq=False)
class Validation:
    """A `Validation` holds the cross-validated error and its standard error along a path, simplest first."""

    error: Array
    spread: Array

    @staticmethod
    def of(losses: Array, sizes: Array) -> Validation:
        """Summarise each fold's mean loss along the path, weighting the folds by `sizes`."""
        error = np.average(losses, axis=0, weights=sizes)
        variance = np.average((losses - error) ** 2, axis=0, weights=sizes)
        return Validation(error, np.sqrt(variance / max(len(sizes) - 1, 1)))

    def choice(self, rule: str) -> int:
        """Return the best position for "min", or else the first within a standard error of it."""
        best = int(self.error.argmin())
        return best if rule == "min" else int((self.error <= self.error[best] + self.spread[best]).argmax())


def inner_folds(data: Data, weights: Array, rng: np.random.Generator, parameter: str) -> list[Array]:
    """Return a mask of the held-out rows for each of up to ten folds."""
    folds = data.folds(10, rng)
    held = [folds == fold for fold in sorted_unique(folds[weights > 0])]
    if len(held) < (3 if data.units is None else 2):
        message = f"There are too few rows or groups to choose `{parameter}` by cross-validation."
        raise SlangError(message, f"Give `{parameter}` a number.")
    return held


@dataclass(frozen=True, eq=False)
class ShrinkageModel(Model):
    """A `ShrinkageModel` is a fitted linear model with shrunken coefficients.

    `coefficients` has a row for each equation; a multinomial model has one for every class.
    """

    family: str
    names: tuple[str, ...]
    intercept: bool
    coefficients: Array
    equations: tuple[str, ...]
    positive: int | None
    rows: int
    validation: Validation | None

    @classmethod
    def of_numbers(cls, data: Data, coefficients: Array, validation: Validation | None, **own: Any) -> Self:
        """Make a least-squares model of the data's columns. `own` has the fields that a subclass adds."""
        names, intercept = column_names(data.x.layout), data.x.layout.intercept
        return cls("gaussian", names, intercept, coefficients, (), None, len(data), validation, **own)

    def predict(self, x: Frame) -> Prediction:
        eta = linear_predictor(self.coefficients, self.intercept, x.compact_design, x.offset)
        return Prediction(
            predicted_values(self.family, eta[1:] - eta[0] if self.equations else eta, self.positive)
        )

    @abilities.coef
    def coef(self) -> Table:
        return Table.of(term_columns(self.names, self.equations) | {"estimate": self.coefficients.ravel()})

    @property
    def size(self) -> int:
        """Return how many columns the model uses."""
        return int(self.coefficients[:, self.intercept :].any(axis=0).sum())

    def _path(
        self, name: str, places: Array, chosen: float, scaled: StandardisedDesign, path: Array
    ) -> Table:
        """Tabulate a path of standardised coefficients, leaving out slopes that are always zero."""
        used = np.abs(path).max(axis=0) > 0
        used[:, : self.intercept] = False
        if not used.any():
            used[:] = True
        which = np.tile(np.flatnonzero(used), len(places))
        each = used.sum()
        labels = term_columns(self.names, self.equations)
        columns = {
            name: places.repeat(each),
            **{key: Column.of(values).take(which) for key, values in labels.items()},
            "estimate": scaled.raw(path)[:, used].ravel(),
            "standardised": path[:, used].ravel(),
            "chosen": (places == chosen).repeat(each),
        }
        if self.validation:
            columns["cv_error"] = self.validation.error.repeat(each)
            columns["cv_se"] = self.validation.spread.repeat(each)
        return Table.of(columns)
