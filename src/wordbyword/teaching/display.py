"""Notes, tables, progress and source code, readable in the light theme and the dark."""

import html
import inspect
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, repeat
from typing import Any

import torch
from IPython.display import display

from wordbyword.teaching.edition import say
from wordbyword.terminal import printable, progress_bar
from wordbyword.training.devices import computing_on

PRIVATE = "corpus-rows"  # marks a cell, or one output, that is not ours to publish
COLOURS = {"good": "#2e9e5b", "bad": "#d9534f", "plain": "#888888", "notice": "#e0a000"}
# Without these classes, JupyterLab and the site would typeset what stands between two $ signs.
NO_MATHS = "tex2jax_ignore mathjax_ignore"


def escape(text: object) -> str:
    """Text that stays text: no markup, and no mathematics."""
    return html.escape(str(text)).replace("$", "<span>$</span>").replace("\\", "<span>\\</span>")


def box(inner_html: str, tone: str) -> str:
    style = f"border-left:4px solid {COLOURS[tone]};background:{COLOURS[tone]}18;padding:.5em .8em"
    return f'<div class="{NO_MATHS}" style="{style}">{inner_html}</div>'


def note(text: str, tone: str = "plain", **metadata: Any) -> None:
    text = say(text)
    display({"text/html": box(escape(text), tone), "text/plain": text}, raw=True, metadata=metadata)


def show_rows(text: str) -> None:
    """Text from a corpus. It is marked, and `rebuild`, slides and the site leave it out."""
    display({"text/plain": printable(text)}, raw=True, metadata={PRIVATE: True})


def table_html(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> str:
    """A table of sentences is `wordy`, and labels its cells, so that a phone can stack them."""
    header = [say(str(name)) for name in header]
    shown = [[f"{c:.2f}" if isinstance(c, float) else str(c) for c in cells] for cells in rows]
    wordy = any("\n" in cell or len(cell) > 25 for cells in shown for cell in cells)
    style = "text-align:left;white-space:pre-line;line-height:1.4;padding:.25em .7em"
    labels = [f' data-label="{html.escape(name)}"' for name in header] * wordy

    def row(cells: Sequence[str], tag: str) -> str:
        starts = (f'<{tag} style="{style}"{label}>' for label in chain(labels, repeat("")))
        return "".join(f"{start}{escape(cell)}</{tag}>" for start, cell in zip(starts, cells))

    body = "".join(f"<tr>{row(cells, 'td')}</tr>" for cells in shown)
    head = f"<thead><tr>{row(header, 'th')}</tr></thead>"
    return f'<table class="{NO_MATHS}{" wordy" * wordy}">{head}<tbody>{body}</tbody></table>'


def table(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    display({"text/html": table_html(header, rows)}, raw=True)


class progress:
    """Stands in for a list or a loader, and shows a bar on each pass through it."""

    def __init__(self, items: Any) -> None:
        self._items, self._passes = items, 0

    def __len__(self) -> int:
        return len(self._items)

    def __getitem__(self, index: Any) -> Any:
        return self._items[index]

    def __getattr__(self, name: str) -> Any:
        return getattr(self._items, name)

    def __iter__(self) -> Iterator[Any]:
        self._passes += 1
        bar = progress_bar(self._items, desc=say(f"pass {self._passes}"), unit="step")
        with bar, computing_on(torch.device("cpu")):  # for a lesson that is run as a script
            yield from bar


def show_source(*things: Any) -> None:
    """Show the code that really runs, so that a lesson cannot drift from it."""
    show_code("\n\n".join(textwrap.dedent(inspect.getsource(thing)) for thing in things))


def show_code(code: str) -> None:
    display({"text/markdown": f"```python\n{code}```", "text/plain": code}, raw=True)
