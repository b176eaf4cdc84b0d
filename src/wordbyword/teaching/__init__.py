"""What the lessons import: their settings, displays, plots, exercises and the explorer."""

from wordbyword.teaching import diagrams, plots
from wordbyword.teaching.checking import check, hint, solution, yours
from wordbyword.teaching.display import progress, show_source, table
from wordbyword.teaching.exercise import Exercise
from wordbyword.teaching.explorer import explore, snapshot
from wordbyword.teaching.glossary import annotated
from wordbyword.teaching.lesson import Lesson

__all__ = [
    "Exercise",
    "Lesson",
    "annotated",
    "check",
    "diagrams",
    "explore",
    "hint",
    "plots",
    "progress",
    "show_source",
    "snapshot",
    "solution",
    "table",
    "yours",
]
