"""Pictures of the course's mechanisms."""

from wordbyword.teaching.diagrams.basics import (
    autograd,
    bigram_network,
    broadcasting,
    matrix_product,
    training_loop,
)
from wordbyword.teaching.diagrams.large_models import key_value_cache, pretrained_encoder, prompt
from wordbyword.teaching.diagrams.recurrent import gru_cell, lstm_cell, recurrent_network
from wordbyword.teaching.diagrams.transformers import heads, masks, residual_path, transformer
from wordbyword.teaching.diagrams.translators import encoder_decoder, search_tree, teacher_forcing

__all__ = [
    "autograd", "bigram_network", "broadcasting", "encoder_decoder", "gru_cell", "heads",
    "lstm_cell", "masks", "matrix_product", "recurrent_network", "residual_path", "search_tree",
    "teacher_forcing", "training_loop", "transformer", "key_value_cache",
    "pretrained_encoder", "prompt",
]  # fmt: skip
