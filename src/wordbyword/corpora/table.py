"""From text to rows of cells: which delimiter, and whether quotes are syntax or text."""

import re
from collections import Counter
from typing import NamedTuple

from wordbyword.corpora.corpus import Skipped, spread
from wordbyword.corpora.limits import check_limit
from wordbyword.errors import WordByWordError

_ANKI_HEADER = re.compile(r"(#(separator|html|tags|columns|deck|notetype|\w+ column):.*\n)*")


class Row(NamedTuple):
    line: int
    cells: list[str]


class Table(NamedTuple):
    rows: list[Row]
    names: list[str] | None = None  # of the columns, in formats that keep them apart from rows
    delimiter: str = ""
    skipped: tuple[Skipped, ...] = ()

    def sample(self) -> list[list[str]]:
        """The cells of up to a thousand filled rows, from all through the table."""
        return [row.cells for row in spread(self.rows, 1000) if "".join(row.cells).strip()]

    def usual_width(self) -> int:
        return Counter(map(len, self.sample() or [["", ""]])).most_common(1)[0][0]


class _Scan(NamedTuple):
    rows: list[Row]
    quoted: list[str]  # the cells that stood in quotes
    bare: list[str]  # and those that did not
    broken_at: int | None  # the first line that no spreadsheet would have written


def lines_of(text: str, name: str) -> list[str]:
    check_limit(name, text.count("\n"), "rows")
    return text.split("\n")


def read_table(text: str, name: str) -> Table:
    """The rows of text that is separated by tabs, commas, semicolons or |||."""
    check_limit(name, text.count("\n"), "rows")
    anki = match[0] if (match := _ANKI_HEADER.match(text)) else ""
    text = text[len(anki) :]
    delimiter = "|||" if _most_lines_have("|||", text) else find_delimiter(text, name)
    check_limit(name, text.count(delimiter), "cells")

    def mended(line: re.Match[str]) -> str:
        """A stray carriage return is a space, unless it stands between whole rows."""
        whole = all(delimiter in part for part in line[0].split("\r"))
        return line[0].replace("\r", "\n" if whole else " ")

    text = re.sub(r"(?m)^.*\r.*", mended, text) if "\r" in text else text
    table = Table(split_rows(text, delimiter, name), delimiter=delimiter)
    return _as_anki_declares(table, anki) if anki else table


def split_rows(text: str, delimiter: str, name: str) -> list[Row]:
    if '"' in text and delimiter != "|||":
        scan = _scan(text, delimiter)
        if scan.broken_at is None and (delimiter != "\t" or _from_spreadsheet(scan)):
            return scan.rows
        if delimiter != "\t" and re.search(rf'(?m)(^|{delimiter})"[^"\n]*"($|{delimiter})', text):
            raise WordByWordError(
                f"{name}, line {scan.broken_at}: a stray or unclosed quotation mark in a quoted "
                'file. Put the cell in quotes, and double the marks inside it ("")'
            )
    return [Row(i, line.split(delimiter)) for i, line in enumerate(text.split("\n"), 1)]


def find_delimiter(text: str, name: str) -> str:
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

    if agreement(best := max(";,", key=agreement)) * 2 > len(lines):
        return best
    for spaced in ("; ", ", "):  # prose has these too, but not on all its lines
        if sum(spaced in line for line in lines) >= 0.9 * len(lines):
            return spaced
    raise WordByWordError(
        f"{name} has only one column. Put a tab between each sentence and its translation, "
        "save it as CSV, or give two line-aligned files"
    )


def _most_lines_have(mark: str, text: str) -> bool:
    lines = [line for line in text[:200_000].split("\n") if line.strip()]
    return 2 * sum(mark in line for line in lines) > len(lines)


def _as_anki_declares(table: Table, header: str) -> Table:
    """Anki's export begins with lines such as "#deck column:3" and "#html:true"."""
    names = [""] * table.usual_width()
    if columns := re.search(r"(?m)^#columns:(.*)", header):
        names = columns[1].split(table.delimiter)
    declared = {int(n) - 1: kind for kind, n in re.findall(r"#(\w+) column:(\d+)", header)}
    above = header.count("\n")
    rows = [Row(above + line, cells) for line, cells in table.rows]
    if "#html:true" in header:
        for _, cells in rows:
            cells[:] = [re.sub(r"<(br|div)\b[^<>]*>", " ", cell) for cell in cells]
            cells[:] = [re.sub(r"</?\w[^<>]*>|\[sound:[^]]*]", "", cell) for cell in cells]
    skipped = tuple(Skipped(i + 1, "header") for i in range(above))
    names = [declared.get(i, name) for i, name in enumerate(names)]
    return Table(rows, names, table.delimiter, skipped)


def _scan(text: str, delimiter: str) -> _Scan:
    bare_text = rf'(?:[^"\n{delimiter[0]}]++|(?!{delimiter}|{delimiter[0]}"){delimiter[0]})*+'
    between = delimiter.replace(" ", " *")  # after a quoted cell, any space is optional
    cell = re.compile(rf'(?:"((?:[^"]++|"")*+)"|({bare_text}))({between}|\n|\Z)')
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
