"""The columns that reports' tables have in common."""

from __future__ import annotations

from collections.abc import Container, Mapping

import numpy as np

from slang.data.table import Column, Table
from slang.tasks.prediction import Prediction


def free_name(name: str, taken: Container[str]) -> str:
    names = (f"{name}.{copy}" if copy else name for copy in range(2**31))
    return next(each for each in names if each not in taken)


def keyed(keys: Mapping[str, str], table: Table) -> Table:
    """Puts constant columns in front. A column of the user's with such a name becomes `model.1`."""
    columns = {name: Column.coded(np.zeros(len(table)), [value]) for name, value in keys.items()}
    for name, column in table.columns.items():
        columns[free_name(name, {*columns, *table.columns}) if name in keys else name] = column
    return Table(columns, table.name)


def with_identifier(table: Table, name: str, identifiers: Column) -> Table:
    """Puts a column right after `row`."""
    columns = list(table.columns.items())
    columns.insert(list(table.columns).index("row") + 1, (free_name(name, table.columns), identifiers))
    return Table(dict(columns), table.name)


def prediction_columns(prediction: Prediction, classes: tuple[str, ...]) -> dict[str, Column]:
    predicted = Column.coded(prediction.predicted, classes) if classes else Column.of(prediction.predicted)
    shares = {f"prob_{name}": Column(prediction.values[:, index]) for index, name in enumerate(classes)}
    return (
        {"predicted": predicted} | shares | {name: Column.of(each) for name, each in prediction.extra.items()}
    )
