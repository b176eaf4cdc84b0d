"""Run a notebook, and if it fails, say where."""

import re
from pathlib import Path
from typing import Any

from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError, CellTimeoutError, DeadKernelError
from nbformat import NotebookNode

from wordbyword.errors import WordByWordError

_COLOUR = re.compile(r"\x1b\[[\d;]*m")


def execute(notebook: NotebookNode, folder: Path, origin: Path) -> None:
    """Fill in its outputs, working in `folder`. `origin` is the file that its author would mend."""
    started: list[NotebookNode] = []

    def note(cell: NotebookNode, **_: Any) -> None:
        started.append(cell)

    client = NotebookClient(
        notebook, timeout=3600, record_timing=False, coalesce_streams=True, store_widget_state=False
    )
    client.on_cell_start = note
    try:
        client.execute(cwd=str(folder))
    except (CellExecutionError, CellTimeoutError, DeadKernelError) as error:
        cell, line = started[-1], 1
        reason = "its kernel died" if isinstance(error, DeadKernelError) else "it ran for an hour"
        if isinstance(error, CellExecutionError):
            reason = f"{error.ename}: {error.evalue}"
            traceback = _COLOUR.sub("", "\n".join(cell.outputs[-1].get("traceback", [])))
            found = re.search(r"(?:, line |-> ?)(\d+)", traceback)  # the first frame is the cell's
            line = int(found[1]) if found else 1
        number = cell.metadata.get("number", len(started))
        raise WordByWordError(f"{_place(cell, number, line, origin)}: {reason}") from error


def _place(cell: NotebookNode, number: int, line: int, origin: Path) -> str:
    lines = cell.source.split("\n")
    quoted = lines[min(line, len(lines)) - 1].strip()
    text = origin.read_text(encoding="utf-8-sig") if origin.suffix == ".py" else ""
    starts = [marker.end() for marker in re.finditer(r"(?m)^# %%.*\n", text)]
    at = text.find(cell.source, starts[number - 1]) if number <= len(starts) else -1
    in_file = f":{text.count(chr(10), 0, at) + line}" if at >= 0 else ""
    return f"{origin.name}{in_file} failed in cell {number}, line {line}, at `{quoted}`"
