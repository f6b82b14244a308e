"""These reports give a model's marginal means, their contrasts, and its average marginal effects."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from slang.core.errors import SlangError
from slang.core.notes import note
from slang.core.parallel import checkpoint, importing
from slang.core.params import Choice, Quoted
from slang.data.table import Array, Column, Table
from slang.engine.results.result import StudyResult
from slang.models import abilities
from slang.models.linear.inference import quantile, wald_columns
from slang.models.linear.links import LINKS, Link
from slang.models.linear.wald import known_part
from slang.reports._grid import ReferenceGrid
from slang.reports._inference import LEVEL, Trained, computed, with_aside
from slang.reports._views import titled, written_name
from slang.reports.blocks import Shown
from slang.reports.report import Report
from slang.syntax import tree
from slang.syntax.deparse import deparse

MOST_COMPARED = 50
FACTOR = {
    "x": Quoted("The factor whose levels to show."),
    "by": Quoted("Another factor, within each of whose levels to show them.", None),
}
AVERAGED = "Other factors are averaged with equal weights, and other numbers are at their means."


def _asked(x: tree.Node, by: tree.Node | None) -> tuple[str, ...]:
    names = tuple(written_name(each) for each in (by, x) if each)
    if len(set(names)) < len(names):
        raise SlangError("`by` must be another column than the first.")
    return names


def _check(result: StudyResult, x: tree.Node, by: tree.Node | None, **params: Any) -> None:
    for name in _asked(x, by):
        result.possible[0].task.predictors.types.select([name])


def _tested(
    grid: ReferenceGrid, gradients: Array, level: float, values: Array | None = None
) -> dict[str, Array]:
    """Return Wald's columns for combinations of the coefficients, or for `values` with these gradients."""
    known, coefficients, covariance = known_part(grid.estimates)
    rows = gradients[:, known]
    if not (estimable := grid.estimable(gradients)).all():
        note("Some results are NA, because the data do not determine them, as when a cell has no rows.")
    values = np.where(estimable, rows @ coefficients if values is None else values, np.nan)
    errors = np.where(estimable, np.sqrt((rows @ covariance * rows).sum(axis=1).clip(0)), np.nan)
    if grid.estimates.df is None:
        return wald_columns(values, errors, None, level)
    df = np.array([grid.estimates.df_of(each[None]) for each in gradients], float)
    columns = wald_columns(values, errors, df, level)
    return {"estimate": values, "std_error": errors, "df": df} | columns


def _labels(column: Column) -> list[str]:
    return list(map(str, column.as_factor().tolist()))


def _note_interactions(grid: ReferenceGrid, asked: tuple[str, ...]) -> None:
    others = {name for reads in grid.reads if asked[-1] in reads for name in reads} - set(asked)
    if others:
        note(
            f"The effect of `{asked[-1]}` depends on other columns, which `by=` can hold fixed",
            sorted(others),
        )


def _require_level(grid: ReferenceGrid, what: str) -> None:
    if not grid.has_level:
        raise SlangError(
            f"This model has no one intercept, so it has no {what}.", "Use `contrasts` or `coef`."
        )


@Report(
    params={
        **FACTOR,
        "type": Choice(
            "The scale: the linear predictor's, or the target's.", "link", words=("link", "response")
        ),
        "level": LEVEL,
    },
    ability=abilities.estimates,
    check=_check,
    example='data("mtcars")\nfit <- mpg ~ factor(cyl) + wt | lm\nemmeans(fit, cyl)',
)
def emmeans(result: StudyResult, x: tree.Node, by: tree.Node | None, type: str, level: float) -> Shown:
    """The model's mean at each level of a factor, adjusted for the other terms."""
    tables = computed(result, abilities.estimates, _means, _asked(x, by), type, level)
    return titled(result, "emmeans", "Marginal means of {}", tables, with_aside(AVERAGED))


def _link_of_formula(trained: Trained, link: Link) -> Link:
    """Return the way back to the target's units. As in R, `log(y) ~ x` counts as having a log link."""
    left = trained.task.response and trained.task.response.expression
    if not isinstance(left, tree.Call) or not left.name.startswith(("log", "sqrt")):
        return link
    if link.name != "identity" or left.name not in LINKS or len(left.arguments) > 1:
        raise SlangError(f"`emmeans` cannot undo `{deparse(left)}`.", "Write `log(y)`, or leave `type` out.")
    return LINKS[left.name]


def _means(trained: Trained, asked: tuple[str, ...], scale: str, level: float) -> Table:
    grid = ReferenceGrid(trained, "emmeans")
    _require_level(grid, "marginal means")
    cells, combinations, offsets = grid.means(asked)
    _note_interactions(grid, asked)
    columns = _tested(
        grid, combinations, level, combinations @ np.nan_to_num(grid.estimates.values) + offsets
    )
    link, eta = LINKS[grid.estimates.link], columns["estimate"]
    if scale == "response":
        link = _link_of_formula(trained, link)
        columns["low"], columns["high"] = link.bounds(eta, columns["high"] - eta)
        columns |= {
            "estimate": link.inverse(eta),
            "std_error": columns["std_error"] * np.abs(link.slope(eta)),
        }
    elif link.name != "identity":
        note(f'The means are on the {link.name} scale. For the target\'s, add `type="response"`.')
    labels = dict(zip(("by", "level")[-len(asked) :], map(_labels, cells.columns.values())))
    return Table.of(labels | columns).without("statistic", "p_value")


@Report(
    params={
        **FACTOR,
        "adjust": Choice(
            "How p-values and bounds allow for the many pairs.",
            "tukey",
            words=("tukey", "bonferroni", "none"),
        ),
        "level": LEVEL,
    },
    aliases=("TukeyHSD",),
    ability=abilities.estimates,
    check=_check,
    example='data("mtcars")\nfit <- mpg ~ factor(am) + wt | lm\ncontrasts(fit, am)',
)
def contrasts(result: StudyResult, x: tree.Node, by: tree.Node | None, adjust: str, level: float) -> Shown:
    """The difference between the marginal means of each pair of a factor's levels."""
    tables = computed(result, abilities.estimates, _contrasts, _asked(x, by), adjust, level)
    said = (
        "" if adjust == "none" else f"P-values and bounds allow for all pairs, by {adjust.title()}'s method."
    )
    return titled(result, "contrasts", "Contrasts of {}", tables, with_aside(said))


def _contrasts(trained: Trained, asked: tuple[str, ...], adjust: str, level: float) -> Table:
    grid = ReferenceGrid(trained, "contrasts")
    if (count := len(grid.values_of(asked[-1]))) > MOST_COMPARED:
        raise SlangError(f"`{asked[-1]}` has {count:,} levels to compare; the limit is {MOST_COMPARED}.")
    cells, combinations, _ = grid.means(asked)
    _note_interactions(grid, asked)
    if grid.estimates.link != "identity":
        note(f"The differences are on the {grid.estimates.link} scale.")
    one, other = (
        (np.arange(0, len(cells), count)[:, None] + each).ravel() for each in np.triu_indices(count, 1)
    )
    pairs, names = count * (count - 1) // 2, _labels(cells[asked[-1]])
    columns = _tested(grid, combinations[one] - combinations[other], level)
    if pairs > 1 and adjust != "none":
        if adjust == "tukey":
            columns["p_value"], reach = _tukey(columns, count, level)
        else:
            columns["p_value"] = np.minimum(columns["p_value"] * pairs, 1)
            reach = quantile(1 - (1 - level) / pairs, columns.get("df"))
        reach = reach * columns["std_error"]
        columns |= {"low": columns["estimate"] - reach, "high": columns["estimate"] + reach}
    within = {"by": _labels(cells[asked[0]].take(one))} if len(asked) > 1 else {}
    return Table.of(within | {"contrast": [f"{names[a]} - {names[b]}" for a, b in zip(one, other)]} | columns)


def _tukey(columns: dict[str, Array], means: int, level: float) -> tuple[Array, Array]:
    """Return the p-values by the studentized range, and the bounds' reach in standard errors."""
    with importing:
        from scipy.stats import studentized_range

    sizes, df = np.abs(columns["statistic"]), columns.get("df", np.full(len(columns["statistic"]), np.inf))
    chances = np.full(len(sizes), np.nan)
    for pair in np.flatnonzero(np.isfinite(sizes)):
        checkpoint()
        chances[pair] = studentized_range.sf(sizes[pair] * np.sqrt(2), means, df[pair])
    distinct, places = np.unique(df.round(2), return_inverse=True)
    return chances.clip(0, 1), studentized_range.ppf(level, means, distinct)[places] / np.sqrt(2)


@Report(
    params={"level": LEVEL},
    ability=abilities.estimates,
    example='data("mtcars")\nam ~ hp + wt | glm | margins',
)
def margins(result: StudyResult, level: float) -> Shown:
    """Each predictor's average effect on the target's scale: a slope, or a change from the first level."""
    tables = computed(result, abilities.estimates, _margins, level)
    return titled(result, "margins", "Average marginal effects of {}", tables, with_aside())


def _margins(trained: Trained, level: float) -> Table:
    grid = ReferenceGrid(trained, "margins")
    link, table, weights = LINKS[grid.estimates.link], grid.table, trained.data.weights
    if grid.estimates.latent:
        raise SlangError(
            "An ordinal model has no mean to show effects on.", "`partial` gives each class's chance."
        )
    if link.name != "identity":
        _require_level(grid, "marginal effects")
    if not grid.columns:
        raise SlangError("The model has no predictor to show the effect of.")
    shares = np.full(len(table), 1 / len(table)) if weights is None else weights / weights.sum()
    coefficients = np.nan_to_num(grid.estimates.values)

    def average(name: str, values: Array, factors: Array | float = 1.0) -> Array:
        """Return the mean prediction and its gradient when a column has these values."""
        checkpoint()
        column = replace(table[name], values=np.broadcast_to(values, len(table)).copy())
        rows, offsets = grid.matrix(table.with_columns({name: column}))
        eta, own = rows @ coefficients + offsets, shares * factors
        return np.append(own @ link.inverse(eta), (own * link.slope(eta)) @ rows)

    terms, effects = [], []
    for name in grid.columns:
        if name in grid.levels:
            first, *others = (average(name, value) for value in grid.levels[name].values)
            terms += [name + label for label in _labels(grid.levels[name])[1:]]
            effects += [each - first for each in others]
            continue
        values = table[name].values
        # A step in proportion to a small value stays inside the domain of `log` and `sqrt`.
        spread = np.nanstd(values) or 1.0
        step = 1e-5 * np.where(np.abs(values) > 0, np.abs(values).clip(1e-6 * spread, spread), spread)
        terms.append(name)
        effects.append(average(name, values + step, 0.5 / step) - average(name, values - step, 0.5 / step))
    found = np.array(effects).reshape(len(terms), -1)
    return Table.of({"term": terms} | _tested(grid, found[:, 1:], level, found[:, 0]))
