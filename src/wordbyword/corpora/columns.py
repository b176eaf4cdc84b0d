"""Which two columns of a table hold the sentences, and is its first row a header?"""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

from wordbyword.corpora.table import Row, Table
from wordbyword.errors import WordByWordError
from wordbyword.resources import shipped

Columns = str | Sequence[str | int]  # "en,de", or names and numbers counted from 1
FEW = 10  # rows: with fewer, repetition and length say nothing about a column
_LETTER = re.compile(r"[^\W\d_]")
_SENTENCE_END = re.compile(r"[.!?…。！？؟।][\"'”’»」)\s]*$")
_IDENTIFIER = re.compile(r"(?=.*([\d_/\\#@<=]|[a-z][A-Z]|\w\.\w))[!-~]+")


class Choice(NamedTuple):
    columns: tuple[int, int]  # the source's and the target's, counted from 0
    names: list[str]  # of every column; "" where there is none
    header: Row | None


def choose_columns(table: Table, name: str, wanted: Columns | None = None) -> Choice:
    sample = table.sample()
    width = max(map(len, sample), default=0)
    cells = [[row[i].strip() if i < len(row) else "" for row in sample] for i in range(width)]
    wordy = [i for i in range(width) if _most(cells[i], _LETTER.search)]
    text = [i for i in wordy if _holds_sentences(cells[i])]
    if len(text) < 2 and len(sample) < FEW:
        text = wordy[:2] if len(wordy) >= 2 else [0, 1][:width]
    elif not text and width == 2 and not any(map(_holds_identifiers, cells)):
        text = [0, 1]  # a few pairs, many times over

    header = None if table.names else _header(table, text or wordy, sample)
    names = table.names or ([cell.strip() for cell in header.cells] if header else [])
    names = names + [""] * (width - len(names))
    chosen = _asked_for(wanted, names) if wanted else _judged(text, names, cells)
    if len(set(chosen)) != 2 or len(chosen) != 2:
        listed = "; ".join(
            f"{label(i, names)}: {column[len(column) // 2][:30]!r}"
            for i, column in enumerate(cells[:12])
        )
        problem = f"{wanted!r} does not name two different columns of {name}"
        if not wanted:
            problem = f"{name} has {len(chosen)} column{'s' * (len(chosen) != 1)} of sentences"
        raise WordByWordError(
            f"{problem}. Name the source and the target with --columns A,B (in Python, columns=), "
            f"by name or number. Its columns are {listed or 'empty'}"
        )
    return Choice((chosen[0], chosen[1]), names, header)


def label(column: int, names: Sequence[str]) -> str:
    return f"{column + 1} ({names[column][:40]})" if names[column] else str(column + 1)


def named_as(name: str, *kinds: str) -> bool:
    """Is a column's name made only of words of these kinds, as data/headers.toml lists them?"""
    words = _words(name)
    return bool(words) and words <= _listed(*kinds) and not _SENTENCE_END.search(name)


def _asked_for(wanted: Columns, names: list[str]) -> list[int]:
    numbers = {str(i + 1): i for i in range(len(names))}
    counts = Counter(name.casefold() for name in names)
    known = {n.casefold(): i for i, n in enumerate(names) if counts[n.casefold()] == 1} | numbers
    keys = [
        str(key).strip().casefold()
        for key in (wanted.split(",") if isinstance(wanted, str) else wanted)
    ]
    return [known[key] for key in keys] if all(key in known for key in keys) else []


def _judged(text: list[int], names: list[str], cells: list[list[str]]) -> list[int]:
    """Of the columns that could be sentences, those that the header and then the content prefer."""

    def having(*kinds: str) -> list[int]:
        return [i for i in text if _words(names[i]) & _listed(*kinds)]

    # "id" is also the code of Indonesian, whose column has spaces.
    spaced = [i for i in text if _most(cells[i], lambda cell: " " in cell)]
    others = having("other") + [i for i in text if "id" in _words(names[i]) and i not in spaced]
    text = [i for i in text if i not in others]
    varied = [i for i in text if not _from_a_template(cells[i])]
    for preferred in (having("languages", "codes"), having("sources", "targets"), varied):
        if len(left := [i for i in preferred if i in text]) >= 2:
            text = left
    sources, targets = having("sources"), having("targets")
    backwards = len(text) == 2 and (sources, targets) == (text[1:], text[:1])
    return text[::-1] if backwards else text


def _holds_sentences(cells: list[str]) -> bool:
    """Not identifiers, such as s17 or an address, and not a few labels over and over."""
    if _holds_identifiers(cells):
        return False
    repeats = len(cells) / len(set(cells))
    return repeats < 2 or not (_most(cells, _is_name) or len(set(cells)) <= 2 < repeats)


def _holds_identifiers(cells: list[str]) -> bool:
    return _most(cells, lambda cell: _IDENTIFIER.fullmatch(cell[:200]))


def _from_a_template(cells: list[str]) -> bool:
    """Credits and prompts begin in a few ways."""
    return len({cell[:12] for cell in cells}) <= max(1, len(cells) // 4)


def _header(table: Table, text: list[int], sample: list[list[str]]) -> Row | None:
    """The first full row, if its cells are names: known ones, or unlike the rows below."""

    def texts(cells: list[str]) -> list[str]:
        return [cells[i].strip() if i < len(cells) else "" for i in text]

    first = next((row for row in table.rows if all(texts(row.cells))), None)
    if first is None or any(map(_SENTENCE_END.search, texts(first.cells))):
        return None
    if all(named_as(cell, *shipped("headers")) for cell in texts(first.cells)):
        return first
    below = [row for row in sample if row is not first.cells]
    known = any(
        named_as(cell, "languages", "sources", "targets", "other")
        and not any(row[i : i + 1] == [cell] for row in below)  # or it is a label
        for i, cell in enumerate(first.cells)
    )
    unlike = len(below) >= FEW and sum(all(map(_is_name, texts(r))) for r in below) < len(below) / 8
    return first if (known or unlike) and all(map(_is_name, texts(first.cells))) else None


def _is_name(cell: str) -> bool:
    return len(cell) < 40 and cell.count(" ") < 3 and not _SENTENCE_END.search(cell)


def _most(cells: list[str], holds: Callable[[str], object]) -> bool:
    return 2 * sum(bool(holds(cell)) for cell in cells) > len(cells)


def _words(name: str) -> set[str]:
    return set(re.findall(r"[^\W\d_]+", name[:100].casefold()))


@cache
def _listed(*kinds: str) -> frozenset[str]:
    return frozenset(word for kind in kinds for word in shipped("headers")[kind].split())
