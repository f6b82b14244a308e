"""The `smooths` report draws each smooth term of an additive model."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from slang.data.table import Table
from slang.engine.results.entry import Entry
from slang.engine.results.result import StudyResult
from slang.models import abilities
from slang.reports._views import titled
from slang.reports.blocks import Axis, Block, Chart, Layer, Shown, Text
from slang.reports.report import Report
from slang.tasks.kind import SUPERVISED


@Report(
    ability=abilities.smooth_curves,
    targets=SUPERVISED,
    example='data("airquality")\nOzone ~ s(Temp) + s(Wind) | gam | smooths',
)
def smooths(result: StudyResult) -> Shown:
    """Each smooth term of a `gam` on the link's scale, with a 95% band. A surface is drawn in slices."""
    return titled(result, "smooths", "Smooth terms of {}", result.described(abilities.smooth_curves), _show)


def _show(entry: Entry, table: Table) -> Iterator[Block]:
    if not len(table):
        yield Text("It has no smooth term.", "aside")
        return
    terms, slices = (np.array([each or "" for each in table[name].tolist()]) for name in ("term", "at"))
    for term in dict.fromkeys(terms.tolist()):
        bands, lines = [], []
        for place in dict.fromkeys(slices[terms == term].tolist()):
            curve, series = table.take((terms == term) & (slices == place)), place or entry.label
            x = curve["x"].values
            bands.append(Layer("band", x, curve["low"].values, series, y2=curve["high"].values))
            lines.append(Layer("line", x, curve["estimate"].values, series))
        zero = Layer("guide", x[[0, -1]], np.zeros(2))
        yield Chart(term, Axis(curve["variable"].tolist()[0]), Axis("effect"), (*bands, zero, *lines))
