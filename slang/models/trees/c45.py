"""This module defines the `c45` learner and its fitted model."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from slang.core.params import Flag, Number, Whole
from slang.core.tags import stored
from slang.data.table import Table
from slang.formula.frame import Data, Frame
from slang.formula.layout import Variable
from slang.models import abilities
from slang.models.learner import Learner, Model
from slang.models.trees.arrays import require
from slang.models.trees.layouts.quinlan import BRANCHES
from slang.models.trees.quinlan import ManyWayTree
from slang.models.trees.quinlan_fit import C45Builder
from slang.models.trees.tables import NodeRow, cut_rule, level_rule, nodes_table
from slang.tasks.prediction import Prediction


@stored("c45")
@dataclass(frozen=True, eq=False)
class C45(Model):
    """`C45` is a fitted C4.5 decision tree, with the names of its variables and classes."""

    tree: ManyWayTree
    variables: tuple[Variable, ...]
    classes: tuple[str, ...]

    def predict(self, x: Frame) -> Prediction:
        return Prediction(self.tree.predict(x.values))

    def validate(self, columns: int) -> None:
        self.tree.validate(columns)
        require(len(self.variables) == columns, "the wrong number of variables")
        require(self.tree.counts.shape[1] == len(self.classes), "the wrong number of classes")
        for variable, _, branches in self.tree.nodes[self.tree.nodes[:, BRANCHES] > 0].tolist():
            require(branches == (len(self.variables[variable].levels) or 2), "the wrong number of branches")

    @abilities.nodes
    def nodes(self) -> Table:
        tree = self.tree
        listed: list[NodeRow] = []
        waiting = [(0, 0, "root")]
        while waiting:
            node, depth, text = waiting.pop()
            column, child, branches = tree.nodes[node].tolist()
            if not branches:
                listed.append(NodeRow(node, len(listed) + 1, depth, text, None, None))
                continue
            variable, cut = self.variables[column], tree.cuts[node]
            listed.append(NodeRow(node, len(listed) + 1, depth, text, variable.name, cut))
            for branch in reversed(range(branches)):
                rule = (
                    level_rule(variable, [branch])
                    if variable.levels
                    else cut_rule(variable, ">" if branch else "<=", cut)
                )
                waiting.append((child + branch, depth + 1, rule))
        return nodes_table(
            listed, tree.sizes, tree.sizes - tree.counts.max(axis=1), tree.probabilities, self.classes
        )

    @abilities.glance
    def glance(self) -> Table:
        leaves = int((self.tree.nodes[:, BRANCHES] == 0).sum())
        return Table.from_rows([{"n": self.tree.sizes[0], "leaves": leaves, "size": len(self.tree.nodes)}])


@Learner(
    model=C45,
    aliases=("J48",),
    params={
        "confidence": Number(
            "The confidence factor for pruning; a smaller one prunes more.", 0.25, low=1e-9, high=0.5
        ),
        "minobj": Whole(
            "The fewest rows that two branches of a split must each hold.", 2, low=1, simpler="higher"
        ),
        "unpruned": Flag("Whether to keep the tree as it was grown.", False),
    },
    targets=("classes",),
    missing="keep",
    design=False,
    selective=True,
    summary=("nodes", "classes"),
    metrics=("kappa", "mae", "rmse", "rae", "rrse"),
    effort=3,
    ranges={"confidence": (0.25, 0.01, 0.05, 0.1), "minobj": (2, 5, 10, 25)},
    example='data("iris")\nSpecies ~ . | c45 | cv(10)',
)
def c45(data: Data, rng: np.random.Generator, confidence: float, minobj: int, unpruned: bool) -> C45:
    """Fits Quinlan's C4.5 decision tree, as Weka's J48 does.

    A row with a missing value is shared among all the branches of a split.
    """
    builder = C45Builder(data, minobj, confidence)
    if not unpruned:
        builder.prune()
    return C45(builder.tree(), data.x.variables, data.classes)
