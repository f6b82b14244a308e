"""This module writes a table for a paper, as LaTeX, Word, Markdown or HTML."""

from __future__ import annotations

import io
import re
import zipfile
from dataclasses import dataclass
from pathlib import Path

from slang.core.errors import SlangError
from slang.data.write import atomic
from slang.render.formatting import MOST_COLUMNS, FormattedTable, format_grid
from slang.render.markdown import prose, table_lines
from slang.render.markup import escaped
from slang.render.text import visible
from slang.reports.blocks import Grid, Shown, Text

MOST_CELLS = 200_000
_LATEX = {character: "\\" + character for character in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "`": r"\textasciigrave{}",
    "²": r"\textsuperscript{2}",
    # At the start of a row, these would be read as options of the line break before them.
    "[": "{[}",
    "*": "{*}",
}
_OPEN_XML = "http://schemas.openxmlformats.org"
_WORD_PARTS = {
    "[Content_Types].xml": f'<Types xmlns="{_OPEN_XML}/package/2006/content-types">'
    '<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>'
    '<Override PartName="/word/document.xml" '
    'ContentType="application/vnd.openxmlformats-officedocument.wordprocessingml.document.main+xml"/></Types>',
    "_rels/.rels": f'<Relationships xmlns="{_OPEN_XML}/package/2006/relationships"><Relationship Id="rId1" '
    f'Type="{_OPEN_XML}/officeDocument/2006/relationships/officeDocument" Target="word/document.xml"/>'
    "</Relationships>",
}


@dataclass(frozen=True)
class _Typeset:
    """This is a table of text, whose first row is its heading, and the notes that stand below it."""

    table: FormattedTable
    footer: int
    notes: list[str]

    @property
    def sides(self) -> list[str]:
        return [
            "right" if field.numeric else "center" if at and self.footer else "left"
            for at, field in enumerate(self.table.fields)
        ]

    @property
    def rows(self) -> list[tuple[list[str], bool]]:
        """Return each row's cells, and whether a rule runs below it."""
        columns = ([field.name, *field.cells] for field in self.table.fields)
        ruled = (0, self.table.rows - self.footer, self.table.rows)
        return [([cell.strip() for cell in row], at in ruled) for at, row in enumerate(zip(*columns))]


def write_document(shown: Shown, path: Path) -> None:
    """Write a report's first table. One that is laid out for a paper keeps its footer and its notes."""
    table = shown.tables[0]
    if len(table.columns) > MOST_COLUMNS or len(table) * len(table.columns) > MOST_CELLS:
        limits = f"{MOST_COLUMNS} columns and {MOST_CELLS:,} cells"
        raise SlangError(f"A table in a document holds at most {limits}.", "Write a `.csv` or `.xlsx` file.")
    footer, notes = 0, []
    for at, block in enumerate(shown.blocks):
        if isinstance(block, Grid) and block.footer:
            footer, notes = block.footer, [each.text for each in shown.blocks[at:] if isinstance(each, Text)]
    typeset, ending = _Typeset(format_grid(Grid(table), len(table)), footer, notes), path.suffix.lower()
    texts = {".tex": _latex, ".md": _markdown, ".html": _html}
    content = texts[ending](typeset).encode() if ending in texts else _word(typeset)
    with atomic(path) as temporary:
        temporary.write_bytes(content)


def _markdown(typeset: _Typeset) -> str:
    return "\n\n".join(["\n".join(table_lines(typeset.table)), *map(prose, typeset.notes)]) + "\n"


def _latex_text(text: str) -> str:
    if number := re.fullmatch(r"(-?\d+\.?\d*)(\**)", text):
        return f"${number[1]}^{{{number[2]}}}$" if number[2] else f"${text}$"
    return re.sub("-(?=-)", "-{}", visible(text).translate(str.maketrans(_LATEX)))


def _latex(typeset: _Typeset) -> str:
    lines = [rf"\begin{{tabular}}{{{''.join(side[0] for side in typeset.sides)}}}", r"\hline"]
    for cells, ruled in typeset.rows:
        lines += [" & ".join(map(_latex_text, cells)) + r" \\", *([r"\hline"] if ruled else [])]
    for note in typeset.notes:
        lines.append(rf"\multicolumn{{{len(typeset.sides)}}}{{l}}{{\footnotesize {_latex_text(note)}}} \\")
    return "\n".join([*lines, r"\end{tabular}", ""])


def _html(typeset: _Typeset) -> str:
    lines = ['<!DOCTYPE html><meta charset="utf-8"><title>Table</title>']
    lines.append('<table style="border-collapse:collapse;border-top:1px solid">')
    for at, (cells, ruled) in enumerate(typeset.rows):
        tag, look = "td" if at else "th", "padding:1px 10px" + (";border-bottom:1px solid" if ruled else "")
        row = (
            f'<{tag} style="text-align:{side};{look}">{escaped(cell)}</{tag}>'
            for cell, side in zip(cells, typeset.sides)
        )
        lines.append(f"<tr>{''.join(row)}</tr>")
    return "\n".join(
        [*lines, "</table>", *(f"<p><small>{escaped(note)}</small></p>" for note in typeset.notes), ""]
    )


def _word(typeset: _Typeset) -> bytes:
    def paragraph(text: str, side: str = "left") -> str:
        look = f'<w:pPr><w:spacing w:before="20" w:after="20"/><w:jc w:val="{side}"/></w:pPr>'
        return f"<w:p>{look}<w:r><w:t>{escaped(text)}</w:t></w:r></w:p>"

    rule, rows = 'w:val="single" w:sz="6"', list[str]()
    for cells, ruled in typeset.rows:
        look = f"<w:tcPr><w:tcBorders><w:bottom {rule}/></w:tcBorders></w:tcPr>" if ruled else ""
        row = "".join(f"<w:tc>{look}{paragraph(*cell)}</w:tc>" for cell in zip(cells, typeset.sides))
        rows.append(f"<w:tr>{'' if rows else '<w:trPr><w:tblHeader/></w:trPr>'}{row}</w:tr>")
    column = f'<w:gridCol w:w="{9000 // len(typeset.sides)}"/>'
    document = (
        f'<w:document xmlns:w="{_OPEN_XML}/wordprocessingml/2006/main"><w:body><w:tbl><w:tblPr>'
        f'<w:tblW w:w="5000" w:type="pct"/><w:tblBorders><w:top {rule}/></w:tblBorders></w:tblPr>'
        f"<w:tblGrid>{column * len(typeset.sides)}</w:tblGrid>{''.join(rows)}</w:tbl>"
        f"{''.join(map(paragraph, typeset.notes or ['']))}</w:body></w:document>"
    )
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for name, part in (_WORD_PARTS | {"word/document.xml": document}).items():
            archive.writestr(
                zipfile.ZipInfo(name), '<?xml version="1.0" encoding="UTF-8"?>' + part, zipfile.ZIP_DEFLATED
            )
    return file.getvalue()
