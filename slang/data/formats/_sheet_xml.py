"""This module looks in the XML of an xlsx sheet for what calamine does not tell, or tells slowly."""

import re
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree
from zipfile import ZipFile

# A cell's column, row and further attributes, and the value that is stored after its formula.
_FORMULA = re.compile(rb'<c r="([A-Z]+)(\d+)"([^>]*)>\s*<f\b[^>]*?(?:/>|>[^<]*</f>)\s*(?:<v\b[^>]*>([^<]*))?')


class Survey(NamedTuple):
    """A survey holds what a sheet's XML shows of its merged cells and formulas.

    `may_merge` says whether to ask calamine for merged cells, which takes it a second pass over the sheet.
    `unworked` has the row and column, from 0, of each formula with no value. calamine reads it as blank or 0.
    """

    may_merge: bool
    unworked: list[tuple[int, int]]


def survey(path: Path, sheet: str) -> Survey:
    if path.suffix.lower() not in (".xlsx", ".xlsm"):
        # calamine cannot tell the merged cells of an OpenDocument sheet.
        return Survey(path.suffix.lower() != ".ods", [])
    with ZipFile(path) as parts:
        if "xl/_rels/workbook.xml.rels" not in parts.namelist():
            return Survey(True, [])
        book = ElementTree.fromstring(parts.read("xl/workbook.xml"))
        links = ElementTree.fromstring(parts.read("xl/_rels/workbook.xml.rels"))
        entry = next(each for each in book.iterfind("{*}sheets/*") if each.get("name") == sheet)
        link = next(value for key, value in entry.items() if key.endswith("}id"))
        target = next(each.attrib["Target"] for each in links if each.get("Id") == link)
        xml = parts.read(target[1:] if target.startswith("/") else f"xl/{target}")
    formulas = _FORMULA.findall(xml) if b"</f>" in xml else []
    # Some programs store 0 for every formula, and ask that they be worked out when the file is opened.
    pending = book.find("{*}calcPr[@fullCalcOnLoad='1']") is not None
    placeholders = pending and all(value == b"0" for *_, value in formulas)
    unworked = [
        (int(row) - 1, sum((letter - 64) * 26**power for power, letter in enumerate(reversed(column))) - 1)
        for column, row, attributes, value in formulas
        if placeholders or not (value or b't="str"' in attributes)
    ]
    return Survey(b"mergeCell" in xml, unworked)
