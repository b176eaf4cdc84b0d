"""Results for a report, as CSV, Markdown or LaTeX. In each of them, text stays text."""

import csv
import io
import re
import string
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from wordbyword.errors import WordByWordError
from wordbyword.saving import save_text
from wordbyword.terminal import printable
from wordbyword.translation.scoring import Interval

Cell = str | int | float | Interval
_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]")
_MARKDOWN = str.maketrans({mark: "\\" + mark for mark in set(string.punctuation) - set("%',;?/")})
_LATEX = str.maketrans(
    {mark: "\\" + mark for mark in "#$%&_{}"}
    | {mark: f"{{{mark}}}" for mark in "[]*"}  # after \\, these would be its options
    | {"\\": r"\textbackslash{}", "^": r"\textasciicircum{}", "~": r"\textasciitilde{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
    | {"`": r"\textasciigrave{}", "-": "-{}"}  # so that no two of them join into another sign
)


class Table(NamedTuple):
    header: Sequence[str]
    rows: Sequence[Sequence[Cell]]

    def __repr__(self) -> str:
        return "\n".join("\t".join(map(_shown, row)) for row in [self.header, *self.rows])

    def save(self, path: str | Path, overwrite: bool = False) -> None:
        """In the format that the name's ending gives: .csv, .md or .tex."""
        formats = {".csv": self.csv, ".md": self.markdown, ".tex": self.latex}
        if (ending := Path(path).suffix.lower()) not in formats:
            raise WordByWordError(f"{path} must end in .csv, .md or .tex")
        # Without the mark at the start, Excel would misread Chinese.
        save_text(path, formats[ending](), overwrite, "utf-8-sig" if ending == ".csv" else "utf-8")

    def csv(self) -> str:
        """An interval takes three columns. Text that could be a formula gets a ' before it."""
        wide = [
            any(isinstance(c, Interval) for c in column) for column in zip(self.header, *self.rows)
        ]

        def cells(cell: Cell, three: bool) -> list[Cell]:
            if isinstance(cell, Interval):
                return [round(value, 2) for value in cell]
            if isinstance(cell, str):
                return ["'" * bool(_FORMULA.match(cell)) + _shown(cell), *["", ""] * three]
            return [round(cell, 2), *["", ""] * three]

        ends = (["", " low", " high"] if three else [""] for three in wide)
        header = [
            cells(name + end, False)[0] for name, more in zip(self.header, ends) for end in more
        ]
        rows = ([part for both in zip(row, wide) for part in cells(*both)] for row in self.rows)
        # Quoted, or a spreadsheet that splits at semicolons would find a cell within a sentence.
        csv.writer(text := io.StringIO(), quoting=csv.QUOTE_NONNUMERIC).writerows([header, *rows])
        return text.getvalue()

    def markdown(self) -> str:
        header, *rows = self._escaped(_MARKDOWN)
        return "".join(f"| {' | '.join(row)} |\n" for row in [header, ["---"] * len(header), *rows])

    def latex(self) -> str:
        header, *rows = (" & ".join(row) + r" \\" for row in self._escaped(_LATEX))
        start = rf"\begin{{tabular}}{{{'l' * len(self.header)}}}"
        return "\n".join(
            [start, r"\hline", header, r"\hline", *rows, r"\hline", "\\end{tabular}\n"]
        )

    def _escaped(self, escapes: dict[int, str]) -> list[list[str]]:
        return [
            [_shown(cell).translate(escapes if isinstance(cell, str) else {}) for cell in row]
            for row in [self.header, *self.rows]
        ]


def _shown(cell: Cell) -> str:
    return f"{cell:.1f}" if isinstance(cell, float) else printable(" ".join(str(cell).split()))
