"""This module fits Gaussian mixtures by EM, in the 14 covariance structures of Celeux and Govaert (1995).

A structure's letters say whether the components' volume, shape and orientation are Equal, Vary, or are
those of the Identity matrix.
"""

from __future__ import annotations

import functools
from dataclasses import dataclass

import numpy as np

from slang.core.parallel import checkpoint
from slang.core.tags import stored
from slang.data.table import Array

STRUCTURES = (
    *("EII", "VII", "EEI", "VEI", "EVI", "VVI"),
    *("EEE", "VEE", "EVE", "VVE", "EEV", "VEV", "EVV", "VVV"),
)
TOLERANCE = 1e-5
MOST_ITERATIONS = 500
COLLAPSED = 1e-10
MOST_EXPANDED_COLUMNS, MOST_EXPANDED_CELLS = 40, 2**25
# A mean is far from the centre when its squared distance is this many times the component's variance.
FARTHEST = 1e6


@stored("gmm.components")
@dataclass(frozen=True, eq=False)
class Components:
    """`Components` holds each Gaussian's weight, mean, axes (as columns) and variance along each axis."""

    weights: Array
    means: Array
    axes: Array
    variances: Array

    @property
    def whitening(self) -> Array:
        return self.axes / np.sqrt(self.variances)[:, None]

    @property
    def log_peaks(self) -> Array:
        """Return the logarithm of each weighted density at its mean."""
        return np.log(self.weights) - np.log(2 * np.pi * self.variances).sum(axis=1) / 2

    def memberships(self, points: Array) -> tuple[Array, float]:
        """Return the points' probabilities, with a row for each component, and the log-likelihood."""
        logs = np.empty((len(self.weights), len(points)))
        for index, (mean, matrix) in enumerate(zip(self.means, self.whitening)):
            white = matrix.T @ (points.T - mean[:, None])
            logs[index] = np.einsum("ij,ij->j", white, white) / -2
        logs += self.log_peaks[:, None]
        return _normalised(logs)

    def take(self, order: Array) -> Components:
        return Components(self.weights[order], self.means[order], self.axes[order], self.variances[order])


@stored("gmm.fit")
@dataclass(frozen=True, eq=False)
class MixtureFit:
    """A `MixtureFit` is the result of EM for one structure. `bic` has mclust's sign, so higher is better."""

    structure: str
    components: Components
    loglik: float
    bic: float


def _normalised(logs: Array) -> tuple[Array, float]:
    """Turn log-densities into probabilities in place, and return those with the log-likelihood."""
    highest = logs.max(axis=0)
    logs -= highest
    odds = np.exp(logs.clip(-200, 0, out=logs), out=logs)
    total = odds.sum(axis=0)
    odds *= 1 / total
    return odds, float((highest + np.log(total)).sum())


class Sample:
    """A `Sample` holds the points, and makes the two passes over them that each round of EM needs."""

    def __init__(self, points: Array) -> None:
        self.points, self.variances = points, points.var(axis=0)

    @staticmethod
    def of(points: Array) -> Sample:
        rows, columns = points.shape
        is_small = columns <= MOST_EXPANDED_COLUMNS and rows * columns**2 <= MOST_EXPANDED_CELLS
        return ExpandedSample(points) if is_small else Sample(points)

    def memberships(self, components: Components, is_diagonal: bool) -> tuple[Array, float]:
        return components.memberships(self.points)

    def moments(self, members: Array, is_diagonal: bool) -> tuple[Array, Array, Array]:
        """Return each component's number of points, its mean and its cross-products about that."""
        counts = members.sum(axis=1)
        means = members @ self.points / counts[:, None]
        weighted = ((self.points.T - mean[:, None]) * root for mean, root in zip(means, np.sqrt(members)))
        return counts, means, np.array([each @ each.T for each in weighted])


class ExpandedSample(Sample):
    """An `ExpandedSample` keeps the products of each pair of columns, so a pass is one matrix product.

    That loses digits for a component that is narrow and far from the centre, which takes the plain passes.
    """

    def __init__(self, points: Array) -> None:
        super().__init__(points)
        self.centre, self.columns = points.mean(axis=0), points.shape[1]
        self.left, self.right = np.hstack([np.diag_indices(self.columns), np.triu_indices(self.columns, 1)])
        centred = (points - self.centre).T
        self.powers = np.vstack([np.ones(len(points)), centred, centred[self.left] * centred[self.right]])

    def _used(self, is_diagonal: bool) -> Array:
        return self.powers[: 1 + 2 * self.columns] if is_diagonal else self.powers

    def memberships(self, components: Components, is_diagonal: bool) -> tuple[Array, float]:
        whitening, means, powers = (
            components.whitening,
            components.means - self.centre,
            self._used(is_diagonal),
        )
        precisions = whitening @ whitening.transpose(0, 2, 1)
        if (precisions.diagonal(0, 1, 2) * means**2).max() > FARTHEST:
            return super().memberships(components, is_diagonal)
        slopes = np.vecdot(precisions, means[:, None])
        bends = precisions[:, self.left, self.right] * np.where(self.left == self.right, -0.5, -1)
        factors = np.column_stack([components.log_peaks - np.vecdot(slopes, means) / 2, slopes, bends])
        return _normalised(factors[:, : len(powers)] @ powers)

    def moments(self, members: Array, is_diagonal: bool) -> tuple[Array, Array, Array]:
        sums, first = members @ self._used(is_diagonal).T, 1 + self.columns
        counts, means, raw = sums[:, 0], sums[:, 1:first] / sums[:, :1], sums[:, first:]
        left, right = self.left[: raw.shape[1]], self.right[: raw.shape[1]]
        scatter = np.zeros((len(counts), self.columns, self.columns))
        scatter[:, left, right] = scatter[:, right, left] = raw - sums[:, 1 + left] * means[:, right]
        if (scatter.diagonal(0, 1, 2) * FARTHEST <= raw[:, : self.columns]).any():
            return super().moments(members, is_diagonal)
        return counts, means + self.centre, scatter


def structures_for(k: int, columns: int) -> tuple[str, ...]:
    """Return the covariance structures that are distinct for this number of components and columns."""
    if columns == 1:
        return ("EII", "VII")[:k]
    return STRUCTURES if k > 1 else ("EII", "EEI", "EEE")


def fit_mixture(sample: Sample, labels: Array, structure: str, rival: float = -np.inf) -> MixtureFit | None:
    """Run EM from a partition. Return None if a component collapses, which makes the likelihood unbounded.

    It stops early when all the remaining rounds, at the present pace, would not reach the BIC of a `rival`.
    """
    k, (rows, columns) = labels.max() + 1, sample.points.shape
    sizes = (1, columns - 1, columns * (columns - 1) // 2)
    free = sum({"I": 0, "E": 1, "V": k}[letter] * size for letter, size in zip(structure, sizes))
    penalty = (k * columns + k - 1 + free) * np.log(rows)
    members = (labels == np.arange(k)[:, None]).astype(float)
    is_diagonal = structure[2] == "I"
    components, previous = None, -np.inf
    for remaining in range(MOST_ITERATIONS, 0, -1):
        checkpoint()
        try:
            with np.errstate(divide="raise", invalid="raise", over="raise"):
                components = _maximised(*sample.moments(members, is_diagonal), structure, components)
        except (FloatingPointError, np.linalg.LinAlgError):
            return None
        if (components.variances < COLLAPSED * (sample.variances @ components.axes**2)).any():
            return None
        members, loglik = sample.memberships(components, is_diagonal)
        pace = abs(loglik - previous)
        if pace < TOLERANCE * rows or 2 * (loglik + remaining * pace) - penalty < rival:
            break
        previous = loglik
    assert components
    return MixtureFit(structure, components, loglik, float(2 * loglik - penalty))


def _maximised(
    counts: Array, means: Array, scatter: Array, structure: str, last: Components | None
) -> Components:
    """The M step. Where it has no closed form, it improves on the `last` estimate."""
    variances = np.ones_like(means) if last is None else last.variances
    axes = np.broadcast_to(_axes(scatter, structure, variances, last), scatter.shape)
    squares = (axes * (scatter @ axes)).sum(axis=1)
    return Components(counts / counts.sum(), means, axes, _variances(squares, counts, structure, variances))


def _axes(scatter: Array, structure: str, variances: Array, last: Components | None) -> Array:
    if structure[2] == "I":
        return np.eye(scatter.shape[1])
    if structure[2] == "V":
        return np.linalg.eigh(scatter)[1]
    if structure[1] == "E" or last is None:
        return np.linalg.eigh((scatter / _volumes(variances)[:, None]).sum(axis=0))[1]
    return _rotated(last.axes[0].copy(), scatter, 1 / variances)


def _rotated(axes: Array, scatter: Array, precisions: Array) -> Array:
    """Turns each pair of shared axes to its best angle (Flury and Gautschi, 1986), many pairs at once."""
    # A pair of axes is one complex vector, which turning multiplies by a number.
    for first, second in _pairings(len(axes)):
        pairs = axes.take(first, 1) + 1j * axes.take(second, 1)
        seen = ((scatter @ pairs.view(float)).view(complex) * pairs).sum(axis=1)
        angles = np.angle(((precisions[:, second] - precisions[:, first]) * seen).sum(axis=0))
        pairs *= np.exp(-0.5j * angles)
        axes[:, first], axes[:, second] = pairs.real, pairs.imag
    return axes


@functools.cache
def _pairings(count: int) -> list[tuple[Array, Array]]:
    """Return rounds of disjoint pairs of positions, in which every pair comes up once."""
    positions = np.arange(count)
    rounds = ((turn - positions) % count for turn in range(count))
    return [(positions[positions < partners], partners[positions < partners]) for partners in rounds]


def _volumes(variances: Array) -> Array:
    return np.exp(np.log(variances).mean(axis=1, keepdims=True))


def _variances(squares: Array, counts: Array, structure: str, last: Array) -> Array:
    """Return the variances along the axes, from each component's sums of squares along them."""
    if structure[1] == "I":
        shape = np.ones_like(squares)
    else:
        shape = squares if structure[1] == "V" else (squares / _volumes(last)).sum(axis=0, keepdims=True)
        shape = shape / _volumes(shape)
    sums = (squares / shape).mean(axis=1)
    volumes = sums / counts if structure[0] == "V" else np.full(len(counts), sums.sum() / counts.sum())
    return volumes[:, None] * shape
