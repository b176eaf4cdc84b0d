"""An exercise: a solution, and the ways to tell a right answer from a wrong one."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any

import numpy as np

from wordbyword.errors import WordByWordError

Function = Callable[..., Any]  # or a class
# Given a seeded generator and a size (2 at first, then larger), the arguments of one call.
Inputs = Callable[[np.random.Generator, int], tuple[Any, ...]]
# Given an answer, it asserts one thing about it, with a message. Its docstring says what.
Behaviour = Callable[[Any], None]

EXERCISES: dict[str, "Exercise"] = {}


@dataclass(repr=False)
class Exercise:
    """Making one registers it under its name, for `check` to find.

    An answer must give the solution's results for the `inputs`, and show all the `behaviours`.
    `mistakes` maps what to tell the learner to a function that makes that mistake.
    In a bug hunt, the first mistake is the one that the stub starts with.
    """

    solution: Function
    inputs: Inputs | None = None
    hint: str = ""
    mistakes: Mapping[str, Function] = field(default_factory=dict)
    bug_hunt: bool = False
    _: KW_ONLY
    behaviours: Sequence[Behaviour] = ()
    name: str = ""  # if not the solution's own
    parts: Sequence[str] = ()  # what to call each item of a tuple that it returns
    may_change: Sequence[str] = ()  # the arguments that an answer may overwrite
    gradients: bool = False  # it will be trained through, so its gradients must be right too
    compare: Function | None = None  # where several results are fair, what they must share
    uses: Sequence[Function] = ()  # helpers to show with the solution

    def __post_init__(self) -> None:
        self.name = self.name or self.solution.__name__
        if not (self.inputs or self.behaviours):
            raise WordByWordError(f"the exercise {self.name} needs inputs or behaviours to check")
        EXERCISES[self.name] = self

    def __repr__(self) -> str:
        return f"Exercise {self.name}"

    def trials(self) -> list[tuple[Any, ...]]:
        """The same inputs every time, smallest first."""
        if self.inputs is None:
            return []
        sizes = sorted(4 * (2, 3, 4, 5, 6, 7))
        return [self.inputs(np.random.default_rng(seed), n) for seed, n in enumerate(sizes)]
