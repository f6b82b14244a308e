"""This module writes a table as an Excel workbook (ECMA-376), several times as fast as libraries do."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np

from slang.core.errors import SlangError
from slang.data.lines import Spell, cell_texts, joined, number_texts
from slang.data.table import MILLISECONDS_A_DAY, Column, Table

_ROWS, _COLUMNS, _CHARACTERS = 1_048_575, 16_384, 32_767
# A sheet's days are right from March 1900 on. Earlier ones are written as text.
_FIRST_DAY, _DAYS_TO_1970 = -25_508, 25_569
# XML cannot hold these characters, so a workbook writes them as in `_x000D_`, and guards text that looks so.
_UNFIT = re.compile(r"[&<>\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4})")
_ENTITIES = {"&": "&amp;", "<": "&lt;", ">": "&gt;"}
# These are positions in the `cellXfs` of the styles.
_BOLD, _DAY, _TIME = ' s="1"', ' s="2"', ' s="3"'

_HEAD = '<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n'
_OPEN_XML = "http://schemas.openxmlformats.org"
_MAIN, _LINKS = (
    f'xmlns="{_OPEN_XML}/spreadsheetml/2006/main"',
    f"{_OPEN_XML}/officeDocument/2006/relationships",
)
_FILES = {"worksheet": "worksheets/sheet1.xml", "styles": "styles.xml", "sharedStrings": "sharedStrings.xml"}
_FONT = '<sz val="11"/><name val="Calibri"/><family val="2"/>'


def _links(targets: dict[str, str]) -> str:
    links = (
        f'<Relationship Id="rId{at}" Type="{_LINKS}/{kind}" Target="{target}"/>'
        for at, (kind, target) in enumerate(targets.items(), 1)
    )
    return f'<Relationships xmlns="{_OPEN_XML}/package/2006/relationships">{"".join(links)}</Relationships>'


_FIXED_PARTS = {
    "[Content_Types].xml": f'<Types xmlns="{_OPEN_XML}/package/2006/content-types">'
    '<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>'
    '<Default Extension="xml" ContentType="application/xml"/>'
    + "".join(
        f'<Override PartName="/xl/{file}" '
        f'ContentType="application/vnd.openxmlformats-officedocument.spreadsheetml.{kind}+xml"/>'
        for kind, file in ({"sheet.main": "workbook.xml"} | _FILES).items()
    )
    + "</Types>",
    "_rels/.rels": _links({"officeDocument": "xl/workbook.xml"}),
    "xl/_rels/workbook.xml.rels": _links(_FILES),
    "xl/workbook.xml": f'<workbook {_MAIN} xmlns:r="{_LINKS}"><bookViews><workbookView/></bookViews>'
    '<sheets><sheet name="Sheet1" sheetId="1" r:id="rId1"/></sheets></workbook>',
    "xl/styles.xml": f'<styleSheet {_MAIN}><numFmts count="2">'
    '<numFmt numFmtId="164" formatCode="yyyy-mm-dd"/>'
    '<numFmt numFmtId="165" formatCode="yyyy-mm-dd hh:mm:ss"/></numFmts>'
    f'<fonts count="2"><font>{_FONT}</font><font><b/>{_FONT}</font></fonts>'
    '<fills count="2"><fill><patternFill patternType="none"/></fill>'
    '<fill><patternFill patternType="gray125"/></fill></fills>'
    '<borders count="1"><border><left/><right/><top/><bottom/><diagonal/></border></borders>'
    '<cellStyleXfs count="1"><xf numFmtId="0" fontId="0" fillId="0" borderId="0"/></cellStyleXfs>'
    '<cellXfs count="4">'
    + "".join(
        f'<xf numFmtId="{pattern}" fontId="{font}" fillId="0" borderId="0" xfId="0" '
        'applyNumberFormat="1" applyFont="1"/>'
        for pattern, font in ((0, 0), (0, 1), (164, 0), (165, 0))
    )
    + '</cellXfs><cellStyles count="1"><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles>'
    "</styleSheet>",
}


def write_workbook(table: Table, path: Path) -> None:
    columns = table.columns.values()
    longest = max((max(map(len, column.levels), default=0) for column in columns), default=0)
    if len(table) > _ROWS or len(columns) > _COLUMNS or longest > _CHARACTERS:
        holds = f"{_ROWS:,} rows, {_COLUMNS:,} columns and {_CHARACTERS:,} characters a cell"
        raise SlangError(f"The table is too large for a sheet, which holds {holds}.", "Write it as `.csv`.")
    strings: dict[str, int] = {}
    with ZipFile(path, "w", ZIP_DEFLATED, compresslevel=1) as book:
        for name, part in _FIXED_PARTS.items():
            book.writestr(name, _HEAD + part)
        # A part that may pass 2 GB must say so first, and a cell takes under 70 bytes.
        is_huge = 70 * len(table) * len(columns) >= 2**31
        with book.open(f"xl/{_FILES['worksheet']}", "w", force_zip64=is_huge) as file:
            file.writelines(map(str.encode, _sheet(table, strings)))
        items = "".join(
            f'<si><t xml:space="preserve">{_UNFIT.sub(_escape, text)}</t></si>' for text in strings
        )
        part = f"{_HEAD}<sst {_MAIN}>{items}</sst>"
        book.writestr(f"xl/{_FILES['sharedStrings']}", part)


def _sheet(table: Table, strings: dict[str, int]) -> Iterator[str]:
    """Yield the sheet's XML in pieces, and enter its texts in `strings`."""
    table = Table(
        {name: column.wall_clock() for name, column in table.columns.items()}
    )  # A sheet has no zones.
    letters = list(map(_letters, range(len(table.columns))))
    widths = "".join(
        f'<col min="{at}" max="{at}" customWidth="1" '
        f'width="{min(max(len(name) + 3, 20 if column.kind == "date" else 11), 255)}"/>'
        for at, (name, column) in enumerate(table.columns.items(), 1)
    )
    names = (f'<c r="{at}1{_text_cell(name, strings, _BOLD)}' for at, name in zip(letters, table.columns))
    yield (
        f'{_HEAD}<worksheet {_MAIN}><dimension ref="A1:{letters[-1] if letters else "A"}{len(table) + 1}"/>'
        '<sheetViews><sheetView workbookViewId="0">'
        '<pane ySplit="1" topLeftCell="A2" activePane="bottomLeft" state="frozen"/></sheetView></sheetViews>'
        f'{widths and f"<cols>{widths}</cols>"}<sheetData><row r="1">{"".join(names)}</row>'
    )
    first = 2
    for texts in cell_texts(table, [_spell(column, strings) for column in table.columns.values()], '"/>'):
        rows = list(map(str, range(first, first + len(texts[0]))))
        first += len(rows)
        cells = (part for at, own in zip(letters, texts) for part in (f'<c r="{at}', rows, own))
        yield joined(['<row r="', rows, '">', *cells, "</row>"], len(rows))
    yield "</sheetData></worksheet>"


def _spell(column: Column, strings: dict[str, int]) -> Spell:
    """Return what gives the XML of this column's cells, from the end of their addresses on."""
    if column.kind == "factor" or (column.kind == "date" and (column.values < _FIRST_DAY).any()):
        return lambda part: [_text_cell(text, strings) for text in part.tolist()]
    style = ' t="b"' if column.kind == "logical" else ""
    if column.kind == "date":
        style = _TIME if (column.values[np.isfinite(column.values)] % 1).any() else _DAY

    def spell(part: Column) -> list[str]:
        values = part.values
        if part.kind == "date":
            values = np.round(values * MILLISECONDS_A_DAY) / MILLISECONDS_A_DAY + _DAYS_TO_1970
        return [
            _text_cell(text, strings) if "inf" in text else f'"{style}><v>{text}</v></c>'
            for text in number_texts(values)
        ]

    return spell


def _text_cell(text: str, strings: dict[str, int], style: str = "") -> str:
    return f'"{style} t="s"><v>{strings.setdefault(text, len(strings))}</v></c>'


def _escape(unfit: re.Match[str]) -> str:
    return _ENTITIES.get(unfit[0]) or f"_x{ord(unfit[0]):04X}_"


def _letters(at: int) -> str:
    """Return the letters of a column, counted from 0."""
    return (_letters(at // 26 - 1) if at >= 26 else "") + chr(ord("A") + at % 26)
