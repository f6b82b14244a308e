"""The `nodes` report shows a tree, node by node."""

from __future__ import annotations

from typing import Any

import numpy as np

from slang.data.table import Column, Table
from slang.engine.results.entry import Entry
from slang.engine.results.result import StudyResult
from slang.models import abilities
from slang.reports._views import titled
from slang.reports.blocks import Block, Branch, Shown, Tree
from slang.reports.report import Report


@Report(ability=abilities.nodes, example='data("iris")\nSpecies ~ . | rpart | nodes')
def nodes(result: StudyResult) -> Shown:
    """A tree, node by node. `loss` sums the wrong rows' costs, or sums squared errors."""
    return titled(result, "nodes", "Tree of {}", result.described(abilities.nodes), _drawn)


def _drawn(entry: Entry, table: Table) -> list[Block]:
    table = table.with_columns({"loss": table["wrong"]}) if "wrong" in table else table
    rows = table.select(["depth", "rule", "predicted", "n", "loss", "leaf"]).rows()
    if not any(core.before for core in entry.candidate.cores):
        rows = [row | {"rule": _with_dates(row["rule"], entry.task.predictors.types)} for row in rows]
    return [Tree(tuple(_branch(row, bool(entry.task.classes)) for row in rows))]


def _with_dates(rule: str, types: Table) -> str:
    """Write a rule's threshold as a date if its column has dates, which a tree sees as counts of days."""
    match rule.rsplit(" ", 2):
        case [name, "<" | ">=" | "<=" | ">" as comparison, days] if (
            name in types and types[name].kind == "date"
        ):
            return f"{name} {comparison} {Column(np.array([float(days)]), 'date').tolist()[0]}"
    return rule


def _branch(row: dict[str, Any], classes: bool) -> Branch:
    def count(value: float) -> str:
        return f"{round(value, 1):,.15g}"

    if classes:
        answer, detail = row["predicted"], f"n={count(row['n'])}, {count(row['loss'])} wrong"
    else:
        answer, detail = f"{row['predicted']:.4g}", f"n={count(row['n'])}"
    return Branch(row["depth"], row["rule"], answer, detail, row["leaf"])
