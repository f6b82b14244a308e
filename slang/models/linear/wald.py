"""This module tests the terms of any model from its estimates and their covariance."""

from __future__ import annotations

import numpy as np

from slang.core.errors import SlangError
from slang.data.table import Array, Table
from slang.formula.frame import Frame
from slang.formula.layout import Layout
from slang.models.estimates import Estimates
from slang.models.linear.inference import p_value


def containing(layout: Layout, term: int) -> list[int]:
    """Return the interactions that a term is part of."""
    own = set(layout.terms[term].parts)
    return [position for position, other in enumerate(layout.terms) if own < set(other.parts)]


def wald(values: Array, covariance: Array) -> float:
    """Return Wald's chi-squared, or NaN if the covariance is singular, as it is with too few clusters."""
    if not (len(values) and np.isfinite(covariance).all() and (covariance.diagonal() > 0).all()):
        return np.nan
    errors = np.sqrt(covariance.diagonal())
    sizes, directions = np.linalg.eigh(covariance / errors / errors[:, None])
    return float((((values / errors) @ directions) ** 2 / sizes).sum()) if sizes[0] > 1e-13 else np.nan


def known_part(estimates: Estimates) -> tuple[Array, Array, Array]:
    """Return which coefficients are not aliased, with their values and their covariance."""
    known = ~np.isnan(estimates.values)
    return known, estimates.values[known], estimates.covariance[np.ix_(known, known)]


def joint_test(estimates: Estimates, combinations: Array) -> dict[str, float]:
    """Test that `combinations @ values` is 0: by F if the estimates have degrees of freedom."""
    known, values, covariance = known_part(estimates)
    rows, count = combinations[:, known], len(combinations)
    df = estimates.df_of(combinations) if count else None
    statistic = wald(rows @ values, rows @ covariance @ rows.T) / (1 if df is None else count)
    denominator = {} if estimates.df is None else {"df_residual": np.nan if df is None else df}
    chance = float(p_value(np.array(statistic), count, df))
    return {"df": count, **denominator, "statistic": statistic, "p_value": chance}


def wald_tests(estimates: Estimates, x: Frame, kind: int) -> Table:
    """Return tests of type 2 or 3, as in Fox and Weisberg's An R Companion to Applied Regression."""
    layout, owners = estimates.layout, np.where(np.isnan(estimates.values), -1, estimates.terms)
    is_crossed = any(len(term.parts) > 1 for term in layout.terms)
    coding = _sum_coded(estimates, x) if kind == 3 and is_crossed else np.eye(len(owners))
    covariance, rows = np.nan_to_num(estimates.covariance), []
    for position, term in enumerate(layout.terms):
        own = coding[owners == position]
        if kind == 2 and len(higher := coding[np.isin(owners, containing(layout, position))]):
            # What is tested is the part of the term that is uncorrelated with its interactions.
            shared = np.linalg.lstsq(higher @ covariance @ higher.T, higher @ covariance @ own.T, rcond=None)[
                0
            ]
            own = own - shared.T @ higher
        rows.append({"term": term.label, **joint_test(estimates, own)})
    return Table.from_rows(rows) if rows else Table.of({"term": [], "df": [], "statistic": [], "p_value": []})


def _sum_coded(estimates: Estimates, x: Frame) -> Array:
    """Return the matrix that turns the coefficients into those that sum-to-zero contrasts would give."""
    layout, coding = estimates.layout, np.eye(len(estimates.names))
    if np.isnan(estimates.values).any():
        raise SlangError("Type 3 tests need a model with no aliased coefficient.", "Use `type=2`.")
    summed, own = layout.with_contrasts("sum").design(x.values), layout.design(x.values)
    if layout.intercept:
        summed, own = summed - summed.mean(axis=0), own - own.mean(axis=0)
    sizes = np.linalg.norm(summed, axis=0)
    places = [estimates.names.index(name) for name in layout.design_names]
    coding[np.ix_(places, places)] = np.linalg.lstsq(summed / sizes, own, rcond=None)[0] / sizes[:, None]
    return np.kron(np.eye(max(len(estimates.equations), 1)), coding)


def inflation(estimates: Estimates) -> Table:
    """Return each term's generalised variance inflation factor (Fox and Monette, 1992)."""
    used = np.flatnonzero(estimates.terms >= 0)
    if np.isnan(estimates.values[used]).any():
        hint = "Leave out the terms whose coefficients are NA."
        raise SlangError("Some terms are determined by the others, so their inflation is infinite.", hint)
    owners, errors = estimates.terms[used], estimates.errors[used]
    correlations = estimates.covariance[np.ix_(used, used)] / errors / errors[:, None]

    def volume(chosen: Array) -> float:
        return float(np.linalg.slogdet(correlations[np.ix_(chosen, chosen)])[1])

    terms, df = np.unique(owners, return_counts=True)
    factors = np.exp(
        np.array([volume(owners == t) + volume(owners != t) for t in terms]) - volume(owners >= 0)
    )
    labels = [estimates.layout.terms[term].label for term in terms]
    return Table.of({"term": labels, "vif": factors, "df": df, "adjusted": factors ** (0.5 / df)})
