"""Boxes, grids and arrows, placed in inches."""

from collections.abc import Callable, Sequence
from typing import Any

import regex
from matplotlib.axes import Axes
from matplotlib.patches import Rectangle
from matplotlib.text import Text

from wordbyword.teaching.edition import glossed_in, say
from wordbyword.teaching.plots import new_axes
from wordbyword.teaching.reading import HAN
from wordbyword.teaching.style import CHINESE, PALETTE

SOURCE, TARGET, LOOK, PLAIN = "#cfe5f3", "#f9dcc4", "#c9ecdf", "#eeeeee"
BLUE, RED, GREEN = PALETTE[:3]
_PINYIN = regex.compile(r"(?<=^\p{Han}) \w+$")  # of a token such as "茶 chá"


class Canvas:
    """Boxes with text in them, and arrows that stop at the boxes' edges."""

    def __init__(self, width: float, height: float, alt_text: str) -> None:
        self.axes: Axes = new_axes((width, height), xlim=(0, width), ylim=(0, height))
        self.axes.set_axis_off()
        self.axes.figure.set_label(say(alt_text))

    def box(self, x: float, y: float, text: str, colour: str | None = None, size: int = 9) -> Text:
        frame = {
            "boxstyle": "round,pad=0.4",
            "fc": colour or "none",
            "ec": "#555" if colour else "none",
        }
        text = text.replace(text.strip(), say(text.strip()))  # spaces round it widen its box
        text = text if glossed_in() else _PINYIN.sub("", text)
        # A line with mathematics in it is drawn in one font, with no fallback.
        font: dict[str, Any] = {"family": CHINESE} if "$" in text and HAN.search(text) else {}
        return self.axes.text(x, y, text, ha="center", va="center", size=size, bbox=frame, **font)

    def arrows(self, *boxes: Text, colour: str = "#555", bend: float = 0, width: float = 1) -> None:
        for start, end in zip(boxes, boxes[1:]):
            style = {
                "arrowstyle": "-|>", "color": colour, "lw": width,
                "connectionstyle": f"arc3,rad={bend}",
                "patchA": start.get_bbox_patch(), "patchB": end.get_bbox_patch(),
            }  # fmt: skip
            self.axes.annotate(
                "", end.get_position(), start.get_position(), arrowprops=style, zorder=4
            )

    def grid(
        self,
        x: float,
        y: float,
        rows: Sequence[Sequence[object]],
        colour: Callable[[int, int], str],
        cell: float = 0.36,
    ) -> None:
        """A table with its top left corner at (x, y), and each cell coloured by row and column."""
        for i, row in enumerate(rows):
            for j, value in enumerate(row):
                left, bottom = x + j * cell, y - (i + 1) * cell
                self.axes.add_patch(
                    Rectangle((left, bottom), cell, cell, fc=colour(i, j), ec="#555")
                )
                self.box(left + cell / 2, bottom + cell / 2, str(value))
