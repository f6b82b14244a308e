"""This module chooses the colours of the series in charts."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable

# From Okabe and Ito's and Paul Tol's sets for colour-blind readers: those that show on white and on black.
COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#aa4499", "#999933", "#888888")
GREY = len(COLOURS) - 1


class Palette:
    """A palette gives each series a place in the list of colours, and remembers it for later charts."""

    def __init__(self) -> None:
        self._places: dict[str, int] = {}

    def places(self, series: Iterable[str]) -> dict[str, int]:
        """Return the places for one chart. If two series share a place, one moves for this chart."""
        names = [name for name in dict.fromkeys(series) if name]
        holders = {self._places[name]: name for name in reversed(names) if name in self._places}
        chosen = {name: place for place, name in holders.items()}
        newcomers = [name for name in names if name not in chosen]
        uses = Counter(self._places.values())
        free = [place for place in range(max(len(COLOURS), len(names))) if place not in holders]
        for name, place in zip(newcomers, sorted(free, key=uses.__getitem__)):
            chosen[name] = place
            self._places.setdefault(name, place)
        return {"": GREY if names else 0} | {name: chosen[name] for name in names}


def colour(place: int) -> str:
    return COLOURS[place % len(COLOURS)]
