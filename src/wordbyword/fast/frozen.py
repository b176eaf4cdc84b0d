"""A frozen encoder always says the same of a sentence, so in training it is asked only once."""

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from wordbyword.models import bert
from wordbyword.special_tokens import PAD

MOST_TOKENS = 300_000  # that are remembered: 460 MB
KNOWN = "_known_states"  # on the encoder, which an ensemble shares, until the next `accelerate`


class _Known(dict[tuple[int, ...], Tensor]):
    tokens = 0  # in all its sentences


class PretrainedEmbedding(bert.PretrainedEmbedding):
    def read(self, source: Tensor) -> Tensor:
        if not self.training or any(weight.requires_grad for weight in self.bert.parameters()):
            return super().read(source)
        known: _Known = vars(self.bert).setdefault(KNOWN, _Known())
        keys = [tuple(i for i in row if i != PAD) for row in source.tolist()]
        fresh = {}
        if rows := [row for row, key in enumerate(keys) if key not in known]:
            with torch.no_grad():
                states = super().read(source[rows])
            fresh = {keys[row]: own[: len(keys[row])].clone() for row, own in zip(rows, states)}
            if known.tokens < MOST_TOKENS:
                known.update(fresh)
                known.tokens += sum(map(len, fresh))
        states = pad_sequence(
            [fresh[k] if k in fresh else known[k] for k in keys], batch_first=True
        )
        return torch.nn.functional.pad(states, (0, 0, 0, source.shape[1] - states.shape[1]))
