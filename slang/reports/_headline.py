"""The headline says which model won, by how much, and whether that could be chance."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from slang.core.errors import listing
from slang.engine.results.entry import Entry
from slang.engine.results.result import StudyResult
from slang.reports._differences import against_best, mean_ranks
from slang.reports._views import scored_on
from slang.reports.blocks import Block, Text
from slang.tasks.prediction import Prediction
from slang.tasks.scoring import score
from slang.tasks.significance import LEVEL

FEW_SPLITS = 5
MEMORISING = "Training scores favour models that memorise; add `cv(10)` to compare fairly."
BASELINES = {
    "snaive": "repeats the last season",
    "naive": "repeats the last value",
    "null": "gives every row the same answer",
}


def finding(result: StudyResult) -> list[Block]:
    """Return a sentence that names the best model, its margin, and those that cannot be told from it."""
    on, metric = result.study.on[0], result.study.metrics[0]
    rankings = [ranked for ranked in result.rankings() if len(ranked) > 1]
    if len(result.study.trials) == 1 and rankings:
        (ranked,) = rankings
        rows = against_best(result, ranked)
        best, second = (each.label for each in ranked[:2])
        first, behind = (each.score(on, metric).value for each in ranked[:2])
        lead = abs(rows[0]["difference"])
        margin = f"ahead of `{second}` by {lead:.3g}" if lead else f"level with `{second}`"
        said = f"Best by {metric.name} on {scored_on(result, on)}: `{best}`, {first:.4g}, {margin}."
        scores = (
            f"On {'the rows it learned from' if on == 'train' else 'rows it had not seen'}, its "
            f"`{metric.name}` was {first:.4g} against {behind:.4g}, where {metric.better} is better. "
            f"That puts it {margin}."
        )
        p_values = {row["model"]: row["p_adjusted"] for row in rows}
        count, parts, baseline = len(ranked[0].resampling(on).splits), "splits", _baseline(result, ranked)
    elif ranks := mean_ranks(result, rankings):
        leader, *others = ranks[0].rows()
        best, second, count, parts = leader["model"], others[0]["model"], leader["tasks"], "tasks"
        lead = others[0]["mean_rank"] - leader["mean_rank"]
        margin = f"ahead of `{second}` by {lead:.3g} in mean rank" if lead else f"level with `{second}`"
        said = (
            f"Best by {metric.name} over {count:,} tasks: `{best}`, "
            f"with a mean rank of {leader['mean_rank']:.3g}, {margin}."
        )
        scores = (
            f"By `{metric.name}` it came first in {leader['best_in']:,} of {count:,} tasks, "
            f"and its average place was {leader['mean_rank']:.3g}. That puts it {margin}."
        )
        p_values = {row["model"]: np.maximum(ranks[1], np.float64(row["p_adjusted"])) for row in others}
        baseline = ""
    else:
        return []
    weak = f" With only {count} {parts} the test is weak." if 1 < count < FEW_SPLITS else ""
    among = len(p_values) + 1
    of = f"{among:,} models" if among == len(result.study.candidates) else f"{among:,} of the study's models"
    verdict = _verdict(best, second, p_values, on) if lead else f"`{best}` and `{second}` tied for best"
    lay = [
        f"Of {of}, {verdict}.",
        f"{scores} {MEMORISING if on == 'train' else _chance(p_values, weak)}".strip(),
        baseline,
    ]
    said += " " + (MEMORISING if on == "train" else _ties(p_values, weak))
    return [Text(said, "finding", lay=tuple(filter(None, lay)))]


def _ties(p_values: dict[str, float], caveat: str) -> str:
    tied = [label for label, p_value in p_values.items() if p_value >= LEVEL]
    worse = [label for label, p_value in p_values.items() if p_value < LEVEL]
    untested = [label for label, p_value in p_values.items() if np.isnan(p_value)]
    clauses = [
        f"{listing(labels)} {one if len(labels) == 1 else several}"
        for labels, one, several in (
            (tied, "cannot be told from it", "cannot be told from it"),
            (worse, "is worse beyond chance", "are worse beyond chance"),
            (untested, "was not tested", "were not tested"),
        )
        if labels
    ]
    return f"{'; '.join(clauses)}." + (caveat if tied else "")


def _verdict(best: str, second: str, p_values: dict[str, float], on: str) -> str:
    if on == "train":
        return f"`{best}` came closest to the rows it learned from, which does not show that it predicts best"
    if any(p_value >= LEVEL for p_value in p_values.values()):
        return f"`{best}` predicted best, but its lead could be chance"
    if np.isnan(p_values[second]):
        return f"`{best}` predicted best, but whether by chance could not be tested"
    return f"`{best}` predicted best, and its lead is unlikely to be chance"


def _chance(p_values: dict[str, float], caveat: str) -> str:
    tied = [label for label, p_value in p_values.items() if p_value >= LEVEL]
    worse = [label for label, p_value in p_values.items() if p_value < LEVEL]
    said = f"It cannot be told from {listing(tied)}.{caveat} " if tied else ""
    return said + (f"It is clearly better than {listing(worse)}." if worse else "")


def _baseline(result: StudyResult, ranked: list[Entry]) -> str:
    """Return a sentence on what can be scored without learning anything."""
    on, metric, best = result.study.on[0], result.study.metrics[0], ranked[0]
    if entry := next((each for each in ranked if each.candidate.learner.name in BASELINES), None):
        what = f"`{entry.label}` (which {BASELINES[entry.candidate.learner.name]})"
        if entry is best:
            return f"No model beat the baseline {what}."
        value = entry.score(on, metric).value
    elif result.study.kind.name in ("classes", "numbers") and not best.resampling(on).resub_share:
        what = f"of always guessing the {'commonest class' if best.task.classes else 'average'}"
        folds = [
            each.scored and replace(each.scored, prediction=Prediction(each.scored.baseline))
            for each in best.folds[on]
        ]
        value = score(metric, folds, best.resampling(on)).value
    else:
        value = np.nan
    if np.isnan(value):
        name = "naive" if result.study.kind.name == "series" else "null"
        return f"There is no score of a baseline, such as `{name}`, to set it against."
    gain = metric.sign * (value - best.score(on, metric).value)
    if np.isclose(value, value - gain, rtol=1e-9, atol=0):
        return f"It does no better than the baseline {what}."
    side = "better" if gain > 0 else "worse"
    return f"The baseline {what} scored {value:.4g}, so `{best.label}` is {side} by {abs(gain):.3g}."
