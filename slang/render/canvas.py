"""This module sets up matplotlib for every picture: it chooses settings and fonts, and saves the file."""

from __future__ import annotations

import functools
import io
import threading
from collections.abc import Callable
from typing import Any

from matplotlib import font_manager, style
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from rich.cells import cell_len

from slang.render.text import visible

# report.css finds these three in a picture, and swaps them for the page's own in dark mode.
INK, MUTED, RULE = "#1f2328", "#59636e", "#dfe3e8"
FONT = "DejaVu Sans"
# Where matplotlib has it, this font stands in for a character that no other has, without a warning.
LAST_RESORT = "Last Resort High-Efficiency"
SETTINGS = {
    "text.parse_math": False,
    "text.color": INK,
    "font.size": 10,
    "axes.edgecolor": MUTED,
    "axes.labelcolor": INK,
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.facecolor": "none",
    "grid.color": RULE,
    "grid.linewidth": 0.6,
    "xtick.color": MUTED,
    "ytick.color": MUTED,
    "xtick.labelsize": 9,
    "ytick.labelsize": 9,
    "legend.fontsize": 9,
    "legend.frameon": False,
    "svg.hashsalt": "slang",
}
# Without its date, a file is the same from run to run.
METADATA = {
    "svg": dict.fromkeys(["Date", "Creator", "Format", "Type"]),
    "pdf": {"CreationDate": None},
    "png": {},
}
_matplotlib_lock = threading.Lock()


def picture(draw: Callable[[Figure], None], words: str, kind: str, inline: bool = False) -> bytes:
    """Draw a new figure and return it as a file of `kind`. `words` is all its text, to find fonts for.

    An `inline` picture is for a page: it has no background, and its text stays text.
    """
    with _matplotlib_lock:
        settings = _fonts(set(words)) | {"svg.fonttype": "none" if inline else "path"}
        with style.context(["default", SETTINGS, settings]):
            figure = Figure()
            FigureCanvasAgg(figure)
            draw(figure)
            file = io.BytesIO()
            # Dots to the inch, fewer for a picture so large that it would not fit in memory.
            dpi = min(130 if inline else 200, 8000 / max(figure.get_size_inches()))
            figure.savefig(file, format=kind, dpi=dpi, transparent=inline, metadata=METADATA[kind])
    return file.getvalue()


def _fonts(characters: set[str]) -> dict[str, Any]:
    """Return settings that use the usual font, then installed ones for the characters that it lacks."""
    upright = [font for font in font_manager.fontManager.ttflist if font.style == font.stretch == "normal"]
    files = {font.name: font.fname for font in upright if font.weight == 400}
    missing = {ord(character) for character in characters if character.isprintable()} - _covered(files[FONT])
    families = [FONT]
    for name in sorted(files.keys() - {LAST_RESORT}, key=_preference):
        if missing and missing & _covered(files[name]):
            families.append(name)
            missing -= _covered(files[name])
    if missing and LAST_RESORT in files:
        families.append(LAST_RESORT)
    # matplotlib logs a complaint when asked for a weight that one of the fonts lacks.
    bold = set(families) <= {font.name for font in upright if font.weight == 700}
    return {"font.family": families, "figure.titleweight": "bold" if bold else "normal"}


def _preference(name: str) -> tuple[bool, bool, bool, str]:
    chinese = any(word in name for word in ("CJK", "Hei", "PingFang", "Han "))
    return not chinese, "Serif" in name or "Mono" in name, not name.endswith("SC"), name


@functools.cache
def _covered(file: str) -> frozenset[int]:
    try:
        return frozenset(font_manager.get_font(file).get_charmap())
    except (OSError, RuntimeError):  # A font that has gone, or that has no outlines.
        return frozenset()


def wrap(text: str, width: int, lines: int) -> str:
    """Wrap text to at most `lines` lines of about `width` cells, breaking at a space or after a comma."""
    text = visible(text[: 2 * width * lines])
    width = max(width * len(text) // max(cell_len(text), 1), 4)
    found: list[str] = []
    while len(text) > width and len(found) < lines - 1:
        cut = max(text.rfind(" ", 1, width + 1), text.rfind(",", 1, width)) + 1 or width
        found.append(text[:cut].rstrip())
        text = text[cut:].lstrip()
    return "\n".join([*found, text if len(text) <= width else text[: width - 1] + "…"]).rstrip("\n")
