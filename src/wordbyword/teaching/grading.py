"""Mark an assignment's answers, from keys that hold results and none of the solutions' code."""

import atexit
import base64
import gc
import io
import pickle
import pkgutil
import sys
import zlib
from collections.abc import Sequence
from contextlib import redirect_stderr
from typing import Any

from IPython.display import display

from wordbyword.collector import skip_the_last_search, uncollected
from wordbyword.errors import WordByWordError
from wordbyword.teaching.borrowing import borrowed, calls_to
from wordbyword.teaching.checking import find
from wordbyword.teaching.edition import use_edition
from wordbyword.teaching.exercise import EXERCISES
from wordbyword.teaching.marking import Key, Verdict, key_of, mark


class NoMarks(AssertionError):
    """nbgrader gives a cell its points unless it raises an error."""

    def _render_traceback_(self) -> list[str]:  # what Jupyter and the feedback show
        return str(self).splitlines()


def answer_key(name: str, every: int = 1) -> str:
    """An exercise's inputs and results as text: for all of its trials, or for every few."""
    try:
        packed = pickle.dumps(key_of(find(name), every))
    except (pickle.PicklingError, AttributeError) as error:
        raise WordByWordError(
            f"{name} is checked with something that has no name, such as a lambda: use def"
        ) from error
    return base64.b64encode(zlib.compress(packed)).decode()


def grade(
    name: str, key: str | None = None, given: Sequence[str] = (), edition: str = "en"
) -> None:
    """Show that the caller's answer of this name passes, or raise an error that says why not.

    `key` is from `answer_key`, and must be trusted like code. `given` names the parts of this
    package that an answer may use.
    """
    use_edition(edition)
    unpacked = pickle.loads(zlib.decompress(base64.b64decode(key))) if key else key_of(find(name))
    allowed = [pkgutil.resolve_name(one) for one in given]
    # nbgrader takes even a progress bar on standard error for a failure.
    with redirect_stderr(io.StringIO()), uncollected():
        verdict = _verdict(unpacked, sys._getframe(1).f_globals, allowed)
        gc.freeze()  # or a third of the time goes on searching PyTorch's modules for garbage
        atexit.register(skip_the_last_search)
    if not verdict:
        raise NoMarks(repr(verdict))
    display(verdict)


def _verdict(key: Key, namespace: dict[str, Any], allowed: list[Any]) -> Verdict:
    if key.name not in namespace:
        return Verdict(key.name, "not attempted", f"Define {key.name}.")
    answer, known = namespace[key.name], EXERCISES.get(key.name)
    if not (taken := borrowed(answer, namespace, allowed)):
        with calls_to(known.solution if known else None, namespace) as calls:
            verdict = mark(answer, key)
        if not calls:
            return verdict
        taken = "the course's own solution"
    rule = "An answer may use nothing from the course's package but what the set-up cell gives it."
    return Verdict(key.name, "failed", f"It uses {taken}. {rule}")
