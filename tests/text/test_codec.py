import pytest
from hypothesis import given
from hypothesis import strategies as st

from wordbyword.special_tokens import UNK
from wordbyword.text.codec import Codec
from wordbyword.text.normalise import convert_script, normalise
from wordbyword.text.tokenise import join, tokenise
from wordbyword.text.vocabulary import Vocabulary

SENTENCES = [
    ("en", "I don't know. Ask Tom, or I will."),
    ("en", '"Wait," said the well-known baker (at 7:30).'),
    ("en", "It costs $3.50, not 1,000, until 9 a.m."),
    ("sv", "Är du 18 år, Åsa?"),
    ("fr", "Qu'est-ce que c'est ?"),
    ("ru", "Я не знаю, где Москва."),
    ("zh", "我和Tom都18岁，你呢？"),
    ("ja", "図書館でコーヒーを飲みます。"),
    ("th", "ฉันชอบน้ำชา แต่เขาไม่ชอบ"),
    ("hi", "मुझे चाय पसंद है।"),
]


@given(st.one_of(st.text(), st.text("ab Z1'\".,-<>书のน้é(“")))
def test_joining_undoes_tokenising(text):
    text = normalise(text)
    assert join(tokenise(text, keep_spacing=True)) == text


@pytest.mark.parametrize("merges", [0, 10])
@pytest.mark.parametrize("language, sentence", SENTENCES)
def test_sentences_come_back_as_they_were_written(language, sentence, merges):
    codec = Codec(language, keep_spacing=True)
    codec.learn_spelling([codec.clean(sentence)], merges)
    codec.vocabulary = Vocabulary.build([codec.tokens(sentence)])
    codec = Codec.from_json(codec.to_json())
    assert codec.decode(codec.encode(sentence)) == sentence


def test_tokens_are_words_digits_and_characters():
    assert tokenise("I don't have 25.") == ["I", "don", "'t", "have", "2", "5", "."]
    assert tokenise("我和Tom。") == ["我", "和", "Tom", "。"]
    assert Codec("en").tokens("I am 18") != Codec("en").tokens("I am 80")


def test_equal_text_looks_equal():
    assert normalise("\ufeff cafe\u0301  isn’t\u00a0１８ ") == "café isn't 18"


def test_script_conversion_touches_only_chinese():
    assert convert_script("圖書館什么", "zh") == "图书馆什么"
    assert convert_script("图书馆", "zh", "traditional") == "圖書館"
    assert convert_script("圖书", "zh", "keep") == "圖书"
    assert convert_script("図書館", "ja") == "図書館"


def test_unseen_words_become_unk():
    vocabulary = Vocabulary.build([["a", "a", "b"]], min_count=2)
    assert vocabulary.encode(["a", "b", "c"]) == [4, UNK, UNK]
