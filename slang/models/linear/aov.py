"""The `aov` learner is `lm`, with the analysis of variance as its summary."""

from dataclasses import replace

from slang.models.learner import LEARNERS

aov = replace(
    LEARNERS["lm"],
    name="aov",
    aliases=(),
    doc="Fits a linear model as `lm` does, and shows its analysis of variance, as R's `aov` does.",
    asks_for=lambda params: "numbers",
    summary=("anova",),
    example='data("iris")\nSepal.Length ~ Species | aov',
)
