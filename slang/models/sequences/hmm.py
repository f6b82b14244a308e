"""This module defines the `hmm` learner, which fits a hidden Markov model."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from typing import Any

import numpy as np

from slang.core import limits
from slang.core.errors import SlangError, listing
from slang.core.notes import note
from slang.core.parallel import checkpoint, parallel_map
from slang.core.params import CarriedColumn, Whole
from slang.core.tags import stored
from slang.data.table import Array, Table
from slang.formula.frame import Data, Frame
from slang.models import abilities
from slang.models.learner import Learner, Model
from slang.models.sequences.chains import LEAST, Chains, transitions_table
from slang.tasks.prediction import Prediction

FIRST_ROUNDS = 10
TOLERANCE = 1e-8
# On fewer rows than this, threads spend longer waiting for the GIL than they save.
FEWEST_THREADED = 10_000
# A state's variance is at least this share of the column's, or it could shrink onto one repeated value.
LEAST_VARIANCE = 1e-6


@stored("hmm.emission")
@dataclass(frozen=True, eq=False)
class Emission:
    """An `Emission` is one variable's distribution, with a column for each state.

    `figures` has a row for each of a factor's `levels`, or else the means and the standard deviations.
    """

    name: str
    levels: tuple[str, ...]
    figures: Array

    def add_log_likelihoods(self, values: Array, logs: Array) -> None:
        """Add to `logs`, which has a row for each state. A missing value says nothing."""
        from slang.models.sequences.kernels import add_normal_logs

        if self.levels:
            logs += np.pad(_log(self.figures).T, ((0, 0), (0, 1))).take(self._codes(values), axis=1)
        else:
            add_normal_logs(values, np.array(self.figures, float, order="C"), logs)

    def learned(self, values: Array, chances: Array) -> Emission:
        from slang.models.sequences.kernels import weighted_moments

        if self.levels:
            codes = self._codes(values)
            counts = np.transpose([np.bincount(codes, each, len(self.levels) + 1)[:-1] for each in chances])
            return replace(self, figures=counts / (counts.sum(axis=0) + 1e-300))
        sizes, mean, variance = moments = np.empty((3, len(chances)))
        weighted_moments(values, chances, moments)
        shares = sizes / sizes.sum()
        overall = shares @ (variance + (mean - shares @ mean) ** 2)
        return replace(
            self, figures=np.array([mean, np.sqrt(np.maximum(variance, LEAST_VARIANCE * overall))])
        )

    def _codes(self, values: Array) -> Array:
        """Return the levels' positions, with one past the last for a missing value."""
        return np.fmin(values, len(self.levels)).astype(np.intp)


@stored("hmm")
@dataclass(frozen=True, eq=False)
class HiddenMarkov(Model):
    """`HiddenMarkov` is a fitted hidden Markov model. `start` and `moves` hold probabilities."""

    start: Array
    moves: Array
    emissions: tuple[Emission, ...]
    sequence: str | None
    time: str | None
    loglik: float = 0.0
    converged: bool = False

    @property
    def carried(self) -> tuple[str, ...]:
        return tuple(filter(None, (self.sequence, self.time)))

    def scores(self, values: Array) -> tuple[Array, Array, Array]:
        logs = np.zeros((len(self.start), len(values)))
        for each, column in zip(self.emissions, np.ascontiguousarray(values.T)):
            each.add_log_likelihoods(column, logs)
        return _log(self.start), _log(self.moves), logs.T

    def validate(self, columns: int) -> None:
        states = len(self.start)
        if self.start.ndim != 1 or self.moves.shape != (states, states) or len(self.emissions) != columns:
            raise ValueError("the states of hmm differ in number")
        if any(each.figures.shape != (len(each.levels) or 2, states) for each in self.emissions):
            raise ValueError("an emission of hmm has the wrong shape")

    def predict(self, x: Frame) -> Prediction:
        path, chances = Chains.of(x, self.sequence, self.time).decode(*self.scores(x.values))
        return Prediction(path + 1.0, extra={f"prob_{at}": each for at, each in enumerate(chances.T, 1)})

    @abilities.clusters
    def clusters(self, data: Data) -> Table:
        path, chances = Chains.of(data.x, self.sequence, self.time).decode(*self.scores(data.x.values))
        rows = np.arange(len(data))
        return Table.of({"row": rows + 1, "cluster": path + 1, "probability": chances[rows, path]})

    @abilities.transitions
    def transitions(self) -> Table:
        states = [str(state + 1) for state in range(len(self.start))]
        return transitions_table(states, "probability", self.start, self.moves)

    @abilities.conditionals
    def conditionals(self) -> Table:
        return Table.from_rows(
            [
                {"variable": each.name, "figure": figure, "given": f"state {state}", "value": value}
                for each in self.emissions
                for figure, values in zip(each.levels or ("mean", "sd"), each.figures.tolist())
                for state, value in enumerate(values, 1)
            ]
        )

    @abilities.glance
    def glance(self, data: Data) -> Table:
        k = len(self.start)
        size = k * k - 1 + k * sum(len(each.levels) - 1 if each.levels else 2 for each in self.emissions)
        criteria = {"aic": 2 * size - 2 * self.loglik, "bic": np.log(len(data)) * size - 2 * self.loglik}
        fit = {"n": len(data), "k": k, "loglik": self.loglik}
        return Table.from_rows([fit | criteria | {"converged": self.converged}])


def _log(chances: Array) -> Array:
    return np.log(np.maximum(chances, np.exp(LEAST)))


def _improved(model: HiddenMarkov, chains: Chains, values: Array, rounds: int) -> HiddenMarkov:
    """Run the EM algorithm of Baum and Welch."""
    last = -np.inf
    for done in range(rounds + 1):
        checkpoint()
        chances, moves, loglik = chains.infer(*model.scores(values))
        if (converged := loglik - last < TOLERANCE * len(values)) or done == rounds:
            break
        by_state, moves, last = np.ascontiguousarray(chances.T), moves + 1e-100, loglik
        model = replace(
            model,
            start=chances[chains.firsts].mean(axis=0),
            moves=moves / moves.sum(axis=1, keepdims=True),
            emissions=tuple(each.learned(own, by_state) for each, own in zip(model.emissions, values.T)),
        )
    return replace(model, loglik=loglik, converged=converged)


def _guesses(
    x: Frame, k: int, rng: np.random.Generator
) -> Iterator[tuple[Array, Array, tuple[Emission, ...]]]:
    """Draw first models, whose states are centred on rows and tend to last."""
    columns = [(each, own, np.nanmean(own), np.nanstd(own)) for each, own in zip(x.variables, x.values.T)]
    while True:
        emissions, places = [], rng.choice(len(x), k, replace=False)
        for variable, values, mean, sd in columns:
            if variable.levels:
                figures = rng.dirichlet(np.ones(len(variable.levels)), k).T
            else:
                figures = np.array([np.nan_to_num(values[places], nan=mean), sd * rng.uniform(0.5, 1, k)])
            emissions.append(Emission(variable.name, variable.levels, figures))
        stay = rng.uniform(0, 0.9)
        yield np.full(k, 1 / k), stay * np.eye(k) + (1 - stay) / k, tuple(emissions)


def _has_shrunk(model: HiddenMarkov, values: Array) -> bool:
    return any(
        not each.levels and each.figures[1].min() ** 2 < 2 * LEAST_VARIANCE * np.nanvar(own)
        for each, own in zip(model.emissions, values.T)
    )


def _resolve_params(data: Data, params: Mapping[str, Any]) -> Mapping[str, Any]:
    columns = zip(data.x.variables, data.x.values.T)
    if constant := [each.name for each, own in columns if len(np.unique(own[~np.isnan(own)])) < 2]:
        message = f"`hmm` cannot use a column that never varies: {listing(constant)}."
        raise SlangError(message, "Leave it out of the formula.")
    if 2 * params["k"] > len(data):
        raise SlangError(f"`k` is {params['k']:,}, and {len(data):,} rows are too few for so many states.")
    limits.check_matrix("The working matrix of `hmm`", 8 * len(data), params["k"], "Lower `k`.")
    return params


@Learner(
    model=HiddenMarkov,
    params={
        "k": Whole("How many states.", 2, low=1, high=100),
        "time": CarriedColumn("The column that orders the rows; if absent, they are in order.", None),
        "sequence": CarriedColumn("The column that tells several sequences apart.", None),
        "nstart": Whole("How many random starts to try.", 10, low=1),
        "maxit": Whole("The most rounds of the EM algorithm.", 500, low=1),
    },
    targets=("none",),
    missing="keep",
    design=False,
    resolve_params=_resolve_params,
    summary=("conditionals", "transitions", "glance"),
    effort=30,
    example='data("airquality")\n~ Temp + Ozone | hmm(2) | conditionals; transitions; clusters',
)
def hmm(
    data: Data,
    rng: np.random.Generator,
    k: int,
    time: str | None,
    sequence: str | None,
    nstart: int,
    maxit: int,
) -> HiddenMarkov:
    """A hidden Markov model puts each row in a state that depends on the state of the row before it.

    Within a state the columns are independent: numbers are normal, and each level has its own probability.
    """
    chains = Chains.of(data.x, sequence, time)
    x = data.x.take(chains.order)
    values = np.asfortranarray(x.values)
    guesses = [HiddenMarkov(*each, sequence, time) for each in islice(_guesses(x, k, rng), nstart)]
    tries = partial(_improved, chains=chains, values=values, rounds=min(FIRST_ROUNDS, maxit))
    tried = parallel_map(tries, guesses) if len(x) >= FEWEST_THREADED else map(tries, guesses)
    for each in sorted(tried, key=lambda each: -each.loglik):
        model = _improved(each, chains, values, max(maxit - FIRST_ROUNDS, 0))
        if not _has_shrunk(model, values):
            break
    else:
        note("A state of `hmm` holds just one value of a number. Lower `k`, or make that column a factor.")
    if not model.converged:
        note("`hmm` stopped before it converged. Raise `maxit`, or lower `k`.")
    order = np.argsort(-chains.infer(*model.scores(values)).chances.sum(axis=0), kind="stable")
    emissions = tuple(replace(each, figures=each.figures[:, order]) for each in model.emissions)
    return replace(model, start=model.start[order], moves=model.moves[order][:, order], emissions=emissions)
