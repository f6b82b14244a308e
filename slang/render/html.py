"""This module renders an output as one page that needs no network, or as a fragment for a notebook."""

from __future__ import annotations

import base64
import hashlib
import itertools
import platform
from dataclasses import dataclass, field
from importlib import metadata, resources
from pathlib import PurePath

from pygments.token import STANDARD_TYPES

from slang.core.version import __version__
from slang.render.diagnostics import TAB, excerpt, place
from slang.render.document import passages
from slang.render.htmlblocks import chart_html, escaped, grid_html, prose, tree_html
from slang.render.palette import Palette
from slang.render.text import shortened
from slang.reports.blocks import Block, Chart, Grid, Text, Tree
from slang.reports.output import Diagnostic, Output
from slang.syntax.lexer import SlangLexer

LIBRARIES = ("numpy", "scipy", "numba", "scikit-learn", "lightgbm", "matplotlib")
LONGEST_EXCERPT = 200


def render_page(output: Output) -> str:
    body = _Body(output, anchored=True)
    # A spec given as text has no file's name to go by.
    name = escaped(PurePath(output.name).name if "." in output.name else "Results")
    script = _asset("report.js")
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
<style>{_asset("page.css")}{_asset("report.css")}</style>
</head>
<body class="slang">
<header>
<h1><span>slang report</span> {name}</h1>
{body.findings()}{_errors(output)}
</header>
{body.contents()}
<main>
{body.html}
{_provenance(output)}
</main>
<script>{script}</script>
</body>
</html>
"""


def render_fragment(output: Output) -> str:
    """Return HTML for a notebook. Its styles apply only inside it, and it takes the notebook's colours."""
    inner = _Body(output, anchored=False).html + _errors(output)
    if not inner:
        return ""
    style, script = _asset("report.css"), _asset("report.js")
    return f'<div class="slang"><style>{style}</style>{inner}<script>{script}</script></div>'


def _asset(name: str) -> str:
    return resources.files("slang.render").joinpath(name).read_text(encoding="utf-8")


@dataclass
class _Body:
    """A body renders the sections as `html`, and gathers the headings and findings that lead a page."""

    output: Output
    anchored: bool
    palette: Palette = field(default_factory=Palette)
    headings: list[Text] = field(default_factory=list)
    found: list[tuple[Text, int | None]] = field(default_factory=list)

    def __post_init__(self) -> None:
        parts = []
        for blocks, notes in passages(self.output):
            if self.anchored and blocks and isinstance(blocks[0], Chart):
                self.headings.append(Text(blocks[0].title, "heading"))
                parts.append(f'<div id="part-{len(self.headings)}"></div>')
            for charts, run in itertools.groupby(blocks, lambda block: isinstance(block, Chart)):
                inner = "\n".join(map(self._block, run))
                parts.append(f'<div class="charts">{inner}</div>' if charts else inner)
            parts += [f'<p class="note"><b>Note</b> {prose(note)}</p>' for note in notes]
        self.html = "\n".join(parts)

    def _block(self, block: Block) -> str:
        match block:
            case Text(text, "title" | "heading" as role):
                self.headings.append(block)
                tag = "h2" if role == "title" else "h3"
                anchor = f' id="part-{len(self.headings)}"' if self.anchored else ""
                return f"<{tag}{anchor}>{prose(text)}</{tag}>"
            case Text(text, role):
                if role == "finding":
                    titles = [index for index, each in enumerate(self.headings) if each.role == "title"]
                    self.found.append((block, titles[-1] if titles else None))
                return f'<p class="{role}">{prose(text)}</p>'
            case Grid():
                return grid_html(block)
            case Tree():
                return tree_html(block)
            case Chart():
                return chart_html(block, self.palette)

    def _link(self, index: int) -> str:
        return f'<a href="#part-{index + 1}">{prose(self.headings[index].text)}</a>'

    def findings(self) -> str:
        cards = []
        for title, run in itertools.groupby(self.found, lambda found: found[1]):
            said = list(dict.fromkeys(finding.text for finding, _ in run))
            sentences = [each for each in said if not any(o != each and o.startswith(each) for o in said)]
            inner = "".join(f"<p>{prose(sentence)}</p>" for sentence in sentences)
            cards.append(f'<div class="lead">{"" if title is None else self._link(title)}{inner}</div>')
        return "".join(cards)

    def contents(self) -> str:
        items = [
            f'<li class="{each.role}">{self._link(index)}</li>' for index, each in enumerate(self.headings)
        ]
        items.append('<li class="title"><a href="#provenance">How this was made</a></li>')
        return f'<nav aria-label="Contents"><b>Contents</b><ul>{"".join(items)}</ul></nav>'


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


def _provenance(output: Output) -> str:
    versions = [f"slang {__version__}", f"Python {platform.python_version()}"]
    versions += [f"{each.name} {each.version}" for name in LIBRARIES for each in _installed(name)]
    files = "".join(
        f'<dd>{escaped(name)} <span class="muted">SHA-256</span> <code>{escaped(checksum)}</code></dd>'
        for name, checksum in output.checksums.items()
    )
    return (
        f'<h2 id="provenance">How this was made</h2><pre class="spec">{_highlighted(output.source)}</pre>'
        f"<dl><dt>Seed</dt><dd>{output.seed}</dd>{files and '<dt>Data</dt>'}{files}"
        f"<dt>Versions</dt><dd>{escaped(', '.join(versions))}</dd></dl>"
    )


def _installed(name: str) -> list[metadata.Distribution]:
    return list(metadata.distributions(name=name))[:1]


def _highlighted(source: str) -> str:
    spans = []
    for token, text in SlangLexer().get_tokens(source.replace("\t", TAB)):
        lines = "\n".join(map(escaped, text.split("\n")))
        spans.append(f'<span class="{STANDARD_TYPES[token]}">{lines}</span>' if text.strip() else lines)
    return "".join(spans)
