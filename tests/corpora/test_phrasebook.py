from wordbyword.corpora.phrasebook import phrasebook
from wordbyword.resources import shipped
from wordbyword.text.tokenise import tokenise


def test_size_and_variety():
    pairs = phrasebook().pairs
    lengths = [len(pair.source.split()) for pair in pairs]
    assert len({pair.source for pair in pairs}) == 20_000
    assert min(lengths) == 3 and max(lengths) > 25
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
