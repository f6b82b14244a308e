"""Tables and pictures to files."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from slang.blocks import Shown
from slang.data.table import Table
from slang.errors import SlangError
from slang.params import Text, Value
from slang.verbs import Scope, Verb

_PICTURES = (".png", ".svg", ".pdf")


def _check(table: Any, path: str) -> None:
    from slang.data.write import check_suffix

    if Path(path).suffix.lower() in _PICTURES:
        if not isinstance(table, Shown):
            raise SlangError(
                "Only a plot or a report can be written as a picture.", "Pass it through `plot`."
            )
        return
    if not (isinstance(table, Table) or (isinstance(table, Shown) and table.tables)):
        hint = "Write a report of a result, as in `scores(fit)`; `save` keeps a model."
        raise SlangError("Only a table or a report can be written to this file.", hint)
    check_suffix(Path(path))


@Verb(
    params={
        "table": Value("A table, a report or a plot."),
        "path": Text(
            "The file: .csv, .tsv, .xlsx, .parquet, .json or .jsonl; a picture as .png, .svg or .pdf."
        ),
    },
    writes=True,
    check=_check,
    example='iris |> count(Species) |> write("counts.csv")',
)
def write(scope: Scope, table: Any, path: str) -> None:
    """Writes a table or a picture, in the format that the end of the name gives."""
    _check(table, path)
    if Path(path).suffix.lower() in _PICTURES:
        from slang.render.image import write_image

        write_image(table, scope.destination(path))
    else:
        from slang.data.write import write_table

        write_table(table.tables[0] if isinstance(table, Shown) else table, scope.destination(path))
