"""This module counts the words of texts, and weighs them by TF-IDF in a sparse matrix."""

from __future__ import annotations

import itertools
import re
from array import array
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from slang.core.parallel import checkpoint, importing
from slang.data.table import Array

# Chinese, Japanese and Thai have no spaces, so each character is a word. So is any other mark, such as `!`.
_ALONE = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
# `\w` lacks the combining marks, with which Indian scripts write vowels.
_LETTER = rf"(?:[^\W{_ALONE}]+|[\u0300-\u036f\u0900-\u0963\u0966-\u0dff])"
_WORD = re.compile(rf"{_LETTER}+(?:'{_LETTER}+)?|\S")
_ASCII_WORD = re.compile(r"\w+(?:'\w+)?|\S", re.ASCII)


def _terms(text: str, longest: int) -> Iterator[str]:
    words = (_ASCII_WORD if text.isascii() else _WORD).findall(text.casefold().replace("’", "'"))
    phrases = (map(" ".join, zip(*(words[at:] for at in range(size)))) for size in range(2, longest + 1))
    return itertools.chain(words, *phrases)


def word_counts(
    texts: Sequence[str], longest: int, words: Sequence[str] | None = None
) -> tuple[Any, list[str]]:
    """Return a sparse matrix with a row for each text and a column for each word, and the words.

    Phrases of up to `longest` words count as words. If `words` is given, others are ignored.
    """
    with importing:
        from scipy import sparse

    places: Mapping[str, int] = (
        defaultdict(itertools.count().__next__) if words is None else dict(zip(words, itertools.count()))
    )
    found, ends = array("i"), array("i", [0])
    for text in texts:
        checkpoint()
        terms = _terms(text, longest)
        found.extend(map(places.__getitem__, terms if words is None else filter(places.__contains__, terms)))
        ends.append(len(found))
    counts = sparse.csr_array((np.ones(len(found), np.int32), found, ends), shape=(len(texts), len(places)))
    counts.sum_duplicates()
    return counts, list(places)


def weighed(counts: Any, rarity: Array) -> Any:
    """Return (1 + log count) times each word's `rarity`, with each row scaled to length 1."""
    matrix = counts.astype(float)
    matrix.data = (1 + np.log(matrix.data)) * rarity[matrix.indices]
    matrix.data /= np.repeat(np.sqrt((matrix * matrix).sum(axis=1)), np.diff(matrix.indptr))
    return matrix
