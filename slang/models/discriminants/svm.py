"""This module defines the `svm` learner, which fits support vector machines to classes or numbers."""

from __future__ import annotations

import itertools
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from slang.core.errors import SlangError
from slang.core.notes import announce, note
from slang.core.parallel import parallel_map
from slang.core.params import Choice, Flag, Number, Whole
from slang.core.tags import stored
from slang.data.table import Array, Table
from slang.formula.frame import Data, Frame
from slang.formula.layout import Layout
from slang.models import abilities
from slang.models.calibration import coupled, platt
from slang.models.discriminants.smo import CELLS_A_PIECE, KERNELS, Kernel, Solver
from slang.models.inputs import Scaling, logistic
from slang.models.learner import Learner, Model
from slang.tasks.prediction import Prediction

_CALIBRATION_ROWS_A_CLASS = 400
_MOST_CLASSES = 200
# Work is measured as rows squared times (columns + 50). One core does about 2e9 of it in a second.
_SLOW_WORK, _MOST_WORK = 2e10, 1e13


@stored("svm.margins")
@dataclass(frozen=True, eq=False)
class DecisionFunctions:
    """`DecisionFunctions` holds the solution: a function for each pair of classes, or one for numbers.

    The support `vectors` are sorted by class, and `sizes` counts those of each. `weights` has a row for each
    class other than a vector's own.
    """

    kernel: Kernel
    vectors: Array
    sizes: Array
    weights: Array
    intercepts: Array

    def decisions(self, rows: Array) -> Array:
        """Return a column for each pair of classes, which is positive for the first of the pair."""
        size = max(CELLS_A_PIECE // max(len(self.vectors), 1), 64)
        pieces = [rows[start : start + size] for start in range(0, max(len(rows), 1), size)]
        return np.concatenate(parallel_map(self._decide, pieces)) + self.intercepts

    def _decide(self, rows: Array) -> Array:
        similarity = self.kernel.between(rows, self.vectors)
        if len(self.intercepts) == 1:
            return similarity @ self.weights.T
        ends = itertools.pairwise([0, *np.cumsum(self.sizes)])
        sums = np.stack([similarity[:, start:end] @ self.weights[:, start:end].T for start, end in ends], 1)
        first, second = np.triu_indices(len(self.sizes), 1)
        return sums[:, first, second - 1] + sums[:, second, first]


@stored("svm")
@dataclass(frozen=True, eq=False)
class SvmModel(Model):
    """An `SvmModel` is a fitted support vector machine.

    Internally, classes are numbered by `ranks`. `sigmoids` has Platt's slope and intercept for each pair.
    """

    scaling: Scaling
    margins: DecisionFunctions
    rows: int
    cost: float
    target: Scaling | None
    ranks: Array
    sigmoids: Array

    def predict(self, x: Frame) -> Prediction:
        rows = self.scaling(_coding(x.layout).design(x.values))
        if self.target:
            return Prediction(self.target.undone(self.margins.decisions(rows)[:, 0]))
        size = max(4 * CELLS_A_PIECE // len(self.ranks) ** 2, 1)
        starts = range(0, max(len(rows), 1), size)
        return Prediction.concat([self._classify(rows[start : start + size]) for start in starts])

    def _classify(self, rows: Array) -> Prediction:
        decisions = self.margins.decisions(rows)
        first, second = np.triu_indices(len(self.ranks), 1)

        def by_pair(firsts: Array) -> Array:
            wins = np.zeros((len(rows), len(self.ranks), len(self.ranks)))
            wins[:, first, second], wins[:, second, first] = firsts, 1.0 - firsts
            return wins

        chances = logistic(decisions * self.sigmoids[:, 0] + self.sigmoids[:, 1]).clip(1e-7, 1 - 1e-7)
        shares = coupled(by_pair(chances))[:, self.ranks]
        votes = by_pair(decisions > 0).sum(axis=2)
        return Prediction(shares, np.argsort(self.ranks)[votes.argmax(axis=1)])

    @abilities.glance
    def glance(self) -> Table:
        kernel = self.margins.kernel
        gamma = {} if kernel.name == "linear" else {"gamma": kernel.gamma}
        settings = {"n": self.rows, "kernel": kernel.name, "cost": self.cost, **gamma}
        return Table.from_rows([settings | {"support_vectors": len(self.margins.vectors)}])


def _coding(layout: Layout) -> Layout:
    """Code factors as e1071 does, with no intercept, so the first factor by name keeps all its levels."""
    terms = sorted(layout.terms, key=lambda term: (len(term.parts), term.label))
    return Layout(layout.variables, tuple(terms), intercept=False)


def _regression(solve: Solver, y: Array, cost: float, epsilon: float) -> DecisionFunctions:
    """Fit numbers. Each row has one weight that pulls the function up, and one that pulls it down."""
    targets, bounds = np.append(y - epsilon, y + epsilon), np.repeat([cost, -cost], len(y))
    both, intercept = solve(np.tile(np.arange(len(y)), 2), targets, bounds)
    weights = both.reshape(2, -1).sum(axis=0)
    support = np.flatnonzero(weights)
    sizes, intercepts = np.array([len(support)]), np.array([intercept])
    return DecisionFunctions(solve.kernel, solve.rows[support], sizes, weights[None, support], intercepts)


def _pairwise(solve: Solver, y: Array, cost: float, chosen: Array) -> DecisionFunctions:
    """Fit each pair of classes to the chosen rows."""
    members = [chosen[y[chosen] == each] for each in range(y.max() + 1)]
    weights = np.zeros((len(members) - 1, len(y)))

    def fit(pair: tuple[int, int]) -> float:
        first, second = pair
        points = np.concatenate([members[first], members[second]])
        signs = np.where(y[points] == first, 1.0, -1.0)
        found, intercept = solve(points, signs, cost * signs)
        weights[np.where(signs > 0, second - 1, first), points] = found
        return intercept

    intercepts = np.array(parallel_map(fit, list(itertools.combinations(range(len(members)), 2))))
    order = np.concatenate(members)
    support = order[weights[:, order].any(axis=0)]
    sizes = np.bincount(y[support], minlength=len(members))
    return DecisionFunctions(solve.kernel, solve.rows[support], sizes, weights.take(support, 1), intercepts)


def _calibrated(solve: Solver, y: Array, cost: float, folds: Array) -> tuple[DecisionFunctions, Array]:
    """Fit all rows, and fit each pair's sigmoid on as many held-out folds as give it enough rows."""
    classes = y.max() + 1
    held = [np.flatnonzero(folds == fold) for fold in np.unique(folds)]
    held = held[: -(-_CALIBRATION_ROWS_A_CLASS * classes // len(held[0]))]
    everything = np.arange(len(y))
    # A class that lies within one fold stays in training, so that every fit has every pair.
    kept = []
    for rows in held:
        confined = np.bincount(y[rows], minlength=classes) == np.bincount(y)
        kept.append(np.setdiff1d(everything, rows[~confined[y[rows]]], assume_unique=True))
    margins, *inner = parallel_map(lambda rows: _pairwise(solve, y, cost, rows), [everything, *kept])
    decisions = np.concatenate([each.decisions(solve.rows[rows]) for each, rows in zip(inner, held)])
    actual = y[np.concatenate(held)]
    sigmoids = []
    for pair, (first, second) in enumerate(itertools.combinations(range(classes), 2)):
        among = (actual == first) | (actual == second)
        sigmoids.append(platt(decisions[among, pair], actual[among] == first) if among.any() else (1.0, 0.0))
    return margins, np.array(sigmoids)


def _resolve_params(data: Data, params: Mapping[str, Any]) -> Mapping[str, Any]:
    work = len(data) ** 2 * (data.x.layout.width + 50)
    others = "`boost`, `rf` and `nn` grow only in step with the rows."
    if len(data.classes) > _MOST_CLASSES:
        message = f"`svm` fits every pair of classes, and takes at most {_MOST_CLASSES} classes"
        raise SlangError(f"{message}; there are {len(data.classes):,}.", "Use `rf`, `lda` or `knn`.")
    if work > _MOST_WORK:
        raise SlangError(f"`svm` would take hours on {len(data):,} rows.", f"Use fewer rows. {others}")
    if work > _SLOW_WORK:
        message = f"`svm` is slow on so many rows: its time grows with their square. {others}"
        note(message)
        announce(message)
    idle = {
        "gamma": params["gamma"] is not None and params["kernel"] == "linear",
        "degree": params["degree"] != 3 and params["kernel"] != "polynomial",
        "coef0": params["coef0"] != 0 and params["kernel"] not in ("polynomial", "sigmoid"),
        "epsilon": params["epsilon"] != 0.1 and bool(data.classes),
    }
    if any(idle.values()):
        note("With this kernel and target, `svm` has no use for", (name for name in idle if idle[name]))
    return params


@Learner(
    model=SvmModel,
    params={
        "kernel": Choice("How the similarity of two rows is measured.", "radial", words=KERNELS),
        "cost": Number("The price of a row inside the margin; higher fits more closely.", 1.0, above=0),
        "gamma": Number("How fast similarity falls with distance; 1 / columns if absent.", None, above=0),
        "degree": Whole("The degree of the polynomial kernel.", 3, low=1),
        "coef0": Number("The constant in the polynomial and sigmoid kernels.", 0.0),
        "epsilon": Number("For numbers, the size of error that costs nothing.", 0.1, low=0),
        "scale": Flag("Whether numbers, and a numeric target, are scaled first.", True),
    },
    resolve_params=_resolve_params,
    summary=("glance",),
    effort=100,
    ranges={"cost": (1.0, 0.1, 10.0, 100.0), "gamma": (None, 0.002, 0.02, 0.2)},
    example='data("iris")\nSpecies ~ . | svm(cost=c(1, 10))',
)
def svm(
    data: Data,
    rng: np.random.Generator,
    kernel: str,
    cost: float,
    gamma: float | None,
    degree: int,
    coef0: float,
    epsilon: float,
    scale: bool,
) -> SvmModel:
    """Fits a support vector machine. Each pair of classes votes, and probabilities come from inner folds."""
    coding = _coding(data.x.layout)
    design = coding.design(data.x.values)
    has_factor = [any(coding.variables[part[0]].levels for part in term.parts) for term in coding.terms]
    scaling = Scaling.of(design, spared=np.array(has_factor)[coding.design_terms] | (not scale))
    if kernel == "linear" and not scale:  # Centring changes only the intercept, and spares digits.
        scaling = Scaling(design.mean(axis=0), scaling.factor)
    solve = Solver(
        np.ascontiguousarray(scaling(design)), Kernel(kernel, gamma or 1 / coding.width, degree, coef0)
    )
    if not data.classes:
        target = Scaling.of(data.y, spared=not scale)
        margins = _regression(solve, target(data.y), cost, epsilon)
        return SvmModel(scaling, margins, len(data), cost, target, np.empty(0, np.intp), np.empty((0, 2)))
    # Like e1071, numbers the classes by their first rows, which also settles a tied vote.
    ranks = np.argsort(np.argsort(np.unique(data.y, return_index=True)[1]))
    margins, sigmoids = _calibrated(solve, ranks[data.y], cost, data.folds(5, rng))
    return SvmModel(scaling, margins, len(data), cost, None, ranks, sigmoids)
