"""This module fits Gaussian mixtures by EM, in the 14 covariance structures of Celeux and Govaert (1995).

A structure's letters say whether the components' volume, shape and orientation are Equal, Vary, or are
those of the Identity matrix.
"""

from __future__ import annotations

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

    def memberships(self, points: Array) -> tuple[Array, float]:
        """Return the points' probabilities, with a row for each component, and the log-likelihood."""
        logs = np.empty((len(self.weights), len(points)))
        for index, (mean, matrix) in enumerate(zip(self.means, self.whitening)):
            white = matrix.T @ (points.T - mean[:, None])
            logs[index] = np.einsum("ij,ij->j", white, white) / -2
        logs += (np.log(self.weights) - np.log(2 * np.pi * self.variances).sum(axis=1) / 2)[:, None]
        highest = logs.max(axis=0)
        odds = np.exp(np.maximum(logs - highest, -200))
        total = odds.sum(axis=0)
        return odds / total, float((highest + np.log(total)).sum())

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


def structures_for(k: int, columns: int) -> tuple[str, ...]:
    """Return the covariance structures that are distinct for this number of components and columns."""
    if columns == 1:
        return ("EII", "VII")[:k]
    return STRUCTURES if k > 1 else ("EII", "EEI", "EEE")


def fit_mixture(points: Array, labels: Array, structure: str) -> MixtureFit | None:
    """Run EM from a partition. Return None if a component collapses, which makes the likelihood unbounded."""
    k, (rows, columns) = labels.max() + 1, points.shape
    members = (labels == np.arange(k)[:, None]).astype(float)
    overall = points.var(axis=0)
    components, previous = None, -np.inf
    for _ in range(MOST_ITERATIONS):
        checkpoint()
        try:
            with np.errstate(divide="raise", invalid="raise", over="raise"):
                components = _maximised(points, members, structure, components)
        except (FloatingPointError, np.linalg.LinAlgError):
            return None
        if (components.variances < COLLAPSED * (overall @ components.axes**2)).any():
            return None
        members, loglik = components.memberships(points)
        if abs(loglik - previous) < TOLERANCE * rows:
            break
        previous = loglik
    assert components
    sizes = (1, columns - 1, columns * (columns - 1) // 2)
    free = sum({"I": 0, "E": 1, "V": k}[letter] * size for letter, size in zip(structure, sizes))
    return MixtureFit(
        structure, components, loglik, float(2 * loglik - (k * columns + k - 1 + free) * np.log(rows))
    )


def _maximised(points: Array, members: Array, structure: str, last: Components | None) -> Components:
    """The M step. Where it has no closed form, it improves on the `last` estimate."""
    counts = members.sum(axis=1)
    means = members @ points / counts[:, None]
    weighted = ((points.T - mean[:, None]) * root for mean, root in zip(means, np.sqrt(members)))
    scatter = np.array([each @ each.T for each in weighted])
    variances = np.ones_like(means) if last is None else last.variances
    axes = np.broadcast_to(_axes(scatter, structure, variances, last), scatter.shape)
    squares = (axes * (scatter @ axes)).sum(axis=1)
    return Components(counts / len(points), means, axes, _variances(squares, counts, structure, variances))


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
    count = len(axes)
    positions = np.arange(count)
    for turn in range(count):
        partners = (turn - positions) % count
        first, second = positions[positions < partners], partners[positions < partners]
        seen = axes.T @ scatter @ axes
        gap = precisions[:, second] - precisions[:, first]
        across = (gap * (seen[:, first, first] - seen[:, second, second])).sum(axis=0)
        angle = np.arctan2(2 * (gap * seen[:, first, second]).sum(axis=0), across) / 2
        cosine, sine, one, other = np.cos(angle), np.sin(angle), axes[:, first], axes[:, second]
        axes[:, first], axes[:, second] = one * cosine + other * sine, other * cosine - one * sine
    return axes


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
