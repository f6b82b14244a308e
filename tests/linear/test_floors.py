import numpy as np
import pytest
from support import fit, make_data

from slang.models.linear import term_search
from slang.models.linear.floors import Floors
from slang.models.linear.term_search import TermSearch, toggled


def table(family, seed):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(5, 150)) + rng.normal(size=150)
    eta = 0.7 * x[0] - 0.3 * x[1]
    y = {
        "gaussian": eta + rng.normal(size=150),
        "poisson": rng.poisson(np.exp(eta)).astype(float),
        "binomial": np.where(eta > rng.logistic(size=150), "a", "b").tolist(),
        "multinomial": [f"c{each}" for each in np.digitize(eta + rng.logistic(size=150), [-1, 1])],
    }[family]
    levels = rng.choice(list("pqr"), 150).tolist()
    return make_data({"f": levels} | {f"x{at}": each for at, each in enumerate(x)} | {"y": y}, "y")


def refit_everything(monkeypatch):
    monkeypatch.setattr(Floors, "exist_for", lambda *_: False)
    monkeypatch.setattr(term_search, "solve_without", lambda *_: None)
    monkeypatch.setattr(TermSearch, "taken", lambda self, now, *change: self.known.clear() or change)


@pytest.mark.parametrize("family", ["gaussian", "binomial", "poisson", "multinomial"])
@pytest.mark.parametrize("terms", [[0, 1, 2, 3], [1, 4]])
def test_floors_lie_just_below_the_criteria(family, terms):
    for seed in range(3):
        search = TermSearch(table(family, seed), family, 2)
        now = search.fit(terms)
        floors = search.floors(now, list(range(6)))
        gaps = np.array(
            [search.fit(toggled(terms, term)).solution.deviance - floors[term] for term in range(6)]
        )
        assert gaps.min() >= 0
        assert gaps.min() < 0.5


@pytest.mark.parametrize("family", ["gaussian", "binomial", "poisson", "multinomial"])
@pytest.mark.parametrize("direction", ["both", "forward"])
def test_floors_do_not_change_the_steps(family, direction, monkeypatch):
    data = table(family, 5)
    quick = fit("step", data, family=family, direction=direction)
    refit_everything(monkeypatch)
    assert len(quick.changes) > 1
    assert quick.changes == fit("step", data, family=family, direction=direction).changes


def strong_table(seed, rows, columns, strength):
    """Make two classes, with a factor whose rare level has only one of them."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(columns, rows)) + rng.normal(size=rows)
    levels = rng.choice(list("pqr"), rows, p=np.roll([0.05, 0.5, 0.45], seed))
    y = (strength * (x[0] - x[1]) > rng.logistic(size=rows)) | (levels == "pqr"[seed % 3])
    named = {f"x{at}": each for at, each in enumerate(x)}
    return make_data(named | {"f": levels.tolist(), "y": np.where(y, "a", "b").tolist()}, "y")


@pytest.mark.parametrize("family", ["binomial", "binomial(probit)"])
@pytest.mark.parametrize("seed", range(3))
def test_quick_refits_choose_as_full_ones_do_near_separation(family, seed, monkeypatch):
    data = strong_table(seed, 250, 10, 1 + seed)
    quick = fit("step", data, family=family, direction="both")
    refit_everything(monkeypatch)
    full = fit("step", data, family=family, direction="both")
    assert len(quick.changes) > 4
    assert quick.changes == full.changes
    assert quick.criteria == pytest.approx(full.criteria, abs=1e-4)


def test_many_separating_terms_are_dropped_weakest_first(monkeypatch):
    monkeypatch.setattr(term_search, "MOST_TIES", 3)
    model = fit("step", strong_table(0, 60, 15, 100))
    assert model.deviance < 1e-3
    assert {"x0", "x1"} < set(model.names)
    assert len(model.names) < 8


def test_gamma_steps_are_judged_at_the_present_dispersion():
    """R's `step` drops `x1` and stops there, although the AIC rises."""
    rng = np.random.default_rng(51)
    x = rng.normal(size=(2, 30)).round(2)
    data = make_data({"x0": x[0], "x1": x[1], "y": rng.gamma(2, np.exp(x[0] + x[1] / 5)).round(2)}, "y")
    model = fit("step", data, family="Gamma(log)")
    assert model.changes == ("(start)", "drop x1")
    assert model.criteria[1] > model.criteria[0]


@pytest.mark.parametrize("family", ["gaussian", "binomial"])
def test_partly_aliased_terms_are_refitted_and_the_others_bounded(family, monkeypatch):
    rng = np.random.default_rng(1)
    x, first = rng.normal(size=(6, 200)), rng.choice(list("pqr"), 200)
    second = np.where(first == "r", "w", rng.choice(list("uv"), 200))
    y = (x[0] + 2 * (first == "r") + (second == "u") > rng.logistic(size=200)).astype(float)
    named = {f"x{at}": each for at, each in enumerate(x)}
    data = make_data({"f": first.tolist(), "g": second.tolist()} | named | {"y": y}, "y")
    search, terms = TermSearch(data, family, 2), list(range(8))
    assert sorted(search.floors(search.fit(terms), terms)) == terms[2:]
    quick = fit("step", data, family=family, direction="both")
    refit_everything(monkeypatch)
    assert len(quick.changes) > 3
    assert quick.changes == fit("step", data, family=family, direction="both").changes
