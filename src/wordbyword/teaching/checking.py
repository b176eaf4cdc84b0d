"""Try a learner's function, and name the likely mistake by finding one that behaves the same."""

import base64
import copy
import inspect
import io
import math
import pickle
import sys
import traceback
import warnings
import zlib
from contextlib import redirect_stdout
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np
import torch

from wordbyword.errors import WordByWordError
from wordbyword.settings import unknown
from wordbyword.teaching import exercises  # noqa: F401  (importing registers them)
from wordbyword.teaching.display import box, escape, note, show_code
from wordbyword.teaching.exercise import EXERCISES, Exercise, Function


@dataclass(repr=False)
class Verdict:
    """True only if the answer passed."""

    name: str
    status: Literal["passed", "failed", "not attempted"]
    message: str
    example: str = ""  # a small input, with what was expected and what came

    def __bool__(self) -> bool:
        return self.status == "passed"

    def __repr__(self) -> str:
        return f"{self.name}: {self.status}. {self.message}\n{self.example}".strip()

    def _repr_html_(self) -> str:
        example = f"<pre>{escape(self.example)}</pre>" if self.example else ""
        body = f"<b>{escape(self.name)}: {self.status}.</b> {escape(self.message)}{example}"
        return box(body, {"passed": "good", "failed": "bad"}.get(self.status, "plain"))


def find(exercise: Function | str) -> Exercise:
    name = exercise if isinstance(exercise, str) else getattr(exercise, "__name__", repr(exercise))
    if name not in EXERCISES:
        raise unknown("exercise", name, list(EXERCISES))
    return EXERCISES[name]


def check(answer: Function, name: str | None = None) -> Verdict:
    """Check a function against the exercise of the same name, on seeded random inputs."""
    try:
        exercise = find(name or answer)
    except WordByWordError as error:
        return Verdict(
            "check", "failed", f"Give check your function, under the stub's name: {error}"
        )
    name = exercise.solution.__name__
    return _mark(answer, _key(exercise), f'Try hint("{name}"), or solution("{name}").')


def answer_key(name: str) -> str:
    """An exercise's inputs and results, as text for a hidden test. It holds none of its code."""
    return base64.b64encode(zlib.compress(pickle.dumps(_key(find(name))))).decode()


def check_by_key(answer: Function, key: str) -> Verdict:
    """`check`, where the exercise is not defined. Give it only what `answer_key` made."""
    return _mark(answer, pickle.loads(zlib.decompress(base64.b64decode(key))), "")


class _Key(NamedTuple):
    name: str
    parameters: list[str]
    trials: list[tuple[Any, ...]]
    expected: list[Any]
    mistakes: dict[str, list[Any]]  # for each diagnosis, the results that give it away
    bug_hunt: bool


def _key(exercise: Exercise) -> _Key:
    solution, trials = exercise.solution, exercise.trials()
    mistakes = {diagnosis: _outcomes(f, trials) for diagnosis, f in exercise.mistakes.items()}
    parameters, expected = list(inspect.signature(solution).parameters), _outcomes(solution, trials)
    return _Key(solution.__name__, parameters, trials, expected, mistakes, exercise.bug_hunt)


def _mark(answer: Function, key: _Key, help_: str) -> Verdict:
    name, trials, expected, got = key.name, key.trials, key.expected, _outcomes(answer, key.trials)
    if all(isinstance(outcome, NotImplementedError) for outcome in got):
        return Verdict(name, "not attempted", help_)
    wrong = next((i for i in range(len(trials)) if not _same(got[i], expected[i])), None)
    if wrong is None:
        return Verdict(name, "passed", f"It agrees with ours on {len(trials)} random inputs.")

    shown = [
        *zip(key.parameters, trials[wrong]),
        ("expected", expected[wrong]),
        ("got", got[wrong]),
    ]
    example = "\n".join(f"{label} = {_show(value, len(label) + 3)}" for label, value in shown)
    for i, (diagnosis, results) in enumerate(key.mistakes.items()):
        if all(map(_same, got, results)):
            if key.bug_hunt and i == 0:
                return Verdict(name, "not attempted", f"The bug is still there. {help_}", example)
            return Verdict(name, "failed", f"Likely mistake: {diagnosis}.", example)
    return Verdict(name, "failed", f"{_symptom(got[wrong], expected[wrong])} {help_}", example)


def hint(exercise: Function | str) -> None:
    found = find(exercise)
    bug = f"The bug: {next(iter(found.mistakes))}. " if found.bug_hunt else ""
    note(bug + found.hint, "notice")


def solution(exercise: Function | str) -> None:
    show_code(find(exercise).worked_solution())


def yours(answer: Function) -> Function:
    """For a real run: the learner's function if it passes, and until then ours."""
    name = find(answer).solution.__name__
    if check(answer):
        note(f"Running with your {name}.", "good")
        return answer
    note(f"Running with our {name}. Once yours passes, run this cell again to use it.")
    return find(answer).solution


def _outcomes(function: Function, trials: list[tuple[Any, ...]]) -> list[Any]:
    """Each call's result, or the exception that it raised. Only the first call may print."""
    outcomes: list[Any] = []
    for arguments in trials:
        with warnings.catch_warnings(), redirect_stdout(io.StringIO() if outcomes else sys.stdout):
            warnings.simplefilter("ignore")
            try:
                outcomes.append(function(*copy.deepcopy(arguments)))
            except Exception as error:
                outcomes.append(error)
    return outcomes


def _plain(value: Any) -> Any:
    """Tensors, arrays and tuples as nested lists, so that the container does not matter."""
    if isinstance(value, torch.Tensor | np.ndarray | np.generic):
        return value.tolist()
    return [_plain(item) for item in value] if isinstance(value, list | tuple) else value


def _same(a: Any, b: Any) -> bool:
    a, b = _plain(a), _plain(b)
    if isinstance(a, Exception) or isinstance(b, Exception):
        return type(a) is type(b)
    if isinstance(a, list) and isinstance(b, list):
        return len(a) == len(b) and all(map(_same, a, b))
    if isinstance(a, int | float) and isinstance(b, int | float):
        return math.isclose(a, b, rel_tol=1e-4, abs_tol=1e-5) or (math.isnan(a) and math.isnan(b))
    return bool(a == b)


def _symptom(got: Any, expected: Any) -> str:
    if isinstance(got, Exception):
        frames = traceback.extract_tb(got.__traceback__)[1:]
        where = f" at `{frames[0].line}`" if frames and frames[0].line else ""
        return f"Your code raised {type(got).__name__}{where}."
    if got is None:
        return "Your function returned nothing: is a `return` missing?"
    if hasattr(got, "shape") and hasattr(expected, "shape") and got.shape != expected.shape:
        return f"Your result has shape {tuple(got.shape)}, not {tuple(expected.shape)}."
    return "Your result differs from ours, in a way that we do not recognise."


def _show(value: Any, indent: int) -> str:
    if isinstance(value, Exception):
        return f"{type(value).__name__}: {value}"
    if isinstance(value, tuple):
        return f",\n{' ' * indent}".join(_show(item, indent) for item in value)
    if isinstance(value, torch.Tensor):
        value = np.array(value.tolist())
    if isinstance(value, np.ndarray):
        text = np.array2string(value, precision=3, suppress_small=True, prefix=" " * indent)
        return text.replace("\n\n", "\n")
    return f"{value:.4g}" if isinstance(value, float) else repr(_plain(value))[:500]
