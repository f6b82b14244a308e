"""What width.py times. A peer's script offers a case under the key `name/peer`."""

from dataclasses import dataclass

MILLION = 1_000_000
SHAPE_ROWS = {
    **dict.fromkeys(("wide-number", "wide-two", "wide-points"), 200),
    **dict.fromkeys(("classes", "levels-number", "levels-two"), 5000),
    **dict.fromkeys(("hundred", "broad-number", "broad-two", "shapeless-points"), 3000),
    **dict.fromkeys(("ids-two", "stairs"), 20_000),
}


@dataclass(frozen=True)
class Case:
    """`data` names kinds of table. Those not in SHAPE_ROWS grow, up to `most` rows.

    `figure` is the report and column that tell how good the answer is.
    """

    section: str
    name: str
    spec: str
    data: str
    most: int = MILLION
    figure: str = ""
    suffix: str = "csv"


HELD_OUT = "holdout(test=test); metrics({metric})"
SCORE = "scores value"


def learner(name, data, most=MILLION, call=None, terms="."):
    return Case("Learners", name, f"y ~ {terms} | {call or name} | {HELD_OUT}; scores", data, most, SCORE)


def unsupervised(name, call, report, data="points", most=MILLION, figure=""):
    return Case("Unsupervised learners", name, f"~ . | {call} | {report}", data, most, figure)


def forecaster(name, most=20_000):
    return Case("Forecasters", name, f"y ~ time | {name}(period=12) | forecast(12)", "series", most)


def step(name, chain, data, most=MILLION):
    return Case("Steps", name, f"y ~ . | {chain} | {HELD_OUT}; scores", data, most, SCORE)


def scheme(name, call, model="lm", most=MILLION):
    spec = f"y ~ . | {model} | {call}; metrics({{metric}}); scores"
    return Case("Schemes", name, spec, "number", most, SCORE)


def report(call, models, data, most=20_000, stage=HELD_OUT):
    left = {"points": "~ .", "series": "y ~ time"}.get(data, "y ~ .")
    spec = f"{left} | {models} | {f'{stage}; ' if left == 'y ~ .' else ''}{call}"
    return Case("Reports", call.partition("(")[0], spec, data, most)


def reader(suffix, data="two", most=MILLION):
    return Case("Readers", f"read-{suffix}", f'head(read("{{stem}}.{suffix}"), 1)', data, most, "", suffix)


CASES = [
    learner("null", "two wide-two"),
    learner("lm", "number levels-number"),
    learner("glm", "two levels-two"),
    learner("multinomial", "five classes", 100_000, "glm"),
    learner("step", "number broad-number"),
    learner("step-classes", "broad-two hundred", call="step"),
    learner("ridge", "number wide-number", call="ridge(lambda=0.1)"),
    learner("lasso", "number two wide-number wide-two levels-number", call="lasso(lambda=0.01)"),
    learner("ridge-multinomial", "hundred", call="ridge(lambda=0.01)"),
    learner("lasso-multinomial", "five classes hundred", 100_000, "lasso(lambda=0.01)"),
    learner("glmnet", "number wide-number", call="glmnet(alpha=0.5)"),
    learner("lar", "number wide-number", call="lar(steps=8)"),
    learner("gam", "number", 100_000, terms="s(x1) + s(x2) + s(x3) + x4"),
    learner("loess", "number", 20_000, terms="x1 + x2"),
    learner("rpart", "two wide-two classes levels-two"),
    learner("c45", "two wide-two classes levels-two stairs", 100_000),
    learner("rf", "two wide-two classes levels-two", 100_000, "rf(ntree=50)"),
    learner("boost", "two wide-two classes levels-two"),
    learner("knn", "two wide-two classes"),
    learner("nb", "two wide-two classes levels-two"),
    learner("nn", "two classes", 100_000),
    learner("svm", "two wide-two", 10_000),
    learner("lda", "five wide-two classes"),
    *(learner(f"{name}-levels", "ids-two", call=name) for name in ("lda", "nn")),
    learner("qda", "five"),
    learner("perceptron", "two wide-two classes"),
    learner("lvq", "five", 100_000, "lvq(size=50)"),
    learner("ensemble", "two", 100_000, "ensemble(glm, lda, nb)"),
    learner("tune", "two", 20_000, "tune(knn(k=c(1, 5, 15)), cv(5))"),
    unsupervised("kmeans", "kmeans(8, nstart=5)", "centers", "points wide-points", figure="glance withinss"),
    unsupervised("hclust", "hclust", "merges", "points wide-points", 4000),
    unsupervised("pca", "pca", "coordinates", "points wide-points"),
    unsupervised("svd", "svd", "coordinates", "points wide-points"),
    unsupervised("gmm", "gmm(8)", "centers", most=20_000),
    unsupervised("gmm-bic", "gmm", "centers", "shapeless-points"),
    unsupervised("lof", "lof(10)", "outliers", most=100_000),
    unsupervised("glasso", "glasso(0.1)", "edges"),
    unsupervised("apriori", "apriori", "rules", "baskets"),
    *map(forecaster, ["naive", "snaive", "drift", "theta", "stl"]),
    *(forecaster(name, 1000) for name in ("ets", "arima")),
    step("impute", "impute | lda", "gaps"),
    step("impute-knn", 'impute(method="knn", k=5) | lda', "gaps", 20_000),
    step("scale", "scale | lm", "number"),
    step("pca-step", "pca(5) | lm", "number wide-number"),
    step("top", 'top(5, by="cor") | lm', "number wide-number"),
    step("lump", "lump(0.0015) | lm", "levels-number"),
    step("balance", "balance | lda", "five"),
    step("clip", "lm |> clip(0)", "number"),
    step("threshold", "lda |> threshold(0.3)", "two"),
    scheme("holdout", "holdout(0.2)"),
    scheme("cv", "cv(10)"),
    scheme("loo", "loo", most=200),
    scheme("bootstrap", "bootstrap(20)", most=20_000),
    scheme("resub", "resub"),
    scheme("oob", "oob", "rf(ntree=50)", 20_000),
    scheme("rolling", "rolling(time=x10)", most=20_000),
    *(report(call, "lm", "number") for call in ("coef", "glance", "anova", "worst", "partial(x1)")),
    *(report(call, "lm", "number", MILLION, "holdout(0.2)") for call in ("residuals", "predictions")),
    *(report(call, "lda", "two", MILLION, "holdout(0.2)") for call in ("roc", "summary")),
    *(report(call, "lda", "two", stage="holdout(0.2)") for call in ("pr", "calibration", "confusion")),
    *(report(call, "lda", "five") for call in ("classes", "means", "discriminants", "boundary(x1, x2)")),
    *(report(call, "lda; nb", "two", stage="cv(5)") for call in ("scores", "folds", "compare")),
    *(report(call, "lm", "number") for call in ("learning", "bias_variance", "predict(test)")),
    *(report(call, "rpart", "two") for call in ("nodes", "cptable")),
    report('importance(method="permutation")', "lm", "number"),
    report("path", "lasso(lambda=0.01)", "number"),
    report("curve", "knn(k=c(1, 5, 15))", "two"),
    report("tuning", "tune(ridge(lambda=c(0.1, 1)), cv(5))", "number"),
    *(report(call, "kmeans(8, nstart=5)", "points") for call in ("clusters", "clustering")),
    *(report(call, "pca", "points") for call in ("components", "loadings")),
    report("distances", "hclust", "points", 1000),
    *(report(call, "snaive(period=12)", "series") for call in ("series", "horizons")),
    reader("csv", "two wide-two levels-two"),
    reader("parquet"),
    *(reader(suffix, most=20_000) for suffix in ("arff", "csv.gz", "jsonl", "xlsx", "dta", "sav", "rds")),
]


def sized(rows, wanted=lambda case: True):
    """Each wanted case at so many rows, or at as many as it takes."""
    return [
        (case, kind, min(rows, case.most))
        for case in filter(wanted, CASES)
        for kind in case.data.split()
        if kind not in SHAPE_ROWS
    ]


def rounds():
    """Every (case, kind of table, rows), with what matters most first."""

    def is_learner(case):
        return case.section == "Learners"

    shapes = [
        (case, kind, SHAPE_ROWS[kind]) for case in CASES for kind in case.data.split() if kind in SHAPE_ROWS
    ]
    return dict.fromkeys(
        [
            *sized(1000, is_learner),
            *sized(100_000, is_learner),
            *sized(4000, lambda case: case.name in ("kmeans", "hclust", "svd")),
            *sized(400_000, lambda case: case.name in ("kmeans", "pca")),
            *sized(20_000, lambda case: not is_learner(case)),
            *shapes,
            *sized(200),
            *sized(MILLION, lambda case: case.most == MILLION),
            *sized(20_000),
        ]
    )
