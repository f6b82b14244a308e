"""Keywords are the few calls that the compiler itself acts on."""

from __future__ import annotations

from dataclasses import dataclass

from slang.core.declaration import Declaration
from slang.core.params import ColumnName, Component, Param, Value, Whole


@dataclass(frozen=True, kw_only=True, eq=False)
class Keyword(Declaration):
    """A keyword is declared like any other name, so that it gets the same checks and help."""

    kind = "keyword"


DATA = Keyword(
    name="data",
    doc="Sets the current table, which studies use.",
    params={"table": Value("A table, a path, or a bundled data set.", kind="table")},
    example='data("iris")\nSpecies ~ . | rpart',
)
SEED = Keyword(
    name="seed",
    doc="Sets the seed of the studies that follow. It is 1 until then.",
    params={"n": Whole("The seed.")},
    example='data("iris")\nseed(364)\nSpecies ~ . | rpart',
)
BY = Keyword(
    name="by",
    doc="Among a study's steps, makes one task for each group of rows.",
    params={"...": ColumnName("The columns whose values make the groups.")},
    example='data("iris")\nSepal.Length ~ . | by(Species) | lm; rpart | cv(5)',
)
METRICS_CALL = Keyword(
    name="metrics",
    doc="In the evaluation stage, chooses the scores. The first one ranks the models.",
    params={"...": Component("The metrics.", kind="metric")},
    example='data("iris")\nSpecies ~ . | rpart; nb | metrics(logloss, accuracy)',
)
POSITIVE = Keyword(
    name="positive",
    doc="In the evaluation stage, names the positive one of two classes. Otherwise it is the second.",
    params={"class": Param("The class.")},
    example='data("mtcars")\nam ~ wt | rpart | cv(4); positive(0); metrics(recall)',
)
KEYWORDS = (DATA, SEED, BY, METRICS_CALL, POSITIVE)
