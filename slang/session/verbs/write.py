"""The `write` verb puts a table or a picture in a file."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from slang.core.errors import SlangError
from slang.core.params import OutputName, Value
from slang.data.table import Table
from slang.data.verbs import Verb, VerbScope
from slang.data.write import TABLE_FILE, write_table
from slang.reports.blocks import Shown

_DOCUMENTS = (".tex", ".docx", ".md", ".html")
_PICTURES = (".png", ".svg", ".pdf")


def _check(table: Any, path: str) -> None:
    if Path(path).suffix.lower() in _PICTURES:
        if not isinstance(table, Shown):
            raise SlangError(
                "Only a plot or a report can be written as a picture.", "Pass it through `plot`."
            )
        return
    if not (isinstance(table, Table) or (isinstance(table, Shown) and table.tables)):
        hint = "Write a report of a result, as in `scores(fit)`; `save` keeps a model."
        raise SlangError("Only a table or a report can be written to this file.", hint)


@Verb(
    params={
        "table": Value("A table, a report or a plot."),
        "path": OutputName(
            "The file: .csv, .tsv, .xlsx, .parquet, .json or .jsonl; a table for a paper as .tex, .docx, .md "
            "or .html; a picture as .png, .svg or .pdf.",
            holds="a table or a picture",
            endings=TABLE_FILE.endings + _DOCUMENTS + _PICTURES,
        ),
    },
    writes=True,
    check=_check,
    example='iris |> count(Species) |> write("counts.csv")',
)
def write(scope: VerbScope, table: Any, path: str) -> None:
    """Writes a table or a picture, in the format that the end of the name gives."""
    _check(table, path)
    if Path(path).suffix.lower() in _PICTURES:
        from slang.render.image import write_image

        write_image(table, scope.destination(path))
    elif Path(path).suffix.lower() in _DOCUMENTS:
        from slang.render.typeset import write_document

        write_document(table if isinstance(table, Shown) else Shown((table,), ()), scope.destination(path))
    else:
        write_table(table.tables[0] if isinstance(table, Shown) else table, scope.destination(path))
