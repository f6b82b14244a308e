import numpy as np
import pandas as pd
import pytest
from scipy.stats import ks_2samp

import slang


def rows(seed, size=600, mean=0.0, towns="abc"):
    rng = np.random.default_rng(seed)
    d = pd.DataFrame({"x": rng.normal(mean, size=size), "z": rng.normal(size=size)})
    d["town"], d["price"] = rng.choice(list(towns), size), np.exp(d.x + rng.normal(size=size))
    return d.assign(sold=np.where(d.price > 1, "yes", "no"))


@pytest.mark.parametrize(
    "study",
    [
        "ly ~ x + town | lm",
        "scale(price) ~ x | rpart",
        "price ~ x | lm(weights=exp(z))",
        "cbind(round(abs(z)), round(exp(x)) + 1) ~ x | glm(family=binomial)",
        "sold ~ x + z | glm | metrics(auc, f1, logloss); positive('no')",
    ],
)
def test_a_saved_model_scores_as_the_study_does_on_a_test_table(study, tmp_path):
    new = rows(2, towns="abd")
    new.loc[:5, ["price", "sold"]] = None
    new.to_csv(tmp_path / "new.csv", index=False)
    joint = ";" if study.count("|") == 2 else " |"
    source = f"""data(d |> mutate(ly = log(price)))
fit <- {study}{joint} holdout(test="{tmp_path}/new.csv")
save(fit, "{tmp_path}/m.slm")
own <- scores(fit)
again <- scores(fit, test="{tmp_path}/new.csv")
saved <- scores(load("{tmp_path}/m.slm"), test="{tmp_path}/new.csv")
write(own, "{tmp_path}/own.csv")
write(again, "{tmp_path}/again.csv")
write(saved, "{tmp_path}/saved.csv")"""
    slang.run(source, values={"d": rows(1)})
    own, again, saved = (pd.read_csv(tmp_path / f"{each}.csv") for each in ("own", "again", "saved"))
    assert list(saved.metric) == list(own.metric) and len(own) == 3
    np.testing.assert_allclose([saved.value, again.value], [own.value] * 2)


def test_rows_without_the_sources_of_the_weights_count_alike():
    d = rows(1)
    source = "data(d)\nfit <- price ~ x | lm(weights=exp(z))\nscores(fit, test=new)"
    result = slang.run(source, values={"d": d, "new": d.drop(columns="z")})
    mae = result.table("scores").set_index("metric").value["mae"]
    assert mae == pytest.approx(np.abs(result.model(study="fit").predict(d) - d.price).mean())


@pytest.mark.parametrize("model", ["fit", 'load("m.slm")'])
def test_a_survival_model_is_sent_to_holdout_for_new_rows(model, tmp_path):
    study = 'data("lung")\nfit <- Surv(time, status) ~ age | null\nsave(fit, "m.slm")'
    with pytest.raises(slang.SpecError, match=r"holdout\(test=table\)"):
        slang.run(f"{study}\nscores({model}, test=lung)", files=tmp_path)


def test_refit_trains_on_the_held_out_rows_too(tmp_path):
    d = rows(1)
    source = f"""data(d |> mutate(c = x - mean(x)))
fit <- price ~ c + town | lm | holdout
whole <- price ~ c + town | lm
save(fit, "{tmp_path}/part.slm")
save(fit, "{tmp_path}/refit.slm", refit=TRUE)
save(whole, "{tmp_path}/whole.slm")"""
    slang.run(source, values={"d": d})
    part, refit, whole = (
        slang.load(tmp_path / f"{each}.slm").predict(d) for each in ("part", "refit", "whole")
    )
    np.testing.assert_allclose(refit, whole)
    assert not np.allclose(part, whole)


def test_shift_ranks_the_columns_that_moved(tmp_path):
    old, new = rows(1), rows(2, mean=1.5, towns="abcd")
    source = f"""data(d)
fit <- sold ~ x + z + town | rpart
save(fit, "{tmp_path}/m.slm")
write(shift(load("{tmp_path}/m.slm"), new), "{tmp_path}/shift.csv")"""
    slang.run(source, values={"d": old, "new": new})
    found = pd.read_csv(tmp_path / "shift.csv")
    assert list(found.column) == ["x", "town", "z"]
    wanted = [ks_2samp(old.x, new.x).statistic, (new.town == "d").mean(), ks_2samp(old.z, new.z).statistic]
    np.testing.assert_allclose(found.distance, wanted, atol=0.012)
