"""This module defines the `nn` learner, which is a neural network with one hidden layer."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from slang.core import limits
from slang.core.parallel import parallel_map
from slang.core.params import ColumnName, Number, Whole
from slang.core.tags import stored
from slang.data.table import Array, Table
from slang.formula.frame import Data, Frame
from slang.models import abilities
from slang.models.inputs import Scaling, labels_by_size, logistic, softmax
from slang.models.lbfgs import minimise
from slang.models.learner import Learner, Model
from slang.models.networks._inputs import input_layer, scaled_design, scaling_and_order
from slang.tasks.prediction import Prediction

_SINGLE_PRECISION_ROWS = 5_000
_ROWS_A_BLOCK = 8_192
_PERFECT_FIT = 1e-4

# Some rows' inputs, wanted outputs and case weights.
Block = tuple[Array, Array, Array]


@stored("nn")
@dataclass(frozen=True, eq=False)
class Network(Model):
    """A `Network` is a fitted neural network with one hidden layer.

    Each layer has a row for each of its units, with the bias last. `target` scales a numeric target.
    """

    scaling: Scaling
    hidden: Array
    output: Array
    target: Scaling | None
    rows: int
    loss: float
    iterations: int
    converged: bool
    losses: tuple[float, ...] = ()

    def predict(self, x: Frame) -> Prediction:
        units = logistic(scaled_design(x, self.scaling) @ self.hidden[:, :-1].T + self.hidden[:, -1])
        scores = units @ self.output[:, :-1].T + self.output[:, -1]
        return Prediction(self.target.undone(scores[:, 0]) if self.target else softmax(scores))

    @abilities.network
    def network(self, data: Data) -> tuple[Table, Table]:
        slopes = self.hidden[:, :-1] * self.scaling.factor
        hidden, output = (
            np.column_stack([slopes, self.hidden[:, -1] - slopes @ self.scaling.centre]),
            self.output,
        )
        if self.target:
            output = output / (self.target.factor or np.inf)
            output[:, -1] += self.target.centre
        units = [f"h{unit + 1}" for unit in range(len(hidden))]
        layers = [
            (data.x.layout.design_names, units, hidden, self.hidden),
            (units, data.classes or ["output"], output, self.output),
        ]
        rows = [
            {"layer": layer, "from": source, "to": unit, "weight": raw[at, by], "scaled": scaled[at, by]}
            for layer, (sources, fed, raw, scaled) in enumerate(layers, 1)
            for at, unit in enumerate(fed)
            for by, source in [(-1, "(bias)"), *enumerate(sources)]
            if scaled[at].any()
        ]
        return Table.from_rows(rows), Table.of(
            {"iteration": np.arange(len(self.losses)), "loss": self.losses}
        )

    @abilities.glance
    def glance(self) -> Table:
        shape = {"n": self.rows, "size": len(self.hidden)}
        fit = {"loss": self.loss, "iterations": self.iterations, "converged": self.converged}
        return Table.from_rows([shape | fit])


class _Objective:
    """`_Objective` is nnet's criterion: squared error or cross-entropy, plus `decay` times squared weights.

    Arrays have a column for each training row, and come in blocks that stay in the processor's cache.
    """

    def __init__(self, blocks: list[Block], size: int, decay: float, classify: bool) -> None:
        self.blocks, self.size, self.decay, self.classify = blocks, size, decay, classify
        inputs, wanted, _ = blocks[0]
        self.dtype = inputs.dtype
        self.hidden_count = size * inputs.shape[0]
        self.count = self.hidden_count + len(wanted) * (size + 1)

    def layers(self, weights: Array) -> tuple[Array, Array]:
        hidden, output = weights[: self.hidden_count], weights[self.hidden_count :]
        return hidden.reshape(self.size, -1), output.reshape(-1, self.size + 1)

    def __call__(self, weights: Array) -> tuple[float, Array]:
        layers = self.layers(weights.astype(self.dtype))
        value, gradient = self.decay * (weights @ weights), 2 * self.decay * weights
        hidden_gradient, output_gradient = self.layers(gradient)
        for loss, hidden, output in parallel_map(lambda block: self._pass(*block, *layers), self.blocks):
            value += loss
            hidden_gradient += hidden
            output_gradient += output
        return float(value), gradient

    def _pass(
        self, inputs: Array, wanted: Array, counts: Array, hidden: Array, output: Array
    ) -> tuple[float, Array, Array]:
        units = np.empty((self.size + 1, inputs.shape[1]), self.dtype)
        units[-1] = 1
        active = logistic(hidden @ inputs, out=units[:-1])
        losses, errors = self._errors(output @ units, wanted)
        loss, errors = (counts * losses).sum(dtype=float), counts * errors
        blame = np.dot(output[:, :-1].T, errors)
        blame *= active
        blame *= 1 - active
        return loss, (inputs @ blame.T).T, errors @ units.T

    def _errors(self, scores: Array, wanted: Array) -> tuple[Array, Array]:
        """Return each row's loss, and its derivative in each score."""
        if not self.classify:
            return np.square(scores - wanted), 2 * (scores - wanted)
        if len(scores) == 1:
            total = 1 + np.exp(-np.minimum(abs(scores), 50))
            likelier = 1 / total
            losses = np.maximum(scores, 0) - wanted * scores + np.log(total)
            return losses, 0.5 + np.copysign(likelier - 0.5, scores) - wanted
        scores -= scores.max(axis=0)
        odds = np.exp(np.maximum(scores, -50))
        total = odds.sum(axis=0)
        return np.log(total) - (wanted * scores).sum(axis=0), odds / total - wanted


def _blocks(x: Frame, scaling: Scaling, order: Array, wanted: Array, counts: Array) -> list[Block]:
    """Cut the rows into blocks. With many rows, single precision halves the time and loses little."""
    dtype = np.float32 if len(x) >= _SINGLE_PRECISION_ROWS else float
    blocks = []
    for start in range(0, len(x), _ROWS_A_BLOCK):
        rows = slice(start, start + _ROWS_A_BLOCK)
        inputs = input_layer(scaled_design(x.take(rows), scaling), order, dtype)
        blocks.append((inputs, wanted[:, rows].astype(dtype), counts[rows].astype(dtype)))
    return blocks


def _resolve_params(data: Data, params: Mapping[str, Any]) -> Mapping[str, Any]:
    # The optimiser keeps about thirty copies of the weights, and a pass a few of the hidden units.
    height = 30 * (data.x.layout.width + len(data.classes) + 2) + 4 * len(data)
    limits.check_matrix("The working memory of `nn`", height, params["size"], "Use a smaller `size`.")
    return params


@Learner(
    model=Network,
    aliases=("nnet",),
    params={
        "size": Whole("The number of hidden units.", 5, low=1),
        "decay": Number(
            "The penalty on squared weights; 0.01 to 1 curbs overfitting.", 0.0, low=0, simpler="higher"
        ),
        "maxit": Whole("The most iterations of the optimiser.", 100, low=1),
        "weights": ColumnName("A column that says how much each row counts in the loss.", None),
    },
    resolve_params=_resolve_params,
    effort=15,
    ranges={"size": (5, 2, 10, 20), "decay": (0.0, 0.01, 0.1, 1.0)},
    example='data("iris")\nSpecies ~ . | nn(size=3, decay=0.1)',
)
def nn(
    data: Data, rng: np.random.Generator, size: int, decay: float, maxit: int, weights: str | None
) -> Network:
    """Fits a neural network with one hidden layer of logistic units, after scaling the inputs."""
    data = data.without_weightless()
    scaling, order = scaling_and_order(data.x)
    if data.classes:
        # Two classes need one output, for the smaller; the other's score stays 0.
        by_size = labels_by_size(data.y, len(data.classes))
        scored = by_size[1:] if len(data.classes) == 2 else by_size
        target, wanted = None, data.y == scored[:, None]
    else:
        scored, target = np.zeros(1, np.intp), Scaling.of(data.y)
        wanted = target(data.y)[None]
    counts = np.ones(len(data)) if data.weights is None else data.weights
    objective = _Objective(_blocks(data.x, scaling, order, wanted, counts), size, decay, bool(data.classes))
    start = rng.uniform(-0.7, 0.7, objective.count)
    # nnet's range would saturate the hidden units of a wide table from the start.
    start[: objective.hidden_count] *= min(1, 4 / np.sqrt(len(order) + 1))
    with np.errstate(all="ignore"):
        found, loss, iterations, converged, losses = minimise(objective, start, maxit, _PERFECT_FIT)
    hidden, output = np.empty((size, len(order) + 1)), np.zeros((len(data.classes) or 1, size + 1))
    hidden[:, np.append(order, -1)], output[scored] = objective.layers(found)
    return Network(scaling, hidden, output, target, len(data), loss, iterations, converged, tuple(losses))
