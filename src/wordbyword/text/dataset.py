"""From a corpus to the ids that a translator trains on."""

import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from pydantic import NonNegativeInt, PositiveInt

from wordbyword.collector import uncollected
from wordbyword.corpora.corpus import Corpus, Pair, Skipped
from wordbyword.corpora.languages import UNSPACED
from wordbyword.errors import WordByWordError
from wordbyword.settings import Settings, unknown
from wordbyword.special_tokens import UNK
from wordbyword.text.codec import Codec
from wordbyword.text.normalise import Script
from wordbyword.text.numbers import STAND_INS, usual_separators
from wordbyword.text.split import Splits, sentence_hash, sentence_key, split
from wordbyword.text.vocabulary import Vocabulary

if TYPE_CHECKING:
    from torch.utils.data import DataLoader

    from wordbyword.text.batches import Batch

MAX_TOKENS = 250  # a side; attention costs the square of this
MIN_PAIRS = 100
# A side gets subwords unasked if over this share of its validation sentences need an unknown word,
# and there are enough of them to tell.
NEEDS_SUBWORDS, ENOUGH_TO_TELL = 0.5, 20
MERGES = (2000, 1000, 500, 250, 100, 30)
Example = tuple[list[int], list[int]]  # source ids and target ids, with no special tokens


class TextSettings(Settings):
    script: Script = "simplified"
    subwords: NonNegativeInt | None = None  # merges; 0 keeps whole words; None goes by need
    min_count: PositiveInt = 2  # rarer source tokens become UNK, so that UNK is trained
    max_vocabulary: PositiveInt = 16_000
    max_length: PositiveInt | None = None  # train only on pairs of up to this many tokens a side
    prefixes: tuple[str, ...] = ()  # train only on sources that begin with one of these
    max_pairs: PositiveInt | None = None  # train only on a fixed sample of this size


@dataclass(frozen=True, repr=False)
class Dataset:
    """A corpus after the split, with vocabularies made from its training part alone."""

    corpus: Corpus
    settings: TextSettings
    pairs: Splits[Pair]
    source: Codec
    target: Codec
    train: list[Example]
    validation: list[Example]
    skipped: list[Skipped]
    replaced: str | None = None  # the fingerprint of the pairs given to `with_training`

    def __repr__(self) -> str:
        sizes = "{:,} training, {:,} validation, {:,} test".format(*map(len, self.pairs))
        vocabularies = " and ".join(
            f"{len(codec.vocabulary):,}{' subwords' * bool(codec.subwords)}"
            for codec in (self.source, self.target)
        )
        rates = "{:.1%} of source and {:.1%} of target tokens".format(*self.unknown_rates())
        return (
            f"{self.corpus!r}\n{sizes}; vocabularies of {vocabularies}\n"
            f"unknown in validation: {rates}"
        )

    def loader(
        self, part: str = "train", batch_tokens: int = 1400, seed: int = 0, **options: Any
    ) -> "DataLoader[Batch]":
        """Padded batches of like length, shuffled anew on each pass. `options` go to PyTorch."""
        from wordbyword.text.batches import loader  # only this needs PyTorch, which is slow to load

        if part not in ("train", "validation"):
            raise unknown("part", part, ["train", "validation"])
        if batch_tokens < 1 or not getattr(self, part):
            raise WordByWordError(f"no batches of {batch_tokens} tokens can be made from {part}")
        return loader(getattr(self, part), batch_tokens, seed, **options)

    def with_training(self, pairs: Iterable[Pair | Sequence[str]]) -> "Dataset":
        """Other training pairs, with the same vocabularies, validation set and test set.

        A pair whose source is in one of those two sets is left out, as is one that is too long.
        """
        held_out = {sentence_key(pair.source) for part in self.pairs[1:] for pair in part}
        corpus = replace(self.corpus, pairs=[Pair(*pair) for pair in pairs])
        cleaned = cleaned_pairs(corpus, self.source, self.target)
        train = [pair for pair in cleaned if sentence_key(pair.source) not in held_out]
        parts = self.pairs._replace(train=train)
        data = _encoded(self.corpus, self.settings, parts, self.source, self.target)
        return replace(data, replaced=replace(corpus, pairs=data.pairs.train).fingerprint())

    def read_by(self, source: Codec, target: Codec, settings: TextSettings) -> "Dataset":
        """The same sentences, cut and numbered by other codecs."""
        corpus = replace(self.corpus, languages=(source.language, target.language))
        if not self.replaced:
            return prepare_as(corpus, source, target, settings)
        return prepare_as(corpus, source, target, settings, False).with_training(self.pairs.train)

    def unknown_rates(self) -> list[float]:
        """For the source and the target, the share of the validation tokens that are UNK."""
        sides = ([i for example in self.validation for i in example[side]] for side in (0, 1))
        return [ids.count(UNK) / max(len(ids), 1) for ids in sides]

    def require_enough(self) -> None:
        """Stop unless there is something to train, validate and test on."""
        if len(self.corpus.pairs) < MIN_PAIRS or not all(self.pairs):
            sizes = "{} training, {} validation and {} test pairs".format(*map(len, self.pairs))
            raise WordByWordError(
                f"{self.corpus.name} is too small to split: it gives {sizes}. It needs at least "
                f"{MIN_PAIRS} pairs with different source sentences, and some in each part"
            )


@uncollected()
def prepare(corpus: Corpus, **settings: Any) -> Dataset:
    """Split a corpus, learn its vocabularies and encode it. See `TextSettings` for settings."""
    options = TextSettings(**settings)
    source, target = _new_codecs(corpus, options.script)
    parts = split_corpus(corpus, source, target, options)
    sides = [[pair.source for pair in parts.train], [pair.target for pair in parts.train]]
    tokens = []
    for side, (codec, sentences) in enumerate(zip((source, target), sides)):
        if sentences:
            codec.learn_spelling(sentences, options.subwords or 0)
        tokens.append(_cut(codec, sentences))
        if options.subwords is None and codec.language not in UNSPACED:  # or cut small already
            held_out = [str(pair[side]) for pair in parts.validation]
            tokens[-1] = _subwords_if_needed(codec, sentences, tokens[-1], held_out, options)

    fitting = [both for both in zip(*tokens) if max(map(len, both)) <= _longest(options)]
    most = options.max_vocabulary
    source.vocabulary = Vocabulary.build((both[0] for both in fitting), options.min_count, most)
    target.vocabulary = Vocabulary.build((both[1] for both in fitting), 1, most)
    del fitting
    for codec in (source, target):
        codec.vocabulary = codec.vocabulary.extended(STAND_INS)
    target.separators = usual_separators(parts.train)
    return _encoded(corpus, options, parts, source, target, tokens)


def prepare_as(
    corpus: Corpus, source: Codec, target: Codec, options: TextSettings, training: bool = True
) -> Dataset:
    """Split and encode a corpus with the codecs of a run, learning nothing from it.

    Without `training`, that part is left empty.
    """
    parts = split_corpus(corpus, source, target, options)
    return _encoded(
        corpus, options, parts if training else parts._replace(train=[]), source, target
    )


def cleaned_pairs(corpus: Corpus, source: Codec, target: Codec) -> list[Pair]:
    pairs = []
    for pair in corpus.pairs:
        both = source.clean(pair.source), target.clean(pair.target)
        pairs.append(pair if both == pair[:2] else Pair(*both, pair.line, pair.alignment))
    return pairs


def in_one_script(corpus: Corpus, script: Script) -> Corpus:
    """The corpus with its sentences cleaned, and any Chinese in one script."""
    return replace(corpus, pairs=cleaned_pairs(corpus, *_new_codecs(corpus, script)))


@uncollected()
def split_corpus(
    corpus: Corpus, source: Codec, target: Codec, options: TextSettings
) -> Splits[Pair]:
    """Filters touch the training set alone, so that scores stay comparable."""
    pairs = cleaned_pairs(corpus, source, target)
    train, validation, test = split(pairs, (sentence_hash(pair.source) for pair in pairs))
    if options.prefixes:
        prefixes = tuple(prefix.lower() for prefix in options.prefixes)
        train = [pair for pair in train if pair.source.lower().startswith(prefixes)]
    if options.max_pairs:  # ordered by hash, each sample contains the smaller ones
        train = sorted(train, key=lambda pair: sentence_hash(pair.source))[: options.max_pairs]
    return Splits(train, validation, test)


def _new_codecs(corpus: Corpus, script: Script) -> tuple[Codec, Codec]:
    first, second = corpus.languages
    return Codec(first, script), Codec(second, script, keep_spacing=True)


def _cut(codec: Codec, sentences: list[str]) -> list[list[str]]:
    """Equal tokens share one string. Otherwise each would take ten times the memory."""
    return [list(map(sys.intern, codec.cut(sentence))) for sentence in sentences]


def _subwords_if_needed(
    codec: Codec, train: list[str], cut: list[list[str]], held_out: list[str], options: TextSettings
) -> list[list[str]]:
    """The training sentences' tokens, cut again if whole words cannot spell the held-out ones."""

    def lacking() -> float:
        known = Vocabulary.build(cut, 1, options.max_vocabulary)
        return sum(UNK in known.encode(codec.cut(s)) for s in held_out) / len(held_out)

    if train and len(held_out) >= ENOUGH_TO_TELL and lacking() > NEEDS_SUBWORDS:
        # With too many merges for the corpus, its words stay whole and their parts are never seen.
        for merges in MERGES:
            codec.learn_subwords(train, merges)
            cut = _cut(codec, train)
            if lacking() <= NEEDS_SUBWORDS / 2:
                break
    return cut


def _longest(options: TextSettings) -> int:
    return min(options.max_length or MAX_TOKENS, MAX_TOKENS)


@uncollected()
def _encoded(
    corpus: Corpus,
    options: TextSettings,
    parts: Splits[Pair],
    source: Codec,
    target: Codec,
    train_tokens: list[list[list[str]]] | None = None,
) -> Dataset:
    skipped = list(corpus.skipped)

    def encode(
        pairs: list[Pair], limit: int, tokens: list[list[list[str]]] | None = None
    ) -> tuple[list[Pair], list[Example]]:
        sources, targets = tokens or (
            _cut(source, [pair.source for pair in pairs]),
            _cut(target, [pair.target for pair in pairs]),
        )
        kept, examples = [], []
        for pair, left, right in zip(pairs, sources, targets):
            if max(len(left), len(right)) > limit:
                skipped.append(Skipped(pair.line, f"longer than {limit} tokens"))
            else:
                kept.append(pair)
                examples.append((source.vocabulary.encode(left), target.vocabulary.encode(right)))
            left.clear()  # so that the tokens and the ids are never all held at once
            right.clear()
        return kept, examples

    train, train_ids = encode(parts.train, _longest(options), train_tokens)
    validation, validation_ids = encode(parts.validation, MAX_TOKENS)
    splits = Splits(train, validation, encode(parts.test, MAX_TOKENS)[0])
    return Dataset(
        corpus, options, splits, source, target, train_ids, validation_ids, sorted(skipped)
    )
