import pytest
from hypothesis import given
from hypothesis import strategies as st

from wordbyword.corpora.corpus import Pair
from wordbyword.text.normalise import normalise
from wordbyword.text.numbers import (
    hide_numbers,
    numbers_are_copied,
    practice_pairs,
    restore_numbers,
    share_kept,
    usual_separators,
)


@pytest.mark.parametrize(
    "number", ["7", "-5", "1,250", "3.14", "10 000", "7:45", "40%", "555-1234", "2020/6/3", "②"]
)
def test_a_number_is_hidden_whole(number):
    assert hide_numbers(f"It is {number}, or 15.") == ("It is ①, or ②.", [number, "15"])


@given(st.lists(st.sampled_from(["a", "5", "15", "1,250", "①", "③", "２", "茶"]), max_size=6))
def test_restoring_undoes_hiding(words):
    sentence = " and ".join(words)
    assert restore_numbers(*hide_numbers(sentence), {}) == normalise(sentence)


@pytest.mark.parametrize("text", ["①②", "①,②", "①.②", "① ②", "①345", "12②"])
def test_two_numbers_never_join_into_a_third(text):
    assert restore_numbers(text, ["12", "345"], {}) == "12, 345"


def test_a_time_of_day_takes_no_oclock():
    assert restore_numbers("①点钟到②点", ["7:45", "8"], {}) == "7:45到8点"


def test_practice_finds_numbers_in_digits_and_in_words():
    pairs = [
        Pair("On May 3, 1950.", "1950年5月3日。"),
        Pair("He is 30.", "他三十岁。"),
        Pair("Two cats.", "两只猫。"),
        Pair("It is 50,000 yen.", "5万日元。"),
        Pair("Three hundred.", "三百。"),
        Pair("A cat.", "一只猫。"),
    ]
    assert [(source.text, target.text) for source, target in practice_pairs(pairs)] == [
        ("On May ①, ②.", "②年5月①日。"),
        ("He is ①.", "他①岁。"),
        ("① cats.", "①只猫。"),
    ]


@pytest.mark.parametrize(
    "targets, written",
    [
        (["1.000 und 2,5"], "1.250,75"),
        (["1 000 och 2,5"], "1 250,75"),
        (["1000和2.5"], "1250.75"),
        (["1000和2.5", "1,000和2.5"], "1,250.75"),
        (["1,000, 25"], "1,250.75"),
        (["1,000, 2:5"], "1,250.75"),
        ([], "1,250.75"),
    ],
)
def test_separators_follow_the_corpus(targets, written):
    separators = usual_separators(Pair("1,000 and 2.5", target) for target in targets)
    assert restore_numbers("①", ["1,250.75"], separators) == written
    assert restore_numbers("①", ["3.11.7"], separators) == "3.11.7"


def test_numbers_are_not_copied_where_they_are_the_task(data):
    def copied(pairs, among):
        return numbers_are_copied([Pair(*pair) for pair in pairs] + data.pairs.train[:among])

    assert copied([], 100) and copied([(f"Page {n}.", f"第{n}页。") for n in range(30)], 100)
    assert not copied([(f"{n} plus 1", str(n + 1)) for n in range(2, 32)], 100)
    assert not copied([(f"May {n}", f"05-{n}") for n in range(30)], 0)


def test_the_share_kept_counts_whole_numbers():
    assert share_kept(["1,250 or 5", "7 and 7"], ["1250或15", "7"]) == 0.5
