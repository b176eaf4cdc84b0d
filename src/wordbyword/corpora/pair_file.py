"""Your own sentence pairs: one file of columns, or two line-aligned files."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from wordbyword.corpora.corpus import Corpus, Pair, Skipped
from wordbyword.corpora.files import read_text
from wordbyword.corpora.languages import UNSPACED, language_by_script, parse_languages
from wordbyword.corpora.table import Row, read_table
from wordbyword.errors import WordByWordError
from wordbyword.resources import shipped

MAX_CHARACTERS = 2_000  # of one sentence


def read_pairs(
    paths: Sequence[str | Path],
    languages: str | Sequence[str] | None = None,
    encoding: str | None = None,
) -> Corpus:
    """Read pairs, and record each row that gave none."""
    if len(paths) not in (1, 2):
        raise WordByWordError(f"give one pair file or two line-aligned files, not {len(paths)}")
    files = [Path(path).expanduser() for path in paths]
    name = " + ".join(file.name for file in files)
    codes = parse_languages(languages) if languages else None
    given = encoding.split(",") * 2 if encoding else [None, None]
    texts, encodings = zip(*map(read_text, files, given))
    rows, skipped = _from_lines(texts, name) if len(files) == 2 else _from_columns(texts[0], name)

    pairs = []
    for line, cells in rows:
        if max(map(len, cells)) > MAX_CHARACTERS:
            skipped.append(Skipped(line, f"longer than {MAX_CHARACTERS} characters"))
            continue
        source, target = (" ".join(cell.split()) for cell in cells)
        if source and target:
            pairs.append(Pair(source, target, line))
        else:
            skipped.append(Skipped(line, "one side is empty" if source or target else "blank"))
    if not pairs:
        line, reason = max(skipped)
        raise WordByWordError(f"{name} holds no sentence pairs (line {line}: {reason})")
    scripts = (
        language_by_script([pair.source for pair in pairs]),
        language_by_script([pair.target for pair in pairs]),
    )
    codes = codes or scripts
    if [code in UNSPACED for code in codes] != [script in UNSPACED for script in scripts]:
        raise WordByWordError(
            f"the columns of {name} look like {' and '.join(scripts)}, not {' and '.join(codes)}. "
            "Name the languages in the file's own order, even when reversing it"
        )
    used = ",".join(dict.fromkeys(encodings))
    places = tuple(map(_without_home, files))
    return Corpus(name, pairs, codes, used, tuple(sorted(skipped)), files=places)


def _from_lines(texts: Sequence[str], name: str) -> tuple[list[Row], list[Skipped]]:
    sources, targets = (text.removesuffix("\n").split("\n") for text in texts)
    shorter = min(len(sources), len(targets))
    if any(line.strip() for line in sources[shorter:] + targets[shorter:]):
        raise WordByWordError(
            f"{name} are not line-aligned: they have {len(sources)} and {len(targets)} lines"
        )
    return [Row(i, list(cells)) for i, cells in enumerate(zip(sources, targets), 1)], []


def _from_columns(text: str, name: str) -> tuple[list[Row], list[Skipped]]:
    table, delimiter = read_table(text, name)
    filled = [row.cells for row in table[:: len(table) // 1000 + 1] if "".join(row.cells).strip()]
    usual = Counter(map(len, filled)).most_common(1)[0][0] if filled else 2
    columns = _sentence_columns(filled, usual)

    rows, skipped, started = [], [], False
    for line, cells in table:
        chosen = [cells[i] if i < len(cells) else "" for i in columns]
        complete = all(cell.strip() for cell in chosen)
        if delimiter != "\t" and "".join(cells[usual:]).strip():
            skipped.append(Skipped(line, f"more than {usual} columns: an unquoted {delimiter!r}?"))
        elif complete and not started and all(map(_is_column_name, chosen)):
            skipped.append(Skipped(line, "header"))
        else:
            rows.append(Row(line, chosen))
        started = started or complete
    return rows, skipped


def _sentence_columns(rows: list[list[str]], width: int) -> list[int]:
    """The first two columns that hold words: row numbers and empty margins are passed over."""
    wordy = [
        column
        for column in range(min(width, 100))
        if sum(bool(re.search(r"[^\W\d]", "".join(row[column : column + 1]))) for row in rows) * 2
        > len(rows)
    ]
    return wordy[:2] if len(wordy) >= 2 else [0, 1]


def _is_column_name(cell: str) -> bool:
    if cell.rstrip().endswith(tuple(".!?。！？")):
        return False
    words = re.findall(r"[^\W\d_]+", cell[:100].casefold())
    return bool(words) and set(words) <= set(shipped("headers")["names"].split())


def _without_home(path: Path) -> str:
    """A run records where its corpus was, and should not carry its owner's name to others."""
    path = path.absolute()
    return f"~/{path.relative_to(Path.home())}" if path.is_relative_to(Path.home()) else str(path)
