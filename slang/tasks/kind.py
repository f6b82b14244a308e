"""This module defines a kind of task, such as classification, and the target by which it is recognised."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from slang.core.declaration import Declaration, Use
from slang.core.errors import SlangError
from slang.core.registry import Registry, registry
from slang.data.expressions.functions import Basis
from slang.data.table import Array, Column, Table
from slang.formula.encoder import Predictors, Response
from slang.syntax import tree
from slang.syntax.deparse import title
from slang.tasks.metrics import METRICS, Metric, Scored

# A declaration's `targets` may name these in place of kinds, so that it applies to kinds that come later.
# Every kind is of ANY. A SCORED kind has a target. A SUPERVISED one also has rows that can be split at will.
ANY, SCORED, SUPERVISED = ("any",), ("scored",), ("supervised",)


@dataclass(frozen=True, eq=False)
class Target:
    """A `Target` is a formula's left side. `compile(node)` gives a node's Response and checked value."""

    node: tree.Node | None
    compile: Callable[[tree.Node], tuple[Response, Column | Basis]]

    @cached_property
    def compiled(self) -> tuple[Response, Column]:
        """Return the Response and the column of the whole left side."""
        assert self.node
        response, column = self.compile(self.node)
        if isinstance(column, Basis):
            raise SlangError("A target must be one column.", "For several targets, write `c(a, b) ~ .`.")
        if column.missing.all():
            raise SlangError(f"The target `{title(self.node)}` is missing in every row.")
        return response, column

    def is_call(self, name: str) -> bool:
        return isinstance(self.node, tree.Call) and self.node.name == name


@dataclass(frozen=True, kw_only=True, eq=False)
class TaskKind(Declaration):
    """A `TaskKind` declares a kind of task, such as classification or forecasting.

    It decorates `respond(target) -> Response | None`, which checks and compiles a target.

    title       what a study's heading calls it
    words       what follows "studies of" in a message
    recognises  `recognises(target)` tells whether a left side is of this kind. Kinds are asked in `order`.
                Without it, the kind is chosen by naming a model that is for no other kind
    suggested   `suggested(right, table, grouped)` tells whether a formula's right side points to this kind,
                for a numeric target whose models can all be adapted to it. `grouped` says that it has `by`
    conversion  a hint at how to give a target `{}` this kind
    converts    whether the `conversion` of another kind can apply to a target of this one
    traits      the names, of SCORED and SUPERVISED, that `targets` may use for it besides its own name
    task        the class of its tasks, which decides their strata, splits and baseline
    reads       `reads(right, table, dot)` gives the table as the formula's right side is to see it
    check       `check(response, predictors, table)` raises SlangError for a formula that does not suit it
    scheme      `scheme(task)` gives the scheme of a study that names none
    trials      `trials(tasks, scheme, steps, table)` splits the tasks, if that takes more than applying a
                scheme. It gets the steps that hold for the whole study, and the table as it was written.
                It also gives, by name, the cause for each task that it leaves out
    metrics     the metrics of a study that names none
    compared    `compared(scored)` gives the columns that put each prediction beside the truth
    summary     the reports that the summary adds to each model's own
    chart       the report whose chart stands with the scores on a page
    plots       the reports that `plot` prefers for a result
    estimator   what scikit-learn calls a model of this kind
    """

    title: str
    words: str
    recognises: Callable[[Target], bool] | None = None
    suggested: Callable[[tree.Node, Table, bool], bool] | None = None
    order: int = 0
    conversion: str = ""
    converts: bool = True
    traits: tuple[str, ...] = (*SCORED, *SUPERVISED)
    task: Callable[..., Any]
    reads: Callable[[tree.Node, Any, Sequence[str]], Any] | None = None
    check: Callable[[Response, Predictors, Table], None] | None = None
    scheme: Callable[[Any], Use] | None = None
    trials: Callable[..., tuple[list[Any], dict[str, str]]] | None = None
    metrics: tuple[str, ...] = ()
    compared: Callable[[Scored], Mapping[str, Column | Array]] | None = None
    summary: tuple[str, ...] = ()
    chart: str | None = None
    plots: tuple[str, ...] = ()
    estimator: str | None = None
    kind = "kind of task"
    registry = "task"

    def among(self, targets: Collection[str]) -> bool:
        """Tell whether a declaration with these `targets` applies to this kind."""
        return any(name in targets for name in (self.name, *self.traits, *ANY))

    @property
    def default_metrics(self) -> tuple[Metric, ...]:
        return tuple(METRICS[name] for name in self.metrics)


KINDS: Registry[TaskKind] = registry("task")


def kinds_among(targets: Collection[str]) -> list[TaskKind]:
    """Return the kinds that a declaration with these `targets` applies to."""
    return sorted((kind for kind in KINDS.all() if kind.among(targets)), key=lambda kind: kind.order)


def kinds_said(targets: Collection[str]) -> str:
    return " or ".join(kind.words for kind in kinds_among(targets))


def kind_of_study(target: Target, models: Collection[tuple[str, ...]]) -> TaskKind:
    """Return the kind of a study, given its target and the `targets` of each of its learners."""
    kinds = kinds_among(ANY)
    chosen = (kind for kind in kinds if target.node and not kind.recognises and (kind.name,) in models)
    return next(chosen, None) or next(kind for kind in kinds if kind.recognises and kind.recognises(target))
