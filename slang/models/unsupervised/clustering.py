"""This module computes what every clustering reports: its members, its centres and how well they separate."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from slang.core.notes import note
from slang.core.parallel import parallel_map
from slang.core.tags import stored
from slang.data.table import Array, Table
from slang.formula.frame import Data, Frame
from slang.models import abilities
from slang.models.learner import Model
from slang.models.unsupervised.axes import fit_axes
from slang.models.unsupervised.points import Space
from slang.tasks.prediction import Prediction

SAMPLE_ROWS = 5_000
TRAITS = 3
NOTABLE_DEVIATIONS = 0.4


@stored("kmeans.picture")
@dataclass(frozen=True, eq=False)
class Picture:
    """A `Picture` holds some of the training rows in two dimensions, with their clusters, for plotting."""

    axes: tuple[str, ...]
    points: Array
    labels: Array


PICTURE = abilities.Ability[Picture]("picture")


@dataclass(frozen=True, eq=False)
class Clustering(Model):
    """A `Clustering` is the base class of the fitted models that assign rows to clusters.

    `means` has a row for each cluster, largest first. Labels count from 0, but users see them from 1.
    """

    space: Space
    means: Array

    def assign(self, points: Array) -> Array:
        raise NotImplementedError

    def training_labels(self, points: Array) -> Array:
        return self.assign(points)

    def predict(self, x: Frame) -> Prediction:
        return Prediction(self.assign(self.space.points(x)) + 1.0)

    @abilities.clusters
    def clusters(self, data: Data) -> Table:
        labels = self.training_labels(self.space.points(data.x))
        return Table.of({"row": np.arange(1, len(data) + 1), "cluster": labels + 1})

    @abilities.centers
    def centers(self, data: Data) -> Table:
        points = self.space.points(data.x)
        columns: dict[str, Any] = {
            "cluster": np.arange(1, len(self.means) + 1),
            "size": np.bincount(self.training_labels(points), minlength=len(self.means)),
        }
        spread = np.where(points.min(axis=0) < points.max(axis=0), points.std(axis=0), np.inf)
        traits = [self._traits(each) for each in (self.means - points.mean(axis=0)) / spread]
        for name, values in zip(self.space.names, self.means.T):
            while name in columns or name in ("model", "task", "traits"):
                name += ".1"
            columns[name] = values
        return Table.of(columns | {"traits": traits})

    def _traits(self, deviations: Array) -> str:
        """Name the columns on which a centre lies the most standard deviations from the overall mean."""
        merit = deviations if self.space.of_levels else np.abs(deviations)
        names = self.space.names
        traits = [
            ("often " if self.space.of_levels else "high " if deviations[index] > 0 else "low ")
            + names[index]
            for index in np.argsort(-merit, kind="stable")[:TRAITS]
            if merit[index] >= NOTABLE_DEVIATIONS
        ]
        return ", ".join(traits) or "near the average"

    @PICTURE
    def picture(self, data: Data) -> Picture:
        """Return points to plot: two columns as they are, or else the first two principal components."""
        points, names = self.space.points(data.x), self.space.names
        rows = _sample(len(data))
        labels = self.training_labels(points)[rows]
        if len(names) == 1:
            return Picture((*names, "cluster"), np.column_stack([points[rows], labels + 1]), labels)
        if len(names) == 2:
            return Picture(names, points[rows], labels)
        [axes] = fit_axes(self.space, points[rows], [2], centered=True)
        return Picture(tuple(axes.names), axes.project(data.x.take(rows)), labels)

    @abilities.glance
    def glance(self, data: Data) -> Table:
        points = self.space.points(data.x)
        labels = self.training_labels(points)
        within = np.square(points - means_of(points, labels)[labels]).sum()
        explained = 1 - within / (len(points) * points.var(axis=0).sum())
        figures = {"withinss": within, "explained": explained, "silhouette": silhouette(points, labels)}
        return Table.from_rows([{"n": len(points), "k": len(self.means)} | figures])


def means_of(points: Array, labels: Array) -> Array:
    sums = np.column_stack([np.bincount(labels, column) for column in points.T])
    return sums / np.maximum(np.bincount(labels), 1)[:, None]


def _sample(rows: int) -> Array:
    return np.sort(np.random.default_rng(0).choice(rows, min(rows, SAMPLE_ROWS), replace=False))


def silhouette(points: Array, labels: Array) -> float:
    """Return Rousseeuw's mean silhouette width, or NaN for one cluster."""
    from slang.models.unsupervised.kernels import sum_distances

    if len(points) > SAMPLE_ROWS:
        note(f"The silhouette is that of a sample of {SAMPLE_ROWS:,} rows.")
        sample = _sample(len(points))
        points, labels = points[sample], labels[sample]
    order = np.argsort(labels, kind="stable")
    _, labels, sizes = np.unique(labels[order], return_inverse=True, return_counts=True)
    if len(sizes) < 2:
        return np.nan
    columns, rows = np.ascontiguousarray(points[order].T), np.arange(len(points))

    def summed(start: int) -> Array:
        sums = np.zeros((len(sizes), len(points)))
        sum_distances(columns, sizes.cumsum(), start, min(start + piece, len(points)), sums)
        return sums

    piece = max(500, 4 * len(sizes))
    sums = np.sum(parallel_map(summed, range(0, len(points), piece)), axis=0)
    inside = sums[labels, rows] / np.maximum(sizes[labels] - 1, 1)
    sums[labels, rows] = np.inf
    outside = (sums / sizes[:, None]).min(axis=0)
    larger = np.maximum(inside, outside)
    counted = (sizes[labels] > 1) & (larger > 0)
    return float(((outside - inside)[counted] / larger[counted]).sum() / len(points))
