"""This module reads and writes saved models. docs/saved-models.md describes the format."""

from __future__ import annotations

import dataclasses
import hashlib
import json
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from slang.core.errors import SlangError
from slang.core.notes import collecting
from slang.core.plain import walk
from slang.core.registry import is_built_in
from slang.core.version import __version__
from slang.data.expressions.functions import FUNCTIONS
from slang.data.table import Column, Table
from slang.data.write import atomic
from slang.engine.results.fitted import FittedModel, FittedModels
from slang.engine.store.codec import NotInstalled, NotPlain, TreeEncoder, decode
from slang.engine.store.format1 import migrated
from slang.models.pipeline import Fit, Preparation
from slang.syntax.tree import Call, Pipe, as_call

FORMAT = 2
_MEMBERS = ("format.json", "model.json", "arrays.bin")
Part = TypeVar("Part")


def save_models(models: FittedModels, path: Path) -> None:
    encoder = TreeEncoder(saving=True)
    try:
        tree = json.dumps(encoder.tree(models)).encode()
    except NotPlain as error:
        hint = "A saved model holds no pickle, only plain data in classes that have a tag."
        raise SlangError(f"This model cannot be saved: it holds `{error}`.", hint) from None
    arrays = b"".join(encoder.chunks)
    about = {"format": FORMAT, "slang": __version__, "sha256": _checksum(tree, arrays)}
    with atomic(path) as temporary, zipfile.ZipFile(temporary, "w") as archive:
        for name, content in zip(_MEMBERS, (json.dumps(about).encode(), tree, arrays)):
            archive.writestr(zipfile.ZipInfo(name), content)


def load_models(path: Path) -> FittedModels:
    try:
        with zipfile.ZipFile(path) as archive:
            about = json.loads(_member(archive, "format.json"))
            if about["format"] > FORMAT:
                raise SlangError(
                    f"`{path.name}` has format {about['format']}, and this slang reads up to {FORMAT}.",
                    f"It comes from a newer slang ({about.get('slang')}). Upgrade to load it.",
                )
            tree, arrays = _member(archive, "model.json"), bytearray(_member(archive, "arrays.bin"))
        if about["format"] not in (1, FORMAT) or about["sha256"] != _checksum(tree, arrays):
            raise ValueError("it was changed after it was saved")
        root = migrated(json.loads(tree)) if about["format"] == 1 else json.loads(tree)
        models: FittedModels = decode(root, arrays, FittedModels)
        if about["format"] == 1:
            models = FittedModels(tuple(map(_with_trained_levels, models.models)))
        _try_out(models)
    except (FileNotFoundError, PermissionError, IsADirectoryError) as error:
        raise SlangError(f"Cannot read `{path.name}`: {(error.strerror or 'failed').lower()}.") from None
    except zipfile.BadZipFile:
        raise SlangError(f"`{path.name}` is not a saved model, or it is cut short or damaged.") from None
    except NotInstalled as error:
        hint = f"Install or upgrade the package that made it. It was saved with slang {about.get('slang')}."
        raise SlangError(f"`{path.name}` needs {error}, which is not installed.", hint) from None
    except SlangError:
        raise
    except Exception as error:
        raise SlangError(f"`{path.name}` is damaged: {error}.", "Save the model again.") from None
    return models


def _with_trained_levels(model: FittedModel) -> FittedModel:
    """Copy the levels that new rows are matched with into the types, where format 1 left them out."""
    variables = (each for step in parts(model, Preparation) for each in step.encoder.layout.variables)
    levels = {each.name: each.levels for each in variables}
    bare = (name for name, each in model.types.columns.items() if each.kind == "factor" and not each.levels)
    filled = {name: dataclasses.replace(model.types[name], levels=levels.get(name, ())) for name in bare}
    return dataclasses.replace(model, types=model.types.with_columns(filled))


def _member(archive: zipfile.ZipFile, name: str) -> bytes:
    # Nothing is compressed, so no file can claim more memory than its own size.
    if name not in archive.namelist() or archive.getinfo(name).compress_type != zipfile.ZIP_STORED:
        raise ValueError(f"its {name} is missing or was packed again")
    return archive.read(name)


def _checksum(tree: bytes, arrays: bytes | bytearray) -> str:
    digest = hashlib.sha256(tree)
    digest.update(arrays)
    return digest.hexdigest()


def _try_out(models: FittedModels) -> None:
    """Checks the arrays before any kernel sees them, then that the parts fit each other."""
    if not models.models:
        raise ValueError("it holds no model")
    piped = (as_call(stage) for pipe in parts(models, Pipe) for stage in pipe.stages[1:])
    for call in (*parts(models, Call), *piped):
        if not (FUNCTIONS.find(call.name) or is_built_in(call.name)):
            raise NotInstalled(f"the function `{call.name}`")
    most_classes = max(len(model.classes) for model in models.models)
    for fit in parts(models, Fit):
        if fit.classes > most_classes or not all(0 <= index < fit.classes for index in fit.seen):
            raise ValueError("a model has classes that its target lacks")
        fit.model.validate(fit.variables)
    # A forecaster refuses such rows, with reason.
    with suppress(SlangError):
        predict_blank(models)


def predict_blank(models: FittedModels) -> None:
    """Predicts rows of missing values, in two numbers so that no array fits them by chance."""
    for count in (2, 3):
        gaps = np.full(count, np.nan)
        blank = {
            name: dataclasses.replace(each, values=gaps) for name, each in models.file_types.columns.items()
        }
        with collecting(), np.errstate(all="ignore"):
            made = models.predict(rows := Table(blank or {"row": Column(gaps)}))
            for model in (each for each in models.models if each.classes):
                if model.predictor.predict(
                    model.recipe.apply(rows, model.types, "The rows")
                ).values.shape != (count, len(model.classes)):
                    raise ValueError("it does not give a probability for each class")
        if {each.values.shape for each in made.columns.values()} != {(count * len(models.models),)}:
            raise ValueError("it does not give one answer for each row")
        made.rows()  # A class out of range shows only when it is spelt.


def parts(value: Any, kind: type[Part]) -> Iterator[Part]:
    """Yields everything of one class within plain data."""
    return (part for part in walk(value) if isinstance(part, kind))
