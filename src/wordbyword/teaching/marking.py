"""Try an answer, and name the likely mistake by finding one that behaves the same."""

import copy
import inspect
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import starmap
from typing import Any, Literal, NamedTuple

import torch

from wordbyword.teaching.attempt import TooSlow, attempt, explained, misplaced, unwritten
from wordbyword.teaching.comparing import difference, labelled, same, unfit
from wordbyword.teaching.display import box, escape
from wordbyword.teaching.edition import say
from wordbyword.teaching.exercise import Behaviour, Exercise, Function

CALL_SECONDS, BEHAVIOUR_SECONDS = 5.0, 30.0
Arguments = tuple[Any, ...]


@dataclass(repr=False)
class Verdict:
    """True only if the answer passed."""

    name: str
    status: Literal["passed", "failed", "not attempted"]
    message: str
    example: str = ""  # a small input with what was expected and what came, or a list of checks

    def __post_init__(self) -> None:
        self.message = say(self.message)

    def __bool__(self) -> bool:
        return self.status == "passed"

    def __repr__(self) -> str:
        return f"{self._heading()} {self.message}\n{self.example}".strip()

    def _heading(self) -> str:
        headings = {
            "passed": f"{self.name}: passed.",
            "failed": f"{self.name}: failed.",
            "not attempted": f"{self.name}: not attempted.",
        }
        return say(headings[self.status])

    def _repr_html_(self) -> str:
        example = f"<pre>{escape(self.example)}</pre>" if self.example else ""
        body = f"<b>{escape(self._heading())}</b> {escape(self.message)}{example}"
        return box(body, {"passed": "good", "failed": "bad"}.get(self.status, "plain"))


class Key(NamedTuple):
    """All that marking needs to know of an exercise. It holds none of the solution's code."""

    name: str
    own_names: set[str]  # of the functions that its stub leaves to be written
    parameters: list[str]
    trials: list[Arguments]
    expected: list[Any]
    gradients: list[Any]
    mistakes: dict[str, list[Any]]  # for each diagnosis, the results that give it away
    bug_hunt: bool
    behaviours: Sequence[Behaviour]
    parts: Sequence[str]
    may_change: Sequence[str]
    compare: Function | None


def key_of(exercise: Exercise, every: int = 1) -> Key:
    solution, trials = exercise.solution, exercise.trials()[::every]

    def results(function: Function) -> list[Any]:
        return [outcome for outcome, _ in _tried(function, trials, exercise.compare)]

    return Key(
        exercise.name,
        {exercise.name, "<lambda>", *(dir(solution) if isinstance(solution, type) else ())},
        list(inspect.signature(solution).parameters),
        trials,
        results(solution),
        results(partial(_gradients, solution)) if exercise.gradients else [],
        {diagnosis: results(mistake) for diagnosis, mistake in exercise.mistakes.items()},
        exercise.bug_hunt,
        exercise.behaviours,
        exercise.parts,
        exercise.may_change,
        exercise.compare,
    )


def mark(answer: Function, key: Key, help_: str = "") -> Verdict:
    for test in (_by_results, _by_gradients, _by_device, _by_behaviour):
        if (verdict := test(answer, key, help_)) is not None:
            return verdict
    agrees = f"It agrees with ours on {len(key.trials)} inputs." if key.trials else ""
    return Verdict(key.name, "passed", agrees, _checklist(key.behaviours, len(key.behaviours)))


def _by_results(answer: Function, key: Key, help_: str) -> Verdict | None:
    tried = _tried(answer, key.trials, key.compare, quiet=False)
    got = [outcome for outcome, _ in tried]
    if got and all(unwritten(outcome) in key.own_names for outcome in got):
        return Verdict(key.name, "not attempted", help_)

    def failed(i: int, message: str, status: Any = "failed") -> Verdict:
        values = [
            *zip(key.parameters, key.trials[i]),
            (say("expected"), key.expected[i]),
            (say("got"), got[i]),
        ]
        return Verdict(key.name, status, message, "\n".join(starmap(labelled, values)))

    wrong = next((i for i in range(len(got)) if not same(got[i], key.expected[i])), None)
    if wrong is not None:
        for i, (diagnosis, results) in enumerate(key.mistakes.items()):
            if all(map(same, got, results)):
                if key.bug_hunt and i == 0:
                    return failed(wrong, f"The bug is still there. {help_}", "not attempted")
                return failed(wrong, f"Likely mistake: {diagnosis}.")
        if isinstance(got[wrong], BaseException):
            return failed(wrong, f"{explained(got[wrong])} {help_}")
        return failed(
            wrong, f"{say(difference(got[wrong], key.expected[wrong], key.parts))} {help_}"
        )
    for i, (outcome, afterwards) in enumerate(tried):
        for name, before, after in zip(key.parameters, key.trials[i], afterwards):
            if name not in key.may_change and not same(before, after):
                advice = "which its caller still needs. Make a new value, or work on a copy."
                return failed(i, f"The result is right, but it overwrites `{name}`, {advice}")
        if reason := unfit(outcome, key.expected[i], key.parts):
            return failed(i, reason)
    return None


def _by_gradients(answer: Function, key: Key, help_: str) -> Verdict | None:
    tried = _tried(partial(_gradients, answer), key.trials[: len(key.gradients)])
    needs = say("The values are right, but training needs the gradients too.")
    for (got, _), expected in zip(tried, key.gradients):
        if isinstance(got, BaseException):
            return Verdict(key.name, "failed", f"{needs} {explained(got)}")
        for name, yours, ours in zip(key.parameters, got, expected):
            if not same(yours, ours):
                none, wrong = (
                    f"No gradient reaches `{name}`:",
                    f"A wrong gradient reaches `{name}`:",
                )
                fault = say(none if yours is None else wrong)
                advice = say(
                    ".item(), .detach(), torch.tensor(...) and NumPy cut autograd's record."
                )
                return Verdict(key.name, "failed", f"{needs} {fault} {advice}")
    return None


def _by_device(answer: Function, key: Key, help_: str) -> Verdict | None:
    def work(device: torch.device) -> None:
        answer(*(a.to(device) if isinstance(a, torch.Tensor) else a for a in key.trials[-1]))

    reason = misplaced(work) if key.gradients else ""
    return Verdict(key.name, "failed", reason) if reason else None


def _by_behaviour(answer: Function, key: Key, help_: str) -> Verdict | None:
    for i, behaviour in enumerate(key.behaviours):
        error = attempt(partial(behaviour, answer), BEHAVIOUR_SECONDS, quiet=i > 0)
        if not isinstance(error, BaseException):
            continue
        if i == 0 and unwritten(error) in key.own_names:
            return Verdict(key.name, "not attempted", f"Write `{unwritten(error)}`. {help_}")
        stated = isinstance(error, AssertionError) and say(str(error))
        message = f"{stated or explained(error)} {help_}"
        return Verdict(key.name, "failed", message, _checklist(key.behaviours, i))
    return None


def _checklist(behaviours: Sequence[Behaviour], passed: int) -> str:
    signs = ["✓"] * passed + ["✗"] + ["·"] * len(behaviours)
    return "\n".join(f"{sign} {say(b.__doc__ or b.__name__)}" for sign, b in zip(signs, behaviours))


def _tried(
    function: Function, trials: list[Arguments], compare: Function | None = None, quiet: bool = True
) -> list[tuple[Any, Arguments]]:
    """Each call's result or exception, and its arguments afterwards. Only the first may print."""

    def call(*arguments: Any) -> Any:
        result = function(*arguments)
        return compare(result) if compare and result is not None else result

    tried: list[tuple[Any, Arguments]] = []
    for arguments in copy.deepcopy(trials):
        outcome = attempt(partial(call, *arguments), CALL_SECONDS, quiet or bool(tried))
        tried.append((outcome, arguments))
        if isinstance(outcome, TooSlow):
            break
    return tried


def _gradients(function: Function, *arguments: Any) -> list[Any]:
    """For each argument, the gradient of an uneven sum of the result, or None."""
    for argument in arguments:
        if isinstance(argument, torch.Tensor) and argument.is_floating_point():
            argument.requires_grad_()
    result = function(*arguments)
    if getattr(result, "requires_grad", False):
        result.backward(torch.arange(1.0, result.numel() + 1).sin().view(result.shape))
    return [getattr(argument, "grad", None) for argument in arguments]
