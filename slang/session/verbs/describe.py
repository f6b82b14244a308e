"""The `describe` verb gives a first look at each column."""

from __future__ import annotations

from typing import Any

import numpy as np

from slang.core.errors import SlangError, counted
from slang.core.params import Quoted, Value
from slang.core.unknown import UNKNOWN, is_unknown
from slang.data.groups import stable_order
from slang.data.table import Column, Table, free_name
from slang.data.verbs import Verb, VerbScope
from slang.engine.results.result import StudyResult
from slang.reports.blocks import Axis, Block, Chart, Grid, Layer, Shown, Text
from slang.syntax.tree import Node

_BARS = "▁▂▃▄▅▆▇█"
_MOST_GROUPS, _MOST_CHARTS, _MOST_SERIES, _TOP_WIDTH = 100, 40, 8, 34


@Verb(
    params={
        "table": Value("A table or its path, or a study's result. If absent, the current table.", None),
        "by": Quoted("A column whose groups are put side by side.", None),
    },
    example="describe(iris, by=Species)",
)
def describe(scope: VerbScope, table: Any, by: Node | None) -> Shown:
    """Each column's type, missing values, and distribution."""
    groups: list[str] = []
    if is_unknown(table := scope.current_table() if table is None else table):
        return UNKNOWN
    if isinstance(table, StudyResult):
        table, *groups = _split_rows(table)
    elif isinstance(table, Shown) and table.tables:
        table = table.tables[0]
    elif isinstance(table, Column) and len(table) == 1 and isinstance(path := table.tolist()[0], str):
        from slang.data.read import read_table

        table = read_table(scope.source(path))
    elif isinstance(table, Column):
        table = Table({"value": table})
    if not isinstance(table, Table):
        raise SlangError("`describe` needs a table or a study's result.")
    groups = scope.names(by, table) if by else groups
    if len(groups) > 1:
        raise SlangError("`by` takes one column here.", span=by.span if by else None)
    return describe_table(table, *groups)


def _split_rows(result: StudyResult) -> tuple[Table, str]:
    """Return the first split's rows, with a column that says which side each is on."""
    trial = result.possible[0].trial
    if not trial.resampling:
        raise SlangError("This study holds no rows out.", "Describe its table instead.")
    split, name = trial.resampling.splits[0], free_name("part", trial.task.table.columns)
    sides = Column.coded(np.repeat([0, 1], [len(split.train), len(split.test)]), ("training", "held out"))
    return Table.concat([split.train.take(), split.test.take()]).with_columns({name: sides}), name


def describe_table(table: Table, by: str | None = None) -> Shown:
    groups: dict[str, Any] = {"": slice(None)}
    if by:
        factor = table[by].as_factor().without_unused_levels()
        if len(factor.levels) > _MOST_GROUPS:
            message = f"`{by}` has {len(factor.levels):,} values; the limit is {_MOST_GROUPS} groups."
            raise SlangError(message, "Make fewer with `cut`, or use `summarise`.")
        groups = {level: np.flatnonzero(factor.values == code) for code, level in enumerate(factor.levels)}
        groups |= {"(missing)": np.flatnonzero(factor.missing)} if factor.missing.any() else {}
    tidy, shown = [], []
    charts: list[Chart] = []
    for name, column in (table.without(by) if by else table).columns.items():
        parts = {label: column.take(rows) for label, rows in groups.items()}
        span = _span(column)
        for index, (label, part) in enumerate(parts.items()):
            figures = _figures(part)
            group = {f"{by}.1" if by in ("column", *figures) else by: label} if by else {}
            tidy.append({"column": name} | group | figures)
            about = group or {"type": column.kind}
            shown.append({"column": "" if index else name} | about | _glance(part, span, figures))
        if len(charts) < _MOST_CHARTS and len(parts) <= _MOST_SERIES and np.isfinite(span).all():
            charts.append(_chart(name, column, parts, span))
    size = f"{counted(len(table), 'row')}, {counted(len(table.columns), 'column')}"
    sizes = ", ".join(f"{label} {len(rows):,}" for label, rows in groups.items()) if by else ""
    blocks: list[Block] = [Text(f"{size}; rows by `{by}`: {sizes}" if by else size, "heading")]
    blocks += [Grid(Table.from_rows(shown), most=200), *charts]
    return Shown((Table.from_rows(tidy).named("describe"),), tuple(blocks))


def _figures(column: Column) -> dict[str, Any]:
    """Return a column's summary figures. Those of a date are days since 1970."""
    known = column.values[~column.missing]
    figures: dict[str, Any] = {"type": column.kind, "missing": len(column) - len(known)}
    ordered = np.sort(known)
    figures["distinct"] = len(known) - int(np.count_nonzero(ordered[1:] == ordered[:-1]))
    figures |= dict.fromkeys(("mean", "sd", "min", "median", "max"))
    if column.kind != "factor" and len(known):
        with np.errstate(all="ignore"):
            figures |= {"mean": known.mean(), "sd": known.std(ddof=1) if len(known) > 1 else None}
            middle = ordered[(len(known) - 1) // 2 : len(known) // 2 + 1]
            figures |= {"min": known.min(), "median": middle.mean(), "max": known.max()}
    return figures


def _glance(part: Column, span: tuple[float, float], figures: dict[str, Any]) -> dict[str, Any]:
    glance = {"missing": figures["missing"], "distinct": figures["distinct"]}
    if not np.isfinite(part.values).any():
        return glance | {"values": ""}
    if part.kind in ("factor", "logical"):
        return glance | {"values": _top_levels(part.as_factor())}
    counts = np.histogram(part.values, np.linspace(*span, 9))[0]
    bars = "".join(_BARS[int(7.999 * count / counts.max())] if count else "·" for count in counts)
    if part.kind == "date":
        shown = part.wall_clock().values
        first, last = Column(np.floor([np.nanmin(shown), np.nanmax(shown)]), "date").tolist()
        return glance | {"values": f"{bars} {first} to {last}"}
    low, high, mean = (_short(figures[name]) for name in ("min", "max", "mean"))
    return glance | {"values": f"{bars} {low} to {high}, mean {mean}"}


def _short(value: float) -> str:
    for size, letter in ((1e9, "G"), (1e6, "M"), (1e3, "k")):
        if max(size, 1e4) <= abs(value) < 1e12:
            return f"{value / size:.3g}{letter}" if abs(value) < 999 * size else f"{value / size:.0f}{letter}"
    return f"{value:.0f}" if 100 <= abs(value) < 1e4 else f"{value:.3g}"


def _span(column: Column) -> tuple[float, float]:
    """Return the ends of a column's histogram, or NaN if it has no finite value."""
    finite = column.values[np.isfinite(column.values)]
    low, high = (finite.min(), finite.max()) if len(finite) else (np.nan, np.nan)
    margin = 0 if low < high else max(abs(low), 1) / 2
    return low - margin, high + margin


def _top_levels(factor: Column) -> str:
    counts, said = factor.counts(), ""
    for code in stable_order(counts.max() - counts)[: np.count_nonzero(counts)]:
        level = factor.levels[code]
        share = "" if counts.max() == 1 else f" {counts[code] / counts.sum():.0%}"
        entry = (level if len(level) <= 24 else level[:23] + "…") + share
        if said and len(said) + len(entry) + 2 > _TOP_WIDTH:
            return said + ", …"
        said += f", {entry}" if said else entry
    return said


def _chart(name: str, column: Column, parts: dict[str, Column], span: tuple[float, float]) -> Chart:
    """Groups are drawn as shares of their own rows, so that a small one can be set against a large one."""
    if column.kind in ("factor", "logical"):
        factor = column.as_factor()
        top = np.argsort(-factor.counts(), kind="stable")[:12]
        axis, x, width = Axis(ticks=tuple(factor.levels[code] for code in top)), np.arange(len(top)), 0.8
        counts = {label: part.as_factor().counts()[top] for label, part in parts.items()}
    else:
        edges: Any = np.linspace(*span, 21)
        axis = Axis(name, "date" if column.kind == "date" else "linear")
        x, width = (edges[1:] + edges[:-1]) / 2, edges[1] - edges[0]
        counts = {label: np.histogram(part.values, edges)[0] for label, part in parts.items()}
    layers = (
        Layer("bars", x.astype(float), found / len(parts[label]), label, width=float(width))
        for label, found in counts.items()
    )
    return Chart(name, axis, Axis("share of rows"), tuple(layers), flipped=bool(axis.ticks), page_only=True)
