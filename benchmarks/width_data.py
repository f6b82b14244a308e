"""The seeded tables of width.py. Each kind has a training file and a small test file."""

from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

CLASSES = {"two": 2, "five": 5, "classes": 26, "wide-two": 2, "broad-two": 2, "gaps": 2, "unlabelled": 2}
LABELS = np.array(list("abcdefghijklmnopqrstuvwxyz"))
WIDTH, BROAD, WIDE, LEVELS = 10, 300, 5000, 1000


def series(rng, rows):
    time = np.arange(rows)
    y = 100 + 10 * np.sin(time * np.pi / 6) + rng.normal(size=rows).cumsum() / 3 + rng.normal(size=rows)
    return {"time": time + 1, "y": y.round(4)}


def demand(rng, rows):
    return {"time": np.arange(rows) + 1, "y": rng.poisson(3, rows) * rng.binomial(1, 0.3, rows)}


def stairs(rng, rows):
    x = rng.permutation(rows)
    return {"x1": x, "y": np.where(x // 40 % 2, "a", "b")}


def ratings(rng, rows):
    user, item = rng.integers(1000, size=(2, rows))
    users, items = 0.6 * rng.normal(size=(2, 1000, 5))
    y = 3 + users[user, 0] + np.vecdot(users[user], items[item]) + 0.8 * rng.normal(size=rows)
    return {"user": user, "item": item, "y": y.round(4)}


def tags(rng, rows):
    tag = rng.binomial(2, 0.4, rows).cumsum() % 10
    word = (40 * tag + rng.geometric(0.02, rows)) % 400
    return {"sentence": np.arange(rows) // 20, "word": np.char.add("w", word.astype(str)), "y": LABELS[tag]}


def study(rng, rows):
    x, site, arm = (
        rng.normal(size=(3, rows)).round(4),
        rng.integers(200, size=rows),
        rng.integers(2, size=rows),
    )
    signal = 0.5 * x[0] - 0.3 * x[1] + 0.1 * arm + 0.4 * rng.normal(size=200)[site]
    event, censoring = rng.exponential(np.exp(signal)), rng.exponential(2, rows)
    return {f"x{at + 1}": each for at, each in enumerate(x)} | {
        "day": np.arange(rows),
        "site": site,
        "arm": LABELS[arm],
        "grade": LABELS[np.digitize(signal + rng.logistic(size=rows), [-1, 0, 1])],
        "count": rng.poisson(rng.gamma(2, np.exp(signal))),
        "time": np.ceil(1000 * np.minimum(event, censoring)),
        "status": (event < censoring).astype(int),
        "y": (signal + rng.normal(size=rows)).round(4),
    }


MAKERS = {each.__name__: each for each in (series, demand, stairs, ratings, tags, study)}


def generate(kind, rows):
    rng = np.random.default_rng(1)
    shape = kind.partition("-")[0]
    if shape in MAKERS:
        return pd.DataFrame(MAKERS[shape](rng, rows))
    width = {"broad": BROAD, "wide": WIDE}.get(shape, WIDTH)
    slopes, centres = rng.normal(size=(10, CLASSES.get(kind, 1))), 2 * rng.normal(size=(8, width))
    x = rng.normal(size=(rows, width)) + 0.5 * rng.normal(size=(rows, 1))
    if kind.endswith("points") or kind == "baskets":
        x += centres[rng.integers(8, size=rows)]
    frame = pd.DataFrame(x.round(4), columns=[f"x{column + 1}" for column in range(width)])
    if kind == "baskets":
        return frame.apply(lambda column: np.array(["low", "mid", "high"])[np.digitize(column, [-1, 1])])
    if kind.endswith("points"):
        return frame
    signal = np.column_stack([x[:, :8], x[:, 0] * x[:, 1], np.sin(2 * x[:, 2])]) @ slopes
    if shape == "levels":
        codes = rng.integers(LEVELS, size=rows)
        signal += rng.normal(size=(LEVELS, signal.shape[1]))[codes]
        frame["x10"] = np.array([f"level{code:03}" for code in range(LEVELS)])[codes]
    if kind == "gaps":
        frame = frame.mask(rng.random(frame.shape) < 0.02)
    signal += rng.normal(size=signal.shape)
    return frame.assign(y=LABELS[signal.argmax(axis=1)] if kind in CLASSES else signal[:, 0].round(4))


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


WRITERS = {
    "csv": write_csv,
    "csv.gz": lambda frame, path: frame.to_csv(
        path, index=False, compression={"method": "gzip", "compresslevel": 1}
    ),
    "arff": write_arff,
    "xlsx": lambda frame, path: frame.to_excel(path, index=False),
    "dta": lambda frame, path: frame.to_stata(path, write_index=False),
    "sav": write_sav,
}


def write(stem, kind, rows, suffix):
    frame = generate(kind, rows + (200 if kind.startswith("wide") else 1000))
    if kind == "unlabelled":
        frame.loc[rows // 10 : rows - 1, "y"] = None
    if suffix == "arff":
        frame = frame.astype(dict.fromkeys(frame.select_dtypes(exclude="number"), "category"))
    WRITERS[suffix](frame[:rows], Path(f"{stem}.{suffix}"))
    WRITERS[suffix](frame[rows:].reset_index(drop=True), Path(f"{stem}-test.{suffix}"))
