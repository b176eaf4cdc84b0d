"""Word vectors that were learned elsewhere, as a start for the source embedding."""

from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import nn

from wordbyword.corpora.corpus import Sentences
from wordbyword.errors import WordByWordError
from wordbyword.models.counts import Array
from wordbyword.pretrained.berts import bert_weights, pieces_of
from wordbyword.pretrained.hub import MINILM, fetch
from wordbyword.special_tokens import EOS
from wordbyword.text.codec import Codec
from wordbyword.text.monolingual import prepare_text
from wordbyword.text.vocabulary import Vocabulary
from wordbyword.training.encoder import source_embedding
from wordbyword.training.language_model import fit_language_model

WordVectors = dict[str, Array]


def language_model_vectors(corpus: Sentences, codec: Codec, **settings: Any) -> WordVectors:
    """Train the course's language model on a translator's words, and keep its embedding."""
    retokenised = Sentences(corpus.name, [codec.tokens(" ".join(s)) for s in corpus.sentences])
    text = prepare_text(retokenised, vocabulary=codec.vocabulary)
    model, _, _ = fit_language_model(text, **settings)
    table = model.get_parameter("embedding.weight").detach().cpu().numpy()
    met = {i for sentence in text.train for i in sentence if i > EOS}
    return {codec.vocabulary.tokens[i]: table[i] for i in sorted(met)}


def file_vectors(path: str | Path, vocabulary: Vocabulary) -> WordVectors:
    """Read the vocabulary's words from GloVe or word2vec text: a word and its numbers a line."""
    vectors: WordVectors = {}
    try:
        with Path(path).expanduser().open(encoding="utf-8-sig") as lines:
            width = 0
            for number, line in enumerate(lines, 1):
                fields = line.split()
                if not fields or (number == 1 and len(fields) == 2 and "".join(fields).isdigit()):
                    continue  # word2vec's first line gives the table's size
                width = width or len(fields) - 1
                word = " ".join(fields[:-width])  # a few GloVe words contain spaces
                if len(fields) <= width or not width:
                    raise ValueError(f"line {number} has too few numbers")
                if word.lower() in vocabulary and (word.islower() or word.lower() not in vectors):
                    vectors[word.lower()] = np.array(fields[-width:], dtype=np.float32)
    except (OSError, ValueError) as error:
        raise WordByWordError(f"cannot read {path} as word vectors in text: {error}") from error
    return vectors


def minilm_vectors(vocabulary: Vocabulary) -> WordVectors:
    """The input embeddings of all-MiniLM-L6-v2, for the words that it holds whole."""
    folder = fetch(MINILM)
    words, table = pieces_of(folder), bert_weights(folder, 0)["embedding.weight"].numpy()
    return {word: vector for word, vector in zip(words, table) if word in vocabulary}


@torch.no_grad()
def copy_vectors(vectors: WordVectors, model: nn.Module, vocabulary: Vocabulary) -> None:
    """Write vectors into the model's first embedding, fitted to its width and its scale."""
    words = [word for word in vectors if word in vocabulary]
    if len(words) < 2:
        raise WordByWordError("these vectors are for none of the source words: another language?")
    _, embedding = source_embedding(model, len(vocabulary))
    table = torch.tensor(np.stack([vectors[word] for word in words]), dtype=torch.float32)
    table -= table.mean(0)
    directions = torch.linalg.svd(table, full_matrices=False).Vh[: embedding.embedding_dim]
    table = table @ directions.T  # the principal components: as much as this width can keep
    table *= embedding.weight.std().item() / table.std()
    embedding.weight[vocabulary.encode(words), : table.shape[1]] = table.to(embedding.weight)
