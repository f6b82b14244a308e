"""These reports describe the random effects of mixed models."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from slang.data.table import Table
from slang.engine.results.entry import Entry
from slang.engine.results.result import StudyResult
from slang.models import abilities
from slang.models.linear.inference import quantile
from slang.reports._views import titled
from slang.reports.blocks import Axis, Block, Chart, Grid, Layer, Shown
from slang.reports.report import Report
from slang.tasks.kind import SUPERVISED

MOST_NAMED = 40
EXAMPLE = 'data("airquality")\nOzone ~ Wind + (1 | Month) | lmer | '


@Report(ability=abilities.variances, targets=SUPERVISED, example=EXAMPLE + "variances")
def variances(result: StudyResult) -> Shown:
    """The variances and correlations of a mixed model's random effects, as R's `VarCorr` gives them."""
    tables = result.described(abilities.variances)
    return titled(result, "variances", "Variances of {}", tables, lambda _, table: [Grid(table)])


@Report(ability=abilities.ranef, targets=SUPERVISED, example=EXAMPLE + "ranef")
def ranef(result: StudyResult) -> Shown:
    """How far each group's intercept and slopes lie from the fixed ones, in a mixed model."""
    return titled(result, "ranef", "Random effects of {}", result.described(abilities.ranef), _show_effects)


def _show_effects(entry: Entry, table: Table) -> Iterator[Block]:
    yield Grid(table)
    groups, terms = (np.array(table[name].tolist()) for name in ("group", "term"))
    for group, term in dict.fromkeys(zip(groups.tolist(), terms.tolist())):
        own = table.take((groups == group) & (terms == term))
        own = own.take(np.argsort(own["estimate"].values))
        places, values = np.arange(len(own), dtype=float), own["estimate"].values
        reach = quantile(0.95, None) * own["std_error"].values
        layers = (
            Layer("guide", places[[0, -1]], np.zeros(2)),
            Layer("segments", places, values - reach, entry.label, x2=places, y2=values + reach),
            Layer("points", places, values, entry.label),
        )
        levels = Axis(group, ticks=tuple(own["level"].tolist()) if len(own) <= MOST_NAMED else ())
        yield Chart(f"{term} by {group}", levels, Axis("effect"), layers, flipped=True, page_only=True)
