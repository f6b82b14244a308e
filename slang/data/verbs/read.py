"""This module declares `read`, which reads a table, and `env`, which tells it where a database is."""

from __future__ import annotations

from typing import Any

from slang.core.params import Choice, Flag, NamedVector, Param, Query, String, Whole
from slang.core.passwords import Place, Variable
from slang.core.unknown import UNKNOWN
from slang.data.large.table import Large
from slang.data.read import is_database, read_large, read_table
from slang.data.table import Table
from slang.data.verbs import Verb, VerbScope


@Verb(
    params={
        "path": Place('A file, a folder or a pattern such as "sales/*.csv", or a bundled data set.'),
        "sep": String('What separates cells; " " is any run of spaces. If absent, it is detected.', None),
        "dec": Choice("The decimal mark. If absent, it is detected.", None, words=(".", ",")),
        "header": Flag("Whether the first row names the columns. If absent, it is detected.", None),
        "names": String("A name for every column, in place of the header's.", None, many=True),
        "skip": Whole("How many lines come before the table. If absent, titles are skipped.", None, low=0),
        "na": Param('What marks a missing value, besides an empty cell. If absent, "NA".', None, many=True),
        "encoding": String("The encoding. If absent, UTF-8, UTF-16, GBK or Windows-1252 is detected.", None),
        "sheet": Param("A sheet's name or number, or a table's name in RData. If absent, the first.", None),
        "types": NamedVector(
            'For each column named: "number", "factor", "logical", "date", "dmy" or "mdy".', None
        ),
        "table": String("A database's table or view. If absent, its only one.", None),
        "query": Query(
            "A SELECT statement, typed out as text or as a vector of lines, in place of `table`.",
            None,
            many=True,
        ),
        "params": NamedVector("The value of each `$name` in `query`.", None),
    },
    example='read("mtcars", types=c(cyl="factor")) |> head',
)
def read(
    scope: VerbScope,
    path: str | Variable,
    na: tuple[Any, ...] | None,
    query: tuple[str, ...] | None,
    **options: Any,
) -> Table | Large:
    """Reads delimited text, Excel, Parquet, ARFF, rds, RData, Stata, SPSS, JSON Lines or a database."""
    marks = na and ["NA" if mark is None else str(mark) for mark in na]
    source = scope.source(path)
    options |= {"na": marks, "query": query and "\n".join(query), "check_time": scope.check_time}
    if is_database(source) and not scope.connects:
        return UNKNOWN
    return read_large(source, scope.spread, **options) or read_table(source, uses=scope.uses, **options)


@Verb(
    params={"name": String("The variable's name.")},
    gives_vector=True,  # So an expression that calls it is told that only `read` can use it.
    example='shop <- env("SHOP_URL")\nshop',
)
def env(scope: VerbScope, name: str) -> Variable:
    """Gives `read` the address or path in an environment variable, which is never shown."""
    scope.check_environment()
    return Variable(name)
