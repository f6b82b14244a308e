"""This module computes elastic-net paths, with glmnet's lambda scale, sequence and stopping rule."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from slang.core.notes import note
from slang.core.parallel import parallel_map
from slang.data.table import Array
from slang.formula.frame import Data
from slang.models.inputs import softmax
from slang.models.linear.basis import ROUNDING
from slang.models.linear.descent import CovarianceUpdates, descent
from slang.models.linear.families import GAUSSIAN, GlmResponse, Multinomial
from slang.models.linear.links import LINKS
from slang.models.linear.shrinkage import StandardisedDesign, Validation

# Tolerances, as shares of the null deviance: for warm starts, along a path, and for a final fit.
ROUGH, CLOSE, EXACT = 1e-4, 1e-7, 1e-13
# A penalty factor so large that its coefficient stays zero.
BARRED = 1e30


LOG_SHARES = replace(
    LINKS["logit"],
    function=lambda mean: np.log(np.maximum(mean, 1e-10)),
    inverse=lambda eta: softmax(eta.T).T,
)


class SymmetricMultinomial(Multinomial):
    """`SymmetricMultinomial` gives the first class an equation too, so the penalty treats classes alike."""

    @staticmethod
    def normaliser(eta: Array) -> Array:
        top = eta.max(axis=0)
        return top + np.log(np.exp(eta - top).sum(axis=0))


@dataclass(frozen=True, eq=False)
class NetProblem:
    """A `NetProblem` is the standardised design, the target and the kind of penalty of an elastic net."""

    scaled: StandardisedDesign
    response: GlmResponse
    alpha: float
    adaptive: bool

    @staticmethod
    def of(data: Data, family: str, alpha: float, adaptive: bool) -> NetProblem:
        response = GlmResponse.of(data, family)
        if family == "multinomial":
            response = replace(
                response,
                family=SymmetricMultinomial(LOG_SHARES),
                y=np.vstack([1 - response.y.sum(0), response.y]),
            )
        return NetProblem(
            StandardisedDesign.maybe_sparse(data.x, response.weights), response, alpha, adaptive
        )

    def raw(self, beta: Array) -> Array:
        """Return coefficients in the data's units. Multinomial intercepts sum to zero, as glmnet's do."""
        raw = self.scaled.raw(beta)
        if self.scaled.intercept and len(raw) > 1:
            raw[:, 0] -= raw[:, 0].mean()
        return raw


class NetSolver:
    """A `NetSolver` fits an elastic net for several weightings of the rows at once.

    Each weighting is standardised by its own rows, which is done by scaling its penalties. Without
    `weights`, it fits the problem as it is.
    """

    def __init__(self, problem: NetProblem, weights: Array | None = None) -> None:
        self.problem = problem
        z, response, intercept = problem.scaled.z, problem.response, problem.scaled.intercept
        if weights is None:
            weights = response.weights[None] / response.weights.sum()
            variances = np.append(np.zeros(int(intercept)), np.isfinite(problem.scaled.scale))[None]
        else:
            weights = weights / weights.sum(axis=1, keepdims=True)
            is_long = isinstance(z, np.ndarray) and len(z) <= z.shape[1]
            squares = np.einsum("fi,ji,ji->fj", weights, z, z) if is_long else weights @ (z * z).T
            variances = squares - (weights @ z.T) ** 2
        is_free = np.arange(z.shape[0]) < intercept
        is_constant = (variances < 1e-10) & ~is_free
        self.l1 = np.where(is_constant, BARRED, np.sqrt(variances.clip(0)) * ~is_free)
        self.l2 = self.l1**2 * (1 - problem.alpha)
        self.barred = BARRED * is_constant

        beta = np.zeros((len(weights), len(response.y), z.shape[0]))
        if intercept:
            beta[:, :, 0] = (response.family.link(response.y @ weights.T) - weights @ response.offset).T
        self.descent = descent(problem.scaled, response, weights, beta)
        # Rounding alone makes moves of this size, so no fit can be asked to settle further.
        self.rounding = max((ROUNDING * float(np.abs(response.y).max())) ** 2, 1e-200)
        if intercept and response.offset.any():
            tolerance = max(EXACT * self.descent.deviances(beta).max(), self.rounding)
            self.descent.solve(BARRED * self.l1, 0 * self.l1, tolerance)
        self.null = self.descent.beta.copy()
        self.null_deviances = self.descent.deviances(self.null).clip(0)
        self.unit = max(self.null_deviances.max(), self.rounding)
        if response.family is GAUSSIAN:  # glmnet standardises the target too, which shows in the ridge part.
            self.l2 /= np.sqrt(np.maximum(self.null_deviances, 1e-20 * self.unit))[:, None]
        if problem.adaptive:
            self._adapt(is_constant | is_free)

    def _adapt(self, is_fixed: Array) -> None:
        """Divides each penalty by the size of a first estimate (Zou, 2006), keeping their mean."""
        response = self.problem.response
        is_determined = response.family is GAUSSIAN and response.rows > 2 * self.l1.shape[1]
        self._converges(self.barred, self.l1**2 * (1e-8 if is_determined else 0.01), EXACT)
        sizes = np.linalg.norm(self.descent.beta, axis=1) * self.l1
        factors = 1 / np.maximum(sizes, 1e-6 * sizes.max(axis=1, keepdims=True) + 1e-100) * ~is_fixed
        means = factors.sum(axis=1, keepdims=True) / np.maximum((~is_fixed).sum(axis=1, keepdims=True), 1)
        self.l1 = self.l1 * np.divide(factors, means, out=np.ones_like(factors), where=~is_fixed)
        self.descent.beta = self.null.copy()

    def _converges(self, l1: Array, l2: Array, tolerance: float) -> bool:
        return self.descent.solve(l1, l2, max(tolerance * self.unit, self.rounding))

    def _solve(self, lambda_: float, tolerance: float) -> Array:
        l1 = lambda_ * self.problem.alpha * self.l1
        l1 += self.barred
        if not self._converges(l1, lambda_ * self.l2, tolerance) and tolerance == EXACT:
            note("A penalised fit did not converge, so its coefficients may be off. Try a larger `lambda`.")
        return self.descent.beta.copy()

    def largest_lambda(self) -> float:
        """Return the lambda at which the first slope leaves zero. Ridge takes that of alpha = 0.001."""
        fits = self.descent
        pulls = fits.weights * (fits.y - fits.family.mean(fits.eta(self.null)))
        slopes = np.abs([each @ fits.z.T for each in pulls])
        largest = float((slopes / np.where(self.l1 > 0, self.l1, np.inf)).max(initial=0))
        if largest**2 <= self.rounding:  # Nothing explains the target, so any lambda will do.
            largest = max(1.0, 1e3 * self.rounding**0.5)
        return largest / max(self.problem.alpha, 1e-3) * (1 + 1e-9)

    def at(self, lambdas: Sequence[float]) -> dict[float, Array]:
        """Return an exact fit for each lambda.

        Each starts from a point of one fixed sequence of lambdas, so none depends on the others. With many
        rows for each coefficient, Newton's steps need no such warm start.
        """
        found = {}
        is_tall = (
            isinstance(self.descent, CovarianceUpdates)
            and self.problem.response.rows > 10 * self.null[0].size
        )
        top = rung = 0.0 if is_tall else self.largest_lambda() * max(self.problem.alpha, 1e-3)
        start = self.null
        for lambda_ in sorted(set(lambdas), reverse=True):
            self.descent.restart(start)
            while rung / 3 > max(lambda_, top * 1e-5):
                rung /= 3
                start = self._solve(rung, ROUGH)
                self.descent.restart(start)
            found[lambda_] = self._solve(lambda_, EXACT)[0]
        return found

    def along(self, lambdas: Array) -> Iterator[Array]:
        """Yield fits at geometrically falling lambdas. Each starts by extrapolating the last two."""
        before = last = self.null
        for place, lambda_ in enumerate(lambdas):
            used = np.flatnonzero(last != 0)
            now = last.flat[used]
            ahead = 2 * now - before.flat[used] if place > 1 else now
            self.descent.beta = np.zeros(last.shape)
            self.descent.beta.flat[used] = np.where(ahead * now > 0, ahead, 0)
            before, last = last, self._solve(lambda_, CLOSE)
            yield last

    def path(self) -> tuple[Array, Array]:
        """Return up to 100 lambdas and their fits, stopping when the explained deviance levels off."""
        response, scaled = self.problem.response, self.problem.scaled
        lambdas = self.largest_lambda() * np.geomspace(
            1, 0.01 if response.rows < len(scaled.scale) else 1e-4, 100
        )
        fits, explained = [], [0.0]
        for beta in self.along(lambdas):
            fits.append(beta[0])
            explained.append(1 - self.descent.deviances(beta)[0] / self.unit)
            gain = explained[-1] - explained[-2]
            is_flat = gain < 1e-5 * (explained[-1] if response.family is GAUSSIAN else 1)
            if len(fits) >= 5 and (explained[-1] > 0.999 or is_flat):
                break
        return lambdas[: len(fits)], np.array(fits)


def _compact(fits: Iterator[Array]) -> tuple[Array, Array]:
    """Return the columns that any of these fits uses, and all the fits' coefficients of those alone."""
    own = [(at := np.flatnonzero((beta != 0).any(axis=(0, 1))), beta[:, :, at]) for beta in fits]
    used = np.flatnonzero(np.bincount(np.concatenate([columns for columns, _ in own])))
    path = np.zeros((len(own), *own[0][1].shape[:2], len(used)))
    for row, (columns, beta) in zip(path, own):
        row[:, :, np.searchsorted(used, columns)] = beta
    return used, path


def cross_validate(problem: NetProblem, lambdas: Array, held: list[Array], scored: Array) -> Validation:
    """Average the deviance of the `scored` held-out rows. As in glmnet, probabilities are at least 1e-5."""
    z, response = problem.scaled.z, problem.response
    worst = np.inf if response.family.name in ("gaussian", "poisson") else -2 * np.log(1e-5)

    def losses(folds: list[Array]) -> Array:
        net = NetSolver(problem, response.weights * ~np.array(folds))
        used, path = _compact(net.along(lambdas))
        found = np.zeros((len(folds), len(lambdas)))
        by_row = None if isinstance(z, np.ndarray) else z[used].T.tocsr()
        for at, fold in enumerate(folds):
            rows, fits = np.flatnonzero(fold & scored), np.concatenate(path[:, at].transpose(1, 0, 2))
            for some in np.array_split(rows, len(rows) * len(response.y) // 2000 + 1):
                part = response.take(some)
                columns = z[np.ix_(used, some)] if by_row is None else by_row[some].T
                eta = (fits @ columns).reshape(len(response.y), len(lambdas), -1) + part.offset
                found[at] += np.minimum(part.family.deviances(part.y[:, None], eta), worst) @ part.weights
        return found

    is_short = z.size * len(response.y) < 50_000 or response.y.size < min(z.shape[0], 2000)
    together = 10 if is_short else 5 if response.y.size < 500_000 else 1
    batches = [held[start : start + together] for start in range(0, len(held), together)]
    sizes = np.array([response.weights[fold & scored].sum() for fold in held])
    return Validation.of(
        np.concatenate(parallel_map(losses, batches)) / np.where(sizes, sizes, 1)[:, None], sizes
    )
