"""A trained model is a fitted model for use in Python. It comes from a study or from a file."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from slang.api.errors import diagnosed
from slang.api.guest import as_guest
from slang.api.values import table_of
from slang.core.errors import SlangError
from slang.core.notes import collecting, predicting, worded
from slang.core.params import MODEL_FILE
from slang.data.labels import label_array, labels_of
from slang.data.table import Array, Table

if TYPE_CHECKING:
    import pandas as pd

    from slang.engine.results.fitted import FittedModel, FittedModels


class TrainedModel:
    """A trained model predicts new rows.

    They come as a pandas, Polars or Arrow table, a dict of columns or of one row, or a list of such rows.
    Columns are found by name, and others are ignored. It never changes, so threads may share one.
    `notes` has the remarks that fitting it made. `jobs` is how many threads a large table may use.
    """

    def __init__(
        self,
        models: FittedModels,
        notes: Sequence[str] = (),
        jobs: int | None = None,
        completed: Callable[[], FittedModels] | None = None,
    ) -> None:
        self._models = models
        self._completed = completed
        self.notes = list(notes)
        self.jobs = jobs

    @property
    def formula(self) -> str:
        return self._models.models[0].formula

    @property
    def columns(self) -> dict[str, str]:
        """The columns that it reads, and their types."""
        return {name: column.kind for name, column in self._models.file_types.columns.items()}

    @property
    def classes(self) -> list[Any]:
        """The classes, in the order of `predict_proba`'s columns. A model of numbers has none."""
        return labels_of(self._only().classes)

    def predict(self, rows: Any) -> Array:
        """Return a class, a number or a relative risk for each row."""
        with as_guest():
            model, answers = self._only(), self._answers(rows)
            predicted = answers["predicted" if "predicted" in answers else "risk"].values
        return (
            label_array(labels_of(model.classes))[predicted.astype(np.intp)] if model.classes else predicted
        )

    def predict_proba(self, rows: Any) -> Array:
        """Return a row of probabilities for each row, with a column for each of `classes`."""
        with as_guest():
            if not (classes := self._only().classes):
                raise SlangError("This model predicts no classes, so it has no probabilities.")
            answers = self._answers(rows)
        return np.column_stack([answers[f"prob_{name}"].values for name in classes])

    def predict_table(
        self,
        rows: Any,
        interval: Literal["confidence", "prediction"] | None = None,
        level: float = 0.95,
        times: Sequence[float] = (),
    ) -> pd.DataFrame:
        """Return the table of a spec's `predict`, with remarks such as unseen levels in `attrs["notes"]`."""
        from slang.data.frames import to_pandas

        if interval not in (None, "confidence", "prediction") or not 0 < level < 1:
            raise ValueError('`interval` must be "confidence" or "prediction", and `level` between 0 and 1.')
        if not all(time >= 0 for time in times):
            raise ValueError("`times` must not be negative.")
        with as_guest(), collecting() as notes:
            if interval == "prediction":
                self._complete()
            frame = to_pandas(self._answers(rows, interval, level, tuple(times)))
        frame.attrs["notes"] = list(worded(notes))
        return frame

    def save(self, path: str | os.PathLike[str]) -> None:
        from slang.engine.store.slm import save_models

        with as_guest():
            MODEL_FILE.require(os.path.basename(os.path.realpath(path)))
            self._complete()
            save_models(self._models, Path(path))

    def _complete(self) -> None:
        """Make the fits that prediction intervals need, the first time that they are wanted."""
        if completed := self._completed:
            self._models, self._completed = completed(), None

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_completed": None}

    def __repr__(self) -> str:
        labels = dict.fromkeys(model.keys["model"] for model in self._models.models)
        return f"<slang.TrainedModel {self.formula} | {'; '.join(labels)}>"

    def _only(self) -> FittedModel:
        with diagnosed():
            if len(self._models.models) > 1:
                raise SlangError("This has a model for each of several tasks.", "Use `predict_table`.")
        return self._models.models[0]

    def _answers(
        self, rows: Any, interval: str | None = None, level: float = 0.95, times: tuple[float, ...] = ()
    ) -> Table:
        from slang.engine.runner import Runner

        table = table_of(rows, self._models.types, self._models.models[0].identifier)
        # One thread is quicker to start than several, and a few rows give the others nothing to do.
        runner = Runner(self.jobs if len(table) > 100 else 1)
        with predicting():
            return runner.call(self._models.predict, table, interval, level, times)


def load(path: str | os.PathLike[str], *, jobs: int | None = None) -> TrainedModel:
    """Return the model in a `.slm` file. Raise SpecError if the file is damaged or from a newer slang."""
    from slang.engine.store.slm import load_models

    with as_guest():
        return TrainedModel(load_models(Path(path)), jobs=jobs)
