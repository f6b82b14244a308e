"""This module defines the `loess` learner, which fits local polynomial regression.

It fits at the corners of a k-d tree's cells and interpolates between them (Cleveland and Grosse, 1991).
"""

from __future__ import annotations

import itertools
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from slang.core.errors import SlangError, listing
from slang.core.notes import announce, note
from slang.core.parallel import parallel_map
from slang.core.params import Number, Whole
from slang.core.tags import stored
from slang.data.table import Array, Table
from slang.formula.frame import Data, Frame
from slang.models import abilities
from slang.models.learner import Learner, Model
from slang.models.linear.basis import TOO_LARGE
from slang.models.linear.families import GlmResponse
from slang.models.linear.inference import ratio
from slang.models.linear.lm import WEIGHTS
from slang.tasks.prediction import Prediction

MOST_PREDICTORS = 4
# A cell holds at most this share of a neighbourhood's rows.
CELL = 0.2
# The numbers of distances to compute above which a fit is slow, and above which it is refused.
SLOW, HOPELESS = 5e8, 1e11


@stored("loess")
@dataclass(frozen=True, eq=False)
class LoessSurface(Model):
    """A `LoessSurface` is a fitted `loess` model. Its cells are numbered from the root, parents first.

    A cell spans `boxes[cell, 0]` to `boxes[cell, 1]`. Its upper half follows its lower one, `halves[cell]`,
    along axis `axes[cell]`; a leaf is its own half. `fits` has the value and slopes at each of its `corners`.
    """

    centre: Array
    scale: Array
    boxes: Array
    axes: Array
    halves: Array
    corners: Array
    fits: Array
    span: float
    degree: int

    def validate(self, columns: int) -> None:
        if (self.halves < np.arange(len(self.halves))).any():
            raise ValueError("a cell is its own ancestor")

    def predict(self, x: Frame) -> Prediction:
        points = ((x.design - self.centre) / self.scale).clip(*self.boxes[0])
        cells = self._leaves(points)
        values = self._blend(points, cells)
        return Prediction(self._seamless(points, cells) - values if points.shape[1] == 2 else values)

    def _leaves(self, points: Array) -> Array:
        cells = np.zeros(len(points), np.intp)
        while (inner := np.flatnonzero(self.halves[cells] != cells)).size:
            lower, axes = self.halves[cells[inner]], self.axes[cells[inner]]
            cells[inner] = lower + (points[inner, axes] > self.boxes[lower, 1, axes])
        return cells

    def _blend(self, points: Array, cells: Array) -> Array:
        fits = self.fits[self.corners[cells]].T
        for axis in reversed(range(points.shape[1])):
            fits = hermite(points[:, axis], self.boxes[cells, :, axis].T, [fits[:, 0::2], fits[:, 1::2]])
        return fits[0, 0]

    def _seamless(self, points: Array, cells: Array) -> Array:
        """For two predictors, blend between opposite edges, each cut as finely as the cell beyond it.

        The sum for both pairs of edges, minus the blend of the corners, has no jump from cell to cell.
        """
        total = np.zeros(len(points))
        for across, along in ((0, 1), (1, 0)):
            edges = []
            for side in (0, 1):
                outside = points.copy()
                outside[:, across] = np.nextafter(
                    self.boxes[cells, side, across], np.inf if side else -np.inf
                )
                beyond = self._leaves(outside)
                places, fits = [], []
                for end in (0, 1):
                    own, other = self.boxes[cells, end, along], self.boxes[beyond, end, along]
                    is_nearer = other < own if end else other > own
                    own_corner = self.corners[cells, (side << along) + (end << across)]
                    other_corner = self.corners[beyond, ((1 - side) << along) + (end << across)]
                    places.append(np.where(is_nearer, other, own))
                    fits.append(
                        self.fits[np.where(is_nearer, other_corner, own_corner)].T[[0, 1 + across, 1 + along]]
                    )
                edges.append(hermite(points[:, along], places, fits))
            total += hermite(points[:, across], self.boxes[cells, :, across].T, edges)[0]
        return total

    @abilities.glance
    def glance(self, data: Data) -> Table:
        weights = GlmResponse.of(data, "gaussian").weights
        left = weights @ (data.y - self.predict(data.x).values) ** 2
        total = weights @ (data.y - np.average(data.y, weights=weights)) ** 2
        row = {"n": len(data), "r2": 1 - float(ratio(left, total)), "deviance": left}
        return Table.from_rows([row | {"span": self.span, "degree": self.degree}])


def hermite(x: Array, ends: Array | list[Array], fits: list[Array]) -> Array:
    """Interpolate by a cubic between two fits, each a value and then slopes. The last slope is consumed."""
    (low, high), (below, above) = ends, fits
    share = (x - low) / (high - low)
    blend = below[:-1] + share**2 * (3 - 2 * share) * (above[:-1] - below[:-1])
    blend[0] += (high - low) * share * (1 - share) * ((1 - share) * below[-1] - share * above[-1])
    return blend


def split_cells(points: Array, most: int) -> tuple[Array, Array, Array]:
    """Halves cells at the median of their widest axis, until none holds more than `most` points."""
    low, high = points.min(axis=1), points.max(axis=1)
    margin = 0.005 * np.where(high > low, high - low, 1)
    boxes, members = [np.array([low - margin, high + margin])], {0: points}
    axes, halves = [], []
    for cell, box in enumerate(boxes):
        own = members.pop(cell)
        axis = int(np.ptp(own, axis=1).argmax()) if own.size else 0
        cut = _median_cut(own[axis]) if own.shape[1] > most else None
        axes.append(axis)
        if cut is None or not box[0, axis] < cut < box[1, axis]:
            halves.append(cell)
            continue
        halves.append(len(boxes))
        for side, inside in ((1, own[axis] <= cut), (0, own[axis] > cut)):
            members[len(boxes)] = own[:, inside]
            boxes.append(box.copy())
            boxes[-1][side, axis] = cut
    return np.array(boxes), np.array(axes), np.array(halves)


def _median_cut(values: Array) -> float:
    """Return the value just below the most central gap between distinct values, or the only value."""
    ordered = np.sort(values)
    gaps = np.flatnonzero(np.diff(ordered) > 0)
    if not len(gaps):
        return float(ordered[0])
    gap = gaps[np.abs(gaps - (len(values) - 1) // 2 - 0.25).argmin()]
    return float(ordered[gap])


def local_fit(points: Array, y: Array, weights: Array, at: Array, span: float, degree: int) -> Array:
    """Return the value and slopes at `at` of a polynomial fitted to its neighbours with tricube weights."""
    offsets = points - at[:, None]
    squares = np.einsum("ji,ji->i", offsets, offsets)
    last = neighbours(len(y), span) - 1
    reach = np.partition(squares, last)[last] * max(span, 1)
    near = np.flatnonzero((squares < reach) & (weights > 0))
    if not len(near):  # Ties leave no row strictly inside the neighbourhood.
        reach = 1.01 * squares[weights > 0].min() or 1e-200
        near = np.flatnonzero((squares < reach) & (weights > 0))
    offsets, closeness = offsets.take(near, axis=1) / np.sqrt(reach), squares[near] / reach
    closeness = 1 - closeness * np.sqrt(closeness)
    pairs = list(itertools.combinations_with_replacement(offsets, 2)) if degree == 2 else []
    z = np.array([np.ones(len(near)), *offsets[: len(at) * degree], *(one * other for one, other in pairs)])
    weighted = z * (weights[near] * closeness * closeness * closeness)
    products = weighted @ z.T
    lengths = np.sqrt(products.diagonal())
    lengths[lengths < 1e-12 * lengths[0]] = np.inf  # The neighbours do not vary in that direction.
    scaled = products / lengths / lengths[:, None]
    found, _, rank, _ = np.linalg.lstsq(scaled, weighted @ y[near] / lengths, rcond=1e-13)
    if rank < len(z):
        note("Some neighbourhoods of `loess` have too few distinct rows. Raise `span` or lower `degree`.")
    found = np.append(found / lengths, np.zeros(len(at)))
    return np.append(found[0], found[1 : len(at) + 1] / np.sqrt(reach))


def neighbours(rows: int, span: float) -> int:
    return int(min(rows, rows * span + 1e-5))


def resolve_params(data: Data, params: Mapping[str, Any]) -> Mapping[str, Any]:
    layout, rows = data.x.layout, len(data)
    used = [layout.variables[index] for term in layout.terms for part in term.parts for index in part]
    if factors := [variable.name for variable in used if variable.levels]:
        hint = "Leave factors out, or use `gam`."
        raise SlangError(f"`loess` takes only numbers as predictors, not {listing(factors)}.", hint)
    if any(len(term.parts) > 1 for term in layout.terms):
        raise SlangError("`loess` finds interactions by itself.", "Join the predictors with `+`.")
    if not 1 <= layout.width <= MOST_PREDICTORS:
        message = f"`loess` takes 1 to {MOST_PREDICTORS} predictors, not {layout.width:,}."
        raise SlangError(message, "Name a few, put `pca(3) |>` before it, or use `gam`.")
    if neighbours(rows, params["span"]) < 2:
        raise SlangError(f"`span` is too small for {rows:,} rows.", "A neighbourhood needs at least two.")
    work = rows * min(rows, 1.5 / (CELL * params["span"])) * 2**layout.width
    if work > HOPELESS:
        message = f"With so small a `span`, `loess` would take hours on {rows:,} rows."
        raise SlangError(message, "Raise `span`, or use `gam` or `knn`.")
    if work > SLOW:
        message = "`loess` is slow on so many rows with this `span`. A larger one, or `gam`, is quicker."
        note(message)
        announce(message)
    return params


@Learner(
    model=LoessSurface,
    params={
        "span": Number("The share of the rows in each neighbourhood.", 0.75, above=0, simpler="higher"),
        "degree": Whole("The degree of the local polynomials.", 2, low=0, high=2),
        "weights": WEIGHTS,
    },
    targets=("numbers",),
    missing="complete",
    resolve_params=resolve_params,
    summary=("glance",),
    effort=10,
    ranges={"span": (0.75, 0.2, 0.35, 0.5, 1.0), "degree": (2, 1)},
    example='data("mtcars")\nmpg ~ hp | loess(span=c(0.75, 1)); lm',
)
def loess(
    data: Data, rng: np.random.Generator, span: float, degree: int, weights: str | None
) -> LoessSurface:
    """Fits a local polynomial regression on one to four numeric predictors, as R's `loess` does."""
    design, row_weights = data.x.design, GlmResponse.of(data, "gaussian").weights
    trim = -(-len(data) // 10) if len(data) > 3 else 0
    middle = np.sort(design, axis=0)[trim : len(data) - trim]
    centre, spread = middle.mean(axis=0), middle.std(axis=0, ddof=1)
    scale = np.where(np.ptp(middle, axis=0) > 0, spread, np.ptp(design, axis=0))
    scale[scale == 0] = np.inf
    points = np.ascontiguousarray(((design - centre) / scale).T)
    if not np.abs(points).max() < 1e150:
        raise SlangError(*TOO_LARGE)
    boxes, axes, halves = split_cells(points, int(len(data) * span * CELL))
    sides = np.array(list(itertools.product((0, 1), repeat=len(points))))
    vertices, corners = np.unique(
        boxes[:, sides, np.arange(len(points))].reshape(-1, len(points)), axis=0, return_inverse=True
    )
    mean = data.y.mean()
    y = data.y - mean
    fits = np.array(
        parallel_map(lambda at: local_fit(points, y, row_weights, at, span, degree), list(vertices))
    )
    fits[:, 0] += mean
    return LoessSurface(
        centre, scale, boxes, axes, halves, corners.reshape(len(boxes), -1), fits, span, degree
    )
