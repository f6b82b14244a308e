"""The smooths and tests of `gam`. Reference values come from mgcv 1.8-41."""

import numpy as np
import pytest
from support import notes_of, rows_of, run_spec

from slang.models.linear.smooth_tests import chance

AIR = 'data(read("airquality") |> mutate(late = factor(Month > 6)))\n'


@pytest.mark.parametrize(
    ("study", "edf", "chances"),
    [
        ("Ozone ~ s(Temp) + s(Day) | gam()", [5.702, 1.812], [0, 0.1159]),
        ('Ozone ~ te(Temp, Wind) + s(Day) | gam(method="REML")', [1.001, 13.95], [0.023, 0]),
        ('Ozone ~ late + s(Day, by=late) | gam(method="REML")', [2.102, 2.852], [0.2564, 0.01268]),
        ('Ozone ~ s(Day, by=Wind) | gam(method="REML")', [3.139], [0]),
        (
            'I(Ozone > 40) ~ s(Wind) + s(Day) | gam(family=binomial, method="REML")',
            [2.656, 1.872],
            [7.57e-05, 0.2936],
        ),
    ],
)
def test_smooths_have_the_edf_and_p_values_of_mgcv(study, edf, chances):
    rows = [row for row in rows_of(run_spec(f"{AIR}{study} | coef"), "coef") if row["edf"]]
    assert [row["edf"] for row in rows] == pytest.approx(edf, abs=0.02)
    assert [row["p_value"] for row in rows] == pytest.approx(chances, rel=0.01, abs=2e-6)


@pytest.mark.parametrize("rank", [1.3, 2.5, 4.9])
def test_p_values_of_a_fractional_rank_match_simulation(rank):
    whole, part = divmod(rank, 1)
    pair = (1 + part + np.array([1, -1]) * np.sqrt(1 - part**2)) / 2
    squares = np.random.default_rng(1).normal(size=(100_000, int(whole) + 1)) ** 2
    sums = squares @ np.append(np.ones(int(whole) - 1), pair)
    assert chance(np.quantile(sums, 0.9), 0, rank, None) == pytest.approx(0.1, abs=0.004)


def test_a_smooth_is_drawn_with_the_errors_of_mgcv():
    rows = rows_of(run_spec(f"{AIR}Ozone ~ s(Temp) | gam | smooths"), "smooths")
    ends = [row[name] for name in ("x", "estimate", "std_error") for row in (rows[0], rows[-1])]
    assert ends == pytest.approx([57, 97, -30.748, 56.794, 10.104, 10.612], rel=2e-3)


def test_a_surface_is_drawn_in_slices():
    rows = rows_of(run_spec(f"{AIR}Ozone ~ te(Temp, Wind) | gam | smooths"), "smooths")
    assert len({row["at"] for row in rows}) == 3


def test_smooths_by_a_factor_that_is_no_term_get_a_note():
    assert "share one mean" in notes_of(run_spec(f"{AIR}Ozone ~ s(Day, by=late) | gam | coef"))


def test_a_saved_surface_predicts_as_it_did(tmp_path):
    spec = f"""{AIR}fit <- Ozone ~ late + te(Temp, Wind, k=3) + s(Day, by=late, k=4) | gam
    new <- data.frame(Temp=c(60, 110), Wind=c(5, NA), Day=c(3, 9), Month=c(5, 9))
    save(fit, "m.slm"); predict(fit, new); predict(load("m.slm"), new)"""
    made = [row["predicted"] for row in rows_of(run_spec(spec, folder=tmp_path), "predict")]
    assert len(made) == 4 and made[:2] == made[2:]


def test_only_the_formulas_own_columns_are_noted_as_aliased():
    assert "are NA" not in notes_of(run_spec(f"{AIR}Ozone ~ s(Temp) + te(Temp, Wind, k=3) | gam | coef"))
    notes = notes_of(run_spec(f"{AIR}Ozone ~ Day + I(2 * Day) + te(Day, Wind, k=3) | gam | coef"))
    assert "columns: `I(2 * Day)`." in notes
