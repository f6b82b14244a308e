"""What width.py times. A peer's script offers a case under the key `name/peer`."""

from dataclasses import dataclass

MILLION = 1_000_000
SHAPE_ROWS = {
    **dict.fromkeys(("wide-number", "wide-two", "wide-points"), 200),
    **dict.fromkeys(("classes", "levels-number", "stairs"), 5000),
}


@dataclass(frozen=True)
class Case:
    """`data` names kinds of table. Those not in SHAPE_ROWS have `rows` rows, enough to make a peer work.

    `figure` is the report and column that tell how good the answer is.
    """

    section: str
    name: str
    spec: str
    data: str
    rows: int = MILLION
    figure: str = ""
    suffix: str = "csv"


HELD_OUT = "holdout(test=test); metrics({metric}); scores"
SCORE, LOGLIK, STATISTIC = "scores value", "glance loglik", "test statistic"
SURVIVAL = "Surv(time, status) ~ x1 + x2 + x3 + arm"


def learner(name, data, rows=MILLION, call=None, terms="."):
    return Case("Learners", name, f"y ~ {terms} | {call or name} | {HELD_OUT}", data, rows, SCORE)


def inference(name, formula, rows, figure=LOGLIK, call=None, report=None):
    spec = f"{formula} | {call or name} | resub; {report or figure.split()[0]}"
    return Case("Inference", name, spec, "study", rows, figure)


def test(name, formula, rows=MILLION, figure=STATISTIC):
    return Case("Inference", name, f"{formula} | {name}", "study", rows, figure)


def unsupervised(name, call, report, data="points", rows=MILLION, figure=""):
    return Case("Unsupervised learners", name, f"~ . | {call} | {report}", data, rows, figure)


def forecaster(name, rows, data="series"):
    return Case("Forecasters", name, f"y ~ time | {name}(period=12) | forecast(12)", data, rows)


def step(name, chain, data, rows=MILLION):
    return Case("Steps and schemes", name, f"y ~ . | {chain} | {HELD_OUT}", data, rows, SCORE)


def scheme(name, call, model, rows):
    spec = f"y ~ . | {model} | {call}; metrics({{metric}}); scores"
    return Case("Steps and schemes", name, spec, "number", rows, SCORE)


def reader(suffix, rows):
    spec = f'head(read("{{stem}}.{suffix}"), 1)'
    return Case("Readers", f"read-{suffix}", spec, "two", rows, "", suffix)


CASES = [
    learner("lm", "number levels-number"),
    learner("glm", "two"),
    learner("multinom", "five classes", 20_000),
    learner("step", "number", 100_000),
    learner("step-logistic", "broad-two", 2_000, "step"),
    learner("subsets", "number", 100_000),
    learner("ridge", "number", call="ridge(lambda=0.1)"),
    learner("lasso", "number two wide-two", call="lasso(lambda=0.01)"),
    learner("lasso-multinomial", "five", 100_000, "lasso(lambda=0.01)"),
    learner("glmnet", "number wide-number", 100_000, "glmnet(alpha=0.5)"),
    learner("lasso-sparse", "levels-number", call="lasso"),
    learner("lar", "number", call="lar(steps=8)"),
    learner("pls", "number", 100_000, "pls(5)"),
    learner("rlm", "number", 100_000),
    learner("rq", "number", 100_000),
    learner("gam", "number", 20_000, terms="s(x1) + s(x2) + s(x3) + x4"),
    learner("loess", "number", 100_000, terms="x1 + x2"),
    learner("rpart", "two wide-two classes", 100_000),
    learner("c45", "two classes stairs", 20_000),
    learner("rf", "two wide-two classes", 20_000, "rf(ntree=50)"),
    learner("gbm", "two wide-two classes", 100_000),
    learner("boost", "two", 20_000),
    learner("knn", "two", 100_000),
    learner("nb", "two"),
    learner("nn", "two classes", 20_000),
    learner("svm", "two wide-two", 5000),
    learner("lda", "five"),
    learner("qda", "five"),
    learner("mda", "five", 20_000),
    learner("perceptron", "two"),
    learner("lvq", "five", 20_000, "lvq(size=50)"),
    learner("mf", "ratings-number", 100_000, terms="user + item"),
    learner("crf", "tags", 20_000, "crf(sequence=sentence)", "word"),
    learner("ensemble", "two", 100_000, "ensemble(glm, lda, nb)"),
    learner("selftrain", "unlabelled", 100_000, "selftrain(lda)"),
    learner("tune", "two", 5000, "tune(knn(k=c(1, 5, 15)), cv(5))"),
    inference("lmer", "y ~ x1 + x2 + (1 | site)", 100_000),
    inference("glmer", "status ~ x1 + x2 + (1 | site)", 10_000, call="glmer(family=binomial)"),
    inference("glm.nb", "count ~ x1 + x2 + arm", 100_000),
    inference("polr", "grade ~ x1 + x2 + arm", 100_000),
    inference("aov", "y ~ arm * grade", MILLION, "", report="anova"),
    inference("coxph", SURVIVAL, 100_000),
    inference("survreg", SURVIVAL, 100_000),
    inference("survfit", "Surv(time, status) ~ arm", 100_000, "", report="survival; logrank"),
    test("t.test", "y ~ arm"),
    test("wilcox.test", "y ~ arm", 100_000),
    test("kruskal.test", "y ~ grade", 100_000),
    test("chisq.test", "grade ~ arm"),
    test("fisher.test", "status ~ arm", figure=""),
    test("granger", "y ~ day + x1", 100_000),
    unsupervised("kmeans", "kmeans(8, nstart=5)", "centers", rows=100_000, figure="glance withinss"),
    unsupervised("hclust", "hclust", "merges", rows=5000),
    unsupervised("pca", "pca", "coordinates", "points wide-points"),
    unsupervised("svd", "svd", "coordinates"),
    unsupervised("gmm", "gmm(8)", "centers", rows=20_000),
    unsupervised("hmm", "hmm(3)", "glance", rows=20_000, figure=LOGLIK),
    unsupervised("lof", "lof(10)", "outliers", rows=20_000),
    unsupervised("glasso", "glasso(0.1)", "edges"),
    unsupervised("apriori", "apriori", "rules", "baskets", 100_000),
    *(forecaster(name, 20_000) for name in ("theta", "stl")),
    forecaster("ets", 1000),
    *(forecaster(name, 100) for name in ("arima", "combination")),
    *(forecaster(name, 300, "demand") for name in ("croston", "tsb")),
    step("impute", "impute | lda", "gaps"),
    step("impute-knn", 'impute(method="knn", k=5) | lda', "gaps", 10_000),
    step("scale", "scale | lm", "number"),
    step("pca-step", "pca(5) | lm", "number"),
    step("top", 'top(5, by="cor") | lm', "number"),
    step("balance", "balance | lda", "five"),
    scheme("cv", "cv(10)", "lm", 100_000),
    scheme("bootstrap", "bootstrap(20)", "lm", 100_000),
    scheme("oob", "oob", "rf(ntree=50)", 20_000),
    Case("Reports", "roc", "y ~ . | lda | holdout(0.2); roc", "two"),
    Case("Reports", "residuals", "y ~ . | lm | holdout(0.2); residuals", "number"),
    Case("Reports", "cptable", "y ~ . | rpart | resub; cptable", "two", 20_000),
    *(reader(suffix, MILLION) for suffix in ("csv", "csv.gz", "dta")),
    *(reader(suffix, 100_000) for suffix in ("arff", "sav")),
    reader("xlsx", 20_000),
]
