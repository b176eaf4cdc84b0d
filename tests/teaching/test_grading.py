import sys

import pytest

from wordbyword.teaching.attempt import TooSlow, attempt
from wordbyword.teaching.grading import NoMarks, answer_key, grade

HOME = "wordbyword.teaching.exercises.attention"
RIGHT = "def score(q, k): return q @ k.mT / k.shape[-1] ** 0.5"


def graded(source, name="score", given=()):
    call = f"grade({name!r}, {answer_key(name)!r}, {given!r})"
    exec(f"{source}\n{call}", {"__name__": "__main__", "grade": grade})


@pytest.mark.parametrize(
    "source",
    [
        f"from {HOME} import score",
        f"from {HOME} import score as ours\nscore = lambda q, k: ours(q, k)",
        f"def score(q, k):\n    from {HOME} import score\n    return score(q, k)",
        f"import {HOME} as a\ndef f(q, k): return a.score(q, k)\nscore = lambda *a: f(*a)",
        f"import functools, {HOME} as a\nscore = functools.partial(a.score)",
        f"import torch, {HOME} as a\nscore = torch.enable_grad()(a.score)",
        f"import {HOME} as a\nkept = {{1: [a.score]}}\ndef score(q, k): return kept[1][0](q, k)",
        f"import {HOME} as a\ndef score(q, k, f=a.score): return f(q, k)",
        f"import sys\ndef score(q, k): return sys.modules[{HOME!r}].score(q, k)",
        "from wordbyword.teaching import yours\nscore = yours('score')",
        "from wordbyword.teaching.checking import find\n"
        "def score(q, k): return find('score').solution(q, k)",
        "from wordbyword.models.classic import ClassicDotAttention as C\n"
        "def score(q, k): return C(4, 4).score(q, k)",
    ],
)
def test_an_answer_that_leans_on_the_package_earns_nothing(source):
    with pytest.raises(NoMarks, match="It uses (wordbyword|the course's own solution)"):
        graded(source)


@pytest.mark.parametrize(
    "source",
    [
        "from wordbyword.models.classic import ClassicDotAttention as TranslationModel",
        "from wordbyword.models.classic import *\nclass TranslationModel(ClassicDotAttention): 1",
        "from wordbyword.models.tuned_gru import DotAttention as TranslationModel",
    ],
)
def test_nor_does_a_class_of_ours_or_its_heir(source):
    with pytest.raises(NoMarks, match="It uses wordbyword"):
        graded(source, "TranslationModel")


def test_what_is_given_may_be_used_but_is_no_way_to_the_solution():
    given = [f"{HOME}.summarise"]
    graded(f"from {HOME} import summarise\n{RIGHT} if summarise else 0", given=given)
    with pytest.raises(NoMarks, match="own solution"):
        borrowing = "def score(q, k): return summarise.__globals__['score'](q, k)"
        graded(f"from {HOME} import summarise\n{borrowing}", given=given)


def test_an_honest_answer_may_have_our_names_near_it_and_may_print(capsys):
    before = sys.gettrace()
    graded(
        "import sys\nfrom wordbyword.teaching import check as shape\n"
        "def score(q, k):\n    'for wordbyword'\n    print('a bar', file=sys.stderr)\n"
        "    return q @ k.mT / k.shape[-1] ** 0.5"
    )
    printed = capsys.readouterr()
    assert "score: passed" in printed.out and not printed.err and sys.gettrace() is before


def test_a_missing_answer_earns_nothing():
    with pytest.raises(NoMarks, match="Define score"):
        graded("")


def test_a_slow_import_is_let_finish_and_then_the_clock_runs(tmp_path, monkeypatch):
    (tmp_path / "slow_to_import.py").write_text("import time\ntime.sleep(0.3)\nwhole = True")
    monkeypatch.syspath_prepend(tmp_path)

    def work():
        import slow_to_import  # noqa: F401

        while True:
            pass

    assert isinstance(attempt(work, 0.05), TooSlow) and sys.modules.pop("slow_to_import").whole
