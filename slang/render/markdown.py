"""This module renders text, tables and trees as GitHub-flavoured Markdown. A chart is only named."""

from __future__ import annotations

import re
from collections.abc import Iterator

from rich.cells import cell_len

from slang.render.diagnostics import place
from slang.render.document import passages
from slang.render.formatting import FormattedColumn, FormattedTable, format_grid
from slang.render.outline import outline, plain
from slang.render.text import quoted_parts, visible
from slang.reports.blocks import Block, Chart, Grid, Text, Tree
from slang.reports.output import Output

FORMS = {"title": "# {}", "heading": "## {}", "finding": "**{}**", "plain": "{}", "aside": "{}"}
# What starts markup anywhere, a `_` at the edge of a word, a `:name:` emoji, and the start of a link.
_INLINE = re.compile(r"[\\`*\[\]<&|~$#@]|(?<![^\W_])_|_(?![^\W_])|:(?=[a-z+-][\w+-]*:|//)|(?<=www)\.")
_LINE_START = re.compile(r"^(\d+(?=[.)](?: |$))|(?=[-+>=]))")


def render_markdown(output: Output) -> str:
    parts: list[str] = []
    for section in passages(output):
        parts += map(_block, section.shown.blocks if section.shown else ())
        parts += [f"> **Note:** {prose(note)}" for note in section.notes]
    for error in output.errors:
        hint = f" {prose(error.hint)}" if error.hint else ""
        parts.append(f"> **Error** at {_escaped(place(error, output.name))}: {prose(error.message)}{hint}")
    return "\n".join(part + "\n" for part in parts if part)


def _block(block: Block) -> str:
    match block:
        case Text(text, role):
            return FORMS[role].format(prose(text.strip())) if text.strip() else ""
        case Grid():
            return "\n".join(table_lines(format_grid(block, block.most))).strip()
        case Tree():
            text = plain(outline(block, block.most))
            fence = _fence(text, 3)
            return f"{fence}text\n{text}\n{fence}"
        case Chart():
            return "" if block.page_only else f"Chart, not shown in Markdown: {_escaped(block.title)}"


def _escaped(text: str) -> str:
    return _INLINE.sub(r"\\\g<0>", visible(text))


def prose(text: str) -> str:
    """Escape text for Markdown, except that names in backticks stay code."""

    def line(words: str) -> str:
        parts = [f"`{visible(part)}`" if quoted else _escaped(part) for part, quoted in quoted_parts(words)]
        return _LINE_START.sub(r"\1\\", "".join(parts).strip())

    return "<br>".join(map(line, text.split("\n")))


def _fence(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])


def table_lines(shown: FormattedTable) -> Iterator[str]:
    columns = [_column(field, shown, index == 0) for index, field in enumerate(shown.fields)]
    yield from ("| " + " | ".join(cells) + " |" for cells in zip(*columns))
    if shown.remark:
        yield f"\n{shown.remark}"


def _column(field: FormattedColumn, shown: FormattedTable, first: bool) -> list[str]:
    cells = [f"{cell} ± {spread}" if spread else cell for cell, spread in zip(field.cells, field.spreads)]
    cells = [_escaped(cell).strip() for cell in cells]
    if first:
        cells = [f"★ **{cell}**" if row in shown.best else cell for row, cell in enumerate(cells)]
    cells = [_escaped(field.name), *cells]
    width = max(3, *map(cell_len, cells))
    pads = [" " * (width - cell_len(cell)) for cell in cells]
    heading, *body = (pad + cell if field.numeric else cell + pad for cell, pad in zip(cells, pads))
    return [heading, "-" * (width - 1) + (":" if field.numeric else "-"), *body]
