"""This module holds what the sources of all databases share."""

from __future__ import annotations

import itertools
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING, Any, Literal, TypeVar

from slang.core.errors import SlangError, listing, suggest
from slang.core.limits import check_matrix
from slang.data.cells import Cells, Raw, Reading
from slang.data.table import Column
from slang.data.unused import SAMPLE_ROWS, unread, with_deferred

if TYPE_CHECKING:
    import pyarrow as pa

Made = TypeVar("Made")
# These are the types that a database compares as slang does. In SQLite, any column is "loose".
Comparable = Literal["integer", "number", "date", "text", "loose"]

OPTIONS = ("table", "query", "params", "na")
# A result of one batch is read whole at little cost, and then all its columns are checked.
CELLS_A_BATCH = 2**18
_POLL_SECONDS = 0.05
_DRIVER = re.compile(r".*?\[libpq\] (.*?ERROR:  )?")


class Database:
    """This is the table or the query's result that a reading asks a database for.

    relation  what follows FROM in a query of it
    types     the type of each column, if it is a stored table, which gives its rows in one order
    """

    relation: str
    types: Mapping[str, Comparable | None] = {}

    def __init__(self, reading: Reading) -> None:
        if reading.table is not None and reading.query is not None:
            raise SlangError("Give `table` or `query`, not both.")
        if reading.params and reading.query is None:
            raise SlangError("`params` gives values to a `query`, and there is none.")
        self.reading = reading
        if reading.query is not None:
            self.query = reading.query.rstrip("; \t\n")
            self.relation = f"({self.query}\n) AS result"

    def run(self, query: str, params: Mapping[str, Any], cells: int) -> Iterator[Any]:
        """Yield a query's result in one batch or more, of about that many cells, on a new connection."""
        raise NotImplementedError

    def joined(self, batches: list[Any]) -> Raw:
        """Return some batches that `run` gave as one table."""
        import pyarrow as pa

        from slang.data.arrow import raw_columns

        return raw_columns(pa.concat_tables(batches), self.reading, verbatim=True)

    def freeze(self) -> None:
        """From now on, let every query see the rows as they are now, or else fail."""
        raise NotImplementedError

    def cell(self, name: str) -> str:
        """Return the SQL that gives a column's cells."""
        return quoted("result", name)

    def spellings(self, name: str) -> str:
        """Return `cell` such that no two spellings are equal, whatever the column's collation."""
        return self.cell(name) + (' COLLATE "C"' if self.types[name] == "text" else "")

    def select(self, names: Iterable[str] | None = None) -> str:
        """Return the query for some columns, or for all."""
        if names is None:
            return f"SELECT * FROM {self.relation}" if self.reading.query is None else self.query
        listed = ", ".join(f"{self.cell(name)} AS {quoted(name)}" for name in names)
        return f"SELECT {listed} FROM {self.relation}"

    def result(self, query: str) -> Raw:
        return self._gathered(self.run(query, self.reading.params, CELLS_A_BATCH))

    def count(self) -> int:
        return int(self.result(f"SELECT count(*) AS n FROM {self.relation}").columns["n"].values[0])  # type: ignore[union-attr]

    def textual(self) -> list[str]:
        """Return the columns that have text in some row, though their first rows may not."""
        return []

    def raws(self) -> Iterator[Raw]:
        """Yield the rows. The columns that the spec does not need are put off, if the result is long."""
        reading = self.reading
        with closing(self.run(self.select(), reading.params, CELLS_A_BATCH)) as batches:  # type: ignore[type-var]
            if reading.batch:
                yield from (self.joined([each]) for at, each in enumerate(batches) if each.shape[0] or not at)
                return
            start = list(itertools.islice(batches, 2))
            sample = self.joined(start[:1]).columns if reading.uses and len(start) > 1 else {}
            if not (sample and self._can_narrow(sample) and (left := unread(lambda: _head(sample), reading))):
                yield self._gathered(itertools.chain(start, batches))
                return
        kept = self.result(self.select(name for at, name in enumerate(sample) if name not in left or not at))
        yield with_deferred(kept.columns, sample, reading)

    def _can_narrow(self, names: Collection[str]) -> bool:
        """Tell whether to ask for some columns by a query around the first, which must name each clearly."""
        is_distinct = len({name.casefold() for name in names}) == len(names)
        return is_distinct and (self.reading.query is None or ";" not in self.query)

    def _gathered(self, batches: Iterable[Any]) -> Raw:
        kept, rows = [], 0
        for batch in batches:
            kept.append(batch)
            rows += batch.shape[0]
            hint = "Take fewer rows or columns with `query`."
            check_matrix(f"The table from {self.reading.source}", rows, batch.shape[1], hint)
        return self.joined(kept)


def _head(columns: Mapping[str, Cells | Column]) -> dict[str, Cells | Column]:
    return {name: each.take(slice(SAMPLE_ROWS)) for name, each in columns.items()}


def quoted(*names: str) -> str:
    """Return a name, or a schema and a name, as SQL writes it."""
    return ".".join('"' + name.replace('"', '""') + '"' for name in names)


def chosen_table(tables: Collection[str], reading: Reading) -> str:
    """Return the one of the database's own names that `table` stands for, or its only one."""
    if reading.table is None:
        if len(tables) == 1:
            return next(iter(tables))
        if not tables:
            raise SlangError(f"{reading.source} has no table.")
        hint = f"It has {listing(sorted(tables), 12)}."
        raise SlangError(f"Say what to read from {reading.source}, with `table=` or `query=`.", hint)
    if reading.table not in tables:
        message = f"There is no table `{reading.table}` in {reading.source}."
        raise SlangError(message, suggest(reading.table, sorted(tables)))
    return reading.table


def not_a_query() -> SlangError:
    return SlangError("`query` must be one SELECT statement.", "slang only reads from a database.")


@contextmanager
def asking(shown: str, failure: type[Exception], secrets: Iterable[str] = ()) -> Iterator[None]:
    """Turn the driver's errors into slang's, with no secret in them."""
    try:
        yield
    # A query that fails halfway does so within Arrow's reader.
    except (failure, ValueError, OSError, NotImplementedError) as error:
        cause = str(error)
        for secret in secrets:
            cause = cause.replace(secret, "***")
        cause = _DRIVER.sub("", cause.strip().partition("\n")[0])[:300].rstrip(".")
        raise SlangError(f"Cannot read {shown}: {cause}.") from None


def patiently(batches: Iterator[Made], interrupt: Callable[[], object], reading: Reading) -> Iterator[Made]:
    """Wait for each batch on another thread, so that Ctrl-C and the time limit can stop a query."""
    with ThreadPoolExecutor(1) as pool:
        while True:
            running = pool.submit(next, batches, None)
            try:
                reading.check_time()
                while not wait([running], _POLL_SECONDS).done:
                    reading.check_time()
            finally:
                while not running.done():
                    interrupt()
                    wait([running], _POLL_SECONDS)
            if (batch := running.result()) is None:
                return
            yield batch


def arrow_batches(reader: pa.RecordBatchReader) -> Iterator[pa.Table]:
    """Yield a result's batches as tables, or one table with no rows."""
    import pyarrow as pa

    yield pa.Table.from_batches(list(itertools.islice(reader, 1)), reader.schema)
    yield from (pa.Table.from_batches([batch]) for batch in reader)
