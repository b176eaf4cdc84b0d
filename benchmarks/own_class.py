"""A class such as a learner writes. Nothing in fast/ was made for it, and its LSTM has no twin."""

import torch
from torch import nn


class Mine(nn.Module):
    def __init__(self, source_size, target_size, width=128):
        super().__init__()
        self.read, self.write = nn.Embedding(source_size, width), nn.Embedding(target_size, width)
        self.encoder = nn.LSTM(width, width, batch_first=True)
        self.decoder = nn.GRU(width, width, batch_first=True)
        self.output = nn.Linear(2 * width, target_size)

    def encode(self, source):
        memory, mask = self.encoder(self.read(source))[0], source != 0
        return memory[torch.arange(len(source)), mask.sum(1) - 1], memory, mask

    def decode(self, tokens, state):
        hidden, memory, mask = state
        outputs, last = self.decoder(self.write(tokens), hidden[None])
        scores = outputs @ memory.mT / memory.shape[-1] ** 0.5
        weights = scores.masked_fill(~mask[:, None], -torch.inf).softmax(-1)
        return torch.cat([outputs, weights @ memory], -1), (last[0], memory, mask), weights

    def project(self, features):
        return self.output(features)
