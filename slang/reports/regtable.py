"""The `regtable` report puts the coefficients of models side by side, as papers print them."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from slang.core.declaration import Use
from slang.core.errors import SlangError, suggest
from slang.core.params import Flag, NamedVector, Whole
from slang.data.table import Table, free_name
from slang.engine.results.result import StudyResult
from slang.models import abilities
from slang.reports._views import target_name
from slang.reports.blocks import Grid, Shown, Text
from slang.reports.report import REPORTS, Report, draw, plan

LAYOUT = {
    "digits": Whole(
        "The decimal places. A small standard error gets enough to show two digits.", 3, low=0, high=10
    ),
    "stars": Flag("Whether small p-values are marked.", True),
    "labels": NamedVector('New names for terms, as in `c(wt="Weight")`.', None),
}
STARS = (0.05, 0.01, 0.001)
COUNTS = {"n": "Observations", "events": "Events"}
FIGURES = {
    "r2": "R²",
    "adj_r2": "Adjusted R²",
    "concordance": "Concordance",
    "loglik": "Log-likelihood",
    "aic": "AIC",
    "bic": "BIC",
}


class Estimated(NamedTuple):
    """This is one model's column: its rows of the `coef` report by term, and its row of `glance`."""

    label: str
    target: str
    terms: dict[str, dict[str, Any]]
    figures: dict[str, Any]


def sources(result: StudyResult) -> list[Use]:
    """Return the reports that the table is made from."""
    glances = any(entry.candidate.has(abilities.glance) for entry in result.possible)
    return [REPORTS[name].use() for name in (("coef", "glance") if glances else ("coef",))]


def estimated(result: StudyResult, tables: list[Table]) -> list[Estimated]:
    """Return a column for each model, or for each of its equations, given the tables of `sources`."""
    rows = {
        name: [row for table in tables if table.name == name for row in table.rows()]
        for name in ("coef", "glance")
    }
    figures = {(row.get("task"), row["model"]): row for row in rows["glance"]}
    targets = {entry.task.name: target_name(entry) for entry in result.possible}
    columns: dict[str, Estimated] = {}
    for row in rows["coef"]:
        label = ", ".join(row[key] for key in ("model", "task", "class") if row.get(key))
        glance = figures.get((row.get("task"), row["model"]), {})
        column = columns.setdefault(label, Estimated(label, targets[row.get("task", "")], {}, glance))
        column.terms[row["term"]] = row
    return list(columns.values())


def side_by_side(
    columns: list[Estimated], digits: int, stars: bool, labels: Mapping[str, Any] | None
) -> Shown:
    terms, labels = list(dict.fromkeys(term for column in columns for term in column.terms)), labels or {}
    if unknown := [name for name in labels if name not in terms]:
        raise SlangError(f"No model has a term `{unknown[0]}`.", suggest(unknown[0], terms))
    rows = []
    for term in terms:
        estimates, errors = zip(*(_cells(column.terms.get(term, {}), digits, stars) for column in columns))
        rows += [[str(labels.get(term, term)), *estimates], *([["", *errors]] if any(errors) else [])]
    footer = [["Outcome", *(column.target for column in columns)]]
    for key, name in (COUNTS | FIGURES).items():
        values = [column.figures.get(key) for column in columns]
        form = (
            ",.15g" if key in COUNTS else ".1f" if key in ("loglik", "aic", "bic") else f".{max(digits, 2)}f"
        )
        if any(value is not None for value in values):
            footer.append([name, *("" if value is None else format(value, form) for value in values)])
    cells: dict[str, Any] = {}
    for name, texts in zip(["term", *(column.label for column in columns)], zip(*rows, *footer)):
        cells[free_name(name, cells)] = texts
    table = Table.of(cells).named("regtable")
    shown = Table.of(
        {name: _aligned(texts) if at else texts for at, (name, texts) in enumerate(cells.items())}
    )
    key = ", ".join(f"{'*' * count} p < {limit}" for count, limit in enumerate(STARS, 1))
    said = Text("Standard errors are in brackets." + (f" {key}." if stars else ""), "aside")
    return Shown((table,), (Grid(shown, most=len(table), footer=len(footer)), said))


def _cells(row: dict[str, Any], digits: int, stars: bool) -> tuple[str, str]:
    """Return the text of an estimate with its stars, and that of its standard error."""
    estimate, error, p = map(row.get, ("estimate", "std_error", "p_value"))
    marks = "".join("*" for limit in STARS if stars and p is not None and p < limit)
    if estimate is None and row.get("edf") is not None:
        return f"edf {row['edf']:.1f}{marks}", ""
    if estimate is None:
        return "NA" if row else "", ""
    size = error or abs(estimate)
    places = max(digits, 1 - math.floor(math.log10(size))) if 0 < size < 10 ** (1 - digits) else digits
    form = f"z.{places}f" if places <= max(digits, 6) else ".2e"
    return format(estimate, form) + marks, "" if error is None else f"({error:{form}})"


def _aligned(texts: tuple[str, ...]) -> list[str]:
    """Put spaces before numbers, so that their decimal points line up on a screen."""
    wholes = [len(found[0]) if (found := re.match(r"[-(]?\d[\d,]*", text)) else None for text in texts]
    widest = max(filter(None, wholes), default=0)
    return [" " * (widest - whole) + text if whole else text for text, whole in zip(texts, wholes)]


@Report(
    params=LAYOUT,
    fitted=True,
    needs=lambda result, **layout: plan([(use, result) for use in sources(result)]),
    example='data("mtcars")\nmpg ~ wt + hp | lm; rlm; rq | regtable',
)
def regtable(result: StudyResult, **layout: Any) -> Shown:
    """The coefficients of the study's models side by side, with standard errors and stars."""
    drawn = draw([(use, result) for use in sources(result)])
    return side_by_side(estimated(result, [table for each in drawn for table in each.tables]), **layout)
