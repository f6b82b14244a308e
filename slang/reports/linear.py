"""These reports describe linear models: the path to the chosen model, and residuals."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from slang.core.errors import SlangError
from slang.core.parallel import importing
from slang.core.params import Choice
from slang.data.table import Array, Table
from slang.engine.results.entry import Entry
from slang.engine.results.result import StudyResult
from slang.models import abilities
from slang.reports._views import titled
from slang.reports.blocks import Axis, Block, Chart, Grid, Layer, Shown, Text
from slang.reports.report import Report
from slang.tasks.kind import SUPERVISED

NAMED_LINES, FAINT_LINES, ROWS_SHOWN = 8, 50, 5


@Report(ability=abilities.path, targets=SUPERVISED, example='data("mtcars")\nmpg ~ . | lasso | path')
def path(result: StudyResult) -> Shown:
    """The models that a search passed through: coefficients along a path, moves, or the best subsets."""
    return titled(result, "path", "Path of {}", result.described(abilities.path), _show_path)


def _show_path(entry: Entry, table: Table) -> Iterator[Block]:
    if "change" in table:
        yield Grid(table, best=(len(table) - 1,))
        line = Layer("line", table["step"].values, table["aic"].values, entry.label)
        yield Chart("AIC by step", Axis("step"), Axis("AIC"), (line,), page_only=True)
        return
    if "bic" in table:
        yield Grid(
            table.without("chosen", "rss"), best=(int(table["chosen"].values.argmax()),), most=len(table)
        )
        line = Layer("line", table["size"].values, table["bic"].values, entry.label)
        yield Chart("BIC by size", Axis("size"), Axis("BIC"), (line,), page_only=True)
        return
    along = "lambda" if "lambda" in table else "step"
    each = int((table[along].values == table[along].values[0]).sum())
    places, terms = table.take(slice(None, None, each)), table.take(slice(each))
    names = [
        ", ".join(row.values()) for row in terms.select(n for n in ("term", "class") if n in terms).rows()
    ]
    slopes = table["standardised"].values.reshape(-1, each)
    yield _milestones(places, along, terms["term"].tolist(), slopes != 0)

    x, chosen = places[along].values, int(places["chosen"].values.argmax())
    axis = Axis(along, "log" if along == "lambda" and x.min() > 0 else "linear")

    def marker(heights: Array) -> Layer:
        return Layer("guide", x[[chosen, chosen]], np.array([heights.min(), heights.max()]))

    order = np.lexsort((-np.abs(slopes).max(axis=0), -np.abs(slopes[chosen])))
    faint = [Layer("guide", x, slopes[:, index]) for index in order[NAMED_LINES:FAINT_LINES]]
    named = [Layer("line", x, slopes[:, index], names[index]) for index in order[:NAMED_LINES]]
    yield Chart("Coefficients", axis, Axis("standardised"), (*faint, marker(slopes), *named))
    if "cv_error" in places:
        error, spread = places["cv_error"].values, places["cv_se"].values
        band = Layer("band", x, error - spread, entry.label, y2=error + spread)
        layers = band, marker(np.append(error - spread, error + spread)), Layer("line", x, error, entry.label)
        yield Chart("Inner cross-validation", axis, Axis("error"), layers)


def _milestones(places: Table, along: str, terms: list[str], used: Array) -> Grid:
    """List the ends of a path, the chosen and the best place, and each place where a term first enters."""
    entering: dict[int, list[str]] = {}
    seen = set()
    for place, index in np.argwhere(used).tolist():
        if terms[index] not in seen:
            seen.add(terms[index])
            entering.setdefault(place, []).append(terms[index])
    chosen, is_validated = int(places["chosen"].values.argmax()), "cv_error" in places
    best = int(places["cv_error"].values.argmin()) if is_validated else chosen
    rows = sorted({0, chosen, best, len(places) - 1, *sorted(entering)[:30]})
    lists = [entering.get(row, []) for row in rows]
    columns = {
        "size": [len({terms[index] for index in np.flatnonzero(used[row])}) for row in rows],
        "enters": [", ".join(each) if len(each) < 4 else f"{len(each):,} terms" for each in lists],
    }
    shown = places.take(np.array(rows)).select([along, *(("cv_error", "cv_se") if is_validated else ())])
    spread = {"cv_error": "cv_se"} if is_validated else {}
    return Grid(shown.with_columns(columns), best=(rows.index(chosen),), spread=spread)


@Report(
    params={"type": Choice("What the column `residual` holds.", "deviance", words=("deviance", "pearson"))},
    ability=abilities.residuals,
    targets=(*SUPERVISED, "series"),
    example='data("mtcars")\nmpg ~ wt + hp | lm | residuals',
)
def residuals(result: StudyResult, type: str) -> Shown:
    """Each training row's fitted value, residuals, leverage and Cook's distance."""
    tables = {}
    for entry, table in result.described(abilities.residuals).items():
        if type == "pearson" and type not in table:
            raise SlangError(f"`{entry.label}` has no Pearson residuals.", "Leave `type` out.")
        tables[entry] = entry.identified(
            table.with_columns({"residual": table[type]} if type == "pearson" else {})
        )
    return titled(result, "residuals", "Residuals of {}", tables, _show_residuals)


def _show_residuals(entry: Entry, table: Table) -> Iterator[Block]:
    has_influence = "cooks_distance" in table and not table["cooks_distance"].missing.all()
    sizes = np.abs(table["cooks_distance" if has_influence else "residual"].values)
    least = -np.sort(-sizes)[:ROWS_SHOWN][-1]
    contenders = np.flatnonzero(~(sizes < least))
    largest = contenders[np.argsort(-sizes[contenders], kind="stable")[:ROWS_SHOWN]]
    yield Text(f"The rows with the {'most influence' if has_influence else 'largest residuals'}:", "aside")
    yield Grid(table.take(largest))
    named = dict(zip(largest[:3], table["row"].take(largest[:3]).tolist()))

    def scatter(
        title: str, x: Array, y: Array, axes: tuple[str, str], slope: float, page_only: bool
    ) -> Chart:
        known = np.isfinite(x + y)
        x, y = x[known], y[known]
        ends, labels = np.array([x.min(), x.max()]), [""] * len(x)
        for place, row in named.items():
            if known[place]:
                labels[np.count_nonzero(known[:place])] = str(row)
        points = Layer("points", x, y, entry.label, labels=tuple(labels))
        return Chart(
            title,
            Axis(axes[0]),
            Axis(axes[1]),
            (Layer("guide", ends, slope * ends), points),
            page_only=page_only,
        )

    fitted, left = table["fitted"].values, table["residual"].values
    if np.isfinite(left).any():
        yield scatter("Residuals against fitted values", fitted, left, ("fitted", "residual"), 0, False)
    if has_influence:
        scores, leverage = table["standardised"].values, table["leverage"].values
        if not entry.task.classes:
            yield scatter(
                "Normal quantiles", _normal_scores(scores), scores, ("normal", "standardised"), 1, True
            )
        yield scatter("Residuals against leverage", leverage, scores, ("leverage", "standardised"), 0, True)


def _normal_scores(values: Array) -> Array:
    """Return the normal quantile of each known value's rank."""
    with importing:
        from scipy import special

    count = int(np.isfinite(values).sum())
    scores = np.full(len(values), np.nan)
    scores[np.argsort(values)[:count]] = special.ndtri((np.arange(count) + 0.5) / count)
    return scores
