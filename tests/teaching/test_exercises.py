"""Every exercise takes right answers, and refuses wrong ones."""

import ast
import copy
import inspect

import numpy as np
import pytest

from wordbyword.teaching import check, hint
from wordbyword.teaching.exercise import EXERCISES
from wordbyword.teaching.marking import key_of, mark
from wordbyword.teaching.solutions import worked_solution

NAMES = list(EXERCISES)
MISTAKES = [(name, i) for name in NAMES for i in range(len(EXERCISES[name].mistakes))]


def defined(source, name, lessons):
    namespace = dict(lessons[name][1])
    exec(source, namespace)
    return namespace[name]


@pytest.mark.parametrize("name", NAMES)
def test_the_stub_is_not_attempted_and_the_solution_passes_when_pasted(name, lessons):
    *stub, last_line = lessons[name][0].splitlines()
    namespace = dict(lessons[name][1])
    exec("\n".join(stub), namespace)
    assert eval(last_line, namespace).status == "not attempted"
    pasted = defined(worked_solution(EXERCISES[name]), name, lessons)
    assert check(pasted).status == "passed"
    if name in namespace:
        assert inspect.signature(namespace[name]) == inspect.signature(pasted)


@pytest.mark.parametrize("name", NAMES)
def test_a_right_answer_written_another_way_passes(name, answers):
    verdict = check(answers[name], name)
    assert verdict, verdict


@pytest.mark.parametrize("name, i", MISTAKES)
def test_each_mistake_gets_its_own_diagnosis(name, i, capsys):
    diagnosis, mistake = list(EXERCISES[name].mistakes.items())[i]
    verdict = check(mistake, name)
    assert not verdict and "expected = " in verdict.example and "got = " in verdict.example
    if EXERCISES[name].bug_hunt and i == 0:  # the planted bug is named only on request
        hint(name)
        assert "still there" in verdict.message and diagnosis[:20] in capsys.readouterr().out
    else:
        assert diagnosis in verdict.message


@pytest.mark.parametrize("name", NAMES)
def test_nonsense_fails_without_a_traceback(name):
    key = key_of(EXERCISES[name])
    for result in [None, "<b>", object(), np.zeros((2, 2)), {1: np.ones(2)}, (1, 2), [[], 2, 3]]:
        verdict = mark(lambda *_, result=result: result, key)
        assert verdict.status == "failed" and verdict._repr_html_().count("<b>") == 1


SWAPS = {
    ast.Add: ast.Sub, ast.Sub: ast.Add, ast.Mult: ast.Div, ast.Div: ast.Mult, ast.Pow: ast.Mult,
    ast.MatMult: ast.Mult, ast.FloorDiv: ast.Mod, ast.Mod: ast.FloorDiv, ast.Eq: ast.NotEq,
    ast.NotEq: ast.Eq, ast.GtE: ast.Gt, ast.In: ast.NotIn, ast.NotIn: ast.In,
}  # fmt: skip


def slips(node):
    """What a careless hand might write in place of this piece of code."""
    changed = copy.deepcopy(node)
    match node:
        case ast.BinOp() | ast.AugAssign() if type(node.op) in SWAPS:
            changed.op = SWAPS[type(node.op)]()
            yield changed
            if isinstance(node, ast.BinOp):
                yield node.left
        case ast.Compare(ops=[op]) if type(op) in SWAPS:
            changed.ops = [SWAPS[type(op)]()]
            yield changed
        case ast.Constant(value=bool(value)):
            yield ast.Constant(not value)
        case ast.Constant(value=int(value) | float(value)):
            yield ast.Constant(value + 1)
        case ast.UnaryOp(operand=inner) | ast.Attribute(value=inner, attr="T" | "mT"):
            yield inner
        case ast.Call(func=function, args=arguments):
            yield from (first for first in arguments[:1] if not isinstance(first, ast.Starred))
            if isinstance(function, ast.Attribute):
                yield function.value
        case ast.Expr(value=ast.Call()) | ast.Break():
            yield ast.Pass()


def variants(source):
    """Each slip that can be made in the last definition: how to name it, and the whole source."""
    tree = ast.parse(source)
    for parent in ast.walk(tree.body[-1]):
        for field, value in ast.iter_fields(parent):
            if isinstance(parent, ast.arguments):
                continue  # default values
            for i, node in enumerate(value if isinstance(value, list) else [value]):
                for slip in slips(node):
                    changed = [*value[:i], slip, *value[i + 1 :]] if value is not node else slip
                    setattr(parent, field, changed)
                    yield f"{ast.unparse(node)} → {ast.unparse(slip)}", ast.unparse(tree)
                    setattr(parent, field, value)


@pytest.mark.parametrize("name", NAMES)
def test_a_slip_in_the_solution_fails_unless_it_is_harmless(name, lessons, root):
    key, tried, passed = key_of(EXERCISES[name]), 0, set()
    assert mark(defined(worked_solution(EXERCISES[name]), name, lessons), key)
    for slip, source in variants(worked_solution(EXERCISES[name])):
        tried += 1
        if mark(defined(source, name, lessons), key):
            passed.add(slip)
    listed = (root / "tests/inputs/harmless-slips.txt").read_text(encoding="utf-8").splitlines()
    harmless = {line.removeprefix(f"{name}: ") for line in listed if line.startswith(f"{name}: ")}
    assert tried > len(passed) and passed <= harmless
