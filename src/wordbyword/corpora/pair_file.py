"""Your own sentence pairs: one file of columns, or two line-aligned files."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from wordbyword.corpora.columns import Choice, Columns, choose_columns, label, named_as
from wordbyword.corpora.corpus import Corpus, Pair, Skipped
from wordbyword.corpora.files import JSON, TEXT, TMX, Content, read_content
from wordbyword.corpora.languages import UNSPACED, parse_languages
from wordbyword.corpora.limits import MAX_CHARACTERS, check_limit
from wordbyword.corpora.records import json_table, tmx_table, workbook_table
from wordbyword.corpora.scripts import language_by_script
from wordbyword.corpora.table import Row, Table, lines_of, read_table
from wordbyword.errors import WordByWordError

Paths = str | Path | Sequence[str | Path]


def as_paths(paths: Paths) -> list[Path]:
    return [Path(p).expanduser() for p in ([paths] if isinstance(paths, str | Path) else paths)]


def read_pairs(
    paths: Paths,
    languages: str | Sequence[str] | None = None,
    encoding: str | None = None,
    columns: Columns | None = None,
) -> Corpus:
    """Read pairs, and record each row that gave none."""
    files = as_paths(paths)
    name = " + ".join(file.name for file in files)
    codes = parse_languages(languages) if languages else None
    table, used = _read(files, name, encoding)
    if len(files) == 1:
        choice = choose_columns(table, name, columns)
    elif columns:
        raise WordByWordError("columns are for one file of pairs: two files hold one column each")
    else:
        choice = Choice((0, 1), [file.name for file in files], None)
    pairs, skipped = pairs_of(table, choice.columns, choice.header)
    if not pairs:
        line, reason = max(skipped, default=(1, "blank"))
        raise WordByWordError(f"{name} holds no sentence pairs (line {line}: {reason})")
    check_limit(name, sum(len(pair.source) + len(pair.target) for pair in pairs), "characters")
    if codes and not columns and choice.columns[0] > choice.columns[1]:
        codes = codes[::-1]  # the header put the target first, and the codes are in its order
    return Corpus(
        name,
        pairs,
        _languages(pairs, codes, [choice.names[i] for i in choice.columns], name),
        used,
        tuple(skipped),
        files=tuple(map(without_home, files)),
        columns=tuple(i + 1 for i in choice.columns) if len(files) == 1 else (),
        column_labels=tuple(label(i, choice.names) for i in choice.columns),
    )


def aligned(texts: Iterable[Sequence[str]], name: str) -> Table:
    """Two files' lines, side by side."""
    sources, targets = texts
    shorter = min(len(sources), len(targets))
    if any(line.strip() for line in [*sources[shorter:], *targets[shorter:]]):
        raise WordByWordError(
            f"{name} are not line-aligned: they have {len(sources)} and {len(targets)} lines"
        )
    return Table([Row(i, list(cells)) for i, cells in enumerate(zip(sources, targets), 1)])


def pairs_of(
    table: Table, columns: Sequence[int], header: Row | None
) -> tuple[list[Pair], list[Skipped]]:
    """Every row, as a pair or as the reason why it is none."""
    pairs, skipped, usual = [], list(table.skipped), table.usual_width()
    for row in table.rows:
        chosen = [row.cells[i] if i < len(row.cells) else "" for i in columns]
        if table.delimiter not in ("", "\t") and "".join(row.cells[usual:]).strip():
            reason = f"more than {usual} columns: an unquoted {table.delimiter.strip()!r}?"
        elif row is header:
            reason = "header"
        elif max(map(len, chosen)) > MAX_CHARACTERS:
            reason = f"longer than {MAX_CHARACTERS} characters"
        else:
            source, target = (" ".join(cell.split()) for cell in chosen)
            if source and target:
                pairs.append(Pair(source, target, row.line))
                continue
            reason = "one side is empty" if source or target else "blank"
        skipped.append(Skipped(row.line, reason))
    return pairs, skipped


def without_home(path: Path) -> str:
    """A run records where its corpus was, and should not carry its owner's name to others."""
    path = path.absolute()
    return f"~/{path.relative_to(Path.home())}" if path.is_relative_to(Path.home()) else str(path)


def _read(files: list[Path], name: str, encoding: str | None) -> tuple[Table, str]:
    if len(files) not in (1, 2):
        raise WordByWordError(f"give one pair file or two line-aligned files, not {len(files)}")
    contents = list(map(read_content, files, encoding.split(",") * 2 if encoding else [None] * 2))
    check_limit(name, sum(content.size for content in contents), "bytes")
    used = ",".join(dict.fromkeys(content.encoding for content in contents))
    if len(files) == 1:
        return _as_table(contents[0], name), used
    for file, content in zip(files, contents):
        if content.format != TEXT:
            raise WordByWordError(
                f"{file.name} is {content.format}: give it alone. Two files must be plain text, "
                "with a sentence on each line"
            )
    return aligned((lines_of(content.text, name) for content in contents), name), used


def _as_table(content: Content, name: str) -> Table:
    readers = {TEXT: read_table, JSON: json_table, TMX: tmx_table}
    if content.format in readers:
        return readers[content.format](content.text, name)
    return workbook_table(content.data, name)


def _languages(
    pairs: list[Pair], given: tuple[str, str] | None, headings: list[str], name: str
) -> tuple[str, str]:
    """Those that were given, or else codes in the header, or else what the scripts tell."""
    scripts = (
        language_by_script([pair.source for pair in pairs]),
        language_by_script([pair.target for pair in pairs]),
    )

    def fit(codes: tuple[str, str]) -> bool:
        return [code in UNSPACED for code in codes] == [script in UNSPACED for script in scripts]

    if given and not fit(given):
        raise WordByWordError(
            f"the columns of {name} look like {' and '.join(scripts)}, not {' and '.join(given)}. "
            "Name the languages in the file's own order, even when reversing it"
        )
    codes = [heading.replace("_", "-").partition("-")[0] for heading in headings]
    if not given and all(
        code.isalpha() and len(code) < 4 and named_as(code, "codes") for code in codes
    ):
        return parse_languages(codes) if fit(parse_languages(codes)) else scripts
    return given or scripts
