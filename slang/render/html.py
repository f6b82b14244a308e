"""This module renders an output as one page that needs no network, or as a fragment for a notebook."""

from __future__ import annotations

import base64
import hashlib
import itertools
from importlib import resources
from pathlib import PurePath

from slang.core.subject import Subject
from slang.render import provenance
from slang.render.chapters import Chapter, titles
from slang.render.diagnostics import excerpt, place
from slang.render.document import passages
from slang.render.markup import escaped, prose
from slang.render.pagepictures import chart_html, tree_html
from slang.render.pagetables import download, grid_html
from slang.render.palette import Palette
from slang.render.text import shortened
from slang.reports.blocks import Block, Chart, Grid, Text, Tree
from slang.reports.output import Diagnostic, Output, Section

LONGEST_EXCERPT = 200


def render_page(output: Output) -> str:
    chapters = titles(_Writer(whole_page=True).chapters(output))
    # A spec given as text has no file's name to go by.
    name = escaped(PurePath(output.name).name if "." in output.name else "Results")
    script = _asset("report.js") + _asset("page.js")
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    policy = f"default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'sha256-{digest}'"
    return f"""<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="{policy}">
<title>{name} · slang report</title>
<link rel="icon" href="data:,">
<style>{_asset("report.css")}{_asset("page.css")}</style>
</head>
<body class="slang">
{_contents(chapters)}
<header>
<h1><span>slang report</span> {name}</h1>
{_comment(output.comment)}
{"".join(itertools.starmap(_lead, chapters.items()))}{_errors(output)}
</header>
<main>
{"".join(itertools.starmap(_chapter, chapters.items()))}
{provenance.provenance(output)}
</main>
<script>{script}</script>
</body>
</html>
"""


def render_fragment(output: Output) -> str:
    """Return HTML for a notebook. Its styles apply only inside it, and it takes the notebook's colours."""
    chapters = _Writer(whole_page=False).chapters(output)
    if not (inner := "\n".join(part for each in chapters for part in each.parts) + _errors(output)):
        return ""
    style, script = _asset("report.css"), _asset("report.js")
    return f'<div class="slang"><style>{style}</style>{inner}<script>{script}</script></div>'


def _asset(name: str) -> str:
    return resources.files("slang.render").joinpath(name).read_text(encoding="utf-8")


class _Writer:
    """A writer renders each section into its chapter. It keeps the run's order, which decides the colours."""

    def __init__(self, whole_page: bool) -> None:
        self.whole_page = whole_page
        self.palette = Palette()

    def chapters(self, output: Output) -> list[Chapter]:
        found: dict[Subject | None, Chapter] = {}
        for section in passages(output, gathered=True):
            self._section(section, found.setdefault(section.subject, Chapter.of(section, len(found) + 1)))
        return list(found.values())

    def _section(self, section: Section, chapter: Chapter) -> None:
        blocks, tables = (section.shown.blocks, section.shown.tables) if section.shown else ((), ())
        if self.whole_page and section.comment != chapter.subject.comment:
            chapter.parts.append(_comment(section.comment))
        for charts, run in itertools.groupby(blocks, lambda block: isinstance(block, Chart)):
            inner = "\n".join(self._block(block, chapter) for block in run)
            chapter.parts.append(f'<div class="charts">{inner}</div>' if charts else inner)
        if self.whole_page and any(isinstance(block, Text) and block.abridges for block in blocks):
            chapter.parts += [download(table, f"All of {escaped(table.name)}: ") for table in tables]
        chapter.parts += [f'<p class="note"><b>Note</b> {prose(note)}</p>' for note in section.notes]

    def _block(self, block: Block, chapter: Chapter) -> str:
        chapter.note(block)
        match block:
            case Text(text, "title"):
                chapter.formula = text
                return "" if self.whole_page else f"<h2>{prose(text)}</h2>"
            case Text(text, "heading") if self.whole_page:
                anchor = f"{chapter.anchor}-{len(chapter.headings) + 1}"
                chapter.headings[anchor] = text
                return f'<h3 id="{anchor}">{prose(text)}</h3>'
            case Text(text, "heading"):
                return f"<h3>{prose(text)}</h3>"
            case Text(text, role):
                return f'<p class="{role}">{prose(text, chapter.terms)}</p>'
            case Grid():
                return grid_html(block, chapter.terms, downloadable=self.whole_page)
            case Tree():
                return tree_html(block)
            case Chart():
                return chart_html(block, self.palette)


def _comment(text: str) -> str:
    return f'<p class="comment">{prose(" ".join(text.split()))}</p>' if text else ""


def _chapter(chapter: Chapter, title: str) -> str:
    subject = chapter.subject
    seed = [] if subject.seed is None else [f"seed({subject.seed})"]
    statements = list(subject.statements.values())
    code = "\n".join([*statements[:-1], *seed, *statements[-1:]])
    steps = provenance.highlighted(code) if code and code != title else ""
    terms = "".join(f"<dt>{escaped(name)}</dt><dd>{prose(said)}</dd>" for name, said in chapter.terms.items())
    key = (
        terms
        and f'<details class="key"><summary>What the names and signs mean</summary><dl>{terms}</dl></details>'
    )
    opening = f'<h2 id="{chapter.anchor}">{prose(title)}</h2>{_comment(chapter.commented[1])}{steps}{key}'
    return "\n".join([f"<section>{opening}", *chapter.parts, "</section>"])


def _link(anchor: str, text: str) -> str:
    return f'<a href="#{anchor}">{prose(text)}</a>'


def _lead(chapter: Chapter, title: str) -> str:
    """Return the card that gives a chapter's findings at the top of the page."""
    said = dict.fromkeys(each for finding in chapter.findings for each in finding.lay or [finding.text])
    inner = "".join(f"<p>{prose(each, chapter.terms)}</p>" for each in said)
    return inner and f'<div class="lead">{_link(chapter.anchor, title)}{inner}</div>'


def _contents(chapters: dict[Chapter, str]) -> str:
    items = []
    for chapter, title in chapters.items():
        items.append(f'<li class="title">{_link(chapter.anchor, title)}</li>')
        items += [f'<li class="heading">{_link(*each)}</li>' for each in chapter.headings.items()]
    items.append(f'<li class="title">{_link("provenance", provenance.TITLE)}</li>')
    summary = "<summary><b>Contents</b> <span></span></summary>"
    return f'<nav aria-label="Contents"><details>{summary}<ul>{"".join(items)}</ul></details></nav>'


def _errors(output: Output) -> str:
    return "".join(_error(error, output) for error in output.errors)


def _error(error: Diagnostic, output: Output) -> str:
    where = escaped(place(error, PurePath(output.name).name))
    inner = f'<p><b>Error</b> {prose(error.message)} <span class="muted">{where}</span></p>'
    if parts := excerpt(error, output.source):
        before = shortened(parts[0][::-1], LONGEST_EXCERPT)[::-1]
        span, after = (escaped(shortened(part, LONGEST_EXCERPT)) for part in parts[1:])
        inner += f"<pre>{escaped(before)}<mark>{span or ' '}</mark>{after}</pre>"
    if error.hint:
        inner += f"<p>{prose(error.hint)}</p>"
    return f'<div class="error">{inner}</div>'
