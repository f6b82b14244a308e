import numpy as np
import pytest

from tests.support import rows_of, run_spec


def column(output, model, name="predicted"):
    return np.array([row[name] for row in rows_of(output, "predictions", model=model)])


def test_each_outer_fold_predicts_with_the_variant_that_its_inner_folds_chose(mixed):
    source = "y ~ a + b | tune(knn(k=c(1, 4, 7, 40))); knn(k=c(1, 4, 7, 40)) | cv(4); tuning; predictions"
    output = run_spec(source, mixed())
    for fold in (1, 2, 3, 4):
        tried = rows_of(output, "tuning", fold=fold)
        (chosen,) = (row for row in tried if row["chosen"])
        assert chosen["value"] == min(row["value"] for row in tried)
        rows = column(output, "tune", "fold") == fold
        assert (column(output, "tune")[rows] == column(output, chosen["variant"])[rows]).all()
    assert len(rows_of(output, "tuning", fit="final", chosen=True)) == 1


def test_the_one_standard_error_rule_takes_the_simplest_variant_within_reach(mixed):
    tried = rows_of(run_spec("y ~ a + b | tune(knn(k=1:30), se=1) | resub; tuning", mixed()), "tuning")
    best = min(tried, key=lambda row: row["value"])
    within = [row for row in tried if row["value"] <= best["value"] + best["std_error"]]
    assert within[-1]["chosen"] and within[-1] is not best


def test_a_sample_of_a_grid_is_the_same_in_every_fold(mixed):
    output = run_spec("y ~ a + b | tune(knn(k=1:30), sample=4) | cv(3); tuning", mixed())
    tried = rows_of(output, "tuning")
    assert len(tried) == 16 and len({row["variant"] for row in tried}) == 4


def test_selection_and_tuning_stay_at_chance_on_noise():
    rng = np.random.default_rng(0)
    table = {f"x{at}": rng.normal(size=100) for at in range(300)} | {"y": ["a", "b"] * 50}
    output = run_spec('y ~ . | top(10, by="cor") | tune(knn(k=1:9)) | cv(5); resub; scores', table)
    held_out, training = (row["value"] for row in rows_of(output, "scores", metric="accuracy"))
    assert held_out < 0.65 < training


def test_ensembles_of_numbers_average_trim_and_weigh(mixed):
    rules = {"mean": "", "trimmed": ", trim=0.34", "weighted": ", weights=c(3, 1, 0)"}
    ensembles = "; ".join(f"{name} = ensemble(lm, knn, null{rule})" for name, rule in rules.items())
    output = run_spec(f"y ~ a + b | lm; knn; null; {ensembles} | cv(3); predictions", mixed())
    members = np.array([column(output, name) for name in ("lm", "knn", "null")])
    assert column(output, "mean") == pytest.approx(members.mean(axis=0))
    assert column(output, "trimmed") == pytest.approx(np.median(members, axis=0))
    assert column(output, "weighted") == pytest.approx(0.75 * members[0] + 0.25 * members[1])


def test_a_vote_says_positive_when_enough_members_do(mixed):
    source = "label ~ a + b | glm; knn; nb; ensemble(glm, knn, nb, vote=1:3) | cv(3); predictions"
    output = run_spec(source, mixed())
    votes = sum(column(output, name) == "yes" for name in ("glm", "knn", "nb"))
    assert set(votes) == {0, 1, 2, 3}
    for needed in (1, 2, 3):
        assert ((column(output, f"ensemble(vote={needed})") == "yes") == (votes >= needed)).all()


def test_a_stack_is_not_fooled_by_a_member_that_memorises(mixed):
    source = "y ~ a + b + noise | lm; one = knn(k=1); ensemble(lm, one, stack=lm) | cv(3); scores"
    output = run_spec(source, mixed(300))
    rmse = {row["model"]: row["value"] for row in rows_of(output, "scores", metric="rmse")}
    assert rmse["ensemble"] < 1.05 * rmse["lm"] < 0.8 * rmse["one"]


@pytest.mark.parametrize(
    ("target", "model", "values"),
    [
        ("label", "knn(k={})", ["1", "4", "9"]),
        ("y", "rpart(cp={})", ["0", "0.02", "0.1"]),
        ("y", "rpart(cp=0, se={})", ["0", "1"]),
        ("label", "rf(ntree={})", ["5", "20"]),
        ("y", "lasso(lambda={})", ["0.01", "0.5"]),
        ("y", "pca({}) |> lm", ["1", "2"]),
    ],
)
def test_a_variant_equals_that_model_run_alone(mixed, target, model, values):
    def scores(models):
        source = f"{target} ~ a + b + noise | {models} | cv(3); metrics(rmse); folds"
        return [row["value"] for row in rows_of(run_spec(source, mixed()), "folds")]

    together = scores(model.format(f"c({', '.join(values)})") + "; null")[:-3]
    assert together == pytest.approx([s for value in values for s in scores(model.format(value))], rel=1e-5)
