"""Each model beside its twin in R or Weka. To add one, add a line to `TWINS`."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Twin:
    """A slang model, and the R code that should give the same numbers.

    target     what to learn: "number", "count", "class", "binary", "survival", "ordinal", or "" for none
    r          sees the formula `f` and the tables `train` and `test`; a matrix is read by columns
    report     a table about `fit`, which may use `train` and `test`
    columns    a pattern for the report's columns to compare; the predictions if absent
    gaps       whether training rows keep their missing values ("train"), or test rows too ("all")
    term       how a number with over 10 distinct values enters the formula
    ending     the last terms, of groups `{g}` and numbers `{x}` and `{z}`, which enter only there
    most       how many predictors to use
    tolerance  the largest difference that agrees, as a share of the spread of R's numbers
    relative   whether the tolerance is a share of each number instead
    signed     whether the sign of the numbers means anything
    better     1 if a higher number than R's agrees too, as a better optimum; -1 if a lower one does
    """

    model: str
    target: str
    r: str
    report: str = "predict(fit, test)"
    columns: str = ""
    gaps: str = ""
    factors: bool = True
    term: str = "{}"
    ending: str = ""
    most: int = 8
    tolerance: float = 1e-6
    relative: bool = False
    signed: bool = True
    better: int = 0

    @property
    def name(self) -> str:
        return ", ".join(
            filter(None, [self.model, self.target, self.columns, self.ending.replace("|", "\\|")])
        )


def net(model: str, target: str, alpha: float, family: str = "family_of(train$y)") -> Twin:
    fit = (
        f"glmnet(X(train), train$y, {family}, alpha={alpha}, lambda=0.02 * 2^(8:0), thresh=1e-14, maxit=1e7)"
    )
    answer = f'drop(predict({fit}, X(test), s=0.02, type="response"))'
    return Twin(model, target, answer if target in ("number", "count") else f"both({answer})", tolerance=1e-3)


def errors(model: str, target: str, covariance: str) -> Twin:
    r = f"na.omit(sqrt(diag({covariance})))"
    return Twin(model, target, r, "filter(coef(fit), !is.na(estimate))", "std_error", most=4, tolerance=1e-3)


def points(model: str, r: str, report: str, columns: str, **more) -> Twin:
    return Twin(model, "", r, f"{report}(fit)", columns, factors=False, **more)


def classical(
    model: str, target: str, r: str, term: str = "factor(({0} > mean({0})) + ({0} > mean({0}) + sd({0})))"
) -> Twin:
    return Twin(
        model, target, f"{r}$p.value", "test(fit)", "p_value", term=term, most=1, factors="median" not in term
    )


def survival(model: str, r: str, report: str, columns: str) -> Twin:
    return Twin(model, "survival", r, report, columns, gaps="train", most=4, tolerance=1e-4)


def mixed(model: str, target: str, r: str, ending: str, *report: str, **more) -> Twin:
    return Twin(model, target, r, *report, ending=ending, most=4, **{"tolerance": 1e-3} | more)


def smooth(target: str, r: str, *report: str, **more) -> Twin:
    return Twin('gam(method="REML")', target, r, *report, term="s({})", most=3, tolerance=0.02, **more)


REML = 'gam(f, family_of(train$y), train, method="REML")'
NEW_GROUPS = "test, allow.new.levels=TRUE, type='response'"
RESPONSE = 'test, type="response"'
TWINS = [
    Twin("lm", "number", "predict(lm(f, train), test)", gaps="train"),
    Twin("lm", "number", "coef(summary(lm(f, train)))[, 4]", "drop_na(coef(fit))", "p_value", gaps="train"),
    Twin(
        "glm", "binary", f"both(predict(glm(f, binomial, train), {RESPONSE}))", gaps="train", tolerance=1e-4
    ),
    Twin('glm(family="poisson")', "count", f"predict(glm(f, poisson, train), {RESPONSE})", gaps="train"),
    Twin(
        "glm",
        "class",
        'both(predict(multinom(f, train, maxit=5000, reltol=1e-14, trace=FALSE), test, "probs"))',
        tolerance=1e-3,
    ),
    Twin(
        "lm",
        "number",
        'predict(lm(f, train), test, interval="prediction")[, 2]',
        'predict(fit, test, interval="prediction")',
        "low",
    ),
    Twin("glm", "binary", "AIC(glm(f, binomial, train))", "glance(fit)", "aic", tolerance=1e-4),
    *(
        Twin(model, target, f"coef(summary({r}))[, {at}]", "drop_na(coef(fit), estimate)", column, **more)
        for model, target, r, more in [
            ("rlm", "number", "rlm(f, train, maxit=200)", {}),
            ("rlm(psi=psi.bisquare)", "number", "rlm(f, train, psi=psi.bisquare, maxit=200)", {}),
            (
                "rq(tau=0.73)",
                "number",
                'quantreg::rq(f, 0.73, train), se="nid"',
                {"factors": False, "tolerance": 1e-4},
            ),
            (
                "rq(tau=0.73, se=ker)",
                "number",
                'quantreg::rq(f, 0.73, train), se="ker"',
                {"factors": False, "tolerance": 1e-4},
            ),
            (
                "polr",
                "ordinal",
                "polr(f, train, Hess=TRUE, control=list(reltol=1e-14, maxit=5000))",
                {"most": 3, "tolerance": 1e-3},
            ),
        ]
        for at, column in [(1, "estimate"), (2, "std_error")]
    ),
    classical("t.test", "number", "t.test(f, train)", term="I({0} > median({0}))"),
    classical("wilcox.test", "number", "wilcox.test(f, train)", term="I({0} > median({0}))"),
    classical("kruskal.test", "number", "kruskal.test(f, train)"),
    classical("chisq.test", "class", "chisq.test(table(model.frame(f, train)))"),
    classical("fisher.test", "class", "fisher.test(table(model.frame(f, train)))"),
    errors("glm(family=binomial(link=probit))", "binary", 'vcov(glm(f, binomial("probit"), train))'),
    errors("glm(family=quasipoisson)", "count", "vcov(glm(f, quasipoisson, train))"),
    errors("glm.nb", "count", "vcov(glm.nb(f, train))"),
    errors('lm(se="HC1")', "number", 'sandwich::vcovHC(lm(f, train), "HC1")'),
    errors("lm(cluster=x0)", "number", "sandwich::vcovCL(lm(f, train), factor(train$x0))"),
    errors(
        "glm(family=Gamma(link=log), subset=y > 0)",
        "count",
        'vcov(glm(f, Gamma("log"), train, subset=y > 0))',
    ),
    Twin("lm", "number", "car::Anova(lm(f, train))[, 3]", "anova(fit, type=2)", "statistic"),
    Twin(
        "glm",
        "binary",
        "confint(glm(f, binomial, train))[, 2]",
        "coef(fit, level=0.95)",
        "high",
        most=3,
        tolerance=2e-3,
    ),
    Twin("step", "number", "predict(step(lm(f, train), trace=0), test)"),
    Twin(
        "step", "binary", f"both(predict(step(glm(f, binomial, train), trace=0), {RESPONSE}))", tolerance=1e-4
    ),
    net("ridge(lambda=0.02)", "number", 0),
    net("lasso(lambda=0.02)", "number", 1),
    net("lasso(lambda=0.02)", "binary", 1),
    net('lasso(lambda=0.02, family="poisson")', "count", 1, '"poisson"'),
    Twin("lasso", "number", "glmnet(X(train), train$y)$lambda[1]", "head(path(fit), 1)", "lambda"),
    net("glmnet(alpha=0.5, lambda=0.02)", "class", 0.5),
    Twin(
        "gam",
        "number",
        "predict(gam(f, data=train), test)",
        gaps="train",
        term="s({})",
        most=3,
        tolerance=0.02,
    ),
    Twin(
        "gam",
        "binary",
        f"both(predict(gam(f, binomial, train), {RESPONSE}))",
        gaps="train",
        term="s({})",
        most=2,
        tolerance=0.02,
    ),
    smooth("number", f"predict({REML}, test)"),
    smooth("binary", f"both(predict({REML}, {RESPONSE}))"),
    smooth("number", f"predict({REML}, test)", ending="te({x}, {z})"),
    smooth("number", f"predict({REML}, test)", ending="s({x}, by={z})"),
    smooth(
        "number",
        f"with(summary({REML}), c(p.pv, s.pv, 1))",
        "bind_rows(coef(fit), data.frame(p_value=1))",
        "p_value",
    ),
    mixed("lmer", "number", f"predict(lme4::lmer(f, train), {NEW_GROUPS})", "(1 | {g})"),
    mixed(
        "lmer",
        "number",
        "coef(summary(lmerTest::lmer(f, train)))[, 3]",
        "(1 | {g})",
        "drop_na(coef(fit))",
        "df",
        relative=True,
    ),
    mixed(
        "lmer",
        "number",
        "logLik(lme4::lmer(f, train))",
        "{x} + ({x} | {g})",
        "glance(fit)",
        "loglik",
        tolerance=1e-5,
        better=1,
    ),
    mixed("glmer", "binary", f"both(predict(lme4::glmer(f, train, binomial), {NEW_GROUPS}))", "(1 | {g})"),
    mixed(
        'glmer(family="poisson")',
        "count",
        f"predict(lme4::glmer(f, train, poisson), {NEW_GROUPS})",
        "(1 | {g})",
    ),
    Twin("loess", "number", "predict(loess(f, train), test)", gaps="train", factors=False, most=2),
    Twin("loess(degree=1)", "number", "predict(loess(f, train, degree=1), test)", factors=False, most=1),
    Twin("rpart", "number", "predict(rpart(f, train, xval=0), test)", gaps="all"),
    Twin("rpart", "class", "predict(rpart(f, train, xval=0), test)", gaps="all"),
    Twin("rpart", "class", "rpart(f, train, xval=0)$cptable[, 1]", "cptable(fit)", "cp", gaps="train"),
    Twin(
        "rpart",
        "number",
        "sum(rpart(f, train, xval=0)$variable.importance)",
        "summarise(importance(fit), importance=sum(importance))",
        "importance",
        gaps="train",
    ),
    Twin("c45", "class", "j48(f, train, test)", gaps="all", tolerance=2e-3),
    Twin("lda", "class", "predict(lda(f, train), test)$posterior"),
    Twin("qda", "class", "predict(qda(f, train), test)$posterior"),
    Twin("nb", "class", 'predict(naiveBayes(f, train), test, "raw")', gaps="all"),
    Twin("knn(scale=FALSE)", "class", "votes(X(train), X(test), train$y, 5)", columns="top", factors=False),
    Twin("nb(laplace=1)", "class", 'predict(naiveBayes(f, train, laplace=1), test, "raw")', gaps="all"),
    Twin("svm", "number", "predict(svm(f, train), test)", tolerance=0.01),
    Twin("svm", "class", "as.integer(predict(svm(f, train), test))", columns="predicted"),
    Twin(
        "gbm(bag.fraction=1, n.minobsinnode=5)",
        "number",
        'predict(gbm(f, "gaussian", train, bag.fraction=1, n.minobsinnode=5), train, 100)',
        "predict(fit, train)",
        tolerance=0.02,
    ),
    survival("coxph", 'predict(coxph(f, train), test, "risk")', "predict(fit, test)", "risk"),
    survival('coxph(ties="breslow")', 'coef(coxph(f, train, ties="breslow"))', "coef(fit)", "estimate"),
    survival(
        "coxph(robust=TRUE)", "coef(summary(coxph(f, train, robust=TRUE)))[, 6]", "coef(fit)", "p_value"
    ),
    survival("coxph", "coxph(f, train)$concordance[6]", "glance(fit)", "concordance"),
    survival("coxph", "cox.zph(coxph(f, train))$table[, 1]", "cox.zph(fit)", "statistic"),
    survival(
        "survreg", 'predict(survreg(f, train), test, "quantile", p=0.5)', "predict(fit, test)", "median"
    ),
    survival('survreg(dist="lognormal")', 'AIC(survreg(f, train, dist="lognormal"))', "glance(fit)", "aic"),
    Twin("survfit", "survival", "survfit(f, train)$lower", "survival(fit)", "low", most=1),
    Twin("survfit", "survival", "quantile(survfit(f, train), 0.5, FALSE)", "glance(fit)", "median", most=1),
    Twin("survfit", "survival", "survdiff(f, train)$chisq", "head(logrank(fit), 1)", "statistic", most=1),
    Twin(
        "lasso(lambda=0.02)",
        "survival",
        'coef(glmnet(X(train), Surv(train$y, train$event), "cox", lambda=0.02 * 2^(8:0), thresh=1e-14))[, 9]',
        "coef(fit)",
        "estimate",
        tolerance=0.01,
    ),
    points("pca(scale=TRUE)", "prcomp(X(train), scale.=TRUE)$x[, 1]", "coordinates", "PC1", signed=False),
    points("svd", "with(svd(X(train)), u[, 1] * d[1])", "coordinates", "PC1", signed=False),
    points('hclust(method="complete")', "hclust(dist(X(train)))$height", "merges", "height"),
    points('hclust(method="average")', 'hclust(dist(X(train)), "average")$height', "merges", "height"),
    points('hclust(method="ward.D2")', 'hclust(dist(X(train)), "ward.D2")$height', "merges", "height"),
    points("kmeans(3)", "kmeans(X(train), 3, 100, 25)$tot.withinss", "glance", "withinss", better=-1),
    points(
        "gmm(2)", "Mclust(X(train), 2, verbose=FALSE)$bic", "glance", "bic", most=3, tolerance=0.01, better=1
    ),
]
