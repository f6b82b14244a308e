"""Survival studies: their targets, scores, learners, reports and errors."""

import numpy as np
import pytest
from support import notes_of, rows_of, run_spec, tables_of

import slang
from slang.reports.blocks import Chart
from slang.session.session import Session
from slang.tasks.metrics.survival import harrell
from slang.tasks.risk_sets import RiskSets

LUNG = 'data("lung")\n'


def lives(rows=300, signal=1.0, seed=1):
    rng = np.random.default_rng(seed)
    a, b, group = rng.normal(size=rows), rng.normal(size=rows), rng.choice(["p", "q", "r"], rows)
    due, lost = rng.exponential(np.exp(-signal * (a + (group == "q")))), rng.exponential(2, rows)
    return {"t": np.minimum(due, lost), "e": (due < lost) * 1, "a": a, "b": b, "g": group}


def scores(output, metric):
    return {row["model"]: row["value"] for row in rows_of(output, "scores", metric=metric)}


def test_every_coding_of_the_event_gives_one_fit():
    targets = [
        "time, status",
        "time, status - 1",
        "time, status == 2",
        "event=status, time=time",
        "0 * time, time, status",
    ]
    output = run_spec(LUNG + "\n".join(f"Surv({each}) ~ age | coxph | coef" for each in targets))
    assert [row["estimate"] for row in rows_of(output, "coef")] == pytest.approx([0.01872018] * 5)


@pytest.mark.parametrize("seed", range(8))
def test_concordance_and_risk_sets_match_their_definitions(seed):
    rng = np.random.default_rng(seed)
    stop, event, risk, strata = (rng.integers(size, size=40) for size in (9, 2, 7, 1 + seed % 3))
    start, weights = stop - rng.integers(1, 6, 40) if seed % 2 else np.full(40, -np.inf), rng.random(40)
    y = np.column_stack([start + 5.0, stop + 5.0, event])
    at_risk = (start < stop[:, None]) & (stop[:, None] <= stop) & (strata[:, None] == strata)
    outlasts = at_risk & ((stop > stop[:, None]) | (event == 0))
    pairs = outlasts * np.outer(weights * event, weights)
    agrees = (np.sign(risk[:, None] - risk) + 1) / 2
    assert harrell(y, risk, weights, strata) == pytest.approx((pairs * agrees).sum() / pairs.sum())
    sets = RiskSets.of(y, strata, every_stop=True)
    np.testing.assert_allclose(sets.at_risk(weights)[sets.last], at_risk @ weights)


def test_the_brier_score_of_kaplan_meier_on_its_own_rows_is_its_variance():
    output = run_spec(LUNG + "Surv(time, status) ~ 1 | null; survfit | resub; scores; survival")
    curve = rows_of(output, "survival", model="survfit")
    times, chances = (np.array([row[name] for row in curve]) for name in ("time", "estimate"))
    horizon = np.quantile(np.repeat(times, [row["n_event"] + row["n_censor"] for row in curve]), 0.9)
    at = np.append(1, chances)[times.searchsorted(horizon * (np.arange(100) + 0.5) / 100, "right")]
    assert scores(output, "ibs")["null"] == pytest.approx(np.mean(at * (1 - at)))


@pytest.mark.parametrize("signal", [0, 1])
def test_models_learn_a_signal_and_nothing_from_noise(signal):
    models = """coxph; survreg; rf(ntree=20); boost; gbm(n.trees=40); lasso(lambda=0.02); null
        ; ensemble(coxph, rf); stacked = ensemble(coxph, survreg, stack=coxph);
        tune(ridge(lambda=c(0.1, 100)), metric=ibs)"""
    spec = f"Surv(t, e) ~ . | {' '.join(models.split())} | holdout(0.5); scores; compare"
    output = run_spec(spec, lives(600, signal))
    concordance, brier = scores(output, "concordance"), scores(output, "ibs")
    assert concordance.pop("null") == 0.5 and len(concordance) == len(rows_of(output, "compare")) == 9
    null = brier.pop("null")
    if signal:
        assert min(concordance.values()) > 0.68 and max(brier.values()) < 0.85 * null
    else:
        assert max(concordance.values()) < 0.57 and min(brier.values()) > 0.98 * null


def test_the_lasso_chooses_the_predictor_that_matters():
    output = run_spec("Surv(t, e) ~ a + b | lasso | coef", lives(100))
    assert [row["estimate"] > 0 for row in rows_of(output, "coef")] == [True, False]


def test_folds_share_the_events_and_can_be_pooled():
    output = run_spec("Surv(t, e) ~ a | coxph | cv(5); predictions", lives())
    rows = rows_of(output, "predictions")
    assert np.ptp(np.bincount([row["fold"] - 1 for row in rows if row["event"]])) <= 1
    output = run_spec("Surv(t, e) ~ a + strata(g) | coxph | loo; scores", lives(40, 2))
    assert scores(output, "concordance")["coxph"] > 0.7 and scores(output, "ibs")["coxph"] < 0.2


@pytest.mark.parametrize("model", ["survreg", "rf(ntree=5)", "gbm(n.trees=5)", "ensemble(coxph, survreg)"])
def test_a_saved_model_halves_at_its_median(model, tmp_path):
    spec = f'{LUNG}fit <- Surv(time, status) ~ age + strata(sex) | {model}\nsave(fit, "m.slm")\n'
    (row,) = rows_of(run_spec(spec + "predict(fit, head(lung, 1))", folder=tmp_path), "predict")
    times = f"c({row['median'] - 0.01}, {row['median'] + 0.01})"
    output = run_spec(f'{LUNG}predict(load("m.slm"), head(lung, 1), times={times})', folder=tmp_path)
    *_, risk, _, before, after = rows_of(output, "predict")[0].values()
    assert risk == row["risk"] and before > 0.5 >= after
    loaded, rows = slang.load(tmp_path / "m.slm"), {"age": 74, "sex": 1}
    assert loaded.predict(rows) == pytest.approx([risk])
    assert loaded.predict_table(rows, times=[0])["survival_0"].tolist() == [1]


def test_curves_have_bands_and_numbers_at_risk():
    output = run_spec(LUNG + "Surv(time, status) ~ sex | survfit | survival")
    blocks = output.sections[-1].shown.blocks
    (chart,) = (block for block in blocks if isinstance(block, Chart))
    assert [layer.mark for layer in chart.layers] == ["band", "band", "line", "line"]
    at_risk = next(block.table for block in blocks if "400" in getattr(block, "table", ()))
    assert at_risk["400"].tolist() == [31, 26]
    assert tables_of(output, "medians")[0]["median"].tolist() == [270, 426]


def test_a_group_without_events_is_named():
    output = run_spec(LUNG + "Surv(time, status == 2 & sex == 1) ~ age + sex | coxph; survreg | coef")
    assert notes_of(output).count("no finite estimate") == 2 and "`age`" not in notes_of(output)


@pytest.mark.parametrize(
    ("study", "message"),
    [
        ("Surv(time - 10, status) ~ age | coxph", "is negative in 1 row, first in row 57"),
        ("Surv(time, time / 2, status) ~ age | coxph", "stops before it starts"),
        ("Surv(time, ph.ecog) ~ age | coxph", "must be 0 or 1, 1 or 2, or logical"),
        ("Surv(time, status == 3) ~ age | coxph", "No row has an event"),
        ("Surv(time, time < 6) ~ age + sex | coxph | coef", "too few events: 1 for 2 coefficients"),
        ("Surv(time, status) ~ age | coxph(iter.max=1) | coef", "did not converge"),
        ("Surv(time, status) ~ age + log(time) | coxph", "would leak"),
        ('Surv(time, status, type="left") ~ age | coxph', "only on the right"),
        ("Surv(time - 5, status) ~ age | survreg", "needs times above 0"),
        ("Surv(time / 2, time, status) ~ age | survreg", "cannot use `Surv(start, stop, event)`"),
        ("Surv(time, status) ~ 1 | survfit | logrank", "two groups or more"),
        ("Surv(time, status) ~ age | lasso(adaptive=TRUE)", "`adaptive` is not for studies of survival"),
        ("Surv(time, status) ~ age | lm", "cannot predict survival times"),
        ("time ~ age | coxph", "cannot predict numbers"),
        ("time ~ age | lm | predict(lung, times=5)", "`times` is for models of survival"),
    ],
)
def test_bad_input_is_explained(study, message):
    output = Session().run(LUNG + study)
    assert output.status and message in output.errors[0].message
