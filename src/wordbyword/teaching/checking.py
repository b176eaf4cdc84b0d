"""What a learner calls: `check`, `hint`, `solution`, and `yours` for the real run."""

import sys
from typing import Any

from wordbyword.errors import WordByWordError
from wordbyword.settings import unknown
from wordbyword.teaching import exercises  # noqa: F401  (importing registers them)
from wordbyword.teaching.display import note, show_code
from wordbyword.teaching.edition import say
from wordbyword.teaching.exercise import EXERCISES, Exercise, Function
from wordbyword.teaching.marking import Verdict, key_of, mark
from wordbyword.teaching.solutions import worked_solution


def find(exercise: Function | str) -> Exercise:
    """By its name, an answer to it, or its solution."""
    name = exercise if isinstance(exercise, str) else getattr(exercise, "__name__", repr(exercise))
    for known in (EXERCISES.get(name), *(e for e in EXERCISES.values() if e.solution is exercise)):
        if known:
            return known
    raise unknown("exercise", name, list(EXERCISES))


def check(answer: Function | str, name: str | None = None) -> Verdict:
    """Check a function or a class against the exercise of the same name.

    Given a name, it checks whatever the caller has defined under that name.
    """
    try:
        exercise = find(name or answer)
    except WordByWordError as error:
        return Verdict("check", "failed", f"Give check your answer, under the stub's name: {error}")
    help_ = say(f'Try hint("{exercise.name}"), or solution("{exercise.name}").')
    if isinstance(answer, str):
        answer = sys._getframe(1).f_globals.get(answer, exercise.solution)
        if answer is exercise.solution:
            return Verdict(exercise.name, "not attempted", f"Define {exercise.name}. {help_}")
    return mark(answer, key_of(exercise), help_)


def yours(*answers: Function | str) -> Any:
    """For a real run: each of the learner's answers if it passes, and until then ours."""
    chosen = []
    passed: list[str] = []
    waiting: list[str] = []
    for given in answers:
        exercise = find(given)
        ours = exercise.solution
        answer = sys._getframe(1).f_globals.get(given, ours) if isinstance(given, str) else given
        passes = answer is not ours and mark(answer, key_of(exercise))
        chosen.append(answer if passes else ours)
        (passed if passes else waiting).append(exercise.name)
    your, our = ", ".join(passed), ", ".join(waiting)
    said = [f"Running with your {your}."]
    if waiting:
        used = f"Running with your {your}, and our {our}." if passed else f"Running with our {our}."
        said = [used, "Once yours passes, run this cell again to use it."]
    note(" ".join(map(say, said)), "plain" if waiting else "good", whose_code=True)
    return chosen[0] if len(chosen) == 1 else tuple(chosen)


def hint(exercise: Function | str) -> None:
    found = find(exercise)
    bug = [f"The bug: {next(iter(found.mistakes))}."] if found.bug_hunt else []
    note(" ".join(map(say, [*bug, found.hint])), "notice")


def solution(exercise: Function | str) -> None:
    show_code(worked_solution(find(exercise)))
