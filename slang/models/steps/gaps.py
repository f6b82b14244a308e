"""This module defines the `gaps` step."""

from slang.core.params import Choice
from slang.models.step import Step


@Step(
    params={"mean": Choice("What a time with no row means.", words=("zero", "unknown"))},
    targets=("series",),
    for_study=True,
    example='data("airquality")\ndata(filter(airquality, Ozone > 20))\n'
    'Ozone ~ Day | by(Month); gaps("zero") | naive | series',
)
def gaps(mean: str) -> None:
    """Says whether the target was zero or is unknown at the times of a series that have no row.

    It holds for the whole study. Zeros run to the table's last time, and are scored like any other value.
    """
