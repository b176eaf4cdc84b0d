"""Models as a user would write them, with nothing of ours."""

import torch
from torch import nn


class Recurrent(nn.Module):
    """Its state is a tensor with a GRU, and a tuple with an LSTM."""

    def __init__(self, source_size, target_size, width=12, cell="gru", gain=1):
        super().__init__()
        kind, self.gain = {"gru": nn.GRU, "lstm": nn.LSTM}[cell], gain
        self.read = nn.EmbeddingBag(source_size, width, padding_idx=0)
        self.embedding = nn.Embedding(target_size, width)
        self.rnn = kind(width, width, num_layers=3, batch_first=True)
        self.out = nn.Linear(width, target_size)

    def encode(self, source):
        hidden = self.read(source)[:, None].repeat(1, 3, 1)
        return (hidden, hidden) if isinstance(self.rnn, nn.LSTM) else hidden

    def decode(self, tokens, state):
        outputs, state = self.rnn(self.embedding(tokens), self.swapped(state))
        return outputs, self.swapped(state), None

    def project(self, features):
        return self.out(self.gain * features)

    def swapped(self, state):
        if isinstance(state, torch.Tensor):
            return state.transpose(0, 1).contiguous()
        return tuple(map(self.swapped, state))
