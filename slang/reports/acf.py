"""The `acf` report shows what pattern a forecaster has left in its residuals."""

from __future__ import annotations

from collections.abc import Iterator

from slang.data.table import Table
from slang.engine.results.entry import Entry
from slang.engine.results.result import StudyResult
from slang.models import abilities
from slang.reports._views import titled
from slang.reports.blocks import Axis, Block, Chart, Grid, Layer, Shown
from slang.reports.report import Report


@Report(
    ability=abilities.acf,
    targets=("series",),
    aliases=("pacf",),
    example='data("airpassengers")\npassengers ~ month | snaive | acf',
)
def acf(result: StudyResult) -> Shown:
    """The autocorrelations and partial autocorrelations of a forecaster's residuals.

    Those of pure noise lie within `bound` of 0, 19 times in 20.
    """
    return titled(
        result, "acf", "Autocorrelations of the residuals of {}", result.described(abilities.acf), _show
    )


def _show(entry: Entry, table: Table) -> Iterator[Block]:
    yield Grid(table)
    if table["acf"].missing.all():
        return
    lags, bound = table["lag"].values, table["bound"].values
    for name, title in (("acf", "Autocorrelations"), ("pacf", "Partial autocorrelations")):
        bars = Layer("bars", lags, table[name].values, entry.label)
        layers = Layer("guide", lags, bound), Layer("guide", lags, -bound), bars
        yield Chart(title, Axis("lag"), Axis(name), layers, page_only=name == "pacf")
