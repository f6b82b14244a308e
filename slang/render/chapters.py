"""This module gathers what a run showed into the chapters of a page, one for each study or table."""

from __future__ import annotations

import re
from collections import Counter
from dataclasses import dataclass, field

from slang.core.subject import Subject
from slang.render.text import shortened
from slang.reports.blocks import Block, Grid, Text
from slang.reports.output import Section

LONGEST_TITLE = 120
COLUMN_TERMS = {
    "difference": "The model's score less the best one's.",
    "low": "The lower end of the interval in which the true figure is likely to lie.",
    "high": "The upper end of the interval in which the true figure is likely to lie.",
    "std_error": "The standard error: how much the estimate would vary from one sample to another.",
    "p_value": "How often chance alone would give a result as large. Under 0.05 counts as beyond chance.",
    "p_adjusted": "The p-value, raised to allow for making several comparisons.",
}
SPREAD = "The standard deviation: how much the figure varies, as from one split of the rows to another."


@dataclass(eq=False)
class Chapter:
    """A chapter is the part of a page about one subject.

    `parts` is its HTML, and `headings` has the text of each heading in that by its anchor.
    """

    subject: Subject
    anchor: str
    formula: str = ""
    parts: list[str] = field(default_factory=list)
    headings: dict[str, str] = field(default_factory=dict)
    findings: list[Text] = field(default_factory=list)
    terms: dict[str, str] = field(default_factory=dict)

    @staticmethod
    def of(section: Section, number: int) -> Chapter:
        subject = section.subject or Subject("", "", {})
        return Chapter(subject, f"part-{number}", terms=dict(subject.terms))

    @property
    def commented(self) -> tuple[str, str]:
        """The first sentence of the subject's comment, and the rest. A line may also end a sentence."""
        first, *rest = re.split(r"(?<=[.?!])\s+(?=[A-Z])|\n(?![a-z])", self.subject.comment, maxsplit=1)
        if len(first) > LONGEST_TITLE:
            return "", self.subject.comment
        return " ".join(first.split()).removesuffix("."), "".join(rest)

    @property
    def title(self) -> str:
        code = " ".join(next(reversed(self.subject.statements.values()), "").split())
        # A report on several studies, such as `anova(a, b)`, has the formula of only the first.
        formula = self.formula if self.subject.terms or not code else ""
        title = (
            self.commented[0] or ": ".join(filter(None, [self.subject.name, formula])) or code or "Results"
        )
        return shortened(title, LONGEST_TITLE)

    def note(self, block: Block) -> None:
        """Keep what the page's opening and this chapter's key need of a block."""
        if isinstance(block, Text) and block.role == "finding" and block not in self.findings:
            self.findings.append(block)
        # A table of the user's own may have columns of these names that mean something else.
        if isinstance(block, Grid) and self.formula:
            self.terms |= {name: COLUMN_TERMS[name] for name in block.table.columns if name in COLUMN_TERMS}
            self.terms |= {"±": SPREAD} if block.spread else {}
            self.terms |= {"★": "The best row."} if block.best else {}


def titles(chapters: list[Chapter]) -> dict[Chapter, str]:
    """Return the chapters' titles. Those that would be alike are numbered."""
    uses = Counter(each.title for each in chapters)
    seen: Counter[str] = Counter()
    found = {}
    for each in chapters:
        seen[each.title] += 1
        found[each] = each.title + (
            f" ({seen[each.title]} of {uses[each.title]})" if uses[each.title] > 1 else ""
        )
    return found
