"""This module reads a column of text as numbers, dates, logical values or levels."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress

import numpy as np

from slang.core.errors import SlangError, counted, listing
from slang.core.params import spelled
from slang.data import dates, numbers
from slang.data.cells import ROW_NAMES, Cells, Raw, Reading
from slang.data.collation import levels_and_codes
from slang.data.levels import one_spelling_of_answers, tidied
from slang.data.shapes import Texts
from slang.data.table import Array, Column, Kind

_TRUTH = dict.fromkeys(("true", "t", "yes", "1"), 1.0) | dict.fromkeys(("false", "f", "no", "0"), 0.0)
_WANTED = {"number": "a number", "logical": "TRUE or FALSE", "date": "a date"}
# A column is text if this many of its first spellings hold no number or date.
_GLANCE = 200
UNTRAINED = Column(np.empty(0))


def _has_decimal_points(raw: Raw, reading: Reading) -> bool:
    """Return whether the table writes fractions with points, or holds them as numbers."""
    if reading.decimal_seen:
        return reading.decimal_seen == "."
    return any(
        numbers.decimal_mark(column.texts[:_GLANCE]) == "."
        if isinstance(column, Cells)
        else column.kind == "number" and (column.values != np.trunc(column.values))[~column.missing].any()
        for column in raw.columns.values()
    )


@dataclass(frozen=True)
class Spellings:
    """This holds a column's distinct texts. A missing row's entry in `codes` is just past the last one."""

    name: str
    texts: Texts
    codes: Array
    counts: Array
    verbatim: bool
    raw: Raw
    reading: Reading

    @staticmethod
    def of(name: str, cells: Cells, raw: Raw, reading: Reading) -> Spellings:
        missing = {""} if cells.verbatim and not reading.has_own_na else {"", *reading.na}
        texts = Texts(tidied(cells.texts))
        counts = np.bincount(cells.codes, minlength=len(texts))
        known = counts > 0
        if not missing.isdisjoint(texts):
            known &= [text not in missing for text in texts]
        if not cells.verbatim and (marks := reading.missing_numbers(name)):
            dec = reading.dec or numbers.decimal_mark(texts) or reading.trained_dec(name)
            dec = dec or reading.decimal_seen or "."
            known &= ~np.isin(numbers.values(texts, dec), marks)
        if known.all():
            return Spellings(name, texts, cells.codes, counts, cells.verbatim, raw, reading)
        codes = np.where(known, np.cumsum(known) - 1, known.sum()).take(cells.codes)
        texts = Texts(compress(texts, known.tolist()))
        return Spellings(name, texts, codes, counts[known], cells.verbatim, raw, reading)

    @cached_property
    def marks(self) -> Array:
        return self.texts.per_shape(numbers.is_mark).astype(bool)

    def column(self, wanted: str | None) -> Column:
        if wanted == "factor":
            return self.factor()
        if wanted == "logical":
            return self.filled(np.array([_TRUTH.get(text.lower()) for text in self.texts], float), "logical")
        if wanted == "number":
            return self.filled(self.numbers(), "number")
        if wanted == "date" and (order := self.reading.like.get(self.name, UNTRAINED).notation.date_order):
            return self.filled(self.dates_as_trained(order), "date")
        if wanted:
            return self.filled(self.dates(wanted), "date")
        if self.reading.batch:
            # One batch cannot settle the type of a column that training did not have.
            return self.factor()
        try:
            column = self.inferred()
        except SlangError:
            if not self.reading.like:
                raise
            column = None
        return self.factor() if column is None else column

    def inferred(self) -> Column | None:
        if not self.texts:
            return self.filled(np.empty(0), "number")
        if (days := dates.iso_dates(self.texts)) is not None:
            return self.filled(days, "date")
        if self.verbatim:
            return None
        if all(text.lower() in ("true", "false") for text in self.texts):
            return self.column("logical")
        glance = [text for text in self.texts[:_GLANCE] if any(map(str.isdigit, text[:12]))]
        if any(map(numbers.is_number, glance)):
            if numbers.are_codes(self.texts) or self.commas_are_text():
                return None
            untold = replace(self.reading, inferred={})
            if self.prevail(values := replace(self, reading=untold).numbers()):
                for what, names in untold.inferred.items():
                    self.reading.infer(what, *names)
                return self.filled(values, "number")
        if any(map(dates.is_date, glance)):
            if dates.are_fiscal_years(text for text in self.texts if not numbers.is_mark(text)):
                return None
            if self.prevail(values := self.dates("date")):
                return self.filled(values, "date")
        return None

    def commas_are_text(self) -> bool:
        """Return whether cells such as `1,3` are lists, since the table's decimal mark is a point."""
        commas = "," in self.texts.joined and not self.reading.dec and self.reading.decimal_seen != ","
        if commas and numbers.decimal_mark(self.texts) == "," and _has_decimal_points(self.raw, self.reading):
            self.reading.infer("commas that are not decimal marks, so text", self.name)
            return True
        return False

    def prevail(self, values: Array) -> bool:
        """Return whether unread cells are so few that they are errors, and not levels such as `3+`."""
        read = ~np.isnan(values)
        if read.all():
            return True
        strays, good = self.counts[~read & ~self.marks].sum(), self.counts[read].sum()
        few = strays <= 3 or strays <= good * (0.1 if read.sum() > 10 else 0.01)
        return not strays or (few and good >= 3 * strays and self.name != ROW_NAMES)

    def filled(self, values: Array, kind: Kind) -> Column:
        """Return the column with one of `values` for each text. A text with none must mark a gap."""
        unread = np.isnan(values)
        if unread.any():
            if (strays := unread & ~self.marks).any():
                raise self.stray_error(strays, kind)
            marks = sorted({self.texts[index] for index in np.flatnonzero(unread)})
            self.reading.infer(f"{listing(marks)} as missing", self.name)
        if kind == "date":
            offsets = np.append(dates.offsets(self.texts), np.nan)[self.codes]
            return Column.times(np.append(values, np.nan)[self.codes], offsets)
        return Column(np.append(values, np.nan).take(self.codes), kind)

    def stray_error(self, strays: Array, kind: str) -> SlangError:
        place, text = self.first(strays)
        others = self.counts[strays].sum() - 1
        cause = f"`{text}` in column `{self.name}` is not {_WANTED[kind]}"
        cause += f" (nor {'is' if others == 1 else 'are'} {counted(others, 'more cell')})" if others else ""
        marks = [*self.reading.na, *(self.texts[index] for index in np.flatnonzero(strays))]
        hint = "Mend the cell, or read the file with "
        hint += f"`na={spelled(marks)}`" if len(spelled(marks)) < 200 else "such cells listed in `na`"
        hint += " to make it missing"
        if self.name in self.reading.like:
            return self.reading.error(place, f"{cause}, as that column was in training", hint + ".")
        return self.reading.error(place, cause, f"{hint}, or with {self.option('factor')} to keep text.")

    def first(self, among: Array) -> tuple[str, str]:
        row = int(np.append(among, False)[self.codes].argmax())
        text = self.texts[self.codes[row]]
        return self.raw.place(row), text if len(text) <= 60 else text[:59] + "…"

    def option(self, kind: str) -> str:
        name = self.name if self.name.isidentifier() else spelled(self.name)
        return f'`types=c({name}="{kind}")`'

    def numbers(self) -> Array:
        reading = self.reading
        trained = reading.trained_dec(self.name)
        usual = reading.dec or reading.decimal_seen or "."
        values = numbers.plain_numbers(self.texts)
        if values is not None and "." not in self.texts.joined:
            return values
        if values is not None and usual == "." and trained != ",":
            reading.decimals[self.name] = "."
            return values
        shown = None if reading.dec else numbers.decimal_mark(self.texts)
        dec = reading.decimals[self.name] = reading.dec or trained or shown or usual
        values = numbers.values(self.texts, dec)
        if trained:
            values = self.numbers_as_trained(values, trained, shown or reading.decimal_seen or trained)
            dec = shown or trained
        read = "".join(compress(self.texts, (values == values).tolist()))
        if "," in read and not (reading.dec or trained or reading.decimal_seen):
            self.refuse_doubtful_commas(values)
        if dec == "," and not reading.dec and ("," in read or "." in read):
            reading.infer(numbers.DECIMAL_COMMAS)
        if ("," if dec == "." else ".") in read:
            reading.infer("thousands separators", self.name)
        if signs := [sign for sign in "$€£¥₹%" if sign in read]:
            if len(signs) > 1:
                return np.full(len(values), np.nan)
            reading.infer(f"`{signs[0]}` left out", self.name)
        return values

    def numbers_as_trained(self, values: Array, trained: str, shown: str) -> Array:
        """Check `values`, read with the `trained` decimal mark, against the mark `shown` by these rows."""
        other = "," if trained == "." else "."
        others = numbers.values(self.texts, other)
        if shown == other:
            self.reading.telltales.setdefault(self.name, {})["contrary"] = f"`{other}` as the decimal mark"
        return self.either(values, others, f"`{trained}` as the decimal mark", f'`dec="{other}"`')

    def dates_as_trained(self, order: str) -> Array:
        other, first = ("mdy", "day") if order == "dmy" else ("dmy", "month")
        return self.either(self.dates(order), self.dates(other), f"the {first} first", self.option(other))

    def either(self, values: Array, others: Array, notation: str, option: str) -> Array:
        """Return `values`, which follow training's `notation`, or `others` for cells that cannot follow it.

        A cell that reads both ways is refused if other cells show that the rows have another notation.
        """
        found = self.reading.telltales.setdefault(self.name, {})
        contrary = np.isnan(values) & ~np.isnan(others)
        doubtful = (values != others) & ~np.isnan(values) & ~np.isnan(others)
        for what, among in (("contrary", contrary), ("doubtful", doubtful)):
            if among.any():
                found[what] = f"`{self.texts[among.argmax()]}`"
        if len(found) == 2:
            raise SlangError(
                f"{found['doubtful']} in column `{self.name}` of {self.reading.source} can be read "
                f"in two ways: training had {notation}, but these rows have {found['contrary']}.",
                f"Write them as the training file did, or `read` them in a spec with {option}.",
            )
        return np.where(contrary, others, values)

    def refuse_doubtful_commas(self, values: Array) -> None:
        if not numbers.decimal_mark(self.texts) and self.prevail(values):
            place, text = self.first(np.array(["," in text for text in self.texts]) & ~np.isnan(values))
            cause = f"the comma of `{text}` in column `{self.name}` may mark thousands or decimals"
            hint = 'Read the file with `dec="."` if it marks thousands, or `dec=","` if it marks decimals.'
            raise self.reading.error(place, cause, hint)

    def dates(self, order: str) -> Array:
        if (values := dates.iso_dates(self.texts)) is not None:
            return values
        if order != "date":
            return dates.values(self.texts, order == "dmy")
        day_first, month_first = self.dates("dmy"), self.dates("mdy")
        if np.array_equal(day_first, month_first, equal_nan=True):
            return day_first
        lead = np.isnan(month_first).sum() - np.isnan(day_first).sum()
        if not lead:
            lead = dates.are_months(day_first) - dates.are_months(month_first)
        if not lead and self.prevail(day_first):
            place, text = self.first(np.abs(day_first - month_first) > 0)
            # Dates written with points have the day first wherever they are in use.
            if text.count(".") < 2:
                cause = f"`{text}` in column `{self.name}` may have the day or the month first"
                hint = f"Read the file with {self.option('dmy')} or {self.option('mdy')}."
                if self.reading.batch:
                    hint = f"Write dates as 2024-01-31, or use `predict` in a spec. There, r{hint[1:]}"
                raise self.reading.error(place, cause, hint)
        values = day_first if lead >= 0 else month_first
        if self.prevail(values):
            self.reading.infer(f"the {'day' if lead >= 0 else 'month'} first", self.name)
            # Later batches keep to the order that this one showed.
            self.reading.types[self.name] = "dmy" if lead >= 0 else "mdy"
        return values

    def factor(self) -> Column:
        texts: list[str] = self.texts
        # New rows are matched with the training levels, whatever else is in their batch.
        if self.name not in self.reading.like and not self.reading.batch:
            texts = one_spelling_of_answers(self.texts, self.counts)
            if texts != self.texts:
                self.reading.infer("yes, no, true and false in any letter case", self.name)
        levels, positions = levels_and_codes(texts)
        values = np.append(positions, np.nan).take(self.codes)
        return Column(values, "factor", levels, declared=self.name in self.reading.types)
