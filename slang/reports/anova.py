"""These reports test the terms of a model, and compare nested models."""

from __future__ import annotations

from itertools import pairwise
from typing import Any

import numpy as np

from slang.core.errors import SlangError
from slang.core.notes import note
from slang.core.params import Choice, Value, Whole
from slang.data.table import Array, Table
from slang.engine.results.entry import Entry
from slang.engine.results.result import StudyResult
from slang.engine.results.scheduler import Needs
from slang.models import abilities
from slang.models.abilities import Ability
from slang.models.estimates import Likelihood
from slang.models.linear.inference import p_value, ratio
from slang.models.linear.wald import containing, joint_test, wald_tests
from slang.reports._inference import Trained, computed, errors_said, with_aside
from slang.reports._views import titled
from slang.reports.blocks import Grid, Shown, Text
from slang.reports.report import Report, require
from slang.tasks.kind import SCORED

Others = list[tuple[str | None, StudyResult]]

TEST = Choice(
    "The test. If absent, F where the dispersion is estimated, and otherwise chi-squared.",
    None,
    words=("F", "Chisq", "LRT"),
)
KINDS = {
    2: "Each term is tested given all the others that do not contain it.",
    3: "Each term is tested given all the others, with factors coded to sum to zero.",
}
WIDEST_CHECKED = 1000


def _fits(result: StudyResult, **params: Any) -> Needs:
    return result.each(Entry.fitted)


def _asked(result: StudyResult, type: int | None) -> Ability[Any]:
    has_own = any(entry.candidate.has(abilities.anova) for entry in result.possible)
    return abilities.anova if type == 1 or (type is None and has_own) else abilities.estimates


def _check(result: StudyResult, rest: Others, type: int | None, test: str | None) -> None:
    if named := [name for name, _ in rest if name]:
        raise SlangError(f"`anova` has no parameter `{named[0]}`.", "It takes `type` and `test`.")
    if not rest:
        require(result, "anova", _asked(result, type))
        return
    if type:
        raise SlangError("`type` is for the terms of one model.", "Leave it out to compare models.")
    for each in (result, *(other for _, other in rest)):
        require(each, "anova", abilities.likelihood)
        if len(each.possible) > 1 and not each.best_only:
            raise SlangError("`anova` compares one model from each study.", "Pick one, as in `fit$lm`.")


@Report(
    params={
        "...": Value("Other fitted models, each nested in the next larger one.", kind="result"),
        "type": Whole("1 tests terms in order; 2 and 3 test each given the others.", None, low=1, high=3),
        "test": TEST,
    },
    fitted=True,
    check=_check,
    needs=_fits,
    targets=SCORED,
    example='data("mtcars")\na <- mpg ~ wt | lm\nb <- mpg ~ wt * hp | lm\nanova(a, b); anova(b, type=2)',
)
def anova(result: StudyResult, rest: Others, type: int | None, test: str | None) -> Shown:
    """Tests a model's terms, by default each as it joins those before it; or compares nested models."""
    if rest:
        return _compared([result, *(other for _, other in rest)], test)
    ability = _asked(result, type)
    is_mixed = all(entry.candidate.has(abilities.variances) for entry in result.possible)
    usual = 3 if is_mixed else 2  # As in lmerTest and in car.
    kind = 1 if ability is abilities.anova else type or usual

    def show(entry: Entry, table: Table) -> Any:
        robust = errors_said(entry)
        return with_aside(KINDS.get(2 if robust and kind == 1 else kind, ""), robust)(entry, table)

    if type == 1 and any(map(errors_said, result.possible)):
        raise SlangError("With robust errors, terms cannot be tested in order.", "Use `type=2`.")
    return titled(
        result, "anova", "Tests of terms of {}", computed(result, ability, _terms, kind, test), show
    )


def _terms(trained: Trained, kind: int, test: str | None) -> Table:
    table = trained.describe(abilities.anova) if kind == 1 else trained.ask(abilities.term_tests, kind)
    if table is None and abilities.smooth_curves.of(trained.pipeline.fit.model):
        table = trained.describe(abilities.anova)  # A smooth is always tested given the other terms.
    if table is None:
        table = wald_tests(trained.estimates, trained.data.x, kind)
    if not test or "statistic" not in table or not abilities.estimates.of(trained.pipeline.fit.model):
        return table
    df = table["df"].values
    statistic, chance = _as_asked(table["statistic"].values, df, trained.estimates.df is not None, test)
    return table if chance is None else table.with_columns({"statistic": statistic, "p_value": chance})


def _as_asked(statistic: Array, df: Array, is_f: bool, test: str | None) -> tuple[Array, Array | None]:
    """Return the statistic of the test that was asked for, with its p-values if it is another test."""
    if test == "F" and not is_f:
        raise SlangError("This model has no estimated dispersion, so it has no F test.", "Leave `test` out.")
    if is_f and test in ("Chisq", "LRT"):
        return statistic * df, p_value(statistic * df, df, None)
    return statistic, None


@Report(
    params={"test": TEST},
    ability=abilities.estimates,
    needs=_fits,
    targets=SCORED,
    example='data("mtcars")\nam ~ hp + wt | glm | drop1',
)
def drop1(result: StudyResult, test: str | None) -> Shown:
    """Tests each term that is in no interaction by leaving it out, with the AIC of the smaller model."""
    tables = computed(result, abilities.estimates, _dropped, test)
    return titled(result, "drop1", "Single deletions from {}", tables, with_aside())


def _dropped(trained: Trained, test: str | None) -> Table:
    layout, table = trained.data.x.layout, _terms(trained, 2, test)
    labels = table["term"].tolist()
    present = {at for at, term in enumerate(layout.terms) if term.label in labels}
    held = {layout.terms[at].label for at in present if present.intersection(containing(layout, at))}
    table = table.take(np.array([label not in held and label != "Residuals" for label in labels], bool))
    whole: Likelihood | None = trained.describe(abilities.likelihood)
    if not (name := next((each for each in ("sum_sq", "deviance") if each in table), None)) or not whole:
        return table
    assert whole.deviance is not None
    gains, df = np.append(0, table[name].values), np.append(0, table["df"].values)
    deviances = whole.deviance + gains
    if name == "sum_sq":  # This is the AIC of R's `extractAIC`, as in `step`.
        with np.errstate(divide="ignore"):
            aic = whole.rows * np.log(deviances / whole.rows) + 2 * (whole.parameters - 1 - df)
    else:
        aic = 2 * (whole.parameters - df - whole.value) + gains / (whole.dispersion or 1)
    table = Table.concat([Table.of({"term": ["(none)"]}), table.without("mean_sq", "deviance")])
    return table.with_columns({"deviance": deviances, "aic": aic})


def _compared(results: list[StudyResult], test: str | None) -> Shown:
    models = sorted(map(_only_model, results), key=lambda each: each[3].parameters)
    rows = []
    for result, entry, _, own in models:
        row: dict[str, Any] = {"model": entry.label, "formula": result.study.formula}
        if own.deviance is not None:
            row |= {"df_residual": own.residual_df, "deviance": own.deviance}
        else:
            row |= {"parameters": own.parameters, "loglik": own.value}
        rows.append(row | ({} if np.isnan(own.value) else {"aic": 2 * (own.parameters - own.value)}))
    largest, said = models[-1][3], "Each model is tested against the one above it."
    for row, ((*_, small, before), (_, entry, large, after)) in zip(rows[1:], pairwise(models)):
        _check_comparable(small, before, large, after)
        df, scale_df = after.parameters - before.parameters, None
        if robust := errors_said(entry):
            row |= _added_terms_test(small, large)
            statistic, is_f, said = (
                row["statistic"],
                large.estimates.df is not None,
                f"These are Wald tests. {robust}",
            )
        else:
            if is_f := largest.dispersion is not None:
                assert (
                    before.deviance is not None
                    and after.deviance is not None
                    and largest.dispersion is not None
                )
                statistic = ratio(max(before.deviance - after.deviance, 0), df * largest.dispersion)
                scale_df = largest.residual_df
            else:
                statistic = ratio(max(2 * (after.value - before.value), 0), df > 0)
            row |= {
                "df": df,
                "statistic": float(statistic),
                "p_value": float(p_value(statistic, df, scale_df)),
            }
        statistic, chance = _as_asked(np.array(statistic), row["df"], is_f, test)
        if chance is not None:
            row |= {"statistic": float(statistic), "p_value": float(chance)}
    table = Table.from_rows(rows).named("anova")
    return Shown((table,), (Text("Comparison of nested models", "heading"), Grid(table), Text(said, "aside")))


def _only_model(result: StudyResult) -> tuple[StudyResult, Entry, Trained, Likelihood]:
    for entry, predictor in result.values(_fits(result)).items():
        if predictor.core and abilities.likelihood.of(predictor.core.fit.model):
            trained = Trained(predictor.core, entry.task, entry.trial.final, entry.weights)
            return result, entry, trained, trained.describe(abilities.likelihood)
    raise SlangError(f"`{result.study.formula}` has no fitted model with a likelihood to compare.")


def _check_comparable(small: Trained, before: Likelihood, large: Trained, after: Likelihood) -> None:
    if before.family != after.family:
        raise SlangError(f"A {before.family} model cannot be tested against a {after.family} one.")
    one, other = small.data, large.data
    if before.rows != after.rows:
        raise SlangError(
            f"The models were fitted to different rows: {before.rows:,} and {after.rows:,}.",
            "Drop the rows with missing values first, with `drop_na`, and fit both again.",
        )
    weights = [np.ones(len(each)) if each.weights is None else each.weights for each in (one, other)]
    if not (np.array_equal(one.y, other.y) and np.array_equal(weights[0], weights[1])):
        raise SlangError("The models must have the same target, rows and weights to be compared.")
    if not _is_nested(small, large):
        note("The smaller model is not a special case of the larger, so the test is invalid. Use the AIC.")


def _is_nested(small: Trained, large: Trained) -> bool:
    """Tell whether the larger model's columns span the smaller's, wherever their columns can show it."""
    inner, outer = small.data.x, large.data.x
    if any(each.name != "offset" for each in outer.layout.specials) or outer.layout.width > WIDEST_CHECKED:
        return True
    if inner.layout.width > WIDEST_CHECKED:
        return False
    columns = np.column_stack([np.ones((len(outer), int(outer.layout.intercept))), outer.design])
    mixture = _unit(inner.design) @ np.sqrt(np.arange(inner.layout.width) + np.pi) + inner.layout.intercept
    left = mixture - _unit(columns) @ np.linalg.lstsq(_unit(columns), mixture, rcond=None)[0]
    return bool(left @ left <= 1e-12 * (mixture @ mixture))


def _unit(columns: Array) -> Array:
    return columns / np.abs(columns).max(axis=0, initial=1e-300)


def _added_terms_test(small: Trained, large: Trained) -> dict[str, float]:
    estimates, kept = large.estimates, set(small.estimates.names)
    specials = [{each.label for each in model.data.x.layout.specials} for model in (small, large)]
    if not kept <= set(estimates.names) or specials[0] != specials[1]:
        raise SlangError("With robust errors, the larger model must only add ordinary terms to the smaller.")
    added = ~np.isin(estimates.names, list(kept)) & ~np.isnan(estimates.values)
    tested = joint_test(estimates, np.eye(len(added))[added])
    return {name: tested[name] for name in ("df", "statistic", "p_value")}
