"""Padded batches of sentences of like length."""

from collections.abc import Iterator, Sequence
from itertools import chain, count
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.utils.data import DataLoader, Sampler

from wordbyword.special_tokens import EOS, PAD, SOS
from wordbyword.text.dataset import Example


class Batch(NamedTuple):
    source: Tensor  # (B, S)  the source, then EOS, then PAD
    target_in: Tensor  # (B, T)  SOS, then the target: what the decoder reads
    target_out: Tensor  # (B, T)  the target, then EOS: what it should predict
    tokens: int  # how many entries of target_out are not PAD

    def to(self, device: torch.device | str) -> "Batch":
        source, target_in, target_out = (ids.to(device) for ids in self[:3])
        return Batch(source, target_in, target_out, self.tokens)


class Ragged:
    """Sentences kept end to end in one tensor, each followed by EOS, and padded on demand."""

    def __init__(self, sentences: Sequence[Sequence[int]], device: torch.device | str) -> None:
        self.lengths = np.array([len(sentence) + 1 for sentence in sentences])
        ids = np.fromiter(chain.from_iterable((*s, EOS) for s in sentences), np.int64)
        self._ids = torch.from_numpy(ids).to(device)
        self._ends = torch.from_numpy(self.lengths.cumsum()).to(device)
        self._starts = self._ends - torch.from_numpy(self.lengths).to(device)

    def counts(self) -> Tensor:
        """How often each id occurs, up to the largest that does."""
        return self._ids.bincount()

    def padded(self, rows: Tensor, width: int) -> Tensor:
        places = self._starts[rows, None] + torch.arange(width, device=rows.device)  # (B, width)
        ids = self._ids[places.clamp(max=len(self._ids) - 1)]
        return ids.masked_fill(places >= self._ends[rows, None], PAD)


def pad(sentences: Sequence[Sequence[int]], device: torch.device | str = "cpu") -> Tensor:
    """One row a sentence: its ids, then EOS, then PAD up to the longest."""
    ragged = Ragged(sentences, device)
    return ragged.padded(torch.arange(len(sentences), device=device), int(ragged.lengths.max()))


def shift(target_out: Tensor) -> Tensor:
    """The decoder's input: the same tokens one step later, with SOS in front and no EOS."""
    target_in = target_out.roll(1, dims=1)
    target_in[:, 0] = SOS
    return target_in.masked_fill(target_out == PAD, PAD)


def group(lengths: NDArray[np.int64], tokens: int) -> list[slice]:
    """Cut a run of sentences into batches that hold about `tokens` tokens once padded."""
    groups, start = [], 0
    while start < len(lengths):
        longest = np.maximum.accumulate(lengths[start : start + tokens])
        size = max(1, int((longest * np.arange(1, len(longest) + 1) <= tokens).sum()))
        if size > 8 and start + size < len(lengths):
            size -= size % 8  # few distinct shapes: the CPU compiles and keeps a kernel for each
        groups.append(slice(start, start + size))
        start += size
    return groups


def collate(examples: Sequence[Example]) -> Batch:
    sources, targets = zip(*examples)
    target_out = pad(targets)
    return Batch(pad(sources), shift(target_out), target_out, int((target_out != PAD).sum()))


class LengthSampler(Sampler[list[int]]):
    """Which examples go together: those of like length, up to about `tokens` target tokens."""

    def __init__(self, examples: Sequence[Example], tokens: int, seed: int = 0) -> None:
        self._sources, targets = 1 + np.array([(len(s), len(t)) for s, t in examples]).T
        # A pair costs its target's length, unless its source is far longer.
        self._cost = np.maximum(targets, self._sources // 2)
        self._groups = group(np.sort(self._cost), tokens)
        self._seed, self._epochs = seed, count()

    def __len__(self) -> int:
        return len(self._groups)

    def __iter__(self) -> Iterator[list[int]]:
        order, groups = self.plan(self._seed, next(self._epochs))
        yield from (order[rows].tolist() for rows in groups)

    def plan(self, seed: int, epoch: int) -> tuple[NDArray[np.intp], list[slice]]:
        """The examples in order of length, and the batches as shuffled slices of that."""
        random = np.random.default_rng([seed, epoch])
        # By target length, then by source length; ties fall differently in each epoch.
        order = np.lexsort((random.random(len(self._cost)), self._sources, self._cost))
        return order, [self._groups[i] for i in random.permutation(len(self))]


def loader(examples: Any, tokens: int, seed: int, **options: Any) -> DataLoader[Batch]:
    sampler = LengthSampler(examples, tokens, seed)
    options.setdefault("collate_fn", collate)
    options.setdefault("generator", torch.Generator())  # or it would draw on the caller's
    return DataLoader(examples, batch_sampler=sampler, **options)


class Batches:
    """The same batches, cut on the device. Lengths stay on the host, so it never waits."""

    def __init__(
        self, examples: Sequence[Example], tokens: int, device: torch.device | str = "cpu"
    ) -> None:
        self.device, self._sampler = device, LengthSampler(examples, tokens)
        self.source = Ragged([source for source, _ in examples], device)
        self.target = Ragged([target for _, target in examples], device)

    def __len__(self) -> int:
        return len(self._sampler)

    def epoch(self, seed: int = 0, number: int = 0) -> Iterator[Batch]:
        """Every example once, in an order that the seed and the epoch's number decide."""
        order, groups = self._sampler.plan(seed, number)
        order_on_device = torch.from_numpy(order).to(self.device)
        for places in groups:
            rows, on_device = order[places], order_on_device[places]
            lengths = self.target.lengths[rows]
            source = self.source.padded(on_device, int(self.source.lengths[rows].max()))
            target_out = self.target.padded(on_device, int(lengths.max()))
            yield Batch(source, shift(target_out), target_out, int(lengths.sum()))
