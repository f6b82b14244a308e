"""This module trains a small neural network on each inner fold, all of them in the same matrix products."""

from __future__ import annotations

import time
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from slang.core.parallel import checkpoint
from slang.core.tags import stored
from slang.data.table import Array
from slang.formula.frame import Frame
from slang.models.folds import InnerFolds
from slang.models.inputs import Scaling
from slang.models.learner import Model
from slang.models.scores import expected, response, row_weights, starting_scores, target_rows
from slang.models.smooth.features import Curves, features, in_pieces, relevant_curves
from slang.tasks.prediction import Prediction

_LOOKS = 10


@stored("auto.network")
@dataclass(frozen=True, eq=False)
class Networks(Model):
    """`Networks` averages the scores of one network for each fold.

    `layers` has the weights by fold, output and input, where the last input is the constant 1.
    """

    curves: tuple[Curves, ...]
    layers: tuple[Array, ...]
    target: Scaling | None

    def predict(self, x: Frame) -> Prediction:
        scores = (
            _forward(self.layers, features(self.curves, piece).T.astype(float))[-1] for piece in in_pieces(x)
        )
        return Prediction(response(np.hstack([each.mean(axis=0) for each in scores]).T, self.target))


def _forward(layers: tuple[Array, ...], inputs: Array) -> list[Array]:
    """Return the inputs, each hidden layer's outputs and the scores, all with a column for each row."""
    outputs = [inputs]
    for layer in layers:
        sums = layer[..., :-1] @ outputs[-1]
        sums += layer[..., -1:]
        outputs.append(sums if layer is layers[-1] else np.maximum(sums, 0, out=sums))
    return outputs


@dataclass(frozen=True)
class Schedule:
    """A `Schedule` has a network's settings. It makes so many `passes` over the rows, in at most `steps`."""

    passes: int = 15
    steps: int = 400
    width: int = 48
    rate: float = 0.012
    decay: float = 0.1
    pieces: int = 12


def fit_networks(
    folds: InnerFolds, relevance: Array, schedule: Schedule, rng: np.random.Generator, deadline: float
) -> tuple[Networks, Array]:
    """Train by AdamW at a falling rate, and keep the weights that predict the held-out rows best."""
    data, classes, (target, y) = folds.data, len(folds.data.classes), target_rows(folds.data)
    batch, width = int(np.clip(len(data) // 16, 16, max(128, min(len(data) // 200, 1024)))), schedule.width
    steps = _LOOKS * max(min(schedule.steps, schedule.passes * len(data) // batch) // _LOOKS, 4)
    curves = []
    for each in relevant_curves(data.x, relevance, schedule.pieces, line=1, ramps=3):
        heights = each.heights - each.apply(data.x).mean(axis=0)[:, None]
        curves.append(replace(each, heights=heights * relevance[each.column]))
    x, weights = features(tuple(curves), data.x), row_weights(data).astype("f")
    shapes = [
        (len(folds.held_out), out, size + 1) for size, out in pairwise([x.shape[1], width, width, len(y)])
    ]
    flat, gradient, momentum, spread = np.zeros((4, sum(map(np.prod, shapes))), "f")

    def unflattened(values: Array) -> tuple[Array, ...]:
        parts = np.split(values, np.cumsum([np.prod(shape) for shape in shapes]))
        return tuple(part.reshape(shape) for part, shape in zip(parts, shapes))

    layers, gradients = unflattened(flat), unflattened(gradient)
    layers[0][:] = rng.normal(size=shapes[0]) * 0.5 / np.sqrt(x.var(axis=0).sum() + 1)
    layers[1][:] = rng.normal(size=shapes[1]) / np.sqrt(width)
    layers[2][..., -1] = starting_scores(y, weights, classes)
    drawn = np.array(
        [np.resize(rng.permutation(np.flatnonzero(~held)), steps * batch) for held in folds.held_out]
    )
    least = np.inf
    for step, rows in enumerate(np.split(drawn, steps, axis=1), 1):
        checkpoint()
        *outputs, scores = _forward(layers, x[rows].transpose(0, 2, 1))
        errors = (expected(scores, classes) - y[:, rows].transpose(1, 0, 2)) * weights[rows][:, None]
        for layer, own, inputs in zip(layers[::-1], gradients[::-1], outputs[::-1]):
            own[..., :-1], own[..., -1] = errors @ inputs.transpose(0, 2, 1), errors.sum(axis=2)
            if layer is not layers[0]:
                errors = layer[..., :-1].transpose(0, 2, 1) @ errors
                errors *= inputs > 0
        pace = schedule.rate * min(step / 20, 1 - (step - 1) / steps)
        momentum += 0.1 * (gradient - momentum)
        spread += 0.05 * (gradient * gradient + 1e-10 - spread)
        flat *= 1 - pace * schedule.decay
        flat -= pace * momentum / np.sqrt(spread)
        if step % (steps // _LOOKS) == 0:
            parts = (
                _forward(tuple(each[at] for each in layers), x[held].T)[-1]
                for at, held in enumerate(folds.held_out)
            )
            predicted = response(np.hstack(list(parts)).T, target)
            if (loss := folds.loss(predicted)) < least or least == np.inf:
                least, kept, best = loss, flat.copy(), predicted
            # Squared errors swing widely while the rate is high.
            if loss > (1.2 if classes else 2) * least or time.monotonic() > deadline:
                break
    return Networks(tuple(curves), unflattened(kept), target), best
