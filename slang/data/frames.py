"""This module converts tables from pandas, Polars and Arrow, and to pandas."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from slang.core.errors import SlangError
from slang.data.blocks import copied
from slang.data.cells import ROW_NAMES, Cells, Raw, Reading, declared_factor
from slang.data.expressions.traced import Traced
from slang.data.numbers import are_exact
from slang.data.table import Column, Table
from slang.data.types import typed

if TYPE_CHECKING:
    import pandas as pd

# In a frame this wide and no longer than this, making a Series of each column costs more than a second copy.
_WIDE, _SHORT = 8, 5000
# The entry of a DataFrame's `attrs` that tells a model which `mutate` its columns have been through.
_HISTORY = "slang.history"


def from_frame(frame: Any, like: Table | None = None) -> Table:
    """Return a copy of a pandas, Polars or Arrow table. Its text is typed as a file's would be."""
    reading = Reading("the data frame", like={} if like is None else like.columns)
    table = typed(raw_of(frame, reading), reading)
    reading.tell()
    for name, history in getattr(frame, "attrs", {}).get(_HISTORY, {}).items():
        if name in table:
            table = Traced.start(table).with_given(name, table[name], [name], history=history)
    return table


def raw_of(frame: Any, reading: Reading) -> Raw:
    """Return the columns of a pandas, Polars or Arrow table, before they are typed."""
    if hasattr(frame, "iloc") and hasattr(frame, "columns"):
        return _from_pandas(frame, reading)
    if hasattr(frame, "__arrow_c_stream__") and hasattr(frame, "columns"):
        return _from_arrow(frame, reading)
    raise SlangError(f"A table must be a pandas, Polars or Arrow table, not {type(frame).__name__}.")


def to_pandas(table: Table) -> pd.DataFrame:
    """Return a copy for pandas. Factors with a declared order become categoricals, and others text."""
    import pandas as pd

    def values(column: Column) -> Any:
        if column.kind == "factor":
            codes = np.nan_to_num(column.values, nan=-1).astype(np.intp)
            if column.declared:
                return pd.Categorical.from_codes(codes, list(column.levels), ordered=column.ordered)
            return np.array([*column.levels, None], object)[codes]
        if column.kind == "date":
            return _zoned_times(column) if column.zone else column.as_datetimes()
        if column.kind == "logical":
            true, missing = column.values == 1, column.missing
            return pd.arrays.BooleanArray(true, missing) if missing.any() else true
        counts = (np.abs(column.values) < 2**53).all() and (np.trunc(column.values) == column.values).all()
        return column.values.astype(np.int64 if counts else float)

    frame = pd.DataFrame({name: values(column) for name, column in table.columns.items()})
    if isinstance(table, Traced) and (made := [name for name in table.columns if table.history(name)]):
        frame.attrs[_HISTORY] = {name: list(table.history(name)) for name in made}
    return frame


def _zoned_times(column: Column) -> Any:
    """Return times in their zone. If they have several zones, each row gets its own Timestamp."""
    import pandas as pd

    if name := column.zone_name:
        return pd.DatetimeIndex(Column(column.values, "date").as_datetimes(), tz="UTC").tz_convert(name)
    return pd.Series([pd.Timestamp(text) for text in column.tolist()], dtype=object)


def _from_arrow(frame: Any, reading: Reading) -> Raw:
    import pyarrow as pa

    from slang.data.arrow import raw_columns

    if type(frame).__module__.startswith("polars"):
        # Arrow has no such types, so they go as text.
        frame = frame.with_columns(
            type(series)(series.name, [None if cell is None else str(cell) for cell in series], dtype=str)
            for series in frame
            if str(series.dtype) in ("Int128", "UInt128", "Object")
        )
    try:
        table = pa.table(frame)
    except pa.ArrowException as error:
        hint = "A cell can hold a number, text, a logical value or a date."
        raise SlangError(f"The data frame has a column that cannot be read: {error}", hint) from None
    return raw_columns(table, reading, verbatim=False)


def _from_pandas(frame: pd.DataFrame, reading: Reading) -> Raw:
    given = frame.columns.tolist()
    labels = [".".join(map(str, name)) if isinstance(name, tuple) else str(name) for name in given]
    names = reading.column_names(ROW_NAMES if label == "Unnamed: 0" else label for label in labels)
    plain = _plain_columns(frame)
    found = [
        plain[at] if at in plain else _from_series(frame.iloc[:, at], name) for at, name in enumerate(names)
    ]
    columns = dict(zip(names, found))
    # Numbers that stand among text become text too, with decimal points.
    mixed = (frame.iloc[:, at] for at, each in enumerate(found) if isinstance(each, Cells))
    reading.typed_numbers = any(map(_has_fractions, mixed)) if reading.like else False
    # An index of text or dates says something about the rows; one of numbers only counts them.
    for level in reversed(range(frame.index.nlevels)):
        index = frame.index.get_level_values(level)
        name = ROW_NAMES if index.name is None else str(index.name)
        if index.dtype.kind not in "iuf" and name not in columns and len(index):
            columns = {name: _from_series(index.to_series(), name)} | columns
    return Raw(columns)


def _has_fractions(series: pd.Series) -> bool:
    return series.dtype == object and any(
        isinstance(cell, float) and cell == cell for cell in series.unique()
    )


def _plain_columns(frame: pd.DataFrame) -> dict[int, Column]:
    """Copy the columns that pandas holds in numpy arrays into one matrix, and return them by position."""
    kinds = {at: dtype.kind for at, dtype in enumerate(frame.dtypes.tolist()) if _is_plain(dtype)}
    if len(kinds) >= _WIDE and len(frame) <= _SHORT:
        # Where each column has its own block, blanking the others takes half as long as choosing these.
        numbers, others = frame.copy(deep=False), [at for at in range(frame.shape[1]) if at not in kinds]
        if others:
            numbers.isetitem(others, np.zeros((len(frame), len(others))))
        matrix = np.ascontiguousarray(numbers.to_numpy(float).T[list(kinds)])
    else:
        arrays = [series.to_numpy() for at, (_, series) in enumerate(frame.items()) if at in kinds]
        matrix = copied(arrays, len(frame))
    return {
        at: Column(values, "logical" if kind == "b" else "number")
        for (at, kind), values in zip(kinds.items(), matrix)
        if kind == "f" or are_exact(values)
    }


def _is_plain(dtype: Any) -> bool:
    return isinstance(dtype, np.dtype) and dtype.kind in "fiub"


def _from_series(series: pd.Series, name: str) -> Cells | Column:
    import pandas as pd
    import pyarrow as pa

    from slang.data.arrow import column_of

    if isinstance(series.dtype, pd.CategoricalDtype):
        codes, categories = series.cat.codes.to_numpy(), series.cat.categories
        labels = list(map(str, categories))
        if categories.dtype.kind in "fb":
            labels = Column.of(categories.to_numpy()).as_factor().tolist()
        return declared_factor(np.where(codes < 0, np.nan, codes), labels, series.cat.ordered)
    if isinstance(series.dtype, pd.PeriodDtype):
        series = series.dt.to_timestamp()
    if isinstance(series.dtype, pd.SparseDtype):
        return _from_series(series.sparse.to_dense(), name)
    if series.dtype == object and pd.api.types.infer_dtype(series) == "datetime":
        # Arrow would move every time to the zone of the first.
        series = series.map(lambda time: time.isoformat(), na_action="ignore")
    try:
        return column_of(pa.array(series.array, from_pandas=True), name, verbatim=False)
    except UnicodeEncodeError:
        raise SlangError(f"Column `{name}` holds half of a character.", "Mend or remove that text.") from None
    except (pa.ArrowException, OverflowError):
        # Cells of several types, such as numbers and `?`.
        return Cells.of(["" if gap else str(cell) for cell, gap in zip(series, series.isna())])
