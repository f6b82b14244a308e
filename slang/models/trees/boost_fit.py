"""This module grows boosted trees with LightGBM, for a set number of rounds or until they stop improving."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from slang.core.parallel import parallel_map
from slang.data.table import Array
from slang.formula.frame import Data
from slang.models.folds import InnerFolds
from slang.models.inputs import Scaling, columns_by_content, labels_by_size
from slang.models.losses import LOG_LINKED, Derivatives, Objective
from slang.models.missing import typical
from slang.models.trees._lightgbm import Booster, Dataset, TreeText
from slang.models.trees.boosted import Boosted, BoostedTrees
from slang.models.trees.levels import doubtful_levels, levels_differ, pooled_codes

_BINNED_ROWS = 200_000
# A split searches every bin. On a short and wide table that is most of the work, so its columns get fewer.
_BINS_IN_ALL, _ROWS_A_BIN, _FEWEST_BINS = 2**17, 8, 31
# Up to this many columns, the histograms of deeper trees are filled sooner by row than by column.
_NARROW = 100
_OBJECTIVES = {"squared": "regression", "absolute": "regression_l1"}
_FIXED = {
    "bagging_freq": 1,
    # LightGBM's defaults for levels suit millions of rows. It ignores a level with fewer than `cat_smooth`.
    "cat_smooth": 1,
    "cat_l2": 0,
    "max_cat_to_onehot": 1,
    "min_data_in_bin": 1,
    "feature_pre_filter": False,
    "metric": "None",
    "deterministic": True,
    "num_threads": 1,
    "verbosity": -1,
}


@dataclass(frozen=True, eq=False)
class Boosting:
    """`Boosting` is a set of training rows in the form that LightGBM takes, and the ways to fit them.

    `codes` has a code for each level of each unordered factor, and last one for a missing value.
    `directions` has 1 or -1 for each variable that predictions must rise or fall with, and 0 for the others.
    """

    data: Data
    codes: Mapping[int, Array]
    loss: str | Objective = "squared"
    directions: Array | None = None

    @staticmethod
    def of(
        data: Data,
        settings: Mapping[str, Any],
        loss: str | Objective = "squared",
        directions: Array | None = None,
    ) -> Boosting:
        """Code each factor's levels. Small ones are pooled, unless they explain a quick fit's residuals."""
        factors, pooled = {}, {}
        for column, variable in enumerate(data.x.variables):
            if (levels := len(variable.levels)) > 2 and not variable.ordered:
                factors[column] = np.nan_to_num(data.x.values[:, column], nan=levels).astype(np.intp)
                pooled[column] = doubtful_levels(factors[column], levels + 1)
        codes = {column: pooled_codes(marks) for column, marks in pooled.items()}
        if doubtful := [column for column, marks in pooled.items() if marks.any()]:
            (quick,) = Boosting(data, codes).for_rounds({**settings, "learning_rate": 0.25}, [50])
            fitted = quick.predict(data.x).values
            if quick.target:
                residuals = (quick.target(data.y) - quick.target(fitted))[None]
            else:
                residuals = (data.y == np.arange(quick.classes)[:, None]) - fitted.T
            for column in doubtful:
                rows = pooled[column][factors[column]]
                if levels_differ(factors[column][rows], residuals[:, rows]):
                    codes[column] = np.arange(len(codes[column]))
        return Boosting(data, codes, loss, directions)

    def for_rounds(self, settings: Mapping[str, Any], rounds: Sequence[int]) -> list[Boosted]:
        """Fit all rows, and return the model as it is after each number of `rounds`."""
        with ExitStack() as cleanup:
            booster = Booster(
                cleanup,
                *self._dataset(cleanup, settings),
                None,
                self._derivatives(np.ones(len(self.data), bool)),
            )
            stops = sorted(set(rounds))
            counts = {stop: booster.grow(stop - last) for last, stop in zip([0, *stops], stops)}
            trees = self._unpacked(booster.trees(counts[stops[-1]]))
        return [self._model(trees.first(counts[n] * len(self._scores)), n) for n in rounds]

    def until_best(
        self, settings: Mapping[str, Any], folds: InnerFolds, most: int, deadline: float = np.inf
    ) -> tuple[Boosted, Array]:
        """Boost on each fold while that helps. Return the mean model and its out-of-fold predictions."""
        with ExitStack() as cleanup:
            dataset, settings = self._dataset(cleanup, settings)
            boosters = [
                Booster(
                    cleanup,
                    dataset,
                    {**_bagging_some(settings, int((~each).sum())), "seed": settings["seed"] // (fold + 1)},
                    each,
                    self._derivatives(~each),
                )
                for fold, each in enumerate(folds.held_out)
            ]
            counts = {0: [0] * len(boosters)}

            def grow(rounds: int) -> Array:
                counts[max(counts) + rounds] = parallel_map(lambda booster: booster.grow(rounds), boosters)
                return np.concatenate([self._predicted(booster.held_out()) for booster in boosters])

            rounds, predicted = folds.stop_early(grow, most, deadline, self.loss)
            kept = list(zip(boosters, counts[rounds]))
            parts = parallel_map(lambda pair: self._unpacked(pair[0].trees(pair[1])), kept)
        return self._model(BoostedTrees.mean(parts), rounds), predicted

    def _derivatives(self, rows: Array) -> Derivatives | None:
        return self.loss.derivatives(rows) if isinstance(self.loss, Objective) else None

    @cached_property
    def _columns(self) -> Array:
        return columns_by_content(self.data.x.values)

    @cached_property
    def _by_size(self) -> Array:
        return labels_by_size(self.data.y, len(self.data.classes))

    @cached_property
    def _scores(self) -> Array:
        """Return the score that each of a round's trees adds to."""
        if not self.data.classes:
            return np.zeros(1, np.intp)
        return self._by_size[1:] if len(self.data.classes) == 2 else self._by_size

    @cached_property
    def _target(self) -> Scaling | None:
        if self.data.classes:
            return None
        if isinstance(self.loss, Objective):
            return Scaling(np.zeros(()), np.ones(()))
        y = self.data.y
        return Scaling(np.zeros(()), np.array(1 / y.mean())) if self.loss in LOG_LINKED else Scaling.of(y)

    @cached_property
    def _stand_ins(self) -> Array:
        """Return the value that a missing one counts as, or NaN for a variable that has some in training."""
        return np.where(np.isnan(self.data.x.values).any(axis=0), np.nan, typical(self.data.x))

    def _dataset(self, cleanup: ExitStack, settings: Mapping[str, Any]) -> tuple[Dataset, dict[str, Any]]:
        """Bin the rows, and complete the settings."""
        data, columns, classes = self.data, self._columns, len(self.data.classes)
        y = self._target(data.y) if self._target else np.argsort(self._by_size)[data.y]
        most = max(_BINS_IN_ALL // len(columns), len(data) // _ROWS_A_BIN, _FEWEST_BINS)
        values = data.x.values[:, columns]
        bins = np.full(len(columns), min(settings.get("max_bin", 255), most))
        by_row = len(columns) <= _NARROW and settings.get("num_leaves") != 2
        factors = [place for place, column in enumerate(columns) if column in self.codes]
        for place in factors:
            own = self.codes[columns[place]]
            values[:, place] = own[np.nan_to_num(values[:, place], nan=-1).astype(np.intp)]
            bins[place] = len(own) + 1
        sample = _binning_sample(values, factors) if factors else None
        loss = "custom" if isinstance(self.loss, Objective) else self.loss
        objective = "binary" if classes == 2 else "multiclass" if classes else loss
        settings = {
            **_FIXED,
            **settings,
            "objective": _OBJECTIVES.get(objective, objective),
            "force_row_wise" if by_row else "force_col_wise": True,
            "num_class": len(self._scores),
            "max_delta_step": 10 if classes else 0,
            "categorical_feature": ",".join(map(str, factors)),
            "max_bin_by_feature": ",".join(map(str, bins)),
            "max_cat_threshold": bins.max(),
            "bin_construct_sample_cnt": _BINNED_ROWS if sample is None else len(sample),
        }
        if self.directions is not None:
            sign = -1 if classes and self._scores[0] != data.positive else 1
            settings["monotone_constraints"] = ",".join(map(str, sign * self.directions[columns]))
        fields = {"label": y}
        if data.weights is not None:
            fields["weight"] = data.weights / data.weights.mean()
        return Dataset(cleanup, values, fields, settings, sample), settings

    def _predicted(self, given: Array) -> Array:
        """Turn LightGBM's predictions into slang's."""
        if self._target:
            return self._target.undone(given)
        by_size = (
            np.array([1 - given, given]) if len(self._scores) == 1 else given.reshape(len(self._scores), -1)
        )
        return by_size[np.argsort(self._by_size)].T

    def _model(self, trees: BoostedTrees, rounds: int) -> Boosted:
        data, names = self.data, tuple(variable.name for variable in self.data.x.variables)
        return Boosted(
            trees, names, len(data.classes), self._target, len(data), rounds, self.loss in LOG_LINKED
        )

    def _unpacked(self, text: TreeText) -> BoostedTrees:
        """Read trees from LightGBM's text, where a split's left side keeps the number of its leaf."""
        sizes, lefts = text.field("num_leaves") - 1, text.field("left_child")
        firsts, sources = np.repeat(np.cumsum(sizes) - sizes, sizes), lefts.copy()
        while (inner := sources >= 0).any():
            sources[inner] = lefts[firsts[inner] + sources[inner]]
        variables, cuts = self._columns[text.field("split_feature")], text.field("threshold", float)
        stand_ins = self._stand_ins[variables]
        missing_stays = (text.field("decision_type") & 2) > 0
        missing = np.where(np.isnan(stand_ins), ~missing_stays, stand_ins > cuts)

        # A split of a factor lists the codes that stay as bits, in as many 32-bit words as it needs.
        by_level = np.flatnonzero(np.isin(variables, list(self.codes)))
        bounds = text.field("cat_boundaries")
        lengths = 32 * np.diff(bounds)[bounds[1:] > 0]
        starts = np.cumsum(lengths) - lengths
        stays = np.unpackbits(text.field("cat_threshold").astype("<u4").view(np.uint8), bitorder="little")
        widths = np.zeros(len(cuts), np.intp)
        widths[by_level] = [len(self.codes[variable]) - 1 for variable in variables[by_level].tolist()]
        mark_starts, marks = np.append(0, np.cumsum(widths)), np.zeros(widths.sum(), bool)
        for variable, codes in self.codes.items():
            own = variables[by_level] == variable
            splits, stand_in = by_level[own], np.nan_to_num(self._stand_ins[variable], nan=-1)
            moves = (codes >= lengths[own, None]) | (stays.take(starts[own, None] + codes, mode="clip") == 0)
            marks[mark_starts[splits, None] + np.arange(len(codes) - 1)] = moves[:, :-1]
            cuts[splits], missing[splits] = np.nan, moves[:, int(stand_in)]
        return BoostedTrees(
            sizes=sizes,
            scores=np.resize(self._scores, len(sizes)),
            leaves=text.field("leaf_value", float),
            sources=(~sources).astype(np.uint8),
            variables=variables,
            cuts=cuts,
            gains=text.field("split_gain", float),
            mark_starts=mark_starts,
            marks=marks,
            missing=missing,
        )


def _bagging_some(settings: Mapping[str, Any], rows: int) -> Mapping[str, Any]:
    """Return settings whose bag holds at least one of a fold's rows, as LightGBM fails on an empty one."""
    return (
        settings if settings.get("bagging_fraction", 1) * rows >= 1 else {**settings, "bagging_fraction": 1}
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
