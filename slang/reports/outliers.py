"""The `outliers` report ranks rows by their outlier score."""

from __future__ import annotations

from slang.engine.results.result import StudyResult
from slang.models import abilities
from slang.reports._rows import Unsupervised, by_row
from slang.reports._views import titled
from slang.reports.blocks import Grid, Shown


@Unsupervised(ability=abilities.outliers, example='data("usarrests")\n~ . | scale | lof(k=5) | outliers')
def outliers(result: StudyResult) -> Shown:
    """Each row's outlier score, highest first."""
    tables = by_row(result, abilities.outliers)
    return titled(
        result, "outliers", "Outliers of {}", tables, lambda _, table: [Grid(table, bars="score", most=10)]
    )
