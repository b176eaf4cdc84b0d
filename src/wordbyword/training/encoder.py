"""`encoder="minilm"`: a pretrained encoder in the place of a translator's source embedding."""

import re
from dataclasses import replace

from torch import Tensor, nn

from wordbyword.corpora.corpus import spread
from wordbyword.errors import WordByWordError
from wordbyword.models.bert import Bert, PretrainedEmbedding
from wordbyword.pretrained.berts import bert_weights, pieces_of
from wordbyword.pretrained.hub import MINILM, fetch
from wordbyword.special_tokens import SPECIALS
from wordbyword.text.dataset import Dataset
from wordbyword.text.numbers import STAND_INS
from wordbyword.text.vocabulary import Vocabulary

# Our special tokens and stand-ins take over its first rows, which it does not use.
_BORROWED = dict(
    zip(
        [*SPECIALS, *STAND_INS],
        ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "20", "30", "40", "50", "60", "70"],
    )
)


def in_word_pieces(data: Dataset) -> Dataset:
    """The data set with its sources in the encoder's own tokens."""
    vocabulary = Vocabulary([*_BORROWED, *pieces_of(fetch(MINILM))[len(_BORROWED) :]])
    sample = spread(data.pairs.train, 200)
    words = [word for pair in sample for word in re.findall(r"[^\W\d]+", pair.source.lower())]
    if sum(word in vocabulary for word in words) < 0.7 * len(words):
        raise WordByWordError(
            f"minilm reads English, which the sources of {data.corpus.name} are not"
        )
    source = replace(data.source, subwords=None, word_pieces=True, vocabulary=vocabulary)
    return data.read_by(source, data.target, data.settings)


def source_embedding(model: nn.Module, source_size: int) -> tuple[str, nn.Embedding]:
    """Its name in the model, and the layer."""
    tables = ((name, m) for name, m in model.named_modules() if isinstance(m, nn.Embedding))
    name, table = next(tables, ("", None))
    if table is None or table.num_embeddings != source_size:
        raise WordByWordError("a head start needs a model whose first Embedding is the source's")
    return name, table


def insert_encoder(members: list[nn.Module], source_size: int, layers: int) -> None:
    """Replace each model's first embedding. They share one encoder, which is as yet untrained."""
    bert = Bert(source_size, layers)
    for model in members:
        name, table = source_embedding(model, source_size)
        model.set_submodule(name, PretrainedEmbedding(bert, table))


def load_encoder(model: nn.Module) -> None:
    folder, bert = fetch(MINILM), _encoder_of(model)
    weights, pieces = bert_weights(folder, len(bert.layers)), pieces_of(folder)
    table = weights["embedding.weight"]
    table[: len(_BORROWED)] = table[[pieces.index(piece) for piece in _BORROWED.values()]]
    bert.load_state_dict(weights)


def weights_to_tune(model: nn.Module, tuning: bool) -> list[Tensor]:
    """Freeze the encoder, or thaw it. Its table stays frozen, so that unseen words still fit."""
    bert = _encoder_of(model)
    bert.requires_grad_(tuning).embedding.requires_grad_(False)
    return [weight for weight in bert.parameters() if weight.requires_grad]


def _encoder_of(model: nn.Module) -> Bert:
    return next(module for module in model.modules() if isinstance(module, Bert))
