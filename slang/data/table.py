"""This module defines immutable typed columns and tables in plain numpy, so a run needs no pandas."""

from __future__ import annotations

from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, count, repeat
from typing import Any, Literal, TypeAlias

import numpy as np

from slang.core.errors import SlangError, suggest
from slang.core.tags import stored
from slang.data.collation import levels_and_codes, sorted_levels
from slang.data.zones import SECONDS_A_DAY, Zone, offset_label

Array: TypeAlias = np.ndarray[Any, Any]
Kind = Literal["number", "factor", "logical", "date"]
MILLISECONDS_A_DAY = 86_400_000


def number_label(value: float) -> str:
    return f"{value + 0.0:.15g}"


@stored("notation")
@dataclass(frozen=True)
class Notation:
    """How a file wrote a column, which is how the same column of new rows is read.

    na          the marks that `na=` gave, if it gave any
    dec         the decimal mark, if it was given or the file showed it
    date_order  "dmy" or "mdy", if it was given or the dates showed it
    is_target   whether the levels are a target's labels, which a test table must spell as training does
    """

    na: tuple[str, ...] = ()
    dec: str | None = None
    date_order: str | None = None
    is_target: bool = False


@stored("column")
@dataclass(frozen=True, eq=False)
class Column:
    """A column is a vector of numbers, levels, logicals or dates, held as doubles with NaN for missing.

    A factor (all text is one) holds positions in `levels`, a logical 0 and 1, a date days since 1970.
    `declared` marks a level order that the source or the user chose; `ordered` is R's ordered factor.
    Times with a `zone` are held as instants in UTC, which give order and differences; `wall_clock` gives
    the day and hour that they show.
    """

    values: Array
    kind: Kind = "number"
    levels: tuple[str, ...] = ()
    declared: bool = False
    ordered: bool = False
    zone: Zone | None = None
    notation: Notation = Notation()

    @staticmethod
    def of(values: Any) -> Column:
        """Make a column from numbers, booleans, dates or text, in which None is a missing value."""
        if isinstance(values, Column):
            return values
        if isinstance(values, np.ndarray) and values.dtype.kind in "fiub":
            kind: Kind = "logical" if values.dtype.kind == "b" else "number"
            return Column(values.astype(float, copy=False), kind)
        if isinstance(values, np.ndarray) and values.dtype.kind == "M":
            return Column((values - np.datetime64(0, "ms")) / np.timedelta64(1, "D"), "date")
        cells = values.tolist() if isinstance(values, np.ndarray) else list(values)
        first = next((cell for cell in cells if cell is not None), None)
        if isinstance(first, str):
            texts = [text for text in dict.fromkeys(cells) if text is not None]
            levels, codes = levels_and_codes(texts)
            if len(texts) < len(cells):
                codes = looked_up(cells, dict(zip(texts, codes.tolist())))
            return Column(codes.astype(float, copy=False), "factor", levels)
        return Column(np.array(cells, float), "logical" if isinstance(first, bool | np.bool_) else "number")

    @staticmethod
    def coded(codes: Array, levels: Sequence[str]) -> Column:
        """Make a factor from positions in `levels`, which keep their order."""
        return Column(np.asarray(codes, float), "factor", tuple(levels), declared=True)

    @staticmethod
    def times(wall_clock: Array, offsets: Array) -> Column:
        """Make dates from clock times and the seconds that each was ahead of UTC (NaN if unknown)."""
        if np.isnan(offsets).all():
            return Column(wall_clock, "date")
        instants = _shifted(wall_clock, -offsets)
        return Column(instants, "date", zone=Zone(instants, offsets))

    @staticmethod
    def concat(columns: Sequence[Column]) -> Column:
        known = [column for column in columns if not column.missing.all()] or columns[:1]
        if any(column.kind == "factor" for column in known):
            return _stacked_factors(columns, known)
        kinds = {column.kind for column in known}
        values = np.concatenate([column.values for column in columns])
        zones = [column.zone for column in known if column.zone]
        if zones and kinds == {"date"}:
            names = {zone.name for zone in zones}
            offsets = np.concatenate([column.offsets for column in columns])
            name = names.pop() if len(names) == 1 and len(zones) == len(known) else None
            return Column(values, "date", zone=Zone(values, offsets, name))
        return Column(values, kinds.pop() if len(kinds) == 1 else "number")

    def __len__(self) -> int:
        return len(self.values)

    @property
    def missing(self) -> Array:
        return np.isnan(self.values)

    @property
    def offsets(self) -> Array:
        """Return the seconds by which each time's clock is ahead of UTC, or NaN if it has no zone."""
        return self.zone.offsets_at(self.values) if self.zone else np.full(len(self), np.nan)

    @property
    def zone_name(self) -> str | None:
        """Return the one zone that all these times are in, such as `Europe/Oslo` or `+05:30`, if any."""
        if self.zone and self.zone.name:
            return self.zone.name
        offsets = np.unique(self.offsets[~self.missing])
        return (offset_label(offsets[0]) or None) if len(offsets) == 1 else None

    def in_zone(self, name: str | None) -> Column:
        """Return these instants as the clocks of a zone such as `Europe/Oslo` show them."""
        return replace(self, zone=Zone.named(name, self.values)) if name else self

    def wall_clock(self) -> Column:
        """Return the days and hours that these times show, with no zone."""
        return Column(_shifted(self.values, self.offsets), "date") if self.zone else self

    def take(self, rows: Array | slice) -> Column:
        values = self.values[rows]
        return self.but(values=values, zone=self.zone and Zone(values, self.offsets[rows], self.zone.name))

    def but(self, **changes: Any) -> Column:
        """Do what `dataclasses.replace` does, fast enough to do it for each column of a wide table."""
        column = object.__new__(Column)
        vars(column).update(vars(self), **changes)
        return column

    def as_factor(self) -> Column:
        if self.kind == "factor":
            return self
        if self.kind == "logical":
            return Column(self.values, "factor", ("FALSE", "TRUE"), declared=True)
        distinct, codes = distinct_and_codes(self.values)
        labels = (
            replace(self, values=distinct).tolist()
            if self.kind == "date"
            else map(number_label, distinct.tolist())
        )
        return Column.coded(np.where(self.missing, np.nan, codes), [*labels])

    def codes_in(self, levels: Sequence[str]) -> Array:
        """Return this factor's values as positions in other levels, or NaN where they are not there."""
        if self.levels == levels:
            return self.values
        return self.per_level(looked_up(self.levels, dict(zip(levels, count()))))

    def per_level(self, answers: Array) -> Array:
        """Return each row's entry in `answers`, which has one for each level, or NaN if missing."""
        return np.append(answers, np.nan)[np.fmin(self.values, len(answers)).astype(np.intp)]

    def counts(self) -> Array:
        """Return how many rows hold each level."""
        size = len(self.levels)
        return np.bincount(np.fmin(self.values, size).astype(np.intp), minlength=size + 1)[:size]

    def without_unused_levels(self) -> Column:
        counts = self.counts()
        if counts.all():
            return self
        levels = tuple(self.levels[index] for index in np.flatnonzero(counts))
        return replace(self, values=self.per_level(np.cumsum(counts > 0) - 1.0), levels=levels)

    def as_datetimes(self) -> Array:
        """Return what the wall clock shows, as numpy's times."""
        return np.round(self.wall_clock().values * MILLISECONDS_A_DAY).astype("datetime64[ms]")

    def tolist(self) -> list[Any]:
        """Return Python values: None where missing, ISO text for dates, and int for whole numbers."""
        cells = self.values.tolist()
        if self.kind == "factor":
            return [self.levels[int(cell)] if cell == cell else None for cell in cells]
        if self.kind == "logical":
            return [bool(cell) if cell == cell else None for cell in cells]
        if self.kind == "date":
            return self._date_texts()
        return [
            None if cell != cell else int(cell) if cell.is_integer() and abs(cell) < 2**53 else cell
            for cell in cells
        ]

    def _date_texts(self) -> list[str | None]:
        times = self.as_datetimes()
        stamps = times[~self.missing].astype(np.int64)
        timed = self.zone or (stamps % MILLISECONDS_A_DAY).any()
        unit: Any = "ms" if (stamps % 1000).any() else "s" if timed else "D"
        texts = np.datetime_as_string(times, unit).tolist()
        if self.zone:
            texts = [text + offset_label(offset) for text, offset in zip(texts, self.offsets.tolist())]
        return [None if text.startswith("NaT") else text.replace("T", " ") for text in texts]


def _stacked_factors(columns: Sequence[Column], known: Sequence[Column]) -> Column:
    """Stack columns as a factor. `known` has those that hold a value, which decide how levels are ordered."""
    # NA is a logical value, but it must not bring the levels FALSE and TRUE.
    factors = [each if each.missing.all() else each.as_factor() for each in columns]
    distinct = [*{id(each.levels): each.levels for each in factors if each.levels}.values()] or [()]
    declared = any(each.declared for each in known)
    texts = dict.fromkeys(chain(*distinct)) if declared or len(distinct) > 1 else distinct[0]
    levels = tuple(texts) if declared else sorted_levels(texts)
    levels = distinct[0] if levels == distinct[0] else levels
    others = [each for each in distinct if each is not levels]
    position = dict(zip(levels, count())) if others else {}
    places = {id(each): looked_up(each, position) for each in others}
    codes = [
        each.per_level(places[id(each.levels)]) if id(each.levels) in places else each.values
        for each in factors
    ]
    return Column(np.concatenate(codes), "factor", levels, declared, all(each.ordered for each in known))


def distinct_and_codes(values: Array) -> tuple[Array, Array]:
    """Return the sorted known values and each value's position among them, or their number if missing."""
    known = ~np.isnan(values)  # numpy sorts several times as slowly if there is a NaN.
    distinct, places = np.unique(values[known], return_inverse=True)
    codes = np.full(len(values), len(distinct))
    codes[known] = places
    return distinct, codes


def looked_up(texts: Sequence[str], position: Mapping[str, float], absent: float = np.nan) -> Array:
    """Return each text's entry in `position`."""
    return np.fromiter(map(position.get, texts, repeat(absent)), float, len(texts))


def _shifted(days: Array, seconds: Array) -> Array:
    """Add whole milliseconds, so that midnight stays exactly midnight and equal instants stay equal."""
    return np.round((days + np.nan_to_num(seconds) / SECONDS_A_DAY) * MILLISECONDS_A_DAY) / MILLISECONDS_A_DAY


@stored("table")
@dataclass(frozen=True, eq=False)
class Table:
    """A table is named columns of one length. `name` is the report or verb that last made it."""

    columns: dict[str, Column]
    name: str = field(default="table", compare=False)

    @staticmethod
    def of(columns: Mapping[str, Any]) -> Table:
        return Table({name: Column.of(values) for name, values in columns.items()})

    @staticmethod
    def from_rows(rows: Sequence[Mapping[str, Any]]) -> Table:
        names = dict.fromkeys(name for row in rows for name in row)
        return Table.of({name: [row.get(name) for row in rows] for name in names})

    @staticmethod
    def concat(tables: Sequence[Table]) -> Table:
        """Stack tables. A column that one of them lacks is missing in its rows."""
        if len(tables) == 1:
            return tables[0]

        def part(table: Table, name: str) -> Column:
            return table[name] if name in table else Column(np.full(len(table), np.nan))

        names = dict.fromkeys(name for table in tables for name in table.columns)
        return Table({name: Column.concat([part(table, name) for table in tables]) for name in names})

    def __len__(self) -> int:
        return next(map(len, self.columns.values()), 0)

    def __contains__(self, name: str) -> bool:
        return name in self.columns

    def __getitem__(self, name: str) -> Column:
        if name not in self.columns:
            raise SlangError(f"There is no column `{name}`.", suggest(name, self.columns))
        return self.columns[name]

    def take(self, rows: Array | slice) -> Table:
        rows = positions(rows)
        return Table({name: column.take(rows) for name, column in self.columns.items()}, self.name)

    def select(self, names: Iterable[str]) -> Table:
        return Table({name: self[name] for name in names}, self.name)

    def without(self, *names: str) -> Table:
        return self.select(name for name in self.columns if name not in names)

    def with_columns(self, columns: Mapping[str, Any]) -> Table:
        return Table(self.columns | Table.of(columns).columns, self.name)

    def named(self, name: str) -> Table:
        return Table(self.columns, name)

    def rows(self) -> list[dict[str, Any]]:
        cells = [column.tolist() for column in self.columns.values()]
        return [dict(zip(self.columns, row)) for row in zip(*cells)]


def positions(rows: Array | slice) -> Array | slice:
    """Turn a mask into positions, by which numpy takes from each column several times as fast."""
    return np.flatnonzero(rows) if isinstance(rows, np.ndarray) and rows.dtype == bool else rows


def free_name(name: str, taken: Container[str]) -> str:
    names = (f"{name}.{copy}" if copy else name for copy in range(2**31))
    return next(each for each in names if each not in taken)
