"""This module renders a Grid as HTML, with the whole of its table packed behind it as CSV."""

from __future__ import annotations

import io
from collections.abc import Mapping

import numpy as np

from slang.core.errors import counted
from slang.data.table import Table
from slang.data.write import write_csv
from slang.render.formatting import MISSING, FormattedColumn, format_grid
from slang.render.markup import escaped, explained, packed, panned
from slang.reports.blocks import Grid

# A page holds more than a screen shows, folded away until asked for.
FOLDED_ROWS = 200
FOLDED_CELLS = 2000
PACKED_CELLS = 2_000_000


def grid_html(grid: Grid, terms: Mapping[str, str], downloadable: bool) -> str:
    shown = format_grid(
        grid, max(grid.most, min(FOLDED_ROWS, FOLDED_CELLS // max(len(grid.table.columns), 1)))
    )
    # Sorting only some of the rows would put a row on top that is not the largest.
    sortable = 1 < shown.rows == len(grid.table) and not grid.shaded and not grid.footer
    head = "".join(_heading(field, sortable, terms) for field in shown.fields)
    rows = []
    for row, cells in enumerate(zip(*(_cells(field, terms) for field in shown.fields))):
        classes = " ".join(
            name for name, on in (("best", row in shown.best), ("folded", row >= grid.most)) if on
        )
        rows.append((f'<tr class="{classes}">' if classes else "<tr>") + "".join(cells) + "</tr>")
    kind = "shaded" if grid.shaded else "ranked" if shown.best else "aligned" if grid.footer else "plain"
    table = f'<table class="{kind}"><thead><tr>{head}</tr></thead><tbody>{"".join(rows)}</tbody></table>'
    after = f'<p class="aside">{shown.remark}</p>' if shown.remark else ""
    if shown.rows > grid.most:
        summary = f"{shown.rows:,} of {len(grid.table):,}" if shown.rows < len(grid.table) else shown.rows
        after = f"<details><summary>Show {summary} rows</summary>{after}</details>"
    return f'<div class="grid">{panned(table)}{after}{download(grid.table) if downloadable else ""}</div>'


def download(table: Table, label: str = "") -> str:
    """Return the buttons that copy and download a whole table, which is written as `write` does it."""
    if len(table) * len(table.columns) > PACKED_CELLS:
        said = f"A page holds no table of over {PACKED_CELLS:,} cells. <code>write</code> saves this one."
        return f'<p class="aside">{said}</p>'
    file = io.StringIO()
    write_csv([table], file)
    name = escaped(table.name or "table")
    return (
        f'<p class="download" data-name="{name}" data-csv="{packed(file.getvalue())}">'
        f'{label}{counted(len(table), "row")} <button type="button" class="copy">Copy</button> '
        '<button type="button" class="save">Download CSV</button> <span role="status"></span></p>'
    )


def _heading(field: FormattedColumn, sortable: bool, terms: Mapping[str, str]) -> str:
    name = explained(field.name, terms)
    name = f'<button type="button">{name}</button>' if sortable else name
    return f'<th scope="col"{_alignment(field)}>{name}</th>' + ("" if field.bars is None else "<td></td>")


def _alignment(field: FormattedColumn) -> str:
    return f' class="{field.column.kind}"' if field.column.kind in ("number", "date") else ""


def _shade(share: float) -> str:
    return f' style="--share:{abs(share) ** 0.6:.2f}"' + (" data-negative" if share < 0 else "")


def _cells(field: FormattedColumn, terms: Mapping[str, str]) -> list[str]:
    """Return a column's cells. Each carries its rank, so numbers, dates and levels sort by one rule."""
    ranks = np.unique(field.column.values, return_inverse=True)[1]
    cells, terms = [], terms if field.name == "model" else {}
    for row, (text, missing) in enumerate(zip(field.cells, field.column.missing)):
        content = f'<span class="muted">{MISSING}</span>' if missing else explained(text, terms)
        if field.spreads[row]:
            content += f'<span class="muted"> ± {field.spreads[row]}</span>'
        rank = "" if missing else f' data-rank="{ranks[row]}"'
        shade = "" if field.shades is None else _shade(field.shades[row])
        cell = f"<td{_alignment(field)}{rank}{shade}>{content}</td>"
        if field.bars is not None:
            start, end = field.bars[row]
            cell += (
                f'<td class="bar"><div style="margin-left:{start:.1%};width:{end - start:.1%}"></div></td>'
            )
        cells.append(cell)
    return cells
