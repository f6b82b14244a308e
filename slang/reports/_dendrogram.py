"""A dendrogram is the picture of a hierarchical clustering."""

from __future__ import annotations

import numpy as np

from slang.data.table import Array, Column, Table
from slang.reports.blocks import Axis, Chart, Layer

MOST_LEAVES = 60
TOP_BRANCHES = 30


def dendrogram(merges: Table, names: Column, clusters: Array | None) -> Chart:
    """Draw a `merges` table as a tree, coloured by cluster. Only the top of a big one is drawn."""
    left, right, sizes = (merges[name].values.astype(int).tolist() for name in ("left", "right", "size"))
    heights, last = merges["height"].values, len(merges)
    hidden = 0 if last < MOST_LEAVES else last + 1 - TOP_BRANCHES

    def first_row(node: int) -> int:
        while node > 0:
            node = left[node - 1]
        return -node - 1

    ticks: list[str] = []
    strokes: dict[int, list[tuple[float, ...]]] = {}

    def draw(node: int) -> tuple[float, float, int]:
        """Draws a step, or a row if negative. Gives its place, its height and its cluster, or 0 if mixed."""
        if node <= hidden:
            row = first_row(node)
            ticks.append(
                str(names.take(np.array([row])).tolist()[0]) if node < 0 else f"{sizes[node - 1]:,} rows"
            )
            whole = clusters is not None and node <= last + 1 - clusters.max()
            return len(ticks) - 1, 0, int(clusters[row]) if clusters is not None and whole else 0
        (one, low, cluster), (other, other_low, other_cluster) = draw(left[node - 1]), draw(right[node - 1])
        top, shared = heights[node - 1], cluster if cluster == other_cluster else 0
        strokes.setdefault(cluster, []).append((one, low, one, top))
        strokes.setdefault(other_cluster, []).append((other, other_low, other, top))
        strokes.setdefault(shared, []).append((one, top, other, top))
        return (one + other) / 2, top, shared

    draw(last)
    layers = []
    for cluster in sorted(strokes):
        x, y, x2, y2 = np.array(strokes[cluster], float).T
        layers.append(Layer("segments", x, y, f"cluster {cluster}" if cluster else "", x2, y2))
    title = f"Top {TOP_BRANCHES} branches of the dendrogram" if hidden else "Dendrogram"
    return Chart(title, Axis(ticks=tuple(ticks)), Axis("height"), tuple(layers), flipped=True)
