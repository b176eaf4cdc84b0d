"""An exercise's solution as text that a learner can paste."""

import ast
import inspect
import re
import textwrap

from wordbyword.teaching.exercise import Exercise


def worked_solution(exercise: Exercise) -> str:
    """Its source under the exercise's name, without types that a lesson has not imported."""
    sources = (inspect.getsource(thing) for thing in (*exercise.uses, exercise.solution))
    source = "\n\n".join(map(textwrap.dedent, sources))
    source = re.sub(rf"(?<=def |ass ){exercise.solution.__name__}\b", exercise.name, source)
    source = re.sub(r"(?s)\bdef \w+\(.*?:(?=\n|  #)", _plain_heading, source)
    source = re.sub(r"  # type: .*", "", source)
    return re.sub(r"(?m)^( +[\w.]+): [^=\n]+ = ", r"\1 = ", source)


def _plain_heading(heading: re.Match[str]) -> str:
    (function,) = ast.parse(f"{heading[0]} ...").body
    assert isinstance(function, ast.FunctionDef)
    for node in ast.walk(function):
        if isinstance(node, ast.arg):
            node.annotation = None
    return f"def {function.name}({ast.unparse(function.args)}):"
