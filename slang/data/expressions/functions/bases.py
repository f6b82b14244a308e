"""These functions standardise and make polynomials and splines, with constants from training rows."""

from __future__ import annotations

import functools

import numpy as np

from slang.core import limits
from slang.core.errors import SlangError
from slang.core.params import Flag, Number, Whole
from slang.data.expressions.functions import Basis, Context, Function, X
from slang.data.expressions.operators import numbers
from slang.data.groups import reduced
from slang.data.table import Array, Column

DF = Whole("How many columns to make. The knots go at quantiles.", None, low=1, high=1000)
KNOTS = Number("The inner knots, in place of `df`.", None, many=True)
INTERCEPT = Flag("Whether the basis includes an intercept.", False)
BOUNDARY = Number("The two outer knots. If absent, the ends of the range.", None, many=True)


def _known(values: Array, user: str, distinct: int = 2) -> Array:
    known = values[np.isfinite(values)]
    if len(np.unique(known[:1000])) < distinct and len(np.unique(known)) < distinct:
        raise SlangError(f"`{user}` needs at least {distinct} different values.")
    return known


@Function(
    params={"x": X, "center": Flag("Subtract the mean.", True), "scale": Flag("Divide by the spread.", True)}
)
def scale(context: Context, x: Column, center: bool, scale: bool) -> Column:
    """Standardises numbers to mean 0 and standard deviation 1."""
    values = numbers(x, "scale")

    def of_rows(rows: Array) -> Array:
        if not rows.shape[1]:
            return np.full((len(rows), 2), np.nan)
        middles = rows.mean(axis=1) if center else np.zeros(len(rows))
        spreads = np.sqrt(((rows - middles[:, None]) ** 2).sum(axis=1) / max(rows.shape[1] - 1, 1))
        return np.column_stack([middles, np.where(scale & (spreads != 0), spreads, 1)])

    if context.groups is not None:
        both = functools.cache(
            lambda: reduced(values, context.groups_of(values), of_rows, np.isfinite(values))
        )
        middles = context.summaries(values, lambda _: both()[:, 0])
        return Column((values - middles) / context.summaries(values, lambda _: both()[:, 1]))
    middle, spread = context.learned(lambda: tuple(of_rows(_known(values, "scale", 1)[None])[0].tolist()))
    return Column((values - middle) / spread)


@Function(
    params={
        "x": X,
        "degree": Whole("The highest power.", 1, low=1, high=25),
        "raw": Flag("Whether to use plain powers in place of orthogonal polynomials.", False),
    }
)
def poly(context: Context, x: Column, degree: int, raw: bool) -> Basis:
    """Makes orthogonal polynomials of a column, for a formula."""
    values = numbers(x, "poly")
    if raw:
        return Basis(values[:, None] ** np.arange(1, degree + 1))
    steps = context.learned(lambda: _recurrence(_known(values, "poly", degree + 1), degree))
    columns = [np.zeros(len(values)), np.full(len(values), 1 / steps[0][1])]
    for (middle, before), (_, norm) in zip(steps, steps[1:]):  # noqa: RUF007
        columns.append(((values - middle) * columns[-1] - before * columns[-2]) / norm)
    return Basis(np.column_stack(columns[2:]))


def _recurrence(values: Array, degree: int) -> Array:
    """Return the centre and norm of each polynomial in the three-term recurrence."""
    previous, current, steps = np.zeros(len(values)), np.ones(len(values)), []
    for _ in range(degree + 1):
        norm = np.linalg.norm(current)
        current = current / norm
        middle = values @ current**2
        steps.append((middle, norm))
        previous, current = current, (values - middle) * current - norm * previous
    return np.array(steps)


def _knots(
    known: Array,
    inner: int | None,
    knots: tuple[float, ...] | None,
    boundary: tuple[float, ...] | None,
    degree: int,
) -> Array:
    if boundary and (len(boundary) != 2 or boundary[0] >= boundary[1]):
        raise SlangError("`Boundary.knots` must be a low and a high value.")
    if inner is not None and inner < 0:
        raise SlangError(f"`df` must be at least {-inner} higher for this spline.")
    low, high = boundary or (known.min(), known.max())
    inside = known[(known >= low) & (known <= high)]
    if not len(inside) or any(not low <= knot <= high for knot in knots or ()):
        raise SlangError(f"The knots and some of the values must lie between {low:g} and {high:g}.")
    middle = np.sort(knots) if knots else np.quantile(inside, np.linspace(0, 1, (inner or 0) + 2)[1:-1])
    return np.concatenate([[low] * (degree + 1), middle, [high] * (degree + 1)])


def _b_splines(values: Array, knots: Array, degree: int, derivative: int = 0) -> Array:
    from scipy.interpolate import BSpline

    size = len(knots) - degree - 1
    limits.check_matrix("This spline", len(values), size, "Use a smaller `df`.")
    # Knots tied with an end give functions that are zero everywhere; without them the end pieces extend.
    first = int((knots == knots[0]).sum()) - degree - 1
    last = size - (int((knots == knots[-1]).sum()) - degree - 1)
    return BSpline(knots[first : last + degree + 1], np.eye(size)[first:last], degree)(values, derivative)


@Function(
    params={
        "x": X,
        "df": DF,
        "knots": KNOTS,
        "degree": Whole("The degree of the pieces.", 3, low=1, high=10),
        "intercept": INTERCEPT,
        "Boundary.knots": BOUNDARY,
    }
)
def bs(
    context: Context,
    x: Column,
    df: int | None,
    knots: tuple[float, ...] | None,
    degree: int,
    intercept: bool,
    Boundary_knots: tuple[float, ...] | None,
) -> Basis:
    """Makes a B-spline basis. Beyond the training range, the outermost polynomials continue."""
    values, inner = numbers(x, "bs"), df and df - degree - intercept
    placed = context.learned(lambda: _knots(_known(values, "bs"), inner, knots, Boundary_knots, degree))
    return Basis(_b_splines(values, placed, degree)[:, int(not intercept) :])


@Function(params={"x": X, "df": DF, "knots": KNOTS, "intercept": INTERCEPT, "Boundary.knots": BOUNDARY})
def ns(
    context: Context,
    x: Column,
    df: int | None,
    knots: tuple[float, ...] | None,
    intercept: bool,
    Boundary_knots: tuple[float, ...] | None,
) -> Basis:
    """Makes a natural cubic spline basis, which is linear beyond the training range."""
    values, inner = numbers(x, "ns"), df and df - 1 - intercept
    placed = context.learned(lambda: _knots(_known(values, "ns"), inner, knots, Boundary_knots, 3))
    inside, kept = np.clip(values, placed[0], placed[-1]), slice(int(not intercept), None)
    basis = _b_splines(inside, placed, 3) + (values - inside)[:, None] * _b_splines(inside, placed, 3, 1)
    bends = _b_splines(placed[[0, -1]], placed, 3, 2)[:, kept]
    return Basis(basis[:, kept] @ np.linalg.qr(bends.T, mode="complete")[0][:, 2:])
