"""This module defines the `boost` learner, which trains with LightGBM and predicts with its own arrays."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from slang.core.errors import SlangError
from slang.core.notes import note
from slang.core.parallel import checkpoint, parallel_map
from slang.core.params import Number, Whole
from slang.core.tags import stored
from slang.data.table import Array, Table
from slang.formula.frame import Data, Frame
from slang.models import abilities
from slang.models.inputs import Scaling, columns_by_content, labels_by_size, softmax
from slang.models.learner import Learner, Model
from slang.models.trees.levels import doubtful_levels, levels_differ, pooled_codes
from slang.models.trees.tables import importance_table
from slang.tasks.prediction import Prediction

_ROWS_A_PIECE = 2**15
_MOST_CLASSES = 1_000
# LightGBM takes what is below 1e-35 for 0.
_SMALLEST_SCALE = 1e-30
_BINNED_ROWS = 200_000
_FIXED = {
    "bagging_freq": 1,
    # LightGBM's defaults for levels suit millions of rows. It ignores a level with fewer than `cat_smooth`.
    "cat_smooth": 1,
    "cat_l2": 0,
    "max_cat_to_onehot": 1,
    "min_data_in_bin": 1,
    "feature_pre_filter": False,
    "use_missing": False,
    "deterministic": True,
    "force_col_wise": True,
    "num_threads": 1,
    "verbosity": -1,
}


@stored("boost.trees")
@dataclass(frozen=True, eq=False)
class BoostedTrees:
    """`BoostedTrees` holds many small trees, stored one after another in flat arrays.

    Tree t has `sizes[t]` splits and one leaf more, and adds to `scores[t]`. A tree's
    split i takes rows from its leaf `sources[i]` to a new leaf i + 1: those whose variable is above
    `cuts[i]`, or, where `cuts[i]` is NaN, whose level is marked in `marks` from `mark_starts[i]` on.
    """

    sizes: Array
    scores: Array
    leaves: Array
    sources: Array
    variables: Array
    cuts: Array
    gains: Array
    mark_starts: Array
    marks: Array

    def first(self, count: int) -> BoostedTrees:
        splits = self.sizes[:count].sum()
        return BoostedTrees(
            sizes=self.sizes[:count],
            scores=self.scores[:count],
            leaves=self.leaves[: splits + count],
            sources=self.sources[:splits],
            variables=self.variables[:splits],
            cuts=self.cuts[:splits],
            gains=self.gains[:splits],
            mark_starts=self.mark_starts[: splits + 1],
            marks=self.marks[: self.mark_starts[splits]],
        )

    def totals(self, values: Array, width: int, stops: set[int]) -> dict[int, Array]:
        """Return the rows' scores after each number of trees in `stops`.

        For trees this small, testing whole columns at once is faster than walking each row down.
        """
        totals, kept, split = np.zeros((width, len(values))), {}, 0
        codes = {each: values[:, each].astype(np.intp) for each in set(self.variables[np.isnan(self.cuts)])}
        splits = list(zip(self.sources.tolist(), self.variables.tolist(), self.cuts.tolist()))
        for tree, (size, score) in enumerate(zip(self.sizes.tolist(), self.scores.tolist())):
            checkpoint()
            leaves, reached = self.leaves[split + tree :], np.zeros(len(values), np.uint8)
            for new, (source, variable, cut) in enumerate(splits[split : split + size], 1):
                if cut == cut:
                    moves = values[:, variable] > cut
                else:
                    moves = self.marks[self.mark_starts[split] :].take(codes[variable])
                moves &= reached == source
                reached += moves.view(np.uint8) * (new - source)
                split += 1
            totals[score] += leaves.take(reached)
            if tree + 1 in stops:
                kept[tree + 1] = totals.T.copy()
        return kept


@stored("boost")
@dataclass(frozen=True, eq=False)
class Boosted(Model):
    """`Boosted` is a fitted gradient boosting model.

    It has one score for each class. For a numeric target it has a single score, on the scale `target`.
    """

    trees: BoostedTrees
    names: tuple[str, ...]
    classes: int
    target: Scaling | None
    rows: int
    rounds: int

    def predict(self, x: Frame) -> Prediction:
        return self.predict_together([self], x)[0]

    @classmethod
    def predict_together(cls, variants: Sequence[Self], x: Frame) -> list[Prediction]:
        stops = [len(variant.trees.sizes) for variant in variants]
        longest = variants[int(np.argmax(stops))]

        def add_up(start: int) -> dict[int, Array]:
            values = x.values[start : start + _ROWS_A_PIECE]
            return longest.trees.totals(values, longest.classes or 1, set(stops))

        pieces = parallel_map(add_up, range(0, max(len(x), 1), _ROWS_A_PIECE))
        totals = (np.concatenate([piece[stop] for piece in pieces]) for stop in stops)
        target = longest.target
        return [Prediction(target.undone(each[:, 0]) if target else softmax(each)) for each in totals]

    @abilities.importance
    def importance(self) -> Table:
        """Return gbm's relative influence: each variable's percentage of the total gain of the splits."""
        gains = np.bincount(self.trees.variables, self.trees.gains, len(self.names))
        return importance_table(self.names, 100 * gains / (gains.sum() or 1))

    @abilities.glance
    def glance(self) -> Table:
        used = len(np.unique(self.trees.variables))
        return Table.from_rows([{"n": self.rows, "trees": self.rounds, "variables": used}])

    def validate(self, columns: int) -> None:
        trees = self.trees
        splits = trees.sizes.sum()
        per_split = (trees.sources, trees.variables, trees.cuts, trees.gains, trees.mark_starts[1:])
        if any(each.shape != (splits,) for each in per_split) or trees.scores.shape != trees.sizes.shape:
            raise ValueError("the arrays of boost differ in length")
        if len(trees.leaves) != splits + len(trees.sizes) or trees.variables.max(initial=-1) >= columns:
            raise ValueError("a tree of boost refers to what is not there")
        if not 0 <= self.classes <= _MOST_CLASSES:
            raise ValueError("boost has an impossible number of classes")


def _unpacked(
    fields: list[dict[str, str]], columns: Array, codes: Mapping[int, Array], scores: Array
) -> BoostedTrees:
    """Read trees from LightGBM's text, where a split's left side keeps the number of the leaf it split."""

    def joined(name: str, dtype: type) -> Array:
        return np.array(" ".join(tree.get(name, "") for tree in fields).split(), dtype)

    split_variables, cuts = columns[joined("split_feature", np.intp)], joined("threshold", float)
    sources: list[int] = []
    marks = [np.zeros(0, bool)]
    for tree in fields:
        lefts = list(map(int, tree["left_child"].split()))
        for node in lefts:
            while node >= 0:
                node = lefts[node]
            split = len(sources)
            sources.append(~node)
            marks.append(marks[0])
            if (own := codes.get(split_variables[split])) is not None:
                start, end = map(int, tree["cat_boundaries"].split()[int(cuts[split]) :][:2])
                words = np.array(tree["cat_threshold"].split()[start:end], "<u4")
                stays = np.unpackbits(words.view(np.uint8), count=len(own), bitorder="little")
                marks[-1], cuts[split] = stays[own] == 0, np.nan
    return BoostedTrees(
        sizes=joined("num_leaves", np.intp) - 1,
        scores=np.resize(scores, len(fields)),
        leaves=joined("leaf_value", float),
        sources=np.array(sources, np.uint8),
        variables=split_variables,
        cuts=cuts,
        gains=joined("split_gain", float),
        mark_starts=np.cumsum(list(map(len, marks))),
        marks=np.concatenate(marks),
    )


def _binning_sample(values: Array, factors: list[int]) -> Array:
    """Return a sample of rows from which LightGBM gives every level its own bin.

    It leaves out a factor's rarest level unless some value is missing, so the last row has -1 for each.
    """
    spaced = np.arange(0, len(values), len(values) // _BINNED_ROWS + 1)
    if len(spaced) < len(values):
        firsts = [np.unique(values[:, place], return_index=True)[1] for place in factors]
        spaced = np.union1d(spaced, np.concatenate(firsts))
    sample = values[np.append(spaced, 0)]
    sample[-1, factors] = -1
    return sample


def _grown(
    data: Data, codes: Mapping[int, Array], settings: Mapping[str, Any], rounds: Sequence[int]
) -> list[Boosted]:
    """Fit a model for each number of `rounds`. `codes` maps each unordered factor to its levels' codes."""
    from slang.models.trees._lightgbm import booster

    classes = len(data.classes)
    if classes:
        by_size = labels_by_size(data.y)
        target, y, scores = None, np.argsort(by_size)[data.y], by_size[1:] if classes == 2 else by_size
    else:
        target = Scaling.of(data.y)
        y, scores = target(data.y), np.zeros(1, np.intp)
    columns = columns_by_content(data.x.values)
    values, bins = data.x.values[:, columns], np.full(len(columns), 255)
    factors = [place for place, column in enumerate(columns) if column in codes]
    for place in factors:
        own = codes[columns[place]]
        values[:, place], bins[place] = own[values[:, place].astype(np.intp)], len(own) + 1
    sample = _binning_sample(values, factors) if factors else None
    settings = {
        **_FIXED,
        **settings,
        "objective": "regression" if target else "binary" if classes == 2 else "multiclass",
        "num_class": len(scores),
        "max_delta_step": 10 if classes else 0,
        "categorical_feature": ",".join(map(str, factors)),
        "max_bin_by_feature": ",".join(map(str, bins)),
        "max_cat_threshold": bins.max(),
        "bin_construct_sample_cnt": _BINNED_ROWS if sample is None else len(sample),
    }
    counts = [0]
    with booster(values, y, settings, sample) as grown:
        for _ in range(max(rounds)):
            checkpoint()
            grown.grow()
            counts.append(grown.tree_count())
        trees = _unpacked(grown.trees(), columns, codes, scores)
    names = tuple(variable.name for variable in data.x.variables)
    return [Boosted(trees.first(counts[n]), names, classes, target, len(data), n) for n in rounds]


def _level_codes(data: Data, settings: Mapping[str, Any]) -> dict[int, Array]:
    """Code each factor's levels. Small ones are pooled, unless they explain a quick fit's residuals."""
    factors, pooled = {}, {}
    for column, variable in enumerate(data.x.variables):
        if len(variable.levels) > 2 and not variable.ordered:
            factors[column] = data.x.values[:, column].astype(np.intp)
            pooled[column] = doubtful_levels(factors[column], len(variable.levels))
    codes = {column: pooled_codes(marks) for column, marks in pooled.items()}
    if doubtful := [column for column, marks in pooled.items() if marks.any()]:
        (quick,) = _grown(data, codes, {**settings, "learning_rate": 0.25}, [50])
        fitted = quick.predict(data.x).values
        if quick.target:
            residuals = (quick.target(data.y) - quick.target(fitted))[None]
        else:
            residuals = (data.y == np.arange(quick.classes)[:, None]) - fitted.T
        for column in doubtful:
            rows = pooled[column][factors[column]]
            if levels_differ(factors[column][rows], residuals[:, rows]):
                codes[column] = np.arange(len(codes[column]))
    return codes


def _resolve_params(data: Data, params: Mapping[str, Any]) -> Mapping[str, Any]:
    if len(data.classes) > _MOST_CLASSES:
        message = f"`boost` grows trees for each class, and takes at most {_MOST_CLASSES:,} classes"
        raise SlangError(f"{message}; there are {len(data.classes):,}.", "Use `rf`, `lda` or `knn`.")
    sizes = np.maximum(data.x.values.max(axis=0), -data.x.values.min(axis=0))
    if (tiny := (sizes > 0) & (sizes < _SMALLEST_SCALE)).any():
        name = data.x.variables[tiny.argmax()].name
        raise SlangError(f"`boost` cannot tell values as small as those of `{name}` from 0.", "Multiply it.")
    bag = int(len(data) * params["bag.fraction"])
    if not bag:
        raise SlangError("`bag.fraction` leaves `boost` no rows to grow a tree on.", "Raise it.")
    if bag <= 2 * params["n.minobsinnode"] + 1:
        note("There are too few rows for `n.minobsinnode`, so `boost` allows smaller leaves.")
        return {**params, "n.minobsinnode": max(bag // 4, 1)}
    return params


@Learner(
    model=Boosted,
    aliases=("gbm",),
    params={
        "n.trees": Whole("The number of rounds of boosting.", 100, low=1, high=100_000),
        "shrinkage": Number("The learning rate, which scales each tree.", 0.1, above=0, high=1),
        "interaction.depth": Whole("The splits in each tree; 1 gives an additive model.", 1, low=1, high=49),
        "n.minobsinnode": Whole("The fewest rows in a leaf.", 10, low=1, simpler="higher"),
        "bag.fraction": Number("The share of the rows drawn for each tree.", 0.5, above=0, high=1),
    },
    design=False,
    shares=("n.trees",),
    resolve_params=_resolve_params,
    summary=("importance",),
    effort=10,
    example='data("iris")\nSpecies ~ . | boost(n.trees=c(50, 200), interaction.depth=2)',
)
def boost(
    data: Data,
    rng: np.random.Generator,
    n_trees: tuple[int, ...],
    shrinkage: float,
    interaction_depth: int,
    n_minobsinnode: int,
    bag_fraction: float,
) -> list[Boosted]:
    """Gradient boosting fits a sum of small trees, each one to the errors of those before it."""
    settings = {
        "learning_rate": shrinkage,
        "num_leaves": interaction_depth + 1,
        "min_data_in_leaf": n_minobsinnode,
        "min_data_per_group": n_minobsinnode,
        "bagging_fraction": bag_fraction,
        "seed": rng.integers(2**31 - 1),
    }
    return _grown(data, _level_codes(data, settings), settings, n_trees)
