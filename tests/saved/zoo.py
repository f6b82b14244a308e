"""One small study for every class that a saved model can hold.

`python tests/saved/zoo.py` writes them, with their predictions, to the folder of today's format, such as
`version2/`. Once a format is released, its files stay as they are, so that the tests prove that old files
still load. The script therefore makes only the ones that are missing.
"""

import json
import sys
from pathlib import Path

import numpy as np

from slang.data.table import Column, Table
from slang.engine.store.slm import FORMAT
from slang.session.session import Session

VERSION_1 = Path(__file__).with_name("version1")
CLASSES, TWO, NUMBER = "kind ~ a + b + colour", "flag ~ a + b + colour", "y ~ a + b + colour"

STUDIES = {
    **{
        name: f"{CLASSES} | {name}"
        for name in ("null", "glm", "c45", "knn", "nb", "lda", "perceptron", "lvq")
    },
    **{name: f"{NUMBER} | {name}" for name in ("lm", "step", "ridge", "lasso", "glmnet", "lar", "svm")},
    **{name: f"{NUMBER} | {name}" for name in ("subsets", "pls")},
    "mda": f"{CLASSES} | mda(2)",
    "mf": "y ~ colour + count | mf(2, lambda=1)",
    "crf": "kind ~ a + b + open | crf(sequence=colour, maxit=10) | resub",
    "selftrain": "b > 0 ~ a + y | selftrain(lda, maxit=2)",
    "hmm": "~ y + b + colour | hmm(2, time=day, nstart=1)",
    "qda": "kind ~ a + b | qda",
    "rpart": f"{CLASSES} | rpart(minsplit=5)",
    "rpart-loss": f"{CLASSES} | rpart(prior=c(low=0.2, middle=0.3, high=0.5), loss=c(low=4))",
    "rpart-number": f"{NUMBER} | rpart(minsplit=5)",
    "rf": f"{CLASSES} | rf(ntree=4)",
    "rf-number": f"{NUMBER} | rf(ntree=4)",
    "boost": f"{CLASSES} | boost(n.trees=3)",
    "boost-number": f"{NUMBER} | boost(n.trees=4)",
    "knn-number": f"{NUMBER} | knn(k=3)",
    "nn": f"{CLASSES} | nn(size=2, maxit=20)",
    "nn-number": f"{NUMBER} | nn(size=2, maxit=20)",
    "svm-classes": f"{CLASSES} | svm",
    "svm-linear": f'{TWO} | svm(kernel="linear")',
    "lasso-classes": f"{CLASSES} | lasso(lambda=0.02)",
    "poisson": "count ~ a + offset(log(size)) | glm(family=poisson)",
    "gam": "y ~ s(a) + colour | gam",
    "gam-products": "y ~ open + te(a, size, k=3) + s(b, by=open, k=4) | gam",
    "lmer": "y ~ a + (a | colour) | lmer",
    "glmer": "count ~ a + (1 | colour:open) | glmer(family=poisson)",
    "loess": "y ~ a + size | loess",
    "splines": "cap <- 0.5\ny ~ bs(a, df=4) + ns(size |> log, 2) + poly(count, 2) + I(-b > cap) | lm",
    "terms": "y ~ scale(a) * colour + cut(size, 3) + factor(flag) + I((b + 1)^2) + day + open | lm",
    "steps": f"{NUMBER} + size | impute; lump(8); scale; top(3) | lm |> clip(0, 2)",
    "columns": "size ~ a + colour + day + name | encode(colour); dates(day); tfidf(name); target(log) | lm",
    "calibrate": f"{TWO} | nb |> calibrate",
    "impute-knn": f'{NUMBER} | impute(method="knn", k=3) | pca(2) |> lm',
    "threshold": f'{TWO} | balance("up") | glm |> threshold(0.3)',
    "vote": f"{CLASSES} | ensemble(rpart, nb, lda, vote=2)",
    "weights": f"{NUMBER} | ensemble(lm, rpart, weights=c(2, 1))",
    "stack": f"{TWO} | ensemble(rpart, nb, stack=glm)",
    "tune": f"{CLASSES} | tune(rpart(cp=c(0.01, 0.3)), cv(3))",
    "targets": "c(y, count) ~ a + b | lm",
    "by": "y ~ a | by(open) | lm",
    **{name: f"~ a + size | {name}(2)" for name in ("kmeans", "hclust", "gmm", "pca", "svd")},
    **{name: f"Surv(size, flag) ~ a + strata(open) | {name}" for name in ("coxph", "survreg")},
    "survfit": "Surv(size, flag) ~ colour | survfit",
    "survival-mix": "Surv(size, flag) ~ a + b | ensemble(rf(ntree=4), gbm(n.trees=3), ridge(lambda=0.1))",
    "lof": "~ a + size | lof(k=4)",
    **{name: f"y ~ day | {name}" for name in ("naive", "snaive", "drift", "ets", "arima", "theta", "stl")},
    "combination": "y ~ day | combination",
    **{name: f"abs(y) ~ day | {name}" for name in ("croston", "tsb")},
    "lags": 'y ~ day + a | gaps("zero") | lags(1:2) |> lm',
    **{name: f"{NUMBER} | {name}" for name in ("aov", "rlm", "rq", "auto")},
    **{name: f"{CLASSES} | {name}" for name in ("multinom", "polr")},
    "negbin": "count ~ a | glm.nb",
}


def rows(count=60, start=0):
    """Rows of every column type, with gaps. Those from a later `start` have a new level, and later days."""
    rng = np.random.default_rng(start)
    a, b, colour = rng.normal(size=count), rng.normal(size=count), rng.integers(3 + bool(start), size=count)
    y = a + b**2 + colour + rng.normal(size=count) / 2
    return Table.of(
        {
            "name": [f"row {start + index}" for index in range(count)],
            "a": a,
            "b": np.where(np.arange(count) % 9 == 4, np.nan, b),
            "colour": [["red", "green", "blue", "mauve"][each] for each in colour],
            "size": rng.uniform(1, 9, count),
            "count": rng.poisson(4, count),
            "open": rng.random(count) < 0.5,
            "day": Column(np.arange(count) + start + 19_000.0, "date"),
            "y": y,
            "flag": (y > 2).astype(float),
            "kind": [["low", "middle", "high"][each] for each in np.digitize(y, [1.2, 2.6])],
        }
    )


def new_rows():
    return rows(12, start=60)


def save(name, folder, count=60):
    """Saves a study's model as NAME.slm, and gives its predictions of the new rows from before saving."""
    *bindings, study = STUDIES[name].split("\n")
    spec = "\n".join([*bindings, f"fit <- {study}", f'save(fit, "{name}.slm")'])
    session = Session(folder)
    output = session.run(spec, data=rows(count))
    assert not output.errors, (name, output.errors)
    return session.state.bindings["fit"].fitted().predict(new_rows()).rows()


if __name__ == "__main__":
    folder = Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).with_name(f"version{FORMAT}")
    folder.mkdir(exist_ok=True)
    answers = folder / "predictions.json"
    predictions = json.loads(answers.read_text()) if answers.exists() else {}
    predictions |= {name: save(name, folder) for name in STUDIES if not (folder / f"{name}.slm").exists()}
    lines = (f"{json.dumps(name)}: {json.dumps(made)}" for name, made in predictions.items())
    answers.write_text("{\n" + ",\n".join(lines) + "\n}\n")
