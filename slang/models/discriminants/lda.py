"""This module defines `lda` and `qda`, which model each class as a multivariate normal distribution."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import compress
from typing import Any

import numpy as np

from slang.core import limits
from slang.core.notes import note
from slang.core.parallel import checkpoint, parallel_map
from slang.core.tags import stored
from slang.data.blocks import column_blocks
from slang.data.table import Array, Column, Table
from slang.formula.frame import Data, Frame
from slang.models import abilities
from slang.models.inputs import clip_extremes, softmax
from slang.models.learner import Learner, Model
from slang.models.wide_factor import WideFactor
from slang.tasks.prediction import Prediction

# As in MASS, a direction with a smaller standard deviation than this, on a unit scale, counts as empty.
_TOLERANCE = 1e-4
_SMALLEST_RANGE = 1e-290


@dataclass(frozen=True, eq=False)
class ClassMeans(Model):
    """`ClassMeans` is the part that linear and quadratic discriminant models share.

    `centres` has a row for each class and a column for each of `terms`.
    """

    names: tuple[str, ...]
    terms: tuple[str, ...]
    sizes: Array
    centres: Array

    @abilities.means
    def means(self) -> Table:
        return Table.of(
            {
                "class": Column.coded(np.repeat(np.arange(len(self.names)), len(self.terms)), self.names),
                "term": Column.coded(np.tile(np.arange(len(self.terms)), len(self.names)), self.terms),
                "mean": self.centres.ravel(),
            }
        )


@stored("lda")
@dataclass(frozen=True, eq=False)
class LinearDiscriminant(ClassMeans):
    """A `LinearDiscriminant` is a fitted `lda` model.

    `directions` has MASS's linear discriminants as columns, and `shares` each one's share of the separation.
    """

    directions: Array
    shares: Array

    def predict(self, x: Frame) -> Prediction:
        middle = self.sizes @ self.centres / self.sizes.sum()
        centres = (self.centres - middle) @ self.directions
        scores = centres @ _projected(x, middle, self.directions).T
        scores += (np.log(self.sizes) - 0.5 * np.square(centres).sum(axis=1))[:, None]
        return Prediction(softmax(scores.T))

    @abilities.discriminants
    def discriminants(self) -> Table:
        columns = {f"LD{number}": each for number, each in enumerate(self.directions.T, 1)}
        return Table.of({"term": Column.coded(np.arange(len(self.terms)), self.terms), **columns})

    @abilities.glance
    def glance(self) -> Table:
        shares = {f"share_LD{number}": share for number, share in enumerate(self.shares[:3], 1)}
        return Table.from_rows([{"n": int(self.sizes.sum()), "discriminants": len(self.shares), **shares}])


@stored("lda.quadratic")
@dataclass(frozen=True, eq=False)
class QuadraticDiscriminant(ClassMeans):
    """A `QuadraticDiscriminant` is a fitted `qda` model.

    Each class has a matrix in `spheres` that makes its columns uncorrelated, with variance 1.
    """

    spheres: Array
    log_volumes: Array

    def predict(self, x: Frame) -> Prediction:
        scores, rows = np.empty((len(self.names), len(x))), clip_extremes(x.design, self.spheres)
        for position, (centre, sphere) in enumerate(zip(self.centres, self.spheres, strict=True)):
            checkpoint()
            sphered = (rows - centre) @ sphere
            scores[position] = -0.5 * np.einsum("ij,ij->i", sphered, sphered)
        return Prediction(softmax(scores.T + np.log(self.sizes) - self.log_volumes))

    @abilities.glance
    def glance(self) -> Table:
        return Table.from_rows([{"n": int(self.sizes.sum()), "dimensions": self.spheres.shape[2]}])


def _projected(x: Frame, middle: Array, directions: Array) -> Array:
    def product(rows: Array, columns: Array | slice) -> Array:
        return (clip_extremes(rows, directions[None, columns]) - middle[columns]) @ directions[columns]

    if not (wide := WideFactor.of(x)):
        return product(x.design, slice(None))
    own = directions[wide.own]
    return product(wide.rest, ~wide.own) + wide.pick(own) - middle[wide.own] @ own


def _pool_by_level(data: Data, wide: WideFactor) -> tuple[ClassMeans, Array] | None:
    """Return the class means, and a matrix that whitens the residuals where the discriminants can lie.

    That is the span of the class means times the inverse covariance. The result is None if it has no inverse.
    """
    sizes, members = np.bincount(data.y), data.y[:, None] == np.arange(len(data.classes))
    ranges = np.ptp(wide.rest, axis=0)
    varies = ranges > _SMALLEST_RANGE
    scaled = (wide.rest - wide.rest.mean(axis=0))[:, varies] / ranges[varies]
    tallies = np.column_stack([wide.sums(each) for each in members.T])
    counts = tallies.sum(axis=1)
    own_apart = tallies / sizes - counts[:, None] / len(data)
    # The classes' own columns take the class means out of the others.
    rest_apart = np.vstack([scaled.T @ members / sizes, np.zeros((len(sizes),) * 2)])
    if not (solved := _solve_by_level(wide, np.column_stack([scaled, members]), rest_apart, own_apart)):
        return None
    others, own = solved
    variances, axes = np.linalg.eigh(rest_apart.T @ others + own_apart.T @ own)
    if wide.codes.all():  # With no row at the first level, a shift of the others is free. Take the least.
        own[counts > 0] -= np.average(own, axis=0, weights=counts - tallies**2 @ (1 / sizes))
    rest = np.zeros((len(varies), len(sizes)))
    rest[varies] = others[: -len(sizes)] / ranges[varies, None]
    kept, freedom = variances > 1e-12 * variances[-1], max(len(data) - len(sizes), 1)
    sphere = wide.joined(rest, own) @ (axes[:, kept] / np.sqrt(variances[kept] / freedom))
    centres = wide.joined(wide.rest.T @ members, tallies).T / sizes[:, None]
    return ClassMeans(data.classes, data.x.layout.design_names, sizes, centres), sphere


def _solve_by_level(
    wide: WideFactor, others: Array, of_others: Array, of_levels: Array
) -> tuple[Array, Array] | None:
    """Solve the normal equations of some columns and the levels, whose own cross-products are diagonal."""
    counts = wide.sums()[:, None]
    inverse = np.where(counts > 0, 1 / np.maximum(counts, 1), 0)
    if wide.codes.all():
        inverse[counts.argmax()] = 0
    means = np.column_stack([wide.sums(column) for column in others.T]) * inverse
    left, lengths = others - wide.pick(means), np.linalg.norm(others, axis=0)
    products = left.T @ left
    if np.linalg.eigvalsh(products / lengths / lengths[:, None])[0] <= _TOLERANCE**2:
        return None
    solved = np.linalg.solve(products, of_others - means.T @ of_levels)
    return solved, of_levels * inverse - means @ solved


def _pool(data: Data, learner: str) -> tuple[ClassMeans, Array, Array]:
    """Return the class means, each row minus its class's mean, and a matrix that whitens those residuals."""
    design, terms, sizes = data.x.design, data.x.layout.design_names, np.bincount(data.y)
    centres, (ranges, lengths) = np.empty((len(sizes), len(terms))), np.empty((2, len(terms)))
    within = np.empty(design.shape, order="F")

    def pool(block: slice) -> None:
        for column in range(len(terms))[block]:
            centres[:, column] = np.bincount(data.y, design[:, column]) / sizes
            np.subtract(design[:, column], centres[:, column].take(data.y), out=within[:, column])
        ranges[block] = own = np.ptp(design[:, block], axis=0)
        # In units of its range, no column is too large or too small to square.
        scaled = within.T[block] / np.where(own > _SMALLEST_RANGE, own, np.inf)[:, None]
        lengths[block] = np.sqrt(np.vecdot(scaled, scaled))

    parallel_map(pool, column_blocks(len(terms), len(data)))
    freedom, varies = max(len(data) - len(sizes), 1), ranges > _SMALLEST_RANGE
    units, spread = np.where(varies, ranges, np.inf), ranges * lengths / np.sqrt(freedom)
    floor = ranges * _TOLERANCE * (centres / units).std(axis=0)
    ordinary, decisive = varies & (spread > floor), varies & (spread <= floor)
    if decisive.any():
        note(f"`{learner}` found terms that vary between classes but not within", compress(terms, decisive))
    standardised = within[:, ordinary]
    standardised /= spread[ordinary] * np.sqrt(freedom)
    axes, variances = _principal_axes(standardised)
    if len(variances) < ordinary.sum():
        note(f"The predictors are collinear, so `{learner}` works in the space that they span.")
    sphere = np.zeros((len(terms), len(variances) + decisive.sum()))
    sphere[ordinary, : len(variances)] = axes / np.sqrt(variances) / spread[ordinary, None]
    sphere[decisive, len(variances) :] = np.diag(1 / floor[decisive])
    return ClassMeans(data.classes, terms, sizes, centres), within, sphere


def _principal_axes(rows: Array) -> tuple[Array, Array]:
    """Return the eigenvectors and non-zero eigenvalues of `rows.T @ rows`, using the smaller product."""
    wide = rows.shape[1] > len(rows)
    variances, axes = np.linalg.eigh(rows @ rows.T if wide else rows.T @ rows)
    axes, variances = axes[:, variances > _TOLERANCE**2], variances[variances > _TOLERANCE**2]
    return rows.T @ axes / np.sqrt(variances) if wide else axes, variances


@Learner(
    model=LinearDiscriminant,
    targets=("classes",),
    summary=("means", "glance"),
    example='data("iris")\nfit <- Species ~ . | lda\ndiscriminants(fit)',
)
def lda(data: Data, rng: np.random.Generator) -> LinearDiscriminant:
    """Linear discriminant analysis models the classes as normal distributions that share one covariance."""
    wide = WideFactor.of(data.x)
    classes, sphere = (wide and _pool_by_level(data, wide)) or _pool(data, "lda")[::2]
    priors = classes.sizes / len(data)
    apart = np.sqrt(priors)[:, None] * (classes.centres - priors @ classes.centres) @ sphere
    _, separations, turns = np.linalg.svd(apart, full_matrices=False)
    count = min(np.count_nonzero(separations > 1e-10 * separations.max(initial=0)), len(priors) - 1)
    directions, traces = sphere @ turns[:count].T, np.square(separations[:count])
    # A direction's sign is arbitrary; this one has the first class on the low side.
    directions *= np.where(apart[0] @ turns[:count].T > 0, -1, 1)
    return LinearDiscriminant(**vars(classes), directions=directions, shares=traces / traces.sum())


def _resolve_qda(data: Data, params: Mapping[str, Any]) -> Mapping[str, Any]:
    width = data.x.layout.width
    hint = "Use `lda`, or fewer columns with a `pca` or `top` step."
    limits.check_matrix("The covariances of `qda`", len(data.classes) * width, min(width, len(data)), hint)
    return params


@Learner(
    model=QuadraticDiscriminant,
    targets=("classes",),
    resolve_params=_resolve_qda,
    summary=("means",),
    effort=2,
    example='data("iris")\nSpecies ~ . | lda; qda',
)
def qda(data: Data, rng: np.random.Generator) -> QuadraticDiscriminant:
    """Quadratic discriminant analysis models each class as a normal distribution with its own covariance."""
    classes, within, pooled = _pool(data, "qda")
    spheres, log_volumes, dimensions = [], [], pooled.shape[1]

    def decomposed(position: int) -> tuple[Array, Array]:
        sphered = pooled.T @ within.T.take(np.flatnonzero(data.y == position), axis=1)
        return np.linalg.eigh(sphered @ sphered.T)

    found = parallel_map(decomposed, range(len(data.classes)))
    for name, freedom, (squares, axes) in zip(data.classes, classes.sizes - 1, found):
        if squares.min(initial=np.inf) <= _TOLERANCE**2 * max(freedom, 1):
            # As if the class had one more row for each dimension, spread like all the classes together.
            squares, freedom = squares + dimensions, freedom + dimensions
            note("`qda` leans on the pooled covariance for classes with too few or collinear rows", [name])
        deviations = np.sqrt(squares / freedom)
        spheres.append(pooled @ axes / deviations)
        log_volumes.append(np.log(deviations).sum())
    return QuadraticDiscriminant(
        **vars(classes), spheres=np.array(spheres), log_volumes=np.array(log_volumes)
    )
