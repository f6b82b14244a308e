"""This module defines the `rpart` learner and its fitted model."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from slang.core.errors import SlangError
from slang.core.notes import note
from slang.core.params import Choice, ColumnName, NamedVector, Number, Whole
from slang.core.tags import stored
from slang.data.table import Array, Column, Table
from slang.formula.frame import Data, Frame
from slang.formula.layout import Variable
from slang.models import abilities
from slang.models.learner import Learner, Model
from slang.models.trees.arrays import require
from slang.models.trees.cart import CartTree
from slang.models.trees.cart_fit import CartFitter, Control, PruningPath, exhaustive_levels
from slang.models.trees.costs import losses, priors
from slang.models.trees.layouts.cart import BELOW, FIRST, LAST, LEFT, VARIABLE
from slang.models.trees.tables import NodeRow, cut_rule, importance_table, level_rule, nodes_table
from slang.tasks.prediction import Prediction


@stored("rpart")
@dataclass(frozen=True, eq=False)
class RecursivePartition(Model):
    """A `RecursivePartition` is a fitted classification or regression tree.

    `seed` draws the folds of the inner cross-validation, which is run only when it is needed.
    """

    tree: CartTree
    variables: tuple[Variable, ...]
    classes: tuple[str, ...]
    control: Control
    cp: float
    xval: int
    seed: int

    def answers(self) -> Array:
        tallies = self.tree.tallies
        if self.control.prior:
            sizes = tallies[:, 1:] * self.control.prior_ratios(tallies[0, 1:])
            return sizes / sizes.sum(axis=1, keepdims=True)
        return tallies[:, 1:] / tallies[:, :1] if self.classes else tallies[:, 1]

    def loss_matrix(self) -> Array:
        """Return the losses, raised a trifle from column to column so that a tie goes to the first class."""
        count = len(self.classes)
        return np.reshape(self.control.loss, (count, count)) * (1 + 1e-12 * np.arange(count))

    def cheapest(self) -> Array | None:
        """Return each node's class of least expected loss, if there is a loss matrix."""
        return (self.answers() @ self.loss_matrix()).argmin(axis=1) if self.control.loss else None

    def predict(self, x: Frame) -> Prediction:
        return Prediction(self.answers(), self.cheapest()).take(self.tree.reached(x.values))

    def validate(self, columns: int) -> None:
        self.tree.validate(columns)
        require(len(self.variables) == columns, "the wrong number of variables")
        require(self.tree.tallies.shape[1] == 1 + (len(self.classes) or 1), "the wrong number of classes")
        for first, last, variable, _ in self.tree.rules.tolist():
            levels = self.tree.levels[first:last] >> 1
            require((levels >= 0) & (levels < len(self.variables[variable].levels)), "an unknown level")

    @abilities.nodes
    def nodes(self) -> Table:
        tree = self.tree
        listed, waiting = [], [(0, 1, 0, "root")]
        while waiting:
            node, number, depth, text = waiting.pop()
            left, rule = int(tree.nodes[node, LEFT]), tree.nodes[node, FIRST]
            if not left:
                listed.append(NodeRow(node, number, depth, text, None, None))
                continue
            variable = self.variables[tree.rules[rule, VARIABLE]]
            threshold = None if variable.levels else tree.cuts[rule]
            listed.append(NodeRow(node, number, depth, text, variable.name, threshold))
            waiting += [
                (left + side, 2 * number + side, depth + 1, self._rule(rule, side)) for side in (1, 0)
            ]
        table = nodes_table(listed, tree.tallies[:, 0], tree.losses, self.answers(), self.classes)
        if not (self.control.prior or self.control.loss):
            return table
        at = np.array([each.position for each in listed])
        chosen = Prediction(self.answers(), self.cheapest()).predicted[at]
        wrong = tree.tallies[at, 0] - tree.tallies[at, 1 + chosen]
        return table.with_columns({"predicted": Column.coded(chosen, self.classes), "wrong": wrong})

    def _rule(self, position: int, side: int) -> str:
        rule, cut = self.tree.rules[position], self.tree.cuts[position]
        variable, below = self.variables[rule[VARIABLE]], rule[BELOW] == side
        if not variable.levels:
            return cut_rule(variable, "<" if below else ">=", cut)
        if variable.ordered:
            return level_rule(variable, [at for at in range(len(variable.levels)) if (at < cut) == below])
        levels = self.tree.levels[rule[FIRST] : rule[LAST]]
        return level_rule(variable, (levels[levels & 1 == side] >> 1).tolist())

    @abilities.cptable
    def cptable(self, data: Data) -> Table:
        if data.steps_saw_y:
            note("`xerror` flatters a tree whose steps saw the target; trust the study's scores.")
        fitting = CartFitter(data, self.control)
        path = fitting.path(self.cp)
        scale = fitting.root_loss or math.nan
        errors, spread = _held_out(fitting, path, self.xval, self.seed)
        return Table.of(
            {
                "cp": np.append(path.alphas[:-1] / scale, self.cp),
                "nsplit": path.splits,
                "rel_error": path.losses / scale,
                "xerror": errors / scale,
                "xstd": spread / scale,
            }
        )

    @abilities.importance
    def importance(self) -> Table:
        worth = np.bincount(self.tree.rules[:, VARIABLE], self.tree.worth, len(self.variables))
        return importance_table([variable.name for variable in self.variables], worth)

    @abilities.glance
    def glance(self) -> Table:
        size = len(self.tree.nodes)
        return Table.from_rows([{"n": self.tree.tallies[0, 0], "leaves": (size + 1) // 2, "size": size}])


def _held_out(fitting: CartFitter, path: PruningPath, xval: int, seed: int) -> tuple[Array, Array]:
    return fitting.cross_validated(path, fitting.data.folds(max(xval, 1), np.random.default_rng(seed)))


def _simplest_within(se: float, errors: Array, spread: Array) -> int:
    """Find the first tree whose held-out error is within `se` standard errors of the least."""
    least = errors.argmin()
    return int(np.argmax(errors <= errors[least] + se * spread[least]))


def _resolve_params(data: Data, params: Mapping[str, Any]) -> Mapping[str, Any]:
    if params["xval"] == 1:
        raise SlangError("`xval` cannot be 1.", "Give two or more folds, or 0 for no cross-validation.")
    if params["se"] is not None and not params["xval"]:
        raise SlangError(
            "`se` prunes by cross-validation, which `xval=0` turns off.", "Leave out one of them."
        )
    if params["split"] == "information" and not data.classes:
        raise SlangError(
            '`split="information"` is for classes, and the target is numeric.',
            "Leave out `split`, or write the target as `factor(y)`.",
        )
    priors(params["prior"], data.classes)
    losses(params["loss"], data.classes)
    minsplit, minbucket = params["minsplit"], params["minbucket"]
    minsplit = minsplit or (3 * minbucket if minbucket else 20)
    return {**params, "minsplit": minsplit, "minbucket": minbucket or max(round(minsplit / 3), 1)}


@Learner(
    model=RecursivePartition,
    params={
        "cp": Number(
            "The share of the root's error that each split must remove.", 0.01, low=0, simpler="higher"
        ),
        "minsplit": Whole(
            "The fewest rows in a node that is split; if absent, 20 or 3 x `minbucket`.",
            None,
            low=1,
            simpler="higher",
        ),
        "minbucket": Whole(
            "The fewest rows in a leaf; if absent, a third of `minsplit`.", None, low=1, simpler="higher"
        ),
        "maxdepth": Whole("The greatest depth of a node, the root's being 0.", 30, low=1, high=30),
        "split": Choice("The impurity measure for classes.", "gini", words=("gini", "information")),
        "xval": Whole("The folds of the cross-validation behind `cptable` and `se`.", 10, low=0),
        "maxsurrogate": Whole("The most surrogate splits that a node keeps for missing values.", 5, low=0),
        "se": Number(
            "Prunes to the smallest tree whose cross-validated error is within this many standard errors of "
            "the least.",
            None,
            low=0,
            simpler="higher",
        ),
        "method": Choice(
            "Whether to classify or regress; if absent, the target decides.", None, words=("class", "anova")
        ),
        "weights": ColumnName(
            "A column that says how much each row counts; `minsplit` and `minbucket` still count rows.", None
        ),
        "prior": NamedVector(
            "Each class's share, as in `c(no=0.9, yes=0.1)`; if absent, as in the rows.", None
        ),
        "loss": NamedVector(
            'What mistakes cost, if not 1: `c(yes=5)` for a class, or `c("yes as no"=5)` for a pair.',
            None,
        ),
    },
    asks_for=lambda params: {"class": "classes", "anova": "numbers"}.get(params["method"]),
    missing="keep",
    design=False,
    selective=True,
    shares=("cp", "se"),
    resolve_params=_resolve_params,
    summary=("nodes",),
    effort=2,
    ranges={"cp": (0.01, 0.1, 0.03, 0.003, 0.001, 0.0003), "minsplit": (None, 6, 60)},
    example='data("iris")\nSpecies ~ . | rpart(cp=0, minsplit=10, se=1) | cv(10); scores; nodes; cptable',
)
def rpart(
    data: Data,
    rng: np.random.Generator,
    cp: tuple[float, ...],
    minsplit: int,
    minbucket: int,
    maxdepth: int,
    split: str,
    xval: int,
    maxsurrogate: int,
    se: tuple[float | None, ...],
    method: str | None,
    weights: str | None,
    prior: Mapping[str, Any] | None,
    loss: Mapping[str, Any] | None,
) -> list[RecursivePartition]:
    """Fits a classification or regression tree, as R's rpart does. Missing values follow surrogate splits."""
    variables, seed = data.x.variables, int(rng.integers(2**53))
    most = exhaustive_levels(len(data.classes))
    many = [each.name for each in variables if len(each.levels) > most and not each.ordered]
    if many and len(data.classes) > 2:
        note(f"`rpart` tries only promising subsets of a factor with over {most} levels", many)
    stakes = priors(prior, data.classes), losses(loss, data.classes)
    control = Control(minsplit, minbucket, maxdepth, maxsurrogate, split == "information", *stakes)
    fitting = CartFitter(data, control)
    models = {}
    for each_cp in sorted(set(cp)):
        path = fitting.path(each_cp)
        rules = {each_se for other_cp, each_se in zip(cp, se) if other_cp == each_cp}
        held_out = _held_out(fitting, path, xval, seed) if rules != {None} else ()
        for rule in rules:
            tree = fitting.grower.pruned(
                path.alphas[-1 if rule is None else _simplest_within(rule, *held_out)], fitting.factors
            )
            models[each_cp, rule] = RecursivePartition(
                tree, variables, data.classes, control, each_cp, xval, seed
            )
    return [models[variant] for variant in zip(cp, se)]
