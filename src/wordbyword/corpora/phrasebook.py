"""The built-in corpus: synthetic pairs with true alignments, drawn from data/phrasebook.toml."""

import random
import re
from functools import cache
from itertools import product
from typing import NamedTuple

from wordbyword.corpora.corpus import Corpus, Pair, Sentences
from wordbyword.resources import shipped

ENGLISH, CHINESE = 0, 1
_FORMS = {"": 0, "s": 1, "past": 2, "ing": 3, "measure": 1, "done": 1}
_SYMBOL = re.compile(r"\{(\w+):?([\w*]*)\}|([^\s#]+)#?(\d*)")


class Rule(NamedTuple):
    """One alternative. A symbol is (slot, form, "", "") or ("", "", text, link)."""

    sides: tuple[list[tuple[str, str, str, str]], ...]
    is_word: bool


class Tree(NamedTuple):
    rule: Rule
    children: dict[str, "Tree"]


Grammar = dict[str, list[Rule]]


def _rules(alternatives: list[str], is_word: bool) -> list[Rule]:
    rules = []
    for alternative in alternatives:
        weight, _, text = alternative.rpartition("* ")
        sides = tuple(_SYMBOL.findall(side) for side in text.split("|"))
        if "{" not in text and "#" not in text:
            sides = tuple([("", "", s[2], "1") for s in side] for side in sides)
        rules += [Rule(sides, is_word)] * int(weight or 1)
    return rules


@cache
def _grammar(first_edition: bool = False) -> Grammar:
    files = ["phrasebook", "phrasebook-1"] if first_edition else ["phrasebook"]
    return {
        name: _rules(alternatives, section == "words")
        for file in files
        for section, lists in shipped(file).items()
        for name, alternatives in lists.items()
    }


def _draw(grammar: Grammar, name: str, rng: random.Random, words: list[str]) -> Tree:
    rules = grammar[name.rstrip("0123456789")]
    rule = rules[int(rng.random() * len(rules))]  # only random() is stable across Pythons
    if rule.is_word:
        words.append(rule.sides[CHINESE][0][2])
    slots = dict.fromkeys(slot for slot, *_ in rule.sides[ENGLISH] if slot)
    return Tree(rule, {slot: _draw(grammar, slot, rng, words) for slot in slots})


def _render(tree: Tree, side: int, form: str = "", path: str = "") -> list[tuple[str, object]]:
    """Tokens, each with the link that it shares with its translation, or None."""
    tokens: list[tuple[str, object]] = []
    used: list[tuple[str, str]] = []
    for slot, wanted, text, link in tree.rule.sides[side]:
        if slot:
            below = f"{path}/{slot}.{used.count((slot, wanted))}"  # each mention has its own links
            used.append((slot, wanted))
            tokens += _render(tree.children[slot], side, form if wanted == "*" else wanted, below)
        else:
            text = text.split("/")[_FORMS[form]] if "/" in text else text
            for token in text.split("_") if side == ENGLISH else text:
                tokens.append((token, (path, link) if link else None))
    return tokens


def _pair(tree: Tree, line: int) -> Pair:
    english, chinese = _render(tree, ENGLISH), _render(tree, CHINESE)
    links = product(enumerate(english), enumerate(chinese))
    alignment = frozenset((i, j) for (i, (_, a)), (j, (_, b)) in links if a and a == b)
    source = " ".join(token for token, _ in english)
    source = re.sub(r"\ba (?=[aeiou])", "an ", re.sub(r" (?=[.,?])", "", source))
    return Pair(source[0].upper() + source[1:], "".join(t for t, _ in chinese), line, alignment)


@cache
def phrasebook(size: int = 20_000, seed: int = 0, first_edition: bool = False) -> Corpus:
    """Distinct English-Chinese pairs. Punctuation and words with no counterpart are unaligned."""
    grammar, rng = _grammar(first_edition), random.Random(seed)
    pairs: dict[str, Pair] = {}
    while len(pairs) < size:
        words: list[str] = []
        tree = _draw(grammar, "sentence", rng, words)
        if len(set(words)) == len(words):  # nobody meets themself
            pair = _pair(tree, len(pairs) + 1)
            pairs.setdefault(pair.source, pair)
    return Corpus("phrasebook", list(pairs.values()), ("en", "zh"), synthetic=True)


def phrasebook_english() -> Sentences:
    sentences = [re.findall(r"\w+|\S", pair.source.lower()) for pair in phrasebook().pairs]
    return Sentences("phrasebook", sentences, synthetic=True)


def phrasebook_glosses() -> dict[str, str]:
    """The English for each Chinese word of the grammar."""
    glosses: dict[str, str] = {}
    for rule in (rule for rules in _grammar().values() for rule in rules):
        for _, _, chinese, link in rule.sides[CHINESE]:
            if link:
                words = [s[2].split("/")[0] for s in rule.sides[ENGLISH] if s[3] == link]
                glosses.setdefault(chinese.split("/")[0], " ".join(words).replace("_", " "))
    return glosses
