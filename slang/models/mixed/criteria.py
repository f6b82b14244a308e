"""This module computes the deviances that `lmer` and `glmer` minimise, with their gradients.

`x` is the model matrix of the fixed effects, with orthonormal columns.
"""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from slang.core.errors import SlangError
from slang.data.table import Array
from slang.models.linear.basis import dense
from slang.models.linear.families import GlmResponse
from slang.models.mixed.cholesky import Factor
from slang.models.mixed.design import Design
from slang.models.mixed.search import Point


class Profiled:
    """`Profiled` is a linear mixed model's deviance or REML criterion, at the best coefficients and scale."""

    def __init__(self, design: Design, x: Array, response: GlmResponse, restricted: bool) -> None:
        self.design, self.x, self.restricted = design, x, restricted
        self.y = response.y[0] - response.offset
        self.weights = response.weights / response.weights.mean()
        weighted = design.z.T * self.weights
        self.zz, self.zx, self.xx = weighted @ design.z, weighted @ x, x.T * self.weights @ x
        # What least squares leaves of the target loses fewer digits in the products.
        self.plain = np.linalg.solve(self.xx, self.weights * self.y @ x)
        left = self.y - x @ self.plain
        if self.weights @ left**2 <= 1e-26 * (self.weights @ self.y**2):
            raise SlangError("The fixed terms fit the target exactly, so there is no variance to divide.")
        self.y, self.zy = left, weighted @ left
        self.df = len(x) - x.shape[1] if restricted else len(x)

    def __call__(self, theta: Array) -> Point:
        design, spread = self.design, self.design.spread(theta)
        factor = design.factored(spread.T @ self.zz @ spread)
        zx, zy = spread.T @ self.zx, spread.T @ self.zy
        solved = factor.solve(np.column_stack([zx, zy]))
        whitener = np.linalg.inv(np.linalg.cholesky(self.xx - zx.T @ solved[:, :-1])).T
        beta = -whitener @ (zy @ solved[:, :-1] @ whitener)
        u = solved[:, -1] - solved[:, :-1] @ beta
        left = self.y - self.x @ beta - design.z @ (spread @ u)
        variance = float(self.weights @ left**2 + u @ u) / self.df
        deviance = factor.log_determinant + self.df * (1 + math.log(2 * math.pi * variance))
        deviance -= np.log(self.weights).sum()
        standard = u[:, None] / math.sqrt(variance)
        if self.restricted:
            deviance -= 2 * np.log(whitener.diagonal()).sum()
            standard = np.hstack([standard, solved[:, :-1] @ whitener])
        spreads = design.covariances(factor)
        gradient, bends, update = design.derivatives(theta, spreads, design.moments(standard, standard))
        covariance = variance * whitener @ whitener.T
        beta += self.plain
        return Point(
            theta, deviance, gradient, np.diag(bends), update, beta, covariance, u, spreads, variance
        )


class Laplace:
    """`Laplace` is the Laplace approximation to the deviance, as a function of `theta` and then `beta`."""

    def __init__(self, design: Design, x: Array, response: GlmResponse) -> None:
        self.design, self.x, self.response = design, x, response
        self.is_canonical = response.family.link.name == response.family.canonical
        self.u = np.zeros(design.z.shape[1])

    def _scores(self, eta: Array) -> Array:
        """Return each row's derivative of the log-likelihood, and its expected information."""
        family, response = self.response.family, self.response
        mean, slope = family.mean(eta), family.link.slope(eta)
        gain = 1 if self.is_canonical else slope / family.variance(mean)
        return response.weights * gain * np.array([response.y[0] - mean, slope])

    def _changes(self, eta: Array) -> Array:
        """Return the derivatives of `_scores`."""
        return (self._scores(eta + 1e-5) - self._scores(eta - 1e-5)) / 2e-5

    def _factored(self, z: Any, weights: Array) -> Factor:
        return self.design.factored((z.T * weights) @ z)

    def _mode(self, z: Any, fixed: Array) -> tuple[Array, float, Array, Factor]:
        """Find the likeliest `u` by Newton's method. Also return the loss, row weights and factor there."""

        def loss_at(u: Array) -> float:
            return self.response.deviance((fixed + z @ u)[None]) + u @ u

        u = min(self.u, 0 * self.u, key=loss_at)
        loss = loss_at(u)
        for _ in range(100):
            eta = fixed + z @ u
            scores, weights = self._scores(eta)
            weights = weights if self.is_canonical else (-self._changes(eta)[0]).clip(0)
            factor = self._factored(z, weights)
            step = factor.solve(z.T @ scores - u)
            if not np.abs(z @ step).max() > 1e-9:
                break
            for _ in range(40):
                if (new := loss_at(u + step)) <= loss + 1e-10 * (1 + loss):
                    break
                step /= 2
            u, loss = u + step, new
        self.u = u if np.isfinite(loss) else self.u
        return u, loss, weights, factor

    def __call__(self, parameters: Array) -> Point:
        design, x = self.design, self.x
        theta, beta = np.split(parameters, [len(design.start)])
        z, fixed = design.z @ design.spread(theta), x @ beta + self.response.offset
        u, loss, observed, curved = self._mode(z, fixed)
        eta = fixed + z @ u
        scores, weights = self._scores(eta)
        factor = curved if self.is_canonical else self._factored(z, weights)
        spreads = design.covariances(factor)
        gradient, bends, update = design.derivatives(theta, spreads, design.moments(u, u))

        # The parameters also move the mode, which moves the rows' weights and so the determinant.
        rows = np.arange(len(eta))[:, None].repeat(design.slots.shape[1], axis=1)
        leverages = (factor.picked(z, design.slots) * dense(z[rows, design.slots])).sum(axis=1)
        pulls = leverages * self._changes(eta)[1]
        moved = curved.solve(z.T @ pulls)
        pulls -= observed * (z @ moved)
        gradient += design.packed(design.moments(design.z.T @ pulls, u))
        gradient += design.packed(design.moments(design.z.T @ scores, moved))
        gradient = np.append(gradient, (pulls - 2 * scores) @ x)

        zx = z.T @ (weights[:, None] * x)
        information = x.T * weights @ x - zx.T @ factor.solve(zx) + 1e-10 * np.eye(len(beta))
        guess = np.diag(np.append(bends, 0 * beta))
        guess[len(theta) :, len(theta) :] = 2 * information
        update = np.append(update, beta + np.linalg.solve(information, scores @ x))
        # The covariance of `beta` comes from the Hessian, once the search has ended.
        loss += factor.log_determinant
        return Point(parameters, loss, gradient, guess, update, beta, np.zeros(0), u, spreads)
