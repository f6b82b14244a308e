"""This module draws a table of estimates with their intervals, such as that of `coef`."""

from __future__ import annotations

import numpy as np

from slang.core.notes import note
from slang.data.table import Table
from slang.models.estimates import INTERCEPT
from slang.reports.blocks import Axis, Chart, Layer

MOST_ROWS = 80


def interval_charts(table: Table) -> tuple[Chart, ...]:
    """Return a chart with a line for each estimate and a colour for each model, or none if there are none."""
    label = next((name for name in ("term", "contrast", "level") if name in table), None)
    if label is None or "estimate" not in table:
        return ()
    rows = [row for row in table.rows() if row["estimate"] is not None]
    rows = [row for row in rows if row[label] != INTERCEPT] or rows
    names = list(dict.fromkeys(str(row[label]) for row in rows))
    if len(names) > MOST_ROWS:
        note(f"The plot shows the first {MOST_ROWS} of {len(names):,} estimates.")
    places = {name: at for at, name in enumerate(names[:MOST_ROWS])}
    series: dict[str, list[list[float | None]]] = {}
    for row in (row for row in rows if str(row[label]) in places):
        name = ", ".join(row[key] for key in ("task", "model", "class") if row.get(key))
        series.setdefault(name, []).append(
            [places[str(row[label])], *map(row.get, ("estimate", "low", "high"))]
        )
    layers = []
    for at, (name, figures) in enumerate(series.items()):
        place, estimate, low, high = np.array(figures, float).T
        place = place + 0.6 * ((at + 0.5) / len(series) - 0.5)
        layers += [Layer("points", place, estimate, name), Layer("segments", place, low, name, place, high)]
    if label != "level" and layers:
        layers.append(Layer("guide", np.array([-0.5, len(places) - 0.5]), np.full(2, _no_effect(table))))
    title = "Estimates with their intervals" if "low" in table else "Estimates"
    return (Chart(title, Axis(ticks=tuple(places)), Axis("estimate"), tuple(layers), flipped=True),)


def _no_effect(table: Table) -> float:
    """Return 1 if the estimates are ratios, whose statistics then have the sign of their logs, or else 0."""
    if "statistic" not in table or "std_error" not in table:
        return 0
    estimate, statistic, error = (table[name].values for name in ("estimate", "statistic", "std_error"))
    known = np.isfinite(statistic * error)
    plain = np.allclose(estimate[known], (statistic * error)[known], rtol=1e-3, atol=0)
    return (
        1
        if not plain
        and (np.sign(estimate - 1) == np.sign(statistic))[known].all()
        and (estimate[known] >= 0).all()
        else 0
    )
