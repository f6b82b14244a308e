"""This module defines the `lvq` learner, which is learning vector quantisation."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from slang.core.errors import SlangError
from slang.core.parallel import checkpoint, parallel_map
from slang.core.params import Flag, Whole
from slang.core.tags import stored
from slang.data.table import Array, Table
from slang.formula.frame import Data, Frame, shuffled_by_class
from slang.models import abilities
from slang.models.calibration import sharpness
from slang.models.inputs import Scaling, softmax
from slang.models.learner import Learner, Model
from slang.tasks.prediction import Prediction

# The defaults of class::lvqinit, olvq1 and lvq1.
_VOTERS = 5
_FIRST_DRAWS, _FIRST_RATE = 40, 0.3
_LATER_DRAWS, _LATER_RATE = 100, 0.03
_DRAWS_A_PIECE = 200
_CELLS_A_PIECE = 2**19
_CALIBRATION_ROWS = 5_000
_MOST_WORK = 1e13


@stored("lvq")
@dataclass(frozen=True, eq=False)
class Codebook(Model):
    """A `Codebook` is a fitted `lvq` model. Its `prototypes` are in class order, with offsets `starts`."""

    scaling: Scaling
    prototypes: Array
    starts: Array
    sharpness: float
    rows: int

    def predict(self, x: Frame) -> Prediction:
        return Prediction(softmax(self.sharpness * self.closeness(self.scaling(x.design))))

    def closeness(self, rows: Array) -> Array:
        """Return minus half the squared distance to each class's nearest prototype, up to a constant."""
        centre = self.prototypes.mean(axis=0)
        prototypes = self.prototypes - centre
        halves = 0.5 * np.square(prototypes).sum(axis=1)
        size = max(_CELLS_A_PIECE // len(prototypes), 64)

        def measure(start: int) -> Array:
            scores = (rows[start : start + size] - centre) @ prototypes.T - halves
            return np.maximum.reduceat(scores, self.starts, axis=1)

        return np.concatenate(parallel_map(measure, range(0, max(len(rows), 1), size)))

    @abilities.glance
    def glance(self) -> Table:
        return Table.from_rows([{"n": self.rows, "size": len(self.prototypes)}])


def _first_prototypes(rows: Array, y: Array, size: int, rng: np.random.Generator) -> Array:
    """Draw each class's share of `size` rows, preferring those that their neighbours classify correctly."""
    from slang.models.neighbours.nearest import nearest

    shuffled = shuffled_by_class(len(y), rng, y)
    quotas = np.maximum(np.round(size * np.bincount(y) / len(y)), 1).astype(int)
    tried = np.concatenate([shuffled[y[shuffled] == each][: 4 * n + 20] for each, n in enumerate(quotas)])
    # The nearest row is the candidate itself, or a copy of it.
    voters = y[nearest(rows, min(_VOTERS + 1, len(y)), rows[tried])[0][:, 1:]]
    most = (voters[:, :, None] == voters[:, None]).sum(axis=2).max(axis=1)
    tried = tried[np.argsort((voters == y[tried, None]).sum(axis=1) < most, kind="stable")]
    return np.concatenate([tried[y[tried] == each][:n] for each, n in enumerate(quotas)])


def _resolve_params(data: Data, params: Mapping[str, Any]) -> Mapping[str, Any]:
    classes, width = len(data.classes), data.x.layout.width
    size = min(params["size"] or round(0.4 * classes * (classes - 1 + width / 2)), len(data))
    if (_FIRST_DRAWS + _LATER_DRAWS) * size**2 * (width + 8) > _MOST_WORK:
        raise SlangError(f"`lvq` would take hours with {size:,} prototypes.", "Give a smaller `size`.")
    return {**params, "size": size}


@Learner(
    model=Codebook,
    params={
        "size": Whole(
            "The number of prototypes; if absent, 0.4 * classes * (classes - 1 + columns / 2).", None, low=1
        ),
        "scale": Flag("Whether numbers are scaled to a standard deviation of 1 first.", True),
    },
    targets=("classes",),
    resolve_params=_resolve_params,
    summary=("glance",),
    effort=3,
    example='data("iris")\nSpecies ~ . | lvq(size=10)',
)
def lvq(data: Data, rng: np.random.Generator, size: int, scale: bool) -> Codebook:
    """Learning vector quantisation learns a few prototypes, and gives a row the class of the nearest one."""
    from slang.models.networks.kernels import move_prototypes

    design, classes = data.x.design, len(data.classes)
    scaling = Scaling.of_design(design) if scale else Scaling.of(design, spared=True)
    rows = np.ascontiguousarray(scaling(design))
    chosen = _first_prototypes(rows, data.y, size, rng)
    prototypes, labels, rates = rows[chosen], data.y[chosen], np.full(len(chosen), _FIRST_RATE)
    later = np.linspace(_LATER_RATE, 0, _LATER_DRAWS * len(chosen), endpoint=False)
    for draws, fading in ((_FIRST_DRAWS, np.empty(0)), (_LATER_DRAWS, later)):
        drawn = rng.integers(len(data), size=draws * len(chosen))
        for start in range(0, len(drawn), _DRAWS_A_PIECE):
            checkpoint()
            piece = slice(start, start + _DRAWS_A_PIECE)
            move_prototypes(rows, data.y, drawn[piece], prototypes, labels, rates, _FIRST_RATE, fading[piece])
    book = Codebook(scaling, prototypes, np.searchsorted(labels, np.arange(classes)), 1.0, len(data))
    sample = rng.permutation(len(data))[:_CALIBRATION_ROWS]
    return replace(book, sharpness=sharpness(book.closeness(rows[sample]), data.y[sample]))
