import pytest
from hypothesis import given
from hypothesis import strategies as st

from wordbyword import load_pairs, prepare
from wordbyword.special_tokens import UNK
from wordbyword.text.codec import Codec
from wordbyword.text.normalise import convert_script, normalise, unescape
from wordbyword.text.sentences import split_sentences
from wordbyword.text.tokenise import join, tokenise
from wordbyword.text.vocabulary import Vocabulary

SENTENCES = [
    ("en", "I don't know. Ask Tom, or I will."),
    ("en", '"Wait," said the well-known baker (at 7:30).'),
    ("en", "It costs $3.50, not 1,000, until 9 a.m."),
    ("en", "iPhone owners say so. OK?"),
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


@pytest.mark.parametrize(
    "written, simplified",
    [
        ("他穿著一顶帽子", "他穿着一顶帽子"),
        ("他們討論著，看著名單，睡著了", "他们讨论着，看着名单，睡着了"),
        ("著名的著作有顯著的影響", "著名的著作有显著的影响"),
        ("显著、土著、原著、编著、什么", "显著、土著、原著、编著、什么"),
    ],
)
def test_the_particle_zhe_is_told_from_zhu(written, simplified):
    assert convert_script(written, "zh") == simplified


def test_traditional_is_that_of_today_and_is_left_alone():
    assert convert_script("他穿着大衣吃面", "zh", "traditional") == "他穿著大衣吃麵"
    for text in ("我們在台灣吃飯。", "我吃了。"):
        assert convert_script(text, "zh", "traditional") == text


def test_only_whole_entities_are_unescaped():
    assert unescape("&quot;a&#39;s&amp;quot; &amp; \x1b[31mb\x07") == '"a\'s" & b'
    assert unescape("R&D; a&notb; &copy &#27;") == "R&D; a&notb; &copy "


@pytest.mark.parametrize("subwords", [0, 20])
@pytest.mark.parametrize(
    "name, change",
    [
        ("lower-case", str),
        ("turkish-dotted-i", str),
        ("entities", lambda text: text.replace("&quot;", '"').replace("&apos;", "'")),
        ("segmented-chinese", lambda text: text.replace(" ", "")),
    ],
)
def test_targets_come_back_as_the_corpus_spells_them(root, name, change, subwords):
    data = prepare(load_pairs(root / f"tests/inputs/text/{name}.tsv"), subwords=subwords)
    written = {pair.line: change(pair.target) for pair in data.corpus.pairs}
    for pair, (_, ids) in zip(data.pairs.train, data.train, strict=True):
        assert data.target.decode(ids) == written[pair.line]
    if name == "turkish-dotted-i":
        assert data.target.tokens("İki Işık") == data.target.tokens("iki ışık")


@pytest.mark.parametrize("learned, spaces", [("ฉัน ชอบ ชา", 0), ("ฉันชอบน้ำชา แต่เขาไม่ชอบ", 1)])
def test_thai_keeps_its_spaces_unless_it_was_segmented(learned, spaces):
    codec = Codec("th", keep_spacing=True)
    codec.learn_spelling([learned])
    assert codec.tokens("ชา แต่").count("<space>") == spaces


@pytest.mark.parametrize(
    "language, line",
    [
        ("en", "Go home.| Don't open the door!| Why?"),
        ("und-Latn", "Mr. Smith paid 3.50 at 9 a.m. on Monday.| J. K. Lee left."),
        ("und-Latn", "Det är t.ex. bra.| Ja."),
        ("en", '"Why?" he asked.| Wait... what?'),
        ("en", "go home .| don't open it ."),
        ("de", "Am 3. Mai kam Dr. Kern.| Gut."),
        ("zh", "回家。|他说：“好。”|不要开门！"),
    ],
)
def test_a_line_is_cut_at_the_ends_of_sentences_alone(language, line):
    assert split_sentences(line.replace("|", ""), language) == [s.strip() for s in line.split("|")]


def test_unseen_words_become_unk():
    vocabulary = Vocabulary.build([["a", "a", "b"]], min_count=2)
    assert vocabulary.encode(["a", "b", "c"]) == [4, UNK, UNK]


def test_a_mark_that_has_two_widths_is_written_in_the_corpuss_commoner_one():
    codec = Codec("zh", keep_spacing=True)
    codec.learn_spelling(["好吗？", "是吗？", "对吗?", "好,走", "来,坐", "是，好", "好。"])
    codec = Codec.from_json(codec.to_json())
    assert codec.tokens("好吗?") == codec.tokens("好吗？") == ["好", "吗", "？"]
    assert join(codec.tokens("好，是3.5吗...")) == "好,是3.5吗..."
