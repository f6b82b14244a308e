"""This module decides which spellings are one level, in a table and between new rows and training."""

from __future__ import annotations

import functools
import itertools
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import replace

from slang.data import dates, numbers
from slang.data.table import Array, Column, Table

ANSWERS = ("yes", "no", "true", "false")
_ANSWER_SPELLINGS = frozenset(
    "".join(letters) for answer in ANSWERS for letters in itertools.product(*zip(answer, answer.upper()))
)
_INVISIBLE = re.compile("[\xad\u200b-\u200f\u2060\ufeff]")


def tidy(text: str) -> str:
    """Trim a text and give it plain spaces and composed accents, so that what looks equal is equal."""
    return text.strip() if text.isascii() else unicodedata.normalize("NFC", text).replace("\xa0", " ").strip()


def tidied(texts: Sequence[str]) -> Iterator[str]:
    """Return each text made `tidy`. Most columns need only trimming, which is far quicker."""
    joined = "".join(texts)
    is_plain = joined.isascii() or ("\xa0" not in joined and unicodedata.is_normalized("NFC", joined))
    return map(str.strip if is_plain else tidy, texts)


def cleaned(text: str) -> str:
    """Return a text without capitals, wide or invisible characters, extra spaces or a final stop."""
    if not text.isascii():
        text = _INVISIBLE.sub("", unicodedata.normalize("NFKC", text)).replace("’", "'")
    return " ".join(text.casefold().split()).rstrip(".,;。 \0") or text


def near_duplicates(levels: Sequence[str]) -> list[list[str]]:
    """Return the sets of levels that differ only in how they are typed."""
    if len(set(map(cleaned, levels))) == len(levels):
        return []
    return [alike for alike in _grouped(levels, cleaned).values() if len(alike) > 1]


def answers_among(texts: Iterable[str]) -> list[str]:
    """Return the texts that are yes, no, true or false in any letter case."""
    return list(filter(_ANSWER_SPELLINGS.__contains__, texts))


def one_spelling_of_answers(texts: list[str], counts: Array | list[int]) -> list[str]:
    """Spell `Yes`, `yes` and `YES` as most rows do, and so for no, true and false."""
    if not (answers := set(answers_among(texts))):
        return texts
    found: Counter[str] = Counter()
    for index, text in enumerate(texts):
        if text in answers:
            found[text] += counts[index]
    spelling = {text.lower(): text for text, _ in reversed(found.most_common())}
    return [spelling.get(text.lower(), text) for text in texts]


def trained_types(types: Table, training: Table) -> Table:
    """Give some columns' types the levels and notation of training, by which new rows are read."""
    # Columns of one type share an object, so that a wide table has few.
    trained = functools.cache(
        lambda column, levels, notation: replace(column, levels=levels, notation=notation)
    )
    return types.with_columns(
        {
            name: trained(each, training[name].levels, training[name].notation)
            for name, each in types.columns.items()
            if name in training
        }
    )


def as_target(column: Column) -> Column:
    """Mark a column's type as that of a target."""
    return replace(column, notation=replace(column.notation, is_target=True))


def as_trained(factor: Column, trained: Column) -> tuple[Column, bool]:
    """Spell each new level as the one training level that means the same, and say whether any changed.

    A level is matched on its own, so the other rows of its batch have no say.
    """
    known = set(trained.levels)
    if not known or known.issuperset(factor.levels):
        return factor, False
    meaning = _label_meaning if trained.notation.is_target else _meaning
    meanings, answers = _grouped(trained.levels, meaning), _grouped(answers_among(trained.levels), str.lower)

    def spelling(level: str) -> str:
        alike = [] if level in known else answers.get(level.lower()) or meanings.get(meaning(level), [])
        return alike[0] if len(alike) == 1 else level

    labels = tuple(map(spelling, factor.levels))
    levels = tuple(dict.fromkeys(labels))
    values = replace(factor, levels=labels).codes_in(levels)
    return replace(factor, values=values, levels=levels), labels != factor.levels


def _meaning(level: str) -> Hashable:
    """Return what a level is matched by. Numbers and dates go by value, as `01234` may be read as 1234."""
    if any(map(str.isdigit, level[:12])):
        # Long codes would run together as doubles.
        if abs(value := numbers.number(level, ".")) < 1e15 or abs(value := numbers.number(level, ",")) < 1e15:
            return value
        if (day := dates.date(level, day_first=True)) == dates.date(level, day_first=False):
            return day, str(dates.offsets([level]))
    return cleaned(level)


def _label_meaning(label: str) -> Hashable:
    """Return what a label of the target is matched by: its number, or else its text."""
    return value if isinstance(value := _meaning(label), float) else label


def _grouped(levels: Iterable[str], key: Callable[[str], Hashable]) -> dict[Hashable, list[str]]:
    groups: dict[Hashable, list[str]] = {}
    for level in levels:
        groups.setdefault(key(level), []).append(level)
    return groups
