import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from wordbyword.corpora.phrasebook import phrasebook
from wordbyword.resources import shipped
from wordbyword.teaching.dictionary import NAME, entries, look_up
from wordbyword.teaching.glossary import annotated, token_labels
from wordbyword.teaching.reading import read


def sounds(sentence):
    return annotated(sentence).split("\n")[1].split()


def glosses(sentence):
    return annotated(sentence).split("\n")[2].split(" · ")


def test_pinyin_and_glosses():
    assert annotated("我喜欢茶。") == "我喜欢茶。\nwǒ xǐhuan chá\nI · like · tea"
    assert annotated("図書館", "ja") == "図書館" and annotated("<unk> 3。") == "<unk> 3。"
    labels = token_labels(["tom", "银", "行", "。", "</s>"])
    assert labels == ["tom", "bank  ·  yín 银", "bank  ·  háng 行", "。", "</s>"]


@pytest.mark.parametrize(
    ("sentence", "expected"),
    [
        ("爸爸喜欢鹦鹉。", "bàba xǐhuan yīngwǔ"),
        ("熊猫在哪儿？", "xióngmāo zài nǎr"),
        ("这儿有一点儿沙子。", "zhèr yǒu yīdiǎnr shāzi"),
        ("三只鸭子只吃米饭。", "sān zhī yāzi zhǐ chī mǐfàn"),
        ("乌龟爬得很慢。", "wūguī pá de hěn màn"),
        ("我们得修屋顶。", "wǒmen děi xiū wūdǐng"),
        ("安娜得了金牌。", "ānnà dé le jīnpái"),
        ("猫高兴地看着鱼。", "māo gāoxìng de kàn zhe yú"),
        ("这块地很贵。", "zhè kuài dì hěn guì"),
        ("竹子很长，也长得很快。", "zhúzi hěn cháng yě zhǎng de hěn kuài"),
        ("奶奶教我弹吉他。", "nǎinai jiāo wǒ tán jítā"),
        ("保罗还没还钱。", "bǎoluó hái méi huán qián"),
        ("爷爷种了两种梨。", "yéye zhòng le liǎng zhǒng lí"),
        ("海伦穿着雨衣。", "hǎilún chuān zhe yǔyī"),
        ("护士都会游泳。", "hùshi dōu huì yóuyǒng"),
        ("对不起，这个不对。", "duìbuqǐ zhège bù duì"),
        ("谁有一个绿色的球？", "shéi yǒu yī gè lǜsè de qiú"),
        ("女儿六岁。", "nǚ'ér liù suì"),
    ],
)
def test_a_sound_depends_on_the_word_and_its_neighbours(sentence, expected):
    assert sounds(sentence) == expected.split()


def test_a_word_is_glossed_whole_and_in_its_everyday_sense():
    assert glosses("海伦马上来。") == ["Helen", "immediately", "come"]
    assert glosses("企鹅和骆驼") == ["penguin", "and / with", "camel"]
    assert "lake" in glosses("天鹅在湖里。") and "Monday" in glosses("他下星期一会来。")


def test_what_the_dictionary_lacks_is_cut_into_everyday_words():
    assert glosses("任何人") == ["any", "person"] and glosses("十分钟") == ["ten", "minute"]
    assert glosses("𡡡") == ["?"]


def test_numbers_and_foreign_words_are_kept():
    for line in (sounds, glosses):
        assert {"Anna", "10:30", "3.5", "25"} <= set(line("Anna在10:30买了3.5公斤梨和25本书。"))


def test_counters_are_told_apart():
    found = glosses("一顶帽子，两本书，三只猫，四把伞")
    assert found[1::3] == [
        f"(counter: {of})" for of in ("hats", "books", "animals", "handled things")
    ]
    assert "(object mark)" in glosses("请把伞给我。")


def test_traditional_script_reads_as_simplified():
    traditional = annotated("媽媽看著銀行裡的烏龜。").split("\n")
    assert traditional[0] == "媽媽看著銀行裡的烏龜。"
    assert traditional[1:] == annotated("妈妈看着银行里的乌龟。").split("\n")[1:]


def test_labels_for_pieces_digits_and_special_tokens():
    tokens = ["▁我的", "<unk>", "<space>", "3", "只", "猫。", "▁", "", "哪", "儿", "2本", "</s>"]
    assert token_labels(tokens) == [
        "I (of)  ·  wǒ de ▁我的",
        *tokens[1:4],
        "(counter: animals)  ·  zhī 只",
        "cat  ·  māo 猫。",
        *tokens[6:8],
        "where  ·  nǎ 哪",
        "where  ·  r 儿",
        "2 (counter: books)  ·  2 běn 2本",
        "</s>",
    ]


@settings(deadline=None)
@given(st.lists(st.text("得只儿著乾々〇𡡡_ \n▁3a.%") | st.text(max_size=4)))
def test_any_tokens_get_a_label_each(tokens):
    labels = token_labels(tokens)
    assert len(labels) == len(tokens) and all(map(str.endswith, labels, tokens))
    assert annotated("".join(tokens)).startswith("".join(tokens))


def test_every_word_of_the_phrasebook_has_a_gloss():
    words = {w.text: w for pair in phrasebook().pairs[:5000] for w in read(pair.target)}
    assert [w for w in words.values() if w.gloss in ("?", NAME) or "?" in w.syllables] == []


def test_a_hint_is_taken_only_if_the_dictionary_agrees():
    assert look_up("牛奶", "milk")[1] == "milk" and look_up("老虎", "tigers")[1] == "tiger"


def test_overrides_are_short_unique_and_have_a_syllable_for_each_character():
    tables = shipped("glosses")
    rows = {name: [row.split(" | ") for row in tables[name]] for name in tables}
    usual = rows["words"] + rows["whole"]
    assert len({word for word, *_ in usual}) == len(usual)
    assert all(len(gloss.replace("/", "").split()) <= 3 for *_, gloss in usual + rows["rules"])
    for word, *_, sound, _ in [r for r in usual + rows["counters"] + rows["rules"] if len(r) > 2]:
        assert len(sound.split()) == len(word), word
    assert all(word in entries() for (word,) in rows["apart"])


def test_the_dictionary_is_read_only_when_needed():
    code = "from wordbyword.teaching import dictionary as d; print(d.entries.cache_info().currsize)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "0"
