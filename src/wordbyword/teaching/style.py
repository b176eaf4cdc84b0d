"""How every figure looks, and what it says to those who cannot see it."""

import os
from functools import cache
from pathlib import Path
from typing import Any

import matplotlib as mpl
from fontTools.ttLib import TTCollection
from IPython.core.getipython import get_ipython
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager
from noto_cjk_sans_otc import FONT_PATH

from wordbyword.teaching.edition import say

PALETTE = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00"]  # safe for colour-blind readers
CHINESE = "Noto Sans CJK SC"


@cache
def use_style() -> None:
    _add_chinese_font()
    mpl.rcParams.update(
        {
            "font.family": ["DejaVu Sans", CHINESE],
            "font.size": 10,
            "figure.figsize": (6.4, 3.6),
            "figure.facecolor": "white",
            "figure.constrained_layout.use": True,
            "axes.prop_cycle": mpl.cycler(color=PALETTE),  # type: ignore[attr-defined]
            "axes.spines.top": False,
            "axes.spines.right": False,
            "axes.titlesize": 11,
            "legend.frameon": False,
        }
    )
    if formatter := getattr(get_ipython(), "display_formatter", None):
        formatter.mimebundle_formatter.for_type(Figure, _with_alt_text)


def alt_text(figure: Figure) -> str:
    """Its title and its axes, and then its label, where our plots say what they show."""
    sentences = []
    for axes in figure.axes[:1]:
        named = [(say("Across"), axes.get_xlabel()), (say("Up the side"), axes.get_ylabel())]
        sentences = [axes.get_title(), *(f"{way}: {label}" for way, label in named if label)]
    return " ".join(f"{s.rstrip('.。')}." for s in [*sentences, str(figure.get_label())] if s)


def _with_alt_text(figure: Figure) -> tuple[dict[str, Any], dict[str, Any]]:
    return {}, {"image/png": {"alt": alt_text(figure)}}


def _add_chinese_font() -> None:
    """Before 3.11, matplotlib sees only the first font of a collection, which is the Japanese."""
    path = FONT_PATH
    if mpl.__version_info__ < (3, 11):
        path = Path(mpl.get_cachedir(), f"{CHINESE}.otf")
        if not path.exists():
            with TTCollection(FONT_PATH, lazy=True, recalcBBoxes=False) as fonts:
                font = next(font for font in fonts if font["name"].getDebugName(1) == CHINESE)
                font.save(partial := path.with_suffix(f".{os.getpid()}"))
            partial.replace(path)
    fontManager.addfont(str(path))
