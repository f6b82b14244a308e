"""This module computes the singular value decomposition behind `svd` and `pca`, as a model and as a step."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from slang.core.errors import SlangError, counted
from slang.core.parallel import parallel_map
from slang.core.params import Flag, Whole
from slang.core.tags import stored
from slang.data.blocks import row_pieces
from slang.data.table import Array, Table
from slang.formula.frame import Data, Frame
from slang.models import abilities
from slang.models.learner import Model
from slang.models.unsupervised.points import Space, checked_points, means, squares_about
from slang.tasks.prediction import Prediction

COMPONENTS = Whole("How many components to keep; all if absent.", None, low=1, aliases=("rank.",))
SCALE = Flag("Whether each column first gets standard deviation 1.", False, aliases=("scale.",))
_SHARES = 4
# Cross-products are trusted if the least variance along an axis is at least this share of the greatest.
_TRUSTED = 1e-7


@stored("pca")
@dataclass(frozen=True, eq=False)
class PrincipalAxes(Model):
    """`PrincipalAxes` is a fitted `pca` or `svd` model.

    `rotation` has a row for each column of the space and a column for each component.
    """

    space: Space
    center: Array
    spread: Array
    rotation: Array
    sizes: Array
    shares: Array
    rows: int

    @property
    def names(self) -> list[str]:
        return [f"PC{index + 1}" for index in range(len(self.sizes))]

    def project(self, x: Frame) -> Array:
        points, turn = self.space.points(x), self.rotation.T / self.spread
        projected = np.empty((len(turn), len(points)))
        parallel_map(
            lambda rows: np.matmul(turn, (points[rows] - self.center).T, out=projected[:, rows]),
            row_pieces(points),
        )
        return projected.T

    def predict(self, x: Frame) -> Prediction:
        projected = self.project(x).T
        return Prediction(projected[0], extra=dict(zip(self.names, projected)))

    @abilities.glance
    def glance(self) -> Table:
        return Table.of({"n": [self.rows], "k": [len(self.sizes)], "share": [self.shares.sum()]})

    @abilities.components
    def components(self) -> Table:
        order = np.arange(1, len(self.sizes) + 1)
        shares = {"share": self.shares, "cumulative": self.shares.cumsum()}
        return Table.of({"component": order, "value": self.sizes} | shares)

    @abilities.loadings
    def loadings(self) -> Table:
        return Table.of({"variable": self.space.names} | dict(zip(self.names, self.rotation.T)))

    @abilities.coordinates
    def coordinates(self, data: Data) -> Table:
        return Table.of({"row": np.arange(1, len(data) + 1)} | self.predict(data.x).extra)


def check_components(k: int | None, rows: int, columns: int) -> None:
    if k is not None and k > min(rows, columns):
        have = counted(columns, "usable column") if columns <= rows else counted(rows, "row")
        raise SlangError(
            f"`k` is {k:,}, but the data has only {have}.", f"Use a `k` of at most {min(rows, columns):,}."
        )


def resolve_axes(data: Data, params: Mapping[str, Any]) -> Mapping[str, Any]:
    check_components(params["k"], *checked_points(data.x).shape)
    return params


def fit_axes(
    space: Space, points: Array, ks: Sequence[int | None], centered: bool, scaled: bool = False
) -> list[PrincipalAxes]:
    """Find the leading axes for each of `ks`. Sizes are deviations if centred, else singular values."""
    rows, columns = points.shape
    for k in ks:
        check_components(k, rows, columns)
    center, spread = np.zeros(columns), np.ones(columns)
    if centered:
        center = means(points)
        if scaled:
            squares = squares_about(points, center)
            spread[squares > 0] = np.sqrt(squares[squares > 0] / (rows - 1))
    singular, rotation = _decompose(points, center, spread)
    largest = np.abs(rotation).round(9).argmax(axis=0)
    rotation = rotation * np.sign(rotation[largest, np.arange(len(singular))])
    sizes = singular / np.sqrt(max(rows - 1, 1)) if centered else singular
    shares = singular**2 / (singular @ singular or 1)
    return [
        PrincipalAxes(space, center, spread, rotation[:, :k].copy(), sizes[:k], shares[:k], rows) for k in ks
    ]


def _decompose(points: Array, center: Array, spread: Array) -> tuple[Array, Array]:
    """Return the singular values and right singular vectors of the centred and scaled points.

    The cross-products give them many times faster, but square the condition number.
    """
    rows, columns = points.shape
    if rows > columns:
        squares, vectors = np.linalg.eigh(_products(points, center) / spread / spread[:, None])
        if squares[0] > _TRUSTED * squares[-1]:
            return np.sqrt(squares[::-1]), vectors[:, ::-1]
    points = (points - center) / spread
    if rows > columns:
        points = np.asarray(np.linalg.qr(points, mode="r"))
    elif columns > 2 * rows > 2 and (found := _through_rows(points)):
        return found
    vectors, singular, _ = np.linalg.svd(points.T, full_matrices=False)
    return singular, vectors


def _through_rows(points: Array) -> tuple[Array, Array] | None:
    """Decompose a wide table by the cross-products of its rows, if those can be trusted.

    Centring leaves the last axis no variance, and then any direction that is square to the others will do.
    """
    squares, left = np.linalg.eigh(points @ points.T)
    is_flat = np.abs(points.T @ left[:, 0]).max() < 1e-9 * np.abs(points).max()
    if not squares[int(is_flat)] > _TRUSTED * squares[-1]:
        return None
    singular = np.sqrt(squares[int(is_flat) :][::-1])
    vectors = points.T @ (left[:, int(is_flat) :][:, ::-1] / singular)
    if not is_flat:
        return singular, vectors
    column = np.vecdot(vectors, vectors).argmin()
    last = (np.arange(len(vectors)) == column) - vectors @ vectors[column]
    return np.append(singular, 0), np.column_stack([vectors, last / np.linalg.norm(last)])


def _products(points: Array, center: Array) -> Array:
    def of(pieces: Sequence[slice]) -> Array:
        total = np.zeros((len(center),) * 2)
        for rows in pieces:
            piece = points[rows] - center
            total += piece.T @ piece
        return total

    pieces = row_pieces(points)
    return np.sum(
        parallel_map(of, [pieces[first::_SHARES] for first in range(min(_SHARES, len(pieces)))]), axis=0
    )
