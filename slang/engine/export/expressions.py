"""This module translates the expressions of `mutate` and of a formula, with what they learned in training."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from slang.core.declaration import keywords
from slang.core.params import Param
from slang.core.params import Value as Vector
from slang.data.expressions import operators
from slang.data.expressions.arguments import bind, plain_value
from slang.data.expressions.evaluator import Evaluator
from slang.data.expressions.functions import FUNCTIONS, Case, Context
from slang.data.expressions.origins import Origin, ancestry
from slang.data.expressions.recipe import Recipe
from slang.data.table import Column, Table
from slang.engine.export import graph
from slang.engine.export.columns import Factor, Number, Operand, clock, factor, logical, number, read
from slang.engine.export.functions import TRANSLATED
from slang.engine.export.graph import Value, choose, floor, lifted, recode, refusal
from slang.syntax import tree
from slang.syntax.deparse import title

SUMMARIES = frozenset({"mean", "median", "min", "max", "sum", "sd", "var", "quantile", "n", "n_distinct"})


class Translator:
    """A translator follows an expression as the evaluator does, and so takes the same `facts` in turn.

    `group` has each row's position among the groups that the facts belong to.
    """

    def __init__(
        self, names: Mapping[str, Operand], facts: Iterable[Any], group: Value | None = None
    ) -> None:
        self.names, self.group = names, group
        self.context = Context(1, facts=list(facts), replays=True, whole_table=False)

    def value(self, node: tree.Node) -> Any:
        """Return an operand, which is a real column if it depends on no row, or a list for a basis."""
        match node:
            case tree.Name() | tree.Pick():
                return self.names[title(node)]
            case tree.Unary(operator, operand):
                return _unary(operator, self.value(operand))
            case tree.Chain((first, *others), joints):
                total = self.value(first)
                for joint, operand in zip(joints, others):
                    right = self.value(operand)
                    total = _binary(joint, total, self.context.facts.pop(0) if joint == "%in%" else right)
                return total
            case tree.Pipe((first, *stages)):
                for stage in stages:
                    first = tree.piped(first, stage)
                return self.value(first)
            case tree.Call():
                return self._call(node)
        return Evaluator(self.value).column(node)

    def _call(self, call: tree.Call) -> Any:
        if not (function := FUNCTIONS.find(call.name)):
            return self.names[title(call)]
        varying: list[Operand] = []

        def argument(name: str, param: Param, node: tree.Node) -> Any:
            parts = (node.left, node.right) if isinstance(node, tree.Formula) else (node,)
            values = tuple(self.value(each) for each in parts if each)
            varying.extend(each for each in values if not isinstance(each, Column))
            if isinstance(param, Case | Vector):
                return values if isinstance(param, Case) else values[0]
            return plain_value(name, param, values[0])

        params = keywords(bind(function, call, argument))
        if function.name in SUMMARIES:
            answers = [self._summary() for _ in params.get("probs", [0])]
            return answers[0] if len(answers) == 1 else Column.concat(answers)
        if not varying:
            return function.run(self.context, **params)
        if function.name == "scale":
            grouped = self.group is not None
            pair = [number(self._summary()) for _ in "ab"] if grouped else self.context.facts.pop(0)
            return Number((number(params["x"]) - pair[0]) / pair[1])
        if function.name not in TRANSLATED:
            raise refusal(f"The function `{call.name}`")
        return TRANSLATED[function.name](self.context, **params)

    def _summary(self) -> Any:
        answers = self.context.facts.pop(0)
        if self.group is None or len(answers) == 1:
            return Column(answers)
        return Number(recode(self.group, answers[:-1], answers[-1]))


def model_columns(recipe: Recipe, types: Table) -> dict[str, Operand]:
    """Return the columns that a model reads, made from those of its training file."""
    known: dict[int, Operand] = {}
    for at in ancestry(recipe.origins, recipe.outputs.values()):
        origin = recipe.origins[at]
        if origin.expression is None:
            known[at] = read(origin.name, origin.type)
            continue
        names = origin.constants | {name: known[each] for name, each in origin.inputs.items()}
        known[at] = Translator(names, origin.facts, _group(origin, names)).value(origin.expression)
    plain = {name: read(name, like) for name, like in types.columns.items()}
    return plain | {name: known[at] for name, at in recipe.outputs.items()}


def _group(origin: Origin, names: Mapping[str, Operand]) -> Value | None:
    if origin.groups is None:
        return None
    group, own = lifted(0), np.zeros(len(origin.groups), np.intp)
    for name, keys in origin.groups.columns.items():
        levels = keys.as_factor()
        size, key = len(levels.levels) + 1, factor(names[name])
        pairs, own = np.unique(own * size + np.nan_to_num(levels.values, nan=size - 1), return_inverse=True)
        code = choose(key.missing, size - 1, key.codes_in(levels.levels))
        group = recode(group * size + code, {pair: at for at, pair in enumerate(pairs.tolist())})
    return recode(group, np.argsort(own))


def _unary(operator: str, operand: Operand) -> Operand:
    if isinstance(operand, Column):
        return operators.unary(operator, operand)
    if operator == "!":
        return logical(number(operand).equals(0), operand.missing)
    return Number(-number(operand)) if operator == "-" else operand


def _binary(operator: str, left: Operand, right: Operand) -> Operand:
    if isinstance(left, Column) and isinstance(right, Column):
        return operators.binary(operator, left, right)
    if operator == "%in%":
        assert isinstance(right, Column) and not isinstance(left, Column)
        return _among(left, right)
    if operator in ("==", "!=", "<", "<=", ">", ">="):
        return _compared(operator, left, right)
    a, b = number(left), number(right)
    if operator == "&":
        return Number(choose(a.equals(0) | b.equals(0), 0, a.missing | b.missing, math.nan, 1), "logical")
    if operator in ("|", "||"):
        return Number(choose((abs(a) > 0) | (abs(b) > 0), 1, a.missing | b.missing, math.nan, 0), "logical")
    if operator in "+-":
        if (left.kind == "date") != (right.kind == "date"):
            shown = graph.make(operator, clock(left), clock(right))
            return Number(graph.make(operator, a, b), "date", shown)
        return Number(graph.make(operator, *_on_one_clock(left, right)))
    if operator == ":":
        raise refusal("`:` between columns")
    quotient = a / (b.detail if b.op == "constant" else b)
    by_operator = {"*": a * b, "/": quotient, "^": graph.power(a, b), "%/%": floor(quotient)}
    return Number(a - floor(quotient) * b if operator == "%%" else by_operator[operator])


def _on_one_clock(left: Operand, right: Operand) -> tuple[Value, Value]:
    """Return two columns as numbers. Beside a date with no zone, a time counts as its clock shows it."""
    if any(isinstance(each, Column) and not each.zone for each in (left, right)):
        return clock(left), clock(right)
    return number(left), number(right)


def _as_dates(operand: Operand, other: Operand) -> Operand:
    is_text = isinstance(operand, Column) and operand.kind == "factor"
    return operators.dates(operand) if is_text and other.kind == "date" else operand  # type: ignore[arg-type]


def _among(x: Number | Factor, wanted: Column) -> Number:
    given = _as_dates(wanted, x)
    assert isinstance(given, Column)
    if "factor" in (x.kind, given.kind):
        found = factor(x).codes_in(given.as_factor().without_unused_levels().levels)
    else:
        found = recode(clock(x), dict.fromkeys(given.wall_clock().values[~given.missing].tolist(), 0.0))
    return logical((found >= 0) | x.missing if given.missing.any() else found >= 0)


def _compared(operator: str, left: Operand, right: Operand) -> Number:
    left, right = _as_dates(left, right), _as_dates(right, left)
    if "factor" not in (left.kind, right.kind):
        a, b = _on_one_clock(left, right)
    else:
        first, second = factor(left), factor(right)
        typed = [each.as_factor().levels for each in (left, right) if isinstance(each, Column)]
        if operator in ("==", "!=") and typed:
            same = first.codes_in(typed[0]).equals(second.codes_in(typed[0]))
            a, b = choose(first.missing | second.missing, math.nan, same, 0, 1), lifted(0)
        elif ranked := first.ranked or second.ranked:
            a, b = first.codes_in(ranked), second.codes_in(ranked)
        else:
            raise refusal(f"This use of `{operator}` on text")
    holds = {"==": a.equals(b), "!=": (a > b) | (a < b), "<": a < b, "<=": a <= b, ">": a > b, ">=": a >= b}
    return logical(holds[operator], a.missing | b.missing)
