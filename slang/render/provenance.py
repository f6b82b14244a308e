"""This module renders the end of a page, which has what it takes to repeat the run."""

from __future__ import annotations

import platform
from importlib import metadata

from pygments.token import STANDARD_TYPES

from slang.core.version import __version__
from slang.render.diagnostics import TAB
from slang.render.markup import escaped
from slang.reports.output import Output
from slang.syntax.lexer import SlangLexer

LIBRARIES = ("numpy", "scipy", "numba", "scikit-learn", "lightgbm", "matplotlib")
TITLE = "How this was made"


def provenance(output: Output) -> str:
    versions = [f"slang {__version__}", f"Python {platform.python_version()}"]
    versions += [f"{each.name} {each.version}" for name in LIBRARIES for each in _installed(name)]
    facts = {
        "Command": [f"<code>{escaped(output.command)}</code>"] if output.command else [],
        "Given": [
            f"<code>{escaped(name)}</code> is {escaped(value)}" for name, value in output.given.items()
        ],
        "Seeds" if len(output.seeds) > 1 else "Seed": [", then ".join(map(str, output.seeds))],
        "Data": [
            f'{escaped(name)} <span class="muted">SHA-256</span> <code>{escaped(checksum)}</code>'
            for name, checksum in output.checksums.items()
        ],
        "Versions": [escaped(", ".join(versions))],
    }
    listed = "".join(
        f"<dt>{name}</dt><dd>{'</dd><dd>'.join(values)}</dd>" for name, values in facts.items() if any(values)
    )
    return f'<section><h2 id="provenance">{TITLE}</h2>{highlighted(output.source)}<dl>{listed}</dl></section>'


def _installed(name: str) -> list[metadata.Distribution]:
    return list(metadata.distributions(name=name))[:1]


def highlighted(source: str) -> str:
    spans = []
    for token, text in SlangLexer().get_tokens(source.replace("\t", TAB)):
        lines = "\n".join(map(escaped, text.split("\n")))
        spans.append(f'<span class="{STANDARD_TYPES[token]}">{lines}</span>' if text.strip() else lines)
    return f'<pre class="spec">{"".join(spans)}</pre>'
