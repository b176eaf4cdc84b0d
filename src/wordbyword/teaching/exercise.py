"""An exercise: a solution, a source of inputs, and the wrong answers that it can recognise."""

import inspect
import re
import textwrap
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

Function = Callable[..., Any]
# Given a seeded generator and a size (2 at first, then larger), the arguments of one call.
Inputs = Callable[[np.random.Generator, int], tuple[Any, ...]]

EXERCISES: dict[str, "Exercise"] = {}


@dataclass(repr=False)
class Exercise:
    """Making one registers it under its solution's name, for `check` to find.

    `mistakes` maps what to tell the learner to a function that makes that mistake.
    In a bug hunt, the first mistake is the one that the stub starts with.
    """

    solution: Function
    inputs: Inputs
    hint: str
    mistakes: Mapping[str, Function] = field(default_factory=dict)
    bug_hunt: bool = False

    def __post_init__(self) -> None:
        EXERCISES[self.solution.__name__] = self

    def __repr__(self) -> str:
        return f"Exercise {self.solution.__name__}"

    def worked_solution(self) -> str:
        """The solution's source, ready to paste: without types that a lesson has not imported."""
        source = textwrap.dedent(inspect.getsource(self.solution))
        names = ", ".join(inspect.signature(self.solution).parameters)
        source = re.sub(r"(?s)\(.*?:\n", f"({names}):\n", source, count=1)
        return re.sub(r"(?m)^( +\w+): [^=\n]+ = ", r"\1 = ", source)

    def trials(self) -> list[tuple[Any, ...]]:
        """The same inputs every time, smallest first."""
        sizes = (2, 2, 2, 2, 3, 3, 3, 4, 4, 5, 6, 7)
        return [self.inputs(np.random.default_rng(seed), n) for seed, n in enumerate(sizes)]
