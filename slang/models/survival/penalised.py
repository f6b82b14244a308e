"""This module adapts `lasso`, `ridge` and `glmnet` to survival times (Simon and others, 2011)."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from slang.core.errors import SlangError
from slang.core.notes import note
from slang.core.parallel import checkpoint, parallel_map
from slang.core.tags import stored
from slang.data.table import Array, Table
from slang.formula.frame import Data, Frame
from slang.models import abilities
from slang.models.learner import Adaptation
from slang.models.linear.glmnet import ElasticNet, Lambdas, glmnet
from slang.models.linear.shrinkage import StandardisedDesign, Validation, inner_folds
from slang.models.survival import common
from slang.models.survival.common import Hazard, offset_of, weights_of
from slang.models.survival.partial import Hazards
from slang.tasks.prediction import Prediction
from slang.tasks.risk_sets import EVENT

# Tolerances, for each event: along a path, and for a final fit.
CLOSE, EXACT = 1e-6, 1e-14
STEPS = 2000


@stored("glmnet.survival")
@dataclass(frozen=True, eq=False)
class CoxNet(ElasticNet):
    """A `CoxNet` is a penalised Cox model. Risks are relative to a row whose linear predictor is `centre`."""

    centre: float
    hazard: Hazard

    def predict(self, x: Frame) -> Prediction:
        return self.hazard.prediction(x, x.design @ self.coefficients[0] + offset_of(x) - self.centre)

    @abilities.path
    def path(self, data: Data) -> Table:
        solver = _Solver(data.without_weightless(), self.alpha)
        lambdas, fits = solver.path()
        chosen = lambdas[np.abs(lambdas - self.penalty).argmin()]
        return self._path("lambda", lambdas, chosen, replace(solver.scaled, intercept=False), fits[:, None])


class _Solver:
    """This minimises minus the mean partial log-likelihood plus the penalty, with Breslow's ties.

    Given the baseline hazard, the likelihood is Poisson's, so each step is a weighted least squares problem.
    """

    def __init__(self, data: Data, alpha: float) -> None:
        weights = weights_of(data)
        self.alpha, self.scaled = alpha, StandardisedDesign.of(data.x, weights)
        self.strata, self.partial = common.partial_likelihood(replace(data, weights=weights / weights.sum()))
        self.z, self.offset = (
            self.scaled.z[self.scaled.intercept :],
            offset_of(data.x) - offset_of(data.x).mean(),
        )
        self.events = float(self.partial.failed.sum())

    def solve(self, penalty: float, start: Array, tolerance: float) -> Array:
        from slang.models.linear.descent import combined, passes
        from slang.models.linear.kernels import Columns, descend

        l1, l2 = (np.full((1, len(self.z)), penalty * each) for each in (self.alpha, 1 - self.alpha))

        def evaluated(beta: Array) -> tuple[Hazards, float]:
            hazards = self.partial.at(combined(beta, self.z)[0] + self.offset)
            return hazards, float((l1 * np.abs(beta) + l2 * beta**2 / 2).sum()) - hazards.value

        beta, tolerance = start[None], tolerance * self.events
        hazards, loss = evaluated(beta)
        for _ in range(STEPS):
            checkpoint()
            weights, pulls, tried = (
                (self.partial.weights * hazards.expected)[None],
                hazards.slopes[None],
                beta.copy(),
            )
            working = (beta != 0) | (np.abs(pulls @ self.z.T) > l1)
            most = passes(int(working.sum()) * self.z.shape[1])
            moved = descend(Columns.of(self.z), weights, pulls, working, tried, l1, l2, tolerance, most)
            if moved <= tolerance:
                return tried[0]
            while (found := evaluated(tried))[1] > loss + 1e-12 * (1 + abs(loss)):
                tried = (tried + beta) / 2
            beta, (hazards, loss) = tried, found
        note("A penalised fit did not converge, so its coefficients may be off. Try a larger `lambda`.")
        return beta[0]

    def along(self, lambdas: Sequence[float] | Array) -> Iterator[Array]:
        beta = np.zeros(len(self.z))
        for penalty in lambdas:
            yield (beta := self.solve(penalty, beta, CLOSE))

    def lambdas(self) -> Array:
        """Return glmnet's 100 lambdas, from that at which the first coefficient leaves zero."""
        largest = np.abs(self.z @ self.partial.at(self.offset).slopes).max() * (1 + 1e-9) or 1.0
        smallest = 0.01 if self.z.shape[1] < len(self.z) else 1e-4
        return largest / max(self.alpha, 1e-3) * np.geomspace(1, smallest, 100)

    def path(self) -> tuple[Array, Array]:
        """Return lambdas and their fits, until the likelihood levels off or the terms match the events."""
        lambdas, fits, gains = self.lambdas(), [], []
        null = self.partial.at(self.offset).value
        for beta in self.along(lambdas):
            fits.append(beta)
            gains.append(self.partial.at(beta @ self.z + self.offset).value - null)
            is_full = self.alpha > 0 and np.count_nonzero(beta) >= len(self.partial.sets.events)
            if len(fits) > 5 and (is_full or gains[-1] - gains[-5] < 1e-3 * gains[-1]):
                break
        return lambdas[: len(fits)], np.array(fits)

    def at(self, penalty: float) -> Array:
        """Return an exact fit, by way of warm starts that do not depend on the other variants."""
        lambdas = self.lambdas()[::8]
        *_, start = np.zeros(len(self.z)), *self.along(lambdas[lambdas > penalty])
        return self.solve(penalty, start, EXACT)


def _cross_validate(data: Data, whole: _Solver, lambdas: Array, rng: np.random.Generator) -> Validation:
    """Score each fold by what it adds to the likelihood of the others (Verweij and van Houwelingen, 1993)."""
    weights, events = weights_of(data), data.y[:, EVENT]
    by_event = replace(data, y=events.astype(np.intp), classes=("censored", "event"))
    held = inner_folds(by_event, weights, rng, "lambda")
    sizes = np.array([weights[fold] @ events[fold] for fold in held])
    if np.count_nonzero(sizes) < 3:
        raise SlangError("There are too few events to choose `lambda`.", "Give `lambda` a number.")

    def log_likelihood(solver: _Solver, slopes: Array, total: float) -> float:
        eta = np.where(np.isfinite(solver.scaled.scale), solver.scaled.scale, 0) * slopes @ solver.z
        # The solver's weights sum to 1, which adds a constant for each event.
        return total * (solver.partial.at(eta + solver.offset).value - solver.events * np.log(total))

    def deviances(fold: Array) -> list[float]:
        part, total = _Solver(data.take(np.flatnonzero(~fold)), whole.alpha), weights.sum()
        path = (beta / part.scaled.scale for beta in part.along(lambdas))
        return [
            2 * (log_likelihood(part, each, weights[~fold].sum()) - log_likelihood(whole, each, total))
            for each in path
        ]

    losses = parallel_map(deviances, [fold for fold, size in zip(held, sizes) if size])
    return Validation.of(np.array(losses) / sizes[sizes > 0, None], sizes[sizes > 0])


def _fit(data: Data, rng: np.random.Generator, asked: Lambdas, alpha: float) -> list[CoxNet]:
    data = data.without_weightless()
    solver, validation, by_rule = _Solver(data, alpha), None, {}
    if rules := [each for each in asked if isinstance(each, str)]:
        lambdas, _ = solver.path()
        validation = _cross_validate(data, solver, lambdas, rng)
        by_rule = {rule: float(lambdas[validation.choice(rule)]) for rule in rules}

    def model(each: float | str) -> CoxNet:
        penalty = by_rule[each] if isinstance(each, str) else each
        slopes = solver.at(penalty) / solver.scaled.scale
        eta = data.x.design @ slopes + offset_of(data.x)
        return CoxNet(
            family="cox",
            names=data.x.layout.design_names,
            intercept=False,
            coefficients=slopes[None],
            equations=(),
            positive=None,
            rows=len(data),
            validation=validation if each in by_rule else None,
            penalty=penalty,
            alpha=alpha,
            adaptive=False,
            centre=float(eta.mean()),
            hazard=Hazard(solver.strata, solver.partial.at(eta - eta.mean()).baseline()),
        )

    return [model(each) for each in asked]


_PARAMS = {name: glmnet.params[name] for name in ("lambda", "weights")}
_Penalised = partial(
    Adaptation,
    model=CoxNet,
    targets=("survival",),
    doc="For survival times, it penalises Cox's partial likelihood, as glmnet's family \"cox\" does.",
    accepts=("offset", "strata"),
    shares=("lambda",),
    resolve_params=common.needs_events,
    summary=glmnet.summary,
    effort=glmnet.effort,
)


@_Penalised(name="ridge", params=_PARAMS)
def ridge_survival(
    data: Data, rng: np.random.Generator, lambda_: Lambdas, weights: str | None
) -> list[CoxNet]:
    return _fit(data, rng, lambda_, 0.0)


@_Penalised(name="lasso", params=_PARAMS)
def lasso_survival(
    data: Data, rng: np.random.Generator, lambda_: Lambdas, weights: str | None
) -> list[CoxNet]:
    return _fit(data, rng, lambda_, 1.0)


@_Penalised(name="glmnet", params={"alpha": glmnet.params["alpha"]} | _PARAMS)
def glmnet_survival(
    data: Data, rng: np.random.Generator, alpha: float, lambda_: Lambdas, weights: str | None
) -> list[CoxNet]:
    return _fit(data, rng, lambda_, alpha)
