"""These reports show a model's tables of probabilities, with a column for each state or class."""

from __future__ import annotations

from slang.data.table import Table
from slang.engine.results.entry import Entry
from slang.engine.results.result import StudyResult
from slang.models import abilities
from slang.reports._views import titled
from slang.reports.blocks import Block, Grid, Shown
from slang.reports.report import Report


def _side_by_side(entry: Entry, table: Table) -> list[Block]:
    """Spread the last column over a column for each value of the one before it, which varies fastest."""
    *keys, across, figure = table.columns
    names = list(dict.fromkeys(table[across].tolist()))
    columns = zip(names, table[figure].values.reshape(-1, len(names)).T)
    spread = {f"{across} {name}": values for name, values in columns}
    return [Grid(table.select(keys).take(slice(None, None, len(names))).with_columns(spread))]


@Report(ability=abilities.transitions, example='data("airquality")\n~ Temp | hmm(2) | transitions')
def transitions(result: StudyResult) -> Shown:
    """The probability, or for `crf` the weight, of each move from one row's state to the next row's."""
    tables = result.described(abilities.transitions)
    return titled(result, "transitions", "Transitions of {}", tables, _side_by_side)


@Report(ability=abilities.conditionals, example='data("iris")\nSpecies ~ . | nb | conditionals')
def conditionals(result: StudyResult) -> Shown:
    """In each class or state, a number's mean and standard deviation, and each level's probability."""
    tables = result.described(abilities.conditionals)
    return titled(result, "conditionals", "Conditional tables of {}", tables, _side_by_side)
