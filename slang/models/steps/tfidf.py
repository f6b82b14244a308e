"""This module defines the `tfidf` step."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from slang.core import limits
from slang.core.parallel import checkpoint, parallel_map
from slang.core.params import PredictorName, Whole
from slang.core.tags import stored
from slang.data.table import Array, Column
from slang.formula.frame import Data, Frame
from slang.formula.layout import Variable
from slang.models.learner import Learner
from slang.models.step import Step, Transform
from slang.models.steps._targets import inner_folds, row_weights, target_columns, target_names
from slang.models.steps._terms import position, replaced
from slang.models.steps._words import weighed, word_counts

MOST_WORDS = 100_000
OWN_COLUMNS, ROWS_A_COLUMN = 50, 100
_PHRASE_WEIGHT = 0.7
_TOLERANCE = 3e-3
# A new vocabulary is next applied to the rows that it came from, and reading them is most of the step's time.
_just_read: WeakKeyDictionary[Vocabulary, tuple[Frame, Any]] = WeakKeyDictionary()


@stored("tfidf.vocabulary")
@dataclass(frozen=True, eq=False)
class Vocabulary:
    """A `Vocabulary` holds the words of one text variable, each with its inverse document frequency.

    The words at `own` get a column each. `slopes` turns all the words into a score for each target column.
    `towards` names what a high value of each score means, or the low and the high end of a lone one.
    """

    column: int
    variables: tuple[Variable, ...]
    words: tuple[str, ...]
    rarity: Array
    own: Array
    slopes: Array
    ngrams: int
    towards: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        return self.variables[0].source

    def matrix(self, x: Frame) -> Any:
        rows, matrix = _just_read.pop(self, (None, None))
        if rows is x:
            return matrix
        return weighed(_counts(x, self.column, self.ngrams, self.words)[0], self.rarity)

    def put(self, x: Frame, matrix: Any, scores: Array) -> Frame:
        return replaced(x, self.column, self.variables, np.hstack([scores, matrix[:, self.own].toarray()]))


@stored("tfidf")
@dataclass(frozen=True, eq=False)
class Words(Transform):
    """`Words` is the transform that replaces texts by numbers that stand for their words."""

    texts: tuple[Vocabulary, ...]
    seed: int

    def apply(self, x: Frame) -> Frame:
        for text in self.texts:
            matrix = text.matrix(x)
            x = text.put(x, matrix, matrix @ text.slopes)
        return x

    def apply_to_training(self, data: Data) -> Data:
        """Score each row by the other folds, so that no row's column holds its own target."""
        if data.y is None:
            return super().apply_to_training(data)
        x = data.x
        for text in self.texts:
            matrix = text.matrix(data.x)
            x = text.put(x, matrix, _held_out_scores(matrix, data, self.seed))
        return replace(data, x=x)


def _counts(
    x: Frame, column: int, ngrams: int, words: tuple[str, ...] | None = None
) -> tuple[Any, list[str]]:
    """Count the words of each row. Each distinct text is read once, and a missing one has no words."""
    texts = Column.coded(x.values[:, column], x.variables[column].levels).without_unused_levels()
    counts, found = word_counts([*texts.levels, ""], ngrams, words)
    return counts[np.nan_to_num(texts.values, nan=len(texts.levels)).astype(np.intp)], found


def _ridge(matrix: Any, y: Array, weights: Array) -> Array:
    """Return the slopes of a ridge regression with a penalty of 1, which suits rows of length 1.

    It takes steps of conjugate gradients for all the columns of `y` at once, and never centres the matrix.
    """
    shares, weights = weights / (weights.sum() or 1), weights[:, None]
    residual = matrix.T @ (weights * (y - shares @ y))
    slopes, direction, size = np.zeros_like(residual), residual.copy(), np.square(residual).sum(axis=0)
    # Where all rows have the same words, what is left is rounding.
    enough = _TOLERANCE**2 * size + 1e-20 * np.square(y).sum(axis=0)
    while (size > enough).any():
        checkpoint()
        scores = matrix @ direction
        moved = matrix.T @ (weights * (scores - shares @ scores)) + direction
        step = np.divide(size, (direction * moved).sum(axis=0), out=np.zeros_like(size), where=size > 0)
        slopes += step * direction
        residual -= step * moved
        before, size = size, np.square(residual).sum(axis=0)
        direction = residual + size / np.where(before > 0, before, 1) * direction
    return slopes


def _held_out_scores(matrix: Any, data: Data, seed: int) -> Array:
    y, weights = target_columns(data), row_weights(data)
    scores = np.zeros(y.shape)

    def score(held: Array) -> None:
        scores[held] = matrix[held] @ _ridge(matrix[~held], y[~held], weights[~held])

    parallel_map(score, inner_folds(data, seed))
    return scores


def _towards(data: Data) -> tuple[str, ...]:
    if len(data.classes) == 2:
        return data.classes[1 - data.positive], data.classes[data.positive]
    if data.y is not None and data.y.ndim > 1:
        return "low risk", "high risk"
    return data.classes or ("low", "high")


def _suited(params: dict[str, Any], learner: Learner) -> dict[str, Any]:
    """Give words no columns by default where the learner would fit their noise, or be slowed by them."""
    return params if learner.selective else params | {"k": params["k"] or 0}


def _vocabulary(data: Data, name: str, k: int, ngrams: int) -> Vocabulary:
    column = position(data.x, name)
    counts, words = _counts(data.x, column, ngrams)
    rows = np.bincount(counts.indices, minlength=len(words))
    kept = np.argsort(-rows, kind="stable")[: min(MOST_WORDS, np.count_nonzero(rows > 1))]
    rarity = 1 + np.log((1 + len(data)) / (1 + rows[kept]))
    rarity[[" " in words[at] for at in kept]] *= _PHRASE_WEIGHT
    matrix = weighed(counts[:, kept].sorted_indices(), rarity)
    if data.y is None:
        names, slopes, merits = [], np.zeros((len(kept), 0)), matrix.sum(axis=0)
    else:
        names = target_names(data, f"{name}_score")
        slopes = _ridge(matrix, target_columns(data), row_weights(data))
        variances = (matrix * matrix).sum(axis=0) - matrix.sum(axis=0) ** 2 / len(data)
        merits = (slopes**2).sum(axis=1) * variances
    own = np.argsort(-merits, kind="stable")[:k]
    limits.check_matrix("The words' columns", len(data), len(own), "Lower `k`.")
    names += [f"{name}[{words[at]}]" for at in kept[own]]
    variables = tuple(Variable(each, source=name) for each in names)
    made = Vocabulary(
        column, variables, tuple(words[at] for at in kept), rarity, own, slopes, ngrams, _towards(data)
    )
    _just_read[made] = data.x, matrix
    return made


@Step(
    params={
        "...": PredictorName("The columns of text.", kinds=("factor",)),
        "k": Whole(
            "How many words get a column of their own. If absent, trees and `auto` get one for "
            f"every {ROWS_A_COLUMN} training rows up to {OWN_COLUMNS}, models with no target get "
            f"{OWN_COLUMNS}, and others none.",
            None,
            low=0,
        ),
        "ngrams": Whole("The most words in a phrase that counts as one word.", 2, low=1, high=3),
    },
    reshapes=True,
    raw=True,
    order=-1,
    sees_target=True,
    suited=_suited,
    summary=("words",),
    example='data("mtcars")\nmpg ~ wt + model | tfidf(model) | lm',
)
def tfidf(
    data: Data, rng: np.random.Generator, rest: list[tuple[Any, str]], k: int | None, ngrams: int
) -> Words:
    """Replaces free text by a score from all its words, and a column for each of the most telling ones.

    Words are weighed by TF-IDF. The score is a ridge regression of the target on them, found out of fold.
    The report `words` shows which words move it most.
    """
    if data.y is None:
        k = k or OWN_COLUMNS
    elif k is None:
        k = min(OWN_COLUMNS, len(data) // ROWS_A_COLUMN)
    names = dict.fromkeys(name for _, name in rest)
    return Words(tuple(_vocabulary(data, name, k, ngrams) for name in names), int(rng.integers(2**31)))
