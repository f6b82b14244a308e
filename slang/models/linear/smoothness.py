"""This module chooses each smooth term's penalty as mgcv does: by GCV or UBRE, or by REML."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from slang.core.parallel import checkpoint
from slang.data.table import Array
from slang.models.linear.basis import cross_products
from slang.models.linear.families import GAUSSIAN, GlmResponse
from slang.models.linear.newton import Solution, condensed, inverse_root, maximise

# The search is over the penalties' logarithms, and ends where the score's slope is this small.
FLAT = 2e-3
LONGEST_STEP = 2.0
# The search restarts only up to this many penalties times cells of the model matrix.
SMALL = 200_000


@dataclass(eq=False)
class Criterion:
    """A `Criterion` is the GCV, UBRE or `restricted` (REML) score as a function of the penalties' logarithms.

    `owners` has a row for each penalty, with the roughness that it counts for each row of `z`.
    """

    z: Array
    response: GlmResponse
    owners: Array
    restricted: bool
    start: Array | None = None

    def __post_init__(self) -> None:
        self.rows = self.response.rows
        self.is_gaussian = self.response.family is GAUSSIAN
        if self.is_gaussian:
            self.z, self.response = condensed(self.z, self.response)
            self.products = cross_products(self.z, None)

    def fit(self, ridge: Array) -> Solution:
        if not self.is_gaussian:
            found = maximise(self.z, self.response, self.start, ridge)
            self.start = found.eta if np.abs(found.eta).max() < 30 else None
            return found
        root = inverse_root(self.products + np.diag(ridge))
        coefficients = self.response.y @ self.z.T @ root @ root.T
        eta = coefficients @ self.z
        return Solution(coefficients, eta, self.response.deviance(eta), root, 0 * coefficients)

    def __call__(self, logs: Array) -> tuple[float, Array]:
        """Return the score, in units of deviance, and its gradient (Wood, 2008)."""
        checkpoint()
        ridges = np.exp(logs)[:, None] * self.owners
        ridge = ridges.sum(axis=0)
        found = self.fit(ridge)
        inverse, beta = found.root @ found.root.T, found.coefficients[0]
        edf = found.root.shape[1] - inverse.diagonal() @ ridge
        drifts = -(ridges * beta) @ inverse
        if self.restricted:
            return self._restricted(found, ridges, inverse, drifts)
        deviance_slopes = -2 * drifts @ (ridge * beta)
        edf_slopes = ridges @ (inverse**2 @ ridge - inverse.diagonal())
        if self.is_gaussian:
            deviance, free = found.deviance + 1e-300, max(self.rows - edf, 1e-6)
            slopes = deviance_slopes / deviance + 2 * edf_slopes / free
            return self.rows * float(np.log(deviance) - 2 * np.log(free)), self.rows * slopes
        edf_slopes += drifts @ self._through_weights(found, (np.sqrt(ridge)[:, None] * inverse)[ridge > 0])
        return found.deviance + 2 * edf, deviance_slopes + 2 * edf_slopes

    def _restricted(
        self, found: Solution, ridges: Array, inverse: Array, drifts: Array
    ) -> tuple[float, Array]:
        """Return -2 times the restricted log-likelihood, less a constant, and its gradient (Wood, 2011)."""
        ridge, squares = ridges.sum(axis=0), found.coefficients[0] ** 2
        bent, loss = ridge > 0, found.deviance + ridge @ squares + 1e-300
        pivots = found.root[found.root.any(axis=1)].diagonal()
        score = -2 * np.log(pivots).sum() - np.log(ridge[bent]).sum()
        slopes = ridges[:, bent] @ (inverse.diagonal()[bent] - 1 / ridge[bent])
        if self.is_gaussian:
            free = self.rows - np.count_nonzero(~bent)
            return score + free * np.log(loss), slopes + free * ridges @ squares / loss
        return score + loss, slopes + ridges @ squares + drifts @ self._through_weights(found, found.root.T)

    def _through_weights(self, found: Solution, root: Array) -> Array:
        """Return the gradient, in the coefficients, of the trace of `root information root'`."""
        family = self.response.family
        mean = family.mean(found.eta)[0]
        skews = family.variance(mean) * (1 - 2 * mean if family.name == "binomial" else 1)
        reaches = root @ self.z
        return self.z @ (self.response.weights * skews * np.einsum("ji,ji->i", reaches, reaches))


def choose_penalties(
    z: Array, response: GlmResponse, owners: Array, restricted: bool
) -> tuple[Array, Array | None]:
    """Return the penalty on each row of `z`, and a linear predictor near the fit that it gives."""
    if not len(owners):
        return np.zeros(len(z)), None
    family = response.family
    variances = family.variance(family.mean(family.start(response.y, response.weights)))[0]
    curvatures = np.einsum("ji,ji,i->j", z, z, response.weights * variances)
    # Each smooth starts with roughly the smoother half of its curves hardly penalised.
    start = np.log([np.quantile(curvatures[own > 0] / own[own > 0], 0.4) + 1e-300 for own in owners])
    criterion = Criterion(z, response, owners, restricted)
    logs, score = minimise(criterion, start)
    if not restricted and len(owners) * criterion.z.size <= SMALL:
        # On few rows these scores often have several minima, so each smooth gets a second, rougher start.
        for own in np.eye(len(start), dtype=bool):
            other, lower = minimise(criterion, np.where(own, start - 1, np.minimum(logs, start + 8)))
            if lower < score - 0.01:
                logs, score = other, lower
        criterion(logs)
    return np.exp(logs) @ owners, criterion.start


def minimise(criterion: Criterion, logs: Array) -> tuple[Array, float]:
    """Minimise by BFGS in short steps. The score is flat far out, where a line search would get stuck."""
    score, slopes = criterion(logs)
    inverse = np.diag(1 / np.maximum(np.abs(slopes), FLAT))
    for _ in range(100):
        if np.abs(slopes).max() < FLAT:
            break
        step = -inverse @ slopes
        step *= min(1, LONGEST_STEP / np.abs(step).max())
        for _ in range(6):
            new_score, new_slopes = criterion(logs + step)
            if new_score < score:
                break
            step /= 3
        else:
            break
        change = new_slopes - slopes
        logs, score, slopes = logs + step, new_score, new_slopes
        if (bend := step @ change) > 0:
            turn = np.eye(len(logs)) - np.outer(step, change) / bend
            inverse = turn @ inverse @ turn.T + np.outer(step, step) / bend
        else:
            inverse *= 2
    return logs, score
