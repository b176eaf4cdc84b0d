"""From a corpus to the ids that a translator trains on."""

from dataclasses import dataclass, replace
from typing import Any

from pydantic import NonNegativeInt, PositiveInt

from wordbyword.corpora.corpus import Corpus, Pair, Skipped
from wordbyword.errors import WordByWordError
from wordbyword.settings import Settings
from wordbyword.text.codec import Codec
from wordbyword.text.normalise import Script, convert_script
from wordbyword.text.split import Splits, sentence_hash, split
from wordbyword.text.vocabulary import Vocabulary

MAX_TOKENS = 250  # a side; attention costs the square of this
MIN_PAIRS = 100
Example = tuple[list[int], list[int]]  # source ids and target ids, with no special tokens


class TextSettings(Settings):
    script: Script = "simplified"
    subwords: NonNegativeInt = 0  # SentencePiece merges; 0 keeps whole words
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

    def __repr__(self) -> str:
        sizes = "{:,} training, {:,} validation, {:,} test".format(*map(len, self.pairs))
        vocabularies = f"{len(self.source.vocabulary):,} and {len(self.target.vocabulary):,}"
        return f"{self.corpus!r}\n{sizes}; vocabularies of {vocabularies}"

    def require_enough(self) -> None:
        """Stop unless there is something to train, validate and test on."""
        if len(self.corpus.pairs) < MIN_PAIRS or not all(self.pairs):
            sizes = "{} training, {} validation and {} test pairs".format(*map(len, self.pairs))
            raise WordByWordError(
                f"{self.corpus.name} is too small to split: it gives {sizes}. It needs at least "
                f"{MIN_PAIRS} pairs with different source sentences, and some in each part"
            )


def in_one_script(corpus: Corpus, script: Script) -> Corpus:
    """The corpus with any Chinese in it converted to one script."""
    first, second = corpus.languages
    pairs = [
        Pair(convert_script(a, first, script), convert_script(b, second, script), line, alignment)
        for a, b, line, alignment in corpus.pairs
    ]
    return replace(corpus, pairs=pairs)


def prepare(corpus: Corpus, **settings: Any) -> Dataset:
    """Split a corpus, learn its vocabularies and encode it. See `TextSettings` for settings."""
    options = TextSettings(**settings)
    pairs = in_one_script(corpus, options.script).pairs
    parts = split(pairs, (sentence_hash(pair.source) for pair in pairs))
    source = Codec(corpus.languages[0], options.script)
    target = Codec(corpus.languages[1], options.script, keep_spacing=True)

    chosen = _choose(parts.train, options)
    sources = [source.clean(pair.source) for pair in chosen]
    targets = [target.clean(pair.target) for pair in chosen]
    if chosen:
        source.learn_spelling(sources, options.subwords)
        target.learn_spelling(targets, options.subwords)

    skipped = list(corpus.skipped)
    limit = min(options.max_length or MAX_TOKENS, MAX_TOKENS)
    train, source_tokens, target_tokens = [], [], []
    for pair, left, right in zip(chosen, map(source.cut, sources), map(target.cut, targets)):
        if max(len(left), len(right)) > limit:
            skipped.append(Skipped(pair.line, f"longer than {limit} tokens"))
        else:
            train.append(pair)
            source_tokens.append(left)
            target_tokens.append(right)
    source.vocabulary = Vocabulary.build(source_tokens, options.min_count, options.max_vocabulary)
    target.vocabulary = Vocabulary.build(target_tokens, 1, options.max_vocabulary)

    def encode(held_out: list[Pair]) -> tuple[list[Pair], list[Example]]:
        kept, examples = [], []
        for pair in held_out:
            example = source.encode(pair.source), target.encode(pair.target)
            if max(map(len, example)) > MAX_TOKENS:
                skipped.append(Skipped(pair.line, f"longer than {MAX_TOKENS} tokens"))
            else:
                kept.append(pair)
                examples.append(example)
        return kept, examples

    validation, validation_ids = encode(parts.validation)
    splits = Splits(train, validation, encode(parts.test)[0])
    source_ids = map(source.vocabulary.encode, source_tokens)
    train_ids = list(zip(source_ids, map(target.vocabulary.encode, target_tokens)))
    return Dataset(
        corpus, options, splits, source, target, train_ids, validation_ids, sorted(skipped)
    )


def _choose(pairs: list[Pair], options: TextSettings) -> list[Pair]:
    """Filters touch the training set alone, so that scores stay comparable."""
    if options.prefixes:
        prefixes = tuple(prefix.lower() for prefix in options.prefixes)
        pairs = [pair for pair in pairs if pair.source.lower().startswith(prefixes)]
    if options.max_pairs:  # ordered by hash, each sample contains the smaller ones
        pairs = sorted(pairs, key=lambda pair: sentence_hash(pair.source))[: options.max_pairs]
    return pairs
