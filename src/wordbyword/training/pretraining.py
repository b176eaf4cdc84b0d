"""Teach an encoder to read before it translates, on text that nobody has translated."""

from torch import nn

from wordbyword.corpora.corpus import Sentences
from wordbyword.errors import WordByWordError
from wordbyword.models.tuned_gru import EncoderDecoder
from wordbyword.text.codec import Codec
from wordbyword.text.split import split
from wordbyword.training.build import build_optimizer
from wordbyword.training.config import Config
from wordbyword.training.loop import History, fit
from wordbyword.training.randomness import seeded

MAX_WORDS = 20  # one vector cannot hold a longer sentence, so there is little to learn from it


def pretrain_encoder(
    model: nn.Module, codec: Codec, text: Sentences, config: Config, progress: bool = True
) -> History:
    """Train the model's encoder as half of an autoencoder, whose decoder is then thrown away.

    That decoder has no attention: with it, the task would be solved by copying.
    """
    if not isinstance(model, EncoderDecoder):
        raise WordByWordError("pre-training needs a GRU encoder: use encoder-decoder or attention")
    sentences = [codec.encode(" ".join(s)) for s in text.sentences if len(s) <= MAX_WORDS]
    if len(sentences) < 20:
        raise WordByWordError(
            f"{text.name} has too few short sentences to pre-train on: it needs 20"
        )
    size = len(codec.vocabulary)
    with seeded(config.seed):
        autoencoder = EncoderDecoder(
            size, size, model.embedding.embedding_dim, len(model.layers), model.dropout.p
        )
    autoencoder.to(model.embedding.weight.device)
    autoencoder.encoder = model.encoder
    parts = split([(ids, ids) for ids in sentences], range(len(sentences)))
    optimizer = build_optimizer(autoencoder, config)
    return fit(autoencoder, parts, optimizer, progress=progress, **config.for_loop())
