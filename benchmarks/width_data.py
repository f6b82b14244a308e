"""The seeded tables of width.py. Each kind has a training file and a small test file."""

from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

CLASSES = {"two": 2, "five": 5, "classes": 26, "wide-two": 2, "levels-two": 2, "gaps": 2}
CLASSES |= {"hundred": 100, "broad-two": 2, "ids-two": 2}
WIDTHS = {"wide": 5000, "broad": 100}
LEVELS = {"levels": 1000, "ids": 10_000}


def generate(kind, rows):
    rng = np.random.default_rng(1)
    if kind == "series":
        time = np.arange(rows)
        y = 100 + 10 * np.sin(time * np.pi / 6) + rng.normal(size=rows).cumsum() / 3 + rng.normal(size=rows)
        return pd.DataFrame({"time": time + 1, "y": y.round(4)})
    if kind == "stairs":
        x = rng.permutation(rows)
        return pd.DataFrame({"x1": x, "y": np.where(x // 40 % 2, "a", "b")})
    shape = kind.partition("-")[0]
    width = WIDTHS.get(shape, 10)
    slopes, centres = rng.normal(size=(10, CLASSES.get(kind, 1))), 2 * rng.normal(size=(8, width))
    x = rng.normal(size=(rows, width)) + 0.5 * rng.normal(size=(rows, 1))
    if shape == "shapeless":
        x = np.exp(x / 2)
    elif kind.endswith("points") or kind == "baskets":
        x += centres[rng.integers(8, size=rows)]
    frame = pd.DataFrame(x.round(4), columns=[f"x{column + 1}" for column in range(width)])
    if kind == "baskets":
        return frame.apply(lambda column: np.array(["low", "mid", "high"])[np.digitize(column, [-1, 1])])
    if kind.endswith("points"):
        return frame
    signal = np.column_stack([x[:, :8], x[:, 0] * x[:, 1], np.sin(2 * x[:, 2])]) @ slopes
    if levels := LEVELS.get(shape):
        codes = rng.integers(levels, size=rows)
        signal += rng.normal(size=(levels, signal.shape[1]))[codes]
        frame["x10"] = np.array([f"level{code:03}" for code in range(levels)])[codes]
    if kind == "gaps":
        frame = frame.mask(rng.random(frame.shape) < 0.02)
    signal += rng.normal(size=signal.shape)
    labels = np.array([letter * times for times in range(1, 5) for letter in "abcdefghijklmnopqrstuvwxyz"])
    return frame.assign(y=labels[signal.argmax(axis=1)] if kind in CLASSES else signal[:, 0].round(4))


def write_csv(frame, path):
    options = pyarrow.csv.WriteOptions(quoting_style="none")
    pyarrow.csv.write_csv(pa.Table.from_pandas(frame, preserve_index=False), path, options)


def write_arff(frame, path):
    head = ["@relation width"]
    for name, column in frame.items():
        kind = f"{{{','.join(column.cat.categories)}}}" if column.dtype == "category" else "numeric"
        head.append(f"@attribute {name} {kind}")
    write_csv(frame, path)
    path.write_text("\n".join([*head, "@data", path.read_text().partition("\n")[2]]))


def write_sav(frame, path):
    import pyreadstat

    pyreadstat.write_sav(frame, path)


def write_rds(frame, path):
    import rdata

    rdata.write_rds(path, frame)


WRITERS = {
    "csv": write_csv,
    "csv.gz": lambda frame, path: frame.to_csv(
        path, index=False, compression={"method": "gzip", "compresslevel": 1}
    ),
    "arff": write_arff,
    "parquet": lambda frame, path: frame.to_parquet(path),
    "jsonl": lambda frame, path: frame.to_json(path, orient="records", lines=True),
    "xlsx": lambda frame, path: frame.to_excel(path, index=False),
    "dta": lambda frame, path: frame.to_stata(path, write_index=False),
    "sav": write_sav,
    "rds": write_rds,
}


def write(stem, kind, rows, suffix):
    frame = generate(kind, rows + (200 if kind.startswith("wide") else 1000))
    if suffix in ("arff", "rds"):
        frame = frame.astype(dict.fromkeys(frame.select_dtypes(exclude="number"), "category"))
    WRITERS[suffix](frame[:rows], Path(f"{stem}.{suffix}"))
    WRITERS[suffix](frame[rows:].reset_index(drop=True), Path(f"{stem}-test.{suffix}"))
