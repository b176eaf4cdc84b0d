import re

import pytest

from wordbyword.corpora.phrasebook import _FORMS, Tree, _grammar, _pair, phrasebook
from wordbyword.resources import shipped
from wordbyword.text.tokenise import tokenise


def test_size_and_variety():
    pairs = phrasebook().pairs
    lengths = [len(pair.source.split()) for pair in pairs]
    assert len({pair.source for pair in pairs}) == 20_000
    assert min(lengths) == 3 and max(lengths) > 25
    assert 0.2 < sum(length >= 15 for length in lengths) / len(lengths) < 0.3
    assert len({token for pair in pairs for token in tokenise(pair.source.lower())}) > 500
    assert not any(set("{}#/|_*") & set(pair.source + pair.target) for pair in pairs)


def test_the_seed_decides():
    assert phrasebook(50).pairs == phrasebook().pairs[:50] != phrasebook(50, seed=1).pairs


def test_alignments_link_translations_and_cross():
    crossing = 0
    known = {"yesterday": "昨天", "tea": "茶", "hospital": "医院", "tom": "汤姆", "nurse": "护士"}
    for pair in phrasebook().pairs[:3000]:
        source, target = tokenise(pair.source.lower()), tokenise(pair.target)
        assert len(target) == len(pair.target)
        links = sorted(pair.alignment)
        for i, word in enumerate(source):
            if word in known:
                assert "".join(target[t] for s, t in links if s == i) == known[word]
        first = [min(t for s, t in links if s == i) for i in sorted({s for s, _ in links})]
        crossing += first != sorted(first)
    assert crossing > 1500


def test_probe_sentences_use_the_phrasebooks_words():
    words = {token for pair in phrasebook().pairs for token in tokenise(pair.source.lower())}
    for english, _ in shipped("probes")["pairs"]:
        assert set(tokenise(english.lower())) <= words


def parses(name, words, form=""):
    """Each tree of `name` that spells the start of `words`, with the words that are left."""
    rules = _grammar()[name.rstrip("0123456789")]
    for rule in {id(rule): rule for rule in rules}.values():
        states = [({}, words)]
        for slot, wanted, text, _ in rule.sides[0]:
            if slot:
                states = [
                    (children | {slot: tree}, rest)
                    for children, left in states
                    for tree, rest in parses(slot, left, form if wanted == "*" else wanted)
                ]
            else:
                text = text.split("/")[_FORMS[form]] if "/" in text else text
                part = spelled(text.replace("_", " "))
                states = [(c, left[len(part) :]) for c, left in states if left[: len(part)] == part]
        yield from ((Tree(rule, children), left) for children, left in states)


def spelled(english):
    return ["a" if word == "an" else word for word in re.findall(r"\w+|\S", english.lower())]


def translations(english):
    trees = parses("sentence", spelled(english))
    return {_pair(tree, 0).target for tree, left in trees if not left}


def test_the_grammar_translates_the_probes_as_they_are_given():
    for english, chinese in shipped("probes")["pairs"]:
        assert translations(english) == {chinese}


def test_a_sentence_has_one_translation():
    for pair in phrasebook().pairs[:150]:
        assert translations(pair.source) == {pair.target}


def test_a_draw_named_twice_is_aligned_mention_by_mention():
    pair = next(p for p in phrasebook().pairs if re.search("with Mary .*, but Mary", p.source))
    places = [i for i, word in enumerate(tokenise(pair.source)) if word == "Mary"]
    linked = [{t for s, t in pair.alignment if s == i} for i in places]
    assert linked == [set(range(*found.span())) for found in re.finditer("玛丽", pair.target)]


@pytest.mark.parametrize(
    "english, chinese",
    [
        (r"^(Where|When|How) did ", r"是(在哪里|什么时候|怎么).+的"),
        (r", and ", r"，(然后|还)"),
        (r", but ", r"本来.+，但是|想.+，但是.+想|喜欢.+更喜欢|贵，但是.+便宜|太.了，但是.+合身"),
        (r" for (half an hour|an hour|\w+ hours|\w+ minutes)", r"了\w{1,2}(个小时|分钟)"),
        (r" (is|are) going ", r"要.*去"),
        (r"\bnever\b", r"从不[吃喝]"),
        (r"\balways\b", r"总是坐.+上班"),
        (r" than ", r"比"),
    ],
)
def test_what_the_english_calls_for(english, chinese):
    pairs = [pair for pair in phrasebook().pairs if re.search(english, pair.source)]
    assert pairs and not [pair[:2] for pair in pairs if not re.search(chinese, pair.target)]


@pytest.mark.parametrize(
    "fault",
    [
        r"(?<!太[冷热大贵小长短紧])(?<!卖完)了[，。？]",  # 了 at the end of a clause about an event
        r"什么时候会",
        r"新的",
        r"正在在|正(?!在)",
        r"就会",
        r"和一个",
        r"was (very|extremely) sweet",
        r"There are (four|five|six|seven|eight|nine|ten) \w+ (on|in) the (?!farm)",
        r"(?i)\b(Tom|Mary|my father)\b[^,]*\b(with|and|met|for|gave|than) \1\b",
        r"(with|for|met) (his|her) ",
        r"\bwill\b.*\b(yesterday|last)\b|\b(did|went|was)\b.*\b(tomorrow|next)\b",
        r"(lunch|dinner) .*(morning|afternoon)",
    ],
)
def test_what_never_occurs(fault):
    assert not [p[:2] for p in phrasebook().pairs if re.search(fault, f"{p.source} {p.target}")]
