"""JSON, TMX and Excel workbooks as tables."""

import io
import json
import warnings
import zipfile
from collections.abc import Iterable, Iterator
from itertools import zip_longest
from typing import Any
from xml.etree import ElementTree

from wordbyword.corpora.files import damage_named
from wordbyword.corpora.limits import check_limit
from wordbyword.corpora.table import Row, Table, lines_of
from wordbyword.errors import WordByWordError

MAX_COLUMNS = 1000
Record = dict[str, str]
_LANGUAGE = "{http://www.w3.org/XML/1998/namespace}lang"


def json_table(text: str, name: str) -> Table:
    """One JSON value, or one on each line. A row's number is its line, or its place in the list."""
    check_limit(name, text.count(","), "cells")
    try:
        items = _items(json.loads(text, strict=False))
    except json.JSONDecodeError as error:
        if error.msg != "Extra data":
            raise _not_json(name, error.lineno, error) from error
        return _table(_json_lines(text, name), name)
    return _table(((number, _flat(item)) for number, item in enumerate(items, 1)), name)


def tmx_table(text: str, name: str) -> Table:
    """A column for each language, the source first. A row's number is that of its unit."""

    def units() -> Iterator[Record]:
        source = ""
        for _, element in ElementTree.iterparse(io.BytesIO(text.encode()), ["end"], parser):
            if (tag := element.tag.rpartition("}")[2]) == "header":
                source = element.get("srclang", "").lower()
            elif tag == "tu":
                unit = {
                    variant.get(_LANGUAGE, variant.get("lang", "")).lower(): _words(segment)
                    for variant in element.iterfind("{*}tuv")
                    for segment in variant.iterfind("{*}seg")
                }
                yield dict(sorted(unit.items(), key=lambda item: not item[0].startswith(source)))
                element.clear()

    parser = ElementTree.XMLParser(encoding="utf-8")  # whatever the file declared: it is decoded
    try:
        return _table(enumerate(units(), 1), name)
    except ElementTree.ParseError as error:
        raise WordByWordError(f"{name} is not valid TMX: {error}") from error


def workbook_table(data: bytes, name: str) -> Table:
    """The one sheet that has two columns or more."""
    import openpyxl  # slow to import, and needed nowhere else

    sheets, cells = {}, 0
    with damage_named(name, "Excel workbook"), warnings.catch_warnings():
        warnings.simplefilter("ignore")  # about styles, which we do not read
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            size = sum(member.file_size for member in archive.infolist())
        check_limit(f"{name}, unpacked,", size // 2, "bytes")  # over half of it is markup
        workbook = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
        for sheet in workbook.worksheets:
            sheet.reset_dimensions()  # some programs state them wrongly
            rows = []
            for number, values in enumerate(sheet.iter_rows(values_only=True), 1):
                check_limit(name, cells := cells + len(values), "cells")
                rows.append(Row(number, ["" if value is None else str(value) for value in values]))
            while rows and not any(rows[-1].cells):  # formatted, and never filled
                rows.pop()
            check_limit(name, len(rows), "rows")
            if any(sum(map(bool, row.cells)) > 1 for row in rows):
                sheets[sheet.title] = rows
    if len(sheets) != 1:
        raise WordByWordError(
            f"{name} has {len(sheets)} sheets of two columns or more ({', '.join(sheets) or '-'}),"
            " where one is expected. Save the pairs alone, as a workbook or as CSV"
        )
    return Table(sheets.popitem()[1])


def _json_lines(text: str, name: str) -> Iterator[tuple[int, Record]]:
    for number, line in enumerate(lines_of(text, name), 1):
        try:
            yield number, _flat(json.loads(line, strict=False)) if line.strip() else {}
        except json.JSONDecodeError as error:
            raise _not_json(name, number, error) from error


def _not_json(name: str, line: int, error: json.JSONDecodeError) -> WordByWordError:
    return WordByWordError(f"{name} is not valid JSON or JSON Lines, at line {line}: {error.msg}")


def _items(value: Any) -> list[Any]:
    """The records of a list, of {"data": [...]}, or of {"en": [...], "de": [...]}."""
    if isinstance(value, list):
        return value
    lists = {key: inner for key, inner in value.items() if isinstance(inner, list)}
    if len(lists) == 1:
        return list(*lists.values())
    if len({len(inner) for inner in lists.values()}) == 1:
        return [dict(zip(lists, row)) for row in zip_longest(*lists.values())]
    return [value]


def _flat(value: Any, path: str = "") -> Record:
    """{"translation": {"en": ...}} has a column "en". Other nested keys are joined by dots."""
    if not isinstance(value, dict | list):
        return {path: "" if value is None else str(value)}
    record: Record = {}
    for key, inner in value.items() if isinstance(value, dict) else enumerate(value, 1):
        record |= _flat(inner, str(key) if path in ("", "translation") else f"{path}.{key}")
    return record


def _words(element: ElementTree.Element) -> str:
    """A segment's text. Inline elements other than <hi> hold the original's markup, not words."""
    inner = ((_words(e) if e.tag.endswith("hi") else "") + (e.tail or "") for e in element)
    return (element.text or "") + "".join(inner)


def _table(records: Iterable[tuple[int, Record]], name: str) -> Table:
    names: dict[str, None] = {}
    rows: list[Row] = []
    fullest: Record = {}
    for number, record in records:
        fullest = max(fullest, record, key=len)
        names |= dict.fromkeys(record)
        if len(names) > MAX_COLUMNS:
            raise WordByWordError(f"{name} is not a list of records with one pair in each")
        rows.append(Row(number, [record.get(key, "") for key in names]))
        check_limit(name, len(rows), "rows")
        check_limit(name, len(rows) * len(names), "cells")
    order = list(fullest | names)  # the first record may lack its source
    if order != list(names):
        rows = [Row(n, [dict(zip(names, cells)).get(k, "") for k in order]) for n, cells in rows]
    return Table(rows, None if all(map(str.isdecimal, names)) else order)
