"""Survival models give the answers of R's survival and glmnet, which answers.R wrote down."""

import json
from pathlib import Path

import numpy as np
import pytest
from support import run_spec

ANSWERS = json.loads(Path(__file__).with_name("answers.json").read_text())
START = """data("lung")
data(lung |> mutate(entry=floor(time * (age %% 4) / 5),
    w=1 + age %% 3, v=age / 47, months=ceiling(time / 30)))
new <- data.frame(age=c(50, 70), sex=c(2, 1), ph.ecog=c(0, 2))
"""
DAYS, MONTHS, INTERVALS = "Surv(time, status) ~", "Surv(months, status) ~", "Surv(entry, time, status) ~"
COX, HARD = (
    f"{DAYS} age + sex + ph.ecog | coxph",
    f"{INTERVALS} age + ph.ecog + strata(sex) | coxph(weights=w)",
)
COEF, ZPH = ("coef(fit)", "estimate std_error"), ("cox.zph(fit)", "statistic")
BANDS, AFT = "estimate low high", ("coef(fit); glance(fit)", "estimate std_error")
CASES = {
    "efron": (f"{MONTHS} age + factor(ph.ecog) | coxph", *COEF),
    "breslow": (f'{MONTHS} age * sex | coxph(ties="breslow")', *COEF),
    "intervals": (HARD, *COEF),
    "robust": (f"{MONTHS} age + offset(sex / 2) | coxph(weights=v)", *COEF),
    "cluster": (f"{INTERVALS} age + strata(sex, w) + cluster(inst) | coxph", *COEF),
    "glance": (HARD, "glance(fit)", "concordance loglik statistic aic bic"),
    "residuals": (HARD, "head(residuals(fit))", "residual deviance"),
    "anova": (f"{MONTHS} age + factor(w) + sex | coxph", "anova(fit)", "statistic"),
    "drop1": (f"{MONTHS} age + factor(w) | coxph", "drop1(fit)", "statistic"),
    "deviances": (f"{DAYS} age + factor(w) | survreg", "anova(fit)", "statistic"),
    "grouped": (f"{DAYS} sex | coxph(subset=age > 60, cluster=age)", *COEF),
    "zph": (f"{MONTHS} age + factor(w) | coxph", *ZPH),
    "zph_hard": (HARD, *ZPH),
    "zph_rank": (COX, 'cox.zph(fit, "rank")', "statistic"),
    "zph_log": (COX, 'cox.zph(fit, "log")', "statistic"),
    "predict": (COX, "predict(fit, new, times=365)", "risk median survival_365"),
    "cox_curves": (COX, "survival(fit, new, times=c(100, 400))", BANDS),
    "strata_curves": (HARD, "survival(fit, times=c(100, 400))", BANDS),
    "km": (
        f"{INTERVALS} sex | survfit(weights=w)",
        'survival(fit, times=c(100, 400), conf.type="log-log", level=0.9)',
        BANDS,
    ),
    "km_sampled": (
        f"{DAYS} sex | survfit(weights=v)",
        'survival(fit, times=c(100, 400), conf.type="plain")',
        BANDS,
    ),
    "at_risk": (f"{DAYS} sex | survfit", "survival(fit, times=c(100, 400))", "n_risk n_event"),
    "medians": (f"{DAYS} w + sex | survfit", "glance(fit)", "median low high"),
    "logrank": (f"{MONTHS} w + strata(sex) | survfit", "logrank(fit)", "statistic"),
    "peto": (f"{MONTHS} w + strata(sex) | survfit", "logrank(fit, rho=1)", "statistic"),
    "weibull": (f"{DAYS} age + strata(sex) | survreg(weights=w)", *AFT),
    "exponential": (f'{DAYS} age + offset(sex / 2) | survreg(dist="exponential")', *AFT),
    "lognormal": (f'{DAYS} age + cluster(inst) | survreg(dist="lognormal")', *AFT),
    "loglogistic": (f'{DAYS} age + sex - 1 | survreg(dist="loglogistic")', *AFT),
    "gaussian": (f'{DAYS} age | survreg(dist="gaussian", scale=200)', *AFT),
    "logistic": (f'{DAYS} age | survreg(dist="logistic", robust=TRUE)', *AFT),
    "quantiles": (f"{DAYS} age + sex + ph.ecog | survreg", "predict(fit, new)", "median"),
    "lasso": (f"{DAYS} age + sex + w | lasso(lambda=0.05)", "coef(fit)", "estimate"),
    "ridge": (f"{DAYS} age + sex + w | ridge(lambda=0.05)", "coef(fit)", "estimate"),
}


@pytest.mark.parametrize("name", ANSWERS)
def test_it_agrees_with_r(name):
    study, reports, columns = CASES[name]
    output = run_spec(f"{START}fit <- {study}\n{reports}")
    first, *glance = (each.shown.tables[0] for each in output.sections if each.shown and each.shown.tables)
    found = [first[column].values for column in columns.split()]
    found += [table[column].values for table in glance for column in ("loglik", "statistic")]
    expected = np.array(ANSWERS[name], float)
    # Where times are tied, glmnet stops a little way from the optimum.
    tolerance = 5e-3 if name in ("lasso", "ridge") else 1e-6
    np.testing.assert_allclose(np.concatenate(found)[: len(expected)], expected, tolerance)
