from __future__ import annotations

from slang.blocks import Grid, Shown
from slang.reports import per_model
from slang.reports._rows import Unsupervised, by_row
from slang.results.result import Result


@Unsupervised(method="outliers", example='data("usarrests")\n~ . | scale | lof(k=5) | outliers')
def outliers(result: Result) -> Shown:
    """Each row's outlier score, highest first."""
    tables = by_row(result, "outliers")
    return per_model(
        result, "outliers", "Outliers", tables, lambda _, table: [Grid(table, bars="score", most=10)]
    )
