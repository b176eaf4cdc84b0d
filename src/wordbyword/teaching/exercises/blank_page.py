"""Lesson 06b. Its first stage is lesson 04's Vocabulary."""

from collections import Counter
from functools import partial
from random import Random
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from torch.utils.data import DataLoader

from wordbyword.models.classic import ClassicDotAttention, last_states
from wordbyword.special_tokens import EOS, PAD, SOS
from wordbyword.teaching import probing
from wordbyword.teaching.behaviours import TRANSLATES, attends
from wordbyword.teaching.edition import say
from wordbyword.teaching.exercise import Exercise
from wordbyword.teaching.exercises.sentence_pairs import Vocabulary, collate, decoder_rows
from wordbyword.teaching.exercises.translator_loops import (
    Echo,
    assert_moves_batches,
    greedy_decode,
    tiny_batches,
)
from wordbyword.training.loss import cross_entropy


def make_loader(pairs: Any, source_vocabulary: Any, target_vocabulary: Any, batch_size: int) -> Any:
    examples = [(source_vocabulary.encode(s), target_vocabulary.encode(t)) for s, t in pairs]
    examples.sort(key=lambda example: len(example[1]))
    groups: Any = [examples[i : i + batch_size] for i in range(0, len(examples), batch_size)]
    return DataLoader(groups, batch_size=None, shuffle=True, collate_fn=collate)


def _loaded(answer: Any, batch_size: int) -> tuple[Any, Counter[Any]]:
    """The answer's loader for 61 pairs of mixed lengths, and the rows that it should hold."""
    pairs = [
        (list("abcdefg"[i % 7 :]), Random(i).choices("xyz", k=1 + i * 7 % 20)) for i in range(61)
    ]
    source, target = Vocabulary([list("abcdef")], 1), Vocabulary([list("zzyx")], 1)
    rows = ((source.encode(s), target.encode(t)) for s, t in pairs)
    wanted = Counter(((*s, EOS), (SOS, *t), (*t, EOS)) for s, t in rows)
    return answer(pairs, source, target, batch_size), wanted


def _unpadded(row: Tensor) -> tuple[int, ...]:
    return tuple(row[: int((row != PAD).sum())].tolist())


def holds_every_pair(answer: Any) -> None:
    """each pass gives every pair once, as (source, target_in, target_out)"""
    loader, wanted = _loaded(answer, 4)
    for again in ("", " on the second pass"):
        assert getattr(loader, "batch_size", None) != 1, (
            "A DataLoader takes its items one at a time unless told otherwise. If each item is a "
            "whole batch already, say batch_size=None."
        )
        batches = list(loader)
        assert batches, f"There are no batches{again}. Return a DataLoader, not a generator."
        for batch in batches:
            assert len(batch) == 3 and all(isinstance(part, Tensor) for part in batch), (
                "Each batch should be three tensors: source, target_in and target_out."
            )
            assert all(part.ndim == 2 and part.dtype == torch.int64 for part in batch), (
                "Each tensor should hold whole-number ids, with a row for each sentence."
            )
            assert batch[1].shape == batch[2].shape, "target_in and target_out differ in shape."
        rows = Counter(tuple(map(_unpadded, row)) for batch in batches for row in zip(*batch))
        assert rows.total() == 61, f"61 pairs went in, and {rows.total()} came out{again}."
        layouts = "its ids, EOS, then PAD", "SOS, its ids, then PAD", "its ids, EOS, then PAD"
        for i, name in enumerate(["source", "target_in", "target_out"]):
            assert {row[i] for row in rows} == {row[i] for row in wanted}, (
                f"A row of {name} should be {layouts[i]}, by that language's own vocabulary."
            )
        assert rows == wanted, "Some sources have been parted from their targets."


def keeps_to_the_batch_size(answer: Any) -> None:
    """batches hold `batch_size` pairs, and len() counts them"""
    for size in (4, 9):
        loader = _loaded(answer, size)[0]
        sizes = [len(batch[0]) for batch in loader]
        assert max(sizes) == size, f"With batch_size={size}, the batches hold {sizes} pairs."
        assert len(loader) == len(sizes), "len(loader) should be the number of batches."


def wastes_little(answer: Any) -> None:
    """targets of like length go together, in a new order on each pass"""
    loader = _loaded(answer, 4)[0]
    first, second = ([batch[2] for batch in loader] for _ in range(2))
    waste = torch.cat([targets.flatten() == PAD for targets in first]).float().mean()
    assert waste < 0.2, f"{waste:.0%} of the targets is padding. Sort by length before grouping."
    assert [t.tolist() for t in first] != [t.tolist() for t in second], (
        "The batches come in the same order on every pass. Have the loader shuffle them."
    )


Exercise(
    make_loader,
    hint="Lesson 04, 'Batching by length': encode, sort by the target's length, cut into groups, "
    "and give the groups to a DataLoader with batch_size=None and your own collate function.",
    behaviours=[holds_every_pair, keeps_to_the_batch_size, wastes_little],
    uses=[decoder_rows, collate],
)

Exercise(
    ClassicDotAttention,
    name="TranslationModel",
    hint="Lesson 06, 'Attention in the model': two embeddings, two GRUs and an output layer. "
    "The state holds the decoder's hidden state, the memory and its mask. For the first hidden "
    "state you will need lesson 03's last_states again.",
    behaviours=[*TRANSLATES, attends],
    uses=[last_states],
)


def fit_model(model: nn.Module, loader: Any, epochs: int) -> list[float]:
    device = next(model.parameters()).device
    optimizer = torch.optim.Adam(model.parameters(), lr=0.01)
    steps = epochs * len(loader)
    scheduler = torch.optim.lr_scheduler.LambdaLR(optimizer, lambda step: 1 - step / steps)
    model.train()
    losses = []
    for _ in range(epochs):
        for batch in loader:
            source, target_in, target_out = (part.to(device) for part in batch)
            optimizer.zero_grad()
            logits = model(source, target_in)
            loss = F.cross_entropy(logits.flatten(0, 1), target_out.flatten(), ignore_index=PAD)
            loss.backward()
            nn.utils.clip_grad_norm_(model.parameters(), 1.0)
            optimizer.step()
            scheduler.step()
            losses.append(loss.item())
    return losses


def _loss(model: nn.Module, batch: Any) -> Tensor:
    return cross_entropy(model(*batch[:2]), batch[2])


def steps_once_a_batch(answer: Any) -> None:
    """it takes one step for each batch of each epoch, and returns the losses"""
    for epochs in (2, 3):
        model, batches = ClassicDotAttention(10, 10, 8).eval(), [b[:3] for b in tiny_batches()]
        losses, steps = probing.watched(
            partial(answer, model, batches, epochs), model, batches, _loss
        )
        probing.assert_sound(steps, 3, epochs)
        probing.assert_reports(losses, steps)
    assert_moves_batches(lambda model: answer(model, batches, 1))


def makes_a_model_learn(answer: Any) -> None:
    """a small model learns five pairs by heart"""
    model, batches = ClassicDotAttention(10, 10, 64), [batch[:3] for batch in tiny_batches()]
    answer(model, batches, 25)
    loss = max(_loss(model, batch).item() for batch in batches)
    assert loss < 0.3, f"After 25 epochs the loss is {loss:.2f}. Try Adam, from a rate of 0.01."


Exercise(
    fit_model,
    hint="Lesson 05, 'The training loop'. This time the loss and the rate are written into it.",
    behaviours=[steps_once_a_batch, makes_a_model_learn],
)


def translate(model: Any, tokens: list[str], source_vocabulary: Any, target_vocabulary: Any) -> Any:
    device = next(model.parameters()).device
    source = torch.tensor([source_vocabulary.encode(tokens) + [EOS]], device=device)
    return target_vocabulary.decode(greedy_decode(model, source, limit=3 * len(tokens) + 10))


def _translated(answer: Any, model: Echo, sentence: str) -> Any:
    """Echo keeps the ids, so by these vocabularies it turns small letters into capitals."""
    source, target = Vocabulary([list("aaabbc")], 1), Vocabulary([list("AAABBC")], 1)
    return answer(model, list(sentence), source, target)


def goes_from_tokens_to_tokens(answer: Any) -> None:
    """it encodes the source with its EOS, decodes greedily, and stops at EOS"""
    for sentence in ("abac", "c"):
        got, wanted = _translated(answer, model := Echo(7), sentence), list(sentence.upper())
        told = say(
            f"Our test model wants to write {wanted} and stop, and your function gave {got}."
        )
        assert isinstance(got, list), f"{told} Return a list of tokens."
        assert got[: len(wanted) + 1] != [*wanted, "<unk>"], f"{told} End the source with EOS."
        assert not {"<s>", "</s>"} & set(got), f"{told} Leave SOS and EOS out."
        assert all(isinstance(token, str) and token not in sentence for token in got), (
            f"{told} Turn the ids into tokens with the target vocabulary."
        )
        assert got == wanted, f"{told} Start from SOS, and feed back each token with the new state."
        assert not model.ran_in_training, "Call model.eval() first, or any dropout would be on."


def finishes_and_ends(answer: Any) -> None:
    """a long sentence is finished, and a model that never says EOS is stopped"""
    assert len(_translated(answer, Echo(7), "abc" * 25)) == 75, (
        "A translation of 75 tokens was cut short. Let the limit grow with the source's length."
    )
    endless = Echo(7)
    endless.scores.data[:, 5] = 1
    assert len(_translated(answer, endless, "ab")) >= 4, "Allow at least twice the source's length."


Exercise(
    translate,
    hint="Lesson 05, 'Translating with no target', with the source vocabulary's encode "
    "before it, and the target vocabulary's decode after it.",
    behaviours=[goes_from_tokens_to_tokens, finishes_and_ends],
    uses=[greedy_decode],
)
