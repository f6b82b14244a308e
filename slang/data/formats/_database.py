"""This module holds what the sources of all databases share."""

from __future__ import annotations

import functools
import re
from collections.abc import Callable, Collection, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from typing import TYPE_CHECKING, TypeVar

from slang.core.errors import SlangError, listing, suggest
from slang.core.limits import check_matrix
from slang.data.cells import Raw, Reading
from slang.data.unused import SAMPLE_ROWS, unread, with_deferred

if TYPE_CHECKING:
    import pyarrow as pa

Made = TypeVar("Made")

OPTIONS = ("table", "query", "params", "na")
_POLL_SECONDS = 0.05
_DRIVER = re.compile(r".*?\[libpq\] (.*?ERROR:  )?")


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


def used_columns(result: Callable[[str], Raw], table: str, reading: Reading) -> Raw:
    """Return a table with the columns that the spec does not need put off. `result` runs a query.

    The table must give its rows in one order, whichever columns are asked for.
    """
    sample = functools.cache(lambda: result(f"SELECT * FROM {table} LIMIT {SAMPLE_ROWS}").columns)
    if not (left := unread(sample, reading)):
        return result(f"SELECT * FROM {table}")
    kept = ", ".join(quoted(name) for at, name in enumerate(sample()) if name not in left or not at)
    return with_deferred(result(f"SELECT {kept} FROM {table}").columns, sample(), reading)


def not_a_query() -> SlangError:
    return SlangError("`query` must be one SELECT statement.", "slang only reads from a database.")


@contextmanager
def asking(reading: Reading, failure: type[Exception], secrets: Iterable[str] = ()) -> Iterator[None]:
    """Check the options, and turn the driver's errors into slang's, with no secret in them."""
    if reading.table is not None and reading.query is not None:
        raise SlangError("Give `table` or `query`, not both.")
    if reading.params and reading.query is None:
        raise SlangError("`params` gives values to a `query`, and there is none.")
    try:
        yield
    # A query that fails halfway does so within Arrow's reader.
    except (failure, ValueError, OSError, NotImplementedError) as error:
        cause = str(error)
        for secret in secrets:
            cause = cause.replace(secret, "***")
        cause = _DRIVER.sub("", cause.strip().partition("\n")[0])[:300].rstrip(".")
        raise SlangError(f"Cannot read {reading.source}: {cause}.") from None


def patiently(work: Callable[[], Made], interrupt: Callable[[], object], reading: Reading) -> Made:
    """Wait for a query on another thread, so that Ctrl-C and the time limit can stop it."""
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(work)
        try:
            while not wait([running], _POLL_SECONDS).done:
                reading.check_time()
        finally:
            while not running.done():
                interrupt()
                wait([running], _POLL_SECONDS)
        return running.result()


def check_size(rows: int, columns: int, reading: Reading) -> None:
    check_matrix(
        f"The table from {reading.source}", rows, columns, "Take fewer rows or columns with `query`."
    )


def gathered(batches: pa.RecordBatchReader, reading: Reading) -> pa.Table:
    """Return all rows of a result, and stop as soon as they are too many."""
    import pyarrow as pa

    kept, rows = [], 0
    for batch in batches:
        kept.append(batch)
        check_size(rows := rows + len(batch), batch.num_columns, reading)
    return pa.Table.from_batches(kept, batches.schema)
