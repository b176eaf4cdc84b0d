"""From text to rows of cells: which delimiter, and whether quotes are syntax or text."""

import re
from collections import Counter
from typing import NamedTuple

from wordbyword.errors import WordByWordError


class Row(NamedTuple):
    line: int
    cells: list[str]


class _Scan(NamedTuple):
    rows: list[Row]
    quoted: list[str]  # the cells that stood in quotes
    bare: list[str]  # and those that did not
    broken_at: int | None  # the first line that no spreadsheet would have written


def read_table(text: str, name: str) -> tuple[list[Row], str]:
    """The rows of a tab-, semicolon- or comma-separated text, and its delimiter."""
    text = text.removesuffix("\n")
    delimiter = _delimiter(text, name)
    if '"' in text:
        scan = _scan(text, delimiter)
        if scan.broken_at is None and (delimiter != "\t" or _from_spreadsheet(scan)):
            return scan.rows, delimiter
        if delimiter != "\t" and re.search(rf'(?m)(^|{delimiter})"[^"\n]*"($|{delimiter})', text):
            raise WordByWordError(
                f"{name}, line {scan.broken_at}: a stray or unclosed quotation mark in a quoted "
                'file. Put the cell in quotes, and double the marks inside it ("")'
            )
    return [Row(i, line.split(delimiter)) for i, line in enumerate(text.split("\n"), 1)], delimiter


def _delimiter(text: str, name: str) -> str:
    """A tab if most lines have one; otherwise the mark that most lines have equally often."""
    # Quoted cells are hidden: they may hold delimiters and line breaks.
    sample = re.sub(r'(?<![^\t;,\n])"(?:[^"\t]|"")*+"(?![^\t;,\n])', "x", text[:2_000_000])
    lines = [line for line in sample.split("\n") if line.strip()]
    if len(text) > 2_000_000 and len(lines) < 100:  # one enormous line filled the sample
        lines = [line[:10_000] for line in text.split("\n", 1000)[:1000] if line.strip()]
    if sum("\t" in line for line in lines) * 2 >= len(lines):
        return "\t"

    def agreement(mark: str) -> int:
        # In prose a space follows the mark; between cells it usually does not.
        counts = Counter(line.count(mark) for line in lines if re.search(rf"{mark}(?! )", line))
        return max(counts.values(), default=0)

    best = max(";,", key=agreement)
    if agreement(best) * 2 <= len(lines):
        raise WordByWordError(
            f"{name} has only one column. Put a tab between each sentence and its translation, "
            "save it as CSV, or give two line-aligned files"
        )
    return best


def _scan(text: str, delimiter: str) -> _Scan:
    cell = re.compile(rf'(?:"((?:[^"]++|"")*+)"|([^"\n{delimiter}]*+))({delimiter}|\n|\Z)')
    scan = _Scan([Row(1, [])], [], [], None)
    line, position = 1, 0
    while match := cell.match(text, position):
        quoted, bare, end = match.groups()
        if quoted is None:
            scan.bare.append(bare)
            scan.rows[-1].cells.append(bare)
        else:
            scan.quoted.append(quoted)
            scan.rows[-1].cells.append(quoted.replace('""', '"'))
            line += quoted.count("\n")
        if not end:
            return scan
        if end == "\n":
            line += 1
            scan.rows.append(Row(line, []))
        position = match.end()
    return scan._replace(broken_at=line)


def _from_spreadsheet(scan: _Scan) -> bool:
    """In tab-separated text a quoted cell may just be speech. Did these quotes have a job?"""
    if tabbed := [cell for cell in scan.quoted if "\t" in cell]:
        # Marks that were paired by chance swallow a line break, or leave their row short.
        even = len({len(row.cells) for row in scan.rows}) == 1
        return even and not any("\n" in cell for cell in tabbed)
    return (
        any('"' in cell or "\n" in cell for cell in scan.quoted)
        or not any(re.search(r"[^\W\d]", cell) for cell in scan.bare)
        or (all("," in cell for cell in scan.quoted) and not any("," in c for c in scan.bare))
    )
